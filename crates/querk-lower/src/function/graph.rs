//! Functions with `goto` or nested case labels: their statements become a graph for `structurize`.
//!
//! Expressions stay whole. One that can jump ends its block, which then switches on the jump that
//! was taken, and a statement expression with labels of its own is a graph of its own.

use querk_base::Db;
use querk_ir::{Access, Blocks, Branch, Builder, Label, Type, Value, structurize};
use querk_sema::tree::{ExprId, ExprKind, IfArm, LabelId, Stmt, StmtKind};
use querk_sema::{Body, List};

use super::Lowerer;
use super::jumps::{Jump, Jumps, StatementPiece};
use crate::memory::Memory;
use crate::types;

/// What control does at the end of the statements.
#[derive(Clone, Copy)]
pub(super) enum GraphEnding {
    /// Returns an undefined value of this type.
    Return(Type),
    Jump(Label),
}

impl Lowerer<'_> {
    /// Lowers the statements within an expression.
    pub(super) fn inner_statements(&mut self, statements: List<Stmt>) {
        if !self.body.is_unstructured || Jumps::within(self.body, statements).labels.is_empty() {
            return self.statements(&self.body[statements]);
        }
        let exit = self.b.begin_block();
        self.unstructured(statements, GraphEnding::Jump(exit));
        self.b.end();
    }

    pub(super) fn unstructured(&mut self, statements: List<Stmt>, ending: GraphEnding) {
        let blocks = 1 + self.body.label_count as usize;
        let mut graph = BodyGraph {
            db: self.db,
            body: self.body,
            branches: vec![Branch::Stop; blocks],
            contents: vec![BlockContents::default(); blocks],
            current: 0,
            on_break: None,
            on_continue: None,
        };
        graph.statements(statements);
        for (label, node) in Jumps::within(self.body, statements).outward_gotos() {
            let goto = Stmt { kind: StmtKind::Goto(label), node };
            graph.contents[block_of(label)].statements.push(goto);
        }
        let saves_operands =
            graph.contents.iter().any(|it| matches!(it.operand, Some(BranchOperand::Saved(_))));
        let operand_slot = saves_operands
            .then(|| Memory { pointer: self.b.alloca(8, 8), access: Access::aligned(8) });
        let mut emitter = GraphEmitter { lowerer: self, graph: &graph, ending, operand_slot };
        structurize(&graph.branches, &mut emitter);
    }
}

#[derive(Clone, Default)]
struct BlockContents {
    statements: Vec<Stmt>,
    operand: Option<BranchOperand>,
}

/// The condition or selector of a block's branch.
#[derive(Clone)]
enum BranchOperand {
    Expr(ExprId),
    /// The value that a `Piece::Operand` left in the block before.
    Saved(Type),
    JumpTaken(StatementPiece, Vec<Jump>),
}

/// Block 0 is the entry, and the labels' blocks follow it in order.
struct BodyGraph<'a> {
    db: &'a dyn Db,
    body: &'a Body,
    branches: Vec<Branch>,
    contents: Vec<BlockContents>,
    current: usize,
    on_break: Option<usize>,
    on_continue: Option<usize>,
}

fn block_of(label: LabelId) -> usize {
    1 + label.0 as usize
}

