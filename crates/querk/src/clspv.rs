//! `querk-clspv`: clspv's command line, defaults and exit codes.

mod arguments;
pub mod manual;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use querk_base::{FlagError, Options, Unit};
use querk_queries::{Compiler, object};
use querk_spirv::binary::bytes_from_words;

use self::arguments::{ClspvArguments, ClspvRequest, OutputFormat};
use crate::Failure;
use crate::compile::reported;
use crate::output::{Replaced, print, read_input, report, write_output};

/// What standard input is called in diagnostics.
const STANDARD_INPUT: &str = "stdin.cl";

/// A failure, with the status by which clspv tells its kinds apart.
struct ClspvExit(u8, Failure);

impl ClspvExit {
    /// An unknown option or value, or a failed link.
    const UNKNOWN: u8 = 1;
    /// Everything else.
    const FAILED: u8 = 255;
}

impl From<Failure> for ClspvExit {
    fn from(failure: Failure) -> ClspvExit {
        ClspvExit(
            if matches!(failure, Failure::Usage(_)) {
                ClspvExit::UNKNOWN
            } else {
                ClspvExit::FAILED
            },
            failure,
        )
    }
}

impl From<FlagError> for Failure {
    fn from(error: FlagError) -> Failure {
        match error {
            FlagError::Conflict { .. } => Failure::Input(error.to_string()),
            _ => Failure::Usage(error.to_string()),
        }
    }
}

/// Runs a command line, which starts with the program's name.
pub fn main(args: impl IntoIterator<Item = OsString>) -> u8 {
    let args: Vec<OsString> = args.into_iter().skip(1).collect();
    match crate::run_command(|| execute(args)) {
        Ok(()) => 0,
        Err(ClspvExit(status, failure)) => {
            failure.report();
            status
        }
    }
}

fn execute(args: Vec<OsString>) -> Result<(), ClspvExit> {
    let arguments = match arguments::parse(args)? {
        ClspvRequest::Print(text) => return Ok(print(text.as_bytes())?),
        ClspvRequest::Compile(arguments) => arguments,
    };
    let options = Options::from_clspv_flags(&arguments.flags).map_err(Failure::from)?;
    if arguments.only_checks {
        return Ok(check(&arguments, &options)?);
    }
    let replaced = Replaced::new([arguments.output()]);
    replaced.spare(&arguments.inputs)?;
    let mut db = crate::database();
    let (bytes, units) = if arguments.reads_objects {
        (link(&db, &arguments)?, Vec::new())
    } else {
        let units = arguments.inputs.iter().map(|path| open(&mut db, path, options.clone()));
        let units = units.collect::<Result<Vec<Unit>, Failure>>()?;
        (compile(&db, &arguments, &units)?, units)
    };
    // Each root comes first, and may be standard input.
    let headers = || units.iter().flat_map(|&unit| db.inputs(unit).read.into_iter().skip(1));
    replaced.spare(headers())?;
    if let Some(depfile) = &arguments.depfile {
        let roots: Vec<&PathBuf> = arguments.inputs.iter().filter(|path| *path != "-").collect();
        depfile.write(arguments.output(), &roots, &headers().collect::<Vec<_>>())?;
    }
    Ok(write_output(arguments.output(), &bytes)?)
}

fn open(db: &mut Compiler, path: &Path, mut options: Options) -> Result<Unit, Failure> {
    // As in clspv, the extension says nothing.
    options.language.dialect = Some(querk_base::Dialect::OpenCl);
    if path != "-" {
        return Ok(db.unit(path, &options));
    }
    db.set_text(STANDARD_INPUT, String::from_utf8_lossy(&read_input(path)?));
    Ok(db.unit(STANDARD_INPUT, &options))
}

/// As in clspv, `-verify` stops after the front end.
fn check(arguments: &ClspvArguments, options: &Options) -> Result<(), Failure> {
    if arguments.reads_objects {
        return Err(Failure::Input("`-verify` cannot go with `-x ir`".to_owned()));
    }
    report("note: `-verify` ignores `expected-*` comments, which describe clang's diagnostics");
    let mut db = crate::database();
    let units = arguments.inputs.iter().map(|path| open(&mut db, path, options.clone()));
    let units = units.collect::<Result<Vec<Unit>, Failure>>()?;
    // clang is the front end for C++, and runs only on the way to a module.
    if options.language.is_cpp_for_opencl {
        return reported(&db, db.link(&units, None)).map(drop);
    }
    reported(&db, db.check_together(&units))
}

/// Several source files are linked, as if each had been compiled by itself.
fn compile(db: &Compiler, arguments: &ClspvArguments, units: &[Unit]) -> Result<Vec<u8>, Failure> {
    let Some(encoding) = arguments.format.object_encoding() else {
        return module(db, units, arguments.format);
    };
    let member = |(&unit, path): (&Unit, &PathBuf)| {
        reported(db, db.object_member(unit, path, &arguments.flags))
    };
    let members = units.iter().zip(&arguments.inputs).map(member);
    Ok(object::write(&members.collect::<Result<Vec<_>, Failure>>()?, encoding))
}

fn link(db: &Compiler, arguments: &ClspvArguments) -> Result<Vec<u8>, ClspvExit> {
    let mut members = Vec::new();
    for path in &arguments.inputs {
        let unusable = |error| Failure::Input(format!("`{}` {error}", path.display()));
        members.extend(object::read(&read_input(path)?).map_err(unusable)?);
    }
    let units = object::open(db.base(), &members, &arguments.flags).map_err(Failure::from)?;
    let linked = match arguments.format.object_encoding() {
        Some(encoding) => {
            reported(db, db.check_together(&units)).map(|()| object::write(&members, encoding))
        }
        None => module(db, &units, arguments.format),
    };
    linked.map_err(|failure| ClspvExit(ClspvExit::UNKNOWN, failure))
}

fn module(db: &Compiler, units: &[Unit], format: OutputFormat) -> Result<Vec<u8>, Failure> {
    let words = reported(db, db.link(units, None))?;
    if format == OutputFormat::C {
        let numbers: Vec<String> = words.iter().map(u32::to_string).collect();
        return Ok(format!("{{{}}}\n", numbers.join(",\n")).into_bytes());
    }
    Ok(bytes_from_words(&words))
}
