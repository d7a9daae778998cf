//! The kind of each name in a file, for highlighting. Keywords and literals are the editor's job.

use querk_base::{SourceFile, TextRange, Unit};
use querk_queries::Compiler;
use querk_sema::AddressSpace;
use querk_sema::editor::{Facts, Meaning, facts};
use querk_syntax::editor::{FileTokens, MacroOrigin};
use querk_syntax::{Item, sym};

use crate::analysis::Analysis;
use crate::macros::Define;
use crate::symbols::SourceSymbolKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SemanticToken {
    pub range: TextRange,
    pub kind: TokenKind,
    pub is_declaration: bool,
    pub is_readonly: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenKind {
    Symbol(SourceSymbolKind),
    /// A region that a conditional skips. It may span lines.
    Inactive,
}

/// In order, and not overlapping. Only the items that an edit touched are checked again.
pub fn semantic_tokens(db: &Compiler, unit: Unit, file: SourceFile) -> Vec<SemanticToken> {
    let analysis = Analysis::new(db, unit);
    let tokens = analysis.tokens(file);
    let mut marks = Marks { tokens, marks: vec![None; tokens.count()] };
    marks.add_names(&analysis);
    marks.add_macros(&analysis);
    for run in analysis.directives().inactive(file) {
        marks.marks[run.clone()].fill(None);
        let range = tokens.range(run.start).cover(tokens.range(run.end - 1));
        marks.marks[run.start] = Some(SemanticToken {
            range,
            kind: TokenKind::Inactive,
            is_declaration: false,
            is_readonly: false,
        });
    }
    marks.marks.into_iter().flatten().collect()
}

/// What is known of each token of a file.
struct Marks<'db> {
    tokens: FileTokens<'db>,
    marks: Vec<Option<SemanticToken>>,
}

impl<'db> Marks<'db> {
    /// The first mark stands, since the argument of a macro is declared before it is used.
    fn mark(
        &mut self,
        index: usize,
        kind: SourceSymbolKind,
        is_declaration: bool,
        is_readonly: bool,
    ) {
        let (range, kind) = (self.tokens.range(index), TokenKind::Symbol(kind));
        self.marks[index].get_or_insert(SemanticToken { range, kind, is_declaration, is_readonly });
    }

    fn add_names(&mut self, analysis: &Analysis<'db>) {
        let mut current: Option<(Item<'db>, &Facts)> = None;
        for (token, index) in analysis.map.emitted(self.tokens.file, 0..self.tokens.count()) {
            let name = self.tokens.name(index);
            if !name.is_identifier() {
                continue;
            }
            current.take_if(|(item, _)| *item != token.item);
            let (_, facts) =
                current.get_or_insert_with(|| (token.item, facts(analysis.db, token.item)));
            if let Some(mention) = facts.mention_at(token.index).filter(|it| it.name == name) {
                let kind = SourceSymbolKind::of(mention.referent, mention.meaning);
                self.mark(index, kind, mention.is_declaration, is_readonly(mention.meaning));
            }
        }
    }

    fn add_macros(&mut self, analysis: &Analysis<'db>) {
        let tokens = self.tokens;
        for mention in analysis.directives().mentions_in(tokens.file) {
            let index = mention.token.index;
            let is_tested = || tokens.directive_around(index).is_some();
            if tokens.name(index) == mention.name
                && (mention.origin != MacroOrigin::Undefined || is_tested())
            {
                self.mark(index, SourceSymbolKind::Macro, mention.is_definition(), false);
            }
        }
        let directives = (0..tokens.count()).filter(|&index| tokens.name(index) == sym::DIRECTIVE);
        for define in directives.filter_map(|index| Define::around(&tokens, index)) {
            for index in define.name.index + 1..define.body.end {
                if let Some(parameter) = define.parameter(&tokens, tokens.name(index)) {
                    self.mark(index, SourceSymbolKind::Parameter, index == parameter, false);
                }
            }
        }
    }
}

fn is_readonly(meaning: Meaning) -> bool {
    match meaning {
        Meaning::Variable { ty, .. } | Meaning::Parameter { ty, .. } => {
            ty.is_const || ty.space == Some(AddressSpace::Constant)
        }
        Meaning::Field { field, .. } => field.ty.is_const,
        Meaning::Enumerator { .. } => true,
        _ => false,
    }
}
