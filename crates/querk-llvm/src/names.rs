//! C++ symbols as the source spells them.

use cpp_demangle::{DemangleOptions, Symbol};

/// `ns::name<float, 4>`, without parameters. `None` if the symbol is not mangled.
pub fn source_name(symbol: &str) -> Option<String> {
    let symbol = Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?;
    let options =
        DemangleOptions::new().no_params().no_return_type().hide_expression_literal_types();
    let name = symbol.demangle_with_options(&options).ok()?;
    Some(name.replace("(anonymous namespace)::", "").replace(" >", ">"))
}

#[cfg(test)]
mod tests {
    use super::source_name;

    #[test]
    fn names_have_their_namespaces_and_template_arguments() {
        let named = |symbol| source_name(symbol).unwrap();
        assert_eq!(named("_Z1kIfLj4ELb1EEvPT_b"), "k<float, 4, true>");
        assert_eq!(named("_Z1kILin3EEvv"), "k<-3>");
        assert_eq!(named("_ZN2ns4nameEPf"), "ns::name");
        assert_eq!(named("_ZN12_GLOBAL__N_11kEv"), "k");
        assert_eq!(named("_ZL1kPi"), "k");
        assert_eq!(named("_Z1kI3BoxIiEEvv"), "k<Box<int>>");
        assert_eq!(source_name("f"), None);
    }
}
