//! Chooses arguments and data that the kernel's author would accept.
//!
//! Each input has a role, which is read from how the kernel uses it. A stride, such as the length of
//! a row, is made huge, so that rows never overlap merely because of the value that was chosen. A
//! bound on an id, as in `if (id < n)`, is tried both beyond the launch and in the middle of a group.

use querk_analysis::Step;
use querk_ir::{BinaryOp, CompareOp, Construct, MathOp, Op, Scalar, Space, Value};
use rustc_hash::FxHashMap;

use crate::influence::{Influence, Input, InputSet, Traits, only};
use crate::launch::CheckedLaunch;
use crate::survey::Survey;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scenario {
    /// Every guard passes, and loops go round several times.
    Full,
    /// The problem ends in the middle of a group.
    Ragged,
    /// Counts are small, and all data is equal.
    Plain,
    /// Counts are 1. This and the next are run only to see whether they avoid a fault that another
    /// run has shown.
    Least,
    /// Counts are small, and bounds are far beyond the launch.
    Vast,
}

#[derive(Clone, Copy)]
enum Divisor {
    Constant(u64),
    Input(usize),
}

#[derive(Default)]
pub(crate) struct Roles {
    /// Compared with a global id or a group's, in each dimension.
    bounds: [InputSet; 3],
    /// Subtracted from a bound, as the radius in `id < n - radius` is, or used as the distance of a
    /// shift. These must stay small.
    margins: InputSet,
    /// They end loops, or index small arrays.
    counts: InputSet,
    /// Compared in some other way than as a bound.
    compared: InputSet,
    in_addresses: InputSet,
    /// For an input that is divided, as in `blocks = columns / 256`, what by. A loop with a barrier
    /// that goes up to an input in steps divides it too.
    divisors: FxHashMap<usize, Divisor>,
    /// For an input that is tested as in `columns % 4 == 0`, that power of two. A test of the
    /// lowest bit alone is as likely to be of a flag, and does not count.
    alignments: FxHashMap<usize, u64>,
    /// The constants that an input is tested for.
    cases: FxHashMap<usize, Vec<u64>>,
}

