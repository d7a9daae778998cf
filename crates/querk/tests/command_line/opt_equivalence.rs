//! `querk opt` keeps what a shader computes.

use std::fs;

use querk_opt::Pass;
use querk_spirv::binary::{self, words_from_bytes};
use querk_testkit::{Trial, check_glsl_seeds, compile_glsl, test_data, validate};
use spirv::Op;

use crate::opt::{run_on, with_module};

fn opt(words: &[u32], flag: &str) -> Result<Vec<u32>, String> {
    let folder = with_module(words);
    let outcome = folder.querk(&format!("opt in.spv -o out.spv {flag}"));
    if outcome.code != 0 {
        return Err(outcome.stderr);
    }
    Ok(words_from_bytes(&folder.read("out.spv")).unwrap())
}

#[test]
fn generated_shaders_compute_the_same() {
    let passes = Pass::ALL.map(Pass::name);
    let trials =
        [Trial::Level("-O"), Trial::Level("-Os"), Trial::Passes(&passes), Trial::AfterPeer];
    if let Err(error) = check_glsl_seeds(0..8, &trials, opt) {
        panic!("{error:#}");
    }
}

#[test]
fn dead_branches_lose_their_loops_and_live_loops_stay() {
    let loops_and_markers = |words: &[u32]| {
        let all = || binary::instructions(words).unwrap().flatten();
        let loops = all().filter(|it| it.op() == Some(Op::LoopMerge));
        let markers = all().filter(|it| it.op() == Some(Op::Constant) && it.operands[2] == 4242);
        (loops.count(), markers.count())
    };
    let data: Vec<u32> = (1..=24_u32).map(|index| index.wrapping_mul(2_654_435_761)).collect();
    let run = |words: &[u32]| run_on(words, &data);

    let source = fs::read_to_string(test_data().join("founding/dead_loop.comp")).unwrap();
    let original = compile_glsl(&source, "comp", &[]).unwrap();
    assert_eq!(loops_and_markers(&original), (5, 1));
    let expected = run(&original);
    assert_ne!(expected, data);
    for level in ["-O", "-Os"] {
        let optimized = opt(&original, level).unwrap();
        validate(&optimized).unwrap();
        assert_eq!(loops_and_markers(&optimized), (2, 0), "{level}");
        assert_eq!(run(&optimized), expected, "{level}");
    }
}

#[test]
fn inlining_stops_before_branches_nest_too_deeply() {
    let mut source = "#version 430
        layout(binding = 0) buffer Data { uint data[]; };
        void f0() {}\n"
        .to_owned();
    let guards = "if (data[data[0]++] > 0u) ".repeat(40);
    for callee in 0..30 {
        source += &format!("void f{}() {{ {guards} f{callee}(); }}\n", callee + 1);
    }
    let original = compile_glsl(&(source + "void main() { f30(); }"), "comp", &[]).unwrap();
    validate(&opt(&original, "-O").unwrap()).unwrap();
}
