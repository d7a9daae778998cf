//! Writes regions as SPIR-V's blocks and merge declarations, and labels' parameters as phis.
//!
//! With merge declarations, the function must have no far jumps. An [`Emitter`] writes all that is
//! not control flow.

use querk_ir::{
    Arm, BinaryOp, Construct, Function, Label, Loop, Op as IrOp, Unroll, Value, ValueList, index_of,
};
use smallvec::SmallVec;
use spirv::{LoopControl, Op};

pub(crate) trait Emitter {
    /// An id or a literal.
    type Word: Copy + PartialEq;

    fn literal(value: u32) -> Self::Word;
    fn fresh(&mut self) -> Self::Word;
    /// The words that have been written so far.
    fn body(&mut self) -> &mut Vec<Self::Word>;
    /// Called for each block, after its `OpLabel`.
    fn enter_block(&mut self);
    /// Writes an instruction that is neither a construct nor a terminator of the IR. Returns
    /// whether control goes on after it.
    fn inst(&mut self, value: Value) -> bool;
    /// The id of `value`, in the type of `receiver`: a label's parameter, a `return`, or itself.
    fn id_for(&mut self, value: Value, receiver: Value) -> Self::Word;
    fn type_of(&mut self, value: Value) -> Self::Word;
    fn bind(&mut self, value: Value, id: Self::Word);
    /// Any value of the parameter's type.
    fn undefined(&mut self, param: Value) -> Self::Word;
    /// A constant 32-bit zero.
    fn zero(&mut self) -> Self::Word;
    /// A case as the bits of a literal for this selector.
    fn case_bits(&self, _selector: Value, case: u64) -> u64 {
        case
    }

    /// Called before the code for `value`, where an instruction that gives its line may stand.
    fn locate(&mut self, _value: Value) {}

    /// Whether constructs need merge declarations.
    fn is_structured(&self) -> bool {
        true
    }

    /// Writes an instruction that has no result.
    fn effect(&mut self, op: Op, operands: &[Self::Word]) {
        self.body().push(Self::literal((operands.len() as u32 + 1) << 16 | op as u32));
        self.body().extend_from_slice(operands);
    }
}

type EmittedWords<E> = SmallVec<[<E as Emitter>::Word; 6]>;

/// Writes the body, whose first block, `entry`, has been begun.
pub(crate) fn write_body<E: Emitter>(out: &mut E, function: &Function, entry: E::Word) {
    let targets =
        (0..function.label_count()).map(|_| BranchTarget { block: entry, edges: Vec::new() });
    let targets = targets.collect();
    let mut flow =
        ControlWriter { out, function, block: Some(entry), targets, onward: None, in_loop: None };
    flow.run(function.list(function.body()), None);
}

/// What an `if` branches on, and whether it is the negation of that. No `OpLogicalNot` is needed.
pub(crate) fn tested(function: &Function, condition: Value) -> (Value, bool) {
    match (function.op(condition), function.args(condition)) {
        (IrOp::Binary(BinaryOp::Xor, _), &[inner, ones]) if function.constant(ones) == Some(1) => {
            (inner, true)
        }
        _ => (condition, false),
    }
}

struct BranchTarget<E: Emitter> {
    block: E::Word,
    /// Each predecessor, with the values that it sends.
    edges: Vec<(E::Word, EmittedWords<E>)>,
}

struct ControlWriter<'a, E: Emitter> {
    out: &'a mut E,
    function: &'a Function,
    /// The block that is being written; none after a terminator.
    block: Option<E::Word>,
    targets: Vec<BranchTarget<E>>,
    /// Within a continuing region, which must always reach its end: where to go instead of being
    /// unreachable.
    onward: Option<Label>,
    /// The loop whose body this is, if no block or switch lies between.
    in_loop: Option<&'a Loop>,
}

/// An `if` of which one arm only leaves or continues the loop. It needs no merge block.
struct LoopGuard<'a> {
    construct: Value,
    exit: Label,
    jump: Value,
    jumps_if: bool,
    other: &'a [Value],
}

