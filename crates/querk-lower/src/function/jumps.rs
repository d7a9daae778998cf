//! Finds the labels and jumps in a piece of a body, those within its expressions included.

use querk_sema::tree::{ExprId, LabelId, Piece, Stmt, StmtKind};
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
        let mut found = Jumps::default();
        found.search(
            body,
            match piece {
                StatementPiece::Statement(stmt) => Piece::Stmt(stmt),
                StatementPiece::Operand(expr) => Piece::Expr(expr),
            },
        );
        found
    }

    pub(super) fn within(body: &Body, statements: List<Stmt>) -> Jumps {
        let mut found = Jumps::default();
        body[statements].iter().for_each(|&stmt| found.search(body, Piece::Stmt(stmt)));
        found
    }

    fn search(&mut self, body: &Body, piece: Piece) {
        if let Piece::Stmt(stmt) = piece {
            match stmt.kind {
                StmtKind::Case(label) | StmtKind::Label(label) => _ = self.labels.insert(label),
                StmtKind::Goto(label) => self.gotos.push((label, stmt.node)),
                StmtKind::Break => self.has_break = true,
                StmtKind::Continue => self.has_continue = true,
                _ => {}
            }
        }
        body.pieces_of(piece).into_iter().for_each(|inner| self.search(body, inner));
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
