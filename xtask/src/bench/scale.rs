//! `cargo xtask bench --scale`: how time and memory grow with ten times the source.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use self::Subcommand::{Build, Check, CompileAgain, Refuse};
use super::shapes::repeat;
use super::{Options, Sample, measure, median, memory};
use crate::querk::Querk;

const FACTOR: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Subcommand {
    Build,
    Check,
    /// `compile` of every file, over the outputs of an earlier run.
    CompileAgain,
    /// `check`, which is to find errors.
    Refuse,
}

struct Shape {
    name: &'static str,
    command: Subcommand,
    /// The size of a large real project, in what the name says.
    usual: usize,
    /// The project's files, for a size.
    files: fn(usize) -> Vec<String>,
}

const SHAPES: [Shape; 15] = [
    Shape { name: "kernels", command: Build, usual: 200, files: |size| vec![repeat(size, kernel)] },
    Shape {
        name: "statements",
        command: Build,
        usual: 2_000,
        files: |size| {
            in_kernel("", repeat(size, |k| format!("x = x * 3 + data[{k}]; data[x & 1023] ^= x;")))
        },
    },
    Shape {
        name: "branches",
        command: Build,
        usual: 1_000,
        files: |size| {
            in_kernel(
                "",
                repeat(size, |k| format!("if (x > data[{k}]) data[{k}] = x / 2; else x += {k};")),
            )
        },
    },
    Shape {
        name: "loops",
        command: Build,
        usual: 500,
        files: |size| {
            in_kernel(
                "",
                repeat(size, |k| format!("for (uint i = 0; i < data[{k}]; i++) x += data[i];")),
            )
        },
    },
    Shape {
        name: "functions",
        command: Build,
        usual: 500,
        files: |size| {
            let function = |k| {
                format!(
                    "uint f{k}(global uint *p, uint x) {{ if (x > p[{k}]) p[x] = {k}; return x + p[1]; }}"
                )
            };
            in_kernel(&repeat(size, function), repeat(size, |k| format!("x = f{k}(data, x);")))
        },
    },
    Shape {
        name: "macros",
        command: Build,
        usual: 2_000,
        files: |size| {
            let macros = repeat(size, |k| format!("#define MIX{k}(a) ((a) * {k} + data[{k}])"));
            in_kernel(&macros, repeat(size, |k| format!("x = MIX{k}(x);")))
        },
    },
    Shape { name: "files", command: Build, usual: 200, files: small_files },
    Shape { name: "check files", command: Check, usual: 500, files: small_files },
    Shape { name: "files over outputs", command: CompileAgain, usual: 200, files: small_files },
    Shape {
        name: "errors on a line",
        command: Refuse,
        usual: 1_000,
        files: |size| in_kernel("", (0..size).map(|k| format!("x += é{k}; ")).collect()),
    },
    Shape { name: "escaping arrays", command: Build, usual: 1_000, files: escaping_arrays },
    Shape { name: "check escaping arrays", command: Check, usual: 1_000, files: escaping_arrays },
    Shape {
        name: "check live variables",
        command: Check,
        usual: 3_000,
        // What is known of the last variable needs one iteration for each to reach the first.
        files: |size| {
            let declared = repeat(size + 1, |k| format!("uint v{k} = {k};"));
            let shifted = repeat(size, |k| format!("v{k} = v{};", k + 1));
            let used = repeat(size, |k| format!("x = x * 3 + v{k};"));
            let looped =
                format!("for (uint i = 0; i < data[1]; i++) {{ {shifted} v{size} = x + i; }}");
            in_kernel("", declared + &looped + &used)
        },
    },
    Shape {
        name: "check live pointers",
        command: Check,
        usual: 3_000,
        files: |size| {
            let declared = repeat(size + 1, |k| format!("global uint *p{k} = data + {k};"));
            let shifted = repeat(size, |k| format!("p{k} = p{};", k + 1));
            let looped = format!("for (uint i = 0; i < data[1]; i++) {{ {shifted} p{size} = 0; }}");
            in_kernel("", declared + &looped + "x += *p0;")
        },
    },
    Shape {
        name: "check barriers",
        command: Check,
        usual: 20_000,
        files: |size| {
            let exchange = |k| {
                format!(
                    "tile[id] = x; barrier(CLK_LOCAL_MEM_FENCE);
                    x += tile[(id + {k}) % 64]; barrier(CLK_LOCAL_MEM_FENCE);"
                )
            };
            let declared = "local uint tile[64]; uint id = get_local_id(0);".to_owned();
            in_kernel("", declared + &repeat(size / 2, exchange))
        },
    },
];

