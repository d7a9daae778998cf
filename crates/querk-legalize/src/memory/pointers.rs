//! Pointers as integers: their forms, their arithmetic, and conversions between the forms.

use querk_ir::{
    BinaryOp, Builder, CompareOp, ConvertOp, Op, Rebuild, Space, Type, Value, Values, index_of,
};

use super::Lowering;
use crate::granules::Granule;
use crate::objects::ObjectId;
use crate::opaque::seemingly_varying;
use crate::provenance::Pointee;

#[derive(Clone, Copy)]
pub(super) enum LoweredPointer {
    /// An object's number, and a signed count of granules from its start. Both are `i32`.
    Split { tag: Value, offset: Value },
    /// An integer of the pointer's size.
    Address(Value),
}

impl LoweredPointer {
    pub(super) fn parts(self) -> Values {
        match self {
            LoweredPointer::Split { tag, offset } => Values::from_slice(&[tag, offset]),
            LoweredPointer::Address(address) => Values::from_slice(&[address]),
        }
    }
}

/// The type in which a value crosses a call; `Void` if its specialisation says it all.
pub(super) fn passed_type(pointee: Pointee, ty: Type, pointer_bytes: u32) -> Type {
    match pointee {
        _ if !ty.is_handle() => ty,
        Pointee::Device | Pointee::Address => Type::int(pointer_bytes),
        Pointee::Several(_) => Type::I32.with_lanes(2),
        Pointee::One(_) if matches!(ty, Type::Ptr(_)) => Type::I32,
        Pointee::One(_) | Pointee::Nothing => Type::Void,
    }
}

/// A count of `from` granules, as a count of the finer `to` granules.
pub(super) fn refine(builder: &mut Builder, count: Value, from: Granule, to: Granule) -> Value {
    builder.binary_const(BinaryOp::Mul, count, 1 << (from - to))
}

impl Lowering<'_, '_> {
    pub(super) fn set(&mut self, builder: &mut Builder, old: Value, mut pointer: LoweredPointer) {
        if let (LoweredPointer::Split { tag, .. }, Pointee::One(object)) =
            (&mut pointer, self.instance.pointee(old))
        {
            *tag = builder.i32(object.0);
        }
        self.pointers[index_of(old)] = Some(pointer);
    }

    /// A value that was never set is the start of its object, or of its global within it.
    pub(super) fn get(&self, builder: &mut Builder, old: Value) -> LoweredPointer {
        self.pointers[index_of(old)].unwrap_or_else(|| match self.instance.pointee(old) {
            Pointee::One(object) => {
                let offset = self.offset_in_buffer(old) >> self.granules.get(old);
                LoweredPointer::Split { tag: builder.i32(object.0), offset: builder.i32(offset) }
            }
            _ => LoweredPointer::Split {
                tag: builder.undef(Type::I32),
                offset: builder.undef(Type::I32),
            },
        })
    }

    /// An address that comes from an argument, from memory or from an integer.
    pub(super) fn arriving(
        &self,
        builder: &mut Builder,
        address: Value,
        is_doubtful: bool,
    ) -> LoweredPointer {
        LoweredPointer::Address(match is_doubtful {
            true => seemingly_varying(builder, address, &self.plan.target.device),
            false => address,
        })
    }

    fn offset_in_buffer(&self, old: Value) -> u32 {
        let function = self.plan.provenance.function(self.instance);
        let Op::Global(name) = function.op(old) else { return 0 };
        self.plan.abi.data.place_of(function.symbol(name)).map_or(0, |(_, offset)| offset)
    }

    pub(super) fn address(&mut self, cx: &mut Rebuild<'_>, old: Value) -> Value {
        let builder = &mut *cx.to;
        let (tag, offset) = match self.get(builder, old) {
            LoweredPointer::Address(address) => return address,
            LoweredPointer::Split { tag, offset } => (tag, offset),
        };
        let size_type = builder.size_type();
        let mut base = builder.undef(size_type);
        for object in self.plan.provenance.members(self.instance.pointee(old)) {
            let is_object = builder.compare_const(CompareOp::Eq, tag, object.0.into());
            let (is_null, null) = (self.is_null(builder, object), builder.int(size_type, 0));
            let own_base = self.base(builder, object);
            let own_base = builder.select(is_null, null, own_base);
            base = builder.select(is_object, own_base, base);
        }
        let offset = builder.resize(offset, size_type.scalar(), true);
        let bytes = refine(builder, offset, self.granules.get(old), 0);
        builder.binary(BinaryOp::Add, base, bytes)
    }

