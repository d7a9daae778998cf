//! Reads the role of each input from how the kernel uses it.

use querk_analysis::{Induction, LoopInfo, Step};
use querk_ir::{BinaryOp, CompareOp, Construct, MathOp, Op, Space, Value};
use rustc_hash::FxHashMap;

use crate::influence::{Influence, Input, InputSet, Traits, only};
use crate::survey::Survey;

#[derive(Default)]
pub(crate) struct Roles {
    /// Compared with a global id or a group's, in each dimension.
    pub(super) bounds: [InputSet; 3],
    /// Subtracted from a bound, as the radius in `id < n - radius` is, or used as the distance of a
    /// shift. These must stay small.
    pub(super) margins: InputSet,
    /// They end loops, or index small arrays.
    pub(super) counts: InputSet,
    /// Compared in some other way than as a bound.
    pub(super) compared: InputSet,
    pub(super) in_addresses: InputSet,
    /// The constants that an input is tested for.
    pub(super) cases: FxHashMap<usize, Vec<u64>>,
    /// For an input that is tested as in `columns % 4 == 0`, that power of two. A test of the
    /// lowest bit alone is as likely to be of a flag, and does not count.
    pub(super) alignments: FxHashMap<usize, u64>,
    /// Used for nothing but tests for constants, so that each outcome is one that the author expects.
    pub(super) switches: InputSet,
    /// The distances in `a[i] = a[i + k]` that the kernel compares with nothing.
    pub(super) shifts: InputSet,
    /// They decide whether an update whose index comes from data is made.
    pub(super) update_guards: InputSet,
    /// For an input that ends a loop with a barrier, or a loop over blocks.
    pub(super) strides: FxHashMap<usize, LoopStride>,
    /// See [`crate::influence::Influences::given_values`].
    pub(super) given_values: Vec<Option<u64>>,
}

/// How much of an input one iteration takes: `constant` times each of the `divisors`.
#[derive(Clone, Copy)]
pub(super) struct LoopStride {
    pub(super) constant: u64,
    pub(super) divisors: InputSet,
}

/// How many operations may lie between an input and the bound of a loop, as in `(n + 63) / 64 - 1`.
const MAX_BOUND_DEPTH: usize = 6;

/// The work-items of a group often share out several blocks in one iteration.
const BLOCKS_AT_ONCE: u64 = 3;

