//! `clGetDeviceInfo`.

use std::ffi::c_void;
use std::ptr;

use opencl_sys::*;
use querk_runtime::{DeviceKind, FloatBehaviour, ImageKind};

use super::Device;
use crate::info::{Info, answer};
use crate::object::Kind;
use crate::platform::{ICD_EXTENSION, VERSION, VERSION_TEXT};
use crate::queue::QUEUE_PROPERTIES;

/// Every Vulkan device can pass four times this in a uniform buffer.
const MAX_PARAMETER_BYTES: usize = 4096;

const MAX_VARIABLE_BYTES: usize = 65_536;

const DOT_PRODUCT: &str = "cl_khr_integer_dot_product";

pub(crate) unsafe extern "C" fn get_device_info(
    device: cl_device_id,
    name: cl_device_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(room, value, size, || {
        let device = Device::find(device)?;
        let topics = [identity, language, arithmetic, memory, images, execution, absences];
        topics.iter().find_map(|topic| topic(&device, name)).ok_or(CL_INVALID_VALUE)
    })
}

fn identity(device: &Device, name: cl_device_info) -> Option<Info> {
    let description = device.description();
    Some(match name {
        CL_DEVICE_TYPE => device.device_type().into(),
        CL_DEVICE_NAME => description.name.as_str().into(),
        // Programs take the maker's name as a sign of the maker's own driver, with its inline assembly
        // and its extensions. The id says whose hardware it is.
        CL_DEVICE_VENDOR => "querk".into(),
        CL_DEVICE_VENDOR_ID => description.vendor_id.into(),
        CL_DRIVER_VERSION => driver_version().as_str().into(),
        CL_DEVICE_PROFILE => device.profile_name().into(),
        CL_DEVICE_VERSION => VERSION_TEXT.into(),
        CL_DEVICE_NUMERIC_VERSION => VERSION.into(),
        CL_DEVICE_PLATFORM => device.platform().handle().into(),
        // This is how the specification spells that none has been passed.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
            true.into()
        }
        CL_DEVICE_REFERENCE_COUNT => 1_u32.into(),
        _ => return None,
    })
}

fn language(device: &Device, name: cl_device_info) -> Option<Info> {
    let language = &device.language;
    let extensions = || [ICD_EXTENSION].into_iter().chain(language.extensions());
    let when = |feature, bit| if language.has(feature) { bit } else { 0 };
    let atomics = || {
        CL_DEVICE_ATOMIC_ORDER_RELAXED
            | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
            | when("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
            | when("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
            | when("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE)
            | when("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
    };
    let has_dot_product = || language.has(DOT_PRODUCT);
    Some(match name {
        CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 1.2 querk".into(),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let versions = language.versions().into_iter();
            Info::versioned(
                versions.map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0))),
            )
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            Info::versioned(language.features().into_iter().map(|it| (it, VERSION)))
        }
        CL_DEVICE_EXTENSIONS => extensions().collect::<Vec<_>>().join(" ").into(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            let version =
                |extension| make_version(if extension == DOT_PRODUCT { 2 } else { 1 }, 0, 0);
            Info::versioned(extensions().map(|extension| (extension, version(extension))))
        }
        CL_DEVICE_ADDRESS_BITS => language.address_bits().into(),
        CL_DEVICE_ENDIAN_LITTLE => true.into(),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => atomics().into(),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            (atomics() | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM).into()
        }
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => {
            language.has("__opencl_c_generic_address_space").into()
        }
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            language.has("__opencl_c_work_group_collective_functions").into()
        }
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            MAX_VARIABLE_BYTES.into()
        }
        CL_DEVICE_PRINTF_BUFFER_SIZE => {
            (querk_target::Host::default().printf_buffer_bytes as usize).into()
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR if has_dot_product() => {
            (CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR)
                .into()
        }
        // querk computes all six kinds with plain arithmetic.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR
            if has_dot_product() =>
        {
            [CL_FALSE; 6][..].into()
        }
        _ => return None,
    })
}

