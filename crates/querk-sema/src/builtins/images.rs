//! The built-in functions that read, write and measure images.

use querk_base::Db;
use querk_syntax::ast::AccessQualifier;
use smallvec::smallvec;

use super::{Profile, Shape};
use crate::types::{ImageDim, Scalar, Type};

pub(super) const NAMES: &str = "read_imagef read_imageh read_imagei read_imageui write_imagef \
    write_imageh write_imagei write_imageui get_image_width get_image_height get_image_depth \
    get_image_dim get_image_array_size get_image_channel_data_type get_image_channel_order";

pub(super) fn shapes(db: &dyn Db, name: &str, profile: Profile) -> Vec<Shape> {
    let mut shapes = Vec::new();
    let Some((verb, suffix)) = name.split_once("_image").filter(|_| profile.images) else {
        return shapes;
    };
    let accesses =
        [AccessQualifier::ReadOnly, AccessQualifier::WriteOnly, AccessQualifier::ReadWrite];
    let accesses = &accesses[..if profile.read_write_images { 3 } else { 2 }];
    for (dim, &access) in
        ImageDim::ALL.into_iter().flat_map(|dim| accesses.iter().map(move |it| (dim, it)))
    {
        let image = Type::image(db, dim, access);
        let texel = match dim == dim.without_depth() {
            true => color(suffix, profile),
            false => (suffix == "f").then_some(Type::scalar(Scalar::Float)),
        };
        let dim = dim.without_depth();
        let [int, float] =
            [Scalar::Int, Scalar::Float].map(|it| Type::vector(it, coordinates(dim)));
        match (verb, texel) {
            ("get", _) => {
                shapes.extend(query(suffix, dim, profile).map(|result| (smallvec![image], result)))
            }
            ("write", Some(texel)) if access != AccessQualifier::ReadOnly => {
                shapes.push((smallvec![image, int, texel], Type::VOID));
            }
            ("read", Some(texel)) if access != AccessQualifier::WriteOnly => {
                shapes.push((smallvec![image, int], texel));
                if access == AccessQualifier::ReadOnly && dim != ImageDim::D1Buffer {
                    shapes.extend(
                        [int, float].map(|at| (smallvec![image, Type::SAMPLER, at], texel)),
                    );
                }
            }
            _ => {}
        }
    }
    shapes
}

fn coordinates(dim: ImageDim) -> u8 {
    match dim {
        ImageDim::D1 | ImageDim::D1Buffer => 1,
        ImageDim::D1Array | ImageDim::D2 | ImageDim::D2Depth => 2,
        ImageDim::D2Array | ImageDim::D2ArrayDepth | ImageDim::D3 => 4,
    }
}

fn color(suffix: &str, profile: Profile) -> Option<Type> {
    let element = match suffix {
        "f" => Scalar::Float,
        "i" => Scalar::Int,
        "ui" => Scalar::UInt,
        "h" if profile.fp16 => Scalar::Half,
        _ => return None,
    };
    Some(Type::vector(element, 4))
}

fn query(suffix: &str, dim: ImageDim, profile: Profile) -> Option<Type> {
    use ImageDim::{D1Array, D2, D2Array, D3};
    match (suffix, dim) {
        ("_width" | "_channel_data_type" | "_channel_order", _)
        | ("_height", D2 | D2Array | D3)
        | ("_depth", D3) => Some(Type::INT),
        ("_dim", D2 | D2Array) => Some(Type::vector(Scalar::Int, 2)),
        ("_dim", D3) => Some(Type::vector(Scalar::Int, 4)),
        ("_array_size", D1Array | D2Array) => Some(profile.size_type()),
        _ => None,
    }
}
