//! Puts a shader's inputs on the device.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ash::vk::{self, DescriptorType};
use querk_interface::reflection::Binding;
use querk_run::{Device, Image};
use querk_runtime::Buffer;

use super::objects::Objects;
use super::{Descriptor, ShaderInputs};

/// A shader's inputs, on the device.
pub(super) struct BoundInputs {
    pub(super) layout: vk::PipelineLayout,
    stage: vk::ShaderStageFlags,
    sets: Vec<vk::DescriptorSet>,
    pub(super) buffers: BTreeMap<Binding, Buffer>,
    images: Vec<querk_runtime::Image>,
    push_constants: Vec<u8>,
}

impl BoundInputs {
    pub(super) fn new(
        objects: &mut Objects,
        device: &Device,
        inputs: &ShaderInputs,
        stage: vk::ShaderStageFlags,
    ) -> Result<BoundInputs> {
        let raw = objects.device.raw();
        let set_count = inputs.descriptors.last_key_value().map_or(0, |(last, _)| last.set + 1);
        let (mut set_layouts, mut sizes, mut sets) = (Vec::new(), Vec::new(), Vec::new());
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
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the bindings are distinct, and the validation layer checks the device's limits.
            set_layouts.push(unsafe {
                objects.own(
                    raw.create_descriptor_set_layout(&info, None),
                    ash::Device::destroy_descriptor_set_layout,
                )?
            });
        }
        let push_constants = inputs.push_constants.clone();
        let range =
            vk::PushConstantRange::default().stage_flags(stage).size(push_constants.len() as u32);
        let ranges = (range.size > 0).then_some(range);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(ranges.as_slice());
        // SAFETY: as above. The pool has room for exactly these sets, and frees them.
        let layout = unsafe {
            if set_count > 0 {
                let info =
                    vk::DescriptorPoolCreateInfo::default().max_sets(set_count).pool_sizes(&sizes);
                let pool = objects.own(
                    raw.create_descriptor_pool(&info, None),
                    ash::Device::destroy_descriptor_pool,
                )?;
                let info = vk::DescriptorSetAllocateInfo::default()
                    .descriptor_pool(pool)
                    .set_layouts(&set_layouts);
                sets = raw.allocate_descriptor_sets(&info)?;
            }
            objects.own(
                raw.create_pipeline_layout(&info, None),
                ash::Device::destroy_pipeline_layout,
            )?
        };
        let mut bound = BoundInputs {
            layout,
            stage,
            sets,
            buffers: BTreeMap::new(),
            images: Vec::new(),
            push_constants,
        };
        for (&at, (descriptor, count)) in &inputs.descriptors {
            bound.fill(device, at, descriptor, *count as usize)?;
        }
        Ok(bound)
    }

    fn fill(
        &mut self,
        device: &Device,
        at: Binding,
        descriptor: &Descriptor,
        count: usize,
    ) -> Result<()> {
        let runtime = device.runtime();
        let mut buffer_info = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
        let mut image_info =
            vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        match descriptor {
            Descriptor::UniformBuffer(bytes) | Descriptor::StorageBuffer(bytes) => {
                buffer_info.buffer =
                    self.buffers.entry(at).or_insert(runtime.buffer_with(bytes)?).raw();
            }
            Descriptor::Texture(image) => image_info.image_view = self.texture(device, image)?,
            Descriptor::Sampler(sampler) => {
                image_info.sampler = runtime.raw_sampler(*sampler, false)?
            }
            Descriptor::TextureWithSampler(image, sampler) => {
                image_info.image_view = self.texture(device, image)?;
                image_info.sampler =
                    runtime.raw_sampler(*sampler, image.channel_type.is_integer())?;
            }
        }
        let (buffers, images) = (vec![buffer_info; count], vec![image_info; count]);
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.sets[at.set as usize])
            .dst_binding(at.binding)
            .descriptor_type(descriptor_type(descriptor))
            .buffer_info(&buffers)
            .image_info(&images);
        // SAFETY: the set is not in use yet, and the driver reads only the list of the right type.
        unsafe { runtime.raw().update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn texture(&mut self, device: &Device, image: &Image) -> Result<vk::ImageView> {
        self.images
            .push_mut(device.image(image)?)
            .raw_view()
            .context("a texture cannot be in a buffer")
    }

    /// # Safety
    ///
    /// `commands` must be in the recording state.
    pub(super) unsafe fn record(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        point: vk::PipelineBindPoint,
    ) {
        // SAFETY: the sets and the push constants were made for this layout.
        unsafe {
            if !self.sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &self.sets, &[]);
            }
            if !self.push_constants.is_empty() {
                device.cmd_push_constants(
                    commands,
                    self.layout,
                    self.stage,
                    0,
                    &self.push_constants,
                );
            }
        }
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
