//! Runs one test on lavapipe.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{process, thread};

use anyhow::{Context, Result, ensure};
use querk_interface::reflection::ArgumentKind;
use querk_run::{Arg, Module, NdRange};
use querk_testkit::vulkan_device;

use super::argument::Argument;
use super::header::Section;

const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Ends the process if a kernel or the driver hangs.
pub(super) fn limit_time() {
    thread::spawn(|| {
        thread::sleep(TIME_LIMIT);
        eprintln!("stopped after {} seconds", TIME_LIMIT.as_secs());
        process::exit(1);
    });
}

pub(super) fn run(module: &Module, test: &Section) -> Result<()> {
    let name = test.get("kernel_name").context("the test names no kernel")?;
    let kernel = module.reflection().kernels.iter().find(|kernel| kernel.name == name);
    let parameters = &kernel.with_context(|| format!("there is no kernel `{name}`"))?.arguments;
    let is_local = |index: usize| {
        let parameter = parameters.iter().find(|it| it.ordinal as usize == index);
        parameter.is_some_and(|it| matches!(it.kind, ArgumentKind::Workgroup { .. }))
    };
    let parse_all = |key| test.all(key).map(Argument::parse).collect::<Result<Vec<_>>>();
    let (inputs, outputs) = (parse_all("arg_in")?, parse_all("arg_out")?);

    // An index that is both is one buffer, which starts as the input.
    let mut args = BTreeMap::new();
    for (arguments, is_input) in [(&outputs, false), (&inputs, true)] {
        args.extend(
            arguments.iter().map(|it| (it.index, it.initial(is_input, is_local(it.index)))),
        );
    }
    ensure!(args.keys().copied().eq(0..args.len()), "an argument is missing");
    let mut args: Vec<Arg> = args.into_values().collect();
    vulkan_device()?.launch(module, name, &range(test)?, &mut args)?;

    for output in &outputs {
        let result = output.check(&args[output.index]);
        match test.is_true("expect_test_fail") {
            true => ensure!(result.is_err(), "argument {} should differ", output.index),
            false => result?,
        }
    }
    Ok(())
}

fn range(test: &Section) -> Result<NdRange> {
    let dimensions = test.get("dimensions").unwrap_or("1").parse()?;
    let sizes = |key, default: &'static str| -> Result<Vec<u32>> {
        let words = test.get(key).unwrap_or(default).split_whitespace();
        let numbers = words.filter(|word| !word.eq_ignore_ascii_case("null")).take(dimensions);
        Ok(numbers.map(str::parse).collect::<Result<_, _>>()?)
    };
    Ok(NdRange {
        global_size: sizes("global_size", "1 1 1")?,
        local_size: sizes("local_size", "1 1 1")?,
        global_offset: sizes("global_offset", "")?,
    })
}
