//! The reader and the disassembler, judged by `spirv-as`.

use std::io::Write;
use std::process::{Command, Stdio};

use expect_test::expect;
use querk_interface::Interface;
use querk_spirv::binary::{self, HEADER_WORDS};
use querk_spirv::disassemble;

fn assemble(text: &str) -> Vec<u32> {
    let mut child = Command::new("spirv-as")
        .args(["--target-env", "vulkan1.1", "-", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("spirv-as is missing: run `cargo xtask test`, which installs it");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "spirv-as rejects:\n{text}");
    binary::words_from_bytes(&output.stdout).unwrap()
}

fn sample() -> Vec<u32> {
    assemble(include_str!("sample.spvasm"))
}

#[test]
fn disassembly_assembles_to_the_same_words() {
    let words = sample();
    assert_eq!(assemble(&disassemble(&words).unwrap()), words);
}

#[test]
fn disassembly_names_types_and_constants() {
    let text = disassemble(&sample()).unwrap();
    let constants: Vec<_> = text.lines().filter(|line| line.contains("Constant %float")).collect();
    expect![[r#"
          %float_0_1 = OpConstant %float 0.1
         %float_3e38 = OpConstant %float 3e38
           %float_n0 = OpConstant %float -0
        %float_0x1_8pn140 = OpConstant %float 0x1.8p-140
        %float_n0x1p_128 = OpConstant %float -0x1p+128
        %float_0x1_8p_128 = OpConstant %float 0x1.8p+128"#]]
    .assert_eq(&constants.join("\n"));
}

#[test]
fn reflection_is_read_and_displayed() {
    let reflection = Interface::read(&sample()).unwrap().reflection;
    assert_eq!(reflection.constant_data[0].bytes, [1, 255, 0, 0]);
    expect![[r#"
        kernel scale, 8 arguments
          attributes: reqd_work_group_size(8,1,1)
          required work-group size: 8, 1, 1
          may use printf
          0 out (float*, address 0x119b, access 0x11a3, qualifiers 0x0): storage buffer, set 1, binding 2
          1: local memory, spec id 4, element size 8
          2: value in uniform buffer, set 0, binding 1, offset 8, size 4
          4: address in push constants, offset 0, size 8
          channel order of argument 1: push constants, offset 8, size 4
        push constant region offset: offset 0, size 4
        spec constants work-group size: ids 0, 1, 2
        literal sampler 0x4: set 0, binding 1
        constant data of 4 bytes: storage buffer, set 2, binding 0
        printf buffer of 4507 bytes: address in push constants, offset 0, size 8
        printf 0: "\"%d\" \\", sizes [4]
    "#]].assert_eq(&reflection.to_string());
}

#[test]
fn both_byte_orders_give_the_same_words() {
    let words = sample();
    let big_endian: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    assert_eq!(binary::words_from_bytes(&big_endian).unwrap(), words);
}

#[test]
fn errors_name_the_word() {
    let bytes = binary::bytes_from_words(&sample());
    let error = |bytes: &[u8]| {
        let text = binary::words_from_bytes(bytes).and_then(|words| disassemble(&words));
        format!("{}\n", text.unwrap_err())
    };
    let zero_length = [&bytes[..20], &[0; 4]].concat();
    let inputs = [b"kernel void", &bytes[..12], &bytes[..22], &bytes[..24], &zero_length[..]];
    expect![[r#"
        invalid SPIR-V at word 0: the SPIR-V magic number is missing
        invalid SPIR-V at word 3: the module ends inside its header
        invalid SPIR-V at word 5: the file ends in the middle of a word
        invalid SPIR-V at word 5: an instruction runs past the end of the module
        invalid SPIR-V at word 5: an instruction has a length of zero
    "#]]
    .assert_eq(&inputs.map(error).concat());
}

#[test]
fn a_damaged_word_gives_a_result_or_a_located_error() {
    let words = sample();
    for position in HEADER_WORDS..words.len() {
        for replacement in [0, u32::MAX, words[position] ^ 0x1_0000] {
            let mut damaged = words.clone();
            damaged[position] = replacement;
            let errors = [disassemble(&damaged).err(), Interface::read(&damaged).err()];
            for error in errors.into_iter().flatten() {
                assert!((HEADER_WORDS..words.len()).contains(&error.offset), "{error}");
            }
        }
    }
}
