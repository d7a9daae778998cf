//! PyOpenCL's own tests, each in a process of its own.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use super::verdict::{Outcome, Outcomes, Rule};
use super::{Application, Session};
use crate::python::{self, PYOPENCL};

pub(super) const APPLICATION: Application =
    Application { name: "pyopencl", rule: Rule::WherePoclPasses, inputs: PYOPENCL, run };

const FILES: [&str; 5] = ["array", "algorithm", "clmath", "clrandom", "wrapper"];

/// The last lines of `test_get_info` read an attribute that PyOpenCL no longer has. They are left out
/// if the platform's vendor is PoCL or Intel, and fail on any other driver that has images.
const OWN_FAULT: &str = "AttributeError: 'Image' object has no attribute 'image'";

fn run(session: &Session) -> Result<Outcomes> {
    let packages = [PYOPENCL, python::NUMPY, "pytest==9.2.0", "mako==1.4.3", "scipy==1.17.1"];
    let python = python::environment(&super::folder()?.join("python"), &packages)?;
    let sources = fetch_tests(&python)?;
    let pytest = |arguments: &[&str]| {
        let mut command = session.command(&python);
        // Otherwise pytest would name the tests from the folder of querk's own `pyproject.toml`.
        command.args(["-m", "pytest", "--rootdir=."]);
        command.args(["--quiet", "-p", "no:cacheprovider"]).args(arguments);
        // Without the width, pytest cuts its summary's lines short.
        command.current_dir(&sources).env_remove("PYOPENCL_TEST").env("COLUMNS", "500");
        command
    };
    let mut collect = pytest(&["--collect-only"]);
    collect.args(FILES.map(|file| format!("test_{file}.py")));
    let listed = session.run("collect", 2, &mut collect)?;
    let ids = listed.success().context("pytest cannot list the tests")?.lines();
    let tests = ids
        .filter(|id| id.starts_with("test_") && id.contains("::"))
        .map(|id| (without_device(id), id));
    Ok(session.in_parallel(tests, |name, id| {
        let ended = session.run(name, 5, &mut pytest(&["-rA", id]))?;
        let (_, summary) = ended.output.rsplit_once("short test summary info").unwrap_or_default();
        let line = summary.lines().nth(1).unwrap_or_default();
        let (word, rest) = line.split_once(' ').unwrap_or_default();
        let reason = rest.trim_start_matches(id).trim_start_matches([' ', '-']).to_owned();
        match word {
            "FAILED" if reason == OWN_FAULT => {
                Ok(Outcome::Skip(format!("the test is broken: {reason}")))
            }
            "FAILED" | "ERROR" => bail!("{reason}"),
            "PASSED" | "XPASS" => ended.success().map(|_| Outcome::Pass),
            "SKIPPED" | "XFAIL" => ended.success().map(|_| Outcome::Skip(reason)),
            _ => ended.success().and_then(|_| bail!("pytest gave no summary")),
        }
    }))
}

/// The tests are in the source archive and not in the wheel.
fn fetch_tests(python: &Path) -> Result<PathBuf> {
    let name = PYOPENCL.replace("==", "-");
    let folder = super::folder()?.join(format!("{name}-tests"));
    if !folder.exists() {
        let (shell, scratch) = (Shell::new()?, tempfile::tempdir_in(super::folder()?)?);
        shell.change_dir(scratch.path());
        cmd!(shell, "{python} -m pip download --quiet --no-deps --no-binary pyopencl {PYOPENCL}")
            .run()?;
        cmd!(shell, "tar --extract --gzip --file {name}.tar.gz").quiet().run()?;
        fs::rename(scratch.path().join(name).join("test"), &folder)?;
    }
    Ok(folder)
}

/// pytest's name for a test has the device in it, between angle brackets.
fn without_device(id: &str) -> String {
    match (id.find('<'), id.rfind('>')) {
        (Some(start), Some(end)) => format!("{}device{}", &id[..start], &id[end + 1..]),
        _ => id.to_owned(),
    }
    .replace("[device]", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tests_name_is_the_same_on_every_device() {
        let device = "<context factory for <pyopencl.Device 'a (b)' on 'c'>>";
        assert_eq!(without_device(&format!("t.py::sum[{device}]")), "t.py::sum");
        assert_eq!(
            without_device(&format!("t.py::sum[{device}-int32]")),
            "t.py::sum[device-int32]"
        );
    }
}
