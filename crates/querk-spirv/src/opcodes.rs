//! Which SPIR-V instruction each of the IR's operations is, in both directions.

use querk_ir::{BinaryOp, CompareOp, ConvertOp, MathOp};
use spirv::{GlslStd450Op as Glsl, Op, OpenclStd100Op as Cl};

/// Declares a look-up and its inverse. Each gives `None` for what is not in the table.
macro_rules! pairs {
    ($forward:ident($ours:ident), $backward:ident($theirs:ident): $($our:ident = $their:ident,)*) => {
        pub(crate) fn $forward(op: $ours) -> Option<$theirs> {
            #[allow(unreachable_patterns, reason = "some tables are complete")]
            match op {
                $($ours::$our => Some($theirs::$their),)*
                _ => None,
            }
        }

        pub(crate) fn $backward(op: $theirs) -> Option<$ours> {
            match op {
                $($theirs::$their => Some($ours::$our),)*
                _ => None,
            }
        }
    };
}

pairs! {
    arithmetic_opcode(BinaryOp), arithmetic_named(Op):
    Add = IAdd,
    Sub = ISub,
    Mul = IMul,
    UDiv = UDiv,
    SDiv = SDiv,
    URem = UMod,
    SRem = SRem,
    SMod = SMod,
    And = BitwiseAnd,
    Or = BitwiseOr,
    Xor = BitwiseXor,
    Shl = ShiftLeftLogical,
    LShr = ShiftRightLogical,
    AShr = ShiftRightArithmetic,
    FAdd = FAdd,
    FSub = FSub,
    FMul = FMul,
    FDiv = FDiv,
}

pairs! {
    logical_opcode(BinaryOp), logical_named(Op):
    And = LogicalAnd,
    Or = LogicalOr,
    Xor = LogicalNotEqual,
}

pairs! {
    number_comparison_opcode(CompareOp), comparison_named(Op):
    Eq = IEqual,
    Ne = INotEqual,
    ULt = ULessThan,
    ULe = ULessThanEqual,
    SLt = SLessThan,
    SLe = SLessThanEqual,
    FEq = FOrdEqual,
    FNe = FUnordNotEqual,
    FLt = FOrdLessThan,
    FLe = FOrdLessThanEqual,
}

pairs! {
    plain_conversion_opcode(ConvertOp), conversion_named(Op):
    ZExt = UConvert,
    SExt = SConvert,
    SignedToFloat = ConvertSToF,
    UnsignedToFloat = ConvertUToF,
    FloatToSigned = ConvertFToS,
    FloatToUnsigned = ConvertFToU,
    FloatResize = FConvert,
    Bitcast = Bitcast,
}

pairs! {
    math_opcode(MathOp), math_named(Op):
    FNeg = FNegate,
    Dot = Dot,
    BitCount = BitCount,
}

pairs! {
    glsl_instruction(MathOp), glsl_named(Glsl):
    FAbs = FAbs,
    Floor = Floor,
    Ceil = Ceil,
    Trunc = Trunc,
    RoundEven = RoundEven,
    FMin = NMin,
    FMax = NMax,
    Fma = Fma,
    Sqrt = Sqrt,
    InverseSqrt = InverseSqrt,
    Sin = Sin,
    Cos = Cos,
    Tan = Tan,
    Asin = Asin,
    Acos = Acos,
    Atan = Atan,
    Atan2 = Atan2,
    Sinh = Sinh,
    Cosh = Cosh,
    Tanh = Tanh,
    Asinh = Asinh,
    Acosh = Acosh,
    Atanh = Atanh,
    Exp = Exp,
    Exp2 = Exp2,
    Log = Log,
    Log2 = Log2,
    Pow = Pow,
    SAbs = SAbs,
    SMin = SMin,
    SMax = SMax,
    UMin = UMin,
    UMax = UMax,
    HighestBit = FindUMsb,
}

