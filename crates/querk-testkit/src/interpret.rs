//! Runs a kernel's IR on the interpreter, with the arguments that a driver would be given.

use anyhow::{Result, bail};
use querk_interp::{DeviceMemory, Dispatch, KernelArg, LaunchError, MemoryContents, Race, Races};
use querk_ir::{Kernel, Program};
use querk_run::Arg;

/// A kernel before any pass.
pub type Lowered = (Kernel, Program);

/// What a launch that ran to its end has left.
pub struct Interpreted {
    /// For each argument that is a buffer or an image of its own.
    pub memory: Vec<Option<MemoryContents>>,
    pub race: Option<Race>,
}

/// Panics on a texture or on a struct with pointers.
pub fn interpret(
    kernel: &Kernel,
    program: &Program,
    dispatch: Dispatch,
    args: &[Arg],
) -> Result<Interpreted, LaunchError> {
    let mut memory = DeviceMemory::default();
    let allocations: Vec<_> = (args.iter())
        .map(|arg| match arg {
            Arg::Buffer(bytes) => Some(memory.add_buffer(bytes.clone())),
            Arg::Image(image) => Some(memory.add_image(image.clone())),
            _ => None,
        })
        .collect();
    let kernel_arg = |(position, arg): (usize, &Arg)| match *arg {
        Arg::Value(ref bytes) => KernelArg::Value(bytes.clone()),
        Arg::Null => KernelArg::Null,
        Arg::Local(bytes) => KernelArg::Local(bytes),
        Arg::Sampler(sampler) => KernelArg::Sampler(sampler),
        Arg::Same(owner) => KernelArg::Memory(allocations[owner].expect("it shares memory")),
        _ => KernelArg::Memory(allocations[position].expect("it is a buffer or an image")),
    };
    let args: Vec<KernelArg> = args.iter().enumerate().map(kernel_arg).collect();
    let mut races = Races::default();
    querk_interp::launch(kernel, program, dispatch, &args, &mut memory, &mut races)?;
    let contents = allocations.iter().map(|id| id.map(|id| memory.contents(id).clone()));
    Ok(Interpreted { memory: contents.collect(), race: races.first().cloned() })
}

impl Interpreted {
    /// Whether a driver's results have every bit that is known here.
    pub fn check_against(&self, args: &[Arg]) -> Result<()> {
        let memory: Vec<_> =
            args.iter().map(|arg| arg.memory().map(MemoryContents::from)).collect();
        self.check_kept_by(&memory)
    }

    pub(crate) fn check_kept_by(&self, memory: &[Option<MemoryContents>]) -> Result<()> {
        for (position, pair) in self.memory.iter().zip(memory).enumerate() {
            if let (Some(expected), Some(actual)) = pair
                && let Some(offset) = expected.first_difference(actual)
            {
                bail!("byte {offset} of argument {position} differs");
            }
        }
        Ok(())
    }
}
