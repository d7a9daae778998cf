//! piglit's OpenCL profile, through its own test programs.

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use super::verdict::{Outcome, Outcomes, Rule};
use super::{Application, Session};
use crate::packages;
use crate::requirements::{Requirement, has_library, install_missing};

pub(super) const APPLICATION: Application =
    Application { name: "piglit", rule: Rule::AsOftenAsPocl, inputs: PROFILE, run };

const PROFILE: &str = "tests/cl.xml.gz";

const EGL: Requirement = Requirement {
    description: "EGL, which piglit links",
    debian_packages: &["libegl1"],
    is_met: |_| has_library("libEGL.so.1"),
};

fn run(session: &Session) -> Result<Outcomes> {
    let shell = Shell::new()?;
    install_missing(&shell, &[EGL])?;
    let root = packages::fetch_package("piglit")?.canonicalize()?;
    let profile = cmd!(shell, "gzip --decompress --stdout {root}/{PROFILE}").quiet().read()?;
    Ok(session.in_parallel(tests(&profile)?, |name, (program, file)| {
        let mut command = session.command(root.join("bin").join(program));
        command.args(file).current_dir(&root).env("LD_LIBRARY_PATH", root.join("lib"));
        let ended = session.run(name, 3, &mut command)?;
        let result = |it| ended.output.contains(&format!(r#"PIGLIT: {{"result": "{it}""#));
        if result("fail") {
            bail!("piglit says so");
        }
        ended.success()?;
        match ["pass", "skip"].map(result) {
            [true, _] => Ok(Outcome::Pass),
            [_, true] => Ok(Outcome::Skip("piglit says so".to_owned())),
            _ => bail!("it gave neither a pass nor a skip"),
        }
    }))
}

/// A program, and the file that it takes.
type Test = (String, Option<String>);

fn tests(profile: &str) -> Result<Vec<(String, Test)>> {
    let profile = roxmltree::Document::parse(profile)?;
    let read = |test: roxmltree::Node| {
        let option = test.first_element_child()?;
        // The value is Python's spelling of a string, or of a list of one.
        let value = option.attribute("value")?.trim_matches(['[', '\'', ']']).to_owned();
        let command = match option.attribute("name")? {
            "command" => (value, None),
            _ => ("cl-program-tester".to_owned(), Some(value)),
        };
        Some((test.attribute("name")?.to_owned(), command))
    };
    let tests = profile.descendants().filter(|node| node.has_tag_name("Test"));
    tests.map(|test| read(test).context("piglit's profile has changed its form")).collect()
}
