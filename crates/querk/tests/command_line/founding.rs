//! Each case of `test-data/founding`, from its source to SPIR-V assembly. `UPDATE_EXPECT=1` rewrites
//! the golden files. What is validated and run is the golden's own text, assembled by `spirv-as`.

use std::fs;

use expect_test::expect_file;
use querk_interface::reflection::Binding;
use querk_spirv::binary::bytes_from_words;
use querk_testkit::{Descriptor, ShaderInputs, run_shader};
use querk_testkit::{assemble, compile_glsl, run_test_kernel, test_data, validate};

use crate::opt::optimized;
use crate::support::Folder;

fn source(name: &str) -> String {
    fs::read_to_string(test_data().join("founding").join(name)).unwrap()
}

/// Compares `assembly` with the golden of this name, and gives its module.
fn golden_module(name: &str, assembly: &str) -> Vec<u32> {
    expect_file![test_data().join(format!("founding/{name}.spvasm"))].assert_eq(assembly);
    let words = assemble(assembly).unwrap();
    validate(&words).unwrap();
    words
}

#[test]
fn a_long_vector_in_local_memory_has_an_aligned_address() {
    let folder = Folder::with(&[("a.cl", &source("local_long_vector.cl"))]);
    let modes = [
        ("local_long_vector", ""),
        ("local_long_vector.physical", "-arch=spir64 -physical-storage-buffers"),
    ];
    for (golden, flags) in modes {
        folder.succeeds(format!("compile a.cl --emit spvasm -o a.spvasm {flags}").trim_end());
        let words = golden_module(golden, str::from_utf8(&folder.read("a.spvasm")).unwrap());
        let addresses = run_test_kernel(&words, 16, 8, 16).unwrap();
        assert!(addresses.iter().all(|&it| it != 0 && it % 8 == 0), "{golden}: {addresses:?}");
    }
}

#[test]
fn loops_in_dead_branches_go() {
    let original = compile_glsl(&source("dead_loop.comp"), "comp", &[]).unwrap();
    let input = assemble(&source("dead_loop.input.spvasm")).unwrap();
    let words = golden_module("dead_loop", &optimized(&input, "-O").1);

    let data: Vec<u32> = (1..=24_u32).map(|index| index.wrapping_mul(2_654_435_761)).collect();
    let (binding, bytes) = (Binding { set: 0, binding: 0 }, bytes_from_words(&data));
    let inputs = ShaderInputs {
        descriptors: [(binding, (Descriptor::StorageBuffer(bytes.clone()), 1))].into(),
        ..ShaderInputs::default()
    };
    let run = |words: &[u32]| run_shader(words, &inputs, 1).unwrap();
    let expected = run(&original);
    assert_ne!(expected[&binding], bytes);
    assert_eq!(run(&words), expected);
}
