//! Variables, access chains, loads and stores.

use std::sync::Arc;

use querk_ir::{Access, CompareOp, Fences, Op as IrOp, Purity, Space, Type, Value, Values};
use smallvec::smallvec;
use spirv::{BuiltIn, Decoration, GlslStd450Op, MemoryAccess, Op, StorageClass};

use super::declarations::decoration;
use super::function::FunctionReader;
use super::layout::{Layout, Leaf, POINTER_BYTES, Shape};
use super::{Failure, Variable, ill_formed, local_index, node_of, unsupported};
use crate::module::{DecodedInstruction, Id, InstructionSet};

#[derive(Clone)]
pub(super) struct Pointee {
    layout: Arc<Layout>,
    is_volatile: bool,
}

fn access(leaf: Leaf, volatile: bool) -> Access {
    Access { volatile, ..Access::aligned(leaf.ty.lane().bytes(POINTER_BYTES)) }
}

fn is_volatile(memory_operands: &[u32]) -> bool {
    memory_operands.first().is_some_and(|mask| mask & MemoryAccess::VOLATILE.bits() != 0)
}

impl FunctionReader<'_> {
    /// What the kernel does before the shader's own code.
    pub(super) fn initialize_variables(
        &mut self,
        entry: &DecodedInstruction<'_>,
    ) -> Result<(), Failure> {
        let (module, interface) = (self.module, self.interface);
        for &id in &interface.privates {
            let inst = module.definition(id).expect("it is a variable");
            self.b.set_node(node_of(module, id));
            let pointer = self.variable(inst)?;
            self.context.push(pointer);
            if module.types.class(inst.result_type) == Some(StorageClass::Input) {
                let layout = self.declarations.pointee(inst.result_type, inst)?;
                let built_in =
                    decoration(module, id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
                let value = built_in.and_then(|it| interface.built_in(&mut self.b, it));
                let leaves = match value.filter(|&it| self.has_types(&[it], layout)) {
                    Some(value) => smallvec![value],
                    None if layout.ty().is_some_and(|ty| !ty.is_handle()) => {
                        self.unknown(layout, Purity::Varying, &[])
                    }
                    None => return Err(unsupported(entry, "an input that is no number")),
                };
                self.store(pointer, layout, &leaves, false);
            }
        }
        self.b.set_node(node_of(module, entry.result));
        if !interface.zeroed.is_empty() {
            let index = local_index(&mut self.b, interface.group_size);
            let is_first = self.b.compare_const(CompareOp::Eq, index, 0);
            self.b.begin_if(is_first);
            for name in &interface.zeroed {
                let (pointer, global) =
                    (self.b.global(name, Type::Ptr(Space::Local)), &interface.globals[name]);
                self.b.zero(pointer, global.size, Access::aligned(global.align));
            }
            self.b.begin_else();
            self.b.end();
            self.b.inst(
                IrOp::Barrier(Fences { local: true, ..Fences::default() }),
                Type::Void,
                &[],
            );
        }
        Ok(())
    }

    /// `None` if the instruction is of another kind.
    pub(super) fn memory_instruction(
        &mut self,
        inst: &DecodedInstruction<'_>,
    ) -> Result<Option<Values>, Failure> {
        let is_table = |id| self.interface.storage.contains_key(&id);
        Ok(Some(match (inst.op, inst.operands) {
            (Op::Variable, _) if is_table(inst.result) => self.leaves(inst.result, inst)?,
            (Op::Variable, _) => smallvec![self.variable(inst)?],
            (Op::Load | Op::AccessChain | Op::InBoundsAccessChain, &[pointer, ..])
                if self.is_to_handle(pointer) =>
            {
                let handle = self.leaves(pointer, inst)?;
                if !self.has_types(&handle, self.result_layout(inst)?) {
                    return Err(unsupported(inst, "an array of storage images"));
                }
                handle
            }
            (Op::Load, &[pointer, ref rest @ ..]) => {
                let (address, from) = self.accessed(pointer, self.result_layout(inst)?, inst)?;
                self.load(address, &from.layout, from.is_volatile || is_volatile(rest))
            }
            (Op::Store, &[pointer, value, ref rest @ ..]) => {
                let leaves = self.leaves(value, inst)?;
                self.require_plain_pointee(value, inst)?;
                self.write(pointer, &leaves, is_volatile(rest), inst)?;
                self.note_step(pointer, value);
                Values::new()
            }
            (Op::CopyMemory, &[to, from, ref rest @ ..]) => {
                let ty = self.module.types.pointee(self.module.type_of(from)).unwrap_or(0);
                let (address, from) =
                    self.accessed(from, self.declarations.value_layout(ty, inst)?, inst)?;
                let leaves =
                    self.load(address, &from.layout, from.is_volatile || is_volatile(rest));
                self.write(to, &leaves, is_volatile(rest), inst)?;
                Values::new()
            }
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ref indices @ ..]) => {
                let address = self.address(base, inst)?;
                smallvec![self.chain(inst, base, address, indices)?]
            }
            (
                Op::PtrAccessChain | Op::InBoundsPtrAccessChain,
                &[base, element, ref indices @ ..],
            ) => {
                let stride =
                    decoration(self.module, self.module.type_of(base), Decoration::ArrayStride);
                let stride = stride.unwrap_or(self.pointee(base, inst)?.layout.size);
                let address = self.address(base, inst)?;
                let address = self.indexed(address, element, stride, inst)?;
                smallvec![self.chain(inst, base, address, indices)?]
            }
            (Op::ArrayLength, [buffer, _])
                if let Some(&at) = self.interface.length_params.get(buffer) =>
            {
                smallvec![self.context[at]]
            }
            // These give their second result through a pointer.
            (Op::ExtInst, &[set, number, operand, pointer])
                if self.module.sets[&set] == InstructionSet::Glsl
                    && matches!(
                        GlslStd450Op::from_u32(number),
                        Some(GlslStd450Op::Modf | GlslStd450Op::Frexp)
                    ) =>
            {
                let (operand, second) =
                    (self.value(operand, inst)?, self.pointee(pointer, inst)?.layout);
                second.ty().ok_or_else(|| ill_formed(inst))?;
                let second = self.unknown(&second, Purity::Pure, &[operand, operand]);
                self.write(pointer, &second, false, inst)?;
                self.unknown(self.result_layout(inst)?, Purity::Pure, &[operand])
            }
            _ => return Ok(None),
        }))
    }

    fn variable(&mut self, inst: &DecodedInstruction<'_>) -> Result<Value, Failure> {
        let variable = Variable::of(self.declarations, inst)?;
        let pointer = self.b.alloca(variable.layout.size.max(1), variable.layout.align);
        if let Some(&initial) = inst.operands.get(1) {
            // The kernel has yet to make the variables that follow this one.
            if self.interface.storage.contains_key(&initial) {
                return Err(unsupported(inst, "a variable that starts as a pointer"));
            }
            let leaves = self.leaves(initial, inst)?;
            if !self.has_types(&leaves, &variable.layout) {
                return Err(ill_formed(inst));
            }
            self.store(pointer, &variable.layout, &leaves, false);
        }
        self.names.privates.insert(node_of(self.module, inst.result), variable);
        Ok(pointer)
    }

    /// So that a finding can name a loop's counter by the instruction that steps it. The builder
    /// takes `next = i + 1` and `i++` for one instruction, so both count as steps of `i`.
    fn note_step(&mut self, assigned: Id, value: Id) {
        let module = self.module;
        let Some(step @ &DecodedInstruction { operands: &[left, right], .. }) =
            module.definition(value)
        else {
            return;
        };
        let loaded =
            |id| module.definition(id).filter(|it| it.op == Op::Load)?.operands.first().copied();
        let stepped = match [loaded(left), loaded(right)] {
            both if both.contains(&Some(assigned)) => Some(assigned),
            [first, _] => first.filter(|_| self.declarations.scalar(right).is_some()),
        };
        if let Some(name) = stepped.and_then(|id| self.declarations.name(id)) {
            self.names.stepped.insert(node_of(module, step.result), name.to_owned());
        }
    }

    fn is_to_handle(&self, pointer: Id) -> bool {
        self.module.types.class(self.module.type_of(pointer)) == Some(StorageClass::UniformConstant)
    }

    pub(super) fn address(
        &mut self,
        pointer: Id,
        user: &DecodedInstruction<'_>,
    ) -> Result<Value, Failure> {
        let address = self.value(pointer, user)?;
        if let Type::Ptr(_) = self.b.ty(address) { Ok(address) } else { Err(ill_formed(user)) }
    }

    fn pointee(&self, pointer: Id, user: &DecodedInstruction<'_>) -> Result<Pointee, Failure> {
        if let Some(pointee) = self.pointees.get(&pointer) {
            return Ok(pointee.clone());
        }
        let ty = self.module.type_of(pointer);
        let layout = self.declarations.pointee(ty, user)?.clone();
        // A block counts as volatile if any of its members is.
        let mut decorated = [pointer].into_iter().chain(self.module.types.pointee(ty));
        Ok(Pointee {
            layout,
            is_volatile: decorated.any(|id| self.module.is_decorated(id, Decoration::Volatile)),
        })
    }

    /// Refuses a pointer that is about to lose the layout of its matrix.
    pub(super) fn require_plain_pointee(
        &self,
        id: Id,
        user: &DecodedInstruction<'_>,
    ) -> Result<(), Failure> {
        match self.pointees.get(&id) {
            Some(own)
                if own.layout != *self.declarations.pointee(self.module.type_of(id), user)? =>
            {
                Err(unsupported(user, "a pointer to a matrix in a buffer that is passed on"))
            }
            _ => Ok(()),
        }
    }

    /// A pointer from which a value with the leaves of `expected` is read.
    fn accessed(
        &mut self,
        pointer: Id,
        expected: &Layout,
        user: &DecodedInstruction<'_>,
    ) -> Result<(Value, Pointee), Failure> {
        let pointee = self.pointee(pointer, user)?;
        match pointee.layout.leaf_count == expected.leaf_count {
            true => Ok((self.address(pointer, user)?, pointee)),
            false => Err(ill_formed(user)),
        }
    }

    fn write(
        &mut self,
        pointer: Id,
        leaves: &[Value],
        is_volatile: bool,
        user: &DecodedInstruction<'_>,
    ) -> Result<(), Failure> {
        let (address, to) = (self.address(pointer, user)?, self.pointee(pointer, user)?);
        if !self.has_types(leaves, &to.layout) {
            return Err(ill_formed(user));
        }
        // A table holds its one value from the start.
        if self.b.ty(address) != Type::Ptr(Space::Constant) {
            self.store(address, &to.layout, leaves, to.is_volatile || is_volatile);
        }
        Ok(())
    }

    fn indexed(
        &mut self,
        address: Value,
        index: Id,
        stride: u32,
        user: &DecodedInstruction<'_>,
    ) -> Result<Value, Failure> {
        let index = self.value(index, user)?;
        let ty = self.b.ty(index);
        match ty.is_int() && ty.lanes() == 1 && stride > 0 {
            true => Ok(self.b.ptr_add(address, index, stride)),
            false => Err(ill_formed(user)),
        }
    }

    fn chain(
        &mut self,
        inst: &DecodedInstruction<'_>,
        base: Id,
        mut address: Value,
        indices: &[Id],
    ) -> Result<Value, Failure> {
        let Pointee { mut layout, is_volatile } = self.pointee(base, inst)?;
        for &index in indices {
            (address, layout) = match &layout.shape {
                Shape::Struct(members) => {
                    let member =
                        self.declarations.scalar(index).and_then(|at| members.get(at as usize));
                    let member = member.ok_or_else(|| ill_formed(inst))?;
                    (self.b.ptr_offset(address, member.offset.into()), member.layout.clone())
                }
                Shape::Array { element, stride, .. } => {
                    (self.indexed(address, index, (*stride).max(1), inst)?, element.clone())
                }
                &Shape::Leaf { ty, lane_stride } if ty.lanes() > 1 => {
                    (self.indexed(address, index, lane_stride, inst)?, Layout::leaf(ty.lane()))
                }
                _ => return Err(ill_formed(inst)),
            };
        }
        self.pointees.insert(inst.result, Pointee { layout, is_volatile });
        Ok(address)
    }

    /// A leaf as the numbers that lie together in memory: itself, or else each of its lanes.
    fn pieces(&mut self, address: Value, leaf: Leaf) -> (Type, Values) {
        let is_whole = leaf.lane_stride == leaf.ty.lane().bytes(POINTER_BYTES);
        let (ty, count) =
            if is_whole { (leaf.ty, 1) } else { (leaf.ty.lane(), leaf.ty.lanes().into()) };
        let offsets = (0..count).map(|lane| leaf.offset + lane * leaf.lane_stride);
        (ty, offsets.map(|offset| self.b.ptr_offset(address, offset.into())).collect())
    }

    pub(super) fn load(&mut self, address: Value, layout: &Layout, is_volatile: bool) -> Values {
        let load = |leaf| {
            let (ty, places) = self.pieces(address, leaf);
            let pieces: Values =
                places.iter().map(|&it| self.b.load(ty, it, access(leaf, is_volatile))).collect();
            self.b.vector(&pieces)
        };
        layout.leaves().into_iter().map(load).collect()
    }

    pub(super) fn store(
        &mut self,
        address: Value,
        layout: &Layout,
        values: &[Value],
        is_volatile: bool,
    ) {
        for (leaf, &value) in layout.leaves().into_iter().zip(values) {
            let (ty, places) = self.pieces(address, leaf);
            let pieces = if ty == leaf.ty { smallvec![value] } else { self.b.lanes(value) };
            for (place, piece) in places.into_iter().zip(pieces) {
                self.b.store(place, piece, access(leaf, is_volatile));
            }
        }
    }
}
