//! What the host needs to know about a kernel, from its parameters and clang's metadata.

use indexmap::IndexMap;
use querk_ir::{Kernel, KernelParam, ParamKind, Qualifiers, Space, Symbol, Type};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::outline::{FunctionHead, Outline};
use crate::types::handle_named;
use crate::{Definition, Result, source_name};

pub(crate) fn describe<'a>(outline: &Outline<'a>, head: &FunctionHead<'a>) -> Result<Kernel> {
    let texts = |name: &str| -> Vec<String> {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        outline
            .metadata(head, name)
            .iter()
            .map(|token| token.bytes().map(text).unwrap_or_default())
            .collect()
    };
    let [names, type_names, base_types, qualifiers, accesses] =
        ["name", "type", "base_type", "type_qual", "access_qual"]
            .map(|what| texts(&format!("!kernel_arg_{what}")));
    let mut params = Vec::new();
    for (at, param) in head.params.iter().enumerate() {
        let text = |texts: &[String]| texts.get(at).cloned().unwrap_or_default();
        let unsupported =
            || head.start.unsupported(format_args!("the type of this kernel's parameter {at}"));
        let ty = match *outline.types.leaves(&param.ty, &head.start)? {
            [only] if !only.is_padded() => only.ty,
            _ => return Err(unsupported()),
        };
        // clang 15 and 16 give an image or a sampler the type of a plain pointer.
        let kind = match (
            &param.attributes.by_value,
            handle(&text(&base_types), &text(&accesses)).unwrap_or(ty),
        ) {
            (Some(record), Type::Ptr(Space::Private)) => ParamKind::Record {
                size: outline.types.size(record).try_into().map_err(|_| unsupported())?,
                align: param.attributes.align.unwrap_or(outline.types.align(record)),
            },
            (None, Type::Ptr(space @ (Space::Global | Space::Constant | Space::Local))) => {
                ParamKind::Pointer(space)
            }
            // Only a pointer to a function is in this space.
            (None, Type::Ptr(Space::Private))
                if outline.types.pointer_bytes == 8 && type_names.is_empty() =>
            {
                ParamKind::Number(Type::I64)
            }
            (None, Type::Image(image)) if ty.is_handle() => ParamKind::Image(image),
            (None, Type::Sampler) if ty.is_handle() => ParamKind::Sampler,
            (None, Type::BOOL) => ParamKind::Number(Type::I8),
            (None, Type::Num(..)) if !ty.is_bool() && !ty.is_handle() => ParamKind::Number(ty),
            _ => return Err(unsupported()),
        };
        let own_name = param.name.filter(|name| name.parse::<u32>().is_err());
        let own_name = own_name.map(|name| name.trim_end_matches(".coerce").to_owned());
        let has = |qualifier| text(&qualifiers).contains(qualifier);
        params.push(KernelParam {
            name: names.get(at).cloned().or(own_name).unwrap_or_else(|| format!("arg{at}")).into(),
            type_name: text(&type_names),
            kind,
            qualifiers: Qualifiers {
                constant: has("const"),
                restrict: param.attributes.no_alias,
                volatile: has("volatile"),
            },
        });
    }
    let sizes = outline.metadata(head, "!reqd_work_group_size");
    let sizes: Option<Vec<u32>> =
        sizes.iter().map(|token| token.text.parse().ok().filter(|&size| size > 0)).collect();
    let required_size: Option<[u32; 3]> = sizes.and_then(|sizes| sizes.try_into().ok());
    let attributes = required_size.map(|[x, y, z]| format!("reqd_work_group_size({x},{y},{z})"));
    let mut kernel = Kernel {
        name: head.name.into(),
        params,
        required_size,
        sub_group_size: None,
        attributes: attributes.unwrap_or_default(),
    };
    let lanes = outline.metadata(head, "!intel_reqd_sub_group_size");
    if let Some(size) = lanes.first().and_then(|token| token.text.parse().ok()) {
        kernel.require_sub_group_size(size);
    }
    Ok(kernel)
}

/// Gives C++ kernels their names in the source. Overloads of one name stay mangled.
pub(crate) fn rename_all(functions: &mut IndexMap<Symbol, Definition, FxBuildHasher>) {
    let mut by_name: FxHashMap<Symbol, Vec<&mut Kernel>> = FxHashMap::default();
    for kernel in functions.values_mut().filter_map(|function| function.kernel.as_mut()) {
        let name = source_name(&kernel.name).map_or(kernel.name.clone(), Symbol::from);
        by_name.entry(name).or_default().push(kernel);
    }
    for (name, mut kernels) in by_name {
        if let [only] = &mut *kernels {
            only.name = name;
        }
    }
}

fn handle(type_name: &str, access: &str) -> Option<Type> {
    let suffix = match access {
        "read_only" => "_ro",
        "write_only" => "_wo",
        "read_write" => "_rw",
        _ => "",
    };
    handle_named(&format!("{}{suffix}", type_name.strip_suffix("_t")?))
}
