//! Platforms: one for each Vulkan device, the best first.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::{env, fs};

use dlopen2::raw::AddressInfoObtainer;
use opencl_sys::*;
use querk_runtime::{Adapter, Settings};

use crate::boundary::{Result, hand_out, log, require, status};
use crate::device::Device;
use crate::info::{Info, answer};
use crate::object::{Kind, Shared};

pub(crate) const VERSION: cl_version = make_version(3, 0, 0);
pub(crate) const VERSION_TEXT: &str = concat!("OpenCL 3.0 querk ", env!("CARGO_PKG_VERSION"));

/// The one extension that is not of the language.
pub(crate) const ICD_EXTENSION: &str = "cl_khr_icd";

static PLATFORMS: OnceLock<Vec<Shared<Platform>>> = OnceLock::new();

pub(crate) struct Platform {
    pub(crate) device: Shared<Device>,
}

impl Kind for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

impl Platform {
    pub(crate) fn all() -> &'static [Shared<Platform>] {
        PLATFORMS.get_or_init(|| {
            if is_passed_over() {
                return Vec::new();
            }
            let adapters = Settings::from_environment().and_then(|it| Adapter::chosen(&it));
            let adapters =
                adapters.inspect_err(|error| log(&error.to_string())).unwrap_or_default();
            let platform = |adapter| Platform { device: Device::new(adapter).publish() }.publish();
            adapters.into_iter().map(platform).collect()
        })
    }

    /// Null stands for the first.
    pub(crate) fn find_or_first(handle: cl_platform_id) -> Result<Shared<Platform>> {
        match handle.is_null() {
            true => Platform::all().first().cloned().ok_or(CL_INVALID_PLATFORM),
            false => Platform::find(handle),
        }
    }

    pub(crate) fn device_of_type(&self, wanted: cl_device_type) -> Result<&Shared<Device>> {
        let known = CL_DEVICE_TYPE_DEFAULT
            | CL_DEVICE_TYPE_CPU
            | CL_DEVICE_TYPE_GPU
            | CL_DEVICE_TYPE_ACCELERATOR
            | CL_DEVICE_TYPE_CUSTOM;
        // OpenCV passes all 64 bits.
        let is_all = wanted & CL_DEVICE_TYPE_ALL == CL_DEVICE_TYPE_ALL;
        require(is_all || wanted != 0 && wanted & !known == 0, CL_INVALID_DEVICE_TYPE)?;
        require(
            wanted & (CL_DEVICE_TYPE_DEFAULT | self.device.device_type()) != 0,
            CL_DEVICE_NOT_FOUND,
        )?;
        Ok(&self.device)
    }
}

/// Whether `querk exec` has chosen another copy of the driver. A loader may open both, and would then list
/// each device twice.
fn is_passed_over() -> bool {
    let Some(chosen) = env::var_os(querk_program::DRIVER_VARIABLE) else { return false };
    // SAFETY: the address is in this library, which is loaded.
    let own = unsafe { AddressInfoObtainer::new().obtain(is_passed_over as *const ()) };
    let own = own.ok().and_then(|it| fs::canonicalize(it.dll_path).ok());
    own.zip(fs::canonicalize(chosen).ok()).is_some_and(|(own, chosen)| own != chosen)
}

pub(crate) unsafe extern "C" fn get_platform_ids(
    room: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    status(|| {
        require(if platforms.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
        let handles: Vec<_> = Platform::all().iter().map(|it| it.handle()).collect();
        hand_out(&handles, room, platforms, count);
        require(!handles.is_empty(), CL_PLATFORM_NOT_FOUND_KHR)
    })
}

pub(crate) unsafe extern "C" fn get_platform_info(
    platform: cl_platform_id,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let platform = Platform::find_or_first(platform)?;
        Ok(match name {
            CL_PLATFORM_PROFILE => platform.device.profile_name().into(),
            CL_PLATFORM_VERSION => VERSION_TEXT.into(),
            CL_PLATFORM_NUMERIC_VERSION => VERSION.into(),
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_PLATFORM_ICD_SUFFIX_KHR => "querk".into(),
            CL_PLATFORM_EXTENSIONS => ICD_EXTENSION.into(),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
                Info::versioned([(ICD_EXTENSION, make_version(1, 0, 0))])
            }
            CL_PLATFORM_HOST_TIMER_RESOLUTION => 1_u64.into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub(crate) unsafe extern "C" fn get_device_ids(
    platform: cl_platform_id,
    wanted: cl_device_type,
    room: cl_uint,
    devices: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    status(|| {
        let platform = Platform::find_or_first(platform)?;
        require(if devices.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
        let found = platform.device_of_type(wanted).map(|device| device.handle());
        hand_out(found.ok().as_slice(), room, devices, count);
        found.map(drop)
    })
}

/// The compiler keeps nothing that is not some context's.
pub(crate) unsafe extern "C" fn unload_platform_compiler(platform: cl_platform_id) -> cl_int {
    status(|| Platform::find(platform).map(drop))
}

pub(crate) unsafe extern "C" fn unload_compiler() -> cl_int {
    CL_SUCCESS
}
