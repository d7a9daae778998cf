//! The protocol's lines and columns, to and from byte offsets.

use gen_lsp_types::{Position, PositionEncodingKind, Range};
use querk_base::{TextRange, TextSize, later_line_starts};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub(crate) fn named(name: &str) -> Option<Encoding> {
        let mut all = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32].into_iter();
        all.find(|encoding| encoding.kind().as_str() == name)
    }

    pub(crate) fn kind(self) -> PositionEncodingKind {
        match self {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
            Encoding::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn width(self, c: char) -> usize {
        match self {
            Encoding::Utf8 => c.len_utf8(),
            Encoding::Utf16 => c.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }
}

/// The protocol ends a line at LF, CRLF and a lone CR. `line-index` knows only the first two.
pub(crate) struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
    encoding: Encoding,
    /// The offset of each character outside ASCII, and how many more bytes than units of
    /// the encoding there are up to its end. A column then needs no scan of its line.
    wide: Vec<(usize, usize)>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a str, encoding: Encoding) -> Lines<'a> {
        let (mut wide, mut excess) = (Vec::new(), 0);
        if !text.is_ascii() {
            for (offset, c) in text.char_indices().filter(|(_, c)| !c.is_ascii()) {
                excess += c.len_utf8() - encoding.width(c);
                wide.push((offset, excess));
            }
        }
        Lines {
            text,
            wide,
            starts: std::iter::once(0).chain(later_line_starts(text)).collect(),
            encoding,
        }
    }

    /// An editor that opens a file leaves its byte-order mark out.
    pub(crate) fn without_mark(mut self) -> Lines<'a> {
        self.starts[0] = self.text.len() - querk_base::without_byte_order_mark(self.text).len();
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
        let character = self.width_before(offset) - self.width_before(self.starts[line]);
        Position { line: line as u32, character: character as u32 }
    }

    fn width_before(&self, offset: usize) -> usize {
        let earlier = &self.wide[..self.wide.partition_point(|&(start, _)| start < offset)];
        offset - earlier.last().map_or(0, |&(_, excess)| excess)
    }

    pub(crate) fn range(&self, range: TextRange) -> Range {
        Range { start: self.position(range.start()), end: self.position(range.end()) }
    }
}
