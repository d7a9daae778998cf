//! What the optimiser may do with an instruction that it carries without understanding it.
//!
//! An instruction has an effect unless it is named here. Opcodes are handed out in the order in
//! which they were asked for, so neighbours need have nothing in common.

use querk_ir::Purity;
use spirv::{GlslStd450Op, Op, OpenclStd100Op};

use crate::module::{DecodedInstruction, InputModule, InstructionSet, TypeShape};

/// Whether the instruction ends a block that has no successor.
pub(crate) fn stops(op: Op) -> bool {
    use Op::*;
    matches!(op, Return | ReturnValue | Unreachable | Kill | TerminateInvocation)
        || matches!(op, IgnoreIntersectionKHR | TerminateRayKHR | EmitMeshTasksEXT)
}

pub(crate) fn purity(module: &InputModule<'_>, inst: &DecodedInstruction<'_>) -> Purity {
    let of_opcode = match inst.op {
        Op::ExtInst => of_extended(module.sets[&inst.operands[0]], inst.operands[1]),
        op => of_opcode(op),
    };
    let types = module.references(inst).map(|id| match module.definition(id) {
        Some(value) if value.result_type != 0 => value.result_type,
        _ => id,
    });
    let of_types = types.map(|ty| match module.types.shape(ty) {
        TypeShape::Cooperative => Purity::Varying,
        TypeShape::Pointer { .. } | TypeShape::Handle => Purity::Pure,
        _ => Purity::Cheap,
    });
    of_types.fold(of_opcode, Purity::max)
}

fn of_extended(set: InstructionSet, number: u32) -> Purity {
    let named = match set {
        InstructionSet::Glsl => GlslStd450Op::from_u32(number).map(of_glsl),
        InstructionSet::OpenCl => OpenclStd100Op::from_u32(number).map(of_opencl),
        _ => None,
    };
    named.unwrap_or(Purity::Effect)
}

#[rustfmt::skip]
fn of_opcode(op: Op) -> Purity {
    use Op::*;
    match op {
        VectorShuffle | CompositeConstruct | CompositeExtract | CompositeInsert | CopyObject
        | Transpose | CopyLogical => Purity::Cheap,
        ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert
        | QuantizeToF16 | ConvertPtrToU | SatConvertSToU | SatConvertUToS | ConvertUToPtr
        | PtrCastToGeneric | GenericCastToPtr | GenericCastToPtrExplicit | Bitcast => Purity::Cheap,
        SNegate | FNegate | IAdd | FAdd | ISub | FSub | IMul | FMul | FDiv | FRem | FMod
        | VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector
        | MatrixTimesMatrix | OuterProduct | Dot | IAddCarry | ISubBorrow | UMulExtended
        | SMulExtended | SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat | FmaKHR
        => Purity::Cheap,
        Any | All | IsNan | IsInf | IsFinite | IsNormal | SignBitSet | LessOrGreater | Ordered
        | Unordered | LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot | Select
        | IEqual | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual | SGreaterThanEqual
        | ULessThan | SLessThan | ULessThanEqual | SLessThanEqual | FOrdEqual | FUnordEqual
        | FOrdNotEqual | FUnordNotEqual | FOrdLessThan | FUnordLessThan | FOrdGreaterThan
        | FUnordGreaterThan | FOrdLessThanEqual | FUnordLessThanEqual | FOrdGreaterThanEqual
        | FUnordGreaterThanEqual => Purity::Cheap,
        ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical | BitwiseOr | BitwiseXor
        | BitwiseAnd | Not | BitFieldInsert | BitFieldSExtract | BitFieldUExtract | BitReverse
        | BitCount => Purity::Cheap,
        // Some operands make these undefined, so they stay under their conditions.
        UDiv | SDiv | UMod | SRem | SMod | VectorExtractDynamic | VectorInsertDynamic
        => Purity::Pure,
        AccessChain | InBoundsAccessChain | PtrAccessChain | ArrayLength | GenericPtrMemSemantics
        | InBoundsPtrAccessChain | PtrEqual | PtrNotEqual | PtrDiff | ImageTexelPointer
        => Purity::Pure,
        // A sampled image does not change while a shader runs.
        SampledImage | Image | ImageFetch | ImageSampleExplicitLod | ImageSampleDrefExplicitLod
        | ImageSampleProjExplicitLod | ImageSampleProjDrefExplicitLod | ImageQueryFormat
        | ImageQueryOrder | ImageQuerySizeLod | ImageQuerySize | ImageQueryLevels
        | ImageQuerySamples => Purity::Pure,
        CreateTensorLayoutNV | TensorLayoutSetDimensionNV | TensorLayoutSetStrideNV
        | TensorLayoutSliceNV | TensorLayoutSetClampValueNV | CreateTensorViewNV
        | TensorViewSetDimensionNV | TensorViewSetStrideNV | TensorViewSetClipNV
        | TensorLayoutSetBlockSizeNV | CooperativeMatrixLengthKHR => Purity::Pure,
        ImageRead | ImageGather | ImageDrefGather | ImageQueryLod | ImageSampleImplicitLod
        | ImageSampleDrefImplicitLod | ImageSampleProjImplicitLod | ImageSampleProjDrefImplicitLod
        | DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
        | FwidthCoarse => Purity::Varying,
        GroupNonUniformElect | GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual
        | GroupNonUniformBroadcast | GroupNonUniformBroadcastFirst | GroupNonUniformBallot
        | GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract
        | GroupNonUniformBallotBitCount | GroupNonUniformBallotFindLSB
        | GroupNonUniformBallotFindMSB | GroupNonUniformShuffle | GroupNonUniformShuffleXor
        | GroupNonUniformShuffleUp | GroupNonUniformShuffleDown | GroupNonUniformIAdd
        | GroupNonUniformFAdd | GroupNonUniformIMul | GroupNonUniformFMul | GroupNonUniformSMin
        | GroupNonUniformUMin | GroupNonUniformFMin | GroupNonUniformSMax | GroupNonUniformUMax
        | GroupNonUniformFMax | GroupNonUniformBitwiseAnd | GroupNonUniformBitwiseOr
        | GroupNonUniformBitwiseXor | GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr
        | GroupNonUniformLogicalXor | GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap
        | CooperativeMatrixMulAddKHR => Purity::Varying,
        _ => Purity::Effect,
    }
}

