//! Runs a slice for whole work-groups, with all the work-items of a group in step.
//!
//! Work-items part at a branch and meet again where its construct ends. The order of their accesses
//! means nothing: races are found afterwards, from which barriers lie between two events.

mod access;
mod arithmetic;
mod integers;
mod log;
mod memory;
mod registers;

use querk_ir::{Construct, Fences, Label, Loop, Op, Space, Value, ValueList, index_of};
use querk_poly::sets::Fuel;

pub(crate) use self::log::{Address, Divergence, Event, Log};
use self::log::{Iteration, Phase};
use self::memory::RunMemory;
use self::registers::Registers;
use crate::Reach;
use crate::inputs::Choice;
use crate::slice::{Slice, holds, is_skipped, is_spin};
use crate::survey::Survey;

/// Where an input decides a loop's length, the run leaves it after this many iterations. Faults
/// between iterations, such as a missing barrier, have shown by then.
const TELLING_ITERATIONS: usize = 8;
/// The cost of an instruction, beyond one step for each work-item.
const OVERHEAD: usize = 6;
/// A group that reaches no new access for this many steps is taken to be in a long computation that
/// will show nothing more. It cuts its loops short half way there, and then stops.
const PATIENCE: usize = 150_000;

/// A work-item's number within its group.
pub(crate) type Lane = u16;

/// The run cannot go on.
struct RunStopped;

pub(crate) struct Setup<'a> {
    pub(crate) survey: &'a Survey<'a>,
    pub(crate) slice: &'a Slice,
    pub(crate) choice: Choice<'a>,
    pub(crate) groups: &'a [[u32; 3]],
    /// A site, and the word that it reads from local memory that nothing has written.
    pub(crate) garbage: Option<(usize, u32)>,
}

/// Each group may spend an equal share of the fuel that is left.
pub(crate) fn run(setup: &Setup<'_>, fuel: &mut Fuel) -> Log {
    let (survey, function) = (setup.survey, setup.survey.function);
    let width = setup.choice.launch.group_size() as usize;
    let mut machine = Machine {
        setup,
        survey,
        registers: Registers::new(function, width),
        memory: RunMemory::default(),
        arrivals: vec![Vec::new(); function.label_count()],
        can_cut: vec![None; function.construct_count()],
        splits: Vec::new(),
        is_visited: vec![false; survey.memory.sites.len()],
        log: Log::new(survey, setup.groups),
        group: GroupState::default(),
        width,
    };
    machine.set_fixed_values();
    let mut useful = usize::MAX;
    for number in 0..setup.groups.len() {
        let share = useful.min(fuel.0 / (setup.groups.len() - number));
        machine.group = GroupState {
            number: number as u16,
            fuel: Fuel(share),
            reserve: share / 2,
            fuel_at_last_new_site: share,
            ..GroupState::default()
        };
        if machine.run_group().is_err() {
            useful = fuel_to_get_as_far(share - machine.group.fuel_at_last_new_site);
            machine.log.has_stopped = true;
        }
        fuel.0 -= share - machine.group.fuel.0;
        if machine.log.divergence.is_some() {
            break;
        }
    }
    machine.log
}

/// Once one group has had to stop, the others would stop at the same place. So each gets only the
/// `steps` in which that one reached its last new access, and a margin. A quarter more allows for
/// a group whose ids take it a longer way. The fixed part lets it make that last access even if it
/// came at the very start.
fn fuel_to_get_as_far(steps: usize) -> usize {
    steps * 5 / 4 + PATIENCE / 8
}

struct Machine<'a> {
    setup: &'a Setup<'a>,
    survey: &'a Survey<'a>,
    registers: Registers,
    memory: RunMemory,
    /// The work-items that wait at each label.
    arrivals: Vec<Vec<Lane>>,
    /// For each construct that is a loop, once it is known.
    can_cut: Vec<Option<bool>>,
    /// The branches since the last barrier at which work-items parted, with those of each way.
    splits: Vec<(Value, Vec<Vec<Lane>>)>,
    /// For each site: the group that is running has been there.
    is_visited: Vec<bool>,
    log: Log,
    group: GroupState,
    width: usize,
}

/// The state of the group that is running.
#[derive(Default)]
struct GroupState {
    /// Its position in [`Setup::groups`].
    number: u16,
    fuel: Fuel,
    /// With less fuel than this, loops are cut short where they can be, so that the code after them
    /// is reached too.
    reserve: usize,
    /// The fuel that it had when it last got to a site for the first time.
    fuel_at_last_new_site: usize,
    /// A position in [`Log::iterations`].
    iteration: Option<u32>,
    /// See [`Event::sub_group_phase`].
    sub_group_phase: u32,
    /// Some writes to local memory were left out.
    has_lost_writes: bool,
    /// The run has stepped over what may be a lock or a wait for a flag. It cannot tell which
    /// accesses that orders, so it records no more to global memory, and none to local memory until
    /// the next barrier.
    is_global_ordered: bool,
    is_local_ordered: bool,
}

