//! The files that clang's tools read flags from. They serve other tools too, so flags that querk
//! does not know are passed over.

use std::path::{Path, PathBuf};

use querk_base::Options;
use querk_queries::Compiler;
use serde::Deserialize;

use crate::{FlagFile, Invalid, absolute};

pub(crate) const COMMANDS_NAME: &str = "compile_commands.json";
pub(crate) const FLAGS_NAME: &str = "compile_flags.txt";

/// `None` if `folder` has no such file, or none that lists `file`.
pub(crate) fn options(
    db: &Compiler,
    folder: &Path,
    file: &Path,
) -> Result<Option<Options>, Invalid> {
    for commands in [folder.join(COMMANDS_NAME), folder.join("build").join(COMMANDS_NAME)] {
        if let Some(options) = from_commands(db, &commands, file)? {
            return Ok(Some(options));
        }
    }
    from_flag_list(db, &folder.join(FLAGS_NAME))
}

#[derive(Deserialize)]
struct Command {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    #[serde(default)]
    command: String,
}

pub(crate) fn from_commands(
    db: &Compiler,
    path: &Path,
    wanted: &Path,
) -> Result<Option<Options>, Invalid> {
    let Some(file) = FlagFile::open(db, path)? else { return Ok(None) };
    let text = file.text(db);
    let commands: Vec<Command> = serde_json::from_str(text).map_err(|error| {
        let earlier_lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let offset = earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        file.invalid(db, offset..offset, error)
    })?;
    let folder_of = |command: &Command| file.folder(db).join(&command.directory);
    let is_wanted = |command: &Command| {
        command.file.file_name() == wanted.file_name()
            && absolute(&folder_of(command).join(&command.file)) == wanted
    };
    let Some(command) = commands.into_iter().find(is_wanted) else { return Ok(None) };
    let folder = folder_of(&command);
    let unbalanced = || {
        file.invalid(
            db,
            0..0,
            format!("the command for `{}` has an unclosed quote", wanted.display()),
        )
    };
    let words =
        command.arguments.or_else(|| shlex::split(&command.command)).ok_or_else(unbalanced)?;
    known_flags(db, file, words.iter().map(String::as_str), &folder).map(Some)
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
        if Options::FLAGS.has(&flag) && !flag.starts_with("-x") {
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
