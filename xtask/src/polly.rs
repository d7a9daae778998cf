//! `cargo xtask polly`: whether querk models every loop that Polly models.

mod llvm;
mod model;

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Context, Result, ensure};
use querk_testkit::{Benchmark, CLANG, benchmarks};
use xshell::Shell;

use self::llvm::{Form, Module, OPT};
use self::model::modelled_loops;
use crate::requirements::{Requirement, install_missing, runs};

const REQUIREMENTS: [Requirement; 2] = [
    Requirement {
        description: "clang 19",
        debian_packages: &[CLANG],
        is_met: |shell| runs(shell, CLANG),
    },
    Requirement {
        description: "LLVM 19's opt, with Polly",
        debian_packages: &["llvm-19"],
        is_met: |shell| runs(shell, OPT),
    },
];

/// The forms of clang's IR that both are given.
const FORMS: [Form; 2] = [Form::Canonical, Form::Optimized];

const COLUMNS: [&str; 6] =
    ["loops", "querk, source", "Polly, IR", "querk, IR", "Polly, -O2", "querk, -O2"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only benchmarks whose name contains this
    #[arg(value_name = "TEXT", default_value = "")]
    filter: String,
}

/// A place in a file. A loop is known by the place of its keyword in the OpenCL C source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    line: usize,
    column: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}

/// Which of a kernel's loops each tool models.
struct Comparison {
    kernel: String,
    loops: usize,
    querk_from_source: BTreeSet<Position>,
    /// One for each of [`FORMS`].
    from_ir: Vec<FromIr>,
}

struct FromIr {
    polly: BTreeSet<Position>,
    querk: BTreeSet<Position>,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let mut affine = benchmarks(&options.filter)?;
    affine.retain(|benchmark| benchmark.is_affine);
    ensure!(!affine.is_empty(), "no affine benchmark's name contains `{}`", options.filter);
    let shell = Shell::new()?;
    install_missing(&shell, &REQUIREMENTS)?;

    print_row("kernel", COLUMNS);
    let mut totals = [0; COLUMNS.len()];
    let mut misses = Vec::new();
    for benchmark in &affine {
        let comparisons = compare(&shell, benchmark);
        for comparison in comparisons.with_context(|| format!("in {}", benchmark.name))? {
            let counts = comparison.counts();
            print_row(&format!("{}/{}", benchmark.name, comparison.kernel), &counts);
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            let path = benchmark.path.display();
            misses.extend(comparison.misses().iter().map(|miss| format!("{path}:{miss}")));
        }
    }
    print_row("total", totals);
    ensure!(misses.is_empty(), "Polly models loops that querk does not:\n{}", misses.join("\n"));
    Ok(())
}

fn print_row(title: &str, cells: impl IntoIterator<Item: fmt::Display>) {
    let cells = cells.into_iter().zip(COLUMNS);
    let cells = cells.map(|(cell, heading)| format!("{cell:>0$}", heading.len()));
    println!("{title:<26}{}", cells.collect::<Vec<_>>().join("   "));
}

fn compare(shell: &Shell, benchmark: &Benchmark) -> Result<Vec<Comparison>> {
    let compile = |form| Module::compile(shell, &benchmark.source, form);
    let as_written = compile(Form::AsWritten)?;
    let modules = FORMS.into_iter().map(compile).collect::<Result<Vec<_>>>()?;
    let mut comparisons = Vec::new();
    for launch in &benchmark.launches {
        let kernel = launch.kernel.as_str();
        let from_ir = modules.iter().map(|module| {
            let function = module.function(shell, kernel)?;
            let in_ir = modelled_loops("kernel.ll", module.text(), kernel)?;
            let querk =
                in_ir.iter().map(|it| function.loop_entered_at(it.line)).collect::<Result<_>>()?;
            Ok(FromIr {
                polly: function.modelled_by_polly(&module.polly_report(shell, kernel)?)?,
                querk,
            })
        });
        comparisons.push(Comparison {
            kernel: kernel.to_owned(),
            loops: as_written.function(shell, kernel)?.loop_count(),
            querk_from_source: modelled_loops("kernel.cl", &benchmark.source, kernel)?,
            from_ir: from_ir.collect::<Result<_>>()?,
        });
    }
    Ok(comparisons)
}

impl Comparison {
    /// In the order of [`COLUMNS`].
    fn counts(&self) -> Vec<usize> {
        let from_ir = self.from_ir.iter().flat_map(|it| [it.polly.len(), it.querk.len()]);
        [self.loops, self.querk_from_source.len()].into_iter().chain(from_ir).collect()
    }

    fn misses(&self) -> Vec<String> {
        let mut misses = Vec::new();
        for (FromIr { polly, querk }, form) in self.from_ir.iter().zip(FORMS) {
            for (own, input) in [(&self.querk_from_source, "the source"), (querk, "that IR")] {
                misses.extend(polly.difference(own).map(|position| {
                    format!("{position}: Polly models it in {form}, but querk does not in {input}")
                }));
            }
        }
        misses
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn as_many_loops_are_not_the_same_loops() {
        let on_line = |line| BTreeSet::from([Position { line, column: 5 }]);
        let comparison = Comparison {
            kernel: "k".to_owned(),
            loops: 2,
            querk_from_source: on_line(3),
            from_ir: vec![FromIr { polly: on_line(3), querk: on_line(4) }],
        };
        assert_eq!(
            comparison.misses(),
            ["3:5: Polly models it in the canonical IR, but querk does not in that IR"]
        );
    }
}
