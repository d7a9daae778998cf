//! What all `clEnqueue…` calls share: the queue, the events to wait for, and the event to give back.

use std::any::Any;

use opencl_sys::*;
use querk_runtime::{self as runtime, Command};

use crate::boundary::{Result, list, require, status, store};
use crate::context::Context;
use crate::event::Event;
use crate::memory::Memory;
use crate::object::{Kind, Shared};
use crate::queue::Queue;

pub(crate) struct Call {
    queue: Shared<Queue>,
    after: Vec<runtime::Event>,
    is_blocking: bool,
    event: *mut cl_event,
}

/// The body of such a call, with its first argument and its last three.
pub(crate) unsafe fn enqueue(
    queue: cl_command_queue,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
    body: impl FnOnce(Call) -> Result,
) -> cl_int {
    status(|| body(Call::new(queue, count, after, event)?))
}

impl Call {
    pub(crate) unsafe fn new(
        queue: cl_command_queue,
        count: cl_uint,
        after: *const cl_event,
        event: *mut cl_event,
    ) -> Result<Call> {
        let queue = Queue::find(queue)?;
        let awaited = |&handle: &cl_event| {
            let event = Event::find(handle).or(Err(CL_INVALID_EVENT_WAIT_LIST))?;
            require(event.context.is(&queue.context), CL_INVALID_CONTEXT)?;
            Ok(event.state.clone())
        };
        let after = list(after, count, CL_INVALID_EVENT_WAIT_LIST)?
            .iter()
            .map(awaited)
            .collect::<Result<_>>()?;
        Ok(Call { queue, after, is_blocking: false, event })
    }

    pub(crate) fn queue(&self) -> &Shared<Queue> {
        &self.queue
    }

    pub(crate) fn context(&self) -> &Shared<Context> {
        &self.queue.context
    }

    /// A buffer or an image of the queue's context.
    pub(crate) fn memory(&self, handle: cl_mem) -> Result<Shared<Memory>> {
        let memory = Memory::find(handle)?;
        require(memory.context.is(self.context()), CL_INVALID_CONTEXT)?;
        Ok(memory)
    }

    pub(crate) fn blocking(self, is_blocking: cl_bool) -> Call {
        Call { is_blocking: is_blocking != CL_FALSE, ..self }
    }

    /// `kept` lives until the command has run. A memory object must be in it, since its destructor
    /// callback tells the host that its pointer is free.
    pub(crate) fn submit(
        mut self,
        kind: cl_command_type,
        command: Command,
        kept: impl Any + Send,
    ) -> Result {
        // The queue keeps its context, and so the context's shared memory.
        let kept = (kept, self.queue.clone());
        let state = self.queue.commands.enqueue(command, std::mem::take(&mut self.after), kept);
        self.conclude(kind, state)
    }

    /// A marker or a barrier.
    pub(crate) fn mark(mut self, kind: cl_command_type) -> Result {
        let state =
            self.queue.commands.mark(std::mem::take(&mut self.after), kind == CL_COMMAND_BARRIER);
        self.conclude(kind, state)
    }

    fn conclude(self, kind: cl_command_type, state: runtime::Event) -> Result {
        if self.is_blocking {
            state.wait().map_err(|error| self.context().report(error))?;
        }
        if !self.event.is_null() {
            let event =
                Event { context: self.context().clone(), queue: Some(self.queue), kind, state };
            // SAFETY: the pointer is the caller's, who is still in the call.
            unsafe { store(self.event, event.publish().handle()) };
        }
        Ok(())
    }
}
