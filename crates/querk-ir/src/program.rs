//! What surrounds functions: globals, kernel signatures, and everything that one kernel reaches.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::{Function, ImageType, Space, Symbol, Type};

/// A variable that outlives every call: a constant, a string, or work-group memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    pub space: Space,
    pub size: u32,
    pub align: u32,
    /// The initial bytes, little-endian. Those past the end are zero; `None` is uninitialised.
    pub bytes: Option<Vec<u8>>,
    pub relocations: Vec<Relocation>,
}

/// A pointer within a global's initial bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub target: Symbol,
    pub addend: i64,
}

impl Global {
    /// Whether it is HIP's `extern __shared__`, whose size the host gives.
    pub fn is_dynamic_shared(&self) -> bool {
        self.space == Space::Local && self.size == 0
    }

    /// The initial bytes with each pointer filled in. Those past the end are zero.
    pub fn initial_bytes(
        &self,
        pointer_bytes: u32,
        address_of: impl Fn(&Symbol) -> u64,
    ) -> Vec<u8> {
        let (mut bytes, width) = (self.bytes.clone().unwrap_or_default(), pointer_bytes as usize);
        for pointer in &self.relocations {
            let address = address_of(&pointer.target).wrapping_add_signed(pointer.addend);
            let start = pointer.offset as usize;
            bytes.resize(bytes.len().max(start + width), 0);
            bytes[start..][..width].copy_from_slice(&address.to_le_bytes()[..width]);
        }
        bytes
    }

    /// The initial value of up to eight bytes, without regard to relocations.
    pub fn read(&self, offset: u32, size: u32) -> u64 {
        let bytes = self.bytes.as_deref().unwrap_or_default();
        let byte = |at: u32| u64::from(bytes.get(at as usize).copied().unwrap_or(0));
        (0..size).fold(0, |bits, at| bits | byte(offset + at) << (8 * at))
    }
}

/// A kernel as its host sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub name: Symbol,
    /// One for each parameter of the kernel's function.
    pub params: Vec<KernelParam>,
    pub required_size: Option<[u32; 3]>,
    /// The number of lanes that each of its sub-groups must have.
    pub sub_group_size: Option<u32>,
    /// The text that `CL_KERNEL_ATTRIBUTES` reports. The compiler only passes it on to the host.
    pub attributes: String,
}

impl Kernel {
    pub const SUB_GROUP_SIZE_ATTRIBUTE: &str = "intel_reqd_sub_group_size";

    /// Records the size, and adds it to the attributes, which is how a Vulkan host learns of it.
    /// If a size is required twice, the first stands.
    pub fn require_sub_group_size(&mut self, size: u32) {
        self.sub_group_size.get_or_insert(size);
        let attribute = Self::SUB_GROUP_SIZE_ATTRIBUTE;
        self.attributes = format!("{} {attribute}({size})", self.attributes).trim().into();
    }

    /// The same kernel, but requiring this size in place of its own, or none.
    pub fn with_sub_group_size(&self, size: Option<u32>) -> Kernel {
        let others = self.attributes.split(' ');
        let others = others.filter(|it| !it.starts_with(Self::SUB_GROUP_SIZE_ATTRIBUTE));
        let attributes = others.collect::<Vec<_>>().join(" ");
        let mut kernel = Kernel { sub_group_size: None, attributes, ..self.clone() };
        if let Some(size) = size {
            kernel.require_sub_group_size(size);
        }
        kernel
    }
}

/// Whether two spellings name one kernel. Spaces do not count, so that a user may write
/// `sum<int,4>` for the instance that the compiler calls `sum<int, 4>`.
pub fn is_same_kernel_name(a: &str, b: &str) -> bool {
    a.chars().filter(|&it| it != ' ').eq(b.chars().filter(|&it| it != ' '))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelParam {
    pub name: Symbol,
    /// The text that `CL_KERNEL_ARG_TYPE_NAME` reports.
    pub type_name: String,
    pub kind: ParamKind,
    /// For a pointer, `restrict` is its own and the others are its pointee's.
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// A scalar or a vector.
    Number(Type),
    /// A struct or union. The function takes a private pointer to a copy that it may change.
    Record {
        size: u32,
        align: u32,
    },
    Pointer(Space),
    Image(ImageType),
    Sampler,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Qualifiers {
    pub constant: bool,
    pub restrict: bool,
    pub volatile: bool,
}

/// Finds what a symbol names.
pub trait Definitions {
    fn function(&self, name: &Symbol) -> Option<&Arc<Function>>;
    fn global(&self, name: &Symbol) -> Option<&Arc<Global>>;
}

/// One kernel's function with the functions and globals that it reaches, and no others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// Callees come before their callers, so the kernel is last.
    pub functions: IndexMap<Symbol, Arc<Function>, FxBuildHasher>,
    pub globals: IndexMap<Symbol, Arc<Global>, FxBuildHasher>,
}

impl Program {
    /// Collects what `entry` reaches, which must be defined and not recursive.
    pub fn reached_from(entry: Arc<Function>, definitions: &dyn Definitions) -> Program {
        let mut program = Program::default();
        program.add_function(entry, definitions);
        program
    }

    fn add_function(&mut self, function: Arc<Function>, definitions: &dyn Definitions) {
        for (_, name) in function.calls() {
            if !self.functions.contains_key(name) {
                let callee = definitions.function(name).expect("callees are defined");
                self.add_function(callee.clone(), definitions);
            }
        }
        let mut wanted: Vec<Symbol> = function.globals().map(|(_, name)| name.clone()).collect();
        wanted.reverse();
        while let Some(name) = wanted.pop() {
            if !self.globals.contains_key(&name) {
                let global = definitions.global(&name).expect("globals are defined");
                wanted.extend(global.relocations.iter().map(|pointer| pointer.target.clone()));
                self.globals.insert(name, global.clone());
            }
        }
        self.functions.insert(function.name().clone(), function);
    }

    pub fn entry(&self) -> &Arc<Function> {
        self.functions.last().expect("a program has a kernel").1
    }
}

impl Definitions for Program {
    fn function(&self, name: &Symbol) -> Option<&Arc<Function>> {
        self.functions.get(name)
    }

    fn global(&self, name: &Symbol) -> Option<&Arc<Global>> {
        self.globals.get(name)
    }
}
