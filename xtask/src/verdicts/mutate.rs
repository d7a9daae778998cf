//! One small change to a kernel's source, of a kind that often makes it invalid OpenCL C.

use std::ops::Range;

use fastrand::Rng;

const SPACES: &[&str] = &["global", "local", "constant", "private", ""];
const ACCESSES: &[&str] = &["read_only", "write_only", "read_write", ""];
const SPECIFIERS: &[&str] = &[
    "global",
    "local",
    "constant",
    "private",
    "const",
    "volatile",
    "static",
    "extern",
    "kernel",
    "read_only",
    "restrict",
    "unsigned",
];
const SCALARS: &[&str] =
    &["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"];
const TYPES: &[&str] = &[
    "bool",
    "void",
    "half",
    "uchar",
    "int",
    "ulong",
    "size_t",
    "float",
    "double",
    "int2",
    "uint4",
    "char16",
    "float2",
    "float3",
    "float4",
    "double4",
    "float8",
    "event_t",
    "sampler_t",
    "image2d_t",
    "image3d_t",
    "int *",
    "global float *",
    "local int *",
    "constant float4 *",
];
const SWIZZLES: &[&str] = &[
    "x", "z", "w", "xy", "xx", "zyx", "xyzw", "xyzwx", "xg", "rgb", "s0", "s4", "s01", "sF", "s0x",
    "lo", "odd", "hi.hi", "q",
];
const OPERATORS: &[&str] = &[
    "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "&&", "||", "<", "<=", "==", "!=", "=",
    "+=", "*=", "%=", "|=", ">>=",
];
const PREFIXES: &[&str] = &["&", "*", "!", "~", "-", "++", "sizeof "];
const VALUES: &[&str] = &[
    "0",
    "-1",
    "1.5f",
    "2.0",
    "1ul",
    "true",
    "\"text\"",
    "(int2)(1)",
    "(float4)(1, 2)",
    "(float4)(0)",
    "(void *)0",
];
const PARAMETERS: &[&str] = &[
    "bool",
    "half",
    "size_t",
    "ptrdiff_t",
    "event_t",
    "int *",
    "private int *",
    "global int **",
    "global int *global *",
    "global int",
    "local float",
    "global bool *",
    "image2d_t *",
    "global image2d_t",
    "write_only int",
    "struct { bool b; }",
    "struct { global int *p; }",
    "struct { size_t n; }",
    "constant sampler_t",
    "float3",
    "global void *",
];

pub(super) struct Mutant {
    pub(super) source: String,
    /// For people.
    pub(super) change: String,
}

/// A token and those on either side of it.
#[derive(Clone, Copy)]
struct Site<'a> {
    before: &'a str,
    text: &'a str,
    after: &'a str,
    /// A name from the same part of the file.
    neighbour: &'a str,
    opens_kernel_parameters: bool,
}

/// Gives what replaces the token, if the mutation applies there.
type Mutation = fn(Site<'_>, &mut Rng) -> Option<String>;

const MUTATIONS: &[Mutation] = &[
    |site, random| swap(site, SPACES, random),
    |site, random| swap(site, ACCESSES, random),
    |site, random| swap(site, OPERATORS, random),
    |site, random| is_type(site.text).then(|| pick(TYPES, random)),
    |site, random| {
        is_type(site.text).then(|| format!("{} {}", pick(SPECIFIERS, random), site.text))
    },
    |site, random| (site.before == ".").then(|| pick(SWIZZLES, random)),
    |site, random| {
        (site.is_operand() && is_name(site.text))
            .then(|| format!("{}.{}", site.text, pick(SWIZZLES, random)))
    },
    |site, random| site.is_operand().then(|| format!("({}){}", pick(TYPES, random), site.text)),
    |site, random| site.is_operand().then(|| format!(" {}{}", pick(PREFIXES, random), site.text)),
    |site, random| site.is_operand().then(|| pick(VALUES, random)),
    |site, _| site.is_operand().then(|| site.neighbour.to_owned()),
    |site, random| {
        site.opens_kernel_parameters.then(|| format!("({} added, ", pick(PARAMETERS, random)))
    },
    |site, _| (site.before == "," && site.after == ")").then(|| format!("{0}, {0}", site.text)),
    |site, random| {
        let is_index = site.text == "[" && is_name(site.before);
        is_index.then(|| format!("[{}][", pick(VALUES, random)))
    },
];

fn pick(choices: &[&str], random: &mut Rng) -> String {
    choices[random.usize(..choices.len())].to_owned()
}

fn swap(site: Site<'_>, choices: &[&str], random: &mut Rng) -> Option<String> {
    let own = site.text.trim_start_matches("__");
    choices.contains(&own).then(|| pick(choices, random)).filter(|other| other != own)
}

fn is_type(text: &str) -> bool {
    SCALARS.contains(&text.trim_end_matches(|last: char| last.is_ascii_digit()))
}

fn is_name(text: &str) -> bool {
    let is_keyword = is_type(text) || SPECIFIERS.contains(&text.trim_start_matches("__"));
    text.starts_with(|first: char| first.is_ascii_alphabetic()) && !is_keyword
}

impl Site<'_> {
    fn is_operand(self) -> bool {
        let is_value = is_name(self.text) || self.text.starts_with(|it: char| it.is_ascii_digit());
        let follows_operator = OPERATORS.contains(&self.before) && self.before != "*"
            || matches!(self.before, "(" | "," | "[" | "?" | "return");
        is_value && follows_operator && self.after != "(" && !is_name(self.after)
    }
}

