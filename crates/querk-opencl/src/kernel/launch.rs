//! Launching a kernel.

use std::slice;

use opencl_sys::*;
use querk_program::LaunchFailure;
use querk_runtime::{Argument, Command, Grid, NdRange, Printed, write_to_stdout};

use super::Kernel;
use crate::boundary::{Result, log, require};
use crate::enqueue::{Call, enqueue};
use crate::object::Kind;

/// Each list is empty, or has one number for each dimension.
struct Sizes<'a> {
    offset: &'a [usize],
    global: &'a [usize],
    local: &'a [usize],
}

impl Kernel {
    /// Vulkan counts work-items in 32 bits, also where `size_t` has 64.
    fn grid(&self, Sizes { offset, global, local }: Sizes) -> Result<Grid> {
        let narrowed = |sizes: &[usize], code| -> Result<Vec<u32>> {
            sizes.iter().map(|&it| u32::try_from(it).or(Err(code))).collect()
        };
        let range = NdRange {
            global_size: narrowed(global, CL_INVALID_GLOBAL_WORK_SIZE)?,
            global_offset: narrowed(offset, CL_INVALID_GLOBAL_OFFSET)?,
            local_size: narrowed(local, CL_INVALID_WORK_ITEM_SIZE)?,
        };
        let mut ends = range.global_offset.iter().zip(&range.global_size);
        require(
            ends.all(|(offset, size)| offset.checked_add(size - 1).is_some()),
            CL_INVALID_GLOBAL_OFFSET,
        )?;
        let grid = Grid::new(&range, self.info().signature.required_size)
            .or(Err(CL_INVALID_WORK_GROUP_SIZE))?;
        let widest = self.device().description().limits.max_compute_work_group_size;
        require(
            grid.is_uniform() || self.info().allows_non_uniform_groups,
            CL_INVALID_WORK_GROUP_SIZE,
        )?;
        require(
            (0..3).all(|axis| grid.local_size[axis] <= widest[axis]),
            CL_INVALID_WORK_ITEM_SIZE,
        )?;
        require(
            grid.group_items() <= self.device().max_group_items() as u64,
            CL_INVALID_WORK_GROUP_SIZE,
        )?;
        Ok(grid)
    }
}

fn launch(call: Call, kind: cl_command_type, kernel: &Kernel, sizes: Sizes) -> Result {
    let context = &kernel.program.context;
    require(context.is(call.context()), CL_INVALID_CONTEXT)?;
    let (arguments, objects) = kernel.arguments()?;
    if sizes.global.is_empty() || sizes.global.contains(&0) {
        return call.submit(kind, Command::Marker, ());
    }
    let launch = kernel.executable.launch(
        context.runtime,
        kernel.position,
        &kernel.grid(sizes)?,
        &arguments,
    );
    let mut launch = launch.map_err(|failure| match failure {
        LaunchFailure::Runtime(error) => context.report(error),
        LaunchFailure::Refused(diagnostics) => {
            kernel.program.add_to_log(&diagnostics);
            context.explain(&diagnostics);
            CL_INVALID_PROGRAM_EXECUTABLE
        }
    })?;
    if launch.prints() {
        launch.print_with(print);
    }
    let shared = arguments.iter().filter_map(|argument| match argument {
        &Argument::Address(address) => {
            context.svm.rest_at(std::ptr::without_provenance(address as usize))
        }
        _ => None,
    });
    call.submit(kind, Command::Launch(launch), (objects, shared.collect::<Vec<_>>()))
}

fn print(printed: Printed) {
    write_to_stdout(&printed.text);
    if printed.overflowed {
        log("the printf buffer was full, so some output is missing");
    }
}

pub(crate) unsafe extern "C" fn enqueue_nd_range_kernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let kernel = Kernel::find(kernel)?;
        require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
        let [offset, global, local] = [offset, global, local].map(|sizes| match sizes.is_null() {
            true => &[][..],
            false => slice::from_raw_parts(sizes, dimensions as usize),
        });
        launch(call, CL_COMMAND_NDRANGE_KERNEL, &kernel, Sizes { offset, global, local })
    })
}

pub(crate) unsafe extern "C" fn enqueue_task(
    queue: cl_command_queue,
    kernel: cl_kernel,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let kernel = Kernel::find(kernel)?;
        launch(call, CL_COMMAND_TASK, &kernel, Sizes { offset: &[], global: &[1], local: &[1] })
    })
}
