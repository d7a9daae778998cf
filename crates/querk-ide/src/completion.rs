//! What may be typed at a position.

mod cpp;
mod members;

use querk_base::{TextSize, Unit};
use querk_queries::Compiler;
use querk_sema::editor::{Meaning, Referent, builtin_forms, facts};
use querk_syntax::editor::{FileTokens, MacroOrigin, predefined_macros};
use querk_syntax::{Name, NameKind, TokenClass, sym};
use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::display::shorten;
use crate::macros::Define;
use crate::resolve::Named;
use crate::symbols::{MAX_DETAIL_LEN, SourceSymbolKind};
use crate::{Position, builtins};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: SourceSymbolKind,
    pub detail: String,
}

/// In order of relevance. Each label starts, in either case, with the word before the position.
pub fn completions(db: &Compiler, unit: Unit, position: Position) -> Vec<Completion> {
    let analysis = Analysis::new(db, unit);
    let tokens = analysis.tokens(position.file);
    let Some((index, prefix)) = typed_word(&tokens, position.offset) else { return Vec::new() };
    // An editor asks after each colon, since a second may follow.
    if prefix.is_empty()
        && tokens.name_before(index) == sym::COLON
        && tokens.range(index - 1).end() == position.offset
    {
        return Vec::new();
    }
    let has_prefix =
        |label: &str| label.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
    let mut completions = analysis.candidates_at(&tokens, index, &has_prefix);
    completions.extend(analysis.longer_swizzles(&tokens, index, prefix));
    let mut seen = FxHashSet::default();
    completions.retain(|completion| seen.insert(completion.label.clone()));
    completions.sort_by_key(|completion| !completion.label.starts_with(prefix));
    completions
}

/// The index that the word at `offset` has or would have, and its part before the offset.
fn typed_word<'db>(tokens: &FileTokens<'db>, offset: TextSize) -> Option<(usize, &'db str)> {
    if !is_code(tokens, offset) {
        return None;
    }
    let next = tokens.count_before(offset);
    let Some(last) = next.checked_sub(1).filter(|&last| tokens.range(last).end() >= offset) else {
        return Some((next, ""));
    };
    match tokens.name(last).class() {
        TokenClass::Word => {
            Some((last, tokens.text.get(tokens.range(last).start().into()..offset.into())?))
        }
        TokenClass::Number => None,
        _ => Some((next, "")),
    }
}

/// False in a comment, and in a string or character whether or not it is closed.
fn is_code(tokens: &FileTokens<'_>, offset: TextSize) -> bool {
    let next = tokens.count_before(offset);
    let gap_start = next.checked_sub(1).map_or(0.into(), |last| tokens.range(last).end());
    if gap_start > offset {
        return !matches!(tokens.name(next - 1).class(), TokenClass::String | TokenClass::Char);
    }
    let Some(mut gap) = tokens.text.get(gap_start.into()..offset.into()) else { return false };
    let is_same_line = !gap.contains(['\n', '\r']);
    let line =
        (0..next).rev().take_while(|&index| index + 1 == next || !tokens.starts_line(index + 1));
    let has_open_quote =
        line.map(|index| tokens.spelling(index)).any(|it| matches!(it, "\"" | "'"));
    if tokens.name_before(next) == sym::OPEN_COMMENT || (is_same_line && has_open_quote) {
        return false;
    }
    // Between tokens, a slash can only start a comment.
    while let Some((_, comment)) = gap.split_once('/') {
        let end = match comment.strip_prefix('*') {
            Some(block) => block.split_once("*/"),
            None => comment.split_once(['\n', '\r']),
        };
        let Some((_, rest)) = end else { return false };
        gap = rest;
    }
    true
}

/// Collects the candidates whose labels pass a test. Details are made only for those.
struct Collector<'a, 'db> {
    analysis: &'a Analysis<'db>,
    wanted: &'a dyn Fn(&str) -> bool,
    found: Vec<Completion>,
}

impl<'db> Analysis<'db> {
    /// What may stand as the token `index`. Of two with one label, the first hides the second.
    pub(crate) fn candidates_at(
        &self,
        tokens: &FileTokens<'db>,
        index: usize,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Vec<Completion> {
        let mut collector = Collector { analysis: self, wanted, found: Vec::new() };
        let before = tokens.name_before(index);
        let line = index.checked_sub(1).and_then(|before| tokens.directive_around(before));
        let line = line.filter(|_| before != sym::END_OF_DIRECTIVE);
        let operands = line.map(|line| (tokens.name(line.start).text(self.db), line.start + 1));
        match (operands, before) {
            (_, sym::DIRECTIVE) => {}
            (
                Some(("if" | "elif" | "ifdef" | "ifndef" | "elifdef" | "elifndef" | "undef", _)),
                _,
            ) => collector.macros(tokens, index),
            (Some((keyword, first)), _) if keyword != "define" || index == first => {}
            (_, sym::DOT | sym::ARROW | sym::COLON_COLON) if self.is_cpp() => {
                collector.cpp_members(tokens, index)
            }
            (_, sym::DOT | sym::ARROW) => collector.members(tokens, index - 1),
            (_, sym::GOTO) => collector.labels(tokens, index),
            _ if self.is_cpp() => {
                collector.macro_parameters(tokens, index);
                collector.cpp_names(tokens, index);
                collector.macros(tokens, index);
            }
            (_, sym::STRUCT | sym::UNION | sym::ENUM) => collector.declared(tokens, index, true),
            _ => {
                collector.macro_parameters(tokens, index);
                collector.declared(tokens, index, false);
                collector.macros(tokens, index);
                collector.language();
            }
        }
        collector.found
    }
}

impl<'db> Collector<'_, 'db> {
    fn add(&mut self, label: &str, kind: SourceSymbolKind, detail: impl FnOnce() -> String) {
        if (self.wanted)(label) {
            self.found.push(Completion { label: label.to_owned(), kind, detail: detail() });
        }
    }

