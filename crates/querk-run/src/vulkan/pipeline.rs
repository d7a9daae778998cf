//! A kernel's pipeline, specialized for one launch.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};

use ash::vk;
use querk_interface::reflection::{ArgumentKind, Block, DescriptorKind, KernelReflection};

use super::Device;
use super::features::Support;
use super::scope::ObjectScope;
use super::shader::SpecializationData;
use crate::layout::Layout;
use crate::range::Grid;
use crate::{Arg, Module, Result, RunError};

pub(super) struct ComputePipeline {
    pub(super) raw: vk::Pipeline,
    pub(super) raw_layout: vk::PipelineLayout,
    pub(super) set_layouts: Vec<vk::DescriptorSetLayout>,
    pub(super) layout: Layout,
}

impl ObjectScope<'_> {
    /// A `local` parameter that has no argument gets one element.
    pub(super) fn pipeline(
        &mut self,
        module: &Module,
        kernel: &KernelReflection,
        grid: &Grid,
        args: &[Arg],
    ) -> Result<ComputePipeline> {
        let layout = Layout::new(module.reflection(), kernel);
        self.device.check_module(module)?;
        self.device.check_layout(&layout)?;
        self.device.check_grid(grid)?;
        self.device.check_modes(module, kernel)?;
        let constants = self.device.spec_constants(module, kernel, grid, args)?;

        let set_layouts = (0..layout.set_count() as u32).map(|set| self.set_layout(&layout, set));
        let set_layouts = set_layouts.collect::<Result<Vec<_>>>()?;
        let pushed = layout.push_constant_size() as u32;
        let raw_layout =
            self.pipeline_layout(&set_layouts, vk::ShaderStageFlags::COMPUTE, pushed)?;

        let name = CString::new(kernel.name.as_str())
            .map_err(|_| RunError::Malformed("a kernel's name holds a zero byte".to_owned()))?;
        let specialization = SpecializationData::new(&constants);
        let lanes = self.device.subgroup_size_for(kernel, grid)?;
        let words = self.device.with_image_formats(module, kernel, args)?;
        let raw = self.compute_pipeline(&words, &name, &specialization, lanes, raw_layout)?;
        Ok(ComputePipeline { raw, raw_layout, set_layouts, layout })
    }

    pub(super) fn compute_pipeline(
        &mut self,
        words: &[u32],
        entry_point: &CStr,
        specialization: &SpecializationData,
        subgroup_size: Option<u32>,
        layout: vk::PipelineLayout,
    ) -> Result<vk::Pipeline> {
        let specialization = specialization.info();
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(self.shader(words)?)
            .name(entry_point)
            .specialization_info(&specialization);
        if let Some(size) = subgroup_size {
            required.required_subgroup_size = size;
            stage = stage.push_next(&mut required);
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        let device = &self.device.raw;
        // SAFETY: the layout is the module's own.
        unsafe {
            let created = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let created = created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code);
            self.own(created, ash::Device::destroy_pipeline, "create a pipeline")
        }
    }

    pub(super) fn shader(&mut self, words: &[u32]) -> Result<vk::ShaderModule> {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the module is valid, and the device has its capabilities.
        unsafe {
            let shader = self.device.raw.create_shader_module(&info, None);
            self.own(shader, ash::Device::destroy_shader_module, "load the module")
        }
    }

    fn set_layout(&mut self, layout: &Layout, set: u32) -> Result<vk::DescriptorSetLayout> {
        let in_set = layout.descriptors.iter().filter(|(binding, _)| binding.set == set);
        let bindings: Vec<_> = in_set
            .map(|(binding, &kind)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(binding.binding)
                    .descriptor_type(descriptor_type(kind))
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            })
            .collect();
        self.set_layout_of(&bindings)
    }

    pub(super) fn set_layout_of(
        &mut self,
        bindings: &[vk::DescriptorSetLayoutBinding],
    ) -> Result<vk::DescriptorSetLayout> {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
        // SAFETY: the bindings are distinct and within the device's limits.
        unsafe {
            let raw = self.device.raw.create_descriptor_set_layout(&info, None);
            self.own(raw, ash::Device::destroy_descriptor_set_layout, "lay out a descriptor set")
        }
    }

    pub(super) fn pipeline_layout(
        &mut self,
        set_layouts: &[vk::DescriptorSetLayout],
        stage: vk::ShaderStageFlags,
        push_constant_size: u32,
    ) -> Result<vk::PipelineLayout> {
        let range = vk::PushConstantRange::default().stage_flags(stage).size(push_constant_size);
        let ranges = (push_constant_size > 0).then_some(range);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(set_layouts)
            .push_constant_ranges(ranges.as_slice());
        // SAFETY: the sets and the range are within the device's limits.
        unsafe {
            let raw = self.device.raw.create_pipeline_layout(&info, None);
            self.own(raw, ash::Device::destroy_pipeline_layout, "lay out a pipeline")
        }
    }
}

