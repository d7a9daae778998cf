//! Makes a value of C++ in the object that it initialises. A constructor may keep `this`, so the
//! language allows no copy on the way.

use querk_ir::{ConvertOp, Space, Type, index_of};
use querk_sema::tree::{ExprId, ExprKind, Home, LocalId, PlaceId, PlaceKind};

use super::{LocalSlot, Lowerer};
use crate::memory::Memory;

impl Lowerer<'_> {
    /// As `evaluate_into`, for private memory that has no value yet.
    pub(super) fn initialize(&mut self, destination: Memory, id: ExprId) {
        let expr = &self.body[id];

        let access = destination.access;
        if !self.is_cpp
            || !expr.ty.is_aggregate()
            || access.volatile
            || u32::from(access.align) < expr.ty.align(self.db)
        {
            return self.evaluate_into(destination, id);
        }
        match expr.kind {
            _ if let Some(local) = self.elided_local(id) => {
                self.slots[index_of(local)] = LocalSlot::Address(destination.pointer);
                self.record(id);
            }
            ExprKind::Call { callee, arguments } => {
                self.call(callee, arguments, Some(destination.pointer), expr.node);
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let condition = self.value(condition);
                self.b.begin_if(condition);
                self.initialize(destination, then);
                self.b.begin_else();
                self.initialize(destination, otherwise);
                self.b.end();
            }
            ExprKind::Sequence { statements, value } => {
                self.inner_statements(statements);
                self.initialize(destination, value);
            }
            ExprKind::Convert(operand) => self.initialize(destination, operand),
            _ => self.evaluate_into(destination, id),
        }
    }

    /// The temporary in which the expression makes its value.
    fn elided_local(&self, id: ExprId) -> Option<LocalId> {
        match self.body[id].kind {
            ExprKind::Sequence { value, .. } => self.elided_local(value),
            _ => self.loaded_local(id, Home::Elided),
        }
    }

    /// The local that the expression loads, if it has that home.
    pub(super) fn loaded_local(&self, id: ExprId, home: Home) -> Option<LocalId> {
        let ExprKind::Load(place) = self.body[id].kind else { return None };
        match self.body[place].kind {
            PlaceKind::Local(local) | PlaceKind::Temporary { local, .. } => {
                (self.body[local].home == home).then_some(local)
            }
            _ => None,
        }
    }

    /// For an `Assign` that is among the body's `constructions`.
    pub(super) fn construct_member(&mut self, place: PlaceId, value: ExprId) -> Memory {
        let member = self.memory(place);
        let pointer =
            self.b.convert(ConvertOp::SpaceCast, member.pointer, Type::Ptr(Space::Private));
        self.initialize(Memory { pointer, ..member }, value);
        member
    }
}
