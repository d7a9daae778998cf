//! Structs, unions and arrays, which are only ever in memory, and the initialisation of locals.

use querk_base::Db;
use querk_ir::{Access, index_of};
use querk_sema::tree::{ExprId, ExprKind, Home, Init, LocalId};
use querk_sema::{self as sema, TypeKind};

use super::bit_field::BitField;
use super::{LocalSlot, Lowerer};
use crate::memory::Memory;
use crate::types;

/// An object with more scalars, vectors and pointers than this is copied as plain bytes.
const TYPED_COPY_LEAVES: u64 = 64;

impl Lowerer<'_> {
    pub(super) fn declare(&mut self, local: LocalId, init: Option<Init>) {
        let (body, index) = (self.body, index_of(local));
        let is_undeclared = matches!(self.slots[index], LocalSlot::Undeclared);
        if is_undeclared
            && !self.needs_memory[index]
            && let Some(init) = init
            && let [only] = body[init.values]
        {
            self.slots[index] = LocalSlot::Value(self.value(only.value));
            return;
        }
        let memory = self.allocate(local);
        let Some(init) = init else { return };
        // An empty base shares its byte with other parts of its object.
        if init.zero_fill && body[local].ty.value_size(self.db) > 0 {
            self.b.zero(memory.pointer, types::size(self.db, body[local].ty), memory.access);
        }
        for part in &body[init.values] {
            let destination = memory.at(&mut self.b, part.offset);
            match part.bits {
                Some(bits) => {
                    let (value, ty) =
                        (self.value(part.value), types::value(self.db, body[part.value].ty));
                    BitField { memory: destination, ty, bits }.write(&mut self.b, value);
                }
                None => self.initialize(destination, part.value),
            }
        }
    }

    /// Evaluates an expression of any type, and leaves its value in `destination`.
    pub(super) fn evaluate_into(&mut self, destination: Memory, id: ExprId) {
        let expr = &self.body[id];
        if expr.ty.is_aggregate() {
            let source = self.record(id);
            self.b.set_node(expr.node.0);
            self.copy(destination, source, expr.ty);
        } else {
            let value = self.value(id);
            destination.store(&mut self.b, value);
        }
    }

    /// Evaluates a record or an array. The memory holds its value until the next side effect.
    pub(super) fn record(&mut self, id: ExprId) -> Memory {
        let expr = &self.body[id];
        match expr.kind {
            ExprKind::Load(place) => {
                let memory = self.memory(place);
                self.for_reading(memory)
            }
            ExprKind::Assign { place, value } if self.body.constructions.contains(&id) => {
                self.construct_member(place, value)
            }
            ExprKind::Assign { place, value } => {
                let (source, destination) = (self.record(value), self.memory(place));
                self.b.set_node(expr.node.0);
                self.copy(destination, source, expr.ty);
                destination
            }
            ExprKind::Call { callee, arguments } => {
                let result = self.temporary(expr.ty);
                self.call(callee, arguments, Some(result.pointer), expr.node);
                result
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let result = self.temporary(expr.ty);
                let condition = self.value(condition);
                self.b.begin_if(condition);
                self.initialize(result, then);
                self.b.begin_else();
                self.initialize(result, otherwise);
                self.b.end();
                result
            }
            ExprKind::Sequence { statements, value } => {
                self.inner_statements(statements);
                self.record(value)
            }
            ExprKind::Convert(operand) => self.record(operand),
            _ => unreachable!("{:?} gives no record", expr.kind),
        }
    }

    /// Evaluates a record into private memory that nothing else refers to.
    pub(super) fn fresh_record(&mut self, id: ExprId) -> Memory {
        let expr = &self.body[id];
        if matches!(expr.kind, ExprKind::Call { .. } | ExprKind::Conditional { .. })
            || self.loaded_local(id, Home::Argument).is_some()
        {
            return self.record(id);
        }
        let copy = self.temporary(expr.ty);
        self.initialize(copy, id);
        copy
    }

    fn temporary(&mut self, ty: sema::Type) -> Memory {
        let pointer = self.b.alloca(types::size(self.db, ty), ty.align(self.db));
        Memory { pointer, access: Access::aligned(ty.align(self.db)) }
    }

    fn copy(&mut self, to: Memory, from: Memory, ty: sema::Type) {
        if leaves(self.db, ty) <= TYPED_COPY_LEAVES {
            self.copy_typed(to, from, ty);
        } else {
            self.copy_bytes(to, from, ty);
        }
    }

    fn copy_typed(&mut self, to: Memory, from: Memory, ty: sema::Type) {
        let db = self.db;
        let mut copy_part = |offset: u64, ty| {
            let to = to.at(&mut self.b, offset as u32);
            let from = from.at(&mut self.b, offset as u32);
            self.copy_typed(to, from, ty);
        };
        match ty.kind(db) {
            TypeKind::Record(record)
                if record.id.is_union || record.fields.iter().any(|it| it.bits.is_some()) =>
            {
                self.copy_bytes(to, from, ty)
            }
            TypeKind::Record(record) => {
                for field in &record.fields {
                    copy_part(field.offset, field.ty.ty);
                }
            }
            TypeKind::Array { element, len } => {
                for index in 0..len.unwrap_or(0) {
                    copy_part(index * element.size(db), *element);
                }
            }
            _ => {
                let value = from.load(&mut self.b, types::value(self.db, ty));
                to.store(&mut self.b, value);
            }
        }
    }

    fn copy_bytes(&mut self, to: Memory, from: Memory, ty: sema::Type) {
        let access = Access {
            align: to.access.align.min(from.access.align),
            volatile: to.access.volatile || from.access.volatile,
            ..Access::UNALIGNED
        };
        // In C++ the padding at the end of a base may hold members of the derived class.
        let size =
            if self.is_cpp { ty.value_size(self.db) as u32 } else { types::size(self.db, ty) };
        self.b.copy(to.pointer, from.pointer, size, access);
    }
}

/// How many loads a typed copy takes. Counting stops once there are too many.
fn leaves(db: &dyn Db, ty: sema::Type) -> u64 {
    let count = match ty.kind(db) {
        TypeKind::Record(record) if record.id.is_union => record.size.div_ceil(4),
        TypeKind::Record(record) => {
            let mut count = 0;
            for field in &record.fields {
                count += leaves(db, field.ty.ty);
                if count > TYPED_COPY_LEAVES {
                    break;
                }
            }
            count
        }
        TypeKind::Array { element, len } => leaves(db, *element).saturating_mul(len.unwrap_or(0)),
        _ => 1,
    };
    count.clamp(1, TYPED_COPY_LEAVES + 1)
}
