//! `querk opt`

use std::cell::RefCell;
use std::path::Path;

use querk_base::Options;
use querk_ir::Function;
use querk_opt::{OptimizationLevel, Pass, Schedule};
use querk_spirv::binary::{Header, Version, bytes_from_words, words_from_bytes};
use querk_spirv::{Optimized, OptimizerSettings};

use crate::Failure;
use crate::cli::OptArgs;
use crate::output::{read_input, report, write_output};
use crate::timing::Times;

pub(crate) fn opt(args: &OptArgs, flags: &[String]) -> Result<(), Failure> {
    let schedule = match (level(flags)?, args.passes.as_slice()) {
        (level, []) => Schedule::Level(level.unwrap_or(OptimizationLevel::Speed)),
        (None, passes) => Schedule::Passes(passes.to_vec()),
        (Some(_), _) => {
            return Err(Failure::Usage("give a level or `--passes`, not both".to_owned()));
        }
    };
    let times = RefCell::new(Times::default());
    let observe = |pass: Pass, function: &Function, time| {
        times.borrow_mut().add(pass.name(), time);
        if args.print_after.contains(&pass) {
            report(&format!("; after {}\n{function}", pass.name()));
        }
    };
    let is_observed = args.time || !args.print_after.is_empty();
    let settings = OptimizerSettings {
        schedule,
        strips_debug: args.strip_debug,
        observer: is_observed.then_some(&observe),
    };
    let optimized = optimize_file(&args.input, &settings, args.target_env)?;
    write_output(&args.output, &bytes_from_words(&optimized.words))?;
    if args.time {
        let mut all = Times::default();
        all.add("read", optimized.reading_time);
        all.extend(times.take());
        all.add("write", optimized.writing_time);
        all.report();
    }
    Ok(())
}

/// The last of the flags, all of which must be levels.
fn level(flags: &[String]) -> Result<Option<OptimizationLevel>, Failure> {
    if let Some(flag) = flags.iter().find(|flag| !Options::LEVEL_FLAGS.has(flag)) {
        return Err(Failure::Usage(format!("`opt` takes `-O`, `-Os` and `-O0`, not `{flag}`")));
    }
    let level = querk_queries::level_of(crate::options(flags)?.codegen.opt_level);
    Ok((!flags.is_empty()).then_some(level))
}

/// `newest` is the latest version of SPIR-V that the module may have.
pub(crate) fn optimize_file(
    path: &Path,
    settings: &OptimizerSettings<'_>,
    newest: Option<Version>,
) -> Result<Optimized, Failure> {
    let unusable =
        |error: &dyn std::fmt::Display| Failure::Input(format!("{}: {error}", path.display()));
    let words = words_from_bytes(&read_input(path)?).map_err(|error| unusable(&error))?;
    let version = Header::parse(&words).map_err(|error| unusable(&error))?.version;
    if let Some(newest) = newest.filter(|&newest| version > newest) {
        return Err(unusable(&format!(
            "the module is SPIR-V {version}, but the target environment ends at {newest}"
        )));
    }
    querk_spirv::optimize(&words, settings).map_err(|error| unusable(&error))
}

/// The latest version of SPIR-V that an environment takes, as SPIRV-Tools names them.
pub(crate) fn parse_environment(name: &str) -> Result<Version, String> {
    let minor = match name.trim_end_matches("embedded") {
        "vulkan1.0" | "opencl1.2" | "opencl2.0" | "opencl2.1" => 0,
        "opengl4.0" | "opengl4.1" | "opengl4.2" | "opengl4.3" | "opengl4.5" => 0,
        "opencl2.2" => 2,
        "vulkan1.1" => 3,
        "vulkan1.1spv1.4" => 4,
        "vulkan1.2" => 5,
        "vulkan1.3" | "vulkan1.4" => 6,
        _ => match name.as_bytes() {
            [b's', b'p', b'v', b'1', b'.', minor @ b'0'..=b'6'] => minor - b'0',
            _ => return Err("expected a name such as vulkan1.2, spv1.4 or opencl2.2".to_owned()),
        },
    };
    Ok(Version { major: 1, minor })
}

pub(crate) fn parse_pass(name: &str) -> Result<Pass, String> {
    Pass::from_name(name)
        .ok_or_else(|| format!("expected one of {}", Pass::ALL.map(Pass::name).join(", ")))
}
