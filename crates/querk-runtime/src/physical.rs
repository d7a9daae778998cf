//! The devices that Vulkan has, and what each offers, without opening any.

use std::sync::Arc;

use ash::vk;
use querk_target::Costs;

use crate::cache::PipelineFiles;
use crate::features::{Features, Support};
use crate::instance::Instance;
use crate::{Description, DeviceKind, Error, Result, Settings, validation};

/// A device with Vulkan 1.1 or later and a queue that computes.
pub(crate) struct PhysicalDevice {
    pub(crate) description: Description,
    pub(crate) support: Support,
    pub(crate) features: Features,
    pub(crate) physical: vk::PhysicalDevice,
    pub(crate) queue_family: u32,
    pub(crate) queue_properties: vk::QueueFamilyProperties,
    /// Its driver is a lavapipe that compares a widened integer wrongly with a constant.
    pub(crate) misreads_sign_extensions: bool,
    /// Its driver is a lavapipe that may end loops early, and says nothing.
    pub(crate) cuts_loops_short: bool,
    /// Its driver is a lavapipe, which takes a sub-group's barrier for the work-group's.
    pub(crate) miscounts_barriers: bool,
    pub(crate) pipeline_files: Option<PipelineFiles>,
    /// It changes with whatever makes the driver's saved pipelines useless.
    pub(crate) cache_identity: [u8; vk::UUID_SIZE],
    pub(crate) instance: Arc<Instance>,
}

impl PhysicalDevice {
    /// Every device, real GPUs first. There is at least one.
    pub(crate) fn all(settings: &Settings) -> Result<Vec<Arc<PhysicalDevice>>> {
        let instance = Arc::new(Instance::new(settings.is_validated)?);
        let mut adapters = Vec::new();
        for physical in instance.physical_devices()? {
            adapters.extend(PhysicalDevice::new(&instance, physical, settings)?.map(Arc::new));
        }
        if adapters.is_empty() {
            return Err(Error::NoDriver("found no device with Vulkan 1.1 or later".to_owned()));
        }
        adapters.sort_by_key(|adapter| adapter.description.kind);
        validation::checked(Ok(adapters))
    }

    fn new(
        instance: &Arc<Instance>,
        physical: vk::PhysicalDevice,
        settings: &Settings,
    ) -> Result<Option<PhysicalDevice>> {
        // SAFETY: the handle comes from this instance.
        let (properties, families, memory) = unsafe {
            (
                instance.raw.get_physical_device_properties(physical),
                instance.raw.get_physical_device_queue_family_properties(physical),
                instance.raw.get_physical_device_memory_properties(physical),
            )
        };
        let version = properties.api_version.min(instance.version);
        let computes =
            |it: &vk::QueueFamilyProperties| it.queue_flags.contains(vk::QueueFlags::COMPUTE);
        let family = families.iter().position(computes).filter(|_| version >= vk::API_VERSION_1_1);
        let Some(family) = family else { return Ok(None) };

        let features = Features::query(instance, physical, version, settings.reports_code)?;
        let support = features.support();
        let kind = match properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::DiscreteGpu,
            vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::IntegratedGpu,
            vk::PhysicalDeviceType::VIRTUAL_GPU => DeviceKind::VirtualGpu,
            vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        };
        let has_host_memory = matches!(kind, DeviceKind::IntegratedGpu | DeviceKind::Cpu);
        let heaps = memory.memory_heaps_as_slice().iter();
        let heaps = heaps
            .filter(|it| has_host_memory || it.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let memory_bytes = heaps.map(|heap| heap.size).max().unwrap_or(0);
        let memory_bytes = memory_bytes.min(settings.memory_limit.unwrap_or(u64::MAX));
        let mut profile = support.profile(&properties.limits);
        if kind == DeviceKind::Cpu {
            profile.abilities.costs = Costs::CPU;
        }
        // Mesa 22 offers to keep NaN and signed zeros, and then folds them away. There the compiler
        // guards them itself. Mesa 26 is the oldest that is known to keep them.
        let is_mesa = support.driver.as_ref().is_none_or(|driver| driver.contains("Mesa"));
        if !is_mesa || vk::api_version_major(properties.driver_version) >= 26 {
            profile.abilities.float_modes.preserve_specials =
                support.float_controls.keeping_specials();
        }
        let name = properties.device_name_as_c_str().unwrap_or_default();
        let name = name.to_string_lossy().into_owned();
        let is_lavapipe = name.starts_with("llvmpipe");
        // Later lavapipes set the processor to flush subnormal numbers, and offer no choice.
        profile.abilities.flushes_doubles =
            is_lavapipe && properties.driver_version >= vk::make_api_version(0, 25, 1, 0);
        let reachable_bytes = match profile.addresses {
            true => u64::MAX,
            false => properties.limits.max_storage_buffer_range.into(),
        };
        let compute_units = match kind {
            DeviceKind::Cpu => std::thread::available_parallelism().map_or(1, |it| it.get() as u32),
            _ => support.compute_units.max(1),
        };
        // NVIDIA's driver promises 4 GiB in one allocation, and on Linux gives far more.
        let attempted_bytes = if kind == DeviceKind::DiscreteGpu {
            support.max_buffer
        } else {
            support.max_allocation
        };
        // Buffers are padded, so a limit is rounded down to a size that needs no padding.
        let limit = |bytes: u64| memory_bytes.min(bytes).min(reachable_bytes) & !0xfff;
        let mut floats = [16, 32, 64].map(|bits| support.float_controls.behaviour(bits));
        floats[2].keeps_subnormals |= is_lavapipe;
        profile.abilities.keeps_subnormal_floats = floats[1].keeps_subnormals;
        let description = Description {
            name,
            kind,
            vendor_id: properties.vendor_id,
            driver: support.driver.clone(),
            vulkan_version: [vk::api_version_major(version), vk::api_version_minor(version)],
            limits: properties.limits,
            profile,
            memory_bytes,
            max_buffer_bytes: limit(support.max_allocation),
            max_attempted_bytes: limit(attempted_bytes),
            shares_memory: has_host_memory && !settings.forces_staging,
            compute_units,
            sub_group_size: support.subgroup_size,
            floats,
        };
        let is_old_lavapipe = is_lavapipe && vk::api_version_major(properties.driver_version) < 26;
        Ok(Some(PhysicalDevice {
            miscounts_barriers: is_lavapipe,
            cuts_loops_short: is_old_lavapipe,
            misreads_sign_extensions: is_old_lavapipe,
            description,
            support,
            features,
            physical,
            queue_family: family as u32,
            queue_properties: families[family],
            pipeline_files: settings.cache.clone().map(PipelineFiles::within),
            cache_identity: properties.pipeline_cache_uuid,
            instance: instance.clone(),
        }))
    }
}
