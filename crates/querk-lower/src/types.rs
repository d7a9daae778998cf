//! From the types of the source to those of the IR.

use querk_base::Db;
use querk_ir::{ImageAccess, ImageDim, ImageType, Scalar, Space, Type};
use querk_sema::{self as sema, AddressSpace, TypeKind};

/// The type of the value that stands for a `ty`: for a record or an array, a private pointer.
pub(crate) fn value(db: &dyn Db, ty: sema::Type) -> Type {
    match *ty.kind(db) {
        TypeKind::Scalar(element) | TypeKind::Atomic(element) => Type::Num(scalar(element), 1),
        TypeKind::Vector(element, lanes) => Type::Num(scalar(element), lanes),
        TypeKind::Pointer(_) if ty.pointed_function(db).is_some() => Type::I64,
        TypeKind::Pointer(pointer) => Type::Ptr(space(pointer.space())),
        TypeKind::Array { .. } | TypeKind::Record(_) => Type::Ptr(Space::Private),
        TypeKind::Image(dim, access) => Type::Image(image(dim, access)),
        TypeKind::Sampler => Type::Sampler,
        TypeKind::Event => Type::I32,
        TypeKind::Error | TypeKind::Void | TypeKind::Incomplete(_) | TypeKind::Function(_) => {
            Type::Void
        }
    }
}

/// What a function with this result gives in the IR.
pub(crate) fn result(db: &dyn Db, ty: sema::Type) -> Type {
    if ty.is_aggregate() { Type::Void } else { value(db, ty) }
}

/// The checker refuses objects of 4 GiB or more.
pub(crate) fn size(db: &dyn Db, ty: sema::Type) -> u32 {
    ty.size(db) as u32
}

/// Whether this is a signed integer, or a vector of them.
pub(crate) fn is_signed(ty: sema::Type) -> bool {
    ty.numeric().is_some_and(|(element, _)| element.is_signed())
}

pub(crate) fn space(space: AddressSpace) -> Space {
    match space {
        AddressSpace::Private => Space::Private,
        AddressSpace::Global => Space::Global,
        AddressSpace::Constant => Space::Constant,
        AddressSpace::Local => Space::Local,
        AddressSpace::Generic => Space::Generic,
    }
}

fn scalar(scalar: sema::Scalar) -> Scalar {
    match scalar {
        sema::Scalar::Bool => Scalar::Bool,
        sema::Scalar::Half => Scalar::F16,
        sema::Scalar::Float => Scalar::F32,
        sema::Scalar::Double => Scalar::F64,
        integer => Scalar::int(integer.size()),
    }
}

fn image(dim: sema::ImageDim, access: sema::AccessQualifier) -> ImageType {
    ImageType {
        dim: match dim {
            sema::ImageDim::D1 => ImageDim::D1,
            sema::ImageDim::D1Array => ImageDim::D1Array,
            sema::ImageDim::D1Buffer => ImageDim::Buffer,
            sema::ImageDim::D2 | sema::ImageDim::D2Depth => ImageDim::D2,
            sema::ImageDim::D2Array | sema::ImageDim::D2ArrayDepth => ImageDim::D2Array,
            sema::ImageDim::D3 => ImageDim::D3,
        },
        access: match access {
            sema::AccessQualifier::ReadOnly => ImageAccess::Read,
            sema::AccessQualifier::WriteOnly => ImageAccess::Write,
            sema::AccessQualifier::ReadWrite => ImageAccess::ReadWrite,
        },
    }
}
