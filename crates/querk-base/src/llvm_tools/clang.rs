//! Has clang turn a unit into LLVM IR: HIP with `--frontend clang`, and C++ for OpenCL.
//!
//! LLVM's passes stay off. The checks need the accesses as they are written, and querk's own
//! optimiser knows which control flow a barrier or a shuffle can bear.

mod messages;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{fs, io};

use crate::hip::{HEADERS, RUNTIME};
use crate::{
    Code, Db, Diagnostic, LanguageOptions, Location, MacroOption, SourceFile, Span, Standard,
    Textures, Unit, without_byte_order_mark,
};
use text_size::{TextRange, TextSize};

/// Tried in this order on PATH.
pub const PROGRAMS: [&str; 2] = ["clang-19", "clang"];

/// What to do if none can be run.
pub const ADVICE: &str =
    "install clang 19 (on Debian, the package `clang-19`), or name it with `--clang PATH`";

/// For the host's side of a file and for the device's.
pub const HIP_FLAGS: &str = "-x hip --offload=spirv64 -nogpulib -nogpuinc -D__querk__ -D__HIPCC__";

/// By default these are errors to clang, but not to nvcc and gcc, for which the code was written.
pub const LENIENT_FLAGS: &str = "-Wno-c++11-narrowing -Wno-register -Wno-reserved-user-defined-literal \
    -Wno-dynamic-exception-spec -Wno-missing-template-arg-list-after-template-kw \
    -Wno-enum-constexpr-conversion -Wno-error=implicit-function-declaration -Wno-error=implicit-int \
    -Wno-error=int-conversion -Wno-error=incompatible-function-pointer-types -Wno-vla-cxx-extension \
    -Wno-error=return-mismatch -Wno-error=non-pod-varargs -Wno-invalid-constexpr";

/// Those that make clang print the device's side as the IR that querk reads.
pub fn device_flags() -> impl Iterator<Item = &'static str> {
    // The calling convention is what `__global__` gives a kernel.
    ["--cuda-device-only", "-Xclang", "-fdefault-calling-conv=cdecl"].into_iter().chain(ir_flags())
}

fn ir_flags() -> impl Iterator<Item = &'static str> {
    let outer = "-S -emit-llvm -o - -O1 -fno-discard-value-names -fno-strict-aliasing";
    // Only clang's compiler proper knows these. The driver drops `-g` for this target.
    let inner =
        ["-disable-llvm-passes", "-debug-info-kind=line-tables-only", "-mno-constructor-aliases"];
    outer.split(' ').chain(inner.into_iter().flat_map(|flag| ["-Xclang", flag]))
}

/// For a unit that querk compiles by itself, and whose messages it reads.
const UNIT_FLAGS: &str = "-fdebug-compilation-dir=. -fno-caret-diagnostics \
    -fno-color-diagnostics -Wno-unknown-warning-option";

/// Stands for the folder of querk's own headers in what clang says.
pub const EMBEDDED: &str = "<querk>";

#[derive(Debug, Default, PartialEq, Eq)]
pub struct ClangOutput {
    /// Empty if there is an error.
    pub ir: String,
    pub diagnostics: Vec<Diagnostic>,
    headers: Vec<SourceFile>,
}

/// The headers on disk that clang read for the unit, each once.
pub fn headers(db: &dyn Db, unit: Unit) -> &[SourceFile] {
    &compiled(db, unit).headers
}

#[salsa::tracked]
pub fn compiled(db: &dyn Db, unit: Unit) -> ClangOutput {
    let failure = |(code, message)| ClangOutput {
        diagnostics: vec![Diagnostic::new(code, message, Location::start_of(unit.root(db)))],
        ..ClangOutput::default()
    };
    match unit.root(db).problem(db) {
        Some(problem) => failure(problem),
        None if unit.language(db).is_preprocessed => {
            ClangOutput { ir: unit.root(db).text(db).to_owned(), ..ClangOutput::default() }
        }
        None => compile(db, unit).unwrap_or_else(|it| failure((Code::ClangError, it.to_string()))),
    }
}

