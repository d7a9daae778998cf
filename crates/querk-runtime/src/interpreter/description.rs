//! What the interpreter says of itself. It passes for a large GPU, since programs choose their kernels
//! by the device, and many ignore a CPU.

use ash::vk;
use querk_target::{DeviceAbilities, DeviceProfile, SubGroupOperations, Widths};

use crate::{Description, DeviceKind, FloatBehaviour, FormatUses, ImageFormat, Settings};

const MEMORY_BYTES: u64 = 4 << 30;
const LOCAL_BYTES: u32 = 48 << 10;
const GROUP_ITEMS: u32 = 1024;
const SUB_GROUP_SIZE: u32 = 32;

pub(crate) fn description(settings: &Settings) -> Description {
    let memory_bytes = settings.memory_limit.unwrap_or(MEMORY_BYTES);
    Description {
        name: "querk interpreter".to_owned(),
        kind: DeviceKind::VirtualGpu,
        vendor_id: 0,
        driver: None,
        vulkan_version: [1, 3],
        limits: limits(),
        profile: profile(),
        memory_bytes,
        max_buffer_bytes: memory_bytes.min(1 << 30),
        max_attempted_bytes: memory_bytes,
        shares_memory: true,
        compute_units: 1,
        sub_group_size: SUB_GROUP_SIZE,
        floats: [FloatBehaviour { rounds_to_nearest: true, keeps_subnormals: true }; 3],
    }
}

/// Those that the drivers read.
fn limits() -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_compute_shared_memory_size: LOCAL_BYTES,
        max_compute_work_group_count: [u32::MAX; 3],
        max_compute_work_group_invocations: GROUP_ITEMS,
        max_compute_work_group_size: [GROUP_ITEMS, GROUP_ITEMS, 64],
        max_image_array_layers: 2048,
        max_image_dimension1_d: 16_384,
        max_image_dimension2_d: 16_384,
        max_image_dimension3_d: 2048,
        max_per_stage_descriptor_sampled_images: 128,
        max_per_stage_descriptor_samplers: 32,
        max_per_stage_descriptor_storage_buffers: 128,
        max_per_stage_descriptor_storage_images: 64,
        max_storage_buffer_range: 1 << 30,
        max_texel_buffer_elements: 1 << 27,
        min_storage_buffer_offset_alignment: 1,
        min_texel_buffer_offset_alignment: 1,
        non_coherent_atom_size: 64,
        timestamp_period: 1.0,
        ..Default::default()
    }
}

fn profile() -> DeviceProfile {
    DeviceProfile {
        abilities: DeviceAbilities {
            max_local_bytes: LOCAL_BYTES,
            max_group_items: GROUP_ITEMS,
            sub_group_sizes: Some([SUB_GROUP_SIZE].into_iter().collect()),
            fused_fma: Widths::from_iter([32, 64]),
            float_atomic_add: Widths::from_iter([32, 64]),
            ..DeviceAbilities::default()
        },
        spirv_minor: 6,
        addresses: true,
        max_storage_buffers: 128,
        int16: true,
        int64: true,
        fp16: true,
        fp64: true,
        int64_atomics: true,
        images: true,
        read_write_images: true,
        sub_groups: SubGroupOperations {
            vote: true,
            arithmetic: true,
            ballot: true,
            shuffle: true,
            shuffle_relative: true,
            rotate: true,
            extended_types: true,
        },
        full_sub_groups: None,
    }
}

pub(crate) fn format_uses(format: ImageFormat) -> FormatUses {
    let exists = format.vulkan().is_some();
    let filter = exists && !format.channel_type.is_integer();
    FormatUses { read: exists, write: exists, read_back: exists, filter }
}
