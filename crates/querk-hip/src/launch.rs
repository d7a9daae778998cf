//! Launching a kernel.

use std::cell::RefCell;
use std::ffi::c_int;
use std::io::{self, Write};
use std::slice;

use querk_ir::{KernelParam, ParamKind};
use querk_program::{KernelInfo, LaunchFailure, find_kernel};
use querk_runtime::{Argument, Command, Grid, Printed, write_to_stdout};

use crate::context::Context;
use crate::device::{MOST_BLOCKS, most_threads};
use crate::module::Module;
use crate::registry::{self, Entry};
use crate::status::{Result, Status, output, require, status};
use crate::streams::Stream;

/// `assert.h` starts its message with this, so that the line goes to standard error.
const ASSERTION_MARK: char = '\x1e';

#[repr(C)]
#[derive(Clone, Copy)]
struct Dim3([u32; 3]);

/// What stands between `<<<` and `>>>`.
#[derive(Clone, Copy)]
struct Configuration {
    blocks: Dim3,
    threads: Dim3,
    shared_bytes: u64,
    stream: Stream,
}

thread_local! {
    /// A launch's arguments may themselves launch kernels. It has no destructor, so that it still works
    /// in the destructors of static objects.
    static PENDING: std::mem::ManuallyDrop<RefCell<Vec<Configuration>>> =
        const { std::mem::ManuallyDrop::new(RefCell::new(Vec::new())) };
}

#[unsafe(no_mangle)]
extern "C" fn __hipPushCallConfiguration(
    blocks: Dim3,
    threads: Dim3,
    shared_bytes: u64,
    stream: Stream,
) -> c_int {
    PENDING
        .with(|it| it.borrow_mut().push(Configuration { blocks, threads, shared_bytes, stream }));
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __hipPopCallConfiguration(
    blocks: *mut Dim3,
    threads: *mut Dim3,
    shared_bytes: *mut u64,
    stream: *mut Stream,
) -> c_int {
    let popped = PENDING.with(|pending| {
        let mut pending = pending.borrow_mut();
        let popped = pending.pop();
        // Otherwise each thread would leave a list behind.
        pending.shrink_to_fit();
        popped
    });
    let none = Dim3([0; 3]);
    let it = popped.unwrap_or(Configuration {
        blocks: none,
        threads: none,
        shared_bytes: 0,
        stream: Stream::default(),
    });
    // SAFETY: clang's code passes four of its variables.
    unsafe {
        (*blocks, *threads, *shared_bytes, *stream) =
            (it.blocks, it.threads, it.shared_bytes, it.stream)
    };
    0
}

/// The kernel's module, and its position there.
fn find<'a>(context: &Context, entry: &'a Entry) -> Result<(&'a Module, usize)> {
    let (module, member) = entry.module(context)?;
    let find = || find_kernel(module.executable.kernels(), member, &entry.name);
    let position = entry.position.get_or_init(find).ok_or_else(|| {
        Status::INVALID_FUNCTION
            .because(format_args!("the device code has no kernel `{}`", entry.name))
    })?;
    Ok((module, position))
}

fn grid(context: &Context, kernel: &KernelInfo, configuration: &Configuration) -> Result<Grid> {
    let (Dim3(blocks), Dim3(threads)) = (configuration.blocks, configuration.threads);
    let description = &context.device.adapter().description;
    let fits = |axis: usize| {
        (1..=MOST_BLOCKS[axis]).contains(&blocks[axis])
            && (1..=description.limits.max_compute_work_group_size[axis]).contains(&threads[axis])
    };
    let block_threads = threads.map(u64::from).into_iter().fold(1, u64::saturating_mul);
    let is_valid = (0..3).all(fits) && block_threads <= most_threads(description).into();
    require(is_valid, Status::INVALID_CONFIGURATION)?;
    let [Some(x), Some(y), Some(z)] = [0, 1, 2].map(|it| blocks[it].checked_mul(threads[it]))
    else {
        let name = &kernel.signature.name;
        let reason =
            format!("`{name}` has 2^32 threads or more along one axis, which Vulkan cannot count");
        return Err(Status::INVALID_CONFIGURATION.because(reason));
    };
    Ok(Grid { dimensions: 3, global_size: [x, y, z], local_size: threads, global_offset: [0; 3] })
}

