//! Joins kernels into one module. Equal items are merged, and ids follow source order.

use std::borrow::Cow;
use std::collections::BTreeSet;

use indexmap::IndexSet;
use querk_interface::reflection::IMPORT_NAME;
use querk_legalize::Abi;
use querk_target::{FloatModes, Target, Widths};
use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op};

use super::KernelCode;
use super::items::{ITSELF, ItemId, ModuleItem, Section};
use super::module::OutputModule;
use super::reflect::{ReflectionInstructions, ReflectionOperand};
use super::table::Items;
use crate::binary::Version;

struct EntryPoint<'a> {
    code: &'a KernelCode,
    function: ItemId,
    interface: Vec<ItemId>,
    /// Each with its size in bytes.
    workgroup_variables: Vec<(ItemId, u32)>,
}

pub fn link(kernels: &[&KernelCode], abi: &Abi, target: &Target, version: Version) -> Vec<u32> {
    let mut items = Items::for_merging(kernels.iter().map(|code| &code.items));
    let mut reflection =
        ReflectionInstructions::for_kernels(kernels.iter().map(|code| &code.reflection));
    if !abi.has_fixed_sizes {
        items.workgroup_size();
    }
    let entry_points: Vec<EntryPoint<'_>> =
        kernels.iter().map(|code| merge(code, &mut items, &mut reflection, version)).collect();
    for (variable, bytes) in reflected_workgroup_variables(&entry_points, target) {
        reflection.add_workgroup_variable(variable, bytes);
    }
    reflection.add_module(abi, target.host.printf_buffer_bytes);

    let void = items.add(ModuleItem::new(Op::TypeVoid, &[ITSELF]));
    let mut strings =
        IndexSet::<Cow<'_, str>, _>::with_capacity_and_hasher(reflection.len() / 2, FxBuildHasher);
    let mut numbers = FxHashMap::with_capacity_and_hasher(28, FxBuildHasher);
    for operand in &mut reflection.operands {
        match *operand {
            ReflectionOperand::Number(value) => {
                *operand = ReflectionOperand::Item(
                    *numbers.entry(value).or_insert_with(|| items.word(value)),
                )
            }
            ReflectionOperand::Text(text) => {
                *operand = ReflectionOperand::String(strings.insert_full(text.into()).0)
            }
            ReflectionOperand::Bytes(bytes) => {
                *operand =
                    ReflectionOperand::String(strings.insert_full(hex::encode(bytes).into()).0)
            }
            ReflectionOperand::Item(_)
            | ReflectionOperand::String(_)
            | ReflectionOperand::Earlier(_) => {}
        }
    }

    let text_words: usize = strings.iter().map(|text| 3 + text.len() / 4).sum();
    let other_words = text_words + 5 * reflection.len() + reflection.operands.len();
    let mut module = OutputModule::new(items.finish(), other_words, version);
    let import = module.reserve(1);
    let first_string = module.reserve(strings.len());
    let first_reflection = module.reserve(reflection.len());
    let controls = float_controls(kernels, target.device.float_modes);
    module.preamble(kernels, &controls, import);
    module.entry_points(&entry_points, &controls, abi.has_fixed_sizes);
    let placeholder = kernels.is_empty().then(|| module.declare_placeholder());
    for (id, text) in (first_string..).zip(&strings) {
        module.inst_with_text(Op::String, &[id], text, &[]);
    }
    module.file_names();
    module.items();
    if let Some(function) = placeholder {
        module.define_placeholder(function, module.id(void));
    }
    let mut words = Vec::new();
    for (id, (op, operands)) in (first_reflection..).zip(reflection.iter()) {
        words.clear();
        words.extend([module.id(void), id, import, op as u32]);
        words.extend(operands.iter().map(|operand| match *operand {
            ReflectionOperand::Item(item) => module.id(item),
            ReflectionOperand::String(position) => first_string + position as u32,
            ReflectionOperand::Earlier(position) => first_reflection + position as u32,
            _ => unreachable!("values have become constants and strings"),
        }));
        module.inst(Op::ExtInst, &words);
    }
    module.finish()
}

/// An execution mode for floats of one width.
struct FloatControl {
    capability: Capability,
    mode: ExecutionMode,
    bits: u32,
}

/// Those of `modes` that are for a type which the module may use.
fn float_controls(kernels: &[&KernelCode], modes: FloatModes) -> Vec<FloatControl> {
    let has = |capability| kernels.iter().any(|code| code.capabilities.contains(&capability));
    let is_used = |bits| match bits {
        16 => has(Capability::Float16),
        64 => has(Capability::Float64),
        _ => !kernels.is_empty(),
    };
    let kinds = [
        (modes.round_to_even, Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
        (modes.preserve_denormals, Capability::DenormPreserve, ExecutionMode::DenormPreserve),
        (modes.flush_denormals, Capability::DenormFlushToZero, ExecutionMode::DenormFlushToZero),
        (
            modes.preserve_specials,
            Capability::SignedZeroInfNanPreserve,
            ExecutionMode::SignedZeroInfNanPreserve,
        ),
    ];
    let mut controls = Vec::new();
    for (widths, capability, mode) in kinds {
        let wanted = Widths::ALL.into_iter().filter(|&bits| widths.contains(bits) && is_used(bits));
        controls.extend(wanted.map(|bits| FloatControl { capability, mode, bits }));
    }
    controls
}

fn merge<'a>(
    code: &'a KernelCode,
    items: &mut Items,
    reflection: &mut ReflectionInstructions<'a>,
    version: Version,
) -> EntryPoint<'a> {
    let lists_all_variables = version >= Version { major: 1, minor: 4 };
    let merged = items.merge(&code.items);
    let mut interface = Vec::new();
    for (section, &id) in code.items.sections().zip(&merged) {
        if section == Section::Input || section == Section::Variable && lists_all_variables {
            interface.push(id);
        }
    }
    let function = *merged.last().expect("a kernel has an entry point");
    reflection.add_kernel(&code.reflection, function);
    let declared = code.workgroup_variables.iter();
    let workgroup_variables = declared.map(|&(it, bytes)| (merged[it.0 as usize], bytes)).collect();
    EntryPoint { code, function, interface, workgroup_variables }
}

