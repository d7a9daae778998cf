//! Setting a kernel's arguments.

use std::ffi::c_void;
use std::slice;
use std::sync::{Arc, Weak};

use opencl_sys::*;
use querk_ir::{ImageAccess, ImageType, ParamKind, Space};
use querk_runtime::{Argument, ImageKind};

use super::Kernel;
use crate::boundary::{Result, require, status};
use crate::memory::Memory;
use crate::object::{Kind, Object, Shared};
use crate::sampler::Sampler;

#[derive(Clone)]
pub(super) enum Setting {
    /// A kernel does not keep a memory object alive, or the host could never free its last arguments.
    Memory(Weak<Object<Memory>>),
    /// The size is kept whole, so that an excess can be told at the launch.
    Local(usize),
    Plain(Argument),
}

impl Kernel {
    fn parameter(&self, position: cl_uint) -> Result<ParamKind> {
        Ok(self.info().signature.params.get(position as usize).ok_or(CL_INVALID_ARG_INDEX)?.kind)
    }

    fn memory(&self, handle: cl_mem) -> Result<Shared<Memory>> {
        let memory = Memory::find(handle)?;
        require(memory.context.is(&self.program.context), CL_INVALID_CONTEXT)?;
        Ok(memory)
    }

    fn image(&self, handle: cl_mem, expected: ImageType) -> Result<Setting> {
        let memory = self.memory(handle)?;
        require(
            memory.image()?.shape().kind == ImageKind::from(expected.dim),
            CL_INVALID_MEM_OBJECT,
        )?;
        let is_allowed = match expected.access {
            ImageAccess::Read => memory.flags.kernels_read(),
            ImageAccess::Write => memory.flags.kernels_write(),
            ImageAccess::ReadWrite => true,
        };
        require(is_allowed, CL_INVALID_ARG_VALUE)?;
        Ok(Setting::Memory(Arc::downgrade(&memory)))
    }

    unsafe fn setting(
        &self,
        parameter: ParamKind,
        size: usize,
        value: *const c_void,
    ) -> Result<Setting> {
        let handle = || {
            require(size == size_of::<cl_mem>(), CL_INVALID_ARG_SIZE)?;
            Result::Ok((!value.is_null()).then(|| value.cast::<*mut c_void>().read_unaligned()))
        };
        let bytes = |expected: u32| {
            require(size == expected as usize, CL_INVALID_ARG_SIZE)?;
            require(!value.is_null(), CL_INVALID_ARG_VALUE)?;
            Ok(Setting::Plain(Argument::Value(slice::from_raw_parts(value.cast(), size).to_vec())))
        };
        match parameter {
            // A vector of three has the size of four.
            ParamKind::Number(ty) => bytes(ty.bytes(0).next_power_of_two()),
            ParamKind::Record { size, .. } => bytes(size),
            ParamKind::Pointer(Space::Local) => {
                require(value.is_null(), CL_INVALID_ARG_VALUE)?;
                require(size > 0, CL_INVALID_ARG_SIZE)?;
                Ok(Setting::Local(size))
            }
            ParamKind::Pointer(_) if value.is_null() && size == 0 => {
                Ok(Setting::Plain(Argument::Null))
            }
            ParamKind::Pointer(_) => match handle()?.filter(|handle| !handle.is_null()) {
                Some(handle) => {
                    let memory = self.memory(handle)?;
                    memory.buffer().map(|_| Setting::Memory(Arc::downgrade(&memory)))
                }
                None => Ok(Setting::Plain(Argument::Null)),
            },
            ParamKind::Image(expected) => {
                self.image(handle()?.ok_or(CL_INVALID_ARG_VALUE)?, expected)
            }
            ParamKind::Sampler => {
                let sampler = Sampler::find(handle()?.ok_or(CL_INVALID_SAMPLER)?)?;
                require(sampler.context.is(&self.program.context), CL_INVALID_CONTEXT)?;
                Ok(Setting::Plain(Argument::Sampler(sampler.mode)))
            }
        }
    }

    /// Its `local` variables and the `local` arguments that have been set.
    pub(super) fn local_bytes(&self) -> u64 {
        let add = |sum: u64, setting: &Option<Setting>| match setting {
            Some(Setting::Local(bytes)) => sum.saturating_add(*bytes as u64),
            _ => sum,
        };
        self.settings.lock().iter().fold(self.info().local_bytes, add)
    }

    /// The arguments as they stand, and the memory objects among them.
    pub(super) fn arguments(&self) -> Result<(Vec<Argument>, Vec<Shared<Memory>>)> {
        let settings = self.settings.lock().clone();
        let mut objects = Vec::new();
        let argument = |(position, setting): (usize, Option<Setting>)| {
            Ok(match setting.ok_or(CL_INVALID_KERNEL_ARGS)? {
                Setting::Plain(argument) => argument,
                Setting::Local(bytes) => {
                    Argument::Local(bytes.try_into().or(Err(CL_OUT_OF_RESOURCES))?)
                }
                Setting::Memory(memory) => {
                    let Some(memory) = memory.upgrade() else {
                        let name = &self.info().signature.name;
                        self.program
                            .context
                            .explain(&format!("argument {position} of `{name}` has been released"));
                        return Err(CL_INVALID_KERNEL_ARGS);
                    };
                    let buffer = memory.buffer().cloned().map(Argument::Buffer);
                    let argument =
                        buffer.or_else(|_| memory.image().cloned().map(Argument::Image))?;
                    objects.push(memory);
                    argument
                }
            })
        };
        Ok((settings.into_iter().enumerate().map(argument).collect::<Result<_>>()?, objects))
    }
}

pub(crate) unsafe extern "C" fn set_kernel_arg(
    kernel: cl_kernel,
    position: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    status(|| {
        let kernel = Kernel::find(kernel)?;
        let setting = kernel.setting(kernel.parameter(position)?, size, value)?;
        kernel.settings.lock()[position as usize] = Some(setting);
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn set_kernel_arg_svm_pointer(
    kernel: cl_kernel,
    position: cl_uint,
    pointer: *const c_void,
) -> cl_int {
    status(|| {
        let kernel = Kernel::find(kernel)?;
        require(kernel.device().has_svm(), CL_INVALID_OPERATION)?;
        let is_pointer = matches!(
            kernel.parameter(position)?,
            ParamKind::Pointer(Space::Global | Space::Constant)
        );
        require(is_pointer, CL_INVALID_ARG_VALUE)?;
        let argument = if pointer.is_null() {
            Argument::Null
        } else {
            Argument::Address(pointer.addr() as u64)
        };
        kernel.settings.lock()[position as usize] = Some(Setting::Plain(argument));
        Ok(())
    })
}

/// A kernel can reach all shared memory, so it need not be told which.
pub(crate) unsafe extern "C" fn set_kernel_exec_info(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> cl_int {
    status(|| {
        require(Kernel::find(kernel)?.device().has_svm(), CL_INVALID_OPERATION)?;
        match name {
            CL_KERNEL_EXEC_INFO_SVM_PTRS => require(
                size.is_multiple_of(size_of::<*const c_void>()) && (size == 0 || !value.is_null()),
                CL_INVALID_VALUE,
            ),
            CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
                require(size == size_of::<cl_bool>() && !value.is_null(), CL_INVALID_VALUE)?;
                require(value.cast::<cl_bool>().read_unaligned() == CL_FALSE, CL_INVALID_OPERATION)
            }
            _ => Err(CL_INVALID_VALUE),
        }
    })
}
