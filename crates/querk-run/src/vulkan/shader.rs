//! Binds a shader's inputs, and runs a compute shader.

use std::collections::BTreeMap;

use ash::vk::{self, DescriptorType, ImageLayout, PipelineStageFlags as Stage};
use querk_interface::reflection::{Binding, DescriptorKind};

use super::buffer::MappedBuffer;
use super::dispatch::{barrier, upload};
use super::image::DeviceImage;
use super::scope::ObjectScope;
use super::{Device, DriverResult};
use crate::{Descriptor, Image, Result, ShaderInputs};

/// A shader's inputs, on the device.
pub(super) struct BoundInputs<'a> {
    pub(super) layout: vk::PipelineLayout,
    stage: vk::ShaderStageFlags,
    sets: Vec<vk::DescriptorSet>,
    buffers: BTreeMap<Binding, MappedBuffer>,
    images: Vec<DeviceImage>,
    push_constants: &'a [u8],
}

/// Owns what a `vk::SpecializationInfo` points at.
pub(super) struct SpecializationData {
    entries: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
}

impl SpecializationData {
    pub(super) fn new(constants: &BTreeMap<u32, u32>) -> Self {
        let entry =
            |(&constant_id, offset)| vk::SpecializationMapEntry { constant_id, offset, size: 4 };
        Self {
            entries: constants.keys().zip((0..).step_by(4)).map(entry).collect(),
            values: constants.values().flat_map(|value| value.to_ne_bytes()).collect(),
        }
    }

    pub(super) fn info(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default().map_entries(&self.entries).data(&self.values)
    }
}

impl Device {
    /// Runs a compute shader, and returns what its storage buffers then hold.
    pub fn run_shader(
        &self,
        words: &[u32],
        inputs: &ShaderInputs,
        groups: u32,
    ) -> Result<BTreeMap<Binding, Vec<u8>>> {
        let limit = self.limits.max_compute_work_group_count[0];
        self.check_limit("work-groups along one axis", groups.into(), limit)?;
        let mut scope = ObjectScope::new(self);
        let bound = scope.bind_inputs(inputs, vk::ShaderStageFlags::COMPUTE)?;
        let specialization = SpecializationData::new(&inputs.constants);
        let pipeline =
            scope.compute_pipeline(words, c"main", &specialization, None, bound.layout)?;
        let commands = scope.begin_commands()?;
        let compute = vk::PipelineBindPoint::COMPUTE;
        // SAFETY: the commands are being recorded, and all that they name is in the scope.
        unsafe {
            bound.record(&self.raw, commands, compute);
            self.raw.cmd_bind_pipeline(commands, compute, pipeline);
            self.raw.cmd_dispatch(commands, groups, 1, 1);
            barrier(&self.raw, commands, Stage::HOST);
            self.raw.end_command_buffer(commands).to("record commands")?;
        }
        scope.submit_and_wait(commands)?;

        let mut results = BTreeMap::new();
        for (binding, (descriptor, _)) in &inputs.descriptors {
            if let Descriptor::StorageBuffer(before) = descriptor {
                let mut after = vec![0; before.len()];
                scope.read(bound.buffers[binding], &mut after);
                results.insert(*binding, after);
            }
        }
        Ok(results)
    }
}

impl BoundInputs<'_> {
    /// # Safety
    ///
    /// `commands` must be in the recording state, outside any render pass.
    pub(super) unsafe fn record(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
    ) {
        // SAFETY: the sets and the push constants were made for this layout.
        unsafe {
            for image in &self.images {
                upload(device, commands, image);
            }
            barrier(device, commands, Stage::ALL_COMMANDS);
            if !self.sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &self.sets, &[]);
            }
            if !self.push_constants.is_empty() {
                device.cmd_push_constants(
                    commands,
                    self.layout,
                    self.stage,
                    0,
                    self.push_constants,
                );
            }
        }
    }
}

