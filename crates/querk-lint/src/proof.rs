//! Shows, for two symbolic work-items, that no two accesses can race.
//!
//! The proof is for one size of group, any input, and any number of groups unless that is given.
//! It takes arguments not to alias, and index arithmetic not to wrap.

use querk_analysis::{Facts, PureFunctions, Uniformity};
use querk_ir::{Definitions, Op, Rebuild, Rewrite, Space, Value, WorkItem, rewrite};
use querk_poly::sets::{Fuel, Solution};
use querk_poly::{
    Access, Domain, Layout, Polynomial, Scop, Side, Statement, System, Var, Variable,
};

use crate::influence::Traits;
use crate::intervals::Intervals;
use crate::launch::Launch;
use crate::survey::Survey;
use crate::{Checked, Doubt, Proof, Reach};

const PROOF_FUEL: Fuel = Fuel(1_500_000);
/// The search for groups is part of every check with a large launch.
const SEARCH_FUEL: Fuel = Fuel(60_000);
const MAX_DOUBTS: usize = 8;

/// With `is_exhaustive`, a run has cleared every pair in local memory that no input decides.
pub(crate) fn prove(checked: &Checked, launch: &Launch, is_exhaustive: bool) -> Proof {
    with_prover(checked, launch, PROOF_FUEL, |prover| {
        let mut doubts = prover.obstacles();
        let intervals =
            [Space::Local, Space::Global].map(|space| Intervals::of(prover.survey, space));
        let [Some(local), Some(global)] = &intervals else { return vec![Doubt::TooLarge] };
        for (a, b, space) in prover.pairs() {
            let is_proven = (space == Space::Local
                && is_exhaustive
                && prover.is_fixed(a)
                && prover.is_fixed(b))
                || prover.is_safe_within_group(
                    a,
                    b,
                    if space == Space::Local { local } else { global },
                ) && (space == Space::Local || prover.across_groups(a, b) == Meeting::Never);
            if prover.fuel == Fuel(0) {
                doubts.push(Doubt::TooLarge);
                break;
            }
            let doubt = (!is_proven).then(|| prover.doubt(a, b));
            doubts.extend(doubt.filter(|doubt| !doubts.contains(doubt)));
            if doubts.len() >= MAX_DOUBTS {
                break;
            }
        }
        doubts
    })
    .map_or(Proof { doubts: vec![Doubt::TooLarge] }, |doubts| Proof { doubts })
}

/// Groups that the solver cannot keep apart, and that are thus worth a run.
pub(crate) fn groups_that_may_meet(checked: &Checked, launch: &Launch) -> Vec<[u32; 3]> {
    let search = |prover: &mut Prover<'_>| {
        let pairs = prover.pairs().into_iter().filter(|&(_, _, space)| space == Space::Global);
        let meetings = pairs.filter_map(|(a, b, _)| match prover.across_groups(a, b) {
            Meeting::At(groups) => Some(groups),
            _ => None,
        });
        meetings.take(3).flatten().collect()
    };
    with_prover(checked, launch, SEARCH_FUEL, search).unwrap_or_default()
}

/// Puts the known sizes in place of the questions for them.
struct KnownSizes<'a>(&'a Launch);

impl Rewrite for KnownSizes<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let launch = self.0;
        let known = match cx.from.op(value) {
            Op::WorkItem(WorkItem::LocalSize | WorkItem::EnqueuedLocalSize) => launch.local,
            Op::WorkItem(WorkItem::GlobalOffset) => [0; 3],
            Op::WorkItem(WorkItem::GlobalSize) if !launch.is_global_assumed => launch.global(),
            Op::WorkItem(WorkItem::GroupCount) if !launch.is_global_assumed => launch.groups,
            _ => {
                cx.copy(value);
                return;
            }
        };
        let lanes = known.map(|size| cx.to.i32(size));
        let vector = cx.to.vector(&lanes);
        cx.bind(value, vector);
    }
}

fn with_prover<T>(
    checked: &Checked,
    launch: &Launch,
    mut fuel: Fuel,
    work: impl FnOnce(&mut Prover<'_>) -> T,
) -> Option<T> {
    let checked = Checked {
        kernel: querk_ir::Kernel { required_size: Some(launch.local), ..checked.kernel.clone() },
        function: rewrite(&checked.function, &mut KnownSizes(launch)).into(),
        globals: checked.globals.clone(),
        callees: checked.callees.clone(),
    };
    let (survey, function) = (&Survey::of(&checked), &checked.function);
    let no_callees: &dyn Definitions = &querk_ir::Program::default();
    let facts = &Facts::of(
        function,
        Some(&checked.kernel),
        &PureFunctions::called_by(function, no_callees),
    );
    let scop = &Scop::of_kernel(function, facts, &mut fuel)?;
    Some(work(&mut Prover { survey, facts, scop, launch, fuel }))
}

type Instance<'a> = (&'a Statement, &'a Access);

#[derive(PartialEq, Eq)]
enum Meeting {
    Never,
    /// The ids of two groups.
    At([[u32; 3]; 2]),
    Unknown,
}

struct Prover<'a> {
    survey: &'a Survey<'a>,
    facts: &'a Facts,
    scop: &'a Scop,
    launch: &'a Launch,
    fuel: Fuel,
}

