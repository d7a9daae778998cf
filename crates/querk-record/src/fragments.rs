//! Finds a file's text within a source that a host put together.
//!
//! Hosts strip comments and indentation, and join files, and users edit them. So both are reduced to
//! their lines of code, the longest run that they share is taken, and that is extended to either side.

use std::ops::Range;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// Of a file's code, the share that a source must have for the two to be the same.
const LEAST_SHARE: f64 = 0.6;
/// The most lines that an edit may have taken out of the file in one place.
const MOST_DELETED: usize = 64;
/// After an edit, a run must have this many bytes of code, or it may be any `}` or `#endif`.
const LEAST_DISTANT_RUN: usize = 16;

/// A line that holds code.
#[derive(Clone)]
struct Line {
    /// Of its code without blanks or comments.
    hash: u64,
    weight: usize,
    /// From its first byte of code to its last.
    bytes: Range<usize>,
    /// It ends a declaration or a directive, outside all braces.
    ends_item: bool,
}

pub(crate) struct CodeLines {
    lines: Vec<Line>,
    by_hash: FxHashMap<u64, Vec<usize>>,
}

/// Lines that are equal in the file and in the source.
#[derive(Clone, Copy)]
struct Run {
    in_file: usize,
    in_source: usize,
    len: usize,
    weight: usize,
}

pub(crate) struct Match {
    /// Of the source.
    pub(crate) bytes: Range<usize>,
    /// The bytes of code that the two share.
    pub(crate) weight: usize,
    /// The source has all of the file's code, with nothing else in between.
    pub(crate) is_whole: bool,
}

/// The bytes of each line that are neither blanks nor comments, with their offsets.
fn code_of(text: &str) -> Vec<Vec<(usize, u8)>> {
    let (bytes, mut lines) = (text.as_bytes(), vec![Vec::new()]);
    let (mut at, mut in_string) = (text.len() - text.trim_start_matches('\u{feff}').len(), false);
    while let Some(&byte) = bytes.get(at) {
        let rest = &bytes[at..];
        let until = |end: &[u8]| rest.windows(end.len()).position(|it| it == end);
        at += match rest {
            [b'\n' | b'\r', ..] => {
                lines.push(Vec::new());
                in_string = false;
                1
            }
            [b'/', b'/', ..] if !in_string => until(b"\n").unwrap_or(rest.len()),
            [b'/', b'*', ..] if !in_string => until(b"*/").map_or(rest.len(), |len| len + 2),
            // The ends of a raw string of C++, in which the host's compiler finds the file.
            [b'R', b'"', b'(', ..] if !in_string => 3,
            [b')', b'"', ..] if !in_string => 2,
            _ if byte.is_ascii_whitespace() => 1,
            _ => {
                in_string ^= byte == b'"';
                lines.last_mut().expect("there is a line").push((at, byte));
                1
            }
        };
    }
    lines.retain(|line| !line.is_empty());
    lines
}

