//! Spells all that a kernel can ask of its warp with arithmetic and three operations: a ballot, a
//! shuffle and a combination.

use querk_ir::{
    BinaryOp, Builder, Combiner, CompareOp, Contributors, Exchange, Function, Op, Rebuild, Rewrite,
    SubGroupOp, Type, Value, Vote,
};

use super::lanes::{Lane, MASK};

/// How the lanes of a warp reach one another. The defaults are the IR's own operations.
pub(super) trait Primitives {
    fn lane(&self, b: &mut Builder) -> Lane;

    fn ballot(&self, b: &mut Builder, holds: Value) -> Value {
        ballot(b, holds)
    }

    fn shuffle(&self, b: &mut Builder, value: Value, source: Value) -> Value {
        shuffle(b, value, source)
    }

    fn combine(&self, b: &mut Builder, value: Value, how: Combiner, span: Contributors) -> Value {
        combine(b, value, how, span)
    }
}

pub(crate) fn ballot(b: &mut Builder, holds: Value) -> Value {
    b.inst(Op::SubGroup(SubGroupOp::Vote(Vote::Ballot)), MASK, &[holds])
}

pub(crate) fn shuffle(b: &mut Builder, value: Value, source: Value) -> Value {
    b.inst(Op::SubGroup(SubGroupOp::Exchange(Exchange::Shuffle)), b.ty(value), &[value, source])
}

pub(super) fn combine(b: &mut Builder, value: Value, how: Combiner, span: Contributors) -> Value {
    b.inst(Op::SubGroup(SubGroupOp::Combine(how, span)), b.ty(value), &[value])
}

/// For warps that are made of work-items by their local ids. The three operations stay.
pub(super) fn rewrite(function: &Function, lanes: u32) -> Function {
    rewrite_with(function, &ByLocalId { lanes })
}

struct ByLocalId {
    lanes: u32,
}

impl Primitives for ByLocalId {
    fn lane(&self, b: &mut Builder) -> Lane {
        Lane::by_local_id(b, self.lanes)
    }
}

pub(super) fn rewrite_with(function: &Function, primitives: &dyn Primitives) -> Function {
    querk_ir::rewrite(function, &mut Respelling(primitives))
}

struct Respelling<'a>(&'a dyn Primitives);

impl Rewrite for Respelling<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let respelled = match cx.from.op(value) {
            Op::WorkItem(fact) => self.0.lane(cx.to).fact(cx.to, fact),
            Op::SubGroup(op) => {
                let args = cx.args(value);
                Some(self.operation(cx.to, op, &args))
            }
            _ => None,
        };
        match respelled {
            Some(respelled) => cx.bind(value, respelled),
            None => _ = cx.copy(value),
        }
    }
}

impl Respelling<'_> {
    fn operation(&self, b: &mut Builder, op: SubGroupOp, args: &[Value]) -> Value {
        let lane = self.0.lane(b);
        let within = |b: &mut Builder, span| {
            let span = lane.span(b, span);
            b.binary(BinaryOp::And, args[0], span)
        };
        match op {
            SubGroupOp::Collective(op) => self.operation(b, op.general(), args),
            SubGroupOp::Vote(Vote::Ballot) => self.0.ballot(b, args[0]),
            SubGroupOp::Vote(Vote::Elect) => {
                let (id, leader) = (lane.id(b), self.leader(b));
                b.compare(CompareOp::Eq, id, leader)
            }
            SubGroupOp::Vote(Vote::All) => {
                let fails = b.not(args[0]);
                self.holds_nowhere(b, fails)
            }
            SubGroupOp::Vote(Vote::Any) => {
                let is_absent = self.holds_nowhere(b, args[0]);
                b.not(is_absent)
            }
            SubGroupOp::Vote(Vote::LowestBit) => {
                let mask = within(b, Contributors::All);
                lane.lowest_bit(b, mask)
            }
            SubGroupOp::Vote(Vote::HighestBit) => {
                let mask = within(b, Contributors::All);
                lane.highest_bit(b, mask)
            }
            SubGroupOp::CountBits(span) => {
                let mask = within(b, span);
                lane.count_bits(b, mask)
            }
            SubGroupOp::Exchange(exchange) => {
                let source = match exchange {
                    Exchange::First => self.leader(b),
                    Exchange::Broadcast | Exchange::Shuffle => args[1],
                    Exchange::Xor => {
                        let id = lane.id(b);
                        b.binary(BinaryOp::Xor, id, args[1])
                    }
                };
                self.0.shuffle(b, args[0], source)
            }
            SubGroupOp::Combine(how, span) => self.0.combine(b, args[0], how, span),
        }
    }

    fn holds_nowhere(&self, b: &mut Builder, holds: Value) -> Value {
        let mask = self.0.ballot(b, holds);
        self.0.lane(b).is_empty(b, mask)
    }

    /// The lowest id among the lanes that are here.
    fn leader(&self, b: &mut Builder) -> Value {
        let always = b.int(Type::BOOL, 1);
        let present = self.0.ballot(b, always);
        self.0.lane(b).lowest_bit(b, present)
    }
}
