//! Lets emulated warps wait for one another.
//!
//! Under emulation no warp passes an exchange until all have come to it. One that spins on a lock or
//! a flag would then keep another from the code that releases it. So from such a loop up to the next
//! barrier of the source, warps take turns in the order of their ids. That serves locks, and waiting
//! for an earlier warp.

use querk_analysis::{Flow, Lattice, Tree};
use querk_ir::{
    AtomicOp, BinaryOp, CompareOp, ConstructId, Function, Label, Op, Program, Rebuild, Rewrite,
    Unroll, Value, ValueList, Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_warp_operation;
use super::lanes::Lane;
use super::survey::{ControlSurvey, Together};

/// Whether a loop might repeat the instruction until somebody else changes its result. An atomic
/// that counts is left out, since it is how work is handed out.
pub(super) fn is_poll(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Load(access) => access.volatile,
        Op::Atomic(AtomicOp::Load | AtomicOp::Exchange | AtomicOp::CompareExchange, _) => true,
        Op::Atomic(AtomicOp::Or | AtomicOp::And, _) => true,
        Op::Atomic(..) => function.constant(function.args(value)[1]) == Some(0),
        _ => false,
    }
}

/// `None` if no warp operation follows a loop that waits.
pub(super) fn rewrite(program: &Program, lanes: u32) -> Option<Function> {
    let function = &**program.entry();
    let waiting = waiting_loops(function);
    if waiting.is_empty() {
        return None;
    }
    let survey = ControlSurvey::of(program, Together::Barriers);
    let mut finder = TurnFinder { function, survey, waiting, turns: FxHashMap::default() };
    finder.region(function.body());
    let turns = finder.turns;
    (!turns.is_empty()).then(|| {
        let rewritten = querk_ir::rewrite(function, &mut TurnTaker { lanes, turns, open: None });
        querk_opt::verified("taking turns", rewritten)
    })
}

#[derive(Clone, Copy, PartialEq)]
struct DependsOnPoll(bool);

impl Lattice for DependsOnPoll {
    const NONE: Self = DependsOnPoll(false);

    fn join(self, other: Self) -> Self {
        DependsOnPoll(self.0 || other.0)
    }
}

/// The loops that make the same poll in each round, and whose length depends on a poll. A loop that
/// retries a compare-and-swap expects another value each time, and so is not among them.
fn waiting_loops(function: &Function) -> Vec<Value> {
    if !function.values().any(|(value, _)| is_poll(function, value)) {
        return Vec::new();
    }
    let flow = Flow::solve(function, &Tree::of(function), |known, value| {
        let operands = function.args(value).iter().map(|&arg| known.of_value(arg));
        operands.fold(DependsOnPoll(is_poll(function, value)), Lattice::join)
    });
    let loops = function.loops().map(|(repeated, _)| repeated);
    loops.filter(|&it| flow.of_trips(it).0 && repeats_a_poll(function, it)).collect()
}

fn repeats_a_poll(function: &Function, repeated: Value) -> bool {
    let mut unchanging = FxHashSet::default();
    Tree::span(function, repeated).any(|value| {
        let has_same_operands = function
            .args(value)
            .iter()
            .all(|&arg| arg < repeated || function.is_floating(arg) || unchanging.contains(&arg));
        let op = function.op(value);
        if has_same_operands && (op.is_speculatable() || matches!(op, Op::Load(it) if !it.volatile))
        {
            unchanging.insert(value);
        }
        has_same_operands && is_poll(function, value)
    })
}

/// A run of a region's instructions, which one warp at a time goes through.
struct Turn {
    /// The instruction after it.
    end: Value,
    /// What it gives to later instructions.
    results: Vec<Value>,
}

struct TurnFinder<'a> {
    function: &'a Function,
    survey: ControlSurvey<'a>,
    waiting: Vec<Value>,
    /// By the construct with which each starts.
    turns: FxHashMap<ConstructId, Turn>,
}

impl TurnFinder<'_> {
    fn region(&mut self, region: ValueList) {
        let (function, mut rest) = (self.function, self.function.list(region));
        while !rest.is_empty() {
            // A run ends at what holds a barrier, or else at the region's terminator.
            let (run, others) = rest.split_at(self.survey.plain_prefix(rest).min(rest.len() - 1));
            self.consider(run, others[0]);
            if let Op::Construct(id) = function.op(others[0]) {
                function.construct(id).regions().into_iter().for_each(|it| self.region(it));
            }
            rest = &others[1..];
        }
    }

    fn consider(&mut self, run: &[Value], end: Value) {
        let function = self.function;
        let waits = |&value: &Value| {
            self.waiting.iter().any(|it| (value..=Tree::end_of(function, value)).contains(it))
        };
        let Some(start) = run.iter().position(waits) else { return };
        let run = &run[start..];
        let mut within = run.iter().flat_map(|&value| Tree::span(function, value));
        if let Op::Construct(id) = function.op(run[0])
            && within.any(|value| is_warp_operation(function.op(value)))
        {
            let results = self.survey.results_used_later(run, run[run.len() - 1]);
            self.turns.insert(id, Turn { end, results });
        }
    }
}

struct TurnTaker {
    lanes: u32,
    turns: FxHashMap<ConstructId, Turn>,
    open: Option<OpenTurn>,
}

struct OpenTurn {
    turn: Turn,
    /// The builder's, within the run.
    depth: usize,
    exit: Label,
    /// The id of the warp whose turn it is.
    chosen: Value,
}

impl TurnTaker {
    fn close_if(&mut self, cx: &mut Rebuild<'_>, is_due: impl FnOnce(&mut OpenTurn) -> bool) {
        let Some(OpenTurn { turn, exit, chosen, .. }) = self.open.take_if(is_due) else { return };
        if cx.to.is_reachable() {
            let results: Values = turn.results.iter().map(|&result| cx.value(result)).collect();
            cx.to.jump(exit, &results);
        }
        cx.to.end();
        cx.to.begin_continuing();
        let next = cx.to.binary_const(BinaryOp::Add, chosen, 1);
        cx.to.repeat(&[next]);
        let results = cx.to.end();
        cx.bind_all(&turn.results, &results);
    }
}

impl Rewrite for TurnTaker {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        self.close_if(cx, |open| open.turn.end == value);
        cx.copy(value);
    }

    fn send(&mut self, cx: &mut Rebuild<'_>, jump: Value) -> Values {
        self.close_if(cx, |open| open.turn.end == jump);
        cx.args(jump)
    }

    fn before_construct(&mut self, cx: &mut Rebuild<'_>, id: ConstructId) {
        let from = cx.from;
        self.close_if(cx, |open| from.op(open.turn.end) == Op::Construct(id));
        if let Some(turn) = self.turns.remove(&id) {
            let b = &mut *cx.to;
            let (own, first) = (Lane::by_local_id(b, self.lanes).warp(b), b.i32(0));
            let (labels, params) = b.begin_loop(&[first], Unroll::Never);
            let is_chosen = b.compare(CompareOp::Eq, own, params[0]);
            b.begin_if(is_chosen);
            self.open =
                Some(OpenTurn { turn, depth: b.depth(), exit: labels.exit, chosen: params[0] });
        }
    }

    /// The walk leaves a region as soon as the rest of it cannot be reached.
    fn after_construct(&mut self, cx: &mut Rebuild<'_>, _: ConstructId) {
        let (is_reachable, depth) = (cx.to.is_reachable(), cx.to.depth());
        self.close_if(cx, |open| !is_reachable && open.depth == depth);
    }
}
