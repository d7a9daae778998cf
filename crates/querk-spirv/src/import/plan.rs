//! Cuts a function into blocks, and arranges them as regions by their own merge declarations.

use std::ops::Range;

use querk_ir::{Cases, Type, Unroll};
use rustc_hash::FxHashMap;
use spirv::{LoopControl, Op};

use crate::binary::Error;
use crate::module::{DecodedInstruction, Id, InputModule};

/// SPIR-V's limit on nesting, with room for the regions that early exits add.
const MAX_DEPTH: usize = 2_000;

pub(crate) struct BasicBlock {
    pub(crate) label: Id,
    /// The positions between the label and the merge declaration or the terminator.
    pub(crate) code: Range<usize>,
    merge: Option<Merge>,
    pub(crate) exit: Exit,
}

#[derive(Clone, Copy)]
enum Merge {
    Selection(usize),
    Loop { exit: usize, next: usize, unroll: Unroll },
}

pub(crate) enum Exit {
    Goto(usize),
    If {
        condition: Id,
        then: usize,
        otherwise: usize,
    },
    Switch {
        selector: Id,
        default: usize,
        cases: Vec<(u64, usize)>,
    },
    /// A terminator without successors, which is the last of the block's code.
    Stop,
}

impl Exit {
    pub(crate) fn successors(&self) -> Vec<usize> {
        let mut successors = match *self {
            Exit::Goto(target) => vec![target],
            Exit::If { then, otherwise, .. } => vec![then, otherwise],
            Exit::Switch { default, ref cases, .. } => {
                cases.iter().map(|case| case.1).chain([default]).collect()
            }
            Exit::Stop => Vec::new(),
        };
        successors.sort_unstable();
        successors.dedup();
        successors
    }

    /// Whether the branch can be on a value of this type.
    pub(crate) fn takes(&self, ty: Type) -> bool {
        match self {
            Exit::Switch { cases, .. } if ty.is_int() && ty.lanes() == 1 => {
                let mut cases: Vec<u64> =
                    cases.iter().map(|case| case.0 & ty.scalar().mask()).collect();
                cases.sort_unstable();
                cases.is_sorted_by(|a, b| a < b)
            }
            exit => matches!(exit, Exit::If { .. }) && ty == Type::BOOL,
        }
    }

    pub(crate) fn operand(&self) -> Option<Id> {
        match *self {
            Exit::If { condition: id, .. } | Exit::Switch { selector: id, .. } => Some(id),
            Exit::Goto(_) | Exit::Stop => None,
        }
    }
}

/// `body` runs from the first label to the `OpFunctionEnd`.
pub(crate) fn blocks(
    module: &InputModule<'_>,
    body: Range<usize>,
) -> Result<Vec<BasicBlock>, Error> {
    let starts: Vec<usize> = body.clone().filter(|&at| module.insts[at].op == Op::Label).collect();
    if starts.first() != Some(&body.start) {
        return Err(module.insts[body.start].error("a function's code must start with a label"));
    }
    let numbers: FxHashMap<Id, usize> =
        starts.iter().map(|&at| module.insts[at].result).zip(0..).collect();
    let ends = starts[1..].iter().copied().chain([body.end]);
    starts.iter().zip(ends).map(|(&start, end)| block(module, start..end, &numbers)).collect()
}

