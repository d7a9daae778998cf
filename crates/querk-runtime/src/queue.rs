//! A stream of commands for one device.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::scheduler::{Scheduler, Task};
use crate::{Command, Event, HostMemory, Place, Progress, Result, Times, Window, now};

#[derive(Clone, Copy, Debug, Default)]
pub struct QueueOptions {
    /// A command waits only for the events that it is given, and for barriers.
    pub is_out_of_order: bool,
    /// Its events have [`Times`].
    pub is_timed: bool,
}

/// A command that fails takes with it those that wait for it. In an ordered queue those are all the
/// later ones, until the host has been told of the failure. So no read returns what a failed kernel
/// should have written, and yet the queue can be used again.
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
        self.add(&mut self.state.lock(), command, after, Box::new(kept))
    }

    /// A command that does nothing. With no events, it waits for all earlier commands. Later commands
    /// wait for a barrier.
    pub fn mark(&self, mut after: Vec<Event>, is_barrier: bool) -> Event {
        let mut state = self.state.lock();
        if after.is_empty() {
            after.extend(state.unsettled());
        }
        let event = self.add(&mut state, Command::Marker, after, Box::new(()));
        if is_barrier {
            state.barrier = Some(event.clone());
        }
        event
    }

    fn add(
        &self,
        state: &mut QueueState,
        command: Command,
        mut after: Vec<Event>,
        kept: Box<dyn Any + Send>,
    ) -> Event {
        after.extend(state.barrier.iter().filter(|it| !it.is_settled()).cloned());
        let event = Event::new(Arc::downgrade(&self.scheduler), Progress::Queued);
        if self.options.is_out_of_order {
            if state.unordered.len() == state.unordered.capacity() {
                state.unordered.retain(|it| !it.is_settled());
                state.unordered.reserve(state.unordered.len());
            }
            state.unordered.push(event.clone());
        } else {
            state.barrier = Some(event.clone());
        }
        let times = self.options.is_timed.then(|| Times { queued: now(), ..Times::default() });
        self.scheduler
            .add(command, Task { event: event.clone(), after, times, kept, is_setup: false });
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
        results.into_iter().rev().collect()
    }

    /// The bytes of a block, without gaps, after the earlier commands.
    pub fn read(&self, from: Place, extent: [u64; 3]) -> Result<Vec<u8>> {
        let mut bytes = vec![0; extent.iter().product::<u64>() as usize];
        // SAFETY: the bytes have this extent, and are left alone until the command has finished.
        let to =
            Place::Host(unsafe { HostMemory::new(bytes.as_mut_ptr()) }, Window::packed(0, extent));
        let earlier = self.state.lock().unsettled().collect();
        self.enqueue(Command::Copy { from, to, extent }, earlier, ()).wait()?;
        Ok(bytes)
    }
}
