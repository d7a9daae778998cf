//! Puts what the flags ask for in order.
//!
//! What the passes can gain from comes before them, and what tidies up after them comes last,
//! wherever its flag stands. Within the first kind, the order of the flags holds.

use querk_base::Options;
use querk_opt::{OptimizationLevel, Pass, Schedule};
use querk_spirv::{Edit, Preserved};

use super::OptArgs;
use super::flags::Request;
use crate::Failure;

#[derive(PartialEq)]
pub(super) enum Step {
    /// With the flag that asked for it.
    Edit(&'static str, Edit),
    Optimize(Schedule),
}

impl Step {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Step::Edit(flag, _) => flag,
            Step::Optimize(_) => "the passes",
        }
    }

    fn rank(&self) -> u32 {
        match self {
            Step::Optimize(Schedule::Legalize) => 1,
            // The other passes may give a function several returns again.
            Step::Optimize(Schedule::Passes(passes)) if *passes == [Pass::MergeReturns] => 4,
            Step::Optimize(Schedule::Passes(_)) => 2,
            Step::Optimize(Schedule::Level(_)) => 3,
            Step::Edit(_, Edit::FlattenResourceArrays | Edit::MergeInterlocks) => 5,
            Step::Edit(_, Edit::TrimInterface | Edit::RemoveUnusedVariables(_)) => 6,
            Step::Edit(_, Edit::RemoveDuplicates) => 7,
            Step::Edit(_, Edit::TrimCapabilities) => 8,
            Step::Edit(_, Edit::CompactIds) => 9,
            Step::Edit(..) => 0,
        }
    }
}

pub(super) struct Plan(Vec<Step>);

impl Plan {
    /// `flags` are those that the compiler's table knows, of which only levels are allowed here.
    pub(super) fn of(args: &OptArgs, flags: &[String]) -> Result<Plan, Failure> {
        let level = level(flags)?;
        if level.is_some() && !args.passes.is_empty() {
            return Err(Failure::Usage("give a level or `--passes`, not both".to_owned()));
        }
        let (mut plan, mut passes) = (Plan(Vec::new()), args.passes.clone());
        for &(flag, ref request) in &args.requests.0 {
            match request {
                Request::Pass(Pass::MergeReturns) => {
                    plan.optimize(Schedule::Passes(vec![Pass::MergeReturns]))
                }
                Request::Pass(pass) => passes.push(*pass),
                Request::Edit(Edit::FreezeSpecConstants) => {
                    plan.edit(flag, Edit::FreezeSpecConstants);
                    plan.edit(flag, Edit::FoldSpecConstants);
                }
                Request::Edit(edit) => plan.edit(flag, edit.clone()),
                Request::RemoveUnusedVariables => {
                    plan.edit(flag, Edit::RemoveUnusedVariables(preserved(args)))
                }
                Request::Legalize => {
                    if !args.preserve_interface {
                        plan.edit(flag, Edit::TrimInterface);
                    }
                    plan.legalize(flag, preserved(args));
                }
                Request::Nothing => {}
                Request::Refused(reason) => {
                    return Err(Failure::Usage(format!("`--{flag}` is not supported: {reason}")));
                }
            }
        }
        if !passes.is_empty() {
            plan.optimize(Schedule::Passes(passes));
        }
        let has_chosen =
            args.as_spirv_opt || plan.0.iter().any(|step| matches!(step, Step::Optimize(_)));
        if let Some(level) = level.or((!has_chosen).then_some(OptimizationLevel::Speed)) {
            plan.optimize(Schedule::Level(level));
        }
        Ok(plan)
    }

    /// spirv-opt's levels remove unused inputs and bindings, and some HLSL modules are valid only then.
    pub(super) fn tidy_hlsl_at_a_level(&mut self, args: &OptArgs) {
        let is_level = |step: &Step| matches!(step, Step::Optimize(Schedule::Level(level)) if *level != OptimizationLevel::None);
        if self.0.iter().any(is_level) {
            self.legalize("legalize-hlsl", Preserved { outputs: true, ..preserved(args) });
        }
    }

    pub(super) fn steps(mut self) -> Vec<Step> {
        self.0.sort_by_key(Step::rank);
        self.0.dedup();
        self.0
    }

    fn optimize(&mut self, schedule: Schedule) {
        self.0.push(Step::Optimize(schedule));
    }

    fn edit(&mut self, flag: &'static str, edit: Edit) {
        self.0.push(Step::Edit(flag, edit));
    }

    fn legalize(&mut self, flag: &'static str, preserved: Preserved) {
        self.optimize(Schedule::Legalize);
        self.edit(flag, Edit::FlattenResourceArrays);
        self.edit(flag, Edit::MergeInterlocks);
        self.edit(flag, Edit::RemoveUnusedVariables(preserved));
    }
}

fn preserved(args: &OptArgs) -> Preserved {
    let stages = args.preserve_interface;
    Preserved { bindings: args.preserve_bindings, inputs: stages, outputs: stages }
}

/// The last of the flags, all of which must be levels.
fn level(flags: &[String]) -> Result<Option<OptimizationLevel>, Failure> {
    if let Some(flag) = flags.iter().find(|flag| !Options::LEVEL_FLAGS.has(flag)) {
        return Err(Failure::Usage(format!(
            "`opt` takes `-O`, `-Os`, `-O0` and `-Oconfig=FILE`, not `{flag}`"
        )));
    }
    let level = querk_queries::level_of(crate::options(flags)?.codegen.opt_level);
    Ok((!flags.is_empty()).then_some(level))
}
