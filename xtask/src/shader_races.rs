//! `cargo xtask shader-races`: whether querk finds the races that deleting a barrier causes in the
//! corpus's compute shaders. A checked run on the interpreter is the judge.

mod launches;

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Context, Result, ensure};
use querk_base::{Code, Diagnostic, Span, Unit};
use querk_interface::binary;
use querk_interp::Fault;
use querk_ir::Space;
use querk_queries::Compiler;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use spirv::Op;

use crate::modules::{self, Input};
use crate::{querk, repository};

/// In percent of the confirmed races, and of the shaders.
const LEAST_FOUND: usize = 90;
const MOST_FALSE: usize = 2;

/// The compiler's queries and the interpreter recurse.
const STACK_BYTES: usize = 64 << 20;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only the shaders whose path contains this
    #[arg(value_name = "TEXT", default_value = "llama-cpp")]
    filter: String,
    /// The number of shaders to work on at once
    #[arg(short, long, default_value_t = 2)]
    jobs: usize,
}

struct Outcome {
    name: String,
    /// What `querk check` says of the untouched shader, and whether a run shows it too.
    findings: Vec<(String, bool)>,
    trials: Vec<Trial>,
}

/// The shader without one barrier.
struct Trial {
    /// The module's file, and the barrier's line.
    name: String,
    /// A launch that shows a race which the untouched shader does not have.
    confirmed_by: Option<String>,
    is_found: bool,
}

pub(crate) fn run(options: &Options) -> Result<()> {
    let inputs = modules::shaders_with(&options.filter, &["-g"])?;
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(options.jobs)
        .stack_size(STACK_BYTES)
        .build()?;
    let judge = |input: &Input| judge(input).with_context(|| input.name.clone());
    report(&pool.install(|| inputs.par_iter().map(judge).collect::<Result<Vec<_>>>())?)
}

fn judge(input: &Input) -> Result<Outcome> {
    let words = querk::read_module(input.module()?)?;
    let folder = repository().join("target/shader-races").join(&input.name);
    fs::create_dir_all(&folder)?;
    let db = Compiler::new();
    let open = |name: &str, words: &[u32]| -> Result<Subject<'_>> {
        fs::write(folder.join(name), binary::bytes_from_words(words))?;
        Subject::new(&db, db.unit(folder.join(name), &Default::default()))
    };
    let original = open("original.spv", &words)?;
    let runs: Vec<_> = (0..launches::COUNT).map(|_| std::cell::OnceCell::new()).collect();
    let run_of = |number: usize| runs[number].get_or_init(|| original.run(number));

    let mut trials = Vec::new();
    for (number, (line, mutant)) in (1..).zip(without_each_barrier(&words)?) {
        let file = format!("without-{number}.spv");
        let mutant = open(&file, &mutant)?;
        let mut sound = (0..launches::COUNT).filter(|&it| !run_of(it).misuses_shared_memory);
        let confirmed = sound.find(|&it| has_new_race(&mutant.run(it).found, &run_of(it).found));
        trials.push(Trial {
            name: format!("{}/{file} (line {line})", input.name),
            confirmed_by: confirmed.map(|it| run_of(it).launch.clone()),
            is_found: has_new_race(&mutant.found, &original.found),
        });
    }
    let finding = |it: &Finding| {
        let is_same = |other: &Finding| other.code == it.code && other.places == it.places;
        (
            it.text.clone(),
            (0..launches::COUNT).any(|number| run_of(number).found.iter().any(is_same)),
        )
    };
    Ok(Outcome {
        name: input.name.clone(),
        findings: original.found.iter().map(finding).collect(),
        trials,
    })
}

/// Each with the line of its barrier, in whichever file that is.
fn without_each_barrier(words: &[u32]) -> Result<Vec<(u32, Vec<u32>)>> {
    let (mut mutants, mut line) = (Vec::new(), 0);
    for instruction in binary::instructions(words)? {
        let instruction = instruction?;
        let (start, end) =
            (instruction.offset, instruction.offset + 1 + instruction.operands.len());
        match (instruction.op(), instruction.operands) {
            (Some(Op::Line), &[_, number, _]) => line = number,
            (Some(Op::ControlBarrier), _) => {
                mutants.push((line, [&words[..start], &words[end..]].concat()))
            }
            _ => {}
        }
    }
    Ok(mutants)
}

struct Finding {
    code: Code,
    /// The files and lines that it marks, but for those of calls.
    places: BTreeSet<String>,
    text: String,
}

