//! Runs a loop, and leaves it early once further iterations would show nothing new.

use querk_ir::{Loop, Space, Value, index_of};

use super::log::Iteration;
use super::{Lane, Machine, RunStopped};

/// Where an input decides a loop's length, the run leaves it after this many iterations. Faults
/// between iterations, such as a missing barrier, have shown by then.
const TELLING_ITERATIONS: usize = 8;
/// A group that is short of fuel leaves a loop with no barrier after this many. Nests of short loops
/// over a large tile would otherwise keep it from the code behind them.
const HURRIED_ITERATIONS: usize = 2;

impl Machine<'_> {
    pub(super) fn repeat(
        &mut self,
        construct: Value,
        number: usize,
        parts: &Loop,
        active: &[Lane],
    ) -> Result<(), RunStopped> {
        let outer = self.group.iteration;
        self.begin_loop(construct, active)?;
        let info = self.survey.loops.get(construct).expect("it is a loop");
        let has_barrier = info.contains_any(&self.survey.barriers);
        let mut around = std::iter::successors(Some(info), |it| self.survey.loops.get(it.parent?));
        let is_between_barriers =
            !has_barrier && around.any(|it| it.contains_any(&self.survey.barriers));
        self.jump(parts.entry, active)?;
        for done in 0.. {
            let lanes = self.take(parts.head);
            if lanes.is_empty() {
                break;
            }
            let is_hurried = self.group.is_short_of_fuel(self.patience);
            let has_shown_enough = match done {
                TELLING_ITERATIONS.. => {
                    is_hurried || self.survey.choice(construct).all_inputs() != 0
                }
                HURRIED_ITERATIONS.. => is_hurried && !has_barrier,
                // The loop around it must still have the fuel to go round twice.
                1 => is_hurried && is_between_barriers,
                _ => false,
            };
            if has_shown_enough && self.cuts(construct, number) {
                self.arrivals[index_of(parts.exit)].extend(lanes);
                break;
            }
            // A barrier that is missing between two iterations shows only in the second, so its
            // accesses count as new once more.
            if done == 1 && has_barrier && !self.group.repeated.contains(&construct) {
                self.group.repeated.push(construct);
                self.is_visited[self.survey.sites_within(info)].fill(false);
            }
            let counter = info.test.filter(|it| self.setup.slice.has_value(it.counter.param));
            let counter = counter.map(|test| self.registers.get(test.counter.param));
            let counter = counter.filter(|it| !it.is_varying()).map(|it| it.at(0, 0));
            self.group.iteration = Some(self.log.iterations.len() as u32);
            self.log.iterations.push(Iteration { construct, outer, counter });
            self.region(parts.body, lanes)?;
            let lanes = self.take(parts.next);
            self.region(parts.continuing, lanes)?;
        }
        self.group.iteration = outer;
        Ok(())
    }

    /// Whether the loop can be left now, although its own test would go on. If so, it is taken to be.
    fn cuts(&mut self, construct: Value, number: usize) -> bool {
        let (survey, slice) = (self.survey, self.setup.slice);
        if !*self.can_cut[number].get_or_insert_with(|| slice.can_cut(survey, construct)) {
            return false;
        }
        let inside = survey.sites_within(survey.loops.get(construct).expect("it is a loop"));
        self.group.has_lost_writes |= survey.memory.sites[inside]
            .iter()
            .any(|site| site.kind.writes() && survey.memory.lives_in(site.class, Space::Local));
        self.log.has_cuts = true;
        true
    }
}
