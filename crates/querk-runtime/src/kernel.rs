//! One kernel of a module, loaded on a device.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::CString;
use std::sync::{Arc, OnceLock};

use ash::vk;
use parking_lot::Mutex;
use querk_interface::reflection::{Binding, Block, DescriptorKind, KernelReflection};
use querk_interface::{ImageUse, Reflection};
use rustc_hash::FxHashMap;
use spirv::Capability;

use crate::error::DriverResult;
use crate::gpu::{Gpu, Owned};
use crate::layout::Layout;
use crate::pipeline::{Pipeline, PipelineKey};
use crate::{
    Buffer, Device, Error, Module, PhysicalDevice, Result, adapt, batch, range, validation,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct KernelOptions {
    /// Asks for all that the device has of IEEE 754, and guards against its driver's known faults.
    /// Otherwise the module runs as it is.
    pub is_adapted: bool,
    /// The module was compiled for an offset and for non-uniform groups, even if its reflection does
    /// not show that.
    pub takes_regions: bool,
}

/// Clones share it.
#[derive(Clone)]
pub struct Kernel(pub(crate) Arc<LoadedKernel>);

pub(crate) struct LoadedKernel {
    pub(crate) words: Vec<u32>,
    pub(crate) entry_point: CString,
    pub(crate) own: KernelReflection,
    /// What the module's kernels share. It lists none of them.
    pub(crate) shared: Reflection,
    pub(crate) layout: Layout,
    pub(crate) image_types: BTreeMap<Binding, ImageUse>,
    /// Each sampler with each image that it samples.
    pub(crate) sampling: BTreeSet<(Binding, Binding)>,
    pub(crate) local_bytes: u64,
    pub(crate) measures_bytes: bool,
    pub(crate) uses_sub_groups: bool,
    pub(crate) is_told_of_regions: bool,
    pub(crate) loop_watch: Option<Binding>,
    /// One for each of the reflection's `constant_data`.
    pub(crate) constants: Vec<Buffer>,
    /// The first launch that prints makes it. Launches share it, since one that prints is run to its
    /// end before the next command.
    pub(crate) printf_buffer: OnceLock<Buffer>,
    pub(crate) pipelines: Mutex<FxHashMap<PipelineKey, Pipeline>>,
    pub(crate) pipeline_layout: Owned<vk::PipelineLayout>,
    pub(crate) set_layouts: Vec<Owned<vk::DescriptorSetLayout>>,
    pub(crate) gpu: Arc<Gpu>,
}

impl Device {
    /// Checks the kernel against the device. Its pipelines are made when launches need them.
    pub fn kernel(&self, module: &Module, name: &str, options: KernelOptions) -> Result<Kernel> {
        let (gpu, own) = (self.gpu()?, module.kernel(name)?);
        let adapter = &*gpu.adapter;
        let (interface, entry) = (&module.interface, module.entry_point(own));
        let mut layout = Layout::new(&interface.reflection, own);
        adapter.check_module(module)?;
        check_layout(gpu, &layout)?;
        check_modes(adapter, module, entry)?;

        let uses_sub_groups =
            interface.capabilities.contains(&(Capability::GroupNonUniform as u32));
        let (mut words, mut loop_watch) = (module.words.to_vec(), None);
        if options.is_adapted {
            words = adapter.with_float_controls(module, name)?;
            if adapter.misreads_sign_extensions {
                words = adapt::with_hidden_sign_extensions(&words)?;
            }
            if adapter.miscounts_barriers {
                words = adapt::without_miscounted_barriers(adapter, &words)?;
            }
            if (uses_sub_groups || own.required_subgroup_size.is_some())
                && adapter.support.reconverges_maximally
            {
                words = adapt::with_maximal_reconvergence(&words, entry)?;
            }
            if adapter.cuts_loops_short
                && let Some((watched, binding)) =
                    adapt::with_loop_watch(adapter, &Module::new(&words)?, own, &layout)?
            {
                layout.add_descriptor(binding, DescriptorKind::StorageBuffer);
                (words, loop_watch) = (watched, Some(binding));
            }
        }
        if adapter.support.has_only_older_fma
            && interface.capabilities.contains(&(Capability::FMAKHR as u32))
        {
            words = adapt::with_older_fma(&words)?;
        }
        if !adapter.support.non_semantic_info {
            words = adapt::without_non_semantic(&words)?;
        }

        let set_layouts = (0..layout.set_count() as u32).map(|set| set_layout(gpu, &layout, set));
        let set_layouts = set_layouts.collect::<Result<Vec<_>>>()?;
        let constants =
            interface.reflection.constant_data.iter().map(|it| self.buffer_with(&it.bytes));
        let kernel = LoadedKernel {
            words,
            entry_point: CString::new(own.name.as_str())
                .map_err(|_| Error::Malformed("a kernel's name holds a zero byte".to_owned()))?,
            own: own.clone(),
            shared: Reflection { kernels: Vec::new(), ..interface.reflection.clone() },
            image_types: interface.images_of(&own.name),
            sampling: interface.sampling_of(&own.name),
            local_bytes: interface.demands.local_bytes(entry),
            measures_bytes: interface.demands.measures_bytes,
            uses_sub_groups,
            is_told_of_regions: options.takes_regions,
            loop_watch,
            constants: constants.collect::<Result<_>>()?,
            printf_buffer: OnceLock::new(),
            pipelines: Mutex::default(),
            pipeline_layout: pipeline_layout(
                gpu,
                &set_layouts,
                layout.push_constant_size() as u32,
            )?,
            set_layouts,
            layout,
            gpu: gpu.clone(),
        };
        validation::checked(Ok(Kernel(Arc::new(kernel))))
    }

    /// The module's program-scope variables with their first values, for [`Device::launch`].
    pub fn variables(&self, kernel: &Kernel) -> Result<Vec<Buffer>> {
        kernel.0.shared.variable_data.iter().map(|data| self.buffer_with(&data.bytes)).collect()
    }
}

impl Kernel {
    pub fn has_variables(&self) -> bool {
        !self.0.shared.variable_data.is_empty()
    }
}

impl LoadedKernel {
    pub(crate) fn takes_regions(&self) -> bool {
        self.is_told_of_regions || range::shows_regions(&self.shared)
    }
}

fn check_modes(adapter: &PhysicalDevice, module: &Module, entry: u32) -> Result<()> {
    let modes = module.interface.demands.modes_of(entry);
    match modes.into_iter().find(|&(mode, bits)| adapter.support.float_controls.lacks(mode, bits)) {
        Some((mode, bits)) => {
            Err(adapter.description.unsupported(format_args!("{mode:?} for {bits} bits")))
        }
        None => Ok(()),
    }
}

fn check_layout(gpu: &Gpu, layout: &Layout) -> Result<()> {
    use DescriptorKind as D;
    let (adapter, limits) = (&gpu.adapter, &gpu.adapter.description.limits);
    let descriptors = layout.descriptors.len() as u64;
    #[rustfmt::skip]
    let counts = [
        ("bytes of push constants", layout.push_constant_size(), limits.max_push_constants_size),
        ("descriptor sets", layout.set_count(), limits.max_bound_descriptor_sets),
        ("buffers and images", descriptors - layout.count(&[D::Sampler]), limits.max_per_stage_resources),
        ("storage buffers", layout.count(&[D::StorageBuffer]), limits.max_per_stage_descriptor_storage_buffers),
        ("uniform buffers", layout.count(&[D::UniformBuffer]), limits.max_per_stage_descriptor_uniform_buffers),
        ("samplers", layout.count(&[D::Sampler]), limits.max_per_stage_descriptor_samplers),
        ("read-only images", layout.count(&[D::SampledImage, D::UniformTexelBuffer]), limits.max_per_stage_descriptor_sampled_images),
        ("writable images", layout.count(&[D::StorageImage, D::StorageTexelBuffer]), limits.max_per_stage_descriptor_storage_images),
        // One is left for the watch on loops.
        ("descriptors", descriptors, batch::DESCRIPTORS_IN_POOL - 1),
    ];
    for (what, needed, limit) in counts {
        adapter.description.check_limit(what, needed, limit)?;
    }
    for (block, &size) in &layout.blocks {
        let limit = match block {
            Block::Uniform(_) => limits.max_uniform_buffer_range,
            _ => limits.max_storage_buffer_range,
        };
        adapter.description.check_limit("bytes of arguments", size, limit)?;
    }
    Ok(())
}

fn set_layout(gpu: &Arc<Gpu>, layout: &Layout, set: u32) -> Result<Owned<vk::DescriptorSetLayout>> {
    let in_set = layout.descriptors.iter().filter(|(binding, _)| binding.set == set);
    let describe = |(binding, &kind): (&Binding, _)| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(binding.binding)
            .descriptor_type(descriptor_type(kind))
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
    };
    let bindings: Vec<_> = in_set.map(describe).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: the bindings are distinct and within the device's limits, and launches hold the kernel.
    unsafe {
        let raw =
            gpu.raw.create_descriptor_set_layout(&info, None).to("lay out a descriptor set")?;
        Ok(Owned::new(gpu, raw, ash::Device::destroy_descriptor_set_layout))
    }
}

