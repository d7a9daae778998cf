//! Statements. A jump travels up to its target as a [`Stop`].

use super::{Environment, Evaluator, Outcome, Stop};
use crate::tree::{Stmt, StmtKind};

impl<E: Environment> Evaluator<'_, E> {
    pub(super) fn statements(&mut self, statements: &[Stmt]) -> Outcome<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Stmt) -> Outcome<()> {
        self.environment.count_steps(1)?;
        let body = self.body;
        match statement.kind {
            StmtKind::Expr(expr) => self.value(expr).map(drop),
            StmtKind::Declare { local, init } => self.declare(local, init).map(drop),
            StmtKind::If { arms, otherwise } => {
                for arm in &body[arms] {
                    if self.bits(arm.condition)? != 0 {
                        return self.statements(&body[arm.body]);
                    }
                }
                self.statements(&body[otherwise])
            }
            StmtKind::Loop { condition, mut is_do_while, body: statements, step, .. } => loop {
                self.environment.count_steps(1)?;
                if let Some(condition) = condition.filter(|_| !std::mem::take(&mut is_do_while))
                    && self.bits(condition)? == 0
                {
                    return Ok(());
                }
                match self.statements(&body[statements]) {
                    Ok(()) | Err(Stop::Continue) => {}
                    Err(Stop::Break) => return Ok(()),
                    other => return other,
                }
                if let Some(step) = step {
                    self.value(step)?;
                }
            },
            StmtKind::Switch { value, cases, default, body: statements } => {
                let (value, statements) = (self.bits(value)?, &body[statements]);
                let case = body[cases].iter().find(|case| case.value == value);
                let Some(label) = case.map(|case| case.label).or(default) else { return Ok(()) };
                // A label inside a nested statement is not found.
                let start = statements.iter().position(|it| it.kind == StmtKind::Case(label));
                match self.statements(&statements[start.ok_or(Stop::NotConstant)?..]) {
                    Err(Stop::Break) => Ok(()),
                    other => other,
                }
            }
            StmtKind::Case(_) | StmtKind::Label(_) => Ok(()),
            StmtKind::Goto(_) => Err(Stop::NotConstant),
            StmtKind::Break => Err(Stop::Break),
            StmtKind::Continue => Err(Stop::Continue),
            StmtKind::Return(value) => {
                let result = self.result.ok_or(Stop::NotConstant)?;
                value.map_or(Ok(()), |value| self.initialize(result, value))?;
                Err(Stop::Return)
            }
        }
    }
}
