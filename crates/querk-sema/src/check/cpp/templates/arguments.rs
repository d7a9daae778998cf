//! Template arguments: reading them, and binding them to parameters.

use querk_base::{Code, Db};
use querk_syntax::ast::{self, BaseType, Segment, TemplateParameter, TemplateParameterKind};
use querk_syntax::{NodeId, sym};

use super::packs::grouped;
use crate::check::cpp::names::lookup::Found;
use crate::check::cpp::{Checker, Decl, Frame, LookupSite};
use crate::fold;
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::types::{QualType, Type};

impl<'db> Checker<'db> {
    /// The type that an expression names, if the parser could not tell that it does.
    pub(crate) fn type_named_by(&mut self, id: ast::ExprId) -> Option<QualType> {
        let ast::Expr { kind, node } = self.ast[id];
        let found = match kind {
            ast::ExprKind::Type(ty) => return Some(self.named_type(ty)),
            ast::ExprKind::Name(name) => self.find(name, node)?,
            ast::ExprKind::Path(path) => self.try_resolve(&self.ast[path]).ok()?,
            _ => return None,
        };
        match found {
            Found::Type(ty) => Some(ty),
            Found::Broken => Some(Type::ERROR.into()),
            _ => None,
        }
    }

    pub(crate) fn template_argument(&mut self, id: ast::ExprId) -> Option<TemplateArgument> {
        let ast::Expr { kind, node } = self.ast[id];
        let found = match kind {
            ast::ExprKind::Unary(ast::UnaryOp::AddressOf, _) => {
                self.overloads_named_by(id).unwrap_or(Found::Local)
            }
            ast::ExprKind::Type(ty) => Found::Type(self.named_type(ty)),
            ast::ExprKind::Name(name) => {
                self.resolve_path(&[Segment { name, arguments: None, node }])
            }
            ast::ExprKind::Path(path) => self.resolve_path(&self.ast[path]),
            _ => Found::Local,
        };
        let operand = match found {
            Found::Type(ty) => {
                return (!ty.ty.is_error()).then(|| TemplateArgument::Type(ty.nominal(self.db)));
            }
            Found::ClassTemplate(path) => return Some(TemplateArgument::Entity(path)),
            Found::AliasTemplate(decl) => {
                let path =
                    decl.site.scope.child(self.db, decl.declarator.name?, Kind::Variable, None);
                return Some(TemplateArgument::Entity(path));
            }
            Found::Functions(ref decls, ref written)
                if self.only_function(&found, node).is_none() =>
            {
                return self.overloads_argument(decls, written.as_deref(), node);
            }
            Found::Local => self.operand(id),
            found => self.found_operand(found, self.last_name(id), node),
        };
        let value = self.load(operand);
        if self.is_null(value) && self.type_of(value).is_pointer() {
            return Some(TemplateArgument::Value(0, self.type_of(value)));
        }
        if self.type_of(value).pointed_function(self.db).is_some()
            && let Some(address) = self.constant_bytes(value, true)
        {
            return Some(TemplateArgument::Value(
                crate::check::constants::read_bits(&address).into(),
                self.type_of(value),
            ));
        }
        let value = self.without_class(value);
        let number = self.integer_value_of(value, "a template's argument", node)?;
        Some(TemplateArgument::Value(number, self.type_of(value)))
    }

    pub(crate) fn template_arguments(
        &mut self,
        written: &[ast::ExprId],
    ) -> Option<Vec<TemplateArgument>> {
        let mut is_sound = true;
        let arguments = self.expand_list(written, |it, argument| {
            let argument = is_sound.then(|| it.template_argument(argument)).flatten();
            is_sound = argument.is_some();
            argument
        });
        arguments?.into_iter().collect()
    }

    /// None unless the expression is a name, plain or qualified.
    pub(crate) fn as_path(&self, id: ast::ExprId) -> Option<Vec<Segment>> {
        let ast::Expr { kind, node } = self.ast[id];
        match kind {
            ast::ExprKind::Name(name) => Some(vec![Segment { name, arguments: None, node }]),
            ast::ExprKind::Path(path) => Some(self.ast[path].to_vec()),
            _ => None,
        }
    }

    pub(crate) fn names_function(&mut self, id: ast::ExprId) -> bool {
        let Some(path) = &self.as_path(id) else { return false };
        let found = self.if_readable(|it| it.find_last(path).ok());
        matches!(found, Some(Found::Functions(..) | Found::HostFunction))
    }