impl<'a> Prover<'a> {
    fn object(&self, access: &Access) -> Option<usize> {
        self.survey.memory.based_at(self.scop.arrays[access.array].base)
    }

    fn site(&self, access: &Access) -> Option<usize> {
        let mut sites = self.survey.memory.sites_of(access.value);
        sites.find(|&site| self.survey.site(site).kind.writes() == access.is_write)
    }

    /// What keeps the pairs of accesses from being the whole story.
    fn obstacles(&self) -> Vec<Doubt> {
        let Survey { function, memory, barriers, .. } = self.survey;
        let is_contested = |class: usize| {
            memory.classes[class].is_written
                && [Space::Local, Space::Global].iter().any(|&it| memory.lives_in(class, it))
        };
        let has_lost_object =
            (0..memory.classes.len()).any(|it| is_contested(it) && memory.classes[it].has_escaped);
        let calls = function.calls().map(|(call, _)| call).filter(|&call| {
            let is_given_contested =
                function.args(call).iter().any(|&it| memory.class_of(it).is_some_and(is_contested));
            match self.survey.reach(call) {
                Reach::Private => false,
                Reach::Reads => is_given_contested || has_lost_object,
                Reach::Shares => true,
            }
        });
        let pointers = self.scop.accesses().map(|(_, access)| access).filter(|access| {
            let Some(site) = self.site(access).map(|site| self.survey.site(site)) else {
                return false;
            };
            let is_shared = crate::reach::is_shared(function.ty(site.pointer).space());
            let is_anywhere = memory.classes[site.class].is_unknown && is_shared;
            self.object(access).is_none() && (is_contested(site.class) || is_anywhere)
        });
        let divergent = barriers.iter().filter(|&&it| {
            self.facts.uniformity(&self.survey.checked.function).of_control(it)
                == Uniformity::Varying
        });
        let calls = calls.map(|call| Doubt::Call(function.trace(call)));
        let pointers = pointers.map(|access| Doubt::Pointer(function.trace(access.value)));
        let divergent = divergent.map(|&barrier| Doubt::Barrier(function.trace(barrier)));
        calls.chain(pointers).chain(divergent).take(MAX_DOUBTS).collect()
    }

    /// The accesses to one shared object that would race if they met.
    fn pairs(&mut self) -> Vec<(Instance<'a>, Instance<'a>, Space)> {
        let objects = &self.survey.memory.objects;
        let known =
            self.scop.accesses().filter_map(|it| Some((it, self.object(it.1)?, self.site(it.1)?)));
        let shared: Vec<_> = known
            .filter(|&(_, object, _)| {
                matches!(objects[object].space, Space::Local | Space::Global)
                    && !objects[object].is_internal
            })
            .collect();
        let mut pairs = Vec::new();
        for (position, &(a, object, first)) in shared.iter().enumerate() {
            if self.fuel.spend(shared.len() - position).is_none() {
                // One pair is enough for the caller to find that the fuel is spent.
                return vec![(a, a, objects[object].space)];
            }
            for &(b, _, second) in shared[position..].iter().filter(|it| it.1 == object) {
                let kinds = [first, second].map(|site| self.survey.site(site).kind);
                if kinds[0].conflicts_with(kinds[1]) && !self.store_one_value(a.1, b.1) {
                    pairs.push((a, b, objects[object].space));
                }
            }
        }
        pairs
    }

    fn store_one_value(&self, a: &Access, b: &Access) -> bool {
        let function = self.survey.function;
        let stored = |it: &Access| {
            matches!(function.op(it.value), Op::Store(_)).then(|| function.args(it.value)[1])
        };
        let is_aligned = |it: &Access| it.offset.divided(it.size).is_some();
        stored(a).filter(|&it| Some(it) == stored(b) && is_aligned(a) && is_aligned(b)).is_some_and(
            |value| {
                self.facts.uniformity(&self.survey.checked.function).of_value(value)
                    == Uniformity::Launch
                    && (function.is_floating(value) || self.facts.loops.around(value).is_none())
            },
        )
    }

    /// Whether the access, and every barrier, happens in the same way in each group on any input.
    fn is_fixed(&self, (_, access): Instance<'_>) -> bool {
        let barriers = self.survey.barriers.iter().map(|&barrier| self.survey.control(barrier));
        let is_ordered_otherwise = self.survey.function.values().any(|(value, inst)| {
            matches!(inst.op, Op::SubGroupBarrier(_)) || crate::slice::is_spin(self.survey, value)
        });
        !is_ordered_otherwise
            && self.site(access).is_some_and(|site| {
                let mut influences = barriers.chain([self.survey.influence(site)]);
                influences.all(|it| it.all_inputs() == 0 && (it.traits - Traits::LOCAL).is_empty())
            })
            && !self.survey.function.values().any(|(_, it)| {
                matches!(it.op, Op::WorkItem(WorkItem::GlobalSize | WorkItem::GroupCount))
            })
    }

