//! What the built-in functions do, and what their parameters are called.

use std::sync::LazyLock;

use querk_sema::builtin_names;
use querk_sema::editor::Form;
use querk_syntax::Name;

use crate::display::Head;

/// Each line has names, parameters and a description, parted by ` | `. A name that ends in `*` is
/// a prefix, and the first line that fits counts.
const DESCRIPTIONS: &str = include_str!("builtins.txt");

struct Entry {
    names: Vec<&'static str>,
    parameters: Vec<&'static str>,
    description: &'static str,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let entries = DESCRIPTIONS.lines().filter_map(|line| {
        let (names, rest) = line.split_once(" | ")?;
        let (parameters, description) = rest.split_once(" | ")?;
        let (names, parameters) = (names.split(' ').collect(), parameters.split(' ').collect());
        Some(Entry { names, parameters, description })
    });
    entries.collect()
});

/// Every built-in function that some options offer, in sorted order.
pub(crate) static NAMES: LazyLock<Vec<Name>> = LazyLock::new(|| {
    let types =
        Name::reserved(false).filter(|it| querk_sema::Type::from_name(it.as_str()).is_some());
    let casts = types.filter(|it| it.as_str() != "bool").map(|it| Name::new(&format!("as_{it}")));
    let mut names: Vec<Name> = casts
        .chain(["printf", "to_global", "to_local", "to_private"].map(Name::new))
        .chain(builtin_names())
        .collect();
    names.sort_by_key(|name| name.as_str());
    names
});

fn entry(name: Name) -> Option<&'static Entry> {
    let fits = |pattern: &&str| match pattern.strip_suffix('*') {
        Some(prefix) => name.as_str().starts_with(prefix),
        None => *pattern == name.as_str(),
    };
    ENTRIES.iter().find(|entry| entry.names.iter().any(fits))
}

pub(crate) fn description(name: Name) -> &'static str {
    entry(name).map_or("", |entry| entry.description)
}

pub(crate) fn head(name: Name, form: &Form) -> Head {
    let mut names = entry(name).into_iter().flat_map(|entry| &entry.parameters);
    let parameters = form.params.iter().map(|ty| match ty.as_str() {
        // Only some forms of a read have one.
        "sampler_t" => "sampler_t sampler".to_owned(),
        _ => names.next().map_or(ty.clone(), |name| format!("{ty} {name}")),
    });
    Head { prefix: format!("{} {name}", form.result), parameters: parameters.collect() }
}
