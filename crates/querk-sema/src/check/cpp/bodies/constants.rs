//! Joins the checker to [the evaluator](crate::evaluate): it supplies statics, the instances of
//! `constexpr` functions and the limits, and asks for the constants that C++ folds.

use std::sync::Arc;

use querk_base::Code;
use querk_syntax::{Name, NodeId};

use crate::check::cpp::calls::function_pointers;
use crate::check::cpp::{Checker, MAX_DEPTH, effort};
use crate::entities::Entity;
use crate::evaluate::{Environment, Function, Outcome, Stop, Value};
use crate::heads::SourceFunctionKey;
use crate::qualified::Qualified;
use crate::statics::{Static, StaticKey};
use crate::tree::{Expr, ExprId, ExprKind, LocalId, PlaceKind};

/// For all that one function evaluates.
const MAX_STEPS: usize = 1 << 22;

impl Environment for Checker<'_> {
    fn is_cpp(&self) -> bool {
        Checker::is_cpp(self)
    }

    fn pointer_size(&self) -> usize {
        usize::from(self.options.pointer_bits / 8)
    }

    fn count_steps(&mut self, steps: usize) -> Outcome<()> {
        // OpenCL C has no loops or calls in its constants, so the source's length bounds the work.
        if self.is_cpp() && self.count_evaluation_steps(steps) > MAX_STEPS {
            return Err(Stop::Limit(format!("evaluating this takes more than {MAX_STEPS} steps")));
        }
        Ok(())
    }

    fn constant_static(&mut self, key: StaticKey, node: NodeId) -> Option<Arc<Static>> {
        let find = |statics: &[Arc<Static>]| statics.iter().rfind(|data| data.key == key).cloned();
        let is_literal = key.text(self.db).contains("/.");
        if !self.is_cpp() {
            // As in clang, a compound literal can be read even if it is not `const`.
            let data = find(&self.statics).or_else(|| self.earlier_static(key))?;
            return (data.is_constant || is_literal).then_some(data);
        }
        let data = find(&self.statics).or_else(|| {
            // The function that holds a `static` variable may be waiting for this very evaluation.
            let holder = key.holder(self.db).filter(|it| is_literal || it.key() == key.0)?;
            find(&self.instance_of(holder, node)?.statics)
        })?;
        data.is_constant.then_some(data)
    }

    fn constant_local(&self, local: LocalId) -> Option<Value> {
        self.cpp.as_ref()?.constant_locals.get(&local).cloned()
    }

    fn enter(
        &mut self,
        function: SourceFunctionKey,
        mut arguments: Vec<Value>,
        node: NodeId,
        run: impl FnOnce(&mut Self, Function<'_>, Vec<Value>) -> Outcome<()>,
    ) -> Outcome<()> {
        let db = self.db;
        let mut path = function.qualified(db).ok_or(Stop::NotConstant)?;
        if let Some(pointer) = function_pointers::dispatched_type(db, path) {
            let address =
                arguments.remove(pointer.as_member_pointer(db).is_some().into()).bits()?;
            path = Qualified::at_address(db, address).ok_or(Stop::NotConstant)?;
            if super::lambdas::is_closure(db, path.parent(db)) {
                // A closure that converts to a pointer captures nothing, so `this` may be null.
                arguments.insert(0, Value::zeros(self.pointer_size()));
            }
        }
        if self.depth() >= MAX_DEPTH {
            let message = format!("evaluating this nests calls more than {MAX_DEPTH} deep");
            return Err(Stop::Limit(message));
        } else if self.is_stack_exhausted() {
            return Err(Stop::Limit(effort::EXHAUSTED.to_owned()));
        }
        let callee = self
            .instance_of(path, node)
            .filter(|it| it.is_constexpr && !it.body.has_errors && !it.body.is_unstructured)
            .ok_or(Stop::NotConstant)?;
        let function = Function { body: &callee.body, statics: &callee.statics };
        self.deeper(|checker| run(checker, function, arguments))
    }
}

impl Checker<'_> {
    pub(crate) fn give_up_evaluating(&mut self, message: String, node: NodeId) {
        self.give_up(message, node);
    }

    /// None also if the value holds the address of an object.
    pub(crate) fn constant_bytes(&mut self, expr: ExprId, is_required: bool) -> Option<Vec<u8>> {
        Some(self.constant_value(expr, is_required)?.bytes().ok()?.to_vec())
    }

    /// Whether an argument is worth an attempt at its call.
    pub(crate) fn may_be_constant(&self, argument: ExprId) -> bool {
        match self.body[argument].kind {
            ExprKind::Constant(_) => true,
            ExprKind::Convert(operand) => self.may_be_constant(operand),
            ExprKind::AddressOf(place) => match self.body[place].kind {
                PlaceKind::Temporary { init, .. } => {
                    self.body[init.values].iter().all(|it| self.may_be_constant(it.value))
                }
                PlaceKind::Static(_) => self.body[place].is_const,
                _ => false,
            },
            _ => false,
        }
    }

    pub(crate) fn fold_if_constant(&mut self, expr: ExprId) {
        let Expr { ty, node, .. } = self.body[expr];
        if ty.as_scalar().is_some()
            && let Some(Ok(bits)) = self.constant_value(expr, false).map(|it| it.bits())
        {
            self.replace(expr, bits, ty, node);
        }
    }

    /// Evaluates the declaration of a `const` variable, which is the statements from `start` on.
    pub(super) fn remember_constant(
        &mut self,
        name: Name,
        id: LocalId,
        start: usize,
        is_required: bool,
    ) {
        let (statements, ty, node) =
            (self.statements[start..].to_vec(), self.body[id].ty, self.body[id].node);
        let mark = self.problems.len();
        let outcome = self.evaluate(node, |it, _| it.variable(id, &statements));
        match self.settle(outcome, is_required, node) {
            Some(known) => {
                if let (Some(_), Ok(bits)) = (ty.as_scalar(), known.bits()) {
                    self.statements.truncate(start);
                    let value = self.constant(bits, ty, node);
                    self.emit_declaration(id, value);
                    self.bind(name, Entity::Local { id, is_const: true, value: Some(bits) }, node);
                }
                self.context_mut().constant_locals.insert(id, known);
            }
            None if is_required
                && ty.as_scalar().is_some()
                && !self.has_errors_since(mark)
                && !self.body.has_errors =>
            {
                self.report(
                    Code::NotConstant,
                    format!(
                        "`{}` is `constexpr`, but its value is not a constant",
                        name.text(self.db)
                    ),
                    node,
                );
            }
            None => {}
        }
    }
}
