//! Looks for wrong code with the interpreter, and for faults of the interpreter with other judges.

use std::ops::{AddAssign, Range};

use anyhow::{Context, Result, anyhow, bail};
use querk_interp::Dispatch;
use querk_run::{Arg, Module, NdRange};

use crate::device::input;
use crate::differential::{check_each_seed, saving_source};
use crate::generate::{GLOBAL_SIZE, LOCAL_SIZE, OUT_WORDS};
use crate::nests::CompiledAsC;
use crate::{Interpreted, Lowered, NestKernel, PHYSICAL_FLAGS, generate, interpret, vulkan_device};

/// A generated nest that takes more steps than this is taken never to end.
const NEST_STEPS: u64 = 400_000;
/// A pass may add tests and copies, but must not make a launch this many times as long.
const SLOWDOWN: u64 = 20;
/// One seed in this many gives a program of [`generate`], which runs far longer than a nest.
const PROGRAM_SHARE: u64 = 50;

/// Takes source text and flags, and gives the only kernel.
pub type Lower<'a> = &'a dyn Fn(&str, &[&str]) -> Result<Lowered, String>;

/// How much a hunt has tried.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    /// Those that are defined, end, and have no race.
    pub launches: u64,
    /// Those that were left out, since they have no one right answer.
    pub undefined_launches: u64,
    /// The runs that were compared with a launch's answer.
    pub comparisons: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.launches += other.launches;
        self.undefined_launches += other.undefined_launches;
        self.comparisons += other.comparisons;
    }
}

fn flags(seed: u64) -> &'static [&'static str] {
    if seed % 3 == 1 { &PHYSICAL_FLAGS } else { &[] }
}

fn nest_dispatch(nest: &NestKernel) -> Dispatch {
    Dispatch { max_steps: NEST_STEPS, ..Dispatch::linear(nest.global_size, nest.local_size) }
}

/// The launches that have one right answer, each with that answer.
fn answers(
    (kernel, program): &Lowered,
    dispatch: Dispatch,
    launches: Vec<Vec<Arg>>,
    tally: &mut Tally,
) -> Vec<(Vec<Arg>, Interpreted)> {
    let count = launches.len() as u64;
    let answer = |args: Vec<Arg>| {
        let answer = interpret(kernel, program, dispatch, &args).ok();
        Some((args, answer.filter(|it| it.race.is_none())?))
    };
    let answers: Vec<_> = launches.into_iter().filter_map(answer).collect();
    tally.launches += answers.len() as u64;
    tally.undefined_launches += count - answers.len() as u64;
    answers
}

/// The arguments other than the buffers' contents.
fn describe(args: &[Arg]) -> String {
    let words = args.iter().map(|arg| match arg {
        Arg::Value(bytes) if let Some(&word) = bytes.first_chunk() => {
            i32::from_le_bytes(word).to_string()
        }
        Arg::Same(owner) => format!("same:{owner}"),
        _ => "memory".to_owned(),
    });
    format!("with the arguments {}", words.collect::<Vec<_>>().join(", "))
}

/// Runs a kernel before any pass and after each. The error names the first pass after which a
/// launch gives another result, traps, races or does not end.
pub fn check_passes(
    lowered: &Lowered,
    dispatch: Dispatch,
    launches: Vec<Vec<Arg>>,
) -> Result<Tally> {
    let (kernel, mut tally) = (&lowered.0, Tally::default());
    let answers = answers(lowered, dispatch, launches, &mut tally);
    // The pass that keeps elements in registers branches on the bits of floats, to code that is
    // right either way. So a NaN must have some bits there.
    let max_steps = dispatch.max_steps.saturating_mul(SLOWDOWN);
    let dispatch = Dispatch { max_steps, has_one_nan: true, ..dispatch };
    for (pass, program) in querk_opt::stages(kernel, &lowered.1) {
        for (args, answer) in &answers {
            let compare = || match interpret(kernel, &program, dispatch, args)? {
                Interpreted { race: Some(race), .. } => bail!("there is a new race: {race:?}"),
                Interpreted { memory, .. } => answer.check_kept_by(&memory),
            };
            compare().with_context(|| format!("after {pass}, {}", describe(args)))?;
            tally.comparisons += 1;
        }
    }
    Ok(tally)
}

