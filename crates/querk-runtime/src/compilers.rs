//! The threads on which the driver compiles pipelines.
//!
//! A launch is queued without waiting for its pipeline. So when a host launches several new kernels,
//! they are compiled side by side, and none is compiled that is never launched.

use std::sync::Arc;
use std::thread;

use parking_lot::{Condvar, Mutex};

use crate::{Error, Result};

/// Drivers compile by recursion, and the caller's stack may be small.
const STACK_BYTES: usize = 64 << 20;

pub(crate) struct Compilers {
    cores: usize,
    running: Mutex<usize>,
    has_ended: Condvar,
}

/// Counts as running until it is dropped.
struct Seat(Arc<Compilers>);

impl Compilers {
    pub(crate) fn new() -> Arc<Compilers> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Arc::new(Compilers { cores, running: Mutex::new(0), has_ended: Condvar::new() })
    }

    /// Waits for a free core, and starts `work` on it.
    pub(crate) fn start(self: &Arc<Self>, work: impl FnOnce() + Send + 'static) -> Result<()> {
        let mut running = self.running.lock();
        self.has_ended.wait_while(&mut running, |running| *running == self.cores);
        *running += 1;
        drop(running);
        let seat = Seat(self.clone());
        let builder =
            thread::Builder::new().name("querk-compiler".to_owned()).stack_size(STACK_BYTES);
        let spawned = builder.spawn(move || {
            work();
            // By now `work` has let go of the device's objects.
            drop(seat);
        });
        spawned.map(drop).map_err(|_| Error::OutOfHostMemory)
    }

    pub(crate) fn wait_for_all(&self) {
        self.has_ended.wait_while(&mut self.running.lock(), |running| *running > 0);
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        *self.0.running.lock() -= 1;
        self.0.has_ended.notify_all();
    }
}
