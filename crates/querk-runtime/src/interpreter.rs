//! The interpreter as a device. It needs no driver, and checks every access of every launch.

mod description;
mod launch;
mod transfer;

use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;
use querk_interp::{AllocationId, DeviceMemory};

pub(crate) use self::description::{description, format_uses};
pub(crate) use self::launch::InterpretedLaunch;
pub use self::launch::{ProgramVariables, dispatch_of};
use crate::command::Work;
use crate::failure::Failure;
use crate::gpu::Residence;
use crate::scheduler::{Executor, Task};
use crate::{Buffer, Command, Description, Error, Launch, Progress, Result, now};

pub(crate) struct Machine {
    /// A launch holds the lock while it runs, so nothing may drop a buffer under it.
    memory: Mutex<DeviceMemory>,
    free_bytes: AtomicU64,
    pub(crate) is_exiting: AtomicBool,
}

/// One of the machine's buffers, which is released when this is dropped.
pub(crate) struct HostedBytes {
    id: AllocationId,
    pub(crate) start: NonNull<u8>,
    pub(crate) size: u64,
    machine: Arc<Machine>,
}

// SAFETY: the bytes belong to no thread. Commands keep their uses apart, as for mapped memory.
unsafe impl Send for HostedBytes {}
// SAFETY: as above.
unsafe impl Sync for HostedBytes {}

impl HostedBytes {
    pub(crate) fn expose(&self) -> NonNull<u8> {
        self.machine.memory.lock().expose(self.id);
        self.start
    }
}

impl Drop for HostedBytes {
    fn drop(&mut self) {
        // A launch that never ends must not keep the process from exiting.
        if !self.machine.is_exiting.load(Ordering::Acquire) {
            self.machine.memory.lock().release(self.id);
            self.machine.free_bytes.fetch_add(self.size, Ordering::Relaxed);
        }
    }
}

impl Machine {
    pub(crate) fn new(description: &Description) -> Arc<Machine> {
        Arc::new(Machine {
            memory: Mutex::new(DeviceMemory::for_host()),
            free_bytes: description.memory_bytes.into(),
            is_exiting: AtomicBool::new(false),
        })
    }

    pub(crate) fn buffer(self: &Arc<Self>, size: u64, residence: Residence) -> Result<Buffer> {
        let take = |free: u64| free.checked_sub(size);
        let taken = self.free_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take);
        taken.or(Err(Error::OutOfDeviceMemory))?;
        let (id, start) = self.memory.lock().add_hosted(size as usize);
        let start = NonNull::new(start).expect("it has been allocated");
        let bytes = HostedBytes { id, start, size, machine: self.clone() };
        if residence == Residence::Host {
            bytes.expose();
        }
        Ok(Buffer::hosted(bytes))
    }

    fn execute(&self, command: Command) -> Result<()> {
        match command {
            Command::Marker => {}
            Command::Launch(Launch { work: Work::Interpreted(launch), grid, printer }) => {
                printer(self.launch(launch, &grid)?);
            }
            Command::Copy { from, to, extent } => self.copy(&from, &to, extent)?,
            Command::Fill { to, pattern, extent } => self.fill(&to, &pattern, extent)?,
            Command::Call(call) => call(),
            Command::Launch(_) | Command::Record(_) => return Err(foreign()),
        }
        Ok(())
    }
}

fn foreign() -> Error {
    Error::Usage("the interpreter was given something of another device's".to_owned())
}

impl Executor for Arc<Machine> {
    fn run(&mut self, command: Command, task: Task) {
        task.event.advance(Progress::Running);
        let started = now();
        let result = task.check_predecessors().and_then(|()| {
            let attempt = panic::catch_unwind(AssertUnwindSafe(|| self.execute(command)));
            let panicked = |_| Err(Error::Internal("a command panicked".to_owned()));
            attempt.unwrap_or_else(panicked).map_err(Failure::from)
        });
        let Task { event, mut times, kept, .. } = task;
        if let Some(times) = &mut times {
            (times.submitted, times.started, times.ended) = (started, started, now());
        }
        drop(kept);
        event.finish(result, times.unwrap_or_default());
    }

    /// Each launch is slow enough to be a batch of its own.
    fn most_work_items(&self) -> u64 {
        1
    }
}
