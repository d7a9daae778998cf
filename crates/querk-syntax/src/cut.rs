//! Cuts preprocessed tokens into items, and finds the names that each declares, without parsing.
//!
//! No knowledge of typedefs is needed: at file scope, the first identifier of a declaration names
//! a type unless a type keyword came before it, and the next identifier is being declared.

pub(crate) mod cpp;
pub(crate) mod sketch;

use querk_base::{Db, Unit};
use rustc_hash::FxHashMap;

use crate::item::{Item, ItemKey, ItemKind, NameKind, Pragmas};
use crate::location::Loc;
use crate::name::{Name, sym};
use crate::preprocessor::{ItemBatch, Pragma};
use crate::token::{Lexeme, Token};

/// How far to look for the body of what may be a function's head.
pub(crate) const MAX_HEAD_TOKENS: usize = 2048;

/// What cutting carries over from the preamble to the rest of the unit.
#[derive(Clone, Default)]
pub(crate) struct Cutter {
    is_in_preamble: bool,
    is_cpp: bool,
    /// For each open namespace or `extern "C"` block, the namespace within it.
    namespaces: Vec<Name>,
    counts: FxHashMap<(ItemKind, Name), u32>,
    pragmas: Pragmas,
}

struct ItemExtent {
    len: usize,
    /// Where the body of a function starts.
    body: Option<usize>,
    /// The item ended before the tokens ran out.
    is_finished: bool,
}

/// An item that has no key yet.
struct Draft {
    kind: ItemKind,
    names: Vec<(Name, NameKind)>,
    tokens: Vec<Name>,
    locs: Vec<Loc>,
}

impl Cutter {
    pub(crate) fn for_preamble(is_cpp: bool) -> Cutter {
        Cutter { is_in_preamble: true, is_cpp, ..Cutter::default() }
    }

    /// A cutter that goes on where this one, the preamble's, has stopped.
    pub(crate) fn for_rest(&self) -> Cutter {
        Cutter { is_in_preamble: false, ..self.clone() }
    }

    /// Takes the items out of `batch`. Unless it `is_last`, an unfinished one stays in it.
    pub(crate) fn cut<'db>(
        &mut self,
        db: &'db dyn Db,
        unit: Unit,
        batch: &mut ItemBatch,
        is_last: bool,
    ) -> Vec<Item<'db>> {
        let lexemes = &batch.lexemes;
        let mut pragmas = &batch.pragmas[..];
        let mut items = Vec::new();
        let mut start = 0;
        let cpp_names = if self.is_cpp { cpp::translate(db, lexemes) } else { Vec::new() };
        while start < lexemes.len() {
            let (extent, sketch) = match self.is_cpp {
                true => cpp::measure(db, &cpp_names[start..], &lexemes[start..]),
                false => (measure(&lexemes[start..]), None),
            };
            if !is_last && !extent.is_finished {
                break;
            }
            let range = start..start + extent.len;
            start = range.end;
            let state = self.advance_pragmas(&mut pragmas, range.start, range.end, &extent);
            let lexemes = &lexemes[range.clone()];
            if self.is_cpp {
                let draft = self.cpp_draft(db, &cpp_names[range], lexemes, sketch);
                items
                    .extend(draft.map(|(draft, within)| self.item(db, unit, draft, within, state)));
                continue;
            }
            let tokens: Vec<Name> = lexemes.iter().map(|lexeme| lexeme.name()).collect();
            if tokens == [sym::SEMICOLON] {
                continue;
            }

            let names = declared_names(&tokens[..extent.body.unwrap_or(tokens.len())]);
            let kind =
                if extent.body.is_some() { ItemKind::Function } else { ItemKind::Declaration };
            let locs = lexemes.iter().map(|lexeme| lexeme.loc).collect();
            items.push(self.item(db, unit, Draft { kind, names, tokens, locs }, sym::EMPTY, state));
        }
        batch.pragmas =
            pragmas.iter().map(|&(index, pragma)| (index.saturating_sub(start), pragma)).collect();
        batch.lexemes.drain(..start);
        items
    }

    fn item<'db>(
        &mut self,
        db: &'db dyn Db,
        unit: Unit,
        Draft { kind, names, tokens, locs }: Draft,
        namespace: Name,
        pragmas: Pragmas,
    ) -> Item<'db> {
        let name = names.first().map_or(sym::EMPTY, |&(name, _)| name);
        let count = self.counts.entry((kind, name)).or_default();
        let key = ItemKey { kind, name, nth: *count };
        *count += 1;
        Item::new(db, unit, key, self.is_in_preamble, namespace, names, tokens, pragmas, locs)
    }

    /// Applies the pragmas before `end`, and returns the state for the item from `start`.
    fn advance_pragmas(
        &mut self,
        pragmas: &mut &[(usize, Pragma)],
        start: usize,
        end: usize,
        extent: &ItemExtent,
    ) -> Pragmas {
        let mut item = self.pragmas;
        while let Some((&(index, pragma), rest)) = pragmas.split_first()
            && index < end
        {
            *pragmas = rest;
            let is_inside = index > start;
            match pragma {
                // Inside a function it lasts to the end of its block.
                Pragma::FpContract(on) if is_inside && extent.body.is_some() => {
                    item.fp_contract &= on
                }
                Pragma::FpContract(on) => self.pragmas.fp_contract = on,
                Pragma::Fp16(on) => self.pragmas.fp16 = on,
                Pragma::Pack(alignment) => self.pragmas.pack = alignment,
                Pragma::Embedded(is_embedded) => self.pragmas.is_embedded = is_embedded,
            }
            if is_inside {
                item.fp16 |= self.pragmas.fp16;
                item.pack_changes |= item.pack != self.pragmas.pack;
            } else {
                item = self.pragmas;
            }
        }
        item
    }
}

