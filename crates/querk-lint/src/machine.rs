//! Runs a slice for whole work-groups, with all the work-items of a group in step.
//!
//! Work-items part at a branch and meet again where its construct ends. The order of their accesses
//! means nothing: races are found afterwards, from which barriers lie between two events.

mod access;
mod arithmetic;
mod copies;
mod integers;
mod log;
mod loops;
mod memory;
mod registers;

use querk_ir::{Construct, Fences, ImageOp, Label, Op, Value, ValueList, index_of};
use querk_poly::sets::Fuel;

use self::log::Phase;
pub(crate) use self::log::{Address, Divergence, Event, Log};
use self::memory::RunMemory;
use self::registers::Registers;
use crate::Reach;
use crate::inputs::Choice;
use crate::slice::{Slice, holds, is_skipped, is_spin};
use crate::survey::Survey;

/// The cost of an instruction, beyond one step for each work-item.
const OVERHEAD: usize = 6;
/// A group that reaches no new access for this many steps is taken to be in a long computation that
/// will show nothing more. It cuts its loops short half way there, and then stops. The number is
/// multiplied by [`crate::CheckedLaunch::effort`].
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
        patience: PATIENCE * setup.choice.launch.effort(),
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
            sub_group_phases: vec![0; width.div_ceil(survey.sub_group_size() as usize)],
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
    patience: usize,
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
    /// For each sub-group: see [`Event::sub_group_phase`].
    sub_group_phases: Vec<u32>,
    /// The accesses of the asynchronous copies that nothing has waited for.
    copying: Vec<Event>,
    /// The loops with barriers that it has begun a second iteration of.
    repeated: Vec<Value>,
    /// Some writes to local memory were left out.
    has_lost_writes: bool,
    /// The run has stepped over what may be a lock or a wait for a flag. It cannot tell which
    /// accesses that orders, so it records no more to global memory, and none to local memory until
    /// the next barrier.
    is_global_ordered: bool,
    is_local_ordered: bool,
}

impl GroupState {
    fn is_short_of_fuel(&self, patience: usize) -> bool {
        self.fuel.0 < self.reserve || self.fuel_at_last_new_site - self.fuel.0 > patience / 2
    }

    fn sub_group_phase(&self, lane: Lane, survey: &Survey<'_>) -> u32 {
        self.sub_group_phases[(u32::from(lane) / survey.sub_group_size()) as usize]
    }

    /// It orders nothing in a sub-group that none of these work-items is in.
    fn pass_sub_group_barrier(&mut self, active: &[Lane], survey: &Survey<'_>) {
        let sub_group = |lane: Lane| (u32::from(lane) / survey.sub_group_size()) as usize;
        for together in active.chunk_by(|&a, &b| sub_group(a) == sub_group(b)) {
            self.sub_group_phases[sub_group(together[0])] += 1;
        }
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
        if self.group.fuel_at_last_new_site - self.group.fuel.0 > self.patience {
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
                Op::Construct(_) if is_skipped(self.survey, value) => self.skip(value, &active)?,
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
                Op::SubGroupBarrier(_) => self.group.pass_sub_group_barrier(&active, self.survey),
                Op::Image(ImageOp::Read(_) | ImageOp::Write(_)) => self.access(value, &active)?,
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
    fn skip(&mut self, construct: Value, active: &[Lane]) -> Result<(), RunStopped> {
        let (survey, function) = (self.survey, self.survey.function);
        let size = querk_analysis::Tree::span(function, construct).size_hint().0;
        self.spend(size / 2)?;
        if holds(survey, construct, |it| survey.reach(it) == Reach::Shares) {
            return Err(RunStopped);
        }
        if holds(survey, construct, |it| matches!(function.op(it), Op::Barrier(_))) {
            self.log
                .pass_barrier(construct, Fences { local: true, global: true, ..Fences::default() });
            self.group.copying.clear();
        }
        if holds(survey, construct, |it| matches!(function.op(it), Op::SubGroupBarrier(_))) {
            self.group.pass_sub_group_barrier(active, survey);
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
        if self.survey.must_stay_together && ways.iter().all(|way| way.len() < active.len()) {
            self.splits.push((construct, ways.clone()));
        }
        self.spend(active.len())?;
        Ok(ways)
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
            return self.carry_copies(fences);
        }
        Err(self.miss(barrier, active))
    }

    /// Only these work-items have come to where the whole group must.
    fn miss(&mut self, barrier: Value, active: &[Lane]) -> RunStopped {
        let absent =
            (0..).find(|lane| active.binary_search(lane).is_err()).expect("one is missing");
        self.diverge(barrier, [active[0], absent], None)
    }

    fn diverge(
        &mut self,
        barrier: Value,
        [waiting, absent]: [Lane; 2],
        disputed: Option<Value>,
    ) -> RunStopped {
        let parts_them = |ways: &[Vec<Lane>]| {
            let way_of = |lane| ways.iter().position(|way| way.contains(&lane));
            way_of(waiting).zip(way_of(absent)).is_some_and(|(a, b)| a != b)
        };
        let branch = self.splits.iter().rfind(|(_, ways)| parts_them(ways)).map(|it| it.0);
        self.log.divergence = Some(Divergence {
            barrier,
            branch: branch.filter(|_| disputed.is_none()),
            group: self.group.number,
            iteration: self.group.iteration,
            waiting,
            absent,
            disputed,
        });
        RunStopped
    }
}
