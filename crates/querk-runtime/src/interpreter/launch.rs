//! A launch on the interpreter.

use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use querk_interp::{CheckedRun, Dispatch, KernelArg, SourceKernel, TexelLayout, Variables};

use super::{Machine, foreign};
use crate::command::Work;
use crate::image::Texels;
use crate::{Argument, Buffer, Error, Grid, ImageFormat, ImageShape, Launch, Printed, Result};

/// The interpreter recurses as deeply as a kernel nests, and the host's thread may have a small stack.
const STACK_BYTES: usize = 64 << 20;

/// A program's variables on the interpreter. Clones share them.
#[derive(Clone, Default)]
pub struct ProgramVariables(Arc<Mutex<Variables>>);

pub(crate) struct InterpretedLaunch {
    kernel: Arc<SourceKernel>,
    arguments: Vec<Argument>,
    variables: ProgramVariables,
    observer: Box<dyn FnOnce(&CheckedRun) + Send>,
}

impl Launch {
    /// For a device that [is the interpreter](crate::Adapter::is_interpreter). `observer` is told how
    /// it went before its event finishes.
    pub fn interpreted(
        kernel: Arc<SourceKernel>,
        grid: &Grid,
        arguments: &[Argument],
        variables: &ProgramVariables,
        observer: impl FnOnce(&CheckedRun) + Send + 'static,
    ) -> Launch {
        let (arguments, variables, observer) =
            (arguments.to_vec(), variables.clone(), Box::new(observer));
        Launch::new(
            *grid,
            Work::Interpreted(InterpretedLaunch { kernel, arguments, variables, observer }),
        )
    }
}

pub fn dispatch_of(grid: &Grid) -> Dispatch {
    let &Grid { dimensions, global_size, local_size, global_offset: offset } = grid;
    Dispatch { dimensions, offset, global_size, local_size, ..Dispatch::linear(1, 1) }
}

fn part(buffer: &Buffer, texels: Option<TexelLayout>) -> Result<KernelArg> {
    let bytes = buffer.offset as usize..(buffer.offset + buffer.size()) as usize;
    Ok(KernelArg::Part(buffer.hosted_bytes().ok_or_else(foreign)?.id, bytes, texels))
}

fn kernel_arg(argument: &Argument) -> Result<KernelArg> {
    Ok(match argument {
        Argument::Value(bytes) => KernelArg::Value(bytes.clone()),
        Argument::Buffer(buffer) => part(buffer, None)?,
        Argument::Address(address) => KernelArg::Address(*address),
        Argument::Null => KernelArg::Null,
        Argument::Local(bytes) => KernelArg::Local(*bytes),
        Argument::Sampler(sampler) => KernelArg::Sampler(*sampler),
        Argument::Image(image) => {
            let Texels::Hosted(buffer) = image.texels() else { return Err(foreign()) };
            let ImageShape { size, format: ImageFormat { order, channel_type }, .. } =
                image.shape();
            part(buffer, Some(TexelLayout { size, order, channel_type }))?
        }
    })
}

impl Machine {
    pub(super) fn launch(&self, launch: InterpretedLaunch, grid: &Grid) -> Result<Printed> {
        let InterpretedLaunch { kernel, arguments, variables, observer } = launch;
        let args = arguments.iter().map(kernel_arg).collect::<Result<_>>()?;
        let run = || {
            let (mut memory, mut variables) = (self.memory.lock(), variables.0.lock());
            std::mem::swap(&mut memory.variables, &mut variables);
            let run = kernel.run(dispatch_of(grid), args, &mut memory);
            std::mem::swap(&mut memory.variables, &mut variables);
            run
        };
        let run = thread::scope(|scope| {
            let started = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run);
            let finished = started.or(Err(Error::OutOfHostMemory))?.join();
            finished.or(Err(Error::Internal("the interpreter panicked".to_owned())))
        })?;
        observer(&run);
        let stopped =
            |_| Error::Unsupported(format!("`{}` could not run to its end", kernel.signature.name));
        Printed::of_interpreter(&run.outcome.map_err(stopped)?)
    }
}