fn block(
    module: &InputModule<'_>,
    span: Range<usize>,
    numbers: &FxHashMap<Id, usize>,
) -> Result<BasicBlock, Error> {
    let target = |inst: &DecodedInstruction<'_>, at: usize| {
        // Nothing may branch to the first block.
        let number = numbers.get(&inst.operands[at]).copied().filter(|&number| number != 0);
        number.ok_or_else(|| inst.error("the target is not a later block of this function"))
    };
    let (last, before) = (&module.insts[span.end - 1], &module.insts[span.end - 2]);
    let inner = &module.insts[span.start..span.end - 1];
    if let Some(early) = inner.iter().find(|inst| super::purity::stops(inst.op)) {
        return Err(early.error(format!("Op{:?} stands in the middle of a block", early.op)));
    }
    let exit = match last.op {
        Op::Branch => Exit::Goto(target(last, 0)?),
        Op::BranchConditional => match (target(last, 1)?, target(last, 2)?) {
            (then, otherwise) if then == otherwise => Exit::Goto(then),
            (then, otherwise) => Exit::If { condition: last.operands[0], then, otherwise },
        },
        Op::Switch => {
            let width = module.case_words(last.operands[0]);
            let case = |at: usize| {
                let words = last.operands[at - width..at].iter();
                Ok((words.rfold(0, |bits, &word| bits << 32 | u64::from(word)), target(last, at)?))
            };
            let cases =
                module.id_positions(last).skip(2).map(case).collect::<Result<_, Error>>()?;
            Exit::Switch { selector: last.operands[0], default: target(last, 1)?, cases }
        }
        op if super::purity::stops(op) => Exit::Stop,
        _ => return Err(last.error("a block does not end in a branch or a return")),
    };
    let merge = match before.op {
        _ if span.len() < 3 || matches!(exit, Exit::Stop) => None,
        Op::SelectionMerge => Some(Merge::Selection(target(before, 0)?)),
        Op::LoopMerge => Some(Merge::Loop {
            exit: target(before, 0)?,
            next: target(before, 1)?,
            unroll: unroll(before),
        }),
        _ => None,
    };
    let end = span.end - usize::from(merge.is_some()) - usize::from(!matches!(exit, Exit::Stop));
    Ok(BasicBlock {
        label: module.insts[span.start].result,
        code: span.start + 1..end,
        merge,
        exit,
    })
}

fn unroll(declaration: &DecodedInstruction<'_>) -> Unroll {
    let control = LoopControl::from_bits_truncate(declaration.operands[2]);
    // The counts follow in the order of their flags.
    let earlier_counts = (control.bits() & (LoopControl::PARTIAL_COUNT.bits() - 1)) >> 3;
    match declaration.operands.get(3 + earlier_counts.count_ones() as usize) {
        _ if control.contains(LoopControl::DONT_UNROLL) => Unroll::Never,
        Some(&count) if control.contains(LoopControl::PARTIAL_COUNT) => Unroll::By(count),
        _ if control.contains(LoopControl::UNROLL) => Unroll::Fully,
        _ => Unroll::Unspecified,
    }
}

/// A construct's labels are known by the blocks that they stand for.
pub(crate) enum PlanNode {
    Code(usize),
    Jump(usize),
    /// Follows the code of the block whose branch it is, as `Switch` does.
    If {
        arms: [Vec<PlanNode>; 2],
    },
    Switch {
        exit: usize,
        arms: Vec<PlannedArm>,
    },
    Loop {
        exit: usize,
        next: Option<usize>,
        unroll: Unroll,
        body: Vec<PlanNode>,
        continuing: Vec<PlanNode>,
    },
    Block {
        exit: usize,
        body: Vec<PlanNode>,
    },
}

pub(crate) struct PlannedArm {
    pub(crate) cases: Cases,
    pub(crate) body: Vec<PlanNode>,
    /// Where the body runs out, it goes on into the next arm.
    pub(crate) falls: bool,
}

/// `None` if the control flow is not structured.
pub(crate) fn arrange(module: &InputModule<'_>, blocks: &[BasicBlock]) -> Option<Vec<PlanNode>> {
    let mut planner = RegionPlanner {
        module,
        blocks,
        is_placed: vec![false; blocks.len()],
        is_open: vec![false; blocks.len()],
        continue_target: None,
        depth: 0,
    };
    planner.sequence(0, &mut Ending::at(&[]))
}

/// The blocks at which a sequence simply runs out, and which one it did.
struct Ending<'a> {
    blocks: &'a [usize],
    reached: Option<usize>,
}

impl<'a> Ending<'a> {
    /// `blocks` is sorted.
    fn at(blocks: &'a [usize]) -> Ending<'a> {
        Ending { blocks, reached: None }
    }

    fn has(&self, block: usize) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }
}

struct RegionPlanner<'a> {
    module: &'a InputModule<'a>,
    blocks: &'a [BasicBlock],
    is_placed: Vec<bool>,
    /// The blocks that a `break` or a `continue` can go to from here.
    is_open: Vec<bool>,
    /// That of the innermost loop.
    continue_target: Option<usize>,
    depth: usize,
}

