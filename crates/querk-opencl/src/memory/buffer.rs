//! Making buffers and sub-buffers.

use std::ffi::c_void;
use std::{ptr, slice};

use opencl_sys::*;

use super::{Flags, Memory, Storage, read_properties};
use crate::boundary::{HostPointer, created, require};
use crate::context::Context;
use crate::object::Kind;

/// OpenCL leaves a new buffer's contents open. But most drivers give fresh pages, and programs such as
/// FFmpeg's tone mapper have come to rely on zeros for their counters. Clearing large buffers too would
/// make a driver on the CPU commit memory that the program may never touch.
const MOST_ZEROED_BYTES: u64 = 1 << 20;

pub(crate) unsafe extern "C" fn create_buffer(
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    pointer: *mut c_void,
    code: *mut cl_int,
) -> cl_mem {
    create_buffer_with_properties(context, ptr::null(), flags, size, pointer, code)
}

pub(crate) unsafe extern "C" fn create_buffer_with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    pointer: *mut c_void,
    code: *mut cl_int,
) -> cl_mem {
    created(code, || {
        let context = Context::find(context)?;
        let (properties, flags, bytes) =
            (read_properties(properties)?, Flags::new(flags)?, size as u64);
        require(
            (1..=context.device.description().max_buffer_bytes).contains(&bytes),
            CL_INVALID_BUFFER_SIZE,
        )?;
        flags.check_pointer(pointer)?;
        let host_pointer = flags.has(CL_MEM_USE_HOST_PTR).then(|| HostPointer::new(pointer));
        let buffer = match host_pointer.and_then(|_| context.svm.rest_at(pointer)) {
            Some(shared) if shared.size() < bytes => return Err(CL_INVALID_BUFFER_SIZE),
            Some(shared) => Ok(shared.slice(0, bytes)),
            None if pointer.is_null() && bytes <= MOST_ZEROED_BYTES => {
                context.runtime.zeroed_buffer(bytes)
            }
            None if pointer.is_null() => context.runtime.buffer(bytes),
            None => context.runtime.buffer_with(slice::from_raw_parts(pointer.cast(), size)),
        };
        let storage = Storage::Buffer(buffer.map_err(|error| context.report(error))?);
        Ok(Memory { host_pointer, properties, ..Memory::new(context, flags, storage) }
            .publish()
            .handle())
    })
}

pub(crate) unsafe extern "C" fn create_sub_buffer(
    parent: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
    code: *mut cl_int,
) -> cl_mem {
    created(code, || {
        let parent = Memory::find(parent)?;
        let whole = parent.buffer()?;
        require(parent.parent.is_none(), CL_INVALID_MEM_OBJECT)?;
        let flags = parent.flags.narrowed(flags)?;
        require(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
        let region = region.cast::<cl_buffer_region>().as_ref().ok_or(CL_INVALID_VALUE)?;
        let (offset, size) = (region.origin as u64, region.size as u64);
        require(offset.checked_add(size).is_some_and(|end| end <= whole.size()), CL_INVALID_VALUE)?;
        require(size > 0, CL_INVALID_BUFFER_SIZE)?;
        require(
            offset.is_multiple_of(parent.context.device.buffer_alignment()),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
        )?;
        let part =
            Memory::new(parent.context.clone(), flags, Storage::Buffer(whole.slice(offset, size)));
        let host_pointer = parent.host_pointer.map(|start| start.offset(offset));
        Ok(Memory { host_pointer, parent: Some((parent, offset)), ..part }.publish().handle())
    })
}
