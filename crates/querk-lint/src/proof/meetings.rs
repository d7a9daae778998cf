//! Asks the solver whether two work-items can be at one place through a pair of accesses.

use num_integer::Integer;
use querk_analysis::{LoopInfo, Uniformity};
use querk_ir::{Value, WorkItem};
use querk_poly::sets::Solution;
use querk_poly::{Domain, ModelVariable, Polynomial, Side, SubscriptBounds, System, Var};

use super::{Pair, PairPlaces, Prover};
use crate::intervals::Intervals;

#[derive(PartialEq, Eq)]
pub(super) enum GroupMeeting {
    Never,
    /// The ids of two groups.
    At([[u32; 3]; 2]),
    Unknown,
}

impl<'a> Prover<'a> {
    fn variable(&self, fact: WorkItem, dimension: usize) -> Option<Var> {
        let wanted = ModelVariable::WorkItem(fact, dimension as u8);
        self.scop.variables.iter().position(|it| *it == wanted).map(|position| Var(position as u32))
    }

    fn id(&self, fact: WorkItem, dimension: usize) -> Var {
        self.variable(fact, dimension).expect("a kernel's model has every id")
    }

    /// A grid-stride loop adds the launch's size times an iteration to each address. The solver
    /// takes that product for any number, so it is told that the size divides it.
    fn add_grid_strides(&self, system: &mut System<'_>, offsets: [&Polynomial; 2]) {
        let sizes = [WorkItem::GlobalSize, WorkItem::GroupCount].into_iter();
        for size in sizes.flat_map(|fact| (0..3).filter_map(move |at| self.variable(fact, at))) {
            let terms = offsets.map(|it| it.terms().iter().filter(|term| term.0.contains(&size)));
            let divisor = terms.iter().cloned().flatten().fold(0, |all, term| term.1.gcd(&all));
            if terms.iter().cloned().flatten().any(|(factors, _)| factors.len() > 1)
                && let [Some(a), Some(b)] = terms.map(|it| Polynomial::from_terms(it.cloned()))
                && let Some(unit) = Polynomial::from(size).scaled(divisor)
            {
                system.require_multiple(&a, &b, &unit);
            }
        }
    }

    /// Whether the two work-items may have different values of a variable.
    fn is_own(
        &self,
        variable: &ModelVariable,
        agreed: Uniformity,
        is_in_step: &dyn Fn(Value) -> bool,
    ) -> bool {
        let loops = &self.facts.loops;
        let all_in_step = |innermost: Option<&LoopInfo>| {
            std::iter::successors(innermost, |info| loops.get(info.parent?))
                .all(|info| is_in_step(info.construct))
        };
        match *variable {
            ModelVariable::Iteration(construct) => !all_in_step(loops.get(construct)),
            ModelVariable::Parameter(value, _) => self.uniformity(value) > agreed,
            ModelVariable::Changing(value, _) => {
                self.uniformity(value) > agreed || !all_in_step(loops.around(value))
            }
            ModelVariable::Data(_) => true,
            _ => variable.is_id(),
        }
    }

