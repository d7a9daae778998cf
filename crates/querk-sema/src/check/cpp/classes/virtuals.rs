//! Virtual functions. An object has the host's layout, but in place of the address of a table it holds
//! a number that names its class. A call compares that with the number of each class that the unit
//! constructs.

use std::rc::Rc;

use querk_base::Db;
use querk_syntax::{Name, NodeId};

use super::bases::Subobject;
use crate::check::cpp::calls::heads::Head;
use crate::check::{Checker, Operand};
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::tree::{ExprKind, StmtKind};
use crate::types::{Field, QualType, Type};

const TABLE: &str = "(virtual functions)";
const DISPATCHER: &str = "(virtual call)";

/// It stands for the table that the part of a `class` at this offset has. Its instance is a function
/// that is never called, and that needs all the virtual functions of the class.
fn table(db: &dyn Db, class: Qualified, offset: u64) -> Qualified {
    let offset = TemplateArgument::Value(offset.into(), Type::INT);
    class.child(db, Name::new(db, TABLE), Kind::function(&[]), Some(&[offset]))
}

/// The inverse of [`table`].
pub(crate) fn owner_of_table(db: &dyn Db, path: Qualified) -> Option<(Qualified, u64)> {
    match *path.arguments(db) {
        [TemplateArgument::Value(offset, _)] if path.name(db).text(db) == TABLE => {
            Some((path.parent(db), offset as u64))
        }
        _ => None,
    }
}

/// The virtual function that `path` calls, if it is a dispatcher.
pub(crate) fn dispatched_function(db: &dyn Db, path: Qualified) -> Option<Qualified> {
    match *path.arguments(db) {
        [TemplateArgument::Entity(function)] if path.name(db).text(db) == DISPATCHER => {
            Some(function)
        }
        _ => None,
    }
}

impl<'db> Checker<'db> {
    pub(crate) fn is_dynamic(&mut self, ty: Type, node: NodeId) -> bool {
        self.element_layout(ty, node).is_some_and(|it| it.is_dynamic)
    }

    pub(crate) fn table_field(&self, offset: u64) -> Field {
        let function = Type::function(self.db, Type::VOID.into(), std::iter::empty(), false);
        Field {
            offset,
            ..Field::whole(Some(Name::new(self.db, TABLE)), self.generic_pointer(function.into()))
        }
    }

    /// In a constructor or a destructor, from where on the object is of this class.
    pub(crate) fn set_own_tables(&mut self, class: Qualified, node: NodeId) {
        let Some(this) = self.context().this else { return };
        self.set_tables(class, this, node);
    }

    /// Emits what makes the object that `pointer` leads to a `class` to virtual calls.
    pub(crate) fn set_tables(
        &mut self,
        class: Qualified,
        pointer: crate::tree::LocalId,
        node: NodeId,
    ) {
        if !self.is_dynamic(Type::class(self.db, class), node) {
            return;
        }
        let mut offsets = Vec::new();
        for Subobject { class: part, offset, .. } in self.subobjects(class, node) {
            if self.is_dynamic(Type::class(self.db, part), node) && !offsets.contains(&offset) {
                offsets.push(offset);
            }
        }
        for offset in offsets {
            let (Some(address), slot) = (
                table(self.db, class, offset).address(self.db, self.item.unit(self.db)),
                self.table_slot(pointer, offset, node),
            ) else {
                return self.beyond("two classes whose names have one hash", node);
            };
            let address = self.constant(address, self.operand_type(slot), node);
            let assignment = self.assign(None, (slot, node), address, node);
            self.emit(StmtKind::Expr(assignment), node);
        }
    }

    fn table_slot(&mut self, pointer: crate::tree::LocalId, offset: u64, node: NodeId) -> Operand {
        let pointer = self.load_local(pointer);
        match self.deref(pointer, node) {
            Operand::Place(object) => self.field_place(object, self.table_field(offset), node),
            missing => missing,
        }
    }

    /// The function that a call goes to which does not qualify its callee's name.
    pub(crate) fn dynamic_target(&mut self, head: &Head<'db>, node: NodeId) -> Qualified {
        if head.object.is_none() || !self.is_virtual(head.path, node) {
            return head.path;
        }
        let function = TemplateArgument::Entity(head.path);
        Qualified::GLOBAL.child(
            self.db,
            Name::new(self.db, DISPATCHER),
            Kind::function(&[]),
            Some(&[function]),
        )
    }

