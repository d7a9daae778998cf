//! The protocol's lines and columns, to and from byte offsets.

use querk_base::{TextRange, TextSize, later_line_starts};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[default]
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

impl Encoding {
    fn width(self, c: char) -> usize {
        match self {
            Encoding::Utf8 => c.len_utf8(),
            Encoding::Utf16 => c.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) struct Position {
    pub(crate) line: u32,
    pub(crate) character: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) struct Range {
    pub(crate) start: Position,
    pub(crate) end: Position,
}

/// The protocol ends a line at LF, CRLF and a lone CR. `line-index` knows only the first two.
pub(crate) struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    encoding: Encoding,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str, encoding: Encoding) -> Lines<'a> {
        Lines {
            text,
            starts: std::iter::once(0).chain(later_line_starts(text)).collect(),
            encoding,
        }
    }

    /// An editor that opens a file leaves its byte-order mark out.
    pub(crate) fn without_mark(mut self) -> Lines<'a> {
        self.starts[0] = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        self
    }

    /// A line's range, without its ending.
    pub(crate) fn line(&self, line: u32) -> Option<TextRange> {
        let start = *self.starts.get(line as usize)?;
        let end = self.starts.get(line as usize + 1).copied().unwrap_or(self.text.len());
        let length = TextSize::of(self.text[start..end].trim_end_matches(['\r', '\n']));
        Some(TextRange::at((start as u32).into(), length))
    }

    /// `None` if there is no such line. A column past its end means its end, as the protocol says.
    pub(crate) fn offset(&self, position: Position) -> Option<TextSize> {
        let line = self.line(position.line)?;
        let mut column = 0;
        let passed = self.text[line].chars().take_while(|&c| {
            column += self.encoding.width(c);
            column <= position.character as usize
        });
        Some(line.start() + passed.map(TextSize::of).sum::<TextSize>())
    }

    /// What lies beyond the text means its end.
    pub(crate) fn clamped(&self, range: Range) -> TextRange {
        let [start, end] =
            [range.start, range.end].map(|it| self.offset(it).unwrap_or(TextSize::of(self.text)));
        TextRange::new(start, end.max(start))
    }

    pub(crate) fn position(&self, offset: TextSize) -> Position {
        let offset = self.text.floor_char_boundary(offset.into()).max(self.starts[0]);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let widths = self.text[self.starts[line]..offset].chars().map(|c| self.encoding.width(c));
        Position { line: line as u32, character: widths.sum::<usize>() as u32 }
    }

    pub(crate) fn range(&self, range: TextRange) -> Range {
        Range { start: self.position(range.start()), end: self.position(range.end()) }
    }
}
