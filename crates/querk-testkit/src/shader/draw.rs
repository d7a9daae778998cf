//! Draws one triangle off screen, to see what a fragment shader computes.

use std::sync::Arc;

use anyhow::{Result, ensure};
use ash::vk::{self, ImageLayout, ShaderStageFlags};
use querk_runtime::{
    ChannelOrder, ChannelType, Command, Image, ImageFormat, ImageKind, ImageShape, Place,
    QueueOptions, SpecializationData,
};

use super::ShaderInputs;
use super::bind::BoundInputs;
use super::objects::Objects;
use crate::vulkan_device;

/// One triangle, drawn to cleared attachments of four floats a pixel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Drawing<'a> {
    /// Has no inputs but the vertex index.
    pub(crate) vertex_shader: &'a [u32],
    pub(crate) fragment_shader: &'a [u32],
    /// In pixels.
    pub(crate) size: [u32; 2],
    pub(crate) attachments: u32,
}

/// Returns the attachments one after another, each row by row, with four floats a pixel.
/// The inputs are the fragment shader's.
pub(crate) fn draw(drawing: &Drawing, inputs: &ShaderInputs) -> Result<Vec<f32>> {
    let device = vulkan_device()?;
    ensure!(device.adapter().draws(), "`{}` cannot draw on its compute queue", device.name());
    let ([width, height], queue) = (drawing.size, device.runtime().queue(QueueOptions::default()));
    // Every device can draw to this format.
    let format = ImageFormat { order: ChannelOrder::Rgba, channel_type: ChannelType::Float };
    let shape = ImageShape { kind: ImageKind::D2, size: [width, height, 1], format };
    let (mut targets, extent) = (Vec::new(), shape.extent());
    for _ in 0..drawing.attachments {
        let target = device.runtime().image_for(shape, vk::ImageUsageFlags::COLOR_ATTACHMENT)?;
        let to = Place::Image(target.clone(), [0; 3]);
        queue.enqueue(Command::Fill { to, pattern: vec![0], extent }, Vec::new(), ());
        targets.push(target);
    }
    queue.finish()?;

    let mut objects = Objects::new(device.runtime());
    let bound =
        Arc::new(BoundInputs::new(&mut objects, device, inputs, ShaderStageFlags::FRAGMENT)?);
    let area = vk::Rect2D::default().extent(vk::Extent2D { width, height });
    let (pass, framebuffer) = objects.render_pass(&targets, area.extent)?;
    let pipeline = objects.graphics_pipeline(drawing, inputs, bound.layout, pass, area)?;
    let (recorded, graphics) = (bound.clone(), vk::PipelineBindPoint::GRAPHICS);
    // SAFETY: all that the commands name outlives the run.
    objects.run(move |raw, commands| unsafe {
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer)
            .render_area(area);
        recorded.record(raw, commands, graphics);
        raw.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
        raw.cmd_bind_pipeline(commands, graphics, pipeline);
        raw.cmd_draw(commands, 3, 1, 0, 0);
        raw.cmd_end_render_pass(commands);
    })?;

    let mut channels = Vec::new();
    for target in targets {
        let bytes = queue.read(Place::Image(target, [0; 3]), extent)?;
        channels.extend(bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes));
    }
    Ok(channels)
}

impl Objects<'_> {
    fn render_pass(
        &mut self,
        targets: &[Image],
        extent: vk::Extent2D,
    ) -> Result<(vk::RenderPass, vk::Framebuffer)> {
        let layout = ImageLayout::GENERAL;
        let description = vk::AttachmentDescription::default()
            .format(vk::Format::R32G32B32A32_SFLOAT)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::LOAD)
            .store_op(vk::AttachmentStoreOp::STORE)
            .initial_layout(layout)
            .final_layout(layout);
        let descriptions = vec![description; targets.len()];
        let reference = |attachment| vk::AttachmentReference { attachment, layout };
        let references: Vec<_> = (0..targets.len() as u32).map(reference).collect();
        let subpasses = [vk::SubpassDescription::default().color_attachments(&references)];
        let info =
            vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpasses);
        let views: Vec<_> = targets.iter().filter_map(Image::raw_view).collect();
        let device = self.device.raw();
        // SAFETY: the views have the descriptions' format and this extent.
        unsafe {
            let pass = device.create_render_pass(&info, None);
            let pass = self.own(pass, ash::Device::destroy_render_pass)?;
            let info = vk::FramebufferCreateInfo::default()
                .render_pass(pass)
                .attachments(&views)
                .width(extent.width)
                .height(extent.height)
                .layers(1);
            let created = device.create_framebuffer(&info, None);
            Ok((pass, self.own(created, ash::Device::destroy_framebuffer)?))
        }
    }

    fn graphics_pipeline(
        &mut self,
        drawing: &Drawing,
        inputs: &ShaderInputs,
        layout: vk::PipelineLayout,
        pass: vk::RenderPass,
        area: vk::Rect2D,
    ) -> Result<vk::Pipeline> {
        let specialization = SpecializationData::new(&inputs.constants);
        let specialization = specialization.info();
        let main = vk::PipelineShaderStageCreateInfo::default().name(c"main");
        let stages = [
            main.stage(ShaderStageFlags::VERTEX).module(self.shader(drawing.vertex_shader)?),
            main.stage(ShaderStageFlags::FRAGMENT)
                .module(self.shader(drawing.fragment_shader)?)
                .specialization_info(&specialization),
        ];
        let vertex_input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let [width, height] = drawing.size.map(|pixels| pixels as f32);
        let viewports = [vk::Viewport::default().width(width).height(height).max_depth(1.0)];
        let scissors = [area];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let overwrite = vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA);
        let overwrites = vec![overwrite; drawing.attachments as usize];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&overwrites);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(pass);
        // SAFETY: the state needs no optional feature, and fits the render pass.
        unsafe {
            let cache = vk::PipelineCache::null();
            let created = self.device.raw().create_graphics_pipelines(cache, &[info], None);
            let created = created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code);
            self.own(created, ash::Device::destroy_pipeline)
        }
    }
}
