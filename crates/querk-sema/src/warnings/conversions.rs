//! Conversions that the author probably did not mean.

use querk_base::{Code, Db};
use querk_syntax::{Name, NodeId, TokenClass};

use super::problem;
use crate::queries::Problem;
use crate::tree::{Body, ExprId, ExprKind};
use crate::types::{Scalar, Type};

pub(super) fn check(db: &dyn Db, body: &Body, tokens: &[Name]) -> Vec<Problem> {
    let finder = Finder { body, tokens };
    let (mut problems, mut literals) = (Vec::new(), Vec::new());
    for (id, expr) in body.exprs.iter() {
        let literal = match expr.kind {
            ExprKind::Binary(_, left, right) | ExprKind::Compare(_, left, right) => {
                match (finder.is_promoted_float(left), finder.is_promoted_float(right)) {
                    (true, _) => finder.widening_literal(db, right),
                    (_, true) => finder.widening_literal(db, left),
                    _ => None,
                }
            }
            ExprKind::Update { place, operand, .. }
                if body[place].ty == Type::scalar(Scalar::Float) =>
            {
                finder.widening_literal(db, operand)
            }
            ExprKind::Convert(_) => {
                problems.extend(finder.truncated_pointer(db, id));
                None
            }
            _ => None,
        };
        literals.extend(literal);
    }
    problems.extend(double_promotion(db, literals, tokens));
    problems
}

/// One warning for the whole function, since an author who leaves off one `f` leaves off many.
fn double_promotion(db: &dyn Db, mut literals: Vec<NodeId>, tokens: &[Name]) -> Option<Problem> {
    literals.sort_by_key(|node| node.0);
    literals.dedup();
    let (&first, others) = literals.split_first()?;
    let text = tokens[*first.tokens().start()].text(db);
    let mut message =
        format!("`{text}` is a `double`, so this `float` arithmetic is done in `double`");
    if !others.is_empty() {
        message += &format!(" (and {} more in this function)", others.len());
    }
    Some(problem(Code::DoublePromotion, message, first))
}

struct Finder<'a> {
    body: &'a Body,
    tokens: &'a [Name],
}

impl Finder<'_> {
    /// The operand of a conversion that the source does not spell out.
    fn implicitly_converted(&self, expr: ExprId) -> Option<ExprId> {
        match self.body[expr].kind {
            ExprKind::Convert(operand) if self.body[operand].node == self.body[expr].node => {
                Some(operand)
            }
            _ => None,
        }
    }

    fn is_promoted_float(&self, expr: ExprId) -> bool {
        self.body[expr].ty == Type::scalar(Scalar::Double)
            && self
                .implicitly_converted(expr)
                .is_some_and(|it| self.body[it].ty == Type::scalar(Scalar::Float))
    }

    /// A literal in `expr`, if `expr` is a `double` only because of its literals, and has no `float`
    /// in it that would have its own warning.
    fn widening_literal(&self, db: &dyn Db, expr: ExprId) -> Option<NodeId> {
        if self.body[expr].ty != Type::scalar(Scalar::Double) {
            return None;
        }
        match self.body[expr].kind {
            ExprKind::Constant(_) => {
                let node = self.body[expr].node;
                let names_something = |at: usize| self.tokens[at].class() == TokenClass::Word;
                let literal = node.tokens().find(|&at| is_double_literal(db, self.tokens[at]))?;
                (!node.tokens().any(names_something)).then(|| NodeId::token(literal))
            }
            ExprKind::Binary(_, left, right) => {
                let is_integer = |it: ExprId| {
                    let converted = self.implicitly_converted(it);
                    converted.is_some_and(|it| self.body[it].ty.is_integer())
                        || matches!(self.body[it].kind, ExprKind::Constant(_))
                };
                let left_literal =
                    is_integer(right).then(|| self.widening_literal(db, left)).flatten();
                left_literal
                    .or_else(|| is_integer(left).then(|| self.widening_literal(db, right))?)
            }
            _ => None,
        }
    }

    fn truncated_pointer(&self, db: &dyn Db, expr: ExprId) -> Option<Problem> {
        let ExprKind::Convert(address) = self.body[expr].kind else { return None };
        let (from, to) = (self.body[self.implicitly_converted(address)?].ty, self.body[expr].ty);
        let loses_bits = from.is_pointer() && to.is_integer() && to.size(db) < from.size(db);
        (loses_bits && self.body[address].ty != Type::BOOL).then(|| {
            let message = format!(
                "`{}` has {} bits, and this pointer has {}",
                to.display(db),
                to.size(db) * 8,
                from.size(db) * 8
            );
            problem(Code::PointerTruncation, message, self.body[expr].node)
        })
    }
}

fn is_double_literal(db: &dyn Db, token: Name) -> bool {
    let text = token.text(db);
    let marks: &[char] = if text.starts_with("0x") || text.starts_with("0X") {
        &['p', 'P']
    } else {
        &['.', 'e', 'E']
    };
    token.class() == TokenClass::Number
        && text.contains(marks)
        && !text.ends_with(char::is_alphabetic)
}
