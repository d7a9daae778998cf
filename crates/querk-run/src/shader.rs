//! What a shader reads. It has no reflection, so the caller says what goes where.

use std::collections::BTreeMap;

use querk_interface::reflection::Binding;

use crate::{Image, Sampler};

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

/// One triangle, drawn to cleared attachments of four floats a pixel.
#[derive(Clone, Copy, Debug)]
pub struct Drawing<'a> {
    /// Has no inputs but the vertex index.
    pub vertex_shader: &'a [u32],
    pub fragment_shader: &'a [u32],
    /// In pixels.
    pub size: [u32; 2],
    pub attachments: u32,
}
