//! A compute shader computes on querk's interpreter what it does on the Vulkan device. The checks
//! see the same code, so this is what shows that they are about the shader as it is.

use std::fs;

use querk_interface::reflection::Binding;
use querk_spirv::binary::{Instruction, bytes_from_words, instructions};
use querk_testkit::{
    Descriptor, ShaderInputs, compile_glsl, generated_module, peer_optimize, run_shader, test_data,
};
use spirv::{Op, StorageClass};

use crate::support::Folder;

const GROUPS: u32 = 2;

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// `buffers` are bindings 0 and up of set 0.
#[track_caller]
fn compare(case: &str, module: &[u32], global_size: &str, buffers: &[Vec<u32>], pushed: &[u32]) {
    let folder = Folder::with(&[]);
    let save = |name: &str, words| fs::write(folder.path(name), bytes_from_words(words)).unwrap();
    let mut inputs =
        ShaderInputs { push_constants: bytes_from_words(pushed), ..ShaderInputs::default() };
    let mut line = format!("run shader.spv main --check --global-size {global_size}");
    for (binding, words) in (0..).zip(buffers) {
        save(&format!("in{binding}"), words);
        line += &format!(" --arg buffer:uint:file=in{binding}:save=out{binding}");
        let descriptor = Descriptor::StorageBuffer(bytes_from_words(words));
        inputs.descriptors.insert(Binding { set: 0, binding }, (descriptor, 1));
    }
    save("shader.spv", module);
    save("pushed", pushed);
    // spirv-opt removes push constants that are never read.
    let is_pushed = |it: Instruction<'_>| {
        it.op() == Some(Op::Variable) && it.operands[2] == StorageClass::PushConstant as u32
    };
    if instructions(module).unwrap().flatten().any(is_pushed) {
        line += " --arg struct:file=pushed";
    }
    let outcome = folder.querk(&line);
    assert_eq!((outcome.code, &*outcome.stderr), (0, ""), "{case}");

    let expected = run_shader(module, &inputs, GROUPS).unwrap();
    assert_ne!(words_of(&expected[&Binding { set: 0, binding: 0 }]), buffers[0], "{case}");
    for (Binding { binding, .. }, expected) in expected {
        let actual = words_of(&folder.read(&format!("out{binding}")));
        let mut pairs = actual.into_iter().zip(words_of(&expected)).enumerate();
        assert_eq!(
            pairs.find(|(_, (own, device))| own != device),
            None,
            "{case}, binding {binding}"
        );
    }
}

fn scrambled(count: u32) -> Vec<u32> {
    (1..=count).map(|index| index.wrapping_mul(2_654_435_761)).collect()
}

#[test]
fn layouts_and_built_in_functions_agree_with_the_device() {
    let source = fs::read_to_string(test_data().join("shaders/varied.comp")).unwrap();
    let numbers = (0..88u16).map(|index| f32::from(index).to_bits()).collect();
    let buffers = [vec![0; 8 * 128], numbers, scrambled(12)];
    for environment in ["vulkan1.1", "vulkan1.3"] {
        let module = compile_glsl(&source, "comp", &["--target-env", environment]).unwrap();
        for module in [peer_optimize(&module, environment).unwrap(), module] {
            compare(environment, &module, "8", &buffers, &[17, 0, 0, 0, 5, 6]);
        }
    }
}

#[test]
fn generated_shaders_agree_with_the_device() {
    let buffers = [vec![0; 256], vec![0; 256], scrambled(64)];
    for seed in 0..4 {
        let module = generated_module(seed).unwrap();
        compare(&format!("seed {seed}"), &module, "16", &buffers, &[seed as u32]);
        // spirv-opt gives it phis, and values that are used outside their regions.
        let optimized = peer_optimize(&module, "vulkan1.3").unwrap();
        compare(&format!("seed {seed}, optimised"), &optimized, "16", &buffers, &[seed as u32]);
    }
}

#[test]
fn ids_in_three_dimensions_agree_with_the_device() {
    let source = "#version 450
        layout(local_size_x = 2, local_size_y = 3, local_size_z = 4) in;
        layout(binding = 0) buffer Results { uvec4 results[2][24][2]; };
        void main() {
            results[gl_WorkGroupID.x][gl_LocalInvocationIndex] =
                uvec4[](uvec4(gl_LocalInvocationID, gl_NumWorkGroups.x), gl_GlobalInvocationID.xyzz);
        }";
    compare("ids", &compile_glsl(source, "comp", &[]).unwrap(), "4,3,4", &[vec![0; 384]], &[]);
}
