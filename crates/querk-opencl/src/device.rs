//! Devices, and when they are opened.

mod info;

use std::sync::{Arc, OnceLock};

use opencl_sys::*;
use parking_lot::Mutex;
use querk_program::Language;
use querk_runtime::{self as runtime, Adapter, Buffer, Description, DeviceKind};

pub(crate) use self::info::get_device_info;
use crate::boundary::{Result, require, status, store};
use crate::object::{Kind, Shared};
use crate::platform::Platform;

pub(crate) struct Device {
    pub(crate) adapter: Arc<Adapter>,
    pub(crate) language: Language,
    open: Mutex<Option<&'static runtime::Device>>,
    has_svm: OnceLock<bool>,
}

impl Kind for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

impl Device {
    pub(crate) fn new(adapter: Arc<Adapter>) -> Device {
        let language = Language::of(&adapter.description.profile);
        Device { adapter, language, open: Mutex::new(None), has_svm: OnceLock::new() }
    }

    /// All contexts share one open device, until that is lost.
    pub(crate) fn open(&self) -> runtime::Result<&'static runtime::Device> {
        let mut open = self.open.lock();
        if let Some(device) = open.filter(|device| !device.is_lost()) {
            return Ok(device);
        }
        Ok(open.insert(querk_runtime::exit::keep_open(self.adapter.open()?)))
    }

    pub(crate) fn description(&self) -> &Description {
        &self.adapter.description
    }

    pub(crate) fn platform(&self) -> &'static Shared<Platform> {
        let is_own =
            |platform: &&Shared<Platform>| Arc::ptr_eq(&platform.device.adapter, &self.adapter);
        Platform::all().iter().find(is_own).expect("every device has a platform")
    }

    pub(crate) fn device_type(&self) -> cl_device_type {
        match self.description().kind {
            DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu | DeviceKind::VirtualGpu => {
                CL_DEVICE_TYPE_GPU
            }
            DeviceKind::Cpu => CL_DEVICE_TYPE_CPU,
            DeviceKind::Other => CL_DEVICE_TYPE_ACCELERATOR,
        }
    }

    pub(crate) fn profile_name(&self) -> &'static str {
        if self.language.is_embedded() { "EMBEDDED_PROFILE" } else { "FULL_PROFILE" }
    }

    pub(crate) fn has_sub_groups(&self) -> bool {
        self.language.has("__opencl_c_subgroups")
    }

    /// Only an open device shows whether its addresses are the host's.
    pub(crate) fn has_svm(&self) -> bool {
        let shares_addresses = || self.open().is_ok_and(|device| device.shares_addresses());
        *self.has_svm.get_or_init(|| self.description().shares_memory && shares_addresses())
    }

    /// What a sub-buffer's offset must be a multiple of.
    pub(crate) fn buffer_alignment(&self) -> u64 {
        let limits = &self.description().limits;
        let descriptors = limits
            .min_storage_buffer_offset_alignment
            .max(limits.min_texel_buffer_offset_alignment);
        descriptors.max(Buffer::ALIGNMENT)
    }

    pub(crate) fn max_group_items(&self) -> usize {
        self.description().limits.max_compute_work_group_invocations as usize
    }

    /// Along each of the kind's coordinates, layers last.
    pub(crate) fn max_image_size(&self, kind: runtime::ImageKind) -> [u64; 3] {
        use runtime::ImageKind::*;
        let Description { limits, max_buffer_bytes, profile, .. } = self.description();
        // OpenCL has one limit for the width of 1D and 2D images.
        let flat = limits.max_image_dimension1_d.min(limits.max_image_dimension2_d).into();
        let layers = limits.max_image_array_layers.into();
        match kind {
            _ if !profile.images => [0; 3],
            D1 => [flat, 1, 1],
            D1Buffer => [u64::from(limits.max_texel_buffer_elements).min(*max_buffer_bytes), 1, 1],
            D1Array => [flat, layers, 1],
            D2 => [flat, flat, 1],
            D2Array => [flat, flat, layers],
            D3 => [limits.max_image_dimension3_d.into(); 3],
        }
    }
}

/// Only sub-devices are counted, and there are none.
pub(crate) unsafe extern "C" fn retain_or_release_device(device: cl_device_id) -> cl_int {
    status(|| Device::find(device).map(drop))
}

/// Events are timed by the host's clock, so the two are one.
pub(crate) unsafe extern "C" fn get_device_and_host_timer(
    device: cl_device_id,
    on_device: *mut cl_ulong,
    on_host: *mut cl_ulong,
) -> cl_int {
    status(|| {
        Device::find(device)?;
        require(!on_device.is_null() && !on_host.is_null(), CL_INVALID_VALUE)?;
        let now = runtime::now();
        store(on_device, now);
        store(on_host, now);
        Ok(())
    })
}

pub(crate) unsafe extern "C" fn get_host_timer(
    device: cl_device_id,
    on_host: *mut cl_ulong,
) -> cl_int {
    get_device_and_host_timer(device, &mut 0, on_host)
}

pub(crate) fn check_is(own: &Shared<Device>, devices: &[cl_device_id]) -> Result {
    require(devices.iter().all(|&device| device == own.handle()), CL_INVALID_DEVICE)
}
