//! Where the languages ask for a constant: integers, and the initialisers of statics. Scalars are
//! folded as they are checked, and [`crate::evaluate`] works out the rest.

use std::sync::Arc;

use querk_base::Code;
use querk_syntax::ast::{self, AddressSpace};
use querk_syntax::{List, NodeId};

use super::Checker;
pub(super) use crate::evaluate::read_bits;
use crate::evaluate::{self, Evaluator, Outcome, Stop, Value};
use crate::fold;
use crate::queries::typed;
use crate::statics::{Static, StaticKey};
use crate::tree::{Body, ExprId, InitValue};
use crate::types::{QualType, Type};

impl Checker<'_> {
    /// Lets `work` evaluate parts of the body that is being checked. The evaluator may have other
    /// functions checked meanwhile, so the body is taken out of the checker for that time.
    pub(super) fn evaluate<T>(
        &mut self,
        node: NodeId,
        work: impl FnOnce(&mut Evaluator<'_, Self>, &Body) -> T,
    ) -> T {
        let empty = Body::new(self.body.item);
        let body = std::mem::replace(&mut self.body, empty);
        let result = evaluate::within(self.db, self, &body, node, |it| work(it, &body));
        self.body = body;
        result
    }

    /// A limit is an error only if the value `is_required`.
    pub(super) fn settle<T>(
        &mut self,
        outcome: Outcome<T>,
        is_required: bool,
        node: NodeId,
    ) -> Option<T> {
        match outcome {
            Err(Stop::Limit(message)) if is_required => {
                self.give_up_evaluating(message, node);
                None
            }
            outcome => outcome.ok(),
        }
    }

    pub(super) fn constant_value(&mut self, expr: ExprId, is_required: bool) -> Option<Value> {
        let node = self.body[expr].node;
        let outcome = self.evaluate(node, |it, _| it.constant(expr));
        self.settle(outcome, is_required, node)
    }

    /// Reports an error, with `what` as its subject, unless the expression is a constant integer.
    pub(super) fn integer_constant(&mut self, id: ast::ExprId, what: &str) -> Option<i128> {
        self.typed_integer_constant(id, what).map(|(value, _)| value)
    }

    pub(super) fn typed_integer_constant(
        &mut self,
        id: ast::ExprId,
        what: &str,
    ) -> Option<(i128, Type)> {
        let value = self.value(id);
        let value = self.without_class(value);
        let ty = self.type_of(value);
        Some((self.integer_value_of(value, what, self.ast[id].node)?, ty))
    }

    pub(super) fn integer_value_of(
        &mut self,
        value: ExprId,
        what: &str,
        node: NodeId,
    ) -> Option<i128> {
        let (ty, mark) = (self.type_of(value), self.problems.len());
        let integer = ty.as_scalar().filter(|scalar| scalar.is_integer());
        let result = integer.and_then(|scalar| {
            let folded = self.constant_bits(value);
            let bits = folded.or_else(|| self.constant_value(value, true)?.bits().ok())?;
            Some(fold::integer_value(bits, scalar))
        });
        if result.is_none() && !ty.is_error() && !self.has_errors_since(mark) {
            self.report(Code::NotConstant, format!("{what} must be a constant integer"), node);
        }
        result
    }

    /// Returns the type, which the initialiser may have completed.
    pub(super) fn define_static(
        &mut self,
        key: StaticKey,
        ty: QualType,
        initializer: Option<ast::ExprId>,
        node: NodeId,
    ) -> Type {
        let outer = std::mem::replace(&mut self.in_static_initializer, true);
        let checked = initializer.map(|initializer| self.initializer(ty.ty, initializer));
        self.in_static_initializer = outer;
        let ty = QualType { ty: checked.map_or(ty.ty, |(complete, _)| complete), ..ty };
        if !self.fits_variable(ty.ty, node) {
            return ty.ty;
        }

        let mut data = self.new_static(key, ty, vec![0; ty.ty.size(self.db) as usize], node);
        self.initialize_static(&mut data, checked.map_or(List::EMPTY, |(_, init)| init.values));
        self.statics.push(Arc::new(data));
        ty.ty
    }

    pub(super) fn initialize_static(&mut self, data: &mut Static, parts: List<InitValue>) {
        let mark = self.problems.len();
        let outcome = self.evaluate(data.node, |it, body| it.define(data, &body[parts]));
        let Err((stop, culprit)) = outcome else { return };
        let node = self.body[culprit].node;
        self.settle::<()>(Err(stop), true, node);
        if !self.type_of(culprit).is_error() && !self.has_errors_since(mark) {
            self.report(Code::NotConstant, "this initialiser must be a constant", node);
        }
    }

    pub(super) fn new_static(
        &self,
        key: StaticKey,
        ty: QualType,
        bytes: Vec<u8>,
        node: NodeId,
    ) -> Static {
        let space = ty.space.unwrap_or(AddressSpace::Constant);
        let item = self.body.item;
        Static {
            key,
            ty: ty.ty,
            space,
            align: ty.align(self.db),
            is_constant: space == AddressSpace::Constant || (ty.is_const && !ty.is_volatile),
            bytes,
            relocations: Vec::new(),
            item,
            node,
        }
    }

    /// For OpenCL C. It looks only at earlier items, so that no query can depend on itself.
    pub(super) fn earlier_static(&self, key: StaticKey) -> Option<Arc<Static>> {
        self.visible.bindings(key.0).iter().rev().find_map(|binding| {
            typed(self.db, binding.item).statics.iter().rfind(|data| data.key == key).cloned()
        })
    }
}
