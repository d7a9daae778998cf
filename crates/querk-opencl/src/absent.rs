//! The entry points of the optional features and extensions that querk does not have. Each checks its
//! first argument, and gives the error that the specification prescribes.

use std::ffi::c_void;

use opencl_sys::*;

use crate::boundary::{Result, created, status};
use crate::context::Context;
use crate::device::Device;
use crate::memory::Memory;
use crate::object::Kind;
use crate::program::Program;
use crate::queue::Queue;

fn refuse<T: Kind, Answer>(first: *mut c_void, code: cl_int) -> Result<Answer> {
    T::find(first).and(Err(code))
}

/// Each letter is a later parameter, whose type the table's field decides.
macro_rules! refusing {
    ($kind:ty, $code:expr; $($other:ident)*) => {{
        unsafe extern "C" fn refusal<$($other),*>(first: *mut c_void, $(_: $other),*) -> cl_int {
            status(|| refuse::<$kind, _>(first, $code))
        }
        Some(refusal)
    }};
}

/// The same for a call that makes an object, and so ends with a place for its code.
macro_rules! not_making {
    ($kind:ty, $code:expr; $($other:ident)*) => {{
        unsafe extern "C" fn refusal<$($other),*>(first: *mut c_void, $(_: $other,)* code: *mut cl_int) -> *mut c_void {
            created(code, || refuse::<$kind, _>(first, $code))
        }
        Some(refusal)
    }};
}

pub(crate) fn add_to(table: &mut cl_icd::cl_icd_dispatch) {
    table.clSetCommandQueueProperty = refusing!(Queue, CL_INVALID_OPERATION; A B C);
    table.clCreateSubDevices = refusing!(Device, CL_INVALID_VALUE; A B C D);
    table.clCreateSubDevicesEXT = refusing!(Device, CL_INVALID_VALUE; A B C D);
    table.clEnqueueNativeKernel = refusing!(Queue, CL_INVALID_OPERATION; A B C D E F G H I);
    table.clSetDefaultDeviceCommandQueue = refusing!(Context, CL_INVALID_OPERATION; A B);
    table.clCreatePipe = not_making!(Context, CL_INVALID_OPERATION; A B C D);
    table.clGetPipeInfo = refusing!(Memory, CL_INVALID_MEM_OBJECT; A B C D);
    table.clCreateProgramWithBuiltInKernels = not_making!(Context, CL_INVALID_VALUE; A B C);
    table.clCreateProgramWithIL = not_making!(Context, CL_INVALID_OPERATION; A B);
    table.clSetProgramSpecializationConstant = refusing!(Program, CL_INVALID_OPERATION; A B C);
    table.clSetProgramReleaseCallback = refusing!(Program, CL_INVALID_OPERATION; A B);

    // No context shares objects with OpenGL or EGL.
    table.clCreateFromGLBuffer = not_making!(Context, CL_INVALID_CONTEXT; A B);
    table.clCreateFromGLRenderbuffer = not_making!(Context, CL_INVALID_CONTEXT; A B);
    table.clCreateFromGLTexture = not_making!(Context, CL_INVALID_CONTEXT; A B C D);
    table.clCreateFromGLTexture2D = not_making!(Context, CL_INVALID_CONTEXT; A B C D);
    table.clCreateFromGLTexture3D = not_making!(Context, CL_INVALID_CONTEXT; A B C D);
    table.clCreateEventFromGLsyncKHR = not_making!(Context, CL_INVALID_CONTEXT; A);
    table.clGetGLObjectInfo = refusing!(Memory, CL_INVALID_GL_OBJECT; A B);
    table.clGetGLTextureInfo = refusing!(Memory, CL_INVALID_GL_OBJECT; A B C D);
    table.clEnqueueAcquireGLObjects = refusing!(Queue, CL_INVALID_CONTEXT; A B C D E);
    table.clEnqueueReleaseGLObjects = refusing!(Queue, CL_INVALID_CONTEXT; A B C D E);
    table.clGetGLContextInfoKHR = Some(get_gl_context_info);
    table.clCreateFromEGLImageKHR = not_making!(Context, CL_INVALID_OPERATION; A B C D);
    table.clCreateEventFromEGLSyncKHR = not_making!(Context, CL_INVALID_OPERATION; A B);
    table.clEnqueueAcquireEGLObjectsKHR = refusing!(Queue, CL_INVALID_OPERATION; A B C D E);
    table.clEnqueueReleaseEGLObjectsKHR = refusing!(Queue, CL_INVALID_OPERATION; A B C D E);
}

unsafe extern "C" fn get_gl_context_info<A, B, C, D, E>(_: A, _: B, _: C, _: D, _: E) -> cl_int {
    CL_INVALID_OPERATION
}