impl ObjectScope<'_> {
    pub(super) fn bind_inputs<'a>(
        &mut self,
        inputs: &'a ShaderInputs,
        stage: vk::ShaderStageFlags,
    ) -> Result<BoundInputs<'a>> {
        self.device.check_inputs(inputs)?;
        let set_count = inputs.descriptors.last_key_value().map_or(0, |(last, _)| last.set + 1);
        let mut set_layouts = Vec::new();
        let mut sizes = Vec::new();
        for set in 0..set_count {
            let mut bindings = Vec::new();
            for (at, (descriptor, count)) in inputs.descriptors.iter().filter(|it| it.0.set == set)
            {
                let ty = descriptor_type(descriptor);
                sizes.push(vk::DescriptorPoolSize { ty, descriptor_count: *count });
                bindings.push(
                    vk::DescriptorSetLayoutBinding::default()
                        .binding(at.binding)
                        .descriptor_type(ty)
                        .descriptor_count(*count)
                        .stage_flags(stage),
                );
            }
            set_layouts.push(self.set_layout_of(&bindings)?);
        }
        let push_constants = inputs.push_constants.as_slice();
        let mut bound = BoundInputs {
            layout: self.pipeline_layout(&set_layouts, stage, push_constants.len() as u32)?,
            stage,
            sets: self.allocate_sets(&set_layouts, &sizes)?,
            buffers: BTreeMap::new(),
            images: Vec::new(),
            push_constants,
        };
        for (&at, (descriptor, count)) in &inputs.descriptors {
            self.fill_binding(&mut bound, at, descriptor, *count as usize)?;
        }
        Ok(bound)
    }

    fn fill_binding(
        &mut self,
        bound: &mut BoundInputs,
        at: Binding,
        descriptor: &Descriptor,
        count: usize,
    ) -> Result<()> {
        let mut buffer_info = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
        let mut image_info = vk::DescriptorImageInfo::default().image_layout(ImageLayout::GENERAL);
        match descriptor {
            Descriptor::UniformBuffer(bytes) | Descriptor::StorageBuffer(bytes) => {
                let buffer = self.buffer(bytes)?;
                bound.buffers.insert(at, buffer);
                buffer_info.buffer = buffer.raw;
            }
            Descriptor::Texture(image) => image_info.image_view = self.texture(bound, image)?,
            Descriptor::Sampler(sampler) => image_info.sampler = self.sampler(*sampler)?,
            Descriptor::TextureWithSampler(image, sampler) => {
                image_info.image_view = self.texture(bound, image)?;
                image_info.sampler = self.sampler(*sampler)?;
            }
        }
        let (buffers, images) = (vec![buffer_info; count], vec![image_info; count]);
        let write = vk::WriteDescriptorSet::default()
            .dst_set(bound.sets[at.set as usize])
            .dst_binding(at.binding)
            .descriptor_type(descriptor_type(descriptor))
            .buffer_info(&buffers)
            .image_info(&images);
        // SAFETY: the set is not in use yet, and the driver reads only the list of the right type.
        unsafe { self.device.raw.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn texture(&mut self, bound: &mut BoundInputs, image: &Image) -> Result<vk::ImageView> {
        assert_eq!(image.bytes.len() as u128, image.byte_count(), "a texture has all its texels");
        let staging = self.buffer(&image.bytes)?;
        let image = self.image(image, staging, &[DescriptorKind::SampledImage])?;
        bound.images.push(image);
        Ok(image.view)
    }
}

impl Device {
    fn check_inputs(&self, inputs: &ShaderInputs) -> Result<()> {
        let limits = &self.limits;
        let pushed = inputs.push_constants.len() as u64;
        self.check_limit("bytes of push constants", pushed, limits.max_push_constants_size)?;
        let mut resources = 0;
        for (at, (descriptor, count)) in &inputs.descriptors {
            let sets = u64::from(at.set) + 1;
            self.check_limit("descriptor sets", sets, limits.max_bound_descriptor_sets)?;
            if let Descriptor::UniformBuffer(bytes) = descriptor {
                let limit = limits.max_uniform_buffer_range;
                self.check_limit("bytes in a uniform buffer", bytes.len() as u64, limit)?;
            }
            resources += u64::from(*count);
        }
        self.check_limit("descriptors", resources, limits.max_per_stage_resources)
    }
}

fn descriptor_type(descriptor: &Descriptor) -> DescriptorType {
    match descriptor {
        Descriptor::UniformBuffer(_) => DescriptorType::UNIFORM_BUFFER,
        Descriptor::StorageBuffer(_) => DescriptorType::STORAGE_BUFFER,
        Descriptor::Texture(_) => DescriptorType::SAMPLED_IMAGE,
        Descriptor::Sampler(_) => DescriptorType::SAMPLER,
        Descriptor::TextureWithSampler(..) => DescriptorType::COMBINED_IMAGE_SAMPLER,
    }
}
