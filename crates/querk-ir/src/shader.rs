//! A kernel in the form that Vulkan can express.
//!
//! Its functions have no byte pointers, no vectors of over four lanes, and only the jumps that
//! SPIR-V allows. All memory is reached through `Element`, and every image and sampler is a
//! `Global`; both name a [`Variable`].

use std::fmt;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::{Function, ImageType, Symbol, Texel, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    /// Callees come before their callers, so the entry point, which has no parameters, is last.
    pub functions: Vec<Function>,
    pub variables: IndexMap<Symbol, Variable, FxBuildHasher>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Variable {
    Array { element: Type, storage: VariableStorage },
    Image { binding: Binding, ty: ImageType, texel: Texel },
    Sampler { binding: Binding },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VariableStorage {
    Buffer {
        binding: Binding,
        sharing: Sharing,
    },
    /// A uniform buffer of at most this many words.
    Uniform {
        binding: Binding,
        length: u32,
    },
    /// All device memory. The "index" of an element is its 64-bit address.
    Physical {
        coherent: bool,
    },
    /// The words of by-value arguments, which take constant indices only.
    Arguments {
        block: ArgumentBlock,
        length: u32,
    },
    Workgroup {
        length: u32,
    },
    /// Work-group memory whose length the host gives in a specialization constant.
    WorkgroupArgument {
        spec_id: u32,
    },
    /// One for each work-item. `initial` has the bits of each lane of each element, but may stop
    /// short where only zeros follow.
    Private {
        length: u32,
        initial: Option<Vec<u64>>,
    },
    /// One for each call of the function that mentions it.
    Function {
        length: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArgumentBlock {
    PushConstants,
    Uniform(Binding),
    Storage(Binding),
}

/// Who else may touch a buffer's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sharing {
    /// Nothing writes it during the launch.
    pub read_only: bool,
    /// Another variable of this kernel may be the same memory, and one of them is written.
    pub aliased: bool,
    /// Work-items read what others have written.
    pub coherent: bool,
}

impl fmt::Display for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, variable) in &self.variables {
            writeln!(f, "; @{name}: {variable}")?;
        }
        self.functions.iter().try_for_each(|function| function.fmt(f))
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "set {} binding {}", self.set, self.binding)
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (element, storage) = match self {
            Variable::Array { element, storage } => (element, storage),
            Variable::Image { binding, ty, texel } => {
                return write!(f, "{} of {}, {binding}", Type::Image(*ty), texel.name());
            }
            Variable::Sampler { binding } => return write!(f, "sampler, {binding}"),
        };
        let note = |is_set: bool, text: &'static str| if is_set { text } else { "" };
        match storage {
            VariableStorage::Buffer { binding, sharing } => write!(
                f,
                "buffer {element}[], {binding}{}{}{}",
                note(sharing.read_only, ", read-only"),
                note(sharing.aliased, ", aliased"),
                note(sharing.coherent, ", coherent"),
            ),
            VariableStorage::Uniform { binding, length } => {
                write!(f, "uniform {element}[{length}], {binding}")
            }
            VariableStorage::Physical { coherent } => {
                write!(f, "physical {element}{}", note(*coherent, ", coherent"))
            }
            VariableStorage::Arguments { block, length } => match block {
                ArgumentBlock::PushConstants => write!(f, "push constant {element}[{length}]"),
                ArgumentBlock::Uniform(at) => write!(f, "uniform {element}[{length}], {at}"),
                ArgumentBlock::Storage(at) => write!(f, "buffer {element}[{length}], {at}"),
            },
            VariableStorage::Workgroup { length } => write!(f, "workgroup {element}[{length}]"),
            VariableStorage::WorkgroupArgument { spec_id } => {
                write!(f, "workgroup {element}[spec constant {spec_id}]")
            }
            VariableStorage::Private { length, initial: Some(lanes) } => {
                write!(f, "private {element}[{length}] = {lanes:?}")
            }
            VariableStorage::Private { length, .. } => write!(f, "private {element}[{length}]"),
            VariableStorage::Function { length } => write!(f, "function {element}[{length}]"),
        }
    }
}
