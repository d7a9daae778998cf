//! Declares pointer types, and the variables that outlive every call.

use querk_ir::{Global, Relocation, Scalar, Space, Symbol, Type};
use spirv::{Capability, Decoration, Op, StorageClass};

use crate::write::declarations::{Flavour, ModuleDeclarations};
use crate::write::items::{ITSELF, ItemId, ItemWord, ItemWords, ModuleItem};
use crate::write::variables::{DeclaredVariable, ElementRoute, ROW_LENGTH};

/// SPIR-V allows a struct 16,383 members.
const MAX_MEMBERS: usize = 1 << 13;

/// A part of a global's initial value.
#[derive(Clone, Copy)]
struct Piece {
    ty: ItemId,
    value: ItemId,
}

pub(super) fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Private | Space::Argument => StorageClass::Function,
        Space::Global => StorageClass::CrossWorkgroup,
        Space::Constant => StorageClass::UniformConstant,
        Space::Local => StorageClass::Workgroup,
        Space::Generic => StorageClass::Generic,
    }
}

impl ModuleDeclarations<'_> {
    pub(in crate::write) fn pointer_to(&mut self, space: Space, pointee: Type) -> ItemId {
        if space == Space::Generic {
            self.require(Capability::GenericPointer);
        }
        let pointee = self.ty(pointee);
        self.pointer(storage_class(space), pointee)
    }

    /// An array of this size, which is aligned so by its elements if the size allows it.
    pub(super) fn aligned_bytes(&mut self, size: u32, align: u32) -> ItemId {
        let size = size.max(1);
        let unit = 1 << (size | align | 128).trailing_zeros();
        let element =
            if unit <= 8 { Type::int(unit) } else { Type::Num(Scalar::I64, (unit / 8) as u8) };
        let element = self.ty(element);
        self.array_of(element, size / unit)
    }

    /// The variable of one of the program's globals, and its address space.
    pub(super) fn global(&mut self, name: &Symbol) -> (ItemId, Space) {
        let Flavour::Kernel(program) = self.flavour else {
            unreachable!("a shader has no globals")
        };
        let global = &program.globals[name];
        let variable = self.declared_variable(name).unwrap_or_else(|| {
            let declared = self.declare_global(name, global);
            self.variables.insert(name.clone(), declared);
            declared.variable
        });
        (variable, global.space)
    }

    pub(super) fn declare_global(&mut self, name: &Symbol, global: &Global) -> DeclaredVariable {
        let (ty, initial) = match global.space {
            Space::Local => (self.aligned_bytes(global.size, global.align), None),
            _ => {
                let Piece { ty, value } = self.initial_value(global);
                (ty, Some(value))
            }
        };
        let mut variable = self
            .new_variable(name, storage_class(global.space), ty, initial)
            .decorated(Decoration::Alignment, Some(global.align));
        if global.space == Space::Constant {
            variable = variable.decorated(Decoration::Constant, None);
        }
        DeclaredVariable { variable: self.items.add(variable), ty, path: ElementRoute::Direct }
    }

    /// Arrays for the plain bytes, and the pointers between them, in packed structs.
    fn initial_value(&mut self, global: &Global) -> Piece {
        let Flavour::Kernel(program) = self.flavour else {
            unreachable!("a shader has no globals")
        };
        let pointer_bytes = program.entry().signature.pointer_bytes;
        let mut relocations: Vec<&Relocation> = global.relocations.iter().collect();
        relocations.sort_by_key(|pointer| pointer.offset);
        let (mut pieces, mut start) = (Vec::new(), 0);
        for pointer in relocations {
            self.add_bytes(&mut pieces, global, start, pointer.offset);
            pieces.push(self.address(pointer, Type::int(pointer_bytes)));
            start = pointer.offset + pointer_bytes;
        }
        self.add_bytes(&mut pieces, global, start, global.size.max(1));
        // A pointer is a specialization constant, and so is what holds one.
        let op = match global.relocations[..] {
            [] => Op::ConstantComposite,
            _ => Op::SpecConstantComposite,
        };
        while pieces.len() > 1 {
            pieces = pieces.chunks(MAX_MEMBERS).map(|members| self.packed(op, members)).collect();
        }
        pieces[0]
    }

    fn add_bytes(&mut self, pieces: &mut Vec<Piece>, global: &Global, mut start: u32, end: u32) {
        let given = global.bytes.as_deref().unwrap_or_default();
        let unit = 1 << (start | end | global.align | 4).trailing_zeros();
        let element = Type::int(unit);
        let element_id = self.ty(element);
        while start < end {
            let mut rest = given.iter().take(end as usize).skip(start as usize);
            let is_zero = rest.all(|&byte| byte == 0);
            let left = (end - start) / unit;
            let length = if is_zero { left } else { left.min(ROW_LENGTH) };
            let ty = self.array_of(element_id, length);
            let value = if is_zero {
                self.declare(Op::ConstantNull, &[ty.into(), ITSELF])
            } else {
                let bits = (0..length).map(|at| global.read(start + at * unit, unit));
                let elements: Vec<_> = bits.map(|bits| self.constant(element, bits)).collect();
                self.composite(ty, &elements)
            };
            pieces.push(Piece { ty, value });
            start += length * unit;
        }
    }

    fn address(&mut self, pointer: &Relocation, size_type: Type) -> Piece {
        let (variable, space) = self.global(&pointer.target);
        let ty = self.ty(Type::Ptr(space));
        let start = [ty.into(), ITSELF, ItemWord::Literal(Op::Bitcast as u32), variable.into()];
        let mut value = self.declare(Op::SpecConstantOp, &start);
        if pointer.addend != 0 {
            let step = self.constant(size_type, pointer.addend as u64 & size_type.scalar().mask());
            let op = ItemWord::Literal(Op::PtrAccessChain as u32);
            let moved = [ty.into(), ITSELF, op, value.into(), step.into()];
            value = self.declare(Op::SpecConstantOp, &moved);
        }
        Piece { ty, value }
    }

    fn packed(&mut self, op: Op, members: &[Piece]) -> Piece {
        let types = members.iter().map(|member| member.ty.into());
        let types: ItemWords = [ITSELF].into_iter().chain(types).collect();
        let ty = self
            .items
            .add(ModuleItem::new(Op::TypeStruct, &types).decorated(Decoration::CPacked, None));
        let values = members.iter().map(|member| member.value.into());
        let values: ItemWords = [ty.into(), ITSELF].into_iter().chain(values).collect();
        Piece { ty, value: self.declare(op, &values) }
    }
}
