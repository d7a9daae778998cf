//! A second run of the preprocessor, for editors, that notes what the first one forgets.
//!
//! It hands out the same locations as the first, so its notes agree with the items.

use std::ops::Range;

use querk_base::{Db, SourceFile, Unit};

use super::{ItemBatch, Preprocessor, State};
use crate::item::device_api;
use crate::location::{Loc, Region};
use crate::name::{Name, TokenClass};
use crate::token::{Lexeme, spell};

#[derive(Default)]
pub(crate) struct PreprocessorTrace {
    pub(crate) macros: Vec<MacroNote>,
    /// Each header, with the operand of its `#include`.
    pub(crate) includes: Vec<(SourceFile, Loc)>,
    /// Runs of a file's tokens that a conditional skipped.
    pub(crate) skipped: Vec<(SourceFile, Range<usize>)>,
    /// The identifiers in arguments whose parameter the macro does not use.
    pub(crate) dropped: Vec<Loc>,
    pub(crate) regions: Vec<Region>,
    /// The use of a macro at which to stop, and what it expands to.
    probe: Option<Loc>,
    pub(crate) expansion: Option<String>,
}

/// A name that is defined, expanded, tested or undefined.
pub(crate) struct MacroNote {
    pub(crate) name: Name,
    pub(crate) loc: Loc,
    /// The name in the `#define` that is in force, if one is.
    pub(crate) definition: Option<Loc>,
}

/// Traces the preamble or, given the state that it left, the rest.
pub(crate) fn run(
    db: &dyn Db,
    unit: Unit,
    preamble: Option<&State>,
    probe: Option<Loc>,
) -> PreprocessorTrace {
    let mut preprocessor = Preprocessor::new(db, unit, preamble.cloned().unwrap_or_default());
    preprocessor.trace =
        Some(Box::new(PreprocessorTrace { probe, ..PreprocessorTrace::default() }));
    let mut discard = |batch: &mut ItemBatch| batch.lexemes.clear();
    match preamble {
        None => preprocessor.read_preamble(unit, device_api(db, unit), &mut discard),
        Some(_) => preprocessor.read_rest(unit, &mut discard),
    }
    PreprocessorTrace {
        regions: preprocessor.output.regions,
        ..*preprocessor.trace.unwrap_or_default()
    }
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn note_macro(&mut self, name: Name, loc: Loc) {
        if let Some(trace) = &mut self.trace
            && name.class() == TokenClass::Word
        {
            let macros = &mut self.state.macros;
            let definition =
                macros.lookup(self.db, name, self.options).map(|id| macros.get(id).name_loc);
            trace.macros.push(MacroNote { name, loc, definition });
        }
    }

    /// The macro must be disabled already, as it is while `replacement` is read.
    #[inline]
    pub(super) fn note_expansion(&mut self, name: Lexeme, replacement: &[Lexeme]) {
        if self.trace.is_some() {
            self.record_expansion(name, replacement);
        }
    }

    #[cold]
    fn record_expansion(&mut self, name: Lexeme, replacement: &[Lexeme]) {
        self.note_macro(name.name(), name.loc);
        let probe = self.trace.as_mut().and_then(|it| it.probe.take_if(|loc| *loc == name.loc));
        if probe.is_some() {
            let expansion = spell(self.db, &self.expand_line(replacement.to_vec()));
            self.trace.get_or_insert_default().expansion = Some(expansion);
            self.gave_up = true;
        }
    }

    #[cold]
    pub(super) fn note_arguments<'a>(
        &mut self,
        body: Range<usize>,
        arguments: impl Iterator<Item = &'a [Lexeme]>,
    ) {
        let Some(trace) = &mut self.trace else { return };
        let body = &self.state.macros.bodies[body];
        for (index, argument) in (0..).zip(arguments) {
            if body.iter().all(|token| token.name() != Name::pack(TokenClass::Parameter, index)) {
                let identifiers = argument.iter().filter(|lexeme| lexeme.name().is_identifier());
                trace.dropped.extend(identifiers.map(|lexeme| lexeme.loc));
            }
        }
    }

    pub(super) fn note_include(&mut self, file: SourceFile, at: Loc) {
        if let Some(trace) = &mut self.trace {
            trace.includes.push((file, at));
        }
    }

    /// `positions` are those of the current frame.
    #[inline]
    pub(super) fn note_skipped(&mut self, positions: Range<usize>) {
        if let Some(trace) = &mut self.trace
            && !positions.is_empty()
        {
            let first = self.frame.first;
            trace.skipped.push((self.frame.file, first + positions.start..first + positions.end));
        }
    }
}
