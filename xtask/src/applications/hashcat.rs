//! hashcat, which tests each kernel before it uses it, and then finds the password of its example.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use super::verdict::{Outcome, Outcomes, Rule};
use super::{Application, Session, rows};
use crate::driver::Ended;
use crate::packages;
use crate::requirements::{Requirement, has_library, install_missing};

pub(super) const APPLICATION: Application =
    Application { name: "hashcat", rule: Rule::Every, inputs: MODES, run };

const MODES: &str = include_str!("../../../test-data/applications/hashcat.tsv");

const LIBRARIES: Requirement = Requirement {
    description: "minizip and xxHash, which hashcat links",
    debian_packages: &["libminizip1", "libxxhash0"],
    is_met: |_| has_library("libminizip.so.1") && has_library("libxxhash.so.0"),
};

fn run(session: &Session) -> Result<Outcomes> {
    let hashcat = Hashcat::install(session)?;
    // A second hashcat refuses to start while one runs.
    Ok(session.in_turn(rows(MODES).map(|row| (row[0].to_owned(), row)), |name, row| {
        hashcat.crack(name, row[1], row[2]).map(|_| Outcome::Pass)
    }))
}

pub(crate) struct Hashcat<'a> {
    session: &'a Session<'a>,
    program: PathBuf,
}

impl<'a> Hashcat<'a> {
    pub(crate) fn install(session: &'a Session<'a>) -> Result<Hashcat<'a>> {
        let shell = Shell::new()?;
        install_missing(&shell, &[LIBRARIES])?;
        // To install the package would register Debian's PoCL for the whole system. Outside `/usr/bin`,
        // hashcat reads its files from its own folder, and keeps its compiled kernels there.
        let (package, data) =
            (packages::fetch_debian("hashcat")?, packages::fetch_debian("hashcat-data")?);
        let (folder, program) = (&session.folder, session.folder.join("hashcat"));
        let mut files = shell.read_dir(data.join("usr/share/hashcat"))?;
        files.retain(|file| !file.ends_with("modules"));
        files.push(package.join("usr/lib/hashcat/modules"));
        cmd!(shell, "ln --symbolic --relative {files...} {folder}").quiet().run()?;
        shell.copy_file(package.join("usr/bin/hashcat"), &program)?;
        shell.write_file(folder.join("words"), "password\nhashcat\nquerk\n")?;
        Ok(Hashcat { session, program })
    }

    /// Fails unless it finds the password of the mode's example.
    pub(crate) fn crack(&self, name: &str, mode: &str, attack: &str) -> Result<Ended> {
        let (Hashcat { session, program }, shell) = (self, Shell::new()?);
        let about = cmd!(shell, "{program} --quiet --hash-info --machine-readable -m {mode}");
        let about: serde_json::Value = serde_json::from_str(&about.quiet().read()?)?;
        let hash = about[mode]["example_hash"].as_str().context("the mode has no example")?;
        let mut command = session.command(program);
        command.args(["-m", mode, "--opencl-device-types=1,2", "--potfile-disable"]);
        command.args(["--outfile-format=2", "--outfile", name, hash]).args(attack.split(' '));
        let ended = session.run(name, 10, &mut command)?;
        ensure!(!ended.output.contains("self-test failed"), "the self-test failed");
        ended.success()?;
        let found = fs::read_to_string(session.folder.join(name));
        let found = found.context("no password was found")?;
        ensure!(found.trim_end() == about[mode]["example_pass"], "it found {found:?}");
        Ok(ended)
    }
}
