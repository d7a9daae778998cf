//! Threads whose stacks are deep enough to compile on.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, panic, thread};

/// The stack that any input within querk's limits needs. Memory is committed only as it is used.
pub const STACK_BYTES: usize = 64 << 20;

/// The address space that a thread takes: its stack, the 64 MB that glibc reserves for each thread's
/// heap, and as much again as both for what it compiles.
const ADDRESS_SPACE_PER_THREAD: u64 = 4 * STACK_BYTES as u64;

/// How many threads to use for at most `wanted`, where `None` means one for each core. There are
/// fewer under a cap on address space, such as `ulimit -v` sets.
pub fn affordable(wanted: Option<NonZeroUsize>) -> usize {
    let wanted = wanted.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
    let room = address_space_cap().map_or(u64::MAX, |cap| cap / ADDRESS_SPACE_PER_THREAD);
    (wanted as u64).min(room).max(1) as usize
}

#[cfg(all(unix, not(target_os = "openbsd")))]
fn address_space_cap() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(all(unix, not(target_os = "openbsd"))))]
fn address_space_cap() -> Option<u64> {
    None
}

/// Lets the calling thread's stack grow to [`STACK_BYTES`], if it is the main thread and the system
/// allows that. This changes a limit of the whole process, so it is for querk's own programs.
///
/// Such a stack takes address space only as it grows. A new thread takes all of its own at once, and
/// as much again for its heap, which a cap on address space may leave no room for.
#[cfg(target_os = "linux")]
pub fn deepen_main_stack() -> bool {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let (limit, wanted) = (getrlimit(Resource::Stack), STACK_BYTES as u64);
    thread::current().name() == Some("main")
        && (limit.current.is_none_or(|bytes| bytes >= wanted)
            || setrlimit(Resource::Stack, Rlimit { current: Some(wanted), ..limit }).is_ok())
}

/// Other systems fix the size of the main thread's stack when the program starts.
#[cfg(not(target_os = "linux"))]
pub fn deepen_main_stack() -> bool {
    false
}

/// Runs `work` on a new thread with a deep stack, and waits for it.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    thread::scope(|scope| spawn(scope, work).map(join))
}

/// Runs `work` up to `count` times at once, each time with a copy of `state`, and gives the results.
///
/// One run is on the calling thread, which must have a deep stack itself. A thread that cannot start
/// is left out, so the runs must take their tasks from a [`TaskQueue`].
pub fn share<S: Clone + Send, T: Send>(
    count: usize,
    state: S,
    work: impl Fn(S) -> T + Sync,
) -> Vec<T> {
    let work = &work;
    thread::scope(|scope| {
        let states = (1..count).map(|_| state.clone());
        let others: Vec<_> = states.map_while(|it| spawn(scope, move || work(it)).ok()).collect();
        let own = work(state);
        std::iter::once(own).chain(others.into_iter().map(join)).collect()
    })
}

/// Hands each task of a list to one of several threads, in order.
#[derive(Default)]
pub struct TaskQueue {
    taken: AtomicUsize,
}

impl TaskQueue {
    /// The positions that fall to the calling thread. Every thread must give the same `count`.
    pub fn positions(&self, count: usize) -> impl Iterator<Item = usize> {
        let next = std::iter::repeat_with(|| self.taken.fetch_add(1, Ordering::Relaxed));
        next.take_while(move |&position| position < count)
    }

    /// The tasks that fall to the calling thread.
    pub fn take<'a, T>(&self, tasks: &'a [T]) -> impl Iterator<Item = &'a T> {
        self.positions(tasks.len()).map(|position| &tasks[position])
    }
}

/// The new thread logs where the calling one does.
fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<thread::ScopedJoinHandle<'scope, T>> {
    let (log, span) = (tracing::dispatcher::get_default(Clone::clone), tracing::Span::current());
    let builder = thread::Builder::new().name("querk".to_owned()).stack_size(STACK_BYTES);
    builder.spawn_scoped(scope, move || {
        tracing::dispatcher::with_default(&log, || span.in_scope(work))
    })
}

fn join<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
}
