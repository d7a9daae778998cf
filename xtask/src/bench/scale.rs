//! `cargo xtask bench --scale`: how time and memory grow with ten times the source.

use std::fs;

use anyhow::{Result, ensure};

use super::shapes::repeat;
use super::{Options, Sample, measure, median, memory};
use crate::querk::Querk;

const FACTOR: usize = 10;

struct Shape {
    name: &'static str,
    /// The size of a large real project, in what the name says.
    usual: usize,
    /// The project's files, for a size.
    files: fn(usize) -> Vec<String>,
}

const SHAPES: [Shape; 7] = [
    Shape { name: "kernels", usual: 200, files: |size| vec![repeat(size, kernel)] },
    Shape {
        name: "statements",
        usual: 2_000,
        files: |size| {
            in_kernel("", repeat(size, |k| format!("x = x * 3 + data[{k}]; data[x & 1023] ^= x;")))
        },
    },
    Shape {
        name: "branches",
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
        usual: 2_000,
        files: |size| {
            let macros = repeat(size, |k| format!("#define MIX{k}(a) ((a) * {k} + data[{k}])"));
            in_kernel(&macros, repeat(size, |k| format!("x = MIX{k}(x);")))
        },
    },
    Shape {
        name: "files",
        usual: 200,
        files: |size| (0..size).map(|file| repeat(3, |k| kernel(3 * file + k))).collect(),
    },
];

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
    println!("{:12}   size       ms     MB     size       ms     MB   time memory", "");
    for shape in SHAPES.iter().filter(|it| it.name.contains(options.selection.filter())) {
        print!("{:12}", shape.name);
        let mut samples = Vec::new();
        for size in [shape.usual, FACTOR * shape.usual] {
            let sample = build(&querk, &(shape.files)(size), options.runs)?;
            print!("{size:7}{:9.1}{:7.1}  ", sample.cpu_micros / 1e3, sample.peak_megabytes);
            samples.push(sample);
        }
        let growth = |figure: fn(&Sample) -> f64| figure(&samples[1]) / figure(&samples[0]);
        println!("{:5.1}{:7.1}", growth(|it| it.cpu_micros), growth(|it| it.peak_megabytes));
    }
    Ok(())
}

fn build(querk: &Querk, files: &[String], runs: u32) -> Result<Sample> {
    let project = tempfile::tempdir()?;
    for (number, text) in files.iter().enumerate() {
        fs::write(project.path().join(format!("{number}.cl")), text)?;
    }
    let mut command = querk.subcommand("build");
    command.arg("--jobs=1");
    let cold = |_| {
        let sample = measure(&mut command, project.path())?;
        ensure!(sample.succeeded, "querk failed or was stopped");
        fs::remove_dir_all(project.path().join("querk-out"))?;
        Ok(sample)
    };
    let sample = median((0..runs).map(cold).collect::<Result<_>>()?);
    Ok(Sample { peak_megabytes: memory::peak_megabytes(&command)?, ..sample })
}
