//! A user's kernel as the runtime and `querk run` launch it.

use querk_ir::{Kernel, Program};

use crate::{DeviceMemory, Dispatch, Fault, KernelArg, LaunchError, PrintfOutput, Races, launch};

/// It has not been optimised, since optimisation erases faults.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceKernel {
    pub signature: Kernel,
    pub program: Program,
    pub sub_group_size: u32,
    pub is_cuda: bool,
    /// The position of a further argument, which gives the size of the `extern __shared__` memory.
    pub dynamic_shared: Option<usize>,
}

pub struct CheckedRun {
    pub dispatch: Dispatch,
    /// One for each place, in the order in which they were met.
    pub faults: Vec<Fault>,
    pub outcome: Result<PrintfOutput, LaunchError>,
}

impl SourceKernel {
    /// A [forgiving](Dispatch::is_forgiving) launch with the sizes of `sizes`. It needs a deep stack.
    pub fn run(
        &self,
        sizes: Dispatch,
        mut args: Vec<KernelArg>,
        memory: &mut DeviceMemory,
    ) -> CheckedRun {
        let dynamic = self.dynamic_shared.filter(|&at| at < args.len()).map(|at| args.remove(at));
        let dispatch = Dispatch {
            sub_group_size: self.sub_group_size,
            dynamic_shared_bytes: if let Some(KernelArg::Local(bytes)) = dynamic {
                bytes
            } else {
                0
            },
            excuses_finished_items: self.is_cuda,
            is_forgiving: true,
            ..sizes
        };
        let mut races = Races::default();
        let outcome = launch(&self.signature, &self.program, dispatch, &args, memory, &mut races);
        CheckedRun { dispatch, faults: races.into_faults(), outcome }
    }
}
