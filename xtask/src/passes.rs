//! `cargo xtask passes`: runs generated kernels on the interpreter, before and after each pass.

use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use querk_queries::Compiler;
use querk_testkit::{Lowered, Tally, check_pass_seeds, pass_subject};
use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::with_jobs;

/// The number of seeds between two lines of progress.
const BATCH: u64 = 500;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The number of kernels
    #[arg(long, default_value_t = 2000)]
    seeds: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// Print the first seed's kernel, and check nothing
    #[arg(long)]
    print: bool,
    /// The number of kernels to work on at once
    #[arg(short, long, default_value_t = 2)]
    jobs: usize,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    if options.print {
        print!("{}", pass_subject(options.first));
        return Ok(());
    }
    // The compiler and the interpreter run within this program, so it must be optimised itself.
    if cfg!(debug_assertions) {
        return crate::run_optimized();
    }
    let end = options.first.checked_add(options.seeds).context("the last seed exceeds 64 bits")?;
    let total = Mutex::new(Tally::default());
    let batch_fails = |&start: &u64| {
        let seeds = start..start.saturating_add(BATCH).min(end);
        let result = check_pass_seeds(seeds.clone(), &lower);
        match &result {
            Ok(tally) => {
                *total.lock().expect("no thread panics with the lock") += *tally;
                println!("seeds {seeds:?}: ok");
            }
            Err(error) => println!("seeds {seeds:?}: failed\n{error:#}"),
        }
        result.is_err()
    };
    let starts = (options.first..end).step_by(BATCH as usize);
    let failed = with_jobs(options.jobs, || starts.par_bridge().filter(batch_fails).count())?;
    ensure!(failed == 0, "{failed} of {} batches of seeds failed", options.seeds.div_ceil(BATCH));
    let Tally { launches, undefined_launches, comparisons } = total.into_inner()?;
    println!(
        "All {} seeds agree: {launches} launches, and {comparisons} runs after a pass. \
         {undefined_launches} more launches were undefined.",
        options.seeds
    );
    Ok(())
}

/// The only kernel of an OpenCL C source, before any pass.
pub(crate) fn lower(source: &str, flags: &[&str]) -> Result<Lowered, String> {
    let options = querk_base::Options::from_flags(flags, "").map_err(|error| error.to_string())?;
    let mut db = Compiler::new();
    db.set_text("seed.cl", source);
    let compiled = db.unoptimized(db.unit("seed.cl", &options));
    let errors = || {
        compiled
            .diagnostics
            .iter()
            .map(|it| it.render(db.base(), querk_base::Style::Plain) + "\n")
            .collect()
    };
    compiled.output.clone().and_then(|mut kernels| kernels.pop()).ok_or_else(errors)
}
