//! Several files in one string, with cursors.

use std::path::Path;

use querk_base::{Db, Options, Unit};
use querk_ide::{Position, SourceFile, Span, TextRange, TextSize};
use querk_queries::Compiler;

/// A line `//- NAME FLAGS...` starts a file, and text before any such line is `main.cl`. Each
/// `.cl` or `.cu` file is a unit, and each `$0` a cursor.
pub(crate) struct Fixture {
    pub(crate) db: Compiler,
    pub(crate) units: Vec<Unit>,
    pub(crate) files: Vec<SourceFile>,
    pub(crate) cursors: Vec<Position>,
}

impl Fixture {
    pub(crate) fn new(text: &str) -> Fixture {
        Fixture::in_database(Compiler::new(), text)
    }

    pub(crate) fn in_database(mut db: Compiler, text: &str) -> Fixture {
        let text = text.strip_prefix('\n').unwrap_or(text);
        let text =
            if text.starts_with("//- ") { text.to_owned() } else { format!("//- main.cl\n{text}") };
        let (mut units, mut sources) = (Vec::new(), Vec::new());
        for section in text.split("//- ").skip(1) {
            let (header, source) = section.split_once('\n').unwrap();
            let words: Vec<&str> = header.split(' ').collect();
            db.set_text(words[0], source.replace("$0", ""));
            if words[0].ends_with(".cl") || words[0].ends_with(".cu") {
                units.push(db.unit(words[0], &Options::from_flags(&words[1..], ".").unwrap()));
            }
            sources.push((words[0], source));
        }

        let (mut files, mut cursors) = (Vec::new(), Vec::new());
        for (path, source) in sources {
            let file = SourceFile::open(db.base(), Path::new(path));
            files.push(file);
            for (earlier, (offset, _)) in source.match_indices("$0").enumerate() {
                cursors
                    .push(Position { file, offset: TextSize::new((offset - 2 * earlier) as u32) });
            }
        }
        Fixture { db, units, files, cursors }
    }

    pub(crate) fn base(&self) -> &dyn Db {
        self.db.base()
    }

    pub(crate) fn text(&self, file: SourceFile, range: TextRange) -> &str {
        &file.text(self.base())[range]
    }

    /// `file:line:column text`
    pub(crate) fn show(&self, Span { file, range }: Span) -> String {
        let at = file.line_column(self.base(), range.start());
        let path = file.path(self.base()).display();
        format!("{path}:{}:{} {}", at.line, at.column, self.text(file, range)).trim_end().to_owned()
    }

    /// The answer for each cursor, on a line of its own.
    pub(crate) fn answers(&self, answer: impl Fn(Position) -> String) -> String {
        assert!(!self.cursors.is_empty());
        self.cursors.iter().map(|&cursor| answer(cursor) + "\n").collect()
    }
}
