//! A launch on the interpreter whose arguments and results are bytes on the host.

use querk_interp::{CheckedRun, DeviceMemory, KernelArg, SourceKernel};
use querk_runtime::{Grid, dispatch_of};

use crate::indirect::Indirect;
use crate::{Arg, NdRange, Result, argument};

/// Runs the kernel as far as it goes, and updates the buffers and images in `args`. It needs a deep
/// stack.
///
/// It does not go through the runtime's interpreter device, whose buffers have the host's addresses,
/// since a kernel that is compiled ahead of time may have 32-bit pointers.
pub fn interpret(kernel: &SourceKernel, range: &NdRange, args: &mut [Arg]) -> Result<CheckedRun> {
    let grid = Grid::new(range, kernel.signature.required_size)?;
    let mut memory = DeviceMemory::default();
    let (indirect, plain) = Indirect::upload(args, &mut |bytes| {
        let id = memory.add_buffer(bytes.to_vec());
        Ok((id, memory.address(id)))
    })?;
    let mut upload = |arg: &Arg| match arg {
        Arg::Value(bytes) => KernelArg::Value(bytes.clone()),
        Arg::Buffer(bytes) => KernelArg::Memory(memory.add_buffer(bytes.clone())),
        Arg::Image(image) => KernelArg::Memory(memory.add_image(image.clone())),
        &Arg::Local(bytes) => KernelArg::Local(bytes),
        &Arg::Sampler(sampler) => KernelArg::Sampler(sampler),
        // `Same` is replaced by its owner, and `Indirect` has made the others plain.
        Arg::Null | Arg::Same(_) | Arg::Texture(_) | Arg::Record { .. } => KernelArg::Null,
    };
    let own: Vec<_> = plain.iter().map(&mut upload).collect();
    let given = (0..own.len()).map(|at| own[argument::owner(&plain, at)].clone()).collect();
    let run = kernel.run(dispatch_of(&grid), given, &mut memory);
    for (arg, uploaded) in args.iter_mut().zip(own) {
        if let (Some(bytes), KernelArg::Memory(id)) = (arg.memory_mut(), uploaded) {
            bytes.copy_from_slice(memory.contents(id).bytes());
        }
    }
    for (&id, bytes) in indirect.members(args) {
        bytes.copy_from_slice(memory.contents(id).bytes());
    }
    Ok(run)
}
