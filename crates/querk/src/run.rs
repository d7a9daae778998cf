//! `querk run`

mod shader;

use std::path::Path;

use querk_base::{Dialect, KnownArgument, KnownLaunch, Options};
use querk_run::{Arg, Arguments, Device, NdRange, Printed, Request, RunError, Runner};
use querk_runtime::Error;
use querk_target::{Api, DeviceAbilities};

use crate::Failure;
use crate::cli::RunArgs;
use crate::compile::reported;
use crate::output::{print, replace, report, report_diagnostics};

pub(crate) fn run(args: RunArgs, flags: &[String]) -> Result<(), Failure> {
    let options = crate::options(flags)?;
    let request = Request {
        kernel: args.kernel.clone(),
        range: NdRange {
            global_size: args.global_size.clone(),
            local_size: args.local_size.clone(),
            ..NdRange::default()
        },
        args: args.args.clone(),
        device: args.device.clone(),
    };
    let (arguments, mut has_faults) = (Arguments::read(&request).map_err(failure)?, false);
    let is_module = querk_base::has_extension(&args.file, &["spv"]);
    let is_glsl = querk_base::glslang::is_compute_shader(&args.file)
        || options.language.dialect == Some(Dialect::Glsl);
    let printed = if is_glsl || is_module && args.check {
        shader::run(&args, options, (&request, arguments), &mut has_faults)?
    } else if is_module {
        run_module(&args, flags, (&request, arguments))?
    } else {
        run_source(&args, flags, options, (&request, arguments), &mut has_faults)?
    };
    print(printed.text.as_bytes())?;
    if printed.overflowed {
        report("warning: the printf buffer was full, so some output is missing");
    }
    if has_faults && args.check { Err(Failure::Reported) } else { Ok(()) }
}

fn run_module(
    args: &RunArgs,
    flags: &[String],
    (request, arguments): (&Request, Arguments),
) -> Result<Printed, Failure> {
    let words = read_module(&args.file)?;
    crate::check_flavour(&args.file, &words, flags)?;
    crate::run_checks::check(args, &words, None)?;
    querk_run::run(&words, request, arguments, Runner::Requested, replace).map_err(failure)
}

fn run_source(
    args: &RunArgs,
    flags: &[String],
    options: Options,
    (request, arguments): (&Request, Arguments),
    has_faults: &mut bool,
) -> Result<Printed, Failure> {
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
    let lacks_driver =
        matches!(opened, Some(Err(RunError::Runtime(Error::NoDriver(_))))) && args.device.is_none();
    let device = opened.and_then(Result::ok);
    if let Some(device) = &device {
        describe_groups(&mut target.device, device);
    }
    let db = crate::database();
    let unit = db.unit(&args.file, &options);
    let words = reported(&db, db.compile(unit))?;
    crate::run_checks::check(args, &words, Some((&db, unit)))?;
    let run = |runner: Runner<'_>| {
        querk_run::run(&words, request, arguments, runner, replace).map_err(failure)
    };

    // If there is no such kernel, the runner lists those that there are.
    let function = db.kernel_function(unit, &args.kernel).filter(|_| args.check || lacks_driver);
    let Some(function) = function else {
        let printed = run(device.as_ref().map_or(Runner::Requested, Runner::Open))?;
        return device.map(Device::close).transpose().map(|_| printed).map_err(failure);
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

/// Tells the compiler what it needs to fit warps to the device, unless the flags describe another.
fn describe_groups(described: &mut DeviceAbilities, device: &Device) {
    let actual = device.adapter().description.profile.abilities;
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
