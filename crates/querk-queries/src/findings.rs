//! Races, divergent barriers and bad accesses, for each kernel.
//!
//! ```text
//! per function:  lowered ─ promoted, reach
//! per kernel:    checked, known_launches ─ report ─ proof
//! ```
//!
//! None of these reads an optimisation flag, or holds a position.

mod allowed;
pub(crate) mod interpreted;
mod launches;
mod names;
pub(crate) mod observed;
mod phrases;
mod promotion;
mod shader_names;
mod shaders;
mod verdict;
mod wording;

use std::sync::Arc;

use querk_base::{Code, Db, Diagnostic};
use querk_ir::{Definitions, Symbol};
use querk_lint::{Checked, Proof, Reach, Report};
use querk_lower::{FunctionKey, LinkedUnit, function_named, lowered};

use self::launches::{LaunchToCheck, known_launches};
use self::promotion::{Library, Promoted, promoted};
use self::wording::Wording;
use crate::call_graph::{call_graph, is_large};
use crate::fault;
use crate::kernels::{checked_kernels, declared_signature};

/// A callee that shares nothing is followed only for its indices, which is not worth much growth.
const SMALL_CALLEE: usize = 800;
const SMALL_GROWTH: usize = 3_000;
/// In a large kernel, most callees are arithmetic that decides no index.
const TINY_CALLEE: usize = 40;
const TINY_GROWTH: usize = 300;
/// Beyond this, not even a callee with a barrier is followed.
const MAX_GROWTH: usize = 20_000;

#[salsa::tracked(returns(copy))]
fn reach<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Reach {
    let unit = function.unit(db);
    Reach::of(&lowered(db, function).function, |callee| reach_of(db, unit, callee))
}

fn reach_of(db: &dyn Db, unit: LinkedUnit<'_>, name: &Symbol) -> Reach {
    let own = function_named(db, unit, name).filter(|callee| !callee.is_library(db));
    own.map_or(Reach::Private, |callee| reach(db, callee))
}

/// The kernel as the checks see it: promoted and inlined, but not optimised. It is needed again
/// only for other launch sizes or for a proof, so few are kept.
#[salsa::tracked(lru = 64)]
fn checked<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Checked {
    fault::during("checking", db, kernel, || {
        let unit = kernel.unit(db);
        let definitions = Promoted { db, unit, library: Library::WithoutMaths };
        let is_large = is_large(db, kernel);
        let function =
            querk_opt::flatten(
                promoted(db, kernel),
                &definitions,
                |callee, growth| match reach_of(db, unit, callee.name()) {
                    Reach::Shares => growth < MAX_GROWTH,
                    _ if is_large => callee.size() <= TINY_CALLEE && growth < TINY_GROWTH,
                    _ => callee.size() <= SMALL_CALLEE && growth < SMALL_GROWTH,
                },
            );
        let merged = querk_legalize::hip::merge_dynamic_shared(&function, &definitions, None);
        let function = merged.map_or(function, Arc::new);
        let global =
            |(_, name): (_, &Symbol)| Some((name.clone(), definitions.global(name)?.clone()));
        let signature = declared_signature(db, kernel);
        Checked {
            kernel: signature.clone(),
            sub_group_size: match unit.is_hip(db) {
                true => Some(unit.language(db).warp_size),
                false => signature.sub_group_size,
            },
            globals: function.globals().filter_map(global).collect(),
            callees: function.calls().map(|(_, it)| (it.clone(), reach_of(db, unit, it))).collect(),
            function,
        }
    })
}

/// One for each of the kernel's launches.
#[salsa::tracked(returns(deref))]
fn report<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Vec<Report> {
    fault::during("checking", db, kernel, || {
        let report = |launch: &LaunchToCheck| {
            let check = |checked: &Checked| querk_lint::check(checked, &launch.given);
            let mut report = check(checked(db, kernel));
            if let Some(shader) = querk_lower::shader_definition(db, kernel) {
                shaders::complete(&mut report, shader, checked(db, kernel), check);
            }
            report
        };
        known_launches(db, kernel).iter().map(report).collect()
    })
}

/// One for each report.
#[salsa::tracked(returns(deref))]
fn proof<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Vec<Proof> {
    fault::during("checking", db, kernel, || {
        report(db, kernel).iter().map(|it| querk_lint::prove(checked(db, kernel), it)).collect()
    })
}

/// The wanted kernels that can be checked. An error in one leaves the others.
fn sound_kernels<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    is_wanted: impl Fn(FunctionKey<'db>) -> bool,
) -> impl Iterator<Item = FunctionKey<'db>> {
    let kernels = checked_kernels(db, unit).map(|entry| entry.function);
    kernels.filter(move |&kernel| is_wanted(kernel) && call_graph(db, kernel).problems.is_empty())
}

/// The findings in the wanted kernels. The caller applies the levels that `querk.toml` sets.
pub(crate) fn diagnostics<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    is_wanted: impl Fn(FunctionKey<'db>) -> bool,
) -> Vec<Diagnostic> {
    let (options, mut diagnostics) = (unit.checks(db), Vec::<Diagnostic>::new());
    let wants_hints = options.shows_hints || !options.levels.is_empty();
    for kernel in sound_kernels(db, unit, is_wanted) {
        let mut own = Vec::new();
        for (at, (report, launch)) in
            report(db, kernel).iter().zip(known_launches(db, kernel)).enumerate()
        {
            let wording = Wording::new(db, kernel, &report.launch, launch.origin);
            own.extend(report.findings.iter().map(|it| wording.finding(it)));
            own.extend(
                report.hints.iter().filter(|_| wants_hints).filter_map(|it| wording.hint(it)),
            );
            if options.is_strict {
                own.extend(wording.verdict(&report.findings, || &proof(db, kernel)[at]));
            }
        }
        // Several kernels, launches or calls may reach one faulty line. A proof is for its own launch.
        for diagnostic in own.into_iter().filter(|it| !allowed::is_allowed(db, it)) {
            let is_same = |known: &Diagnostic| {
                (known.code, &known.location) == (diagnostic.code, &diagnostic.location)
                    && (known.code != Code::RaceFree || known.message == diagnostic.message)
            };
            if !diagnostics.iter().any(is_same) {
                diagnostics.push(diagnostic);
            }
        }
    }
    diagnostics
}

/// How long each kernel takes to check, once its functions are lowered.
pub(crate) fn times(db: &dyn Db, unit: LinkedUnit<'_>) -> Vec<(String, std::time::Duration)> {
    let time = |kernel| {
        let start = std::time::Instant::now();
        report(db, kernel);
        (declared_signature(db, kernel).name.to_string(), start.elapsed())
    };
    sound_kernels(db, unit, |_| true).map(time).collect()
}
