//! `querk build --watch`
//!
//! An event is only a reason to look. A round runs if a file's text or the list of jobs differs from
//! the last round's, or a module is gone. So it does not matter how an editor saves, or in what order
//! events come. If files were only written in place, the look is at those alone.

use std::collections::{BTreeSet, HashMap};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use querk_base::{Contents, SourceFile, Unit};
use querk_project::{CONFIG_NAME, Config};
use querk_queries::Compiler;

use super::changes::{Changes, Interests, News};
use super::project::{Job, Project};
use super::{BuildWorker, Outcome, build_project, run};
use crate::Failure;
use crate::cli::BuildArgs;
use crate::output::report;

struct Session<'a> {
    args: &'a BuildArgs,
    flags: &'a [String],
    db: Compiler,
    /// By root file. The unit of a deleted file stays, since files often come back.
    units: HashMap<PathBuf, Unit>,
    /// As of the last round.
    project: Result<Project, Failure>,
    /// The modules that were on disk after the last round.
    modules: Vec<PathBuf>,
}

/// Returns only if watching is impossible.
pub(super) fn watch(args: &BuildArgs, flags: &[String]) -> Result<(), Failure> {
    let started = Instant::now();
    let db = Compiler::new();
    let project = match Project::load(&db, args, flags) {
        Err(failure @ Failure::Usage(_)) => return Err(failure),
        project => project,
    };
    let mut session =
        Session { args, flags, db, units: HashMap::new(), project, modules: Vec::new() };
    session.round(started);
    let mut has_built = true;
    loop {
        // Listening starts before the look, so no edit falls between the two.
        let changes = Changes::listen(session.interests())?;
        let mut news = News::Anything;
        while news != News::MayBeDeaf {
            let (started, file_count) = (Instant::now(), session.file_count());
            let only = session.plain_edits(&news);
            if session.refresh(only) {
                session.round(started);
                has_built = true;
            }
            let is_settled = only.is_some() && session.file_count() == file_count;
            if !is_settled && *changes.interests() != session.interests() {
                break;
            }
            if std::mem::take(&mut has_built) {
                report("watching for changes");
            }
            news = changes.wait()?;
        }
    }
}

/// A thread's view of the units, all of which stay in one database.
struct Kept<'a> {
    db: Compiler,
    units: &'a HashMap<PathBuf, Unit>,
    are_warm: bool,
}

impl BuildWorker for Kept<'_> {
    fn run(&mut self, job: &Job, threads: Option<NonZeroUsize>) -> Outcome {
        // After an edit too little is left to share.
        let threads = if self.are_warm { Some(NonZeroUsize::MIN) } else { threads };
        run(&self.db, self.units[&job.output], job, None, threads)
    }
}

impl Session<'_> {
    fn round(&mut self, started: Instant) {
        let are_warm = !self.units.is_empty();
        let built = self.project.as_ref().map(|project| {
            for job in &project.jobs {
                let create = || self.db.unit(&job.source, &job.options);
                let unit = *self.units.entry(job.output.clone()).or_insert_with(create);
                self.db.set_root(unit, &job.source, &job.options);
            }
            let (db, units) = (Mutex::new(self.db.clone()), &self.units);
            let kept =
                || Kept { db: db.lock().expect("cloning does not panic").clone(), units, are_warm };
            build_project(self.args, project, None, kept, started)
        });
        match &built {
            Ok(Ok(())) => {}
            Ok(Err(failure)) | &Err(failure) => failure.report(),
        }
        let outputs = self.project.iter().flat_map(|it| &it.jobs).map(|job| &job.output);
        self.modules = outputs.filter(|path| path.exists()).cloned().collect();
    }

    /// The files that were written, if that cannot have changed the project.
    fn plain_edits<'n>(&self, news: &'n News) -> Option<&'n BTreeSet<PathBuf>> {
        let News::Written(paths) = news else { return None };
        let is_config = |path: &PathBuf| path.ends_with(CONFIG_NAME);
        (self.project.is_ok() && !paths.iter().any(is_config)).then_some(paths)
    }

    /// Reads `only` these files again, or else all and the project. Returns whether anything differs.
    fn refresh(&mut self, only: Option<&BTreeSet<PathBuf>>) -> bool {
        let mut is_edited = false;
        let files = match only {
            Some(paths) => paths.iter().map(|it| SourceFile::open(self.db.base(), it)).collect(),
            None => self.files_on_disk(),
        };
        for file in files {
            let path = file.path(self.db.base()).to_owned();
            match self.db.base().files().read(&path) {
                contents if contents == *file.contents(self.db.base()) => continue,
                // As an editor's buffer, its next edits leave all that came from headers valid.
                Contents::Text(text) => self.db.set_text(path, text),
                Contents::Spirv(_) | Contents::Missing | Contents::Unreadable(_) => {
                    self.db.reload(path)
                }
            }
            is_edited = true;
        }
        if only.is_some() {
            return is_edited;
        }
        let project = Project::load(&self.db, self.args, self.flags);
        let previous = std::mem::replace(&mut self.project, project);
        is_edited || self.project != previous || !self.modules.iter().all(|path| path.exists())
    }

    /// It only grows.
    fn file_count(&self) -> usize {
        self.db.base().files().count()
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
        for folder in self.modules.iter().filter_map(|it| it.parent()).collect::<BTreeSet<_>>() {
            interests.add_presence(folder);
        }
        // Until a bad `querk.toml` is put right, new files make no difference.
        if let Ok(config) = Config::read(&self.db, &dir.join(CONFIG_NAME)) {
            let folders = config.unwrap_or_default().folders(dir).into_iter();
            for folder in folders.map(|it| dir.join(it)).filter(|it| !self.is_only_for_modules(it))
            {
                interests.add_listing(&folder);
            }
        }
        interests
    }

    /// There each round's own writes would wake the listener several times.
    fn is_only_for_modules(&self, folder: &Path) -> bool {
        self.project.as_ref().is_ok_and(|Project { out_dir, jobs, .. }| {
            folder.starts_with(out_dir) && !jobs.iter().any(|job| job.source.starts_with(out_dir))
        })
    }
}
