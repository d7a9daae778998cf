//! Decides which runs to make, and keeps the faults that stand up to all of them.

use std::cell::OnceCell;

use querk_ir::{Op, Space, Trace, WorkItem};
use querk_poly::sets::Fuel;

use crate::influence::{InputSet, Traits};
use crate::inputs::{Choice, Roles, Scenario};
use crate::launch::{self, CheckedLaunch, GivenLaunch};
use crate::machine::{self, Log, Setup};
use crate::slice::{Goal, Slice};
use crate::survey::Survey;
use crate::verdict::{Fault, Judge, Run};
use crate::witness::Witness;
use crate::{Finding, Hint, TouchKind, proof, suspects};

/// For one run, in steps of about one operation for one work-item. That is a few milliseconds.
/// This and the next are multiplied by [`CheckedLaunch::effort`].
const RUN_FUEL: usize = 1_000_000;
/// For all of a kernel's runs, so that even the hardest kernel does not hold up the editor.
const KERNEL_FUEL: usize = 8_000_000;
/// Later findings of one kernel mostly follow from the first few.
const MAX_FINDINGS: usize = 8;
/// Each read of unwritten memory takes two more runs to confirm, so only this many are tried.
const MAX_UNWRITTEN_READS: usize = 3;
/// A large float and its negative, which as integers are also large and of both signs.
const GARBAGE: [u32; 2] = [0x7149_f2ca, 0xf149_f2cb];

pub(crate) struct SearchOutcome {
    pub(crate) launch: CheckedLaunch,
    pub(crate) findings: Vec<Finding>,
    pub(crate) bank_conflicts: Vec<Hint>,
    /// This and the next are explained in [`crate::Report`].
    pub(crate) met_in_whole_run: Option<Vec<Trace>>,
    pub(crate) races_at_likelier_size: Option<[u32; 3]>,
}

/// What one launch showed.
struct LaunchTrial {
    outcome: SearchOutcome,
    /// The sites of its findings.
    blamed: Vec<usize>,
    /// For each site: some run got to it.
    is_reached: Vec<bool>,
    /// Part of its group misses a barrier because of a test of local ids alone.
    parts_by_local_id: bool,
    /// It reads local memory that nothing has written, or may. That need not reach the output.
    reads_unwritten: bool,
}

fn is_race(finding: &Finding) -> bool {
    matches!(finding, Finding::Race { .. })
}

impl LaunchTrial {
    fn improves_on(&self, other: &LaunchTrial) -> bool {
        let (own, others) = (&self.outcome.findings, &other.outcome.findings);
        // A group that is too small may lose a race, and leave part of an array unwritten instead.
        let trades_races = others.iter().all(is_race)
            && (!own.iter().all(is_race) || self.reads_unwritten && !other.reads_unwritten);
        own.len() < others.len()
            && !trades_races
            && other.blamed.iter().all(|&site| self.is_reached[site])
    }
}

pub(crate) fn search(survey: &Survey<'_>, given: &GivenLaunch) -> SearchOutcome {
    let mut launches = launch::candidates(survey, given).into_iter();
    let first = launches.next().expect("there is always a launch");
    let slice = Slice::of(survey, Goal::Addresses);
    if !first.can_be_run() || !survey.must_stay_together && !slice.is_watched.contains(&true) {
        return SearchOutcome {
            launch: first,
            findings: Vec::new(),
            bank_conflicts: Vec::new(),
            met_in_whole_run: None,
            races_at_likelier_size: None,
        };
    }
    let roles = Roles::of(survey);
    let mut search = Search {
        survey,
        roles: &roles,
        slice: &slice,
        full_slice: &OnceCell::new(),
        fuel: KERNEL_FUEL * first.effort(),
    };
    let mut best = search.try_launch(first);
    // If a later guess cures an overrun, the first was plainly wrong. If it only cures a race, the
    // first may still be the size that the host uses, so a proof must mention it.
    let findings = &best.outcome.findings;
    let only_races = !findings.is_empty() && findings.iter().all(is_race);
    // If another size reaches the same accesses with fewer findings, blame the guess and not the
    // kernel.
    for launch in launches {
        if best.outcome.findings.is_empty() || search.fuel < RUN_FUEL {
            break;
        }
        // Groups of 32 would cure `if (id < 32) barrier(...)`, but then the test would be pointless.
        // So such a guess needs other evidence: an array of that length.
        if best.parts_by_local_id && !launch::fits_an_array(survey, &launch) {
            continue;
        }
        let other = search.try_launch(launch);
        if other.improves_on(&best) && search.fuel > 0 {
            best = other;
        }
    }
    let is_excused = only_races && best.outcome.launch.local != first.local;
    SearchOutcome { races_at_likelier_size: is_excused.then_some(first.local), ..best.outcome }
}

