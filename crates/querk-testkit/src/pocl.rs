//! Runs test kernels on PoCL, an OpenCL driver for the CPU.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use querk_run::OpenClDevice;

use crate::test_data;

/// The flag that makes modules for OpenCL.
pub const OPENCL_FLAG: &str = "--target=opencl";

pub const VULKAN_FLAG: &str = "--target=vulkan";

/// Set in the process that [`in_pocl_process`] starts.
const IS_POCL_PROCESS: &str = "QUERK_IS_POCL_PROCESS";

/// How the name of PoCL's device starts.
pub const POCL_NAME: &str = "cpu-";

/// The conda environment that has PoCL: `QUERK_POCL`, or else where `cargo xtask test` puts one.
pub fn pocl_prefix() -> PathBuf {
    env::var_os("QUERK_POCL")
        .map_or_else(|| test_data().with_file_name("target/pocl"), PathBuf::from)
}

/// The OpenCL library that finds PoCL. A child process takes it from `OPENCL_DYLIB_PATH`.
pub fn pocl_loader() -> PathBuf {
    pocl_prefix().join("lib/libOpenCL.so.1")
}

/// The one device of a process. After this call, `querk_run::run` finds it too.
///
/// A test must call it within [`in_pocl_process`].
pub fn pocl() -> Result<&'static OpenClDevice> {
    static DEVICE: LazyLock<Result<OpenClDevice>> = LazyLock::new(|| {
        // A library that is loaded already is the one that its bare name then stands for.
        let loader = dlopen2::raw::Library::open(pocl_loader()).context("cannot load OpenCL")?;
        std::mem::forget(loader);
        Ok(OpenClDevice::open(Some(POCL_NAME))?)
    });
    DEVICE.as_ref().map_err(|error| {
        anyhow!("cannot open PoCL: run `cargo xtask test`, which installs it\n{error:#}")
    })
}

/// Starts the calling test again in a process of its own, and calls `body` only there.
///
/// PoCL and lavapipe each bring an LLVM. If GCC built both, the dynamic loader merges their "unique"
/// symbols whatever their versions, and the second driver to compile a kernel crashes.
pub fn in_pocl_process(body: impl FnOnce()) {
    if env::var_os(IS_POCL_PROCESS).is_some() {
        return body();
    }
    let thread = thread::current();
    let test = thread.name().expect("the harness names a thread after its test");
    let mut command = Command::new(env::current_exe().unwrap());
    let output = command.args(["--exact", test]).env(IS_POCL_PROCESS, "1").output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    let passed = output.status.success() && stdout.contains(" 1 passed;");
    assert!(passed, "PoCL's process ended with {}\n{stdout}{stderr}", output.status);
}

/// Calls `body` with each target's flag, in a process where it may run that target's modules.
pub fn on_each_target(body: impl Fn(&str)) {
    if env::var_os(IS_POCL_PROCESS).is_none() {
        body(VULKAN_FLAG);
    }
    in_pocl_process(|| body(OPENCL_FLAG));
}
