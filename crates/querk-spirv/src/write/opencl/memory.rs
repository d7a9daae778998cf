//! Writes private variables, pointer arithmetic and accesses.

use querk_ir::{Access, Global, Scalar, Space, Symbol, Type, Value};
use spirv::{Decoration, MemoryAccess, Op, StorageClass};

use super::data::storage_class;
use crate::control::Emitter;
use crate::write::function::Writer;
use crate::write::items::{ItemId, ItemWord, ItemWords, push};

/// Where an access goes.
#[derive(Clone, Copy)]
struct AccessPlace {
    bytes: ItemWord,
    space: Space,
    access: Access,
}

fn with_access(operands: &[ItemWord], access: Access) -> ItemWords {
    let mut mask = MemoryAccess::ALIGNED;
    mask.set(MemoryAccess::VOLATILE, access.volatile);
    operands
        .iter()
        .copied()
        .chain([mask.bits(), access.align.into()].map(ItemWord::Literal))
        .collect()
}

fn space_of(pointer: Type) -> Space {
    pointer.space().expect("the operand is a pointer")
}

impl Writer<'_, '_> {
    pub(super) fn size_type(&self) -> Type {
        Type::int(self.function.signature.pointer_bytes)
    }

    pub(super) fn decorate(&mut self, id: ItemWord, decoration: Decoration, operand: u32) {
        let operands = [id, ItemWord::Literal(decoration as u32), ItemWord::Literal(operand)];
        push(&mut self.decorations, Op::Decorate, &operands);
    }

    pub(super) fn is_nonzero(&mut self, number: ItemWord, ty: Type) -> ItemWord {
        let zero = self.module.constant(ty, 0).into();
        self.result(Op::INotEqual, ty.with_scalar(Scalar::Bool), &[number, zero])
    }

    pub(super) fn resize_signed(&mut self, number: ItemWord, from: Type, to: Type) -> ItemWord {
        if from == to { number } else { self.result(Op::SConvert, to, &[number]) }
    }

    pub(super) fn private_variable(&mut self, ty: ItemId) -> ItemWord {
        let (pointer, id) = (self.module.pointer(StorageClass::Function, ty), self.fresh());
        let class = ItemWord::Literal(StorageClass::Function as u32);
        push(&mut self.prologue, Op::Variable, &[pointer.into(), id, class]);
        id
    }

    pub(super) fn alloca(&mut self, size: u32, align: u32) -> ItemWord {
        let ty = self.module.aligned_bytes(size, align);
        let variable = self.private_variable(ty);
        self.decorate(variable, Decoration::Alignment, align);
        self.result(Op::Bitcast, Type::Ptr(Space::Private), &[variable])
    }

    pub(super) fn move_pointer(&mut self, value: Value, stride: u32) -> ItemWord {
        let (args, size_type) = (self.function.args(value), self.size_type());
        let step = if let Some(index) = self.function.signed_constant(args[1]) {
            let bytes = index.wrapping_mul(stride.into()) as u64 & size_type.scalar().mask();
            self.module.constant(size_type, bytes).into()
        } else {
            let index = self.id(args[1]);
            let index = self.resize_signed(index, self.function.ty(args[1]), size_type);
            if stride == 1 {
                index
            } else {
                let stride = self.module.constant(size_type, stride.into()).into();
                self.result(Op::IMul, size_type, &[index, stride])
            }
        };
        // Not the in-bounds form, since the optimiser regroups the steps to an address.
        let base = self.id(args[0]);
        self.result(Op::PtrAccessChain, self.function.ty(value), &[base, step])
    }

    /// A pointer, an image or a sampler as an integer.
    pub(super) fn address_of(&mut self, handle: Value) -> ItemWord {
        let (id, size_type) = (self.id(handle), self.size_type());
        match self.function.ty(handle) {
            Type::Ptr(_) => self.result(Op::ConvertPtrToU, size_type, &[id]),
            ty => self.through_memory(id, ty, size_type),
        }
    }

    /// The inverse of [`Writer::address_of`].
    pub(super) fn handle_at(&mut self, address: ItemWord, ty: Type) -> ItemWord {
        match ty {
            Type::Ptr(_) => self.result(Op::ConvertUToPtr, ty, &[address]),
            _ => self.through_memory(address, self.size_type(), ty),
        }
    }

    /// No instruction converts an image or a sampler.
    fn through_memory(&mut self, id: ItemWord, from: Type, to: Type) -> ItemWord {
        let bytes = self.function.signature.pointer_bytes;
        let access = Access::aligned(bytes);
        let place = AccessPlace { bytes: self.alloca(bytes, bytes), space: Space::Private, access };
        self.store_at(place, id, from);
        self.load_at(place, to)
    }