fn compile(db: &dyn Db, unit: Unit) -> io::Result<ClangOutput> {
    let folder = tempfile::tempdir()?;
    let [headers, source, included] =
        ["include", "source/unit", "included"].map(|name| folder.path().join(name));
    for (name, text) in HEADERS.iter().filter(|_| unit.is_hip(db)) {
        write(&headers.join(name), text)?;
    }
    write(&source, &source_text(db, unit))?;
    let output = run(unit.language(db).clang.as_deref(), |command| {
        match unit.is_hip(db) {
            true => add_hip_options(command, unit.language(db), &headers),
            false => add_opencl_options(command, unit.language(db)),
        }
        command.args(UNIT_FLAGS.split_whitespace());
        // As in querk's own preprocessor, so that a module is the same wherever and whenever it is made.
        command.args(["-Wno-builtin-macro-redefined", "-D__FILE__=__FILE_NAME__"]);
        command.env("SOURCE_DATE_EPOCH", "0");
        command.args(["-Xclang", "-header-include-file", "-Xclang"]).arg(&included);
        command.arg("-iquote").arg(folder_of(unit.root(db).path(db)));
        add_options(command, unit.language(db));
        command.arg(&source);
    })?;

    let mut read = Vec::new();
    for line in fs::read_to_string(included).unwrap_or_default().lines() {
        // clang escapes each name as for a string literal.
        let path = PathBuf::from(line.replace("\\\"", "\"").replace("\\\\", "\\"));
        if !path.starts_with(folder.path()) {
            let header = SourceFile::open(db, &path);
            // Reading a header makes this query depend on it.
            header.contents(db);
            if !read.contains(&header) {
                read.push(header);
            }
        }
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said.replace(&*headers.to_string_lossy(), EMBEDDED);
    let diagnostics = messages::read(db, unit, &said);
    let ir = match output.status.success() {
        true => String::from_utf8_lossy(&output.stdout).into(),
        false if diagnostics.iter().any(Diagnostic::is_error) => String::new(),
        false => {
            let message = format!("clang failed ({}): {}", output.status, said.trim());
            return Err(io::Error::other(message));
        }
    };
    Ok(ClangOutput { ir, diagnostics, headers: read })
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    fs::write(path, text)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// The root as the database has it, which an editor may not have saved, under its own name.
fn source_text(db: &dyn Db, unit: Unit) -> String {
    let root = unit.root(db);
    let name = root.path(db).to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
    let mut text = format!("#line 1 \"{name}\"\n{}\n", without_byte_order_mark(root.text(db)));
    for (number, kernel) in unit.language(db).instantiations.iter().enumerate() {
        text += &format!("\n#line 1 \"<command line>\"\nauto *__querk_{number} = &{kernel};\n");
    }
    text
}

fn add_hip_options(command: &mut Command, options: &LanguageOptions, headers: &Path) {
    let flags = [HIP_FLAGS, "-std=c++17", LENIENT_FLAGS].map(str::split_whitespace);
    command.args(flags.into_iter().flatten().chain(device_flags()));
    command.arg(format!("-ffile-prefix-map={}={EMBEDDED}", headers.display()));
    command.arg("-I").arg(headers).arg("-include").arg(headers.join(RUNTIME));
    command.arg(format!("-D__QUERK_WARP_SIZE__={}", options.warp_size));
    command.args((options.textures == Textures::Images).then_some("-D__QUERK_TEXTURE_IMAGES__"));
}

fn add_opencl_options(command: &mut Command, options: &LanguageOptions) {
    command.args(["-x", "clcpp", "-cl-kernel-arg-info", "-D__querk__"]).args(ir_flags());
    command.arg(if options.pointer_bits == 64 { "--target=spir64" } else { "--target=spir" });
    command.arg(if options.standard == Standard::Cl30 {
        "-cl-std=CLC++2021"
    } else {
        "-cl-std=CLC++"
    });
    let switches = [
        (options.vulkan_macro, "-DVULKAN=100"),
        (options.single_precision_constants, "-cl-single-precision-constant"),
        (options.fast_relaxed_math, "-cl-fast-relaxed-math"),
        (!options.fp64, "-Xclang=-cl-ext=-cl_khr_fp64,-__opencl_c_fp64"),
        (!options.fp16, "-Xclang=-cl-ext=-cl_khr_fp16"),
    ];
    command.args(switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag));
}

fn add_options(command: &mut Command, options: &LanguageOptions) {
    command.args(&options.clang_warnings);
    for option in &options.macros {
        command.arg(match option {
            MacroOption::Define { name, value } => format!("-D{name}={value}"),
            MacroOption::Undefine { name } => format!("-U{name}"),
        });
    }
    for folder in &options.include_dirs {
        command.arg("-I").arg(folder);
    }
    for forced in &options.forced_includes {
        let near = forced.base_dir.join(&forced.name);
        command.arg("-include").arg(if near.exists() { near } else { PathBuf::from(&forced.name) });
    }
}

fn run(chosen: Option<&Path>, add_arguments: impl Fn(&mut Command)) -> io::Result<Output> {
    let run = |program: &Path| {
        let mut command = Command::new(program);
        add_arguments(&mut command);
        command.output()
    };
    if let Some(program) = chosen {
        return run(program).map_err(|error| {
            io::Error::other(format!("cannot run `{}`: {error}; {ADVICE}", program.display()))
        });
    }
    let found = PROGRAMS.iter().find_map(|program| run(Path::new(program)).ok());
    found.ok_or_else(|| io::Error::other(format!("there is no clang on PATH; {ADVICE}")))
}

/// The word at a place as clang gives it, whose column counts bytes.
pub fn span_at(db: &dyn Db, path: &str, line: u32, column: u32) -> Option<Span> {
    // Line tables may put the folder in which clang ran before any name that is not absolute.
    let path = path.find(EMBEDDED).map_or(path, |start| &path[start..]);
    let file = match HEADERS.iter().find(|(name, _)| Path::new(EMBEDDED).join(name) == *path) {
        Some((_, text)) => SourceFile::embedded(db, path, text),
        None if path.starts_with('<') => return None,
        None => SourceFile::open(db, Path::new(path)),
    };
    let text = file.line(db, line)?;
    let indent = text.len() - text.trim_start().len();
    let before = text.floor_char_boundary(column.checked_sub(1).map_or(indent, |it| it as usize));
    let rest = &text[before..];
    let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
    let length = rest.ceil_char_boundary(word.max(1));
    let start = file.line_start(db, line)? + TextSize::new(before as u32);
    Some(Span { file, range: TextRange::at(start, TextSize::new(length as u32)) })
}