/// # Safety
///
/// `value` must point at a value of the parameter's type.
unsafe fn argument(context: &Context, param: &KernelParam, value: *const u8) -> Result<Argument> {
    require(!value.is_null(), Status::INVALID_VALUE)?;
    // SAFETY: as above.
    let bytes = |count: u32| unsafe { slice::from_raw_parts(value, count as usize) }.to_vec();
    Ok(match param.kind {
        // SAFETY: as above.
        ParamKind::Pointer(_) => match unsafe { value.cast::<u64>().read_unaligned() } {
            0 => Argument::Null,
            // CUDA lets a kernel take the host's pointer to pinned memory.
            address => match context.allocations.any(address) {
                // The kernel can then be compiled for where the buffer lies. Any other pointer may have
                // been moved out of its own allocation, to be indexed back into it.
                Some(found) if found.offset == 0 => Argument::Buffer(found.buffer),
                found => Argument::Address(found.map_or(address, |it| it.device_address())),
            },
        },
        ParamKind::Number(ty) => Argument::Value(bytes(ty.bytes(8))),
        ParamKind::Record { size, .. } => Argument::Value(bytes(size)),
        ParamKind::Image(_) | ParamKind::Sampler => return Err(Status::INVALID_VALUE),
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipLaunchKernel(
    host_address: usize,
    blocks: Dim3,
    threads: Dim3,
    values: *const *const u8,
    shared_bytes: u64,
    stream: Stream,
) -> c_int {
    status(|| {
        let (context, entry) = (Context::get()?, registry::kernel(host_address)?);
        let (module, position) = find(context, &entry)?;
        let kernel = &module.executable.kernels()[position];
        let grid = grid(context, kernel, &Configuration { blocks, threads, shared_bytes, stream })?;
        let (params, hidden) = (&kernel.signature.params, kernel.hidden);
        require(params.is_empty() || !values.is_null(), Status::INVALID_VALUE)?;
        let mut arguments = Vec::with_capacity(params.len() + 2);
        for (at, param) in params.iter().enumerate() {
            // SAFETY: there is a pointer to a value for each parameter.
            arguments.push(unsafe { argument(context, param, *values.add(at)) }?);
        }
        if hidden.dynamic_shared {
            let bytes = u32::try_from(shared_bytes).or(Err(Status::INVALID_VALUE))?;
            // Vulkan has no empty arrays.
            arguments.push(Argument::Local(bytes.max(1)));
        }
        let variables = hidden.variables.then(|| module.variables(context)).transpose()?;
        arguments.extend(variables.clone().map(Argument::Buffer));

        let launch = module.executable.launch(context.device, position, &grid, &arguments);
        let mut launch = launch.map_err(|failure| refusal(kernel, failure))?;
        if launch.prints() {
            launch.print_with(print);
        }
        context.submit(stream, Command::Launch(launch), variables.clone())?;
        variables.iter().filter(|_| hidden.failure).for_each(|it| context.watch_for_failure(it));
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cudaLaunchKernel(
    host_address: usize,
    blocks: Dim3,
    threads: Dim3,
    values: *const *const u8,
    shared_bytes: u64,
    stream: Stream,
) -> c_int {
    // SAFETY: it is the same call.
    unsafe { hipLaunchKernel(host_address, blocks, threads, values, shared_bytes, stream) }
}

fn refusal(kernel: &KernelInfo, failure: LaunchFailure) -> Status {
    let (status, separator) = match failure {
        LaunchFailure::Refused(_) => (Status::NO_IMAGE_FOR_DEVICE, '\n'),
        LaunchFailure::Runtime(_) => (Status::OUT_OF_RESOURCES, ' '),
    };
    status.because(format_args!("cannot launch `{}`:{separator}{failure}", kernel.signature.name))
}

fn print(printed: Printed) {
    let mut parts = printed.text.split(ASSERTION_MARK);
    write_to_stdout(parts.next().unwrap_or_default());
    for part in parts {
        let (assertion, rest) = part.split_once('\n').unwrap_or((part, ""));
        _ = writeln!(io::stderr(), "{assertion}");
        write_to_stdout(rest);
    }
    if printed.overflowed {
        Status::OUT_OF_RESOURCES.because("the printf buffer was full, so some output is missing");
    }
}

/// The bytes of `__shared__` variables for a block, and of private ones for a thread, before any is
/// optimised away.
#[unsafe(no_mangle)]
unsafe extern "C" fn querk_describe_kernel(
    shared: *mut u64,
    private: *mut u64,
    host_address: usize,
) -> c_int {
    status(|| {
        // SAFETY: see the crate's comment.
        let (shared, private) = unsafe { (output(shared)?, output(private)?) };
        let (context, entry) = (Context::get()?, registry::kernel(host_address)?);
        let (module, position) = find(context, &entry)?;
        let kernel = &module.executable.kernels()[position];
        (*shared, *private) = (kernel.local_bytes, kernel.private_bytes);
        Ok(())
    })
}
