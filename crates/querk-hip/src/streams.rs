//! Streams. All share one queue, so a stream is only a name for its last command.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use querk_runtime::{Command, Event, Progress};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::status::{Result, Status, output, require, status};

/// What the program holds as a pointer. No number is given out twice, so a stale one is always noticed.
pub(crate) fn new_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
    NEXT.fetch_add(16, Ordering::Relaxed)
}

#[repr(transparent)]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stream(usize);

impl Stream {
    /// Null, `cudaStreamLegacy` or `cudaStreamPerThread`. To wait for one is to wait for all work.
    fn is_default(self) -> bool {
        self.0 <= 2
    }
}

#[derive(Clone, Default)]
struct StreamState {
    flags: u32,
    last_command: Option<Event>,
}

#[derive(Default)]
pub(crate) struct Streams(Mutex<FxHashMap<Stream, StreamState>>);

impl Streams {
    pub(crate) fn check(&self, stream: Stream) -> Result {
        require(stream.is_default() || self.0.lock().contains_key(&stream), Status::INVALID_HANDLE)
    }

    pub(crate) fn note(&self, stream: Stream, command: &Event) {
        if let Some(state) = self.0.lock().get_mut(&stream) {
            state.last_command = Some(command.clone());
        }
    }

    pub(crate) fn clear(&self) {
        self.0.lock().clear();
    }
}

impl Context {
    fn stream_state(&self, stream: Stream) -> Result<StreamState> {
        if stream.is_default() {
            return Ok(StreamState { flags: 0, last_command: self.last_command() });
        }
        self.streams.0.lock().get(&stream).cloned().ok_or(Status::INVALID_HANDLE)
    }

    /// As [`Context::wait`], but unless it `waits`, an unfinished command is "not ready".
    pub(crate) fn wait_or_ask(&self, command: Option<&Event>, waits: bool) -> Result {
        let is_running = |it: &Event| it.progress().is_ok_and(|it| it < Progress::Finished);
        require(waits || !command.is_some_and(is_running), Status::NOT_READY)?;
        self.wait(command)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_stream_create(stream: *mut Stream, flags: u32) -> c_int {
    status(|| {
        // SAFETY: see the crate's comment.
        let (stream, context) = (unsafe { output(stream) }?, Context::get()?);
        require(flags <= 1, Status::INVALID_VALUE)?;
        *stream = Stream(new_handle());
        context.streams.0.lock().insert(*stream, StreamState { flags, last_command: None });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn querk_stream_destroy(stream: Stream) -> c_int {
    status(|| {
        let removed = Context::get()?.streams.0.lock().remove(&stream);
        require(removed.is_some(), Status::INVALID_HANDLE)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_stream_flags(stream: Stream, flags: *mut u32) -> c_int {
    status(|| {
        // SAFETY: see the crate's comment.
        *unsafe { output(flags) }? = Context::get()?.stream_state(stream)?.flags;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn querk_stream_finish(stream: Stream, waits: c_int) -> c_int {
    status(|| {
        let context = Context::get()?;
        context.wait_or_ask(context.stream_state(stream)?.last_command.as_ref(), waits != 0)
    })
}

/// Runs the function between the earlier commands and the later ones.
fn call_in(
    stream: Stream,
    data: *mut c_void,
    call: impl FnOnce(*mut c_void) + Send + 'static,
) -> Result {
    let data = data.expose_provenance();
    let call = Box::new(move || call(ptr::with_exposed_provenance_mut(data)));
    Context::get()?.submit(stream, Command::Call(call), ()).map(drop)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_stream_call(
    stream: Stream,
    function: Option<unsafe extern "C" fn(*mut c_void)>,
    data: *mut c_void,
) -> c_int {
    status(|| {
        let function = function.ok_or(Status::INVALID_VALUE)?;
        // SAFETY: the program gave this function and its argument.
        call_in(stream, data, move |data| unsafe { function(data) })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_stream_call_back(
    stream: Stream,
    function: Option<unsafe extern "C" fn(Stream, c_int, *mut c_void)>,
    data: *mut c_void,
) -> c_int {
    status(|| {
        let function = function.ok_or(Status::INVALID_VALUE)?;
        // SAFETY: the program gave this function and its argument.
        call_in(stream, data, move |data| unsafe { function(stream, 0, data) })
    })
}
