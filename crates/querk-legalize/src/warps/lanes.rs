//! A work-item's place among warps, and arithmetic on masks of lanes.

use querk_ir::{BinaryOp, Builder, CompareOp, Contributors, MathOp, Type, Value, Values, WorkItem};

/// A warp is `size` work-items with consecutive indices.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    /// Within the work-group.
    pub(super) index: Value,
    /// A power of two.
    pub(super) size: u32,
}

impl Lane {
    /// The index is the linear local id, as in CUDA.
    pub(super) fn by_local_id(b: &mut Builder, size: u32) -> Lane {
        let [ids, extents] = [WorkItem::LocalId, WorkItem::LocalSize].map(|it| b.work_item(it));
        let mut index = b.extract(ids, 2);
        for axis in [1, 0] {
            let (id, extent) = (b.extract(ids, axis), b.extract(extents, axis));
            let before = b.binary(BinaryOp::Mul, index, extent);
            index = b.binary(BinaryOp::Add, before, id);
        }
        Lane { index, size }
    }

    /// Within its warp.
    pub(super) fn id(self, b: &mut Builder) -> Value {
        b.binary_const(BinaryOp::And, self.index, u64::from(self.size - 1))
    }

    pub(super) fn warp(self, b: &mut Builder) -> Value {
        b.binary_const(BinaryOp::LShr, self.index, self.size.ilog2().into())
    }

    /// The index of its warp's first lane.
    pub(super) fn first(self, b: &mut Builder) -> Value {
        b.binary_const(BinaryOp::And, self.index, u64::from(!(self.size - 1)))
    }

    /// The index of a lane of its warp. An id that is too large wraps round.
    pub(super) fn index_of(self, b: &mut Builder, id: Value) -> Value {
        let (first, id) = (self.first(b), Lane { index: id, ..self }.id(b));
        b.binary(BinaryOp::Or, first, id)
    }

    /// How many lanes its warp has. The group's last warp may be short.
    pub(super) fn count(self, b: &mut Builder) -> Value {
        let (items, first, size) = (group_items(b), self.first(b), b.i32(self.size));
        let left = b.binary(BinaryOp::Sub, items, first);
        b.math(MathOp::UMin, &[left, size])
    }

    /// `None` if the fact has nothing to do with sub-groups.
    pub(super) fn fact(self, b: &mut Builder, fact: WorkItem) -> Option<Value> {
        let mut between = |from: Option<Contributors>, to: Contributors| {
            let (end, start) = (self.span(b, to), from.map(|from| self.span(b, from)));
            start.map_or(end, |start| b.binary(BinaryOp::Xor, end, start))
        };
        use Contributors::{All, Exclusive, Inclusive};
        Some(match fact {
            WorkItem::EqualMask => between(Some(Exclusive), Inclusive),
            WorkItem::GreaterEqualMask => between(Some(Exclusive), All),
            WorkItem::GreaterMask => between(Some(Inclusive), All),
            WorkItem::LessEqualMask => between(None, Inclusive),
            WorkItem::LessMask => between(None, Exclusive),
            WorkItem::SubGroupId => self.warp(b),
            WorkItem::SubGroupLocalId => self.id(b),
            WorkItem::MaxSubGroupSize => b.i32(self.size),
            WorkItem::SubGroupCount => {
                let items = group_items(b);
                let index = b.binary_const(BinaryOp::Add, items, u64::from(self.size - 1));
                Lane { index, ..self }.warp(b)
            }
            _ => return None,
        })
    }

    /// The mask of the lanes that contribute to this one's result.
    pub(super) fn span(self, b: &mut Builder, span: Contributors) -> Value {
        let id = self.id(b);
        let end = match span {
            Contributors::All => b.i32(self.size),
            Contributors::Inclusive => b.binary_const(BinaryOp::Add, id, 1),
            Contributors::Exclusive => id,
        };
        self.below(b, end)
    }