struct Search<'a> {
    survey: &'a Survey<'a>,
    roles: &'a Roles,
    slice: &'a Slice,
    full_slice: &'a OnceCell<Slice>,
    fuel: usize,
}

impl<'a> Search<'a> {
    fn try_launch(&mut self, launch: CheckedLaunch) -> LaunchTrial {
        let (survey, roles) = (self.survey, self.roles);
        let groups = self.groups(&launch);
        let runs = self.runs(&launch, &groups, self.scenarios());
        let probes = self.runs(&launch, &groups, &self.probes(&launch, &runs));
        let judge =
            Judge { survey, roles, launch: &launch, runs: &runs, probes: &probes, extremes: &[] };
        let mut faults = judge.faults();
        let mut sites = faults.iter().flat_map(|(fault, _)| fault.sites());
        let extremes;
        if sites.any(|site| {
            survey.address(site).all_inputs() != 0 && !survey.address(site).has(Traits::INDIRECT)
        }) {
            extremes = self.runs(&launch, &groups, &[Scenario::Least, Scenario::Vast]);
            faults = Judge { extremes: &extremes, ..judge }.faults();
        }
        let reads_unwritten = faults.iter().any(|(fault, _)| matches!(fault, Fault::Unwritten(_)))
            || runs[0].suspects.may_read_unwritten;
        let (findings, blamed) = self.confirm(&launch, &runs, faults);
        let full = &runs[0];
        let witness =
            Witness { survey, choice: self.varied(&launch, full.scenario), log: &full.log };
        let is_whole = !full.log.has_stopped && !full.log.has_cuts && findings.is_empty();
        let met = full.suspects.met_locally.iter();
        let met = met.map(|&site| survey.function.trace(survey.site(site).value));
        let is_reached = (0..survey.memory.sites.len())
            .map(|site| runs.iter().any(|run| run.log.is_reached[site]))
            .collect();
        let outcome = SearchOutcome {
            launch,
            findings,
            bank_conflicts: witness.bank_conflicts(),
            met_in_whole_run: is_whole.then(|| met.collect()),
            races_at_likelier_size: None,
        };
        let branch = runs.iter().find_map(|run| run.log.divergence?.branch);
        let parts_by_local_id =
            branch.is_some_and(|it| Traits::LOCAL.contains(survey.choice(it).traits));
        LaunchTrial { outcome, blamed, is_reached, parts_by_local_id, reads_unwritten }
    }

    fn runs(
        &mut self,
        launch: &CheckedLaunch,
        groups: &[[u32; 3]],
        scenarios: &[Scenario],
    ) -> Vec<Run> {
        let run = |&scenario: &Scenario| {
            let equal_data = match scenario {
                Scenario::Plain => InputSet::MAX,
                Scenario::Sparse => !self.roles.update_guards(),
                _ => 0,
            };
            let choice = Choice { equal_data, ..self.varied(launch, scenario) };
            let mut log = self.run(self.slice, choice, groups, None);
            let suspects = suspects::find(self.survey, launch, &mut log, false);
            Run::new(scenario, log, suspects)
        };
        scenarios.iter().map(run).collect()
    }

