//! Functions with `goto` or nested case labels: their statements become a graph for `structurize`.
//!
//! Expressions stay whole, so an edge cannot start inside one.

use querk_ir::{Blocks, Branch, Builder, Type, Value, structurize};
use querk_sema::tree::{ExprId, ExprKind, IfArm, LabelId, Stmt, StmtKind};
use querk_sema::{self as sema, Body, List};

use super::Lowerer;
use crate::types;

impl Lowerer<'_> {
    pub(super) fn unstructured(&mut self, result: sema::Type) {
        let blocks = 1 + self.body.label_count as usize;
        let mut graph = Graph {
            body: self.body,
            branches: vec![Branch::Stop; blocks],
            contents: vec![Contents::default(); blocks],
            current: 0,
            on_break: None,
            on_continue: None,
        };
        graph.statements(self.body.statements);
        let result = types::result(result);
        let mut emitter = Emitter { lowerer: self, graph: &graph, result };
        structurize(&graph.branches, &mut emitter);
    }
}

#[derive(Clone, Default)]
struct Contents {
    statements: Vec<Stmt>,
    /// The condition or selector of the block's branch.
    operand: Option<ExprId>,
}

/// Block 0 is the entry, and the labels' blocks follow it in order.
struct Graph<'a> {
    body: &'a Body,
    branches: Vec<Branch>,
    contents: Vec<Contents>,
    current: usize,
    on_break: Option<usize>,
    on_continue: Option<usize>,
}

fn block_of(label: LabelId) -> usize {
    1 + label.0 as usize
}

impl Graph<'_> {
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
                if has_labels(body, statements) =>
            {
                let step = step.map(|step| Stmt { kind: StmtKind::Expr(step), ..stmt });
                self.repetition(condition, is_do_while, statements, step);
            }
            StmtKind::Switch { value, cases, default, body: statements } => {
                let exit = self.new_block();
                let cases = body[cases].iter().map(|case| (case.value, block_of(case.label)));
                let default = default.map_or(exit, block_of);
                self.branch(Branch::Switch { cases: cases.collect(), default }, Some(value));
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
                self.contents[self.current].statements.push(stmt);
                self.branch(Branch::Stop, None);
            }
            _ => self.contents[self.current].statements.push(stmt),
        }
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
        self.contents.push(Contents::default());
        self.branches.len() - 1
    }

    /// Ends the current block. What follows is unreachable until a block is entered.
    fn branch(&mut self, branch: Branch, operand: Option<ExprId>) {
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
        let then = self.new_block();
        self.branch(Branch::If { then, otherwise }, Some(condition));
        self.current = then;
    }
}

/// Whether the statements define or name a label.
fn has_labels(body: &Body, statements: List<Stmt>) -> bool {
    body[statements].iter().any(|stmt| match stmt.kind {
        StmtKind::Case(_) | StmtKind::Label(_) | StmtKind::Goto(_) => true,
        StmtKind::If { arms, otherwise } => {
            body[arms].iter().any(|arm| has_labels(body, arm.body)) || has_labels(body, otherwise)
        }
        StmtKind::Loop { body: inner, .. } | StmtKind::Switch { body: inner, .. } => {
            has_labels(body, inner)
        }
        StmtKind::Expr(expr) if let ExprKind::Sequence { statements, .. } = body[expr].kind => {
            has_labels(body, statements)
        }
        _ => false,
    })
}

struct Emitter<'a, 'db> {
    lowerer: &'a mut Lowerer<'db>,
    graph: &'a Graph<'db>,
    result: Type,
}

impl Blocks for Emitter<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.lowerer.b
    }

    fn emit(&mut self, block: usize) -> Option<Value> {
        let Contents { statements, operand } = &self.graph.contents[block];
        self.lowerer.statements(statements);
        if self.graph.branches[block] == Branch::Stop {
            let b = &mut self.lowerer.b;
            let value = (self.result != Type::Void).then(|| b.undef(self.result));
            b.ret(value);
        }
        operand.map(|operand| self.lowerer.value(operand))
    }
}