    /// Only the type of the parameter can choose among overloads, so until that is known the argument
    /// is their name.
    fn overloads_argument(
        &mut self,
        decls: &[Decl<'db>],
        written: Option<&[TemplateArgument]>,
        node: NodeId,
    ) -> Option<TemplateArgument> {
        let (scope, name) = (decls.first()?.site.scope, decls.first()?.declarator.name?);
        if decls.iter().any(|it| it.site.scope != scope) {
            self.beyond("overloads from several scopes as a template's argument", node);
        }
        Some(TemplateArgument::Entity(scope.child(self.db, name, Kind::Variable, written)))
    }

    /// The address of the overload that has the type `to`. `name` is from [`Self::overloads_argument`].
    fn overload_argument(&mut self, name: Qualified, to: Type) -> Option<TemplateArgument> {
        let node = self.context().node;
        let mut decls = self.all_decls(name.parent(self.db), name.name(self.db), node);
        decls.retain(|it| it.is_function() && it.is_primary() && it.is_for_device(self.db));
        let overloads =
            Found::Functions(decls, name.parts(self.db).arguments.as_deref().map(<[_]>::to_vec));
        let head = self.overload_of_type(&overloads, to, node)?;
        let address = self.address_of_function(&head, node);
        Some(TemplateArgument::Value(self.constant_bits(address)?.into(), to))
    }

    pub(crate) fn alias_template(&mut self, path: Qualified, node: NodeId) -> Option<Decl<'db>> {
        let decls = self.all_decls(path.parent(self.db), path.name(self.db), node);
        decls.into_iter().find(|it| it.specifiers.storage == Some(ast::Storage::Typedef))
    }

