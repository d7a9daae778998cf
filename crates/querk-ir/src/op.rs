//! What instructions do. Each variant's doc lists its operands in order.

use crate::{ConstructId, FormatId, Label, Space, SubGroupOp, SymbolId, Type, spelled_enum};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a scalar, or of every lane of a vector. For a pointer only zero, which is
    /// null; for a sampler, OpenCL's mask of `CLK_*` flags.
    Const(u64),
    /// Any value of its type.
    Undef,
    /// The address of a [`Global`](crate::Global). After legalisation, an image or sampler
    /// variable.
    Global(SymbolId),
    /// A parameter of the function or of a label.
    Param,

    /// Two operands of the result's type.
    Binary(BinaryOp, Flags),
    /// Two numbers or pointers of one type. Gives a bool for each lane.
    Compare(CompareOp),
    /// A condition (one bool, or one for each lane), the value if true, the value if false.
    Select,
    /// One operand.
    Convert(ConvertOp),
    Math(MathOp),
    /// One scalar for each lane. With `Extract` it also spells shuffles and insertions.
    Vector,
    /// A vector.
    Extract(u8),

    /// The members of an imported struct, array or matrix. The builder sets `is_constant`.
    Aggregate {
        is_constant: bool,
    },
    /// An aggregate.
    Member(u32),
    /// An aggregate, and the new value of this member.
    Replace(u32),
    /// A typed private variable. With an operand it always holds that constant; without, it is
    /// undefined each time that this runs.
    Variable,
    /// A typed pointer, and the indices of a part of its pointee.
    Chain,
    /// An imported instruction that the IR has no operation for, by its number in the reader's
    /// table. In a kernel for OpenCL, the instruction of `OpenCL.std` with this number. After
    /// legalisation, `OpArrayLength` of the buffer that an `Element` is of.
    Opaque(u32, Purity),

    /// Private bytes whose contents are undefined each time that this runs.
    Alloca {
        size: u32,
        align: u32,
    },
    /// A pointer and a signed index: the pointer moved by `index * stride` bytes.
    PtrAdd {
        stride: u32,
        no_wrap: bool,
    },
    /// Two pointers into one object: the first minus the second, in bytes.
    PtrDiff,
    /// A generic pointer: whether its object is in this space. For null, either answer.
    IsIn(Space),
    /// An index: a typed pointer to that element of the named variable.
    Element(SymbolId),
    /// A pointer.
    Load(Access),
    /// A pointer and a value.
    Store(Access),
    /// The destination and the source, which are the same or do not overlap.
    Copy {
        size: u32,
        access: Access,
    },
    /// A pointer to the bytes to clear.
    Zero {
        size: u32,
        access: Access,
    },
    /// A pointer and a 32- or 64-bit integer; for `CompareExchange`, then the expected value.
    /// `Load` takes only the pointer. Relaxed, so order comes from fences; gives the old value.
    Atomic(AtomicOp, AtomicScope),
    /// Waits for the work-group, and orders accesses to the given kinds of memory.
    Barrier(Fences),
    /// The same, for the sub-group.
    SubGroupBarrier(Fences),
    Fence(Fences),
    SubGroup(SubGroupOp),

    WorkItem(WorkItem),
    Image(ImageOp),
    /// The `i32` by which the host knows a `printf` format or string.
    FormatId(FormatId),
    /// A global pointer to the words of the `printf` buffer.
    PrintfBuffer,
    /// The `i32` size of that buffer in bytes.
    PrintfCapacity,
    /// The arguments.
    Call(SymbolId),

    /// For `if` a bool, and for `switch` an integer. Its results are its exit label's parameters.
    Construct(ConstructId),
    /// One value for each of the label's parameters.
    Jump(Label),
    /// The result, if the function has one.
    Return,
    Unreachable,
}

