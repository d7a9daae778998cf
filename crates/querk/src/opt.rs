//! `querk opt`, also when querk is called through a link named `spirv-opt`.

mod arguments;
mod flags;
mod plan;

use std::cell::RefCell;
use std::fmt::Display;
use std::path::Path;
use std::time::Instant;

use querk_ir::Function;
use querk_opt::{Observer, OptimizationLevel, Pass, Schedule};
use querk_spirv::binary::{Header, bytes_from_words, words_from_bytes};
use querk_spirv::{Edit, Edited, Optimized, OptimizerSettings};

pub(crate) use self::arguments::{OptArgs, expand};
use self::plan::{Plan, Step};
use crate::Failure;
use crate::output::{read_input, report, write_output};
use crate::timing::Times;

pub(crate) fn opt(args: &OptArgs, flags: &[String]) -> Result<(), Failure> {
    let mut plan = Plan::of(args, flags)?;
    let mut module = Module::read(&args.input)?;
    if args.as_spirv_opt && querk_spirv::is_from_hlsl(&module.words) {
        plan.tidy_hlsl_at_a_level(args);
    }
    let steps = plan.steps();
    let version = module.header()?.version;
    if let Some(newest) = args.target_env.filter(|&newest| version > newest) {
        return Err(module.failure(format!(
            "the module is SPIR-V {version}, but the target environment ends at {newest}"
        )));
    }
    let mut times = Times::default();
    for step in &steps {
        if args.print_all {
            module.print(&format!("before {}", step.name()))?;
        }
        run(step, &mut module, args, &mut times)?;
        module.after = Some(step.name());
        if args.validate_after_all {
            module.check()?;
        }
    }
    if steps.is_empty() {
        module.check()?;
    }
    if args.print_all {
        module.print("after the last step")?;
    }
    let bound = module.header()?.bound;
    if let Some(most) = args.max_id_bound.filter(|&most| bound > most) {
        return Err(module.failure(format!("its bound on ids is {bound}, which is over {most}")));
    }
    write_output(&args.output, &bytes_from_words(&module.words))?;
    if args.time {
        times.report();
    }
    Ok(())
}

fn run(step: &Step, module: &mut Module, args: &OptArgs, times: &mut Times) -> Result<(), Failure> {
    let start = Instant::now();
    let schedule = match step {
        Step::Optimize(schedule) => schedule.clone(),
        Step::Edit(flag, edit) => {
            module.edit(flag, edit)?;
            times.add(flag, start.elapsed());
            return Ok(());
        }
    };
    let of_passes = RefCell::new(Times::default());
    let observe = |pass: Pass, function: &Function, time| {
        of_passes.borrow_mut().add(pass.name(), time);
        if args.print_after.contains(&pass) {
            report(&format!("; after {}\n{function}", pass.name()));
        }
        if args.validate_after_all {
            querk_opt::assert_valid(pass.name(), function);
        }
    };
    let is_observed = args.time || args.validate_after_all || !args.print_after.is_empty();
    let optimized = module.optimized(schedule, is_observed.then_some(&observe))?;
    times.add("read", optimized.reading_time);
    times.extend(of_passes.take());
    times.add("write", optimized.writing_time);
    module.words = optimized.words;
    Ok(())
}

pub(crate) fn optimize_file(path: &Path, level: OptimizationLevel) -> Result<Vec<u32>, Failure> {
    Ok(Module::read(path)?.optimized(Schedule::Level(level), None)?.words)
}

/// A module on its way through the steps, and the file to name in messages.
struct Module<'a> {
    path: &'a Path,
    words: Vec<u32>,
    /// The latest step. An offset in a message then counts the words that this left.
    after: Option<&'static str>,
}

impl<'a> Module<'a> {
    fn read(path: &'a Path) -> Result<Module<'a>, Failure> {
        let empty = Module { path, words: Vec::new(), after: None };
        let words = words_from_bytes(&read_input(path)?).map_err(|error| empty.failure(error))?;
        Ok(Module { words, ..empty })
    }

    fn failure(&self, message: impl Display) -> Failure {
        let after = self.after.map(|step| format!(", after {step}")).unwrap_or_default();
        Failure::Input(format!("{}{after}: {message}", self.path.display()))
    }

    fn warn(&self, message: &str) {
        report(&format!("warning: {}: {message}", self.path.display()));
    }

    fn header(&self) -> Result<Header, Failure> {
        Header::parse(&self.words).map_err(|error| self.failure(error))
    }

    fn check(&self) -> Result<(), Failure> {
        querk_spirv::check_layout(&self.words).map_err(|error| self.failure(error))
    }

    fn print(&self, when: &str) -> Result<(), Failure> {
        let text = querk_spirv::disassemble(&self.words).map_err(|error| self.failure(error))?;
        report(&format!("; {when}\n{text}"));
        Ok(())
    }

    fn edit(&mut self, flag: &str, edit: &Edit) -> Result<(), Failure> {
        match querk_spirv::edit(&self.words, edit).map_err(|error| self.failure(error))? {
            Edited::Done(words) => self.words = words,
            Edited::Unknown { opcode } => self.warn(&format!(
                "a step of `--{flag}` is left out, since an instruction with opcode {opcode} is \
                 newer than querk"
            )),
            Edited::Refused(reason) => return Err(self.failure(reason)),
        }
        Ok(())
    }

    fn optimized(
        &self,
        schedule: Schedule,
        observer: Option<Observer<'_>>,
    ) -> Result<Optimized, Failure> {
        let optimized =
            querk_spirv::optimize(&self.words, &OptimizerSettings { schedule, observer });
        let optimized = optimized.map_err(|error| self.failure(error))?;
        optimized.warning.iter().for_each(|warning| self.warn(warning));
        Ok(optimized)
    }
}