    /// The mask of the ids below `end`.
    pub(super) fn below(self, b: &mut Builder, end: Value) -> Value {
        self.mask(b, |b, word| {
            let (zero, one, all) = (b.i32(0), b.i32(1), b.i32(u32::MAX));
            let count = b.binary_const(BinaryOp::Sub, end, u64::from(32 * word));
            let count = b.math(MathOp::SMax, &[count, zero]);
            let shift = b.binary_const(BinaryOp::And, count, 31);
            let bit = b.binary(BinaryOp::Shl, one, shift);
            let some = b.binary(BinaryOp::Sub, bit, one);
            let is_partial = b.compare_const(CompareOp::ULt, count, 32);
            b.select(is_partial, some, all)
        })
    }

    /// Cuts its warp's mask out of a longer row of bits, in which the warp starts at bit `start`.
    pub(super) fn cut_mask(
        self,
        b: &mut Builder,
        start: Value,
        word_at: impl Fn(&mut Builder, Value) -> Value,
    ) -> Value {
        self.mask(b, |b, word| {
            let first_word = b.binary_const(BinaryOp::LShr, start, 5);
            let position = b.binary_const(BinaryOp::Add, first_word, word.into());
            let bits = word_at(b, position);
            if self.size >= 32 {
                return bits;
            }
            let shift = b.binary_const(BinaryOp::And, start, 31);
            let shifted = b.binary(BinaryOp::LShr, bits, shift);
            b.binary_const(BinaryOp::And, shifted, (1 << self.size) - 1)
        })
    }

    fn mask(self, b: &mut Builder, word_at: impl Fn(&mut Builder, u32) -> Value) -> Value {
        let mut words = [b.i32(0); 4];
        for word in 0..self.size.div_ceil(32) {
            words[word as usize] = word_at(b, word);
        }
        b.vector(&words)
    }

    /// Those words of a mask that have bits for lanes.
    fn words(self, b: &mut Builder, mask: Value) -> Values {
        (0..self.size.div_ceil(32) as u8).map(|word| b.extract(mask, word)).collect()
    }

    pub(super) fn is_empty(self, b: &mut Builder, mask: Value) -> Value {
        let words = self.words(b, mask).into_iter();
        let bits = words.fold(b.i32(0), |all, word| b.binary(BinaryOp::Or, all, word));
        b.compare_const(CompareOp::Eq, bits, 0)
    }

    pub(super) fn count_bits(self, b: &mut Builder, mask: Value) -> Value {
        self.words(b, mask).into_iter().fold(b.i32(0), |sum, word| {
            let count = b.math(MathOp::BitCount, &[word]);
            b.binary(BinaryOp::Add, sum, count)
        })
    }

    pub(super) fn lowest_bit(self, b: &mut Builder, mask: Value) -> Value {
        let words = self.words(b, mask).into_iter().enumerate();
        words.rfold(b.i32(0), |other, (position, word)| {
            let zero = b.i32(0);
            let negated = b.binary(BinaryOp::Sub, zero, word);
            let lowest = b.binary(BinaryOp::And, word, negated);
            highest_or(b, lowest, position, other)
        })
    }

    pub(super) fn highest_bit(self, b: &mut Builder, mask: Value) -> Value {
        let words = self.words(b, mask).into_iter().enumerate();
        words.fold(b.i32(0), |other, (position, word)| highest_or(b, word, position, other))
    }
}

/// The id of the highest bit of the word at `position` in a mask, or `other` if it has none.
fn highest_or(b: &mut Builder, word: Value, position: usize, other: Value) -> Value {
    let bit = b.math(MathOp::HighestBit, &[word]);
    let id = b.binary_const(BinaryOp::Add, bit, 32 * position as u64);
    let is_empty = b.compare_const(CompareOp::Eq, word, 0);
    b.select(is_empty, other, id)
}

pub(super) fn group_items(b: &mut Builder) -> Value {
    let extents = b.work_item(WorkItem::LocalSize);
    b.lanes(extents).into_iter().fold(b.i32(1), |all, it| b.binary(BinaryOp::Mul, all, it))
}

pub(super) const MASK: Type = Type::Num(querk_ir::Scalar::I32, 4);
