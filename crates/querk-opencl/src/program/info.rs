//! Asking about a program and its build.

use std::ffi::c_void;

use opencl_sys::*;
use querk_program::ProgramKind;

use super::{Origin, Program};
use crate::boundary::{require, status, store};
use crate::device;
use crate::info::{Info, answer};
use crate::object::Kind;

pub(crate) unsafe extern "C" fn get_program_info(
    program: cl_program,
    name: cl_program_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    if name == CL_PROGRAM_BINARIES {
        return get_binaries(program, room, value.cast(), size);
    }
    answer(room, value, size, || {
        let program = Program::find(program)?;
        Ok(match name {
            CL_PROGRAM_REFERENCE_COUNT => program.reference_count().into(),
            CL_PROGRAM_CONTEXT => program.context.handle().into(),
            CL_PROGRAM_NUM_DEVICES => 1_u32.into(),
            CL_PROGRAM_DEVICES => program.context.device.handle().into(),
            CL_PROGRAM_SOURCE => match &program.origin {
                Origin::Source(bytes) => Info::text(bytes),
                Origin::Binary(_) | Origin::Link => "".into(),
            },
            CL_PROGRAM_IL => Info::EMPTY,
            CL_PROGRAM_BINARY_SIZES => {
                let output = program.build.lock().output.clone();
                output.map_or(0, |it| it.binary().len()).into()
            }
            CL_PROGRAM_NUM_KERNELS => program.executable()?.kernels().len().into(),
            CL_PROGRAM_KERNEL_NAMES => {
                let executable = program.executable()?;
                let names: Vec<_> =
                    executable.kernels().iter().map(|it| it.signature.name.as_str()).collect();
                names.join(";").into()
            }
            CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
                false.into()
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

/// This query alone writes through what the host has put in `value`: a pointer for each device.
unsafe fn get_binaries(
    program: cl_program,
    room: usize,
    value: *mut *mut u8,
    size: *mut usize,
) -> cl_int {
    status(|| {
        let output = Program::find(program)?.build.lock().output.clone();
        require(value.is_null() || room >= size_of::<*mut u8>(), CL_INVALID_VALUE)?;
        if let (Some(output), Some(place)) = (output, value.as_ref().filter(|it| !it.is_null())) {
            place.copy_from_nonoverlapping(output.binary().as_ptr(), output.binary().len());
        }
        store(size, size_of::<*mut u8>());
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn get_program_build_info(
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let program = Program::find(program)?;
        device::check_is(&program.context.device, &[device])?;
        let build = program.build.lock();
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => build.status.into(),
            CL_PROGRAM_BUILD_OPTIONS => build.options.as_str().into(),
            CL_PROGRAM_BUILD_LOG => build.log.as_str().into(),
            CL_PROGRAM_BINARY_TYPE => match build.output.as_ref().map(|it| it.kind()) {
                None => CL_PROGRAM_BINARY_TYPE_NONE.into(),
                Some(ProgramKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT.into(),
                Some(ProgramKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY.into(),
                Some(ProgramKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE.into(),
            },
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                build.output.as_ref().map_or(0, |it| it.variable_bytes() as usize).into()
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