/// The source that [`check_pass_seeds`] tries for a seed.
pub fn pass_subject(seed: u64) -> String {
    if seed.is_multiple_of(PROGRAM_SHARE) { generate(seed) } else { NestKernel::new(seed).source() }
}

/// Applies [`check_passes`] to each seed's kernel.
pub fn check_pass_seeds(seeds: Range<u64>, lower: Lower<'_>) -> Result<Tally> {
    let mut tally = Tally::default();
    check_each_seed(seeds, |seed| {
        let (dispatch, launches) = if seed.is_multiple_of(PROGRAM_SHARE) {
            (Dispatch::linear(GLOBAL_SIZE, LOCAL_SIZE), vec![test_arguments(OUT_WORDS)])
        } else {
            let nest = NestKernel::new(seed);
            (nest_dispatch(&nest), nest.launches())
        };
        let source = pass_subject(seed);
        saving_source(seed, &source, || {
            let lowered = lower(&source, flags(seed)).map_err(|message| anyhow!(message))?;
            tally += check_passes(&lowered, dispatch, launches)?;
            Ok(())
        })
    })?;
    Ok(tally)
}

/// `out` and `in`, for an execution case or a program of [`generate`].
pub fn test_arguments(out_words: usize) -> Vec<Arg> {
    vec![Arg::buffer_of_words(&vec![0; out_words]), Arg::buffer_of_words(&input())]
}

/// Checks that the interpreter computes for each program of [`generate`] what it computes as C.
pub fn check_interpreted_programs(seeds: Range<u64>, lower: Lower<'_>) -> Result<()> {
    let programs: Vec<String> = seeds.clone().map(generate).collect();
    let outputs = crate::oracle::expected_outputs(&programs)?;
    check_each_seed(seeds.clone(), |seed| {
        let at = (seed - seeds.start) as usize;
        saving_source(seed, &programs[at], || {
            let (kernel, program) = lower(&programs[at], flags(seed)).map_err(|it| anyhow!(it))?;
            let dispatch = Dispatch::linear(GLOBAL_SIZE, LOCAL_SIZE);
            let result = interpret(&kernel, &program, dispatch, &test_arguments(OUT_WORDS))?;
            let out = result.memory[0].as_ref().and_then(|out| out.defined());
            let out = crate::device::words_of(out.context("part of `out` is undefined")?);
            crate::device::compare(&out, &outputs[at])
        })
    })
}

/// Checks that the interpreter, the host's C compiler and the compiled module on lavapipe agree on
/// each seed's nest. `compile` takes source text and flags.
pub fn check_nest_seeds(
    seeds: Range<u64>,
    lower: Lower<'_>,
    compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
) -> Result<Tally> {
    let (device, mut tally) = (vulkan_device()?, Tally::default());
    check_each_seed(seeds, |seed| {
        let nest = NestKernel::new(seed);
        let source = nest.source();
        let mut compare =
            |judge: &str, flags: &[&str], launch: &dyn Fn(&mut [Arg]) -> Result<()>| {
                let lowered = lower(&source, flags).map_err(|message| anyhow!(message))?;
                for (mut args, answer) in
                    answers(&lowered, nest_dispatch(&nest), nest.launches(), &mut tally)
                {
                    let agrees = launch(&mut args).and_then(|()| answer.check_against(&args));
                    agrees.with_context(|| format!("{judge}, {}", describe(&args)))?;
                    tally.comparisons += 1;
                }
                anyhow::Ok(())
            };
        saving_source(seed, &source, || {
            // The host's `size_t` has 64 bits, which decides where an unsigned index wraps.
            let as_c = CompiledAsC::new(&nest)?;
            compare("as C", &PHYSICAL_FLAGS, &|args| as_c.launch(args))?;

            let words = compile(&source, flags(seed)).map_err(|message| anyhow!(message))?;
            crate::validate(&words)?;
            let module = Module::new(&words)?;
            let (global_size, local_size) = (vec![nest.global_size], vec![nest.local_size]);
            let range = NdRange { global_size, local_size, ..NdRange::default() };
            compare("on the device", flags(seed), &|args| {
                Ok(device.launch(&module, "k", &range, args).map(drop)?)
            })
        })
    })?;
    Ok(tally)
}
