//! Removes the capabilities that a module declares but does not need, and their extensions.
//!
//! The grammar says what most instructions and operands need. The specification adds rules in its
//! prose, so a capability goes only if it is listed here, with all of its rules.

use indexmap::IndexSet;
use rspirv::dr::Operand;
use rspirv::grammar::OperandKind;
use rustc_hash::FxHashSet;
use spirv::Capability::{self, *};
use spirv::{Dim, GroupOperation, ImageFormat, Op, Scope, StorageClass};

use super::Editor;
use crate::grammar;
use crate::module::{DecodedInstruction, Id, InputModule, InstructionSet};

#[rustfmt::skip]
const TRIMMED: &[Capability] = &[
    Float16, Float64, Int8, Int16, Int64,
    StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16,
    StorageInputOutput16, StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess,
    StoragePushConstant8,
    ImageMSArray, ImageQuery, MinLod, SparseResidency, StorageImageReadWithoutFormat,
    StorageImageWriteWithoutFormat,
    GroupNonUniform, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformClustered,
    GroupNonUniformPartitionedEXT, GroupNonUniformQuad, GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative, GroupNonUniformVote, Groups, QuadControlKHR,
    ComputeDerivativeGroupLinearKHR, ComputeDerivativeGroupQuadsKHR, DerivativeControl,
    FragmentShaderPixelInterlockEXT, FragmentShaderSampleInterlockEXT,
    FragmentShaderShadingRateInterlockEXT, DemoteToHelperInvocation, InterpolationFunction,
    Geometry, Tessellation, RayQueryKHR, RayTracingKHR, ShaderClockKHR,
    PhysicalStorageBufferAddresses, VulkanMemoryModelDeviceScope,
];

pub(super) fn trim(editor: &mut Editor<'_>) {
    let module = editor.module;
    let declared = |(position, inst): (usize, &DecodedInstruction<'_>)| {
        Some((position, Capability::from_u32(inst.operands[0])?))
    };
    let declared: Vec<(usize, Capability)> =
        module.all(Op::Capability).filter_map(declared).collect();
    let enabled = with_implied(declared.iter().map(|it| it.1));
    let needed = needed(module, &enabled);
    let mut kept = Vec::new();
    for &(position, capability) in &declared {
        match needed.contains(&capability) {
            true => kept.push(capability),
            false => editor.remove(position),
        }
    }
    // What only a removed capability implied must now be declared by itself.
    for &capability in enabled.iter().filter(|&it| needed.contains(it)) {
        if !with_implied(kept.iter().copied()).contains(&capability) {
            editor.insert(0, Op::Capability, &[capability as u32]);
            kept.push(capability);
        }
    }
    let extensions_of = |&capability: &Capability| Operand::from(capability).required_extensions();
    let mut unneeded: FxHashSet<&str> =
        enabled.difference(&needed).flat_map(extensions_of).collect();
    let of_operands = operands(module).flat_map(|operand| operand.required_extensions());
    let of_opcodes = opcodes(module).flat_map(|entry| entry.extensions.iter().copied());
    for extension in needed.iter().flat_map(extensions_of).chain(of_operands).chain(of_opcodes) {
        unneeded.remove(extension);
    }
    editor.remove_where(|inst| inst.op == Op::Extension && unneeded.contains(&*inst.text(0)));
}

fn with_implied(capabilities: impl Iterator<Item = Capability>) -> IndexSet<Capability> {
    let mut all: IndexSet<Capability> = capabilities.collect();
    let mut visited = 0;
    while let Some(&capability) = all.get_index(visited) {
        visited += 1;
        all.extend(Operand::from(capability).required_capabilities());
    }
    all
}

fn opcodes(
    module: &InputModule<'_>,
) -> impl Iterator<Item = &'static rspirv::grammar::Instruction<'static>> {
    let all: IndexSet<u16> = module.insts.iter().map(|inst| inst.raw.opcode).collect();
    all.into_iter().filter_map(|opcode| grammar::core_instruction(opcode.into()))
}

/// The named operands, with each set of flags taken apart.
fn operands(module: &InputModule<'_>) -> impl Iterator<Item = Operand> {
    module.enumerants.iter().flat_map(|&(kind, word)| grammar::enumerants(kind, word))
}

fn needed(module: &InputModule<'_>, enabled: &IndexSet<Capability>) -> IndexSet<Capability> {
    let of_opcodes = opcodes(module).map(|entry| entry.capabilities.to_vec());
    let of_operands = operands(module).map(|operand| operand.required_capabilities());
    let of_prose = module.insts.iter().flat_map(|inst| by_prose(module, inst));
    // Any one capability of each list will do.
    let mut choices: Vec<Vec<Capability>> =
        of_opcodes.chain(of_operands).chain(of_prose).chain(of_scopes(module)).collect();
    choices.iter_mut().for_each(|choice| choice.retain(|it| enabled.contains(it)));
    choices.sort_by_key(Vec::len);
    let mut needed = with_implied(enabled.iter().copied().filter(|it| !TRIMMED.contains(it)));
    for choice in choices {
        if !choice.iter().any(|capability| needed.contains(capability)) {
            needed.extend(with_implied(choice.into_iter().take(1)));
        }
    }
    needed
}

