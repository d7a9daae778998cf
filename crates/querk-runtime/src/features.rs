//! Turns on what a device offers to kernels, and says which modules it can then take.
//!
//! The mapping follows the appendix "Vulkan Environment for SPIR-V" of the Vulkan specification.

mod shader_fma;

use std::ffi::CStr;
use std::ops::RangeInclusive;

use ash::vk::{self, API_VERSION_1_2, API_VERSION_1_3};
use ash::{amd, arm, ext, khr, nv};
use querk_interface::VulkanFeature;
use querk_interface::binary::Version;
use querk_target::{
    DeviceAbilities, DeviceProfile, FullSubGroups, SubGroupOperations, SubGroupSizes, Widths,
};
use spirv::Capability;

use self::shader_fma::FmaFeatures;
use crate::adapt::FloatControls;
use crate::error::DriverResult;
use crate::instance::Instance;
use crate::{Module, PhysicalDevice, Result};

/// Stands for the version that absorbed an extension, where none has.
const NEVER: u32 = u32::MAX;

/// The extensions that we use, with the Vulkan versions that include them.
const EXTENSIONS: &[(&CStr, u32)] = &[
    (khr::_8bit_storage::NAME, API_VERSION_1_2),
    (khr::buffer_device_address::NAME, API_VERSION_1_2),
    (khr::driver_properties::NAME, API_VERSION_1_2),
    (khr::shader_atomic_int64::NAME, API_VERSION_1_2),
    (khr::shader_float16_int8::NAME, API_VERSION_1_2),
    (khr::shader_float_controls::NAME, API_VERSION_1_2),
    (khr::shader_subgroup_extended_types::NAME, API_VERSION_1_2),
    (khr::spirv_1_4::NAME, API_VERSION_1_2),
    (khr::uniform_buffer_standard_layout::NAME, API_VERSION_1_2),
    (khr::vulkan_memory_model::NAME, API_VERSION_1_2),
    (ext::scalar_block_layout::NAME, API_VERSION_1_2),
    (khr::format_feature_flags2::NAME, API_VERSION_1_3),
    (khr::maintenance4::NAME, API_VERSION_1_3),
    (khr::shader_integer_dot_product::NAME, API_VERSION_1_3),
    (khr::shader_non_semantic_info::NAME, API_VERSION_1_3),
    (ext::subgroup_size_control::NAME, API_VERSION_1_3),
    (khr::shader_maximal_reconvergence::NAME, NEVER),
    (khr::shader_subgroup_rotate::NAME, NEVER),
    (shader_fma::NAME, NEVER),
    (ext::shader_atomic_float::NAME, NEVER),
    (ext::robustness2::NAME, NEVER),
    (khr::pipeline_executable_properties::NAME, NEVER),
    // A device that offers this, such as MoltenVK's, must be opened with it. Kernels need none of
    // the features that it makes optional.
    (khr::portability_subset::NAME, NEVER),
];

/// What an open device accepts.
pub(crate) struct Support {
    pub(crate) vulkan_version: u32,
    pub(crate) subgroup_size: u32,
    /// The sizes that a pipeline can ask for, if it can.
    pub(crate) subgroup_sizes: Option<RangeInclusive<u32>>,
    /// The most sub-groups in a work-group whose pipeline asks for a size.
    pub(crate) max_subgroups: u32,
    pub(crate) float_controls: FloatControls,
    pub(crate) has_null_descriptors: bool,
    /// A shader may read any storage image without declaring its format.
    pub(crate) reads_any_format: bool,
    pub(crate) driver: Option<String>,
    fused_fma: Widths,
    /// It lacks `OpFmaKHR`, and `GLSL.std.450`'s `Fma` stands in.
    pub(crate) has_only_older_fma: bool,
    features: Vec<VulkanFeature>,
    spirv_version: Version,
    capabilities: Vec<Capability>,
    pub(crate) non_semantic_info: bool,
    pub(crate) reports_code: bool,
    pub(crate) fills_subgroups: bool,
    pub(crate) reconverges_maximally: bool,
    /// It says for each format whether a shader can access it without declaring it.
    pub(crate) has_wide_format_features: bool,
    /// The device promises to try an allocation of this size.
    pub(crate) max_allocation: u64,
    /// A larger allocation, up to this size, is allowed, and may succeed.
    pub(crate) max_buffer: u64,
    /// Zero if the device does not say.
    pub(crate) compute_units: u32,
}

