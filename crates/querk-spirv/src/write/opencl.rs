//! The Kernel flavour, for OpenCL. It has physical addressing and needs no structured control flow,
//! so it is written straight from the optimised IR. A byte pointer is a pointer to an 8-bit integer,
//! which each access casts.

mod data;
mod entry;
mod images;
mod instructions;
mod memory;

use std::collections::BTreeSet;

use querk_ir::{Kernel, Op as IrOp, Program};
use spirv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op};

use super::declarations::{Flavour, ModuleDeclarations};
use super::items::{ItemId, Section};
use super::module::OutputModule;
use super::table::{Items, Table};
use super::{Locate, function};
use crate::binary::Version;

/// One kernel's SPIR-V, before linking.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenClCode {
    /// The last is the entry point.
    items: Table,
    capabilities: BTreeSet<Capability>,
    kernel: Kernel,
    /// The driver may fuse any of its float operations.
    may_contract: bool,
}

/// The program must have passed [`querk_legalize::opencl::check`]. `locate` adds source lines.
pub fn emit(kernel: &Kernel, program: &Program, locate: Option<Locate<'_>>) -> OpenClCode {
    let version = Version { major: 1, minor: 0 };
    let mut declarations = ModuleDeclarations::new(Flavour::Kernel(program), version);
    for function in program.functions.values() {
        let is_entry = function.name() == program.entry().name();
        function::emit(&mut declarations, function, is_entry.then_some(kernel), locate);
    }
    let mut insts = program.functions.values().flat_map(|function| function.values());
    let may_contract = !insts.any(
        |(_, inst)| matches!(inst.op, IrOp::Binary(op, flags) if op.is_float() && !flags.relaxed),
    );
    let (items, mut capabilities) = declarations.finish();
    let sub_group_size = kernel.sub_group_size;
    capabilities.extend(sub_group_size.map(|_| Capability::SubgroupDispatch));
    OpenClCode { items, capabilities, kernel: kernel.clone(), may_contract }
}

struct OpenClEntryPoint<'a> {
    code: &'a OpenClCode,
    function: ItemId,
    inputs: Vec<ItemId>,
}

/// Joins kernels into one module, of the oldest version that has all that they use.
pub fn link(kernels: &[&OpenClCode], pointer_bytes: u32) -> Vec<u32> {
    let mut items = Items::for_merging(kernels.iter().map(|code| &code.items));
    let entry_points: Vec<_> = kernels.iter().map(|code| merge(code, &mut items)).collect();
    let mut capabilities = BTreeSet::from([Capability::Addresses, Capability::Kernel]);
    capabilities.extend(kernels.iter().flat_map(|code| &code.capabilities));
    // Only a library may go without an entry point.
    capabilities.extend(kernels.is_empty().then_some(Capability::Linkage));

    let mut module = OutputModule::new(items.finish(), 0, oldest_version(&capabilities));
    for capability in capabilities {
        module.inst(Op::Capability, &[capability as u32]);
    }
    module.import("OpenCL.std");
    let addressing =
        if pointer_bytes == 8 { AddressingModel::Physical64 } else { AddressingModel::Physical32 };
    module.inst(Op::MemoryModel, &[addressing as u32, MemoryModel::OpenCL as u32]);
    for OpenClEntryPoint { code, function, inputs } in &entry_points {
        let header = [ExecutionModel::Kernel as u32, module.id(*function)];
        let inputs: Vec<u32> = inputs.iter().map(|&input| module.id(input)).collect();
        module.inst_with_text(Op::EntryPoint, &header, &code.kernel.name, &inputs);
    }
    for entry_point in &entry_points {
        execution_modes(&mut module, entry_point);
    }
    module.file_names();
    for OpenClEntryPoint { code, function, .. } in &entry_points {
        for (id, param) in (module.id(*function) + 1..).zip(&code.kernel.params) {
            module.inst_with_text(Op::Name, &[id], &param.name, &[]);
        }
    }
    module.items();
    module.finish()
}

fn merge<'a>(code: &'a OpenClCode, items: &mut Items) -> OpenClEntryPoint<'a> {
    let merged = items.merge(&code.items);
    let inputs =
        code.items.sections().zip(&merged).filter(|&(section, _)| section == Section::Input);
    OpenClEntryPoint {
        code,
        function: *merged.last().expect("a kernel has an entry point"),
        inputs: inputs.map(|(_, &id)| id).collect(),
    }
}

fn oldest_version(capabilities: &BTreeSet<Capability>) -> Version {
    let since = [(Capability::GroupNonUniform, 3), (Capability::SubgroupDispatch, 1)];
    let newest = since.into_iter().find(|(capability, _)| capabilities.contains(capability));
    let minor = newest.map_or(0, |(_, minor)| minor);
    Version { major: 1, minor }
}

fn execution_modes(
    module: &mut OutputModule,
    OpenClEntryPoint { code, function, .. }: &OpenClEntryPoint<'_>,
) {
    let function = module.id(*function);
    let mut add = |mode: ExecutionMode, operands: &[u32]| {
        module.inst(Op::ExecutionMode, &[&[function, mode as u32], operands].concat());
    };
    if !code.may_contract {
        add(ExecutionMode::ContractionOff, &[]);
    }
    if let Some(size) = code.kernel.sub_group_size {
        add(ExecutionMode::SubgroupSize, &[size]);
    }
    if let Some(size) = &code.kernel.required_size {
        add(ExecutionMode::LocalSize, size);
    }
}