/// The tokens outside comments, strings and directives. It need not be exact.
fn tokens(source: &str) -> Vec<Range<usize>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let through = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
        let run = |belongs: fn(char) -> bool| rest.find(|it| !belongs(it)).unwrap_or(rest.len());
        let (len, is_kept) = match first {
            '/' if rest.starts_with("/*") => (through("*/"), false),
            '/' if rest.starts_with("//") => (through("\n"), false),
            '#' => (through("\n"), false),
            '"' => (through("\""), false),
            '0'..='9' => (run(|it| it.is_ascii_alphanumeric() || it == '.'), true),
            'a'..='z' | 'A'..='Z' | '_' => {
                (run(|it| it.is_ascii_alphanumeric() || it == '_'), true)
            }
            '+' | '-' | '<' | '>' | '=' | '!' | '&' | '|' => {
                (run(|it| "+-<>=!&|".contains(it)), true)
            }
            _ => (first.len_utf8(), first.is_ascii_punctuation()),
        };
        tokens.extend(is_kept.then_some(start..start + len));
        start += len;
    }
    tokens
}

/// The source stays as it is if it has nothing to change.
pub(super) fn mutate(source: &str, random: &mut Rng) -> Mutant {
    let tokens = tokens(source);
    let text = |index: usize| tokens.get(index).map_or("", |range| &source[range.clone()]);
    let site = |index: usize, random: &mut Rng| {
        let nearby = (index.saturating_sub(60)..index).map(text).filter(|it| is_name(it));
        Site {
            before: text(index.wrapping_sub(1)),
            text: text(index),
            after: text(index + 1),
            neighbour: random.choice(nearby.collect::<Vec<_>>()).unwrap_or("missing"),
            opens_kernel_parameters: text(index) == "("
                && text(index.wrapping_sub(3)).ends_with("kernel"),
        }
    };
    let (mut mutations, mut indices) = (MUTATIONS.to_vec(), Vec::from_iter(0..tokens.len()));
    random.shuffle(&mut mutations);
    random.shuffle(&mut indices);
    let mut attempts =
        mutations.iter().flat_map(|it| indices.iter().map(move |&index| (it, index)));
    let found = attempts
        .find_map(|(mutation, index)| Some((index, mutation(site(index, random), random)?)));
    let Some((index, new)) = found else {
        return Mutant { source: source.to_owned(), change: "unchanged".to_owned() };
    };

    let (before, after) = (&source[..tokens[index].start], &source[tokens[index].end..]);
    let (start, end) =
        (before.rsplit('\n').next().unwrap_or_default(), after.lines().next().unwrap_or_default());
    let line = before.matches('\n').count() + 1;
    let change = format!(
        "line {line}, where `{}` became `{new}`: {}{new}{end}",
        text(index),
        start.trim_start()
    );
    Mutant { source: format!("{before}{new}{after}"), change }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_decides_a_change_outside_comments_and_directives() {
        let head = "#define N 4\n/* global int x; */\n";
        let source = format!("{head}kernel void k(global float4 *p) {{ p[N].x = min(1, 2); }}");
        let mutants = |seed| mutate(&source, &mut Rng::with_seed(seed)).source;
        let distinct: std::collections::BTreeSet<String> = (0..50).map(mutants).collect();
        assert!(distinct.len() > 30 && distinct.iter().all(|it| it.starts_with(head)));
        assert_eq!(mutants(7), mutants(7));
    }
}
