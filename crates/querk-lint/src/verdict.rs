//! Tells a kernel's own faults from those of an input that it was never meant for.
//!
//! A fault that depends on the size of an argument may only break the author's contract, as in
//! `for (i = 0; i < n; i++) small[i]`. It counts only if no choice of that argument avoids it.

use std::cell::{LazyCell, OnceCell};

use querk_analysis::Lattice;
use querk_ir::Space;
use rustc_hash::FxHashSet;

use crate::TouchKind;
use crate::influence::{InputSet, Traits};
use crate::inputs::{Roles, Scenario};
use crate::launch::CheckedLaunch;
use crate::machine::{Divergence, Event, Log};
use crate::survey::Survey;
use crate::suspects::{Meeting, Suspects};

pub(crate) struct Run {
    pub(crate) scenario: Scenario,
    pub(crate) log: Log,
    pub(crate) suspects: Suspects,
    /// For each class: see [`Judge::breaks_contract`]. It is filled on first use.
    broken_contracts: OnceCell<Vec<bool>>,
}

impl Run {
    pub(crate) fn new(scenario: Scenario, log: Log, suspects: Suspects) -> Run {
        Run { scenario, log, suspects, broken_contracts: OnceCell::new() }
    }

    fn reaches(&self, sites: &[usize]) -> bool {
        sites.iter().all(|&site| self.log.is_reached[site])
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Fault {
    Divergence(Divergence),
    Overrun(Event),
    Race(Meeting),
    Unwritten(Event),
}

impl Fault {
    pub(crate) fn sites(&self) -> Vec<usize> {
        match self {
            Fault::Divergence(_) => Vec::new(),
            Fault::Overrun(event) | Fault::Unwritten(event) => vec![event.site as usize],
            Fault::Race(meeting) => meeting.events.map(|event| event.site as usize).into(),
        }
    }
}

/// What the writes that give a class of objects its first values have in common.
#[derive(Clone, Copy, Default)]
struct PlainWrites {
    exist: bool,
    /// A run cannot tell where one of them goes.
    are_unseen: bool,
    address_inputs: InputSet,
    control_inputs: InputSet,
}

pub(crate) struct Judge<'a> {
    pub(crate) survey: &'a Survey<'a>,
    pub(crate) roles: &'a Roles,
    pub(crate) launch: &'a CheckedLaunch,
    /// The first is [`Scenario::Full`]. It is the only one if no input matters.
    pub(crate) runs: &'a [Run],
    /// The runs of [`Scenario::Sparse`] and [`Scenario::Near`], if the kernel calls for them. Each
    /// looks for one kind of race, and excuses nothing.
    pub(crate) probes: &'a [Run],
    /// The runs of [`Scenario::Least`] and [`Scenario::Vast`], once they have been made. A fault is
    /// never reported from one of these, but is dropped if one of them avoids it.
    pub(crate) extremes: &'a [Run],
}

impl<'a> Judge<'a> {
    /// Each with the run that showed it. A fault that follows from another is left out.
    pub(crate) fn faults(&self) -> Vec<(Fault, &'a Run)> {
        let mut faults = Vec::new();
        let diverged = self.runs.iter().filter_map(|run| Some((run.log.divergence?, run)));
        faults.extend(diverged.take(1).map(|(it, run)| (Fault::Divergence(it), run)));
        let (mut overruns, mut unwritten) = (FxHashSet::default(), FxHashSet::default());
        let mut races = FxHashSet::default();
        for run in self.runs {
            for (site, event) in run.log.overruns.iter().enumerate() {
                if let Some(event) =
                    event.filter(|_| !overruns.contains(&site) && self.is_overrun(site))
                {
                    overruns.insert(site);
                    faults.push((Fault::Overrun(event), run));
                }
            }
        }
        for run in self.runs.iter().chain(self.probes) {
            for (&sites, &meeting) in &run.suspects.races {
                if !races.contains(&sites) && self.is_race(sites, run) {
                    races.insert(sites);
                    faults.push((Fault::Race(meeting), run));
                }
            }
        }
        let writes = LazyCell::new(|| self.plain_writes());
        for run in self.runs {
            for (&site, &event) in &run.suspects.unwritten {
                if !unwritten.contains(&site) && self.is_unwritten(site, run, &writes) {
                    unwritten.insert(site);
                    faults.push((Fault::Unwritten(event), run));
                }
            }
        }
        faults
    }

