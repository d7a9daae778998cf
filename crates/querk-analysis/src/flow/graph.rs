//! What depends on what in a function, whichever property is being followed.

use querk_ir::{Construct, Function, Loop, Op, Value, ValueList, index_of};

use crate::Tree;

/// Something that has the property: a value, the trips of a loop, or a join of other points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Point(u32);

impl Point {
    /// It depends on nothing, and so never rises.
    const NONE: Point = Point(0);

    // Each instruction has the two points after `NONE` and those of earlier ones. Joins come last.
    pub(super) fn of_value(value: Value) -> Point {
        Point(1 + 2 * index_of(value) as u32)
    }

    pub(super) fn of_trips(construct: Value) -> Point {
        Point(2 + 2 * index_of(construct) as u32)
    }

    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// For each point, a list of `T`. All the lists are linked within one vector, so that a point costs
/// no allocation.
struct Edges<T> {
    /// For each point, its newest edge.
    newest: Vec<Option<u32>>,
    /// Each with the same point's previous edge.
    edges: Vec<(T, Option<u32>)>,
}

impl<T: Copy> Edges<T> {
    fn new(points: usize) -> Edges<T> {
        Edges { newest: vec![None; points], edges: Vec::new() }
    }

    fn add(&mut self, from: Point, to: T) {
        if from != Point::NONE {
            let previous = self.newest[from.index()].replace(self.edges.len() as u32);
            self.edges.push((to, previous));
        }
    }

    fn from(&self, point: Point) -> impl Iterator<Item = T> {
        let edge = |position: Option<u32>| Some(self.edges[position? as usize]);
        std::iter::successors(edge(self.newest[point.index()]), move |it| edge(it.1)).map(|it| it.0)
    }
}

pub(super) struct Dependencies<'a> {
    function: &'a Function,
    tree: &'a Tree,
    /// The function's parameters, and the instructions that are no control flow, in program order.
    pub(super) plain: Vec<Value>,
    /// For each instruction, the point that decides whether it runs.
    pub(super) control: Vec<Point>,
    heirs: Edges<Point>,
    readers: Edges<Value>,
}

/// A jump or a return, with the point that decides whether it is taken.
type Departure = (Value, Point);

