//! Shows, for two symbolic work-items, that no two accesses can race.
//!
//! The proof is for one size of group, any data, and any number of groups unless that is given.
//! Whatever else it rests on is among the proof's [`crate::Premise`]s, and whatever it cannot follow is a
//! [`Doubt`].

mod exhaustion;
mod meetings;
mod obstacles;
mod premises;

use querk_analysis::{FunctionFacts, PureFunctions, Uniformity};
use querk_ir::{AtomicScope, Definitions, Op, Rebuild, Rewrite, Space, Value, WorkItem, rewrite};
use querk_poly::sets::Fuel;
use querk_poly::{ArrayAccess, Scop, Statement, TexelAccess};

use self::exhaustion::Exhaustion;
use self::meetings::GroupMeeting;
use crate::intervals::Intervals;
use crate::launch::CheckedLaunch;
use crate::survey::Survey;
use crate::{Checked, Doubt, Owner, Proof, Report};

/// In steps of the solver. A proof is made only on request, so it may take much longer than a
/// check.
const PROOF_FUEL: Fuel = Fuel(1_500_000);
/// Much less, since every check with a large launch searches for groups that may meet.
const SEARCH_FUEL: Fuel = Fuel(60_000);
/// One doubt already defeats the proof. A few more show the user how much stands in its way.
const MAX_DOUBTS: usize = 8;

pub(crate) fn prove(checked: &Checked, report: &Report) -> Proof {
    let proof = with_prover(checked, &report.launch, PROOF_FUEL, |prover| {
        let mut doubts = prover.obstacles();
        doubts.extend(report.races_at_likelier_size.map(Doubt::GuessedSize));
        prover.add_unproven_pairs(report, &mut doubts);
        Proof { doubts, premises: premises::of(prover) }
    });
    proof.unwrap_or(Proof { doubts: vec![Doubt::TooLarge], premises: Vec::new() })
}

/// Groups that the solver cannot keep apart, and that are thus worth a run.
pub(crate) fn groups_that_may_meet(checked: &Checked, launch: &CheckedLaunch) -> Vec<[u32; 3]> {
    let search = |prover: &mut Prover<'_>| {
        let pairs = prover.pairs().into_iter().filter(|pair| pair.memory == Shared::Buffer);
        let meetings = pairs.filter_map(|pair| match prover.across_groups(&pair) {
            GroupMeeting::At(groups) => Some(groups),
            _ => None,
        });
        meetings.take(3).flatten().collect()
    };
    with_prover(checked, launch, SEARCH_FUEL, search).unwrap_or_default()
}

