//! A built program on a device: the code for each kind of launch that its kernels have had, and its
//! variables.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use querk_runtime::{Argument, Buffer, Device, Error, Grid, Kernel, KernelOptions, Launch, Module};
use querk_target::{LaunchFacts, Specialization};

use crate::checks::CheckedKernels;
use crate::{KernelInfo, Program, facts};

/// Each variant costs a compile by the driver, so a kernel is compiled for less as it gets more of
/// them. This many know their group's size.
const MOST_SIZED_VARIANTS: usize = 4;
/// Up to this many know where their buffers lie. The rest are for any launch.
const MOST_SPECIALIZED_VARIANTS: usize = 8;

/// All its launches must be on one device.
pub struct Executable {
    program: Arc<Program>,
    /// For each kernel. The lock is held while one is compiled, so that no other thread compiles it too.
    variants: Vec<Mutex<Vec<Variant>>>,
    /// Made by the first launch that needs them.
    variables: Mutex<Vec<Buffer>>,
    /// Made by the first launch on the interpreter.
    checked: OnceLock<CheckedKernels>,
}

struct Variant {
    facts: LaunchFacts,
    words: Vec<u32>,
    kernel: Kernel,
}

#[derive(Debug, thiserror::Error)]
pub enum LaunchFailure {
    /// The diagnostics that say why the kernel cannot be compiled for this device.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Runtime(#[from] Error),
}

impl Executable {
    pub fn new(program: Arc<Program>) -> Executable {
        let variants = program.kernels().iter().map(|_| Mutex::default()).collect();
        Executable { program, variants, variables: Mutex::default(), checked: OnceLock::new() }
    }

    /// Tells the record, if there is one, that the host has asked for this kernel.
    pub fn note_wanted(&self, position: usize) {
        self.program.recorded.note_kernel(self.kernels(), position);
    }

    pub fn kernels(&self) -> &[KernelInfo] {
        self.program.kernels()
    }

    /// How many times the kernel at this position has been compiled.
    pub fn variant_count(&self, position: usize) -> usize {
        self.variants[position].lock().len()
    }

    /// `position` is among [`Executable::kernels`]. The kernel is compiled, unless it has had a launch
    /// of this kind before.
    pub fn launch(
        &self,
        device: &Device,
        position: usize,
        grid: &Grid,
        arguments: &[Argument],
    ) -> Result<Launch, LaunchFailure> {
        self.program.recorded.note_launch(&self.kernels()[position], grid, arguments);
        if device.adapter().is_interpreter() {
            let checked = self.checked.get_or_init(|| CheckedKernels::new(self.program.clone()));
            return checked.launch(position, grid, arguments).map_err(LaunchFailure::Refused);
        }
        let kernel = self.kernel(device, position, facts::of_launch(device, grid, arguments))?;
        let mut variables = Vec::new();
        if kernel.has_variables() {
            let mut shared = self.variables.lock();
            if shared.is_empty() {
                *shared = device.variables(&kernel)?;
            }
            variables.clone_from(&shared);
        }
        Ok(device.launch(&kernel, grid, arguments, &variables)?)
    }

    fn kernel(
        &self,
        device: &Device,
        position: usize,
        facts: LaunchFacts,
    ) -> Result<Kernel, LaunchFailure> {
        let mut variants = self.variants[position].lock();
        let facts = affordable(facts, &variants);
        if let Some(known) = variants.iter().find(|variant| variant.facts == facts) {
            return Ok(known.kernel.clone());
        }
        let words = self.program.module(position, facts).map_err(LaunchFailure::Refused)?;
        // Facts often leave the code as it is, and the driver's compile takes far longer than ours.
        let is_alike =
            |it: &&Variant| it.words == words && it.facts.has_regions == facts.has_regions;
        let kernel = match variants.iter().find(is_alike) {
            Some(alike) => alike.kernel.clone(),
            None => {
                let options = KernelOptions { is_adapted: true, takes_regions: facts.has_regions };
                device.kernel(
                    &Module::new(&words)?,
                    self.kernels()[position].entry_name(),
                    options,
                )?
            }
        };
        variants.push(Variant { facts, words, kernel: kernel.clone() });
        Ok(kernel)
    }
}

/// As many of the facts as there is a variant for, or room for one.
fn affordable(facts: LaunchFacts, variants: &[Variant]) -> LaunchFacts {
    let with = |specialization| LaunchFacts { specialization, ..facts };
    let without_size = with(Specialization { group_size: None, ..facts.specialization });
    let choices = [(facts, MOST_SIZED_VARIANTS), (without_size, MOST_SPECIALIZED_VARIANTS)];
    let is_affordable = |&(facts, most): &(LaunchFacts, usize)| {
        variants.len() < most || variants.iter().any(|variant| variant.facts == facts)
    };
    choices.into_iter().find(is_affordable).map_or(with(Specialization::NONE), |it| it.0)
}
