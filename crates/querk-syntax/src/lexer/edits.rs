//! Lexes only the lines in which a buffer differs from the one that the database lexed before it.
//!
//! No token depends on a later line, and at a line's first token the lexer has no state but that
//! token's flags. The result is thus the same whichever buffer came before.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use querk_base::Db;

use super::{FRESH_LINE, Tokens, lex};
use crate::name::sym;
use crate::token::Token;

/// A database remembers one buffer, since people type in one at a time.
type LatestBuffer = Mutex<Option<Lexed>>;

pub(super) type TokenRanges = Arc<Vec<Range<u32>>>;

/// The tokens of a text without splices, and their places.
pub(super) fn lex_buffer(db: &dyn Db, text: &str) -> (Tokens, TokenRanges) {
    let latest: &LatestBuffer = db.tables().latest_buffer.get();
    let latest = || latest.lock().unwrap_or_else(PoisonError::into_inner);
    let previous = latest().take();
    let lexed = previous.and_then(|it| it.edited(db, text)).unwrap_or_else(|| Lexed::new(db, text));
    let result = (lexed.tokens.clone(), lexed.ranges.clone());
    *latest() = Some(lexed);
    result
}

#[derive(Clone, Debug, PartialEq)]
struct Lexed {
    text: String,
    tokens: Tokens,
    ranges: TokenRanges,
}

impl Lexed {
    fn new(db: &dyn Db, text: &str) -> Lexed {
        let (tokens, ranges) = lex_part(db, text, 0..text.len(), FRESH_LINE);
        Lexed { text: text.to_owned(), tokens: tokens.into(), ranges: ranges.into() }
    }

    /// `None` if the edit reaches further than its own lines, as an opened comment does.
    fn edited(mut self, db: &dyn Db, text: &str) -> Option<Lexed> {
        let changed = changed_part(&self.text, text);
        let growth = text.len().wrapping_sub(self.text.len());
        let moved = |offset: u32| offset.wrapping_add(growth as u32);
        let position = |offset| self.ranges.partition_point(|it| (it.start as usize) < offset);
        let starts_line = |&at: &usize| {
            self.tokens[at].has(Token::LINE_START) && self.tokens[at].name() != sym::OPEN_COMMENT
        };
        let first = (0..position(changed.start)).rfind(starts_line)?;
        let next = (position(changed.end)..self.tokens.len()).find(starts_line);

        let end = next.map_or(text.len(), |next| moved(self.ranges[next].end) as usize);
        let part = self.ranges[first].start as usize..end;
        let (mut tokens, mut ranges) = lex_part(db, text, part, self.tokens[first].layout());
        if let Some(next) = next {
            // The next line's first token must have come out as it was.
            let range = moved(self.ranges[next].start)..moved(self.ranges[next].end);
            let again = ranges.iter().position(|it| *it == range);
            let count = again.filter(|&at| tokens[at] == self.tokens[next])?;
            tokens.truncate(count);
            ranges.truncate(count);
        }

        let kept = next.unwrap_or(self.tokens.len());
        let tokens = [&self.tokens[..first], &tokens, &self.tokens[kept..]].concat();
        let mut all_ranges = Vec::with_capacity(tokens.len());
        all_ranges.extend_from_slice(&self.ranges[..first]);
        all_ranges.extend(ranges);
        all_ranges.extend(self.ranges[kept..].iter().map(|it| moved(it.start)..moved(it.end)));
        text.clone_into(&mut self.text);
        Some(Lexed { text: self.text, tokens: tokens.into(), ranges: all_ranges.into() })
    }
}

fn lex_part(
    db: &dyn Db,
    text: &str,
    part: Range<usize>,
    flags: u32,
) -> (Vec<Token>, Vec<Range<u32>>) {
    let (start, capacity) = (part.start, part.len() / 4);
    let (mut tokens, mut ranges) = (Vec::with_capacity(capacity), Vec::with_capacity(capacity));
    lex(db, &text[part], flags, |token, range| {
        tokens.push(token);
        ranges.push((start + range.start) as u32..(start + range.end) as u32);
    });
    (tokens, ranges)
}

/// What is left of `old` without the start and the end that it shares with `new`.
fn changed_part(old: &str, new: &str) -> Range<usize> {
    /// Slices are compared much faster than single bytes.
    const STEP: usize = 256;
    let (before, after) = (old.as_bytes(), new.as_bytes());
    let equal = |(old, new): &(&[u8], &[u8])| old == new;
    let same = |(old, new): &(&u8, &u8)| old == new;

    let start = STEP * before.chunks_exact(STEP).zip(after.chunks(STEP)).take_while(equal).count();
    let start = start + before[start..].iter().zip(&after[start..]).take_while(same).count();
    let (before, after) = (&before[start..], &after[start..]);
    let kept = STEP * before.rchunks_exact(STEP).zip(after.rchunks(STEP)).take_while(equal).count();
    let rest = before[..before.len() - kept].iter().rev();
    let kept = kept + rest.zip(after[..after.len() - kept].iter().rev()).take_while(same).count();
    old.floor_char_boundary(start)..old.len() - kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edited_buffer_has_the_tokens_of_a_new_one() {
        const PIECES: [&str; 26] = [
            "\n", "\n", "\n", "\r\n", "\r", " ", "  ", "a", "name", "1", ".", "e+", "#", "%:", "/",
            "*", "/*", "*/", "//", "\"", "'", "\\", "é", "\u{feff}", "R\"(", ")\"",
        ];
        let db = &querk_base::BaseDatabase::default();
        let mut random = fastrand::Rng::with_seed(0);
        let mut reused = 0;
        for round in 0..300 {
            let mut pieces: Vec<_> = (0..round * 2).filter_map(|_| random.choice(PIECES)).collect();
            let mut lexed = Lexed::new(db, &pieces.concat());
            for _ in 0..30 {
                let start = random.usize(..=pieces.len());
                let end = pieces.len().min(start + random.usize(..3));
                let count = random.usize(..3);
                pieces.splice(start..end, (0..count).filter_map(|_| random.choice(PIECES)));
                let fresh = Lexed::new(db, &pieces.concat());
                if let Some(edited) = lexed.clone().edited(db, &fresh.text) {
                    assert_eq!(edited, fresh, "after {:?}", lexed.text);
                    reused += 1;
                }
                lexed = fresh;
            }
        }
        assert!(reused > 5_000, "only {reused} edits were lexed alone");
    }
}
