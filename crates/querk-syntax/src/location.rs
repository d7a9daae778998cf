//! Where a preprocessed token came from, in 32 bits.
//!
//! Each inclusion of a file and each expansion of a macro takes a run of numbers, one per token.
//! The numbers count tokens and not bytes, so comments and white space do not change them.

use querk_base::{Db, Expansion, Location, SourceFile, Span};

use crate::lexer::positions;
use crate::name::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loc(pub(crate) u32);

impl Loc {
    /// Belongs to no region.
    pub(crate) const NONE: Loc = Loc(u32::MAX);

    pub(crate) fn plus(self, tokens: usize) -> Loc {
        Loc(self.0.saturating_add(tokens as u32))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum RegionSource {
    /// The tokens of `file` from the one with index `first`.
    File { file: SourceFile, first: u32, included_at: Loc },
    /// The body of a macro, whose first token is at `body`.
    Macro { name: Name, body: Loc, used_at: Loc },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    pub(crate) start: Loc,
    pub(crate) source: RegionSource,
}

/// The regions of a unit: those of the preamble, then the others.
pub(crate) struct Regions<'db> {
    pub(crate) db: &'db dyn Db,
    pub(crate) root: SourceFile,
    pub(crate) parts: [&'db [Region]; 2],
}

impl Regions<'_> {
    pub(crate) fn locate(&self, mut loc: Loc) -> Location {
        let mut expansions = Vec::new();
        while let Some((RegionSource::Macro { name, body, used_at }, offset)) = self.find(loc) {
            let span = self.spelled_at(body.plus(offset)).map(|(span, _)| span);
            expansions.push(Expansion { macro_name: name.text(self.db).to_owned(), span });
            loc = used_at;
        }
        expansions.reverse();

        let Some((span, mut included_at)) = self.spelled_at(loc) else {
            return Location::start_of(self.root);
        };
        let mut includes = Vec::new();
        while let Some((include, next)) = self.spelled_at(included_at) {
            includes.push(include);
            included_at = next;
        }
        Location { span, expansions, includes }
    }

    /// Covers both tokens if they stand in the same file.
    pub(crate) fn locate_range(&self, first: Loc, last: Loc) -> Location {
        let (mut location, end) = (self.locate(first), self.locate(last));
        if end.span.file == location.span.file {
            // The range starts with a macro's argument and ends in its body.
            if end.span.range.start() < location.span.range.start() {
                location.expansions = end.expansions;
            }
            location.span.range = location.span.range.cover(end.span.range);
        }
        location
    }

    /// For a token read from a file, its span and the `#include` that brought the file in.
    fn spelled_at(&self, loc: Loc) -> Option<(Span, Loc)> {
        let (RegionSource::File { file, first, included_at }, offset) = self.find(loc)? else {
            return None;
        };
        Some((
            Span { file, range: positions(self.db, file).range(first as usize + offset) },
            included_at,
        ))
    }

    pub(crate) fn find(&self, loc: Loc) -> Option<(RegionSource, usize)> {
        if loc == Loc::NONE {
            return None;
        }
        let region = self.parts.iter().rev().find_map(|regions| {
            regions[..regions.partition_point(|region| region.start.0 <= loc.0)].last()
        })?;
        Some((region.source, (loc.0 - region.start.0) as usize))
    }
}
