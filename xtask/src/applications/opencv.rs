//! OpenCV's operations on `UMat`, whose results must match PoCL's.
//!
//! Whatever goes wrong with OpenCL, OpenCV computes the result on the CPU and says nothing. So a
//! layer in the ICD loader lists the launches, and each kernel that ran on PoCL must run here too.

use std::collections::BTreeSet;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::numbers::{self, Tolerance};
use super::verdict::{Outcome, Outcomes, Rule};
use super::{Application, Session};
use crate::{python, repository};

pub(super) const APPLICATION: Application = Application {
    name: "opencv",
    rule: Rule::Every,
    inputs: include_str!("../../../test-data/applications/opencv.py"),
    run,
};

/// The script scales each result so that 1 is the difference that rounding may make. Rounding may
/// also tip a pixel over a threshold, as in `canny`.
const TOLERANCE: Tolerance = Tolerance { difference: 1.0, outliers: 0.0001 };

pub(crate) struct OpenCv {
    python: PathBuf,
    layer: PathBuf,
}

impl OpenCv {
    pub(crate) fn install() -> Result<OpenCv> {
        let packages = [python::NUMPY, python::OPENCV];
        let python = python::environment(&super::folder()?.join("python"), &packages)?;
        let (shell, cargo) = (Shell::new()?, env!("CARGO"));
        shell.change_dir(repository());
        cmd!(shell, "{cargo} build --quiet --package xtask --example launch_log").quiet().run()?;
        let layer = format!("debug/examples/{DLL_PREFIX}launch_log{DLL_SUFFIX}");
        Ok(OpenCv { python, layer: crate::target_folder()?.join(layer) })
    }

    /// It writes each operation's result to `NAME.f32`. With none, it lists them.
    pub(crate) fn command(&self, session: &Session, operations: &[&str]) -> Command {
        let mut command = session.command(&self.python);
        command.arg(repository().join("test-data/applications/opencv.py"));
        command.args(operations).env("OPENCL_LAYERS", &self.layer);
        // By default it takes only a GPU.
        command.env("OPENCV_OPENCL_DEVICE", ":GPU|CPU:").env("OPENCV_OPENCL_RAISE_ERROR", "1");
        command
    }
}

/// The kernels that the layer saw start.
pub(crate) fn launched(log: &str) -> BTreeSet<&str> {
    log.lines().filter_map(|line| line.strip_prefix("launched ")).collect()
}

fn run(session: &Session) -> Result<Outcomes> {
    let opencv = OpenCv::install()?;
    let listed = session.run("list", 1, &mut opencv.command(session, &[]))?;
    let tests = listed.success()?.lines().map(|name| (name.to_owned(), ()));
    Ok(session.in_parallel(tests, |name, ()| {
        session.run(name, 3, &mut opencv.command(session, &[name]))?.success()?;
        let logs = session.both(&format!("{name}.log"))?;
        let [ours, theirs] = logs.each_ref().map(|log| String::from_utf8_lossy(log));
        let (ours, theirs) = (launched(&ours), launched(&theirs));
        ensure!(!ours.is_empty(), "it fell back to the CPU");
        ensure!(ours.is_superset(&theirs), "it launched {ours:?}, and on PoCL {theirs:?}");
        let results = session.both(&format!("{name}.f32"))?;
        let [actual, expected] = results.map(|it| numbers::from_floats(&it));
        numbers::compare(&actual, &expected, TOLERANCE).map(|()| Outcome::Pass)
    }))
}
