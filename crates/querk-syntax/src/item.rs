//! Items, the unit of incremental work: one function definition or one declaration each.
//!
//! The preamble owns the items of the headers, so an edit below it does not touch them.

use querk_base::{Db, Diagnostic, Dialect, LanguageOptions, Location, SourceFile, Standard, Unit};
use rustc_hash::FxHashSet;

use crate::cut::Cutter;
use crate::location::{Loc, Region, RegionSource, Regions};
use crate::lookup::scope;
use crate::name::{Name, sym};
use crate::preprocessor::{self, DeviceApi, ItemBatch, Output, PreprocessorProblem, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    /// A function with a body.
    Function,
    Declaration,
}

/// Identifies an item in its unit, whatever is added around it.
///
/// Its text is `name` for a function and `decl:name` otherwise, with `#nth` unless that is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ItemKey {
    pub kind: ItemKind,
    /// The first name that the item declares, or an empty one.
    pub name: Name,
    /// How many earlier items have the same kind and name.
    pub nth: u32,
}

impl ItemKey {
    /// The inverse of [`ItemKey::text`].
    pub fn parse(db: &dyn Db, text: &str) -> Option<ItemKey> {
        let (kind, text) = match text.strip_prefix("decl:") {
            Some(rest) => (ItemKind::Declaration, rest),
            None => (ItemKind::Function, text),
        };
        let (name, nth) = text.split_once('#').unwrap_or((text, "0"));
        Some(ItemKey { kind, name: Name::new(db, name), nth: nth.parse().ok()? })
    }

    pub fn text(self, db: &dyn Db) -> String {
        let prefix = if self.kind == ItemKind::Declaration { "decl:" } else { "" };
        match self.nth {
            0 => format!("{prefix}{}", self.name.text(db)),
            nth => format!("{prefix}{}#{nth}", self.name.text(db)),
        }
    }
}

/// A syntax node, as the run of its item's tokens that it covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    const LEN_BITS: u32 = 8;

    /// A run too long to record stands for its first token.
    pub(crate) fn new(first: usize, last: usize) -> NodeId {
        let more = u8::try_from(last.saturating_sub(first)).unwrap_or(0);
        NodeId((first as u32) << NodeId::LEN_BITS | u32::from(more))
    }

    /// The indices of the first and the last token.
    pub fn tokens(self) -> std::ops::RangeInclusive<usize> {
        let first = (self.0 >> NodeId::LEN_BITS) as usize;
        first..=first + usize::from(self.0 as u8)
    }

    /// The token at `index` alone.
    pub fn token(index: usize) -> NodeId {
        NodeId::new(index, index)
    }

    pub fn last_token(self) -> NodeId {
        NodeId::new(*self.tokens().end(), 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NameKind {
    Type,
    /// A function, variable or enumeration constant.
    Value,
    /// A struct, union or enum that is defined, not just mentioned. C++ has no separate tags.
    Tag,
    /// A class or alias template.
    TypeTemplate,
    /// A function or variable template.
    ValueTemplate,
    Namespace,
    /// What a using-declaration names. Every using-directive goes by the keyword `using`.
    Using,
    /// A function that has a body and is not for the device.
    Host,
    /// Such a function that is a template has this kind too, for the parser.
    HostTemplate,
    /// A member of some class. Only the parser asks, when it cannot tell which class is meant.
    MemberType,
    MemberTemplate,
}

/// The state of the pragmas for an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pragmas {
    /// False if `FP_CONTRACT` is off anywhere in the item.
    pub fp_contract: bool,
    /// True if `cl_khr_fp16` is enabled anywhere in the item.
    pub fp16: bool,
    pub pack: Option<u8>,
    /// `#pragma pack` changes inside the item, which one value cannot describe.
    pub pack_changes: bool,
    /// The item is in one of querk's own HIP headers.
    pub is_embedded: bool,
}

impl Default for Pragmas {
    fn default() -> Self {
        Pragmas {
            fp_contract: true,
            fp16: false,
            pack: None,
            pack_changes: false,
            is_embedded: false,
        }
    }
}

#[salsa::tracked(debug)]
pub struct Item<'db> {
    #[returns(copy)]
    pub unit: Unit,
    #[returns(copy)]
    pub key: ItemKey,
    #[returns(copy)]
    pub(crate) is_in_preamble: bool,
    /// Such as `outer::inner`, and empty at file scope. Inline and unnamed ones are left out.
    #[tracked]
    #[returns(copy)]
    pub namespace: Name,
    /// What the item declares at file scope.
    #[tracked]
    #[returns(deref)]
    pub names: Vec<(Name, NameKind)>,
    #[tracked]
    #[returns(deref)]
    pub tokens: Vec<Name>,
    #[tracked]
    #[returns(copy)]
    pub pragmas: Pragmas,
    /// One for each token. A field of its own, since it changes whenever the item moves.
    #[tracked]
    #[no_eq]
    #[returns(deref)]
    pub(crate) locs: Vec<Loc>,
}

