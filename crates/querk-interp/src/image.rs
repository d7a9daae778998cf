//! OpenCL's images, in host memory.

use querk_ir::{ImageDim, Texel};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub kind: ImageKind,
    /// The size along each of the kind's coordinates, and 1 after them. Layers come last.
    pub size: [u32; 3],
    pub order: ChannelOrder,
    pub channel_type: ChannelType,
    /// Row after row, without padding.
    pub bytes: Vec<u8>,
}

impl Image {
    /// How long `bytes` must be.
    pub fn byte_count(&self) -> u128 {
        let texels: u128 = self.size.iter().map(|&size| u128::from(size)).product();
        texels * (self.order.channels() * self.channel_type.size()) as u128
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    D1,
    D1Buffer,
    D1Array,
    D2,
    D2Array,
    D3,
}

impl From<ImageDim> for ImageKind {
    fn from(dim: ImageDim) -> ImageKind {
        match dim {
            ImageDim::D1 => ImageKind::D1,
            ImageDim::D1Array => ImageKind::D1Array,
            ImageDim::Buffer => ImageKind::D1Buffer,
            ImageDim::D2 => ImageKind::D2,
            ImageDim::D2Array => ImageKind::D2Array,
            ImageDim::D3 => ImageKind::D3,
        }
    }
}

impl ImageKind {
    pub const ALL: [Self; 6] =
        [Self::D1, Self::D1Buffer, Self::D1Array, Self::D2, Self::D2Array, Self::D3];

    /// The OpenCL C type, without its `_t`.
    pub fn name(self) -> &'static str {
        match self {
            Self::D1 => "image1d",
            Self::D1Buffer => "image1d_buffer",
            Self::D1Array => "image1d_array",
            Self::D2 => "image2d",
            Self::D2Array => "image2d_array",
            Self::D3 => "image3d",
        }
    }

    /// How many numbers locate a texel, the layer included.
    pub fn coordinates(self) -> usize {
        match self {
            Self::D1 | Self::D1Buffer => 1,
            Self::D1Array | Self::D2 => 2,
            Self::D2Array | Self::D3 => 3,
        }
    }
}

/// With the values of OpenCL's `cl_channel_order`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelOrder {
    R = 0x10B0,
    Rg = 0x10B2,
    Rgba = 0x10B5,
    Bgra = 0x10B6,
}

impl ChannelOrder {
    pub fn channels(self) -> usize {
        match self {
            Self::R => 1,
            Self::Rg => 2,
            Self::Rgba | Self::Bgra => 4,
        }
    }
}

/// With the values of OpenCL's `cl_channel_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    Snorm8 = 0x10D0,
    Snorm16 = 0x10D1,
    Unorm8 = 0x10D2,
    Unorm16 = 0x10D3,
    Char = 0x10D7,
    Short = 0x10D8,
    Int = 0x10D9,
    Uchar = 0x10DA,
    Ushort = 0x10DB,
    Uint = 0x10DC,
    Half = 0x10DD,
    Float = 0x10DE,
}

impl ChannelType {
    /// In bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Snorm8 | Self::Unorm8 | Self::Char | Self::Uchar => 1,
            Self::Snorm16 | Self::Unorm16 | Self::Short | Self::Ushort | Self::Half => 2,
            Self::Int | Self::Uint | Self::Float => 4,
        }
    }

    /// The way in which a kernel must read and write it.
    pub fn texel(self) -> Texel {
        match self {
            Self::Char | Self::Short | Self::Int => Texel::Signed,
            Self::Uchar | Self::Ushort | Self::Uint => Texel::Unsigned,
            _ => Texel::Float,
        }
    }

    /// Whether kernels see integers, rather than floats.
    pub fn is_integer(self) -> bool {
        self.texel() != Texel::Float
    }
}
