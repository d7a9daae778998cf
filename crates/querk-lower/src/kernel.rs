//! What the host needs to know about a kernel.

use querk_base::Db;
use querk_ir::{Kernel, KernelParam, ParamKind, Qualifiers, Scalar, Symbol, Type};
use querk_sema::{self as sema, Body, FunctionAttributes, Signature, TypeKind};

use crate::{KernelEntry, types};

pub(crate) fn describe(signature: &Signature, body: &Body) -> Kernel {
    let is_overload = signature.attributes.is_overloadable;
    let name = if is_overload { signature.key.as_str() } else { signature.name.as_str() };
    let mut kernel = Kernel {
        name: Symbol::new_static(name),
        params: body.kernel_params.iter().map(param).collect(),
        required_size: signature.attributes.reqd_work_group_size,
        sub_group_size: None,
        attributes: attribute_text(&signature.attributes),
    };
    if let Some(size) = signature.attributes.reqd_sub_group_size {
        kernel.require_sub_group_size(size);
    }
    kernel
}

fn param(param: &sema::KernelParam) -> KernelParam {
    let kind = match types::value(param.ty) {
        _ if param.ty.is_aggregate() => {
            ParamKind::Record { size: types::size(param.ty), align: param.ty.align() }
        }
        Type::Ptr(space) => ParamKind::Pointer(space),
        Type::Image(image) => ParamKind::Image(image),
        Type::Sampler => ParamKind::Sampler,
        number => ParamKind::Number(number),
    };
    KernelParam {
        name: Symbol::new_static(param.name.as_str()),
        type_name: param.type_name.clone(),
        kind,
        qualifiers: Qualifiers {
            constant: param.is_const,
            restrict: param.is_restrict,
            volatile: param.is_volatile,
        },
    }
}

fn attribute_text(attributes: &FunctionAttributes) -> String {
    let size = |name: &str, [x, y, z]: [u32; 3]| format!("{name}({x},{y},{z})");
    let texts = [
        attributes.reqd_work_group_size.map(|it| size("reqd_work_group_size", it)),
        attributes.work_group_size_hint.map(|it| size("work_group_size_hint", it)),
        attributes.vec_type_hint.map(|ty| format!("vec_type_hint({ty})")),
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
        (ParamKind::Record { .. }, Some(declared)) => numbers_in(declared[at].ty, 0),
        _ => Vec::new(),
    };
    entry.kernel.params.iter().enumerate().map(numbers).collect()
}

fn lanes(ty: Type, start: u32) -> Vec<(u32, Scalar)> {
    let Type::Num(scalar, count) = ty else { return Vec::new() };
    (0..u32::from(count)).map(|lane| (start + lane * scalar.bytes(), scalar)).collect()
}

/// A union may hold anything.
fn numbers_in(ty: sema::Type, start: u32) -> Vec<(u32, Scalar)> {
    match *ty.kind() {
        TypeKind::Scalar(_) | TypeKind::Vector(..) => lanes(types::value(ty), start),
        TypeKind::Array { element, len: Some(len) } if element.size() > 0 => (0..len as u32)
            .flat_map(|index| numbers_in(element, start + index * types::size(element)))
            .collect(),
        TypeKind::Record(ref record) if !record.id.is_union => {
            let fields = record.fields.iter();
            fields.flat_map(|it| numbers_in(it.ty.ty, start + it.offset as u32)).collect()
        }
        _ => Vec::new(),
    }
}
