//! `querk opt` on files that are not valid modules, with little memory to spend.

use std::fs;
use std::process::Command;

use querk_spirv::binary::{self, bytes_from_words};
use querk_testkit::{compile_glsl, test_data, validate};
use spirv::{Decoration, Op};

use crate::support::{Folder, Outcome, outcome};

/// In kilobytes. A table with a byte for each possible id would take 4 GB.
const MEMORY_CAP: u32 = 256 * 1024;

fn module() -> Vec<u32> {
    let source = fs::read_to_string(test_data().join("founding/dead_loop.comp")).unwrap();
    compile_glsl(&source, "comp", &[]).unwrap()
}

fn offset_of(words: &[u32], op: Op) -> usize {
    binary::instructions(words).unwrap().flatten().find(|it| it.op() == Some(op)).unwrap().offset
}

fn opt_under_cap(bytes: &[u8]) -> (Folder, Outcome) {
    let folder = Folder::with(&[("out.spv", "earlier")]);
    fs::write(folder.path("in.spv"), bytes).unwrap();
    let script = format!("ulimit -v {MEMORY_CAP} && exec \"$0\" opt in.spv -o out.spv");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_querk")]).current_dir(folder.path(""));
    let outcome = outcome(&mut command);
    (folder, outcome)
}

#[track_caller]
fn check_refused(bytes: &[u8], offset: usize) {
    let (folder, Outcome { code, stderr, .. }) = opt_under_cap(bytes);
    assert_eq!(code, 1, "{stderr}");
    assert!(stderr.contains(&format!("in.spv: invalid SPIR-V at word {offset}: ")), "{stderr}");
    assert_eq!(folder.read("out.spv"), b"earlier");
}

#[test]
fn other_files_are_refused_at_their_first_word() {
    for bytes in [&b""[..], b"\x03", b"#version 450\nvoid main() {}\n", b"\x7fELF\x02\x01\x01\0"] {
        check_refused(bytes, 0);
    }
}

#[test]
fn a_truncated_module_is_refused_where_it_breaks_off() {
    let words = module();
    let bytes = bytes_from_words(&words);
    let merge = offset_of(&words, Op::LoopMerge);
    check_refused(&bytes[..12], 3);
    check_refused(&bytes[..merge * 4 + 2], merge);
    check_refused(&bytes[..merge * 4 + 8], merge);
}

#[test]
fn a_module_cut_between_any_two_instructions_is_refused() {
    let words = module();
    for instruction in binary::instructions(&words).unwrap().flatten() {
        let (_, Outcome { code, stderr, .. }) =
            opt_under_cap(&bytes_from_words(&words[..instruction.offset]));
        assert_eq!(code, 1, "cut at word {}: {stderr}", instruction.offset);
        assert!(stderr.contains("invalid SPIR-V at word "), "{stderr}");
    }
}

#[test]
fn a_corrupted_instruction_is_refused_at_its_offset() {
    let words = module();
    let store = offset_of(&words, Op::Store);
    let opcode = Op::Store as u32;
    for (position, word) in [(0, opcode), (0, 0xffff << 16 | opcode), (1, 0), (2, u32::MAX)] {
        let mut words = words.clone();
        words[store + position] = word;
        check_refused(&bytes_from_words(&words), store);
    }
}

#[test]
fn a_return_in_the_middle_of_a_block_is_refused() {
    let mut words = module();
    let store = offset_of(&words, Op::Store);
    words.insert(store, 1 << 16 | Op::Return as u32);
    check_refused(&bytes_from_words(&words), store);
}

#[test]
fn a_huge_id_bound_allocates_nothing() {
    let mut words = module();
    for bound in [0x3f_ffff, u32::MAX] {
        words[3] = bound;
        let (folder, Outcome { code, stderr, .. }) = opt_under_cap(&bytes_from_words(&words));
        assert_eq!(code, 0, "{stderr}");
        validate(&binary::words_from_bytes(&folder.read("out.spv")).unwrap()).unwrap();
    }
}

#[test]
fn a_group_that_decorates_itself_stays_within_the_cap() {
    let mut words = module();
    let group = words[3];
    words[3] += 1;
    let first = |length: u32, op: Op| length << 16 | op as u32;
    let mut added = vec![first(3, Op::Decorate), group, Decoration::Restrict as u32];
    added.extend([first(2, Op::DecorationGroup), group]);
    added.extend([first(3, Op::GroupDecorate), group, group].repeat(64));
    let at = offset_of(&words, Op::Decorate);
    words.splice(at..at, added);
    let (_, Outcome { code, stderr, .. }) = opt_under_cap(&bytes_from_words(&words));
    assert_eq!(code, 0, "{stderr}");
}
