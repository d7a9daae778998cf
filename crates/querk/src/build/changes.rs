//! Waits until the disk may have changed in a way that matters to a build.
//!
//! Folders are watched, never files: a save by rename replaces the file, and a missing header has
//! nothing to watch. Paths are canonical, which is how some systems report them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
};

use crate::Failure;
use crate::output::{MAX_LINKS, report};

/// A save is several events, and has ended after a pause this long, unless the system says so sooner.
const QUIET: Duration = Duration::from_millis(30);
/// Events that never pause delay a round by this much.
const LONGEST_DELAY: Duration = Duration::from_millis(500);

#[derive(Default, PartialEq)]
pub(super) struct Interests {
    /// Entries that matter, each with the paths by which the compiler reads its text, if it does.
    /// They need not exist.
    files: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    /// Folders whose list of entries matters.
    listings: BTreeSet<PathBuf>,
    /// The existing folders that report on both.
    folders: BTreeSet<PathBuf>,
    /// The canonical path of each folder that was asked about, if it exists. Files share few.
    resolved: HashMap<PathBuf, Option<PathBuf>>,
    /// The folders that have been searched for links.
    examined: HashSet<PathBuf>,
}

impl Interests {
    pub(super) fn add_file(&mut self, spelled: &Path) {
        self.add_route(&querk_project::absolute(spelled), Some(spelled), MAX_LINKS);
    }

    /// For a folder that matters only by being there.
    pub(super) fn add_presence(&mut self, folder: &Path) {
        self.add_route(&querk_project::absolute(folder), None, MAX_LINKS);
    }

    /// Adds `path` and each link on the way to it, since any of them may be made to lead elsewhere.
    fn add_route(&mut self, path: &Path, spelled: Option<&Path>, links_left: usize) {
        self.add_entry(path, spelled);
        for step in path.ancestors().filter(|_| links_left > 0) {
            let is_folder = step != path;
            // The folders above one that has been looked at have been too.
            if is_folder && !self.examined.insert(step.to_owned()) {
                break;
            }
            if let (Ok(target), Some(parent)) = (step.read_link(), step.parent()) {
                self.add_entry(step, None);
                let target = querk_base::normalize(&parent.join(target));
                self.add_route(&target, spelled.filter(|_| !is_folder), links_left - 1);
            }
        }
    }

    /// Listens in the nearest folder above `path` that exists.
    fn add_entry(&mut self, path: &Path, spelled: Option<&Path>) {
        let nearest = path.ancestors().skip(1).find_map(|it| Some((it, self.resolve(it)?)));
        if let Some((nearest, folder)) = nearest
            && let Ok(rest) = path.strip_prefix(nearest)
        {
            self.files.entry(folder.join(rest)).or_default().extend(spelled.map(Path::to_owned));
            self.folders.insert(folder);
        }
    }

    fn resolve(&mut self, folder: &Path) -> Option<PathBuf> {
        let canonical = || folder.canonicalize().ok().filter(|it| it.is_dir());
        self.resolved.entry(folder.to_owned()).or_insert_with(canonical).clone()
    }

    pub(super) fn add_listing(&mut self, folder: &Path) {
        if let Some(folder) = self.resolve(folder) {
            self.listings.insert(folder.clone());
            self.folders.insert(folder);
        }
    }

    fn are_touched_by(&self, event: &Event) -> bool {
        let is_edit = is_edit(event);
        let touches = |path: &PathBuf| self.leads_to_file(path) || !is_edit && self.is_listed(path);
        event.need_rescan() || event.paths.iter().any(touches)
    }

    /// `None` is an event that was lost.
    fn add_to(&self, news: &mut News, event: Option<&Event>) {
        match (&mut *news, event.filter(|event| !self.may_lose_folder_by(event))) {
            (News::MayBeDeaf, _) | (_, None) => *news = News::MayBeDeaf,
            (News::Written(written), Some(event)) if is_edit(event) => {
                written.extend(
                    event.paths.iter().filter_map(|it| self.files.get(it)).flatten().cloned(),
                );
            }
            _ => *news = News::Anything,
        }
    }

