//! Programs as a driver builds them. Every module is validated, and many are run.

mod addressing;
mod binaries;
mod building;
mod devices;
mod headers;
mod linking;
mod modules;
mod specializing;
mod warps;

use std::sync::Arc;

use querk_interface::Interface;
use querk_program::{Builder, Built, Program};
use querk_target::{
    DeviceAbilities, DeviceProfile, LaunchFacts, Specialization, SubGroupOperations,
};

const PLAIN: LaunchFacts = LaunchFacts {
    needs_addresses: false,
    has_null: false,
    has_regions: false,
    local_eighths: 0,
    specialization: Specialization::NONE,
};

/// The start of a kernel that [`run`] can launch.
const TEST: &str = "kernel void test(global uint *out, global const uint *in)";

/// A device that has everything.
fn full() -> DeviceProfile {
    DeviceProfile {
        abilities: DeviceAbilities::default(),
        spirv_minor: 6,
        addresses: true,
        max_storage_buffers: 32,
        int16: true,
        int64: true,
        fp16: true,
        fp64: true,
        int64_atomics: true,
        full_sub_groups: None,
        images: true,
        read_write_images: true,
        sub_groups: SubGroupOperations {
            vote: true,
            arithmetic: true,
            ballot: true,
            shuffle: true,
            shuffle_relative: true,
            rotate: true,
            extended_types: true,
        },
    }
}

/// A device with no types but those of 32 bits.
fn small() -> DeviceProfile {
    let narrow = DeviceAbilities {
        int8: false,
        storage_8bit: false,
        storage_16bit: false,
        ..DeviceAbilities::default()
    };
    DeviceProfile {
        abilities: narrow,
        spirv_minor: 3,
        addresses: false,
        max_storage_buffers: 4,
        int16: false,
        int64: false,
        fp16: false,
        fp64: false,
        int64_atomics: false,
        full_sub_groups: None,
        images: true,
        read_write_images: false,
        sub_groups: SubGroupOperations::default(),
    }
}

#[track_caller]
fn cleanly(built: Built) -> Arc<Program> {
    assert_eq!(built.log, "");
    built.program.unwrap()
}

#[track_caller]
fn build(profile: DeviceProfile, source: &str, options: &str) -> Arc<Program> {
    cleanly(Builder::new(profile).build(source, options))
}

fn try_module(program: &Program, name: &str, facts: LaunchFacts) -> Result<Vec<u32>, String> {
    let kernel = program.kernels().iter().position(|it| it.signature.name.as_str() == name);
    let words = program.module(kernel.expect("the program has the kernel"), facts)?;
    querk_testkit::validate(&words).unwrap();
    Ok(words)
}

#[track_caller]
fn module(program: &Program, name: &str, facts: LaunchFacts) -> Vec<u32> {
    try_module(program, name, facts).unwrap_or_else(|log| panic!("{log}"))
}

#[track_caller]
fn interface(program: &Program, name: &str, facts: LaunchFacts) -> Interface {
    Interface::read(&module(program, name, facts)).unwrap()
}

/// The first words that one work-item of the kernel `test` writes.
#[track_caller]
fn run(program: &Program, words: usize) -> Vec<u32> {
    querk_testkit::run_test_kernel(&module(program, "test", PLAIN), 1, 1, words).unwrap()
}

#[track_caller]
fn assert_mentions(log: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| log.contains(part)), "expected {parts:?} in:\n{log}");
}
