//! Draws one triangle off screen, to see what a fragment shader computes.

use ash::vk::{self, ImageLayout, PipelineStageFlags as Stage, ShaderStageFlags};

use super::dispatch::{barrier, download, upload};
use super::image::DeviceImage;
use super::scope::ObjectScope;
use super::shader::SpecializationData;
use super::{Device, DriverResult};
use crate::{ChannelOrder, ChannelType, Drawing, Image, ImageKind, Result, ShaderInputs};

impl Device {
    /// Returns the attachments one after another, each row by row, with four floats a pixel.
    /// The inputs are the fragment shader's.
    pub fn draw(&self, drawing: &Drawing, inputs: &ShaderInputs) -> Result<Vec<f32>> {
        if !self.queue_draws {
            return Err(self.unsupported("drawing on its compute queue"));
        }
        let limit = self.limits.max_color_attachments;
        self.check_limit("colour attachments", drawing.attachments.into(), limit)?;
        let [width, height] = drawing.size;
        let mut blank = Image {
            kind: ImageKind::D2,
            size: [width, height, 1],
            order: ChannelOrder::Rgba,
            channel_type: ChannelType::Float,
            bytes: Vec::new(),
        };
        blank.bytes = vec![0; blank.byte_count() as usize];

        let mut scope = ObjectScope::new(self);
        let bound = scope.bind_inputs(inputs, ShaderStageFlags::FRAGMENT)?;
        let targets = (0..drawing.attachments).map(|_| scope.attachment(&blank));
        let targets = targets.collect::<Result<Vec<DeviceImage>>>()?;
        let area = vk::Rect2D::default().extent(vk::Extent2D { width, height });
        let (pass, framebuffer) = scope.render_pass(&targets, area.extent)?;
        let pipeline = scope.graphics_pipeline(drawing, inputs, bound.layout, pass, area)?;

        let commands = scope.begin_commands()?;
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer)
            .render_area(area);
        let (device, graphics) = (&self.raw, vk::PipelineBindPoint::GRAPHICS);
        // SAFETY: the commands are being recorded, and all that they name is in the scope.
        unsafe {
            for target in &targets {
                upload(device, commands, target);
            }
            bound.record(device, commands, graphics);
            device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            device.cmd_bind_pipeline(commands, graphics, pipeline);
            device.cmd_draw(commands, 3, 1, 0, 0);
            device.cmd_end_render_pass(commands);
            barrier(device, commands, Stage::ALL_COMMANDS);
            for target in &targets {
                download(device, commands, target);
            }
            barrier(device, commands, Stage::HOST);
            device.end_command_buffer(commands).to("record commands")?;
        }
        scope.submit_and_wait(commands)?;

        let mut channels = Vec::new();
        for target in targets {
            scope.read(target.staging, &mut blank.bytes);
            channels.extend(blank.bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes));
        }
        Ok(channels)
    }
}

impl ObjectScope<'_> {
    fn render_pass(
        &mut self,
        targets: &[DeviceImage],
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
        let views: Vec<_> = targets.iter().map(|target| target.view).collect();
        let device = &self.device.raw;
        // SAFETY: the views have the descriptions' format and this extent.
        unsafe {
            let pass = device.create_render_pass(&info, None);
            let pass = self.own(pass, ash::Device::destroy_render_pass, "create a render pass")?;
            let info = vk::FramebufferCreateInfo::default()
                .render_pass(pass)
                .attachments(&views)
                .width(extent.width)
                .height(extent.height)
                .layers(1);
            let created = device.create_framebuffer(&info, None);
            Ok((pass, self.own(created, ash::Device::destroy_framebuffer, "create a framebuffer")?))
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
            let created = self.device.raw.create_graphics_pipelines(cache, &[info], None);
            let created = created.map(|pipelines| pipelines[0]).map_err(|(_, code)| code);
            self.own(created, ash::Device::destroy_pipeline, "create a pipeline")
        }
    }
}
