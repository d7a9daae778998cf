//! Coarse-grained shared virtual memory, on a device whose addresses are the host's.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;

use opencl_sys::*;
use parking_lot::Mutex;
use querk_runtime::{Buffer, Command, Window};

use super::buffer_commands::{line, read_pattern};
use super::map::check_map_flags;
use super::{Flags, check_migration, host_place};
use crate::boundary::{HostPointer, Result, created, list, require, status};
use crate::context::Context;
use crate::enqueue::{Call, enqueue};
use crate::object::Kind;

/// A context's, by address.
#[derive(Default)]
pub(crate) struct SvmAllocations(Mutex<BTreeMap<usize, Buffer>>);

impl SvmAllocations {
    /// The rest of the allocation that the pointer is in.
    pub(crate) fn rest_at(&self, pointer: *const c_void) -> Option<Buffer> {
        let allocations = self.0.lock();
        let (start, buffer) = allocations.range(..=pointer.addr()).next_back()?;
        let offset = (pointer.addr() - start) as u64;
        (offset < buffer.size()).then(|| buffer.slice(offset, buffer.size() - offset))
    }

    fn free(&self, pointer: *const c_void) {
        self.0.lock().remove(&pointer.addr());
    }
}

pub(crate) unsafe extern "C" fn svm_alloc(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    created(ptr::null_mut(), || {
        let (context, size) = (Context::find(context)?, size as u64);
        require(context.device.has_svm(), CL_INVALID_OPERATION)?;
        require(
            !Flags::new(flags)?.has(!(CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)),
            CL_INVALID_VALUE,
        )?;
        require(
            (1..=context.device.description().max_buffer_bytes).contains(&size),
            CL_INVALID_VALUE,
        )?;
        require(alignment == 0 || alignment.is_power_of_two(), CL_INVALID_VALUE)?;
        let alignment = Buffer::ALIGNMENT.max(alignment.into());
        let room = context
            .runtime
            .buffer(size + alignment - Buffer::ALIGNMENT)
            .map_err(|it| context.report(it))?;
        let start = room.address().ok_or(CL_INVALID_OPERATION)?;
        let buffer = room.slice(start.next_multiple_of(alignment) - start, size);
        let pointer = buffer.host_pointer().ok_or(CL_INVALID_OPERATION)?.as_ptr();
        context.svm.0.lock().insert(pointer.addr(), buffer);
        Ok(pointer.cast())
    })
}

pub(crate) unsafe extern "C" fn svm_free(context: cl_context, pointer: *mut c_void) {
    status(|| Context::find(context).map(|context| context.svm.free(pointer)));
}

unsafe fn enqueue_svm(
    queue: cl_command_queue,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
    body: impl FnOnce(Call) -> Result,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        require(call.context().device.has_svm(), CL_INVALID_OPERATION)?;
        body(call)
    })
}

/// The allocation that the bytes start in, if they start in one. They must then end in it too.
fn holder(call: &Call, pointer: *const c_void, size: usize) -> Result<Option<Buffer>> {
    let rest = call.context().svm.rest_at(pointer);
    require(
        !pointer.is_null() && rest.as_ref().is_none_or(|it| size as u64 <= it.size()),
        CL_INVALID_VALUE,
    )?;
    Ok(rest)
}

type Freeing = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);

pub(crate) unsafe extern "C" fn enqueue_svm_free(
    queue: cl_command_queue,
    pointer_count: cl_uint,
    pointers: *mut *mut c_void,
    freeing: Option<Freeing>,
    data: *mut c_void,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue_svm(queue, count, after, event, |call| {
        let pointers: Vec<_> = list(pointers, pointer_count, CL_INVALID_VALUE)?
            .iter()
            .map(|&it| HostPointer::new(it))
            .collect();
        let (queue, data) = (call.queue().clone(), HostPointer::new(data));
        let free = move || {
            let mut pointers: Vec<_> = pointers.into_iter().map(HostPointer::get).collect();
            match freeing {
                Some(freeing) => {
                    freeing(queue.handle(), pointer_count, pointers.as_mut_ptr(), data.get())
                }
                None => pointers.into_iter().for_each(|pointer| queue.context.svm.free(pointer)),
            }
        };
        call.submit(CL_COMMAND_SVM_FREE, Command::Call(Box::new(free)), ())
    })
}

pub(crate) unsafe extern "C" fn enqueue_svm_memcpy(
    queue: cl_command_queue,
    is_blocking: cl_bool,
    target: *mut c_void,
    source: *const c_void,
    size: usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue_svm(queue, count, after, event, |call| {
        let kept = [holder(&call, source, size)?, holder(&call, target, size)?];
        require(source.addr().abs_diff(target.addr()) >= size, CL_MEM_COPY_OVERLAP)?;
        let (extent, window) = (line(size), Window::packed(0, line(size)));
        let copy = Command::Copy {
            from: host_place(source, window)?,
            to: host_place(target, window)?,
            extent,
        };
        call.blocking(is_blocking).submit(CL_COMMAND_SVM_MEMCPY, copy, kept)
    })
}

pub(crate) unsafe extern "C" fn enqueue_svm_mem_fill(
    queue: cl_command_queue,
    pointer: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue_svm(queue, count, after, event, |call| {
        let kept = holder(&call, pointer, size)?;
        let pattern = read_pattern(pattern, pattern_size, pointer.addr(), size)?;
        let to = host_place(pointer, Window::packed(0, line(size)))?;
        call.submit(CL_COMMAND_SVM_MEMFILL, Command::Fill { to, pattern, extent: line(size) }, kept)
    })
}

/// The memory is coherent and always mapped, so this and the next two only order commands.
pub(crate) unsafe extern "C" fn enqueue_svm_map(
    queue: cl_command_queue,
    is_blocking: cl_bool,
    flags: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue_svm(queue, count, after, event, |call| {
        holder(&call, pointer, size)?;
        require(size > 0, CL_INVALID_VALUE)?;
        check_map_flags(flags)?;
        call.blocking(is_blocking).submit(CL_COMMAND_SVM_MAP, Command::Marker, ())
    })
}

pub(crate) unsafe extern "C" fn enqueue_svm_unmap(
    queue: cl_command_queue,
    pointer: *mut c_void,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue_svm(queue, count, after, event, |call| {
        holder(&call, pointer, 0)?;
        call.submit(CL_COMMAND_SVM_UNMAP, Command::Marker, ())
    })
}

pub(crate) unsafe extern "C" fn enqueue_svm_migrate_mem(
    queue: cl_command_queue,
    pointer_count: cl_uint,
    pointers: *mut *const c_void,
    sizes: *const usize,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue_svm(queue, count, after, event, |call| {
        require(pointer_count > 0, CL_INVALID_VALUE)?;
        for (position, &pointer) in
            list(pointers, pointer_count, CL_INVALID_VALUE)?.iter().enumerate()
        {
            let size = if sizes.is_null() { 0 } else { *sizes.add(position) };
            holder(&call, pointer, size)?.ok_or(CL_INVALID_VALUE)?;
        }
        check_migration(flags)?;
        call.submit(CL_COMMAND_SVM_MIGRATE_MEM, Command::Marker, ())
    })
}
