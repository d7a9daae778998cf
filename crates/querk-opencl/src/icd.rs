//! What the ICD loader sees: three exported functions, and the table of entry points.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::LazyLock;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::boundary::text;
use crate::context::Context;
use crate::event::Event;
use crate::kernel::{Kernel, arguments, launch};
use crate::memory::{Memory, buffer, buffer_commands, image, image_commands, map, svm};
use crate::object::{Kind, release, retain, set_destructor_callback};
use crate::platform::Platform;
use crate::program::Program;
use crate::queue::Queue;
use crate::sampler::Sampler;
use crate::{absent, context, device, event, kernel, memory, platform, program, queue, sampler};

// The table must not hold the exported functions, since the loader's own of those names would take
// their place.

#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    platform::get_platform_ids(room, platforms, count)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetPlatformInfo(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    platform::get_platform_info(platform, name, room, value, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    get_extension_function_address(name)
}

unsafe extern "C" fn get_extension_function_address(name: *const c_char) -> *mut c_void {
    match text(name).as_deref() {
        Some("clIcdGetPlatformIDsKHR") => platform::get_platform_ids as *mut c_void,
        Some("clGetKernelSubGroupInfoKHR") => {
            kernel::info::get_kernel_sub_group_info as *mut c_void
        }
        _ => ptr::null_mut(),
    }
}

unsafe extern "C" fn get_extension_function_address_for_platform(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    Platform::find(platform).map_or(ptr::null_mut(), |_| get_extension_function_address(name))
}

pub(crate) fn table() -> &'static cl_icd_dispatch {
    static TABLE: LazyLock<cl_icd_dispatch> = LazyLock::new(entry_points);
    &TABLE
}

