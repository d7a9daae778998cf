//! clang's IR for a source, its loops as LLVM finds them, and those that Polly models.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use querk_testkit::llvm_ir;
use xshell::{Shell, cmd};

use super::Position;

pub(super) const OPT: &str = "opt-19";

/// Polly's reports need the names of blocks, and line tables lead from a loop back to the source.
const CLANG_FLAGS: [&str; 3] = ["--target=spir", "-fno-discard-value-names", "-gline-tables-only"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// Before any pass.
    AsWritten,
    /// With variables in registers, and every loop still there.
    Canonical,
    Optimized,
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Form::AsWritten => "the IR before any pass",
            Form::Canonical => "the canonical IR",
            Form::Optimized => "the IR of -O2",
        })
    }
}

pub(super) struct Module(String);

pub(super) struct Function {
    blocks: Vec<Block>,
    /// A loop comes before those that it holds.
    loops: Vec<Loop>,
}

struct Block {
    name: String,
    /// In the module's text, from 1.
    lines: Range<usize>,
    successors: Vec<String>,
}

struct Loop {
    /// The header is first.
    blocks: Vec<String>,
    source: Position,
}

impl Module {
    pub(super) fn compile(shell: &Shell, source: &str, form: Form) -> Result<Module> {
        let level: &[&str] = match form {
            Form::AsWritten | Form::Canonical => &["-O1", "-Xclang", "-disable-llvm-passes"],
            Form::Optimized => &["-O2"],
        };
        let module = Module(llvm_ir(source, &[&CLANG_FLAGS, level].concat())?);
        if form != Form::Canonical {
            return Ok(module);
        }
        let passes = "-passes=mem2reg,instcombine,simplifycfg,loop-simplify";
        Ok(Module(module.opt(shell, &[passes, "-S"])?.0))
    }

    pub(super) fn text(&self) -> &str {
        &self.0
    }

    /// What opt prints on its standard output, and on its standard error.
    fn opt(&self, shell: &Shell, flags: &[&str]) -> Result<(String, String)> {
        let output = cmd!(shell, "{OPT} {flags...}").stdin(&self.0).ignore_status().output()?;
        let log = String::from_utf8(output.stderr)?;
        ensure!(output.status.success(), "{OPT} failed: {log}");
        Ok((String::from_utf8(output.stdout)?, log))
    }

    /// Polly's parts in one function, whether or not it would gain from them.
    pub(super) fn polly_report(&self, shell: &Shell, name: &str) -> Result<String> {
        let flags = [
            "-polly-process-unprofitable",
            "-polly-use-llvm-names",
            "-polly-stmt-granularity=bb",
            &format!("-polly-only-func=^{name}$"),
            "-polly-print-scops",
            "-disable-output",
        ];
        let (report, _) = self.opt(shell, &flags)?;
        // It lists the regions that it refuses too.
        ensure!(report.contains(&format!("in function '{name}'")), "Polly did not see `{name}`");
        Ok(report)
    }

    pub(super) fn function(&self, shell: &Shell, name: &str) -> Result<Function> {
        let blocks = self.blocks(name)?;
        let (_, report) = self.opt(shell, &["-passes=print<loops>", "-disable-output"])?;
        let (_, report) = report
            .split_once(&format!("Loop info for function '{name}':\n"))
            .with_context(|| format!("{OPT} does not list the loops of `{name}`"))?;

        // Each line is like `Loop at depth 1 containing: %a<header><exiting>,%b<latch>`.
        let lists = report.lines().map_while(|line| Some(line.split_once("containing: ")?.1));
        let loops = lists.map(|list| {
            let latch = list.split(',').find(|it| it.contains("<latch>")).map(block_name);
            let latch = blocks.iter().find(|block| Some(block.name.as_str()) == latch);
            let source = latch.and_then(|latch| self.loop_position(latch));
            Ok(Loop {
                blocks: list.split(',').map(|it| block_name(it).to_owned()).collect(),
                source: source.with_context(|| format!("the loop {list} has no source line"))?,
            })
        });
        Ok(Function { loops: loops.collect::<Result<_>>()?, blocks })
    }

