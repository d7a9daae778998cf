//! The flags that describe a device and its host. They are spelled as clspv spells them.

use querk_target::{GlobalOffset, ValueBlock, Widths};

use super::list;
use crate::{Flag, FlagGroup, Options};

pub(super) const FLAGS: FlagGroup<Options> = FlagGroup {
    heading: "The device",
    flags: &[
        Flag::switch(&["-fp64"], "It has doubles", |it, is_on| {
            it.language.fp64 = is_on;
        }),
        Flag::switch(&["-fp16"], "It has arithmetic on halves", |it, is_on| {
            it.language.fp16 = is_on;
        }),
        Flag::switch(&["-images"], "It has images", |it, is_on| {
            it.language.images = is_on;
        }),
        Flag::switch(&["-int8"], "It has 8-bit arithmetic", |it, is_on| {
            it.codegen.target.device.int8 = is_on;
        }),
        Flag::valued(
            &["-no-8bit-storage"],
            "=ssbo",
            "It cannot access 8 bits of a buffer",
            |it, value, _| {
                it.codegen.target.device.storage_8bit &= !names_storage_buffers(value)?;
                Ok(())
            },
        ),
        Flag::valued(
            &["-no-16bit-storage"],
            "=ssbo",
            "It cannot access 16 bits of a buffer",
            |it, value, _| {
                it.codegen.target.device.storage_16bit &= !names_storage_buffers(value)?;
                Ok(())
            },
        ),
        Flag::valued(
            &["-max-pushconstant-size"],
            "=N",
            "The most bytes of push constants",
            |it, value, _| {
                bytes(value).map(|bytes| it.codegen.target.device.max_push_constant_bytes = bytes)
            },
        ),
        Flag::valued(
            &["-max-ubo-size"],
            "=N",
            "The most bytes in a uniform buffer",
            |it, value, _| {
                bytes(value).map(|bytes| it.codegen.target.device.max_uniform_bytes = bytes)
            },
        ),
        Flag::valued(
            &["-max-local-memory-size"],
            "=N",
            "The most bytes of local memory",
            |it, value, _| {
                bytes(value).map(|bytes| it.codegen.target.device.max_local_bytes = bytes)
            },
        ),
        Flag::valued(
            &["-fused-fma", "-spv-khr-fma"],
            "=16,32,64",
            "It has VK_KHR_shader_fma",
            |it, value, _| add_widths(&mut it.codegen.target.device.fused_fma, value),
        ),
        Flag::valued(
            &["-float-atomic-add"],
            "=32,64",
            "It has VK_EXT_shader_atomic_float's addition for buffers",
            |it, value, _| add_widths(&mut it.codegen.target.device.float_atomic_add, value),
        ),
        Flag::valued(
            &["-sub-group-sizes"],
            "=N,...",
            "The sizes of its sub-groups; a kernel that needs another gets it by emulation",
            |it, value, _| {
                let size = |text: &str| text.parse().ok().filter(|it: &u32| it.is_power_of_two());
                let sizes = list(value).map(|text| size(text).filter(|&it| it <= 128));
                let sizes = sizes.collect::<Option<_>>().ok_or("powers of two up to 128")?;
                it.codegen.target.device.sub_group_sizes = Some(sizes);
                Ok(())
            },
        ),
        Flag::valued(
            &["-rounding-mode-rte"],
            "=16,32,64",
            "Ask it to round to even",
            |it, value, _| {
                add_widths(&mut it.codegen.target.device.float_modes.round_to_even, value)
            },
        ),
        Flag::valued(
            &["-denorm-preserve"],
            "=16,32,64",
            "Ask it to keep denormals",
            |it, value, _| {
                add_widths(&mut it.codegen.target.device.float_modes.preserve_denormals, value)
            },
        ),
        Flag::valued(
            &["-denorm-flush-to-zero"],
            "=16,32,64",
            "Ask it to flush denormals",
            |it, value, _| {
                add_widths(&mut it.codegen.target.device.float_modes.flush_denormals, value)
            },
        ),
        Flag::switch(
            &["-emulate-fp64-denorms"],
            "It flushes denormal doubles, so keep them in software",
            |it, is_on| it.codegen.target.device.flushes_doubles = is_on,
        ),
        Flag::valued(
            &["-signed-zero-inf-nan-preserve"],
            "=16,32,64",
            "Ask it to keep signed zeros, infinities and NaNs",
            |it, value, _| {
                add_widths(&mut it.codegen.target.device.float_modes.preserve_specials, value)
            },
        ),
        Flag::switch(
            &["-hack-mul-extended"],
            "Avoid OpUMulExtended and OpSMulExtended",
            |it, is_on| {
                it.codegen.target.device.extended_multiply = !is_on;
            },
        ),
        Flag::switch(
            &["-hack-image1d-buffer-bgra"],
            "Swap red and blue in a CL_BGRA buffer image",
            |it, is_on| {
                it.codegen.target.device.bgra_buffers = !is_on;
            },
        ),
        // Every conversion that a driver might drop is guarded anyway.
        Flag::switch(&["-hack-convert-to-float"], "", |_, _| {}),
    ],
};

