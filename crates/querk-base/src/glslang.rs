//! Has glslang turn a GLSL compute shader into SPIR-V, with the lines of its source.

use std::path::Path;
use std::process::{Command, Output};
use std::{fs, io};

use crate::{
    Code, Contents, Db, Diagnostic, LanguageOptions, Location, MacroOption, SourceFile, Unit,
    without_byte_order_mark,
};

/// Tried in this order on PATH. Older versions have only the second name.
const PROGRAMS: [&str; 2] = ["glslang", "glslangValidator"];
const MISSING: &str = "there is no glslang on PATH, and querk needs it to read GLSL; install it \
    (on Debian, the package `glslang-tools`), or give querk the shader as SPIR-V";

/// Vulkan 1.2 has sub-groups and buffer addresses, and every glslang since 2020 knows it.
const FLAGS: [&str; 7] = ["-V", "-g", "-S", "comp", "--target-env", "vulkan1.2", "--quiet"];

/// glslc turns this on by itself, so many shaders use `#include` without asking for it.
const INCLUDES: &str = "#extension GL_GOOGLE_include_directive : enable";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct GlslangOutput {
    /// Empty if there is an error.
    pub module: Vec<u8>,
    pub diagnostics: Vec<Diagnostic>,
}

/// glslang reads a copy of the root, which an editor may not have saved. This is the copy's name.
pub const ROOT_NAME: &str = "querk-root.comp";

/// The root, and then each path at which one of its `#include` lines may be looked for. A line
/// counts even if a condition leaves it out.
#[salsa::tracked(returns(deref))]
pub fn consulted_files(db: &dyn Db, unit: Unit) -> Vec<SourceFile> {
    let (mut files, mut visited) = (vec![unit.root(db)], 0);
    while let Some(&file) = files.get(visited) {
        visited += 1;
        for name in file.text(db).lines().filter_map(included_name) {
            let near = [file, unit.root(db)].map(|it| folder_of(it.path(db)));
            for folder in
                near.into_iter().chain(unit.language(db).include_dirs.iter().map(Path::new))
            {
                let header = SourceFile::open(db, &folder.join(name));
                if !files.contains(&header) {
                    files.push(header);
                }
                if *header.contents(db) != Contents::Missing {
                    break;
                }
            }
        }
    }
    files
}

/// What follows the name of this directive, if the line is one.
fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    without_byte_order_mark(line)
        .trim_start_matches([' ', '\t'])
        .strip_prefix('#')?
        .trim_start()
        .strip_prefix(name)
}

fn included_name(line: &str) -> Option<&str> {
    directive(line, "include")?.trim_start().strip_prefix(['"', '<'])?.split(['"', '>']).next()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

#[salsa::tracked]
pub fn compiled(db: &dyn Db, unit: Unit) -> GlslangOutput {
    // glslang reads the headers itself. Reading them here makes this query depend on them.
    consulted_files(db, unit).iter().for_each(|file| _ = file.contents(db));
    let failure = |(code, message)| GlslangOutput {
        diagnostics: vec![Diagnostic::new(code, message, Location::start_of(unit.root(db)))],
        ..GlslangOutput::default()
    };
    match unit.root(db).problem(db) {
        Some(problem) => failure(problem),
        None => {
            compile(db, unit).unwrap_or_else(|it| failure((Code::GlslangError, it.to_string())))
        }
    }
}

fn compile(db: &dyn Db, unit: Unit) -> io::Result<GlslangOutput> {
    let folder = tempfile::tempdir()?;
    let [source, module] = [ROOT_NAME, "module.spv"].map(|name| folder.path().join(name));
    fs::write(&source, with_includes(unit.root(db).text(db)))?;
    let output = run(|command| {
        command.args(FLAGS).arg("-o").arg(&module);
        add_options(command, folder_of(unit.root(db).path(db)), unit.language(db));
        command.arg(&source);
    })?;
    if output.status.success() {
        return Ok(GlslangOutput { module: fs::read(module)?, diagnostics: Vec::new() });
    }
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    match errors(db, unit, &said) {
        none if none.is_empty() => {
            Err(io::Error::other(format!("glslang failed ({}): {}", output.status, said.trim())))
        }
        diagnostics => Ok(GlslangOutput { module: Vec::new(), diagnostics }),
    }
}

/// `#version` must come first, so the extension follows it. Older glslang has no flag for that.
fn with_includes(text: &str) -> String {
    let mut lines: Vec<String> = without_byte_order_mark(text).lines().map(str::to_owned).collect();
    let version = lines.iter().position(|line| directive(line, "version").is_some());
    if let Some(at) = version.filter(|_| lines.iter().any(|line| included_name(line).is_some())) {
        // A comment that starts on that line may end on a later one.
        let end = lines[at].find('/').unwrap_or(lines[at].len());
        lines[at].insert_str(end, &format!("\n{INCLUDES}\n#line {}\n", at + 1));
    }
    lines.join("\n") + "\n"
}

fn add_options(command: &mut Command, root_folder: &Path, options: &LanguageOptions) {
    for option in &options.macros {
        command.arg(match option {
            MacroOption::Define { name, value } => format!("-D{name}={value}"),
            MacroOption::Undefine { name } => format!("-U{name}"),
        });
    }
    for folder in [root_folder].into_iter().chain(options.include_dirs.iter().map(Path::new)) {
        let mut flag = std::ffi::OsString::from("-I");
        flag.push(folder);
        command.arg(flag);
    }
}

fn run(add_arguments: impl Fn(&mut Command)) -> io::Result<Output> {
    let run = |program| {
        let mut command = Command::new(program);
        add_arguments(&mut command);
        command.output().ok()
    };
    PROGRAMS.into_iter().find_map(run).ok_or_else(|| io::Error::other(MISSING))
}

/// The file that glslang means by a path in its messages or in the module.
pub fn file_named(db: &dyn Db, unit: Unit, path: &str) -> SourceFile {
    let path = Path::new(path);
    if path.ends_with(ROOT_NAME) { unit.root(db) } else { SourceFile::open(db, path) }
}

/// An error is `ERROR: path:line: 'token' : message`, or has no place if it is the linker's.
fn errors(db: &dyn Db, unit: Unit, said: &str) -> Vec<Diagnostic> {
    // After a fault in the source, the linker only adds that there is no entry point.
    let own = said.split("No code generated").next().unwrap_or(said);
    let is_summary = |text: &str| {
        text.contains("compilation terminated") || text.contains(" compilation errors.")
    };
    let texts =
        own.lines().filter_map(|line| line.strip_prefix("ERROR: ")).filter(|it| !is_summary(it));
    let error = |text: &str| {
        let located = text.match_indices(": ").find_map(|(end, _)| {
            let (path, line) = text[..end].rsplit_once(':')?;
            Some((path, line.parse().ok()?, &text[end + ": ".len()..]))
        });
        let span =
            located.and_then(|(path, line, _)| file_named(db, unit, path).line_span(db, line));
        let message =
            located.map_or(text, |(.., message)| message).trim().trim_start_matches("'' : ");
        let location = span.map_or(Location::start_of(unit.root(db)), Location::from);
        Diagnostic::new(Code::GlslangError, message.trim(), location)
    };
    let mut errors: Vec<Diagnostic> = texts.map(error).collect();
    errors.dedup();
    errors
}
