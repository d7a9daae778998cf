//! One application's run on one driver.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::verdict::{Outcome, Outcomes};
use crate::driver::{Driver, Ended, run_logged};

pub(crate) struct Session<'a> {
    pub(crate) driver: &'a Driver,
    /// It starts empty and holds every cache, so nothing that an earlier build compiled is used.
    pub(super) folder: PathBuf,
    /// The folder of PoCL's session, unless this is that session.
    pub(super) reference: Option<PathBuf>,
    /// What the name of a test must contain.
    pub(super) only: &'a str,
}

impl<'a> Session<'a> {
    pub(crate) fn new(driver: &'a Driver, folder: PathBuf) -> Result<Session<'a>> {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(folder.join("cache"))?;
        Ok(Session { driver, folder, reference: None, only: "" })
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.driver.command(program, &self.folder.join("cache"));
        command.current_dir(&self.folder);
        command
    }

    /// Runs a command for at most so many minutes, into the log of the test with this name.
    pub(crate) fn run(&self, name: &str, minutes: u64, command: &mut Command) -> Result<Ended> {
        let is_plain = |letter: char| letter.is_alphanumeric() || "._-+".contains(letter);
        let log = self.folder.join(name.replace(|letter| !is_plain(letter), "_") + ".log");
        run_logged(command, &log, Duration::from_secs(60 * minutes))
    }

    /// What this session wrote to a file, and what PoCL's did. PoCL's session gets its own twice.
    pub(super) fn both(&self, file: &str) -> Result<[Vec<u8>; 2]> {
        let reference = self.reference.as_ref().unwrap_or(&self.folder);
        let read = |path: PathBuf| fs::read(&path).with_context(|| path.display().to_string());
        Ok([read(self.folder.join(file))?, read(reference.join(file))?])
    }

    pub(super) fn in_turn<T>(
        &self,
        tests: impl IntoIterator<Item = (String, T)>,
        run: impl Fn(&str, T) -> Result<Outcome>,
    ) -> Outcomes {
        tests.into_iter().filter_map(|test| self.outcome(test, &run)).collect()
    }

    pub(super) fn in_parallel<T: Send>(
        &self,
        tests: impl IntoIterator<Item = (String, T), IntoIter: Send>,
        run: impl Fn(&str, T) -> Result<Outcome> + Sync,
    ) -> Outcomes {
        tests.into_iter().par_bridge().filter_map(|test| self.outcome(test, &run)).collect()
    }

    fn outcome<T>(
        &self,
        (name, test): (String, T),
        run: impl Fn(&str, T) -> Result<Outcome>,
    ) -> Option<(String, Outcome)> {
        let outcome = name.contains(self.only).then(|| run(&name, test))?;
        Some((name, outcome.unwrap_or_else(|error| Outcome::Fail(format!("{error:#}")))))
    }
}
