//! A thread that runs jobs in order, each on its own snapshot.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};

use lsp_server::{ErrorCode, ResponseError};

use crate::client::{Answer, error};
use crate::snapshot::{Snapshot, View};

type Job<Event> = Box<dyn FnOnce() -> Event + Send>;

pub(crate) struct Worker<Event>(Sender<Job<Event>>);

impl<Event: Send + 'static> Worker<Event> {
    pub(crate) fn spawn(name: &str, events: Sender<Event>) -> io::Result<Self> {
        let (sender, jobs) = mpsc::channel();
        let thread = std::thread::Builder::new()
            .name(name.to_owned())
            .stack_size(querk_queries::threads::STACK_BYTES);
        let run = move |job: Job<Event>| events.send(job()).ok();
        thread.spawn(move || jobs.iter().try_for_each(run))?;
        Ok(Worker(sender))
    }

    /// Runs `work`, and sends the event that `report` makes of its outcome.
    pub(crate) fn start<T>(
        &self,
        snapshot: Snapshot,
        work: impl FnOnce(&View<'_>) -> Answer<T> + Send + 'static,
        report: impl FnOnce(Answer<T>) -> Event + Send + 'static,
    ) {
        let job = move || report(guarded(move || work(&snapshot.view())));
        self.0.send(Box::new(job)).expect("a worker outlives its jobs' panics");
    }
}

/// Turns cancellation, or a panic, into an error.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Answer<T>) -> Answer<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(interruption(&*payload)))
}

fn interruption(payload: &(dyn Any + Send)) -> ResponseError {
    match payload.downcast_ref::<salsa::Cancelled>() {
        Some(_) => error(ErrorCode::ContentModified, "the document has changed"),
        None => error(ErrorCode::InternalError, "querk has a fault; its log has the details"),
    }
}
