//! Rewrites what Vulkan cannot express, and lays out the argument ABI.
//!
//! The result is right code or a [`Refusal`], for any valid program without recursion:
//!
//! 1. `quotients` makes division and square roots as accurate as OpenCL asks.
//! 2. `subnormals` keeps subnormal doubles, if the device would flush them.
//! 3. `long_vectors` splits vectors of 8 and 16 lanes.
//! 4. `pool` merges private variables if very many of their addresses escape, or to save code.
//! 5. `provenance` finds the objects that each pointer may point at, and specialises functions.
//!    `origins` refuses what would need their real addresses.
//! 6. `usage` collects each object's accesses, from which `storage` chooses its type.
//! 7. `memory` turns pointers into indices, and accesses into those of typed variables.
//! 8. `narrow` replaces the integer types and operations that the device lacks.
//! 9. `folds` keeps a driver from simplifying float code in ways that change its results.
//! 10. `contraction` joins products with sums, where the source allows that.
//! 11. `switches` keeps together the lanes that share an arm of a switch.
//! 12. `exits` turns jumps out of several constructs into flags.
//!
//! [`warps`] comes before all of these, and only for a known device. [`opencl`] has the little that the
//! other target needs.
//!
//! Internal to querk: the API may change in any release.

mod abi;
mod addresses;
mod coherence;
mod contraction;
mod data;
mod device;
mod exits;
mod folds;
mod granules;
pub mod hip;
mod launch;
mod layout;
mod library;
mod long_vectors;
mod memory;
mod narrow;
mod needs;
mod objects;
mod opaque;
pub mod opencl;
mod origins;
mod pool;
mod provenance;
mod quotients;
mod shortcut;
mod storage;
mod subnormals;
mod switches;
mod usage;
pub mod warps;

use std::fmt::Display;

use querk_ir::shader::Shader;
use querk_ir::{Definitions, Function, Kernel, Program, Trace, Value};
use querk_opt::verified;
use querk_target::{KnownArgument, Target};

pub use abi::{Abi, KernelAbi};
pub use data::{DataLayout, MAX_BUFFER_BYTES, ModuleBuffer};
pub use device::check_device;
pub use exits::remove_far_jumps;
pub use launch::{LaunchAbi, Pushed};
pub use layout::{ArgumentLayout, Placement, Property, PropertyKind, oversized_argument};
pub use needs::Needs;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Legalized {
    pub shader: Shader,
    pub layout: ArgumentLayout,
    /// Under logical addressing, the code handles a number that stands for a buffer's address, and
    /// so might behave otherwise with real ones.
    pub invents_addresses: bool,
}

