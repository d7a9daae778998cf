//! Statements, labels and jumps.

use querk_base::Code;
use querk_syntax::{List, Name, NodeId, ast};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Checker;
use super::operators::promote;
use crate::fold;
use crate::heads::Signature;
use crate::tree::{ExprId, ExprKind, IfArm, LabelId, Stmt, StmtKind, SwitchCase, Unroll};
use crate::types::{Scalar, Type};

const MAX_CASE_RANGE: i128 = 1 << 14;

/// What the statements around the current one allow.
#[derive(Default)]
pub(super) struct Surroundings {
    pub(super) is_kernel: bool,
    /// None outside a function.
    pub(super) result: Option<Type>,
    loops: usize,
    switches: Vec<Switch>,
    /// How many statement lists are open.
    nesting: usize,
    /// The statement expressions that are open, outermost first.
    enclosure: Enclosure,
    labels: FxHashMap<Name, GotoLabel>,
    gotos: Vec<(Name, NodeId, Enclosure)>,
}

type Enclosure = SmallVec<[NodeId; 2]>;

struct GotoLabel {
    id: LabelId,
    definition: Option<(NodeId, Enclosure)>,
}

struct Switch {
    /// None if the value is broken.
    ty: Option<Scalar>,
    nesting: usize,
    enclosure_depth: usize,
    cases: Vec<SwitchCase>,
    /// The node of each value, and under `None` that of the default.
    seen: FxHashMap<Option<u64>, NodeId>,
    default: Option<LabelId>,
    /// How many values its ranges have had.
    ranged: i128,
}

