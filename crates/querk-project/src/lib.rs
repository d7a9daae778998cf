//! Finds a project's kernel files, and the flags for each, which may be those of a recorded host.
//!
//! Configuration is read through the database, so an editor's unsaved text counts, and a mistake in
//! it is a located diagnostic.
//!
//! Internal to querk: the API may change in any release.

mod checks;
mod clang;
mod config;
mod recorded;
mod settings;
mod sources;
pub mod uri;

use std::ops::Range;
use std::path::{Path, PathBuf};

use querk_base::{Code, Contents, Diagnostic, SourceFile, Span, TextRange};
use querk_queries::Compiler;

use crate::clang::CompileCommands;
pub use config::{CONFIG_NAME, Config};
pub use recorded::{Records, place_recorded_files};
pub use settings::{Settings, SettingsFinder, Variant, is_about_host_text};
pub use sources::{Source, Sources};

/// The names of the files that flags come from.
pub const FLAG_FILES: [&str; 3] = [CONFIG_NAME, clang::COMMANDS_NAME, clang::FLAGS_NAME];

/// A mistake in a file that gives flags.
pub type Invalid = Box<Diagnostic>;

/// The mistake in one of the [`FLAG_FILES`], if it has one that shows without naming a source file.
pub fn check_flag_file(db: &Compiler, path: &Path) -> Option<Invalid> {
    match path.file_name()?.to_str()? {
        CONFIG_NAME => Config::read(db, path).err(),
        clang::COMMANDS_NAME => CompileCommands::read(db, path).err(),
        clang::FLAGS_NAME => clang::from_flag_list(db, path).err(),
        _ => None,
    }
}

/// The absolute path without any `..`, so that paths can be compared and their ancestors searched.
pub fn absolute(path: &Path) -> PathBuf {
    querk_base::normalize(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}

/// A file of flags that exists.
#[derive(Clone, Copy)]
struct FlagFile(SourceFile);

impl FlagFile {
    fn open(db: &Compiler, path: &Path) -> Result<Option<FlagFile>, Invalid> {
        let file = FlagFile(SourceFile::open(db.base(), path));
        match file.0.contents(db.base()) {
            Contents::Text(_) => Ok(Some(file)),
            Contents::Spirv(_) => Err(file.invalid(db, 0..0, "it is a SPIR-V module")),
            Contents::Missing => Ok(None),
            Contents::Unreadable(cause) => Err(file.invalid(db, 0..0, cause)),
        }
    }

    /// Without a byte-order mark. Ranges count from the start of this.
    fn text(self, db: &Compiler) -> &str {
        querk_base::without_byte_order_mark(self.0.text(db.base()))
    }

    fn folder(self, db: &Compiler) -> &Path {
        self.0.path(db.base()).parent().unwrap_or(Path::new(""))
    }

    fn invalid(self, db: &Compiler, range: Range<usize>, cause: impl ToString) -> Invalid {
        let mark = self.0.text(db.base()).len() - self.text(db).len();
        let [start, end] = [range.start, range.end].map(|offset| ((offset + mark) as u32).into());
        let span = Span { file: self.0, range: TextRange::new(start, end) };
        Box::new(Diagnostic::new(Code::InvalidConfig, cause.to_string(), span))
    }
}
