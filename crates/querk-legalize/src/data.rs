//! The buffers in which the host keeps a module's program-scope variables and constants.
//!
//! Each buffer is one object with a fixed base address, so a pointer into it means the same in
//! every kernel and every launch, and initial pointers need no relocation by the host.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use querk_ir::shader::Binding;
use querk_ir::{Global, Program, Space, Symbol};
use querk_target::Host;
use rustc_hash::FxBuildHasher;

use crate::addresses::buffer_range;
use crate::{Refusal, RefusalReason, granules};

/// Reflection spells a buffer's contents in one string, with two digits to a byte.
pub const MAX_BUFFER_BYTES: u32 = 131_040;

/// querk's own runtime joins several such strings, and so must a host that passes addresses, unless it
/// may be clvk. Every module of a program holds them all, so there is still a limit.
const MAX_JOINED_BYTES: u32 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BufferKind {
    /// Also holds the constants that variables point at to begin with.
    Variables,
    Constants,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleBuffer {
    pub binding: Binding,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DataLayout {
    pub variables: Option<ModuleBuffer>,
    pub constants: Option<ModuleBuffer>,
    places: DataOffsets,
    /// The host joins several strings of reflection into one buffer.
    is_joined: bool,
}

type DataOffsets = IndexMap<Symbol, (BufferKind, u32), FxBuildHasher>;
pub(crate) type GlobalsByName<'a> = IndexMap<&'a Symbol, &'a Arc<Global>, FxBuildHasher>;

impl DataLayout {
    /// What does not fit is left out: constants then stay inside the module.
    pub(crate) fn new(
        globals: &GlobalsByName<'_>,
        host: &Host,
        uploads_constants: bool,
        pointer_bytes: u32,
    ) -> DataLayout {
        let variables = variables_and_targets(globals);
        let constants =
            globals.keys().filter(|name| uploads_constants && !variables.contains(*name));
        let is_joined = host.physical && !host.may_be_clvk;
        DataLayout { is_joined, ..DataLayout::default() }.fill(
            &variables,
            &constants.copied().collect(),
            globals,
            pointer_bytes,
        )
    }

    /// One buffer for a program whose kernels have a module each. It takes all of `globals`, which
    /// must include whatever they point at.
    pub fn shared(
        globals: &[(Symbol, Arc<Global>)],
        pointer_bytes: u32,
    ) -> Result<DataLayout, Refusal> {
        let globals: GlobalsByName<'_> = globals.iter().map(|(name, it)| (name, it)).collect();
        let (all, none) = (globals.keys().copied().collect(), SymbolSet::default());
        let empty = DataLayout { is_joined: !globals.is_empty(), ..DataLayout::default() };
        let data = empty.fill(&all, &none, &globals, pointer_bytes);
        if data.variables.is_none() && !globals.is_empty() {
            let what = "bytes of program-scope data that a program's kernels share";
            return Err(RefusalReason::Limit(what, MAX_JOINED_BYTES as usize).for_kernel());
        }
        Ok(data)
    }

    /// The most bytes in one buffer.
    pub(crate) fn capacity(&self) -> u32 {
        if self.is_joined { MAX_JOINED_BYTES } else { MAX_BUFFER_BYTES }
    }

    fn fill(
        self,
        variables: &SymbolSet<'_>,
        constants: &SymbolSet<'_>,
        globals: &GlobalsByName<'_>,
        pointer_bytes: u32,
    ) -> DataLayout {
        let mut data = self;
        let variable_bytes = data.place(BufferKind::Variables, variables, globals);
        let constant_bytes = data.place(BufferKind::Constants, constants, globals);
        let buffer = |size: u32, names: &SymbolSet<'_>| {
            let mut bytes = vec![0; size as usize];
            for &name in names {
                let address_of = |target: &Symbol| data.address_of(target, pointer_bytes);
                let initial = globals[name]
                    .initial_bytes(pointer_bytes, |target| address_of(target).unwrap_or(0));
                bytes[data.places[name].1 as usize..][..initial.len()].copy_from_slice(&initial);
            }
            ModuleBuffer { binding: Binding { set: 0, binding: 0 }, bytes }
        };
        let variables = variable_bytes.map(|size| buffer(size, variables));
        let constants = constant_bytes.map(|size| buffer(size, constants));
        DataLayout { variables, constants, ..data }
    }

    /// Gives each global an offset, and returns the buffer's size, unless it is empty or too large.
    fn place(
        &mut self,
        contents: BufferKind,
        names: &SymbolSet<'_>,
        globals: &GlobalsByName<'_>,
    ) -> Option<u32> {
        // Pointer analysis takes a global's address to be a whole number of any element.
        let granule = 1 << granules::LARGEST;
        let mut places = Vec::new();
        let mut end = 0u32;
        // Constants that do not fit can stay in the module, which asks nothing of the host.
        let room =
            if contents == BufferKind::Variables { self.capacity() } else { MAX_BUFFER_BYTES };
        for &name in names {
            let offset = end.next_multiple_of(globals[name].align.max(granule));
            end = offset.checked_add(globals[name].size.max(1)).filter(|&end| end <= room)?;
            places.push((name.clone(), (contents, offset)));
        }
        self.places.extend(places);
        (end > 0).then(|| end.next_multiple_of(granule))
    }

    /// Which buffer holds the global, and where.
    pub(crate) fn place_of(&self, name: &Symbol) -> Option<(BufferKind, u32)> {
        self.places.get(name).copied()
    }

    pub(crate) fn address_of(&self, name: &Symbol, pointer_bytes: u32) -> Option<u64> {
        let (contents, offset) = self.place_of(name)?;
        Some(buffer_range(self, contents, pointer_bytes).base + u64::from(offset))
    }

    pub(crate) fn buffer(&self, contents: BufferKind) -> Option<&ModuleBuffer> {
        match contents {
            BufferKind::Variables => self.variables.as_ref(),
            BufferKind::Constants => self.constants.as_ref(),
        }
    }

    /// Refuses a kernel whose variables found no room.
    pub(crate) fn check_size(&self, program: &Program) -> Result<(), Refusal> {
        let has_variables = program.globals.values().any(|global| global.space == Space::Global);
        if has_variables && self.variables.is_none() {
            let what = "bytes of program-scope variables in one module";
            return Err(RefusalReason::Limit(what, self.capacity() as usize).for_kernel());
        }
        Ok(())
    }

    /// What a kernel that mentions these globals depends on: not the contents.
    pub(crate) fn as_seen_by(&self, globals: &[(Symbol, Arc<Global>)]) -> DataLayout {
        let emptied = |buffer: &ModuleBuffer| ModuleBuffer { bytes: Vec::new(), ..*buffer };
        let places =
            globals.iter().filter_map(|(name, _)| Some((name.clone(), self.place_of(name)?)));
        DataLayout {
            variables: self.variables.as_ref().map(emptied),
            constants: self.constants.as_ref().map(emptied),
            places: places.collect(),
            is_joined: self.is_joined,
        }
    }

    /// The place of every global. In shared data, even a kernel that has no variable finds its
    /// constants here.
    pub(crate) fn without_contents(&self) -> DataLayout {
        DataLayout { places: self.places.clone(), ..self.as_seen_by(&[]) }
    }
}

type SymbolSet<'a> = IndexSet<&'a Symbol, FxBuildHasher>;

fn variables_and_targets<'a>(globals: &GlobalsByName<'a>) -> SymbolSet<'a> {
    let variables = globals.iter().filter(|(_, global)| global.space == Space::Global);
    let mut names: SymbolSet<'a> = variables.map(|(&name, _)| name).collect();
    let mut visited = 0;
    while let Some(&name) = names.get_index(visited) {
        let global: &'a Global = globals[name];
        names.extend(global.relocations.iter().map(|pointer| &pointer.target));
        visited += 1;
    }
    names
}