/// Puts the known sizes in place of the questions for them.
struct KnownSizes<'a>(&'a CheckedLaunch);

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
    original: &Checked,
    launch: &CheckedLaunch,
    mut fuel: Fuel,
    work: impl FnOnce(&mut Prover<'_>) -> T,
) -> Option<T> {
    let checked = Checked {
        kernel: querk_ir::Kernel { required_size: Some(launch.local), ..original.kernel.clone() },
        function: rewrite(&original.function, &mut KnownSizes(launch)).into(),
        globals: original.globals.clone(),
        callees: original.callees.clone(),
        sub_group_size: original.sub_group_size,
    };
    let (survey, function) = (&Survey::of(&checked, &[]), &checked.function);
    let no_callees: &dyn Definitions = &querk_ir::Program::default();
    let facts = &FunctionFacts::of(
        function,
        Some(&checked.kernel),
        &PureFunctions::called_by(function, no_callees),
    );
    let ranges = premises::ranges(function, facts, launch);
    let scop = &Scop::of_kernel(function, facts, ranges.each_ref(), &mut fuel)?;
    Some(work(&mut Prover { original, survey, facts, scop, launch, fuel }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shared {
    Local,
    Buffer,
    Image,
}

/// Where two accesses go.
#[derive(Clone, Copy)]
enum PairPlaces<'a> {
    Bytes([&'a ArrayAccess; 2]),
    Texels([&'a TexelAccess; 2]),
}

/// Two accesses to one shared object that would race if they met.
struct Pair<'a> {
    statements: [&'a Statement; 2],
    places: PairPlaces<'a>,
    memory: Shared,
    /// They are atomic for the work-items of one group, so they can race only across groups.
    is_atomic_in_group: bool,
}

impl Pair<'_> {
    fn values(&self) -> [Value; 2] {
        match self.places {
            PairPlaces::Bytes(accesses) => accesses.map(|access| access.value),
            PairPlaces::Texels(accesses) => accesses.map(|access| access.value),
        }
    }
}

struct Prover<'a> {
    /// The kernel before its sizes were put in. All else is about the kernel after that.
    original: &'a Checked,
    survey: &'a Survey<'a>,
    facts: &'a FunctionFacts,
    scop: &'a Scop,
    launch: &'a CheckedLaunch,
    fuel: Fuel,
}

impl<'a> Prover<'a> {
    fn object(&self, access: &ArrayAccess) -> Option<usize> {
        self.survey.memory.based_at(self.scop.arrays[access.array].base)
    }

    fn site(&self, access: &ArrayAccess) -> Option<usize> {
        let mut sites = self.survey.memory.sites_of(access.value);
        sites.find(|&site| self.survey.site(site).kind.writes() == access.is_write)
    }

    fn uniformity(&self, value: Value) -> Uniformity {
        self.facts.uniformity(self.survey.function).of_value(value)
    }

    fn texels(&self) -> impl Iterator<Item = (&'a Statement, &'a TexelAccess)> + use<'a> {
        let statements = self.scop.statements.iter();
        statements.flat_map(|it| it.texels.iter().map(move |access| (it, access)))
    }

    fn add_unproven_pairs(&mut self, report: &Report, doubts: &mut Vec<Doubt>) {
        let intervals = [Space::Local, Space::Global].map(|it| Intervals::of(self.survey, it));
        let [Some(local), Some(global)] = &intervals else { return doubts.push(Doubt::TooLarge) };
        let exhaustion = Exhaustion::of(self.survey, self.original, report);
        for pair in self.pairs() {
            // No barrier is taken to order the accesses to an image.
            let intervals = match pair.memory {
                Shared::Local => Some(local),
                Shared::Buffer => Some(global),
                Shared::Image => None,
            };
            let is_proven = match pair.memory {
                Shared::Local if exhaustion.as_ref().is_some_and(|it| it.clears(&pair)) => true,
                _ if !pair.is_atomic_in_group && !self.is_safe_within_group(&pair, intervals) => {
                    false
                }
                Shared::Local => true,
                Shared::Buffer | Shared::Image => self.across_groups(&pair) == GroupMeeting::Never,
            };
            if self.fuel == Fuel(0) {
                break;
            }
            let doubt = (!is_proven).then(|| self.doubt(&pair));
            doubts.extend(doubt.filter(|doubt| !doubts.contains(doubt)));
            if doubts.len() >= MAX_DOUBTS {
                break;
            }
        }
        if self.fuel == Fuel(0) {
            doubts.push(Doubt::TooLarge);
        }
    }

    /// Some are missing if the fuel runs out.
    fn pairs(&mut self) -> Vec<Pair<'a>> {
        let objects = &self.survey.memory.objects;
        let known =
            self.scop.accesses().filter_map(|it| Some((it, self.object(it.1)?, self.site(it.1)?)));
        let shared: Vec<_> = known
            .filter(|&(_, object, _)| {
                crate::reach::is_shared(Some(objects[object].space)) && !objects[object].is_internal
            })
            .collect();
        let mut pairs = Vec::new();
        for (position, &(a, object, first)) in shared.iter().enumerate() {
            if self.fuel.spend(shared.len() - position).is_none() {
                return pairs;
            }
            let is_local = objects[object].space == Space::Local;
            for &(b, _, second) in shared[position..].iter().filter(|it| it.1 == object) {
                let [first, second] = [first, second].map(|site| self.survey.site(site));
                // `None` is the least scope. It is a plain access's, and that of two atomics that
                // differ in size.
                let scope = first.scope.min(second.scope).filter(|_| first.size == second.size);
                if (first.kind.writes() || second.kind.writes())
                    && scope != Some(AtomicScope::Device)
                    && !self.store_one_value(a.1, b.1)
                {
                    pairs.push(Pair {
                        statements: [a.0, b.0],
                        places: PairPlaces::Bytes([a.1, b.1]),
                        memory: if is_local { Shared::Local } else { Shared::Buffer },
                        is_atomic_in_group: scope == Some(AtomicScope::WorkGroup),
                    });
                }
            }
        }
        for (position, a) in self.texels().enumerate() {
            let conflicts = |b: &TexelAccess| {
                let [first, second] = [a.1, b].map(|it| self.survey.function.args(it.value).get(2));
                let write_one_colour =
                    first == second && first.is_some_and(|&it| self.is_agreed(it));
                b.image == a.1.image && (a.1.is_write || b.is_write) && !write_one_colour
            };
            pairs.extend(self.texels().skip(position).filter(|b| conflicts(b.1)).map(|b| Pair {
                statements: [a.0, b.0],
                places: PairPlaces::Texels([a.1, b.1]),
                memory: Shared::Image,
                is_atomic_in_group: false,
            }));
        }
        pairs
    }

    /// Whether a value is one and the same in the whole launch.
    fn is_agreed(&self, value: Value) -> bool {
        self.uniformity(value) == Uniformity::Launch
            && self.survey.function.op(value) != Op::Undef
            && (self.survey.function.is_floating(value) || self.facts.loops.around(value).is_none())
    }

    /// Whether both store one agreed value, each over whole elements.
    fn store_one_value(&self, a: &ArrayAccess, b: &ArrayAccess) -> bool {
        let function = self.survey.function;
        let stored = |it: &ArrayAccess| {
            matches!(function.op(it.value), Op::Store(_)).then(|| function.args(it.value)[1])
        };
        let is_aligned = |it: &ArrayAccess| it.offset.divided(it.size).is_some();
        stored(a) == stored(b)
            && stored(a).is_some_and(|it| self.is_agreed(it))
            && is_aligned(a)
            && is_aligned(b)
    }

    fn doubt(&self, pair: &Pair<'_>) -> Doubt {
        let function = self.survey.function;
        let [first, second] = pair.values().map(|value| function.trace(value));
        let owner = match pair.places {
            PairPlaces::Bytes([access, _]) => {
                self.object(access).map(|object| self.survey.memory.owner(function, object))
            }
            PairPlaces::Texels([access, _]) => {
                function.params().iter().position(|&it| it == access.image).map(Owner::Parameter)
            }
        };
        match owner {
            Some(owner) => Doubt::Pair(owner, first, second),
            None => Doubt::Pointer(first),
        }
    }
}
