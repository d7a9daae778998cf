//! `cargo xtask conformance maths`.

use anyhow::{Result, ensure};
use querk_db::Database;
use querk_testkit::{Format, Sweep};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

const DEFAULT_SAMPLES: usize = 200_000;
/// The reference for `double` is so much slower that it gets this many times fewer inputs.
const DOUBLE_THINNING: usize = 20;

#[derive(clap::Args, Default)]
pub(crate) struct Options {
    /// The functions to measure; without any, all are measured
    names: Vec<String>,
    /// Random inputs for each function, and a twentieth of that for `double` [default: 200000]
    #[arg(long)]
    samples: Option<usize>,
    /// Chooses the random inputs
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Flags for the compiler
    #[arg(last = true)]
    flags: Vec<String>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let measure = |&format: &Format| {
        let thinning = if format == Format::Double { DOUBLE_THINNING } else { 1 };
        let samples = options.samples.unwrap_or(DEFAULT_SAMPLES) / thinning;
        let sweep = Sweep { format, names: &options.names, samples, seed: options.seed };
        sweep.run(|source, flags| compile(source, flags, &options.flags))
    };
    let threads = rayon::ThreadPoolBuilder::new().stack_size(querk_db::STACK_BYTES).build()?;
    let by_format: Result<Vec<_>> =
        threads.install(|| Format::ALL.par_iter().map(measure).collect());
    let measurements: Vec<_> = by_format?.into_iter().flatten().collect();

    println!("Each line has the worst error and the bound, in ULP, and then the worst operands.");
    println!(
        "A relaxed function's bound varies with its operands, so its error is a share of that."
    );
    for measurement in &measurements {
        println!("{measurement}");
    }
    for format in Format::ALL {
        if measurements.iter().any(|it| it.flushed_format() == Some(format)) {
            println!("This driver flushes subnormal numbers of type {}.", format.name());
        }
    }
    let outside = measurements.iter().filter(|it| !it.is_within_bound()).count();
    ensure!(outside == 0, "{outside} of {} results are outside their bounds", measurements.len());
    println!("All {} results are within their bounds.", measurements.len());
    Ok(())
}

fn compile(source: &str, flags: &[&str], more_flags: &[String]) -> Result<Vec<u32>, String> {
    let options = querk_db::Options::from_flags(flags, "")
        .and_then(|options| options.with_flags(more_flags, ""))
        .map_err(|error| error.to_string())?;
    let mut db = Database::new();
    db.set_text("sweep.cl", source);
    let compiled = db.compile(db.unit("sweep.cl", &options));
    let rendered = compiled.diagnostics.iter().map(|diagnostic| diagnostic.render(&db, false));
    compiled.output.ok_or_else(|| rendered.collect::<Vec<_>>().join("\n"))
}
