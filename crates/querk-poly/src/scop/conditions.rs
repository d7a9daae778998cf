//! Branch conditions and loop tests as domains.

use querk_analysis::{LoopInfo, Relation, Step, TripCount};
use querk_ir::{BinaryOp, CompareOp, Construct, Op, Value};

use super::expressions::Translator;
use crate::sets::Fuel;
use crate::{Domain, ModelVariable, Obstacle, Polynomial};

/// For the operators and comparisons of one condition, which may share operands.
const CONDITION_FUEL: Fuel = Fuel(64);
/// How many earlier instructions of each region are searched for guard clauses. Without a limit, a
/// region with many loops would take quadratic time.
const MAX_GUARD_DISTANCE: usize = 256;

/// Where a loop's iterations are.
pub(super) struct Iterations {
    /// Those that begin, if only by making the test.
    pub(super) begun: Domain,
    /// Those that pass the test.
    pub(super) passed: Domain,
}

impl Translator<'_> {
    /// Where `condition` is `holds`.
    pub(super) fn condition(&mut self, condition: Value, holds: bool) -> Domain {
        self.condition_within(condition, holds, &mut { CONDITION_FUEL })
    }

    fn condition_within(&mut self, value: Value, holds: bool, fuel: &mut Fuel) -> Domain {
        if let Some(known) = self.tests.get(&value) {
            return known[usize::from(holds)].clone();
        }
        let (function, args) = (self.function, self.function.args(value));
        let domain = match function.op(value) {
            _ if fuel.spend(1).is_none() => None,
            Op::Const(bits) => Some(Domain::constant((bits != 0) == holds)),
            Op::Binary(BinaryOp::Xor, _) if function.constant(args[1]) == Some(1) => {
                Some(self.condition_within(args[0], !holds, fuel))
            }
            Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), _) => {
                let [a, b] = [0, 1].map(|at| self.condition_within(args[at], holds, fuel));
                if (op == BinaryOp::And) == holds { Some(a.and(&b)) } else { a.or(&b) }
            }
            Op::Select => self.choice(value, holds, fuel),
            Op::Compare(op) if function.ty(args[0]).is_int() => {
                let assumed_before = self.scop.assumes_no_wrap;
                let domain = self.comparison(op, args[0], args[1], holds);
                self.scop.assumes_no_wrap &= assumed_before || domain.is_some();
                domain
            }
            _ => None,
        };
        domain.unwrap_or_else(Domain::unknown)
    }

    /// Where a `select` of bools is `holds`. With one constant arm, it is LLVM's `&&` or `||`.
    fn choice(&mut self, select: Value, holds: bool, fuel: &mut Fuel) -> Option<Domain> {
        let &[selector, if_true, if_false] = self.function.args(select) else { return None };
        let constant = |arm| self.function.constant(arm).map(|bits| bits != 0);
        let (picks_constant, fixed, other) = match (constant(if_true), constant(if_false)) {
            (Some(fixed), _) => (true, fixed, if_false),
            (_, Some(fixed)) => (false, fixed, if_true),
            (None, None) => {
                let [first, second] = [(true, if_true), (false, if_false)].map(|(picks, arm)| {
                    let picked = self.condition_within(selector, picks, fuel);
                    picked.and(&self.condition_within(arm, holds, fuel))
                });
                return first.or(&second);
            }
        };
        let other = self.condition_within(other, holds, fuel);
        if fixed == holds {
            self.condition_within(selector, picks_constant, fuel).or(&other)
        } else {
            Some(self.condition_within(selector, !picks_constant, fuel).and(&other))
        }
    }

    fn comparison(&mut self, op: CompareOp, a: Value, b: Value, holds: bool) -> Option<Domain> {
        let (left, right) = (self.integer(a), self.integer(b));
        if !self.scop.is_affine(&left) || !self.scop.is_affine(&right) {
            return None;
        }
        let Some((relation, is_signed)) = Relation::of(op, holds) else {
            return Some(Domain::zero(left.plus(&right, -1)));
        };
        let ((small, low), gap, (large, high)) = match relation {
            Relation::NotEqual => {
                return Domain::ordered(&left, 1, &right).or(&Domain::ordered(&right, 1, &left));
            }
            Relation::Less => ((a, left), 1, (b, right)),
            Relation::LessOrEqual => ((a, left), 0, (b, right)),
            Relation::Greater => ((b, right), 1, (a, left)),
            Relation::GreaterOrEqual => ((b, right), 0, (a, left)),
        };
        let ordered = Domain::ordered(&low, gap, &high);
        if is_signed {
            return Some(ordered);
        }
        // A negative number is large when unsigned, which range checks rely on. The side that
        // varies may be one; a limit is assumed not to be, where the model may assume.
        let [is_low_fixed, is_high_fixed] =
            [&low, &high].map(|side| !self.scop.mentions(side, &ModelVariable::varies));
        let is_high_safe =
            self.is_surely_non_negative(large) || is_high_fixed && self.unsigned(large).is_some();
        let is_low_safe =
            self.is_surely_non_negative(small) || is_low_fixed && self.unsigned(small).is_some();
        let zero = Polynomial::default();
        let [low_is_small, high_is_large] =
            [Domain::ordered(&zero, 0, &low), Domain::ordered(&high, 1, &zero)];
        match (is_low_safe, is_high_safe) {
            (true, true) => Some(ordered),
            (false, true) => Some(low_is_small.and(&ordered)),
            (true, false) => ordered.or(&high_is_large),
            (false, false) => {
                low_is_small.and(&ordered.or(&high_is_large)?).or(&high_is_large.and(&ordered))
            }
        }
    }

    /// What holds for every work-item of a launch.
    pub(super) fn launch(&mut self) -> Domain {
        (0..3).fold(Domain::constant(true), |known, dimension| {
            use querk_ir::WorkItem::*;
            let [global, _, _, size] = [GlobalId, LocalId, GroupId, GlobalSize].map(|fact| {
                Polynomial::from(self.intern(ModelVariable::WorkItem(fact, dimension)))
            });
            known.and(&Domain::ordered(&global, 1, &size))
        })
    }

    /// Any number of iterations. The loop's test is then a branch like any other.
    pub(super) fn any_iterations(&mut self, info: &LoopInfo) -> Domain {
        let iteration = self.intern(ModelVariable::Iteration(info.construct));
        Domain::non_negative(Some(iteration.into())).approximate()
    }

    /// What the branches before the part have shown, as far as that needs no assumption.
    pub(super) fn context(&mut self) -> Domain {
        let (function, tree) = (self.function, &self.facts.tree);
        let first = self.scop.items[0];
        let arms = |value: Value| match function.op(value) {
            Op::Construct(id)
                if let Construct::If { exit, then, otherwise } = function.construct(id) =>
            {
                Some((*exit, [(true, *then), (false, *otherwise)]))
            }
            _ => None,
        };
        let mut known = Vec::new();
        for inner in std::iter::once(first).chain(tree.ancestors(first)) {
            let region = tree.region_of(function, inner);
            let earlier = function.list(region).iter().rev().skip_while(|&&it| it >= inner);
            for &guard in earlier.take(MAX_GUARD_DISTANCE) {
                let Some((exit, arms)) = arms(guard) else { continue };
                let leaving = arms
                    .iter()
                    .filter(|it| function.op(function.terminator(it.1)) != Op::Jump(exit));
                known.extend(leaving.map(|&(holds, _)| (guard, !holds)));
            }
            if let Some((parent, _)) = tree.parent(inner)
                && let Some((_, [(_, then), _])) = arms(parent)
            {
                known.push((parent, region == then));
            }
        }
        known.sort();
        let mut context = Domain::constant(true);
        for (branch, holds) in known {
            for (part, holds) in
                querk_analysis::conjuncts(function, function.args(branch)[0], holds)
            {
                let domain = self.condition(part, holds);
                let assumes = std::mem::take(&mut self.scop.assumes_no_wrap);
                if !assumes && domain.is_exact && domain.cases.len() == 1 {
                    context = context.and(&domain);
                }
            }
        }
        context
    }

    pub(super) fn iterations(&mut self, info: &LoopInfo) -> Result<Iterations, Obstacle> {
        let test = info.test.ok_or(Obstacle::Uncounted)?;
        let step = match test.counter.step {
            _ if info.trip_count == TripCount::Unknown => return Err(Obstacle::Uncounted),
            Step::Add(step) => step,
            Step::AddValue(_) => return Err(Obstacle::VariableStep),
            Step::Multiply(_) | Step::Divide(_) => return Err(Obstacle::Geometric),
        };
        let iteration = self.intern(ModelVariable::Iteration(info.construct));
        let is_counted = matches!(info.trip_count, TripCount::Constant(_));
        // `!=` stands for `<` only if the counter cannot start beyond the bound or step over it. One
        // that did would run on until it overflowed, unless something else can end the loop.
        if test.relation == Relation::NotEqual && !is_counted {
            let overflow_is_excluded =
                test.is_only && (test.counter.no_wrap || self.assume(|_| false).is_some());
            overflow_is_excluded.then_some(()).ok_or(Obstacle::Uncounted)?;
        }
        let (tested, bound) = match test.is_signed {
            true => (self.integer(test.tested), self.integer(test.bound)),
            false => {
                self.unsigned(test.tested).zip(self.unsigned(test.bound)).ok_or(Obstacle::Bound)?
            }
        };
        if tested.coefficient(&[iteration]) != step {
            return Err(Obstacle::Uncounted);
        }
        let gap = !matches!(test.relation, Relation::LessOrEqual | Relation::GreaterOrEqual);
        let room = bound.plus(&tested, -1).and_then(|it| it.scaled(step.signum()));
        let room = room.and_then(|it| it.shifted(-i64::from(gap)));
        let room = room.filter(|it| self.scop.is_affine(it)).ok_or(Obstacle::Bound)?;

        let (zero, iteration) = (Polynomial::default(), Polynomial::from(iteration));
        let stays = Domain::ordered(&zero, 0, &room);
        let started = Domain::ordered(&zero, 0, &iteration);
        let room_before = room.shifted(step.abs()).ok_or(Obstacle::Bound)?;
        let room_before_first = room_before.plus(&iteration, step.abs()).ok_or(Obstacle::Bound)?;
        let only_first =
            Domain::zero(Some(iteration)).and(&Domain::ordered(&room_before_first, 1, &zero));
        let begun = started.and(&Domain::ordered(&zero, 0, &room_before)).or(&only_first);

        let parts = querk_analysis::conjuncts(
            self.function,
            self.function.args(test.guard)[0],
            !test.leaves_if,
        );
        let mut outcomes = [Domain::ordered(&room, 1, &zero), stays.clone()];
        if parts.contains(&(test.comparison, false)) {
            outcomes.reverse();
        }
        self.tests.insert(test.comparison, outcomes);
        Ok(Iterations { begun: begun.ok_or(Obstacle::Bound)?, passed: started.and(&stays) })
    }
}
