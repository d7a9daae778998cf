//! What is known of an integer's lowest bits. They depend only on the lowest bits of the operands of
//! sums and products, so a counter that steps by 64 keeps six of them for ever.

use querk_ir::BinaryOp;

/// The integer is `bits` modulo 2^`count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LowBits {
    count: u32,
    bits: u64,
}

impl LowBits {
    pub(super) const UNKNOWN: LowBits = LowBits { count: 0, bits: 0 };

    fn new(count: u32, bits: u64) -> LowBits {
        let count = count.min(u64::BITS);
        LowBits { count, bits: bits & u64::MAX.unbounded_shr(u64::BITS - count) }
    }

    pub(super) fn exactly(bits: u64) -> LowBits {
        LowBits::new(u64::BITS, bits)
    }

    /// The whole value, if every bit is known.
    pub(super) fn constant(self) -> Option<u64> {
        (self.count == u64::BITS).then_some(self.bits)
    }

    /// What is true of both.
    pub(super) fn common(self, other: LowBits) -> LowBits {
        let agreeing = (self.bits ^ other.bits).trailing_zeros();
        LowBits::new(self.count.min(other.count).min(agreeing), self.bits)
    }

    fn zeros(self) -> u32 {
        self.bits.trailing_zeros().min(self.count)
    }

    /// The result of an operation on integers of `width` bits, of which at most one is a constant.
    pub(super) fn combined(self, op: BinaryOp, other: LowBits, width: u32) -> LowBits {
        let both = self.count.min(other.count);
        let (count, bits) = match (op, other.constant()) {
            (BinaryOp::Add, _) => (both, self.bits.wrapping_add(other.bits)),
            (BinaryOp::Sub, _) => (both, self.bits.wrapping_sub(other.bits)),
            (BinaryOp::Mul, _) => {
                let count = (self.count + other.zeros()).min(other.count + self.zeros());
                (count, self.bits.wrapping_mul(other.bits))
            }
            (BinaryOp::And, Some(mask)) if mask.unbounded_shr(self.count) == 0 => {
                return LowBits::exactly(self.bits & mask);
            }
            (BinaryOp::And, _) => {
                (both.max(self.zeros()).max(other.zeros()), self.bits & other.bits)
            }
            (BinaryOp::Shl, Some(by)) if by < width.into() => {
                (self.count + by as u32, self.bits << by)
            }
            _ => return LowBits::UNKNOWN,
        };
        // Only a mask, above, makes a constant.
        LowBits::new(count.min(width - 1), bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_claimed_holds_for_every_pair_of_small_integers() {
        use BinaryOp::{Add, And, Mul, Shl, Sub};
        let facts = |bits: u64| [0, 1, 2, 3, 64].map(|count| LowBits::new(count, bits));
        for (left, right) in (0..32u64).flat_map(|left| (0..32u64).map(move |right| (left, right)))
        {
            let results =
                [left + right, left.wrapping_sub(right), left * right, left & right, left << right];
            for (op, result) in [Add, Sub, Mul, And, Shl].into_iter().zip(results) {
                for (first, second) in
                    facts(left).into_iter().flat_map(|it| facts(right).map(|other| (it, other)))
                {
                    let claim = first.combined(op, second, 32);
                    assert_eq!(
                        claim,
                        LowBits::new(claim.count, result),
                        "{first:?} {op:?} {second:?}"
                    );
                }
            }
        }
    }
}
