//! Arguments that are given by name, as in `x=buffer:float:1,2`.

use querk_interface::reflection::{ArgumentKind, DescriptorKind};

use super::usage;
use crate::{Module, Result, argument};

/// The argument that a HIP kernel with `extern __shared__` takes after those that it declares.
const DYNAMIC_SHARED: &str = "dynamic_shared";

/// An argument's name, if it has one, and the rest. Any other `=` comes after a colon.
fn split_name(text: &str) -> (Option<&str>, &str) {
    match text.split_once('=') {
        Some((name, spec)) if !name.contains(':') => (Some(name), spec),
        _ => (None, text),
    }
}

/// The name in `same:NAME`.
fn shared_name(spec: &str) -> Option<&str> {
    spec.strip_prefix("same:").filter(|it| it.starts_with(|c: char| c.is_alphabetic() || c == '_'))
}

/// Whether [`in_order`] has anything to do.
pub fn uses_names(arguments: &[String]) -> bool {
    let mut parts = arguments.iter().map(|text| split_name(text));
    parts.any(|(name, spec)| name.is_some() || shared_name(spec).is_some())
}

/// The name of each parameter that takes one of `arguments`, or "" where the module has none.
pub fn parameter_names(words: &[u32], kernel: &str, arguments: &[String]) -> Result<Vec<String>> {
    let module = Module::new(words)?;
    let kernel = module.kernel(kernel)?;
    // With `--textures images`, one `texture:` serves an image and the sampler after it.
    let has_textures = arguments.iter().any(|text| split_name(text).1.starts_with("texture:"));
    let is_sampler = |kind| matches!(kind, ArgumentKind::Descriptor(DescriptorKind::Sampler, _));
    let is_served = |position: usize| {
        has_textures
            && kernel
                .arguments
                .iter()
                .any(|it| it.ordinal as usize == position && is_sampler(it.kind))
    };
    // A damaged module may claim any number.
    let positions = 0..kernel.argument_count.min(u16::MAX.into()) as usize;
    let name = |position| argument::name(kernel, position).unwrap_or_default().to_owned();
    Ok(positions.filter(|&position| !is_served(position)).map(name).collect())
}

/// Puts the arguments in the order of the kernel's parameters, and takes their names off. Those
/// that have no name go, in their own order, to the parameters that are left.
pub fn in_order(arguments: &[String], kernel: &str, parameters: &[String]) -> Result<Vec<String>> {
    let given: Vec<(Option<&str>, &str)> = arguments.iter().map(|it| split_name(it)).collect();
    let mut names: Vec<&str> = parameters.iter().map(String::as_str).collect();
    let shown: Vec<&str> = names.iter().map(|&it| if it.is_empty() { "_" } else { it }).collect();
    let signature = format!("{kernel}({})", shown.join(", "));
    if !names.contains(&DYNAMIC_SHARED) && given.iter().any(|it| it.0 == Some(DYNAMIC_SHARED)) {
        names.push(DYNAMIC_SHARED);
    }
    let position_of = |name: &str| {
        let position = names.iter().position(|&it| it == name && !it.is_empty());
        position.ok_or_else(|| usage(no_such_name(name, &signature, parameters)))
    };

    let mut slots: Vec<Option<&str>> = vec![None; names.len()];
    for &(name, spec) in &given {
        if let Some(name) = name
            && slots[position_of(name)?].replace(spec).is_some()
        {
            return Err(usage(format!("the argument `{name}` is given twice")));
        }
    }
    let mut unnamed = given.iter().filter(|it| it.0.is_none()).map(|it| it.1);
    for slot in slots.iter_mut().filter(|slot| slot.is_none()) {
        *slot = unnamed.next();
    }
    let missing = (0..slots.len()).filter(|&at| slots[at].is_none()).map(|at| match names[at] {
        "" => format!("parameter {at}"),
        name => format!("`{name}`"),
    });
    let missing: Vec<String> = missing.collect();
    if !missing.is_empty() {
        return Err(usage(format!("`{signature}` has no argument for {}", missing.join(", "))));
    }
    // The launch reports arguments that are too many.
    let ordered = slots.into_iter().flatten().chain(unnamed).map(|spec| match shared_name(spec) {
        Some(name) => Ok(format!("same:{}", position_of(name)?)),
        None => Ok(spec.to_owned()),
    });
    ordered.collect()
}

fn no_such_name(name: &str, signature: &str, parameters: &[String]) -> String {
    let nameless = parameters.iter().filter(|it| it.is_empty()).count();
    let advice = match nameless {
        0 => "",
        _ if nameless == parameters.len() => {
            "; its parameters have no names, so give the arguments in order and without names"
        }
        _ => "; each `_` has no name, so give its argument without one",
    };
    format!("`{signature}` has no parameter `{name}`{advice}")
}
