//! Records a launch, and collects what it prints.

use ash::vk;
use querk_interface::reflection::{Binding, DescriptorKind};

use crate::adapt::LoopWatch;
use crate::batch::Batch;
use crate::command::Printer;
use crate::executor::VulkanExecutor;
use crate::image::Texels;
use crate::kernel::descriptor_type;
use crate::launch::{Resource, VulkanLaunch, fill};
use crate::layout::push_constant;
use crate::{Result, printf};

impl VulkanExecutor {
    /// Gives what must be checked when the launch has finished.
    pub(crate) fn launch(
        &mut self,
        mut launch: VulkanLaunch,
        printer: Printer,
    ) -> Result<Option<LoopWatch>> {
        let (kernel, watch) = (launch.kernel.0.clone(), launch.watch.take());
        let pipelines = launch.regions.iter().map(|(_, pipeline)| pipeline.wait());
        let pipelines: Vec<_> = pipelines.collect::<Result<_>>()?;
        let layouts: Vec<_> = kernel.set_layouts.iter().map(|it| it.raw).collect();
        let sets = match layouts.is_empty() {
            true => Vec::new(),
            false => self.batch()?.descriptor_sets(&layouts, launch.descriptors.len() as u32)?,
        };
        let (device, batch) = (&kernel.gpu.raw, self.batch()?);
        batch.begin_command()?;
        for (binding, kind, resource) in &launch.descriptors {
            write_descriptor(device, &sets, *binding, *kind, resource);
        }
        // SAFETY: the commands are being recorded, and the batch keeps the launch.
        unsafe { record(device, batch, &mut launch, &pipelines, &sets) };
        batch.kept.push(Box::new(launch));

        if let Some(buffer) = kernel.printf_buffer.get() {
            self.finish()?;
            // SAFETY: only the executor touches the buffer, and the device is idle.
            let records =
                unsafe { std::slice::from_raw_parts_mut(buffer.mapped(), buffer.size() as usize) };
            let printed = printf::decode(records, &kernel.shared.printf_infos);
            printf::clear(records);
            printer(printed?);
        }
        Ok(watch)
    }
}

/// # Safety
///
/// The batch must be recording, `pipelines` must be those of the launch's regions, and `sets` must
/// hold its descriptors.
unsafe fn record(
    device: &ash::Device,
    batch: &mut Batch,
    launch: &mut VulkanLaunch,
    pipelines: &[vk::Pipeline],
    sets: &[vk::DescriptorSet],
) {
    let VulkanLaunch { kernel, grid, regions, push_constants, .. } = launch;
    let (layout, limits) = (kernel.0.pipeline_layout.raw, &kernel.0.gpu.adapter.description.limits);
    let commands = batch.commands;
    let (compute, stage) = (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE);
    // SAFETY: as above. The pipelines have this layout, and each part is within the device's limits.
    unsafe {
        if !sets.is_empty() {
            device.cmd_bind_descriptor_sets(commands, compute, layout, 0, sets, &[]);
        }
        for ((region, _), &pipeline) in regions.iter().zip(pipelines) {
            if std::mem::replace(&mut batch.bound, pipeline) != pipeline {
                device.cmd_bind_pipeline(commands, compute, pipeline);
            }
            for part in region.split(limits.max_compute_work_group_count) {
                for constant in &kernel.0.shared.push_constants {
                    let words = grid.push_constant(constant.kind, &part).map(u32::to_le_bytes);
                    fill(
                        push_constants,
                        push_constant(constant.offset, constant.size),
                        words.as_flattened(),
                    );
                }
                if !push_constants.is_empty() {
                    device.cmd_push_constants(commands, layout, stage, 0, push_constants);
                }
                let [x, y, z] = part.groups;
                device.cmd_dispatch(commands, x, y, z);
            }
        }
    }
}

fn write_descriptor(
    device: &ash::Device,
    sets: &[vk::DescriptorSet],
    binding: Binding,
    kind: DescriptorKind,
    resource: &Resource,
) {
    let write = vk::WriteDescriptorSet::default()
        .dst_set(sets[binding.set as usize])
        .dst_binding(binding.binding)
        .descriptor_type(descriptor_type(kind));
    // SAFETY: the set is not in use yet, and the resource is of the descriptor's kind.
    let update =
        |write: vk::WriteDescriptorSet| unsafe { device.update_descriptor_sets(&[write], &[]) };
    let bytes = |buffer, offset, range| {
        update(write.buffer_info(&[vk::DescriptorBufferInfo { buffer, offset, range }]))
    };
    let image_info = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
    match resource {
        Resource::Buffer(buffer) => bytes(buffer.raw(), buffer.offset, buffer.padded_size()),
        Resource::Null(Some(stand_in)) => bytes(stand_in.raw(), 0, 1),
        Resource::Null(None) => bytes(vk::Buffer::null(), 0, vk::WHOLE_SIZE),
        Resource::Image(image) => match image.texels() {
            Texels::Tiled { view, .. } => {
                update(write.image_info(&[image_info.image_view(view.raw)]))
            }
            Texels::InBuffer { view, .. } => update(write.texel_buffer_view(&[view.raw])),
            Texels::Hosted(_) => unreachable!("the image is of another device"),
        },
        Resource::Sampler(sampler) => update(write.image_info(&[image_info.sampler(*sampler)])),
    }
}
