//! The value of the expression after `#if`, in 64-bit arithmetic.

use querk_base::{Code, Db};

use super::Preprocessor;
use crate::ast::BinaryOp;
use crate::literal::{self, NumberLiteral};
use crate::location::Loc;
use crate::name::{Name, TokenClass, sym};
use crate::token::Lexeme;

const MAX_DEPTH: usize = 256;

impl Preprocessor<'_> {
    pub(super) fn evaluate_condition(&mut self, line: Vec<Lexeme>, directive: Loc) -> bool {
        let problems = self.output.problems.len();
        self.in_condition = true;
        let line = self.expand_line(line);
        self.in_condition = false;
        for word in line.iter().filter(|lexeme| lexeme.name().is_identifier()) {
            self.note_macro(word.name(), word.loc);
        }
        if self.output.problems.len() > problems {
            return false;
        }

        let mut evaluator = Evaluator { db: self.db, rest: &line, loc: directive, depth: 0 };
        let value = evaluator.conditional(true).and_then(|value| match evaluator.next() {
            sym::END => Ok(value),
            other => Err(invalid(format!("unexpected `{}` in a condition", other.text(self.db)))),
        });
        match value {
            Ok(value) => value.bits != 0,
            Err((code, message)) => {
                self.report(code, message, evaluator.loc);
                false
            }
        }
    }
}

#[derive(Clone, Copy)]
struct ConditionValue {
    bits: u64,
    is_unsigned: bool,
}

impl ConditionValue {
    fn signed(value: impl Into<i64>) -> ConditionValue {
        ConditionValue { bits: value.into() as u64, is_unsigned: false }
    }
}

type Evaluation = Result<ConditionValue, (Code, String)>;

fn invalid(message: impl Into<String>) -> (Code, String) {
    (Code::InvalidDirective, message.into())
}

/// Each method's `is_live` is false in an operand that `&&`, `||` or `?:` does not evaluate.
struct Evaluator<'a> {
    db: &'a dyn Db,
    rest: &'a [Lexeme],
    /// The last token that was consumed.
    loc: Loc,
    depth: usize,
}

impl Evaluator<'_> {
    fn peek(&self) -> Name {
        self.rest.first().map_or(sym::END, |lexeme| lexeme.name())
    }

    fn next(&mut self) -> Name {
        let Some(lexeme) = self.rest.split_off_first() else { return sym::END };
        self.loc = lexeme.loc;
        lexeme.name()
    }

    fn expect(&mut self, name: Name) -> Result<(), (Code, String)> {
        if self.next() == name {
            Ok(())
        } else {
            Err(invalid(format!("expected `{}`", name.text(self.db))))
        }
    }

    fn nested(&mut self, evaluate: impl FnOnce(&mut Self) -> Evaluation) -> Evaluation {
        if self.depth == MAX_DEPTH {
            let message = format!("the condition is nested more than {MAX_DEPTH} deep");
            return Err((Code::LimitExceeded, message));
        }
        self.depth += 1;
        let outcome = evaluate(self);
        self.depth -= 1;
        outcome
    }

    fn conditional(&mut self, is_live: bool) -> Evaluation {
        let condition = self.binary(0, is_live)?;
        if self.peek() != sym::QUESTION {
            return Ok(condition);
        }
        self.next();
        let holds = condition.bits != 0;
        let then = self.nested(|this| this.conditional(is_live && holds))?;
        self.expect(sym::COLON)?;
        let otherwise = self.nested(|this| this.conditional(is_live && !holds))?;
        let bits = if holds { then.bits } else { otherwise.bits };
        Ok(ConditionValue { bits, is_unsigned: then.is_unsigned || otherwise.is_unsigned })
    }

    fn binary(&mut self, above: u8, is_live: bool) -> Evaluation {
        let mut left = self.unary(is_live)?;
        while let Some(op) = BinaryOp::from_token(self.peek()).filter(|op| op.precedence() > above)
        {
            self.next();
            let is_skipped = match op {
                BinaryOp::LogicalAnd => left.bits == 0,
                BinaryOp::LogicalOr => left.bits != 0,
                _ => false,
            };
            let right = self.binary(op.precedence(), is_live && !is_skipped)?;
            if is_live && right.bits == 0 && matches!(op, BinaryOp::Div | BinaryOp::Rem) {
                return Err(invalid("division by zero in a condition"));
            }
            left = apply(op, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self, is_live: bool) -> Evaluation {
        let name = self.next();
        match (name, name.class()) {
            (sym::PLUS | sym::MINUS | sym::TILDE | sym::BANG, _) => {
                let operand = self.nested(|this| this.unary(is_live))?;
                Ok(match name {
                    sym::MINUS => ConditionValue { bits: operand.bits.wrapping_neg(), ..operand },
                    sym::TILDE => ConditionValue { bits: !operand.bits, ..operand },
                    sym::BANG => ConditionValue::signed(operand.bits == 0),
                    _ => operand,
                })
            }
            (sym::L_PAREN, _) => {
                let value = self.nested(|this| this.conditional(is_live))?;
                self.expect(sym::R_PAREN).map(|()| value)
            }
            (_, TokenClass::Word) if self.peek() == sym::L_PAREN => {
                Err(invalid(format!("function-like macro `{}` is not defined", name.text(self.db))))
            }
            (_, TokenClass::Word) => Ok(ConditionValue::signed(name == sym::TRUE)),
            (_, TokenClass::Char) => {
                literal::character(name.text(self.db)).map(ConditionValue::signed).map_err(invalid)
            }
            (_, TokenClass::Number) => {
                match literal::number(name.text(self.db)).map_err(invalid)? {
                    NumberLiteral::Integer(integer) => Ok(ConditionValue {
                        bits: integer.value,
                        is_unsigned: integer.has_unsigned_suffix || integer.value > i64::MAX as u64,
                    }),
                    NumberLiteral::Float(_) => {
                        Err(invalid("a condition cannot use floating-point numbers"))
                    }
                }
            }
            _ => Err(invalid("expected a value in the condition")),
        }
    }
}

fn apply(op: BinaryOp, left: ConditionValue, right: ConditionValue) -> ConditionValue {
    let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
    let is_unsigned = left.is_unsigned || (right.is_unsigned && !is_shift);
    let widen = |bits: u64| if is_unsigned { i128::from(bits) } else { i128::from(bits as i64) };
    let (a, b) = (widen(left.bits), widen(right.bits));
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Sub => a - b,
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div => a.checked_div(b).unwrap_or(0),
        BinaryOp::Rem => a.checked_rem(b).unwrap_or(0),
        BinaryOp::Shl => a << right.bits.min(64),
        BinaryOp::Shr => a >> right.bits.min(64),
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::Lt => return ConditionValue::signed(a < b),
        BinaryOp::Gt => return ConditionValue::signed(a > b),
        BinaryOp::Le => return ConditionValue::signed(a <= b),
        BinaryOp::Ge => return ConditionValue::signed(a >= b),
        BinaryOp::Eq => return ConditionValue::signed(a == b),
        BinaryOp::Ne => return ConditionValue::signed(a != b),
        BinaryOp::LogicalAnd => return ConditionValue::signed(a != 0 && b != 0),
        BinaryOp::LogicalOr => return ConditionValue::signed(a != 0 || b != 0),
    };
    ConditionValue { bits: result as u64, is_unsigned }
}
