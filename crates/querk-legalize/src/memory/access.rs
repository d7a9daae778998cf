//! Loads and stores of any type and alignment, on an array of any element type.
//!
//! An access is made in pieces. A piece is a whole element if it can be, and otherwise a field
//! within one.

use querk_ir::{Access, AtomicOp, BinaryOp, Builder, Op, Rebuild, Space, Type, Value, Values};

use super::Lowering;
use super::places::ObjectPlace;
use crate::objects::{ObjectId, ObjectKind};
use crate::storage::width;
use crate::usage::stored_type;

/// How an access is cut.
#[derive(Clone, Copy)]
struct Cut {
    element: Type,
    /// `element`, or a narrower integer.
    piece: Type,
}

/// A narrow piece's position within its element.
pub(super) struct BitField {
    /// An integer of the element's size, as is `mask`.
    shift: Value,
    mask: Value,
    ty: Type,
}

impl BitField {
    pub(super) fn at(
        builder: &mut Builder,
        place: ObjectPlace,
        element: Type,
        ty: Type,
    ) -> BitField {
        let word = Type::int(element.bytes(0));
        let bytes = place.index(builder, 1);
        let bytes = builder.binary_const(BinaryOp::And, bytes, (element.bytes(0) - 1).into());
        let shift = builder.binary_const(BinaryOp::Shl, bytes, 3);
        let shift = builder.resize(shift, word.scalar(), false);
        let ones = builder.int(word, ty.scalar().mask());
        BitField { shift, mask: builder.binary(BinaryOp::Shl, ones, shift), ty }
    }

    pub(super) fn extract(&self, builder: &mut Builder, element: Value) -> Value {
        let word = builder.reinterpret(element, builder.ty(self.shift));
        let lowered = builder.binary(BinaryOp::LShr, word, self.shift);
        builder.resize(lowered, self.ty.scalar(), false)
    }

    fn raise(&self, builder: &mut Builder, piece: Value) -> Value {
        let word = builder.resize(piece, builder.ty(self.shift).scalar(), false);
        builder.binary(BinaryOp::Shl, word, self.shift)
    }

    pub(super) fn insert(&self, builder: &mut Builder, element: Value, piece: Value) -> Value {
        let word = builder.reinterpret(element, builder.ty(self.shift));
        let others = builder.not(self.mask);
        let kept = builder.binary(BinaryOp::And, word, others);
        let raised = self.raise(builder, piece);
        let merged = builder.binary(BinaryOp::Or, kept, raised);
        builder.reinterpret(merged, builder.ty(element))
    }
}

impl Lowering<'_, '_> {
    pub(super) fn load(&mut self, cx: &mut Rebuild<'_>, load: Value, access: Access) {
        let ty = cx.from.ty(load);
        let stored = stored_type(ty, cx.to.pointer_bytes());
        let pointer = cx.from.args(load)[0];
        let loaded = self.dispatch(cx, pointer, stored, |this, cx, place| {
            Some(this.read(cx.to, place, stored, access))
        });
        let loaded = loaded.expect("a load has a result");
        if ty.is_handle() {
            let pointer = self.arriving(cx.to, loaded, self.plan.doubtful.are_all);
            self.set(cx.to, load, pointer);
        } else {
            let loaded = cx.to.reinterpret(loaded, ty);
            cx.bind(load, loaded);
        }
    }

    pub(super) fn store(&mut self, cx: &mut Rebuild<'_>, store: Value, access: Access) {
        let &[pointer, old] = cx.from.args(store) else { unreachable!("a store has two operands") };
        let ty = cx.from.ty(old);
        let value = if ty.is_handle() { self.address(cx, old) } else { cx.value(old) };
        let value = cx.to.reinterpret(value, stored_type(ty, cx.to.pointer_bytes()));
        self.dispatch(cx, pointer, Type::Void, |this, cx, place| {
            this.write(cx.to, place, value, access);
            None
        });
    }

