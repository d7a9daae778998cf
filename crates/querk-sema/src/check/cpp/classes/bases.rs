//! Base subobjects: where the Itanium C++ ABI puts them, and the way from a class to one and back.

use querk_base::{Code, Db};
use querk_syntax::NodeId;
use std::ops::Range;

use super::definition::class_of;
use super::layouts::{ClassLayout, fields_of};
use crate::check::records::RecordBuilder;
use crate::check::{Checker, Operand};
use crate::qualified::Qualified;
use crate::tree::{CompareOp, Expr, ExprId, ExprKind, PlaceId};
use crate::types::{Field, Type, TypeKind};

#[derive(Clone, Copy)]
pub(crate) struct Subobject {
    pub(crate) class: Qualified,
    /// From the start of the whole object.
    pub(crate) offset: u64,
    /// The position of the subobject whose direct base it is.
    pub(crate) derived: Option<usize>,
}

impl RecordBuilder {
    /// The first aligned offset after the data at which an object can be.
    pub(crate) fn next_offset(&self, db: &dyn Db, ty: Type, align: u32) -> u64 {
        let mut offset = self.record.size.next_multiple_of(align.into());
        while self.shares_address(db, ty, offset) {
            offset += u64::from(align);
        }
        offset
    }

    /// Two objects of one class need different addresses, even if the class is empty.
    fn shares_address(&self, db: &dyn Db, ty: Type, offset: u64) -> bool {
        self.fields[..self.base_count].iter().any(|base| {
            let end = (offset + ty.size(db)).min(base.offset + base.ty.ty.size(db));
            let overlap = offset.max(base.offset)..end;
            let is_taken = |class, at| {
                any_object(db, base.ty.ty, base.offset, &(at..at + 1), &|it, _| it == class)
            };
            any_object(db, ty, offset, &overlap, &is_taken)
        })
    }
}

/// Asks about each object of a class that starts in `range` and is, or is within, a `ty` at `offset`.
/// The innermost come first, since two objects that clash have parts that do.
fn any_object(
    db: &dyn Db,
    ty: Type,
    offset: u64,
    range: &Range<u64>,
    holds: &dyn Fn(Type, u64) -> bool,
) -> bool {
    if range.is_empty() || offset >= range.end || offset + ty.size(db) <= range.start {
        return false;
    }
    match *ty.kind(db) {
        TypeKind::Record(ref record) => {
            record
                .fields
                .iter()
                .any(|it| any_object(db, it.ty.ty, offset + it.offset, range, holds))
                || range.contains(&offset) && holds(ty, offset)
        }
        TypeKind::Array { element, len: Some(len) }
            if element.is_aggregate() && element.size(db) > 0 =>
        {
            let stride = element.size(db);
            let mut indices = range.start.saturating_sub(offset) / stride
                ..(range.end - offset).div_ceil(stride).min(len);
            indices.any(|index| any_object(db, element, offset + index * stride, range, holds))
        }
        _ => false,
    }
}