impl<'a, E: Emitter> ControlWriter<'a, E> {
    /// If the instructions end in a jump to `runs_into`, binds its parameters and goes on.
    fn run(&mut self, insts: &'a [Value], runs_into: Option<Label>) {
        let function = self.function;
        for &value in insts {
            if self.block.is_none() {
                return;
            }
            match function.op(value) {
                IrOp::Construct(_) if let Some(guard) = self.guard(value) => {
                    let rest = self.out.fresh();
                    self.write_guard(&guard, rest, None);
                }
                IrOp::Construct(id) => self.construct(value, function.construct(id)),
                IrOp::Jump(label) if Some(label) == runs_into => self.pass_on(value),
                IrOp::Jump(_) => {
                    self.out.locate(value);
                    let block = self.edge(value);
                    self.terminate(Op::Branch, &[block]);
                }
                IrOp::Return => self.leave(value),
                IrOp::Unreachable => self.unreachable(),
                _ if self.out.inst(value) => {}
                _ => self.block = None,
            }
        }
    }

    fn region(&mut self, region: ValueList) {
        self.run(self.function.list(region), None);
    }

    fn terminate(&mut self, op: Op, operands: &[E::Word]) {
        self.out.effect(op, operands);
        self.block = None;
    }

    fn leave(&mut self, value: Value) {
        self.out.locate(value);
        match *self.function.args(value) {
            [result] => {
                let result = self.out.id_for(result, value);
                self.terminate(Op::ReturnValue, &[result]);
            }
            _ => self.terminate(Op::Return, &[]),
        }
    }

    fn unreachable(&mut self) {
        let Some(label) = self.onward else { return self.terminate(Op::Unreachable, &[]) };
        let params = self.function.label_params(label).iter();
        let values = params.map(|&param| self.out.undefined(param)).collect();
        let block = self.add_edge(label, values);
        self.terminate(Op::Branch, &[block]);
    }

    fn sent(&mut self, jump: Value) -> EmittedWords<E> {
        let params = self.function.label_params(self.function.target(jump));
        let pairs = self.function.args(jump).iter().zip(params);
        pairs.map(|(&value, &param)| self.out.id_for(value, param)).collect()
    }

    /// Takes the only jump to a label without a branch.
    fn pass_on(&mut self, jump: Value) {
        let params = self.function.label_params(self.function.target(jump));
        for (&param, id) in params.iter().zip(self.sent(jump)) {
            self.out.bind(param, id);
        }
    }

    /// Notes that the current block ends by taking `jump`, and gives the block to branch to.
    fn edge(&mut self, jump: Value) -> E::Word {
        let values = self.sent(jump);
        self.add_edge(self.function.target(jump), values)
    }

    fn add_edge(&mut self, label: Label, values: EmittedWords<E>) -> E::Word {
        let target = &mut self.targets[index_of(label)];
        target.edges.push((self.block.expect("a block is open"), values));
        target.block
    }

    fn reserve(&mut self, label: Label) -> E::Word {
        let block = self.out.fresh();
        self.targets[index_of(label)].block = block;
        block
    }

    fn begin_block(&mut self, block: E::Word) {
        self.block = Some(block);
        self.out.effect(Op::Label, &[block]);
        self.out.enter_block();
    }

    fn phi(&mut self, param: Value, pairs: impl IntoIterator<Item = E::Word>) {
        let (ty, id) = (self.out.type_of(param), self.out.fresh());
        self.out.effect(Op::Phi, &[ty, id].into_iter().chain(pairs).collect::<EmittedWords<E>>());
        self.out.bind(param, id);
    }

    /// Begins the block of a label whose edges are all known.
    fn begin_label(&mut self, label: Label) {
        let target = &mut self.targets[index_of(label)];
        let (block, edges) = (target.block, std::mem::take(&mut target.edges));
        self.begin_block(block);
        for (at, &param) in self.function.label_params(label).iter().enumerate() {
            let first =
                edges.first().map_or_else(|| self.out.undefined(param), |(_, values)| values[at]);
            // What every predecessor sends dominates the block.
            if edges.iter().all(|(_, values)| values[at] == first) {
                self.out.bind(param, first);
            } else {
                self.phi(param, edges.iter().flat_map(|(from, values)| [values[at], *from]));
            }
        }
    }

