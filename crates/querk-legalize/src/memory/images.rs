//! Image operations on known variables, with the coordinates that Vulkan wants.

use querk_ir::{
    BinaryOp, Builder, CompareOp, ConvertOp, ImageDim, ImageOp, MathOp, Op, Rebuild, Scalar, Texel,
    Type, Value, Values,
};

use super::Lowering;
use crate::PropertyKind;
use crate::needs::{NORMALIZED_COORDINATES, needs_normalized_coordinates};
use crate::objects::{ObjectId, ObjectKind};

/// The bit of a sampler's mask for `CLK_FILTER_LINEAR`.
const LINEAR_FILTER: u64 = 0x20;

/// `CLK_BGRA`
const BGRA: u64 = 0x10B6;

impl Lowering<'_, '_> {
    pub(super) fn image(&mut self, cx: &mut Rebuild<'_>, value: Value, op: ImageOp) {
        let (ty, args) = (cx.from.ty(value), cx.from.args(value));
        let result = self.dispatch(cx, args[0], ty, |this, cx, image| match op {
            ImageOp::ChannelOrder => this.property(cx.to, image.object, PropertyKind::ChannelOrder),
            ImageOp::ChannelType => this.property(cx.to, image.object, PropertyKind::ChannelType),
            ImageOp::Sample(texel) => this.dispatch(cx, args[1], ty, |this, cx, sampler| {
                let at = cx.value(args[2]);
                let operands = this.sample(cx.to, image.object, sampler.object, texel, at);
                Some(cx.to.inst(Op::Image(op), ty, &operands))
            }),
            ImageOp::Size | ImageOp::Read(_) | ImageOp::Write(_) => {
                let texel = match op {
                    ImageOp::Read(texel) | ImageOp::Write(texel) => texel,
                    _ => this.plan.usage[image.object].texel.unwrap_or(Texel::Float),
                };
                let mut operands =
                    Values::from_slice(&[this.image_variable(cx.to, image.object, texel)]);
                operands.extend(args[1..].iter().map(|&arg| cx.value(arg)));
                let result = cx.to.inst(Op::Image(op), ty, &operands);
                match op {
                    ImageOp::Read(_) => Some(this.reorder_channels(cx.to, image.object, result)),
                    _ => Some(result).filter(|_| ty != Type::Void),
                }
            }
        });
        if let Some(result) = result {
            cx.bind(value, result);
        }
    }

    /// Where the host binds a BGRA buffer as RGBA, swaps red and blue back.
    fn reorder_channels(&mut self, builder: &mut Builder, image: ObjectId, texel: Value) -> Value {
        let handle = self.plan.provenance.objects[image].handle;
        let is_buffer = matches!(handle, Type::Image(it) if it.dim == ImageDim::Buffer);
        if self.plan.target.device.bgra_buffers || !is_buffer {
            return texel;
        }
        let order = self.property(builder, image, PropertyKind::ChannelOrder);
        let is_bgra = builder.compare_const(CompareOp::Eq, order.expect("reads ask for it"), BGRA);
        let mut lanes = builder.lanes(texel);
        lanes.swap(0, 2);
        let swapped = builder.vector(&lanes);
        builder.select(is_bgra, swapped, texel)
    }

    fn image_variable(&mut self, builder: &mut Builder, image: ObjectId, texel: Texel) -> Value {
        builder
            .global(&self.variables.image(image, texel), self.plan.provenance.objects[image].handle)
    }

    /// The image, sampler and coordinate to sample with.
    fn sample(
        &mut self,
        builder: &mut Builder,
        image: ObjectId,
        sampler: ObjectId,
        texel: Texel,
        at: Value,
    ) -> [Value; 3] {
        let image = self.image_variable(builder, image, texel);
        let Type::Image(querk_ir::ImageType { dim, .. }) = builder.ty(image) else {
            unreachable!("it is an image");
        };
        // If the host is told to pass a sampler's mask, it binds a normalising copy of the sampler.
        let (variable, mask) = match *self.plan.provenance.objects.kind(sampler) {
            ObjectKind::LiteralSampler(mask) if needs_normalized_coordinates(dim) => (
                self.variables.literal_sampler(mask | NORMALIZED_COORDINATES),
                Some(builder.i32(mask)),
            ),
            ObjectKind::LiteralSampler(mask) => (self.variables.literal_sampler(mask), None),
            _ => (
                self.variables.sampler(sampler),
                self.property(builder, sampler, PropertyKind::SamplerMask),
            ),
        };
        let mut at = at;
        if builder.ty(at).is_int() {
            let floats = builder.ty(at).with_scalar(Scalar::F32);
            let corner = builder.convert(ConvertOp::SignedToFloat, at, floats);
            // The nearest texel is found by rounding down, so only a filter needs the texel's centre.
            at = match *self.plan.provenance.objects.kind(sampler) {
                ObjectKind::LiteralSampler(mask) if u64::from(mask) & LINEAR_FILTER == 0 => corner,
                _ => {
                    let centre = centre_of(builder, corner);
                    keep_layer(builder, dim, centre, corner)
                }
            };
        }
        if let Some(mask) = mask {
            let normalized = normalize(builder, image, mask, at);
            at = keep_layer(builder, dim, normalized, at);
        }
        [image, builder.global(&variable, Type::Sampler), at]
    }
}

fn centre_of(builder: &mut Builder, corner: Value) -> Value {
    let half = builder.float(builder.ty(corner), 0.5);
    builder.binary(BinaryOp::FAdd, corner, half)
}

/// `at` in the range 0 to 1, unless the sampler's mask says that it is already.
fn normalize(builder: &mut Builder, image: Value, mask: Value, at: Value) -> Value {
    let ty = builder.ty(at);
    let mut has_bit = |bit: u64| {
        let masked = builder.binary_const(BinaryOp::And, mask, bit);
        builder.compare_const(CompareOp::Ne, masked, 0)
    };
    let (is_normalized, is_linear) =
        (has_bit(NORMALIZED_COORDINATES.into()), has_bit(LINEAR_FILTER));
    // From a texel's centre, the division's rounding cannot reach its neighbour.
    let corner = builder.math(MathOp::Floor, &[at]);
    let centre = centre_of(builder, corner);
    let position = builder.select(is_linear, at, centre);
    let size = builder.inst(Op::Image(ImageOp::Size), ty.with_scalar(Scalar::I32), &[image]);
    let size = builder.convert(ConvertOp::SignedToFloat, size, ty);
    let scaled = builder.binary(BinaryOp::FDiv, position, size);
    builder.select(is_normalized, at, scaled)
}

/// `changed`, but with the layer of `original` if the image is an array.
fn keep_layer(builder: &mut Builder, dim: ImageDim, changed: Value, original: Value) -> Value {
    if !dim.is_array() {
        return changed;
    }
    let layer = dim.coordinates() - 1;
    let mut lanes = builder.lanes(changed);
    lanes[usize::from(layer)] = builder.extract(original, layer);
    builder.vector(&lanes)
}
