//! Keeps a driver's threads off the Vulkan driver while the process exits.

use std::process;

use parking_lot::Mutex;

use crate::Device;

/// Each with the process that opened it. A forked child has none of their threads.
static OPEN_DEVICES: Mutex<Vec<(&'static Device, u32)>> = Mutex::new(Vec::new());

/// A device is never closed: a host may exit while it still has objects, or make context after context.
pub fn keep_open(device: Device) -> &'static Device {
    let device = &*Box::leak(Box::new(device));
    OPEN_DEVICES.lock().push((device, process::id()));
    // SAFETY: the library stays loaded. Handlers run last first, so this comes before those that the
    // Vulkan driver has set so far.
    unsafe { libc::atexit(prepare_devices) };
    device
}

/// The Vulkan driver sets more handlers as it works, and those would run before ours. Only the
/// destructors of the exiting thread's variables come earlier, so the main thread is given one.
pub fn watch_this_thread() {
    struct Watch;
    impl Drop for Watch {
        fn drop(&mut self) {
            if is_main_thread() {
                prepare_devices();
            }
        }
    }
    thread_local!(static WATCH: Watch = const { Watch });
    _ = WATCH.try_with(|_| {});
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn is_main_thread() -> bool {
    // SAFETY: it takes no argument and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 == process::id() }
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
fn is_main_thread() -> bool {
    false
}

extern "C" fn prepare_devices() {
    let devices = std::mem::take(&mut *OPEN_DEVICES.lock());
    let own = devices.into_iter().filter(|&(_, opener)| opener == process::id());
    own.for_each(|(device, _)| device.prepare_for_exit());
}