impl Support {
    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Emulation needs nothing of sub-groups, so it also serves where they lack operations.
    fn usable_subgroup_sizes(&self) -> SubGroupSizes {
        use Capability as C;
        let needed = [
            C::GroupNonUniformVote,
            C::GroupNonUniformArithmetic,
            C::GroupNonUniformBallot,
            C::GroupNonUniformShuffle,
        ];
        let sizes = self.subgroup_sizes.clone().unwrap_or(self.subgroup_size..=self.subgroup_size);
        let is_usable = needed.into_iter().all(|capability| self.has(capability));
        if is_usable { sizes.collect() } else { SubGroupSizes::default() }
    }

    /// Whether a pipeline may ask for sub-groups of this size.
    pub(crate) fn can_ask_for(&self, size: u32) -> bool {
        size.is_power_of_two() && self.subgroup_sizes.as_ref().is_some_and(|it| it.contains(&size))
    }

    pub(crate) fn profile(&self, limits: &vk::PhysicalDeviceLimits) -> DeviceProfile {
        use Capability as C;
        let offers = |feature| self.features.contains(&feature);
        let images = self.has(C::StorageImageWriteWithoutFormat);
        DeviceProfile {
            abilities: DeviceAbilities {
                int8: self.has(C::Int8),
                storage_8bit: offers(VulkanFeature::BytesInBuffers),
                storage_16bit: offers(VulkanFeature::ShortsInBuffers),
                max_push_constant_bytes: limits.max_push_constants_size,
                max_uniform_bytes: limits.max_uniform_buffer_range,
                max_local_bytes: limits.max_compute_shared_memory_size,
                sub_group_sizes: Some(self.usable_subgroup_sizes()),
                max_group_items: limits.max_compute_work_group_invocations,
                fused_fma: self.fused_fma,
                float_atomic_add: [(32, C::AtomicFloat32AddEXT), (64, C::AtomicFloat64AddEXT)]
                    .into_iter()
                    .filter_map(|(bits, capability)| self.has(capability).then_some(bits))
                    .collect(),
                ..DeviceAbilities::default()
            },
            spirv_minor: self.spirv_version.minor,
            addresses: self.has(C::PhysicalStorageBufferAddresses) && self.has(C::Int64),
            max_storage_buffers: limits.max_per_stage_descriptor_storage_buffers,
            int16: self.has(C::Int16),
            int64: self.has(C::Int64),
            fp16: self.has(C::Float16),
            fp64: self.has(C::Float64) && self.has(C::Int64),
            int64_atomics: offers(VulkanFeature::WideBufferAtomics)
                && offers(VulkanFeature::WideLocalAtomics),
            full_sub_groups: (self.fills_subgroups && self.can_ask_for(self.subgroup_size))
                .then_some(FullSubGroups { lanes: self.subgroup_size, most: self.max_subgroups }),
            images,
            read_write_images: images && self.reads_any_format,
            sub_groups: SubGroupOperations {
                vote: self.has(C::GroupNonUniformVote),
                arithmetic: self.has(C::GroupNonUniformArithmetic),
                ballot: self.has(C::GroupNonUniformBallot),
                shuffle: self.has(C::GroupNonUniformShuffle),
                shuffle_relative: self.has(C::GroupNonUniformShuffleRelative),
                rotate: self.has(C::GroupNonUniformRotateKHR),
                extended_types: offers(VulkanFeature::SubGroupTypes),
            },
        }
    }
}

impl PhysicalDevice {
    /// Says why the device cannot take this module, if it cannot.
    pub(crate) fn check_module(&self, module: &Module) -> Result<()> {
        let (needed, newest) = (module.interface.version, self.support.spirv_version);
        if needed > newest {
            return Err(self
                .description
                .unsupported(format_args!("SPIR-V {needed}: its newest is {newest}")));
        }
        for &number in &module.interface.capabilities {
            match Capability::from_u32(number) {
                Some(capability) if self.support.has(capability) => {}
                Some(other) => {
                    return Err(self.description.unsupported(format_args!("capability {other:?}")));
                }
                None => {
                    return Err(self.description.unsupported(format_args!("capability {number}")));
                }
            }
        }
        if let Some(lacking) =
            module.interface.demands.features.iter().find(|it| !self.support.features.contains(it))
        {
            return Err(self
                .description
                .unsupported(format_args!("the feature {}", lacking.name())));
        }
        // Each extension comes with a capability, or is for reflection, which can be left out.
        Ok(())
    }
}

