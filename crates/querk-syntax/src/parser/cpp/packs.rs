//! Parameter packs: their expansions, folds and `sizeof...`.

use crate::ast::{BinaryOp, ExprId, ExprKind, Fold};
use crate::cut::sketch::group_end;
use crate::list::List;
use crate::name::{Name, sym};
use crate::parser::Parser;

impl Parser<'_> {
    /// `pattern`, which starts at `start`, with the `...` that may follow it.
    pub(in crate::parser) fn maybe_expanded(&mut self, pattern: ExprId, start: usize) -> ExprId {
        if !self.is_cpp || !self.eat(sym::ELLIPSIS) {
            return pattern;
        }
        let packs = self.expand_from(start);
        self.add_expr(ExprKind::Expansion { pattern, packs }, start)
    }

    /// The packs that are named from `start` up to here, other than in an inner expansion.
    pub(in crate::parser) fn expand_from(&mut self, start: usize) -> List<Name> {
        let is_own = |&at: &usize| {
            let before = self.token(at.wrapping_sub(1));
            self.packs.contains(&self.tokens[at])
                && !matches!(before, sym::DOT | sym::ARROW | sym::COLON_COLON)
                && !self
                    .expansions
                    .iter()
                    .any(|inner| inner.contains(&at) && inner.end < self.position)
        };
        let names: Vec<Name> =
            (start..self.position).filter(is_own).map(|at| self.tokens[at]).collect();
        self.expansions.push(start..self.position);
        self.ast.names.alloc(&names)
    }

    /// With the parser past `sizeof`, which is at `start`.
    pub(in crate::parser) fn pack_size(&mut self, start: usize) -> ExprId {
        self.bump();
        self.expect(sym::L_PAREN);
        let name = self.expect_identifier().unwrap_or(sym::EMPTY);
        self.close(sym::R_PAREN);
        self.expansions.push(start..self.position);
        self.add_expr(ExprKind::PackSize(name), start)
    }

    /// At a `(`, whether it has a `...` of its own beside an operator.
    pub(in crate::parser) fn starts_fold(&self) -> bool {
        if self.packs.is_empty() {
            return false;
        }
        let end = group_end(self.tokens, self.position).unwrap_or_default();
        let mut index = self.position + 1;
        while index + 1 < end {
            let is_beside_operator = index == self.position + 1
                || self.tokens[index - 1] == sym::COMMA
                || BinaryOp::from_token(self.tokens[index - 1]).is_some();
            if self.tokens[index] == sym::ELLIPSIS && is_beside_operator {
                return true;
            }
            index = self.past_brackets(index);
        }
        false
    }

    pub(in crate::parser) fn fold(&mut self) -> ExprKind {
        self.bump();
        let side = |parser: &mut Self| {
            let start = parser.position;
            let operand = parser.within_angles(false, Self::unary);
            (operand, parser.expand_from(start))
        };
        let mut sign = sym::COMMA;
        let left = (self.current != sym::ELLIPSIS).then(|| side(self));
        if left.is_some() {
            sign = self.bump();
        }
        self.expect(sym::ELLIPSIS);
        let right = (self.current != sym::R_PAREN).then(|| {
            sign = self.bump();
            side(self)
        });
        let op = BinaryOp::from_token(sign);
        if op.is_none() && sign != sym::COMMA {
            self.beyond("folds of assignments");
        }
        self.close(sym::R_PAREN);
        let is_from_right = left.is_some_and(|(_, packs)| !packs.is_empty());
        let (expanded, other) = if is_from_right { (left, right) } else { (right, left) };
        let Some((pattern, packs)) = expanded else {
            self.expected("a parameter pack");
            return ExprKind::Missing;
        };
        let initial = other.map(|(operand, _)| operand);
        ExprKind::Fold(self.ast.folds.alloc(Fold { op, pattern, packs, initial, is_from_right }))
    }
}
