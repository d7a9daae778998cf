//! Puts the commands of all of a device's queues in one order, and sees that some thread runs them.
//!
//! A device has one Vulkan queue, on which barriers keep that order. So a command can follow another
//! as soon as that has its place, and no semaphore is needed. Only an event of the host's, or of
//! another device, holds a command back.
//!
//! A thread that waits for an event runs the commands up to it by itself, which saves two switches
//! between threads. The device's own thread runs whatever nobody waits for.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::batch::MOST_TASKS;
use crate::callbacks::IS_RUNNING_COMMANDS;
use crate::failure::{Failure, Moment};
use crate::{Command, Event, Progress, Times};

/// How long a command that has not been flushed waits for more to share its batch.
const GATHERING_TIME: Duration = Duration::from_millis(1);

const MOST_READY: usize = 16_384;

/// Runs commands in the order in which it is given them, and finishes their events. The defaults suit one
/// that runs each command to its end at once.
pub(crate) trait Executor: Send {
    /// It may only add the command to the open batch.
    fn run(&mut self, command: Command, task: Task);

    /// A batch ends once its launches have this many.
    fn most_work_items(&self) -> u64;

    /// Starts the open batch.
    fn submit(&mut self) {}

    /// Whether the event's command has been submitted and has not finished.
    fn has(&self, _event: &Event) -> bool {
        false
    }

    /// Waits for the oldest submission and finishes its events. False if there is none.
    fn retire_oldest(&mut self) -> bool {
        false
    }

    fn retire_all_but(&mut self, _newest: usize) {}

    fn wait_for_submitted(&self, _patience: Duration) {}
}

/// What remains of a command while it runs.
pub(crate) struct Task {
    pub(crate) event: Event,
    /// What the host has made it wait for.
    pub(crate) after: Vec<Event>,
    /// What its queue makes it wait for.
    pub(crate) behind: Vec<Event>,
    pub(crate) queued_at: Moment,
    /// Only if it is timed.
    pub(crate) times: Option<Times>,
    pub(crate) kept: Box<dyn Any + Send>,
    /// It prepares a new buffer or image, and nobody waits for it. If it fails the device counts as
    /// lost, so that nothing goes on to use the object.
    pub(crate) is_setup: bool,
}

impl Task {
    /// It waits for nothing.
    pub(crate) fn new(scheduler: &Arc<Scheduler>, kept: Box<dyn Any + Send>) -> Task {
        let event = Event::new(Arc::downgrade(scheduler), Progress::Queued);
        let (after, behind, queued_at) = (Vec::new(), Vec::new(), Moment::now());
        Task { event, after, behind, queued_at, times: None, kept, is_setup: false }
    }

    /// Gives the failure that this command shares, if there is one so far.
    pub(crate) fn check_predecessors(&self) -> Result<(), Failure> {
        let in_queue = self.behind.iter().filter_map(Event::failure);
        let unknown = in_queue.filter(|failure| !failure.was_known_at(self.queued_at));
        self.after.iter().filter_map(Event::failure).chain(unknown).next().map_or(Ok(()), Err)
    }
}

struct Pending {
    command: Command,
    task: Task,
    /// The host flushed after it, and so may wait for it while later ones run.
    ends_batch: bool,
}

pub(crate) struct Scheduler {
    lists: Mutex<Lists>,
    wakes_worker: Condvar,
    /// Its holder is the one thread that runs commands.
    executor: Mutex<Box<dyn Executor>>,
}

#[derive(Default)]
struct Lists {
    ready: VecDeque<Pending>,
    /// In the order in which they came, so each is after any of the others that it waits for.
    held_back: Vec<Pending>,
    is_flushed: bool,
    /// A command has come since the worker last looked.
    is_busy: bool,
    worker: Worker,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Worker {
    /// It will look again by itself.
    #[default]
    Awake,
    Asleep,
    /// It runs what is ready, and ends.
    Stopped,
    /// It ends with no more work.
    Halted,
}

impl Scheduler {
    pub(crate) fn new(executor: Box<dyn Executor>) -> Scheduler {
        Scheduler {
            lists: Mutex::default(),
            wakes_worker: Condvar::new(),
            executor: Mutex::new(executor),
        }
    }

    pub(crate) fn add(self: &Arc<Self>, command: Command, task: Task) {
        let is_foreign = |event: &&Event| !event.belongs_to(self) && !event.is_finished();
        let foreign: Vec<Event> = task.after.iter().filter(is_foreign).cloned().collect();
        let pending = Pending { command, task, ends_batch: false };
        let mut lists = self.lists.lock();
        if self.is_ready(&pending) {
            pending.task.event.mark_scheduled();
            lists.ready.push_back(pending);
        } else {
            lists.held_back.push(pending);
        }
        lists.is_busy = true;
        if lists.worker == Worker::Asleep {
            lists.worker = Worker::Awake;
            self.wakes_worker.notify_one();
        }
        drop(lists);
        for event in foreign {
            let scheduler = Arc::downgrade(self);
            event.when_unseen(Progress::Finished, move |_| {
                _ = scheduler.upgrade().map(|it| it.release())
            });
        }
    }

    fn is_ready(&self, pending: &Pending) -> bool {
        let precedes = |it: &Event| it.belongs_to(self) && it.is_scheduled() || it.is_finished();
        pending.task.after.iter().chain(&pending.task.behind).all(precedes)
    }

    /// Schedules the commands that nothing holds back any more.
    fn release(&self) {
        let mut lists = self.lists.lock();
        let Lists { ready, held_back, .. } = &mut *lists;
        for pending in held_back.extract_if(.., |pending| self.is_ready(pending)) {
            pending.task.event.mark_scheduled();
            ready.push_back(pending);
        }
        drop(lists);
        self.wake_worker();
    }

