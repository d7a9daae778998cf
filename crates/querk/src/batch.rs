//! Compiles many files, one after another, in memory that does not grow with their number.
//!
//! Each file takes the place of the one before it in a single unit. To salsa that is an edit, so
//! the functions of the headers that both include are not checked or optimised again.

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use querk_base::{Options, Unit};
use querk_queries::{Compiler, threads};

use crate::Failure;
use crate::output::Replaced;

/// A database keeps every file that it has read and most of what it has derived, so it is replaced
/// at any of these. What it derived takes some 30 times the bytes of its outputs.
const MAX_OUTPUT_BYTES: usize = 3 << 20;
const MAX_UNITS: usize = 64;
const MAX_SOURCE_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(crate) struct Batch {
    /// The last one is never dropped: the process is about to end, and freeing takes time.
    db: ManuallyDrop<Compiler>,
    unit: Option<Unit>,
    units: usize,
    output_bytes: usize,
}

impl Batch {
    /// The unit lasts until the next call.
    pub(crate) fn open(&mut self, path: &Path, options: &Options) -> (&Compiler, Unit) {
        self.open_with(path, options, |_| ())
    }

    /// The same, once `prepare` has had the database.
    pub(crate) fn open_with(
        &mut self,
        path: &Path,
        options: &Options,
        prepare: impl FnOnce(&mut Compiler),
    ) -> (&Compiler, Unit) {
        if self.units == MAX_UNITS
            || self.output_bytes > MAX_OUTPUT_BYTES
            || self.source_bytes() > MAX_SOURCE_BYTES
        {
            drop(ManuallyDrop::into_inner(std::mem::take(self).db));
        }
        prepare(&mut self.db);
        match self.unit {
            Some(unit) => self.db.set_root(unit, path, options),
            None => self.unit = Some(self.db.unit(path, options)),
        }
        self.units += 1;
        (&self.db, self.unit.expect("it has just been set"))
    }

    pub(crate) fn note_output(&mut self, bytes: usize) {
        self.output_bytes += bytes;
    }

    fn source_bytes(&self) -> usize {
        let db = self.db.base();
        db.files().all().iter().map(|file| file.text(db).len()).sum()
    }
}

/// Gives `work`'s result for each of `count` tasks, in order. Each of the `threads` has a `worker` of
/// its own. They take the tasks in order, since neighbouring files tend to share their headers.
pub(crate) fn in_parallel<W, T: Send>(
    threads: usize,
    count: usize,
    worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, usize) -> T + Sync,
) -> Vec<T> {
    let queue = threads::TaskQueue::default();
    let shares = threads::share(threads.min(count), (), |()| {
        let mut worker = worker();
        queue.positions(count).map(|task| (task, work(&mut worker, task))).collect::<Vec<_>>()
    });
    let mut results: Vec<_> = shares.into_iter().flatten().collect();
    results.sort_by_key(|&(task, _)| task);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Fails if a file that some unit reads is about to be replaced. One unit's output may be a header
/// of a later one, so this comes before anything is written.
pub(crate) fn spare_sources<'a>(
    replaced: &Replaced,
    units: impl IntoIterator<Item = (&'a PathBuf, &'a Options)>,
) -> Result<(), Failure> {
    if !replaced.may_hold_source() {
        return Ok(());
    }
    let mut batch = Batch::default();
    let spared = units.into_iter().try_for_each(|(path, options)| {
        let (db, unit) = batch.open(path, options);
        replaced.spare(db.inputs(unit).read)
    });
    // A watcher comes here again and again.
    drop(ManuallyDrop::into_inner(batch.db));
    spared
}
