//! Records one launch, submits it and waits for it.

use std::sync::PoisonError;

use ash::vk::{self, AccessFlags as Access, ImageLayout, PipelineStageFlags as Stage};
use querk_interface::reflection::DescriptorKind;

use super::DriverResult;
use super::bind::{Bound, Resource};
use super::image::{ALL_LAYERS, DeviceImage};
use super::pipeline::{ComputePipeline, descriptor_type};
use super::scope::ObjectScope;
use super::stopwatch::Stopwatch;
use super::validation::checked;
use crate::Result;

/// One region of a launch.
pub(super) struct RegionDispatch {
    pub(super) pipeline: ComputePipeline,
    pub(super) push_constants: Vec<u8>,
    pub(super) groups: [u32; 3],
}

impl ObjectScope<'_> {
    /// The pipelines' layouts must be alike. A `stopwatch` is started before the first dispatch and
    /// stopped after the last.
    pub(super) fn record(
        &mut self,
        dispatches: &[RegionDispatch],
        bound: &Bound,
        stopwatch: Option<Stopwatch>,
    ) -> Result<vk::CommandBuffer> {
        let device = &self.device.raw;
        let limits = self.device.limits.max_compute_work_group_count;
        for (count, limit) in dispatches.iter().flat_map(|it| it.groups.into_iter().zip(limits)) {
            self.device.check_limit("work-groups along one axis", count.into(), limit)?;
        }
        let sets = self.descriptor_sets(&dispatches[0].pipeline, bound)?;
        let commands = self.begin_commands()?;
        let (compute, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
        // SAFETY: the commands are being recorded, and all that they name is in this scope.
        unsafe {
            for image in &bound.images {
                upload(device, commands, image);
            }
            barrier(device, commands, Stage::ALL_COMMANDS);
            if let Some(stopwatch) = stopwatch {
                stopwatch.start(device, commands);
            }
            for RegionDispatch { pipeline, push_constants, groups: [x, y, z] } in dispatches {
                let layout = pipeline.raw_layout;
                device.cmd_bind_pipeline(commands, compute, pipeline.raw);
                if !sets.is_empty() {
                    device.cmd_bind_descriptor_sets(commands, compute, layout, 0, &sets, &[]);
                }
                if !push_constants.is_empty() {
                    device.cmd_push_constants(commands, layout, stage, 0, push_constants);
                }
                device.cmd_dispatch(commands, *x, *y, *z);
            }
            if let Some(stopwatch) = stopwatch {
                stopwatch.stop(device, commands);
            }
            barrier(device, commands, Stage::ALL_COMMANDS);
            for image in &bound.images {
                download(device, commands, image);
            }
            barrier(device, commands, Stage::HOST);
            device.end_command_buffer(commands).to("record commands")?;
        }
        Ok(commands)
    }

    fn descriptor_sets(
        &mut self,
        pipeline: &ComputePipeline,
        bound: &Bound,
    ) -> Result<Vec<vk::DescriptorSet>> {
        let descriptors = &pipeline.layout.descriptors;
        let one = |&kind| vk::DescriptorPoolSize { ty: descriptor_type(kind), descriptor_count: 1 };
        let sizes: Vec<_> = descriptors.values().map(one).collect();
        let sets = self.allocate_sets(&pipeline.set_layouts, &sizes)?;
        for (binding, &kind) in descriptors {
            let set = sets[binding.set as usize];
            self.write_descriptor(set, binding.binding, kind, bound.descriptors[binding])?;
        }
        Ok(sets)
    }

    /// `sizes` counts the layouts' descriptors.
    pub(super) fn allocate_sets(
        &mut self,
        layouts: &[vk::DescriptorSetLayout],
        sizes: &[vk::DescriptorPoolSize],
    ) -> Result<Vec<vk::DescriptorSet>> {
        if layouts.is_empty() {
            return Ok(Vec::new());
        }
        let device = &self.device.raw;
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(layouts.len() as u32)
            .pool_sizes(sizes);
        // SAFETY: the pool has room for exactly these sets, and frees them when it is destroyed.
        unsafe {
            let pool = device.create_descriptor_pool(&info, None);
            let pool =
                self.own(pool, ash::Device::destroy_descriptor_pool, "create descriptors")?;
            let info =
                vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
            device.allocate_descriptor_sets(&info).to("allocate descriptors")
        }
    }

    fn write_descriptor(
        &self,
        set: vk::DescriptorSet,
        binding: u32,
        kind: DescriptorKind,
        resource: Resource,
    ) -> Result<()> {
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding)
            .descriptor_type(descriptor_type(kind));
        // SAFETY: the set is not in use yet, and the resource is of the descriptor's kind.
        let update = |write: vk::WriteDescriptorSet| unsafe {
            self.device.raw.update_descriptor_sets(&[write], &[]);
        };
        let image_info = vk::DescriptorImageInfo::default().image_layout(ImageLayout::GENERAL);
        match resource {
            Resource::Buffer(buffer) => {
                let limit = match kind {
                    DescriptorKind::UniformBuffer => self.device.limits.max_uniform_buffer_range,
                    _ => self.device.limits.max_storage_buffer_range,
                };
                let range = buffer.size as u64;
                self.device.check_limit(&format!("bytes in a {kind}"), range, limit)?;
                let info = vk::DescriptorBufferInfo { buffer: buffer.raw, offset: 0, range };
                update(write.buffer_info(&[info]));
            }
            Resource::Null(stand_in) => {
                let (buffer, range) =
                    stand_in.map_or((vk::Buffer::null(), vk::WHOLE_SIZE), |it| (it.raw, 1));
                update(write.buffer_info(&[vk::DescriptorBufferInfo { buffer, offset: 0, range }]));
            }
            Resource::TexelBuffer(view) => update(write.texel_buffer_view(&[view])),
            Resource::Image(view) => update(write.image_info(&[image_info.image_view(view)])),
            Resource::Sampler(sampler) => update(write.image_info(&[image_info.sampler(sampler)])),
        }
        Ok(())
    }

    pub(super) fn begin_commands(&mut self) -> Result<vk::CommandBuffer> {
        let device = &self.device.raw;
        let info =
            vk::CommandPoolCreateInfo::default().queue_family_index(self.device.queue_family);
        // SAFETY: the pool is this launch's alone, and frees its buffer when it is destroyed.
        unsafe {
            let pool = device.create_command_pool(&info, None);
            let pool =
                self.own(pool, ash::Device::destroy_command_pool, "create a command pool")?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info).to("allocate commands")?[0];
            let info = vk::CommandBufferBeginInfo::default();
            device.begin_command_buffer(commands, &info).to("record commands")?;
            Ok(commands)
        }
    }

    pub(super) fn submit_and_wait(&mut self, commands: vk::CommandBuffer) -> Result<()> {
        let device = self.device;
        // The layer has left out any command that it objects to.
        checked(Ok(()))?;
        let commands = [commands];
        let submit = vk::SubmitInfo::default().command_buffers(&commands);
        let queue = device.queue.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the lock makes the queue ours until the work is done.
        unsafe {
            device.raw.queue_submit(*queue, &[submit], vk::Fence::null()).to("start the kernel")?;
            checked(device.raw.queue_wait_idle(*queue).to("finish the kernel"))
        }
    }
}

