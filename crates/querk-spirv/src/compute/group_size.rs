//! The size of a shader's work-groups, which specialization constants may leave to the host.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

use super::declarations::{Declarations, decoration};
use super::{Failure, unsupported};
use crate::module::{DecodedInstruction, Id, InputModule, TypeShape};

/// Nearly every device allows groups of this size.
const USUAL_SIZE: u32 = 64;
/// A shorter array is more likely to have an element for each sub-group than for each work-item.
const LEAST_GUESS: u32 = 16;

enum Declared<'a> {
    Literals([u32; 3]),
    Constants(&'a [Id; 3]),
}

#[derive(Default)]
pub(super) struct Chosen {
    /// Values by `SpecId`.
    pub(super) specializations: FxHashMap<u32, u32>,
    pub(super) is_assumed: bool,
}

fn declared<'a>(module: &InputModule<'a>, function: Id) -> Option<Declared<'a>> {
    let mut declarations = module.declarations().iter();
    // Such a constant takes precedence over an execution mode.
    let constant = declarations.clone().find(|inst| {
        matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite)
            && decoration(module, inst.result, Decoration::BuiltIn)
                == Some(BuiltIn::WorkgroupSize as u32)
    });
    if let Some(constant) = constant {
        return constant.operands.try_into().ok().map(Declared::Constants);
    }
    declarations.find_map(|inst| {
        let (Op::ExecutionMode | Op::ExecutionModeId, [target, mode, sizes @ ..]) =
            (inst.op, inst.operands)
        else {
            return None;
        };
        match ExecutionMode::from_u32(*mode).filter(|_| *target == function)? {
            ExecutionMode::LocalSize => sizes.try_into().ok().map(Declared::Literals),
            ExecutionMode::LocalSizeId => sizes.try_into().ok().map(Declared::Constants),
            _ => None,
        }
    })
}

/// The `SpecId` and the default of a specialization constant of one word.
fn specializable(module: &InputModule<'_>, inst: &DecodedInstruction<'_>) -> Option<(u32, u32)> {
    let (Op::SpecConstant, &[default]) = (inst.op, inst.operands) else { return None };
    Some((decoration(module, inst.result, Decoration::SpecId)?, default))
}

/// `local_size_x_id` alone gives a default of 1, at which nothing can race and which no host keeps.
/// Shaders often declare a second constant with the same id, and its default is the intended size.
pub(super) fn choose(module: &InputModule<'_>, function: Id, given: Option<[u32; 3]>) -> Chosen {
    let mut chosen = Chosen::default();
    let Some(Declared::Constants(ids)) = declared(module, function) else { return chosen };
    let axes = ids.map(|id| module.definition(id));
    let mut sizes = axes.map(|it| it.and_then(|it| it.operands.first().copied()).unwrap_or(1));
    // The first axis comes last, since a guess for it depends on the others.
    for axis in (0..3).rev() {
        let Some((id, default)) = axes[axis].and_then(|it| specializable(module, it)) else {
            continue;
        };
        let mut constants = module.insts.iter().filter_map(|inst| specializable(module, inst));
        sizes[axis] = match (given, constants.find(|&(other, value)| other == id && value > 1)) {
            (Some(given), _) => given[axis],
            _ if default > 1 => default,
            (_, Some((_, intended))) => intended,
            _ if axis == 0 => {
                chosen.is_assumed = true;
                (guess(module) / sizes[1].saturating_mul(sizes[2]).max(1)).max(1)
            }
            _ => 1,
        };
        chosen.specializations.insert(id, sizes[axis]);
    }
    chosen
}

/// A group that is no longer than the shared arrays of fixed length, which its ids may index.
fn guess(module: &InputModule<'_>) -> u32 {
    let types = &module.types;
    let shared = module.insts.iter().filter(|inst| {
        inst.op == Op::Variable && types.class(inst.result_type) == Some(StorageClass::Workgroup)
    });
    let lengths = shared.filter_map(|inst| match *types.shape(types.pointee(inst.result_type)?) {
        TypeShape::Array { length, .. } => length.filter(|&length| length >= LEAST_GUESS),
        _ => None,
    });
    1 << lengths.fold(USUAL_SIZE, u32::min).ilog2()
}

pub(super) fn evaluate(
    declarations: &Declarations<'_>,
    function: &DecodedInstruction<'_>,
) -> Result<[u32; 3], Failure> {
    let size = match declared(declarations.module, function.result) {
        Some(Declared::Literals(size)) => size,
        Some(Declared::Constants(ids)) => ids.map(|id| declarations.scalar(id).unwrap_or(0) as u32),
        None => return Err(unsupported(function, "a shader that declares no size for its groups")),
    };
    let volume = size.iter().try_fold(1u32, |volume, &size| volume.checked_mul(size));
    match volume {
        Some(1..=0xffff) => Ok(size),
        _ => {
            Err(unsupported(function, format!("groups of {} × {} × {}", size[0], size[1], size[2])))
        }
    }
}
