//! Destructors: their calls, and what they do after their own bodies.

use querk_base::{Code, Db};
use querk_syntax::ast;
use querk_syntax::{NodeId, sym};

use super::lifetimes::Alive;
use crate::check::cpp::Decl;
use crate::check::cpp::calls::resolution;
use crate::check::cpp::classes::definition::class_of;
use crate::check::{Checker, Operand};
use crate::qualified::{Kind, Qualified};
use crate::tree::StmtKind;
use crate::types::Type;

fn destructor(db: &dyn Db, class: Qualified) -> Qualified {
    class.child(db, sym::DESTRUCTOR, Kind::function(&[]), None)
}

impl<'db> Checker<'db> {
    /// Whether the end of such an object, or of an array of them, runs any code.
    pub(crate) fn needs_destruction(&mut self, ty: Type, node: NodeId) -> bool {
        ty.is_aggregate()
            && !self.context().is_for_host
            && self.element_layout(ty, node).is_some_and(|it| it.needs_destruction)
    }

    /// Emits the destruction of an object. The last element of an array dies first.
    pub(crate) fn destroy(&mut self, object: Operand) {
        let (ty, node) =
            (self.operand_type(object), self.given_node(resolution::Given::Operand(object)));
        let element = ty.innermost(self.db);
        let Some(class) = class_of(self.db, element).filter(|_| self.needs_destruction(ty, node))
        else {
            return self.discard_object(object);
        };
        self.check_destructor(class, node);
        let call = |checker: &mut Self, object| {
            let call = checker.call_on_object(destructor(checker.db, class), object, node);
            checker.emit(StmtKind::Expr(call), node);
        };
        if ty == element {
            return call(self, object);
        }
        let count = ty.size(self.db) / element.size(self.db);
        let first = self.pointer_to_object(object, self.generic_pointer(element.into()), node);
        let first = self.spill(first);
        self.for_each_index(count, node, |checker, round| {
            let last = checker.constant(count.wrapping_sub(1), checker.type_of(round), node);
            let index = checker.binary(ast::BinaryOp::Sub, last, round, node);
            let first = checker.load_local(first);
            let element = checker.element(Operand::Value(first), index, node);
            call(checker, element);
        });
    }

    /// Emits what finding an object takes, and does not read it.
    fn discard_object(&mut self, object: Operand) {
        match object {
            Operand::Place(place) => {
                let address = self.address_of(object, self.body[place].node);
                self.discard(Operand::Value(address));
            }
            Operand::Value(_) => self.discard(object),
        }
    }

    /// The one in the class's braces. There is none for a destructor of the host.
    fn declared_destructor(&mut self, class: Qualified, node: NodeId) -> Option<Decl<'db>> {
        self.class(class, node)?.decls_named(sym::DESTRUCTOR).next()
    }

    fn check_destructor(&mut self, class: Qualified, node: NodeId) {
        let is_provided =
            self.class(class, node).is_some_and(|it| it.tagged.traits.provides_destructor);
        let objection = match self.declared_destructor(class, node) {
            None if is_provided => "is a function of the host; mark it `__device__`",
            Some(decl) if decl.initializer() == Some(ast::ExprKind::Deleted) => "is deleted",
            _ => return,
        };
        let message = format!("`{}` {objection}", destructor(self.db, class).display(self.db));
        self.report(Code::InvalidCall, message, node);
    }

    /// Whether `path` is a destructor that only destroys the parts of its object.
    pub(crate) fn is_implicit_destructor(&mut self, path: Qualified, node: NodeId) -> bool {
        let class = path.parent(self.db);
        path.name(self.db) == sym::DESTRUCTOR
            && (self.declared_destructor(class, node).is_none()
                || self.all_decls(class, sym::DESTRUCTOR, node).iter().any(Decl::is_defaulted))
    }

    /// At the start of a destructor. The bases and members die like variables around its body.
    pub(crate) fn adopt_parts(&mut self, class: Qualified, node: NodeId) {
        self.set_own_tables(class, node);
        for part in self.parts(Type::class(self.db, class), node) {
            self.begin_life(Alive::Part(part), node);
        }
    }

    /// `object.~T()`, which any type allows.
    pub(crate) fn destructor_call(
        &mut self,
        base: ast::ExprId,
        qualifier: &[ast::Segment],
        is_arrow: bool,
        node: NodeId,
    ) -> Operand {
        let object = self.object_before_member(base, is_arrow, node);
        let is_class = class_of(self.db, self.operand_type(object)).is_some();
        if qualifier.is_empty() && self.is_dynamic(self.operand_type(object), node) {
            self.beyond("virtual calls of destructors", node);
        }
        let named =
            (is_class && !qualifier.is_empty()).then(|| self.resolve_scope(qualifier)).flatten();
        let object = match (self.object(object), named) {
            (Some(object), Some(class)) => self.as_base(object, Type::class(self.db, class)),
            (Some(object), None) => object,
            (None, _) => return Operand::Value(self.missing(node)),
        };
        Operand::Value(self.as_effect(node, |it| it.destroy(Operand::Place(object))))
    }
}
