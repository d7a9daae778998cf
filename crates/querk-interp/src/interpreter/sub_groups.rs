//! Operations among the work-items of one sub-group that reach them together.

use querk_ir::{Combiner, Contributors, Exchange, Scalar, SubGroupOp, Value, Vote};
use smallvec::smallvec;

use super::Interpreter;
use super::frame::{CallFrame, LaneWords, word_type};
use crate::word::{Arithmetic, Word};
use crate::{ItemIndex, Trap};

impl<'a> Interpreter<'a, '_> {
    pub(super) fn sub_group_operation(
        &mut self,
        frame: &mut CallFrame<'a>,
        value: Value,
        op: SubGroupOp,
        items: &[ItemIndex],
    ) -> Result<(), Trap> {
        let (size, arithmetic) =
            (self.group.dispatch.sub_group_size, self.group.dispatch.arithmetic());
        let len = self.group.sub_group_len(items[0]);
        if matches!(op, SubGroupOp::Collective(_)) && items.len() != len as usize {
            let absent = (items[0] / size * size..).find(|it| !items.contains(it));
            self.divergence((frame.step(value), items[0]), absent.expect("the items are finite"))?;
        }
        for &item in items {
            let words = ActiveLanes { frame, value, items, size, arithmetic }.result(op, item)?;
            frame.set(value, item, &words);
        }
        Ok(())
    }
}

struct ActiveLanes<'a> {
    frame: &'a CallFrame<'a>,
    value: Value,
    /// In order of their ids.
    items: &'a [ItemIndex],
    /// That of a full sub-group.
    size: u32,
    arithmetic: Arithmetic,
}

impl ActiveLanes<'_> {
    fn operand(&self, at: usize, item: ItemIndex) -> &[Word] {
        self.frame.get(self.frame.function.args(self.value)[at], item)
    }

    fn ty(&self) -> Scalar {
        word_type(self.frame.function, self.value)
    }

    fn known_or_undefined(&self, bits: Option<u32>) -> LaneWords {
        smallvec![bits.map_or(Word::undefined(self.ty()), |bits| Word::known(bits.into()))]
    }

    fn result(&self, op: SubGroupOp, item: ItemIndex) -> Result<LaneWords, Trap> {
        Ok(match op {
            SubGroupOp::Collective(op) => self.result(op.general(), item)?,
            SubGroupOp::Vote(Vote::Elect) => smallvec![Word::known((item == self.items[0]).into())],
            SubGroupOp::Vote(Vote::All) => self.combine(Combiner::And, Contributors::All, item)?,
            SubGroupOp::Vote(Vote::Any) => self.combine(Combiner::Or, Contributors::All, item)?,
            SubGroupOp::Vote(Vote::Ballot) => self.ballot(),
            SubGroupOp::Vote(Vote::LowestBit) => {
                let mask = self.mask(item, Contributors::All).filter(|&mask| mask != 0);
                self.known_or_undefined(mask.map(u128::trailing_zeros))
            }
            SubGroupOp::Vote(Vote::HighestBit) => self.known_or_undefined(
                self.mask(item, Contributors::All).and_then(u128::checked_ilog2),
            ),
            SubGroupOp::CountBits(span) => {
                self.known_or_undefined(self.mask(item, span).map(u128::count_ones))
            }
            SubGroupOp::Exchange(exchange) => match self.source(exchange, item) {
                Some(source) => self.operand(0, source).into(),
                None => smallvec![Word::undefined(self.ty()); self.operand(0, item).len()],
            },
            SubGroupOp::Combine(combiner, span) => self.combine(combiner, span, item)?,
        })
    }

    /// The sub-group local ids below this one contribute to the result of `item`.
    fn end_of(&self, span: Contributors, item: ItemIndex) -> u32 {
        match span {
            Contributors::All => self.size,
            Contributors::Inclusive => item % self.size + 1,
            Contributors::Exclusive => item % self.size,
        }
    }

    /// The bits of a work-item's mask that lie within the span, if they are known.
    fn mask(&self, item: ItemIndex, span: Contributors) -> Option<u128> {
        let whole = |part: fn(&Word) -> u64| {
            self.operand(0, item).iter().rfold(0, |high, word| high << 32 | u128::from(part(word)))
        };
        let wanted = u128::MAX.unbounded_shr(128 - self.end_of(span, item));
        (whole(|word| word.unknown) & wanted == 0).then(|| whole(|word| word.bits) & wanted)
    }

    fn ballot(&self) -> LaneWords {
        let mut mask: LaneWords = smallvec![Word::known(0); 4];
        for &item in self.items {
            let (vote, id) = (self.operand(0, item)[0], item % self.size);
            let word = &mut mask[id as usize / 32];
            word.bits |= vote.bits << (id % 32);
            word.unknown |= vote.unknown << (id % 32);
        }
        mask
    }

    /// The work-item whose value `item` takes. `None` if that one is not here, or is not settled.
    fn source(&self, exchange: Exchange, item: ItemIndex) -> Option<ItemIndex> {
        let given = |item: ItemIndex| u32::try_from(self.operand(1, item)[0].get()?).ok();
        let id = match exchange {
            Exchange::First => return Some(self.items[0]),
            Exchange::Broadcast if self.items.iter().any(|&it| given(it) != given(item)) => None,
            Exchange::Broadcast | Exchange::Shuffle => given(item),
            Exchange::Xor => given(item).map(|bits| (item % self.size) ^ bits),
        }?;
        self.items.iter().copied().find(|other| other % self.size == id)
    }

    /// The order is the device's choice. Here it is that of the ids.
    fn combine(
        &self,
        combiner: Combiner,
        span: Contributors,
        item: ItemIndex,
    ) -> Result<LaneWords, Trap> {
        let (ty, end) = (self.ty(), self.end_of(span, item));
        let (op, identity) = combiner.operation(ty);
        let contributors = self.items.iter().filter(|&other| other % self.size < end);
        let mut words = contributors.map(|&other| self.operand(0, other)[0]);
        let first = words.next().unwrap_or(Word::known(identity));
        Ok(smallvec![words.try_fold(first, |all, word| self.arithmetic.apply(
            op,
            ty,
            ty,
            &[all, word]
        ))?])
    }
}