/// A device's offer. Structures of extensions that it lacks stay zero.
#[derive(Default)]
pub(crate) struct Features {
    version: u32,
    /// The extensions to enable: offered, and not part of `version`.
    extensions: Vec<&'static CStr>,
    core: vk::PhysicalDeviceFeatures,
    optional: OptionalFeatures,
    subgroup: vk::PhysicalDeviceSubgroupProperties<'static>,
    subgroup_sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    float_controls: vk::PhysicalDeviceFloatControlsProperties<'static>,
    driver: vk::PhysicalDeviceDriverProperties<'static>,
    allocations: vk::PhysicalDeviceMaintenance3Properties<'static>,
    buffers: vk::PhysicalDeviceMaintenance4Properties<'static>,
    compute_units: u32,
}

#[derive(Clone, Default)]
struct OptionalFeatures {
    storage16: vk::PhysicalDevice16BitStorageFeatures<'static>,
    variable_pointers: vk::PhysicalDeviceVariablePointersFeatures<'static>,
    storage8: vk::PhysicalDevice8BitStorageFeatures<'static>,
    address: vk::PhysicalDeviceBufferDeviceAddressFeatures<'static>,
    atomic64: vk::PhysicalDeviceShaderAtomicInt64Features<'static>,
    narrow: vk::PhysicalDeviceShaderFloat16Int8Features<'static>,
    subgroup_types: vk::PhysicalDeviceShaderSubgroupExtendedTypesFeatures<'static>,
    uniform_layout: vk::PhysicalDeviceUniformBufferStandardLayoutFeatures<'static>,
    memory_model: vk::PhysicalDeviceVulkanMemoryModelFeatures<'static>,
    scalar_layout: vk::PhysicalDeviceScalarBlockLayoutFeatures<'static>,
    maintenance4: vk::PhysicalDeviceMaintenance4Features<'static>,
    dot_product: vk::PhysicalDeviceShaderIntegerDotProductFeatures<'static>,
    size_control: vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
    rotate: vk::PhysicalDeviceShaderSubgroupRotateFeaturesKHR<'static>,
    fma: FmaFeatures,
    atomic_float: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    robustness: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>,
    reports: vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR<'static>,
}

impl OptionalFeatures {
    /// Links the structures that the device knows, to be filled in or to be enabled.
    fn chain(&mut self, offer: &Features) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut head = vk::PhysicalDeviceFeatures2::default().features(offer.core);
        let optional: [(&CStr, &mut dyn vk::ExtendsPhysicalDeviceFeatures2); _] = [
            (khr::_8bit_storage::NAME, &mut self.storage8),
            (khr::buffer_device_address::NAME, &mut self.address),
            (khr::shader_atomic_int64::NAME, &mut self.atomic64),
            (khr::shader_float16_int8::NAME, &mut self.narrow),
            (khr::shader_subgroup_extended_types::NAME, &mut self.subgroup_types),
            (khr::uniform_buffer_standard_layout::NAME, &mut self.uniform_layout),
            (khr::vulkan_memory_model::NAME, &mut self.memory_model),
            (ext::scalar_block_layout::NAME, &mut self.scalar_layout),
            (khr::maintenance4::NAME, &mut self.maintenance4),
            (khr::shader_integer_dot_product::NAME, &mut self.dot_product),
            (ext::subgroup_size_control::NAME, &mut self.size_control),
            (khr::shader_maximal_reconvergence::NAME, &mut self.reconvergence),
            (khr::shader_subgroup_rotate::NAME, &mut self.rotate),
            (shader_fma::NAME, &mut self.fma),
            (ext::shader_atomic_float::NAME, &mut self.atomic_float),
            (ext::robustness2::NAME, &mut self.robustness),
            (khr::pipeline_executable_properties::NAME, &mut self.reports),
        ];
        let known = optional.into_iter().filter(|(extension, _)| offer.has(extension));
        let always: [&mut dyn vk::ExtendsPhysicalDeviceFeatures2; _] =
            [&mut self.storage16, &mut self.variable_pointers];
        for structure in known.map(|(_, structure)| structure).chain(always) {
            // SAFETY: every extending structure starts like `BaseOutStructure`. A link left by an
            // earlier chain must go, since `push_next` would follow it.
            unsafe {
                (*(&raw mut *structure).cast::<vk::BaseOutStructure>()).p_next =
                    std::ptr::null_mut();
            }
            head = head.push_next(structure);
        }
        head
    }
}

