//! What cutting does for C++ alone: its keywords, its namespaces, and the host's functions.

use querk_base::{Db, Unit};

use super::sketch::{DeclarationSketch, group_end};
use super::{Cutter, Draft, ItemExtent, starts_function_definition};
use crate::item::{Item, ItemKind, NameKind, Pragmas};
use crate::lexer::lex_fragment;
use crate::location::Loc;
use crate::name::{Name, TokenClass, sym};
use crate::token::{Lexeme, Token};

/// Each namespace's name holds those of all around it.
pub(crate) const MAX_NAMESPACE_DEPTH: usize = 128;

fn namespace_depth(db: &dyn Db, namespace: Name) -> usize {
    namespace.text(db).split_terminator("::").count()
}

/// The full name of the namespace `name` in `outer`.
pub(crate) fn inner_namespace(db: &dyn Db, outer: Name, name: Name) -> Name {
    match outer {
        sym::EMPTY => name,
        _ => Name::new(db, &format!("{}::{}", outer.text(db), name.text(db))),
    }
}

/// Whether `names`, within `outer`, open a namespace that is past the limit.
pub(crate) fn opens_too_deep(db: &dyn Db, outer: Name, names: &[Name]) -> bool {
    let own = names.iter().filter(|name| name.is_identifier());
    matches!(names, [sym::NAMESPACE, .., sym::L_BRACE])
        && namespace_depth(db, outer) + own.count() > MAX_NAMESPACE_DEPTH
}

/// The names as C++ has them. An operator function's name becomes one word, and placemarkers
/// stand for its other tokens and for `[[attributes]]`.
pub(super) fn translate(db: &dyn Db, lexemes: &[Lexeme]) -> Vec<Name> {
    let mut names: Vec<Name> = lexemes.iter().map(|lexeme| lexeme.name().in_cpp()).collect();
    for index in 0..names.len() {
        let dropped = match names[index..] {
            [sym::OPERATOR, sym::L_PAREN, sym::R_PAREN, ..]
            | [sym::OPERATOR, sym::L_BRACKET, sym::R_BRACKET, ..] => index + 1..index + 3,
            [sym::OPERATOR, sign, ..] if sign.class() == TokenClass::Punctuation => {
                index + 1..index + 2
            }
            [sym::L_BRACKET, sym::L_BRACKET, ..] => {
                let attribute = index..group_end(&names, index).unwrap_or(index);
                // These stay, for the parser to refuse.
                let changes_layout = |word: &Name| {
                    matches!(
                        word.text(db).trim_matches('_'),
                        "no_unique_address" | "packed" | "aligned"
                    )
                };
                if names[attribute.clone()].iter().any(changes_layout) {
                    continue;
                }
                attribute
            }
            _ => continue,
        };
        if names[index] == sym::OPERATOR {
            let spelling: String = names[index..dropped.end].iter().map(|it| it.text(db)).collect();
            names[index] = Name::new(db, &spelling);
        }
        names[dropped].fill(sym::PLACEMARKER);
    }
    names
}

/// Finds the end of what starts `names`. There is no sketch for the braces of a namespace.
pub(super) fn measure(
    db: &dyn Db,
    names: &[Name],
    lexemes: &[Lexeme],
) -> (ItemExtent, Option<DeclarationSketch>) {
    let bracket_len = match *names {
        [sym::R_BRACE, ..] => Some(1),
        [sym::EXTERN, linkage, sym::L_BRACE, ..] if linkage.class() == TokenClass::String => {
            Some(3)
        }
        [sym::NAMESPACE, ..] | [sym::INLINE, sym::NAMESPACE, ..] => {
            let end = names.iter().position(|&it| matches!(it, sym::L_BRACE | sym::SEMICOLON));
            end.filter(|&end| names[end] == sym::L_BRACE).map(|end| end + 1)
        }
        _ => None,
    };
    if let Some(len) = bracket_len {
        return (ItemExtent { len, body: None, is_finished: true }, None);
    }

    let sketch = DeclarationSketch::of(db, names);
    let mut extent =
        ItemExtent { len: sketch.len, body: sketch.body, is_finished: sketch.is_finished };
    // A body that lacks a brace ends where the next function plainly starts.
    let starts_item = |&index: &usize| {
        lexemes[index].token.has(Token::COLUMN_ZERO)
            && (names[index] == sym::TEMPLATE
                || matches!(names[index..], [sym::EXTERN, it, ..] if it.class() == TokenClass::String)
                || (names[index].is_attribute_keyword()
                    && starts_function_definition(&lexemes[index..])))
    };
    if let Some(next) = sketch.body.and_then(|body| (body..sketch.len).find(starts_item)) {
        (extent.len, extent.is_finished) = (next, true);
    }
    (extent, Some(sketch))
}

