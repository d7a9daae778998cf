//! Gives meanings to the names that host code declares. One whose meaning cannot be worked out is
//! broken, so that it still hides any other of its name.

use querk_syntax::ast::{self, Derivation, Storage};
use querk_syntax::host::{HostStep, HostTemplate, HostUse};
use querk_syntax::{List, Name, NodeId};

use super::Arguments;
use crate::check::Checker;
use crate::check::cpp::Frame;
use crate::check::cpp::calls::ranks::ConversionSource;
use crate::check::cpp::templates::packs::element_name;
use crate::entities::Entity;
use crate::qualified::TemplateArgument;
use crate::types::QualType;

/// What a member's name means, in a form that another checker can take over.
enum Member {
    Fixed(Entity),
    Variable(QualType),
}

impl<'db> Checker<'db> {
    fn hide(&mut self, name: Name) {
        self.bind(name, Entity::Broken, NodeId::default());
    }

    pub(super) fn bind_host_argument(&mut self, name: Name, value: Option<TemplateArgument>) {
        match value {
            Some(value) => self.context_mut().site.push(Frame::Argument(name, value)),
            None => self.hide(name),
        }
    }

    pub(super) fn bind_host_arguments(
        &mut self,
        template: Option<&HostTemplate>,
        arguments: &[Option<TemplateArgument>],
    ) {
        let Some(template) = template else { return };
        for (index, parameter) in self.ast[template.parameters].iter().enumerate() {
            self.bind_host_argument(parameter.name, arguments.get(index).copied().flatten());
        }
        template.unread.iter().for_each(|&name| self.hide(name));
    }

    pub(super) fn declare_on_host(&mut self, step: &HostStep) {
        match *step {
            HostStep::Hide(name) => self.hide(name),
            HostStep::Parameter(id) => {
                let declarator = self.ast.declarator_of(id);
                let Some(name) = declarator.name else { return };
                if let Some(packs) = declarator.packs {
                    return self.declare_pack(name, id, packs);
                }
                let ty = self.if_readable(|it| Some(it.parameter(id).ty));
                self.declare_typed(name, ty);
            }
            HostStep::Declare(id) => match self.ast[id].kind {
                ast::StmtKind::Declaration(id) => self.declare_variables(&self.ast[id]),
                _ => _ = self.if_readable(|it| Some(it.cpp_statement(id))),
            },
            HostStep::Block(_) | HostStep::IfConstexpr { .. } | HostStep::Use(_) => {}
        }
    }

    fn declare_pack(&mut self, name: Name, id: ast::TypeNameId, packs: List<Name>) {
        let types =
            self.if_readable(|it| it.expand(packs, NodeId::default(), |it| it.parameter(id).ty));
        self.hide(name);
        self.context_mut().parameter_packs =
            Vec::from_iter(types.as_ref().map(|types| (name, types.len())));
        for (index, ty) in types.into_iter().flatten().enumerate() {
            self.declare_typed(element_name(self.db, name, index), Some(ty));
        }
    }

    fn declare_typed(&mut self, name: Name, ty: Option<QualType>) {
        self.hide(name);
        if let Some(ty) = ty.filter(|it| !it.ty.is_error()) {
            // A class that cannot be laid out still has a name to deduce from.
            let complete = self.if_readable(|it| Some(it.complete(ty.ty))).unwrap_or(ty.ty);
            let ty = QualType { ty: complete, ..ty };
            self.if_readable(|it| Some(it.declare_local(name, ty, NodeId::default())));
        }
    }