impl Op {
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump(_) | Op::Return | Op::Unreachable)
    }

    /// Whether the instruction must run even if nothing uses its value.
    pub fn has_effect(self) -> bool {
        match self {
            Op::Load(access) => access.volatile || access.is_kept,
            Op::Store(_) | Op::Copy { .. } | Op::Zero { .. } | Op::Atomic(..) => true,
            Op::Barrier(_) | Op::SubGroupBarrier(_) | Op::Fence(_) => true,
            Op::Call(_) | Op::Return | Op::Opaque(_, Purity::Effect) => true,
            Op::Image(op) => matches!(op, ImageOp::Write(_)),
            _ => false,
        }
    }

    /// Whether what it does depends on which other work-items run it at the same time. Two such
    /// instructions are never the same value, and none may move to another region.
    pub fn is_convergent(self) -> bool {
        matches!(self, Op::Barrier(_) | Op::SubGroupBarrier(_) | Op::SubGroup(_))
            || matches!(self, Op::Opaque(_, Purity::Varying | Purity::Effect))
    }

    /// Whether it is cheap and harmless to run where the program did not ask for it.
    pub fn is_speculatable(self) -> bool {
        match self {
            Op::Binary(op, _) => !op.is_division(),
            Op::Math(op) => op.is_cheap(),
            Op::Compare(_) | Op::Select | Op::Convert(_) | Op::Vector | Op::Extract(_) => true,
            Op::PtrAdd { .. } | Op::PtrDiff | Op::WorkItem(_) => true,
            Op::Aggregate { .. }
            | Op::Member(_)
            | Op::Replace(_)
            | Op::Opaque(_, Purity::Cheap) => true,
            _ => false,
        }
    }
}

spelled_enum! {
    /// What may be done with an opaque instruction, from most to least.
    Purity {
        /// It may also run where the program did not ask for it.
        Cheap = "cheap",
        /// Its result depends only on its operands.
        Pure = "pure",
        /// It reads memory or other invocations' values, so it may only be dropped if unused.
        Varying = "varying",
        Effect = "effect",
    }
}

/// What an arithmetic instruction may assume.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// Signed overflow is undefined.
    pub no_signed_wrap: bool,
    /// The driver may fuse or reassociate this float operation.
    pub relaxed: bool,
    /// This product need not be rounded before it is added or subtracted.
    pub fusable: bool,
    /// SPIR-V's `RelaxedPrecision`.
    pub low_precision: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// A power of two that divides the address.
    pub align: u16,
    pub volatile: bool,
    /// The load stays even if nothing uses its value, so that an analysis sees it.
    pub is_kept: bool,
    /// It is part of an asynchronous copy. querk makes each work-item's share at once, but the
    /// language lets any work-item make it, at any time before the wait.
    pub is_async: bool,
}

impl Access {
    pub const UNALIGNED: Access =
        Access { align: 1, volatile: false, is_kept: false, is_async: false };
    /// That of `long16`, the largest type. No access gains from knowing more.
    const MAX_ALIGN: u32 = 128;

    pub fn aligned(align: u32) -> Access {
        Access { align: align.min(Access::MAX_ALIGN) as u16, ..Access::UNALIGNED }
    }

    /// The integer in which `size` untyped bytes are moved.
    pub fn transfer_type(self, size: u32) -> Type {
        Type::int(1 << (size | u32::from(self.align) | 4).trailing_zeros())
    }

    /// The same access, `offset` bytes further on.
    pub fn at(self, offset: u32) -> Access {
        let align = 1 << (u32::from(self.align) | offset).trailing_zeros();
        Access { align, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fences {
    pub local: bool,
    pub global: bool,
    pub image: bool,
    /// The order also holds for work-items of other work-groups.
    pub device: bool,
    /// querk gives this order, but the source may not have asked for it. So no proof relies on it.
    pub is_incidental: bool,
    /// It is the wait for asynchronous copies. No other barrier need complete them.
    pub ends_copies: bool,
}

impl Fences {
    pub fn is_empty(self) -> bool {
        !(self.local || self.global || self.image)
    }
}

spelled_enum! {
    /// `And`, `Or` and `Xor` also take bools. Shifting by the width or more, dividing by zero and
    /// overflow in signed division are undefined.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        /// Has the sign of the dividend.
        SRem = "srem",
        /// Has the sign of the divisor.
        SMod = "smod",
        And = "and",
        Or = "or",
        Xor = "xor",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
    }
}

impl BinaryOp {
    pub fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor)
    }

