//! Whatever is done to a valid module, optimising it or reading its compute shaders gives a result
//! or an error within it.
//!
//! `QUERK_MUTATION_SEEDS=0..200000 cargo test -p querk-spirv --test mutations` tries more seeds.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, panic, thread};

use fastrand::Rng;
use querk_opt::{OptimizationLevel, Schedule};
use querk_spirv::binary::{self, HEADER_WORDS};
use querk_spirv::{Edit, OptimizerSettings, edit, optimize};
use querk_testkit::{assemble, compile_glsl, generated_module, peer_optimize, test_data};

const QUICK_SEEDS: Range<u64> = 0..1500;

/// A mutant takes milliseconds, so this only tells a hang from a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);

fn valid_modules() -> Vec<Vec<u32>> {
    let compute = fs::read_to_string(test_data().join("founding/dead_loop.comp")).unwrap();
    let varied = fs::read_to_string(test_data().join("shaders/varied.comp")).unwrap();
    let fragment = include_str!("mutations/varied.frag");
    let mut modules = vec![
        compile_glsl(&compute, "comp", &[]).unwrap(),
        compile_glsl(fragment, "frag", &[]).unwrap(),
        compile_glsl(fragment, "frag", &["--target-env", "vulkan1.3", "-g"]).unwrap(),
        generated_module(1).unwrap(),
        compile_glsl(&varied, "comp", &["--target-env", "vulkan1.2", "-g"]).unwrap(),
    ];
    let with_phis = modules.iter().map(|module| peer_optimize(module, "vulkan1.3").unwrap());
    modules.extend(with_phis.collect::<Vec<_>>());
    modules.push(compile_glsl(&compute, "comp", &["-gVS"]).unwrap());
    modules.push(assemble(include_str!("sample.spvasm")).unwrap());
    let hlsl = fs::read_to_string(test_data().join("modules/before_legalization.spvasm")).unwrap();
    modules.push(assemble(&hlsl).unwrap());
    modules
}

/// Most changes keep the instructions' boundaries, so that they get past the first check.
fn mutate(words: &mut Vec<u32>, rng: &mut Rng) {
    let instructions = binary::instructions(words).into_iter().flatten().flatten();
    let spans: Vec<Range<usize>> =
        instructions.map(|it| it.offset..it.offset + 1 + it.operands.len()).collect();
    let (Some(span), Some(other)) = (rng.choice(&spans).cloned(), rng.choice(&spans).cloned())
    else {
        return;
    };
    let operand = rng.usize((span.start + 1).min(span.end - 1)..span.end);
    let (anywhere, bound) = (rng.usize(..words.len()), words[3]);
    match rng.u32(..20) {
        0 => words[anywhere] ^= 1 << rng.u32(..32),
        1 => words[anywhere] = rng.u32(..),
        2 => words.truncate(if rng.bool() { anywhere } else { span.start }),
        3 => words[operand] = rng.choice([0, 1, 64, 1 << 16, 1 << 31, u32::MAX]).unwrap(),
        4..6 => words[operand] = rng.u32(..=bound),
        6..9 => words[operand] = words[operand].wrapping_add_signed(rng.i32(-4..=4)),
        9..13 => {
            // The same operand of a like instruction is of the right kind, but the wrong one.
            let alike = spans.iter().filter(|it| words[it.start] == words[span.start]);
            let alike = rng.choice(alike.collect::<Vec<_>>()).unwrap();
            words[operand] = words[alike.start + operand - span.start];
        }
        13 => words[span.start] = words[span.start] & !0xffff | words[other.start] & 0xffff,
        14 => words[span.start] = words[span.start] & !0xffff | rng.u32(..404),
        15 => drop(words.drain(span)),
        16 => {
            let copy = words[other].to_vec();
            words.splice(span.start..span.start, copy);
        }
        17 => {
            let moved: Vec<u32> = words.drain(span.clone()).collect();
            let to = if other.start > span.start { other.start - moved.len() } else { other.start };
            words.splice(to..to, moved);
        }
        18 => {
            words[span.start] = words[span.start].wrapping_sub(1 << 16);
            words.remove(span.end - 1);
        }
        _ => {
            words[span.start] = words[span.start].wrapping_add(1 << 16);
            words.insert(span.end, rng.u32(..=bound));
        }
    }
}