fn pipeline_layout(
    gpu: &Arc<Gpu>,
    sets: &[Owned<vk::DescriptorSetLayout>],
    pushed_bytes: u32,
) -> Result<Owned<vk::PipelineLayout>> {
    let range = vk::PushConstantRange::default()
        .stage_flags(vk::ShaderStageFlags::COMPUTE)
        .size(pushed_bytes);
    let ranges = (pushed_bytes > 0).then_some(range);
    let sets: Vec<_> = sets.iter().map(|set| set.raw).collect();
    let info = vk::PipelineLayoutCreateInfo::default()
        .set_layouts(&sets)
        .push_constant_ranges(ranges.as_slice());
    // SAFETY: the sets and the range are within the device's limits, and launches hold the kernel.
    unsafe {
        let raw = gpu.raw.create_pipeline_layout(&info, None).to("lay out a pipeline")?;
        Ok(Owned::new(gpu, raw, ash::Device::destroy_pipeline_layout))
    }
}

pub(crate) fn descriptor_type(kind: DescriptorKind) -> vk::DescriptorType {
    match kind {
        DescriptorKind::StorageBuffer => vk::DescriptorType::STORAGE_BUFFER,
        DescriptorKind::UniformBuffer => vk::DescriptorType::UNIFORM_BUFFER,
        DescriptorKind::SampledImage => vk::DescriptorType::SAMPLED_IMAGE,
        DescriptorKind::StorageImage => vk::DescriptorType::STORAGE_IMAGE,
        DescriptorKind::Sampler => vk::DescriptorType::SAMPLER,
        DescriptorKind::StorageTexelBuffer => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        DescriptorKind::UniformTexelBuffer => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
    }
}
