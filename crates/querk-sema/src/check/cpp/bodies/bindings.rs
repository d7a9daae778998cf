//! Structured bindings. Each name is a reference to a part of one object without a name.

use querk_base::Code;
use querk_syntax::ast::{self, Reference, Segment};
use querk_syntax::{Name, NodeId};

use crate::check::cpp::calls::resolution::Given;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::classes::layouts::fields_of;
use crate::check::cpp::names::lookup::Found;
use crate::check::{Checker, Operand};
use crate::entities::Entity;
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::tree::LocalId;
use crate::types::{QualType, Type, TypeKind};

impl<'db> Checker<'db> {
    pub(super) fn structured_bindings(
        &mut self,
        whole: ast::TypeNameId,
        names: &[Segment],
        node: NodeId,
    ) {
        let Some(initializer) = self.ast.declarator_of(whole).initializer else {
            self.report(Code::InvalidInitializer, "structured bindings need an initialiser", node);
            return names.iter().for_each(|it| self.declare(it.name, Entity::Broken, it.node));
        };
        let source = self.operand(self.unwrapped(initializer));
        self.bind_parts_of(source, whole, names, node);
    }

    /// Declares the object that `whole` describes, with `source` as its initialiser, and then the names.
    pub(super) fn bind_parts_of(
        &mut self,
        source: Operand,
        whole: ast::TypeNameId,
        names: &[Segment],
        node: NodeId,
    ) {
        let (pattern, source_type) = (self.pattern(whole), self.source(source).ty);
        let copies_array = pattern.derivations.is_empty() && source_type.ty.is_array();
        let mut ty = match copies_array {
            true => self.as_specified(QualType { space: None, ..source_type }, pattern.specifiers),
            false => {
                self.deduced_type(pattern, self.ast.declarator_of(whole), Some(self.source(source)))
            }
        };
        ty.ty = self.complete(ty.ty);
        let value = if copies_array {
            self.copied_array(source, node)
        } else {
            self.pass(Given::Operand(source), ty, node)
        };
        let (start, object) = (self.statements.len(), self.add_local(None, ty, node));
        self.emit_declaration(object, value);
        self.end_declaration(object, start);
        for (index, &Segment { name, node, .. }) in names.iter().enumerate() {
            let whole = self.bound_object(object, ty, node);
            let Some((part, declared)) = self.bound_part(whole, index, names.len(), node) else {
                return names[index..]
                    .iter()
                    .for_each(|it| self.declare(it.name, Entity::Broken, it.node));
            };
            let kind = self.source(part).reference();
            let reference = self.reference_to(declared.referent(self.db).unwrap_or(declared), kind);
            let (start, pointer) =
                (self.statements.len(), self.bind_reference(part, reference, node));
            let id = self.declare_local(name, reference, node);
            self.body.locals[id].may_be_unused = true;
            self.context_mut().categories.bindings.insert(id, declared);
            self.emit_declaration(id, pointer);
            self.end_declaration(id, start);
        }
    }

    /// `get` may move from it, unless it is an lvalue reference.
    fn bound_object(&mut self, object: LocalId, ty: QualType, node: NodeId) -> Operand {
        let place = self.local_place(object, ty.is_const, node);
        let pointer =
            if ty.reference.is_some() { self.load(place) } else { self.address_of(place, node) };
        self.follow(pointer, ty.reference.unwrap_or(Reference::Rvalue), node)
    }

