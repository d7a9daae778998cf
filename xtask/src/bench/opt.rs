//! `cargo xtask bench --opt`: `querk opt` beside `spirv-opt`, on the shaders and as code grows.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use querk_interface::binary::bytes_from_words;
use querk_testkit::{SourceLine, source_lines};

use super::memory::{self, peak_megabytes};
use super::shapes::SHAPES;
use super::{Options, Sample, geometric_mean, measure, median};
use crate::modules::{self, code_size};
use crate::querk::{self, Querk};

/// The numbers of instructions between which growth is measured.
const SIZES: [usize; 2] = [10_000, 100_000];

struct Bench<'a> {
    options: &'a Options,
    querk: Querk,
    level: String,
    output: PathBuf,
}

/// What one optimiser made of one module.
#[derive(Clone, Copy)]
struct Outcome {
    sample: Sample,
    instructions: usize,
}

type Figure = fn(Outcome) -> f64;

const FIGURES: [(&str, Figure); 3] = [
    ("instructions in functions", |it| it.instructions as f64),
    ("CPU time", |it| it.sample.cpu_micros),
    ("peak memory", |it| it.sample.peak_megabytes),
];

pub(super) fn run(options: &Options) -> Result<()> {
    if !options.no_peer {
        let found = Command::new("spirv-opt").arg("--version").output();
        let found = found.context("cannot run spirv-opt: put it on PATH, or pass --no-peer")?;
        println!(
            "peer: {}",
            String::from_utf8_lossy(&[found.stdout, found.stderr].concat()).trim()
        );
    }
    memory::install_meter()?;
    let scratch = tempfile::tempdir()?;
    let bench = Bench {
        options,
        querk: options.querk.prepare()?,
        level: options.selection.level_flag(),
        output: scratch.path().join("out.spv"),
    };
    if options.opt {
        bench.shaders()?;
    }
    if options.growth {
        bench.growth(&scratch.path().join("in.spv"))?;
    }
    Ok(())
}

impl Bench<'_> {
    fn shaders(&self) -> Result<()> {
        let debug_flag = self.options.lines.as_ref().map(|flag| format!("-{flag}"));
        let inputs = modules::shaders_with(
            self.options.selection.filter(),
            debug_flag.as_deref().as_slice(),
        )?;
        let width = inputs.iter().map(|input| input.name.len()).max().unwrap_or_default();
        let heading = "    insts        µs     MB";
        let peer_heading = if self.options.no_peer { "" } else { heading };
        println!("\n{:width$}{heading}{peer_heading}", "shader; querk, then its peer");
        let (mut pairs, mut failed) = (Vec::new(), 0);
        let (mut shared_lines, mut peer_lines) = (0, 0);
        for input in &inputs {
            let module =
                input.module().with_context(|| format!("cannot compile {}", input.name))?;
            let own = self.own(module)?;
            let own_lines = self.lines_of_output(own)?;
            let peer = self.peer(module, &input.environment, self.options.runs)?;
            println!(
                "{:width$}{}{}",
                input.name,
                columns(own),
                peer.map(columns).unwrap_or_default()
            );
            failed += usize::from(!own.sample.succeeded);
            let peer = peer.filter(|peer| peer.sample.succeeded && own.sample.succeeded);
            if let Some(peer) = peer {
                let lines = self.lines_of_output(peer)?;
                shared_lines += lines.intersection(&own_lines).count();
                peer_lines += lines.len();
            }
            pairs.extend(peer.map(|peer| (&input.name, own, peer)));
        }

        println!();
        for (title, figure) in FIGURES {
            let ratios = pairs.iter().map(|&(name, own, peer)| (figure(own) / figure(peer), name));
            let mean = geometric_mean(ratios.clone().map(|(ratio, _)| ratio));
            let worst = ratios.max_by(|a, b| a.0.total_cmp(&b.0));
            if let Some(((mean, count), (worst, name))) = mean.zip(worst) {
                println!(
                    "{title}, querk's over spirv-opt's: geometric mean of {count} shaders \
                     {mean:.3}, worst {worst:.3} ({name})"
                );
            }
        }
        if peer_lines > 0 {
            let share = 100.0 * shared_lines as f64 / peer_lines as f64;
            println!(
                "of the {peer_lines} source lines that spirv-opt keeps, querk keeps {share:.1}%"
            );
        }
        ensure!(failed == 0, "querk failed on {failed} shaders, which the summary leaves out");
        Ok(())
    }

    fn lines_of_output(&self, latest: Outcome) -> Result<BTreeSet<SourceLine>> {
        match latest.sample.succeeded {
            true => source_lines(&querk::read_module(&self.output)?),
            false => Ok(BTreeSet::new()),
        }
    }

    fn growth(&self, input: &Path) -> Result<()> {
        let heading = "    insts        µs     MB";
        let peer_heading = if self.options.no_peer { "" } else { heading };
        println!("\n{:16}    input{heading}{peer_heading}", "querk, then peer");
        for shape in SHAPES.iter().filter(|it| it.name.contains(self.options.selection.filter())) {
            let mut times = Vec::new();
            for size in SIZES {
                let words = shape.module(size)?;
                fs::write(input, bytes_from_words(&words))?;
                let (size, own) = (code_size(&words)?, self.own(input)?);
                // The peer can take the whole time limit, so it runs once.
                let peer = self.peer(input, "vulkan1.1", 1)?.map(columns).unwrap_or_default();
                println!("{:16}{size:9}{}{peer}", shape.name, columns(own));
                ensure!(own.sample.succeeded, "querk failed or was stopped on {}", shape.name);
                times.push((size as f64, own.sample.cpu_micros));
            }
            let (code, time) = (times[1].0 / times[0].0, times[1].1 / times[0].1);
            println!("{:16}{code:.1} times the code takes querk {time:.1} times as long", "");
        }
        Ok(())
    }

    fn own(&self, module: &Path) -> Result<Outcome> {
        self.outcome(self.querk.opt(&self.level, module, &self.output), self.options.runs)
    }

    fn peer(&self, module: &Path, environment: &str, runs: u32) -> Result<Option<Outcome>> {
        let mut command = Command::new("spirv-opt");
        command.arg(format!("--target-env={environment}"));
        command.arg(if self.level == "-Os" { "-Os" } else { "-O" });
        command.arg(module).arg("-o").arg(&self.output);
        (!self.options.no_peer).then(|| self.outcome(command, runs)).transpose()
    }

    fn outcome(&self, mut command: Command, runs: u32) -> Result<Outcome> {
        let samples = (0..runs).map(|_| measure(&mut command, Path::new(".")));
        let sample = median(samples.collect::<Result<_>>()?);
        if !sample.succeeded {
            return Ok(Outcome { sample, instructions: 0 });
        }
        Ok(Outcome {
            sample: Sample { peak_megabytes: peak_megabytes(&command)?, ..sample },
            instructions: code_size(&querk::read_module(&self.output)?)?,
        })
    }
}

fn columns(Outcome { sample, instructions }: Outcome) -> String {
    let instructions =
        if sample.succeeded { instructions.to_string() } else { "failed".to_owned() };
    format!("{instructions:>9}{:10.0}{:7.1}", sample.cpu_micros, sample.peak_megabytes)
}