    /// A function that overrides another is virtual whether or not it says so.
    fn is_virtual(&mut self, function: Qualified, node: NodeId) -> bool {
        function.parts(self.db).arguments.is_none()
            && self.lineage(function.parent(self.db), node).into_iter().any(|class| {
                self.class(class, node).is_some_and(|it| it.tagged.traits.has_virtual_function)
                    && self
                        .counterpart_in(class, function, node)
                        .is_some_and(|it| it.decl.specifiers.is_virtual)
            })
    }

    /// The class's own member with the name and the parameters of `function`.
    fn counterpart_in(
        &mut self,
        class: Qualified,
        function: Qualified,
        node: NodeId,
    ) -> Option<Rc<Head<'db>>> {
        let (db, class) = (self.db, self.class(class, node)?);
        let mut decls = class.decls_named(function.name(db));
        decls.find_map(|decl| {
            let head = (decl.is_function() && decl.template.is_none())
                .then(|| self.head(&decl, &[], node))??;
            (head.object.is_some() && head.path.parts(db).kind == function.parts(db).kind)
                .then_some(head)
        })
    }

    /// Makes the instance of a [`table`].
    pub(crate) fn check_table(&mut self, class: Qualified, node: NodeId) {
        let Some(definition) = self.class(class, node) else { return };
        for decl in definition.members().flat_map(|it| it.decls()) {
            let may_override =
                decl.is_function() && decl.template.is_none() && decl.is_method(self.db);
            let head =
                may_override.then(|| self.if_readable(|it| it.head(&decl, &[], node))).flatten();
            if let Some(head) = head.filter(|it| self.is_virtual(it.path, node)) {
                self.plain_call(head.path, &[], Type::VOID, decl.declarator.node);
            }
        }
    }

    /// Makes the body of the dispatcher for `function`. `addressed` has every table that is used.
    pub(crate) fn check_virtual_dispatcher(
        &mut self,
        path: Qualified,
        function: Qualified,
        addressed: &[Qualified],
    ) -> Option<()> {
        let node = NodeId::default();
        let head = self.head_of(function, node)?;
        let this = self.generic_pointer(head.object?);
        let types: Vec<Type> =
            [this].into_iter().chain(head.params.iter().map(|it| it.ty.ty)).collect();
        let params = self.begin_dispatcher(path, &types, head.result?);
        for &table in addressed {
            let Some((class, offset)) = owner_of_table(self.db, table) else { continue };
            let Some((overrider, step)) = self.final_overrider(function, class, offset, node)
            else {
                continue;
            };
            let (pointer, index) = (
                self.load_local(params[0]),
                self.constant(step, Type::scalar(self.index_scalar()), node),
            );
            let moved = self.add(ExprKind::PointerAdd { pointer, index, stride: 1 }, this, node);
            let object =
                self.add(ExprKind::Convert(moved), self.generic_pointer(overrider.object?), node);
            let arguments: Vec<_> = [object]
                .into_iter()
                .chain(params[1..].iter().map(|&it| self.load_local(it)))
                .collect();
            let QualType { ty: result, .. } = overrider.result?;
            let (result, slot) = (self.complete(result), self.table_slot(params[0], 0, node));
            let (call, selector) =
                (self.plain_call(overrider.path, &arguments, result, node), self.load(slot));
            self.add_dispatch(selector, table, call)?;
        }
        self.end_dispatcher();
        Some(())
    }

    /// What `function` is in an object of `class`, for the base at `offset`, and how far from that
    /// base its own object starts. None if the function's class is not there, or if it is pure.
    fn final_overrider(
        &mut self,
        function: Qualified,
        class: Qualified,
        offset: u64,
        node: NodeId,
    ) -> Option<(Rc<Head<'db>>, u64)> {
        let all = self.subobjects(class, node);
        let base =
            all.iter().find(|it| it.class == function.parent(self.db) && it.offset == offset)?;
        let outwards: Vec<_> =
            std::iter::successors(Some(base), |it| Some(&all[it.derived?])).collect();
        let (head, owner) = outwards
            .iter()
            .rev()
            .find_map(|it| Some((self.counterpart_in(it.class, function, node)?, it)))?;
        let is_pure =
            matches!(head.decl.initializer(), Some(querk_syntax::ast::ExprKind::Number(_)));
        (!is_pure).then_some((head, owner.offset.wrapping_sub(offset)))
    }
}
