//! IR to SPIR-V, in two steps. [`emit`] writes one kernel with ids of its own, so that the result
//! does not depend on other kernels. [`link()`] merges what is equal and numbers it in source order.

mod body;
mod declarations;
mod function;
mod images;
mod items;
mod link;
mod memory;
mod module;
pub mod opencl;
mod operations;
mod reflect;
mod sub_groups;
mod table;
mod variables;

use std::collections::BTreeSet;

use querk_interface::reflection;
use querk_ir::{Kernel, Symbol};
use querk_legalize::{KernelAbi, Legalized};
use querk_target::Widths;
use spirv::Capability;

use self::declarations::{Flavour, ModuleDeclarations};
use self::items::ItemId;
pub use self::link::link;
pub use self::reflect::declaration as argument_declaration;
use self::table::Table;
use crate::binary::Version;

/// One kernel's SPIR-V, before linking.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelCode {
    /// The last is the entry point.
    items: Table,
    capabilities: BTreeSet<Capability>,
    /// The `local` variables that the kernel declares, with their sizes in bytes.
    workgroup_variables: Vec<(ItemId, u32)>,
    reflection: reflection::KernelReflection,
}

pub struct SourceLine {
    pub file: Symbol,
    pub line: u32,
    pub column: u32,
}

/// Finds a syntax node of the named function, unless that is not the user's own.
type Locate<'a> = &'a dyn Fn(&Symbol, u32) -> Option<SourceLine>;

/// `describes_arguments` adds what `clGetKernelArgInfo` reports, and `locate` adds source lines.
pub fn emit(
    kernel: &Kernel,
    legalized: &Legalized,
    abi: &KernelAbi,
    version: Version,
    fused_fma: Widths,
    describes_arguments: bool,
    locate: Option<Locate<'_>>,
) -> KernelCode {
    let Legalized { shader, layout, .. } = legalized;
    let mut declarations = ModuleDeclarations::new(Flavour::Shader(shader, &abi.launch), version);
    declarations.fused_fma = fused_fma;
    for (position, function) in shader.functions.iter().enumerate() {
        let is_entry = position + 1 == shader.functions.len();
        function::emit(&mut declarations, function, is_entry.then_some(kernel), locate);
    }
    let workgroup_variables = layout.workgroup_variables.iter();
    let workgroup_variables = workgroup_variables
        .filter_map(|it| Some((declarations.declared_variable(&it.name)?, it.bytes)))
        .collect();
    let (items, capabilities) = declarations.finish();
    let reflection = reflect::kernel(kernel, layout, abi, describes_arguments);
    KernelCode { items, capabilities, workgroup_variables, reflection }
}
