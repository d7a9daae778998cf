//! Finding a device that takes SPIR-V, and building modules for it.

use std::ffi::CString;
use std::ptr;

use cl3::device::{
    CL_DEVICE_ADDRESS_BITS, CL_DEVICE_IL_VERSION, CL_DEVICE_NAME, CL_DEVICE_SVM_CAPABILITIES,
    CL_DEVICE_TYPE, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, CL_DEVICE_VERSION, get_device_ids,
    get_device_info,
};
use cl3::{command_queue, context, kernel, platform, program};
use querk_interface::binary::bytes_from_words;

use super::{Handle, OpenClResult, Owned};
use crate::{Module, Result, RunError};

pub struct OpenClDevice {
    pub(super) queue: Owned,
    pub(super) context: Owned,
    raw: Handle,
    name: String,
    /// Buffers can be shared virtual memory, whose addresses the host knows.
    pub(super) shares_memory: bool,
}

// SAFETY: OpenCL's calls may come from any thread, but for those that set a kernel's arguments, and
// each launch has a kernel of its own.
unsafe impl Send for OpenClDevice {}
// SAFETY: as above.
unsafe impl Sync for OpenClDevice {}

/// Empty if the device is too old for the question.
fn text(device: Handle, question: u32) -> String {
    get_device_info(device, question).map(String::from).unwrap_or_default()
}

fn flags(device: Handle, question: u32) -> u64 {
    get_device_info(device, question).map(u64::from).unwrap_or_default()
}

impl OpenClDevice {
    /// Opens the device with this index, or with this text in its name. Without a choice, a GPU is
    /// preferred.
    pub fn open(wanted: Option<&str>) -> Result<Self> {
        if !cl3::is_opencl_runtime_available() {
            return Err(RunError::NoOpenCl("cannot load the OpenCL library"));
        }
        let platforms = platform::get_platform_ids().unwrap_or_default();
        let devices = platforms.into_iter().flat_map(|it| get_device_ids(it, CL_DEVICE_TYPE_ALL));
        let devices: Vec<Handle> = devices
            .flatten()
            .filter(|&it| text(it, CL_DEVICE_IL_VERSION).contains("SPIR-V"))
            .collect();
        if devices.is_empty() {
            return Err(RunError::NoOpenCl("found no OpenCL device that takes SPIR-V"));
        }
        let names: Vec<String> = devices.iter().map(|&it| text(it, CL_DEVICE_NAME)).collect();
        let is_gpu = |&device: &Handle| flags(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU != 0;
        let index = match wanted {
            Some(wanted) => querk_runtime::position_of_device("OpenCL", &names, wanted)?,
            None => devices.iter().position(is_gpu).unwrap_or(0),
        };
        let raw = devices[index];
        let context = context::create_context(&[raw], ptr::null(), None, ptr::null_mut());
        let context =
            Owned { raw: context.to("create a context")?, release: context::release_context };
        // Every device can profile.
        let properties = command_queue::CL_QUEUE_PROFILING_ENABLE;
        // SAFETY: the context is this device's.
        let queue = unsafe { command_queue::create_command_queue(context.raw, raw, properties) };
        let queue = Owned {
            raw: queue.to("create a queue")?,
            release: command_queue::release_command_queue,
        };
        let shares_memory = flags(raw, CL_DEVICE_SVM_CAPABILITIES) != 0;
        Ok(Self { queue, context, raw, name: names[index].clone(), shares_memory })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// OpenCL's version, and the driver's own words.
    pub fn version(&self) -> String {
        text(self.raw, CL_DEVICE_VERSION)
    }

    /// Has the driver build the module and create each of its kernels, and discards them.
    pub fn create_kernels(&self, module: &Module) -> Result<()> {
        let program = self.build(module)?;
        let kernels = &module.reflection().kernels;
        kernels.iter().try_for_each(|kernel| create_kernel(&program, &kernel.name).map(drop))
    }

    pub(super) fn unsupported(&self, what: impl std::fmt::Display) -> RunError {
        RunError::Unsupported(format!("device `{}` does not support {what}", self.name))
    }

    fn check_takes(&self, module: &Module) -> Result<()> {
        let Some(signatures) = &module.interface.signatures else {
            return Err(RunError::Usage("the module is for Vulkan, not for OpenCL".to_owned()));
        };
        let bits = get_device_info(self.raw, CL_DEVICE_ADDRESS_BITS).to("describe the device")?;
        if u32::from(bits) != signatures.pointer_bytes * 8 {
            return Err(
                self.unsupported(format_args!("{}-bit pointers", signatures.pointer_bytes * 8))
            );
        }
        Ok(())
    }

    pub(super) fn build(&self, module: &Module) -> Result<Owned> {
        self.check_takes(module)?;
        let created =
            program::create_program_with_il(self.context.raw, &bytes_from_words(module.words));
        let program =
            Owned { raw: created.to("read the module")?, release: program::release_program };
        program::build_program(program.raw, &[self.raw], c"", None, ptr::null_mut()).map_err(
            |code| {
                let log = program::get_program_build_info(
                    program.raw,
                    self.raw,
                    program::CL_PROGRAM_BUILD_LOG,
                );
                let log = log.map(String::from).unwrap_or_default();
                let cause = format!("{}\n{log}", cl3::error_codes::error_text(code));
                RunError::OpenCl { action: "build the module", cause: cause.trim_end().to_owned() }
            },
        )?;
        Ok(program)
    }
}

pub(super) fn create_kernel(program: &Owned, name: &str) -> Result<Owned> {
    let name = CString::new(name).expect("a SPIR-V string ends at its first zero");
    let raw = kernel::create_kernel(program.raw, &name).to("create the kernel")?;
    Ok(Owned { raw, release: kernel::release_kernel })
}
