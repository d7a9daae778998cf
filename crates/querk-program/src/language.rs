//! The OpenCL C that a device has. Its queries and its macros both come from here.

use querk_base::{Dialect, Feature, Options, SpirvVersion};
use querk_target::{DeviceAbilities, DeviceProfile, SubGroupOperations};

const FEATURE_PREFIX: &str = "__opencl_c_";

/// SPIR-V 1.6 adds nothing that querk uses, and it deprecates the `WorkgroupSize` built-in.
const NEWEST_SPIRV_MINOR: u8 = 5;

/// The extensions, features and pointer size of OpenCL C on one device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Language {
    /// The macro of each extension and feature that querk has, and whether the device has it too.
    parts: Vec<(&'static str, bool)>,
    address_bits: u8,
}

impl Language {
    pub fn of(profile: &DeviceProfile) -> Language {
        let DeviceProfile { int16, int64, images, .. } = *profile;
        // Comparing vectors of these floats gives vectors of the integers that are as wide.
        let (fp16, fp64) = (profile.fp16 && int16, profile.fp64 && int64);
        let int64_atomics = profile.int64_atomics && int64;
        let SubGroupOperations { vote, arithmetic, ballot, shuffle, extended_types, .. } =
            profile.sub_groups;
        // Every sub-group function is made from these. Only `long` needs the extended types.
        let sub_groups = profile.abilities.sub_groups
            && [vote, arithmetic, ballot, shuffle, extended_types || !int64] == [true; 5];
        // `cl_khr_subgroups` is not here, since it promises that sub-groups make progress
        // independently of one another, and Vulkan does not.
        let mut parts = vec![
            ("cl_khr_byte_addressable_store", true),
            ("cl_khr_global_int32_base_atomics", true),
            ("cl_khr_global_int32_extended_atomics", true),
            ("cl_khr_local_int32_base_atomics", true),
            ("cl_khr_local_int32_extended_atomics", true),
            ("cl_khr_int64_base_atomics", int64_atomics),
            ("cl_khr_int64_extended_atomics", int64_atomics),
            ("cl_khr_fp16", fp16),
            ("cl_khr_fp64", fp64),
            ("cl_khr_3d_image_writes", images),
            ("cl_khr_integer_dot_product", true),
            ("cl_khr_subgroup_extended_types", sub_groups),
            ("cl_khr_subgroup_non_uniform_vote", sub_groups),
            ("cl_khr_subgroup_non_uniform_arithmetic", sub_groups),
            ("cl_khr_subgroup_ballot", sub_groups),
            ("cl_khr_subgroup_shuffle", sub_groups),
            ("cl_khr_subgroup_shuffle_relative", sub_groups),
            ("cl_khr_subgroup_rotate", sub_groups),
            ("__opencl_c_int64", int64),
            ("__opencl_c_fp64", fp64),
            ("__opencl_c_images", images),
            ("__opencl_c_3d_image_writes", images),
            ("__opencl_c_subgroups", sub_groups),
            ("__opencl_c_integer_dot_product_input_4x8bit", true),
            ("__opencl_c_integer_dot_product_input_4x8bit_packed", true),
        ];
        let has = |it| it != Feature::ReadWriteImages || images && profile.read_write_images;
        parts.extend(Feature::ALL.map(|feature| (feature.macro_name(), has(feature))));
        Language { parts, address_bits: if profile.addresses { 64 } else { 32 } }
    }

    /// The extensions of OpenCL C, for `CL_DEVICE_EXTENSIONS`.
    pub fn extensions(&self) -> Vec<&'static str> {
        self.offered().filter(|name| !name.starts_with(FEATURE_PREFIX)).collect()
    }

    /// For `CL_DEVICE_OPENCL_C_FEATURES`.
    pub fn features(&self) -> Vec<&'static str> {
        self.offered().filter(|name| name.starts_with(FEATURE_PREFIX)).collect()
    }

    /// Whether `name` is among the extensions or the features.
    pub fn has(&self, name: &str) -> bool {
        self.parts.contains(&(name, true))
    }

    /// For `CL_DEVICE_OPENCL_C_ALL_VERSIONS`. Programs may ask for 2.0 too, but a device that lists
    /// it must have pipes and enqueue kernels.
    pub fn versions(&self) -> Vec<(u32, u32)> {
        vec![(1, 0), (1, 1), (1, 2), (3, 0)]
    }

    pub fn address_bits(&self) -> u32 {
        self.address_bits.into()
    }

    /// The full profile needs 64-bit integers.
    pub fn is_embedded(&self) -> bool {
        !self.has("__opencl_c_int64")
    }

    pub(crate) fn offered(&self) -> impl Iterator<Item = &'static str> {
        self.parts.iter().filter(|(_, is_offered)| *is_offered).map(|&(name, _)| name)
    }

    /// What querk has and this device lacks.
    pub fn absent(&self) -> impl Iterator<Item = &'static str> {
        self.parts.iter().filter(|(_, is_offered)| !is_offered).map(|&(name, _)| name)
    }

    /// What a build on this device starts from, before its own options.
    pub(crate) fn default_options(&self, profile: &DeviceProfile) -> Options {
        let mut options = Options::default();
        let language = &mut options.language;
        language.dialect = Some(Dialect::OpenCl);
        language.device_offers = Some(self.offered().map(str::to_owned).collect());
        language.pointer_bits = self.address_bits;
        language.fp16 = self.has("cl_khr_fp16");
        language.fp64 = self.has("cl_khr_fp64");
        language.images = self.has("__opencl_c_images");
        language.vulkan_macro = false;
        options.codegen.target.device =
            DeviceAbilities { int16: profile.int16, ..profile.abilities };
        options.codegen.spirv_version =
            SpirvVersion { major: 1, minor: profile.spirv_minor.min(NEWEST_SPIRV_MINOR) };
        options
    }
}