    /// The run of a scenario, or the only run.
    fn run(&self, scenario: Scenario) -> &'a Run {
        self.runs.iter().find(|run| run.scenario == scenario).unwrap_or(&self.runs[0])
    }

    /// Whether every run that got to the sites shows the fault.
    fn is_unavoidable(&self, sites: &[usize], shows: impl Fn(&Run) -> bool) -> bool {
        self.runs.iter().all(|run| shows(run) || !run.reaches(sites))
    }

    fn is_excused(&self, sites: &[usize], shows: impl Fn(&Run) -> bool) -> bool {
        self.extremes.iter().any(|run| run.reaches(sites) && !shows(run))
    }

    fn control_inputs(&self, site: usize) -> InputSet {
        self.survey.control(self.survey.site(site).value).all_inputs()
    }

    /// The inputs that a site's address depends on. Those with the role of a switch are left out,
    /// and so are the bounds that guard the site.
    fn free_inputs(&self, site: usize) -> InputSet {
        let guarding = self.roles.bounds() & self.control_inputs(site);
        self.survey.address(site).all_inputs() & !guarding & !self.roles.switches()
    }

    fn is_overrun(&self, site: usize) -> bool {
        let (survey, address) = (self.survey, self.survey.address(site));
        let class = survey.site(site).class;
        if self
            .runs
            .iter()
            .any(|run| run.log.overruns[site].is_some_and(|it| it.address.object().is_none()))
        {
            return !self.launch.is_global_assumed || !survey.influence(site).has(Traits::GROUP);
        }
        // If a table is indexed by the global id, an overrun only shows that the launch is larger
        // than the kernel is meant for.
        let limits_launch = address.has(Traits::GROUP)
            && !survey.memory.lives_in(class, Space::Local)
            && (self.launch.is_global_assumed || self.control_inputs(site) != 0);
        if address.has(Traits::DATA) || limits_launch {
            return false;
        }
        let shows = |run: &Run| run.log.overruns[site].is_some();
        let is_unavoidable =
            || shows(self.run(Scenario::Plain)) && self.is_unavoidable(&[site], shows);
        match (address.all_inputs(), self.control_inputs(site) & !self.roles.bounds()) {
            (0, 0) => true,
            (0, _) => is_unavoidable(),
            _ => is_unavoidable() && !self.is_excused(&[site], shows),
        }
    }