    /// Applies the template arguments of `segment`, whose name is `found`.
    pub(crate) fn with_arguments(&mut self, found: Found<'db>, segment: Segment) -> Found<'db> {
        let Segment { name, arguments: Some(written), node } = segment else { return found };
        if name == sym::DECLTYPE {
            return found;
        }
        let Some(given) = self.template_arguments(&self.ast[written]) else { return Found::Broken };
        let ty = match found {
            Found::Functions(decls, _) => return Found::Functions(decls, Some(given)),
            Found::Variable(decl, _) => return Found::Variable(decl, Some(given)),
            Found::Broken | Found::HostFunction => return found,
            Found::AliasTemplate(decl) => self.instantiate_alias(&decl, &given, node),
            _ => match class_template(self.db, &found) {
                Some(template) => self
                    .class_instance(template, &given, node)
                    .map(|it| Type::class(self.db, it).into()),
                None => Some(
                    self.invalid_type(format!("`{}` is not a template", name.text(self.db)), node),
                ),
            },
        };
        ty.map_or(Found::Broken, Found::Type)
    }

    fn instantiate_alias(
        &mut self,
        decl: &Decl<'db>,
        given: &[TemplateArgument],
        node: NodeId,
    ) -> Option<QualType> {
        let (site, _) = self.bind_written(&decl.site, decl.template?, given, node)?;
        self.within(&site, node, |it| Some(it.aliased_type(decl)))
    }

    pub(crate) fn aliased_type(&mut self, decl: &Decl<'db>) -> QualType {
        let base = self.base_type(decl.specifiers);
        let mut ty = self.declared_type(base, decl.declarator);
        let attributes = [decl.specifiers.attributes, decl.declarator.attributes];
        if let Some(align) = self.layout_attributes(&attributes).align {
            ty.align_log2 = Some(align.ilog2() as u8);
        }
        ty
    }

    /// Binds arguments that are all written out, or else defaulted.
    pub(crate) fn bind_written(
        &mut self,
        site: &LookupSite<'db>,
        parameters: &'db [TemplateParameter],
        given: &[TemplateArgument],
        node: NodeId,
    ) -> Option<(LookupSite<'db>, Vec<TemplateArgument>)> {
        let mark = self.problems.len();
        let given = grouped(self.db, parameters, given);
        let bound = self.bind_arguments(site, parameters, &given, node);
        if bound.is_none() && !self.has_errors_since(mark) {
            self.report(
                Code::InvalidType,
                "these arguments do not suit the template's parameters",
                node,
            );
        }
        bound
    }

    /// The site where the parameters have these values, and the values with their defaults.
    pub(crate) fn bind_arguments(
        &mut self,
        site: &LookupSite<'db>,
        parameters: &'db [TemplateParameter],
        given: &[Option<TemplateArgument>],
        node: NodeId,
    ) -> Option<(LookupSite<'db>, Vec<TemplateArgument>)> {
        if given.len() > parameters.len() {
            return None;
        }
        self.within(site, node, |it| {
            let mut arguments = Vec::with_capacity(parameters.len());
            for (index, parameter) in parameters.iter().enumerate() {
                let argument = given.get(index).copied().flatten();
                let argument = argument.or_else(|| it.default_for(parameter))?;
                let argument = it.suit(argument, parameter)?;
                it.context_mut().site.push(Frame::Argument(parameter.name, argument));
                arguments.push(argument);
            }
            Some((it.context().site.clone(), arguments))
        })
    }

    pub(crate) fn default_for(
        &mut self,
        parameter: &TemplateParameter,
    ) -> Option<TemplateArgument> {
        match parameter.is_pack {
            true => Some(TemplateArgument::pack(self.db, &[])),
            false => self.template_argument(parameter.default?),
        }
    }

    /// A function, or a reference to one, is passed as its address.
    fn value_parameter_type(&mut self, written: ast::TypeNameId) -> Type {
        self.parameter(written).ty.nominal(self.db).ty
    }

    /// Converts a value to its parameter's type.
    pub(crate) fn suit(
        &mut self,
        argument: TemplateArgument,
        parameter: &TemplateParameter,
    ) -> Option<TemplateArgument> {
        use TemplateParameterKind as Wanted;
        let (value, from, written) = match (argument, parameter.kind) {
            (TemplateArgument::Pack(pack), _) if parameter.is_pack => {
                let single = TemplateParameter { is_pack: false, ..*parameter };
                let elements = pack.arguments(self.db).iter().map(|&it| self.suit(it, &single));
                let elements: Vec<_> = elements.collect::<Option<_>>()?;
                return Some(TemplateArgument::pack(self.db, &elements));
            }
            _ if parameter.is_pack => return None,
            (TemplateArgument::Type(_), Wanted::Type) => return Some(argument),
            (TemplateArgument::Type(ty), Wanted::Template) => {
                return class_template(self.db, &Found::Type(ty)).map(TemplateArgument::Entity);
            }
            (TemplateArgument::Entity(path), Wanted::Template) => {
                let is_template = path.is_type(self.db)
                    || self.alias_template(path, self.context().node).is_some();
                return is_template.then_some(argument);
            }
            (TemplateArgument::Entity(name), Wanted::Value(written)) if !name.is_type(self.db) => {
                let to = self.value_parameter_type(written);
                return self.overload_argument(name, to);
            }
            (TemplateArgument::Value(value, from), Wanted::Value(written)) => {
                (value, from, written)
            }
            _ => return None,
        };
        if self.ast[written].specifiers.base == BaseType::Auto {
            return Some(argument);
        }
        let ty = self.value_parameter_type(written);
        if ty.is_error() || ty.callee(self.db).is_some() || ty.as_member_pointer(self.db).is_some()
        {
            return (from == ty || value == 0 && !from.is_integer())
                .then_some(TemplateArgument::Value(value, ty));
        }
        match ty.as_scalar().filter(|scalar| scalar.is_integer()) {
            Some(scalar) => {
                let converted = fold::integer_value(fold::integer_bits(value, scalar), scalar);
                // As with `--frontend clang`, a value may become a `bool` or change its sign.
                let is_cut =
                    converted != value && ty != Type::BOOL && ty.size(self.db) < from.size(self.db);
                let is_other_enum = from.is_enum() && ty.is_enum() && from != ty;
                (!is_cut && !is_other_enum).then_some(TemplateArgument::Value(converted, ty))
            }
            None => (ty.is_pointer() && value == 0).then_some(TemplateArgument::Value(0, ty)),
        }
    }
}

/// Inside an instance, the class's own name is also that of its template.
pub(crate) fn class_template(db: &dyn Db, found: &Found<'_>) -> Option<Qualified> {
    match *found {
        Found::ClassTemplate(template) => Some(template),
        Found::Type(ty) => {
            let instance =
                Qualified::of_type(db, ty.ty).filter(|it| it.parts(db).arguments.is_some())?;
            Some(instance.with_arguments(db, None))
        }
        _ => None,
    }
}
