//! Seeded contents for a shader's buffers and textures.

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use querk_run::{Addressing, ChannelOrder, ChannelType, Descriptor, Image, ImageKind, Sampler};
use spirv::{Decoration, StorageClass};

use super::SIZE;
use super::declarations::{Declarations, Type};

const TEXTURE_SIDE: u32 = 16;
const SAMPLER: Sampler = Sampler { normalized: true, addressing: Addressing::Repeat, linear: true };

/// With the length of the binding's array.
pub(super) fn descriptor(
    declared: &Declarations,
    class: StorageClass,
    ty: u32,
    rng: &mut Rng,
) -> Result<(Descriptor, u32)> {
    let is_storage = class == StorageClass::StorageBuffer
        || declared.decoration(ty, None, Decoration::BufferBlock).is_some();
    let descriptor = match *declared.ty(ty)? {
        Type::Array(element, length) => {
            return Ok((descriptor(declared, class, element, rng)?.0, length));
        }
        Type::Sampler => Descriptor::Sampler(SAMPLER),
        Type::Texture(kind) => Descriptor::Texture(noise(kind, rng)),
        Type::TextureWithSampler(kind) => Descriptor::TextureWithSampler(noise(kind, rng), SAMPLER),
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

pub(super) fn block(declared: &Declarations, ty: u32, rng: &mut Rng) -> Result<Vec<u8>> {
    let mut filler = Filler { declared, rng, bytes: Vec::new() };
    filler.fill(ty, 0, Member::default())?;
    Ok(filler.bytes)
}

struct Filler<'a> {
    declared: &'a Declarations,
    rng: &'a mut Rng,
    bytes: Vec<u8>,
}

/// What the nearest struct member says of the value within it.
#[derive(Clone, Copy, Default)]
struct Member {
    matrix_stride: u32,
    is_row_major: bool,
    /// A shader that divides by a made-up resolution would draw nothing of interest.
    is_resolution: bool,
}

impl Filler<'_> {
    fn fill(&mut self, ty: u32, offset: u32, member: Member) -> Result<()> {
        let declared = self.declared;
        match *declared.ty(ty)? {
            Type::Float => self.float(offset),
            // Most are counts, indices, modes and flags.
            Type::Int { .. } => {
                let value = self.rng.u32(..3);
                self.put(offset, value);
            }
            Type::Vector(lane, count) => {
                (0..count).try_for_each(|at| self.fill(lane, offset + 4 * at, member))?;
                if member.is_resolution && matches!(declared.ty(lane)?, Type::Float) {
                    self.put(offset, (SIZE[0] as f32).to_bits());
                    self.put(offset + 4, (SIZE[1] as f32).to_bits());
                }
            }
            Type::Matrix(column, columns) => {
                let Type::Vector(_, rows) = *declared.ty(column)? else { bail!("a bad matrix") };
                let (runs, length) =
                    if member.is_row_major { (rows, columns) } else { (columns, rows) };
                for run in 0..runs {
                    (0..length)
                        .for_each(|at| self.float(offset + run * member.matrix_stride + 4 * at));
                }
            }
            Type::Array(element, length) => {
                let stride = declared.decoration(ty, None, Decoration::ArrayStride);
                let stride = stride.context("an array has no stride")?;
                (0..length).try_for_each(|at| self.fill(element, offset + stride * at, member))?;
            }
            Type::Struct(ref members) => {
                for (at, &member_type) in (0..).zip(members) {
                    let decoration = |which| declared.decoration(ty, Some(at), which);
                    let name = declared.member_names.get(&(ty, at));
                    let member = Member {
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
