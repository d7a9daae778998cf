//! Measures the maths functions' worst errors on lavapipe, against higher-precision references.

mod format;
mod functions;
mod inputs;
mod judge;
mod real;
mod references;
mod relaxed;

use std::fmt;

use anyhow::{Context, Result, anyhow, bail};
use querk_run::{Arg, Module, NdRange};

pub use self::format::Format;
use self::functions::MathsFunction;
use self::inputs::{Shape, SweepOperands};
use crate::{validate, vulkan_device};

/// The number of functions in one kernel. Each launch has a fixed cost that is worth sharing.
const BATCH: usize = 12;
/// The inputs of one launch must fit in a buffer of 128 MiB.
const MOST_ROWS: usize = 4_000_000;
const GROUP_SIZE: usize = 64;

/// Which functions to measure, and on how many inputs.
#[derive(Clone, Copy)]
pub struct Sweep<'a> {
    pub format: Format,
    /// If this is empty, all are measured.
    pub names: &'a [String],
    /// Random inputs for each function, beyond the special ones. A function of one `half` gets
    /// every input once this reaches 65,536.
    pub samples: usize,
    pub seed: u64,
}

/// One result of one function.
pub struct Measurement {
    function: MathsFunction,
    format: Format,
    /// In ULP. This is infinite for a miss of a result that must be exact.
    error: f64,
    worst: SweepOperands,
    actual: f64,
    keeps_subnormals: bool,
}

impl Measurement {
    /// The format, if the driver flushed its subnormal numbers and the judge allowed for that.
    pub fn flushed_format(&self) -> Option<Format> {
        (!self.keeps_subnormals).then_some(self.format)
    }

    pub fn is_within_bound(&self) -> bool {
        self.error <= self.function.bound(self.format)
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Measurement { function, format, error, worst, actual, .. } = self;
        let (label, bound) = (function.label(), function.bound(*format));
        write!(f, "{label:<26} {:<6} {error:>6.2} of {bound:<4}", format.name())?;
        if *error > 0.0 {
            let operands = &[worst.x, worst.y, worst.z][..function.shape.operand_count()];
            write!(f, " at {operands:?}")?;
        }
        if !self.is_within_bound() {
            write!(f, "  OUTSIDE: {actual:?}, not {:?}", (function.reference)(*worst))?;
        }
        Ok(())
    }
}

impl Sweep<'_> {
    /// `compile` takes source text and flags.
    pub fn run(
        &self,
        compile: impl Fn(&str, &[&str]) -> Result<Vec<u32>, String>,
    ) -> Result<Vec<Measurement>> {
        let functions = self.functions()?;
        let alike = functions.chunk_by(|left, right| left.flags == right.flags);
        let batch_size = (MOST_ROWS / self.samples.max(1)).clamp(1, BATCH);
        let mut measurements = Vec::new();
        for batch in alike.flat_map(|functions| functions.chunks(batch_size)) {
            let compile = |source: &str| compile(source, batch[0].flags);
            let keeps_subnormals = self.keeps_subnormals(compile)?;
            let jobs: Vec<SweepJob> = batch.iter().map(|function| self.job(function)).collect();
            let results = evaluate(self.format, &jobs, compile)?;
            for ((&function, job), results) in batch.iter().zip(&jobs).zip(results) {
                let measure = |(&worst, actual)| {
                    let error = judge::error(&function, worst, actual, keeps_subnormals);
                    Measurement {
                        function,
                        format: self.format,
                        error,
                        worst,
                        actual,
                        keeps_subnormals,
                    }
                };
                let all = job.rows.iter().zip(results).map(measure);
                measurements.extend(all.max_by(|left, right| left.error.total_cmp(&right.error)));
            }
        }
        Ok(measurements)
    }

    fn functions(&self) -> Result<Vec<MathsFunction>> {
        let mut functions = functions::all();
        let is_known = |name: &&String| functions.iter().any(|function| function.name == *name);
        if let Some(name) = self.names.iter().find(|name| !is_known(name)) {
            bail!("the sweep has no function named `{name}`");
        }
        functions.retain(|function| {
            let is_named = self.names.iter().any(|name| name == function.name);
            let applies = function.formats.contains(&self.format);
            applies && (is_named || self.names.is_empty())
        });
        Ok(functions)
    }

    fn job(&self, function: &MathsFunction) -> SweepJob {
        let rows = inputs::rows(function.shape, self.format, self.samples, self.seed);
        SweepJob { expression: function.expression(), shape: function.shape, rows }
    }

    /// OpenCL lets a device flush subnormal numbers to zero, so the judge must know.
    fn keeps_subnormals(&self, compile: impl Fn(&str) -> Result<Vec<u32>, String>) -> Result<bool> {
        let least = self.format.least_subnormal();
        let rows = vec![SweepOperands { x: least, y: 2.0, z: 0.0, format: self.format }];
        let job = SweepJob { expression: "x * y".to_owned(), shape: Shape::Pair, rows };
        Ok(evaluate(self.format, &[job], compile)?[0][0] != 0.0)
    }
}

/// An expression in the operands `x`, `y`, `z` and `int n`, which may also write `t` and `int i`.
struct SweepJob {
    expression: String,
    shape: Shape,
    rows: Vec<SweepOperands>,
}

fn kernel(format: Format, jobs: &[SweepJob]) -> String {
    let (ty, unsigned) = (format.name(), format.unsigned_name());
    let mut source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #define OPERAND(nth) as_{ty}(({unsigned})in[3 * row + nth])
        kernel void sweep(global ulong *out, global const ulong *in) {{"
    );
    let mut start = 0;
    for SweepJob { expression, rows, .. } in jobs {
        source += &format!(
            "if (get_global_id(0) < {count}) {{
                size_t row = {start} + get_global_id(0);
                {ty} x = OPERAND(0), y = OPERAND(1), z = OPERAND(2), t;
                int n = in[3 * row + 1], i;
                out[row] = as_{unsigned}(({ty})({expression}));
            }}",
            count = rows.len(),
        );
        start += rows.len();
    }
    source + "}"
}

/// Each job's results, one for each row.
fn evaluate(
    format: Format,
    jobs: &[SweepJob],
    compile: impl Fn(&str) -> Result<Vec<u32>, String>,
) -> Result<Vec<Vec<f64>>> {
    let words = compile(&kernel(format, jobs)).map_err(|message| anyhow!(message))?;
    validate(&words)?;
    let mut input = Vec::new();
    for job in jobs {
        for &SweepOperands { x, y, z, .. } in &job.rows {
            let second = if job.shape.takes_integer() { y as i64 as u64 } else { format.bits(y) };
            for bits in [format.bits(x), second, format.bits(z)] {
                input.extend_from_slice(&bits.to_le_bytes());
            }
        }
    }
    let most_rows = jobs.iter().map(|job| job.rows.len()).max().unwrap_or(1);
    let range = NdRange {
        global_size: vec![most_rows.next_multiple_of(GROUP_SIZE).try_into()?],
        local_size: vec![GROUP_SIZE as u32],
        ..NdRange::default()
    };
    let mut args = [Arg::Buffer(vec![0; input.len() / 3]), Arg::Buffer(input)];
    vulkan_device()?.launch(&Module::new(&words)?, "sweep", &range, &mut args)?;
    let output = args[0].memory().context("the output is not a buffer")?;
    let mut results = output.as_chunks().0.iter().map(|&it| format.value(u64::from_le_bytes(it)));
    Ok(jobs.iter().map(|job| results.by_ref().take(job.rows.len()).collect()).collect())
}
