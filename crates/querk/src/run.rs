//! `querk run`

use std::path::Path;

use querk_base::{KnownArgument, KnownLaunch};
use querk_run::{Arg, Arguments, Device, NdRange, Request};
use querk_target::{Api, DeviceAbilities};

use crate::Failure;
use crate::cli::RunArgs;
use crate::compile::reported;
use crate::output::{print, replace, report};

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
    let arguments = Arguments::read(&request).map_err(failure)?;
    let mut device = None;
    let words = if querk_base::has_extension(&args.file, &["spv"]) {
        let words = read_module(&args.file)?;
        crate::check_flavour(&args.file, &words, flags)?;
        crate::run_checks::check(&args, &words, None)?;
        words
    } else {
        let launch = KnownLaunch {
            kernel: args.kernel.clone(),
            arguments: arguments.iter().map(known).collect(),
        };
        let mut options = with_addresses_if_needed(flags, &arguments).unwrap_or(options);
        options.codegen.launch = Some(launch);
        let target = &mut options.codegen.target;
        if target.api == Api::Vulkan {
            // If it fails to open, errors in the source still come first, and the launch says why.
            device = Device::open(args.device.as_deref()).ok();
        }
        if let Some(device) = &device {
            describe_groups(&mut target.device, device);
        }
        let db = crate::database();
        let unit = db.unit(&args.file, &options);
        let words = reported(&db, db.compile(unit))?;
        crate::run_checks::check(&args, &words, Some((&db, unit)))?;
        words
    };
    let printed = querk_run::run(&words, &request, arguments, device.as_ref(), replace);
    let printed = printed.map_err(failure)?;
    device.map(Device::close).transpose().map_err(failure)?;
    print(printed.text.as_bytes())?;
    if printed.overflowed {
        report("warning: the printf buffer was full, so some output is missing");
    }
    Ok(())
}

/// Tells the compiler what it needs to fit warps to the device, unless the flags describe another.
fn describe_groups(described: &mut DeviceAbilities, device: &Device) {
    let actual = device.adapter().description.profile.abilities;
    described.max_group_items = actual.max_group_items;
    described.max_local_bytes = described.max_local_bytes.min(actual.max_local_bytes);
    described.sub_group_sizes = described.sub_group_sizes.or(actual.sub_group_sizes);
}

fn failure(error: querk_run::RunError) -> Failure {
    match error {
        querk_run::RunError::Usage(_) => Failure::Usage(error.to_string()),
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
fn with_addresses_if_needed(
    flags: &[String],
    arguments: &Arguments,
) -> Option<querk_base::Options> {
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
