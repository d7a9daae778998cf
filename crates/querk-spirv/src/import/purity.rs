//! What the optimiser may do with an instruction that it carries without understanding it.

use querk_ir::Purity;
use spirv::{GlslStd450Op as Glsl, Op};

use crate::module::{Inst, InstructionSet, Module, Shape};

/// Whether the instruction ends a block that has no successor.
pub(crate) fn stops(op: Op) -> bool {
    use Op::*;
    matches!(op, Return | ReturnValue | Unreachable | Kill | TerminateInvocation)
        || matches!(op, IgnoreIntersectionKHR | TerminateRayKHR | EmitMeshTasksEXT)
}

pub(super) fn purity(module: &Module<'_>, inst: &Inst<'_>) -> Purity {
    let shapes = || {
        let types = module.references(inst).map(|id| match module.definition(id) {
            Some(value) if value.result_type != 0 => value.result_type,
            _ => id,
        });
        types.map(|ty| module.types.shape(ty))
    };
    let takes_pointers = || shapes().any(|shape| matches!(shape, Shape::Pointer { .. }));
    let of_opcode = match inst.op {
        Op::ExtInst => of_extended(module, inst, takes_pointers()),
        op => of_opcode(op),
    };
    let of_types = shapes().map(|shape| match shape {
        Shape::Cooperative => Purity::Varying,
        Shape::Pointer { .. } | Shape::Handle => Purity::Pure,
        _ => Purity::Cheap,
    });
    of_types.fold(of_opcode, Purity::max)
}

fn of_extended(module: &Module<'_>, inst: &Inst<'_>, takes_pointers: bool) -> Purity {
    let interpolations = Glsl::InterpolateAtCentroid as u32..=Glsl::InterpolateAtOffset as u32;
    match module.sets.get(&inst.operands[0]) {
        Some(InstructionSet::Glsl) if interpolations.contains(&inst.operands[1]) => Purity::Varying,
        Some(InstructionSet::Glsl | InstructionSet::OpenCl) if !takes_pointers => Purity::Cheap,
        _ => Purity::Effect,
    }
}

fn of_opcode(op: Op) -> Purity {
    use Op::*;
    let is_among = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    match op {
        UDiv | SDiv | UMod | SRem | SMod | VectorExtractDynamic | VectorInsertDynamic => {
            Purity::Pure
        }
        _ if is_among(VectorShuffle, Transpose) || is_among(ConvertFToU, Bitcast) => Purity::Cheap,
        _ if is_among(SNegate, SMulExtended) || is_among(Any, BitCount) => Purity::Cheap,
        _ if is_among(SDot, SUDotAccSat) || op == CopyLogical => Purity::Cheap,
        _ if is_among(AccessChain, InBoundsPtrAccessChain) || is_among(PtrEqual, PtrDiff) => {
            Purity::Pure
        }
        SampledImage | Image | ImageTexelPointer | ImageFetch | CooperativeMatrixLengthKHR => {
            Purity::Pure
        }
        ImageSampleExplicitLod | ImageSampleDrefExplicitLod => Purity::Pure,
        ImageSampleProjExplicitLod | ImageSampleProjDrefExplicitLod => Purity::Pure,
        ImageQueryLod | ImageRead | ImageGather | ImageDrefGather => Purity::Varying,
        _ if is_among(ImageQueryFormat, ImageQuerySamples) => Purity::Pure,
        _ if is_among(ImageSampleImplicitLod, ImageSampleProjDrefImplicitLod) => Purity::Varying,
        _ if is_among(DPdx, FwidthCoarse) => Purity::Varying,
        _ if is_among(GroupNonUniformElect, GroupNonUniformQuadSwap) => Purity::Varying,
        CooperativeMatrixMulAddKHR => Purity::Varying,
        _ if is_among(CreateTensorLayoutNV, TensorViewSetClipNV) => Purity::Pure,
        _ => Purity::Effect,
    }
}
