//! The slips of someone typing.

use std::ops::Range;

use fastrand::Rng;

const STRAYS: [&str; 22] = [
    "{",
    "}",
    "(",
    ")",
    "[",
    ";",
    ",",
    "*",
    "=",
    "\"",
    "'",
    "/*",
    "//",
    "\\\n",
    "\n#if 0\n",
    "\n#endif\n",
    "\n#define ",
    "typedef",
    "struct",
    "kernel",
    "int",
    "return",
];

/// Words, and every other character but a space.
fn tokens(text: &str) -> Vec<Range<usize>> {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let mut tokens = Vec::new();
    let mut start = 0;
    for run in text.as_bytes().chunk_by(|&left, &right| is_word(left) && is_word(right)) {
        if !run[0].is_ascii_whitespace() {
            tokens.push(start..start + run.len());
        }
        start += run.len();
    }
    tokens
}

/// Changes ASCII text at one token. The same seed makes the same slip in the same text.
pub(super) fn damage(text: &mut String, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let tokens = tokens(text);
    let (Some(token), Some(other)) = (rng.choice(&tokens), rng.choice(&tokens)) else { return };
    let (range, replacement) = match rng.usize(..8) {
        0 | 1 => (token.clone(), String::new()),
        2 | 3 => (token.clone(), text[other.clone()].to_owned()),
        4 => (token.end..token.end, "x".to_owned()),
        5 => (token.start..text.len(), String::new()),
        _ => (token.start..token.start, format!("{} ", rng.choice(STRAYS).unwrap())),
    };
    text.replace_range(range, &replacement);
}
