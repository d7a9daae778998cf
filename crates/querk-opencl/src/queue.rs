//! Command queues, and the commands that only order others.

use std::ffi::c_void;
use std::ptr;

use opencl_sys::*;
use querk_runtime::{self as runtime, QueueOptions};

use crate::boundary::{Properties, Result, created, require, status};
use crate::context::Context;
use crate::device;
use crate::enqueue::enqueue;
use crate::info::answer;
use crate::object::{self, Kind, Shared};

/// Those that a queue can have.
pub(crate) const QUEUE_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub(crate) struct Queue {
    pub(crate) context: Shared<Context>,
    pub(crate) commands: runtime::Queue,
    flags: cl_command_queue_properties,
    properties: Properties<cl_queue_properties>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

impl Queue {
    pub(crate) fn is_timed(&self) -> bool {
        self.flags & CL_QUEUE_PROFILING_ENABLE != 0
    }
}

fn create(
    context: cl_context,
    device: cl_device_id,
    flags: cl_command_queue_properties,
    properties: Properties<cl_queue_properties>,
) -> Result<cl_command_queue> {
    let context = Context::find(context)?;
    device::check_is(&context.device, &[device])?;
    let has = |flag| flags & flag != 0;
    require(
        !has(!(QUEUE_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)),
        CL_INVALID_VALUE,
    )?;
    require(!has(CL_QUEUE_ON_DEVICE_DEFAULT) || has(CL_QUEUE_ON_DEVICE), CL_INVALID_VALUE)?;
    require(
        !has(CL_QUEUE_ON_DEVICE) || has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
        CL_INVALID_VALUE,
    )?;
    require(!has(CL_QUEUE_ON_DEVICE), CL_INVALID_QUEUE_PROPERTIES)?;
    // The only other property is the size of a queue on the device.
    require(
        properties.pairs().all(|(name, _)| name == u64::from(CL_QUEUE_PROPERTIES)),
        CL_INVALID_VALUE,
    )?;
    let commands = context.runtime.queue(QueueOptions {
        is_out_of_order: has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
        is_timed: has(CL_QUEUE_PROFILING_ENABLE),
    });
    Ok(Queue { context, commands, flags, properties }.publish().handle())
}

pub(crate) unsafe extern "C" fn create_command_queue(
    context: cl_context,
    device: cl_device_id,
    flags: cl_command_queue_properties,
    code: *mut cl_int,
) -> cl_command_queue {
    created(code, || create(context, device, flags, Properties::default()))
}

pub(crate) unsafe extern "C" fn create_command_queue_with_properties(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_queue_properties,
    code: *mut cl_int,
) -> cl_command_queue {
    created(code, || {
        let properties = Properties::read(properties, CL_INVALID_VALUE)?;
        let flags = properties.pairs().find(|&(name, _)| name == u64::from(CL_QUEUE_PROPERTIES));
        create(context, device, flags.map_or(0, |(_, flags)| flags), properties)
    })
}

pub(crate) unsafe extern "C" fn release_command_queue(queue: cl_command_queue) -> cl_int {
    flush(queue);
    object::release::<Queue>(queue)
}

pub(crate) unsafe extern "C" fn get_command_queue_info(
    queue: cl_command_queue,
    name: cl_command_queue_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let queue = Queue::find(queue)?;
        Ok(match name {
            CL_QUEUE_CONTEXT => queue.context.handle().into(),
            CL_QUEUE_DEVICE => queue.context.device.handle().into(),
            CL_QUEUE_REFERENCE_COUNT => queue.reference_count().into(),
            CL_QUEUE_PROPERTIES => queue.flags.into(),
            CL_QUEUE_PROPERTIES_ARRAY => queue.properties.0[..].into(),
            CL_QUEUE_DEVICE_DEFAULT => ptr::null_mut::<c_void>().into(),
            CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub(crate) unsafe extern "C" fn flush(queue: cl_command_queue) -> cl_int {
    status(|| Queue::find(queue).map(|queue| queue.commands.flush()))
}

pub(crate) unsafe extern "C" fn finish(queue: cl_command_queue) -> cl_int {
    status(|| {
        let queue = Queue::find(queue)?;
        queue.commands.finish().map_err(|error| match queue.context.report(error) {
            CL_OUT_OF_HOST_MEMORY => CL_OUT_OF_HOST_MEMORY,
            _ => CL_OUT_OF_RESOURCES,
        })
    })
}

pub(crate) unsafe extern "C" fn enqueue_marker_with_wait_list(
    queue: cl_command_queue,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| call.mark(CL_COMMAND_MARKER))
}

pub(crate) unsafe extern "C" fn enqueue_barrier_with_wait_list(
    queue: cl_command_queue,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| call.mark(CL_COMMAND_BARRIER))
}

pub(crate) unsafe extern "C" fn enqueue_marker(
    queue: cl_command_queue,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, 0, ptr::null(), event, |call| {
        require(!event.is_null(), CL_INVALID_VALUE)?;
        call.mark(CL_COMMAND_MARKER)
    })
}

pub(crate) unsafe extern "C" fn enqueue_barrier(queue: cl_command_queue) -> cl_int {
    enqueue_barrier_with_wait_list(queue, 0, ptr::null(), ptr::null_mut())
}

pub(crate) unsafe extern "C" fn enqueue_wait_for_events(
    queue: cl_command_queue,
    count: cl_uint,
    after: *const cl_event,
) -> cl_int {
    if count == 0 || after.is_null() {
        return status(|| Queue::find(queue).and(Err(CL_INVALID_VALUE)));
    }
    match enqueue_barrier_with_wait_list(queue, count, after, ptr::null_mut()) {
        CL_INVALID_EVENT_WAIT_LIST => CL_INVALID_EVENT,
        code => code,
    }
}
