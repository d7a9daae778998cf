//! `querk build --watch`
//!
//! An event is only a reason to look. A round runs if a file's text or the list of jobs differs from
//! the last round's, so it does not matter how an editor saves, or in what order events come.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use querk_base::SourceFile;
use querk_db::{Database, Unit};
use querk_project::{CONFIG_NAME, Config};

use super::build_project;
use super::changes::{Changes, Interests};
use super::project::Project;
use crate::Failure;
use crate::cli::BuildArgs;
use crate::output::report;

struct Session<'a> {
    args: &'a BuildArgs,
    flags: &'a [String],
    db: Database,
    /// By root file. The unit of a deleted file stays, since files often come back.
    units: HashMap<PathBuf, Unit>,
    /// As of the last round.
    project: Result<Project, Failure>,
}

/// Returns only if watching is impossible.
pub(super) fn watch(args: &BuildArgs, flags: &[String]) -> Result<(), Failure> {
    let started = Instant::now();
    let db = Database::new();
    let project = match Project::load(&db, args, flags) {
        Err(failure @ Failure::Usage(_)) => return Err(failure),
        project => project,
    };
    let mut session = Session { args, flags, db, units: HashMap::new(), project };
    session.round(started);
    let mut has_built = true;
    loop {
        // Listening starts before the look, so no edit falls between the two.
        let changes = Changes::listen(session.interests())?;
        let started = Instant::now();
        if session.refresh() {
            session.round(started);
            has_built = true;
        } else if *changes.interests() == session.interests() {
            if std::mem::take(&mut has_built) {
                report("watching for changes");
            }
            changes.wait()?;
        }
    }
}

impl Session<'_> {
    fn round(&mut self, started: Instant) {
        let built = self.project.as_ref().map(|project| {
            for job in &project.jobs {
                let create = || self.db.unit(&job.source, &job.options);
                let unit = *self.units.entry(job.source.clone()).or_insert_with(create);
                self.db.set_options(unit, &job.options);
            }
            let units = &self.units;
            build_project(&self.db, self.args, project, None, |_, job| units[&job.source], started)
        });
        match &built {
            Ok(Ok(())) => {}
            Ok(Err(failure)) | &Err(failure) => failure.report(),
        }
    }

    /// Reads the files and the project again, and returns whether anything differs.
    fn refresh(&mut self) -> bool {
        let mut is_edited = false;
        for file in self.files_on_disk() {
            let before = file.contents(self.db.base()).clone();
            let path = file.path(self.db.base()).to_owned();
            self.db.reload(path);
            is_edited |= *file.contents(self.db.base()) != before;
        }
        let project = Project::load(&self.db, self.args, self.flags);
        let previous = std::mem::replace(&mut self.project, project);
        is_edited || self.project != previous
    }

    /// Every file that was read or looked for.
    fn files_on_disk(&self) -> Vec<SourceFile> {
        let db = self.db.base();
        db.files().all().into_iter().filter(|file| !file.is_embedded(db)).collect()
    }

    fn interests(&self) -> Interests {
        let dir = &self.args.dir;
        let mut interests = Interests::default();
        for file in self.files_on_disk() {
            interests.add_file(file.path(self.db.base()));
        }
        interests.add_listing(dir);
        // Until a bad `querk.toml` is put right, new files make no difference.
        if let Ok(config) = Config::read(&self.db, &dir.join(CONFIG_NAME)) {
            for folder in config.unwrap_or_default().folders(dir) {
                interests.add_listing(&dir.join(folder));
            }
        }
        interests
    }
}
