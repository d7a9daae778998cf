//! Writes regions as SPIR-V's blocks and merge declarations, and labels' parameters as phis.

use querk_ir::{Arm, Construct, Function, Label, List, Loop, Op as IrOp, Unroll, Value, index_of};
use spirv::{LoopControl, Op};

use super::function::Writer;
use super::items::{ITSELF, Word, Words};

const NO_CONTROL: Word = Word::Literal(0);

#[derive(Clone)]
struct Edge {
    from: Word,
    values: Words,
}

#[derive(Clone)]
struct Target {
    block: Word,
    edges: Vec<Edge>,
}

pub(super) struct Control {
    /// The block that is being written.
    pub(super) block: Word,
    targets: Vec<Target>,
    /// Within a continuing region, which must always reach its end: where to go instead of being
    /// unreachable.
    onward: Option<Label>,
}

impl Control {
    pub(super) fn new(function: &Function) -> Control {
        let targets = vec![Target { block: ITSELF, edges: Vec::new() }; function.label_count()];
        Control { block: ITSELF, targets, onward: None }
    }
}

impl Writer<'_, '_> {
    pub(super) fn region(&mut self, region: List) {
        let function = self.function;
        for &value in function.list(region) {
            match function.op(value) {
                IrOp::Construct(id) => self.construct(value, function.construct(id)),
                IrOp::Jump(_) => {
                    let block = self.edge(value);
                    self.effect(Op::Branch, &[block]);
                }
                IrOp::Return => {
                    let result = self.args(value);
                    self.effect(
                        if result.is_empty() { Op::Return } else { Op::ReturnValue },
                        &result,
                    );
                }
                IrOp::Unreachable => self.unreachable(),
                _ => self.inst(value),
            }
        }
    }

    fn unreachable(&mut self) {
        let Some(label) = self.control.onward else { return self.effect(Op::Unreachable, &[]) };
        let params = self.function.label_params(label).iter();
        let values =
            params.map(|&param| self.module.undef(self.function.ty(param)).into()).collect();
        let block = self.add_edge(label, values);
        self.effect(Op::Branch, &[block]);
    }

    /// Notes that the current block ends by taking `jump`, and gives the block to branch to.
    fn edge(&mut self, jump: Value) -> Word {
        let values = self.args(jump);
        self.add_edge(self.function.target(jump), values)
    }

    fn add_edge(&mut self, label: Label, values: Words) -> Word {
        let target = &mut self.control.targets[index_of(label)];
        target.edges.push(Edge { from: self.control.block, values });
        target.block
    }

    fn reserve(&mut self, label: Label) -> Word {
        let block = self.fresh();
        self.control.targets[index_of(label)].block = block;
        block
    }

    fn begin_block(&mut self, block: Word) {
        self.control.block = block;
        self.effect(Op::Label, &[block]);
    }

    /// Begins the block of a label whose edges are all known.
    fn begin_label(&mut self, label: Label) {
        let target = &mut self.control.targets[index_of(label)];
        let (block, edges) = (target.block, std::mem::take(&mut target.edges));
        self.begin_block(block);
        for (at, &param) in self.function.label_params(label).iter().enumerate() {
            let id = match edges.as_slice() {
                [only] => only.values[at],
                _ => {
                    let pairs: Words =
                        edges.iter().flat_map(|it| [it.values[at], it.from]).collect();
                    self.result(Op::Phi, self.function.ty(param), &pairs)
                }
            };
            self.bind(param, id);
        }
    }

    fn construct(&mut self, value: Value, construct: &Construct) {
        let exit = construct.exit();
        let merge = self.reserve(exit);
        let outer_onward = self.control.onward;
        self.control.onward = outer_onward.and(Some(exit));
        match construct {
            Construct::Block { body, .. } => {
                let (selector, first) = (self.module.word(0), self.fresh());
                self.effect(Op::SelectionMerge, &[merge, NO_CONTROL]);
                self.effect(Op::Switch, &[selector, first]);
                self.begin_block(first);
                self.region(*body);
            }
            Construct::If { then, otherwise, .. } => {
                self.two_way(value, exit, merge, [*then, *otherwise])
            }
            Construct::Switch { arms, .. } => self.multi_way(value, merge, arms),
            Construct::Loop(repeated) => self.repeated(merge, repeated),
        }
        self.control.onward = outer_onward;
        self.begin_label(exit);
    }

