//! `querk run`

mod shader;

use std::path::Path;

use querk_base::{Dialect, KnownArgument, KnownLaunch, Options, Unit};
use querk_queries::Compiler;
use querk_run::{
    Arg, ArgumentFiles, Arguments, Device, NdRange, Outcome, Repeats, Request, RunError, Runner,
    Tolerance,
};
use querk_runtime::Error;
use querk_target::{Api, DeviceAbilities};

use crate::Failure;
use crate::cli::RunArgs;
use crate::compile::reported;
use crate::output::{print, replace, report, report_diagnostics};

pub(crate) fn run(args: RunArgs, flags: &[String]) -> Result<(), Failure> {
    let options = crate::options(flags)?;
    let mut has_faults = false;
    let is_module = querk_base::has_extension(&args.file, &["spv"]);
    let is_glsl = querk_base::file_kinds::is_compute_shader(&args.file)
        || options.language.dialect == Some(Dialect::Glsl);
    let outcome = if is_glsl || is_module && args.check {
        shader::run(&args, options, &mut has_faults)?
    } else if is_module {
        run_module(&args, flags)?
    } else {
        run_source(&args, flags, options, &mut has_faults)?
    };
    print(outcome.printed.text.as_bytes())?;
    if outcome.printed.overflowed {
        report("warning: the printf buffer was full, so some output is missing");
    }
    if let Some(timing) = outcome.timing {
        report(&timing.to_string());
    }
    for mismatch in &outcome.mismatches {
        report(&format!("error: {mismatch}"));
    }
    let has_failed = has_faults && args.check || !outcome.mismatches.is_empty();
    if has_failed { Err(Failure::Reported) } else { Ok(()) }
}

pub(crate) fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    number.ok_or("expected a finite number that is not negative")
}

/// Reads the arguments. The parameters' names are asked for only if some argument uses one.
fn request(
    args: &RunArgs,
    parameter_names: impl FnOnce() -> Result<Vec<String>, Failure>,
) -> Result<(Request, Arguments), Failure> {
    let texts = match querk_run::uses_names(&args.args) {
        true => {
            querk_run::in_order(&args.args, &args.kernel, &parameter_names()?).map_err(failure)?
        }
        false => args.args.clone(),
    };
    let mut files = texts.iter().flat_map(|text| ArgumentFiles::of(text));
    let has_tolerance = args.atol.is_some() || args.rtol.is_some() || args.ulp.is_some();
    if has_tolerance && files.all(|it| it.expected.is_empty()) {
        return Err(Failure::Usage(
            "there is a tolerance but nothing to compare; end an output with `:expect=PATH`".into(),
        ));
    }
    let request = Request {
        kernel: args.kernel.clone(),
        range: NdRange {
            global_size: args.global_size.clone(),
            local_size: args.local_size.clone(),
            ..NdRange::default()
        },
        args: texts,
        device: args.device.clone(),
        tolerance: Tolerance {
            absolute: args.atol.unwrap_or_default(),
            relative: args.rtol.unwrap_or_default(),
            ulps: args.ulp.unwrap_or_default(),
        },
        repeats: args.time.then_some(Repeats { warm_up: args.warmup, timed: args.repeat }),
    };
    let arguments = Arguments::read(&request).map_err(failure)?;
    Ok((request, arguments))
}

fn run_module(args: &RunArgs, flags: &[String]) -> Result<Outcome, Failure> {
    let words = read_module(&args.file)?;
    crate::check_flavour(&args.file, &words, flags)?;
    let names = || querk_run::parameter_names(&words, &args.kernel, &args.args).map_err(failure);
    let (request, arguments) = request(args, names)?;
    crate::run_checks::check(&args.file, &request, &words, None)?;
    querk_run::run(&words, &request, arguments, Runner::Requested, replace).map_err(failure)
}

/// These come from the declaration, since the compile itself depends on the arguments.
fn declared_names(db: &Compiler, unit: Unit, args: &RunArgs) -> Result<Vec<String>, Failure> {
    if let Some(parameters) = crate::run_checks::declared_parameters(db, unit, &args.kernel) {
        return Ok(parameters.into_iter().map(|it| it.name).collect());
    }
    // Either the source's errors say why there is no such kernel, or the module lists the others.
    let words = reported(db, db.compile(unit))?;
    querk_run::parameter_names(&words, &args.kernel, &args.args).map_err(failure)
}

