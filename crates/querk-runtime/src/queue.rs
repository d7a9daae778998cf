//! A stream of commands for one device.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::scheduler::{Scheduler, Task};
use crate::{Command, Error, Event, HostMemory, Place, Result, Times, Window, now};

#[derive(Clone, Copy, Debug, Default)]
pub struct QueueOptions {
    /// A command waits only for the events that it is given, and for barriers.
    pub is_out_of_order: bool,
    /// Its events have [`Times`].
    pub is_timed: bool,
}

/// A command that fails takes with it those that are given its event. It also takes those that only the
/// queue makes wait for it, unless the host knew of the failure when it gave them. So no read returns
/// what a failed kernel should have written, and yet the queue can be used again.
pub struct Queue {
    scheduler: Arc<Scheduler>,
    options: QueueOptions,
    state: Mutex<QueueState>,
}

#[derive(Default)]
struct QueueState {
    /// What every later command waits for. In an ordered queue it is the last command.
    barrier: Option<Event>,
    /// The commands after that.
    unordered: Vec<Event>,
}

impl QueueState {
    fn unsettled(&self) -> impl Iterator<Item = Event> {
        self.barrier.iter().chain(&self.unordered).filter(|it| !it.is_settled()).cloned()
    }
}

impl Queue {
    pub(crate) fn new(scheduler: Arc<Scheduler>, options: QueueOptions) -> Queue {
        Queue { scheduler, options, state: Mutex::default() }
    }

    /// The command starts within a millisecond or so of the events' end, even without a flush. `kept` is
    /// dropped just before the command's own event finishes.
    pub fn enqueue(&self, command: Command, after: Vec<Event>, kept: impl Any + Send) -> Event {
        self.scheduler.keep_pace();
        let mut state = self.state.lock();
        let task =
            Task { after, behind: state.barrier.iter().cloned().collect(), ..self.task(kept) };
        self.add(&mut state, command, task)
    }

    /// A command that does nothing. With no events, it waits for all earlier commands. Later commands
    /// wait for a barrier.
    pub fn mark(&self, after: Vec<Event>, is_barrier: bool) -> Event {
        self.scheduler.keep_pace();
        let mut state = self.state.lock();
        let unordered = state.unordered.iter().filter(|_| after.is_empty());
        let behind = state.barrier.iter().chain(unordered).cloned().collect();
        let follows_all = after.is_empty();
        let event = self.add(&mut state, Command::Marker, Task { after, behind, ..self.task(()) });
        if is_barrier {
            state.barrier = Some(event.clone());
            state.unordered.retain(|_| !follows_all);
        }
        event
    }

    fn task(&self, kept: impl Any + Send) -> Task {
        let times = self.options.is_timed.then(|| Times { queued: now(), ..Times::default() });
        Task { times, ..Task::new(&self.scheduler, Box::new(kept)) }
    }

    fn add(&self, state: &mut QueueState, command: Command, task: Task) -> Event {
        let event = task.event.clone();
        if self.options.is_out_of_order {
            // The list is swept only when it is full, so that sweeping costs little for each command.
            if state.unordered.len() == state.unordered.capacity() {
                state.unordered.retain(|it| !it.is_settled());
                state.unordered.reserve(state.unordered.len());
            }
            state.unordered.push(event.clone());
        } else {
            state.barrier = Some(event.clone());
        }
        self.scheduler.add(command, task);
        event
    }

    /// Starts the commands that are waiting for more to share a batch with.
    pub fn flush(&self) {
        self.scheduler.flush();
    }

    /// Waits for every command so far, and gives the first failure that the host has not been told of.
    pub fn finish(&self) -> Result<()> {
        let events: Vec<Event> = self.state.lock().unsettled().collect();
        // The last comes first, so that the others share its batch.
        let results: Vec<Result<()>> = events.iter().rev().map(Event::wait).collect();
        results.into_iter().rev().filter(|it| !matches!(it, Err(Error::Cancelled(_)))).collect()
    }

    /// The bytes of a block, without gaps, after the earlier commands.
    pub fn read(&self, from: Place, extent: [u64; 3]) -> Result<Vec<u8>> {
        let mut bytes = vec![0; extent.iter().product::<u64>() as usize];
        // SAFETY: the bytes have this extent, and are left alone until the command has finished.
        let to =
            Place::Host(unsafe { HostMemory::new(bytes.as_mut_ptr()) }, Window::packed(0, extent));
        let earlier = vec![self.mark(Vec::new(), false)];
        self.enqueue(Command::Copy { from, to, extent }, earlier, ()).wait()?;
        Ok(bytes)
    }
}