/// Fills an image from its staging buffer, and leaves it in the general layout.
///
/// # Safety
///
/// `commands` must be in the recording state.
pub(super) unsafe fn upload(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    image: &DeviceImage,
) {
    let (DeviceImage { raw, staging, whole, .. }, layout) =
        (*image, ImageLayout::TRANSFER_DST_OPTIMAL);
    // SAFETY: the staging buffer holds all of the image's texels.
    unsafe {
        change_layout(device, commands, raw, ImageLayout::UNDEFINED, layout);
        device.cmd_copy_buffer_to_image(commands, staging.raw, raw, layout, &[whole]);
        change_layout(device, commands, raw, layout, ImageLayout::GENERAL);
    }
}

/// The other way round. The image must be uploaded again before its next use.
///
/// # Safety
///
/// `commands` must be in the recording state, and the image in the general layout.
pub(super) unsafe fn download(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    image: &DeviceImage,
) {
    let (DeviceImage { raw, staging, whole, .. }, layout) =
        (*image, ImageLayout::TRANSFER_SRC_OPTIMAL);
    // SAFETY: the staging buffer has room for all of the image's texels.
    unsafe {
        change_layout(device, commands, raw, ImageLayout::GENERAL, layout);
        device.cmd_copy_image_to_buffer(commands, raw, layout, staging.raw, &[whole]);
    }
}

/// # Safety
///
/// `commands` must be in the recording state.
unsafe fn change_layout(
    device: &ash::Device,
    commands: vk::CommandBuffer,
    image: vk::Image,
    old: ImageLayout,
    new: ImageLayout,
) {
    let transition = vk::ImageMemoryBarrier::default()
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)
        .old_layout(old)
        .new_layout(new)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .image(image)
        .subresource_range(ALL_LAYERS);
    let (all, flags) = (Stage::ALL_COMMANDS, vk::DependencyFlags::empty());
    // SAFETY: these stages and accesses are valid on every queue.
    unsafe { device.cmd_pipeline_barrier(commands, all, all, flags, &[], &[], &[transition]) }
}

/// Makes every earlier write visible to `reader`.
///
/// # Safety
///
/// `commands` must be in the recording state.
pub(super) unsafe fn barrier(device: &ash::Device, commands: vk::CommandBuffer, reader: Stage) {
    let memory = vk::MemoryBarrier::default()
        .src_access_mask(Access::MEMORY_WRITE)
        .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE);
    let flags = vk::DependencyFlags::empty();
    // SAFETY: these stages and accesses are valid on every queue.
    unsafe {
        device.cmd_pipeline_barrier(
            commands,
            Stage::ALL_COMMANDS,
            reader,
            flags,
            &[memory],
            &[],
            &[],
        );
    }
}