    fn see_end_of_save_in(&self, event: &Event) -> bool {
        let is_last = matches!(
            event.kind,
            EventKind::Access(AccessKind::Close(AccessMode::Write))
                | EventKind::Modify(ModifyKind::Name(RenameMode::To))
        );
        is_last && event.paths.iter().any(|path| self.files.contains_key(path))
    }

    fn may_lose_folder_by(&self, event: &Event) -> bool {
        let is_above_folder = |path: &PathBuf| self.folders.iter().any(|it| it.starts_with(path));
        event.need_rescan() || event.paths.iter().any(is_above_folder)
    }

    fn leads_to_file(&self, path: &Path) -> bool {
        let mut later = self.files.range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        later.next().is_some_and(|(file, _)| file.starts_with(path))
    }

    /// Modules are not, nor are hidden files such as those that modules are written through.
    fn is_listed(&self, path: &Path) -> bool {
        let is_hidden = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        let is_module = querk_base::has_extension(path, &["spv"]);
        !is_hidden && !is_module && path.parent().is_some_and(|it| self.listings.contains(it))
    }
}

/// What has happened, as far as the events tell.
#[derive(PartialEq)]
pub(super) enum News {
    /// These files have been written in place, and nothing else has changed.
    Written(BTreeSet<PathBuf>),
    Anything,
    /// A folder may also have been replaced, and its watch has then ended.
    MayBeDeaf,
}

/// The changes since it was made.
pub(super) struct Changes {
    interests: Interests,
    events: Receiver<notify::Result<Event>>,
    _watcher: RecommendedWatcher,
}

impl Changes {
    pub(super) fn listen(interests: Interests) -> Result<Changes, Failure> {
        let (sender, events) = mpsc::channel();
        // Without the events for reading, which a build causes itself.
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let mut watcher = RecommendedWatcher::new(sender, config).map_err(cannot_watch)?;
        for folder in &interests.folders {
            match watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if matches!(error.kind, ErrorKind::MaxFilesWatch) => {
                    return Err(cannot_watch(error));
                }
                Err(error) if folder.exists() => {
                    report(&format!("warning: {}", cannot_watch(error)))
                }
                _ => {}
            }
        }
        Ok(Changes { interests, events, _watcher: watcher })
    }

    pub(super) fn interests(&self) -> &Interests {
        &self.interests
    }

    pub(super) fn wait(&self) -> Result<News, Failure> {
        let first = self.events.iter().find(|event| self.matters(event));
        let first = first.ok_or_else(|| cannot_watch("the system stopped sending events"))?;
        let deadline = Instant::now() + LONGEST_DELAY;
        let (mut latest, mut news) = (Some(first), News::Written(BTreeSet::new()));
        while let Some(event) = latest {
            if self.matters(&event) {
                self.interests.add_to(&mut news, event.as_ref().ok());
            }
            if event.is_ok_and(|event| self.interests.see_end_of_save_in(&event)) {
                break;
            }
            latest =
                (Instant::now() < deadline).then(|| self.events.recv_timeout(QUIET).ok()).flatten();
        }
        Ok(news)
    }

    /// An error may stand for a lost event.
    fn matters(&self, event: &notify::Result<Event>) -> bool {
        event.as_ref().map_or(true, |event| {
            self.interests.are_touched_by(event) || self.interests.may_lose_folder_by(event)
        })
    }
}

fn is_edit(event: &Event) -> bool {
    matches!(event.kind, EventKind::Modify(ModifyKind::Data(_)) | EventKind::Access(_))
}

fn cannot_watch(cause: impl std::fmt::Display) -> Failure {
    Failure::Input(format!("cannot watch for changes: {cause}"))
}