/// Why a kernel cannot run on the target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub reason: RefusalReason,
    /// See [`Function::trace`]. Empty if the kernel as a whole is to blame.
    pub trace: Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalReason {
    /// Under logical addressing, a use of a pointer that this launch may not have made.
    HostPointer,
    /// Under logical addressing, a comparison whose result depends on whether two arguments overlap.
    ComparedBuffers,
    /// Under logical addressing, a store of a buffer's address that a later launch could read.
    LastingPointer,
    /// Names what the device would need.
    DeviceLacks(&'static str),
    /// For OpenCL, a variable whose initial value leads back to the variable.
    CyclicData,
    /// Under `--textures=images`. Says what is wrong with the handle.
    UntracedTexture(&'static str),
    /// Emulated warps need so many bytes of work-group memory, and so many are free.
    NoRoomForWarps { needed: u32, free: u32 },
    /// Says what there is too much of, and the most that is allowed.
    Limit(&'static str, usize),
}

impl RefusalReason {
    fn at(self, function: &Function, value: Value) -> Refusal {
        Refusal { reason: self, trace: function.trace(value) }
    }

    fn for_kernel(self) -> Refusal {
        Refusal { reason: self, trace: Vec::new() }
    }
}

querk_ir::spelled_enum! {
    /// The stages that rewrite code, in order.
    LegalizingStage {
        Quotients = "quotients",
        Subnormals = "subnormals",
        LongVectors = "long-vectors",
        Pool = "pool",
        Memory = "memory",
        Narrow = "narrow",
        Folds = "folds",
        Contraction = "contraction",
        Switches = "switches",
        Exits = "exits",
    }
}

/// `library` defines the built-in functions, some of which stand in for instructions. With
/// `arguments`, the result is only for a launch that has those.
pub fn legalize(
    kernel: &Kernel,
    program: &Program,
    library: &dyn Definitions,
    target: &Target,
    abi: &KernelAbi,
    arguments: Option<&[KnownArgument]>,
) -> Result<Legalized, Refusal> {
    run_stages(kernel, program, library, target, abi, arguments, &mut |_| {})
}

/// As [`legalize`], but gives the program's text after each [`LegalizingStage`].
pub fn stages(
    kernel: &Kernel,
    program: &Program,
    library: &dyn Definitions,
    target: &Target,
    abi: &KernelAbi,
) -> Result<Vec<String>, Refusal> {
    let mut texts = Vec::new();
    run_stages(kernel, program, library, target, abi, None, &mut |it| texts.push(it.to_string()))?;
    Ok(texts)
}

fn run_stages(
    kernel: &Kernel,
    program: &Program,
    library: &dyn Definitions,
    target: &Target,
    abi: &KernelAbi,
    arguments: Option<&[KnownArgument]>,
    after_stage: &mut dyn FnMut(&dyn Display),
) -> Result<Legalized, Refusal> {
    abi.data.check_size(program)?;
    let used = needs::used_params(program.entry(), kernel, target);
    let inlined = warps::without_operations_in_callees(program)?;
    let program = inlined.as_ref().unwrap_or(program);
    let refined = quotients::refine(program, library, target);
    let program = refined.as_ref().unwrap_or(program);
    after_stage(program);
    let kept = target.device.flushes_doubles.then(|| subnormals::keep(program, library)).flatten();
    let program = kept.as_ref().unwrap_or(program);
    after_stage(program);
    let program = long_vectors::split(program);
    after_stage(&program);
    let passed = target.prefers_size.then(|| pool::merge_passed(&program)).flatten();
    let pooled = pool::merge_escaping(passed.as_ref().unwrap_or(&program)).or(passed);
    after_stage(pooled.as_ref().unwrap_or(&program));
    let trace = |program| {
        let provenance =
            provenance::Provenance::of(kernel, program, target, abi, arguments, &used)?;
        if !target.host.physical {
            origins::check(&provenance, abi)?;
            if target.host.keeps_pointers {
                origins::check_lasting(&provenance, abi)?;
            }
        }
        Ok(provenance)
    };
    // In a pool, one variable's pointers can seem to come from the host's data in another.
    let provenance = match pooled.as_ref().map(trace) {
        Some(Ok(provenance)) => provenance,
        Some(Err::<_, Refusal>(_)) | None => trace(&program)?,
    };
    let usage = usage::Usage::of(&provenance, &target.device)?;
    let units = storage::choose_units(&provenance.objects, &usage, target);
    let layout =
        ArgumentLayout::new(kernel, &used, &provenance.objects, &usage, &units, target, abi)?;
    let addresses = addresses::Addresses::assign(&provenance, target, &abi.data)?;
    let plan = memory::MemoryPlan {
        kernel,
        target,
        abi,
        provenance: &provenance,
        usage: &usage,
        units: &units,
        layout: &layout,
        addresses: &addresses,
        unshared: coherence::unshared_arguments(&provenance, kernel),
        doubtful: opaque::DoubtfulAddresses::of(&provenance, target),
    };
    let mut shader = memory::lower(&plan)?;
    after_stage(&shader);
    for function in &mut shader.functions {
        if let Some(replaced) = narrow::replace_unsupported(function, &target.device) {
            *function = verified("replacing narrow integers", replaced);
        }
    }
    after_stage(&shader);
    folds::prevent(&mut shader, target);
    after_stage(&shader);
    contraction::fuse(&mut shader, target);
    after_stage(&shader);
    switches::join_cases(&mut shader);
    after_stage(&shader);
    for function in &mut shader.functions {
        exits::remove_far_jumps(function)?;
    }
    after_stage(&shader);
    let invents_addresses = !target.host.physical && origins::has_buffer_address(&provenance);
    Ok(Legalized { shader, layout, invents_addresses })
}
