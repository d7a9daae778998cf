//! The constructors that a class inherits with `using Base::Base;`.

use querk_syntax::NodeId;
use querk_syntax::ast::StmtKind;

use super::Decl;
use super::calls::Given;
use super::classes::{Class, class_of};
use super::constructors::implicit_constructor;
use super::heads::Head;
use crate::check::{Checker, Operand};
use crate::tree::{self, ExprId};
use crate::types::Type;

impl<'db> Checker<'db> {
    /// All those of the bases that it names, but for their copy and move constructors.
    pub(super) fn inherited_constructors(
        &mut self,
        class: &Class<'db>,
        node: NodeId,
    ) -> Vec<Decl<'db>> {
        let mut inherited = Vec::new();
        for member in &class.members {
            let StmtKind::InheritConstructors(base) = member.kind else { continue };
            let base =
                self.resolve_scope(&member.ast[base]).and_then(|base| self.layout(base, node));
            for decl in base.iter().flat_map(|base| &base.constructors) {
                let own = Type::class(self.db, decl.site.scope);
                if !(decl.takes(1) && self.copied_parameter(decl, own, node).is_some()) {
                    inherited.push(decl.clone());
                }
            }
        }
        inherited
    }

    /// Makes `object` with a constructor of its own class, or with one that its class inherits.
    pub(super) fn run_constructor(
        &mut self,
        constructor: &Head<'db>,
        object: Operand,
        givens: &[Given],
        node: NodeId,
    ) -> ExprId {
        let (ty, owner) = (self.operand_type(object), constructor.decl.site.scope);
        let Some(class) = class_of(self.db, ty).filter(|&class| class != owner) else {
            let call = self.call_head(constructor, Some(object), givens, node);
            return self.load(call);
        };
        let bases = self.bases(class, node);
        let at =
            bases.iter().position(|&base| self.lineage(base, node).contains(&owner)).unwrap_or(0);
        if bases[..at].iter().any(|&base| self.needs_construction(Type::class(self.db, base), node))
        {
            self.beyond(
                "inherited constructors of a base that comes after another with a constructor",
                node,
            );
        }
        self.as_effect(node, |it| {
            let address = it.address_of(object, node);
            let address = it.spill(address);
            let [whole, part] = [address; 2].map(|address| {
                let address = it.load_local(address);
                it.deref(address, node)
            });
            let base = it.as_named_class(part, bases[at]);
            let call = it.run_constructor(constructor, base, givens, node);
            it.emit(tree::StmtKind::Expr(call), node);
            let call =
                it.call_on_object(implicit_constructor(it.db, class, Some(bases[at])), whole, node);
            it.emit(tree::StmtKind::Expr(call), node);
        })
    }
}
