//! Moves a loop's test to its end, with one more before the loop.
//!
//! A driver that runs lanes in step goes through the rest of a body that all have left, so a test
//! at the top costs a whole extra pass. That matters where the count turns out to be small.

use querk_analysis::TripCount;
use querk_ir::{Function, Loop, Rebuild, Rewrite, Unroll, Value, rewrite};

use super::NestContext;
use super::counted::{Counted, replace_loop};

/// In a larger loop, the one jump that rotation saves does not matter.
const MAX_SIZE: usize = 1_000;

pub(super) fn run(cx: &NestContext<'_>) -> Option<Function> {
    // A driver unrolls a constant count more surely as it is, and `continue` would need a block.
    let candidates = cx.facts.loops.iter().filter(|info| {
        info.trip_count == TripCount::Linear && cx.facts.tree.jumps_to(info.parts.next).len() == 1
    });
    let loops: Vec<_> =
        candidates.filter_map(|it| Counted::of(cx, it.construct, MAX_SIZE)).collect();
    (!loops.is_empty()).then(|| rewrite(cx.function, &mut Rotator(&loops)))
}

struct Rotator<'a>(&'a [Counted<'a>]);

impl Rewrite for Rotator<'_> {
    fn open_loop(&mut self, cx: &mut Rebuild<'_>, construct: Value, repeated: &Loop) {
        let Some(counted) = self.0.iter().find(|it| it.info.construct == construct) else {
            return cx.open_loop(self, repeated);
        };
        replace_loop(cx, |cx| {
            let initial = cx.args(repeated.entry);
            let last = counted.add_rotated(cx, &initial, Unroll::Unspecified, 1, |cx, params| {
                cx.iteration(self, repeated, params)
            });
            counted.results(cx, &last)
        });
    }

    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let Some(counted) = self.0.iter().find(|it| it.test.comparison == value) else {
            cx.copy(value);
            return;
        };
        let stays = cx.to.bool(!counted.guard.leaves_if);
        cx.bind(value, stays);
    }
}