fn has_new_race(mutated: &[Finding], original: &[Finding]) -> bool {
    let is_old =
        |new: &Finding| original.iter().any(|it| it.code == new.code && it.places == new.places);
    mutated.iter().any(|it| it.code == Code::DataRace && !is_old(it))
}

struct Subject<'db> {
    db: &'db Compiler,
    unit: Unit,
    /// By `querk check`.
    found: Vec<Finding>,
}

struct Run {
    launch: String,
    found: Vec<Finding>,
    /// Then the launch is not one that the shader is written for.
    misuses_shared_memory: bool,
}

impl<'db> Subject<'db> {
    fn new(db: &'db Compiler, unit: Unit) -> Result<Subject<'db>> {
        let diagnostics = db.check(unit);
        let refusal = diagnostics.iter().find(|it| it.is_error() || it.code == Code::Unsupported);
        ensure!(refusal.is_none(), "{}", refusal.map_or("", |it| &it.message));
        Ok(Subject { db, unit, found: diagnostics.iter().map(|it| finding(db, it)).collect() })
    }

    fn run(&self, number: usize) -> Run {
        let (db, units) = (self.db, [self.unit]);
        let shader = db.shaders(self.unit).output.expect("it has been checked")[0];
        let kernel =
            db.source_kernel(&units, &shader.kernel.name).output.expect("it has been checked");
        let (launch, run) = launches::run(shader, &kernel, number);
        let misuses_shared_memory = run.faults.iter().any(|fault| match fault {
            Fault::Race(race) => race.element.space == Space::Local,
            Fault::Access { element, .. } => {
                element.as_ref().is_some_and(|it| it.space == Space::Local)
            }
            Fault::Divergence { .. } => true,
            Fault::Undefined { .. } => false,
        });
        let found = db.describe_run(&units, &shader.kernel.name, &run);
        Run {
            launch,
            found: found.iter().map(|it| finding(db, it)).collect(),
            misuses_shared_memory,
        }
    }
}

fn finding(db: &Compiler, diagnostic: &Diagnostic) -> Finding {
    let place = |Span { file, range }: Span| {
        format!(
            "{}:{}",
            file.path(db.base()).display(),
            file.line_column(db.base(), range.start()).line
        )
    };
    let own = place(diagnostic.location.span);
    let other = diagnostic.related.iter().find(|it| it.label.starts_with("work-item"));
    Finding {
        code: diagnostic.code,
        text: format!("{own}: {}: {}", diagnostic.code, diagnostic.message),
        places: other.map(|it| place(it.span)).into_iter().chain([own]).collect(),
    }
}

fn report(outcomes: &[Outcome]) -> Result<()> {
    let trials = || outcomes.iter().flat_map(|it| &it.trials);
    for Trial { name, confirmed_by, is_found } in trials() {
        match (confirmed_by, is_found) {
            (Some(launch), false) => println!("missed: {name}, which races with {launch}"),
            (None, true) => println!("found, but not confirmed: {name}"),
            (None, false) => println!("neither found nor confirmed: {name}"),
            (Some(_), true) => {}
        }
    }
    for Outcome { name, findings, .. } in outcomes {
        for (text, is_confirmed) in findings {
            println!(
                "untouched, {}: {name}: {text}",
                if *is_confirmed { "confirmed" } else { "not confirmed" }
            );
        }
    }
    let confirmed = || trials().filter(|it| it.confirmed_by.is_some());
    let (races, found) = (confirmed().count(), confirmed().filter(|it| it.is_found).count());
    let with_findings = outcomes.iter().filter(|it| !it.findings.is_empty()).count();
    let doubtful =
        outcomes.iter().filter(|it| it.findings.iter().any(|finding| !finding.1)).count();
    let shaders = outcomes.len();
    println!(
        "\n{} barriers deleted. A run confirms a race for {races}, and querk finds {found} of those.",
        trials().count()
    );
    println!(
        "{with_findings} of {shaders} untouched shaders have a finding, and {doubtful} one that no run confirms."
    );
    println!("The modules are in {}.", repository().join("target/shader-races").display());
    ensure!(100 * found >= LEAST_FOUND * races, "fewer than {LEAST_FOUND}% of the races are found");
    ensure!(
        100 * doubtful <= MOST_FALSE * shaders,
        "more than {MOST_FALSE}% of the shaders have an unconfirmed finding"
    );
    Ok(())
}