impl<'db> Item<'db> {
    /// Where a node stands. This depends on every edit to the unit, so call it only for what is
    /// shown to the user, and never from a query that should stay valid.
    pub fn locate(self, db: &'db dyn Db, node: NodeId) -> Location {
        let locs = self.locs(db);
        let loc = |index: usize| locs.get(index).or(locs.last()).copied().unwrap_or(Loc::NONE);
        let (first, last) = node.tokens().into_inner();
        regions(db, self.unit(db)).locate_range(loc(first), loc(last))
    }
}

/// [`Item::locate`] for an item that is known by its key.
pub fn locate(db: &dyn Db, unit: Unit, item: ItemKey, node: NodeId) -> Location {
    match scope(db, unit).item(item) {
        Some(item) => item.locate(db, node),
        None => Location::start_of(unit.root(db)),
    }
}

/// Whether the unit is HIP, which is a dialect of C++.
pub fn is_cpp(db: &dyn Db, unit: Unit) -> bool {
    unit.dialect(db) == Dialect::Hip
}

/// The options that the source is read with. HIP has all the built-ins of OpenCL C 3.0 behind it.
pub fn language(db: &dyn Db, unit: Unit) -> &LanguageOptions {
    if is_cpp(db, unit) { hip_language(db, unit) } else { unit.language(db) }
}

/// Without the options of the preprocessor, so that a change to one leaves the checks of the items
/// that it does not alter valid.
#[salsa::tracked]
pub fn language_after_preprocessing(db: &dyn Db, unit: Unit) -> LanguageOptions {
    let (macros, include_dirs, forced_includes) = Default::default();
    LanguageOptions { macros, include_dirs, forced_includes, ..language(db, unit).clone() }
}

#[salsa::tracked]
fn hip_language(db: &dyn Db, unit: Unit) -> LanguageOptions {
    LanguageOptions {
        dialect: Some(Dialect::Hip),
        standard: Standard::Cl30,
        features: None,
        pointer_bits: 64,
        ..unit.language(db).clone()
    }
}

/// The result of one stage of preprocessing.
#[derive(salsa::SalsaValue)]
pub(crate) struct Preprocessed<'db> {
    pub(crate) items: Vec<Item<'db>>,
    pub(crate) regions: Vec<Region>,
    problems: Vec<PreprocessorProblem>,
    sought: FxHashSet<SourceFile>,
    is_truncated: bool,
}

#[derive(salsa::SalsaValue)]
pub(crate) struct Preamble<'db> {
    pub(crate) stage: Preprocessed<'db>,
    pub(crate) state: State,
    cutter: Cutter,
    /// The start of an item that a header does not finish.
    unfinished: ItemBatch,
}