/// Finds the end of the item that starts `lexemes`.
fn measure(lexemes: &[Lexeme]) -> ItemExtent {
    let (mut braces, mut parentheses) = (0usize, 0usize);
    let mut body = None;
    let mut has_initializer = false;
    let mut in_attribute = false;
    // The last token outside all brackets and attributes.
    let mut last = sym::END;
    // Just after the last `}` in column zero, where a function that lacks a brace likely ends.
    let mut likely_end = None;

    let mut rest = lexemes.iter().enumerate();
    // Within braces few tokens matter, and most tokens are within braces.
    let matters = |(_, lexeme): &(usize, &Lexeme)| {
        lexeme.token.has(Token::COLUMN_ZERO) || matches!(lexeme.name(), sym::L_BRACE | sym::R_BRACE)
    };
    while let Some((index, lexeme)) = if braces > 0 { rest.find(matters) } else { rest.next() } {
        let name = lexeme.name();
        let finished = |len| ItemExtent { len, body, is_finished: true };
        if lexeme.token.has(Token::COLUMN_ZERO) {
            let is_midway = braces + parentheses > 0
                || has_initializer
                || matches!(last, sym::R_BRACE | sym::R_PAREN);
            if is_midway && starts_function_definition(&lexemes[index..]) {
                return finished(likely_end.filter(|_| braces > 0).unwrap_or(index));
            }
            if name == sym::R_BRACE && body.is_some() {
                likely_end = likely_end.or(Some(index + 1));
            }
        }
        match name {
            sym::L_BRACE => {
                let follows_head = matches!(last, sym::R_PAREN | sym::R_BRACKET);
                if braces + parentheses == 0 && follows_head && !has_initializer {
                    body = Some(index);
                }
                braces += 1;
            }
            sym::R_BRACE if braces == 0 || (braces == 1 && body.is_some()) => {
                return finished(index + 1);
            }
            sym::R_BRACE => braces -= 1,
            _ if braces > 0 => continue,
            sym::SEMICOLON => return finished(index + 1),
            sym::L_PAREN => parentheses += 1,
            sym::R_PAREN => parentheses = parentheses.saturating_sub(1),
            sym::EQ if parentheses == 0 => has_initializer = true,
            _ => {}
        }
        if braces + parentheses == 0 {
            if !in_attribute && !name.is_attribute_keyword() {
                last = name;
            }
            in_attribute = name.is_attribute_keyword();
        }
    }
    ItemExtent { len: likely_end.unwrap_or(lexemes.len()), body, is_finished: false }
}

