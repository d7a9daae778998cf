//! A function with a result whose end can be reached.

use querk_base::{Code, Db};
use querk_syntax::{List, NodeId};

use super::problem;
use crate::heads::Signature;
use crate::queries::Problem;
use crate::tree::{Body, ExprId, ExprKind, Stmt, StmtKind};
use crate::types::Type;

/// The warning is at the closing brace, which is the last of the item's `token_count` tokens.
pub(super) fn check(
    db: &dyn Db,
    body: &Body,
    signature: &Signature,
    token_count: usize,
) -> Option<Problem> {
    let mut flow = Reachability { body, breaks: false, continues: false };
    (signature.result != Type::VOID && flow.runs_through(db, body.statements, true)).then(|| {
        let message = format!("`{}` can end without returning a value", signature.name.text(db));
        problem(Code::MissingReturn, message, NodeId::token(token_count - 1))
    })
}

struct Reachability<'a> {
    body: &'a Body,
    /// Whether a `break` or a `continue` of the innermost statement that takes one can be reached.
    breaks: bool,
    continues: bool,
}

impl Reachability<'_> {
    fn truth(&self, condition: ExprId) -> Option<bool> {
        match self.body[condition].kind {
            ExprKind::Constant(bits) => Some(bits != 0),
            _ => None,
        }
    }

    /// Whether control can reach the end of the statements. Every label counts as reachable.
    fn runs_through(&mut self, db: &dyn Db, statements: List<Stmt>, is_entered: bool) -> bool {
        let body = self.body;
        body[statements]
            .iter()
            .fold(is_entered, |is_reached, statement| self.passes(db, statement, is_reached))
    }

    fn passes(&mut self, db: &dyn Db, statement: &Stmt, mut is_reached: bool) -> bool {
        match statement.kind {
            StmtKind::Expr(expr) => match self.body[expr].kind {
                ExprKind::Sequence { statements, .. } => {
                    self.runs_through(db, statements, is_reached)
                }
                ExprKind::Call { callee, .. } => is_reached && !self.body[callee].never_returns(db),
                _ => is_reached,
            },
            StmtKind::Declare { .. } => is_reached,
            StmtKind::Case(_) | StmtKind::Label(_) => true,
            StmtKind::Goto(_) | StmtKind::Return(_) => false,
            StmtKind::Break => {
                self.breaks |= is_reached;
                false
            }
            StmtKind::Continue => {
                self.continues |= is_reached;
                false
            }
            StmtKind::If { arms, otherwise } => {
                let mut passes = false;
                for arm in &self.body[arms] {
                    let truth = self.truth(arm.condition);
                    passes |= self.runs_through(db, arm.body, is_reached && truth != Some(false));
                    is_reached &= truth != Some(true);
                }
                self.runs_through(db, otherwise, is_reached) || passes
            }
            StmtKind::Loop { condition, is_do_while, body, .. } => {
                let mut inner = Reachability { body: self.body, breaks: false, continues: false };
                let comes_round = inner.runs_through(db, body, is_reached) || inner.continues;
                let is_tested = comes_round || is_reached && !is_do_while;
                inner.breaks
                    || is_tested && condition.is_some_and(|it| self.truth(it) != Some(true))
            }
            StmtKind::Switch { body, default, .. } => {
                let mut inner = Reachability { body: self.body, breaks: false, continues: false };
                let passes = inner.runs_through(db, body, false) || inner.breaks;
                self.continues |= inner.continues;
                passes || is_reached && default.is_none()
            }
        }
    }
}
