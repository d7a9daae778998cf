//! Generated device code in C++, and its comparison with what clang++ makes of it on the host.
//!
//! A program reports all that it sees through `note`, and has no undefined behaviour. Where C++
//! leaves a choice, as in the order of arguments or the elision of a named result, querk makes
//! clang's.

mod layouts;
mod lifetimes;
mod overloads;

use std::ops::Range;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use fastrand::Rng;
use querk_interp::Dispatch;

use crate::device::{input, words_of};
use crate::differential::{check_each_seed, saving_source};
use crate::{Lower, interpret, run_test_kernel, test_arguments, tool};

/// Each event has two words: the line that noted it, and its value. Later ones are mixed into these.
const OUT_WORDS: usize = 2048;

/// lavapipe takes a hundred times as long over a program as the interpreter does.
const SEEDS_PER_DEVICE_RUN: u64 = 100;

const INCLUDES: &str = "#include <type_traits>\n#include <utility>\n";

const PRELUDE: &str = "\
__device__ unsigned events[OUT_WORDS], event_count;
__device__ int note_at(unsigned line, unsigned value) {
    unsigned at = event_count++ % (OUT_WORDS / 2) * 2;
    events[at] = line, events[at + 1] = events[at + 1] * 31 + value;
    return value & 0xff;
}
#define note(...) note_at(__LINE__, (__VA_ARGS__))
";

/// What one topic adds to a program.
#[derive(Default)]
struct Section {
    declarations: String,
    /// They may use the `int` `n`, which is 5.
    statements: String,
}

/// A HIP program with the kernel `test(unsigned *out, const unsigned *in)`, for one thread.
pub fn generate_cpp(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let sections = [
        ("layouts", layouts::section(rng)),
        ("overloads", overloads::section(rng)),
        ("lifetimes", lifetimes::section(rng)),
    ];
    let mut source = INCLUDES.to_owned() + &PRELUDE.replace("OUT_WORDS", &OUT_WORDS.to_string());
    let mut calls = String::new();
    for (name, Section { declarations, statements }) in sections {
        source += &format!(
            "namespace {name} {{\n{declarations}__device__ void run(int n) {{\n{statements}}}\n}}\n"
        );
        calls += &format!("    {name}::run(in[0] % 10);\n");
    }
    source
        + &format!(
            "__global__ void test(unsigned *out, const unsigned *in) {{\n{calls}    \
             for (unsigned at = 0; at < {OUT_WORDS} && at < 2 * event_count; at++) out[at] = events[at];\n}}\n"
        )
}

/// Checks that each seed's program computes on the interpreter what it computes on the host. One in
/// a hundred is also compiled, validated and run on lavapipe.
///
/// `compile` takes source text and flags. The error lists every seed that failed.
pub fn check_cpp_seeds(
    seeds: Range<u64>,
    lower: Lower<'_>,
    compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
) -> Result<()> {
    const FLAGS: &[&str] = &["-x", "hip", "-w"];
    let programs: Vec<String> = seeds.clone().map(generate_cpp).collect();
    let outputs = outputs_on_host(&programs)?;
    check_each_seed(seeds.clone(), |seed| {
        let at = (seed - seeds.start) as usize;
        let (source, expected) = (&programs[at], &outputs[at]);
        saving_source(seed, source, || {
            let (kernel, program) = lower(source, FLAGS).map_err(|it| anyhow!(it))?;
            let result =
                interpret(&kernel, &program, Dispatch::linear(1, 1), &test_arguments(OUT_WORDS))?;
            let out = result.memory[0].as_ref().and_then(|out| out.defined());
            compare(source, &words_of(out.context("part of `out` is undefined")?), expected)?;
            if seed % SEEDS_PER_DEVICE_RUN == 0 {
                let words = compile(source, FLAGS).map_err(|it| anyhow!(it))?;
                compare(source, &run_test_kernel(&words, 1, 1, OUT_WORDS)?, expected)
                    .context("on lavapipe")?;
            }
            Ok(())
        })
    })
}

/// The error shows the first event that differs, with the line that should have noted it.
fn compare(source: &str, actual: &[u32], expected: &[u32]) -> Result<()> {
    let mut events = actual.as_chunks().0.iter().zip(expected.as_chunks().0).enumerate();
    let Some((nth, (&[line, value], &[wanted_line, wanted]))) =
        events.find(|(_, (one, other))| one != other)
    else {
        return Ok(());
    };
    let text = source.lines().nth((wanted_line as usize).wrapping_sub(1)).unwrap_or_default();
    bail!(
        "event {nth} is {} from line {line}, not {} from line {wanted_line}: {}",
        value as i32,
        wanted as i32,
        text.trim()
    )
}

/// One file holds all the programs, since starting the compiler costs more than compiling one.
fn outputs_on_host(programs: &[String]) -> Result<Vec<Vec<u32>>> {
    let mut source =
        format!("#include <stdio.h>\n{INCLUDES}#define __device__\n#define __global__\n");
    let mut launches = String::new();
    for (index, program) in programs.iter().enumerate() {
        source += &format!("namespace program{index} {{\n#line 1\n{program}}}\n");
        launches += &format!("    launch(program{index}::test);\n");
    }
    source += &format!(
        "static void launch(void (*test)(unsigned *, const unsigned *)) {{
    unsigned out[{OUT_WORDS}] = {{}}, in[] = {{{}u}};
    test(out, in);
    fwrite(out, sizeof out, 1, stdout);
}}
int main() {{\n{launches}}}\n",
        input()[0]
    );
    let folder = tempfile::tempdir()?;
    let executable = folder.path().join("oracle");
    let mut compile = Command::new("clang++-19");
    compile.args(["-std=c++17", "-w", "-fsigned-char", "-x", "c++", "-", "-o"]).arg(&executable);
    tool::run(&mut compile, source.as_bytes())?;
    let words = words_of(&tool::run(&mut Command::new(executable), &[])?);
    ensure!(words.len() == programs.len() * OUT_WORDS, "the oracle's output is cut short");
    Ok(words.chunks(OUT_WORDS).map(<[u32]>::to_vec).collect())
}
