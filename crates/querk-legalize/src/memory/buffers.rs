//! What a kernel learns from the length of a storage buffer: whether it is null, and how many
//! addresses it needs.

use querk_ir::{BinaryOp, Builder, CompareOp, Op, Purity, Type, Value};

use super::Lowering;
use super::places::ObjectPlace;
use crate::addresses::PAGE;
use crate::objects::ObjectId;
use crate::storage::width;

impl Lowering<'_, '_> {
    /// The number of elements in a buffer, and their size. They are as narrow as any access, so only
    /// a buffer that the kernel can make no use of has none.
    fn length(&mut self, builder: &mut Builder, object: ObjectId) -> (Value, u32) {
        let plan = self.plan;
        let widths = plan.usage[object].shapes.iter().map(|shape| width(shape.ty, shape.align));
        let narrowest = widths.min().unwrap_or(1).min(4);
        let bytes = if plan.target.device.can_store(narrowest) { narrowest } else { 4 };
        let view = plan.units[object.index()].view(bytes).lane();
        let element = if view.bytes(0) == bytes { view } else { Type::int(bytes) };
        let start = ObjectPlace::new(object, builder.i32(0), 0);
        let first = self.element(builder, start, element);
        let op = Op::Opaque(spirv::Op::ArrayLength as u32, Purity::Pure);
        (builder.inst(op, Type::I32, &[first]), bytes)
    }

    /// Whether the object is an argument for which the host has bound a null descriptor.
    pub(super) fn is_null(&mut self, builder: &mut Builder, object: ObjectId) -> Value {
        let provenance = self.plan.provenance;
        // A known null argument is no object at all.
        if provenance.arguments.is_some()
            || !provenance.objects.is_storage_argument(object, self.plan.target)
        {
            return builder.bool(false);
        }
        let (count, _) = self.length(builder, object);
        builder.compare_const(CompareOp::Eq, count, 0)
    }

    /// The first of an object's addresses.
    pub(super) fn base(&mut self, builder: &mut Builder, object: ObjectId) -> Value {
        let addresses = self.plan.addresses;
        let mut base = builder.int(builder.size_type(), addresses.of(object).base);
        let position = addresses.packed.iter().position(|&it| it == object);
        for &earlier in &addresses.packed[..position.unwrap_or(0)] {
            let span = self.span(builder, earlier);
            base = builder.binary(BinaryOp::Add, base, span);
        }
        base
    }

    /// The number of an object's addresses.
    pub(super) fn span(&mut self, builder: &mut Builder, object: ObjectId) -> Value {
        let addresses = self.plan.addresses;
        if !addresses.packed.contains(&object) {
            return builder.int(builder.size_type(), addresses.of(object).length);
        }
        let (count, element_bytes) = self.length(builder, object);
        let bytes = builder.binary_const(BinaryOp::Mul, count, element_bytes.into());
        let with_gap = builder.binary_const(BinaryOp::Add, bytes, 2 * PAGE);
        builder.binary_const(BinaryOp::And, with_gap, !(PAGE - 1))
    }
}