fn entry_points() -> cl_icd_dispatch {
    // SAFETY: every field is an optional function. Those for Direct3D stay empty.
    let mut table: cl_icd_dispatch = unsafe { std::mem::zeroed() };
    table.clGetExtensionFunctionAddress = Some(get_extension_function_address);
    table.clGetExtensionFunctionAddressForPlatform =
        Some(get_extension_function_address_for_platform);
    table.clGetPlatformIDs = Some(platform::get_platform_ids);
    table.clGetPlatformInfo = Some(platform::get_platform_info);
    table.clGetDeviceIDs = Some(platform::get_device_ids);
    table.clUnloadCompiler = Some(platform::unload_compiler);
    table.clUnloadPlatformCompiler = Some(platform::unload_platform_compiler);

    table.clGetDeviceInfo = Some(device::get_device_info);
    table.clGetDeviceAndHostTimer = Some(device::get_device_and_host_timer);
    table.clGetHostTimer = Some(device::get_host_timer);
    table.clRetainDevice = Some(device::retain_or_release_device);
    table.clReleaseDevice = Some(device::retain_or_release_device);
    table.clRetainDeviceEXT = Some(device::retain_or_release_device);
    table.clReleaseDeviceEXT = Some(device::retain_or_release_device);

    table.clCreateContext = Some(context::create_context);
    table.clCreateContextFromType = Some(context::create_context_from_type);
    table.clGetContextInfo = Some(context::get_context_info);
    table.clRetainContext = Some(retain::<Context>);
    table.clReleaseContext = Some(release::<Context>);
    table.clSetContextDestructorCallback = Some(set_destructor_callback::<Context>);

    table.clCreateCommandQueue = Some(queue::create_command_queue);
    table.clCreateCommandQueueWithProperties = Some(queue::create_command_queue_with_properties);
    table.clGetCommandQueueInfo = Some(queue::get_command_queue_info);
    table.clRetainCommandQueue = Some(retain::<Queue>);
    table.clReleaseCommandQueue = Some(queue::release_command_queue);
    table.clFlush = Some(queue::flush);
    table.clFinish = Some(queue::finish);
    table.clEnqueueMarker = Some(queue::enqueue_marker);
    table.clEnqueueMarkerWithWaitList = Some(queue::enqueue_marker_with_wait_list);
    table.clEnqueueBarrier = Some(queue::enqueue_barrier);
    table.clEnqueueBarrierWithWaitList = Some(queue::enqueue_barrier_with_wait_list);
    table.clEnqueueWaitForEvents = Some(queue::enqueue_wait_for_events);

    table.clCreateUserEvent = Some(event::create_user_event);
    table.clSetUserEventStatus = Some(event::set_user_event_status);
    table.clWaitForEvents = Some(event::wait_for_events);
    table.clSetEventCallback = Some(event::set_event_callback);
    table.clGetEventInfo = Some(event::get_event_info);
    table.clGetEventProfilingInfo = Some(event::get_event_profiling_info);
    table.clRetainEvent = Some(retain::<Event>);
    table.clReleaseEvent = Some(release::<Event>);

    table.clGetMemObjectInfo = Some(memory::get_mem_object_info);
    table.clEnqueueMigrateMemObjects = Some(memory::enqueue_migrate_mem_objects);
    table.clRetainMemObject = Some(retain::<Memory>);
    table.clReleaseMemObject = Some(release::<Memory>);
    table.clSetMemObjectDestructorCallback = Some(set_destructor_callback::<Memory>);

    table.clCreateBuffer = Some(buffer::create_buffer);
    table.clCreateBufferWithProperties = Some(buffer::create_buffer_with_properties);
    table.clCreateSubBuffer = Some(buffer::create_sub_buffer);

    table.clEnqueueReadBuffer = Some(buffer_commands::enqueue_read_buffer);
    table.clEnqueueWriteBuffer = Some(buffer_commands::enqueue_write_buffer);
    table.clEnqueueCopyBuffer = Some(buffer_commands::enqueue_copy_buffer);
    table.clEnqueueReadBufferRect = Some(buffer_commands::enqueue_read_buffer_rect);
    table.clEnqueueWriteBufferRect = Some(buffer_commands::enqueue_write_buffer_rect);
    table.clEnqueueCopyBufferRect = Some(buffer_commands::enqueue_copy_buffer_rect);
    table.clEnqueueFillBuffer = Some(buffer_commands::enqueue_fill_buffer);

    table.clCreateImage = Some(image::create_image);
    table.clCreateImageWithProperties = Some(image::create_image_with_properties);
    table.clCreateImage2D = Some(image::create_image_2d);
    table.clCreateImage3D = Some(image::create_image_3d);
    table.clGetSupportedImageFormats = Some(image::get_supported_image_formats);
    table.clGetImageInfo = Some(image::get_image_info);

    table.clEnqueueReadImage = Some(image_commands::enqueue_read_image);
    table.clEnqueueWriteImage = Some(image_commands::enqueue_write_image);
    table.clEnqueueCopyImage = Some(image_commands::enqueue_copy_image);
    table.clEnqueueCopyImageToBuffer = Some(image_commands::enqueue_copy_image_to_buffer);
    table.clEnqueueCopyBufferToImage = Some(image_commands::enqueue_copy_buffer_to_image);
    table.clEnqueueFillImage = Some(image_commands::enqueue_fill_image);

    table.clEnqueueMapBuffer = Some(map::enqueue_map_buffer);
    table.clEnqueueMapImage = Some(map::enqueue_map_image);
    table.clEnqueueUnmapMemObject = Some(map::enqueue_unmap_mem_object);

    table.clSVMAlloc = Some(svm::svm_alloc);
    table.clSVMFree = Some(svm::svm_free);
    table.clEnqueueSVMFree = Some(svm::enqueue_svm_free);
    table.clEnqueueSVMMemcpy = Some(svm::enqueue_svm_memcpy);
    table.clEnqueueSVMMemFill = Some(svm::enqueue_svm_mem_fill);
    table.clEnqueueSVMMap = Some(svm::enqueue_svm_map);
    table.clEnqueueSVMUnmap = Some(svm::enqueue_svm_unmap);
    table.clEnqueueSVMMigrateMem = Some(svm::enqueue_svm_migrate_mem);

    table.clCreateSampler = Some(sampler::create_sampler);
    table.clCreateSamplerWithProperties = Some(sampler::create_sampler_with_properties);
    table.clGetSamplerInfo = Some(sampler::get_sampler_info);
    table.clRetainSampler = Some(retain::<Sampler>);
    table.clReleaseSampler = Some(release::<Sampler>);

    table.clCreateProgramWithSource = Some(program::create_program_with_source);
    table.clCreateProgramWithBinary = Some(program::create_program_with_binary);
    table.clBuildProgram = Some(program::build_program);
    table.clCompileProgram = Some(program::compile_program);
    table.clLinkProgram = Some(program::link_program);
    table.clGetProgramInfo = Some(program::info::get_program_info);
    table.clGetProgramBuildInfo = Some(program::info::get_program_build_info);
    table.clRetainProgram = Some(retain::<Program>);
    table.clReleaseProgram = Some(release::<Program>);

    table.clCreateKernel = Some(kernel::create_kernel);
    table.clCreateKernelsInProgram = Some(kernel::create_kernels_in_program);
    table.clCloneKernel = Some(kernel::clone_kernel);
    table.clRetainKernel = Some(retain::<Kernel>);
    table.clReleaseKernel = Some(release::<Kernel>);
    table.clGetKernelInfo = Some(kernel::info::get_kernel_info);
    table.clGetKernelArgInfo = Some(kernel::info::get_kernel_arg_info);
    table.clGetKernelWorkGroupInfo = Some(kernel::info::get_kernel_work_group_info);
    table.clGetKernelSubGroupInfo = Some(kernel::info::get_kernel_sub_group_info);
    table.clGetKernelSubGroupInfoKHR = Some(kernel::info::get_kernel_sub_group_info);

    table.clSetKernelArg = Some(arguments::set_kernel_arg);
    table.clSetKernelArgSVMPointer = Some(arguments::set_kernel_arg_svm_pointer);
    table.clSetKernelExecInfo = Some(arguments::set_kernel_exec_info);

    table.clEnqueueNDRangeKernel = Some(launch::enqueue_nd_range_kernel);
    table.clEnqueueTask = Some(launch::enqueue_task);

    absent::add_to(&mut table);
    table
}
