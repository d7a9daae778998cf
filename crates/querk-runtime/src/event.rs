//! How far a command has come, and waiting for its end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Weak};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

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
pub(crate) type Callback = Box<dyn FnOnce(Option<&Error>) + Send>;

/// A callback whose time has come.
pub(crate) type Notice = Box<dyn FnOnce() + Send>;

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
    /// The host has been told that it failed.
    is_reported: AtomicBool,
}

struct EventState {
    progress: Progress,
    failure: Option<Error>,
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
            is_reported: AtomicBool::new(false),
        }))
    }

    /// Finishes an event of the host's, and runs its callbacks. False if it had finished already.
    pub fn signal(&self, result: Result<()>) -> bool {
        let Some(notices) = self.finish(result, Times::default()) else { return false };
        notices.into_iter().for_each(|notice| notice());
        true
    }

    /// How far it has come, or why it failed.
    pub fn progress(&self) -> Result<Progress> {
        let state = self.0.state.lock();
        self.reported(&state).map(|()| state.progress)
    }

    pub fn times(&self) -> Times {
        self.0.state.lock().times
    }

    /// Waits until it has finished.
    pub fn wait(&self) -> Result<()> {
        if let Some(scheduler) = self.0.scheduler.upgrade() {
            scheduler.work_towards(self);
        }
        let mut state = self.0.state.lock();
        self.0.has_finished.wait_while(&mut state, |state| state.progress < Progress::Finished);
        self.reported(&state)
    }

    /// Calls `callback` once the event has come this far: now if it has, and else on another thread.
    pub fn when(&self, progress: Progress, callback: impl FnOnce(Option<&Error>) + Send + 'static) {
        let mut state = self.0.state.lock();
        if state.progress < progress {
            return state.callbacks.push((progress, Box::new(callback)));
        }
        let failure = state.failure.clone();
        drop(state);
        callback(failure.as_ref());
    }

    fn reported(&self, state: &EventState) -> Result<()> {
        let Some(failure) = &state.failure else { return Ok(()) };
        self.0.is_reported.store(true, Ordering::Relaxed);
        Err(failure.clone())
    }

    pub(crate) fn is(&self, other: &Event) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn is_finished(&self) -> bool {
        self.0.state.lock().progress == Progress::Finished
    }

    pub(crate) fn failure(&self) -> Option<Error> {
        self.0.state.lock().failure.clone()
    }

    /// Whether a queue can forget it: it has succeeded, or the host knows that it has not.
    pub(crate) fn is_settled(&self) -> bool {
        let state = self.0.state.lock();
        state.progress == Progress::Finished
            && (state.failure.is_none() || self.0.is_reported.load(Ordering::Relaxed))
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

    pub(crate) fn start(&self) -> Vec<Notice> {
        self.0.state.lock().advance(Progress::Running)
    }

    /// None if it had finished already.
    pub(crate) fn finish(&self, result: Result<()>, times: Times) -> Option<Vec<Notice>> {
        let mut state = self.0.state.lock();
        if state.progress == Progress::Finished {
            return None;
        }
        (state.failure, state.times) = (result.err(), times);
        self.0.has_finished.notify_all();
        Some(state.advance(Progress::Finished))
    }
}

impl EventState {
    fn advance(&mut self, progress: Progress) -> Vec<Notice> {
        self.progress = progress;
        self.callbacks.sort_by_key(|&(awaited, _)| awaited);
        let due = self.callbacks.extract_if(.., |(awaited, _)| *awaited <= progress);
        let notice = |(_, callback): (Progress, Callback)| {
            let failure = self.failure.clone();
            Box::new(move || callback(failure.as_ref())) as Notice
        };
        due.map(notice).collect()
    }
}