#[rustfmt::skip]
fn of_glsl(op: GlslStd450Op) -> Purity {
    use GlslStd450Op::*;
    match op {
        Round | RoundEven | Trunc | FAbs | SAbs | FSign | SSign | Floor | Ceil | Fract | Radians
        | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh
        | Atanh | Atan2 | Pow | Exp | Log | Exp2 | Log2 | Sqrt | InverseSqrt | Determinant
        | MatrixInverse | ModfStruct | FMin | UMin | SMin | FMax | UMax | SMax | FClamp | UClamp
        | SClamp | FMix | IMix | Step | SmoothStep | Fma | FrexpStruct | Ldexp | PackSnorm4x8
        | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 | PackDouble2x32
        | UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 | UnpackSnorm4x8 | UnpackUnorm4x8
        | UnpackDouble2x32 | Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract
        | FindILsb | FindSMsb | FindUMsb | NMin | NMax | NClamp => Purity::Cheap,
        InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => Purity::Varying,
        // These store through a pointer.
        Modf | Frexp => Purity::Effect,
    }
}

#[rustfmt::skip]
fn of_opencl(op: OpenclStd100Op) -> Purity {
    use OpenclStd100Op::*;
    match op {
        acos | acosh | acospi | asin | asinh | asinpi | atan | atan2 | atanh | atanpi | atan2pi
        | cbrt | ceil | copysign | cos | cosh | cospi | erfc | erf | exp | exp2 | exp10 | expm1
        | fabs | fdim | floor | fma | fmax | fmin | fmod | hypot | ilogb | ldexp | lgamma | log
        | log2 | log10 | log1p | logb | mad | maxmag | minmag | nan | nextafter | pow | pown | powr
        | remainder | rint | rootn | round | rsqrt | sin | sinh | sinpi | sqrt | tan | tanh | tanpi
        | tgamma | trunc | half_cos | half_divide | half_exp | half_exp2 | half_exp10 | half_log
        | half_log2 | half_log10 | half_powr | half_recip | half_rsqrt | half_sin | half_sqrt
        | half_tan | native_cos | native_divide | native_exp | native_exp2 | native_exp10
        | native_log | native_log2 | native_log10 | native_powr | native_recip | native_rsqrt
        | native_sin | native_sqrt | native_tan | fclamp | degrees | fmax_common | fmin_common | mix
        | radians | step | smoothstep | sign | cross | distance | length | normalize | fast_distance
        | fast_length | fast_normalize | s_abs | s_abs_diff | s_add_sat | u_add_sat | s_hadd
        | u_hadd | s_rhadd | u_rhadd | s_clamp | u_clamp | clz | ctz | s_mad_hi | u_mad_sat
        | s_mad_sat | s_max | u_max | s_min | u_min | s_mul_hi | rotate | s_sub_sat | u_sub_sat
        | u_upsample | s_upsample | popcount | s_mad24 | u_mad24 | s_mul24 | u_mul24 | shuffle
        | shuffle2 | bitselect | select | u_abs | u_abs_diff | u_mul_hi | u_mad_hi => Purity::Cheap,
        _ => Purity::Effect,
    }
}

#[cfg(test)]
mod tests;
