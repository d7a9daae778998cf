//! Finds the place in the source that an instruction came from, by the module's debug information.

use rustc_hash::FxHashMap;

use crate::tokens::{LlvmToken, split};

/// Scopes nest no deeper than this in any source.
const MAX_SCOPES: usize = 1_000;

#[derive(Debug, PartialEq, Eq)]
pub struct SourcePlace {
    pub path: String,
    pub line: u32,
    /// In bytes, from 1. Zero stands for the whole line.
    pub column: u32,
}

/// Where each numbered metadata node stands in the text.
#[derive(Debug, PartialEq, Eq)]
pub struct DebugLines(FxHashMap<u32, usize>);

impl DebugLines {
    pub fn index(text: &str) -> DebugLines {
        let node = |(start, _): (usize, &str)| Some((number_at(&text[start + 2..])?, start + 1));
        DebugLines(text.match_indices("\n!").filter_map(node).collect())
    }

    /// The place of the first instruction or function from `offset` on that has one.
    pub fn place(&self, text: &str, offset: u32) -> Option<SourcePlace> {
        let (_, attached) = text.get(offset as usize..)?.split_once("!dbg !")?;
        let location = self.node(text, number_at(attached)?)?;
        let inner = |node: &[LlvmToken<'_>], name| {
            self.node(text, field(node, name)?.name('!')?.parse().ok()?)
        };
        let scopes = std::iter::successors(Some(location.clone()), |node| inner(node, "scope"));
        let file = scopes.take(MAX_SCOPES).find_map(|scope| inner(&scope, "file"))?;
        let string =
            |name| Some(String::from_utf8_lossy(&field(&file, name)?.bytes()?).into_owned());
        let number = |name| field(&location, name)?.text.parse().ok();
        let folder = string("directory").filter(|folder| folder != ".").unwrap_or_default();
        Some(SourcePlace {
            path: std::path::Path::new(&folder).join(string("filename")?).to_string_lossy().into(),
            line: number("line")?,
            column: number("column").unwrap_or(0),
        })
    }

    fn node<'a>(&self, text: &'a str, number: u32) -> Option<Vec<LlvmToken<'a>>> {
        split(text[*self.0.get(&number)?..].lines().next()?).ok()
    }
}

fn number_at(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn field<'a>(node: &[LlvmToken<'a>], name: &str) -> Option<LlvmToken<'a>> {
    node.windows(3).find(|it| it[0].text == name && it[1].text == ":").map(|it| it[2])
}