impl<'db> Checker<'db> {
    /// A class with virtual functions starts with the address of their table. It shares that with its
    /// first base that has one, which is therefore placed first.
    pub(super) fn add_bases(
        &mut self,
        layout: &mut RecordBuilder,
        bases: &[&'db ClassLayout],
        has_virtual_function: bool,
        node: NodeId,
    ) {
        let primary = bases.iter().position(|it| it.is_dynamic);
        let table = (has_virtual_function && primary.is_none()).then(|| self.table_field(0));
        layout.record.size = table.map_or(0, |it| it.ty.ty.size(self.db));
        let others = (0..bases.len()).filter(|&at| Some(at) != primary);
        primary.into_iter().chain(others).for_each(|at| self.add_base(layout, bases[at], node));
        if let Some(primary) = primary {
            layout.fields[..=primary].rotate_left(1);
        } else if let Some(table) = table {
            let natural = if layout.is_packed { 1 } else { table.ty.align(self.db) };
            let align = self.within_pack(natural);
            self.push_field(layout, Field { align, ..table }, node);
        }
    }

    /// An empty base takes no room, and the padding at the end of another may be used again.
    fn add_base(&mut self, layout: &mut RecordBuilder, base: &ClassLayout, node: NodeId) {
        // The attribute `packed` does not apply to a base.
        let natural = base.ty.align(self.db);
        let align = self.within_pack(natural);
        // Nor does `#pragma pack` to an empty one that finds room at the start.
        let (offset, align) = match base.is_empty && !layout.shares_address(self.db, base.ty, 0) {
            true => (0, natural),
            false => (layout.next_offset(self.db, base.ty, align), align),
        };
        if base.is_empty {
            layout.end_of_bases = layout.end_of_bases.max(offset + base.ty.size(self.db));
        } else {
            layout.record.size = offset + base.data_size;
        }
        let name = class_of(self.db, base.ty).map(Qualified::key);
        self.push_field(layout, Field { offset, align, ..Field::whole(name, base.ty) }, node);
        layout.base_count += 1;
    }

    /// An object of `class` and all its bases, each after the one whose direct base it is.
    pub(crate) fn subobjects(&mut self, class: Qualified, node: NodeId) -> Vec<Subobject> {
        let (mut all, mut next) = (vec![Subobject { class, offset: 0, derived: None }], 0);
        while let Some(&Subobject { class, offset, .. }) = all.get(next) {
            if let Some(layout) = self.layout(class, node) {
                let bases = layout.bases.iter().zip(fields_of(self.db, layout.ty));
                all.extend(bases.map(|(&class, field)| Subobject {
                    class,
                    offset: offset + field.offset,
                    derived: Some(next),
                }));
            }
            next += 1;
        }
        all
    }

    /// Where `base` is in an object of the class `derived`, if it is one of its bases.
    fn base_offset(&mut self, derived: Type, base: Type, node: NodeId) -> Option<u64> {
        let (class, wanted) = (class_of(self.db, derived)?, class_of(self.db, base)?);
        self.distance(derived, base, node).filter(|&steps| steps > 0)?;
        let subobjects = self.subobjects(class, node).into_iter();
        let mut offsets: Vec<u64> =
            subobjects.filter(|it| it.class == wanted).map(|it| it.offset).collect();
        if offsets.len() > 1 {
            let message =
                format!("`{}` has more than one base `{}`", self.show(derived), self.show(base));
            self.report(Code::TypeMismatch, message, node);
        }
        offsets.pop()
    }

    /// The object as its own class, or one of its bases.
    pub(crate) fn as_base(&mut self, object: PlaceId, base: Type) -> PlaceId {
        let whole = self.body[object];
        let Some(offset) = self.base_offset(whole.ty, base, whole.node) else { return object };
        let field = Field { offset, ..Field::whole(None, self.complete(base)) };
        match self.field_place(object, field, whole.node) {
            Operand::Place(base) => base,
            Operand::Value(_) => object,
        }
    }

    /// The object as the class that a qualified name starts from, which chooses among repeated bases.
    pub(crate) fn as_named_class(&mut self, object: Operand, class: Qualified) -> Operand {
        if class_of(self.db, self.operand_type(object)) == Some(class) {
            return object;
        }
        self.object(object)
            .map_or(object, |it| Operand::Place(self.as_base(it, Type::class(self.db, class))))
    }

    /// What leads from an object of one class to the same object as the other, if that is not zero.
    pub(super) fn step_between(&mut self, from: Type, to: Type, node: NodeId) -> Option<u64> {
        let step = self.base_offset(from, to, node);
        step.or_else(|| Some(self.base_offset(to, from, node)?.wrapping_neg()))
            .filter(|&it| it != 0)
    }

    /// Converts a pointer to a class to one to its base, or the reverse, if their addresses differ.
    pub(crate) fn moved_between_classes(&mut self, pointer: ExprId, to: Type) -> Option<ExprId> {
        let Expr { kind, ty, node } = self.body[pointer];
        let (old, new) = (ty.as_pointer(self.db)?.pointee.ty, to.as_pointer(self.db)?.pointee.ty);
        if old == new || self.constant_bits(pointer).is_some() {
            return None;
        }
        let step = self.step_between(old, new, node)?;
        let moved = |checker: &mut Self, pointer| {
            let index = checker.constant(step, Type::scalar(checker.index_scalar()), node);
            let moved = checker.add(ExprKind::PointerAdd { pointer, index, stride: 1 }, ty, node);
            checker.add(ExprKind::Convert(moved), to, node)
        };
        if matches!(kind, ExprKind::AddressOf(_)) {
            return Some(moved(self, pointer));
        }
        // A null pointer stays null.
        let (mark, pointer) = (self.statements.len(), self.spill(pointer));
        let (tested, null) = (self.load_local(pointer), self.zero(ty, node));
        let condition = self.add(ExprKind::Compare(CompareOp::Ne, tested, null), Type::BOOL, node);
        let pointer = self.load_local(pointer);
        let (then, otherwise) = (moved(self, pointer), self.zero(to, node));
        let result = self.add(ExprKind::Conditional { condition, then, otherwise }, to, node);
        Some(self.sequence(mark, result, node))
    }
}
