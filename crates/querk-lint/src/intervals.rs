//! Which instructions two work-items of a group can be at with no barrier between them.
//!
//! All is for one kind of memory, and holds if every barrier is reached by the whole group.

use querk_ir::{Construct, Op, Space, Value, ValueList, index_of};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::survey::Survey;

/// How an instruction is reached without passing a barrier.
#[derive(Clone, Debug, PartialEq, Eq)]
struct BarrierPath {
    /// The barrier that it comes from; none for the kernel's start.
    start: Option<Value>,
    /// The loops with barriers that it goes round, in order.
    rounds: Vec<Value>,
}

type Paths = Vec<BarrierPath>;

/// With more paths than this to one place, the analysis gives up. Paths are compared in pairs, and
/// only dozens of barriers in separate branches make so many.
const MAX_PATHS: usize = 64;
/// A step is one path at one instruction. Nested loops with barriers multiply the steps, and this
/// holds them to a few milliseconds.
const MAX_STEPS: usize = 400_000;

pub(crate) struct Intervals {
    /// For each site and each barrier.
    paths: FxHashMap<Value, Paths>,
    /// The loops that pass a barrier each time round.
    steady_loops: FxHashSet<Value>,
}

impl Intervals {
    /// `None` if the kernel is too tangled.
    pub(crate) fn of(survey: &Survey<'_>, space: Space) -> Option<Intervals> {
        let orders = |value: Value| orders(survey, value, space);
        let barriers: Vec<Value> =
            survey.barriers.iter().copied().filter(|&it| orders(it)).collect();
        let with_barriers = survey.loops.iter().filter(|info| info.contains_any(&barriers));
        let with_barriers: FxHashSet<Value> = with_barriers.map(|info| info.construct).collect();
        let mut walk = IntervalWalk {
            survey,
            space,
            result: Intervals { paths: FxHashMap::default(), steady_loops: with_barriers.clone() },
            with_barriers,
            arrivals: vec![Paths::new(); survey.function.label_count()],
            steps: 0,
        };
        walk.region(survey.function.body(), vec![BarrierPath { start: None, rounds: Vec::new() }])?;
        Some(walk.result)
    }

    fn meetings(&self, a: Value, b: Value) -> impl Iterator<Item = (&BarrierPath, &BarrierPath)> {
        let paths = move |value| self.paths.get(&value).into_iter().flatten();
        paths(a)
            .flat_map(move |a| paths(b).map(move |b| (a, b)))
            .filter(|(a, b)| a.start == b.start)
    }

    /// The barriers from which the instruction is reached without passing another. None stands for
    /// the kernel's start. Two instructions may meet if they have one of these in common.
    pub(crate) fn starts(&self, value: Value) -> impl Iterator<Item = Option<Value>> {
        self.paths.get(&value).into_iter().flatten().map(|path| path.start)
    }

    pub(crate) fn may_meet(&self, a: Value, b: Value) -> bool {
        self.meetings(a, b).next().is_some()
    }

    /// Whether work-items that meet at the two are in one iteration of the loop.
    pub(crate) fn are_in_step(&self, a: Value, b: Value, construct: Value) -> bool {
        self.steady_loops.contains(&construct)
            && self
                .meetings(a, b)
                .all(|(a, b)| a.rounds.contains(&construct) == b.rounds.contains(&construct))
    }
}

/// Whether it is a barrier that the source asks for, for this kind of memory.
pub(crate) fn orders(survey: &Survey<'_>, value: Value, space: Space) -> bool {
    let Op::Barrier(fences) = survey.function.op(value) else { return false };
    let has_fence = if space == Space::Local { fences.local } else { fences.global };
    has_fence && !fences.is_incidental
}

/// Returns whether any was new.
fn unite(known: &mut Paths, paths: &[BarrierPath]) -> bool {
    let before = known.len();
    for path in paths {
        if !known.contains(path) {
            known.push(path.clone());
        }
    }
    known.len() > before
}

struct IntervalWalk<'a> {
    survey: &'a Survey<'a>,
    space: Space,
    with_barriers: FxHashSet<Value>,
    result: Intervals,
    arrivals: Vec<Paths>,
    steps: usize,
}

impl IntervalWalk<'_> {
    fn region(&mut self, region: ValueList, mut paths: Paths) -> Option<()> {
        let function = self.survey.function;
        for &value in function.list(region) {
            self.steps += paths.len();
            (paths.len() <= MAX_PATHS && self.steps <= MAX_STEPS).then_some(())?;
            match function.op(value) {
                Op::Construct(id) => {
                    paths = self.construct(value, function.construct(id), paths)?
                }
                Op::Jump(label) => _ = unite(&mut self.arrivals[index_of(label)], &paths),
                op if op.has_effect() || matches!(op, Op::Load(_)) => {
                    unite(self.result.paths.entry(value).or_default(), &paths);
                    if orders(self.survey, value, self.space) {
                        paths = vec![BarrierPath { start: Some(value), rounds: Vec::new() }];
                    }
                }
                _ => {}
            }
        }
        Some(())
    }

    fn take(&mut self, label: querk_ir::Label) -> Paths {
        std::mem::take(&mut self.arrivals[index_of(label)])
    }

    fn construct(
        &mut self,
        value: Value,
        construct: &Construct,
        mut paths: Paths,
    ) -> Option<Paths> {
        match construct {
            Construct::Loop(parts) => loop {
                self.region(parts.body, paths.clone())?;
                let continuing = self.take(parts.next);
                self.region(parts.continuing, continuing)?;
                let mut again = self.take(parts.head);
                if !self.with_barriers.contains(&value) {
                    break;
                }
                for path in &mut again {
                    match path.rounds.binary_search(&value) {
                        Ok(_) => _ = self.result.steady_loops.remove(&value),
                        Err(at) => path.rounds.insert(at, value),
                    }
                }
                if !unite(&mut paths, &again) {
                    break;
                }
            },
            Construct::Switch { arms, .. } => {
                for arm in arms {
                    let fallen =
                        arm.entry.map(|entry| self.take(self.survey.function.target(entry)));
                    let mut entering = fallen.unwrap_or_default();
                    unite(&mut entering, &paths);
                    self.region(arm.body, entering)?;
                }
            }
            _ => {
                construct.regions().into_iter().try_for_each(|it| self.region(it, paths.clone()))?
            }
        }
        Some(self.take(construct.exit()))
    }
}
