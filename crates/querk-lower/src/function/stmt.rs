//! Statements whose control flow is already structured.

use querk_base::Code;
use querk_ir::{Cases, Label, Type, Unroll};
use querk_sema::tree::{self, ExprId, IfArm, LabelId, Stmt, StmtKind, SwitchCase};
use rustc_hash::FxHashMap;

use super::Lowerer;

/// A longer `else if` chain becomes a row of guards, so that it nests no deeper.
const NESTED_ARMS: usize = 3;
/// Mesa nests a row of guards again, and lavapipe goes wrong at a depth of 80.
const GUARDS_IN_A_ROW: usize = 24;

/// Where `break` and `continue` go.
#[derive(Clone, Copy, Default)]
pub(super) struct Targets {
    pub(super) on_break: Option<Label>,
    pub(super) on_continue: Option<Label>,
}

/// The statements from one group of case labels to the next.
struct SwitchArm {
    /// None for the default.
    cases: Cases,
    start: usize,
}

impl Lowerer<'_> {
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        for stmt in statements {
            self.statement(stmt);
        }
    }

    pub(super) fn statement(&mut self, stmt: &Stmt) {
        let body = self.body;
        self.b.set_node(stmt.node.0);
        match stmt.kind {
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Declare { local, init } => self.declare(local, init),
            StmtKind::If { arms, otherwise } if arms.len() <= NESTED_ARMS => {
                self.nested_ifs(&body[arms], &body[otherwise]);
            }
            StmtKind::If { arms, otherwise } if arms.len() <= GUARDS_IN_A_ROW => {
                self.guards(&body[arms], &body[otherwise]);
            }
            StmtKind::If { arms, otherwise } => self.rows_of_guards(&body[arms], &body[otherwise]),
            StmtKind::Loop { condition, is_do_while, body: statements, step, unroll } => {
                let (before, after) =
                    if is_do_while { (None, condition) } else { (condition, None) };
                self.repetition(before, &body[statements], step, after, unroll);
            }
            StmtKind::Switch { value, cases, default, body: statements } => {
                self.switch(value, &body[cases], default, &body[statements]);
            }
            StmtKind::Label(_) => {}
            StmtKind::Case(_) => self.jump(None, stmt),
            StmtKind::Goto(label) => {
                let target = self.goto_targets.iter().rfind(|(known, _)| *known == label);
                self.jump(target.map(|&(_, target)| target), stmt);
            }
            StmtKind::Break => self.jump(self.targets.on_break, stmt),
            StmtKind::Continue => self.jump(self.targets.on_continue, stmt),
            StmtKind::Return(value) => self.leave(value),
        }
    }

    /// A statement expression's value is computed after its graph has ended, so it lacks its labels.
    fn jump(&mut self, label: Option<Label>, stmt: &Stmt) {
        match label {
            Some(label) => self.b.jump(label, &[]),
            None => self.refuse(
                Code::Unsupported,
                "the value of a statement expression cannot jump back into it",
                stmt.node,
            ),
        }
    }

    fn leave(&mut self, value: Option<ExprId>) {
        let value = match (value, self.result) {
            (Some(record), Some(_)) if self.loaded_local(record, tree::Home::Result).is_some() => {
                None
            }
            (Some(record), Some(result)) => {
                self.initialize(result, record);
                None
            }
            _ => value.map(|value| self.value(value)),
        };
        self.b.ret(value);
    }

    fn begin_arm(&mut self, arm: &IfArm) {
        let condition = self.value(arm.condition);
        self.b.set_node(self.body[arm.condition].node.0);
        self.b.begin_if(condition);
        self.statements(&self.body[arm.body]);
    }

    fn nested_ifs(&mut self, arms: &[IfArm], otherwise: &[Stmt]) {
        for arm in arms {
            self.begin_arm(arm);
            self.b.begin_else();
        }
        self.statements(otherwise);
        for _ in arms {
            self.b.end();
        }
    }

    fn guards(&mut self, arms: &[IfArm], otherwise: &[Stmt]) {
        let exit = self.b.begin_block();
        for arm in arms {
            self.begin_arm(arm);
            self.b.jump(exit, &[]);
            self.b.end();
        }
        self.statements(otherwise);
        self.b.end();
    }

    /// Each row runs only if no arm of an earlier one was taken.
    fn rows_of_guards(&mut self, arms: &[IfArm], otherwise: &[Stmt]) {
        let (taken, open) = (self.b.bool(false), self.b.bool(true));
        let mut is_open = open;
        for row in arms.chunks(GUARDS_IN_A_ROW) {
            let after_row = self.b.begin_if(is_open);
            let exit = self.b.begin_block();
            for arm in row {
                self.begin_arm(arm);
                self.b.jump(exit, &[taken]);
                self.b.end();
            }
            self.b.jump(exit, &[open]);
            let stays_open = self.b.end_with(Type::BOOL);
            self.b.jump(after_row, &[stays_open]);
            self.b.begin_else();
            self.b.jump(after_row, &[taken]);
            is_open = self.b.end_with(Type::BOOL);
        }
        self.b.begin_if(is_open);
        self.statements(otherwise);
        self.b.end();
    }

    /// A loop that tests `before` ahead of each iteration, or `after` behind it.
    fn repetition(
        &mut self,
        before: Option<ExprId>,
        statements: &[Stmt],
        step: Option<ExprId>,
        after: Option<ExprId>,
        unroll: Option<tree::Unroll>,
    ) {
        let unroll = match unroll {
            None => Unroll::Unspecified,
            Some(tree::Unroll::Full) => Unroll::Fully,
            Some(tree::Unroll::By(0 | 1)) => Unroll::Never,
            Some(tree::Unroll::By(factor)) => Unroll::By(factor),
        };
        let (labels, _) = self.b.begin_loop(&[], unroll);
        let own = Targets { on_break: Some(labels.exit), on_continue: Some(labels.next) };
        let outer = std::mem::replace(&mut self.targets, own);
        self.leave_unless(before, labels.exit);
        // Nothing may leave a continuing region, so a tail that might stays in the body.
        if after.is_some() || step.is_some() && self.has_jumping_expressions {
            self.targets.on_continue = Some(self.b.begin_block());
            self.statements(statements);
            self.b.end();
            self.targets = own;
        } else {
            self.statements(statements);
            self.b.begin_continuing();
        }
        if let Some(step) = step {
            self.discard(step);
        }
        self.leave_unless(after, labels.exit);
        self.b.end();
        self.targets = outer;
    }

    fn leave_unless(&mut self, condition: Option<ExprId>, exit: Label) {
        let Some(condition) = condition else { return };
        let holds = self.value(condition);
        self.b.set_node(self.body[condition].node.0);
        let fails = self.b.not(holds);
        self.b.jump_if(fails, exit, &[]);
    }

    fn switch(
        &mut self,
        selector: ExprId,
        cases: &[SwitchCase],
        default: Option<LabelId>,
        statements: &[Stmt],
    ) {
        let selector = self.value(selector);
        let origin = self.b.origin();
        // A later arm may use what an earlier one declares.
        for stmt in statements {
            if let StmtKind::Declare { local, .. } = stmt.kind {
                self.allocate(local);
            }
        }
        self.b.set_node(origin.node);
        let arms = switch_arms(cases, default, statements);
        let exit = self.b.begin_switch(selector, arms.iter().map(|arm| arm.cases.clone()));
        let outer = self.targets.on_break.replace(exit);
        for (index, arm) in arms.iter().enumerate() {
            let end = arms.get(index + 1).map_or(statements.len(), |next| next.start);
            self.b.begin_arm(&[]);
            for stmt in statements[arm.start..end].iter().filter(|stmt| case_label(stmt).is_none())
            {
                self.statement(stmt);
            }
            if end < statements.len() {
                self.b.fall_through(&[]);
            }
        }
        self.b.end();
        self.targets.on_break = outer;
    }
}

fn case_label(stmt: &Stmt) -> Option<LabelId> {
    match stmt.kind {
        StmtKind::Case(label) => Some(label),
        _ => None,
    }
}

fn switch_arms(
    cases: &[SwitchCase],
    default: Option<LabelId>,
    statements: &[Stmt],
) -> Vec<SwitchArm> {
    let mut values = FxHashMap::<LabelId, Cases>::default();
    for case in cases {
        values.entry(case.label).or_default().push(case.value);
    }
    let mut arms = Vec::new();
    let mut start = 0;
    for group in statements.chunk_by(|a, b| case_label(a).is_some() && case_label(b).is_some()) {
        let labels = || group.iter().filter_map(case_label);
        let cases: Cases = labels().filter_map(|label| values.remove(&label)).flatten().collect();
        if labels().any(|label| Some(label) == default) {
            arms.push(SwitchArm { cases: Cases::new(), start });
        } else if !cases.is_empty() {
            arms.push(SwitchArm { cases, start });
        }
        start += group.len();
    }
    if arms.iter().all(|arm| !arm.cases.is_empty()) {
        arms.push(SwitchArm { cases: Cases::new(), start });
    }
    arms
}
