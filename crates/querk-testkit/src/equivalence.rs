//! Runs generated shaders before and after optimisation.

use std::ops::Range;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use fastrand::Rng;
use querk_interface::binary::bytes_from_words;

use crate::device::{compare, words_of};
use crate::generate::choose;
use crate::glsl::{self, generate_glsl};
use crate::{
    compile_glsl, peer_optimize, run_shader, validate_for, validator_version, vulkan_device,
};

/// One way to optimise a shader.
#[derive(Clone, Copy, Debug)]
pub enum Trial<'a> {
    /// With this flag.
    Level(&'a str),
    /// With a random list of these passes.
    Passes(&'a [&'a str]),
    /// At `-O`, from what `spirv-opt -O` makes, which has phis and other shapes of control flow.
    AfterPeer,
}

/// Checks that each trial gives a valid module for each seed's shader, which computes on lavapipe
/// what its input does.
///
/// `optimize` takes a module and flags. The error lists every seed that failed, with the file to
/// which the optimiser's input was saved.
pub fn check_glsl_seeds(
    seeds: Range<u64>,
    trials: &[Trial],
    optimize: impl Fn(&[u32], &str) -> Result<Vec<u32>, String>,
) -> Result<()> {
    // A missing judge is one error, not one for each seed.
    vulkan_device()?;
    validator_version()?;
    let errors = seeds.filter_map(|seed| {
        let error = check_seed(seed, trials, &optimize).err()?;
        Some(format!("seed {seed}, {error:#}"))
    });
    let errors: Vec<String> = errors.collect();
    ensure!(errors.is_empty(), "{}", errors.join("\n"));
    Ok(())
}

/// A seed's shader, as glslang compiles it.
pub fn generated_module(seed: u64) -> Result<Vec<u32>> {
    compile_glsl(&generate_glsl(seed), "comp", &["--target-env", glsl::environment(seed)])
}

fn check_seed(
    seed: u64,
    trials: &[Trial],
    optimize: impl Fn(&[u32], &str) -> Result<Vec<u32>, String>,
) -> Result<()> {
    let environment = glsl::environment(seed);
    let original = generated_module(seed)?;
    validate_for(&original, environment).context("before optimisation")?;
    let original_results = run(&original)?;
    for trial in trials {
        let (input, flag) = match *trial {
            Trial::Level(flag) => (original.clone(), flag.to_owned()),
            Trial::Passes(passes) => {
                let mut rng = Rng::with_seed(seed);
                let list: Vec<&str> =
                    (0..rng.usize(1..=8)).map(|_| choose(&mut rng, passes)).collect();
                (original.clone(), format!("--passes={}", list.join(",")))
            }
            Trial::AfterPeer => (peer_optimize(&original, environment)?, "-O".to_owned()),
        };
        let check = || {
            let output = optimize(&input, &flag).map_err(|message| anyhow!(message))?;
            validate_for(&output, environment)?;
            let results = run(&output)?;
            // The peer may itself have changed the results.
            if results != original_results && input != original {
                return compare(&results, &run(&input)?);
            }
            compare(&results, &original_results)
        };
        if let Err(error) = check() {
            let path = env::temp_dir().join(format!("querk-seed-{seed}.spv"));
            fs::write(&path, bytes_from_words(&input))
                .with_context(|| format!("cannot write {}", path.display()))?;
            return Err(error.context(format!("saved as {}, with {flag}", path.display())));
        }
    }
    Ok(())
}

/// The words of every buffer.
fn run(words: &[u32]) -> Result<Vec<u32>> {
    let buffers = run_shader(words, &glsl::inputs(), glsl::GROUPS)?;
    Ok(buffers.values().flat_map(|bytes| words_of(bytes)).collect())
}
