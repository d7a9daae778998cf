//! Reads of a variable that nothing can have assigned yet.
//!
//! The walk is in source order, and any earlier assignment counts, on whichever path. A later one
//! counts too if a loop can bring it first, unless the read is sure to run in the first iteration.

use la_arena::ArenaMap;
use querk_base::{Code, Db};
use querk_syntax::{List, NodeId};

use super::problem;
use crate::AddressSpace;
use crate::queries::Problem;
use crate::tree::{Body, ExprId, ExprKind, Init, LocalId, PlaceId, PlaceKind, Stmt, StmtKind};
use crate::types::Type;

pub(super) fn reads(db: &dyn Db, body: &Body) -> Vec<Problem> {
    let mut walk =
        ReadFinder { body, unassigned: ArenaMap::default(), open: Vec::new(), found: Vec::new() };
    // Source order says nothing where there is a `goto`.
    if !body.is_unstructured {
        walk.statements(body.statements);
    }
    walk.found.sort_by_key(|read| (read.local, read.node.0));
    walk.found.dedup_by_key(|read| read.local);
    let warning = |read: &Read| {
        let message =
            format!("`{}` is read before it has a value", body[read.local].name?.text(db));
        Some(problem(Code::UninitializedVariable, message, read.node))
    };
    walk.found.iter().filter_map(warning).collect()
}

#[derive(Clone, Copy)]
struct Read {
    local: LocalId,
    node: NodeId,
}

enum EnclosingStatement {
    Branch,
    Loop {
        has_continued: bool,
        /// Reads that are faults only if the rest of the loop does not assign their variable.
        doubts: Vec<Read>,
    },
}

struct ReadFinder<'a> {
    body: &'a Body,
    /// The variables without a value, and how many contexts were open where each was declared.
    unassigned: ArenaMap<LocalId, usize>,
    open: Vec<EnclosingStatement>,
    found: Vec<Read>,
}

impl ReadFinder<'_> {
    fn read(&mut self, read: Read) {
        let Some(&depth) = self.unassigned.get(read.local) else { return };
        let count = self.open.len();
        for (position, context) in self.open.iter_mut().enumerate().skip(depth) {
            if let EnclosingStatement::Loop { has_continued, doubts } = context
                && (*has_continued || position + 1 < count)
            {
                return doubts.push(read);
            }
        }
        self.found.push(read);
    }

    fn branch(&mut self, contents: impl FnOnce(&mut Self)) {
        self.open.push(EnclosingStatement::Branch);
        contents(self);
        self.open.pop();
    }

    fn statements(&mut self, statements: List<Stmt>) {
        let body = self.body;
        for statement in &body[statements] {
            self.statement(statement.kind);
        }
    }

    fn statement(&mut self, kind: StmtKind) {
        let body = self.body;
        match kind {
            StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => self.expr(expr),
            StmtKind::Declare { local, init } => {
                let variable = &body[local];
                if variable.space == AddressSpace::Private && !variable.is_address_taken {
                    self.unassigned.insert(local, self.open.len());
                }
                if let Some(init) = init {
                    self.init(init);
                    self.unassigned.remove(local);
                }
            }
            StmtKind::If { arms, otherwise } => {
                let (first, others) = body[arms].split_first().expect("an `if` has an arm");
                self.expr(first.condition);
                self.branch(|walk| {
                    walk.statements(first.body);
                    for arm in others {
                        walk.expr(arm.condition);
                        walk.statements(arm.body);
                    }
                    walk.statements(otherwise);
                });
            }
            StmtKind::Loop { condition, is_do_while, body, step, .. } => {
                self.open
                    .push(EnclosingStatement::Loop { has_continued: false, doubts: Vec::new() });
                self.exprs(condition.filter(|_| !is_do_while));
                self.statements(body);
                self.exprs(step.into_iter().chain(condition.filter(|_| is_do_while)));
                if let Some(EnclosingStatement::Loop { doubts, .. }) = self.open.pop() {
                    let is_fault = |read: &Read| self.unassigned.contains_idx(read.local);
                    self.found.extend(doubts.into_iter().filter(is_fault));
                }
            }
            StmtKind::Switch { value, body, .. } => {
                self.expr(value);
                self.branch(|walk| walk.statements(body));
            }
            StmtKind::Continue => {
                let innermost =
                    self.open.iter_mut().rfind(|it| matches!(it, EnclosingStatement::Loop { .. }));
                if let Some(EnclosingStatement::Loop { has_continued, .. }) = innermost {
                    *has_continued = true;
                }
            }
            _ => {}
        }
    }

    fn init(&mut self, init: Init) {
        self.exprs(self.body[init.values].iter().map(|it| it.value));
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        for expr in exprs {
            self.expr(expr);
        }
    }

    fn expr(&mut self, expr: ExprId) {
        let body = self.body;
        match body[expr].kind {
            ExprKind::Missing | ExprKind::Constant(_) | ExprKind::Void => {}
            // `(void)x` is how authors say that they know.
            ExprKind::Convert(operand)
                if body[expr].ty == Type::VOID
                    && matches!(body[operand].kind, ExprKind::Load(_)) => {}
            ExprKind::Load(place) => self.access(place, true, false),
            ExprKind::AddressOf(place) => self.access(place, false, false),
            ExprKind::Assign { place, value } => {
                self.expr(value);
                self.access(place, false, true);
            }
            ExprKind::Update { place, operand, .. }
            | ExprKind::UpdatePointer { place, index: operand, .. } => {
                self.expr(operand);
                self.access(place, true, true);
            }
            ExprKind::Convert(operand)
            | ExprKind::Bitcast(operand)
            | ExprKind::Splat(operand)
            | ExprKind::Swizzle(operand, _)
            | ExprKind::Unary(_, operand) => self.expr(operand),
            ExprKind::Binary(_, left, right)
            | ExprKind::Compare(_, left, right)
            | ExprKind::PointerAdd { pointer: left, index: right, .. }
            | ExprKind::PointerDiff { left, right, .. } => self.exprs([left, right]),
            ExprKind::Select { mask, then, otherwise } => self.exprs([mask, then, otherwise]),
            ExprKind::Vector(operands) | ExprKind::Call { arguments: operands, .. } => {
                self.exprs(body[operands].iter().copied());
            }
            ExprKind::Logical(_, left, right) => {
                self.expr(left);
                self.branch(|walk| walk.expr(right));
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.expr(condition);
                self.branch(|walk| walk.exprs([then, otherwise]));
            }
            ExprKind::Sequence { statements, value } => {
                self.statements(statements);
                self.expr(value);
            }
        }
    }

    /// Writing any part of a variable counts as assigning it.
    fn access(&mut self, place: PlaceId, reads: bool, writes: bool) {
        match self.body[place].kind {
            PlaceKind::Local(local) => {
                if reads {
                    self.read(Read { local, node: self.body[place].node });
                }
                if writes {
                    self.unassigned.remove(local);
                }
            }
            PlaceKind::Static(_) => {}
            PlaceKind::Deref(pointer) => self.expr(pointer),
            PlaceKind::Index { pointer, index } => self.exprs([pointer, index]),
            PlaceKind::Field { base, .. }
            | PlaceKind::BitField { base, .. }
            | PlaceKind::Lanes { base, .. } => self.access(base, reads, writes),
            PlaceKind::DynamicLane { base, index } => {
                self.expr(index);
                self.access(base, reads, writes);
            }
            PlaceKind::Temporary { init, .. } => self.init(init),
        }
    }
}