impl GroupState {
    fn is_short_of_fuel(&self) -> bool {
        self.fuel.0 < self.reserve || self.fuel_at_last_new_site - self.fuel.0 > PATIENCE / 2
    }
}

impl Machine<'_> {
    fn run_group(&mut self) -> Result<(), RunStopped> {
        self.is_visited.fill(false);
        self.memory.begin_group();
        self.arrivals.iter_mut().for_each(Vec::clear);
        self.splits.clear();
        self.log.phases.push(Phase::default());
        let everyone = (0..self.width as Lane).collect();
        self.region(self.survey.function.body(), everyone)
    }

    fn spend(&mut self, steps: usize) -> Result<(), RunStopped> {
        self.group.fuel.spend(steps).ok_or(RunStopped)?;
        if self.group.fuel_at_last_new_site - self.group.fuel.0 > PATIENCE {
            Err(RunStopped)
        } else {
            Ok(())
        }
    }

    fn region(&mut self, region: ValueList, mut active: Vec<Lane>) -> Result<(), RunStopped> {
        let (function, slice) = (self.survey.function, self.setup.slice);
        if active.is_empty() {
            return Ok(());
        }
        // Passing over an instruction outside the slice is cheap, but a huge region must not be free.
        self.spend(function.list(region).len() / 4)?;
        for &value in function.list(region) {
            let op = function.op(value);
            if !slice.runs(value) && !matches!(op, Op::Unreachable) {
                continue;
            }
            self.spend(OVERHEAD)?;
            match op {
                Op::Construct(_) if is_skipped(self.survey, value) => self.skip(value)?,
                Op::Construct(id) => {
                    self.construct(value, index_of(id), function.construct(id), active)?;
                    active = self.take(function.construct(id).exit());
                    if active.is_empty() {
                        break;
                    }
                }
                Op::Jump(_) => self.jump(value, &active)?,
                Op::Return => {}
                Op::Unreachable => return Err(RunStopped),
                Op::Call(_) if self.survey.reach(value) == Reach::Shares => return Err(RunStopped),
                Op::Barrier(fences) => self.barrier(value, fences, &active)?,
                Op::SubGroupBarrier(_) => self.group.sub_group_phase += 1,
                Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Copy { .. } | Op::Zero { .. } => {
                    self.access(value, &active)?;
                }
                _ => self.compute(value, &active)?,
            }
        }
        Ok(())
    }

    /// Steps over a construct whose path the run cannot compute. If it holds a barrier or a lock,
    /// that is assumed to have been passed, so that no race is reported which it might prevent.
    fn skip(&mut self, construct: Value) -> Result<(), RunStopped> {
        let (survey, function) = (self.survey, self.survey.function);
        let size = querk_analysis::Tree::span(function, construct).size_hint().0;
        self.spend(size / 2)?;
        if holds(survey, construct, |it| survey.reach(it) == Reach::Shares) {
            return Err(RunStopped);
        }
        if holds(survey, construct, |it| matches!(function.op(it), Op::Barrier(_))) {
            self.log
                .pass_barrier(construct, Fences { local: true, global: true, ..Fences::default() });
        }
        if holds(survey, construct, |it| matches!(function.op(it), Op::SubGroupBarrier(_))) {
            self.group.sub_group_phase += 1;
        }
        if holds(survey, construct, |it| is_spin(survey, it)) {
            (self.group.is_global_ordered, self.group.is_local_ordered) = (true, true);
        }
        Ok(())
    }

    fn take(&mut self, label: Label) -> Vec<Lane> {
        let mut lanes = std::mem::take(&mut self.arrivals[index_of(label)]);
        lanes.sort();
        lanes
    }

    fn jump(&mut self, jump: Value, lanes: &[Lane]) -> Result<(), RunStopped> {
        let (function, slice) = (self.survey.function, self.setup.slice);
        let label = function.target(jump);
        let moves = function.label_params(label).iter().zip(function.args(jump));
        let moves = moves.map(|(&param, &sent)| (param, sent)).filter(|it| slice.has_value(it.0));
        let waiting = &mut self.arrivals[index_of(label)];
        let steps = self.registers.send(moves, lanes, waiting.is_empty());
        waiting.extend(lanes);
        self.spend(steps + lanes.len() / 4)
    }

    fn construct(
        &mut self,
        value: Value,
        number: usize,
        construct: &Construct,
        active: Vec<Lane>,
    ) -> Result<(), RunStopped> {
        match construct {
            Construct::Block { body, .. } => self.region(*body, active),
            Construct::If { then, otherwise, .. } => {
                let ways = self.split(value, active, 2, |bits| usize::from(bits == 0))?;
                [then, otherwise]
                    .into_iter()
                    .zip(ways)
                    .try_for_each(|(arm, it)| self.region(*arm, it))
            }
            Construct::Switch { arms, .. } => {
                let default = arms.iter().position(|arm| arm.cases.is_empty()).unwrap_or(0);
                let arm_of = |bits| arms.iter().position(|it| it.cases.contains(&bits));
                self.spend(arms.len() * (1 + active.len() / 8))?;
                let ways =
                    self.split(value, active, arms.len(), |it| arm_of(it).unwrap_or(default))?;
                for (arm, mut lanes) in arms.iter().zip(ways) {
                    if let Some(entry) = arm.entry {
                        self.jump(entry, &lanes)?;
                        lanes = self.take(self.survey.function.target(entry));
                    }
                    self.region(arm.body, lanes)?;
                }
                Ok(())
            }
            Construct::Loop(parts) => self.repeat(value, number, parts, &active),
        }
    }

    /// The work-items that go each way.
    fn split(
        &mut self,
        construct: Value,
        active: Vec<Lane>,
        count: usize,
        way_of: impl Fn(u64) -> usize,
    ) -> Result<Vec<Vec<Lane>>, RunStopped> {
        let selector = self.registers.get(self.survey.function.args(construct)[0]);
        let mut ways = vec![Vec::new(); count];
        if !selector.is_varying() {
            ways[way_of(selector.at(0, 0))] = active;
            return Ok(ways);
        }
        active.iter().for_each(|&lane| ways[way_of(selector.at(lane, 0))].push(lane));
        if !self.survey.barriers.is_empty() && ways.iter().all(|way| way.len() < active.len()) {
            self.splits.push((construct, ways.clone()));
        }
        self.spend(active.len())?;
        Ok(ways)
    }

    fn repeat(
        &mut self,
        construct: Value,
        number: usize,
        parts: &Loop,
        active: &[Lane],
    ) -> Result<(), RunStopped> {
        let outer = self.group.iteration;
        let test = self.survey.loops.get(construct).and_then(|info| info.test);
        self.jump(parts.entry, active)?;
        for done in 0.. {
            let lanes = self.take(parts.head);
            if lanes.is_empty() {
                break;
            }
            if done >= self.least_iterations(construct) && self.cuts(construct, number) {
                self.arrivals[index_of(parts.exit)].extend(lanes);
                break;
            }
            let counter = test.filter(|it| self.setup.slice.has_value(it.counter.param));
            let counter = counter.map(|test| self.registers.get(test.counter.param));
            let counter = counter.filter(|it| !it.is_varying()).map(|it| it.at(0, 0));
            self.group.iteration = Some(self.log.iterations.len() as u32);
            self.log.iterations.push(Iteration { construct, outer, counter });
            self.region(parts.body, lanes)?;
            let lanes = self.take(parts.next);
            self.region(parts.continuing, lanes)?;
        }
        self.group.iteration = outer;
        Ok(())
    }

    /// A nest of short loops can use up the fuel before the loop around it, with its barriers, has
    /// gone round twice. So when fuel is short, the loops of such a nest may be left sooner.
    fn least_iterations(&self, construct: Value) -> usize {
        let Survey { loops, barriers, .. } = self.survey;
        let nest = std::iter::successors(loops.get(construct), |it| loops.get(it.parent?));
        let levels_up_to_barrier = || nest.into_iter().position(|it| it.contains_any(barriers));
        match self.group.is_short_of_fuel().then(levels_up_to_barrier) {
            Some(Some(1..)) => 1,
            _ => TELLING_ITERATIONS,
        }
    }

    /// Whether to leave the loop now, although its own test would go on.
    fn cuts(&mut self, construct: Value, number: usize) -> bool {
        let (survey, slice) = (self.survey, self.setup.slice);
        let has_shown_enough =
            survey.choice(construct).all_inputs() != 0 || self.group.is_short_of_fuel();
        if !has_shown_enough
            || !*self.can_cut[number].get_or_insert_with(|| slice.can_cut(survey, construct))
        {
            return false;
        }
        let info = survey.loops.get(construct).expect("it is a loop");
        let inside =
            survey.memory.sites_of(construct).start..survey.memory.sites_of(info.end).start;
        self.group.has_lost_writes |= survey.memory.sites[inside]
            .iter()
            .any(|site| site.kind.writes() && survey.memory.lives_in(site.class, Space::Local));
        self.log.has_cuts = true;
        true
    }

    fn barrier(
        &mut self,
        barrier: Value,
        fences: Fences,
        active: &[Lane],
    ) -> Result<(), RunStopped> {
        if active.len() == self.width {
            self.splits.clear();
            self.group.is_local_ordered = false;
            self.log.pass_barrier(barrier, fences);
            return Ok(());
        }
        let waiting = active[0];
        let absent =
            (0..).find(|lane| active.binary_search(lane).is_err()).expect("one is missing");
        let parts_them = |ways: &[Vec<Lane>]| {
            let way_of = |lane| ways.iter().position(|way| way.contains(&lane));
            way_of(waiting).zip(way_of(absent)).is_some_and(|(a, b)| a != b)
        };
        self.log.divergence = Some(Divergence {
            barrier,
            branch: self.splits.iter().rfind(|(_, ways)| parts_them(ways)).map(|it| it.0),
            group: self.group.number,
            iteration: self.group.iteration,
            waiting,
            absent,
        });
        Err(RunStopped)
    }
}