    pub(crate) fn flush(&self) {
        let last = self.lists.lock().ready.back_mut().map(|last| last.ends_batch = true);
        if last.is_some() {
            self.wake_worker();
        }
    }

    fn wake_worker(&self) {
        self.lists.lock().is_flushed = true;
        self.wakes_worker.notify_one();
    }

    fn has_worker(&self) -> bool {
        matches!(self.lists.lock().worker, Worker::Awake | Worker::Asleep)
    }

    /// Makes a host that is far ahead of the device wait, so that its commands take bounded memory.
    pub(crate) fn keep_pace(&self) {
        let lists = self.lists.lock();
        let is_far_ahead = lists.ready.len() > MOST_READY;
        let halfway = is_far_ahead.then(|| lists.ready[MOST_READY / 2].task.event.clone());
        drop(lists);
        self.wait_unless_running(halfway);
    }

    /// Waits for the commands that nothing holds back.
    pub(crate) fn drain(self: &Arc<Self>) {
        let task = Task::new(self, Box::new(()));
        let event = task.event.clone();
        self.add(Command::Marker, task);
        self.wait_unless_running(Some(event));
    }

    fn wait_unless_running(&self, event: Option<Event>) {
        if let Some(event) = event.filter(|_| !IS_RUNNING_COMMANDS.get()) {
            event.wait_unseen();
        }
    }

    /// Runs commands until `event` has finished, or else has the worker do so.
    pub(crate) fn work_towards(&self, event: &Event) {
        while !event.is_finished() {
            let executor = match (self.has_worker(), event.is_scheduled()) {
                (true, true) => self.executor.try_lock(),
                (true, false) => None,
                (false, true) => Some(self.executor.lock()),
                // Nothing else will run it once it is ready, so this thread must look again.
                (false, false) => {
                    thread::sleep(GATHERING_TIME);
                    continue;
                }
            };
            let Some(mut executor) = executor else { return self.wake_worker() };
            self.step(&mut **executor, Some(event));
        }
        self.flush();
    }

    /// Submits a batch, and waits for what came before it, or for all if nothing is to follow. False
    /// if there was nothing to do.
    fn step(&self, executor: &mut dyn Executor, goal: Option<&Event>) -> bool {
        let was_running = IS_RUNNING_COMMANDS.replace(true);
        let did_work = self.run_batch(executor, goal);
        IS_RUNNING_COMMANDS.set(was_running);
        did_work
    }

    fn run_batch(&self, executor: &mut dyn Executor, goal: Option<&Event>) -> bool {
        let is_goal = |pending: &Pending| goal.is_some_and(|goal| goal.is(&pending.task.event));
        let mut lists = self.lists.lock();
        let (mut work_items, most) = (0_u64, executor.most_work_items());
        let last = lists.ready.iter().take(MOST_TASKS).position(|pending| {
            if let Command::Launch(launch) = &pending.command {
                work_items = work_items.saturating_add(launch.grid.work_items());
            }
            pending.ends_batch || is_goal(pending) || work_items >= most
        });
        let count = match goal {
            Some(goal) if goal.is_finished() || executor.has(goal) => 0,
            _ => last.map_or(MOST_TASKS, |last| last + 1).min(lists.ready.len()),
        };
        let taken: Vec<Pending> = lists.ready.drain(..count).collect();
        let goes_on = count > 0 && !lists.ready.is_empty() && !taken.iter().any(is_goal);
        drop(lists);
        if count == 0 {
            return executor.retire_oldest();
        }
        for Pending { command, task, .. } in taken {
            executor.run(command, task);
        }
        executor.submit();
        executor.retire_all_but(goes_on.into());
        true
    }

    fn run_all(&self) {
        loop {
            let mut executor = self.executor.lock();
            if self.lists.lock().worker == Worker::Halted || !self.step(&mut **executor, None) {
                return;
            }
        }
    }

    /// The body of the device's own thread.
    pub(crate) fn work(&self) {
        loop {
            let mut lists = self.lists.lock();
            if lists.worker == Worker::Halted {
                return;
            }
            if !lists.is_flushed && lists.worker != Worker::Stopped {
                // While commands keep coming the worker polls, so that none of them pays to wake it.
                if !std::mem::take(&mut lists.is_busy) && lists.ready.is_empty() {
                    lists.worker = Worker::Asleep;
                    self.wakes_worker.wait(&mut lists);
                    continue;
                }
                self.wakes_worker.wait_for(&mut lists, GATHERING_TIME);
            }
            let is_stopped = lists.worker == Worker::Stopped;
            let is_needed = std::mem::take(&mut lists.is_flushed) || !lists.ready.is_empty();
            drop(lists);
            if is_needed || is_stopped {
                self.run_all();
            }
            if is_stopped {
                return;
            }
        }
    }

    /// Ends [`Scheduler::work`], once it has run what is ready.
    pub(crate) fn stop(&self) {
        self.lists.lock().worker = Worker::Stopped;
        self.wakes_worker.notify_one();
    }

    /// Ends [`Scheduler::work`] after its current batch, and waits for what the device has been given,
    /// but not much longer than `patience`.
    pub(crate) fn halt(&self, patience: Duration) {
        self.lists.lock().worker = Worker::Halted;
        self.wakes_worker.notify_one();
        if let Some(executor) = self.executor.try_lock_for(patience) {
            executor.wait_for_submitted(patience);
        }
    }
}
