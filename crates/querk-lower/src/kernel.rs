//! What the host needs to know about a kernel.

use querk_ir::{Kernel, KernelParam, ParamKind, Qualifiers, Symbol, Type};
use querk_sema::{self as sema, Body, FunctionAttributes, Signature};

use crate::types;

pub(crate) fn describe(signature: &Signature, body: &Body) -> Kernel {
    let is_overload = signature.attributes.is_overloadable;
    let name = if is_overload { signature.key.as_str() } else { signature.name.as_str() };
    Kernel {
        name: Symbol::new_static(name),
        params: body.kernel_params.iter().map(param).collect(),
        required_size: signature.attributes.reqd_work_group_size,
        attributes: attribute_text(&signature.attributes),
    }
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