impl Cutter {
    /// The item that these tokens make, if any, and the namespace that it is in.
    pub(super) fn cpp_draft(
        &mut self,
        db: &dyn Db,
        names: &[Name],
        lexemes: &[Lexeme],
        sketch: Option<DeclarationSketch>,
    ) -> Option<(Draft, Name)> {
        let namespace = self.namespaces.last().copied().unwrap_or(sym::EMPTY);
        let (kind, declared) = match sketch {
            None => (ItemKind::Declaration, self.open_or_close(db, names, namespace)?),
            Some(_) if names == [sym::SEMICOLON] => return None,
            Some(sketch) if sketch.body.is_none() => (ItemKind::Declaration, sketch.names),
            Some(sketch) if sketch.is_for_device => (ItemKind::Function, sketch.names),
            Some(sketch) => {
                let name = sketch.names.first().map_or(sym::EMPTY, |&(name, _)| name);
                let is_template = names[0] == sym::TEMPLATE;
                let template = is_template.then_some((name, NameKind::HostTemplate));
                (
                    ItemKind::Declaration,
                    [(name, NameKind::Host)].into_iter().chain(template).collect(),
                )
            }
        };
        let kept = names.iter().zip(lexemes).filter(|(name, _)| **name != sym::PLACEMARKER);
        let (tokens, locs) = kept.map(|(&name, lexeme)| (name, lexeme.loc)).unzip();
        Some((Draft { kind, names: declared, tokens, locs }, namespace))
    }

    /// Returns the namespaces that the tokens name, outermost first.
    fn open_or_close(
        &mut self,
        db: &dyn Db,
        names: &[Name],
        outer: Name,
    ) -> Option<Vec<(Name, NameKind)>> {
        if names == [sym::R_BRACE] {
            // A brace that closes nothing is an item, for the parser to refuse.
            return self.namespaces.pop().is_none().then(Vec::new);
        }
        // The parser refuses the first that is past the limit, and the others are dropped.
        let Some(room) = MAX_NAMESPACE_DEPTH.checked_sub(namespace_depth(db, outer)) else {
            self.namespaces.push(outer);
            return None;
        };
        let is_transparent = names[0] != sym::NAMESPACE;
        let path = names.iter().filter(|name| name.is_identifier()).take(room + 1);
        let mut inner = outer;
        for name in path.clone().filter(|_| !is_transparent) {
            inner = inner_namespace(db, inner, *name);
        }
        self.namespaces.push(inner);
        (names[0] != sym::EXTERN).then(|| path.map(|&name| (name, NameKind::Namespace)).collect())
    }

    /// An item for each `--instantiate`, after all others.
    pub(crate) fn requested_instances<'db>(
        &mut self,
        db: &'db dyn Db,
        unit: Unit,
    ) -> Vec<Item<'db>> {
        let requests = if self.is_cpp { &unit.language(db).instantiations[..] } else { &[] };
        let item = |request: &String| {
            let names = lex_fragment(db, request).into_iter().map(|token| token.name().in_cpp());
            let tokens: Vec<Name> = std::iter::once(sym::INSTANTIATE).chain(names).collect();
            let locs = vec![Loc::NONE; tokens.len()];
            let draft = Draft { kind: ItemKind::Declaration, names: Vec::new(), tokens, locs };
            self.item(db, unit, draft, sym::EMPTY, Pragmas::default())
        };
        requests.iter().map(item).collect()
    }
}
