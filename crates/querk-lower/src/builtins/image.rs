//! Reading, writing and asking about images.

use querk_ir::{Builder, ImageOp, ImageType, Op, Scalar, Texel, Type, Value};

use super::Call;
use crate::arithmetic::Arithmetic;

pub(super) fn expand(b: &mut Builder, call: Call<'_>) -> Option<Value> {
    let (&image, operands) = call.args.split_first()?;
    let Type::Image(kind) = b.ty(image) else { return None };
    let Some((verb, suffix)) = call.name.split_once("_image").filter(|&(verb, _)| verb != "get")
    else {
        return query(b, call, image, kind);
    };
    let (texel, channel) = match suffix {
        "f" | "h" => (Texel::Float, Scalar::F32),
        "i" => (Texel::Signed, Scalar::I32),
        "ui" => (Texel::Unsigned, Scalar::I32),
        _ => return None,
    };
    let (coordinates, color_type) = (kind.dim.coordinates(), Type::Num(channel, 4));
    let color = match (verb, operands) {
        ("read", &[sampler, at]) => {
            let at = b.with_lanes(at, coordinates);
            b.inst(Op::Image(ImageOp::Sample(texel)), color_type, &[image, sampler, at])
        }
        ("read", &[at]) => {
            let at = b.with_lanes(at, coordinates);
            b.inst(Op::Image(ImageOp::Read(texel)), color_type, &[image, at])
        }
        ("write", &[at, color]) => {
            let at = b.with_lanes(at, coordinates);
            // A depth is the first channel.
            let color = b.with_lanes(color, 4);
            let color = b.convert_number(color, false, color_type, false);
            return Some(b.inst(Op::Image(ImageOp::Write(texel)), Type::Void, &[image, at, color]));
        }
        _ => return None,
    };
    let color = b.with_lanes(color, call.result.lanes());
    Some(b.convert_number(color, false, call.result, false))
}

fn query(b: &mut Builder, call: Call<'_>, image: Value, kind: ImageType) -> Option<Value> {
    let mut ask = |op, lanes| b.inst(Op::Image(op), Type::I32.with_lanes(lanes), &[image]);
    let coordinates = kind.dim.coordinates();
    let lanes = match call.name.strip_prefix("get_image_")? {
        "channel_order" => return Some(ask(ImageOp::ChannelOrder, 1)),
        "channel_data_type" => return Some(ask(ImageOp::ChannelType, 1)),
        "width" => 0..1,
        "height" => 1..2,
        "depth" => 2..3,
        "array_size" => coordinates - 1..coordinates,
        "dim" => 0..coordinates - u8::from(kind.dim.is_array()),
        _ => return None,
    };
    let size = ask(ImageOp::Size, coordinates);
    let wanted = b.swizzle(size, lanes);
    let padded = b.with_lanes(wanted, call.result.lanes());
    Some(b.resize(padded, call.result.scalar(), false))
}