impl Roles {
    pub(crate) fn of(survey: &Survey<'_>) -> Roles {
        let (function, mut roles) = (survey.function, Roles::default());
        let inputs = |value: Value| survey.influences.of_value(value).inputs;
        for (value, inst) in function.values() {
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
                (
                    Op::Binary(op @ (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr), _),
                    &[whole, by],
                ) => {
                    roles.margins |= inputs(by);
                    // The builder turns a division by a power of two into this.
                    let divisor = function.constant(by).and_then(|by| 1u64.checked_shl(by as u32));
                    roles.add_division(
                        survey,
                        whole,
                        divisor.filter(|_| op == BinaryOp::LShr).map(Divisor::Constant),
                    );
                }
                (Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv, _), &[whole, by]) => {
                    let input = survey.influences.given_by.get(&by).copied().map(Divisor::Input);
                    roles.add_division(
                        survey,
                        whole,
                        function.constant(by).map(Divisor::Constant).or(input),
                    );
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
        let loops = function.loops().filter_map(|(construct, _)| survey.loops.get(construct));
        for test in loops.filter(|it| it.contains_any(&survey.barriers)).filter_map(|it| it.test) {
            let Step::Add(step @ 2..) = test.counter.step else { continue };
            for input in
                (0..survey.influences.inputs.len()).filter(|&it| inputs(test.bound) & only(it) != 0)
            {
                roles.divisors.entry(input).or_insert(Divisor::Constant(step as u64));
            }
        }
        for site in &survey.memory.sites {
            roles.in_addresses |= inputs(site.pointer);
            let class = &survey.memory.classes[site.class];
            if class.least_size.is_some() || class.spaces.contains(&Space::Local) {
                roles.counts |= inputs(site.pointer);
            }
        }
        roles
    }

    fn add_division(&mut self, survey: &Survey<'_>, whole: Value, divisor: Option<Divisor>) {
        if let Some((&input, divisor)) = survey.influences.given_by.get(&whole).zip(divisor) {
            self.divisors.entry(input).or_insert(divisor);
        }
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

/// The input of one run.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a> {
    pub(crate) roles: &'a Roles,
    pub(crate) launch: &'a CheckedLaunch,
    pub(crate) scenario: Scenario,
    pub(crate) is_data_equal: bool,
}

/// Spreads the bits of its arguments, in the same way on every machine.
pub(crate) fn scramble(seed: u64, value: u64) -> u64 {
    let mixed = (seed.rotate_left(29) ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    mixed ^ mixed >> 29
}

impl Choice<'_> {
    /// An argument, a field or the size of an image. The lanes of a vector go with the dimensions.
    pub(crate) fn setting(&self, input: usize, lane: usize) -> u64 {
        let value = self.with_room_for_divisor(input, lane);
        // The other runs take the path for unaligned sizes.
        let alignment =
            self.roles.alignments.get(&input).filter(|_| self.scenario == Scenario::Full);
        alignment
            .map_or(value, |&alignment| value.checked_next_multiple_of(alignment).unwrap_or(value))
    }

    fn with_room_for_divisor(&self, input: usize, lane: usize) -> u64 {
        let value = self.setting_by_role(input, lane);
        let divisor = match self.roles.divisors.get(&input) {
            _ if self.roles.counts & only(input) == 0 => return value,
            Some(&Divisor::Constant(divisor)) => divisor,
            Some(&Divisor::Input(other)) => self.setting_by_role(other, lane),
            None => return value,
        };
        // A loop over the quotient must go round several times, and once with a rest.
        let quotient = match self.scenario {
            Scenario::Full => 8,
            Scenario::Ragged => 3,
            Scenario::Plain | Scenario::Least | Scenario::Vast => return value,
        };
        if value / 2 < divisor { divisor.saturating_mul(quotient).min(1 << 30) } else { value }
    }

    fn setting_by_role(&self, input: usize, lane: usize) -> u64 {
        let Choice { roles, launch, scenario, .. } = *self;
        let is = |role: InputSet| role & only(input) != 0;
        let pick = |full, ragged, plain| match scenario {
            Scenario::Full => full,
            Scenario::Ragged => ragged,
            Scenario::Plain | Scenario::Least | Scenario::Vast => plain,
        };
        let (local, global) = (launch.local.map(u64::from), launch.global().map(u64::from));
        let most = |sizes: [u64; 3]| sizes.into_iter().max().unwrap_or(1);
        // Each input gets another odd number between 100,003 and 900,003, so that two addresses
        // such as `y * pitch + x` and `z * slice` are not equal by accident.
        let huge = 100_003 + 2 * (scramble(input as u64, lane as u64) % 400_000);
        let mut dimensions = (0..3).filter(|&at| is(roles.bounds[at]));
        let small = if scenario == Scenario::Least { 1 } else { 4 };
        // No value exceeds 2^30, so that it is positive as an `int` and has room to be added to.
        if is(roles.margins) {
            pick(4, 2, 1)
        } else if let Some(at) = dimensions.clone().nth(lane).or(dimensions.next()) {
            let whole = if launch.groups[at] > 1 { local[at] } else { 0 };
            let ragged = whole + local[at].div_ceil(if at == 0 { 2 } else { 4 });
            let plain =
                if scenario == Scenario::Vast { huge.max(4 * global[at]) } else { global[at] };
            pick(4 * global[at], ragged, plain).min(1 << 30)
        } else if is(roles.counts) {
            let full = most(global).max(2 * most(local)).max(16).next_power_of_two().min(1 << 30);
            pick(full, (most(local) * 3 / 2).max(6), small)
        } else if is(roles.compared) {
            pick(huge, most(local).max(4), small)
        } else if let Some(cases) = roles.cases.get(&input).filter(|_| !is(roles.in_addresses)) {
            let other = cases.iter().max().map_or(0, |it| it.wrapping_add(1));
            let nth = pick(1, 0, 2) as usize;
            cases.get(nth).copied().unwrap_or(other)
        } else {
            huge
        }
    }

    /// What a buffer or an image holds at the place that `place` stands for.
    pub(crate) fn datum(&self, input: Option<(usize, Input)>, scalar: Scalar, place: u64) -> u64 {
        let random = scramble(0, place);
        let small_roles = self.roles.counts | self.roles.in_addresses;
        let is_small = input.is_some_and(|(at, _)| small_roles & only(at) != 0);
        // Data that serves as an index or a count is from 1 to 15, which fits most arrays. Other
        // integers are a mix of zero, small and large, so that branches on them go both ways.
        let small = 1 + (random >> 8) % 15;
        let bits = match scalar {
            _ if scalar.is_float() && self.is_data_equal => scalar.float_bits(0.5),
            _ if scalar.is_float() => scalar.float_bits((random % 2048) as f64 / 1024.0 - 0.5),
            _ if self.is_data_equal => 1,
            _ if is_small && scalar.bytes() >= 4 => small,
            _ => [0, small, random >> 2, random.rotate_left(23)][random as usize % 4],
        };
        bits & scalar.mask()
    }
}
