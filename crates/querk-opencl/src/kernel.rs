//! Kernel objects.

pub(crate) mod arguments;
pub(crate) mod info;
pub(crate) mod launch;

use std::ffi::c_char;
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;
use querk_program::{Executable, KernelInfo};

use self::arguments::Setting;
use crate::boundary::{created, hand_out, require, status, store, text};
use crate::device::Device;
use crate::object::{Kind, Shared};
use crate::program::Program;

pub(crate) struct Kernel {
    program: Shared<Program>,
    executable: Arc<Executable>,
    /// Among the executable's kernels.
    position: usize,
    /// One for each parameter.
    settings: Mutex<Vec<Option<Setting>>>,
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    fn new(program: &Shared<Program>, executable: &Arc<Executable>, position: usize) -> Kernel {
        executable.note_wanted(position);
        let settings =
            Mutex::new(vec![None; executable.kernels()[position].signature.params.len()]);
        Kernel { program: program.clone(), executable: executable.clone(), position, settings }
    }

    fn info(&self) -> &KernelInfo {
        &self.executable.kernels()[self.position]
    }

    fn device(&self) -> &Shared<Device> {
        &self.program.context.device
    }
}

pub(crate) unsafe extern "C" fn create_kernel(
    program: cl_program,
    name: *const c_char,
    code: *mut cl_int,
) -> cl_kernel {
    created(code, || {
        let program = Program::find(program)?;
        let (executable, name) = (program.executable()?, text(name).ok_or(CL_INVALID_VALUE)?);
        let position =
            executable.kernels().iter().position(|it| it.signature.name.as_str() == name);
        Ok(Kernel::new(&program, &executable, position.ok_or(CL_INVALID_KERNEL_NAME)?)
            .publish()
            .handle())
    })
}

pub(crate) unsafe extern "C" fn create_kernels_in_program(
    program: cl_program,
    room: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    status(|| {
        let program = Program::find(program)?;
        let executable = program.executable()?;
        let total = executable.kernels().len();
        if !kernels.is_null() {
            require(room as usize >= total, CL_INVALID_VALUE)?;
            let create = |position| Kernel::new(&program, &executable, position).publish().handle();
            hand_out(&(0..total).map(create).collect::<Vec<_>>(), room, kernels, count);
        }
        store(count, total as cl_uint);
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn clone_kernel(kernel: cl_kernel, code: *mut cl_int) -> cl_kernel {
    created(code, || {
        let kernel = Kernel::find(kernel)?;
        let settings = Mutex::new(kernel.settings.lock().clone());
        Ok(Kernel { settings, ..Kernel::new(&kernel.program, &kernel.executable, kernel.position) }
            .publish()
            .handle())
    })
}