    fn two_way(&mut self, value: Value, exit: Label, merge: Word, arms: [List; 2]) {
        let function = self.function;
        let is_empty = |&arm: &List| matches!(*function.list(arm), [only] if function.op(only) == IrOp::Jump(exit));
        // A phi cannot tell two edges from one block apart, so only one arm goes without a block.
        let direct = arms.iter().position(is_empty);
        let blocks = [0, 1].map(|at| match direct == Some(at) {
            true => self.edge(function.terminator(arms[at])),
            false => self.fresh(),
        });
        let condition = self.id(function.args(value)[0]);
        self.effect(Op::SelectionMerge, &[merge, NO_CONTROL]);
        self.effect(Op::BranchConditional, &[condition, blocks[0], blocks[1]]);
        for at in (0..2).filter(|&at| direct != Some(at)) {
            self.begin_block(blocks[at]);
            self.region(arms[at]);
        }
    }

    fn multi_way(&mut self, value: Value, merge: Word, arms: &[Arm]) {
        let function = self.function;
        let selector = function.args(value)[0];
        let case_words = function.ty(selector).bytes(0).div_ceil(4) as usize;
        let mut operands = Words::from_slice(&[self.id(selector), merge]);
        let mut blocks = Vec::new();
        for arm in arms {
            let block = match arm.entry {
                Some(entry) => {
                    self.reserve(function.target(entry));
                    self.edge(entry)
                }
                None => self.fresh(),
            };
            if arm.cases.is_empty() {
                operands[1] = block;
            }
            for &case in &arm.cases {
                operands.extend_from_slice(
                    &[case as u32, (case >> 32) as u32].map(Word::Literal)[..case_words],
                );
                operands.push(block);
            }
            blocks.push(block);
        }
        self.effect(Op::SelectionMerge, &[merge, NO_CONTROL]);
        self.effect(Op::Switch, &operands);
        for (arm, block) in arms.iter().zip(blocks) {
            match arm.entry {
                Some(entry) => self.begin_label(function.target(entry)),
                None => self.begin_block(block),
            }
            self.region(arm.body);
        }
    }

    fn repeated(&mut self, merge: Word, repeated: &Loop) {
        let function = self.function;
        let (header, continuing) = (self.reserve(repeated.head), self.reserve(repeated.next));
        let (before, initial) = (self.control.block, self.args(repeated.entry));
        self.effect(Op::Branch, &[header]);
        self.begin_block(header);
        // Each phi's second pair is filled in once the back edge is written.
        let mut phi_ends = Vec::new();
        for (&param, &initial) in function.label_params(repeated.head).iter().zip(&initial) {
            let id = self.result(Op::Phi, function.ty(param), &[initial, before, initial, before]);
            self.bind(param, id);
            phi_ends.push(self.body.len());
        }
        let control = match repeated.unroll {
            Unroll::Unspecified => LoopControl::NONE,
            Unroll::Never | Unroll::By(1) => LoopControl::DONT_UNROLL,
            Unroll::Fully | Unroll::By(_) => LoopControl::UNROLL,
        };
        let first = self.fresh();
        self.effect(Op::LoopMerge, &[merge, continuing, Word::Literal(control.bits())]);
        self.effect(Op::Branch, &[first]);
        self.begin_block(first);
        self.region(repeated.body);

        self.control.onward = Some(repeated.head);
        self.begin_label(repeated.next);
        self.region(repeated.continuing);
        let back_edge = self.control.targets[index_of(repeated.head)].edges.pop();
        let Edge { from, values } = back_edge.expect("a continuing region ends in the back edge");
        for (end, value) in phi_ends.into_iter().zip(values) {
            self.body[end - 2..end].copy_from_slice(&[value, from]);
        }
    }
}