    fn doubt(&self, a: Instance<'_>, b: Instance<'_>) -> Doubt {
        let (function, object) =
            (self.survey.function, self.object(a.1).expect("a pair has an object"));
        Doubt::Pair(
            self.survey.memory.owner(function, object),
            function.trace(a.1.value),
            function.trace(b.1.value),
        )
    }

    fn id(&self, fact: WorkItem, dimension: usize) -> Var {
        let position = self
            .scop
            .variables
            .iter()
            .position(|it| *it == Variable::WorkItem(fact, dimension as u8));
        Var(position.expect("a kernel's model has every id") as u32)
    }

    /// Whether the two work-items may have different values of a variable.
    fn is_own(
        &self,
        variable: &Variable,
        agreed: Uniformity,
        is_in_step: &dyn Fn(Value) -> bool,
    ) -> bool {
        let loops = &self.facts.loops;
        let all_in_step = |innermost: Option<&querk_analysis::LoopInfo>| {
            std::iter::successors(innermost, |info| loops.get(info.parent?))
                .all(|info| is_in_step(info.construct))
        };
        let differs = |value: Value| {
            self.facts.uniformity(&self.survey.checked.function).of_value(value) > agreed
        };
        match *variable {
            Variable::Iteration(construct) => !all_in_step(loops.get(construct)),
            Variable::Parameter(value, _) => differs(value),
            Variable::Changing(value, _) | Variable::Data(value) => {
                differs(value) || !all_in_step(loops.around(value))
            }
            _ => variable.is_id(),
        }
    }

    /// Two work-items, one at each access, that touch a byte in common.
    fn system<'s>(
        &self,
        instances: [Instance<'a>; 2],
        is_own: &'s dyn Fn(&Variable) -> bool,
    ) -> System<'s>
    where
        'a: 's,
    {
        let mut system = System::new(self.scop, is_own);
        for (side, (statement, _)) in [Side::First, Side::Second].into_iter().zip(instances) {
            system.require(side, &statement.domain);
            for at in 0..3 {
                let [global, local, group] =
                    [WorkItem::GlobalId, WorkItem::LocalId, WorkItem::GroupId]
                        .map(|it| Polynomial::from(self.id(it, at)));
                let [size, count] = [self.launch.local[at], self.launch.groups[at]].map(i64::from);
                let offset = global.plus(&group, -size).and_then(|it| it.plus(&local, -1));
                system.require(side, &Domain::zero(offset));
                system.require(side, &Domain::ordered(&local, 1, &Polynomial::constant(size)));
                if !self.launch.is_global_assumed || count == 1 {
                    system.require(side, &Domain::ordered(&group, 1, &Polynomial::constant(count)));
                }
            }
        }
        let [a, b] = instances.map(|(_, access)| access);
        system.require_gap(&a.offset, &b.offset, Some(1 - b.size), Some(a.size - 1));
        let mut extents = self.scop.arrays[a.array].extents.iter().flatten();
        let have_same_rows = a.subscripts.len() > 1
            && a.layout.max(b.layout) == Layout::Proven
            && !extents.any(|&extent| self.scop.depends(extent, is_own));
        for (a, b) in a.subscripts.iter().zip(&b.subscripts).filter(|_| have_same_rows) {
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

    fn is_safe_within_group(
        &mut self,
        a: Instance<'a>,
        b: Instance<'a>,
        intervals: &Intervals,
    ) -> bool {
        if !intervals.may_meet(a.1.value, b.1.value) {
            return true;
        }
        let is_in_step = |construct| intervals.are_in_step(a.1.value, b.1.value, construct);
        let is_own =
            |variable: &Variable| self.is_own(variable, Uniformity::WorkGroup, &is_in_step);
        let mut system = self.system([a, b], &is_own);
        for group in (0..3).map(|at| Polynomial::from(self.id(WorkItem::GroupId, at))) {
            system.require_gap(&group, &group, Some(0), Some(0));
        }
        let mut fuel = self.fuel;
        let is_safe =
            self.differences(&system, WorkItem::LocalId).iter().all(|it| it.is_empty(&mut fuel));
        self.fuel = fuel;
        is_safe
    }

    fn across_groups(&mut self, a: Instance<'a>, b: Instance<'a>) -> Meeting {
        let is_own = |variable: &Variable| self.is_own(variable, Uniformity::Launch, &|_| false);
        let (system, mut fuel) = (self.system([a, b], &is_own), self.fuel);
        let mut ways = self.differences(&system, WorkItem::GroupId).into_iter();
        let meeting = ways.find_map(|mut system| match system.solve(&mut fuel) {
            Solution::Empty => None,
            Solution::Unknown => Some(Meeting::Unknown),
            Solution::Witness(point) => {
                Some(Meeting::At([Side::First, Side::Second].map(|side| {
                    std::array::from_fn(|at| {
                        point[system.column(side, &[self.id(WorkItem::GroupId, at)])] as u32
                    })
                })))
            }
        });
        self.fuel = fuel;
        meeting.unwrap_or(Meeting::Never)
    }
}