impl BodyGraph<'_> {
    fn statements(&mut self, statements: List<Stmt>) {
        for &stmt in &self.body[statements] {
            self.statement(stmt);
        }
    }

    fn statement(&mut self, stmt: Stmt) {
        let body = self.body;
        match stmt.kind {
            StmtKind::Expr(expr)
                if let ExprKind::Sequence { statements, value } = body[expr].kind =>
            {
                self.statements(statements);
                self.statement(Stmt { kind: StmtKind::Expr(value), ..stmt });
            }
            StmtKind::If { arms, otherwise } => self.conditional(&body[arms], otherwise),
            // Any other loop stays whole, and so keeps its unrolling hint.
            StmtKind::Loop { condition, is_do_while, body: statements, step, .. }
                if Jumps::of(body, StatementPiece::Statement(stmt)).involves_labels() =>
            {
                let step = step.map(|step| Stmt { kind: StmtKind::Expr(step), ..stmt });
                self.repetition(condition, is_do_while, statements, step);
            }
            StmtKind::Loop { .. } => self.contents[self.current].statements.push(stmt),
            StmtKind::Switch { value, cases, default, body: statements } => {
                let exit = self.new_block();
                let cases = body[cases].iter().map(|case| (case.value, block_of(case.label)));
                let default = default.map_or(exit, block_of);
                let selector = self.operand(value);
                self.branch(Branch::Switch { cases: cases.collect(), default }, Some(selector));
                let outer = self.on_break.replace(exit);
                self.statements(statements);
                self.on_break = outer;
                self.enter(exit);
            }
            StmtKind::Case(label) | StmtKind::Label(label) => self.enter(block_of(label)),
            StmtKind::Goto(label) => self.goto(block_of(label)),
            StmtKind::Break if let Some(target) = self.on_break => self.goto(target),
            StmtKind::Continue if let Some(target) = self.on_continue => self.goto(target),
            StmtKind::Return(_) => {
                self.simple_statement(stmt);
                self.branch(Branch::Stop, None);
            }
            _ => self.simple_statement(stmt),
        }
    }

    fn simple_statement(&mut self, stmt: Stmt) {
        if !self.branch_on_jumps(StatementPiece::Statement(stmt)) {
            self.contents[self.current].statements.push(stmt);
        }
    }

    fn operand(&mut self, expr: ExprId) -> BranchOperand {
        if self.branch_on_jumps(StatementPiece::Operand(expr)) {
            BranchOperand::Saved(types::value(self.db, self.body[expr].ty))
        } else {
            BranchOperand::Expr(expr)
        }
    }

    /// If `piece` may jump to some block, ends the current one with it and returns true.
    fn branch_on_jumps(&mut self, piece: StatementPiece) -> bool {
        let found = Jumps::of(self.body, piece);
        let on_break = self.on_break.filter(|_| found.has_break);
        let on_continue = self.on_continue.filter(|_| found.has_continue);
        let (jumps, targets): (Vec<Jump>, Vec<usize>) = found
            .outward_gotos()
            .map(|(label, _)| (Jump::Goto(label), block_of(label)))
            .chain(on_break.map(|target| (Jump::Break, target)))
            .chain(on_continue.map(|target| (Jump::Continue, target)))
            .unzip();
        if jumps.is_empty() {
            return false;
        }
        let next = self.new_block();
        let branch = Branch::Switch { cases: (0..).zip(targets).collect(), default: next };
        self.branch(branch, Some(BranchOperand::JumpTaken(piece, jumps)));
        self.current = next;
        true
    }

    fn conditional(&mut self, arms: &[IfArm], otherwise: List<Stmt>) {
        let exit = self.new_block();
        for arm in arms {
            let rest = self.new_block();
            self.test(arm.condition, rest);
            self.statements(arm.body);
            self.goto(exit);
            self.current = rest;
        }
        self.statements(otherwise);
        self.enter(exit);
    }

    fn repetition(
        &mut self,
        condition: Option<ExprId>,
        is_do_while: bool,
        statements: List<Stmt>,
        step: Option<Stmt>,
    ) {
        let [head, next, exit] = std::array::from_fn(|_| self.new_block());
        let outer = (self.on_break.replace(exit), self.on_continue.replace(next));
        self.enter(head);
        if let Some(condition) = condition.filter(|_| !is_do_while) {
            self.test(condition, exit);
        }
        self.statements(statements);
        self.enter(next);
        if let Some(step) = step {
            self.statement(step);
        }
        if let Some(condition) = condition.filter(|_| is_do_while) {
            self.test(condition, exit);
        }
        self.goto(head);
        self.current = exit;
        (self.on_break, self.on_continue) = outer;
    }

    fn new_block(&mut self) -> usize {
        self.branches.push(Branch::Stop);
        self.contents.push(BlockContents::default());
        self.branches.len() - 1
    }

    /// Ends the current block. What follows is unreachable until a block is entered.
    fn branch(&mut self, branch: Branch, operand: Option<BranchOperand>) {
        self.branches[self.current] = branch;
        self.contents[self.current].operand = operand;
        self.current = self.new_block();
    }

    fn goto(&mut self, target: usize) {
        self.branch(Branch::Goto(target), None);
    }

    fn enter(&mut self, block: usize) {
        self.branches[self.current] = Branch::Goto(block);
        self.current = block;
    }

    /// Goes on if the condition holds.
    fn test(&mut self, condition: ExprId, otherwise: usize) {
        let condition = self.operand(condition);
        let then = self.new_block();
        self.branch(Branch::If { then, otherwise }, Some(condition));
        self.current = then;
    }
}

struct GraphEmitter<'a, 'db> {
    lowerer: &'a mut Lowerer<'db>,
    graph: &'a BodyGraph<'db>,
    ending: GraphEnding,
    /// Carries an operand from the block that computes it to the one that branches on it.
    operand_slot: Option<Memory>,
}

impl GraphEmitter<'_, '_> {
    fn slot(&self) -> Memory {
        self.operand_slot.expect("a graph that saves operands has a slot")
    }

    /// Gives the position of the jump that was taken, or the count of jumps if none was.
    fn escaping(&mut self, piece: StatementPiece, jumps: &[Jump]) -> Value {
        let this = &mut *self.lowerer;
        let (outer_targets, outer_gotos) = (this.targets, this.goto_targets.len());
        let exit = this.b.begin_block();
        for &jump in jumps {
            let label = this.b.begin_block();
            match jump {
                Jump::Break => this.targets.on_break = Some(label),
                Jump::Continue => this.targets.on_continue = Some(label),
                Jump::Goto(target) => this.goto_targets.push((target, label)),
            }
        }
        match piece {
            StatementPiece::Statement(stmt) => this.statement(&stmt),
            StatementPiece::Operand(operand) => {
                let value = this.value(operand);
                self.slot().store(&mut self.lowerer.b, value);
            }
        }
        let this = &mut *self.lowerer;
        this.targets = outer_targets;
        this.goto_targets.truncate(outer_gotos);
        for position in (1..=jumps.len()).rev() {
            let taken = this.b.i32(position as u32);
            this.b.jump(exit, &[taken]);
            this.b.end();
        }
        let first = this.b.i32(0);
        this.b.jump(exit, &[first]);
        this.b.end_with(Type::I32)
    }
}

impl Blocks for GraphEmitter<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.lowerer.b
    }

    fn emit(&mut self, block: usize) -> Option<Value> {
        let BlockContents { statements, operand } = &self.graph.contents[block];
        self.lowerer.statements(statements);
        if self.graph.branches[block] == Branch::Stop {
            let b = &mut self.lowerer.b;
            match self.ending {
                GraphEnding::Return(result) => {
                    let value = (result != Type::Void).then(|| b.undef(result));
                    b.ret(value);
                }
                GraphEnding::Jump(exit) => b.jump(exit, &[]),
            }
        }
        operand.as_ref().map(|operand| match operand {
            BranchOperand::Expr(expr) => self.lowerer.value(*expr),
            BranchOperand::Saved(ty) => self.slot().load(&mut self.lowerer.b, *ty),
            BranchOperand::JumpTaken(piece, jumps) => self.escaping(*piece, jumps),
        })
    }
}
