//! Edits to preprocessed OpenCL C. They use none of querk's front end, which is being judged.

use std::ops::Range;

use anyhow::{Result, ensure};

struct Token<'a> {
    text: &'a str,
    start: usize,
}

struct Function<'a> {
    name: &'a str,
    /// Indices of tokens.
    tokens: Range<usize>,
}

pub(super) struct Mutant {
    pub(super) source: String,
    /// Where the barrier was.
    pub(super) line: usize,
    pub(super) column: usize,
}

/// Removes the functions that `kernel` cannot reach, so that any finding is about that kernel.
pub(super) fn isolate(source: &str, kernel: &str) -> Result<String> {
    let tokens = tokenize(source);
    let mut unreached = functions(&tokens);
    ensure!(unreached.iter().any(|it| it.name == kernel), "there is no kernel `{kernel}`");
    let mut names = vec![kernel];
    while let Some(name) = names.pop() {
        for function in unreached.extract_if(.., |it| it.name == name) {
            names.extend(tokens[function.tokens].iter().map(|token| token.text));
        }
    }
    let mut isolated = source.to_owned();
    for function in unreached.iter().rev() {
        let (first, last) = (&tokens[function.tokens.start], &tokens[function.tokens.end - 1]);
        isolated.replace_range(first.start..=last.start, "");
    }
    Ok(isolated.lines().filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect())
}

/// One for each call of `barrier`. Everything else keeps its line and column.
pub(super) fn without_each_barrier(source: &str) -> Vec<Mutant> {
    const NOTHING: &str = "(void)0";
    let tokens = tokenize(source);
    let calls = (1..tokens.len())
        .filter(|&index| (tokens[index - 1].text, tokens[index].text) == ("barrier", "("));
    let mutant = |open: usize| {
        let (start, end) = (tokens[open - 1].start, tokens[closing(&tokens, open)].start + 1);
        let (before, after) = (&source[..start], &source[end..]);
        let rest = source[start + NOTHING.len()..end].replace(|it| it != '\n', " ");
        Mutant {
            source: [before, NOTHING, &rest, after].concat(),
            line: before.matches('\n').count() + 1,
            column: before.chars().rev().take_while(|&it| it != '\n').count() + 1,
        }
    };
    calls.map(mutant).collect()
}

/// The definitions, in order.
fn functions<'a>(tokens: &[Token<'a>]) -> Vec<Function<'a>> {
    let mut functions = Vec::new();
    let (mut first, mut name, mut index) = (0, None, 0);
    while let Some(token) = tokens.get(index) {
        let previous = index.checked_sub(1).map_or("", |it| tokens[it].text);
        let end = if matches!(token.text, "(" | "{") { closing(tokens, index) } else { index } + 1;
        match (token.text, name) {
            ("(", None) if !matches!(previous, "__attribute__" | "=") => name = Some(previous),
            ("{", Some(defined)) if previous == ")" => {
                functions.push(Function { name: defined, tokens: first..end });
                (first, name) = (end, None);
            }
            (";", _) => (first, name) = (end, None),
            _ => {}
        }
        index = end;
    }
    functions
}

/// The index of the bracket that closes the one at `open`.
fn closing(tokens: &[Token<'_>], open: usize) -> usize {
    let mut depth = 0;
    let found = (open..tokens.len()).find(|&index| {
        match tokens[index].text {
            "(" | "{" => depth += 1,
            ")" | "}" => depth -= 1,
            _ => {}
        }
        depth == 0
    });
    found.unwrap_or(tokens.len() - 1)
}

/// Words, literals and single marks. Pragmas are left out.
fn tokenize(source: &str) -> Vec<Token<'_>> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let length = match first {
            '#' => rest.find('\n'),
            '"' | '\'' => literal_length(rest, first),
            _ if is_word(first) => rest.find(|it| !is_word(it)),
            _ => Some(first.len_utf8()),
        };
        let text = &rest[..length.unwrap_or(rest.len())];
        if first != '#' && !first.is_whitespace() {
            tokens.push(Token { text, start });
        }
        start += text.len();
    }
    tokens
}

fn literal_length(text: &str, quote: char) -> Option<usize> {
    let mut characters = text.char_indices().skip(1);
    loop {
        match characters.next()? {
            (_, '\\') => _ = characters.next(),
            (index, it) if it == quote => return Some(index + 1),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_barriers_that_a_kernel_reaches_are_deleted() {
        let source = r#"typedef struct { int barrier; } Pair;
#pragma OPENCL FP_CONTRACT OFF
kernel void other(void) { barrier(1); }
void wait(int c) { if (c) barrier((1) | 2); else printf("\"barrier(}"); }
__attribute__((reqd_work_group_size(4, 1, 1))) kernel void k(void) { barrier(1); wait(1); }
"#;
        let isolated = isolate(source, "k").unwrap();
        assert_eq!(isolated, source.replace("kernel void other(void) { barrier(1); }\n", ""));
        assert!(isolate(source, "absent").is_err());

        let [helper, kernel] = &without_each_barrier(&isolated)[..] else { panic!("not two") };
        assert_eq!(helper.source, isolated.replace("barrier((1) | 2)", "(void)0         "));
        assert_eq!(kernel.source, isolated.replace("barrier(1)", "(void)0   "));
        assert_eq!((helper.line, helper.column), (3, 27));
    }
}