    pub(super) fn read(
        &mut self,
        builder: &mut Builder,
        place: ObjectPlace,
        ty: Type,
        access: Access,
    ) -> Value {
        let place = self.within_block(builder, place);
        let Cut { element, piece } = self.cut(place, ty, access);
        let mut pieces = Values::new();
        for offset in (0..ty.bytes(0)).step_by(piece.bytes(0) as usize) {
            let place = place.plus(builder, offset);
            let pointer = self.holder(builder, place, Cut { element, piece });
            let mut loaded = builder.load(
                element,
                pointer,
                self.element_access(place, element, access.at(offset)),
            );
            if piece != element {
                loaded = BitField::at(builder, place, element, piece).extract(builder, loaded);
            }
            pieces.push(loaded);
        }
        builder.assemble(&pieces, ty)
    }

    pub(super) fn write(
        &mut self,
        builder: &mut Builder,
        place: ObjectPlace,
        value: Value,
        access: Access,
    ) {
        let ty = builder.ty(value);
        let Cut { element, piece } = self.cut(place, ty, access);
        for offset in (0..ty.bytes(0)).step_by(piece.bytes(0) as usize) {
            let place = place.plus(builder, offset);
            let pointer = self.holder(builder, place, Cut { element, piece });
            let access = self.element_access(place, element, access.at(offset));
            let part = builder.slice(&[value], offset, piece);
            if piece == element {
                builder.store(pointer, part, access);
                continue;
            }
            let field = BitField::at(builder, place, element, piece);
            if self.is_private(place.object) {
                let before = builder.load(element, pointer, access);
                let after = field.insert(builder, before, part);
                builder.store(pointer, after, access);
            } else {
                // Other work-items may be writing the element's other bytes.
                let (others, raised) = (builder.not(field.mask), field.raise(builder, part));
                builder.atomic(AtomicOp::And, pointer, &[others]);
                builder.atomic(AtomicOp::Or, pointer, &[raised]);
            }
        }
    }

    fn cut(&self, place: ObjectPlace, ty: Type, access: Access) -> Cut {
        let align = u32::from(access.align).max(1 << place.granule);
        let width = width(ty, align);
        let element = match self.is_physical(place.object) {
            true if !self.plan.target.device.can_store(width) => Type::I32,
            true if width == ty.scalar().bytes() => ty,
            true => Type::int(width),
            false => self.plan.units[place.object.index()].view(width),
        };
        let whole = element.bytes(0);
        let fits = element == ty && self.is_physical(place.object)
            || (align | ty.bytes(0)).is_multiple_of(whole);
        let narrow = || Type::int(1 << (align | ty.bytes(0)).trailing_zeros());
        Cut { element, piece: if fits { element } else { narrow() } }
    }

    /// A typed pointer to the element that holds the piece at `place`.
    fn holder(&mut self, builder: &mut Builder, mut place: ObjectPlace, cut: Cut) -> Value {
        if cut.piece != cut.element && self.is_physical(place.object) {
            let low_bits = u64::from(cut.element.bytes(0) - 1);
            place.offset = builder.binary_const(BinaryOp::And, place.offset, !low_bits);
        }
        self.element(builder, place, cut.element)
    }

    pub(super) fn element(
        &mut self,
        builder: &mut Builder,
        place: ObjectPlace,
        element: Type,
    ) -> Value {
        let step = if self.is_physical(place.object) { 1 } else { element.bytes(0) };
        let index = place.index(builder, step);
        let space = self.plan.provenance.objects[place.object].space().expect("it is memory");
        let variable = match place.is_unshared && self.is_physical(place.object) {
            true => builder.intern_symbol(&self.variables.physical(element, false)),
            false => builder.intern_symbol(self.variables.array(place.object, element)),
        };
        builder.inst(
            Op::Element(variable),
            Type::Ref(space, element.scalar(), element.lanes()),
            &[index],
        )
    }

    /// Alignment only matters for physical memory; elsewhere it would keep equal loads apart.
    fn element_access(&self, place: ObjectPlace, element: Type, access: Access) -> Access {
        let align = if self.is_physical(place.object) {
            access.align.max(element.scalar().bytes() as u16)
        } else {
            element.bytes(0) as u16
        };
        Access { align, ..access }
    }

    pub(super) fn is_physical(&self, object: ObjectId) -> bool {
        self.plan.target.host.physical
            && *self.plan.provenance.objects.kind(object) == ObjectKind::Physical
    }

    pub(super) fn is_private(&self, object: ObjectId) -> bool {
        self.plan.provenance.objects[object].space() == Some(Space::Private)
    }
}