#[salsa::tracked(no_eq)]
fn preamble<'db>(db: &'db dyn Db, unit: Unit) -> Preamble<'db> {
    read_preamble(db, unit, DeviceApi::Common)
}

/// Everything after the preamble.
#[salsa::tracked(no_eq)]
fn preprocess<'db>(db: &'db dyn Db, unit: Unit) -> Preprocessed<'db> {
    read_rest(db, unit, preamble(db, unit))
}

#[salsa::tracked(no_eq)]
fn preamble_with_whole_api<'db>(db: &'db dyn Db, unit: Unit) -> Preamble<'db> {
    read_preamble(db, unit, DeviceApi::Whole)
}

#[salsa::tracked(no_eq)]
fn preprocess_with_whole_api<'db>(db: &'db dyn Db, unit: Unit) -> Preprocessed<'db> {
    read_rest(db, unit, preamble_with_whole_api(db, unit))
}

/// A HIP unit is first read with the common part of the device API. If it turns out to call a
/// function of the rest, it is read again with the whole.
pub(crate) fn device_api(db: &dyn Db, unit: Unit) -> DeviceApi {
    let needs_more =
        is_cpp(db, unit) && Part::BOTH.into_iter().any(|part| calls_rare_function(db, unit, part));
    if needs_more { DeviceApi::Whole } else { DeviceApi::Common }
}

#[salsa::tracked(returns(copy))]
fn calls_rare_function(db: &dyn Db, unit: Unit, part: Part) -> bool {
    let stage =
        if part == Part::Preamble { &preamble(db, unit).stage } else { preprocess(db, unit) };
    // Without a header from the disk, all of the preamble is querk's own.
    if part == Part::Preamble && stage.sought.is_empty() {
        return false;
    }
    let users = stage.items.iter().filter(|item| !item.pragmas(db).is_embedded);
    let pairs = users.flat_map(|item| item.tokens(db).windows(2));
    let is_reference = |pair: &[Name]| {
        pair[1] == sym::LT && querk_base::hip::REFERENCE_TEMPLATES.contains(&pair[0].text(db))
    };
    if pairs.clone().any(is_reference) {
        return true;
    }
    let called: FxHashSet<Name> = pairs
        .filter(|pair| pair[1] == sym::L_PAREN && pair[0].is_identifier())
        .map(|pair| pair[0])
        .collect();
    called.iter().any(|name| querk_base::hip::is_rare_function(name.text(db)))
}

/// The one that the unit's items come from.
pub(crate) fn chosen_preamble(db: &dyn Db, unit: Unit) -> &Preamble<'_> {
    match device_api(db, unit) {
        DeviceApi::Common => preamble(db, unit),
        DeviceApi::Whole => preamble_with_whole_api(db, unit),
    }
}

fn read_preamble(db: &dyn Db, unit: Unit, api: DeviceApi) -> Preamble<'_> {
    let (mut cutter, mut items) = (Cutter::for_preamble(is_cpp(db, unit)), Vec::new());
    let mut consume = |batch: &mut ItemBatch| items.extend(cutter.cut(db, unit, batch, false));
    let (state, output) = preprocessor::run_preamble(db, unit, api, &mut consume);
    let Output { mut batch, regions, problems, sought } = output;
    consume(&mut batch);
    let stage = Preprocessed { items, regions, problems, sought, is_truncated: state.is_truncated };
    Preamble { stage, state, cutter, unfinished: batch }
}

fn read_rest<'db>(db: &'db dyn Db, unit: Unit, preamble: &Preamble<'db>) -> Preprocessed<'db> {
    let (mut cutter, mut items) = (preamble.cutter.for_rest(), Vec::new());
    let mut consume = |batch: &mut ItemBatch| items.extend(cutter.cut(db, unit, batch, false));
    let (state, output) = preprocessor::run_rest(
        db,
        unit,
        &preamble.state,
        preamble.unfinished.clone(),
        &mut consume,
    );
    let Output { mut batch, regions, problems, sought } = output;
    items.extend(cutter.cut(db, unit, &mut batch, true));
    items.extend(cutter.requested_instances(db, unit));
    Preprocessed { items, regions, problems, sought, is_truncated: state.is_truncated }
}

