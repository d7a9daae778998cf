//! Binds a kernel's arguments, and runs it.

use std::ptr;
use std::time::Duration;

use cl3::command_queue::enqueue_nd_range_kernel;
use cl3::error_codes::CL_INVALID_WORK_GROUP_SIZE;
use cl3::event::{CL_PROFILING_COMMAND_END, CL_PROFILING_COMMAND_START, get_event_profiling_info};
use cl3::kernel::{
    CL_KERNEL_EXEC_INFO_SVM_PTRS, set_kernel_arg, set_kernel_arg_svm_pointer, set_kernel_exec_info,
};

use super::device::create_kernel;
use super::memory::{OpenClBuffer, OpenClImage};
use super::{Handle, OpenClDevice, OpenClResult, Owned, completed};
use querk_runtime::Grid;
use spirv::Op;

use crate::indirect::Indirect;
use crate::timing::Clock;
use crate::{Arg, Module, NdRange, Printed, Repeats, Result, RunError, Timing, argument};

/// What the device holds for one argument.
enum Held<'d> {
    Nothing,
    Buffer(OpenClBuffer<'d>),
    Image(OpenClImage),
    Sampler(Owned),
}

impl Held<'_> {
    fn address(&self) -> Option<Handle> {
        if let Held::Buffer(buffer) = self { buffer.address() } else { None }
    }
}

impl OpenClDevice {
    /// As [`Device::launch`](crate::Device::launch). No text comes back, since the driver prints
    /// to the process's standard output.
    pub fn launch(
        &self,
        module: &Module,
        kernel: &str,
        range: &NdRange,
        args: &mut [Arg],
    ) -> Result<Printed> {
        self.launch_timed(module, kernel, range, args, None).map(|_| Printed::default())
    }

    /// With `repeats` the kernel is also timed, and the results are still those of its first launch.
    pub(crate) fn launch_timed(
        &self,
        module: &Module,
        kernel: &str,
        range: &NdRange,
        args: &mut [Arg],
        repeats: Option<Repeats>,
    ) -> Result<Option<Timing>> {
        if repeats.is_some() && calls_printf(module) {
            return Err(RunError::Unsupported(
                "a module that calls `printf` cannot be timed on OpenCL, since the driver would \
                 print for every launch"
                    .to_owned(),
            ));
        }
        let described = module.kernel(kernel)?;
        let grid = Grid::new(range, described.required_workgroup_size)?;
        argument::check(module, described, args)?;
        let program = self.build(module)?;
        let kernel = create_kernel(&program, kernel)?;
        let Some(repeats) = repeats else { return self.run(&kernel, &grid, args).map(|_| None) };
        let inputs = args.to_vec();
        self.run(&kernel, &grid, args)?;
        let launch = || duration(&self.run(&kernel, &grid, &mut inputs.clone())?);
        repeats.measure(self.name(), launch).map(Some)
    }

    /// Runs the kernel on copies of the arguments and reads those back. Gives the launch's event.
    fn run(&self, kernel: &Owned, grid: &Grid, args: &mut [Arg]) -> Result<Owned> {
        let (indirect, plain) = Indirect::upload(args, &mut |bytes| self.addressable(bytes))?;
        let held = plain.iter().map(|arg| self.hold(arg)).collect::<Result<Vec<_>>>()?;
        for (position, arg) in plain.iter().enumerate() {
            if let (Held::Buffer(buffer), Some(bytes)) = (&held[position], arg.memory()) {
                self.write(buffer, bytes)?;
            }
            set_argument(kernel, position as u32, arg, &held[argument::owner(args, position)])?;
        }
        let reachable = indirect.buffers.iter().filter_map(OpenClBuffer::address);
        declare_reachable(
            kernel,
            held.iter().filter_map(Held::address).chain(reachable).collect(),
        )?;
        let event = self.dispatch(kernel, grid)?;
        for (buffer, bytes) in indirect.members(args) {
            self.read(buffer, bytes)?;
        }
        for (held, arg) in held.iter().zip(args) {
            match (held, arg) {
                (Held::Image(source), Arg::Image(image)) => self.read_image(source, image)?,
                (Held::Buffer(buffer), arg) => {
                    self.read(buffer, arg.memory_mut().unwrap_or_default())?
                }
                _ => {}
            }
        }
        Ok(event)
    }

