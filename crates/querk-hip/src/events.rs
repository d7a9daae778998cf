//! Events: named places in the queue, with the time at which the device passed them.

use std::ffi::c_int;

use parking_lot::Mutex;
use querk_runtime::Event;
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::status::{Result, Status, output, require, status};
use crate::streams::{Stream, new_handle};

const DISABLE_TIMING: u32 = 2;

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Handle(usize);

#[derive(Clone)]
struct EventState {
    is_timed: bool,
    /// None if it was never recorded, or has nothing to wait for.
    mark: Option<Event>,
}

#[derive(Default)]
pub(crate) struct Events(Mutex<FxHashMap<Handle, EventState>>);

impl Events {
    fn find(&self, event: Handle) -> Result<EventState> {
        self.0.lock().get(&event).cloned().ok_or(Status::INVALID_HANDLE)
    }

    pub(crate) fn clear(&self) {
        self.0.lock().clear();
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_event_create(event: *mut Handle, flags: u32) -> c_int {
    status(|| {
        // SAFETY: see the crate's comment.
        let (event, context) = (unsafe { output(event) }?, Context::get()?);
        *event = Handle(new_handle());
        let state = EventState { is_timed: flags & DISABLE_TIMING == 0, mark: None };
        context.events.0.lock().insert(*event, state);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn querk_event_destroy(event: Handle) -> c_int {
    status(|| {
        let removed = Context::get()?.events.0.lock().remove(&event);
        require(removed.is_some(), Status::INVALID_HANDLE)
    })
}

#[unsafe(no_mangle)]
extern "C" fn querk_event_record(event: Handle, stream: Stream) -> c_int {
    status(|| {
        let context = Context::get()?;
        let mark = match context.events.find(event)?.is_timed {
            true => Some(context.mark_time(stream)?),
            false => context.follow_all(stream)?,
        };
        context.events.0.lock().entry(event).and_modify(|state| state.mark = mark);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn querk_event_finish(event: Handle, waits: c_int) -> c_int {
    status(|| {
        let context = Context::get()?;
        context.wait_or_ask(context.events.find(event)?.mark.as_ref(), waits != 0)
    })
}

/// The stream's later commands follow the event anyway. But to wait for the stream is now to wait for
/// the event too.
#[unsafe(no_mangle)]
extern "C" fn querk_stream_follow(stream: Stream, event: Handle) -> c_int {
    status(|| {
        let context = Context::get()?;
        context.streams.check(stream)?;
        if context.events.find(event)?.mark.is_some() {
            context.follow_all(stream)?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_event_interval(
    milliseconds: *mut f32,
    start: Handle,
    end: Handle,
) -> c_int {
    status(|| {
        // SAFETY: see the crate's comment.
        let (milliseconds, context) = (unsafe { output(milliseconds) }?, Context::get()?);
        let mark_of = |event| -> Result<Event> {
            let EventState { is_timed, mark } = context.events.find(event)?;
            mark.filter(|_| is_timed).ok_or(Status::INVALID_HANDLE)
        };
        // An event that can never give a time is an error, even while the other is not ready.
        let (start, end) = (mark_of(start)?, mark_of(end)?);
        let nanoseconds_at = |mark: Event| -> Result<f64> {
            // The program may have waited for the commands before the mark, which then counts as done.
            context.wait_or_ask(Some(&mark), context.is_idle())?;
            Ok(mark.times().ended as f64)
        };
        let (start, end) = (nanoseconds_at(start)?, nanoseconds_at(end)?);
        *milliseconds = ((end - start) / 1e6) as f32;
        Ok(())
    })
}