    fn computes(&self, test: impl Fn(querk_ir::Value) -> bool) -> bool {
        self.survey.function.values().any(|(value, _)| self.slice.has_value(value) && test(value))
    }

    fn scenarios(&self) -> &'static [Scenario] {
        let has_input = |value| {
            let influence = self.survey.influences.of_value(value);
            influence.inputs != 0 || influence.has(Traits::DATA)
        };
        match self.computes(has_input) {
            true => &[Scenario::Full, Scenario::Ragged, Scenario::Plain],
            false => &[Scenario::Full],
        }
    }

    /// See [`Judge::probes`].
    fn probes(&self, launch: &CheckedLaunch, runs: &[Run]) -> Vec<Scenario> {
        let plain = runs.iter().find(|run| run.scenario == Scenario::Plain);
        let is_out_of_reach = |site: usize| plain.is_some_and(|run| !run.log.is_reached[site]);
        // Without a given size, the host may well launch just as many work-items as the shift is long.
        let probes = [
            (self.survey.updates_by_data().any(is_out_of_reach), Scenario::Sparse),
            (self.roles.shifts() != 0 && !launch.is_global_assumed, Scenario::Near),
        ];
        probes.into_iter().filter_map(|(is_due, scenario)| is_due.then_some(scenario)).collect()
    }

    fn groups(&self, launch: &CheckedLaunch) -> Vec<[u32; 3]> {
        let memory = &self.survey.memory;
        let watched = memory.sites.iter().zip(&self.slice.is_watched).filter(|it| *it.1);
        let shares_globally = watched.into_iter().any(|(site, _)| {
            memory.classes[site.class].is_written && memory.lives_in(site.class, Space::Global)
        });
        let tells_groups_apart = self.computes(|value| {
            matches!(
                self.survey.function.op(value),
                Op::WorkItem(WorkItem::GlobalId | WorkItem::GroupId)
            )
        });
        let mut groups = launch.sampled_groups();
        if !shares_globally && !tells_groups_apart {
            groups.truncate(1);
        } else if shares_globally
            && (groups.len() as u32) < launch.group_count()
            && !launch.is_global_assumed
        {
            for group in proof::groups_that_may_meet(self.survey.checked, launch) {
                if !groups.contains(&group) {
                    groups.push(group);
                }
            }
        }
        groups
    }

    fn varied<'b>(&self, launch: &'b CheckedLaunch, scenario: Scenario) -> Choice<'b>
    where
        'a: 'b,
    {
        Choice { roles: self.roles, launch, scenario, equal_data: 0 }
    }

    fn run(
        &mut self,
        slice: &Slice,
        choice: Choice<'_>,
        groups: &[[u32; 3]],
        garbage: Option<(usize, u32)>,
    ) -> Log {
        let allowed = self.fuel.min(RUN_FUEL * choice.launch.effort());
        let mut fuel = Fuel(allowed);
        let log =
            machine::run(&Setup { survey: self.survey, slice, choice, groups, garbage }, &mut fuel);
        self.fuel = self.fuel.saturating_sub(allowed - fuel.0 + self.survey.function.size());
        log
    }

    fn run_with_values(
        &mut self,
        choice: Choice<'_>,
        groups: &[[u32; 3]],
        garbage: Option<(usize, u32)>,
    ) -> Log {
        let (survey, cell) = (self.survey, self.full_slice);
        self.run(cell.get_or_init(|| Slice::of(survey, Goal::Values)), choice, groups, garbage)
    }

    /// Some faults are harmless for the values involved, which takes further runs to see.
    fn confirm(
        &mut self,
        launch: &CheckedLaunch,
        runs: &[Run],
        mut faults: Vec<(Fault, &Run)>,
    ) -> (Vec<Finding>, Vec<usize>) {
        let survey = self.survey;
        let are_stores = |fault: &Fault| {
            matches!(fault, Fault::Race(_))
                && fault.sites().iter().all(|&it| survey.site(it).kind == TouchKind::Write)
        };
        faults.sort_by_key(|(fault, _)| match fault {
            Fault::Divergence(_) | Fault::Overrun(_) => 0,
            Fault::Race(_) => 1 + u8::from(are_stores(fault)),
            Fault::Unwritten(_) => 3,
        });
        let (mut findings, mut blamed) = (Vec::new(), Vec::<usize>::new());
        let mut with_values: Vec<Run> = Vec::new();
        let mut unwritten_reads = 0;
        for (fault, run) in faults {
            let sites = fault.sites();
            if findings.len() == MAX_FINDINGS || self.follows_from(&fault, &blamed) {
                continue;
            }
            let finding = match fault {
                Fault::Race(_) if are_stores(&fault) => self.differing_stores(
                    launch,
                    runs,
                    [sites[0].min(sites[1]), sites[0].max(sites[1])],
                    &mut with_values,
                ),
                Fault::Unwritten(event) => {
                    unwritten_reads += 1;
                    let choice = self.varied(launch, run.scenario);
                    let group = [run.log.groups[usize::from(event.group)]];
                    let matters = unwritten_reads <= MAX_UNWRITTEN_READS
                        && self.garbage_shows(choice, &group, sites[0]);
                    matters.then(|| Witness { survey, choice, log: &run.log }.finding(&fault))
                }
                _ => Some(
                    Witness { survey, choice: self.varied(launch, run.scenario), log: &run.log }
                        .finding(&fault),
                ),
            };
            if let Some(finding) = finding {
                findings.push(finding);
                blamed.extend(sites);
            }
        }
        (findings, blamed)
    }

    /// One mistake, such as a missing barrier, makes many pairs of accesses race.
    fn follows_from(&self, fault: &Fault, blamed: &[usize]) -> bool {
        let survey = self.survey;
        let origin =
            |site: usize| (survey.function.origin(survey.site(site).value), survey.site(site).kind);
        let is_blamed = |site: &usize| blamed.iter().any(|&known| origin(known) == origin(*site));
        match fault {
            Fault::Unwritten(event) => blamed
                .iter()
                .any(|&known| survey.site(known).class == survey.site(event.site as usize).class),
            _ => fault.sites().iter().any(is_blamed),
        }
    }

    /// The race of two stores, if they store different values. Small counts are tried first,
    /// since every loop must now run in full.
    fn differing_stores(
        &mut self,
        launch: &CheckedLaunch,
        runs: &[Run],
        sites: [usize; 2],
        with_values: &mut Vec<Run>,
    ) -> Option<Finding> {
        let survey = self.survey;
        for run in runs.iter().rev().filter(|run| run.suspects.races.contains_key(&sites)) {
            let (scenario, choice) = (run.scenario, self.varied(launch, run.scenario));
            if !with_values.iter().any(|known| known.scenario == scenario) {
                let mut log = self.run_with_values(choice, &run.log.groups, None);
                let suspects = suspects::find(survey, launch, &mut log, true);
                with_values.push(Run::new(scenario, log, suspects));
            }
            let again = with_values.iter().find(|known| known.scenario == scenario)?;
            if let Some(&meeting) = again.suspects.races.get(&sites) {
                return Some(
                    Witness { survey, choice, log: &again.log }.finding(&Fault::Race(meeting)),
                );
            }
        }
        None
    }

    /// Whether what the site reads from unwritten memory changes what the kernel gives its host.
    fn garbage_shows(&mut self, choice: Choice<'_>, groups: &[[u32; 3]], site: usize) -> bool {
        if self.survey.site(site).kind.is_atomic() {
            return true;
        }
        let [a, b] = GARBAGE.map(|word| self.run_with_values(choice, groups, Some((site, word))));
        a.output != b.output && a.has_stopped == b.has_stopped
    }
}
