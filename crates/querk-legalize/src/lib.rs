//! Rewrites what Vulkan cannot express, and lays out the argument ABI.
//!
//! The result is right code or a [`Refusal`], for any valid program without recursion:
//!
//! 1. `long_vectors` splits vectors of 8 and 16 lanes.
//! 2. `provenance` finds the objects that each pointer may point at, and specialises functions.
//! 3. `usage` collects each object's accesses, from which `storage` chooses its type.
//! 4. `memory` turns pointers into indices, and accesses into those of typed variables.
//! 5. `exits` turns jumps out of several constructs into flags.
//!
//! Internal to querk: the API may change in any release.

mod abi;
mod addresses;
mod exits;
mod granules;
mod layout;
mod long_vectors;
mod memory;
mod objects;
mod outline;
mod provenance;
mod storage;
mod usage;

use querk_ir::shader::Shader;
use querk_ir::{Function, Kernel, Program, Symbol, Value};
use querk_opt::verified;

pub use abi::{Abi, KernelAbi, Needs};
pub use layout::{Layout, Placement, Property, PropertyKind};
pub use outline::Outline;

/// What the device and the host offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Global and constant pointers are 64-bit device addresses.
    pub physical: bool,
    /// Arguments keep their bindings even if they are unused.
    pub keeps_unused_arguments: bool,
    pub max_push_constant_bytes: u32,
    pub max_uniform_bytes: u32,
    pub printf_buffer_bytes: u32,
}

impl Default for Target {
    /// The sizes are clspv's defaults.
    fn default() -> Target {
        Target {
            physical: false,
            keeps_unused_arguments: false,
            max_push_constant_bytes: 128,
            max_uniform_bytes: 65_536,
            printf_buffer_bytes: 1 << 20,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Legalized {
    pub shader: Shader,
    pub layout: Layout,
}

/// Why a kernel cannot run on the target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub reason: Reason,
    /// See [`Function::trace`]. Empty if the kernel as a whole is to blame.
    pub trace: Vec<(Symbol, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Under logical addressing, an access through a pointer that this launch did not make.
    HostPointer,
    /// A program-scope variable in the global address space.
    WritableGlobal,
    /// Says what there is too much of, and the most that is allowed.
    Limit(&'static str, usize),
}

impl Reason {
    fn at(self, function: &Function, value: Value) -> Refusal {
        Refusal { reason: self, trace: function.trace(value) }
    }

    fn for_kernel(self) -> Refusal {
        Refusal { reason: self, trace: Vec::new() }
    }
}

pub fn legalize(
    kernel: &Kernel,
    program: &Program,
    target: &Target,
    abi: &KernelAbi,
) -> Result<Legalized, Refusal> {
    let used = abi::used_params(program.entry(), kernel, target);
    let program = long_vectors::split(program);
    let provenance = provenance::Provenance::of(kernel, &program, target)?;
    let usage = usage::Usage::of(&provenance)?;
    let units = storage::choose_units(&provenance.objects, &usage);
    let layout = Layout::new(kernel, &used, &provenance.objects, &usage, &units, target, abi)?;
    let addresses = addresses::Addresses::assign(&provenance.objects, program.entry())?;
    let plan = memory::Plan {
        kernel,
        target,
        abi,
        provenance: &provenance,
        usage: &usage,
        units: &units,
        layout: &layout,
        addresses: &addresses,
    };
    let mut shader = memory::lower(&plan)?;
    for function in &mut shader.functions {
        while let Some(flagged) = exits::flag_far_jumps(function)? {
            *function = verified("flagging exits", flagged);
        }
    }
    Ok(Legalized { shader, layout })
}
