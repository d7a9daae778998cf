//! Why a command failed, and whether the host knows.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Error;

/// A place in the order of the host's calls, on all threads.
#[derive(Clone, Copy)]
pub(crate) struct Moment(u64);

impl Moment {
    pub(crate) fn now() -> Moment {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Moment(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A command that fails because another has failed shares that one's failure.
#[derive(Clone)]
pub(crate) struct Failure(Arc<(Error, AtomicU64)>);

const NEVER: u64 = u64::MAX;

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure(Arc::new((error, AtomicU64::new(NEVER))))
    }
}

impl Failure {
    /// Notes that the host is being told, and gives what to tell it.
    pub(crate) fn report(&self) -> Error {
        let (error, reported_at) = &*self.0;
        reported_at.fetch_min(Moment::now().0, Ordering::Relaxed);
        error.clone()
    }

    pub(crate) fn was_known_at(&self, moment: Moment) -> bool {
        self.0.1.load(Ordering::Relaxed) < moment.0
    }
}
