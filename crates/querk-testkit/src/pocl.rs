//! Runs test kernels on PoCL, an OpenCL driver for the CPU.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use querk_run::OpenClDevice;

use crate::test_data;

/// The flag that makes modules for OpenCL.
pub const OPENCL_FLAG: &str = "--target=opencl";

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

/// The one device that a process's tests share. After this call, `querk_run::run` finds it too.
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
