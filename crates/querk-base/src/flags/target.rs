//! The flags that describe a device and its host. They are spelled as clspv spells them.

use querk_target::{GlobalOffset, Target, ValueBlock, Widths};

use super::{Expected, boolean, list};

/// These take a value, after `=` or as the next word.
pub(super) const WITH_VALUE: [&str; 10] = [
    "-max-pushconstant-size",
    "-max-ubo-size",
    "-max-local-memory-size",
    "-printf-buffer-size",
    "-no-8bit-storage",
    "-no-16bit-storage",
    "-rounding-mode-rte",
    "-denorm-preserve",
    "-denorm-flush-to-zero",
    "-signed-zero-inf-nan-preserve",
];

/// `flag` is one of [`WITH_VALUE`].
pub(super) fn apply_value(target: &mut Target, flag: &str, value: &str) -> Result<(), Expected> {
    let Target { device, host, .. } = target;
    let bytes = || value.parse().map_err(|_| "a number of bytes");
    let modes = &mut device.float_modes;
    match flag {
        "-max-pushconstant-size" => device.max_push_constant_bytes = bytes()?,
        "-max-ubo-size" => device.max_uniform_bytes = bytes()?,
        "-max-local-memory-size" => device.max_local_bytes = bytes()?,
        "-printf-buffer-size" => host.printf_buffer_bytes = bytes()?,
        "-no-8bit-storage" => device.storage_8bit &= !names_storage_buffers(value)?,
        "-no-16bit-storage" => device.storage_16bit &= !names_storage_buffers(value)?,
        "-rounding-mode-rte" => add_widths(&mut modes.round_to_even, value)?,
        "-denorm-preserve" => add_widths(&mut modes.preserve_denormals, value)?,
        "-denorm-flush-to-zero" => add_widths(&mut modes.flush_denormals, value)?,
        _ => add_widths(&mut modes.preserve_specials, value)?,
    }
    Ok(())
}

fn names_storage_buffers(value: &str) -> Result<bool, Expected> {
    list(value).try_fold(false, |found, class| match class {
        "ssbo" => Ok(true),
        "ubo" | "pushconstant" => Ok(found),
        _ => Err("ssbo, ubo or pushconstant"),
    })
}

fn add_widths(widths: &mut Widths, value: &str) -> Result<(), Expected> {
    for item in list(value) {
        let bits = item.parse().ok().filter(|bits| Widths::ALL.contains(bits));
        widths.insert(bits.ok_or("a list of 16, 32 and 64")?);
    }
    Ok(())
}

/// Returns whether `word` is one of these switches.
pub(super) fn apply_switch(target: &mut Target, word: &str) -> bool {
    let Target { device, host, .. } = target;
    match boolean(word) {
        Some(("-int8", is_on)) => device.int8 = is_on,
        Some(("-work-dim", is_on)) => host.work_dim = is_on,
        Some(("-cluster-pod-kernel-args", is_on)) => host.clusters_values = is_on,
        Some(("-hack-mul-extended", is_on)) => device.extended_multiply = !is_on,
        // Every conversion that a driver might drop is guarded anyway.
        Some(("-hack-convert-to-float", _)) => {}
        Some(("-hack-image1d-buffer-bgra", is_on)) => device.bgra_buffers = !is_on,
        Some(("-physical-storage-buffers", is_on)) => host.physical = is_on,
        Some(("-cl-kernel-arg-info", is_on)) => host.describes_arguments = is_on,
        Some(("-constant-args-ubo", is_on)) => host.constant_arguments_are_uniform = is_on,
        Some(("-module-constants-in-storage-buffer", is_on)) => host.uploads_constants = is_on,
        Some(("-distinct-kernel-descriptor-sets", is_on)) => host.has_set_per_kernel = is_on,
        Some(("-cl-arm-non-uniform-work-group-size", is_on)) => host.non_uniform_groups = is_on,
        Some(("-pod-ubo", true)) => host.values = ValueBlock::Uniform,
        Some(("-pod-pushconstant", true)) => host.values = ValueBlock::PushConstants,
        Some(("-global-offset", true)) => {
            host.global_offset = host.global_offset.max(GlobalOffset::Specialized);
        }
        Some(("-global-offset-push-constant", true)) => host.global_offset = GlobalOffset::Pushed,
        _ => return false,
    }
    true
}