pub(crate) fn stages(db: &dyn Db, unit: Unit) -> [&Preprocessed<'_>; 2] {
    Part::BOTH.map(|part| part.stage(db, unit))
}

pub(crate) fn regions(db: &dyn Db, unit: Unit) -> Regions<'_> {
    Regions { db, root: unit.root(db), parts: stages(db, unit).map(|stage| &stage.regions[..]) }
}

/// The unit's items in source order.
#[salsa::tracked(returns(deref))]
pub fn items<'db>(db: &'db dyn Db, unit: Unit) -> Vec<Item<'db>> {
    stages(db, unit).map(|stage| &stage.items[..]).concat()
}

/// One of a unit's two stages. A query over all items is best asked for each part, so that a
/// keystroke need not revalidate one dependency for every item in the headers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Preamble,
    Rest,
}

impl Part {
    pub const BOTH: [Part; 2] = [Part::Preamble, Part::Rest];

    fn stage(self, db: &dyn Db, unit: Unit) -> &Preprocessed<'_> {
        match self {
            Part::Preamble => &chosen_preamble(db, unit).stage,
            Part::Rest if device_api(db, unit) == DeviceApi::Common => preprocess(db, unit),
            Part::Rest => preprocess_with_whole_api(db, unit),
        }
    }
}

/// In source order.
#[salsa::tracked(returns(deref))]
pub fn items_of<'db>(db: &'db dyn Db, unit: Unit, part: Part) -> Vec<Item<'db>> {
    part.stage(db, unit).items.clone()
}

/// Whether text was lost, as when a header is missing. Errors in items would then be mere echoes.
#[salsa::tracked(returns(copy))]
pub fn is_truncated(db: &dyn Db, unit: Unit) -> bool {
    Part::Rest.stage(db, unit).is_truncated
}

pub fn preprocessor_diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic> {
    let regions = regions(db, unit);
    let problems = stages(db, unit).into_iter().flat_map(|stage| &stage.problems);
    problems
        .map(|PreprocessorProblem { code, message, loc, related }| {
            let diagnostic = Diagnostic::new(*code, message, regions.locate(*loc));
            match related.filter(|&(loc, _)| loc != Loc::NONE) {
                Some((loc, label)) => diagnostic.with_related(regions.locate(loc).span, label),
                None => diagnostic,
            }
        })
        .collect()
}

/// The root file and every header that was read, each once, in order of first use.
pub fn included_files(db: &dyn Db, unit: Unit) -> Vec<SourceFile> {
    let read = Part::BOTH.into_iter().flat_map(|part| files_of(db, unit, part)).copied();
    distinct(std::iter::once(unit.root(db)).chain(read))
}

/// The [`included_files`], and then every other place where a header was looked for.
pub fn consulted_files(db: &dyn Db, unit: Unit) -> Vec<SourceFile> {
    let mut sought: Vec<SourceFile> =
        stages(db, unit).into_iter().flat_map(|stage| &stage.sought).copied().collect();
    sought.sort_by_key(|file| file.path(db));
    distinct(included_files(db, unit).into_iter().chain(sought))
}

#[salsa::tracked(returns(deref))]
fn files_of(db: &dyn Db, unit: Unit, part: Part) -> Vec<SourceFile> {
    distinct(part.stage(db, unit).regions.iter().filter_map(|region| match region.source {
        RegionSource::File { file, .. } => Some(file),
        RegionSource::Macro { .. } => None,
    }))
}

fn distinct(files: impl Iterator<Item = SourceFile>) -> Vec<SourceFile> {
    let mut seen = FxHashSet::default();
    files.filter(|&file| seen.insert(file)).collect()
}