fn mutant(modules: &[Vec<u32>], seed: u64) -> Vec<u32> {
    let mut rng = Rng::with_seed(seed);
    let mut words = rng.choice(modules).unwrap().clone();
    for _ in 0..rng.choice([1, 1, 1, 2, 3]).unwrap() {
        mutate(&mut words, &mut rng);
    }
    words
}

fn edits() -> Vec<Edit> {
    use Edit::*;
    vec![
        StripDebug,
        StripNonSemantic,
        SetSpecConstants(vec![(0, "3".to_owned())]),
        FreezeSpecConstants,
        FoldSpecConstants,
        SwitchDescriptorSet { from: 0, to: 1 },
        FlattenDecorations,
        RemoveDontInline,
        MaximalReconvergence(true),
        FlattenResourceArrays,
        MergeInterlocks,
        TrimInterface,
        RemoveUnusedVariables(Default::default()),
        RemoveDuplicates,
        TrimCapabilities,
        CompactIds,
    ]
}

/// Whether the module was accepted.
fn check(words: &[u32]) -> bool {
    match querk_spirv::compute::read(words, None) {
        Ok(module) => {
            assert!(module.shaders.iter().all(|it| querk_ir::verify(&it.function).is_ok()))
        }
        Err(error) => assert!(error.offset <= words.len(), "{error}"),
    }
    // Each mutant gets one of the edits, which its words choose.
    let chosen = words.iter().fold(0, |sum: usize, &word| sum.wrapping_add(word as usize));
    let edits = edits();
    if let Err(error) = edit(words, &edits[chosen % edits.len()]) {
        assert!(error.offset <= words.len(), "{error}");
    }
    let schedule = Schedule::Level(OptimizationLevel::Speed);
    match optimize(words, &OptimizerSettings { schedule, observer: None }) {
        Ok(optimized) => {
            assert!(optimized.words.len() >= HEADER_WORDS);
            true
        }
        Err(error) => {
            assert!(error.offset <= words.len(), "{error}");
            false
        }
    }
}

fn seeds() -> Range<u64> {
    let Ok(range) = env::var("QUERK_MUTATION_SEEDS") else { return QUICK_SEEDS };
    let (first, end) = range.split_once("..").expect("a range such as 0..1000");
    first.parse().unwrap()..end.parse().unwrap()
}

fn save(modules: &[Vec<u32>], seed: u64) -> String {
    let path = env::temp_dir().join(format!("querk-mutant-{seed}.spv"));
    fs::write(&path, binary::bytes_from_words(&mutant(modules, seed))).unwrap();
    path.display().to_string()
}

#[test]
fn no_mutant_causes_a_panic_or_a_hang() {
    let modules = valid_modules();
    assert!(modules.iter().all(|module| check(module)));

    let (sender, outcomes) = mpsc::channel();
    let originals = modules.clone();
    thread::spawn(move || {
        for seed in seeds() {
            let words = mutant(&originals, seed);
            sender.send(panic::catch_unwind(|| check(&words)).ok()).unwrap();
        }
    });
    let mut counts = BTreeMap::new();
    let mut panicked = Vec::new();
    for seed in seeds() {
        match outcomes.recv_timeout(PATIENCE) {
            Ok(Some(is_accepted)) => *counts.entry(is_accepted).or_insert(0) += 1,
            Ok(None) => panicked.push(save(&modules, seed)),
            Err(RecvTimeoutError::Timeout) => panic!("{} hangs", save(&modules, seed)),
            Err(RecvTimeoutError::Disconnected) => panic!("cannot make mutant {seed}"),
        }
    }
    assert!(
        panicked.is_empty(),
        "these cause the panics above, in order:\n{}",
        panicked.join("\n")
    );
    assert_eq!(counts.len(), 2, "some mutants should be accepted, and some refused: {counts:?}");
}
