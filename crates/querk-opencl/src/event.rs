//! Events, user events, their callbacks and their times.

use std::ffi::c_void;
use std::ptr;

use opencl_sys::*;
use querk_runtime::{self as runtime, Error, Progress};

use crate::boundary::{HostPointer, Result, created, list, require, status};
use crate::context::{Context, error_code};
use crate::info::answer;
use crate::object::{Kind, Shared};
use crate::queue::Queue;

pub(crate) struct Event {
    pub(crate) context: Shared<Context>,
    /// A user event has none.
    pub(crate) queue: Option<Shared<Queue>>,
    pub(crate) kind: cl_command_type,
    pub(crate) state: runtime::Event,
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

const STATUSES: [(Progress, cl_int); 4] = [
    (Progress::Queued, CL_QUEUED),
    (Progress::Submitted, CL_SUBMITTED),
    (Progress::Running, CL_RUNNING),
    (Progress::Finished, CL_COMPLETE),
];

impl Event {
    fn failed_status(&self, error: &Error) -> cl_int {
        match *error {
            Error::Cancelled(own) if self.queue.is_none() => own,
            _ => error_code(error),
        }
    }

    fn status(&self) -> cl_int {
        match self.state.progress() {
            Ok(progress) => STATUSES[progress as usize].1,
            Err(error) => self.failed_status(&error),
        }
    }
}

pub(crate) unsafe extern "C" fn create_user_event(
    context: cl_context,
    code: *mut cl_int,
) -> cl_event {
    created(code, || {
        let (context, state) = (Context::find(context)?, runtime::Event::of_host());
        Ok(Event { context, queue: None, kind: CL_COMMAND_USER, state }.publish().handle())
    })
}

pub(crate) unsafe extern "C" fn set_user_event_status(
    event: cl_event,
    new_status: cl_int,
) -> cl_int {
    status(|| {
        let event = Event::find(event)?;
        require(event.queue.is_none(), CL_INVALID_EVENT)?;
        let result = match new_status {
            CL_COMPLETE => Ok(()),
            ..0 => Err(Error::Cancelled(new_status)),
            _ => return Err(CL_INVALID_VALUE),
        };
        require(event.state.signal(result), CL_INVALID_OPERATION)
    })
}

pub(crate) unsafe extern "C" fn wait_for_events(count: cl_uint, events: *const cl_event) -> cl_int {
    status(|| {
        let events =
            list(events, count, CL_INVALID_VALUE)?.iter().map(|&handle| Event::find(handle));
        let events = events.collect::<Result<Vec<_>>>()?;
        let context = &events.first().ok_or(CL_INVALID_VALUE)?.context;
        require(events.iter().all(|event| event.context.is(context)), CL_INVALID_CONTEXT)?;
        // The last is usually the latest, and waiting for it first lets the others share its batch.
        let failures = events.iter().rev().filter_map(|event| event.state.wait().err());
        let failure = failures.reduce(|_, earlier| earlier).map(|error| context.report(error));
        require(failure.is_none(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    })
}

pub(crate) unsafe extern "C" fn set_event_callback(
    event: cl_event,
    awaited: cl_int,
    callback: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    data: *mut c_void,
) -> cl_int {
    status(|| {
        let (event, data) = (Event::find(event)?, HostPointer::new(data));
        let callback = callback.ok_or(CL_INVALID_VALUE)?;
        let &(progress, _) =
            STATUSES[1..].iter().find(|it| it.1 == awaited).ok_or(CL_INVALID_VALUE)?;
        event.state.clone().when(progress, move |failure| {
            let reached = failure.map_or(awaited, |error| event.failed_status(&error));
            let callbacks = &event.context.runtime.callbacks;
            callbacks.run_later(move || callback(event.handle(), reached, data.get()));
        });
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn get_event_info(
    event: cl_event,
    name: cl_event_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let event = Event::find(event)?;
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => {
                event.queue.as_ref().map_or(ptr::null_mut(), |it| it.handle()).into()
            }
            CL_EVENT_CONTEXT => event.context.handle().into(),
            CL_EVENT_COMMAND_TYPE => event.kind.into(),
            CL_EVENT_COMMAND_EXECUTION_STATUS => event.status().into(),
            CL_EVENT_REFERENCE_COUNT => event.reference_count().into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub(crate) unsafe extern "C" fn get_event_profiling_info(
    event: cl_event,
    name: cl_profiling_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let event = Event::find(event)?;
        let is_timed = event.queue.as_ref().is_some_and(|queue| queue.is_timed());
        require(is_timed && event.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        let times = event.state.times();
        Ok(match name {
            CL_PROFILING_COMMAND_QUEUED => times.queued.into(),
            CL_PROFILING_COMMAND_SUBMIT => times.submitted.into(),
            CL_PROFILING_COMMAND_START => times.started.into(),
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => times.ended.into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
