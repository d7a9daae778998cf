//! The OpenCL host program of `bench --drivers`. It times the benchmarks on the loader's first device.

#![allow(unsafe_code, reason = "OpenCL is a C API")]

use std::ffi::CString;
use std::fs;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use cl3::types::{CL_BLOCKING, cl_kernel, cl_mem, cl_program};
use cl3::{command_queue, kernel, memory};
use querk_run::Arg;
use querk_testkit::{KernelLaunch, benchmarks};

use super::launches::{Host, MARK, checked, release_event};
use super::median_of;

/// Each kernel is launched again and again for this long.
const TIME_PER_KERNEL: Duration = Duration::from_millis(60);
/// So many launches share one wait, whose cost would otherwise hide that of a short kernel.
const BATCH: u32 = 4;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The folder for the buffers that each kernel leaves after one launch
    results: PathBuf,
    /// Only the benchmarks whose name contains this
    filter: String,
}

/// Prints each kernel's median microseconds for a launch.
pub(crate) fn run(options: &Options) -> Result<()> {
    let (host, mut times) = (Host::new()?, Vec::new());
    for benchmark in benchmarks(&options.filter)? {
        let program = host.build(&benchmark.source)?;
        for launch in &benchmark.launches {
            times.push(measure(
                &host,
                program,
                launch,
                &result_file(&options.results, times.len()),
            )?);
        }
    }
    println!("{MARK}{times:?}");
    Ok(())
}

/// It holds all the buffers of the kernel at this position, one after another.
pub(super) fn result_file(folder: &Path, position: usize) -> PathBuf {
    folder.join(format!("{position}.bin"))
}

fn measure(host: &Host, program: cl_program, launch: &KernelLaunch, result: &Path) -> Result<f64> {
    let kernel = checked(kernel::create_kernel(program, &CString::new(launch.kernel.as_str())?))?;
    let buffers = set_arguments(host, kernel, &launch.args)?;
    let [global, local] = [&launch.range.global_size, &launch.range.local_size]
        .map(|sizes| sizes.iter().map(|&size| size as usize).collect::<Vec<_>>());
    let run = |count: u32| {
        let start = Instant::now();
        for _ in 0..count {
            let (axes, global, local) = (global.len() as u32, global.as_ptr(), local.as_ptr());
            // SAFETY: both sizes have that many axes, and the benchmark's buffers suit them.
            release_event(checked(unsafe {
                command_queue::enqueue_nd_range_kernel(
                    host.queue,
                    kernel,
                    axes,
                    null(),
                    global,
                    local,
                    0,
                    null(),
                )
            })?)?;
        }
        checked(command_queue::finish(host.queue))?;
        anyhow::Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(count))
    };
    run(1)?;
    let contents = buffers.iter().map(|&(buffer, size)| read(host, buffer, size));
    fs::write(result, contents.collect::<Result<Vec<_>>>()?.concat())?;

    let (start, mut times) = (Instant::now(), Vec::new());
    while start.elapsed() < TIME_PER_KERNEL {
        times.push(run(BATCH)?);
    }
    Ok(median_of(times))
}

/// Gives the buffers with their sizes. They last as long as the process.
fn set_arguments(host: &Host, kernel: cl_kernel, args: &[Arg]) -> Result<Vec<(cl_mem, usize)>> {
    let mut buffers = Vec::new();
    for (position, arg) in (0..).zip(args) {
        // SAFETY: each value has the size that is given, and is copied by the call.
        checked(unsafe {
            match arg {
                Arg::Value(bytes) => {
                    kernel::set_kernel_arg(kernel, position, bytes.len(), bytes.as_ptr().cast())
                }
                Arg::Local(bytes) => {
                    kernel::set_kernel_arg(kernel, position, *bytes as usize, null_mut())
                }
                Arg::Buffer(bytes) => {
                    let (flags, start) = (memory::CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut());
                    let buffer = checked(memory::create_buffer(
                        host.context,
                        flags,
                        bytes.len(),
                        start.cast(),
                    ))?;
                    buffers.push((buffer, bytes.len()));
                    kernel::set_kernel_arg(
                        kernel,
                        position,
                        size_of::<cl_mem>(),
                        (&raw const buffer).cast(),
                    )
                }
                _ => bail!("a benchmark takes only values, buffers and local memory"),
            }
        })?;
    }
    Ok(buffers)
}

fn read(host: &Host, buffer: cl_mem, size: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; size];
    let target = bytes.as_mut_ptr().cast();
    // SAFETY: the buffer has that size, and the read has ended when it returns.
    release_event(checked(unsafe {
        command_queue::enqueue_read_buffer(
            host.queue,
            buffer,
            CL_BLOCKING,
            0,
            size,
            target,
            0,
            null(),
        )
    })?)?;
    Ok(bytes)
}
