//! How far a command has come, and waiting for its end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Weak};
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::failure::{Failure, Moment};
use crate::scheduler::Scheduler;
use crate::{Error, Result};

/// Nanoseconds on the clock of [`Times`], which never goes back and is never zero.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Queued,
    Submitted,
    Running,
    /// Whether it succeeded or failed.
    Finished,
}

/// When a command of a timed queue passed each stage, by [`now`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

/// It is told of the event's failure, if it has failed.
type Callback = Box<dyn FnOnce(Option<&Failure>) + Send>;

/// The state of a command, or one that the host sets itself. Clones share it.
#[derive(Clone)]
pub struct Event(Arc<SharedEvent>);

struct SharedEvent {
    state: Mutex<EventState>,
    has_finished: Condvar,
    /// Empty for an event of the host's.
    scheduler: Weak<Scheduler>,
    /// The command has its place in the device's order, so a later one needs no wait to follow it.
    is_scheduled: AtomicBool,
}

struct EventState {
    progress: Progress,
    failure: Option<Failure>,
    times: Times,
    callbacks: Vec<(Progress, Callback)>,
}

impl Event {
    /// An event that finishes when [`Event::signal`] is called.
    pub fn of_host() -> Event {
        Event::new(Weak::new(), Progress::Submitted)
    }

    pub(crate) fn new(scheduler: Weak<Scheduler>, progress: Progress) -> Event {
        let state =
            EventState { progress, failure: None, times: Times::default(), callbacks: Vec::new() };
        Event(Arc::new(SharedEvent {
            state: Mutex::new(state),
            has_finished: Condvar::new(),
            scheduler,
            is_scheduled: AtomicBool::new(false),
        }))
    }

    /// Finishes an event of the host's, and runs its callbacks. False if it had finished already.
    pub fn signal(&self, result: Result<()>) -> bool {
        let result = result.map_err(Failure::from).inspect_err(|known| _ = known.report());
        self.finish(result, Times::default())
    }

    /// How far it has come, or why it failed.
    pub fn progress(&self) -> Result<Progress> {
        let state = self.0.state.lock();
        state.outcome().map(|()| state.progress)
    }

    pub fn times(&self) -> Times {
        self.0.state.lock().times
    }

    /// Waits until it has finished.
    pub fn wait(&self) -> Result<()> {
        self.wait_unseen();
        self.0.state.lock().outcome()
    }

    /// The same for the runtime itself. The host learns nothing of a failure through this.
    pub(crate) fn wait_unseen(&self) {
        if let Some(scheduler) = self.0.scheduler.upgrade() {
            scheduler.work_towards(self);
        }
        let mut state = self.0.state.lock();
        self.0.has_finished.wait_while(&mut state, |state| state.progress < Progress::Finished);
    }

    /// Calls `callback` once the event has come this far, which may be now. It can be called by the thread
    /// that is running commands, so it must pass anything slow on to [`Callbacks`](crate::Callbacks).
    pub fn when(&self, progress: Progress, callback: impl FnOnce(Option<Error>) + Send + 'static) {
        self.when_unseen(progress, move |failure| callback(failure.map(Failure::report)));
    }

    /// The same for the runtime itself. The host learns nothing of a failure through this.
    pub(crate) fn when_unseen(
        &self,
        progress: Progress,
        callback: impl FnOnce(Option<&Failure>) + Send + 'static,
    ) {
        let mut state = self.0.state.lock();
        state.callbacks.push((progress, Box::new(callback)));
        call_due(state);
    }

    pub(crate) fn is(&self, other: &Event) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.0.state.lock().progress == Progress::Finished
    }

    pub(crate) fn failure(&self) -> Option<Failure> {
        self.0.state.lock().failure.clone()
    }

    /// Whether a queue can forget it: it has succeeded, or the host knows that it has not.
    pub(crate) fn is_settled(&self) -> bool {
        let state = self.0.state.lock();
        state.progress == Progress::Finished
            && state.failure.as_ref().is_none_or(|it| it.was_known_at(Moment::now()))
    }

    pub(crate) fn belongs_to(&self, scheduler: &Scheduler) -> bool {
        std::ptr::eq(self.0.scheduler.as_ptr(), scheduler)
    }

    pub(crate) fn is_scheduled(&self) -> bool {
        self.0.is_scheduled.load(Ordering::Acquire)
    }

    pub(crate) fn mark_scheduled(&self) {
        self.0.is_scheduled.store(true, Ordering::Release);
    }

    pub(crate) fn advance(&self, progress: Progress) {
        let mut state = self.0.state.lock();
        state.progress = progress;
        call_due(state);
    }

    /// False if it had finished already.
    pub(crate) fn finish(&self, result: Result<(), Failure>, times: Times) -> bool {
        let mut state = self.0.state.lock();
        if state.progress == Progress::Finished {
            return false;
        }
        (state.progress, state.failure, state.times) = (Progress::Finished, result.err(), times);
        self.0.has_finished.notify_all();
        call_due(state);
        true
    }
}

impl EventState {
    /// For the host, which then knows of any failure.
    fn outcome(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(failure.report()))
    }
}

/// Calls the callbacks whose time has come, earliest stage first, after unlocking the event.
fn call_due(mut state: MutexGuard<'_, EventState>) {
    let (progress, failure) = (state.progress, state.failure.clone());
    let mut due: Vec<_> =
        state.callbacks.extract_if(.., |(awaited, _)| *awaited <= progress).collect();
    drop(state);
    due.sort_by_key(|&(awaited, _)| awaited);
    due.into_iter().for_each(|(_, callback)| callback(failure.as_ref()));
}