    fn blocks(&self, function: &str) -> Result<Vec<Block>> {
        let signature = format!(" @{function}(");
        let mut lines = self.0.lines().zip(1..);
        lines
            .find(|(line, _)| line.starts_with("define ") && line.contains(&signature))
            .with_context(|| format!("clang defines no `{function}`"))?;
        let mut blocks: Vec<Block> = Vec::new();
        for (line, number) in lines.take_while(|(line, _)| *line != "}") {
            if let Some((name, _)) = line.split_once(':').filter(|_| !line.starts_with(' ')) {
                blocks.push(Block {
                    name: name.to_owned(),
                    lines: number..number,
                    successors: Vec::new(),
                });
            }
            let block = blocks.last_mut().context("the first block has no name")?;
            block.lines.end = number + 1;
            let targets = line.split("label %").skip(1).filter_map(|it| it.split(',').next());
            block.successors.extend(targets.map(str::to_owned));
        }
        Ok(blocks)
    }

    /// A latch's branch names a node whose second operand is where the loop starts.
    fn loop_position(&self, latch: &Block) -> Option<Position> {
        let node =
            |id: &str| self.0.lines().find_map(|it| it.strip_prefix(id)?.strip_prefix(" = "));
        let mut lines = self.0.lines().skip(latch.lines.start - 1).take(latch.lines.len());
        let id = lines.find_map(|line| field(line, "!llvm.loop "))?;
        let start = node(field(node(id)?, ", ")?)?;
        let number = |key| field(start, key)?.parse().ok();
        Some(Position { line: number("line: ")?, column: number("column: ")? })
    }
}

/// The text after `key`, up to the end of that item of a list.
fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_once(key)?.1.split([',', ')', '}']).next()
}

/// `a` for `%a<header><exiting>`.
fn block_name(entry: &str) -> &str {
    entry.split_once('<').map_or(entry, |(name, _)| name).trim_start_matches('%')
}

impl Function {
    pub(super) fn loop_count(&self) -> usize {
        self.loops.len()
    }

    /// Innermost first.
    fn loops_around(&self, block: &Block) -> impl Iterator<Item = Position> {
        self.loops.iter().rev().filter(|it| it.blocks.contains(&block.name)).map(|it| it.source)
    }

    /// The loop that the branch on this line of the module enters, which is where querk places it.
    pub(super) fn loop_entered_at(&self, line: usize) -> Result<Position> {
        let block = self.blocks.iter().find(|block| block.lines.contains(&line));
        let block = block.with_context(|| format!("line {line} of the IR is in no block"))?;
        let is_entered = |it: &&Loop| {
            !it.blocks.contains(&block.name) && block.successors.contains(&it.blocks[0])
        };
        match self.loops.iter().filter(is_entered).collect::<Vec<_>>()[..] {
            [entered] => Ok(entered.source),
            _ => bail!("line {line} of the IR does not lead into exactly one loop"),
        }
    }

    /// A statement is named after its block, and has a dimension for each loop of its part that
    /// is around it: `{ Stmt_for_body[i0, i1] : ... }`.
    pub(super) fn modelled_by_polly(&self, report: &str) -> Result<BTreeSet<Position>> {
        let mut modelled = BTreeSet::new();
        for domain in report.split("Domain :=").skip(1) {
            let instance = domain.split_once("Stmt_").and_then(|(_, rest)| rest.split_once(']'));
            let instance = instance.and_then(|(instance, _)| instance.split_once('['));
            let (name, dimensions) = instance.context("a domain of Polly's has no statement")?;
            // Blocks under a branch on data are one statement, named after the first and the next.
            let name = name.split_once("__TO__").map_or(name, |(first, _)| first);
            let block = self.blocks.iter().find(|block| block.name.replace('.', "_") == name);
            let block = block.with_context(|| format!("Polly's `Stmt_{name}` has no block"))?;
            modelled
                .extend(self.loops_around(block).take(dimensions.split_terminator(',').count()));
        }
        Ok(modelled)
    }
}
