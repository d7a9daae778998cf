//! What the preprocessor did with each file: its macros, includes and skipped regions.

use std::borrow::Cow;
use std::ops::Range;

use querk_base::{Db, LanguageOptions, SourceFile, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::FileToken;
use crate::item::chosen_preamble;
use crate::lexer::leading_directives;
use crate::location::{Loc, Region, RegionSource, Regions};
use crate::name::Name;
use crate::preprocessor::predefined;
use crate::preprocessor::trace::{self, MacroNote, PreprocessorTrace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MacroOrigin {
    /// The name in its `#define`.
    File(FileToken),
    /// It is predefined, or comes from `-D`.
    Outside,
    Undefined,
}

/// The name of a macro where it is defined, expanded, tested or undefined.
#[derive(Clone, Copy, Debug)]
pub struct MacroMention {
    pub name: Name,
    /// For a name that no file spells, the use of the macro that made it.
    pub token: FileToken,
    pub origin: MacroOrigin,
    loc: Loc,
}

impl MacroMention {
    pub fn is_definition(&self) -> bool {
        self.origin == MacroOrigin::File(self.token)
    }
}

/// The notes of one stage.
#[derive(Default, salsa::SalsaValue)]
struct StageNotes {
    files: FxHashMap<SourceFile, FileNotes>,
    /// In the order that they were read.
    definitions: Vec<(Name, FileToken)>,
}

#[derive(Default)]
struct FileNotes {
    /// By token. One in a macro's body is here once for each meaning that it had.
    mentions: Vec<MacroMention>,
    /// The first operand of each `#include`, and the header.
    includes: Vec<(usize, SourceFile)>,
    skipped: Vec<Range<usize>>,
    dropped: FxHashSet<usize>,
    times_included: usize,
}

#[salsa::tracked(no_eq)]
fn preamble_notes(db: &dyn Db, unit: Unit) -> StageNotes {
    StageNotes::new(db, unit, &[], trace::run(db, unit, None, None))
}

#[salsa::tracked(no_eq)]
fn rest_notes(db: &dyn Db, unit: Unit) -> StageNotes {
    let preamble = chosen_preamble(db, unit);
    StageNotes::new(
        db,
        unit,
        &preamble.stage.regions,
        trace::run(db, unit, Some(&preamble.state), None),
    )
}

impl StageNotes {
    fn new(db: &dyn Db, unit: Unit, earlier: &[Region], trace: PreprocessorTrace) -> StageNotes {
        let regions = Regions { db, root: unit.root(db), parts: [earlier, &trace.regions] };
        // Reading all the root's tokens would make the preamble's notes depend on every edit.
        let leading = leading_directives(db, regions.root);
        let name_of = |token: &FileToken| match leading.get(token.index) {
            Some(leading) if token.file == regions.root => leading.name(),
            _ => token.name(db),
        };
        let mut notes = StageNotes::default();
        let mut seen = FxHashSet::default();
        for &MacroNote { name, loc, definition } in &trace.macros {
            let spelled = regions.spelled(loc);
            // Most notes repeat one from an earlier expansion of the same body.
            if !seen.insert((name, spelled, definition.map(|loc| loc.0))) {
                continue;
            }
            let spelled = spelled.filter(|token| name_of(token) == name);
            let Some(token) = spelled.or_else(|| regions.written(loc)) else { continue };
            let origin = definition.map_or(MacroOrigin::Undefined, |definition| {
                regions.spelled(definition).map_or(MacroOrigin::Outside, MacroOrigin::File)
            });
            let mention = MacroMention { name, token, origin, loc };
            if mention.is_definition() {
                notes.definitions.push((name, token));
            }
            notes.file(token.file).mentions.push(mention);
        }
        for &(header, at) in &trace.includes {
            if let Some(operand) = regions.spelled(at) {
                notes.file(operand.file).includes.push((operand.index, header));
            }
        }
        for token in trace.dropped.iter().filter_map(|&loc| regions.spelled(loc)) {
            notes.file(token.file).dropped.insert(token.index);
        }
        for (file, indices) in &trace.skipped {
            notes.file(*file).skipped.push(indices.clone());
        }
        for region in &trace.regions {
            if let RegionSource::File { file, included_at, .. } = region.source
                && (file != regions.root || included_at != Loc::NONE)
            {
                notes.file(file).times_included += 1;
            }
        }
        for file in notes.files.values_mut() {
            file.mentions.sort_by_key(|mention| mention.token.index);
        }
        notes
    }

    fn file(&mut self, file: SourceFile) -> &mut FileNotes {
        self.files.entry(file).or_default()
    }
}

#[derive(Clone, Copy)]
pub struct Directives<'db> {
    db: &'db dyn Db,
    unit: Unit,
    stages: [&'db StageNotes; 2],
}

impl<'db> Directives<'db> {
    pub fn new(db: &'db dyn Db, unit: Unit) -> Self {
        Directives { db, unit, stages: [preamble_notes(db, unit), rest_notes(db, unit)] }
    }

    fn of(self, file: SourceFile) -> impl Iterator<Item = &'db FileNotes> {
        self.stages.into_iter().filter_map(move |notes| notes.files.get(&file))
    }

    /// The name in every `#define` that was obeyed, in the order that they were read.
    pub fn definitions(self) -> impl DoubleEndedIterator<Item = (Name, FileToken)> {
        self.stages.into_iter().flat_map(|notes| &notes.definitions).copied()
    }

    pub fn mentions_in(self, file: SourceFile) -> impl Iterator<Item = &'db MacroMention> {
        self.of(file).flat_map(|notes| &notes.mentions)
    }

    pub fn mentions_at(self, token: FileToken) -> impl Iterator<Item = &'db MacroMention> {
        let name = token.name(self.db);
        self.of(token.file).flat_map(move |FileNotes { mentions, .. }| {
            let start = mentions.partition_point(|mention| mention.token.index < token.index);
            let here = mentions[start..].iter().take_while(move |it| it.token == token);
            here.filter(move |mention| mention.name == name)
        })
    }

    /// The header of the `#include` whose operand starts at `operand`.
    pub fn header(self, operand: FileToken) -> Option<SourceFile> {
        let mut includes = self.of(operand.file).flat_map(|notes| &notes.includes);
        includes.find(|&&(index, _)| index == operand.index).map(|&(_, header)| header)
    }

    /// The identifiers in arguments that a macro made no use of, in no particular order.
    pub fn dropped(self, file: SourceFile) -> impl Iterator<Item = usize> {
        self.of(file).flat_map(|notes| &notes.dropped).copied()
    }

    /// The runs of tokens that were skipped every time that the file was read, in order.
    pub fn inactive(self, file: SourceFile) -> Vec<Range<usize>> {
        let times_included: usize = self.of(file).map(|notes| notes.times_included).sum();
        let times_read = times_included + usize::from(file == self.unit.root(self.db));
        let skipped = self.of(file).flat_map(|notes| &notes.skipped);
        let mut bounds: Vec<_> =
            skipped.flat_map(|run| [(run.start, true), (run.end, false)]).collect();
        bounds.sort_unstable();

        let mut runs: Vec<Range<usize>> = Vec::new();
        let (mut times_skipped, mut start) = (0, 0);
        for (index, is_start) in bounds {
            if is_start {
                (times_skipped, start) = (times_skipped + 1, index);
                continue;
            }
            if times_skipped == times_read {
                let adjacent = runs.pop_if(|last| last.end == start);
                runs.push(adjacent.map_or(start, |last| last.start)..index);
            }
            times_skipped -= 1;
        }
        runs
    }

    /// What the macro becomes at this use. It preprocesses up to there again.
    pub fn expansion(self, mention: &MacroMention) -> Option<String> {
        let state = &chosen_preamble(self.db, self.unit).state;
        let preamble = (mention.loc.0 >= state.next_loc).then_some(state);
        trace::run(self.db, self.unit, preamble, Some(mention.loc)).expansion
    }
}

/// The predefined macros that are worth offering.
pub fn predefined_macros(options: &LanguageOptions) -> impl Iterator<Item = String> {
    predefined::names(options)
}

/// The replacement of a predefined object-like macro.
pub fn predefined_text(name: &str, options: &LanguageOptions) -> Option<Cow<'static, str>> {
    predefined::body(name, options)
}
