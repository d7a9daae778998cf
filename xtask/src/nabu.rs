//! `cargo xtask nabu`: the CUDA kernels of nabu, a tomography package, as a test of HIP.

pub(crate) mod rotation;
mod speed;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use querk_testkit::{OPENCL_FLAG, VULKAN_FLAG, validate};

use crate::corpus::{Failure, check_kernel_count, create_pipelines_in_child, print_failures};
use crate::packages;
use crate::querk::{self, Querk, Target};
use crate::units::table_rows;

const TARGETS: [&str; 2] = [VULKAN_FLAG, OPENCL_FLAG];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only the files whose name contains this
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    #[command(flatten)]
    querk: querk::Choice,
    /// What reads the source
    #[arg(long, default_value = "native", value_parser = ["native", "clang"])]
    frontend: String,
    /// Leave out the comparison with clang's CPU time
    #[arg(long)]
    no_bench: bool,
    /// The number of timed runs on each file, of which the median counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

/// A file with one set of defines.
struct Variant {
    file: &'static str,
    kernels: usize,
    defines: Vec<&'static str>,
}

impl Variant {
    fn parse(row: &[&'static str]) -> Result<Self> {
        let (file, kernels, defines) = match *row {
            [file, kernels] => (file, kernels, ""),
            [file, kernels, defines] => (file, kernels, defines),
            _ => bail!("expected 2 or 3 columns"),
        };
        Ok(Self { file, kernels: kernels.parse()?, defines: defines.split_whitespace().collect() })
    }

    fn name(&self) -> String {
        [&[self.file][..], &self.defines].concat().join(" ")
    }
}

struct Compiler<'a> {
    querk: Querk,
    frontend: &'a str,
    sources: &'a Path,
    output: &'a Path,
}

impl Compiler<'_> {
    fn command(&self, variant: &Variant, target: &str) -> Command {
        let mut command = self.querk.compile(&variant.defines, variant.file.as_ref(), self.output);
        command.args([target, "-w", "--frontend", self.frontend]).current_dir(self.sources);
        command
    }

    fn check(&self, variant: &Variant, target: &str) -> Result<(), Failure> {
        let fail = |verdict| move |error| Failure { verdict, error };
        querk::finish(&mut self.command(variant, target)).map_err(fail("error"))?;
        let words = querk::read_module(self.output).map_err(fail("error"))?;
        validate(&words).map_err(fail("invalid"))?;
        check_kernel_count(&words, variant.kernels).map_err(fail("kernels"))?;
        create_pipelines_in_child(self.output).map_err(fail("pipeline"))?;
        if variant.file == rotation::FILE {
            rotation::check_in_child(self.output).map_err(fail("wrong"))?;
        }
        Ok(())
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut variants = variants()?;
    variants.retain(|variant| variant.file.contains(&options.filter));
    ensure!(!variants.is_empty(), "no file matches");
    Target::Opencl.prepare_driver()?;
    let scratch = tempfile::tempdir()?;
    let compiler = Compiler {
        sources: &packages::fetch_package("nabu")?,
        querk: options.querk.prepare()?,
        frontend: &options.frontend,
        output: &scratch.path().join("out.spv"),
    };

    println!("{:10}{:10}file", "vulkan", "opencl");
    let mut failures = Vec::new();
    for variant in &variants {
        for target in TARGETS {
            let failure = compiler.check(variant, target).err();
            print!("{:10}", failure.as_ref().map_or("ok", |failure| failure.verdict));
            failures.extend(failure.map(|it| (format!("{} {target}", variant.name()), it)));
        }
        println!("{}", variant.name());
    }
    print_failures(&mut failures);
    let total = variants.len() * TARGETS.len();
    println!("\nquerk: {} of {total} ok.", total - failures.len());
    ensure!(failures.is_empty(), "{} of {total} modules failed", failures.len());

    if options.no_bench {
        return Ok(());
    }
    variants.dedup_by_key(|variant| variant.file);
    speed::compare(&compiler, &variants, options.runs)
}

fn variants() -> Result<Vec<Variant>> {
    let parse = |row: Vec<_>| {
        Variant::parse(&row).with_context(|| format!("nabu.tsv has a malformed row: {row:?}"))
    };
    table_rows("nabu.tsv").map(parse).collect()
}
