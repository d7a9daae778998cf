//! Every occurrence of one thing, in several units.

use querk_base::{SourceFile, Span};
use querk_sema::editor::{Mention, Referent, facts};
use querk_syntax::editor::{FileToken, FileTokens, ItemToken};
use querk_syntax::{Item, Name, included_files, items, sym};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analysis;
use crate::macros::Define;
use crate::resolve::{CursorTarget, Named};

#[derive(Clone, Copy)]
pub(crate) struct Occurrence {
    pub(crate) span: Span,
    pub(crate) is_declaration: bool,
    /// False if the span is only the use of a macro that makes the name.
    pub(crate) is_spelled: bool,
}

/// The target belongs to the first unit. The result is in order of path and offset.
pub(crate) fn occurrences<'db>(
    units: &[Analysis<'db>],
    target: &CursorTarget<'db>,
) -> Vec<Occurrence> {
    let db = units[0].db;
    let mut found = match target {
        CursorTarget::Named(named) => of_named(units, named),
        CursorTarget::Guess(named) => of_named(units, &[*named]),
        CursorTarget::Macro { name, .. } => of_macro(units, *name),
        CursorTarget::MacroParameter { name, define } => {
            let tokens = units[0].tokens(define.name.file);
            let occurrence = |index| Occurrence {
                span: tokens.token(index).span(db),
                is_declaration: index < define.body.start,
                is_spelled: true,
            };
            define.find(&tokens, *name).map(occurrence).collect()
        }
        CursorTarget::Header(_) => Vec::new(),
    };
    found.sort_by_key(|it| (it.span.file.path(db), it.span.range.start(), !it.is_declaration));
    found.dedup_by_key(|it| it.span);
    found
}

/// Two things are the same if one token declares both. That joins the units that share a header,
/// and the variables that each expansion of a macro declares.
fn of_named<'db>(units: &[Analysis<'db>], named: &[Named<'db>]) -> Vec<Occurrence> {
    let name = named[0].name;
    let local = units[0].plain_local(named);
    let mentions: Vec<(usize, Referent, Occurrence)> = (0..units.len())
        .flat_map(|unit| units[unit].candidates(name, local).into_iter().map(move |it| (unit, it)))
        .flat_map(|(unit, item)| {
            let mentions = units[unit].mentions_of(item, name);
            mentions.map(move |(mention, occurrence)| (unit, mention.referent, occurrence))
        })
        .collect();

    let mut selected: FxHashSet<_> = named.iter().map(|it| (0, it.referent)).collect();
    if named[0].referent == Referent::Language(name) {
        selected.extend((0..units.len()).map(|unit| (unit, named[0].referent)));
    }
    let declarations = || mentions.iter().filter(|(.., occurrence)| occurrence.is_declaration);
    loop {
        let known = selected.len();
        let chosen = declarations().filter(|&&(unit, it, _)| selected.contains(&(unit, it)));
        let spans: FxHashSet<Span> = chosen.map(|(.., occurrence)| occurrence.span).collect();
        let joined = declarations().filter(|(.., occurrence)| spans.contains(&occurrence.span));
        selected.extend(joined.map(|&(unit, referent, _)| (unit, referent)));
        if selected.len() == known {
            break;
        }
    }
    let chosen = mentions.iter().filter(|&&(unit, it, _)| selected.contains(&(unit, it)));
    let mut found: Vec<Occurrence> = chosen.map(|&(.., occurrence)| occurrence).collect();

    // What one unit skips, another may have checked.
    let checked: FxHashSet<Span> =
        mentions.iter().map(|(.., occurrence)| occurrence.span).collect();
    for (ordinal, unit) in units.iter().enumerate() {
        let files = local.map_or_else(|| included_files(unit.db, unit.unit), |it| vec![it.file]);
        let is_selected = |referent| selected.contains(&(ordinal, referent));
        let spans = files
            .into_iter()
            .flat_map(|file| unit.unchecked_uses(file, name, &checked, is_selected));
        found.extend(spans.map(|span| Occurrence {
            span,
            is_declaration: false,
            is_spelled: true,
        }));
    }
    found
}

/// A macro goes by its name alone, so all its definitions count, in skipped regions too.
fn of_macro(units: &[Analysis<'_>], name: Name) -> Vec<Occurrence> {
    let definitions = |unit: &Analysis<'_>| -> Vec<FileToken> {
        let definitions = unit.directives().definitions().filter(|&(it, _)| it == name);
        definitions.map(|(_, token)| token).collect()
    };
    let wanted = definitions(&units[0]);
    let mut found = Vec::new();
    for unit in units {
        let files = included_files(unit.db, unit.unit);
        let is_shared = match &wanted[..] {
            [] => definitions(unit).is_empty(),
            _ => wanted.iter().any(|token| files.contains(&token.file)),
        };
        for tokens in files.into_iter().filter(|_| is_shared).map(|file| unit.tokens(file)) {
            let indices = (0..tokens.count()).filter(|&index| tokens.name(index) == name);
            let spelled = indices.filter(|&index| unit.may_be_macro(&tokens, index));
            found.extend(spelled.map(|index| Occurrence {
                span: tokens.token(index).span(unit.db),
                is_declaration:
                    Define::around(&tokens, index).is_some_and(|it| it.name.index == index),
                is_spelled: true,
            }));
            let mentions = unit.directives().mentions_in(tokens.file);
            let made = mentions.filter(|it| it.name == name && tokens.name(it.token.index) != name);
            found.extend(made.map(|mention| Occurrence {
                span: mention.token.span(unit.db),
                is_declaration: false,
                is_spelled: false,
            }));
        }
    }
    found
}