fn arithmetic(device: &Device, name: cl_device_info) -> Option<Info> {
    let (profile, [half, single, double]) =
        (device.description().profile, device.description().floats);
    let config = |is_present: bool, floats: FloatBehaviour| {
        let when = |condition, bit| if condition { bit } else { 0 };
        let chosen = when(floats.rounds_to_nearest, CL_FP_ROUND_TO_NEAREST)
            | when(floats.keeps_subnormals, CL_FP_DENORM);
        // OpenCL C can choose a rounding mode only for conversions, which querk computes exactly.
        let directed = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
        when(is_present, CL_FP_INF_NAN | CL_FP_FMA | directed | chosen)
    };
    // Every Vulkan driver runs work-items side by side, so vectors gain nothing.
    let width = |is_present: bool| cl_uint::from(is_present).into();
    Some(match name {
        CL_DEVICE_HALF_FP_CONFIG => config(device.language.has("cl_khr_fp16"), half).into(),
        CL_DEVICE_SINGLE_FP_CONFIG => {
            (config(true, single) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT).into()
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => config(profile.fp64, double).into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => width(true),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG => {
            width(profile.int64)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            width(device.language.has("cl_khr_fp16"))
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            width(profile.fp64)
        }
        _ => return None,
    })
}

fn memory(device: &Device, name: cl_device_info) -> Option<Info> {
    let (description, limits) = (device.description(), &device.description().limits);
    Some(match name {
        CL_DEVICE_GLOBAL_MEM_SIZE => description.memory_bytes.into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => description.max_buffer_bytes.into(),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            description.max_buffer_bytes.min(limits.max_storage_buffer_range.into()).into()
        }
        CL_DEVICE_MAX_CONSTANT_ARGS => {
            // Some are left for an output, for variables and for `printf`.
            limits.max_per_stage_descriptor_storage_buffers.saturating_sub(3).min(64).into()
        }
        CL_DEVICE_MAX_PARAMETER_SIZE => MAX_PARAMETER_BYTES.into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (device.buffer_alignment() as cl_uint * 8).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (querk_runtime::Buffer::ALIGNMENT as cl_uint).into(),
        CL_DEVICE_LOCAL_MEM_SIZE => cl_ulong::from(limits.max_compute_shared_memory_size).into(),
        CL_DEVICE_LOCAL_MEM_TYPE if description.kind == DeviceKind::Cpu => CL_GLOBAL.into(),
        CL_DEVICE_LOCAL_MEM_TYPE => CL_LOCAL.into(),
        CL_DEVICE_HOST_UNIFIED_MEMORY => description.shares_memory.into(),
        CL_DEVICE_SVM_CAPABILITIES if device.has_svm() => CL_DEVICE_SVM_COARSE_GRAIN_BUFFER.into(),
        CL_DEVICE_SVM_CAPABILITIES => 0_u64.into(),
        // Zero means the type's own alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0_u32.into(),
        // Vulkan tells nothing of caches or of error correction, so none is promised.
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_NONE.into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => 0_u64.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => (limits.non_coherent_atom_size as cl_uint).into(),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => false.into(),
        _ => return None,
    })
}

fn images(device: &Device, name: cl_device_info) -> Option<Info> {
    let (profile, limits) = (device.description().profile, &device.description().limits);
    // More than OpenCL's least would not fit beside each other in a kernel's descriptors.
    let count = |is_present: bool, limit: u32, enough: u32| {
        (u32::from(is_present) * limit.min(enough)).into()
    };
    let size = |kind, axis: usize| (device.max_image_size(kind)[axis] as usize).into();
    let writable = limits.max_per_stage_descriptor_storage_images;
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => profile.images.into(),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => {
            count(profile.images, limits.max_per_stage_descriptor_sampled_images, 128)
        }
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS => count(profile.images, writable, 64),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => count(profile.read_write_images, writable, 64),
        CL_DEVICE_MAX_SAMPLERS => {
            count(profile.images, limits.max_per_stage_descriptor_samplers, 16)
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(ImageKind::D2, 0),
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => size(ImageKind::D3, 0),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(ImageKind::D1Buffer, 0),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(ImageKind::D2Array, 2),
        _ => return None,
    })
}

fn execution(device: &Device, name: cl_device_info) -> Option<Info> {
    let (description, limits) = (device.description(), &device.description().limits);
    let most_items = limits.max_compute_work_group_invocations;
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => description.compute_units.into(),
        // Vulkan does not tell it.
        CL_DEVICE_MAX_CLOCK_FREQUENCY => 0_u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3_u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => {
            limits.max_compute_work_group_size.map(|it| it.min(most_items) as usize)[..].into()
        }
        CL_DEVICE_MAX_WORK_GROUP_SIZE => device.max_group_items().into(),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            (description.sub_group_size as usize).into()
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => true.into(),
        CL_DEVICE_MAX_NUM_SUB_GROUPS if device.has_sub_groups() => {
            most_items.div_ceil(description.sub_group_size).into()
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => 0_u32.into(),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => false.into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL.into(),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => QUEUE_PROPERTIES.into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => {
            (limits.timestamp_period.ceil() as usize).max(1).into()
        }
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => true.into(),
        _ => return None,
    })
}

/// The answers that the specification prescribes for the optional features that querk does not have.
fn absences(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_BUILT_IN_KERNELS | CL_DEVICE_IL_VERSION => "".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION
        | CL_DEVICE_ILS_WITH_VERSION
        | CL_DEVICE_PARTITION_TYPE => Info::EMPTY,
        CL_DEVICE_PARENT_DEVICE => ptr::null_mut::<c_void>().into(),
        CL_DEVICE_PARTITION_PROPERTIES => 0_isize.into(),
        CL_DEVICE_PIPE_SUPPORT => false.into(),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => 0_u64.into(),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE => 0_u32.into(),
        _ => return None,
    })
}

/// Hosts keep their binaries by the driver's version, and a binary has lost its source's text and lines.
/// So `querk exec` gives each recorded or checked run a version of its own.
fn driver_version() -> String {
    let run = std::env::var(querk_program::RUN_VARIABLE).map(|run| format!("+{run}"));
    format!("{}{}", env!("CARGO_PKG_VERSION"), run.unwrap_or_default())
}
