//! Structured bindings. Each name is a reference to a part of one object without a name.

use querk_base::Code;
use querk_syntax::ast::{self, Reference, Segment};
use querk_syntax::{Name, NodeId, declarers};

use super::Checker;
use super::classes::class_of;
use crate::check::Operand;
use crate::entities::Entity;
use crate::types::{Type, TypeKind};

impl<'db> Checker<'db> {
    pub(super) fn structured_bindings(
        &mut self,
        whole: ast::TypeNameId,
        names: &[Segment],
        node: NodeId,
    ) {
        let ast::Declaration { specifiers, declarators } = &self.ast[whole];
        let declarator = &self.ast[*declarators][0];
        let source = declarator.initializer.and_then(|it| self.peek(self.unwrapped(it)));
        let is_copied = declarator.derivations.is_empty();
        if is_copied && source.is_some_and(|it| it.ty.ty.is_array()) {
            self.beyond("structured bindings that copy an array", node);
        }
        let ty = self.variable_type(specifiers, None, declarator);
        let object = Name::new(self.db, &format!("[{}]", node.tokens().start()));
        if !ty.ty.is_error() {
            let id = self.automatic_variable(object, ty, declarator, false);
            self.body.locals[id].may_be_unused = true;
        }
        for (index, &Segment { name, node, .. }) in names.iter().enumerate() {
            let part =
                (!ty.ty.is_error()).then(|| self.bound_part(object, index, names.len(), node));
            let Some(part) = part.flatten() else {
                names[index..].iter().for_each(|it| self.declare(it.name, Entity::Broken, it.node));
                return;
            };
            let reference = self.reference_to(self.source(part).ty, Reference::Lvalue);
            let pointer = self.bind_reference(part, reference, node);
            let id = self.declare_local(name, reference, node);
            self.body.locals[id].may_be_unused = true;
            self.context_mut().bindings.insert(id);
            self.emit_declaration(id, pointer);
        }
    }

    /// None, after an error, unless the object has `count` parts.
    fn bound_part(
        &mut self,
        object: Name,
        index: usize,
        count: usize,
        node: NodeId,
    ) -> Option<Operand> {
        let whole = self.name(object, node);
        let ty = self.operand_type(whole);
        let layout = class_of(self.db, ty).and_then(|class| self.layout(class, node));
        // A class may take itself apart through `std::tuple_size` and `get`.
        let may_have_own_way =
            !declarers(self.db, self.item.unit(self.db), Name::new(self.db, "tuple_size"))
                .is_empty();
        if layout.as_ref().is_some_and(|it| !it.bases.is_empty() || may_have_own_way) {
            self.beyond(
                "structured bindings to derived classes, or through `std::tuple_size`",
                node,
            );
            return None;
        }
        match (ty.kind(self.db), class_of(self.db, ty)) {
            (&TypeKind::Array { len: Some(len), .. }, _) if len as usize == count => {
                let index = self.constant(index as u64, Type::INT, node);
                Some(self.element(whole, index, node))
            }
            (TypeKind::Record(record), Some(class))
                if record.fields.len() == count
                    && let Some(name) = record.fields[index].name =>
            {
                Some(self.field_of(whole, class, name, node))
            }
            _ => {
                let message = format!("`{}` does not have {count} parts to bind", self.show(ty));
                self.report(Code::InvalidInitializer, message, node);
                None
            }
        }
    }
}
