//! A built program on a device: the code for each kind of launch that its kernels have had, and its
//! variables.

use std::sync::Arc;

use parking_lot::Mutex;
use querk_runtime::{Argument, Buffer, Device, Error, Grid, Kernel, KernelOptions, Launch, Module};
use querk_target::LaunchFacts;

use crate::{KernelInfo, Program};

/// All its launches must be on one device.
pub struct Executable {
    program: Arc<Program>,
    /// For each kernel. The lock is held while one is compiled, so that no other thread compiles it too.
    variants: Vec<Mutex<Vec<Variant>>>,
    /// Made by the first launch that needs them.
    variables: Mutex<Vec<Buffer>>,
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
        Executable { program, variants, variables: Mutex::default() }
    }

    pub fn kernels(&self) -> &[KernelInfo] {
        self.program.kernels()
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
        let kernel = self.kernel(device, position, facts(device, grid, arguments))?;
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

fn facts(device: &Device, grid: &Grid, arguments: &[Argument]) -> LaunchFacts {
    let lacks_descriptor = |argument: &Argument| match argument {
        Argument::Buffer(buffer) => !device.can_describe(buffer),
        Argument::Null => !device.has_null_descriptors(),
        Argument::Address(_) => true,
        _ => false,
    };
    let local_bytes = arguments.iter().map(|argument| match argument {
        &Argument::Local(bytes) => u64::from(bytes),
        _ => 0,
    });
    let abilities = &device.adapter().description.profile.abilities;
    LaunchFacts {
        local_eighths: LaunchFacts::eighths_of(local_bytes.sum(), abilities),
        needs_addresses: device.adapter().description.profile.addresses
            && arguments.iter().any(lacks_descriptor),
        has_null: arguments.iter().any(|argument| matches!(argument, Argument::Null)),
        has_regions: grid.has_regions(device.adapter()),
    }
}
