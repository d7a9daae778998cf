//! `querk-clspv`: clspv's command line, defaults and exit codes.

mod arguments;
mod object;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use querk_base::{FlagError, Options, SpirvVersion, Standard, Unit};
use querk_queries::Compiler;
use querk_spirv::binary::bytes_from_words;

use self::arguments::{Arguments, Format, Request};
use self::object::Member;
use crate::Failure;
use crate::compile::reported;
use crate::output::{Replaced, print, read_input, write_output};

/// What standard input is called in diagnostics.
const STANDARD_INPUT: &str = "stdin.cl";

/// A failure, with the status by which clspv tells its kinds apart.
struct Exit(u8, Failure);

impl Exit {
    /// An unknown option or value, or a failed link.
    const UNKNOWN: u8 = 1;
    /// Everything else.
    const FAILED: u8 = 255;
}

impl From<Failure> for Exit {
    fn from(failure: Failure) -> Exit {
        Exit(
            if matches!(failure, Failure::Usage(_)) { Exit::UNKNOWN } else { Exit::FAILED },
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
    let logging = crate::start_logging().map_err(Exit::from);
    match logging.and_then(|()| crate::on_deep_stack(|| execute(args))) {
        Ok(()) => 0,
        Err(Exit(status, failure)) => {
            failure.report();
            status
        }
    }
}

fn execute(args: Vec<OsString>) -> Result<(), Exit> {
    let arguments = match arguments::parse(args)? {
        Request::Print(text) => return Ok(print(text.as_bytes())?),
        Request::Compile(arguments) => arguments,
    };
    let options = options(&arguments.flags)?;
    let replaced = Replaced::new([arguments.output()]);
    replaced.spare(&arguments.inputs)?;
    let mut db = crate::database();
    let (bytes, units) = if arguments.reads_objects {
        (link(&mut db, &arguments, &options)?, Vec::new())
    } else {
        let units = arguments.inputs.iter().map(|path| open(&mut db, path, options.clone()));
        let units = units.collect::<Result<Vec<Unit>, Failure>>()?;
        (compile(&mut db, &arguments, &units)?, units)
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

/// clspv's defaults, changed by `flags`.
fn options(flags: &[String]) -> Result<Options, Failure> {
    let mut options = Options::default();
    options.language.clspv_macros = true;
    options.codegen.spirv_version = SpirvVersion { major: 1, minor: 0 };
    options.language.sub_groups = false;
    options.codegen.target.host.may_be_clvk = true;
    options.apply_flags(flags, Path::new(""))?;
    options.validate()?;
    if options.language.standard == Standard::Cl30 {
        options.language.features.get_or_insert_default();
    }
    Ok(options)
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

/// Several source files are linked, as if each had been compiled by itself.
fn compile(db: &mut Compiler, arguments: &Arguments, units: &[Unit]) -> Result<Vec<u8>, Failure> {
    if !arguments.format.is_object() {
        return module(db, units, arguments.format);
    }
    let member = |(&unit, path): (&Unit, &PathBuf)| {
        let source = reported(db, db.checked_source(unit))?;
        Ok(Member::new(path, &arguments.flags, source))
    };
    let members = units.iter().zip(&arguments.inputs).map(member);
    Ok(object::write(&members.collect::<Result<Vec<_>, Failure>>()?, arguments.format))
}

fn link(db: &mut Compiler, arguments: &Arguments, linking: &Options) -> Result<Vec<u8>, Exit> {
    let mut members = Vec::new();
    for path in &arguments.inputs {
        let unusable = |error| Failure::Input(format!("`{}` {error}", path.display()));
        members.extend(object::read(&read_input(path)?).map_err(unusable)?);
    }
    let units = open_members(db, &members, &arguments.flags, linking)?;
    let linked = if arguments.format.is_object() {
        let unit = db.link(&units);
        reported(db, db.checked_source(unit)).map(|_| object::write(&members, arguments.format))
    } else {
        module(db, &units, arguments.format)
    };
    linked.map_err(|failure| Exit(Exit::UNKNOWN, failure))
}

fn open_members(
    db: &mut Compiler,
    members: &[Member],
    flags: &[String],
    linking: &Options,
) -> Result<Vec<Unit>, Failure> {
    let mut units = Vec::new();
    for (position, member) in members.iter().enumerate() {
        // Linking can relax the maths and sets the target, but cannot change what a source means.
        let compiled = options(&member.flags)?;
        let mut options = Options::default();
        options.apply_flags(&[&member.flags, flags].concat(), Path::new(""))?;
        options.language = compiled.language;
        options.language.is_preprocessed = true;
        options.codegen.target = linking.codegen.target;
        options.codegen.spirv_version = linking.codegen.spirv_version;
        options.codegen.uniform_work_group_size = linking.codegen.uniform_work_group_size;
        // They were shown when the object was made.
        options.warnings = querk_base::Warnings::Ignore;
        options.validate()?;
        let name = format!("object {}, {} preprocessed", position + 1, member.name);
        db.set_text(&name, &member.source);
        units.push(db.unit(&name, &options));
    }
    Ok(units)
}

/// The unit that an object links to by itself, if it is usable. For the fuzzer.
#[doc(hidden)]
pub fn open_object(db: &mut Compiler, bytes: &[u8]) -> Option<Unit> {
    let units = open_members(db, &object::read(bytes).ok()?, &[], &options(&[]).ok()?).ok()?;
    Some(db.link(&units))
}

fn module(db: &mut Compiler, units: &[Unit], format: Format) -> Result<Vec<u8>, Failure> {
    let unit = db.link(units);
    let words = reported(db, db.compile_in_parallel(unit, None))?;
    if format == Format::C {
        let numbers: Vec<String> = words.iter().map(u32::to_string).collect();
        return Ok(format!("{{{}}}\n", numbers.join(",\n")).into_bytes());
    }
    Ok(bytes_from_words(&words))
}
