//! Finds the labels and jumps in a piece of a body, those within its expressions included.

use querk_sema::tree::{ExprId, ExprKind, Init, LabelId, PlaceId, PlaceKind, Stmt, StmtKind};
use querk_sema::{Body, List, NodeId};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy)]
pub(super) enum StatementPiece {
    Statement(Stmt),
    Operand(ExprId),
}

#[derive(Clone, Copy)]
pub(super) enum Jump {
    Break,
    Continue,
    Goto(LabelId),
}

#[derive(Default)]
pub(super) struct Jumps {
    /// Those that the piece defines, for `goto` or for a `switch`.
    pub(super) labels: FxHashSet<LabelId>,
    gotos: Vec<(LabelId, NodeId)>,
    /// Also true if the `break` stays within the piece.
    pub(super) has_break: bool,
    pub(super) has_continue: bool,
}

impl Jumps {
    pub(super) fn of(body: &Body, piece: StatementPiece) -> Jumps {
        let mut search = JumpSearch { body, found: Jumps::default() };
        match piece {
            StatementPiece::Statement(stmt) => search.statement(&stmt),
            StatementPiece::Operand(expr) => search.expr(expr),
        }
        search.found
    }

    pub(super) fn within(body: &Body, statements: List<Stmt>) -> Jumps {
        let mut search = JumpSearch { body, found: Jumps::default() };
        search.statements(statements);
        search.found
    }

    pub(super) fn involves_labels(&self) -> bool {
        !self.labels.is_empty() || !self.gotos.is_empty()
    }

    /// The first `goto` to each label that lies outside the piece.
    pub(super) fn outward_gotos(&self) -> impl Iterator<Item = (LabelId, NodeId)> {
        let mut seen = self.labels.clone();
        self.gotos.iter().copied().filter(move |&(label, _)| seen.insert(label))
    }
}

struct JumpSearch<'a> {
    body: &'a Body,
    found: Jumps,
}

impl JumpSearch<'_> {
    fn statements(&mut self, statements: List<Stmt>) {
        for stmt in &self.body[statements] {
            self.statement(stmt);
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        match stmt.kind {
            StmtKind::Expr(expr) => self.expr(expr),
            StmtKind::Return(value) => self.exprs(value),
            StmtKind::Declare { init: None, .. } => {}
            StmtKind::Declare { init: Some(init), .. } => self.init(init),
            StmtKind::If { arms, otherwise } => {
                for arm in &self.body[arms] {
                    self.expr(arm.condition);
                    self.statements(arm.body);
                }
                self.statements(otherwise);
            }
            StmtKind::Loop { condition, body, step, .. } => {
                self.exprs(condition.into_iter().chain(step));
                self.statements(body);
            }
            StmtKind::Switch { value, body, .. } => {
                self.expr(value);
                self.statements(body);
            }
            StmtKind::Case(label) | StmtKind::Label(label) => {
                self.found.labels.insert(label);
            }
            StmtKind::Goto(label) => self.found.gotos.push((label, stmt.node)),
            StmtKind::Break => self.found.has_break = true,
            StmtKind::Continue => self.found.has_continue = true,
        }
    }

    fn init(&mut self, init: Init) {
        self.exprs(self.body[init.values].iter().map(|part| part.value));
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        for expr in exprs {
            self.expr(expr);
        }
    }

    fn expr(&mut self, id: ExprId) {
        match self.body[id].kind {
            ExprKind::Missing | ExprKind::Constant(_) | ExprKind::Void => {}
            ExprKind::Load(place) | ExprKind::AddressOf(place) => self.place(place),
            ExprKind::Convert(operand)
            | ExprKind::Bitcast(operand)
            | ExprKind::Splat(operand)
            | ExprKind::Swizzle(operand, _)
            | ExprKind::Unary(_, operand) => self.expr(operand),
            ExprKind::Vector(list) | ExprKind::Call { arguments: list, .. } => {
                self.exprs(self.body[list].iter().copied());
            }
            ExprKind::Binary(_, left, right)
            | ExprKind::Compare(_, left, right)
            | ExprKind::Logical(_, left, right)
            | ExprKind::PointerAdd { pointer: left, index: right, .. }
            | ExprKind::PointerDiff { left, right, .. } => self.exprs([left, right]),
            ExprKind::Conditional { condition, then, otherwise }
            | ExprKind::Select { mask: condition, then, otherwise } => {
                self.exprs([condition, then, otherwise]);
            }
            ExprKind::Assign { place, value: operand }
            | ExprKind::Update { place, operand, .. }
            | ExprKind::UpdatePointer { place, index: operand, .. } => {
                self.expr(operand);
                self.place(place);
            }
            ExprKind::Sequence { statements, value } => {
                self.statements(statements);
                self.expr(value);
            }
        }
    }

    fn place(&mut self, id: PlaceId) {
        match self.body[id].kind {
            PlaceKind::Local(_) | PlaceKind::Static(_) => {}
            PlaceKind::Deref(pointer) => self.expr(pointer),
            PlaceKind::Index { pointer, index } => self.exprs([pointer, index]),
            PlaceKind::Field { base, .. } | PlaceKind::Lanes { base, .. } => self.place(base),
            PlaceKind::DynamicLane { base, index } => {
                self.place(base);
                self.expr(index);
            }
            PlaceKind::Temporary { init, .. } => self.init(init),
        }
    }
}
