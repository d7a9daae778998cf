//! The lines and columns of a source file.

use text_size::{TextRange, TextSize};

use crate::{Db, SourceFile, Span};

/// A position for people: both count from 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineColumn {
    pub line: u32,
    pub column: u32,
}

impl SourceFile {
    pub fn line_column(self, db: &dyn Db, offset: TextSize) -> LineColumn {
        let text = self.text(db);
        let offset = text.floor_char_boundary(offset.into());
        let starts = line_starts(db, self);
        let line = starts.partition_point(|&start| start as usize <= offset).max(1);
        let start = (starts[line - 1] as usize).min(offset);
        let before = match offset - start <= COUNTING_STEP {
            true => text[start..offset].chars().count() as u32,
            false => self.chars_before(db, offset) - self.chars_before(db, start),
        };
        LineColumn { line: line as u32, column: before + 1 }
    }

    fn chars_before(self, db: &dyn Db, offset: usize) -> u32 {
        let (text, step) = (self.text(db), offset / COUNTING_STEP);
        char_counts(db, self)[step] + count_chars(&text.as_bytes()[step * COUNTING_STEP..offset])
    }

    /// The text of a line, counted from 1, without its ending.
    pub fn line(self, db: &dyn Db, number: u32) -> Option<&str> {
        let (text, start) = (self.text(db), self.line_start(db, number)?.into());
        let end = self.line_start(db, number + 1).map_or(text.len(), usize::from);
        Some(text[start..end].trim_end_matches(['\r', '\n']))
    }

    /// A line without the blanks around it.
    pub fn line_span(self, db: &dyn Db, number: u32) -> Option<Span> {
        let line = self.line(db, number).filter(|_| !self.text(db).is_empty())?;
        let start =
            self.line_start(db, number)? + TextSize::of(line) - TextSize::of(line.trim_start());
        Some(Span { file: self, range: TextRange::at(start, TextSize::of(line.trim())) })
    }

    pub fn line_start(self, db: &dyn Db, number: u32) -> Option<TextSize> {
        line_starts(db, self).get((number as usize).checked_sub(1)?).map(|&start| start.into())
    }
}

/// The offset at which each line starts. A byte-order mark is not part of the first.
#[salsa::tracked(returns(deref))]
pub(crate) fn line_starts(db: &dyn Db, file: SourceFile) -> Vec<u32> {
    let text = file.text(db);
    let first = text.len() - without_byte_order_mark(text).len();
    std::iter::once(first).chain(later_line_starts(text)).map(|start| start as u32).collect()
}

/// A column is counted from the start of its line up to this many bytes, and otherwise from a table.
/// Generated source may have all its errors on one huge line, which would take quadratic time.
const COUNTING_STEP: usize = 1024;

/// The number of characters that start before each multiple of [`COUNTING_STEP`].
#[salsa::tracked(returns(deref))]
fn char_counts(db: &dyn Db, file: SourceFile) -> Vec<u32> {
    let mut counts = vec![0];
    for step in file.text(db).as_bytes().chunks(COUNTING_STEP) {
        counts.push(counts[counts.len() - 1] + count_chars(step));
    }
    counts
}

/// The characters that start in these bytes of UTF-8, which may end in the middle of one.
fn count_chars(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte & 0b1100_0000 != 0b1000_0000).count() as u32
}

/// Some editors begin a file of UTF-8 with this mark, which is no part of its text.
pub fn without_byte_order_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Where each line but the first starts. LF, CRLF and a lone CR all end a line.
pub fn later_line_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes);
    breaks.filter(|&at| !bytes[at..].starts_with(b"\r\n")).map(|end| end + 1)
}
