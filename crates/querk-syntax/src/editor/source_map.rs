//! Between the tokens of files and those of items, through macros and in both directions.

use std::ops::Range;

use querk_base::{Db, SourceFile, Unit};

use super::FileToken;
use crate::item::{Item, Preprocessed, regions, stages};
use crate::lexer::leading_directives;
use crate::location::{Loc, RegionSource, Regions};

/// A token of an item, by its index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemToken<'db> {
    pub item: Item<'db>,
    pub index: usize,
}

pub struct SourceMap<'db> {
    regions: Regions<'db>,
    stages: [&'db Preprocessed<'db>; 2],
}

/// Locations that stand for consecutive tokens of a file.
struct MappedRun {
    locs: Range<u32>,
    first: usize,
}

impl Regions<'_> {
    /// Where the token is spelled, which may be in the body of a macro.
    pub(super) fn spelled(&self, loc: Loc) -> Option<FileToken> {
        match self.find(loc)? {
            (RegionSource::File { file, first, .. }, offset) => {
                Some(FileToken { file, index: first as usize + offset })
            }
            (RegionSource::Macro { body, .. }, offset) => self.spelled(body.plus(offset)),
        }
    }

    /// The token itself, or the outermost macro whose body gave it.
    pub(super) fn written(&self, mut loc: Loc) -> Option<FileToken> {
        while let (RegionSource::Macro { used_at, .. }, _) = self.find(loc)? {
            loc = used_at;
        }
        self.spelled(loc)
    }
}

impl<'db> SourceMap<'db> {
    pub fn new(db: &'db dyn Db, unit: Unit) -> Self {
        SourceMap { regions: regions(db, unit), stages: stages(db, unit) }
    }

    /// Where the token is spelled, which may be in the body of a macro. None if `##` made it, or
    /// if it comes from a macro that no file defines.
    pub fn spelled(&self, token: ItemToken<'db>) -> Option<FileToken> {
        let db = self.regions.db;
        let spelled = self.regions.spelled(*token.item.locs(db).get(token.index)?)?;
        (spelled.name(db) == token.item.tokens(db)[token.index]).then_some(spelled)
    }

    /// The token itself, or the outermost macro whose body gave it.
    pub fn written(&self, token: ItemToken<'db>) -> Option<FileToken> {
        self.regions.written(*token.item.locs(self.regions.db).get(token.index)?)
    }

    /// Every token of an item that is spelled as `token`. One in a macro has many.
    pub fn copies(&self, token: FileToken) -> Vec<ItemToken<'db>> {
        let db = self.regions.db;
        // The preamble is large, and cannot hold a token from below it.
        let is_below = token.file == self.regions.root
            && token.index >= leading_directives(db, token.file).len();
        let first_stage = usize::from(is_below);
        let mut runs = self.file_runs(token.file, token.index..token.index + 1, first_stage);
        let in_file: Vec<u32> = runs.iter().map(|run| run.locs.start).collect();
        for (locs, source) in self.regions_from(first_stage) {
            let RegionSource::Macro { body, .. } = source else { continue };
            let offsets = in_file.iter().filter_map(|loc| loc.checked_sub(body.0));
            let copies = offsets.filter_map(|offset| locs.start.checked_add(offset));
            for copy in copies.filter(|copy| locs.contains(copy)) {
                runs.push(MappedRun { locs: copy..copy + 1, first: token.index });
            }
        }
        runs.sort_by_key(|run| run.locs.start);
        let name = token.name(db);
        let copies = self.find(&runs, first_stage).into_iter().map(|(copy, _)| copy);
        copies.filter(|copy| copy.item.tokens(db)[copy.index] == name).collect()
    }

    /// The tokens of items that come straight from these tokens of `file`, or as the arguments of
    /// macros. They are in the items' order, and each has its index in the file.
    pub fn emitted(&self, file: SourceFile, indices: Range<usize>) -> Vec<(ItemToken<'db>, usize)> {
        // The root's part of the preamble is all directives, which emit nothing themselves.
        let first_stage = usize::from(file == self.regions.root);
        self.find(&self.file_runs(file, indices, first_stage), first_stage)
    }

    fn regions_from(&self, stage: usize) -> impl Iterator<Item = (Range<u32>, RegionSource)> {
        let mut regions = self.regions.parts[stage..].iter().copied().flatten().peekable();
        std::iter::from_fn(move || {
            let region = regions.next()?;
            let end = regions.peek().map_or(Loc::NONE, |next| next.start);
            Some((region.start.0..end.0, region.source))
        })
    }

    /// One run for each time that the tokens were read, in ascending order.
    fn file_runs(
        &self,
        wanted: SourceFile,
        indices: Range<usize>,
        first_stage: usize,
    ) -> Vec<MappedRun> {
        let mut runs = Vec::new();
        for (locs, source) in self.regions_from(first_stage) {
            let RegionSource::File { file, first, .. } = source else { continue };
            let first = first as usize;
            let (start, end) = (indices.start.max(first), indices.end.min(first + locs.len()));
            if file == wanted && start < end {
                let loc = |index: usize| locs.start + (index - first) as u32;
                runs.push(MappedRun { locs: loc(start)..loc(end), first: start });
            }
        }
        runs
    }

    fn find(&self, runs: &[MappedRun], first_stage: usize) -> Vec<(ItemToken<'db>, usize)> {
        let mut found = Vec::new();
        let (Some(first), Some(last)) = (runs.first(), runs.last()) else { return found };
        let bounds = first.locs.start..last.locs.end;
        for &item in self.stages[first_stage..].iter().flat_map(|stage| &stage.items) {
            for (index, &Loc(loc)) in item.locs(self.regions.db).iter().enumerate() {
                if !bounds.contains(&loc) {
                    continue;
                }
                let run = &runs[runs.partition_point(|run| run.locs.start <= loc) - 1];
                if run.locs.contains(&loc) {
                    let in_file = run.first + (loc - run.locs.start) as usize;
                    found.push((ItemToken { item, index }, in_file));
                }
            }
        }
        found
    }
}
