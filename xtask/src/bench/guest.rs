//! `cargo xtask bench --guest`: the public API within a long-lived, threaded program.
//!
//! Each kernel has names, numbers and types that no other has. Anything that outlived its database
//! would show as growing memory, and any table of the whole process as growing time.

use std::ops::Range;
use std::thread;
use std::time::Instant;

use anyhow::{Result, ensure};
use querk_db::{Database, Options};
use querk_testkit::NestKernel;

const THREADS: usize = 8;
const STACK_BYTES: usize = 256 << 10;
const KERNELS: u64 = 10_000;
/// The figures are taken after each round of so many.
const ROUND: u64 = 500;

pub(super) fn run() -> Result<()> {
    if cfg!(debug_assertions) {
        return crate::run_optimized();
    }
    println!("kernels   resident MB   µs for each");
    let mut rounds = Vec::new();
    for first in (0..KERNELS).step_by(ROUND as usize) {
        let start = Instant::now();
        compile_on_threads(first..first + ROUND)?;
        let micros = start.elapsed().as_secs_f64() * 1e6 / ROUND as f64;
        let megabytes = super::memory::resident_megabytes()?;
        println!("{:7}{megabytes:14.1}{micros:14.0}", first + ROUND);
        rounds.push([megabytes, micros]);
    }
    let [memory, time] = [0, 1].map(|at| rounds[rounds.len() - 1][at] / rounds[0][at]);
    println!("\nthe last round over the first: memory {memory:.2}, time {time:.2}");
    Ok(())
}

fn compile_on_threads(numbers: Range<u64>) -> Result<()> {
    let start = |index| {
        let mut share = numbers.clone().skip(index).step_by(THREADS);
        thread::Builder::new().stack_size(STACK_BYTES).spawn(move || share.try_for_each(compile))
    };
    for thread in (0..THREADS).map(start).collect::<Result<Vec<_>, _>>()? {
        thread.join().expect("the library does not panic")?;
    }
    Ok(())
}

fn compile(number: u64) -> Result<()> {
    let (path, source) = kernel(number);
    let mut db = Database::new();
    db.set_text(&path, source);
    let options = Options::from_flags(&["-cl-std=CL2.0"], "")?;
    let compiled = db.compile(db.unit(&path, &options));
    ensure!(compiled.output.is_some(), "{}", compiled.diagnostics[0]);
    Ok(())
}

/// A file's name and text. Every round has the same shapes, so that their times can be compared.
fn kernel(n: u64) -> (String, String) {
    let terms: Vec<String> = (0..20).map(|term| format!("{n}.{term}f")).collect();
    let sum = terms.join(" * x + ");
    if n.is_multiple_of(10) {
        let source = format!(
            "namespace space{n} {{
                enum class Mode{n} {{ a{n}, b{n} }};
                template <class T, int N> struct Box{n} {{ T item{n}[2]; }};
            }}
            __global__ void k{n}(space{n}::Box{n}<float, {n}> *p, space{n}::Mode{n} mode, float x) {{
                p[threadIdx.x].item{n}[int(mode)] = {sum};
            }}"
        );
        return (format!("{n}.hip"), source);
    }
    let own = format!(
        "typedef struct Pair{n} {{ float first{n}, second{n}[{n} + 1]; }} Pair{n};
        kernel void k{n}(global Pair{n} *p, float x) {{ p->second{n}[{n}] = sin({sum}); }}"
    );
    (format!("{n}.cl"), NestKernel::new(n % ROUND).source() + &own)
}