pub(super) const ABI_FLAGS: FlagGroup<Options> = FlagGroup {
    heading: "The ABI",
    flags: &[
        Flag::switch(&["-global-offset"], "A launch can have an offset", |it, is_on| {
            set_offset(it, GlobalOffset::Specialized, is_on);
        }),
        Flag::switch(
            &["-global-offset-push-constant"],
            "The same, in push constants",
            |it, is_on| {
                set_offset(it, GlobalOffset::Pushed, is_on);
            },
        ),
        Flag::switch(
            &["-cl-arm-non-uniform-work-group-size"],
            "Work-groups at the edge can be smaller",
            |it, is_on| {
                it.codegen.target.host.non_uniform_groups = is_on;
            },
        ),
        Flag::switch(&["-work-dim"], "The host gives get_work_dim()", |it, is_on| {
            it.codegen.target.host.work_dim = is_on;
        }),
        Flag::switch(&["-pod-ubo"], "By-value arguments go in a uniform buffer", |it, is_on| {
            set_values(it, ValueBlock::Uniform, is_on);
        }),
        Flag::switch(
            &["-pod-pushconstant"],
            "By-value arguments go in push constants",
            |it, is_on| {
                set_values(it, ValueBlock::PushConstants, is_on);
            },
        ),
        Flag::switch(
            &["-cluster-pod-kernel-args"],
            "By-value arguments share one block",
            |it, is_on| {
                it.codegen.target.host.clusters_values = is_on;
            },
        ),
        Flag::switch(
            &["-constant-args-ubo"],
            "`constant` arguments are uniform buffers",
            |it, is_on| {
                it.codegen.target.host.constant_arguments_are_uniform = is_on;
            },
        ),
        Flag::switch(
            &["-module-constants-in-storage-buffer"],
            "The host uploads the program's constants",
            |it, is_on| {
                it.codegen.target.host.uploads_constants = is_on;
            },
        ),
        Flag::switch(
            &["-distinct-kernel-descriptor-sets"],
            "Each kernel has its own descriptor set",
            |it, is_on| {
                it.codegen.target.host.has_set_per_kernel = is_on;
            },
        ),
        Flag::valued(
            &["-printf-buffer-size"],
            "=N",
            "The bytes of the printf buffer",
            |it, value, _| {
                bytes(value).map(|bytes| it.codegen.target.host.printf_buffer_bytes = bytes)
            },
        ),
    ],
};

fn bytes(value: &str) -> Result<u32, &'static str> {
    value.parse().map_err(|_| "a number of bytes")
}

fn names_storage_buffers(value: &str) -> Result<bool, &'static str> {
    list(value).try_fold(false, |found, class| match class {
        "ssbo" => Ok(true),
        "ubo" | "pushconstant" => Ok(found),
        _ => Err("ssbo, ubo or pushconstant"),
    })
}

fn add_widths(widths: &mut Widths, value: &str) -> Result<(), &'static str> {
    for item in list(value) {
        let bits = item.parse().ok().filter(|bits| Widths::ALL.contains(bits));
        widths.insert(bits.ok_or("a list of 16, 32 and 64")?);
    }
    Ok(())
}

/// Push constants win, in whichever order the two flags come.
fn set_offset(options: &mut Options, way: GlobalOffset, is_on: bool) {
    let offset = &mut options.codegen.target.host.global_offset;
    if is_on {
        *offset = way.max(*offset);
    } else if *offset == way {
        *offset = GlobalOffset::Zero;
    }
}

fn set_values(options: &mut Options, block: ValueBlock, is_on: bool) {
    let values = &mut options.codegen.target.host.values;
    if is_on {
        *values = block;
    } else if *values == block {
        *values = ValueBlock::FirstThatFits;
    }
}