    /// Writes the branch of an `if`, after its merge declaration if it has one.
    fn branch(
        &mut self,
        construct: Value,
        mut blocks: [E::Word; 2],
        merge: Option<(Op, &[E::Word])>,
    ) {
        self.out.locate(construct);
        let (condition, is_negated) = tested(self.function, self.function.args(construct)[0]);
        let condition = self.out.id_for(condition, condition);
        if is_negated {
            blocks.reverse();
        }
        if let Some((op, operands)) = merge {
            self.declare_merge(op, operands);
        }
        self.terminate(Op::BranchConditional, &[condition, blocks[0], blocks[1]]);
    }

    /// Where none is needed, one is still written for its hint, which is the last operand.
    fn declare_merge(&mut self, op: Op, operands: &[E::Word]) {
        if self.out.is_structured() || operands.last() != Some(&E::literal(0)) {
            self.out.effect(op, operands);
        }
    }

    fn guard(&self, construct: Value) -> Option<LoopGuard<'a>> {
        let (function, repeated) = (self.function, self.in_loop?);
        let IrOp::Construct(id) = function.op(construct) else { return None };
        let &Construct::If { exit, then, otherwise } = function.construct(id) else { return None };
        [(then, otherwise, true), (otherwise, then, false)].into_iter().find_map(
            |(arm, other, jumps_if)| {
                let &[jump] = function.list(arm) else { return None };
                let is_guard =
                    [repeated.exit, repeated.next].map(IrOp::Jump).contains(&function.op(jump));
                is_guard.then_some(LoopGuard {
                    construct,
                    exit,
                    jump,
                    jumps_if,
                    other: function.list(other),
                })
            },
        )
    }

    /// The other arm, and what follows the `if`, go in the block `rest`.
    fn write_guard(
        &mut self,
        guard: &LoopGuard<'a>,
        rest: E::Word,
        merge: Option<(Op, &[E::Word])>,
    ) {
        let taken = self.edge(guard.jump);
        self.branch(
            guard.construct,
            if guard.jumps_if { [taken, rest] } else { [rest, taken] },
            merge,
        );
        self.begin_block(rest);
        self.run(guard.other, Some(guard.exit));
    }

    fn construct(&mut self, value: Value, construct: &'a Construct) {
        let exit = construct.exit();
        let merge = self.reserve(exit);
        let outer = (self.onward, self.in_loop);
        self.onward = self.onward.and(Some(exit));
        match construct {
            Construct::If { then, otherwise, .. } => {
                self.two_way(value, exit, merge, [*then, *otherwise])
            }
            Construct::Block { body, .. } if !self.out.is_structured() => {
                self.in_loop = None;
                self.region(*body);
            }
            Construct::Block { body, .. } => {
                self.in_loop = None;
                let (selector, first) = (self.out.zero(), self.out.fresh());
                self.out.effect(Op::SelectionMerge, &[merge, E::literal(0)]);
                self.terminate(Op::Switch, &[selector, first]);
                self.begin_block(first);
                self.region(*body);
            }
            Construct::Switch { arms, .. } => {
                self.in_loop = None;
                self.multi_way(value, merge, arms);
            }
            Construct::Loop(repeated) => self.repeated(merge, repeated),
        }
        (self.onward, self.in_loop) = outer;
        self.begin_label(exit);
    }

    fn two_way(&mut self, value: Value, exit: Label, merge: E::Word, arms: [ValueList; 2]) {
        let function = self.function;
        let is_empty = |&arm: &ValueList| matches!(*function.list(arm), [only] if function.op(only) == IrOp::Jump(exit));
        // A phi cannot tell two edges from one block apart, so only one arm goes without a block.
        let direct = arms.iter().position(is_empty);
        let blocks = [0, 1].map(|at| match direct == Some(at) {
            true => self.edge(function.terminator(arms[at])),
            false => self.out.fresh(),
        });
        self.branch(value, blocks, Some((Op::SelectionMerge, &[merge, E::literal(0)])));
        for at in (0..2).filter(|&at| direct != Some(at)) {
            self.begin_block(blocks[at]);
            self.region(arms[at]);
        }
    }

    fn multi_way(&mut self, value: Value, merge: E::Word, arms: &[Arm]) {
        let function = self.function;
        let selector = function.args(value)[0];
        self.out.locate(value);
        let case_words = function.ty(selector).bytes(0).div_ceil(4) as usize;
        let mut operands =
            EmittedWords::<E>::from_slice(&[self.out.id_for(selector, selector), merge]);
        let mut blocks = Vec::new();
        for arm in arms {
            let block = match arm.entry {
                Some(entry) => {
                    self.reserve(function.target(entry));
                    if self.out.is_structured() { self.edge(entry) } else { self.out.fresh() }
                }
                None => self.out.fresh(),
            };
            if arm.cases.is_empty() {
                operands[1] = block;
            }
            for &case in &arm.cases {
                let bits = self.out.case_bits(selector, case);
                operands.extend_from_slice(
                    &[bits as u32, (bits >> 32) as u32].map(E::literal)[..case_words],
                );
                operands.push(block);
            }
            blocks.push(block);
        }
        self.declare_merge(Op::SelectionMerge, &[merge, E::literal(0)]);
        self.terminate(Op::Switch, &operands);
        for (arm, block) in arms.iter().zip(blocks) {
            // OpenCL's drivers go through LLVM, whose phis would need a value for each case.
            if let Some(entry) = arm.entry.filter(|_| !self.out.is_structured()) {
                self.begin_block(block);
                let shared = self.edge(entry);
                self.terminate(Op::Branch, &[shared]);
            }
            match arm.entry {
                Some(entry) => self.begin_label(function.target(entry)),
                None => self.begin_block(block),
            }
            self.region(arm.body);
        }
    }

    fn repeated(&mut self, merge: E::Word, repeated: &'a Loop) {
        let (header, continuing) = (self.reserve(repeated.head), self.reserve(repeated.next));
        let (before, initial) = (self.block.expect("a block is open"), self.sent(repeated.entry));
        self.terminate(Op::Branch, &[header]);
        self.begin_block(header);
        // Each phi's second pair is filled in once the back edge is written.
        let mut phi_ends = Vec::new();
        for (&param, &initial) in self.function.label_params(repeated.head).iter().zip(&initial) {
            self.phi(param, [initial, before, initial, before]);
            phi_ends.push(self.out.body().len());
        }
        let control = match repeated.unroll {
            Unroll::Unspecified => LoopControl::NONE,
            Unroll::Never | Unroll::By(1) => LoopControl::DONT_UNROLL,
            Unroll::Fully | Unroll::By(_) => LoopControl::UNROLL,
        };
        self.loop_body(repeated, [merge, continuing, E::literal(control.bits())]);
        (self.onward, self.in_loop) = (Some(repeated.head), None);
        self.region(repeated.continuing);
        let back_edge = self.targets[index_of(repeated.head)].edges.pop();
        let (from, values) = back_edge.expect("a continuing region ends in the back edge");
        for (end, value) in phi_ends.into_iter().zip(values) {
            self.out.body()[end - 2..end].copy_from_slice(&[value, from]);
        }
    }

    /// Ends the header, with the loop's test if it starts with one, and begins the continue target.
    fn loop_body(&mut self, repeated: &'a Loop, declaration: [E::Word; 3]) {
        let (function, body) = (self.function, self.function.list(repeated.body));
        self.in_loop = Some(repeated);
        let is_construct = |value: &Value| matches!(function.op(*value), IrOp::Construct(_));
        let test =
            body.iter().position(is_construct).and_then(|at| Some((at, self.guard(body[at])?)));
        let Some((at, guard)) =
            test.filter(|(_, guard)| function.target(guard.jump) == repeated.exit)
        else {
            let first = self.out.fresh();
            self.declare_merge(Op::LoopMerge, &declaration);
            self.terminate(Op::Branch, &[first]);
            self.begin_block(first);
            self.run(body, None);
            return self.begin_label(repeated.next);
        };
        self.run(&body[..at], None);
        let rest = &body[at + 1..];
        let is_straight = !guard.other.iter().chain(rest).any(is_construct)
            && guard.other.last().map(|&last| function.op(last)) == Some(IrOp::Jump(guard.exit));
        let first = if is_straight { declaration[1] } else { self.out.fresh() };
        self.write_guard(&guard, first, Some((Op::LoopMerge, &declaration)));
        self.run(rest, is_straight.then_some(repeated.next));
        if !is_straight {
            self.begin_label(repeated.next);
        }
    }
}