    /// The part, and what `decltype` says of its name. None, after an error, unless there are `count` parts.
    fn bound_part(
        &mut self,
        whole: Operand,
        index: usize,
        count: usize,
        node: NodeId,
    ) -> Option<(Operand, QualType)> {
        let (ty, mark) = (self.operand_type(whole), self.problems.len());
        let part = match (ty.kind(self.db), self.tuple_size(ty, node)) {
            (TypeKind::Error, _) => return None,
            (_, Some(size)) if size == count as i128 => return self.tuple_part(whole, index, node),
            (&TypeKind::Array { len: Some(len), .. }, _) if len as usize == count => {
                let index = self.constant(index as u64, Type::INT, node);
                Some(self.element(whole, index, node))
            }
            (TypeKind::Record(_), None) => self.bound_member(whole, index, count, node),
            _ => None,
        };
        match part {
            Some(Operand::Place(place)) if self.bits_of(place).is_some() => {
                self.beyond("structured bindings to bit-fields", node)
            }
            Some(part) => return Some((part, QualType { space: None, ..self.source(part).ty })),
            None if self.has_errors_since(mark) => {}
            None => {
                let message = format!("`{}` does not have {count} parts to bind", self.show(ty));
                self.report(Code::InvalidInitializer, message, node);
            }
        }
        None
    }

    /// All the data members must be those of one class, which may be a base.
    fn bound_member(
        &mut self,
        whole: Operand,
        index: usize,
        count: usize,
        node: NodeId,
    ) -> Option<Operand> {
        let mut owners = Vec::new();
        for class in self.lineage(class_of(self.db, self.operand_type(whole))?, node) {
            let layout = self.layout(class, node)?;
            let members = &fields_of(self.db, layout.ty)[layout.bases.len()..];
            owners.extend((!members.is_empty()).then_some((class, members)));
        }
        let [(class, members)] = owners[..] else { return None };
        let name = members.get(index).filter(|_| members.len() == count)?.name?;
        Some(self.field_of(whole, class, name, node))
    }

    /// A member of the instance of one of the standard library's templates, if that is defined.
    fn standard_member(
        &mut self,
        (template, member): (&str, &str),
        arguments: &[TemplateArgument],
        node: NodeId,
    ) -> Option<Found<'db>> {
        let library =
            Qualified::GLOBAL.child(self.db, Name::new(self.db, "std"), Kind::Namespace, None);
        let template = library.child(self.db, Name::new(self.db, template), Kind::Type(None), None);
        let instance = self.class_instance(template, arguments, node)?;
        self.find_in_class(instance, Name::new(self.db, member), node)
    }

    fn tuple_size(&mut self, ty: Type, node: NodeId) -> Option<i128> {
        let class = TemplateArgument::Type(Type::class(self.db, class_of(self.db, ty)?).into());
        let found = self.standard_member(("tuple_size", "value"), &[class], node)?;
        let size = self.found_operand(found, Name::new(self.db, "value"), node);
        let size = self.load(size);
        self.integer_value_of(size, "the size of a tuple", node)
    }

    /// `whole.get<index>()`, or else `get<index>(whole)`.
    fn tuple_part(
        &mut self,
        whole: Operand,
        index: usize,
        node: NodeId,
    ) -> Option<(Operand, QualType)> {
        let ty = self.source(whole).ty.nominal(self.db);
        let (index, get) =
            (TemplateArgument::Value(index as i128, self.size_type()), Name::new(self.db, "get"));
        let Some(Found::Type(declared)) = self.standard_member(
            ("tuple_element", "type"),
            &[index, TemplateArgument::Type(ty)],
            node,
        ) else {
            self.report(
                Code::InvalidInitializer,
                format!("`std::tuple_element` says nothing of `{}`", self.show(ty)),
                node,
            );
            return None;
        };
        let mut decls = self.methods(class_of(self.db, ty.ty)?, get, node);
        decls.retain(|it| it.template.and_then(<[_]>::first).is_some_and(|it| it.ty().is_some()));
        let (segment, givens) =
            (Segment { name: get, arguments: None, node }, [Given::Operand(whole)]);
        if !decls.is_empty() {
            return Some((
                self.call_best(&[segment], &decls, Some(&[index]), Some(whole), &[], node),
                declared,
            ));
        }
        self.add_associated(&mut decls, get, &givens, node);
        Some((self.call_best(&[segment], &decls, Some(&[index]), None, &givens, node), declared))
    }
}