impl<'a> Dependencies<'a> {
    pub(super) fn of(function: &'a Function, tree: &'a Tree) -> Dependencies<'a> {
        let points = 1 + 2 * function.size();
        let mut graph = Dependencies {
            function,
            tree,
            plain: function.params().to_vec(),
            control: vec![Point::NONE; function.size()],
            heirs: Edges::new(points),
            readers: Edges::new(points),
        };
        graph.add_region(function.body(), Point::NONE);
        graph
    }

    pub(super) fn point_count(&self) -> usize {
        self.heirs.newest.len()
    }

    /// The points whose level is at least that of `point`.
    pub(super) fn heirs(&self, point: Point) -> impl Iterator<Item = Point> {
        self.heirs.from(point)
    }

    /// The plain instructions whose level is computed from that of `point`.
    pub(super) fn readers(&self, point: Point) -> impl Iterator<Item = Value> {
        self.readers.from(point)
    }

    fn join(&mut self, first: Point, second: Point) -> Point {
        match (first, second) {
            (only, Point::NONE) | (Point::NONE, only) => only,
            _ if first == second => first,
            _ => {
                let joined = Point(self.point_count() as u32);
                self.heirs.newest.push(None);
                self.readers.newest.push(None);
                self.heirs.add(first, joined);
                self.heirs.add(second, joined);
                joined
            }
        }
    }

    /// `entered` decides whether the region runs. Gives the ways out of it, each with what decides
    /// it once the region is entered.
    fn add_region(&mut self, region: ValueList, entered: Point) -> Vec<Departure> {
        // `stays` decides whether control has left the region before the current instruction.
        let (mut stays, mut control, mut departures) = (Point::NONE, entered, Vec::new());
        for &value in self.function.list(region) {
            self.control[index_of(value)] = control;
            match self.function.op(value) {
                Op::Construct(id) => {
                    let inner = self.add_construct(value, self.function.construct(id), control);
                    if !inner.is_empty() {
                        stays = inner.iter().fold(stays, |all, it| self.join(all, it.1));
                        control = self.join(entered, stays);
                        departures.extend(inner.into_iter().map(|(jump, _)| (jump, stays)));
                    }
                }
                Op::Jump(_) | Op::Return => departures.push((value, stays)),
                _ => self.add_plain(value, control),
            }
        }
        departures
    }

    fn add_plain(&mut self, value: Value, control: Point) {
        self.plain.push(value);
        self.readers.add(control, value);
        for &arg in self.function.args(value) {
            self.readers.add(Point::of_value(arg), value);
            if let Some((label, _)) = self.tree.label_of(arg) {
                self.readers.add(Point::of_trips(self.tree.owner(label)), value);
            }
        }
    }

    /// Gives the jumps and returns that go beyond the construct's own labels.
    fn add_construct(
        &mut self,
        value: Value,
        construct: &Construct,
        entered: Point,
    ) -> Vec<Departure> {
        let function = self.function;
        let repeated = if let Construct::Loop(parts) = construct { Some(parts) } else { None };
        let choice = match function.args(value) {
            &[selector] => Point::of_value(selector),
            _ => repeated.map_or(Point::NONE, |_| Point::of_trips(value)),
        };
        let within = self.join(entered, choice);
        let mut jumps: Vec<Departure> =
            construct.entries().into_iter().map(|entry| (entry, Point::NONE)).collect();
        // `falls` decides whether control comes out of the arm before, and into this one.
        let mut falls = Point::NONE;
        for (position, region) in construct.regions().into_iter().enumerate() {
            let entered = self.join(within, falls);
            let first = jumps.len();
            for (jump, taken) in self.add_region(region, entered) {
                jumps.push((jump, self.join(taken, falls)));
            }
            let is_fallen_from = matches!(construct, Construct::Switch { arms, .. }
                if arms.get(position + 1).is_some_and(|next| next.entry.is_some()));
            falls = jumps[first..].last().filter(|_| is_fallen_from).map_or(Point::NONE, |it| it.1);
        }
        let is_agreed = repeated.map(|parts| self.agreed_at_next(parts)).unwrap_or_default();
        let mut departures = Vec::new();
        for (jump, mut taken) in jumps {
            let goes_to = |label| function.op(jump) == Op::Jump(label);
            let continues = repeated.is_some_and(|parts| goes_to(parts.next));
            if !continues && !repeated.is_some_and(|parts| goes_to(parts.head)) {
                taken = self.join(taken, choice);
                if repeated.is_some() {
                    self.heirs.add(taken, Point::of_trips(value));
                }
            } else if self.tree.jumps_to(function.target(jump)).len() == 1 {
                // There is only one way to go on, so nothing chooses it.
                taken = Point::NONE;
            }
            if self.tree.escapes(function, jump, value) {
                departures.push((jump, taken));
                continue;
            }
            let params = function.label_params(function.target(jump));
            for (at, (&param, &sent)) in params.iter().zip(function.args(jump)).enumerate() {
                self.heirs.add(Point::of_value(sent), Point::of_value(param));
                if !(continues && is_agreed[at]) {
                    self.heirs.add(taken, Point::of_value(param));
                }
            }
        }
        departures
    }

    /// For each parameter of the label that `continue` goes to: every jump sends it the same value,
    /// so that it does not matter which is taken.
    fn agreed_at_next(&self, parts: &Loop) -> Vec<bool> {
        let is_agreed = |&param: &Value| {
            let mut sent = self.tree.incoming(self.function, param);
            sent.next().is_none_or(|first| sent.all(|other| other == first))
        };
        self.function.label_params(parts.next).iter().map(is_agreed).collect()
    }
}