    /// `old` as an address, or split with its offset in the given granules.
    fn in_form(
        &mut self,
        cx: &mut Rebuild<'_>,
        old: Value,
        as_address: bool,
        granule: Granule,
    ) -> LoweredPointer {
        match self.get(cx.to, old) {
            LoweredPointer::Split { tag, offset } if !as_address => LoweredPointer::Split {
                tag,
                offset: refine(cx.to, offset, self.granules.get(old), granule),
            },
            _ => LoweredPointer::Address(self.address(cx, old)),
        }
    }

    /// `old` in the form of `merged`, a value that it flows into.
    pub(super) fn in_form_of(
        &mut self,
        cx: &mut Rebuild<'_>,
        old: Value,
        merged: Value,
    ) -> LoweredPointer {
        self.in_form(cx, old, self.instance.pointee(merged).is_address(), self.granules.get(merged))
    }

    /// `old` as an argument or a result whose pointee is `pointee`.
    pub(super) fn pass(
        &mut self,
        cx: &mut Rebuild<'_>,
        old: Value,
        pointee: Pointee,
    ) -> Option<Value> {
        let ty = cx.from.ty(old);
        if !ty.is_handle() {
            return Some(cx.value(old));
        }
        match (
            self.in_form(cx, old, pointee.is_address(), 0),
            passed_type(pointee, ty, cx.to.pointer_bytes()),
        ) {
            (_, Type::Void) => None,
            (LoweredPointer::Split { offset, .. }, Type::I32) => Some(offset),
            (pointer, _) => Some(cx.to.vector(&pointer.parts())),
        }
    }

    /// The other end of `pass`.
    pub(super) fn bind_passed(&mut self, cx: &mut Rebuild<'_>, old: Value, passed: Option<Value>) {
        let Some(passed) = passed else { return };
        if !cx.from.ty(old).is_handle() {
            return cx.bind(old, passed);
        }
        let pointer = if self.instance.pointee(old).is_address() {
            LoweredPointer::Address(passed)
        } else {
            LoweredPointer::Split {
                tag: cx.to.extract(passed, 0),
                offset: cx.to.extract(passed, 1),
            }
        };
        self.set(cx.to, old, pointer);
    }

    /// Lowers an instruction that gives a handle, other than a load or a call.
    pub(super) fn derive_pointer(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let args = cx.from.args(value);
        let pointer = match cx.from.op(value) {
            Op::PtrAdd { stride, .. } => self.advance(cx, value, stride),
            Op::Convert(ConvertOp::SpaceCast) => self.get(cx.to, args[0]),
            Op::Convert(_) => {
                let address = cx.value(args[0]);
                self.arriving(cx.to, address, self.plan.doubtful.are_all)
            }
            Op::Select => {
                let condition = cx.value(args[0]);
                let [yes, no] =
                    [args[1], args[2]].map(|arg| self.in_form_of(cx, arg, value).parts());
                let mut part = |at: usize| cx.to.select(condition, yes[at], no[at]);
                match yes.len() {
                    1 => LoweredPointer::Address(part(0)),
                    _ => LoweredPointer::Split { tag: part(0), offset: part(1) },
                }
            }
            _ => return,
        };
        self.set(cx.to, value, pointer);
    }

    fn advance(&mut self, cx: &mut Rebuild<'_>, value: Value, stride: u32) -> LoweredPointer {
        let args = cx.from.args(value);
        let (base, index) = (self.in_form_of(cx, args[0], value), cx.value(args[1]));
        let builder = &mut *cx.to;
        let mut moved = |start: Value, granule: Granule| {
            let ty = builder.ty(start);
            let step = match cx.from.signed_constant(args[1]) {
                Some(index) => {
                    builder.int(ty, (index.wrapping_mul(stride.into()) >> granule) as u64)
                }
                None => {
                    let index = builder.resize(index, ty.scalar(), true);
                    builder.binary_const(BinaryOp::Mul, index, (stride >> granule).into())
                }
            };
            builder.binary(BinaryOp::Add, start, step)
        };
        match base {
            LoweredPointer::Address(address) => LoweredPointer::Address(moved(address, 0)),
            LoweredPointer::Split { tag, offset } => {
                LoweredPointer::Split { tag, offset: moved(offset, self.granules.get(value)) }
            }
        }
    }