impl Roles {
    pub(crate) fn of(survey: &Survey<'_>) -> Roles {
        let (function, given_values) = (survey.function, survey.influences.given_values.clone());
        let mut roles = Roles { given_values, ..Roles::default() };
        let inputs = |value: Value| survey.influences.of_value(value).inputs;
        let mut in_other_uses = 0;
        for (value, inst) in function.values() {
            let is_test = match (inst.op, function.args(value)) {
                (Op::Compare(CompareOp::Eq | CompareOp::Ne), &[_, b]) => {
                    function.constant(b).is_some()
                }
                (op, _) => matches!(op, Op::Construct(_)),
            };
            let used = function.args(value).iter().filter(|_| !is_test);
            let used = used.filter_map(|arg| survey.influences.given_by.get(arg));
            in_other_uses |= used.fold(0, |all, &input| all | only(input));
            match (inst.op, function.args(value)) {
                (Op::Compare(op), &[a, b]) if function.ty(a).is_int() => {
                    match function
                        .constant(b)
                        .filter(|_| matches!(op, CompareOp::Eq | CompareOp::Ne))
                    {
                        Some(case) => roles.add_cases(survey, a, &[case]),
                        None => roles.add_comparison(survey, a, b),
                    }
                }
                (Op::Math(MathOp::SMin | MathOp::SMax | MathOp::UMin | MathOp::UMax), &[a, b]) => {
                    roles.add_comparison(survey, a, b);
                }
                (Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, _), &[_, by]) => {
                    roles.margins |= inputs(by);
                }
                (Op::Construct(id), args) => match function.construct(id) {
                    Construct::Loop(_) => roles.counts |= survey.choice(value).inputs,
                    Construct::Switch { arms, .. } => {
                        let cases: Vec<u64> = arms.iter().flat_map(|it| it.cases.clone()).collect();
                        roles.add_cases(survey, args[0], &cases);
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        for site in &survey.memory.sites {
            roles.in_addresses |= inputs(site.pointer);
            let class = &survey.memory.classes[site.class];
            if class.least_size.is_some() || class.spaces.contains(&Space::Local) {
                roles.counts |= inputs(site.pointer);
            }
        }
        let settings = roles
            .cases
            .keys()
            .filter(|&&it| !matches!(survey.influences.inputs[it], Input::Contents(_)));
        roles.switches = settings.fold(0, |all, &input| all | only(input)) & !in_other_uses;
        let shifted = (0..survey.memory.sites.len()).filter_map(|site| survey.shifted_read(site));
        roles.shifts = shifted.fold(0, |all, (_, input)| all | input) & !roles.compared;
        let guards = survey.updates_by_data().map(|site| survey.control(survey.site(site).value));
        roles.update_guards = guards.fold(0, |all, guard| all | guard.all_inputs());
        for info in survey.loops.iter().filter(|info| info.contains_any(&survey.barriers)) {
            roles.add_loop_strides(survey, info);
        }
        roles.add_block_strides(survey);
        roles
    }

    /// For a count such as `columns / 256`, which may reach its loop by any route.
    fn add_block_strides(&mut self, survey: &Survey<'_>) {
        for (value, inst) in survey.function.values() {
            let Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::LShr, _) = inst.op else {
                continue;
            };
            let whole = survey.influences.given_by.get(&survey.function.args(value)[0]);
            if whole.is_some_and(|&input| self.counts & only(input) != 0) {
                let stride = LoopStride { constant: BLOCKS_AT_ONCE, divisors: 0 };
                self.add_strides(survey, value, stride, 1);
            }
        }
    }

    /// The loop's own test is not enough here, since it has none if its bound holds a division.
    fn add_loop_strides(&mut self, survey: &Survey<'_>, info: &LoopInfo) {
        let function = survey.function;
        for &test in function.list(info.parts.body) {
            let (Op::Compare(_), &[a, b]) = (function.op(test), function.args(test)) else {
                continue;
            };
            for (tested, bound) in [(a, b), (b, a)] {
                let is_tested = |it: &&Induction| it.param == tested || it.next == tested;
                let Some(counter) = info.inductions.iter().find(is_tested) else { continue };
                let constant =
                    if let Step::Add(step) = counter.step { step.unsigned_abs() } else { 1 };
                for end in [bound, counter.start] {
                    self.add_strides(
                        survey,
                        end,
                        LoopStride { constant, divisors: 0 },
                        MAX_BOUND_DEPTH,
                    );
                }
            }
        }
    }

    /// One iteration of a loop takes `stride` of `value`.
    fn add_strides(&mut self, survey: &Survey<'_>, value: Value, stride: LoopStride, depth: usize) {
        let (function, args) = (survey.function, survey.function.args(value));
        if let Some(&input) = survey.influences.given_by.get(&value) {
            let known = self.strides.entry(input).or_insert(stride);
            known.constant = known.constant.max(stride.constant);
            known.divisors |= stride.divisors;
            return;
        }
        let times =
            |factor: u64| LoopStride { constant: stride.constant.saturating_mul(factor), ..stride };
        let stride = match function.op(value) {
            _ if depth == 0 => return,
            Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv, _) => match function.constant(args[1]) {
                Some(divisor) => times(divisor),
                None => LoopStride {
                    divisors: stride.divisors | survey.influences.of_value(args[1]).inputs,
                    ..stride
                },
            },
            Op::Binary(BinaryOp::LShr | BinaryOp::AShr, _) => {
                times(1 << function.constant(args[1]).unwrap_or(0).min(30))
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Sub, _) | Op::Convert(_) => stride,
            // Either operand can end the loop early, as in `min(n, (part + 1) * part_size)`.
            Op::Math(MathOp::SMin | MathOp::UMin) | Op::Binary(BinaryOp::Mul, _) => {
                return args.iter().for_each(|&it| self.add_strides(survey, it, stride, depth - 1));
            }
            _ => return,
        };
        // The second operand is a divisor, or what rounds a quotient up.
        self.add_strides(survey, args[0], stride, depth - 1);
    }

    pub(crate) fn switches(&self) -> InputSet {
        self.switches
    }

    pub(crate) fn update_guards(&self) -> InputSet {
        self.update_guards
    }

    pub(crate) fn shifts(&self) -> InputSet {
        self.shifts
    }

    fn add_cases(&mut self, survey: &Survey<'_>, tested: Value, cases: &[u64]) {
        if let (Op::Binary(BinaryOp::And, _), &[whole, mask], [0]) =
            (survey.function.op(tested), survey.function.args(tested), cases)
            && let Some(&input) = survey.influences.given_by.get(&whole)
            && let Some(mask @ 3..1024) = survey.function.constant(mask)
            && (mask + 1).is_power_of_two()
        {
            self.alignments.insert(input, mask + 1);
        }
        let Some(&input) = survey.influences.given_by.get(&tested) else { return };
        self.cases.entry(input).or_default().extend(cases);
    }

    fn add_comparison(&mut self, survey: &Survey<'_>, a: Value, b: Value) {
        let influence = |value: Value| survey.influences.of_value(value);
        self.compared |= influence(a).inputs | influence(b).inputs;
        for (id, limit) in [(a, b), (b, a)] {
            let is_plain_limit =
                !influence(limit).has(Traits::LOCAL | Traits::GROUP | Traits::DATA);
            let Influence { traits, .. } = influence(id);
            let dimension = (0..3).find(|&at| traits.contains(Traits::group(at)));
            let Some(dimension) =
                dimension.filter(|_| is_plain_limit && !traits.intersects(Traits::DATA))
            else {
                continue;
            };
            self.bounds[dimension] |= influence(limit).inputs & !influence(id).inputs;
            if let (Op::Binary(BinaryOp::Sub, _), &[whole, part]) =
                (survey.function.op(limit), survey.function.args(limit))
                && influence(whole).inputs != 0
            {
                self.margins |= influence(part).inputs & !influence(whole).inputs;
            }
        }
    }

    /// The inputs that may cut a launch short.
    pub(crate) fn bounds(&self) -> InputSet {
        self.bounds.iter().fold(0, |all, bounds| all | bounds) & !self.margins
    }
}
