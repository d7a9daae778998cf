//! The files that clang's tools read flags from. They serve other tools too, so flags that querk
//! does not know are passed over.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use querk_base::Options;
use querk_queries::Compiler;
use serde::Deserialize;

use crate::{FlagFile, Invalid, absolute};

pub(crate) const COMMANDS_NAME: &str = "compile_commands.json";
pub(crate) const FLAGS_NAME: &str = "compile_flags.txt";

#[derive(Deserialize)]
struct CompileCommand {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    #[serde(default)]
    command: String,
}

/// A `compile_commands.json`.
pub(crate) struct CompileCommands {
    file: FlagFile,
    /// By the name of the file that each compiles, without its folder.
    by_name: HashMap<OsString, Vec<CompileCommand>>,
}

impl CompileCommands {
    /// `None` if there is no such file.
    pub(crate) fn read(db: &Compiler, path: &Path) -> Result<Option<CompileCommands>, Invalid> {
        let Some(file) = FlagFile::open(db, path)? else { return Ok(None) };
        let text = file.text(db);
        let commands: Vec<CompileCommand> = serde_json::from_str(text).map_err(|error| {
            let earlier_lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
            let offset =
                earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
            file.invalid(db, offset..offset, error)
        })?;
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for command in commands {
            let name = command.file.file_name().unwrap_or_default().to_owned();
            by_name.entry(name).or_default().push(command);
        }
        Ok(Some(CompileCommands { file, by_name }))
    }

    /// `None` if no command compiles `wanted`.
    pub(crate) fn options(&self, db: &Compiler, wanted: &Path) -> Result<Option<Options>, Invalid> {
        let folder_of = |command: &CompileCommand| self.file.folder(db).join(&command.directory);
        let mut named =
            wanted.file_name().and_then(|it| self.by_name.get(it)).into_iter().flatten();
        let Some(command) = named.find(|it| absolute(&folder_of(it).join(&it.file)) == wanted)
        else {
            return Ok(None);
        };
        let words = command.arguments.clone().or_else(|| shlex::split(&command.command));
        let words = words.ok_or_else(|| {
            let message = format!("the command for `{}` has an unclosed quote", wanted.display());
            self.file.invalid(db, 0..0, message)
        })?;
        known_flags(db, self.file, words.iter().map(String::as_str), &folder_of(command)).map(Some)
    }
}

/// The file has one flag or value on each line.
pub(crate) fn from_flag_list(db: &Compiler, path: &Path) -> Result<Option<Options>, Invalid> {
    let Some(file) = FlagFile::open(db, path)? else { return Ok(None) };
    let words = file.text(db).lines().map(str::trim).filter(|word| !word.is_empty());
    known_flags(db, file, words, file.folder(db)).map(Some)
}

fn known_flags<'a>(
    db: &Compiler,
    file: FlagFile,
    words: impl Iterator<Item = &'a str>,
    folder: &Path,
) -> Result<Options, Invalid> {
    let mut words = words.filter(|&word| word != "-Xclang").peekable();
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let flag = in_own_spelling(word, words.peek().copied());
        let value = Options::FLAGS.takes_next_word(&flag).then(|| words.next()).flatten();
        // querk's own front end reads these files, and it has none of clang's named warnings.
        let is_for_clang = flag.starts_with("-x") || (flag.starts_with("-W") && flag != "-Werror");
        if Options::FLAGS.has(&flag) && !is_for_clang {
            flags.push(flag);
            flags.extend(value.map(str::to_owned));
        }
    }
    Options::from_flags(&flags, folder).map_err(|error| {
        let blamed = flags.iter().find(|flag| error.is_about(flag));
        let range = blamed.and_then(|flag| file.text(db).find(flag).map(|at| at..at + flag.len()));
        file.invalid(db, range.unwrap_or_default(), error)
    })
}

/// querk's flag for one of clang's that has another name.
fn in_own_spelling(word: &str, next: Option<&str>) -> String {
    let target = if word == "-target" { next } else { word.strip_prefix("--target=") };
    if let Some(target) = target.filter(|it| !["vulkan", "opencl"].contains(it)) {
        let is_wide =
            target.split('-').next().is_some_and(|architecture| architecture.ends_with("64"));
        return if is_wide { "-arch=spir64" } else { "-arch=spir" }.to_owned();
    }
    if let Some(version) =
        word.strip_prefix("-std=").filter(|it| it.to_lowercase().starts_with("cl"))
    {
        return format!("-cl-std={}", version.to_uppercase());
    }
    let folder =
        ["-isystem", "-iquote", "-idirafter"].iter().find_map(|flag| word.strip_prefix(flag));
    folder.map_or_else(|| word.to_owned(), |folder| format!("-I{}", folder.trim_start()))
}
