//! Finds the kernel or variable that a host registers by its mangled name.
//!
//! clang's IR has that very name. The native front end spells names as the source does, so there the
//! two are compared in that form. `member` is the position of the host's file among those linked.

use cpp_demangle::DemangleOptions;
use querk_ir::Symbol;
use querk_llvm::source_name;
use querk_queries::{KernelOutline, VariableOutline};

/// Its position among the `kernels`.
pub fn find_kernel(kernels: &[KernelOutline], member: usize, mangled: &str) -> Option<usize> {
    let mangled = without_suffix(mangled);
    let among = |is_named: &dyn Fn(&KernelOutline) -> bool| {
        let named = kernels.iter().enumerate().filter(|(_, kernel)| is_named(kernel));
        named.min_by_key(|(_, kernel)| !is_in(&kernel.function, member)).map(|(at, _)| at)
    };
    let spelled = |name: Option<String>| {
        let name = plainly(&name?);
        among(&|kernel| plainly(&kernel.signature.name) == name)
    };
    among(&|kernel| *kernel.function.without_unit() == *mangled)
        .or_else(|| spelled(with_parameters(mangled)))
        .or_else(|| spelled(source_name(mangled).or(Some(mangled.to_owned()))))
}

pub fn find_variable<'a>(
    variables: &'a [VariableOutline],
    member: usize,
    mangled: &str,
) -> Option<&'a VariableOutline> {
    let mangled = without_suffix(mangled);
    let among = |is_named: &dyn Fn(&VariableOutline) -> bool| {
        variables.iter().filter(|it| is_named(it)).min_by_key(|it| !is_in(&it.symbol, member))
    };
    among(&|variable| *variable.symbol.without_unit() == *mangled).or_else(|| {
        let name = source_name(mangled).unwrap_or_else(|| mangled.to_owned());
        among(&|variable| variable.source_name.as_ref() == Some(&name))
    })
}

/// With `-rdc`, the host adds a number to a `static` name, to set it apart from another file's.
fn without_suffix(mangled: &str) -> &str {
    mangled.split_once('.').map_or(mangled, |(stem, _)| stem)
}

/// Of two things with one name, the host means the one in its own file.
fn is_in(symbol: &Symbol, member: usize) -> bool {
    symbol.unit().is_none_or(|unit| unit as usize == member)
}

fn with_parameters(mangled: &str) -> Option<String> {
    let options = DemangleOptions::new().no_return_type().hide_expression_literal_types();
    let name = cpp_demangle::Symbol::new(mangled).ok()?.demangle_with_options(&options).ok()?;
    Some(name.replace("(anonymous namespace)::", ""))
}

/// Without what the demangler and the native front end spell differently. To the latter, `long long`
/// is `long`, and an enumerator such as `(Mode)1` is just its number.
fn plainly(name: &str) -> String {
    let mut name = name.replace("long long", "long").replace(' ', "");
    let is_cast = |name: &str, end: usize| {
        name[end + 1..].starts_with(|it: char| it.is_ascii_digit() || it == '-')
    };
    while let Some((end, _)) = name.match_indices(')').find(|&(end, _)| is_cast(&name, end))
        && let Some(start) = name[..end].rfind('(')
    {
        name.replace_range(start..=end, "");
    }
    name
}