fn run_source(
    args: &RunArgs,
    flags: &[String],
    options: Options,
    has_faults: &mut bool,
) -> Result<Outcome, Failure> {
    let db = crate::database();
    let (request, arguments) =
        request(args, || declared_names(&db, db.unit(&args.file, &options), args))?;
    let launch = KnownLaunch {
        kernel: args.kernel.clone(),
        arguments: arguments.iter().map(known).collect(),
    };
    let mut options = with_addresses_if_needed(flags, &arguments).unwrap_or(options);
    options.codegen.launch = Some(launch);
    let target = &mut options.codegen.target;
    // If it fails to open, errors in the source still come first, and the launch says why.
    let opened =
        (target.api == Api::Vulkan && !args.check).then(|| Device::open(args.device.as_deref()));
    // The interpreter's time would say nothing about the kernel's.
    let needs_device = args.device.is_some() || args.time;
    let lacks_driver =
        matches!(opened, Some(Err(RunError::Runtime(Error::NoDriver(_))))) && !needs_device;
    let device = opened.and_then(Result::ok);
    if let Some(device) = &device {
        describe_device(&mut target.device, device);
    }
    let unit = db.unit(&args.file, &options);
    let words = reported(&db, db.compile(unit))?;
    crate::run_checks::check(&args.file, &request, &words, Some((&db, unit)))?;
    let run = |runner: Runner<'_>| {
        querk_run::run(&words, &request, arguments, runner, replace).map_err(failure)
    };

    // If there is no such kernel, the runner lists those that there are.
    let function = db.kernel_function(unit, &args.kernel).filter(|_| args.check || lacks_driver);
    let Some(function) = function else {
        let outcome = run(device.as_ref().map_or(Runner::Requested, Runner::Open))?;
        return device.map(Device::close).transpose().map(|_| outcome).map_err(failure);
    };
    if lacks_driver {
        report("note: there is no Vulkan driver, so the kernel runs on querk's interpreter");
    }
    let kernel = reported(&db, db.source_kernel(&[unit], &function))?;
    run(Runner::Interpreter(&kernel, &mut |run| {
        let found = db.describe_run(&[unit], &function, run);
        *has_faults = !found.is_empty();
        report_diagnostics(&db, &found);
    }))
}

/// Tells the compiler what it must know for right results: what becomes of subnormal numbers, and
/// its groups and sub-groups, unless the flags describe others.
fn describe_device(described: &mut DeviceAbilities, device: &Device) {
    let actual = device.adapter().description.profile.abilities;
    described.keeps_subnormal_floats = actual.keeps_subnormal_floats;
    described.flushes_doubles |= actual.flushes_doubles;
    described.max_group_items = actual.max_group_items;
    described.max_local_bytes = described.max_local_bytes.min(actual.max_local_bytes);
    described.sub_group_sizes = described.sub_group_sizes.or(actual.sub_group_sizes);
}

fn failure(error: RunError) -> Failure {
    match error {
        RunError::Usage(_) => Failure::Usage(error.to_string()),
        _ => Failure::Input(error.to_string()),
    }
}

fn known(arg: &Arg) -> KnownArgument {
    match *arg {
        Arg::Null => KnownArgument::Null,
        Arg::Local(bytes) => KnownArgument::Local(bytes),
        Arg::Same(position) => KnownArgument::Same(position as u32),
        Arg::Value(ref bytes) | Arg::Buffer(ref bytes) => KnownArgument::with_contents(bytes),
        _ => KnownArgument::Other,
    }
}

/// The pointers in a struct are device addresses. None if there are none, or if the flags forbid them.
fn with_addresses_if_needed(flags: &[String], arguments: &Arguments) -> Option<Options> {
    let physical = ["-arch=spir64", "-physical-storage-buffers"].map(str::to_owned);
    let is_needed = arguments.iter().any(|arg| matches!(arg, Arg::Record { .. }));
    is_needed.then(|| crate::options(&[&physical, flags].concat()).ok())?
}

fn read_module(path: &Path) -> Result<Vec<u32>, Failure> {
    let failed =
        |cause: &dyn std::fmt::Display| Failure::Input(format!("`{}`: {cause}", path.display()));
    let bytes = std::fs::read(path).map_err(|error| failed(&error))?;
    querk_spirv::binary::words_from_bytes(&bytes).map_err(|error| failed(&error))
}