fn small_files(count: usize) -> Vec<String> {
    (0..count).map(|file| repeat(3, |k| kernel(3 * file + k))).collect()
}

/// Private arrays whose addresses are kept in a table, so that a pointer from it may be into any.
fn escaping_arrays(size: usize) -> Vec<String> {
    let arrays = repeat(size, |k| format!("uint a{k}[4]; a{k}[x & 3] = {k}; table[{k}] = a{k};"));
    let reads = repeat(size, |k| format!("x += table[(x + {k}) % {size}][x & 3];"));
    in_kernel("", format!("uint *table[{size}];\n{arrays}{reads}"))
}

fn kernel(k: usize) -> String {
    format!(
        "kernel void k{k}(global const float *in, global float *out, int n) {{
            int id = get_global_id(0);
            float sum = {k}.0f;
            for (int i = 0; i < n; i++) sum += in[id * n + i] * sqrt(in[i]);
            if (id < n) out[id] = sum;
        }}"
    )
}

fn in_kernel(before: &str, body: String) -> Vec<String> {
    vec![format!(
        "{before}kernel void k(global uint *data) {{ uint x = data[get_global_id(0)];\n{body}*data = x; }}"
    )]
}

pub(super) fn run(options: &Options) -> Result<()> {
    let querk = options.querk.prepare()?;
    memory::install_meter()?;
    println!("{:22}   size       ms     MB     size       ms     MB   time memory", "");
    for shape in SHAPES.iter().filter(|it| it.name.contains(options.selection.filter())) {
        print!("{:22}", shape.name);
        let mut samples = Vec::new();
        for size in [shape.usual, FACTOR * shape.usual] {
            let sample = sample(&querk, shape.command, &(shape.files)(size), options.runs)?;
            print!("{size:7}{:9.1}{:7.1}  ", sample.cpu_micros / 1e3, sample.peak_megabytes);
            samples.push(sample);
        }
        let growth = |figure: fn(&Sample) -> f64| figure(&samples[1]) / figure(&samples[0]);
        println!("{:5.1}{:7.1}", growth(|it| it.cpu_micros), growth(|it| it.peak_megabytes));
    }
    Ok(())
}

fn sample(querk: &Querk, subcommand: Subcommand, files: &[String], runs: u32) -> Result<Sample> {
    let project = tempfile::tempdir()?;
    for (number, text) in files.iter().enumerate() {
        fs::write(project.path().join(format!("{number}.cl")), text)?;
    }
    let mut command = Command::new(querk.path());
    match subcommand {
        Build => command.args(["build", "--jobs=1"]),
        Check | Refuse => command.args(["check", "--jobs=1", "."]),
        CompileAgain => command.arg("compile").args((0..files.len()).map(|it| format!("{it}.cl"))),
    };
    if subcommand == CompileAgain {
        measure(&mut command, project.path())?;
    }
    let cold = |_| {
        let sample = measure(&mut command, project.path())?;
        ensure!(sample.succeeded == (subcommand != Refuse), "querk gave the wrong verdict");
        if subcommand == Build {
            fs::remove_dir_all(project.path().join("querk-out"))?;
        }
        Ok(sample)
    };
    let sample = median((0..runs).map(cold).collect::<Result<_>>()?);
    Ok(Sample { peak_megabytes: memory::peak_megabytes(&command)?, ..sample })
}