    /// Two work-items, one at each access, that touch a byte or a texel in common.
    fn system<'s>(&self, pair: &Pair<'a>, is_own: &'s dyn Fn(&ModelVariable) -> bool) -> System<'s>
    where
        'a: 's,
    {
        let mut system = System::new(self.scop, is_own);
        for (side, statement) in [Side::First, Side::Second].into_iter().zip(pair.statements) {
            system.require(side, &statement.domain);
            for at in 0..3 {
                let [global, local, group] =
                    [WorkItem::GlobalId, WorkItem::LocalId, WorkItem::GroupId]
                        .map(|it| Polynomial::from(self.id(it, at)));
                let [size, count] = [self.launch.local[at], self.launch.groups[at]].map(i64::from);
                let offset = global.plus(&group, -size).and_then(|it| it.plus(&local, -1));
                system.require(side, &Domain::zero(offset));
                system.require(side, &Domain::ordered(&local, 1, &Polynomial::constant(size)));
                if let Some(count) = self.variable(WorkItem::GroupCount, at) {
                    system.require(side, &Domain::ordered(&group, 1, &count.into()));
                }
                if !self.launch.has_any_groups_along(at) {
                    system.require(side, &Domain::ordered(&group, 1, &Polynomial::constant(count)));
                }
            }
        }
        let equal_subscripts: Vec<(&Polynomial, &Polynomial)> = match pair.places {
            PairPlaces::Bytes([a, b]) => {
                system.require_gap(&a.offset, &b.offset, Some(1 - b.size), Some(a.size - 1));
                self.add_grid_strides(&mut system, [&a.offset, &b.offset]);
                let mut extents = self.scop.arrays[a.array].extents.iter().flatten();
                let have_same_rows = a.array == b.array
                    && a.subscripts.len() > 1
                    && a.layout.max(b.layout) == SubscriptBounds::Proven
                    && !extents.any(|&extent| self.scop.depends(extent, is_own));
                a.subscripts.iter().zip(&b.subscripts).filter(|_| have_same_rows).collect()
            }
            PairPlaces::Texels([a, b]) => {
                let axes = a.coordinates.iter().zip(&b.coordinates);
                axes.filter_map(|(a, b)| a.as_ref().zip(b.as_ref())).collect()
            }
        };
        for (a, b) in equal_subscripts {
            system.require_gap(a, b, Some(0), Some(0));
        }
        system
    }

    /// The ways in which two work-items can differ in an id.
    fn differences<'s>(&self, system: &System<'s>, fact: WorkItem) -> Vec<System<'s>> {
        let sizes = if fact == WorkItem::LocalId { self.launch.local } else { self.launch.groups };
        let ways = (0..3)
            .filter(|&at| sizes[at] > 1)
            .flat_map(|at| [(at, Some(1), None), (at, None, Some(-1))]);
        let narrowed = ways.map(|(at, least, most)| {
            let (mut narrowed, id) = (system.clone(), Polynomial::from(self.id(fact, at)));
            narrowed.require_gap(&id, &id, least, most);
            narrowed
        });
        narrowed.collect()
    }

    /// Without `intervals`, no barrier is taken to order the two.
    pub(super) fn is_safe_within_group(
        &mut self,
        pair: &Pair<'a>,
        intervals: Option<&Intervals>,
    ) -> bool {
        let [a, b] = pair.values();
        if intervals.is_some_and(|it| !it.may_meet(a, b)) {
            return true;
        }
        let is_in_step = |construct| intervals.is_some_and(|it| it.are_in_step(a, b, construct));
        let is_own =
            |variable: &ModelVariable| self.is_own(variable, Uniformity::WorkGroup, &is_in_step);
        let mut system = self.system(pair, &is_own);
        for group in (0..3).map(|at| Polynomial::from(self.id(WorkItem::GroupId, at))) {
            system.require_gap(&group, &group, Some(0), Some(0));
        }
        let mut fuel = self.fuel;
        let is_safe =
            self.differences(&system, WorkItem::LocalId).iter().all(|it| it.is_empty(&mut fuel));
        self.fuel = fuel;
        is_safe
    }

    pub(super) fn across_groups(&mut self, pair: &Pair<'a>) -> GroupMeeting {
        let is_own =
            |variable: &ModelVariable| self.is_own(variable, Uniformity::Launch, &|_| false);
        let (system, mut fuel) = (self.system(pair, &is_own), self.fuel);
        let mut ways = self.differences(&system, WorkItem::GroupId).into_iter();
        let meeting = ways.find_map(|mut system| match system.solve(&mut fuel) {
            Solution::Empty => None,
            Solution::Unknown => Some(GroupMeeting::Unknown),
            Solution::Witness(point) => {
                Some(GroupMeeting::At([Side::First, Side::Second].map(|side| {
                    std::array::from_fn(|at| {
                        point[system.column(side, &[self.id(WorkItem::GroupId, at)])] as u32
                    })
                })))
            }
        });
        self.fuel = fuel;
        meeting.unwrap_or(GroupMeeting::Never)
    }
}
