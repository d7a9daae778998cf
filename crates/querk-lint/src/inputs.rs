//! Chooses arguments and data that the kernel's author would accept.
//!
//! Each input has a role, which is read from how the kernel uses it. A stride, such as the length of
//! a row, is made huge, so that rows never overlap merely because of the value that was chosen. A
//! bound on an id, as in `if (id < n)`, is tried both beyond the launch and in the middle of a group.

mod roles;

use querk_ir::Scalar;

pub(crate) use self::roles::Roles;
use crate::influence::{Input, InputSet, only};
use crate::launch::CheckedLaunch;

/// A loop with a barrier goes round this often, so that a race between two iterations can show even
/// if two tiles alternate.
const ROUNDS: u64 = 3;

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
    /// As `Full`, but the data that indexes a guarded update is equal, while that in its guard is not.
    Sparse,
    /// As `Plain`, but the distance of each shift in place is 1.
    Near,
}

/// The input of one run.
#[derive(Clone, Copy)]
pub(crate) struct Choice<'a> {
    pub(crate) roles: &'a Roles,
    pub(crate) launch: &'a CheckedLaunch,
    pub(crate) scenario: Scenario,
    /// The buffers whose contents are all one number. With every bit set, images' are too.
    pub(crate) equal_data: InputSet,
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
        let value = self.with_room_for_loops(input, lane);
        // The other runs take the path for unaligned sizes.
        let is_free = self.scenario == Scenario::Full && self.roles.given_values[input].is_none();
        let alignment = self.roles.alignments.get(&input).filter(|_| is_free);
        alignment.and_then(|&it| value.checked_next_multiple_of(it)).unwrap_or(value)
    }

    fn with_room_for_loops(&self, input: usize, lane: usize) -> u64 {
        let (roles, usual) = (self.roles, self.usual_setting(input, lane));
        let is_long = matches!(self.scenario, Scenario::Full | Scenario::Sparse)
            && roles.given_values[input].is_none()
            && (roles.margins | roles.switches) & only(input) == 0;
        let Some(stride) = roles.strides.get(&input).filter(|_| is_long) else { return usual };
        let others = (0..roles.given_values.len()).filter(|&it| it != input);
        let divisors = others.filter(|&it| stride.divisors & only(it) != 0);
        let factors = divisors.map(|it| self.usual_setting(it, 0)).chain([stride.constant]);
        usual.max(factors.fold(ROUNDS, u64::saturating_mul).min(1 << 30))
    }

    fn usual_setting(&self, input: usize, lane: usize) -> u64 {
        let Choice { roles, launch, scenario, .. } = *self;
        if let Some(given) = roles.given_values[input] {
            return given;
        }
        let is = |role: InputSet| role & only(input) != 0;
        let pick = |full, ragged, plain| match scenario {
            Scenario::Full | Scenario::Sparse => full,
            Scenario::Ragged => ragged,
            Scenario::Plain | Scenario::Least | Scenario::Vast | Scenario::Near => plain,
        };
        let (local, global) = (launch.local.map(u64::from), launch.global().map(u64::from));
        let most = |sizes: [u64; 3]| sizes.into_iter().max().unwrap_or(1);
        // Each input gets another odd number between 100,003 and 900,003, so that two addresses
        // such as `y * pitch + x` and `z * slice` are not equal by accident.
        let huge = 100_003 + 2 * (scramble(input as u64, lane as u64) % 400_000);
        let mut dimensions = (0..3).filter(|&at| is(roles.bounds[at]));
        let small = if scenario == Scenario::Least { 1 } else { 4 };
        // No value exceeds 2^30, so that it is positive as an `int` and has room to be added to.
        let case = || {
            let cases = roles.cases.get(&input)?;
            let other = cases.iter().max().map_or(0, |it| it.wrapping_add(1));
            Some(cases.get(pick(1, 0, 2) as usize).copied().unwrap_or(other))
        };
        if let Some(case) = case().filter(|_| is(roles.switches)) {
            case
        } else if scenario == Scenario::Near && is(roles.shifts) {
            1
        } else if is(roles.margins) {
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
        } else {
            case().filter(|_| !is(roles.in_addresses)).unwrap_or(huge)
        }
    }

    /// What a buffer or an image holds at the place that `place` stands for.
    pub(crate) fn datum(&self, input: Option<(usize, Input)>, scalar: Scalar, place: u64) -> u64 {
        let random = scramble(0, place);
        let own = input.map_or(InputSet::MAX, |(at, _)| only(at));
        let is_equal = self.equal_data & own == own;
        let small_roles = self.roles.counts | self.roles.in_addresses;
        let is_small = input.is_some_and(|(at, _)| small_roles & only(at) != 0);
        // Data that serves as an index or a count is from 1 to 15, which fits most arrays. Other
        // integers are a mix of zero, small and large, so that branches on them go both ways.
        let small = 1 + (random >> 8) % 15;
        let bits = match scalar {
            _ if scalar.is_float() && is_equal => scalar.float_bits(0.5),
            _ if scalar.is_float() => scalar.float_bits((random % 2048) as f64 / 1024.0 - 0.5),
            _ if is_equal => 1,
            _ if is_small && scalar.bytes() >= 4 => small,
            _ => [0, small, random >> 2, random.rotate_left(23)][random as usize % 4],
        };
        bits & scalar.mask()
    }
}
