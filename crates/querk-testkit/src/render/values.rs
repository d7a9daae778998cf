//! Seeded contents for a shader's buffers and textures.

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use querk_run::{Addressing, ChannelOrder, ChannelType, Image, ImageKind, Sampler};

use crate::Descriptor;
use spirv::{Decoration, StorageClass};

use super::SIZE;
use super::declarations::{DeclaredType, ShaderDeclarations};

const TEXTURE_SIDE: u32 = 16;
const SAMPLER: Sampler = Sampler { normalized: true, addressing: Addressing::Repeat, linear: true };

/// With the length of the binding's array.
pub(super) fn descriptor(
    declared: &ShaderDeclarations,
    class: StorageClass,
    ty: u32,
    rng: &mut Rng,
) -> Result<(Descriptor, u32)> {
    let is_storage = class == StorageClass::StorageBuffer
        || declared.decoration(ty, None, Decoration::BufferBlock).is_some();
    let descriptor = match *declared.ty(ty)? {
        DeclaredType::Array(element, length) => {
            return Ok((descriptor(declared, class, element, rng)?.0, length));
        }
        DeclaredType::Sampler => Descriptor::Sampler(SAMPLER),
        DeclaredType::Texture(kind) => Descriptor::Texture(noise(kind, rng)),
        DeclaredType::TextureWithSampler(kind) => {
            Descriptor::TextureWithSampler(noise(kind, rng), SAMPLER)
        }
        _ if is_storage => Descriptor::StorageBuffer(block(declared, ty, rng)?),
        _ => Descriptor::UniformBuffer(block(declared, ty, rng)?),
    };
    Ok((descriptor, 1))
}

fn noise(kind: ImageKind, rng: &mut Rng) -> Image {
    let size = [TEXTURE_SIDE, TEXTURE_SIDE, if kind == ImageKind::D2 { 1 } else { 4 }];
    let (order, channel_type) = (ChannelOrder::Rgba, ChannelType::Unorm8);
    let mut image = Image { kind, size, order, channel_type, bytes: Vec::new() };
    image.bytes = (0..image.byte_count()).map(|_| rng.u8(..)).collect();
    image
}

pub(super) fn block(declared: &ShaderDeclarations, ty: u32, rng: &mut Rng) -> Result<Vec<u8>> {
    let mut filler = Filler { declared, rng, bytes: Vec::new() };
    filler.fill(ty, 0, BlockMember::default())?;
    Ok(filler.bytes)
}

struct Filler<'a> {
    declared: &'a ShaderDeclarations,
    rng: &'a mut Rng,
    bytes: Vec<u8>,
}

/// What the nearest struct member says of the value within it.
#[derive(Clone, Copy, Default)]
struct BlockMember {
    matrix_stride: u32,
    is_row_major: bool,
    /// A shader that divides by a made-up resolution would draw nothing of interest.
    is_resolution: bool,
}

impl Filler<'_> {
    fn fill(&mut self, ty: u32, offset: u32, member: BlockMember) -> Result<()> {
        let declared = self.declared;
        match *declared.ty(ty)? {
            DeclaredType::Float => self.float(offset),
            // Most are counts, indices, modes and flags.
            DeclaredType::Int { .. } => {
                let value = self.rng.u32(..3);
                self.put(offset, value);
            }
            DeclaredType::Vector(lane, count) => {
                (0..count).try_for_each(|at| self.fill(lane, offset + 4 * at, member))?;
                if member.is_resolution && matches!(declared.ty(lane)?, DeclaredType::Float) {
                    self.put(offset, (SIZE[0] as f32).to_bits());
                    self.put(offset + 4, (SIZE[1] as f32).to_bits());
                }
            }
            DeclaredType::Matrix(column, columns) => {
                let DeclaredType::Vector(_, rows) = *declared.ty(column)? else {
                    bail!("a bad matrix")
                };
                let (runs, length) =
                    if member.is_row_major { (rows, columns) } else { (columns, rows) };
                for run in 0..runs {
                    (0..length)
                        .for_each(|at| self.float(offset + run * member.matrix_stride + 4 * at));
                }
            }
            DeclaredType::Array(element, length) => {
                let stride = declared.decoration(ty, None, Decoration::ArrayStride);
                let stride = stride.context("an array has no stride")?;
                (0..length).try_for_each(|at| self.fill(element, offset + stride * at, member))?;
            }
            DeclaredType::Struct(ref members) => {
                for (at, &member_type) in (0..).zip(members) {
                    let decoration = |which| declared.decoration(ty, Some(at), which);
                    let name = declared.member_names.get(&(ty, at));
                    let member = BlockMember {
                        matrix_stride: decoration(Decoration::MatrixStride).unwrap_or(0),
                        is_row_major: decoration(Decoration::RowMajor).is_some(),
                        is_resolution: name
                            .is_some_and(|it| it.to_lowercase().contains("resolution")),
                    };
                    let start = decoration(Decoration::Offset).context("a member has no offset")?;
                    self.fill(member_type, offset + start, member)?;
                }
            }
            _ => bail!("a block holds a texture or a sampler"),
        }
        Ok(())
    }

    fn float(&mut self, offset: u32) {
        let value = 0.125 + self.rng.f32();
        self.put(offset, value.to_bits());
    }

    fn put(&mut self, offset: u32, word: u32) {
        let offset = offset as usize;
        self.bytes.resize(self.bytes.len().max(offset + 4), 0);
        self.bytes[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
    }
}
