//! The OpenCL host program of `bench --hosts` and `bench --rounds`. It takes the loader's first device.

#![allow(unsafe_code, reason = "OpenCL is a C API")]

use std::ffi::CStr;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use cl3::types::{
    CL_BLOCKING, cl_command_queue, cl_context, cl_event, cl_kernel, cl_mem, cl_program,
};
use cl3::{command_queue, context, device, event, kernel, memory, platform, program};
use cpu_time::ProcessTime;

use super::memory::resident_megabytes;

/// What the `launches` work prints after [`MARK`], as a JSON array.
pub(super) const FIGURES: [&str; 4] = [
    "an empty launch and a wait for it, µs",
    "the same, CPU µs",
    "10,000 queued launches and a wait, ms",
    "the same, CPU ms",
];
pub(super) const MARK: &str = "figures: ";

const WARM_UP: u32 = 100;
const SINGLE_LAUNCHES: u32 = 2_000;
const QUEUED_LAUNCHES: u32 = 10_000;

const ROUNDS: u32 = 100_000;
const ROUNDS_PER_PROGRAM: u32 = 100;
const ROUNDS_PER_CONTEXT: u32 = 1_000;
const ROUNDS_PER_ROW: u32 = 10_000;
/// The growth of the heap after the first row that still counts as flat. Mesa 26's lavapipe itself
/// keeps about 300 bytes for each kernel that it compiles, which makes 0.27 MB. Resident memory is
/// only shown, since it moves by a megabyte at a time with glibc's pools.
const FLAT_MEGABYTES: f64 = 0.4;
const ITEMS: usize = 64;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Work {
    Launches,
    Rounds,
}

pub(crate) fn run(work: Work) -> Result<()> {
    match work {
        Work::Launches => launches(),
        Work::Rounds => rounds(),
    }
}

/// The [`FIGURES`], from what a host has printed.
pub(super) fn figures_in(output: &str) -> Result<Vec<f64>> {
    let figures = output.lines().find_map(|line| line.strip_prefix(MARK));
    Ok(serde_json::from_str(figures.ok_or_else(|| anyhow!("the host printed no figures"))?)?)
}

fn launches() -> Result<()> {
    let host = Host::new()?;
    let program = host.build("kernel void k(global uint *p, uint n) {}")?;
    let (kernel, _buffer) = host.kernel(program, 0)?;
    let batches = |count, size| -> Result<[Duration; 2]> {
        // The CPU time is of all the threads, since a driver may work on its own.
        let (start, cpu_start) = (Instant::now(), ProcessTime::now());
        for _ in 0..count {
            for _ in 0..size {
                release_event(host.launch(kernel, 1)?)?;
            }
            checked(command_queue::finish(host.queue))?;
        }
        Ok([start.elapsed() / count, cpu_start.elapsed() / count])
    };
    batches(WARM_UP, 1)?;
    let single = batches(SINGLE_LAUNCHES, 1)?.map(|time| time.as_secs_f64() * 1e6);
    let queued = batches(1, QUEUED_LAUNCHES)?.map(|time| time.as_secs_f64() * 1e3);
    println!("{MARK}{:?}", [single, queued].concat());
    Ok(())
}

/// Each program has a text of its own, so that anything kept for a text would show.
fn rounds() -> Result<()> {
    println!(" rounds   resident MB   heap in use MB   µs for each");
    let (mut rows, mut start) = (Vec::new(), Instant::now());
    for first in (0..ROUNDS).step_by(ROUNDS_PER_CONTEXT as usize) {
        let (host, end) = (Host::new()?, first + ROUNDS_PER_CONTEXT);
        for base in (first..end).step_by(ROUNDS_PER_PROGRAM as usize) {
            let program = host.build(&format!(
                "kernel void k(global uint *p{base}, uint n) {{ p{base}[get_global_id(0)] = n + {base}; }}"
            ))?;
            (0..ROUNDS_PER_PROGRAM).try_for_each(|step| host.round(program, step, base + step))?;
            // SAFETY: this is its only reference.
            checked(unsafe { program::release_program(program) })?;
        }
        host.release()?;
        if end.is_multiple_of(ROUNDS_PER_ROW) {
            let micros = (start.elapsed() / ROUNDS_PER_ROW).as_micros();
            let (resident, heap) = (resident_megabytes()?, heap_megabytes()?);
            println!("{end:7}{resident:14.1}{heap:17.2}{micros:14}");
            rows.push([resident, heap]);
            start = Instant::now();
        }
    }
    let [resident, heap] = [0, 1].map(|column| rows[rows.len() - 1][column] - rows[0][column]);
    println!(
        "\ngrowth since the first row: {resident:.1} MB resident, {heap:.2} MB of heap in use"
    );
    ensure!(heap <= FLAT_MEGABYTES, "memory is not flat");
    Ok(())
}

