//! A HIP texture object, as its host makes it.

use crate::{Addressing, ChannelType, Image, Sampler};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    /// Channels of a `norm` type are read in HIP's normalised-float mode.
    pub image: Image,
    pub address_modes: [AddressMode; 3],
    pub linear: bool,
    pub normalized: bool,
}

/// With HIP's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    Wrap = 0,
    Clamp = 1,
    Mirror = 2,
    Border = 3,
}

impl Texture {
    /// The bytes of `__hip_texture`, given the device address of the texels.
    pub(crate) fn descriptor(&self, texels: u64) -> Vec<u8> {
        use ChannelType::{Char, Float, Half, Int, Short, Snorm8, Snorm16};
        let Image { size, order, channel_type, .. } = self.image;
        let (channels, channel_bytes) = (order.channels() as u32, channel_type.size() as u32);
        let row_bytes = u64::from(size[0]) * u64::from(channels * channel_bytes);
        let kind = match channel_type {
            Char | Short | Int | Snorm8 | Snorm16 => 0,
            Half | Float => 2,
            _ => 1,
        };
        let is_scaled = !channel_type.is_integer() && !matches!(channel_type, Half | Float);
        let longs = [texels, row_bytes, row_bytes * u64::from(size[1])];
        let words = [
            size,
            [channels, channel_bytes, kind],
            self.address_modes.map(|mode| mode as u32),
            [self.linear, is_scaled, self.normalized].map(u32::from),
        ];
        let words = words.into_iter().flatten().flat_map(u32::to_le_bytes);
        longs.into_iter().flat_map(u64::to_le_bytes).chain(words).collect()
    }

    /// What goes with the image under `--textures=images`. A sampler has one mode for all axes.
    pub(crate) fn sampler(&self) -> Option<Sampler> {
        let [mode, ..] = self.address_modes;
        let addressing = match mode {
            AddressMode::Border => Addressing::Clamp,
            AddressMode::Wrap if self.normalized => Addressing::Repeat,
            AddressMode::Mirror if self.normalized => Addressing::MirroredRepeat,
            _ => Addressing::ClampToEdge,
        };
        let used = &self.address_modes[..self.image.kind.coordinates()];
        let sampler = Sampler { normalized: self.normalized, addressing, linear: self.linear };
        used.iter().all(|&other| other == mode).then_some(sampler)
    }
}
