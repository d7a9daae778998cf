//! The binaries of the OpenCL driver: loaded, built, compiled for a launch and stored again.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use querk_fuzz::{mutate_text, names_other_folder, on_large_stack, with_checksum};
use querk_program::Builder;
use querk_target::{DeviceAbilities, DeviceProfile, LaunchFacts, SubGroupOperations};

/// The first is the device of the binaries in `test-data/stored/programs`.
fn devices() -> [DeviceProfile; 2] {
    [false, true].map(|is_wide| DeviceProfile {
        abilities: DeviceAbilities::default(),
        spirv_minor: 3,
        addresses: is_wide,
        max_storage_buffers: 32,
        int16: is_wide,
        int64: is_wide,
        fp16: is_wide,
        fp64: is_wide,
        int64_atomics: is_wide,
        images: true,
        read_write_images: is_wide,
        sub_groups: SubGroupOperations::default(),
        full_sub_groups: None,
    })
}

fn assert_no_fault(log: &str) {
    assert!(!log.lines().any(|line| line.starts_with("error[internal-error]")), "{log}");
}

fn build(builder: &Builder, binary: &[u8]) {
    let Ok(loaded) = builder.load(binary) else { return };
    let built = builder.finish(&loaded, "");
    assert_no_fault(&built.log);
    let Ok(program) = built.program else { return };
    for kernel in 0..program.kernels().len() {
        assert_no_fault(&program.module(kernel, LaunchFacts::default()).err().unwrap_or_default());
    }
    builder.load(program.binary()).expect("a program's own binary loads");
}

/// A binary has four lines: its checksum, its header, and an object's checksum and body.
fn mend(text: &str) -> Option<String> {
    let [_, header, _, members] = *text.trim_end().splitn(4, '\n').collect::<Vec<_>>() else {
        return None;
    };
    let object = with_checksum("; querk object 1", members);
    Some(with_checksum("; querk program 1", &format!("{header}\n{object}\n")))
}

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if names_other_folder(&text) {
        return;
    }
    on_large_stack(bytes, || {
        for builder in devices().map(Builder::new) {
            build(&builder, bytes);
            mend(&text).inspect(|mended| build(&builder, mended.as_bytes()));
        }
    });
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_text(data, size, max_size, seed)
});