impl CodeLines {
    pub(crate) fn of(text: &str) -> CodeLines {
        let mut all = CodeLines { lines: Vec::new(), by_hash: FxHashMap::default() };
        let (mut depth, mut in_directive) = (0usize, false);
        for line in code_of(text) {
            let (code, end) = (Vec::from_iter(line.iter().map(|it| it.1)), line[line.len() - 1]);
            in_directive |= code[0] == b'#';
            let count = |brace| code.iter().filter(|&&it| it == brace && !in_directive).count();
            depth = (depth + count(b'{')).saturating_sub(count(b'}'));
            let is_whole = if in_directive { end.1 != b'\\' } else { matches!(end.1, b';' | b'}') };
            in_directive &= !is_whole;
            let (hash, bytes) = (xxh3_64(&code), line[0].0..end.0 + 1);
            all.by_hash.entry(hash).or_default().push(all.lines.len());
            all.lines.push(Line {
                hash,
                weight: code.len(),
                bytes,
                ends_item: is_whole && depth == 0,
            });
        }
        all
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The part of this source that `file` has become.
    pub(crate) fn find(&self, file: &CodeLines) -> Option<Match> {
        let weight_of = |is_wanted: &dyn Fn(&Line) -> bool| -> usize {
            file.lines.iter().filter(|it| is_wanted(it)).map(|it| it.weight).sum()
        };
        let total = weight_of(&|_| true);
        let needed = (total as f64 * LEAST_SHARE) as usize;
        if weight_of(&|line| self.by_hash.contains_key(&line.hash)) <= needed {
            return None;
        }
        let mut runs = self.runs(file);
        runs.sort_by_key(|run| std::cmp::Reverse(run.weight));
        let mut chain = vec![*runs.first()?];
        // A run that is too far from the chain so far may be close to one that joins later.
        while let Some(at) = runs.iter().position(|run| fits(&chain, run)) {
            let run = runs.remove(at);
            chain.insert(chain.partition_point(|it| it.in_file < run.in_file), run);
        }
        let weight = chain.iter().map(|run| run.weight).sum();
        let (first, last) = (chain[0], chain[chain.len() - 1]);
        let (mut start, mut end) = (first.in_source, last.in_source + last.len);
        // Where the file's first or last lines have been edited, their old text must not stay behind.
        while start > 0 && first.in_file > 0 && !self.lines[start - 1].ends_item {
            start -= 1;
        }
        while end < self.lines.len()
            && last.in_file + last.len < file.lines.len()
            && !self.lines[end - 1].ends_item
        {
            end += 1;
        }
        let bytes = self.lines[start].bytes.start..self.lines[end - 1].bytes.end;
        let is_whole = weight == total && chain.len() == 1;
        (weight > needed).then_some(Match { bytes, weight, is_whole })
    }

    /// Each as long as it can be.
    fn runs(&self, file: &CodeLines) -> Vec<Run> {
        let mut runs = Vec::new();
        for (in_file, line) in file.lines.iter().enumerate() {
            for &in_source in self.by_hash.get(&line.hash).into_iter().flatten() {
                let before = in_file.checked_sub(1).zip(in_source.checked_sub(1));
                if before.is_some_and(|(own, other)| file.lines[own].hash == self.lines[other].hash)
                {
                    continue;
                }
                let pairs = file.lines[in_file..].iter().zip(&self.lines[in_source..]);
                let shared = pairs.take_while(|(own, other)| own.hash == other.hash);
                let (len, weight) =
                    shared.fold((0, 0), |all, (it, _)| (all.0 + 1, all.1 + it.weight));
                if weight >= LEAST_DISTANT_RUN || len == file.lines.len() {
                    runs.push(Run { in_file, in_source, len, weight });
                }
            }
        }
        runs
    }
}

/// Whether the run has a place in the chain's order in both texts, and is close to a neighbour there.
fn fits(chain: &[Run], run: &Run) -> bool {
    let gap = |first: &Run, second: &Run| {
        let in_file = second.in_file.checked_sub(first.in_file + first.len)?;
        Some(second.in_source.checked_sub(first.in_source + first.len)?.saturating_sub(in_file))
    };
    let at = chain.partition_point(|it| it.in_file < run.in_file);
    let before = at.checked_sub(1).map(|before| gap(&chain[before], run));
    let gaps: Option<Vec<usize>> =
        before.into_iter().chain(chain.get(at).map(|it| gap(run, it))).collect();
    gaps.is_some_and(|gaps| gaps.iter().any(|&deleted| deleted <= MOST_DELETED))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BEFORE: &str = "#define PRECISION 32\nvoid earlier(int *p) {\n*p = 1;\n}\n";
    const OWN: &str = "kernel void scale(global float *data, int n) {\nint i = get_global_id(0);\n\
        if (i >= n) return;\nfloat factor = weight_of(i, n);\ndata[i] = data[i] * factor + 1.0f;\n\
        data[i + n] = factor * factor;\nsynchronise_everything(data, n);\n}";
    const AFTER: &str = "\nvoid later(int *p) {\n*p = 2;\n}\n";

    fn found(file: &str) -> Option<String> {
        let source = [BEFORE, OWN, AFTER].concat();
        CodeLines::of(&source).find(&CodeLines::of(file)).map(|it| source[it.bytes].to_owned())
    }

    #[test]
    fn comments_blanks_and_wrappers_do_not_count() {
        let spaced = OWN.replace('\n', " // why\r\n\r\n    ");
        for file in [
            OWN.to_owned(),
            format!("\u{feff}/* a\nlicence */\n{spaced}"),
            format!("R\"(\n{OWN}\n)\"\n"),
        ] {
            assert_eq!(found(&file).as_deref(), Some(OWN), "{file}");
        }
    }

    #[test]
    fn an_edit_anywhere_leaves_the_same_part() {
        for (old, new) in [
            ("int n)", "int n, int m)"),
            ("* factor + 1.0f", "* factor"),
            ("if (i >= n) return;\n", ""),
            ("synchronise_everything(data, n);\n}", "finish();\n}\nvoid added(void) {\n}"),
            ("kernel void", "#define NEW 1\nkernel void"),
        ] {
            assert_eq!(found(&OWN.replace(old, new)).as_deref(), Some(OWN), "{new}");
        }
    }

    #[test]
    fn another_file_is_not_found_by_the_lines_that_all_kernels_have() {
        assert_eq!(
            found(
                "kernel void other(global int *out) {\nint i = get_global_id(0);\nout[i] = 5;\n}"
            ),
            None
        );
        assert_eq!(found("// nothing\n"), None);
    }
}