/// Reflection does not say whose a variable is, and clvk counts all of them against every kernel.
/// So it is told only of the kernel that needs most.
fn reflected_workgroup_variables(
    entry_points: &[EntryPoint<'_>],
    target: &Target,
) -> IndexSet<(ItemId, u32), FxBuildHasher> {
    let by_kernel = entry_points.iter().map(|it| &it.workgroup_variables);
    if !target.host.may_be_clvk {
        return by_kernel.flatten().copied().collect();
    }
    let largest =
        by_kernel.max_by_key(|it| it.iter().map(|&(_, bytes)| u64::from(bytes)).sum::<u64>());
    largest.into_iter().flatten().copied().collect()
}

impl OutputModule {
    fn preamble(
        &mut self,
        kernels: &[&KernelCode],
        controls: &[FloatControl],
        reflection_import: u32,
    ) {
        let mut capabilities = BTreeSet::from([Capability::Shader]);
        capabilities.extend(kernels.iter().flat_map(|code| &code.capabilities));
        capabilities.extend(controls.iter().map(|control| control.capability));
        for &capability in &capabilities {
            self.inst(Op::Capability, &[capability as u32]);
        }
        // Each with the minor version that took it in.
        let extensions = [
            (Capability::Shader, 3, "SPV_KHR_storage_buffer_storage_class"),
            (Capability::PhysicalStorageBufferAddresses, 5, "SPV_KHR_physical_storage_buffer"),
            (Capability::Shader, 6, "SPV_KHR_non_semantic_info"),
            (Capability::FMAKHR, u8::MAX, "SPV_KHR_fma"),
        ];
        for (capability, minor, name) in extensions {
            if capabilities.contains(&capability) && self.version.minor < minor {
                self.inst_with_text(Op::Extension, &[], name, &[]);
            }
        }
        let float_additions = [Capability::AtomicFloat32AddEXT, Capability::AtomicFloat64AddEXT];
        if float_additions.iter().any(|it| capabilities.contains(it)) {
            self.inst_with_text(Op::Extension, &[], "SPV_EXT_shader_atomic_float_add", &[]);
        }
        if !controls.is_empty() && self.version.minor < 4 {
            self.inst_with_text(Op::Extension, &[], "SPV_KHR_float_controls", &[]);
        }
        self.import("GLSL.std.450");
        self.inst_with_text(Op::ExtInstImport, &[reflection_import], IMPORT_NAME, &[]);
        let addressing = match capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
            true => AddressingModel::PhysicalStorageBuffer64,
            false => AddressingModel::Logical,
        };
        self.inst(Op::MemoryModel, &[addressing as u32, MemoryModel::GLSL450 as u32]);
    }

    /// Vulkan takes no module without an entry point. This one does nothing, and is no kernel to
    /// reflection.
    fn declare_placeholder(&mut self) -> u32 {
        let function = self.reserve(1);
        let header = [ExecutionModel::GLCompute as u32, function];
        self.inst_with_text(Op::EntryPoint, &header, "__querk_no_kernel", &[]);
        self.inst(Op::ExecutionMode, &[function, ExecutionMode::LocalSize as u32, 1, 1, 1]);
        function
    }

    fn define_placeholder(&mut self, function: u32, void: u32) {
        let (ty, label) = (self.reserve(1), self.reserve(1));
        self.inst(Op::TypeFunction, &[ty, void]);
        self.inst(Op::Function, &[void, function, 0, ty]);
        self.inst(Op::Label, &[label]);
        self.inst(Op::Return, &[]);
        self.inst(Op::FunctionEnd, &[]);
    }

    fn entry_points(
        &mut self,
        entry_points: &[EntryPoint<'_>],
        controls: &[FloatControl],
        has_fixed_sizes: bool,
    ) {
        for EntryPoint { code, function, interface, .. } in entry_points {
            let header = [ExecutionModel::GLCompute as u32, self.id(*function)];
            let interface: Vec<u32> = interface.iter().map(|&variable| self.id(variable)).collect();
            self.inst_with_text(Op::EntryPoint, &header, &code.reflection.name, &interface);
        }
        for EntryPoint { code, function, .. } in entry_points {
            for control in controls {
                self.inst(
                    Op::ExecutionMode,
                    &[self.id(*function), control.mode as u32, control.bits],
                );
            }
            if has_fixed_sizes && let Some([x, y, z]) = code.reflection.required_workgroup_size {
                self.inst(
                    Op::ExecutionMode,
                    &[self.id(*function), ExecutionMode::LocalSize as u32, x, y, z],
                );
            }
        }
    }
}