    fn declare_variables(&mut self, declaration: &'db ast::Declaration) {
        let specifiers = &declaration.specifiers;
        for declarator in &self.ast[declaration.declarators] {
            let Some(name) = declarator.name else { continue };
            if matches!(self.ast[declarator.derivations].last(), Some(Derivation::Function { .. }))
            {
                continue;
            }
            let ty = self.if_readable(|it| {
                let ty = match specifiers.base {
                    _ if it.is_deduced(specifiers) => {
                        it.variable_type(specifiers, None, declarator).0
                    }
                    _ => {
                        let base = it.base_type(specifiers);
                        it.declared_type(base, declarator)
                    }
                };
                let is_const = ty.is_const || specifiers.is_constexpr;
                (!ty.ty.is_error()).then_some(QualType { is_const, ..ty })
            });
            let may_be_constant = |ty: QualType| {
                let is_small = specifiers.is_constexpr || ty.ty.as_scalar().is_some();
                ty.is_const && is_small && declarator.initializer.is_some()
            };
            match ty {
                Some(ty) if specifiers.storage == Some(Storage::Typedef) => {
                    self.bind(name, Entity::Typedef(ty), declarator.node);
                }
                Some(ty) if may_be_constant(ty) => {
                    self.hide(name);
                    self.if_readable(|it| {
                        let ty = QualType { ty: it.complete(ty.ty), ..ty };
                        Some(it.automatic_variable(
                            name,
                            (ty, None),
                            declarator,
                            specifiers.is_constexpr,
                        ))
                    });
                }
                ty => self.declare_typed(name, ty),
            }
            if let Some(ty) = ty {
                self.note_steady_size(specifiers, declarator, ty);
            }
        }
    }

    /// Declares the members of the class as if they were this function's own.
    pub(super) fn declare_members(&mut self, class: Name, arguments: &Arguments) {
        let mut classes = self.host_classes(class);
        let own = classes.iter().position(|(item, _)| *item == self.item);
        let is_primary =
            |it: &Option<HostTemplate>| it.as_ref().is_none_or(|it| it.pattern.is_none());
        let Some(at) = own.or_else(|| classes.iter().position(|(_, it)| is_primary(&it.template)))
        else {
            return;
        };
        let (item, class) = classes.swap_remove(at);
        let members = self.on_host(item, |it, _| {
            it.bind_host_arguments(class.template.as_ref(), arguments);
            class.members.iter().for_each(|member| it.declare_on_host(member));
            let names: Vec<Name> =
                class.members.iter().flat_map(|step| it.names_of(step)).collect();
            Some(names.into_iter().map(|name| (name, it.member_named(name))).collect::<Vec<_>>())
        });
        for (name, member) in members.unwrap_or_default() {
            match member {
                Member::Fixed(entity) => self.bind(name, entity, NodeId::default()),
                Member::Variable(ty) => self.declare_typed(name, Some(ty)),
            }
        }
    }

    fn names_of(&self, step: &HostStep) -> Vec<Name> {
        match *step {
            HostStep::Hide(name) => vec![name],
            HostStep::Declare(id) if let ast::StmtKind::Declaration(id) = self.ast[id].kind => {
                self.ast[self.ast[id].declarators].iter().filter_map(|it| it.name).collect()
            }
            _ => Vec::new(),
        }
    }

    fn member_named(&mut self, name: Name) -> Member {
        match self.lookup(name) {
            Some(Entity::Local { id, value: Some(bits), .. }) => {
                Member::Fixed(Entity::Constant(self.body[id].ty, bits))
            }
            Some(Entity::Local { .. } | Entity::Reference(_)) => {
                let operand = self.name(name, NodeId::default());
                Member::Variable(self.source(operand).ty)
            }
            Some(entity @ Entity::Typedef(_)) => Member::Fixed(entity),
            _ => Member::Fixed(Entity::Broken),
        }
    }

    pub(super) fn host_constant(&mut self, expression: ast::ExprId) -> Option<i128> {
        match self.if_readable(|it| it.template_argument(expression))? {
            TemplateArgument::Value(value, _) => Some(value),
            _ => None,
        }
    }

    /// The type of each argument of a call, where it is known.
    pub(super) fn host_sources(&mut self, used: &HostUse) -> Option<Vec<Option<ConversionSource>>> {
        let source = |it: &mut Self, argument: ast::ExprId| {
            it.if_readable(|it| it.operand_with_own_type(argument))
                .map(|operand| it.source(operand))
                .filter(|it| !it.ty.ty.is_error())
        };
        let mut sources = Vec::new();
        for &argument in used.arguments.as_ref()? {
            match argument {
                Some(argument) => {
                    sources.extend(self.if_readable(|it| it.expand_list(&[argument], source))?)
                }
                None => sources.push(None),
            }
        }
        Some(sources)
    }
}
