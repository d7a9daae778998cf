//! Follows a property along data and along control, to a fixed point.
//!
//! Where paths meet, a value also has the property of what chose the path. Within a loop, a value
//! is taken in one iteration, so a counter does not have the property of its bound.
//!
//! The function is first turned into a graph of what depends on what. A change then travels only
//! along the graph's edges, so the work is linear in the function's size even where a property
//! takes thousands of iterations to get round a loop.

mod graph;

use std::collections::VecDeque;

use querk_ir::{Function, Value, index_of};

use self::graph::{Dependencies, Point};
use crate::Tree;

/// A property that only ever rises, and can do so only a bounded number of times.
pub trait Lattice: Copy + PartialEq {
    const NONE: Self;

    fn join(self, other: Self) -> Self;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flow<L> {
    /// For each point of the graph.
    levels: Vec<L>,
    /// For each instruction, the point that decides whether it runs.
    control: Vec<Point>,
}

impl<L: Lattice> Flow<L> {
    /// `transfer` gives the property of a parameter of the function or of a plain instruction.
    ///
    /// It is called again whenever the instruction's control or one of its operands rises, or the
    /// trips of a loop that has such an operand as its parameter.
    pub fn solve(
        function: &Function,
        tree: &Tree,
        mut transfer: impl FnMut(&Flow<L>, Value) -> L,
    ) -> Flow<L> {
        Flow::solve_with_state(function, tree, |known, value, _| transfer(known, value))
    }

    /// As [`Flow::solve`], for a `transfer` with knowledge of its own, such as what memory holds.
    /// When that changes, it adds the instructions that depend on it to its last argument.
    pub fn solve_with_state(
        function: &Function,
        tree: &Tree,
        mut transfer: impl FnMut(&Flow<L>, Value, &mut Vec<Value>) -> L,
    ) -> Flow<L> {
        let mut graph = Dependencies::of(function, tree);
        let control = std::mem::take(&mut graph.control);
        let mut flow = Flow { levels: vec![L::NONE; graph.point_count()], control };
        let mut queue: VecDeque<Value> = std::mem::take(&mut graph.plain).into();
        let mut is_queued = vec![false; function.size()];
        queue.iter().for_each(|&value| is_queued[index_of(value)] = true);
        let (mut risen, mut outdated) = (Vec::new(), Vec::new());
        while let Some(value) = queue.pop_front() {
            is_queued[index_of(value)] = false;
            let level = transfer(&flow, value, &mut outdated);
            risen.extend(flow.raise(Point::of_value(value), level));
            while let Some(point) = risen.pop() {
                let level = flow.levels[point.index()];
                risen.extend(graph.heirs(point).filter_map(|heir| flow.raise(heir, level)));
                outdated.extend(graph.readers(point));
            }
            for reader in outdated.drain(..) {
                if !std::mem::replace(&mut is_queued[index_of(reader)], true) {
                    queue.push_back(reader);
                }
            }
        }
        flow
    }

    /// Gives the point back if its level has changed.
    fn raise(&mut self, point: Point, level: L) -> Option<Point> {
        let known = &mut self.levels[point.index()];
        let before = std::mem::replace(known, known.join(level));
        (*known != before).then_some(point)
    }

    pub fn of_value(&self, value: Value) -> L {
        self.levels[Point::of_value(value).index()]
    }

    /// The property of the iteration in which a loop ends, once it is entered.
    pub fn of_trips(&self, construct: Value) -> L {
        self.levels[Point::of_trips(construct).index()]
    }

    /// The property of whether, and how often, the instruction runs.
    pub fn of_control(&self, value: Value) -> L {
        self.levels[self.control[index_of(value)].index()]
    }
}
