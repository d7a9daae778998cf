//! Runs test kernels on a Vulkan device: lavapipe, Mesa's driver for the CPU, unless
//! `QUERK_TEST_DEVICE` names another.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Result, anyhow, ensure};
use querk_run::{Arg, Arguments, Device, Module, NdRange, Request, Runner};

use crate::{POCL_NAME, pocl, validate};

/// Part of the name of the device that tests run on. Lavapipe's device is called `llvmpipe`, after
/// the rasteriser beneath it.
pub fn vulkan_device_name() -> String {
    std::env::var("QUERK_TEST_DEVICE").unwrap_or_else(|_| "llvmpipe".to_owned())
}

/// The number of words in a test kernel's `in`.
const INPUT_WORDS: u32 = 64;

/// The one device that a process's tests share. Any message of the validation layer is an error.
///
/// A test must not open another. Debian 12's layer finds each device in a table that has no lock, so
/// it can crash if one thread opens or closes a device while a second is using any.
pub fn vulkan_device() -> Result<&'static Device> {
    static DEVICE: LazyLock<querk_run::Result<Device>> =
        LazyLock::new(|| Device::open_validated(Some(&vulkan_device_name())));
    DEVICE.as_ref().map_err(|error| {
        anyhow!("cannot open the test device; `cargo xtask test` installs lavapipe\n{error}")
    })
}

/// Runs a module for Vulkan on [`vulkan_device`], and one for OpenCL on PoCL.
pub fn launch_on_test_device(
    module: &Module,
    kernel: &str,
    range: &NdRange,
    args: &mut [Arg],
) -> Result<()> {
    match module.is_for_opencl() {
        true => pocl()?.launch(module, kernel, range, args)?,
        false => vulkan_device()?.launch(module, kernel, range, args)?,
    };
    Ok(())
}

/// What `querk run` prints for this launch on the test device. `args` are as it spells them.
pub fn run_as_command(
    words: &[u32],
    kernel: &str,
    range: NdRange,
    args: Vec<String>,
) -> querk_run::Result<String> {
    let (device, open) = match querk_interface::is_for_opencl(words) {
        true => (Some(pocl().map(|_| POCL_NAME.to_owned()).expect("PoCL opens")), None),
        false => (None, Some(vulkan_device().expect("the test device opens"))),
    };
    let request = Request { kernel: kernel.to_owned(), range, args, device, ..Request::default() };
    let write = |path: &Path, bytes: &[u8]| std::fs::write(path, bytes);
    Ok(querk_run::run(
        words,
        &request,
        Arguments::read(&request)?,
        open.map_or(Runner::Requested, Runner::Open),
        write,
    )?
    .printed
    .text)
}

pub(crate) fn input() -> Vec<u32> {
    (0..INPUT_WORDS).map(|index| index.wrapping_mul(2_654_435_761).wrapping_add(12_345)).collect()
}

/// Validates a module, runs its `test(global uint *out, global const uint *in)`, and returns `out`.
///
/// `out` starts as `out_words` zeros. `in` has 64 words, and `in[i]` is `i * 2654435761 + 12345`.
pub fn run_test_kernel(
    words: &[u32],
    global_size: u32,
    local_size: u32,
    out_words: usize,
) -> Result<Vec<u32>> {
    let launch = |module: &Module, range: &NdRange, args: &mut [Arg]| {
        launch_on_test_device(module, "test", range, args)
    };
    run_test_kernel_by(launch, words, [global_size, local_size], out_words)
}

pub(crate) fn run_test_kernel_by(
    launch: impl FnOnce(&Module, &NdRange, &mut [Arg]) -> Result<()>,
    words: &[u32],
    [global_size, local_size]: [u32; 2],
    out_words: usize,
) -> Result<Vec<u32>> {
    validate(words)?;
    let range = NdRange {
        global_size: vec![global_size],
        local_size: vec![local_size],
        ..NdRange::default()
    };
    let input = Arg::buffer_of_words(&input());
    let mut args = [Arg::buffer_of_words(&vec![0; out_words]), input.clone()];
    launch(&Module::new(words)?, &range, &mut args)?;
    ensure!(args[1] == input, "the kernel changed `in`");
    Ok(words_of(args[0].memory().unwrap_or_default()))
}

pub(crate) fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The error shows the first few words that differ.
pub(crate) fn compare(actual: &[u32], expected: &[u32]) -> Result<()> {
    let wrong: Vec<String> = (actual.iter().zip(expected).enumerate())
        .filter(|(_, (actual, expected))| actual != expected)
        .map(|(index, (actual, expected))| format!("out[{index}] is {actual}, not {expected}"))
        .collect();
    let shown = wrong[..wrong.len().min(4)].join("; ");
    ensure!(wrong.is_empty(), "{} of {} words are wrong: {shown}", wrong.len(), expected.len());
    Ok(())
}
