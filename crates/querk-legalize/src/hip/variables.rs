//! The `__device__` and `__constant__` variables of a whole program, which its runtime keeps.
//!
//! A host can copy to such a variable, take its address and pass that to a kernel, so it must have a
//! real address. All of them lie in one buffer, whose address is each kernel's last argument.

use std::sync::Arc;

use indexmap::IndexMap;
use querk_ir::{Global, KernelParam, ParamKind, Program, Qualifiers, Space, Symbol};
use rustc_hash::FxBuildHasher;

use super::failure::FAILURE_WORD;
use super::hidden::pass_as_parameter;

/// Smaller constants stay in the module, where the optimiser and the driver can fold loads of them.
const LARGEST_MODULE_CONSTANT: u32 = 256;

/// The failure word has the buffer's first bytes to itself.
const FIRST_OFFSET: u64 = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VariableLayout {
    places: IndexMap<Symbol, (u64, Arc<Global>), FxBuildHasher>,
    size: u64,
}

/// Whether the global belongs in the runtime's buffer. A constant that holds pointers does, since
/// only the runtime knows their values.
pub fn is_hosted(name: &Symbol, global: &Global) -> bool {
    let is_large = global.size > LARGEST_MODULE_CONSTANT;
    match global.space {
        _ if name.is_library() => false,
        Space::Constant => is_large || !global.relocations.is_empty(),
        space => space == Space::Global,
    }
}

pub fn variables_param() -> KernelParam {
    KernelParam {
        name: Symbol::new_static("device_variables"),
        type_name: "char*".to_owned(),
        kind: ParamKind::Pointer(Space::Global),
        qualifiers: Qualifiers::default(),
    }
}

impl VariableLayout {
    /// Places those of the named globals that are hosted, and all that they point at.
    pub fn of<'a>(
        names: impl IntoIterator<Item = &'a Symbol>,
        definition: impl Fn(&Symbol) -> Option<&'a Arc<Global>>,
    ) -> VariableLayout {
        let mut layout = VariableLayout { size: FIRST_OFFSET, ..VariableLayout::default() };
        for name in names {
            if let Some(global) = definition(name).filter(|it| is_hosted(name, it)) {
                layout.add(name, global);
            }
        }
        let mut visited = 0;
        while let Some((_, (_, holder))) = layout.places.get_index(visited) {
            for pointer in &holder.clone().relocations {
                if let Some(target) = definition(&pointer.target) {
                    layout.add(&pointer.target, target);
                }
            }
            visited += 1;
        }
        layout
    }

    fn add(&mut self, name: &Symbol, global: &Arc<Global>) {
        if !self.places.contains_key(name) {
            let offset = self.size.next_multiple_of(global.align.max(16).into());
            self.size = offset + u64::from(global.size.max(1));
            self.places.insert(name.clone(), (offset, global.clone()));
        }
    }

    /// The bytes in the buffer.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Each variable, with its offset and its size.
    pub fn variables(&self) -> impl Iterator<Item = (&Symbol, u64, u64)> {
        self.places.iter().map(|(name, (offset, global))| (name, *offset, global.size.into()))
    }

    /// The runs of initial bytes, by offset, for a buffer at the address `start`. The rest are zero.
    pub fn initial_bytes(&self, start: u64) -> impl Iterator<Item = (u64, Vec<u8>)> {
        let address_of = move |name: &Symbol| self.offset_of(name).map_or(0, |it| start + it);
        let runs = self.places.values().map(move |(at, it)| (*at, it.initial_bytes(8, address_of)));
        runs.filter(|(_, bytes)| bytes.iter().any(|&byte| byte != 0))
    }

    fn offset_of(&self, name: &Symbol) -> Option<u64> {
        if *name == FAILURE_WORD { Some(0) } else { Some(self.places.get(name)?.0) }
    }

    /// Gives the kernel a last parameter for the buffer, and finds its hosted globals there.
    pub fn pass_to(&self, program: &Program) -> Program {
        pass_as_parameter(program, Space::Global, |name| self.offset_of(name))
    }
}
