//! Converts between a texel's bytes and the four channels that a kernel sees, by the conversion
//! rules of the OpenCL C specification.

use std::ops::Range;

use querk_ir::{Scalar, Texel};

use crate::contents::lane_places;
use crate::word::Word;
use crate::{ChannelOrder, ChannelType, MemoryContents, TexelLayout};

/// Red, green, blue and alpha.
pub(crate) type Colour = [Word; 4];

/// The bytes that a kernel's write of these four channels leaves in an image of this format. Each is
/// the bits of a float or an integer, as the format has it.
pub fn texel_bytes(order: ChannelOrder, channel_type: ChannelType, colour: [u32; 4]) -> Vec<u8> {
    let layout = TexelLayout { size: [1; 3], order, channel_type };
    let length = order.channels() * channel_type.size();
    let mut contents = MemoryContents::known(vec![0; length]);
    layout.write(&mut contents, 0..length, &colour.map(|bits| Word::known(bits.into())));
    contents.bytes().to_vec()
}

impl TexelLayout {
    /// The bytes of a texel, unless it is outside the image.
    pub(crate) fn place(&self, position: [i64; 3]) -> Option<Range<usize>> {
        let mut axes = position.into_iter().zip(self.size.map(i64::from)).rev();
        let index = axes
            .try_fold(0, |outer, (at, size)| (0..size).contains(&at).then(|| outer * size + at))?
            as usize;
        Some(index * self.texel_size()..(index + 1) * self.texel_size())
    }

    /// In bytes.
    pub fn texel_size(&self) -> usize {
        self.order.channels() * self.channel_type.size()
    }

    /// Black. It is opaque if the image has no alpha, so it also gives the channels that are absent.
    pub(crate) fn border(&self) -> Colour {
        let one =
            if self.channel_type.texel() == Texel::Float { Scalar::F32.float_bits(1.0) } else { 1 };
        [0, 0, 0, if self.order.channels() == 4 { 0 } else { one }].map(Word::known)
    }

    pub(crate) fn read(&self, contents: &MemoryContents, place: Range<usize>) -> Colour {
        let mut colour = self.border();
        for (channel, bytes) in self.channels(place) {
            let stored = contents.read(bytes);
            colour[channel] = self.decode(stored).unwrap_or(Word::undefined(Scalar::I32));
        }
        colour
    }

    /// Gives whether that changes the bytes.
    pub(crate) fn write(
        &self,
        contents: &mut MemoryContents,
        place: Range<usize>,
        colour: &[Word],
    ) -> bool {
        let mut changes = false;
        for (channel, bytes) in self.channels(place) {
            let stored = self.encode(colour[channel]);
            changes |= contents.write(bytes, stored.unwrap_or(Word::undefined(self.storage())));
        }
        changes
    }

    /// Each stored channel's position in a colour, with its bytes.
    fn channels(&self, place: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let order = if self.order == ChannelOrder::Bgra { [2, 1, 0, 3] } else { [0, 1, 2, 3] };
        order.into_iter().zip(lane_places(place, self.storage()))
    }

    /// The integer as wide as a stored channel.
    fn storage(&self) -> Scalar {
        Scalar::int(self.channel_type.size() as u32)
    }

    fn decode(&self, stored: Word) -> Option<Word> {
        use ChannelType::*;
        let (storage, float) = (self.storage(), |value: f64| Word::float(Scalar::F32, value));
        let signed = || stored.get().map(|bits| storage.sign_extend(bits));
        Some(match self.channel_type {
            Uchar | Ushort | Uint | Int | Float => stored,
            Char | Short => Word::known(signed()? as u64 & Scalar::I32.mask()),
            Half => float(Scalar::F16.float_value(stored.as_float(Scalar::F16)?)),
            Unorm8 | Unorm16 => float(stored.get()? as f64 / storage.mask() as f64),
            Snorm8 | Snorm16 => float((signed()? as f64 / (storage.mask() >> 1) as f64).max(-1.0)),
        })
    }

    /// A number beyond the channel's range saturates.
    fn encode(&self, channel: Word) -> Option<Word> {
        use ChannelType::*;
        let mask = self.storage().mask();
        let (most, most_signed) = (mask as i64, mask as i64 >> 1);
        let number = || channel.as_float(Scalar::F32).map(|bits| Scalar::F32.float_value(bits));
        let scaled = |by: i64| Some((number()? as f32 * by as f32).round_ties_even() as i64);
        let whole = match self.channel_type {
            Uint | Int | Float => return Some(channel),
            Half => return Some(Word::float(Scalar::F16, number()?)),
            Uchar | Ushort => (channel.get()? as i64).min(most),
            Char | Short => {
                Scalar::I32.sign_extend(channel.get()?).clamp(!most_signed, most_signed)
            }
            Unorm8 | Unorm16 => scaled(most)?.clamp(0, most),
            Snorm8 | Snorm16 => scaled(most_signed)?.clamp(!most_signed, most_signed),
        };
        Some(Word::known(whole as u64 & mask))
    }
}
