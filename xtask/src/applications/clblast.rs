//! CLBlast's test of GEMM, which compares it with the CPU's BLAS.

use anyhow::{Result, ensure};
use xshell::Shell;

use super::verdict::{Outcome, Outcomes, Rule};
use super::{Application, Session};
use crate::requirements::{Requirement, install_missing};

pub(super) const APPLICATION: Application =
    Application { name: "clblast", rule: Rule::Every, inputs: PROGRAM, run };

const PROGRAM: &str = "/usr/bin/clblast_test_xgemm";
const ROUTINES: [&str; 4] = ["SGEMM", "DGEMM", "CGEMM", "ZGEMM"];

const TESTS: Requirement = Requirement {
    description: "CLBlast's tests",
    debian_packages: &["clblast-tests"],
    is_met: |_| std::path::Path::new(PROGRAM).exists(),
};

/// One process tests every precision, with each of CLBlast's two ways to multiply.
fn run(session: &Session) -> Result<Outcomes> {
    install_missing(&Shell::new()?, &[TESTS])?;
    let ended = session.run("gemm", 20, &mut session.command(PROGRAM))?;
    let logs = session.both("gemm.log")?;
    let [ours, theirs] = logs.each_ref().map(|log| String::from_utf8_lossy(log));
    Ok(session.in_turn(ROUTINES.map(|name| (name.to_owned(), ())), |routine, ()| {
        let (passed, failed) = (count(&ours, routine, "passed"), count(&ours, routine, "failed"));
        ensure!(failed == 0, "{failed} cases failed");
        // A case whose kernel does not compile counts as skipped, as do those that BLAS cannot judge.
        let expected = count(&theirs, routine, "passed").max(1);
        let end = ended.success().err().map(|error| format!(" ({error})")).unwrap_or_default();
        ensure!(passed >= expected, "{passed} cases passed, instead of {expected}{end}");
        // The status counts failures in any precision, even in half, which is not judged.
        ensure!(!ended.was_cut_short(), "every case passed{end}");
        Ok(Outcome::Pass)
    }))
}

/// The sum of a routine's lines such as `234 test(s) passed`.
fn count(log: &str, routine: &str, outcome: &str) -> usize {
    let sections = log.split("Starting tests for the").skip(1);
    let is_its = |section: &&str| section.lines().next().is_some_and(|it| it.contains(routine));
    let ending = format!(" test(s) {outcome}");
    let number = |line: &str| line.split_once(&ending)?.0.rsplit(' ').next()?.parse::<usize>().ok();
    sections.filter(is_its).flat_map(str::lines).filter_map(number).sum()
}
