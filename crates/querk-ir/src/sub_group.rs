//! Operations among those work-items of a sub-group that run them together.

use crate::{BinaryOp, Flags, MathOp, Op, Scalar, spelled_enum};

/// A *mask* is an `i32x4` with one bit for each sub-group local id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubGroupOp {
    Vote(Vote),
    /// A number and, but for `First`, an `i32`. Gives another work-item's number.
    Exchange(Exchange),
    /// A scalar number.
    Combine(Combiner, Contributors),
    /// A mask. Gives the `i32` count of its bits for the span's work-items, active or not.
    CountBits(Contributors),
    Collective(Collective),
}

/// What OpenCL has in a second form for when the whole sub-group takes part, which more devices
/// offer. The operands are as in the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    All,
    Any,
    Broadcast,
    /// Only sums, minima and maxima.
    Combine(Combiner, Contributors),
}

impl Collective {
    pub fn of(op: SubGroupOp) -> Option<Collective> {
        use Combiner::{And, FMul, Mul, Or, Xor};
        match op {
            SubGroupOp::Vote(Vote::All) => Some(Collective::All),
            SubGroupOp::Vote(Vote::Any) => Some(Collective::Any),
            SubGroupOp::Exchange(Exchange::Broadcast) => Some(Collective::Broadcast),
            SubGroupOp::Combine(Mul | FMul | And | Or | Xor, _) => None,
            SubGroupOp::Combine(combiner, span) => Some(Collective::Combine(combiner, span)),
            _ => None,
        }
    }

    /// The form in which any of the work-items may take part.
    pub fn general(self) -> SubGroupOp {
        match self {
            Collective::All => SubGroupOp::Vote(Vote::All),
            Collective::Any => SubGroupOp::Vote(Vote::Any),
            Collective::Broadcast => SubGroupOp::Exchange(Exchange::Broadcast),
            Collective::Combine(combiner, span) => SubGroupOp::Combine(combiner, span),
        }
    }
}

spelled_enum! {
    Vote {
        /// Gives true in the work-item with the lowest id.
        Elect = "elect",
        /// A bool, as for `Any`.
        All = "all",
        Any = "any",
        /// A bool. Gives the mask of those for which it is true.
        Ballot = "ballot",
        /// A mask. Gives the `i32` id of its lowest bit within the sub-group's size.
        LowestBit = "lowest_bit",
        HighestBit = "highest_bit",
    }
}

spelled_enum! {
    /// Whose value is taken.
    Exchange {
        /// The one with the lowest id.
        First = "first",
        /// The one with the given id, which is the same for all.
        Broadcast = "broadcast",
        Shuffle = "shuffle",
        /// The one whose id differs from one's own in the given bits.
        Xor = "xor",
    }
}

spelled_enum! {
    Combiner {
        Add = "add",
        Mul = "mul",
        And = "and",
        Or = "or",
        Xor = "xor",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        FAdd = "fadd",
        FMul = "fmul",
        FMin = "fmin",
        FMax = "fmax",
    }
}

impl Combiner {
    pub fn is_float(self) -> bool {
        self >= Combiner::FAdd
    }

    /// Its operation, and what it gives for no operands.
    pub fn operation(self, ty: Scalar) -> (Op, u64) {
        let binary = |op| Op::Binary(op, Flags::default());
        let greatest_signed = ty.mask() >> 1;
        match self {
            Combiner::Add => (binary(BinaryOp::Add), 0),
            Combiner::Mul => (binary(BinaryOp::Mul), 1),
            Combiner::And => (binary(BinaryOp::And), ty.mask()),
            Combiner::Or => (binary(BinaryOp::Or), 0),
            Combiner::Xor => (binary(BinaryOp::Xor), 0),
            Combiner::SMin => (Op::Math(MathOp::SMin), greatest_signed),
            Combiner::SMax => (Op::Math(MathOp::SMax), greatest_signed + 1),
            Combiner::UMin => (Op::Math(MathOp::UMin), ty.mask()),
            Combiner::UMax => (Op::Math(MathOp::UMax), 0),
            Combiner::FAdd => (binary(BinaryOp::FAdd), 0),
            Combiner::FMul => (binary(BinaryOp::FMul), ty.float_bits(1.0)),
            Combiner::FMin => (Op::Math(MathOp::FMin), ty.float_bits(f64::INFINITY)),
            Combiner::FMax => (Op::Math(MathOp::FMax), ty.float_bits(f64::NEG_INFINITY)),
        }
    }
}

spelled_enum! {
    /// Which work-items contribute to each one's result.
    Contributors {
        All = "all",
        /// Those with its own id or a lower one.
        Inclusive = "inclusive",
        Exclusive = "exclusive",
    }
}