pub(crate) fn opencl_instruction(op: MathOp) -> Option<Cl> {
    Some(match op {
        MathOp::FAbs => Cl::fabs,
        MathOp::Floor => Cl::floor,
        MathOp::Ceil => Cl::ceil,
        MathOp::Trunc => Cl::trunc,
        MathOp::RoundEven => Cl::rint,
        MathOp::FMin => Cl::fmin,
        MathOp::FMax => Cl::fmax,
        MathOp::Fma => Cl::fma,
        MathOp::Sqrt => Cl::sqrt,
        MathOp::InverseSqrt => Cl::rsqrt,
        MathOp::Sin => Cl::sin,
        MathOp::Cos => Cl::cos,
        MathOp::Tan => Cl::tan,
        MathOp::Asin => Cl::asin,
        MathOp::Acos => Cl::acos,
        MathOp::Atan => Cl::atan,
        MathOp::Atan2 => Cl::atan2,
        MathOp::Sinh => Cl::sinh,
        MathOp::Cosh => Cl::cosh,
        MathOp::Tanh => Cl::tanh,
        MathOp::Asinh => Cl::asinh,
        MathOp::Acosh => Cl::acosh,
        MathOp::Atanh => Cl::atanh,
        MathOp::Exp => Cl::exp,
        MathOp::Exp2 => Cl::exp2,
        MathOp::Log => Cl::log,
        MathOp::Log2 => Cl::log2,
        MathOp::Pow => Cl::pow,
        MathOp::SAbs => Cl::s_abs,
        MathOp::SMin => Cl::s_min,
        MathOp::SMax => Cl::s_max,
        MathOp::UMin => Cl::u_min,
        MathOp::UMax => Cl::u_max,
        MathOp::SMulHigh => Cl::s_mul_hi,
        MathOp::UMulHigh => Cl::u_mul_hi,
        MathOp::FNeg | MathOp::Dot | MathOp::BitCount => return None,
        MathOp::HighestBit | MathOp::UnpackHalf => return None,
    })
}

/// The form for `float` whose accuracy is the driver's choice.
pub(crate) fn opencl_native(op: MathOp) -> Option<Cl> {
    Some(match op {
        MathOp::Sin => Cl::native_sin,
        MathOp::Cos => Cl::native_cos,
        MathOp::Tan => Cl::native_tan,
        MathOp::Exp => Cl::native_exp,
        MathOp::Exp2 => Cl::native_exp2,
        MathOp::Log => Cl::native_log,
        MathOp::Log2 => Cl::native_log2,
        MathOp::Pow => Cl::native_powr,
        _ => return None,
    })
}

pub(crate) fn binary_opcode(op: BinaryOp, of_bools: bool) -> Op {
    let opcode = if of_bools { logical_opcode(op) } else { arithmetic_opcode(op) };
    opcode.expect("the operation suits its type")
}

pub(crate) fn comparison_opcode(op: CompareOp, of_bools: bool) -> Op {
    match op {
        CompareOp::Eq if of_bools => Op::LogicalEqual,
        CompareOp::Ne if of_bools => Op::LogicalNotEqual,
        _ => number_comparison_opcode(op).expect("the table is complete"),
    }
}

/// For a conversion between numbers, neither of them bool.
pub(crate) fn conversion_opcode(op: ConvertOp) -> Op {
    let op = if op == ConvertOp::Trunc { ConvertOp::ZExt } else { op };
    plain_conversion_opcode(op).expect("no byte pointer is written")
}

/// The comparison that a "greater" one is, with its operands swapped.
pub(crate) fn swapped_comparison_named(op: Op) -> Option<CompareOp> {
    match op {
        Op::UGreaterThan => Some(CompareOp::ULt),
        Op::UGreaterThanEqual => Some(CompareOp::ULe),
        Op::SGreaterThan => Some(CompareOp::SLt),
        Op::SGreaterThanEqual => Some(CompareOp::SLe),
        Op::FOrdGreaterThan => Some(CompareOp::FLt),
        Op::FOrdGreaterThanEqual => Some(CompareOp::FLe),
        _ => None,
    }
}