    fn is_race(&self, sites @ [a, b]: [usize; 2], run: &Run) -> bool {
        let survey = self.survey;
        let shows = |run: &Run| run.suspects.races.contains_key(&sites);
        let is_local = survey.memory.lives_in(survey.site(a).class, Space::Local);
        let addresses = survey.address(a).join(survey.address(b));
        let by_data = if is_local { Traits::INDIRECT } else { Traits::DATA };
        let is_one_update = a != b
            && survey.is_update[a]
            && survey.is_update[b]
            && survey.site(a).pointer == survey.site(b).pointer;
        // This changes the place only if something else writes it too, which is a race of its own.
        if survey.writes_back(sites) {
            return false;
        }
        if run.scenario == Scenario::Near {
            let shift = survey.shifted_read(b);
            return shift
                .is_some_and(|(read, input)| read == a && input & self.roles.shifts() != 0);
        }
        if run.scenario == Scenario::Sparse {
            // Data that is both in the guard and in the index, such as where each row starts, was
            // not equal in this run. The host may well have made it distinct.
            let guards = self.roles.update_guards() & !self.roles.bounds();
            return is_one_update
                && addresses.has(Traits::INDIRECT)
                && addresses.inputs & guards == 0
                && !self.run(Scenario::Plain).reaches(&sites);
        }
        if sites.iter().any(|&site| survey.is_at_ticket(site)) {
            return a == b;
        }
        match sites.map(|site| survey.address(site).has(by_data)) {
            // Both addresses come from data, as in `bins[in[id]] += 1`. That is a race if equal data
            // gives one address. If it does not, each work-item has a part of the buffer to itself.
            [true, true] => return is_one_update && shows(self.run(Scenario::Plain)),
            [false, false] => {}
            _ => {
                let [first, second] = run.suspects.races[&sites].events;
                let is_shared_on_purpose =
                    is_local || first.group == second.group && survey.orders_global_memory;
                return is_shared_on_purpose
                    && run.scenario != Scenario::Plain
                    && !self.breaks_contract(a, run);
            }
        }
        if self.free_inputs(a) | self.free_inputs(b) == 0 {
            return true;
        }
        // Small counts may hide a missing barrier, as where two buffers alternate.
        let is_seen_twice = self.runs.iter().filter(|run| shows(run)).count() > 1;
        if is_local
            && a != b
            && run.scenario == Scenario::Full
            && (addresses.inputs == 0 || is_seen_twice)
            && !self.breaks_contract(a, run)
        {
            return true;
        }
        if is_local {
            // Large counts can move a read past everything that is written, and so past the race.
            // Such a run does not show that the race can be avoided.
            let overshoots = |run: &Run| {
                a != b && sites.iter().any(|it| run.suspects.unwritten.contains_key(it))
            };
            return self.is_unavoidable(&sites, |run| {
                shows(run) || run.scenario == Scenario::Full && overshoots(run)
            });
        }
        shows(&self.runs[0])
            && self.is_unavoidable(&sites, shows)
            && !self.is_excused(&sites, shows)
    }

    /// Whether the run's arguments are plainly too large for the memory of this site.
    fn breaks_contract(&self, site: usize, run: &Run) -> bool {
        let is_at_fault = |&site: &usize| {
            self.free_inputs(site) != 0
                && !self.survey.address(site).has(Traits::DATA)
                && (run.log.overruns[site].is_some() || run.suspects.races.contains_key(&[site; 2]))
        };
        let classes = self.survey.memory.classes.iter();
        let find = || classes.map(|class| class.sites.iter().any(is_at_fault)).collect();
        run.broken_contracts.get_or_init(find)[self.survey.site(site).class]
    }

    /// For each class.
    fn plain_writes(&self) -> Vec<PlainWrites> {
        let survey = self.survey;
        let mut all = vec![PlainWrites::default(); survey.memory.classes.len()];
        for (at, site) in survey.memory.sites.iter().enumerate() {
            if let TouchKind::Write | TouchKind::AtomicWrite = site.kind {
                let writes = &mut all[site.class];
                writes.exist = true;
                writes.are_unseen |= !survey.can_follow(at) || survey.address(at).has(Traits::DATA);
                writes.address_inputs |= survey.address(at).all_inputs();
                writes.control_inputs |= self.control_inputs(at);
            }
        }
        all
    }

    fn is_unwritten(&self, site: usize, run: &Run, writes: &[PlainWrites]) -> bool {
        let survey = self.survey;
        let class = survey.site(site).class;
        let writes = writes[class];
        if survey.memory.classes[class].has_escaped
            || writes.are_unseen
            || self.breaks_contract(site, run)
        {
            return false;
        }
        if survey.address(site).has(Traits::DATA) {
            return !writes.exist;
        }
        let excused = self.control_inputs(site) | self.roles.bounds();
        let of_writes = writes.address_inputs | writes.control_inputs & !excused;
        let shows = |run: &Run| run.suspects.unwritten.contains_key(&site);
        match of_writes | survey.address(site).all_inputs() {
            0 => run.scenario != Scenario::Plain,
            _ => shows(&self.runs[0]) && self.is_unavoidable(&[site], shows),
        }
    }
}
