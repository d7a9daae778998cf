//! The constructors that a class inherits with `using Base::Base;`.

use querk_syntax::NodeId;
use querk_syntax::ast::StmtKind;

use super::definition::{Class, class_of};
use super::layouts::MemberId;
use crate::check::cpp::calls::heads::Head;
use crate::check::cpp::calls::resolution::Given;
use crate::check::cpp::objects::constructors::implicit_constructor;
use crate::check::{Checker, Operand};
use crate::tree::{self, ExprId, ExprKind};
use crate::types::Type;

impl<'db> Checker<'db> {
    /// All those of the bases that it names, but for their copy and move constructors.
    pub(super) fn inherited_constructors(
        &mut self,
        class: Class<'db>,
        node: NodeId,
    ) -> Vec<MemberId> {
        let mut inherited = Vec::new();
        for member in class.members() {
            let StmtKind::InheritConstructors(base) = member.kind else { continue };
            let base =
                self.resolve_scope(&member.ast[base]).and_then(|base| self.layout(base, node));
            for &id in base.iter().flat_map(|base| &base.constructors) {
                let Some(decl) = self.constructor(id, node) else { continue };
                let own = Type::class(self.db, decl.site.scope);
                if !(decl.takes(1) && self.copied_parameter(&decl, own, node).is_some()) {
                    inherited.push(id);
                }
            }
        }
        inherited
    }

    /// Makes `object` with a constructor of its own class, or with one that its class inherits.
    pub(crate) fn run_constructor(
        &mut self,
        constructor: &Head<'db>,
        object: Operand,
        givens: &[Given],
        node: NodeId,
    ) -> ExprId {
        let owner = constructor.decl.site.scope;
        // Each class on the way to the constructor's own, with its base that comes next.
        let (mut heirs, mut class) =
            (Vec::new(), class_of(self.db, self.operand_type(object)).unwrap_or(owner));
        while class != owner
            && let Some(base) = self
                .bases(class, node)
                .iter()
                .copied()
                .find(|&it| self.lineage(it, node).contains(&owner))
        {
            heirs.push((std::mem::replace(&mut class, base), base));
        }
        if heirs.is_empty() {
            let call = self.call_head(constructor, Some(object), givens, node);
            return self.load(call);
        }
        self.as_effect(node, |it| {
            let address = it.address_of(object, node);
            let address = it.spill(address);
            let part = |it: &mut Self, class| {
                let address = it.load_local(address);
                let whole = it.deref(address, node);
                it.as_named_class(whole, class)
            };
            let base = part(it, owner);
            let call = it.call_head(constructor, Some(base), givens, node);
            let call = it.load(call);
            it.evaluate_arguments_now(call);
            for &(class, base) in &heirs {
                for earlier in it.bases(class, node).iter().copied().take_while(|&it| it != base) {
                    let heir = part(it, class);
                    if let Operand::Place(earlier) = it.as_named_class(heir, earlier) {
                        it.initialize_by_default(earlier);
                    }
                }
            }
            it.emit(tree::StmtKind::Expr(call), node);
            for &(class, base) in heirs.iter().rev() {
                let heir = part(it, class);
                let call =
                    it.call_on_object(implicit_constructor(it.db, class, Some(base)), heir, node);
                it.emit(tree::StmtKind::Expr(call), node);
            }
        })
    }

    fn evaluate_arguments_now(&mut self, call: ExprId) {
        let ExprKind::Call { callee, arguments } = self.body[call].kind else { return };
        let mut values = self.body[arguments].to_vec();
        values
            .iter_mut()
            .for_each(|value| *value = self.evaluated_now(*value, tree::Home::Argument));
        self.body.exprs[call].kind =
            ExprKind::Call { callee, arguments: self.body.expr_lists.alloc(&values) };
    }
}