    pub fn is_commutative(self) -> bool {
        self.is_bitwise() || matches!(self, Self::Add | Self::Mul | Self::FAdd | Self::FMul)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Self::UDiv | Self::SDiv | Self::URem | Self::SRem | Self::SMod | Self::FDiv)
    }
}

spelled_enum! {
    /// "Greater" is spelled by swapping the operands. Pointers take the unsigned comparisons.
    CompareOp {
        Eq = "eq",
        Ne = "ne",
        ULt = "ult",
        ULe = "ule",
        SLt = "slt",
        SLe = "sle",
        FEq = "feq",
        /// True if either operand is NaN, unlike the other float comparisons.
        FNe = "fne",
        FLt = "flt",
        FLe = "fle",
    }
}

impl CompareOp {
    pub fn is_float(self) -> bool {
        matches!(self, Self::FEq | Self::FNe | Self::FLt | Self::FLe)
    }
}

spelled_enum! {
    ConvertOp {
        /// From a bool or a narrower integer.
        ZExt = "zext",
        /// From a bool (true is all ones) or a narrower integer.
        SExt = "sext",
        Trunc = "trunc",
        SignedToFloat = "stof",
        UnsignedToFloat = "utof",
        /// Towards zero; out of range gives any value.
        FloatToSigned = "ftos",
        FloatToUnsigned = "ftou",
        FloatResize = "fresize",
        /// Between numbers of one total size, neither of them bool.
        Bitcast = "bitcast",
        /// To an integer of the pointer's size.
        PtrToInt = "ptrtoint",
        IntToPtr = "inttoptr",
        /// To or from the generic space.
        SpaceCast = "spacecast",
    }
}

spelled_enum! {
    /// Operations that drivers provide, with the drivers' accuracy. They work lane by lane, and
    /// operands have the result's type unless noted.
    MathOp {
        FNeg = "fneg",
        FAbs = "fabs",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "ftrunc",
        RoundEven = "roundeven",
        /// Ignores a NaN operand, as `FMax` does.
        FMin = "fmin",
        FMax = "fmax",
        /// Need not be fused.
        Fma = "fma",
        Sqrt = "sqrt",
        InverseSqrt = "rsqrt",
        /// From `Sin` to `Pow`: `f16` and `f32` only.
        Sin = "sin",
        Cos = "cos",
        Tan = "tan",
        Asin = "asin",
        Acos = "acos",
        Atan = "atan",
        Atan2 = "atan2",
        Sinh = "sinh",
        Cosh = "cosh",
        Tanh = "tanh",
        Asinh = "asinh",
        Acosh = "acosh",
        Atanh = "atanh",
        Exp = "exp",
        Exp2 = "exp2",
        Log = "log",
        Log2 = "log2",
        /// Undefined for a negative base, and for zero to a power that is not positive.
        Pow = "pow",
        /// Two float vectors to a scalar.
        Dot = "dot",
        SAbs = "sabs",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        /// The upper half of the full product.
        SMulHigh = "smulhigh",
        UMulHigh = "umulhigh",
        /// `i32` only.
        BitCount = "bitcount",
        /// `i32` only: the position of the highest set bit, or -1.
        HighestBit = "highestbit",
        /// A scalar `i32` whose low 16 bits are a half, to `f32`. Needs no `f16` support.
        UnpackHalf = "unpackhalf",
    }
}

