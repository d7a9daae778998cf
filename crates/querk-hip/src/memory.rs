//! Allocating and freeing.

use std::ffi::c_int;

use querk_runtime::{Buffer, Description};

use crate::allocations::{Kind, address_of};
use crate::context::Context;
use crate::status::{Result, Status, output, require, status};

/// CUDA promises this of every allocation.
const ALIGNMENT: u64 = 256;

/// Programs come to rely on new memory being zero, as it mostly is on a GPU. A large allocation
/// usually is too, and would take long to clear.
const LARGEST_ZEROED: u64 = 1 << 20;

/// The values of `querk_memory` in the headers, which are those of `cudaMemoryType`.
const UNREGISTERED: c_int = 0;
const HOST: c_int = 1;
const DEVICE: c_int = 2;
const MANAGED: c_int = 3;

impl Context {
    /// Gives the pointer that the program will have, and the buffer.
    pub(crate) fn allocate(&self, size: u64, kind: Kind) -> Result<(u64, Buffer)> {
        if matches!(kind, Kind::Managed | Kind::ManagedVariable) && !self.shares_addresses {
            let lack = "managed memory, since its addresses are not the host's";
            return Err(Status::NOT_SUPPORTED.because(self.device.adapter().unsupported(lack)));
        }
        let adapter = self.device.adapter();
        let Description { max_attempted_bytes, memory_bytes, .. } = adapter.description;
        require(size <= memory_bytes, Status::OUT_OF_MEMORY)?;
        if size > max_attempted_bytes {
            let lack =
                format!("{size} bytes in one allocation: its limit is {max_attempted_bytes}");
            return Err(Status::OUT_OF_MEMORY.because(adapter.unsupported(lack)));
        }
        // There is room to align the start, and a gap after the end. A pointer just past the end is
        // then never taken for the start of the next allocation. A buffer of the very largest size has
        // memory of its own, which starts at a page.
        // The interpreter gives both itself, and must know the true end.
        let padding = if adapter.is_interpreter() { 0 } else { ALIGNMENT };
        let padded = max_attempted_bytes.min(size + padding);
        let room = match kind {
            Kind::Pinned => self.device.host_buffer(padded)?,
            // A checked run must know what nothing has written, and cannot see the host's own writes.
            Kind::Device if adapter.is_interpreter() => self.device.buffer(padded)?,
            _ if adapter.is_interpreter() => self.device.host_buffer(padded)?,
            _ if kind == Kind::Variables || size <= LARGEST_ZEROED => {
                self.device.zeroed_buffer(padded)?
            }
            _ => self.device.buffer(padded)?,
        };
        let start = address_of(&room);
        let buffer =
            room.slice((start.next_multiple_of(ALIGNMENT) - start).min(padded - size), size);
        Ok((self.allocations.add(kind, buffer.clone()), buffer))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_allocate(pointer: *mut u64, size: u64, memory: c_int) -> c_int {
    status(|| {
        // SAFETY: see the crate's comment.
        let pointer = unsafe { output(pointer) }?;
        let kind = match memory {
            HOST => Kind::Pinned,
            MANAGED => Kind::Managed,
            _ => Kind::Device,
        };
        let context = Context::get()?;
        *pointer = 0;
        if size > 0 {
            *pointer = context.allocate(size, kind)?.0;
        }
        Ok(())
    })
}

/// Any kernel may hold the pointer, so this waits for them all.
#[unsafe(no_mangle)]
extern "C" fn querk_free(pointer: u64, memory: c_int) -> c_int {
    status(|| {
        let context = Context::get()?;
        // A static object's destructor runs after the Vulkan driver's own.
        if pointer == 0 || context.device.is_exiting() {
            return Ok(());
        }
        let found = match memory {
            HOST => context.allocations.pinned(pointer),
            _ => context.allocations.on_device(pointer),
        };
        let is_own = |kind| matches!(kind, Kind::Device | Kind::Managed | Kind::Pinned);
        let found = found.filter(|it| it.offset == 0 && is_own(it.kind));
        let found = found.ok_or(Status::INVALID_VALUE)?;
        context.synchronize()?;
        context.allocations.remove(&found.buffer);
        Ok(())
    })
}

/// Registered memory is copied as any other of the host's is, and no kernel can reach it.
#[unsafe(no_mangle)]
extern "C" fn querk_register(pointer: u64, size: u64) -> c_int {
    status(|| {
        let end = pointer.checked_add(size).filter(|_| pointer != 0 && size != 0);
        let end = end.ok_or(Status::INVALID_VALUE)?;
        let mut registered = Context::get()?.allocations.registered.write();
        let last_before_end = registered.range(..end).next_back();
        let is_apart = last_before_end.is_none_or(|(start, size)| start + size <= pointer);
        require(is_apart, Status::ALREADY_REGISTERED)?;
        registered.insert(pointer, size);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn querk_unregister(pointer: u64) -> c_int {
    status(|| {
        let removed = Context::get()?.allocations.registered.write().remove(&pointer);
        require(removed.is_some(), Status::NOT_REGISTERED)
    })
}

/// `querk_pointer` in the headers. An address is zero on a side that cannot reach the memory.
#[repr(C)]
struct PointerInfo {
    memory: c_int,
    on_device: u64,
    on_host: u64,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_describe_pointer(info: *mut PointerInfo, pointer: u64) -> c_int {
    status(|| {
        // SAFETY: see the crate's comment.
        let (info, allocations) = (unsafe { output(info) }?, &Context::get()?.allocations);
        let Some(found) = allocations.any(pointer) else {
            let registered = allocations.registered.read();
            let last = registered.range(..=pointer).next_back();
            let is_registered = last.is_some_and(|(start, size)| pointer < start + size);
            let memory = if is_registered { HOST } else { UNREGISTERED };
            *info = PointerInfo { memory, on_device: 0, on_host: pointer };
            return Ok(());
        };
        let memory = match found.kind {
            Kind::Device | Kind::Variables => DEVICE,
            Kind::Pinned => HOST,
            Kind::Managed | Kind::ManagedVariable => MANAGED,
        };
        let start = (memory != DEVICE).then(|| found.buffer.host_pointer()).flatten();
        let on_host = start.map_or(0, |start| start.addr().get() as u64 + found.offset);
        *info = PointerInfo { memory, on_device: found.device_address(), on_host };
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn querk_memory_left(free: *mut u64, total: *mut u64) -> c_int {
    status(|| {
        // SAFETY: see the crate's comment.
        let (free, total, context) = unsafe { (output(free)?, output(total)?, Context::get()?) };
        *total = context.device.adapter().description.memory_bytes;
        *free = total.saturating_sub(context.allocations.device_bytes());
        Ok(())
    })
}