/// Whether the tokens read `type name(...) {`, which cannot stand inside another item.
fn starts_function_definition(lexemes: &[Lexeme]) -> bool {
    let mut names = lexemes.iter().take(MAX_HEAD_TOKENS).map(|lexeme| lexeme.name());
    let (mut words, mut has_parameters) = (0, false);
    while let Some(name) = names.next() {
        match name {
            _ if name.is_attribute_keyword() => skip_group(&mut names, 0),
            sym::L_BRACE => return has_parameters,
            _ if has_parameters => return false,
            sym::L_PAREN if words >= 2 => {
                skip_group(&mut names, 1);
                has_parameters = true;
            }
            sym::STAR if words > 0 => {}
            _ if name.is_identifier() || name.is_specifier_keyword() => words += 1,
            _ => return false,
        }
    }
    false
}

/// Consumes tokens until no bracket is open, given that `depth` already are.
fn skip_group(names: &mut impl Iterator<Item = Name>, mut depth: isize) {
    for name in names {
        depth += bracket_step(name);
        if depth <= 0 {
            return;
        }
    }
}

fn bracket_step(name: Name) -> isize {
    match name {
        sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => 1,
        sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => -1,
        _ => 0,
    }
}

type TokenStream<'a> = std::iter::Peekable<std::iter::Copied<std::slice::Iter<'a, Name>>>;

/// The declarators' names, then the tags and enumeration constants, of tokens that have no body.
fn declared_names(tokens: &[Name]) -> Vec<(Name, NameKind)> {
    let mut declared = Vec::new();
    if tokens.first() != Some(&sym::STATIC_ASSERT_C) {
        add_declarators(tokens, &mut declared);
    }
    let mut names = tokens.iter().copied().peekable();
    while let Some(keyword) = names.next() {
        if !matches!(keyword, sym::STRUCT | sym::UNION | sym::ENUM) {
            continue;
        }
        let tag = read_tag(&mut names);
        if names.next_if_eq(&sym::L_BRACE).is_some() {
            declared.extend(tag.map(|tag| (tag, NameKind::Tag)));
            if keyword == sym::ENUM {
                add_enumerators(&mut names, &mut declared);
            }
        }
    }
    declared
}

fn read_tag(names: &mut TokenStream<'_>) -> Option<Name> {
    while names.next_if(|name| name.is_attribute_keyword()).is_some() {
        skip_group(names, 0);
    }
    names.next_if(|name| name.is_identifier())
}

fn add_enumerators(names: &mut TokenStream<'_>, declared: &mut Vec<(Name, NameKind)>) {
    let (mut depth, mut expects_name) = (0, true);
    for name in names {
        if expects_name && name.is_identifier() {
            declared.push((name, NameKind::Value));
        }
        depth += bracket_step(name);
        expects_name = depth == 0 && name == sym::COMMA;
        if depth < 0 {
            return;
        }
    }
}

fn add_declarators(tokens: &[Name], declared: &mut Vec<(Name, NameKind)>) {
    let mut names = tokens.iter().copied().peekable();
    let mut kind = NameKind::Value;
    let (mut has_type, mut expects_name, mut depth) = (false, true, 0);
    while let Some(name) = names.next() {
        depth += bracket_step(name);
        match name {
            sym::COMMA if depth == 0 => expects_name = true,
            _ if !expects_name => {}
            sym::TYPEDEF => kind = NameKind::Type,
            sym::STRUCT | sym::UNION | sym::ENUM => {
                has_type = true;
                read_tag(&mut names);
                if names.peek() == Some(&sym::L_BRACE) {
                    skip_group(&mut names, 0);
                }
            }
            _ if name.is_attribute_keyword() || name == sym::ALIGNAS_C => skip_group(&mut names, 0),
            _ if name.is_typeof_keyword() => {
                has_type = true;
                skip_group(&mut names, 0);
            }
            _ if name.is_identifier() && has_type => {
                declared.push((name, kind));
                expects_name = false;
            }
            _ => has_type |= name.is_identifier() || name.is_primitive_keyword(),
        }
    }
}