fn of_scopes(module: &InputModule<'_>) -> impl Iterator<Item = Vec<Capability>> {
    let scopes = module.enumerants.iter().filter(|(kind, _)| *kind == OperandKind::IdScope);
    scopes.flat_map(|&(_, id)| {
        let may_be = |scope: Scope| module.integer(id).is_none_or(|value| value == scope as u32);
        let sub_groups = vec![GroupNonUniform, SubgroupBallotKHR, SubgroupVoteKHR];
        [
            (Scope::Device, vec![VulkanMemoryModelDeviceScope]),
            (Scope::Subgroup, sub_groups),
            (Scope::ShaderCallKHR, vec![RayTracingKHR]),
        ]
        .map(|(scope, choice)| if may_be(scope) { choice } else { Vec::new() })
    })
}

/// What an instruction needs beyond what the grammar says of its opcode and its operands.
fn by_prose(module: &InputModule<'_>, inst: &DecodedInstruction<'_>) -> Vec<Vec<Capability>> {
    let has_no_format = |image: Id| {
        let ty = module.definition(module.type_of(image)).filter(|it| it.op == Op::TypeImage);
        ty.is_none_or(|ty| {
            ty.operands[6] == ImageFormat::Unknown as u32
                && ty.operands[1] != Dim::DimSubpassData as u32
        })
    };
    let all = match (inst.op, inst.operands) {
        (Op::TypeInt, [8, _]) => vec![Int8],
        (Op::TypeInt, [16, _]) => vec![Int16],
        (Op::TypeInt, [64, _]) => vec![Int64],
        (Op::TypeFloat, [16]) => vec![Float16],
        (Op::TypeFloat, [64]) => vec![Float64],
        (Op::TypeImage, [_, _, _, 1, 1, 2, ..]) => vec![ImageMSArray],
        (Op::ImageRead | Op::ImageSparseRead, &[image, ..]) if has_no_format(image) => {
            vec![StorageImageReadWithoutFormat]
        }
        (Op::ImageWrite, &[image, ..]) if has_no_format(image) => {
            vec![StorageImageWriteWithoutFormat]
        }
        (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class, ref pointee @ ..]) => {
            of_storage(module, class, pointee.first().copied())
        }
        (Op::ExtInst, &[set, number, ..]) if module.sets[&set] == InstructionSet::Glsl => {
            let entry =
                grammar::instruction_set("GLSL.std.450").and_then(|it| it.lookup_opcode(number));
            entry.map(|entry| entry.capabilities.to_vec()).unwrap_or_default()
        }
        // The grammar would let a ballot's capability stand in for that of a reduction.
        (_, &[_, operation, ..])
            if operation <= GroupOperation::ExclusiveScan as u32
                && grammar::core_instruction(inst.raw.opcode.into()).is_some_and(|entry| {
                    entry.capabilities.contains(&GroupNonUniformArithmetic)
                }) =>
        {
            vec![GroupNonUniformArithmetic]
        }
        (Op::ExtInstImport, _) if inst.text(0) == "SPV_AMD_shader_ballot" => vec![Groups],
        _ => Vec::new(),
    };
    let mut choices: Vec<_> = all.into_iter().map(|capability| vec![capability]).collect();
    // Without arithmetic on a narrow type, some capability for storing it must declare it.
    match (inst.op, inst.operands) {
        (Op::TypeInt | Op::TypeFloat, [16, ..]) => choices.push(vec![
            if inst.op == Op::TypeInt { Int16 } else { Float16 },
            StorageBuffer16BitAccess,
            StoragePushConstant16,
            StorageInputOutput16,
        ]),
        (Op::TypeInt, [8, _]) => {
            choices.push(vec![Int8, StorageBuffer8BitAccess, StoragePushConstant8])
        }
        _ => {}
    }
    choices
}

/// What it takes to keep narrow numbers in a storage class. An untyped pointer may be to any.
fn of_storage(module: &InputModule<'_>, class: u32, pointee: Option<Id>) -> Vec<Capability> {
    use StorageClass::*;
    let (for_8_bits, for_16_bits): (&[_], &[_]) = match StorageClass::from_u32(class) {
        Some(StorageBuffer | PhysicalStorageBuffer) => {
            (&[StorageBuffer8BitAccess], &[StorageBuffer16BitAccess])
        }
        Some(Uniform) => (
            &[StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess],
            &[StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess],
        ),
        Some(PushConstant) => (&[StoragePushConstant8], &[StoragePushConstant16]),
        Some(Input | Output) => (&[], &[StorageInputOutput16]),
        _ => return Vec::new(),
    };
    let mut types: IndexSet<Id> = pointee.into_iter().collect();
    let mut widths = if pointee.is_none() { vec![8, 16] } else { Vec::new() };
    let mut visited = 0;
    while let Some(ty) = types.get_index(visited).map(|&id| module.definition(id)) {
        visited += 1;
        match ty {
            Some(ty) if matches!(ty.op, Op::TypeInt | Op::TypeFloat) => widths.push(ty.operands[0]),
            Some(ty) if ty.op.is_type() && ty.op != Op::TypePointer => {
                types.extend(module.references(ty))
            }
            _ => {}
        }
    }
    let needs = [(8, for_8_bits), (16, for_16_bits)].into_iter();
    needs.filter(|(width, _)| widths.contains(width)).flat_map(|it| it.1).copied().collect()
}