    /// The two operands of `value` in one form, and that form's granule.
    fn operands(&mut self, cx: &mut Rebuild<'_>, value: Value) -> ([LoweredPointer; 2], Granule) {
        let operands = [0, 1].map(|at| cx.from.args(value)[at]);
        let as_address = operands.iter().any(|&it| self.instance.pointee(it).is_address());
        let granule = self.granules.get(operands[0]).min(self.granules.get(operands[1]));
        (operands.map(|it| self.in_form(cx, it, as_address, granule)), granule)
    }

    pub(super) fn compare(&mut self, cx: &mut Rebuild<'_>, value: Value, op: CompareOp) -> Value {
        let ([left, right], _) = self.operands(cx, value);
        let (left, right, builder) = (left.parts(), right.parts(), &mut *cx.to);
        let (&[left_tag, left], &[right_tag, right]) = (left.as_slice(), right.as_slice()) else {
            return builder.compare(op, left[0], right[0]);
        };
        // An argument is only asked whether it is null where that can matter.
        let [left_old, right_old] = [0, 1].map(|at| cx.from.args(value)[at]);
        let left_tag = self.tag_beside(builder, left_old, left_tag, right_old);
        let right_tag = self.tag_beside(builder, right_old, right_tag, left_old);
        let by_offset = match op {
            CompareOp::Eq | CompareOp::Ne => builder.compare(op, left, right),
            // By the sign of the distance, so that a pointer just before its object still sorts.
            _ => {
                let distance = builder.binary(BinaryOp::Sub, left, right);
                let op = if op == CompareOp::ULt { CompareOp::SLt } else { CompareOp::SLe };
                builder.compare_const(op, distance, 0)
            }
        };
        let is_one_object = builder.compare(CompareOp::Eq, left_tag, right_tag);
        let by_object = builder.compare(op, left_tag, right_tag);
        builder.select(is_one_object, by_offset, by_object)
    }

    /// The tag of `old`, or null's if it is of a null argument and `other` may be null too.
    fn tag_beside(&mut self, builder: &mut Builder, old: Value, tag: Value, other: Value) -> Value {
        let [own, others] =
            [old, other].map(|it| self.plan.provenance.members(self.instance.pointee(it)));
        if !others.contains(&ObjectId::NULL) {
            return tag;
        }
        own.into_iter().fold(tag, |rest, object| {
            let is_object = builder.compare_const(CompareOp::Eq, tag, object.0.into());
            let (is_null, null) = (self.is_null(builder, object), builder.i32(ObjectId::NULL.0));
            let is_null = builder.binary(BinaryOp::And, is_object, is_null);
            builder.select(is_null, null, rest)
        })
    }

    pub(super) fn difference(&mut self, cx: &mut Rebuild<'_>, value: Value) -> Value {
        let result = cx.from.ty(value).scalar();
        let (left, right, granule) = match self.operands(cx, value) {
            (
                [
                    LoweredPointer::Split { offset: left, .. },
                    LoweredPointer::Split { offset: right, .. },
                ],
                granule,
            ) => (left, right, granule),
            ([left, right], _) => (left.parts()[0], right.parts()[0], 0),
        };
        let distance = cx.to.binary(BinaryOp::Sub, left, right);
        let distance = cx.to.resize(distance, result, true);
        refine(cx.to, distance, granule, 0)
    }

    pub(super) fn is_in(&mut self, cx: &mut Rebuild<'_>, value: Value, space: Space) -> Value {
        self.dispatch(cx, cx.from.args(value)[0], Type::BOOL, |this, cx, place| {
            Some(cx.to.bool(this.plan.provenance.objects[place.object].space() == Some(space)))
        })
        .expect("the test has a result")
    }
}
