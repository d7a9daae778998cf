//! The names that are visible at a position, in source that is being typed.

use querk_sema::editor::{Meaning, Referent, facts, file_scope_meaning};
use querk_syntax::editor::{FileTokens, ItemToken};
use querk_syntax::{Declarer, ItemKind, Name, items, sym};

use crate::analysis::Analysis;
use crate::resolve::Named;

impl<'db> Analysis<'db> {
    /// The last token before `index` that reached an item.
    pub(crate) fn anchor(&self, tokens: &FileTokens<'db>, index: usize) -> Option<ItemToken<'db>> {
        let emitted = self.map.emitted(tokens.file, 0..index).into_iter();
        emitted.max_by_key(|&(_, in_file)| in_file).map(|(token, _)| token)
    }

    /// What the anchor's function has declared and is in scope just after it, innermost first.
    pub(crate) fn locals(&self, anchor: Option<ItemToken<'db>>) -> Vec<Named<'db>> {
        let Some(ItemToken { item, index }) = anchor else { return Vec::new() };
        if item.key(self.db).kind != ItemKind::Function && !self.is_cpp() {
            return Vec::new();
        }
        let tokens = &item.tokens(self.db)[..=index];
        let mentions = facts(self.db, item).mentions.iter().rev();
        let declared = mentions.filter(|it| it.is_declaration && it.token <= index);
        let visible = declared.filter(|it| match (it.referent, it.meaning) {
            (Referent::Local(..), Meaning::Field { .. }) => false,
            (Referent::Local(..), meaning) => is_in_scope(tokens, it.token, meaning),
            _ => false,
        });
        let named = visible.map(|it| Named {
            name: it.name,
            referent: it.referent,
            meaning: it.meaning,
            item: Some(item),
        });
        named.collect()
    }

    /// What the items up to the anchor's declare at file scope, nearest first.
    pub(crate) fn file_scope(
        &self,
        tokens: &FileTokens<'db>,
        anchor: Option<ItemToken<'db>>,
    ) -> impl Iterator<Item = Declarer<'db>> {
        let items = items(self.db, self.unit);
        let end = match anchor {
            Some(anchor) => {
                items.iter().rposition(|&item| item == anchor.item).map(|last| last + 1)
            }
            None => {
                let emitted = self.map.emitted(tokens.file, 0..tokens.count());
                emitted.first().and_then(|(first, _)| items.iter().position(|&it| it == first.item))
            }
        };
        items[..end.unwrap_or(items.len())].iter().rev().flat_map(|&item| {
            item.names(self.db).iter().map(move |&(name, kind)| Declarer { name, kind, item })
        })
    }

    pub(crate) fn named(&self, binding: Declarer<'db>) -> Option<Named<'db>> {
        let (referent, meaning) = file_scope_meaning(self.db, binding)?;
        Some(Named { name: binding.name, referent, meaning, item: Some(binding.item) })
    }
}

/// Whether the name that `tokens[declared]` declares is still in scope at the end of `tokens`.
/// Brackets decide, since the tree of a half-typed function does not say where its blocks end.
fn is_in_scope(tokens: &[Name], declared: usize, meaning: Meaning) -> bool {
    let (before, rest) = tokens.split_at(declared);
    match meaning {
        Meaning::Parameter { .. } => {
            after_group(rest, sym::L_PAREN, sym::R_PAREN).is_none_or(is_statement_open)
        }
        Meaning::Enumerator { .. } => {
            after_group(rest, sym::L_BRACE, sym::R_BRACE).is_none_or(is_block_open)
        }
        // A parameter of a template.
        _ if before.first() == Some(&sym::TEMPLATE) && !before.contains(&sym::L_BRACE) => true,
        _ if is_in_for_head(before) || is_in_parentheses(before) => {
            after_group(rest, sym::L_PAREN, sym::R_PAREN).is_none_or(is_statement_open)
        }
        _ => is_block_open(rest),
    }
}

/// What follows the first `close` that has no `open` in `tokens`.
fn after_group(tokens: &[Name], open: Name, close: Name) -> Option<&[Name]> {
    let mut depth = 0;
    let end = tokens.iter().position(|&name| {
        depth += i32::from(name == open) - i32::from(name == close);
        depth < 0
    })?;
    Some(&tokens[end + 1..])
}

fn is_block_open(tokens: &[Name]) -> bool {
    after_group(tokens, sym::L_BRACE, sym::R_BRACE).is_none()
}

/// Whether the statement that starts `tokens` goes on past their end.
fn is_statement_open(tokens: &[Name]) -> bool {
    let (mut braces, mut parentheses) = (0, 0);
    for (index, &name) in tokens.iter().enumerate() {
        match name {
            sym::L_BRACE => braces += 1,
            sym::R_BRACE => braces -= 1,
            sym::L_PAREN if braces == 0 => parentheses += 1,
            sym::R_PAREN if braces == 0 => parentheses -= 1,
            _ => {}
        }
        let may_end = matches!(name, sym::SEMICOLON | sym::R_BRACE) && parentheses <= 0;
        if braces < 0 || (may_end && braces == 0 && tokens.get(index + 1) != Some(&sym::ELSE)) {
            return false;
        }
    }
    true
}

fn is_in_for_head(before: &[Name]) -> bool {
    let boundary = |&name: &Name| matches!(name, sym::SEMICOLON | sym::L_BRACE | sym::R_BRACE);
    before.iter().rev().take_while(|name| !boundary(name)).any(|&name| name == sym::FOR)
}

fn is_in_parentheses(before: &[Name]) -> bool {
    let mut statement =
        before.iter().rev().take_while(|it| !matches!(**it, sym::L_BRACE | sym::R_BRACE));
    let mut closed = 0;
    statement.any(|&name| {
        closed += i32::from(name == sym::R_PAREN) - i32::from(name == sym::L_PAREN);
        closed < 0
    })
}
