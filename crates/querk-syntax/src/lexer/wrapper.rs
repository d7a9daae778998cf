//! A kernel file that is a raw string of C++, so that its host can `#include` it as one.

use std::borrow::Cow;
use std::ops::Range;

use querk_base::{Db, SourceFile, file_kinds, without_byte_order_mark};

/// What follows the blanks and comments that `text` starts with.
fn after_comments(mut text: &str) -> &str {
    loop {
        text = without_byte_order_mark(text).trim_start();
        let end = match text.as_bytes() {
            [b'/', b'/', ..] => "\n",
            [b'/', b'*', ..] => "*/",
            _ => return text,
        };
        text = text[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

/// The ends of the raw strings that the file starts with. There may be several in a row, since one
/// compiler limits their length.
fn ends(db: &dyn Db, file: SourceFile) -> Vec<Range<usize>> {
    let (text, mut ends) = (file.text(db), Vec::new());
    if !file_kinds::is_opencl_source(file.path(db)) {
        return ends;
    }
    let (mut rest, offset) = (text, |rest: &str| text.len() - rest.len());
    while let Some(opened) = after_comments(rest).strip_prefix("R\"")
        && let Some((delimiter, inside)) = opened.split_once('(')
    {
        ends.push(offset(opened) - 2..offset(inside));
        let Some((_, after)) = inside.split_once(&format!("){delimiter}\"")) else { break };
        ends.push(offset(after) - delimiter.len() - 2..offset(after));
        rest = after;
    }
    ends
}

/// A query, so that an edit to the file's comments does not show through it.
#[salsa::tracked(returns(copy))]
pub(crate) fn is_wrapped(db: &dyn Db, file: SourceFile) -> bool {
    !ends(db, file).is_empty()
}

/// The file's text, with blanks for the ends of those strings.
pub(super) fn code(db: &dyn Db, file: SourceFile) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(file.text(db));
    for end in ends(db, file) {
        text.to_mut().replace_range(end.clone(), &" ".repeat(end.len()));
    }
    text
}