    fn addressable(&self, bytes: &[u8]) -> Result<(OpenClBuffer<'_>, u64)> {
        let buffer = self.allocate(bytes.len())?;
        let address = buffer.address().ok_or_else(|| self.unsupported("shared virtual memory"))?;
        self.write(&buffer, bytes)?;
        Ok((buffer, address as u64))
    }

    fn hold(&self, arg: &Arg) -> Result<Held<'_>> {
        Ok(match arg {
            Arg::Buffer(bytes) => Held::Buffer(self.allocate(bytes.len())?),
            Arg::Image(image) => Held::Image(self.create_image(image)?),
            Arg::Sampler(sampler) => Held::Sampler(self.create_sampler(*sampler)?),
            _ => Held::Nothing,
        })
    }

    fn dispatch(&self, kernel: &Owned, grid: &Grid) -> Result<Owned> {
        let Grid { global_offset, global_size, local_size, .. } = *grid;
        // A size that is required may have more dimensions than the range.
        let last_wide = local_size.iter().rposition(|&size| size > 1).unwrap_or(0);
        let dimensions = grid.dimensions.max(last_wide as u32 + 1);
        let sizes = [global_offset, global_size, local_size].map(|it| it.map(|size| size as usize));
        let [offset, global, local] = sizes.each_ref().map(|it| it.as_ptr());
        // SAFETY: each array has three numbers, and every argument is set.
        let event = unsafe {
            enqueue_nd_range_kernel(
                self.queue.raw,
                kernel.raw,
                dimensions,
                offset,
                global,
                local,
                0,
                ptr::null(),
            )
        };
        if event == Err(CL_INVALID_WORK_GROUP_SIZE) {
            return Err(self.unsupported(format_args!(
                "the local size {local_size:?} for this kernel and the global size {global_size:?}"
            )));
        }
        completed(event, "run the kernel")
    }
}

fn duration(event: &Owned) -> Result<(Duration, Clock)> {
    let moment =
        |which| get_event_profiling_info(event.raw, which).map(u64::from).to("time the kernel");
    let (start, end) = (moment(CL_PROFILING_COMMAND_START)?, moment(CL_PROFILING_COMMAND_END)?);
    Ok((Duration::from_nanos(end.saturating_sub(start)), Clock::Device))
}

fn calls_printf(module: &Module) -> bool {
    /// Its number in `OpenCL.std`.
    const PRINTF: u32 = 184;
    let instructions = querk_interface::binary::instructions(module.words).into_iter().flatten();
    instructions
        .map_while(Result::ok)
        .any(|it| it.op() == Some(Op::ExtInst) && it.operands.get(3) == Some(&PRINTF))
}

fn set_argument(kernel: &Owned, position: u32, arg: &Arg, held: &Held<'_>) -> Result<()> {
    const ACTION: &str = "take an argument";
    let (size, value): (usize, *const u8) = match (held, arg) {
        (Held::Buffer(OpenClBuffer::Shared { address, .. }), _) => {
            // SAFETY: the parameter is a pointer, and the memory outlives the launch.
            return unsafe { set_kernel_arg_svm_pointer(kernel.raw, position, *address) }
                .to(ACTION);
        }
        (
            Held::Buffer(OpenClBuffer::Plain(object))
            | Held::Image(OpenClImage { image: object, .. })
            | Held::Sampler(object),
            _,
        ) => (size_of::<Handle>(), ptr::from_ref(&object.raw).cast()),
        (_, Arg::Value(bytes)) => (bytes.len(), bytes.as_ptr()),
        (_, Arg::Local(bytes)) => (*bytes as usize, ptr::null()),
        _ => (size_of::<Handle>(), ptr::null()),
    };
    // SAFETY: `value` is null or has `size` bytes, of the kind that the parameter takes.
    unsafe { set_kernel_arg(kernel.raw, position, size, value.cast()) }.to(ACTION)
}

/// A kernel may follow an address in memory only into a buffer that the driver has been told of.
fn declare_reachable(kernel: &Owned, addresses: Vec<Handle>) -> Result<()> {
    if addresses.is_empty() {
        return Ok(());
    }
    let (size, list) = (size_of_val(&addresses[..]), addresses.as_ptr().cast());
    // SAFETY: `list` has `size` bytes of addresses in shared memory.
    unsafe { set_kernel_exec_info(kernel.raw, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list) }
        .to("take the buffers' addresses")
}