impl MathOp {
    pub fn arity(self) -> usize {
        match self {
            Self::Fma => 3,
            Self::FMin | Self::FMax | Self::Atan2 | Self::Pow | Self::Dot => 2,
            Self::SMin | Self::SMax | Self::UMin | Self::UMax => 2,
            Self::SMulHigh | Self::UMulHigh => 2,
            _ => 1,
        }
    }

    pub fn is_transcendental(self) -> bool {
        (Self::Sin..=Self::Pow).contains(&self)
    }

    pub fn takes_floats(self) -> bool {
        self <= Self::Dot
    }

    fn is_cheap(self) -> bool {
        !self.is_transcendental() && !matches!(self, Self::Sqrt | Self::InverseSqrt)
    }
}

spelled_enum! {
    AtomicOp {
        Add = "add",
        Sub = "sub",
        And = "and",
        Or = "or",
        Xor = "xor",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        /// Adds floats. Until legalisation its operand and its result are their bits, as integers.
        FAdd = "fadd",
        Exchange = "exchange",
        CompareExchange = "compare_exchange",
        Load = "load",
    }
}

spelled_enum! {
    /// The work-items among which the source asks an operation to be atomic. The writers make every
    /// one atomic for the whole device, so this matters only when looking for races.
    AtomicScope {
        SubGroup = "sub_group",
        WorkGroup = "work_group",
        Device = "device",
    }
}

impl AtomicOp {
    /// How many operands follow the pointer.
    pub fn arity(self) -> usize {
        match self {
            AtomicOp::Load => 0,
            AtomicOp::CompareExchange => 2,
            _ => 1,
        }
    }
}

spelled_enum! {
    /// Facts about the launch. Each is [`WorkItem::lanes`] times `i32`.
    WorkItem {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GlobalSize = "global_size",
        LocalSize = "local_size",
        /// The size of every group but those at the edge of a non-uniform launch.
        EnqueuedLocalSize = "enqueued_local_size",
        GroupCount = "group_count",
        GlobalOffset = "global_offset",
        WorkDim = "work_dim",
        SubGroupId = "sub_group_id",
        SubGroupLocalId = "sub_group_local_id",
        SubGroupCount = "sub_group_count",
        /// The last sub-group of a work-group may be smaller.
        MaxSubGroupSize = "max_sub_group_size",
        /// A bit for each sub-group local id that compares so with this work-item's.
        EqualMask = "equal_mask",
        GreaterEqualMask = "greater_equal_mask",
        GreaterMask = "greater_mask",
        LessEqualMask = "less_equal_mask",
        LessMask = "less_mask",
    }
}

impl WorkItem {
    pub fn lanes(self) -> u8 {
        match self {
            Self::WorkDim | Self::SubGroupId | Self::SubGroupLocalId => 1,
            Self::SubGroupCount | Self::MaxSubGroupSize => 1,
            Self::EqualMask | Self::GreaterEqualMask | Self::GreaterMask => 4,
            Self::LessEqualMask | Self::LessMask => 4,
            _ => 3,
        }
    }
}

spelled_enum! {
    /// How an image's channels are read or written: as `f32x4`, or as `i32x4` with a sign or not.
    Texel {
        Float = "float",
        Signed = "signed",
        Unsigned = "unsigned",
    }
}

/// The first operand is the image. A coordinate has exactly
/// [`ImageDim::coordinates`](crate::ImageDim::coordinates) lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageOp {
    /// Then a sampler, and an `f32` or `i32` coordinate.
    Sample(Texel),
    /// Then an `i32` coordinate.
    Read(Texel),
    /// Then an `i32` coordinate, and the texel.
    Write(Texel),
    /// Gives one `i32` for each coordinate.
    Size,
    /// Gives OpenCL's `CLK_*` value as an `i32`, as `ChannelType` does.
    ChannelOrder,
    ChannelType,
}
