//! `querk compile`

mod reflection_json;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use querk_base::Unit;
use querk_opt::OptimizationLevel;
use querk_queries::{Compiler, Derived, Stage};
use querk_spirv::binary::bytes_from_words;

use crate::Failure;
use crate::batch::{Batch, spare_sources};
use crate::cli::{CompileArgs, Emit};
use crate::depfile::Depfile;
use crate::opt::optimize_file;
use crate::output::{Replaced, print, report, report_diagnostics, write_file};
use crate::timing::Times;

impl Emit {
    fn stage(self) -> Option<Stage> {
        match self {
            Emit::Spv | Emit::ReflectionJson => None,
            Emit::Spvasm => Some(Stage::Assembly),
            Emit::Pp => Some(Stage::Preprocessed),
            Emit::Ast => Some(Stage::Ast),
            Emit::Ir => Some(Stage::Ir),
            Emit::Loops => Some(Stage::Loops),
            Emit::Scops => Some(Stage::Scops),
            Emit::Reflection => Some(Stage::Reflection),
        }
    }

    fn output_name(self, input: &Path) -> PathBuf {
        Path::new(input.file_name().unwrap_or_default()).with_extension(self.extension())
    }

    fn extension(self) -> &'static str {
        match self {
            Emit::Spv => "spv",
            Emit::Spvasm => "spvasm",
            Emit::Pp => "i",
            Emit::Ast => "ast",
            Emit::Ir => "qir",
            Emit::Loops => "loops",
            Emit::Scops => "scops",
            Emit::Reflection => "reflection",
            Emit::ReflectionJson => "reflection.json",
        }
    }
}

pub(crate) fn compile(args: &CompileArgs, flags: &[String]) -> Result<(), Failure> {
    let (depfile, flags) = &Depfile::from_flags(flags)?;
    let options = crate::options(flags)?;
    let destinations = destinations(args)?;
    if args.files.len() > 1 && depfile.as_ref().is_some_and(Depfile::has_path) {
        return Err(Failure::Usage("`-MF` names one file, so it takes one input".to_owned()));
    }
    let target = |file: &Path, destination: &Option<PathBuf>| {
        destination.clone().unwrap_or_else(|| args.emit.output_name(file))
    };
    let replaced = Replaced::new(destinations.iter().flatten());
    replaced.spare(&args.files)?;
    if args.files.len() > 1 {
        let targets = args.files.iter().zip(&destinations).map(|(file, it)| target(file, it));
        let depfiles = targets.filter_map(|target| Some(depfile.as_ref()?.path_for(&target)));
        let all = Replaced::new(destinations.iter().flatten().cloned().chain(depfiles));
        spare_sources(&all, args.files.iter().map(|file| (file, &options)))?;
    }
    let mut batch = Batch::default();
    let (mut outcome, mut times) = (Ok(()), Times::default());
    for (file, destination) in args.files.iter().zip(destinations) {
        let (db, unit) = batch.open(file, &options);
        if args.files.len() == 1 && replaced.may_hold_source() {
            replaced.spare(db.inputs(unit).read)?;
        }
        let bytes = match db.spirv_input_level(unit) {
            Some(level) => optimized(file, level, args.emit, flags),
            None => {
                if args.time {
                    db.stage_times(unit)
                        .into_iter()
                        .for_each(|(stage, time)| times.add(stage, time));
                }
                if args.remarks {
                    let remarks = db.dump(unit, Stage::Remarks).output.unwrap_or_default();
                    remarks.lines().for_each(report);
                }
                output(db, unit, args.emit)
            }
        };
        let output_bytes = bytes.as_ref().map_or(0, Vec::len);
        let written = bytes.and_then(|bytes| {
            if let Some(depfile) = depfile {
                depfile.write(&target(file, &destination), &[file], &db.inputs(unit).read)?;
            }
            match destination {
                Some(path) => write_file(&path, &bytes),
                None => print(&bytes),
            }
        });
        batch.note_output(output_bytes);
        if let Err(failure) = written {
            failure.report();
            outcome = Err(Failure::Reported);
        }
    }
    if args.time {
        times.report();
    }
    outcome
}

/// Compiling a module is optimising it.
fn optimized(
    file: &Path,
    level: OptimizationLevel,
    emit: Emit,
    flags: &[String],
) -> Result<Vec<u8>, Failure> {
    let words = optimize_file(file, level)?;
    crate::check_flavour(file, &words, flags)?;
    let text = match emit {
        Emit::Spv => return Ok(bytes_from_words(&words)),
        Emit::Spvasm => querk_spirv::disassemble(&words),
        Emit::Reflection => querk_spirv::describe_kernels(&words),
        Emit::ReflectionJson => reflection_json::describe(&words),
        Emit::Pp | Emit::Ast | Emit::Ir | Emit::Loops | Emit::Scops => {
            return Err(Failure::Usage(
                "from SPIR-V, `--emit` takes spv, spvasm, reflection or reflection-json".to_owned(),
            ));
        }
    };
    text.map(String::into_bytes)
        .map_err(|error| Failure::Input(format!("{}: {error}", file.display())))
}

fn output(db: &Compiler, unit: Unit, emit: Emit) -> Result<Vec<u8>, Failure> {
    match emit.stage() {
        Some(stage) => reported(db, db.dump(unit, stage)).map(String::into_bytes),
        None if emit == Emit::ReflectionJson => {
            let words = reported(db, db.compile(unit))?;
            Ok(reflection_json::describe(&words).expect("querk reads its own modules").into_bytes())
        }
        None => reported(db, db.compile_to_bytes(unit, None)),
    }
}

/// Shows the diagnostics, and gives the output if there is one.
pub(crate) fn reported<T>(db: &Compiler, compiled: Derived<T>) -> Result<T, Failure> {
    report_diagnostics(db, &compiled.diagnostics);
    compiled.output.ok_or(Failure::Reported)
}

/// The file for each input's output; none for standard output.
fn destinations(args: &CompileArgs) -> Result<Vec<Option<PathBuf>>, Failure> {
    let usage = |message: String| Err(Failure::Usage(message));
    let (is_binary, is_several) = (args.emit == Emit::Spv, args.files.len() > 1);
    let in_folder = |folder: &Path| -> Vec<PathBuf> {
        args.files.iter().map(|file| folder.join(args.emit.output_name(file))).collect()
    };
    let paths = match args.output.as_deref() {
        None if is_binary => in_folder(Path::new("")),
        Some(out) if out.is_dir() || out.to_string_lossy().ends_with(std::path::is_separator) => {
            in_folder(out)
        }
        Some(out) if is_several && (is_binary || out != "-") => {
            return usage(format!(
                "with several inputs, `-o` names a folder, such as `-o out/`, not `{}`",
                out.display()
            ));
        }
        Some(out) if out != "-" => vec![out.to_owned()],
        _ => return Ok(vec![None; args.files.len()]),
    };
    let mut seen = HashSet::new();
    if let Some(path) = paths.iter().find(|&path| !seen.insert(path)) {
        return usage(format!("two inputs would both be written to `{}`", path.display()));
    }
    Ok(paths.into_iter().map(Some).collect())
}
