//! The thread on which the host's callbacks run. They may block or call the runtime, which the thread
//! that is running commands must not do.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use crate::{Error, Result};

/// The host's code gets the stack that a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    pub(crate) static IS_RUNNING_COMMANDS: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let builder = thread::Builder::new().name(name.to_owned()).stack_size(STACK_BYTES);
    builder.spawn(work).map_err(|_| Error::OutOfHostMemory)
}

type Callback = Box<dyn FnOnce() + Send>;

/// Dropping it waits for the callbacks that are due.
pub struct Callbacks(Option<(Sender<Callback>, JoinHandle<()>)>);

impl Callbacks {
    pub(crate) fn start() -> Result<Callbacks> {
        let (sender, due) = mpsc::channel::<Callback>();
        let thread = spawn("querk-callbacks", move || {
            for callback in due {
                _ = panic::catch_unwind(AssertUnwindSafe(callback));
            }
        })?;
        Ok(Callbacks(Some((sender, thread))))
    }

    /// Callbacks run one at a time, in the order in which they are given.
    pub fn run_later(&self, callback: impl FnOnce() + Send + 'static) {
        if let Some((sender, _)) = &self.0 {
            // The thread ends only when this is dropped.
            _ = sender.send(Box::new(callback));
        }
    }

    /// Runs it now, unless this thread is running commands.
    pub fn run_soon(&self, callback: impl FnOnce() + Send + 'static) {
        if IS_RUNNING_COMMANDS.get() { self.run_later(callback) } else { callback() }
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.0.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}
