//! The one description of what each node of a body holds, for walks that treat most nodes alike.

use super::{Body, ExprId, ExprKind, Init, PlaceId, PlaceKind, Stmt, StmtKind};

/// Any node of a body.
#[derive(Clone, Copy, Debug)]
pub enum Piece {
    Stmt(Stmt),
    Expr(ExprId),
    Place(PlaceId),
}

impl Body {
    /// What is directly within `piece`. Operands come in the order of their evaluation.
    pub fn pieces_of(&self, piece: Piece) -> smallvec::SmallVec<[Piece; 4]> {
        let mut pieces = Pieces { body: self, found: smallvec::SmallVec::new() };
        match piece {
            Piece::Stmt(stmt) => pieces.of_statement(stmt.kind),
            Piece::Expr(expr) => pieces.of_expr(self[expr].kind),
            Piece::Place(place) => pieces.of_place(self[place].kind),
        }
        pieces.found
    }
}

struct Pieces<'a> {
    body: &'a Body,
    found: smallvec::SmallVec<[Piece; 4]>,
}

impl Pieces<'_> {
    fn exprs(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        self.found.extend(exprs.into_iter().map(Piece::Expr));
    }

    fn statements(&mut self, statements: querk_syntax::List<Stmt>) {
        self.found.extend(self.body[statements].iter().copied().map(Piece::Stmt));
    }

    fn init(&mut self, init: Init) {
        self.exprs(self.body[init.values].iter().map(|part| part.value));
    }

    fn of_statement(&mut self, kind: StmtKind) {
        match kind {
            StmtKind::Expr(expr) => self.exprs([expr]),
            StmtKind::Return(value) => self.exprs(value),
            StmtKind::Declare { init, .. } => init.into_iter().for_each(|init| self.init(init)),
            StmtKind::If { arms, otherwise } => {
                for arm in &self.body[arms] {
                    self.exprs([arm.condition]);
                    self.statements(arm.body);
                }
                self.statements(otherwise);
            }
            StmtKind::Loop { condition, body, step, .. } => {
                self.exprs(condition.into_iter().chain(step));
                self.statements(body);
            }
            StmtKind::Switch { value, body, .. } => {
                self.exprs([value]);
                self.statements(body);
            }
            StmtKind::Case(_)
            | StmtKind::Label(_)
            | StmtKind::Goto(_)
            | StmtKind::Break
            | StmtKind::Continue => {}
        }
    }

    fn of_expr(&mut self, kind: ExprKind) {
        match kind {
            ExprKind::Missing | ExprKind::Constant(_) | ExprKind::Void => {}
            ExprKind::Load(place) | ExprKind::AddressOf(place) => {
                self.found.push(Piece::Place(place))
            }
            ExprKind::Convert(operand)
            | ExprKind::Bitcast(operand)
            | ExprKind::Splat(operand)
            | ExprKind::Swizzle(operand, _)
            | ExprKind::Unary(_, operand) => self.exprs([operand]),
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
                self.found.extend([Piece::Expr(operand), Piece::Place(place)]);
            }
            ExprKind::Sequence { statements, value } => {
                self.statements(statements);
                self.exprs([value]);
            }
        }
    }

    fn of_place(&mut self, kind: PlaceKind) {
        match kind {
            PlaceKind::Local(_) | PlaceKind::Static(_) => {}
            PlaceKind::Deref(pointer) => self.exprs([pointer]),
            PlaceKind::Index { pointer, index } => self.exprs([pointer, index]),
            PlaceKind::Field { base, .. }
            | PlaceKind::BitField { base, .. }
            | PlaceKind::Lanes { base, .. } => {
                self.found.push(Piece::Place(base));
            }
            PlaceKind::DynamicLane { base, index } => {
                self.found.extend([Piece::Place(base), Piece::Expr(index)]);
            }
            PlaceKind::Temporary { init, .. } => self.init(init),
        }
    }
}
