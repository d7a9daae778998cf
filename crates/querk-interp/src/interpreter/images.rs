//! Reads, writes and samples images, by the addressing and filtering rules of OpenCL C.

use querk_ir::{Function, ImageOp, Op, Scalar, Texel, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::Interpreter;
use super::frame::{CallFrame, LaneWords};
use crate::memory::{AllocatedBytes, TexelLayout};
use crate::texels::Colour;
use crate::word::Word;
use crate::{Addressing, AllocationId, ItemIndex, Sampler, Trap, Use};

/// The texels along one axis that a sample takes, each with its weight.
type Taps = SmallVec<[(i64, f64); 2]>;

/// One work-item's use of an image.
struct ImageVisit<'a> {
    function: &'a Function,
    instruction: Value,
    item: ItemIndex,
    allocation: AllocationId,
    layout: TexelLayout,
}

impl Interpreter<'_> {
    pub(super) fn image(
        &mut self,
        frame: &CallFrame<'_>,
        instruction: Value,
        item: ItemIndex,
        op: ImageOp,
    ) -> Result<LaneWords, Trap> {
        let (function, args) = (frame.function, frame.function.args(instruction));
        let Type::Image(ty) = function.ty(args[0]) else {
            return Err(Trap::Unsupported(Op::Image(op)));
        };
        let allocation = self.memory.owner(frame.word(args[0], item))?;
        let layout = self.memory.get(allocation).texels.ok_or(Trap::ImageMisuse)?;
        let image = ImageVisit { function, instruction, item, allocation, layout };
        let coordinates = |at: usize| numbers(frame.get(args[at], item), function.ty(args[at]));
        let position = || {
            let given = coordinates(1)?;
            Ok(std::array::from_fn(|axis| given.get(axis).map_or(0, |&it| it as i64)))
        };
        let word = |number: u32| Word::known(number.into());
        Ok(match op {
            ImageOp::Size => layout.size.map(word)[..ty.dim.coordinates().into()].into(),
            ImageOp::ChannelOrder => smallvec![word(layout.order as u32)],
            ImageOp::ChannelType => smallvec![word(layout.channel_type as u32)],
            ImageOp::Sample(texel) | ImageOp::Read(texel) | ImageOp::Write(texel)
                if texel != layout.channel_type.texel() =>
            {
                return Err(Trap::ImageMisuse);
            }
            ImageOp::Read(_) => self.fetch(&image, position()?).ok_or(Trap::OutsideImage)?.into(),
            ImageOp::Write(_) => {
                let bytes = layout.place(position()?).ok_or(Trap::OutsideImage)?;
                let contents = &mut self.memory.get_mut(allocation).contents;
                layout.write(contents, bytes.clone(), frame.get(args[2], item));
                self.report(
                    function,
                    instruction,
                    item,
                    &AllocatedBytes { allocation, bytes },
                    Use::Write,
                );
                LaneWords::new()
            }
            ImageOp::Sample(texel) => {
                let mask = frame.word(args[1], item).get().ok_or(Trap::UnknownAddress)?;
                let sampler = Sampler::from_mask(mask as u32);
                let repeats =
                    matches!(sampler.addressing, Addressing::Repeat | Addressing::MirroredRepeat);
                if function.ty(args[2]).is_int() && (sampler.normalized || sampler.linear)
                    || sampler.linear && texel != Texel::Float
                    || repeats && !sampler.normalized
                {
                    return Err(Trap::ImageMisuse);
                }
                self.sample(&image, sampler, &coordinates(2)?, ty.dim.is_array())?.into()
            }
        })
    }

    fn fetch(&mut self, image: &ImageVisit<'_>, position: [i64; 3]) -> Option<Colour> {
        let ImageVisit { function, instruction, item, allocation, layout } = *image;
        let extent = AllocatedBytes { allocation, bytes: layout.place(position)? };
        self.report(function, instruction, item, &extent, Use::Read);
        Some(layout.read(self.memory.contents(allocation), extent.bytes))
    }

    fn sample(
        &mut self,
        image: &ImageVisit<'_>,
        sampler: Sampler,
        coordinates: &[f64],
        is_array: bool,
    ) -> Result<Colour, Trap> {
        let axes: [Taps; 3] = std::array::from_fn(|axis| {
            let size = i64::from(image.layout.size[axis]);
            match coordinates.get(axis) {
                None => smallvec![(0, 1.0)],
                Some(layer) if is_array && axis + 1 == coordinates.len() => {
                    smallvec![((layer.round_ties_even() as i64).clamp(0, size - 1), 1.0)]
                }
                Some(&coordinate) => taps(sampler, coordinate as f32, size),
            }
        });
        let mut weighted = SmallVec::<[(Colour, f64); 8]>::new();
        for &(z, depth_weight) in &axes[2] {
            for &(y, row_weight) in &axes[1] {
                for &(x, column_weight) in &axes[0] {
                    let border = image.layout.border();
                    let border = (sampler.addressing == Addressing::Clamp).then_some(border);
                    let colour = self.fetch(image, [x, y, z]).or(border);
                    let weight = depth_weight * row_weight * column_weight;
                    weighted.push((colour.ok_or(Trap::OutsideImage)?, weight));
                }
            }
        }
        if let [(only, _)] = weighted[..] {
            return Ok(only);
        }
        Ok(std::array::from_fn(|channel| {
            let terms = weighted.iter().map(|(colour, weight)| {
                Some(weight * Scalar::F32.float_value(colour[channel].as_float(Scalar::F32)?))
            });
            let sum: Option<f64> = terms.sum();
            sum.map_or(Word::undefined(Scalar::F32), |sum| Word::float(Scalar::F32, sum))
        }))
    }
}

/// Coordinates, whether they are integers or floats.
fn numbers(words: &[Word], ty: Type) -> Result<SmallVec<[f64; 3]>, Trap> {
    let number = |word: &Word| match ty.is_float() {
        true => Some(ty.scalar().float_value(word.get()?)).filter(|it| it.is_finite()),
        false => Some(ty.scalar().sign_extend(word.get()?) as f64),
    };
    words.iter().map(|word| number(word).ok_or(Trap::UnknownAddress)).collect()
}

/// A tap may lie outside the image only if the sampler has a border colour or no addressing.
fn taps(sampler: Sampler, coordinate: f32, size: i64) -> Taps {
    let folded = match sampler.addressing {
        Addressing::Repeat => coordinate - coordinate.floor(),
        Addressing::MirroredRepeat => {
            (coordinate - 2.0 * (0.5 * coordinate).round_ties_even()).abs()
        }
        _ => coordinate,
    };
    let position = f64::from(if sampler.normalized { folded * size as f32 } else { folded });
    let addressed = |index: f64| match sampler.addressing {
        Addressing::Repeat => (index as i64).rem_euclid(size),
        Addressing::ClampToEdge | Addressing::MirroredRepeat => (index as i64).clamp(0, size - 1),
        Addressing::Clamp | Addressing::None => index as i64,
    };
    if !sampler.linear {
        return smallvec![(addressed(position.floor()), 1.0)];
    }
    // A texel's value belongs to its centre.
    let first = (position - 0.5).floor();
    let share = position - 0.5 - first;
    let both = [(addressed(first), 1.0 - share), (addressed(first + 1.0), share)];
    both.into_iter().filter(|&(_, weight)| weight != 0.0).collect()
}