/// What `malloc` has handed out, to the driver and to Vulkan's too, and has not been given back.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn heap_megabytes() -> Result<f64> {
    // SAFETY: it only reads the allocator's counts.
    let counts = unsafe { libc::mallinfo2() };
    Ok((counts.uordblks + counts.hblkhd) as f64 / 1e6)
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn heap_megabytes() -> Result<f64> {
    Err(anyhow!("measuring the heap needs glibc"))
}

pub(super) fn checked<T>(result: Result<T, i32>) -> Result<T> {
    result.map_err(|code| anyhow!("OpenCL gives {}", cl3::error_codes::error_text(code)))
}

pub(super) fn release_event(event: cl_event) -> Result<()> {
    // SAFETY: each caller gives up its only reference.
    checked(unsafe { event::release_event(event) })
}

pub(super) struct Host {
    pub(super) context: cl_context,
    pub(super) queue: cl_command_queue,
}

impl Host {
    pub(super) fn new() -> Result<Host> {
        let platforms = checked(platform::get_platform_ids())?;
        ensure!(!platforms.is_empty(), "there is no OpenCL platform");
        let devices = checked(device::get_device_ids(platforms[0], device::CL_DEVICE_TYPE_ALL))?;
        ensure!(!devices.is_empty(), "there is no OpenCL device");
        let context = checked(context::create_context(&devices[..1], null(), None, null_mut()))?;
        // SAFETY: the device is the context's.
        let queue =
            checked(unsafe { command_queue::create_command_queue(context, devices[0], 0) })?;
        Ok(Host { context, queue })
    }

    pub(super) fn build(&self, source: &str) -> Result<cl_program> {
        let program = checked(program::create_program_with_source(self.context, &[source]))?;
        let device =
            command_queue::get_command_queue_info(self.queue, command_queue::CL_QUEUE_DEVICE);
        let devices = [checked(device)?.to_ptr() as _];
        checked(program::build_program(program, &devices, <&CStr>::default(), None, null_mut()))?;
        Ok(program)
    }

    /// The program's kernel, whose arguments are a new buffer and this number.
    fn kernel(&self, program: cl_program, number: u32) -> Result<(cl_kernel, cl_mem)> {
        let (kernel, bytes) = (checked(kernel::create_kernel(program, c"k"))?, 4 * ITEMS);
        // SAFETY: there is no host pointer, and each argument has the size that is given.
        unsafe {
            let buffer = checked(memory::create_buffer(self.context, 0, bytes, null_mut()))?;
            let size = size_of::<cl_mem>();
            checked(kernel::set_kernel_arg(kernel, 0, size, (&raw const buffer).cast()))?;
            checked(kernel::set_kernel_arg(kernel, 1, 4, (&raw const number).cast()))?;
            Ok((kernel, buffer))
        }
    }

    fn launch(&self, kernel: cl_kernel, items: usize) -> Result<cl_event> {
        // SAFETY: the launch has one dimension, and the kernel's buffer has room for `ITEMS`.
        checked(unsafe {
            let queue = self.queue;
            command_queue::enqueue_nd_range_kernel(
                queue,
                kernel,
                1,
                null(),
                &items,
                null(),
                0,
                null(),
            )
        })
    }

    fn round(&self, program: cl_program, number: u32, expected: u32) -> Result<()> {
        let (kernel, buffer) = self.kernel(program, number)?;
        let (launch, mut words) = (self.launch(kernel, ITEMS)?, [u32::MAX; ITEMS]);
        // SAFETY: the read has ended when it returns, and these are the only references.
        unsafe {
            let (queue, bytes, target) = (self.queue, 4 * ITEMS, words.as_mut_ptr().cast());
            let read = command_queue::enqueue_read_buffer(
                queue,
                buffer,
                CL_BLOCKING,
                0,
                bytes,
                target,
                1,
                &launch,
            );
            release_event(checked(read)?)?;
            checked(kernel::release_kernel(kernel))?;
            checked(memory::release_mem_object(buffer))?;
        }
        ensure!(words == [expected; ITEMS], "round {expected} gave {words:?}");
        release_event(launch)
    }

    fn release(self) -> Result<()> {
        // SAFETY: these are the only references.
        unsafe {
            checked(command_queue::release_command_queue(self.queue))?;
            checked(context::release_context(self.context))
        }
    }
}