impl Features {
    pub(crate) fn query(
        instance: &Instance,
        physical: vk::PhysicalDevice,
        version: u32,
        reports_code: bool,
    ) -> Result<Self> {
        let (mut avoided, instance) = (instance.avoided_extensions(), &instance.raw);
        avoided.extend((!reports_code).then_some(khr::pipeline_executable_properties::NAME));
        // SAFETY: the handle comes from this instance.
        let offered = unsafe { instance.enumerate_device_extension_properties(physical) }
            .to("list its extensions")?;
        let is_offered = |name| offered.iter().any(|e| e.extension_name_as_c_str() == Ok(name));
        let extensions = EXTENSIONS
            .iter()
            .filter(|&&(name, absorbed)| {
                version < absorbed && is_offered(name) && !avoided.contains(&name)
            })
            .map(|&(name, _)| name)
            .collect();
        let mut offer = Self { version, extensions, ..Self::default() };

        let mut optional = OptionalFeatures::default();
        let mut features = optional.chain(&offer);
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { instance.get_physical_device_features2(physical, &mut features) };
        offer.core = for_kernels(&features.features);
        // These two serve debuggers and device groups, and may cost speed.
        optional.address.buffer_device_address_capture_replay = vk::FALSE;
        optional.address.buffer_device_address_multi_device = vk::FALSE;
        // Of this extension only null descriptors are wanted.
        optional.robustness.robust_buffer_access2 = vk::FALSE;
        optional.robustness.robust_image_access2 = vk::FALSE;
        // With the memory model on but not its device scope, no atomic could reach other groups.
        if optional.memory_model.vulkan_memory_model_device_scope == vk::FALSE {
            optional.memory_model = Default::default();
        }
        offer.optional = optional;

        let mut amd_cores = vk::PhysicalDeviceShaderCorePropertiesAMD::default();
        let mut nvidia_cores = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        let mut arm_cores = vk::PhysicalDeviceShaderCoreBuiltinsPropertiesARM::default();
        let has_floats = offer.has(khr::shader_float_controls::NAME);
        let has_sizes = offer.has(ext::subgroup_size_control::NAME);
        let has_driver = offer.has(khr::driver_properties::NAME);
        let has_buffers = offer.has(khr::maintenance4::NAME);
        let structures: [(bool, &mut dyn vk::ExtendsPhysicalDeviceProperties2); _] = [
            (has_floats, &mut offer.float_controls),
            (has_sizes, &mut offer.subgroup_sizes),
            (has_driver, &mut offer.driver),
            (has_buffers, &mut offer.buffers),
            (true, &mut offer.subgroup),
            (true, &mut offer.allocations),
            (is_offered(amd::shader_core_properties::NAME), &mut amd_cores),
            (is_offered(nv::shader_sm_builtins::NAME), &mut nvidia_cores),
            (is_offered(arm::shader_core_builtins::NAME), &mut arm_cores),
        ];
        let known = structures.into_iter().filter(|&(is_known, _)| is_known);
        let head = vk::PhysicalDeviceProperties2::default();
        let mut properties = known.fold(head, |head, (_, structure)| head.push_next(structure));
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { instance.get_physical_device_properties2(physical, &mut properties) };
        let amd_arrays = amd_cores.shader_engine_count * amd_cores.shader_arrays_per_engine_count;
        offer.compute_units = amd_arrays * amd_cores.compute_units_per_shader_array
            + nvidia_cores.shader_sm_count
            + arm_cores.shader_core_count;
        Ok(offer)
    }

