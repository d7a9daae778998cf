//! The program's one device, and the one queue that serves all its streams.
//!
//! CUDA lets streams overlap but promises no overlap, so to run every command in the order of the
//! calls is always right. The runtime has a single Vulkan queue in any case.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use querk_program::Builder;
use querk_runtime::{
    Adapter, Buffer, Command, Device, Event, Place, Progress, Queue, QueueOptions, Settings, exit,
};

use crate::allocations::Allocations;
use crate::events::Events;
use crate::status::{Result, Status};
use crate::streams::{Stream, Streams};

static CONTEXT: OnceLock<Result<Context>> = OnceLock::new();

pub(crate) struct Context {
    pub(crate) device: &'static Device,
    pub(crate) builder: Builder,
    /// Whether kernels and the host find a buffer at the same address.
    pub(crate) shares_addresses: bool,
    pub(crate) allocations: Allocations,
    pub(crate) streams: Streams,
    pub(crate) events: Events,
    queue: Queue,
    /// Only for the marks of events, so that no other command pays for timestamps.
    timed_queue: Queue,
    /// Held from giving a command its place until it is noted as the last. Another thread's earlier command
    /// could otherwise be noted after it, and a wait for the last one would end too soon.
    turn: Mutex<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last_command: Option<Event>,
    /// The last command other than the mark of an event.
    last_work: Option<Event>,
    /// The variables of each module in which a launch may have failed since the host last looked.
    unchecked: Vec<Buffer>,
    /// How many such launches there have been.
    watched_launches: u64,
    /// Every call gives this until the device is reset.
    lasting_error: Option<Status>,
}

/// The device that the settings name, or else the best that can run CUDA's pointers.
pub(crate) fn adapter() -> Result<&'static Arc<Adapter>> {
    static ADAPTER: OnceLock<Result<Arc<Adapter>>> = OnceLock::new();
    let choose = || {
        let adapters = Settings::from_environment().and_then(|it| Adapter::chosen(&it));
        let adapters = adapters.map_err(|error| Status::NO_DEVICE.because(error))?;
        let found = adapters.iter().find(|it| it.description.profile.addresses).cloned();
        let lack = "64-bit buffer addresses, which CUDA's pointers need";
        found.ok_or_else(|| Status::NO_DEVICE.because(adapters[0].unsupported(lack)))
    };
    ADAPTER.get_or_init(choose).as_ref().map_err(|status| *status)
}

pub(crate) fn lasting_error() -> Option<Status> {
    CONTEXT.get()?.as_ref().ok()?.state.lock().lasting_error
}

impl Context {
    /// Opens the device if need be. It fails after a launch has.
    pub(crate) fn get() -> Result<&'static Context> {
        let context = Context::get_even_if_failed()?;
        context.state.lock().lasting_error.map_or(Ok(context), Err)
    }

    pub(crate) fn get_even_if_failed() -> Result<&'static Context> {
        CONTEXT.get_or_init(Context::open).as_ref().map_err(|status| *status)
    }

    fn open() -> Result<Context> {
        let adapter = adapter()?;
        let device = exit::keep_open(adapter.open().map_err(|it| Status::NO_DEVICE.because(it))?);
        Ok(Context {
            device,
            builder: Builder::new(adapter.description.profile),
            shares_addresses: device.shares_addresses(),
            allocations: Allocations::default(),
            streams: Streams::default(),
            events: Events::default(),
            queue: device.queue(QueueOptions::default()),
            timed_queue: device.queue(QueueOptions { is_timed: true, is_out_of_order: false }),
            turn: Mutex::default(),
            state: Mutex::default(),
        })
    }

    /// `kept` lives until the command has finished.
    pub(crate) fn submit(
        &self,
        stream: Stream,
        command: Command,
        kept: impl Any + Send,
    ) -> Result<Event> {
        self.append(stream, || {
            let event = self.queue.enqueue(command, Vec::new(), kept);
            self.state.lock().last_work = Some(event.clone());
            event
        })
    }

    /// An event with the time at which all commands so far have finished.
    pub(crate) fn mark_time(&self, stream: Stream) -> Result<Event> {
        self.append(stream, || {
            let earlier = self.last_command().into_iter().collect();
            self.timed_queue.enqueue(Command::Marker, earlier, ())
        })
    }

    /// From now on, to wait for the stream is to wait for all commands so far. Gives the last of those.
    pub(crate) fn follow_all(&self, stream: Stream) -> Result<Option<Event>> {
        self.streams.check(stream)?;
        let _turn = self.turn.lock();
        Ok(self.last_command().inspect(|last| self.streams.note(stream, last)))
    }

    fn append(&self, stream: Stream, enqueue: impl FnOnce() -> Event) -> Result<Event> {
        self.streams.check(stream)?;
        let _turn = self.turn.lock();
        let event = enqueue();
        self.state.lock().last_command = Some(event.clone());
        self.streams.note(stream, &event);
        Ok(event)
    }

    pub(crate) fn last_command(&self) -> Option<Event> {
        self.state.lock().last_command.clone()
    }

    /// Whether only marks are left to run.
    pub(crate) fn is_idle(&self) -> bool {
        let last_work = self.state.lock().last_work.clone();
        last_work.is_none_or(|it| it.progress() == Ok(Progress::Finished))
    }

    /// Notes that a launch which has been submitted may leave an error code in these variables.
    pub(crate) fn watch_for_failure(&self, variables: &Buffer) {
        let mut state = self.state.lock();
        state.watched_launches += 1;
        if state.unchecked.iter().all(|it| it.address() != variables.address()) {
            state.unchecked.push(variables.clone());
        }
    }

    /// Waits for the command, and learns of any launch that has failed.
    pub(crate) fn wait(&self, command: Option<&Event>) -> Result {
        let finished = command.map_or(Ok(()), Event::wait);
        let finished = finished.map_err(|error| Status::LAUNCH_FAILURE.because(error));
        // The list stays until it has been checked, or a thread that waits meanwhile would miss its failure.
        let (unchecked, launches) = {
            let state = self.state.lock();
            (state.unchecked.clone(), state.watched_launches)
        };
        let result = finished.and_then(|()| unchecked.iter().try_for_each(|it| self.verdict(it)));
        let mut state = self.state.lock();
        if state.watched_launches == launches {
            state.unchecked.clear();
        }
        state.lasting_error = state.lasting_error.or(result.err());
        state.lasting_error.map_or(Ok(()), Err)
    }

    fn verdict(&self, variables: &Buffer) -> Result {
        let extent = [4, 1, 1];
        let word = self.queue.read(Place::start_of(variables, extent), extent)?;
        match i32::from_le_bytes(word.try_into().expect("four bytes were read")) {
            0 => Ok(()),
            code => Err(Status(code)),
        }
    }

    pub(crate) fn synchronize(&self) -> Result {
        self.wait(self.last_command().as_ref())
    }

    /// Lets running commands end, and forgets all that the program has made on the device.
    pub(crate) fn reset(&self) {
        _ = self.synchronize();
        _ = self.timed_queue.finish();
        *self.state.lock() = State::default();
        self.allocations.clear();
        self.streams.clear();
        self.events.clear();
    }
}