impl<'db> Analysis<'db> {
    /// The declaration of a local that no macro's body declares. Few items can mention that.
    fn plain_local(&self, named: &[Named<'db>]) -> Option<FileToken> {
        let [Named { referent: Referent::Local(_, index), item: Some(item), .. }] = *named else {
            return None;
        };
        let token = ItemToken { item, index };
        self.map.spelled(token).filter(|&spelled| Some(spelled) == self.map.written(token))
    }

    /// The first place where `name` may mean something other than querk takes it for.
    pub(crate) fn unsure_use(&self, name: Name) -> Option<Span> {
        self.candidates(name, None).into_iter().find_map(|item| {
            let mut unsure = facts(self.db, item).unsure.iter();
            let &index = unsure.find(|&&index| item.tokens(self.db)[index] == name)?;
            self.span(ItemToken { item, index })
        })
    }

    pub(crate) fn candidates(&self, name: Name, local: Option<FileToken>) -> Vec<Item<'db>> {
        let mut items: Vec<Item<'db>> = match local {
            Some(local) => self.map.copies(local).into_iter().map(|copy| copy.item).collect(),
            None => items(self.db, self.unit).to_vec(),
        };
        items.dedup();
        items.retain(|item| {
            !item.pragmas(self.db).is_embedded && item.tokens(self.db).contains(&name)
        });
        items
    }

    pub(crate) fn mentions_of(
        &self,
        item: Item<'db>,
        name: Name,
    ) -> impl Iterator<Item = (&'db Mention, Occurrence)> {
        let mentions = facts(self.db, item).mentions.iter().filter(move |it| it.name == name);
        mentions.filter_map(move |mention| {
            let token = ItemToken { item, index: mention.token };
            let is_spelled = self.map.spelled(token).is_some();
            let is_declaration = mention.is_declaration;
            Some((mention, Occurrence { span: self.span(token)?, is_declaration, is_spelled }))
        })
    }

    /// The names in skipped regions and dropped arguments that would mean what is wanted if they
    /// were compiled. That leaves out members, which have no type to go by.
    fn unchecked_uses(
        &self,
        file: SourceFile,
        name: Name,
        checked: &FxHashSet<Span>,
        is_wanted: impl Fn(Referent) -> bool,
    ) -> Vec<Span> {
        let (tokens, directives) = (self.tokens(file), self.directives());
        let dropped = directives.dropped(file).map(|index| index..index + 1);
        let mut spans = Vec::new();
        for run in directives.inactive(file).into_iter().chain(dropped) {
            // A lookup is slow, and within a run only the token before the name changes its answer.
            let mut answers = FxHashMap::default();
            for index in run.filter(|&index| tokens.name(index) == name) {
                let span = tokens.token(index).span(self.db);
                let is_code = match Define::around(&tokens, index) {
                    Some(define) => {
                        define.body.contains(&index) && define.parameter(&tokens, name).is_none()
                    }
                    None => tokens.directive_around(index).is_none(),
                };
                let look_up =
                    || self.guess(&tokens, index).is_some_and(|it| is_wanted(it.referent));
                if is_code
                    && !checked.contains(&span)
                    && *answers.entry(tokens.name_before(index)).or_insert_with(look_up)
                {
                    spans.push(span);
                }
            }
        }
        spans
    }

    /// Whether a token that has a macro's name is that macro, or would be if it were reached.
    fn may_be_macro(&self, tokens: &FileTokens<'db>, index: usize) -> bool {
        let token = tokens.token(index);
        if self.directives().mentions_at(token).next().is_some() {
            return true;
        }
        let keyword =
            tokens.directive_around(index).map(|line| tokens.name(line.start).text(self.db));
        let define = Define::around(tokens, index);
        let is_parameter =
            define.is_some_and(|it| it.parameter(tokens, tokens.name(index)).is_some());
        let is_pasted =
            [tokens.name_before(index), tokens.name(index + 1)].contains(&sym::HASH_HASH);
        !matches!(keyword, Some("include" | "include_next" | "error" | "warning"))
            && tokens.name_before(index) != sym::DIRECTIVE
            && !is_parameter
            && !is_pasted
            && self.map.copies(token).is_empty()
    }
}
