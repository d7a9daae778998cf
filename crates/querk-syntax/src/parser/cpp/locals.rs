//! Tells the [scopes](super::scopes) what the item declares, as the parser comes to it.

use std::sync::Arc;

use super::scopes::Local;
use crate::ast::{BaseType, Path, Specifiers, Storage};
use crate::item::NameKind;
use crate::name::{Name, sym};
use crate::parser::Parser;
use crate::shape::{Declared, Form, ShapeReader};

impl Parser<'_> {
    pub(super) fn add_local(&mut self, name: Name, kind: NameKind, form: Form) {
        self.scopes.locals.push(Local::Name(Declared::new(name, kind, form)));
    }

    fn read_shape<T>(&self, read: impl FnOnce(&mut ShapeReader<'_>) -> T) -> T {
        read(&mut ShapeReader::new(self.db, &|name| self.scopes.is_dependent(name)))
    }

    /// A typedef or a value in a block, or a parameter.
    pub(in crate::parser) fn declare_in_block(&mut self, name: Name, ty: Option<&Specifiers>) {
        let is_type = ty.is_some_and(|it| it.storage == Some(Storage::Typedef));
        let needs_type = is_type || self.may_call_member_template();
        // Most variables hide nothing, and leaving them out keeps each lookup short.
        if !needs_type && !self.scopes.is_taken(name) {
            return;
        }
        let form = match ty.filter(|_| needs_type) {
            Some(Specifiers { base: BaseType::Path(_) | BaseType::Tagged(_), node, .. }) => {
                let tokens = &self.tokens[*node.tokens().start()..];
                Form::Refers(self.read_shape(|reader| reader.reference(tokens)))
            }
            _ => Form::Opaque,
        };
        self.add_local(name, if is_type { NameKind::Type } else { NameKind::Value }, form);
    }

    /// Whether the item has an `object.name <` for which the object's class matters.
    fn may_call_member_template(&self) -> bool {
        let is_call = |&[sign, name, angle]: &[Name; 3]| {
            angle == sym::LT
                && matches!(sign, sym::DOT | sym::ARROW)
                && self.is_anywhere(name, NameKind::MemberTemplate)
        };
        *self.may_call_member_template.get_or_init(|| self.tokens.array_windows().any(is_call))
    }

    /// The `using` or the namespace alias that has been read from `start`.
    pub(super) fn declare_alias(&mut self, start: usize) {
        let declared = self.read_shape(|it| it.declaration(&self.tokens[start..self.position]));
        self.scopes.locals.extend(declared.into_iter().map(Local::Name));
    }

    /// Declares the class or enum whose keyword is at `start`, and returns it.
    pub(in crate::parser) fn declare_tag(&mut self, start: usize) -> Option<Arc<Declared>> {
        let is_template = matches!(self.token(start.wrapping_sub(1)), sym::GT | sym::SHR);
        let declared = self.read_shape(|it| it.tag(&self.tokens[start..], is_template))?;
        // A template's name also stands for the specialisations, which other items have.
        if !is_template && declared.qualifier.is_empty() {
            self.scopes.locals.push(Local::Name(Arc::clone(&declared)));
        }
        Some(declared)
    }

    /// For the rest of a declaration whose declarator is named by `path`.
    pub(super) fn enter_scope_of(&mut self, path: Path) {
        let names: Vec<Name> = self.ast[path].iter().map(|segment| segment.name).collect();
        if let [qualifier @ .., name] = &names[..] {
            self.scopes.enter_qualifier(qualifier, *name);
        }
    }
}