impl RegionPlanner<'_> {
    fn sequence(&mut self, first: usize, ending: &mut Ending<'_>) -> Option<Vec<PlanNode>> {
        self.extend(Vec::new(), Some(first), ending)
    }

    /// Adds `next`, and all that follows it in the same region.
    fn extend(
        &mut self,
        mut nodes: Vec<PlanNode>,
        mut next: Option<usize>,
        ending: &mut Ending<'_>,
    ) -> Option<Vec<PlanNode>> {
        self.depth += 1;
        while let Some(block) = next {
            if ending.has(block) {
                if ending.reached.replace(block).is_some_and(|other| other != block) {
                    return None;
                }
                break;
            } else if self.is_open[block] {
                nodes.push(PlanNode::Jump(block));
                break;
            } else if std::mem::replace(&mut self.is_placed[block], true) || self.depth > MAX_DEPTH
            {
                return None;
            }
            next = match self.blocks[block].merge {
                Some(Merge::Loop { exit, next, unroll }) => {
                    nodes.push(self.repeated(block, exit, next, unroll)?);
                    Some(exit)
                }
                _ => self.block(block, &mut nodes, ending)?,
            };
        }
        self.depth -= 1;
        Some(nodes)
    }

    /// Adds a block and its branch, and gives the block that comes next, if any does.
    fn block(
        &mut self,
        block: usize,
        nodes: &mut Vec<PlanNode>,
        ending: &mut Ending<'_>,
    ) -> Option<Option<usize>> {
        nodes.push(PlanNode::Code(block));
        Some(match (&self.blocks[block].exit, self.blocks[block].merge) {
            (Exit::Stop, _) => None,
            (&Exit::Goto(target), _) => Some(target),
            (&Exit::If { then, otherwise, .. }, Some(Merge::Selection(merge))) => {
                let mut arm = |first| self.sequence(first, &mut Ending::at(&[merge]));
                nodes.push(PlanNode::If { arms: [arm(then)?, arm(otherwise)?] });
                Some(merge)
            }
            // Where one way leaves the loop and the other continues it, the `if` is the exit test.
            (&Exit::If { then, otherwise, .. }, _)
                if self.is_open[then]
                    && !(self.is_open[otherwise] && self.continue_target == Some(then)) =>
            {
                nodes.push(PlanNode::If { arms: [vec![PlanNode::Jump(then)], Vec::new()] });
                Some(otherwise)
            }
            (&Exit::If { then, otherwise, .. }, _) if self.is_open[otherwise] => {
                nodes.push(PlanNode::If { arms: [Vec::new(), vec![PlanNode::Jump(otherwise)]] });
                Some(then)
            }
            (&Exit::If { then, otherwise, .. }, _) => {
                let arms = [self.sequence(then, ending)?, self.sequence(otherwise, ending)?];
                nodes.push(PlanNode::If { arms });
                None
            }
            (&Exit::Switch { default, ref cases, .. }, Some(Merge::Selection(exit))) => {
                let arms = self.with_open(&[exit], |this| this.arms(default, cases))?;
                nodes.push(PlanNode::Switch { exit, arms });
                Some(exit)
            }
            (Exit::Switch { .. }, _) => return None,
        })
    }

    fn with_open<T>(
        &mut self,
        targets: &[usize],
        plan: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        for &target in targets {
            if std::mem::replace(&mut self.is_open[target], true) {
                return None;
            }
        }
        let planned = plan(self);
        targets.iter().for_each(|&target| self.is_open[target] = false);
        planned
    }

    fn arms(&mut self, default: usize, cases: &[(u64, usize)]) -> Option<Vec<PlannedArm>> {
        let mut selecting = indexmap::IndexMap::<usize, Cases>::new();
        for &(case, target) in cases.iter().filter(|&&(_, target)| target != default) {
            selecting.entry(target).or_default().push(case);
        }
        selecting.insert(default, Cases::new());
        let mut starts: Vec<usize> =
            selecting.keys().copied().filter(|&it| !self.is_open[it]).collect();
        starts.sort_unstable();
        let mut planned = Vec::new();
        for (&first, cases) in &selecting {
            let mut ending = Ending::at(&starts);
            let body = if self.is_open[first] {
                vec![PlanNode::Jump(first)]
            } else {
                self.case(first, &mut ending)?
            };
            let onward = ending.reached.and_then(|block| selecting.get_index_of(&block));
            planned.push((
                Some(PlannedArm { cases: cases.clone(), body, falls: onward.is_some() }),
                onward,
            ));
        }
        // Each arm must directly follow the one that falls into it.
        let mut is_fallen_into = vec![false; planned.len()];
        planned.iter().flat_map(|(_, onward)| *onward).for_each(|at| is_fallen_into[at] = true);
        let mut arms = Vec::new();
        for first in (0..planned.len()).filter(|&at| !is_fallen_into[at]) {
            let mut next = Some(first);
            while let Some(at) = next {
                arms.push(planned[at].0.take()?);
                next = planned[at].1;
            }
        }
        (arms.len() == planned.len()).then_some(arms)
    }

    /// Like [`RegionPlanner::sequence`], but `first` is itself among the blocks at which it ends.
    fn case(&mut self, first: usize, ending: &mut Ending<'_>) -> Option<Vec<PlanNode>> {
        if std::mem::replace(&mut self.is_placed[first], true) {
            return None;
        }
        let mut nodes = Vec::new();
        let next = match self.blocks[first].merge {
            Some(Merge::Loop { exit, next, unroll }) => {
                nodes.push(self.repeated(first, exit, next, unroll)?);
                Some(exit)
            }
            _ => self.block(first, &mut nodes, ending)?,
        };
        self.extend(nodes, next, ending)
    }

    fn repeated(
        &mut self,
        header: usize,
        exit: usize,
        next: usize,
        unroll: Unroll,
    ) -> Option<PlanNode> {
        let outer = self.continue_target.replace(next);
        let (body, continuing) = self.with_open(&[exit], |this| {
            let body = this.with_open(&[next], |this| {
                let (mut nodes, mut ending) = (Vec::new(), Ending::at(&[]));
                let first = this.block(header, &mut nodes, &mut ending)?;
                this.extend(nodes, first, &mut ending)
            })?;
            Some((body, this.sequence(next, &mut Ending::at(&[header]))?))
        })?;
        self.continue_target = outer;
        if self.is_plain(&continuing) {
            return Some(PlanNode::Loop { exit, next: Some(next), unroll, body, continuing });
        }
        let body = [PlanNode::Block { exit: next, body }].into_iter().chain(continuing).collect();
        Some(PlanNode::Loop { exit, next: None, unroll, body, continuing: Vec::new() })
    }

    /// Whether the nodes can be a continuing region, which nothing may leave, even after inlining.
    fn is_plain(&self, nodes: &[PlanNode]) -> bool {
        nodes.iter().all(|node| match node {
            &PlanNode::Code(block) => {
                let BasicBlock { code, exit, .. } = &self.blocks[block];
                let calls =
                    self.module.insts[code.clone()].iter().any(|it| it.op == Op::FunctionCall);
                !calls && !matches!(exit, Exit::Stop)
            }
            PlanNode::If { arms } => arms.iter().all(|arm| self.is_plain(arm)),
            _ => false,
        })
    }
}

/// For each block, the run of blocks in program order that can see its values directly.
pub(crate) fn scopes(nodes: &[PlanNode], count: usize) -> Vec<Range<usize>> {
    fn visit(nodes: &[PlanNode], scopes: &mut [Range<usize>], next: &mut usize) {
        for node in nodes {
            match node {
                &PlanNode::Code(block) => {
                    scopes[block].start = *next;
                    *next += 1;
                }
                PlanNode::Jump(_) => {}
                PlanNode::If { arms } => arms.iter().for_each(|arm| visit(arm, scopes, next)),
                PlanNode::Switch { arms, .. } => {
                    arms.iter().for_each(|arm| visit(&arm.body, scopes, next))
                }
                PlanNode::Loop { body, continuing, .. } => {
                    [body, continuing].iter().for_each(|it| visit(it, scopes, next))
                }
                PlanNode::Block { body, .. } => visit(body, scopes, next),
            }
        }
        for node in nodes {
            if let &PlanNode::Code(block) = node {
                scopes[block].end = *next;
            }
        }
    }
    let mut scopes = vec![0..0; count];
    visit(nodes, &mut scopes, &mut 0);
    scopes
}
