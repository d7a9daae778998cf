//! clinfo and clpeak, which must run to the end.

use anyhow::{Result, bail, ensure};
use xshell::Shell;

use super::verdict::{Outcome, Outcomes, Rule};
use super::{Application, Session};
use crate::requirements::{Requirement, install_missing, runs};

pub(super) const CLINFO: Application =
    Application { name: "clinfo", rule: Rule::Every, inputs: "", run: clinfo };

pub(super) const CLPEAK: Application =
    Application { name: "clpeak", rule: Rule::Every, inputs: "", run: clpeak };

pub(super) const CLINFO_PROGRAM: Requirement = Requirement {
    description: "clinfo",
    debian_packages: &["clinfo"],
    is_met: |shell| runs(shell, "clinfo"),
};

const CLPEAK_PROGRAM: Requirement = Requirement {
    description: "clpeak",
    debian_packages: &["clpeak"],
    is_met: |shell| runs(shell, "clpeak"),
};

fn clinfo(session: &Session) -> Result<Outcomes> {
    install_missing(&Shell::new()?, &[CLINFO_PROGRAM])?;
    // It shows a failed query in place of the value, and goes on.
    let faults = [": error -", "size mismatch"];
    Ok(run_to_end(session, "clinfo", "Device Name", &faults))
}

fn clpeak(session: &Session) -> Result<Outcomes> {
    install_missing(&Shell::new()?, &[CLPEAK_PROGRAM])?;
    // After an error it goes on to the next test, and its status is still 0.
    Ok(run_to_end(session, "clpeak", "Kernel launch latency", &["Tests skipped", "Build Log"]))
}

fn run_to_end(session: &Session, program: &str, landmark: &str, faults: &[&str]) -> Outcomes {
    session.in_turn([(program.to_owned(), ())], |name, ()| {
        let ended = session.run(name, 10, &mut session.command(program))?;
        let output = ended.success()?;
        if let Some(line) = output.lines().find(|line| faults.iter().any(|it| line.contains(it))) {
            bail!("{}", line.trim());
        }
        ensure!(output.contains(landmark), "it never printed `{landmark}`");
        Ok(Outcome::Pass)
    })
}