    pub(crate) fn create_device(
        &self,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        queue_family: u32,
    ) -> Result<ash::Device> {
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(queue_family)
            .queue_priorities(&[1.0])];
        let extensions: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut optional = self.optional.clone();
        let mut features = optional.chain(self);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: everything that is asked for was offered.
        unsafe { instance.create_device(physical, &info, None) }.to("open the device")
    }

    fn has(&self, extension: &CStr) -> bool {
        self.extensions.contains(&extension)
            || EXTENSIONS
                .iter()
                .any(|&(name, absorbed)| name == extension && self.version >= absorbed)
    }

    pub(crate) fn support(&self) -> Support {
        let minor = match self.version {
            API_VERSION_1_3.. => 6,
            API_VERSION_1_2.. => 5,
            _ if self.has(khr::spirv_1_4::NAME) => 4,
            _ => 3,
        };
        let name = self.driver.driver_name_as_c_str().unwrap_or_default().to_string_lossy();
        let details = self.driver.driver_info_as_c_str().unwrap_or_default().to_string_lossy();
        let sizes = &self.subgroup_sizes;
        let controls_size = self.optional.size_control.subgroup_size_control == vk::TRUE
            && sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        Support {
            subgroup_sizes: controls_size
                .then_some(sizes.min_subgroup_size..=sizes.max_subgroup_size),
            reports_code: self.optional.reports.pipeline_executable_info == vk::TRUE,
            fills_subgroups: self.optional.size_control.compute_full_subgroups == vk::TRUE,
            reconverges_maximally: self.optional.reconvergence.shader_maximal_reconvergence
                == vk::TRUE,
            has_wide_format_features: self.has(khr::format_feature_flags2::NAME),
            max_allocation: match self.buffers.max_buffer_size {
                0 => self.allocations.max_memory_allocation_size,
                bytes => self.allocations.max_memory_allocation_size.min(bytes),
            },
            max_buffer: match self.buffers.max_buffer_size {
                0 => self.allocations.max_memory_allocation_size,
                bytes => bytes,
            },
            compute_units: self.compute_units,
            max_subgroups: sizes.max_compute_workgroup_subgroups,
            float_controls: FloatControls::new(&self.float_controls),
            has_null_descriptors: self.optional.robustness.null_descriptor == vk::TRUE,
            reads_any_format: self.core.shader_storage_image_read_without_format == vk::TRUE,
            fused_fma: self.fused_fma(),
            has_only_older_fma: self.has_only_older_fma(),
            features: self.features(),
            vulkan_version: self.version,
            subgroup_size: self.subgroup.subgroup_size,
            driver: (!name.is_empty()).then(|| format!("{name}, {details}")),
            spirv_version: Version { major: 1, minor },
            capabilities: self.capabilities(),
            non_semantic_info: self.has(khr::shader_non_semantic_info::NAME),
        }
    }

    /// Vulkan lets `Fma` round twice, but NVIDIA's driver gives it to the hardware, which never does.
    fn has_only_older_fma(&self) -> bool {
        self.driver.driver_id == vk::DriverId::NVIDIA_PROPRIETARY && !self.has(shader_fma::NAME)
    }

    fn fused_fma(&self) -> Widths {
        match self.has_only_older_fma() {
            true => Widths::ALL.into_iter().collect(),
            false => self.optional.fma.widths(),
        }
    }

    fn features(&self) -> Vec<VulkanFeature> {
        let OptionalFeatures { storage8, storage16, atomic64, subgroup_types, .. } = &self.optional;
        let table = [
            (VulkanFeature::BytesInBuffers, storage8.storage_buffer8_bit_access),
            (VulkanFeature::ShortsInBuffers, storage16.storage_buffer16_bit_access),
            (VulkanFeature::WideBufferAtomics, atomic64.shader_buffer_int64_atomics),
            (VulkanFeature::WideLocalAtomics, atomic64.shader_shared_int64_atomics),
            (VulkanFeature::SubGroupTypes, subgroup_types.shader_subgroup_extended_types),
        ];
        table.into_iter().filter(|&(_, offered)| offered != vk::FALSE).map(|it| it.0).collect()
    }

    #[rustfmt::skip]
    fn capabilities(&self) -> Vec<Capability> {
        use Capability as C;
        use vk::SubgroupFeatureFlags as Subgroup;
        let core = &self.core;
        let OptionalFeatures {
            storage16, variable_pointers, storage8, address, atomic64, narrow, memory_model,
            dot_product, rotate, atomic_float, ..
        } = &self.optional;
        let subgroup = |operations| u32::from(self.subgroup.supported_operations.contains(operations));
        let per_format = u32::from(self.has(khr::format_feature_flags2::NAME));
        let table: &[(&[Capability], vk::Bool32)] = &[
            (&[C::Shader, C::Matrix, C::ImageQuery, C::StorageImageExtendedFormats], vk::TRUE),
            (&[C::Sampled1D, C::Image1D, C::SampledBuffer, C::ImageBuffer], vk::TRUE),
            (&[C::Int8], narrow.shader_int8),
            (&[C::Int16], core.shader_int16),
            (&[C::Int64], core.shader_int64),
            (&[C::Float16], narrow.shader_float16),
            (&[C::Float64], core.shader_float64),
            (&[C::FMAKHR], u32::from(self.fused_fma() != Widths::default())),
            (&[C::Int64Atomics], atomic64.shader_buffer_int64_atomics | atomic64.shader_shared_int64_atomics),
            (&[C::AtomicFloat32AddEXT], atomic_float.shader_buffer_float32_atomic_add),
            (&[C::AtomicFloat64AddEXT], atomic_float.shader_buffer_float64_atomic_add),
            (&[C::StorageBuffer8BitAccess], storage8.storage_buffer8_bit_access),
            (&[C::UniformAndStorageBuffer8BitAccess], storage8.uniform_and_storage_buffer8_bit_access),
            (&[C::StoragePushConstant8], storage8.storage_push_constant8),
            (&[C::StorageBuffer16BitAccess], storage16.storage_buffer16_bit_access),
            (&[C::UniformAndStorageBuffer16BitAccess], storage16.uniform_and_storage_buffer16_bit_access),
            (&[C::StoragePushConstant16], storage16.storage_push_constant16),
            (&[C::VariablePointersStorageBuffer], variable_pointers.variable_pointers_storage_buffer),
            (&[C::VariablePointers], variable_pointers.variable_pointers),
            (&[C::PhysicalStorageBufferAddresses], address.buffer_device_address),
            (&[C::StorageImageReadWithoutFormat], core.shader_storage_image_read_without_format | per_format),
            (&[C::StorageImageWriteWithoutFormat], core.shader_storage_image_write_without_format | per_format),
            (&[C::VulkanMemoryModel], memory_model.vulkan_memory_model),
            (&[C::VulkanMemoryModelDeviceScope], memory_model.vulkan_memory_model_device_scope),
            (&[C::DotProduct, C::DotProductInputAll], dot_product.shader_integer_dot_product),
            (&[C::DotProductInput4x8Bit, C::DotProductInput4x8BitPacked], dot_product.shader_integer_dot_product),
            (&[C::ShaderNonUniform], u32::from(self.version >= API_VERSION_1_2)),
            (&[C::GroupNonUniform], subgroup(Subgroup::BASIC)),
            (&[C::GroupNonUniformVote], subgroup(Subgroup::VOTE)),
            (&[C::GroupNonUniformArithmetic], subgroup(Subgroup::ARITHMETIC)),
            (&[C::GroupNonUniformBallot], subgroup(Subgroup::BALLOT)),
            (&[C::GroupNonUniformShuffle], subgroup(Subgroup::SHUFFLE)),
            (&[C::GroupNonUniformShuffleRelative], subgroup(Subgroup::SHUFFLE_RELATIVE)),
            (&[C::GroupNonUniformClustered], subgroup(Subgroup::CLUSTERED)),
            (&[C::GroupNonUniformQuad], subgroup(Subgroup::QUAD)),
            (&[C::GroupNonUniformRotateKHR], rotate.shader_subgroup_rotate),
        ];
        let offered = table.iter().filter(|(_, offered)| *offered != vk::FALSE);
        let listed = offered.flat_map(|(capabilities, _)| capabilities.iter().copied());
        listed.chain(FloatControls::new(&self.float_controls).capabilities()).collect()
    }
}

/// The Vulkan 1.0 features that matter to kernels and shaders.
fn for_kernels(offered: &vk::PhysicalDeviceFeatures) -> vk::PhysicalDeviceFeatures {
    vk::PhysicalDeviceFeatures {
        // A buffer that is too short should give wrong numbers, not a crash.
        robust_buffer_access: offered.robust_buffer_access,
        shader_sampled_image_array_dynamic_indexing: offered
            .shader_sampled_image_array_dynamic_indexing,
        shader_int16: offered.shader_int16,
        shader_int64: offered.shader_int64,
        shader_float64: offered.shader_float64,
        shader_storage_image_extended_formats: offered.shader_storage_image_extended_formats,
        shader_storage_image_read_without_format: offered.shader_storage_image_read_without_format,
        shader_storage_image_write_without_format: offered
            .shader_storage_image_write_without_format,
        ..Default::default()
    }
}
