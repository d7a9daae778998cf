//! Runs shaders on the test device. A shader has no reflection, so the caller says what goes where.

mod bind;
mod draw;
mod objects;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use querk_interface::reflection::Binding;
use querk_run::{Image, Sampler};
use querk_runtime::{Place, QueueOptions, SpecializationData};

use self::bind::BoundInputs;
pub(crate) use self::draw::{Drawing, draw};
use self::objects::Objects;
use crate::vulkan_device;

/// The module's entry point must be called `main`, and these must match its declarations.
#[derive(Clone, Debug, Default)]
pub struct ShaderInputs {
    /// With the length of the binding's array, all of whose elements are the same.
    pub descriptors: BTreeMap<Binding, (Descriptor, u32)>,
    pub push_constants: Vec<u8>,
    /// 32-bit specialization constants, by id.
    pub constants: BTreeMap<u32, u32>,
}

#[derive(Clone, Debug)]
pub enum Descriptor {
    UniformBuffer(Vec<u8>),
    StorageBuffer(Vec<u8>),
    Texture(Image),
    Sampler(Sampler),
    TextureWithSampler(Image, Sampler),
}

/// Runs a compute shader, and returns what its storage buffers then hold.
pub fn run_shader(
    words: &[u32],
    inputs: &ShaderInputs,
    groups: u32,
) -> Result<BTreeMap<Binding, Vec<u8>>> {
    let device = vulkan_device()?;
    let mut objects = Objects::new(device.runtime());
    let bound =
        Arc::new(BoundInputs::new(&mut objects, device, inputs, vk::ShaderStageFlags::COMPUTE)?);
    let constants = SpecializationData::new(&inputs.constants);
    let constants = constants.info();
    let stage = vk::PipelineShaderStageCreateInfo::default()
        .stage(vk::ShaderStageFlags::COMPUTE)
        .module(objects.shader(words)?)
        .name(c"main")
        .specialization_info(&constants);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(bound.layout);
    // SAFETY: the validation layer checks the layout against the module.
    let pipeline = unsafe {
        let created =
            objects.device.raw().create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
        objects
            .own(created.map(|it| it[0]).map_err(|(_, code)| code), ash::Device::destroy_pipeline)?
    };
    let (recorded, compute) = (bound.clone(), vk::PipelineBindPoint::COMPUTE);
    // SAFETY: all that the commands name outlives the run.
    objects.run(move |raw, commands| unsafe {
        recorded.record(raw, commands, compute);
        raw.cmd_bind_pipeline(commands, compute, pipeline);
        raw.cmd_dispatch(commands, groups, 1, 1);
    })?;

    let (queue, mut results) = (objects.device.queue(QueueOptions::default()), BTreeMap::new());
    for (binding, (descriptor, _)) in &inputs.descriptors {
        if let Descriptor::StorageBuffer(before) = descriptor {
            let extent = [before.len() as u64, 1, 1];
            results.insert(
                *binding,
                queue.read(Place::start_of(&bound.buffers[binding], extent), extent)?,
            );
        }
    }
    Ok(results)
}
