//! Reads, writes and samples images, by the addressing and filtering rules of OpenCL C.

use querk_ir::{ImageOp, Op, Scalar, Texel, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::frame::{CallFrame, LaneWords};
use super::{Interpreter, Step};
use crate::memory::AllocatedBytes;
use crate::texels::Colour;
use crate::word::Word;
use crate::{Addressing, AllocationId, Consequence, ItemIndex, Sampler, TexelLayout, Trap, Use};

/// The texels along one axis that a sample takes, each with its weight.
type Taps = SmallVec<[(i64, f64); 2]>;

/// One work-item's use of an image.
struct ImageVisit<'a> {
    turn: (Step<'a>, ItemIndex),
    through: AllocationId,
    layout: TexelLayout,
}

impl<'a> Interpreter<'a, '_> {
    pub(super) fn image(
        &mut self,
        frame: &CallFrame<'a>,
        turn @ (Step { function, value, .. }, item): (Step<'a>, ItemIndex),
        op: ImageOp,
    ) -> Result<LaneWords, Trap> {
        let (args, handle) = (function.args(value), frame.word(function.args(value)[0], item));
        let Type::Image(ty) = function.ty(args[0]) else {
            return Err(Trap::Unsupported(Op::Image(op)));
        };
        let through = self.memory.owner(handle)?;
        let layout = self.memory.window(through).texels.ok_or(Trap::ImageMisuse)?;
        let (image, word) =
            (ImageVisit { turn, through, layout }, |it: u32| Word::known(it.into()));
        let kind = if matches!(op, ImageOp::Write(_)) { Use::Write } else { Use::Read };
        let outcome = match op {
            ImageOp::Size => Ok(layout.size.map(word)[..ty.dim.coordinates().into()].into()),
            ImageOp::ChannelOrder => Ok(smallvec![word(layout.order as u32)]),
            ImageOp::ChannelType => Ok(smallvec![word(layout.channel_type as u32)]),
            ImageOp::Sample(texel) | ImageOp::Read(texel) | ImageOp::Write(texel)
                if texel != layout.channel_type.texel() =>
            {
                Err(Trap::ImageMisuse)
            }
            ImageOp::Read(_) => {
                let position = position(&self.coordinates(frame, turn, args[1])?);
                self.fetch(&image, position).map(|it| it[..].into()).ok_or(Trap::OutsideImage)
            }
            ImageOp::Write(_) => {
                let position = position(&self.coordinates(frame, turn, args[1])?);
                self.put(&image, position, frame.get(args[2], item)).map(|()| smallvec![])
            }
            ImageOp::Sample(texel) => {
                let mask = self.decisive(turn, frame.word(args[1], item), Consequence::Address)?;
                let coordinates = self.coordinates(frame, turn, args[2])?;
                let sampler = Sampler::from_mask(mask.bits as u32);
                self.allowed(sampler, texel, function.ty(args[2]).is_int())
                    .and_then(|it| self.sample(&image, it, &coordinates, ty.dim.is_array()))
                    .map(|it| it[..].into())
            }
        };
        outcome.or_else(|trap| {
            self.bad_access(turn, trap, kind, (handle, layout.texel_size()))?;
            Ok(smallvec![Word::known(0); if kind == Use::Read { 4 } else { 0 }])
        })
    }

    /// OpenCL leaves some samplers undefined for some images. Real programs use them, since devices
    /// ignore the part that does not apply, and a forgiving launch does the same.
    fn allowed(
        &self,
        sampler: Sampler,
        texel: Texel,
        takes_integers: bool,
    ) -> Result<Sampler, Trap> {
        let repeats = matches!(sampler.addressing, Addressing::Repeat | Addressing::MirroredRepeat);
        let normalized = sampler.normalized && !takes_integers;
        let usable = Sampler {
            normalized,
            addressing: if repeats && !normalized {
                Addressing::ClampToEdge
            } else {
                sampler.addressing
            },
            linear: sampler.linear && !takes_integers && texel == Texel::Float,
        };
        (usable == sampler || self.group.dispatch.is_forgiving)
            .then_some(usable)
            .ok_or(Trap::ImageMisuse)
    }

    /// Whether they are integers or floats.
    fn coordinates(
        &mut self,
        frame: &CallFrame<'a>,
        turn: (Step<'a>, ItemIndex),
        value: Value,
    ) -> Result<SmallVec<[f64; 3]>, Trap> {
        let (ty, mut numbers) = (frame.function.ty(value).scalar(), SmallVec::new());
        for &word in frame.get(value, turn.1) {
            let bits = self.decisive(turn, word, Consequence::Address)?.bits;
            let number =
                if ty.is_float() { ty.float_value(bits) } else { ty.sign_extend(bits) as f64 };
            if !number.is_finite() && !self.group.dispatch.is_forgiving {
                return Err(Trap::UnknownAddress);
            }
            numbers.push(number);
        }
        Ok(numbers)
    }

    fn texel(&self, image: &ImageVisit<'a>, position: [i64; 3]) -> Option<AllocatedBytes> {
        let (place, through) = (image.layout.place(position)?, image.through);
        let bytes = self.memory.part(through, place.start, place.len());
        Some(AllocatedBytes { allocation: self.memory.whole(through), bytes, through })
    }

    fn fetch(&mut self, image: &ImageVisit<'a>, position: [i64; 3]) -> Option<Colour> {
        let extent = self.texel(image, position)?;
        self.report(image.turn, &extent, Use::Read, false);
        let mut colour =
            image.layout.read(self.memory.contents(extent.allocation), extent.bytes.clone());
        self.note_source(image.turn, &extent, &mut colour);
        Some(colour)
    }

    fn put(
        &mut self,
        image: &ImageVisit<'a>,
        position: [i64; 3],
        colour: &[Word],
    ) -> Result<(), Trap> {
        let extent = self.texel(image, position).ok_or(Trap::OutsideImage)?;
        let contents = &mut self.memory.get_mut(extent.allocation).contents;
        let changes = image.layout.write(contents, extent.bytes.clone(), colour);
        self.report(image.turn, &extent, Use::Write, changes);
        Ok(())
    }

    fn sample(
        &mut self,
        image: &ImageVisit<'a>,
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

fn position(coordinates: &[f64]) -> [i64; 3] {
    std::array::from_fn(|axis| coordinates.get(axis).map_or(0, |&it| it as i64))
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
