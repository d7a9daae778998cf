//! What the built-in functions do, and what their parameters are called.

use std::sync::LazyLock;

use querk_base::Db;
use querk_sema::builtin_names;
use querk_sema::editor::BuiltinForm;
use querk_syntax::Name;

use crate::display::HeadText;

/// Each line has names, parameters and a description, parted by ` | `. A name that ends in `*` is
/// a prefix, and the first line that fits counts.
const DESCRIPTIONS: &str = include_str!("builtins.txt");

struct BuiltinEntry {
    names: Vec<&'static str>,
    parameters: Vec<&'static str>,
    description: &'static str,
}

static ENTRIES: LazyLock<Vec<BuiltinEntry>> = LazyLock::new(|| {
    let entries = DESCRIPTIONS.lines().filter_map(|line| {
        let (names, rest) = line.split_once(" | ")?;
        let (parameters, description) = rest.split_once(" | ")?;
        let (names, parameters) = (names.split(' ').collect(), parameters.split(' ').collect());
        Some(BuiltinEntry { names, parameters, description })
    });
    entries.collect()
});

/// Every built-in function that some options offer, in sorted order.
#[salsa::tracked(returns(deref))]
pub(crate) fn names(db: &dyn Db) -> Vec<Name> {
    let types = Name::reserved(false).map(|name| name.text(db));
    let casts = types.filter(|&ty| ty != "bool" && querk_sema::Type::from_name(ty).is_some());
    let mut names: Vec<Name> = casts
        .map(|ty| Name::new(db, &format!("as_{ty}")))
        .chain(["printf", "to_global", "to_local", "to_private"].map(|text| Name::new(db, text)))
        .chain(builtin_names(db))
        .collect();
    names.sort_by_key(|name| name.text(db));
    names
}

fn entry(name: &str) -> Option<&'static BuiltinEntry> {
    let fits = |pattern: &&str| match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => *pattern == name,
    };
    ENTRIES.iter().find(|entry| entry.names.iter().any(fits))
}

pub(crate) fn description(name: &str) -> &'static str {
    entry(name).map_or("", |entry| entry.description)
}

pub(crate) fn head(name: &str, form: &BuiltinForm) -> HeadText {
    let mut names = entry(name).into_iter().flat_map(|entry| &entry.parameters);
    let parameters = form.params.iter().map(|ty| match ty.as_str() {
        // Only some forms of a read have one.
        "sampler_t" => "sampler_t sampler".to_owned(),
        _ => names.next().map_or(ty.clone(), |name| format!("{ty} {name}")),
    });
    HeadText { prefix: format!("{} {name}", form.result), parameters: parameters.collect() }
}

/// CUDA's built-in variables, each with what it holds.
pub(crate) const INDEX_VARIABLES: [(&str, &str); 4] = [
    ("threadIdx", "The thread's position within its block."),
    ("blockIdx", "The block's position within the grid."),
    ("blockDim", "The number of threads along each side of a block."),
    ("gridDim", "The number of blocks along each side of the grid."),
];

pub(crate) fn index_variable(name: &str) -> Option<&'static str> {
    INDEX_VARIABLES.iter().find(|(own, _)| *own == name).map(|(_, description)| *description)
}