impl Device {
    /// The size that the kernel's pipeline must ask for.
    fn subgroup_size_for(&self, kernel: &KernelReflection, grid: &Grid) -> Result<Option<u32>> {
        let Support { subgroup_size: own, ref subgroup_sizes, max_subgroups, .. } = self.support;
        match (kernel.required_subgroup_size, subgroup_sizes) {
            (Some(size), Some(sizes)) if sizes.contains(&size) && size.is_power_of_two() => {
                let groups = grid.group_items().div_ceil(size.into());
                self.check_limit("sub-groups in a work-group", groups, max_subgroups)?;
                Ok(Some(size))
            }
            (Some(size), _) if size != own => Err(self.unsupported(format_args!(
                "sub-groups of {size} lanes, which `{}` requires: its own have {own}; for the warps \
                 of HIP, compile with `--warp-size {own}`",
                kernel.name
            ))),
            _ => Ok(None),
        }
    }

    fn check_modes(&self, module: &Module, kernel: &KernelReflection) -> Result<()> {
        let modes = module.interface.demands.modes_of(module.entry_point(kernel));
        match modes.into_iter().find(|&(mode, bits)| self.support.float_controls.lacks(mode, bits))
        {
            Some((mode, bits)) => Err(self.unsupported(format_args!("{mode:?} for {bits} bits"))),
            None => Ok(()),
        }
    }

    fn check_layout(&self, layout: &Layout) -> Result<()> {
        use DescriptorKind as D;
        let limits = &self.limits;
        let pushed = layout.push_constant_size();
        self.check_limit("bytes of push constants", pushed, limits.max_push_constants_size)?;
        self.check_limit("descriptor sets", layout.set_count(), limits.max_bound_descriptor_sets)?;
        let resources = layout.descriptors.len() as u64 - layout.count(&[D::Sampler]);
        self.check_limit("buffers and images", resources, limits.max_per_stage_resources)?;
        #[rustfmt::skip]
        let groups: [(&str, &[D], u32); _] = [
            ("storage buffers", &[D::StorageBuffer], limits.max_per_stage_descriptor_storage_buffers),
            ("uniform buffers", &[D::UniformBuffer], limits.max_per_stage_descriptor_uniform_buffers),
            ("samplers", &[D::Sampler], limits.max_per_stage_descriptor_samplers),
            ("read-only images", &[D::SampledImage, D::UniformTexelBuffer], limits.max_per_stage_descriptor_sampled_images),
            ("writable images", &[D::StorageImage, D::StorageTexelBuffer], limits.max_per_stage_descriptor_storage_images),
        ];
        for (what, kinds, limit) in groups {
            self.check_limit(what, layout.count(kinds), limit)?;
        }
        for (block, &size) in &layout.blocks {
            let limit = match block {
                Block::Uniform(_) => limits.max_uniform_buffer_range,
                _ => limits.max_storage_buffer_range,
            };
            self.check_limit("bytes of arguments", size, limit)?;
        }
        Ok(())
    }

    fn check_grid(&self, grid: &Grid) -> Result<()> {
        let limits = &self.limits;
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let what = format!("work-items along {name} in a group");
            let limit = limits.max_compute_work_group_size[axis];
            self.check_limit(&what, grid.local_size[axis].into(), limit)?;
        }
        let items = grid.group_items();
        self.check_limit("work-items in a group", items, limits.max_compute_work_group_invocations)
    }

    /// The value of each specialization constant, by id.
    fn spec_constants(
        &self,
        module: &Module,
        kernel: &KernelReflection,
        grid: &Grid,
        args: &[Arg],
    ) -> Result<BTreeMap<u32, u32>> {
        let ids = module.reflection().spec_constants;
        let mut constants = BTreeMap::new();
        constants.extend(ids.workgroup_size.into_iter().flatten().zip(grid.local_size));
        constants.extend(ids.global_offset.into_iter().flatten().zip(grid.global_offset));
        constants.extend(ids.work_dim.map(|id| (id, grid.dimensions)));
        let lanes = kernel.required_subgroup_size.unwrap_or(self.support.subgroup_size);
        constants.extend(ids.subgroup_max_size.map(|id| (id, lanes)));
        let mut local_bytes = module.interface.demands.local_bytes(module.entry_point(kernel));
        for argument in &kernel.arguments {
            if let ArgumentKind::Workgroup { spec_id, element_size } = argument.kind {
                let elements = match args.get(argument.ordinal as usize) {
                    Some(Arg::Local(bytes)) => bytes.div_ceil(element_size.max(1)),
                    _ => 1,
                };
                constants.insert(spec_id, elements);
                local_bytes =
                    local_bytes.saturating_add(u64::from(elements) * u64::from(element_size));
            }
        }
        let limit = self.limits.max_compute_shared_memory_size;
        self.check_limit("bytes of local memory", local_bytes, limit)?;
        Ok(constants)
    }
}

pub(super) fn descriptor_type(kind: DescriptorKind) -> vk::DescriptorType {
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
