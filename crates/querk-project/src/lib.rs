//! Finds a project's kernel files, and the flags for each.
//!
//! Configuration is read through the database, so an editor's unsaved text counts, and a mistake in
//! it is a located diagnostic.
//!
//! Internal to querk: the API may change in any release.

mod checks;
mod clang;
mod config;
mod sources;
pub mod uri;

use std::ops::Range;
use std::path::{Path, PathBuf};

use querk_base::{Code, Contents, Diagnostic, Options, SourceFile, Span, TextRange};
use querk_queries::Compiler;

pub use config::{CONFIG_NAME, Config};
pub use sources::{SOURCE_EXTENSIONS, Source, Sources};

/// The names of the files that flags come from.
pub const FLAG_FILES: [&str; 3] = [CONFIG_NAME, clang::COMMANDS_NAME, clang::FLAGS_NAME];

/// A mistake in a file that gives flags.
pub type Invalid = Box<Diagnostic>;

pub struct Settings {
    /// The defaults if there is a problem.
    pub options: Options,
    /// The folder of the file that gave them, if one did.
    pub project: Option<PathBuf>,
    pub problem: Option<Invalid>,
}

/// The flags for `file`, from the nearest `querk.toml` above it, or else the nearest
/// `compile_commands.json` that lists it or `compile_flags.txt`.
pub fn settings(db: &Compiler, file: &Path) -> Settings {
    let file = absolute(file);
    let folders = || file.ancestors().skip(1);
    let from_config = |folder: &Path| {
        let config = Config::read(db, &folder.join(CONFIG_NAME)).transpose()?;
        Some(
            config
                .and_then(|config| config.options(db, file.strip_prefix(folder).unwrap_or(&file))),
        )
    };
    let found = folders().find_map(|folder| Some((folder, from_config(folder)?))).or_else(|| {
        folders().find_map(|folder| Some((folder, clang::options(db, folder, &file).transpose()?)))
    });
    let project = found.as_ref().map(|(folder, _)| folder.to_path_buf());
    match found.map(|(_, options)| options).transpose() {
        Ok(options) => Settings { options: options.unwrap_or_default(), project, problem: None },
        Err(problem) => Settings { options: Options::default(), project, problem: Some(problem) },
    }
}

/// What is wrong with one of the [`FLAG_FILES`], whichever file it is asked about.
pub fn check_flag_file(db: &Compiler, path: &Path) -> Option<Invalid> {
    match path.file_name()?.to_str()? {
        CONFIG_NAME => Config::read(db, path).err(),
        clang::COMMANDS_NAME => clang::from_commands(db, path, Path::new("")).err(),
        clang::FLAGS_NAME => clang::from_flag_list(db, path).err(),
        _ => None,
    }
}

/// Also without `..`, so that paths can be compared and their ancestors searched.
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
            Contents::Missing => Ok(None),
            Contents::Unreadable(cause) => Err(file.invalid(db, 0..0, cause)),
        }
    }

    /// Without a byte-order mark. Ranges count from the start of this.
    fn text(self, db: &Compiler) -> &str {
        self.0.text(db.base()).trim_start_matches('\u{feff}')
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