    pub(super) fn cast_space(&mut self, pointer: ItemWord, from: Type, to: Type) -> ItemWord {
        use StorageClass::{Generic, UniformConstant};
        match [from, to].map(|ty| storage_class(space_of(ty))) {
            [from, to] if from == to => pointer,
            [from, Generic] if from != UniformConstant => {
                self.result(Op::PtrCastToGeneric, to, &[pointer])
            }
            [Generic, class] if class != UniformConstant => {
                self.result(Op::GenericCastToPtr, to, &[pointer])
            }
            _ => {
                let address = self.result(Op::ConvertPtrToU, self.size_type(), &[pointer]);
                self.handle_at(address, to)
            }
        }
    }

    pub(super) fn is_in(&mut self, pointer: Value, space: Space) -> ItemWord {
        if space.is_read_only() {
            return self.module.constant(Type::BOOL, 0).into();
        }
        let operands = [self.id(pointer), ItemWord::Literal(storage_class(space) as u32)];
        let cast = self.result(Op::GenericCastToPtrExplicit, Type::Ptr(space), &operands);
        let address = self.result(Op::ConvertPtrToU, self.size_type(), &[cast]);
        self.is_nonzero(address, self.size_type())
    }

    fn place(&mut self, pointer: Value, access: Access) -> AccessPlace {
        AccessPlace { bytes: self.id(pointer), space: space_of(self.function.ty(pointer)), access }
    }

    pub(in crate::write) fn typed_pointer(&mut self, pointer: Value, pointee: Type) -> ItemWord {
        let place = self.place(pointer, Access::UNALIGNED);
        self.pointer_at(place, pointee)
    }

    fn pointer_at(&mut self, place: AccessPlace, pointee: Type) -> ItemWord {
        if pointee == Type::I8 {
            return place.bytes;
        }
        let ty = self.module.pointer_to(place.space, pointee);
        self.typed(Op::Bitcast, ty, &[place.bytes])
    }

    fn lane_place(&mut self, place: AccessPlace, ty: Type, lane: u32) -> AccessPlace {
        let offset = lane * ty.scalar().bytes();
        let step = self.module.constant(self.size_type(), offset.into()).into();
        let bytes = self.result(Op::PtrAccessChain, Type::Ptr(place.space), &[place.bytes, step]);
        AccessPlace { bytes, access: place.access.at(offset), ..place }
    }

    pub(super) fn load_bytes(&mut self, value: Value, access: Access) -> ItemWord {
        let place = self.place(self.function.args(value)[0], access);
        self.load_at(place, self.function.ty(value))
    }

    /// A bool is a byte. A driver may touch a fourth lane beside three, so those go one by one.
    fn load_at(&mut self, place: AccessPlace, ty: Type) -> ItemWord {
        if ty.is_bool() {
            let stored = ty.with_scalar(Scalar::I8);
            let bytes = self.load_at(place, stored);
            return self.is_nonzero(bytes, stored);
        }
        if ty.lanes() == 3 {
            let lanes = [0, 1, 2].map(|lane| {
                let place = self.lane_place(place, ty, lane);
                self.load_at(place, ty.lane())
            });
            return self.construct(ty, &lanes);
        }
        let pointer = self.pointer_at(place, ty);
        self.result(Op::Load, ty, &with_access(&[pointer], place.access))
    }

    pub(super) fn store_bytes(&mut self, value: Value, access: Access) {
        let args = self.function.args(value);
        let (place, stored) = (self.place(args[0], access), self.id(args[1]));
        self.store_at(place, stored, self.function.ty(args[1]));
    }

    fn store_at(&mut self, place: AccessPlace, stored: ItemWord, ty: Type) {
        if ty.is_bool() {
            let ty = ty.with_scalar(Scalar::I8);
            let [yes, no] = [1, 0].map(|bits| self.module.constant(ty, bits).into());
            let bytes = self.result(Op::Select, ty, &[stored, yes, no]);
            return self.store_at(place, bytes, ty);
        }
        if ty.lanes() == 3 {
            for lane in 0..3 {
                let part = self.result(
                    Op::CompositeExtract,
                    ty.lane(),
                    &[stored, ItemWord::Literal(lane)],
                );
                let place = self.lane_place(place, ty, lane);
                self.store_at(place, part, ty.lane());
            }
            return;
        }
        let pointer = self.pointer_at(place, ty);
        self.effect(Op::Store, &with_access(&[pointer, stored], place.access));
    }

    pub(super) fn copy_bytes(&mut self, to: ItemWord, from: ItemWord, size: u32, access: Access) {
        let size = self.module.constant(self.size_type(), size.into()).into();
        self.effect(Op::CopyMemorySized, &with_access(&[to, from, size], access));
    }

    /// A pointer to constant zeros. Drivers know a copy from them as `memset`.
    pub(super) fn zeros(&mut self, size: u32, access: Access) -> ItemWord {
        let (space, align) = (Space::Constant, access.align.into());
        let zeros = Global { space, size, align, bytes: None, relocations: Vec::new() };
        let variable = self.module.declare_global(&Symbol::default(), &zeros).variable;
        self.result(Op::Bitcast, Type::Ptr(space), &[variable.into()])
    }
}
