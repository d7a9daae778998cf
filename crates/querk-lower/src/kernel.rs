//! What the host needs to know about a kernel.

use querk_base::Db;
use querk_ir::{Kernel, KernelParam, ParamKind, Qualifiers, Scalar, Symbol, Type};
use querk_sema::{self as sema, Body, FunctionAttributes, Signature, TypeKind};

use crate::{KernelEntry, types};

pub(crate) fn describe(db: &dyn Db, signature: &Signature, body: &Body) -> Kernel {
    let is_overload = signature.attributes.is_overloadable;
    let name = if is_overload { signature.key.text(db) } else { signature.name.text(db) };
    let mut kernel = Kernel {
        name: Symbol::new(name),
        params: body.kernel_params.iter().map(|it| param(db, it)).collect(),
        required_size: signature.attributes.reqd_work_group_size,
        sub_group_size: None,
        attributes: attribute_text(db, &signature.attributes),
    };
    if let Some(size) = signature.attributes.reqd_sub_group_size {
        kernel.require_sub_group_size(size);
    }
    kernel
}

fn param(db: &dyn Db, param: &sema::KernelParam) -> KernelParam {
    let kind = match types::value(db, param.ty) {
        _ if param.ty.is_aggregate() => {
            ParamKind::Record { size: types::size(db, param.ty), align: param.ty.align(db) }
        }
        Type::Ptr(space) => ParamKind::Pointer(space),
        Type::Image(image) => ParamKind::Image(image),
        Type::Sampler => ParamKind::Sampler,
        number => ParamKind::Number(number),
    };
    KernelParam {
        name: Symbol::new(param.name.text(db)),
        type_name: param.type_name.clone(),
        kind,
        qualifiers: Qualifiers {
            constant: param.is_const,
            restrict: param.is_restrict,
            volatile: param.is_volatile,
        },
    }
}

fn attribute_text(db: &dyn Db, attributes: &FunctionAttributes) -> String {
    let size = |name: &str, [x, y, z]: [u32; 3]| format!("{name}({x},{y},{z})");
    let texts = [
        attributes.reqd_work_group_size.map(|it| size("reqd_work_group_size", it)),
        attributes.work_group_size_hint.map(|it| size("work_group_size_hint", it)),
        attributes.vec_type_hint.map(|ty| format!("vec_type_hint({})", ty.display(db))),
    ];
    texts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// For each parameter, the numbers that are known to be in its value, with their offsets.
pub fn parameter_numbers<'db>(
    db: &'db dyn Db,
    entry: &KernelEntry<'db>,
) -> Vec<Vec<(u32, Scalar)>> {
    let declared = entry.function.source(db).map(|it| &sema::body(db, it).kernel_params);
    let numbers = |(at, param): (usize, &KernelParam)| match (param.kind, declared) {
        (ParamKind::Number(ty), _) => lanes(ty, 0),
        (ParamKind::Record { .. }, Some(declared)) => numbers_in(db, declared[at].ty, 0),
        _ => Vec::new(),
    };
    entry.kernel.params.iter().enumerate().map(numbers).collect()
}

fn lanes(ty: Type, start: u32) -> Vec<(u32, Scalar)> {
    let Type::Num(scalar, count) = ty else { return Vec::new() };
    (0..u32::from(count)).map(|lane| (start + lane * scalar.bytes(), scalar)).collect()
}

/// A union may hold anything, and so may the bytes of bit-fields.
fn numbers_in(db: &dyn Db, ty: sema::Type, start: u32) -> Vec<(u32, Scalar)> {
    match *ty.kind(db) {
        TypeKind::Scalar(_) | TypeKind::Vector(..) => lanes(types::value(db, ty), start),
        TypeKind::Array { element, len: Some(len) } if element.size(db) > 0 => (0..len as u32)
            .flat_map(|index| numbers_in(db, element, start + index * types::size(db, element)))
            .collect(),
        TypeKind::Record(ref record) if !record.id.is_union => {
            let fields = record.fields.iter().filter(|it| it.bits.is_none());
            fields.flat_map(|it| numbers_in(db, it.ty.ty, start + it.offset as u32)).collect()
        }
        _ => Vec::new(),
    }
}
