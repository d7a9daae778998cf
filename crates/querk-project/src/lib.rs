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

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use querk_base::{Code, Contents, Diagnostic, Options, SourceFile, Span, TextRange};
use querk_queries::Compiler;

use crate::clang::CompileCommands;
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

/// Finds the flags of any number of files, and parses each file of flags once. It does not see later
/// edits to those.
#[derive(Default)]
pub struct SettingsFinder {
    /// By the folder that may hold one.
    configs: HashMap<PathBuf, Result<Option<Config>, Invalid>>,
    /// By their own path.
    commands: HashMap<PathBuf, Result<Option<CompileCommands>, Invalid>>,
}

impl SettingsFinder {
    /// The flags for `file`, from the nearest `querk.toml` above it, or else the nearest
    /// `compile_commands.json` that lists it or `compile_flags.txt`.
    pub fn settings(&mut self, db: &Compiler, file: &Path) -> Settings {
        let file = absolute(file);
        let folders = || file.ancestors().skip(1);
        let found = folders()
            .find_map(|it| Some((it, self.by_config(db, it, &file).transpose()?)))
            .or_else(|| {
                folders().find_map(|it| Some((it, self.by_clang(db, it, &file).transpose()?)))
            });
        let project = found.as_ref().map(|(folder, _)| folder.to_path_buf());
        match found.map(|(_, options)| options).transpose() {
            Ok(options) => {
                Settings { options: options.unwrap_or_default(), project, problem: None }
            }
            Err(problem) => {
                Settings { options: Options::default(), project, problem: Some(problem) }
            }
        }
    }

    fn by_config(
        &mut self,
        db: &Compiler,
        folder: &Path,
        file: &Path,
    ) -> Result<Option<Options>, Invalid> {
        let read = || Config::read(db, &folder.join(CONFIG_NAME));
        let config = self.configs.entry(folder.to_owned()).or_insert_with(read);
        let config = config.as_ref().map_err(Clone::clone)?.as_ref();
        config.map(|it| it.options(db, file.strip_prefix(folder).unwrap_or(file))).transpose()
    }

    fn by_clang(
        &mut self,
        db: &Compiler,
        folder: &Path,
        file: &Path,
    ) -> Result<Option<Options>, Invalid> {
        for path in
            [folder.to_owned(), folder.join("build")].map(|it| it.join(clang::COMMANDS_NAME))
        {
            let commands =
                self.commands.entry(path).or_insert_with_key(|it| CompileCommands::read(db, it));
            if let Some(commands) = commands.as_ref().map_err(Clone::clone)?
                && let Some(options) = commands.options(db, file)?
            {
                return Ok(Some(options));
            }
        }
        clang::from_flag_list(db, &folder.join(clang::FLAGS_NAME))
    }
}

/// [`SettingsFinder::settings`] for one file.
pub fn settings(db: &Compiler, file: &Path) -> Settings {
    SettingsFinder::default().settings(db, file)
}

/// What is wrong with one of the [`FLAG_FILES`], whichever file it is asked about.
pub fn check_flag_file(db: &Compiler, path: &Path) -> Option<Invalid> {
    match path.file_name()?.to_str()? {
        CONFIG_NAME => Config::read(db, path).err(),
        clang::COMMANDS_NAME => CompileCommands::read(db, path).err(),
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
            Contents::Spirv(_) => Err(file.invalid(db, 0..0, "it is a SPIR-V module")),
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