impl Checker<'_> {
    pub(super) fn function_body(&mut self, signature: &Signature, body: List<ast::StmtId>) {
        self.flow.is_kernel = signature.attributes.is_kernel;
        self.flow.result = Some(signature.result);
        self.function_statements(body);
    }

    pub(super) fn function_statements(&mut self, body: List<ast::StmtId>) {
        self.ast[body].iter().for_each(|&statement| self.statement(statement));
        if self.is_cpp() {
            self.end_lifetimes();
        }
        self.body.statements = self.take_statements(0);

        for (name, node, enclosure) in std::mem::take(&mut self.flow.gotos) {
            match &self.flow.labels[&name].definition {
                None => self.report(
                    Code::UndeclaredName,
                    format!("there is no label `{}`", name.text(self.db)),
                    node,
                ),
                Some((_, target)) if !enclosure.starts_with(target) => {
                    self.report(
                        Code::InvalidStatement,
                        "cannot jump into a statement expression",
                        node,
                    );
                }
                Some(_) => {}
            }
        }
    }

    pub(super) fn emit(&mut self, kind: StmtKind, node: NodeId) {
        self.statements.push(Stmt { kind, node });
    }

    #[inline]
    pub(super) fn take_statements(&mut self, mark: usize) -> List<Stmt> {
        if self.statements.len() == mark {
            return List::EMPTY;
        }
        let list = self.body.stmt_lists.alloc(&self.statements[mark..]);
        self.statements.truncate(mark);
        list
    }

    /// The body of an `if`, a loop or a `switch`.
    fn nested(&mut self, body: ast::StmtId) -> List<Stmt> {
        let mark = self.statements.len();
        self.flow.nesting += 1;
        self.substatement(body);
        self.flow.nesting -= 1;
        self.take_statements(mark)
    }

    /// It is a scope of its own even without braces.
    pub(super) fn substatement(&mut self, body: ast::StmtId) {
        match self.ast[body].kind {
            ast::StmtKind::Block(_) => self.statement(body),
            _ => self.scoped(|it| it.statement(body)),
        }
    }

    /// Runs `check`, which emits the body of a loop.
    pub(super) fn as_loop_body(&mut self, check: impl FnOnce(&mut Self)) {
        (self.flow.loops, self.flow.nesting) = (self.flow.loops + 1, self.flow.nesting + 1);
        self.as_jump_target(true, check);
        (self.flow.loops, self.flow.nesting) = (self.flow.loops - 1, self.flow.nesting - 1);
    }

    pub(super) fn statement_expression(
        &mut self,
        statements: &[ast::StmtId],
        node: NodeId,
    ) -> ExprId {
        if self.flow.result.is_none() {
            return self.fail(
                Code::InvalidStatement,
                "a statement expression must be in a function",
                node,
            );
        }
        let mark = self.statements.len();
        self.flow.enclosure.push(node);
        let value = self.scoped(|checker| {
            for (index, &statement) in statements.iter().enumerate() {
                match checker.ast[statement].kind {
                    ast::StmtKind::Expr(last) if index + 1 == statements.len() => {
                        return if checker.is_cpp() {
                            checker.last_value(last)
                        } else {
                            checker.value(last)
                        };
                    }
                    _ => checker.statement(statement),
                }
            }
            checker.add(ExprKind::Void, Type::VOID, node)
        });
        self.flow.enclosure.pop();
        self.sequence(mark, value, node)
    }

    pub(super) fn statement(&mut self, id: ast::StmtId) {
        use ast::StmtKind as Syntax;
        let ast = self.ast;
        if self.is_cpp() && self.cpp_statement(id) {
            return;
        }
        let ast::Stmt { kind, node } = ast[id];
        let kind = match kind {
            Syntax::Declaration(declaration) => return self.declaration(&ast[declaration]),
            Syntax::StaticAssert { condition, message } => {
                return self.static_assert(condition, message);
            }
            Syntax::Block(statements) => {
                return self.scoped(|checker| {
                    ast[statements].iter().for_each(|&it| checker.statement(it))
                });
            }
            Syntax::While { .. } | Syntax::DoWhile { .. } | Syntax::For { .. } => {
                return self.loop_statement(id, None);
            }
            Syntax::Unroll { count, body } => {
                let unroll = count.map_or(Some(Unroll::Full), |count| self.unroll_count(count));
                return self.loop_statement(body, unroll);
            }
            Syntax::Case { low, high } => return self.case(Some((low, high)), node),
            Syntax::Default => return self.case(None, node),
            Syntax::Return(value) => return self.return_statement(value, node),
            Syntax::Expr(expr) => StmtKind::Expr(self.value(expr)),
            Syntax::If { arms, otherwise } => {
                self.scoped(|it| it.if_statement(&ast[arms], otherwise))
            }
            Syntax::Switch { value, body } => self.scoped(|it| it.switch(value, body)),
            Syntax::Label(name) => self.define_label(name, node),
            Syntax::Goto(name) => {
                self.note_label(name, node, false);
                self.body.is_unstructured = true;
                self.flow.gotos.push((name, node, self.flow.enclosure.clone()));
                StmtKind::Goto(self.label(name).id)
            }
            Syntax::Break if self.flow.loops == 0 && self.flow.switches.is_empty() => {
                return self.report(
                    Code::InvalidStatement,
                    "`break` is not in a loop or `switch`",
                    node,
                );
            }
            Syntax::Continue if self.flow.loops == 0 => {
                return self.report(Code::InvalidStatement, "`continue` is not in a loop", node);
            }
            Syntax::Break => StmtKind::Break,
            Syntax::Continue => StmtKind::Continue,
            // It does nothing where it stands.
            _ => return,
        };
        self.emit(kind, node);
    }

    fn condition(&mut self, condition: ast::ExprId) -> ExprId {
        let value = self.value(condition);
        let truth = self.anchored(|it| it.token_before(condition), |it| it.truth(value));
        self.full_value(truth)
    }

    pub(super) fn if_statement(
        &mut self,
        arms: &[ast::IfArm],
        otherwise: Option<ast::StmtId>,
    ) -> StmtKind {
        let arms: SmallVec<[IfArm; 4]> = arms
            .iter()
            .map(|arm| IfArm {
                condition: self.condition(arm.condition),
                body: self.nested(arm.body),
            })
            .collect();
        let otherwise = otherwise.map_or(List::EMPTY, |body| self.nested(body));
        StmtKind::If { arms: self.body.arms.alloc(&arms), otherwise }
    }

    fn unroll_count(&mut self, count: ast::ExprId) -> Option<Unroll> {
        let Ok(factor) = u32::try_from(self.integer_constant(count, "an unroll count")?) else {
            self.report(
                Code::InvalidAttribute,
                "this unroll count is out of range",
                self.ast[count].node,
            );
            return None;
        };
        Some(Unroll::By(factor.max(1)))
    }

    fn loop_statement(&mut self, id: ast::StmtId, unroll: Option<Unroll>) {
        let ast::Stmt { kind, node } = self.ast[id];
        let is_do_while = matches!(kind, ast::StmtKind::DoWhile { .. });
        let (init, condition, step, body) = match kind {
            ast::StmtKind::For { init, condition, step, body } => {
                (Some(init), condition, step, body)
            }
            ast::StmtKind::While { condition, body }
            | ast::StmtKind::DoWhile { body, condition } => (None, Some(condition), None, body),
            _ => return self.statement(id),
        };
        self.scoped(|checker| {
            if let Some(init) = init {
                checker.statement(init);
            }
            // Compilers disagree on where a `break` in a loop's head goes, so it is refused.
            let outer = (
                std::mem::take(&mut checker.flow.loops),
                std::mem::take(&mut checker.flow.switches),
            );
            let (condition, step) = match condition.map(|it| checker.ast[it].kind) {
                Some(ast::ExprKind::Declared(variable)) => checker.declaring_head(variable, step),
                _ => (
                    condition.map(|it| checker.condition(it)),
                    step.map(|it| checker.loop_step(it)),
                ),
            };
            (checker.flow.loops, checker.flow.switches) = outer;

            let mark = checker.statements.len();
            checker.as_loop_body(|it| it.substatement(body));
            let body = checker.take_statements(mark);
            checker.emit(StmtKind::Loop { condition, is_do_while, body, step, unroll }, node);
        });
    }

    pub(super) fn loop_step(&mut self, step: ast::ExprId) -> ExprId {
        let value = self.value(step);
        self.full_effect(value)
    }

    fn switch(&mut self, value: ast::ExprId, body: ast::StmtId) -> StmtKind {
        let value = self.value(value);
        let value = self.without_class(value);
        let value = self.promote_bit_field(value);
        let value = match self.type_of(value) {
            ty if ty.is_integer() || ty.is_error() => self.convert(value, promote(ty)),
            ty => self.fail(
                Code::TypeMismatch,
                format!("`switch` takes an integer, not `{}`", self.show(ty)),
                self.body[value].node,
            ),
        };
        let value = self.full_value(value);
        self.flow.switches.push(Switch {
            ty: self.type_of(value).as_scalar(),
            nesting: self.flow.nesting + 1,
            enclosure_depth: self.flow.enclosure.len(),
            cases: Vec::new(),
            seen: FxHashMap::default(),
            default: None,
            ranged: 0,
        });
        let body = self.as_jump_target(false, |it| it.nested(body));
        let Switch { cases, default, .. } = self.flow.switches.pop().expect("pushed above");
        StmtKind::Switch { value, cases: self.body.cases.alloc(&cases), default, body }
    }

    /// A `case` with its bounds, or the `default`.
    fn case(&mut self, bounds: Option<(ast::ExprId, Option<ast::ExprId>)>, node: NodeId) {
        let depth = self.flow.enclosure.len();
        let Some(mut switch) = self.flow.switches.pop_if(|switch| switch.enclosure_depth == depth)
        else {
            return self.report(Code::InvalidStatement, "this label is not in a `switch`", node);
        };
        self.body.is_unstructured |= switch.nesting != self.flow.nesting;
        let label = self.new_label();
        let values: Vec<Option<u64>> = match (bounds, switch.ty) {
            (None, _) => vec![None],
            (Some((low, high)), Some(ty)) => self
                .case_values(low, high, ty, &mut switch.ranged)
                .into_iter()
                .flatten()
                .map(Some)
                .collect(),
            (Some(_), None) => Vec::new(),
        };
        for value in values {
            if let Some(earlier) = switch.seen.insert(value, node) {
                let what = if value.is_some() { "a case for this value" } else { "a `default`" };
                self.report_conflict(
                    format!("there is already {what}"),
                    node,
                    Some((self.body.item, earlier)),
                );
                break;
            }
            match value {
                Some(value) => switch.cases.push(SwitchCase { value, label }),
                None => switch.default = Some(label),
            }
        }
        self.flow.switches.push(switch);
        self.emit(StmtKind::Case(label), node);
    }

    fn case_values(
        &mut self,
        low: ast::ExprId,
        high: Option<ast::ExprId>,
        ty: Scalar,
        ranged: &mut i128,
    ) -> Option<Vec<u64>> {
        let mut bound = |id| {
            Some(fold::integer_value(
                fold::integer_bits(self.integer_constant(id, "a case")?, ty),
                ty,
            ))
        };
        let first = bound(low)?;
        let last = high.map_or(Some(first), bound)?;
        if last > first {
            let before = std::mem::replace(ranged, *ranged + last - first + 1);
            if before > MAX_CASE_RANGE {
                return None;
            } else if *ranged > MAX_CASE_RANGE {
                let message = format!("this switch's ranges have more than {MAX_CASE_RANGE} cases");
                self.report(Code::LimitExceeded, message, self.ast[low].node);
                return None;
            }
        }
        Some((first..=last).map(|value| fold::integer_bits(value, ty)).collect())
    }

    fn new_label(&mut self) -> LabelId {
        self.body.label_count += 1;
        LabelId(self.body.label_count - 1)
    }

    fn label(&mut self, name: Name) -> &mut GotoLabel {
        let id =
            self.flow.labels.get(&name).map(|label| label.id).unwrap_or_else(|| self.new_label());
        self.flow.labels.entry(name).or_insert(GotoLabel { id, definition: None })
    }

    fn define_label(&mut self, name: Name, node: NodeId) -> StmtKind {
        self.note_label(name, node, true);
        let definition = (node, self.flow.enclosure.clone());
        if let Some((earlier, _)) = self.label(name).definition.replace(definition) {
            self.report_conflict(
                format!("there is already a label `{}`", name.text(self.db)),
                node,
                Some((self.body.item, earlier)),
            );
        }
        StmtKind::Label(self.label(name).id)
    }

    pub(super) fn return_statement(&mut self, value: Option<ast::ExprId>, node: NodeId) {
        let value = value.map(|value| self.value(value));
        self.emit_return(value, node);
    }

    pub(super) fn emit_return(&mut self, value: Option<ExprId>, node: NodeId) {
        let result = self.flow.result.unwrap_or(Type::ERROR);
        let value = match value {
            Some(value) if result != Type::VOID => Some(self.coerce(value, result)),
            Some(value) => {
                if self.type_of(value) != Type::VOID && !self.type_of(value).is_error() {
                    self.report(Code::TypeMismatch, "this function does not return a value", node);
                }
                let value = self.full_effect(value);
                self.emit(StmtKind::Expr(value), node);
                None
            }
            None => {
                if result != Type::VOID && !result.is_error() {
                    self.report(
                        Code::TypeMismatch,
                        format!("this function must return `{}`", self.show(result)),
                        node,
                    );
                }
                None
            }
        };
        if self.is_cpp() {
            self.destroy_for_return();
        }
        self.emit(StmtKind::Return(value), node);
    }

    pub(super) fn static_assert(&mut self, condition: ast::ExprId, message: Option<ast::ExprId>) {
        if self.integer_constant(condition, "an assertion") == Some(0) {
            let mut text = "static assertion failed".to_owned();
            if let Some(ast::ExprKind::String(pieces)) =
                message.map(|message| self.ast[message].kind)
            {
                text.push(':');
                self.ast[pieces].iter().for_each(|piece| text.extend([" ", piece.text(self.db)]));
            }
            self.report(Code::StaticAssertion, text, self.ast[condition].node);
        }
    }
}
