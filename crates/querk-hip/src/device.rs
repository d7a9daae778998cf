//! What the device has, and resetting it.

use std::ffi::{c_char, c_int};

use querk_runtime::{Description, DeviceKind};

use crate::context::{Context, adapter};
use crate::registry;
use crate::status::{output, status};

/// CUDA's limits, which no device goes beyond.
pub(crate) const MOST_THREADS: u32 = 1024;
pub(crate) const MOST_BLOCKS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

/// `querk_device` in the headers. It can never grow, so a new fact needs a new call.
#[repr(C)]
struct DeviceFacts {
    name: [c_char; 256],
    memory_bytes: u64,
    shared_bytes: c_int,
    block_threads: c_int,
    block_size: [c_int; 3],
    multiprocessors: c_int,
    /// How many blocks a multiprocessor is sure to run at once, if they are small enough.
    resident_blocks: c_int,
    is_integrated: c_int,
    has_managed_memory: c_int,
}

pub(crate) fn most_threads(description: &Description) -> u32 {
    description.limits.max_compute_work_group_invocations.min(MOST_THREADS)
}

/// Fails if there is no device, and does not open it.
#[unsafe(no_mangle)]
extern "C" fn querk_find_device() -> c_int {
    status(|| adapter().map(drop))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_describe_device(facts: *mut DeviceFacts) -> c_int {
    status(|| {
        // SAFETY: see the crate's comment.
        let (facts, context) = (unsafe { output(facts) }?, Context::get_even_if_failed()?);
        let description = &context.device.adapter().description;
        let (limits, threads) = (&description.limits, most_threads(description));
        let mut name = [0; 256];
        name[..255]
            .iter_mut()
            .zip(description.name.bytes())
            .for_each(|(to, it)| *to = it as c_char);
        *facts = DeviceFacts {
            name,
            memory_bytes: description.memory_bytes,
            shared_bytes: limits.max_compute_shared_memory_size as c_int,
            block_threads: threads as c_int,
            block_size: limits.max_compute_work_group_size.map(|it| it.min(threads) as c_int),
            multiprocessors: description.compute_units as c_int,
            // A thread of a CPU's driver runs one block to its end before it starts the next.
            resident_blocks: if description.kind == DeviceKind::Cpu { 1 } else { 16 },
            is_integrated: description.shares_memory.into(),
            has_managed_memory: context.shares_addresses.into(),
        };
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn querk_reset() -> c_int {
    status(|| {
        let context = Context::get_even_if_failed()?;
        if !context.device.is_exiting() {
            context.reset();
            registry::modules().iter().for_each(|module| module.forget_variables());
        }
        Ok(())
    })
}
