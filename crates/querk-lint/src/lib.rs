//! Findings about one kernel: races, divergent barriers, bad accesses and performance hints.
//!
//! A finding is reported only with a *witness*: a launch, and the work-items that show the fault in
//! it. [`check`] looks for one in these steps:
//!
//! 1. `survey` finds the kernel's memory, its accesses, and which ids and inputs each depends on.
//! 2. `launch` guesses the sizes that the user has not given, and `inputs` chooses arguments and data.
//! 3. `slice` cuts the kernel down to what decides its addresses and barriers.
//! 4. `machine` runs that for whole work-groups, and logs each access to shared memory.
//! 5. `suspects` finds faults in the log, and `verdict` drops those that other arguments would avoid.
//! 6. `witness` turns what is left into [`Finding`]s.
//!
//! [`prove`] is the other half: it shows, for two symbolic work-items, that no input has a race.
//!
//! A *site* is one access of one instruction, and a *class* is a set of objects that one pointer may
//! be into. Every budget counts steps and not time, so the findings are the same on any machine.
//!
//! Internal to querk: the API may change in any release.

mod finding;
mod hints;
mod influence;
mod inputs;
mod intervals;
mod launch;
mod loads;
mod machine;
mod objects;
mod pointer_fields;
mod proof;
mod reach;
mod search;
mod slice;
mod strides;
mod survey;
mod suspects;
mod verdict;
mod witness;

use std::sync::Arc;

use querk_ir::{Function, Global, Kernel, Symbol, Trace};
use rustc_hash::FxHashMap;

pub use finding::{
    Circumstances, Doubt, Element, Extent, Finding, Gap, Hint, Owner, Premise, Proof, Touch,
    TouchKind,
};
pub use launch::{Argument, CheckedLaunch, GivenLaunch};
pub use loads::keep_shared_loads;
pub use reach::Reach;

use crate::survey::Survey;

/// A kernel with its calls inlined and its private variables promoted, but not optimised.
#[derive(Debug, PartialEq, Eq)]
pub struct Checked {
    pub kernel: Kernel,
    pub function: Arc<Function>,
    pub globals: FxHashMap<Symbol, Arc<Global>>,
    /// What each callee that was not inlined can do.
    pub callees: FxHashMap<Symbol, Reach>,
    /// The size of a warp or a sub-group, if the kernel settles it.
    pub sub_group_size: Option<u32>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Report {
    /// The launch that the findings are about.
    pub launch: CheckedLaunch,
    pub findings: Vec<Finding>,
    pub hints: Vec<Hint>,
    /// Each access to local memory that met another work-item's, whether or not that did harm. It is
    /// set only if a group ran to its end, since a proof takes the other accesses never to meet.
    met_in_whole_run: Option<Vec<Trace>>,
    /// The size that was guessed first, if it gave a race and was given up for `launch`.
    races_at_likelier_size: Option<[u32; 3]>,
}

/// Looks for faults that a run can show.
pub fn check(checked: &Checked, given: &GivenLaunch) -> Report {
    let survey = Survey::of(checked, &given.arguments);
    let outcome = search::search(&survey, given);
    let mut hints = hints::of(&survey, &outcome.launch);
    hints.extend(outcome.bank_conflicts);
    let search::SearchOutcome {
        launch, findings, met_in_whole_run, races_at_likelier_size, ..
    } = outcome;
    Report { launch, findings, hints, met_in_whole_run, races_at_likelier_size }
}

/// Tries to prove that the kernel has no race in the launch of its report, with any arguments.
pub fn prove(checked: &Checked, report: &Report) -> Proof {
    proof::prove(checked, report)
}
