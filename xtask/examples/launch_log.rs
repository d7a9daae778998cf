//! A layer for the OpenCL ICD loader, which prints `launched KERNEL` for each launch that the driver
//! accepts. `OPENCL_LAYERS` names it. It is an example only so that Cargo makes a library of it.

#![allow(unsafe_code, clippy::missing_safety_doc, reason = "the loader calls these from C")]

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use opencl_sys::cl_function_types::{clEnqueueNDRangeKernel_t, clGetKernelInfo_t};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100};
use opencl_sys::{
    CL_INVALID_VALUE, CL_KERNEL_FUNCTION_NAME, CL_SUCCESS, cl_command_queue, cl_event, cl_kernel,
};

/// The next layer's functions, or the loader's own.
static NEXT: OnceLock<(clEnqueueNDRangeKernel_t, clGetKernelInfo_t)> = OnceLock::new();

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetLayerInfo(
    name: u32,
    size: usize,
    value: *mut c_void,
    _size_needed: *mut usize,
) -> i32 {
    if name != CL_LAYER_API_VERSION || size < size_of::<u32>() || value.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the loader has room for `size` bytes there.
    unsafe { value.cast::<u32>().write(CL_LAYER_API_VERSION_100) };
    CL_SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clInitLayer(
    _entries: u32,
    next: *const cl_icd_dispatch,
    own_entries: *mut u32,
    own: *mut *const cl_icd_dispatch,
) -> i32 {
    // SAFETY: every loader's table has OpenCL 1.0's functions. In ours, zero leaves a function to
    // the next layer.
    unsafe {
        NEXT.get_or_init(|| ((*next).clEnqueueNDRangeKernel, (*next).clGetKernelInfo));
        let table = cl_icd_dispatch { clEnqueueNDRangeKernel: Some(launch), ..mem::zeroed() };
        *own_entries = (size_of::<cl_icd_dispatch>() / size_of::<usize>()) as u32;
        *own = Box::into_raw(Box::new(table));
    }
    CL_SUCCESS
}

unsafe extern "C" fn launch(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    waits: u32,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> i32 {
    let Some(&(Some(enqueue), Some(kernel_info))) = NEXT.get() else { return CL_INVALID_VALUE };
    let mut name = [0u8; 1024];
    // SAFETY: the arguments are the application's, and the name has the size that is given.
    let status = unsafe {
        let (size, bytes) = (name.len(), name.as_mut_ptr().cast());
        kernel_info(kernel, CL_KERNEL_FUNCTION_NAME, size, bytes, ptr::null_mut());
        enqueue(queue, kernel, dimensions, offset, global, local, waits, wait_list, event)
    };
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
    match status {
        CL_SUCCESS => eprintln!("launched {name}"),
        _ => eprintln!("error {status} in the launch of {name}"),
    }
    status
}
