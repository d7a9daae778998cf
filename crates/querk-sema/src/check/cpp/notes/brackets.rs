//! Matching brackets among tokens that have not been parsed. `<` and `>` are matched only outside
//! parentheses.

use querk_syntax::{Name, sym};

/// Lists of template arguments are far shorter, and a comparison must not cost a search of its item.
const MAX_ANGLED_TOKENS: usize = 256;

/// How many brackets the token opens, or less than zero for those that it closes.
fn opened(name: Name) -> i32 {
    match name {
        sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => 1,
        sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => -1,
        _ => 0,
    }
}

fn opened_angles(name: Name) -> i32 {
    match name {
        sym::LT => 1,
        sym::GT => -1,
        sym::SHR => -2,
        _ => 0,
    }
}

/// How far along `tokens`, which may run backwards, the partner of the first is.
fn distance_to_partner(tokens: impl Iterator<Item = Name>) -> Option<usize> {
    let mut tokens = tokens.take_while(|&it| it != sym::SEMICOLON).peekable();
    let is_angle = opened_angles(*tokens.peek()?) != 0;
    let (mut brackets, mut angles) = (0, 0);
    tokens.take(if is_angle { MAX_ANGLED_TOKENS } else { usize::MAX }).position(|name| {
        brackets += opened(name);
        angles += if is_angle && brackets == 0 { opened_angles(name) } else { 0 };
        brackets == 0 && angles == 0
    })
}

/// The token before the bracket that `tokens[close]` closes.
pub(super) fn before_group(tokens: &[Name], close: usize) -> Option<usize> {
    (close - distance_to_partner(tokens[..=close].iter().rev().copied())?).checked_sub(1)
}

pub(super) fn after_template_arguments(tokens: &[Name], open: usize) -> usize {
    open + distance_to_partner(tokens[open..].iter().copied()).unwrap_or(0) + 1
}

/// None unless a whole list of arguments starts here, or if a comma in it may be a template's.
pub(super) fn argument_count(tokens: &[Name], open: usize) -> Option<usize> {
    let rest = tokens.get(open..).filter(|rest| rest.first() == Some(&sym::L_PAREN))?;
    let arguments = &rest[1..distance_to_partner(rest.iter().copied())?];
    let (mut depth, mut commas) = (0, 0);
    for &name in arguments {
        depth += opened(name);
        match name {
            sym::COMMA if depth == 0 => commas += 1,
            sym::LT | sym::ELLIPSIS if depth == 0 => return None,
            _ => {}
        }
    }
    Some(commas + usize::from(!arguments.is_empty()))
}
