//! The names of C++, which are in classes and namespaces.

use querk_sema::editor::{Choices, choices};
use querk_syntax::editor::{FileTokens, ItemToken};
use querk_syntax::{Name, NameKind};

use super::Collector;
use crate::builtins::INDEX_VARIABLES;
use crate::resolve::Named;
use crate::symbols::SourceSymbolKind;

impl<'db> Collector<'_, 'db> {
    /// After `.`, `->` or `::`.
    pub(super) fn cpp_members(&mut self, tokens: &FileTokens<'db>, index: usize) {
        if let Some(&operator) = self.analysis.map.copies(tokens.token(index - 1)).first() {
            self.add_choices(tokens, operator);
        }
    }

    /// Where no scope is named.
    pub(super) fn cpp_names(&mut self, tokens: &FileTokens<'db>, index: usize) {
        let (analysis, anchor) = (self.analysis, self.analysis.anchor(tokens, index));
        analysis.locals(anchor).into_iter().for_each(|local| self.add_named(local));
        match anchor {
            Some(anchor) => self.add_choices(tokens, anchor),
            None => self.add_namespaces(tokens, None, &[Name::default()]),
        }
        for (name, _) in INDEX_VARIABLES {
            self.add(name, SourceSymbolKind::Variable, || "const uint3".to_owned());
        }
        for keyword in Name::cpp_keywords() {
            self.add(keyword.text(analysis.db), SourceSymbolKind::Keyword, String::new);
        }
    }

    fn add_choices(&mut self, tokens: &FileTokens<'db>, before: ItemToken<'db>) {
        let Choices { members, namespaces } = choices(self.analysis.db, before.item, before.index);
        for (name, referent, meaning) in members {
            self.add_named(Named { name, referent, meaning, item: Some(before.item) });
        }
        self.add_namespaces(tokens, Some(before), &namespaces);
    }

    fn add_namespaces(
        &mut self,
        tokens: &FileTokens<'db>,
        anchor: Option<ItemToken<'db>>,
        namespaces: &[Name],
    ) {
        let (analysis, db) = (self.analysis, self.analysis.db);
        for binding in analysis.file_scope(tokens, anchor) {
            if !matches!(binding.kind, NameKind::MemberType | NameKind::MemberTemplate)
                && namespaces.contains(&binding.item.namespace(db))
                && !binding.name.text(db).starts_with("operator")
                && (self.wanted)(binding.name.text(db))
                && let Some(named) = analysis.named(binding)
            {
                self.add_named(named);
            }
        }
    }
}