    fn add_named(&mut self, named: Named<'db>) {
        let (analysis, kind) = (self.analysis, SourceSymbolKind::of(named.referent, named.meaning));
        self.add(named.name.text(self.analysis.db), kind, || analysis.detail(&named));
    }

    fn labels(&mut self, tokens: &FileTokens<'db>, index: usize) {
        let Some(anchor) = self.analysis.anchor(tokens, index) else { return };
        for mention in &facts(self.analysis.db, anchor.item).mentions {
            if mention.is_declaration && mention.meaning == Meaning::Label {
                self.add(mention.name.text(self.analysis.db), SourceSymbolKind::Label, String::new);
            }
        }
    }

    /// Locals and then file-scope names: either the tags or all the others.
    fn declared(&mut self, tokens: &FileTokens<'db>, index: usize, wants_tags: bool) {
        let analysis = self.analysis;
        let anchor = analysis.anchor(tokens, index);
        for local in analysis.locals(anchor) {
            if matches!(local.meaning, Meaning::Tag(..)) == wants_tags {
                self.add_named(local);
            }
        }
        for binding in analysis.file_scope(tokens, anchor) {
            if (binding.kind == NameKind::Tag) == wants_tags
                && (self.wanted)(binding.name.text(self.analysis.db))
                && let Some(named) = analysis.named(binding)
            {
                self.add_named(named);
            }
        }
    }

    fn macro_parameters(&mut self, tokens: &FileTokens<'db>, index: usize) {
        let define = index.checked_sub(1).and_then(|before| Define::around(tokens, before));
        let define = define.filter(|define| (define.body.start..=define.body.end).contains(&index));
        let names =
            define.and_then(|it| it.parameters).into_iter().flatten().map(|it| tokens.name(it));
        for name in names.filter(|name| name.class() == TokenClass::Word) {
            self.add(name.text(self.analysis.db), SourceSymbolKind::Parameter, String::new);
        }
    }

    fn macros(&mut self, tokens: &FileTokens<'db>, index: usize) {
        let analysis = self.analysis;
        let mut add = |label: &str, origin| {
            self.add(label, SourceSymbolKind::Macro, || {
                let text = analysis.macro_text(Name::new(self.analysis.db, label), origin);
                shorten(
                    text.map(|text| text.directive(self.analysis.db)).unwrap_or_default(),
                    MAX_DETAIL_LEN,
                )
            });
        };
        for (name, token) in analysis.directives().definitions().rev() {
            if token.file != tokens.file || token.index < index {
                add(name.text(analysis.db), MacroOrigin::File(token));
            }
        }
        analysis
            .command_line_macros()
            .for_each(|it| add(it.name.text(analysis.db), MacroOrigin::Outside));
        predefined_macros(analysis.options()).for_each(|name| add(&name, MacroOrigin::Outside));
    }

    /// Built-in functions, types and keywords.
    fn language(&mut self) {
        for &name in builtins::names(self.analysis.db) {
            if (self.wanted)(name.text(self.analysis.db))
                && !builtin_forms(self.analysis.db, name, self.analysis.options()).is_empty()
            {
                let (referent, meaning) =
                    (Referent::Language(name), Meaning::Builtin { overload: None });
                self.add_named(Named { name, referent, meaning, item: None });
            }
        }
        let is_cl2 = self.analysis.options().is_cl2();
        for (name, _) in querk_sema::MEMORY_CONSTANTS.iter().filter(|_| is_cl2) {
            self.add(name, SourceSymbolKind::Enumerator, String::new);
        }
        let (types, keywords): (Vec<_>, Vec<_>) = Name::reserved(is_cl2)
            .partition(|name| name.is_identifier() || name.is_primitive_keyword());
        types.iter().for_each(|name| {
            self.add(name.text(self.analysis.db), SourceSymbolKind::Type, String::new)
        });
        keywords.iter().for_each(|name| {
            self.add(name.text(self.analysis.db), SourceSymbolKind::Keyword, String::new)
        });
    }
}
