//! OpenCL's samplers.

/// The default is unnormalized coordinates, no addressing and the nearest texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub linear: bool,
}

/// With the values of OpenCL C's `CLK_ADDRESS_*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Addressing {
    #[default]
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

const NORMALIZED: u32 = 0x1;
const ADDRESSING: u32 = 0xe;
const NEAREST: u32 = 0x10;
const LINEAR: u32 = 0x20;

impl Sampler {
    /// Decodes a `sampler_t` value.
    pub fn from_mask(mask: u32) -> Self {
        use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
        let addressing = [ClampToEdge, Clamp, Repeat, MirroredRepeat]
            .into_iter()
            .find(|&mode| mode as u32 == mask & ADDRESSING)
            .unwrap_or_default();
        Self { normalized: mask & NORMALIZED != 0, addressing, linear: mask & LINEAR != 0 }
    }

    pub fn mask(self) -> u32 {
        let coordinates = if self.normalized { NORMALIZED } else { 0 };
        let filter = if self.linear { LINEAR } else { NEAREST };
        coordinates | self.addressing as u32 | filter
    }
}
