//! Finds the definition that a [`Qualified`] names, and checks it.

use std::rc::Rc;
use std::sync::Arc;

use querk_base::{Code, Db};
use querk_syntax::ast::{self, AddressSpace};
use querk_syntax::{Item, Name, NodeId, sym};

use super::calls::heads::Head;
use super::calls::ranks::ConversionSource;
use super::objects::constructors::implicit_constructor;
use super::objects::results::Returns;
use super::templates::deduction::is_same;
use super::{Checker, Decl, LookupSite};
use crate::heads::{FunctionAttributes, Inlining, KernelParam, Param, Signature};
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::queries::Problem;
use crate::statics::Static;
use crate::tree::Body;
use crate::types::{QualType, Scalar, Type};

/// A function, or a variable, with all its template arguments.
#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct CheckedInstance<'db> {
    pub(crate) item: Item<'db>,
    /// None for a variable. `this` comes first, and a reference is a pointer.
    pub(crate) signature: Option<Signature>,
    pub(crate) body: Body,
    pub(crate) statics: Vec<Arc<Static>>,
    pub(crate) problems: Vec<Problem>,
    pub(super) result: Option<QualType>,
    pub(super) is_constexpr: bool,
}

/// `addressed` are the functions, and the tables of virtual ones, whose addresses the unit takes.
pub(crate) fn dispatcher<'db>(
    db: &'db dyn Db,
    near: Item<'db>,
    path: Qualified,
    addressed: &[Qualified],
) -> Option<CheckedInstance<'db>> {
    let mut checker = Checker::for_cpp(db, near);
    match super::classes::virtuals::dispatched_function(db, path) {
        Some(function) => checker.check_virtual_dispatcher(path, function, addressed)?,
        None => checker.check_dispatcher(
            path,
            super::calls::function_pointers::dispatched_type(db, path)?,
            addressed,
        )?,
    }
    Some(checker.finish_instance())
}

impl<'db> Checker<'db> {
    /// Checks the definition of `path` in a checker of its own, and hands that to `finish`.
    pub(super) fn check_instance<T>(
        &mut self,
        path: Qualified,
        node: NodeId,
        finish: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        let notes = self.notes.take();
        let run = |checker: &mut Self, site: &LookupSite<'db>, check: &dyn Fn(&mut Self)| {
            // What went wrong in finding it is the instance's own problem.
            let earlier = std::mem::take(&mut checker.problems);
            checker.within(site, node, |it| {
                (it.notes, it.context_mut().owner) = (notes, path.key());
                it.problems.extend(earlier.into_iter().filter(|problem| problem.item.is_some()));
                check(it);
                Some(finish(it))
            })
        };
        let class = path.parent(self.db);
        if path.parts(self.db).kind == Kind::Variable {
            let decl = self.variable_definition(path, node)?;
            run(self, &decl.site, &|it| {
                let ty = it.static_type(&decl);
                it.define_variable(path, &decl, ty);
            })
        } else if super::classes::virtuals::owner_of_table(self.db, path).is_some() {
            let definition = self.class(class, node)?;
            run(self, definition.site, &|it| it.check_table(class, definition.tagged.node))
        } else if class.is_type(self.db)
            && (path.with_arguments(self.db, None) == implicit_constructor(self.db, class, None)
                || self.is_implicit_destructor(path, node))
        {
            let definition = self.class(class, node)?;
            run(self, &LookupSite { scope: path, ..definition.site.clone() }, &|it| {
                it.check_implicit_member(path, definition.tagged.node)
            })
        } else {
            let head = self.definition(path, node)?;
            run(self, &head.inside(), &|it| it.check_function(&head))
        }
    }

    pub(super) fn finish_instance(&mut self) -> CheckedInstance<'db> {
        let is_whole_item = self.item.key(self.db).kind == querk_syntax::ItemKind::Function;
        let mut problems: Vec<Problem> =
            self.ast.errors.iter().filter(|_| is_whole_item).map(Problem::from).collect();
        problems.append(&mut self.problems);
        let mut body = std::mem::replace(&mut self.body, Body::new(self.item.key(self.db)));
        let signature = self.prototypes.pop();
        body.has_errors |= problems.iter().any(super::is_error);
        let result =
            if let Returns::Known(result) = self.context().returns { Some(result) } else { None };
        let (statics, is_constexpr) =
            (std::mem::take(&mut self.statics), self.context().is_constexpr);
        CheckedInstance {
            item: self.item,
            signature,
            body,
            statics,
            problems,
            result,
            is_constexpr,
        }
    }

    /// The head of the declaration of `path` that has the body.
    pub(super) fn definition(&mut self, path: Qualified, node: NodeId) -> Option<Rc<Head<'db>>> {
        let decls = self.all_decls(path.parent(self.db), path.name(self.db), node);
        let given: Vec<_> = path.arguments(self.db).iter().copied().map(Some).collect();
        let is_template = path.parts(self.db).arguments.is_some();
        let Kind::Function { params, .. } = &path.parts(self.db).kind else { return None };
        let arity = if path.name(self.db) == sym::OPERATOR { 0 } else { params.len() };

        let has_arity = |decl: &Decl<'db>| decl.parameters().len() == arity || decl.has_pack();

        let mut best: Option<Rc<Head<'db>>> = None;
        let (mut is_static, mut primary) = (false, None);
        for decl in decls.iter().filter(|it| it.is_function() && has_arity(it)) {
            let is_specialization = decl.template.is_some_and(<[_]>::is_empty) && is_template;
            let decl =
                &Decl { template: decl.template.filter(|it| !it.is_empty()), ..decl.clone() };
            if !is_specialization && decl.template.is_some() != is_template {
                continue;
            }
            let given = if is_specialization { &[] } else { &given[..] };
            let head = if decl.template.is_some() {
                self.quietly(|it| it.head(decl, given, node))
            } else {
                self.quietly_if_other(decl, path, node)
            };
            let Some(head) =
                head.filter(|head| head.path.parts(self.db).kind == path.parts(self.db).kind)
            else {
                continue;
            };
            is_static |= head.object.is_none();
            if !is_specialization && head.path == path {
                primary.get_or_insert_with(|| Rc::clone(&head));
            }
            if decl.body.is_none() || !decl.is_for_device(self.db) {
                continue;
            } else if is_specialization {
                // One that comes before this template specialises another of the same name.
                if primary.as_ref().is_some_and(|primary| self.specializes(&head, primary, node)) {
                    best = Some(head);
                    break;
                }
            } else if head.path == path
                && best
                    .as_ref()
                    .is_none_or(|best| !is_template || self.is_likelier([&head, best], node))
            {
                best = Some(head);
            }
        }
        // Only a member's declaration in its class says `static`.
        best.map(|head| {
            Rc::new(Head { path, object: head.object.filter(|_| !is_static), ..(*head).clone() })
        })
    }

    /// Two templates can have instances with one name, as `f(T &&)` and `f(const T &)` have for
    /// `int &`. This says whether a call with those parameters would have chosen the first.
    fn is_likelier(&mut self, heads: [&Head<'db>; 2], node: NodeId) -> bool {
        let [own, other] = heads.map(|head| {
            let sources: Vec<_> = head
                .params
                .iter()
                .map(|it| Some(ConversionSource::returned(self.db, it.ty)))
                .collect();
            let deduced = self.quietly(|it| it.deduced_arguments(&head.decl, &[], &sources, node));
            deduced.is_some_and(|deduced| {
                let mut pairs = deduced.into_iter().zip(head.path.arguments(self.db));
                pairs.all(|(deduced, &actual)| deduced.is_none_or(|it| is_same(it, actual)))
            })
        });
        let decls = heads.map(|head| &head.decl);
        if own != other {
            own
        } else {
            self.is_as_special_function(decls, heads[0].params.len(), node)
        }
    }

    /// The head of a function that is no template, unless it is broken and not the one wanted.
    fn quietly_if_other(
        &mut self,
        decl: &Decl<'db>,
        path: Qualified,
        node: NodeId,
    ) -> Option<Rc<Head<'db>>> {
        let mark = self.problems.len();
        let head = self.head(decl, &[], node);
        if head.as_ref().is_none_or(|head| head.path != path) {
            self.problems.truncate(mark);
        }
        head
    }

    /// Whether an explicit specialisation, which has the parameters of `instance`, is of that instance.
    fn specializes(&mut self, special: &Head<'db>, instance: &Head<'db>, node: NodeId) -> bool {
        let (decl, arguments) = (&special.decl, instance.path.arguments(self.db));
        let written = self.within(&decl.site, node, |it| {
            it.template_arguments(decl.written_arguments().unwrap_or_default())
        });
        let Some(written) = written else { return false };
        if special
            .result
            .zip(instance.result)
            .is_some_and(|(own, other)| own.nominal(self.db) != other.nominal(self.db))
            || !written
                .iter()
                .zip(TemplateArgument::flattened(self.db, arguments))
                .all(|(&one, other)| is_same(one, other))
        {
            return false;
        }
        // What is neither written nor deduced has its default.
        let template = &instance.decl;
        let (tokens, ast) = (template.site.item.tokens(self.db), template.ast);
        let types = template
            .parameters()
            .iter()
            .map(|&it| &ast[it].specifiers)
            .chain([self.result_syntax(template).0]);
        let is_deduced = |name| types.clone().any(|it| tokens[it.node.tokens()].contains(&name));
        let given = template.template.unwrap_or_default().iter().zip(arguments).enumerate().map(
            |(at, (parameter, &argument))| {
                (at < written.len() || parameter.default.is_none() || is_deduced(parameter.name))
                    .then_some(argument)
            },
        );
        let given: Vec<_> = given.collect();
        self.quietly(|it| it.head(template, &given, node))
            .is_some_and(|it| it.path == instance.path)
    }

    fn declare_this(&mut self, object: QualType, node: NodeId) -> Param {
        let param = Param { name: None, ty: self.generic_pointer(object).into(), node };
        let this = self.declare_parameter(&param);
        self.body.params.push(this);
        self.context_mut().this = Some(this);
        param
    }

    fn check_implicit_member(&mut self, path: Qualified, node: NodeId) {
        let this = self.declare_this(Type::class(self.db, path.parent(self.db)).into(), node);
        self.context_mut().node = node;
        self.set_result(Type::VOID.into());
        if path.name(self.db) == sym::DESTRUCTOR {
            self.adopt_parts(path.parent(self.db), node);
        } else {
            self.context_mut().is_constexpr = true;
            let made_base = match *path.arguments(self.db) {
                [TemplateArgument::Entity(base)] => Some(base),
                _ => None,
            };
            self.initialize_parts(path.parent(self.db), &[], made_base, node);
        }
        self.function_statements(querk_syntax::List::EMPTY);
        let (name, attributes) =
            (path.parent(self.db).name(self.db), FunctionAttributes::default());
        self.prototypes.push(Signature {
            name,
            key: path.into(),
            params: Box::new([this]),
            result: Type::VOID,
            attributes,
            node,
        });
    }

    fn check_function(&mut self, head: &Head<'db>) {
        let (decl, node) = (&head.decl, head.decl.declarator.node);
        let is_kernel = decl.has_attribute(self.db, "global");
        let inlining = if decl.specifiers.is_inline { Inlining::Hint } else { Inlining::Default };
        let mut attributes = FunctionAttributes { is_kernel, inlining, ..Default::default() };
        self.add_function_attributes(&mut attributes, decl.specifiers.attributes);
        self.add_function_attributes(&mut attributes, decl.declarator.attributes);
        (self.context_mut().is_constexpr, self.context_mut().node) =
            (decl.specifiers.is_constexpr, node);
        self.flow.result = Some(Type::ERROR);
        match head.result {
            Some(result) => drop(self.set_result(result)),
            None => self.context_mut().returns = Returns::Deduced(decl.clone()),
        }

        let mut params = Vec::from_iter(head.object.map(|object| self.declare_this(object, node)));
        let statements = decl.body.unwrap_or(querk_syntax::List::EMPTY);
        self.note_head(head, node);
        self.enter_parameter_pack(decl, head.params.len());
        self.declare_inherited(node);
        self.scoped(|checker| {
            let passed: Vec<Param> =
                head.params.iter().map(|param| checker.passed_as(param, is_kernel)).collect();
            for param in &passed {
                let local = checker.declare_parameter(&Param {
                    name: param.name.filter(|_| !is_kernel),
                    ..*param
                });
                checker.body.params.push(local);
            }
            if is_kernel {
                checker.receive_arguments(&head.params);
            }
            params.extend(passed);
            if decl.is_constructor(self.db) {
                checker.initialize_parts(decl.site.scope, &checker.ast[statements], None, node);
            } else if head.path.name(self.db) == sym::DESTRUCTOR {
                checker.adopt_parts(decl.site.scope, node);
            }
            checker.function_statements(statements);
            checker.elide_returned_variables();
        });

        if !matches!(self.context().returns, Returns::Known(_)) {
            self.set_result(Type::VOID.into());
        }
        let result = self.flow.result.unwrap_or(Type::ERROR);
        if is_kernel && (head.object.is_some() || (result != Type::VOID && !result.is_error())) {
            self.report(
                Code::InvalidKernel,
                "a kernel must return `void`, and cannot be called on an object",
                node,
            );
        } else if result != Type::VOID && !self.require_complete(result, node) {
            self.body.has_errors = true;
        }
        let name = Name::new(self.db, &head.path.display(self.db).to_string());
        self.prototypes.push(Signature {
            name,
            key: head.path.into(),
            params: params.into(),
            result,
            attributes,
            node,
        });
    }

    /// The parameter with a complete type. The host gives a kernel pointers to global memory, and
    /// a `bool` as a byte.
    fn passed_as(&mut self, param: &Param, is_kernel: bool) -> Param {
        self.context_mut().node = param.node;
        let mut ty = QualType { ty: self.complete(param.ty.ty), ..param.ty };
        if !self.require_complete(ty.ty, param.node) {
            ty.ty = Type::ERROR;
        }
        if !is_kernel {
            return Param { ty, ..*param };
        }
        if ty.reference.is_some() {
            self.report(
                Code::InvalidKernel,
                "a kernel's parameter cannot be a reference",
                param.node,
            );
        }
        let is_function = ty.ty.pointed_function(self.db).is_some();
        let pointee =
            ty.ty.as_pointer(self.db).map(|pointer| pointer.pointee).filter(|_| !is_function);
        let passed = match pointee {
            None if is_function => Type::scalar(Scalar::ULong),
            Some(pointee) => self.pointer_to(pointee.in_space(AddressSpace::Global)),
            None if ty.ty.as_scalar() == Some(Scalar::Bool) => Type::scalar(Scalar::UChar),
            None => ty.ty,
        };
        let complete = pointee.and_then(|pointee| self.quietly(|it| Some(it.complete(pointee.ty))));
        self.refuse_member_pointers(complete.unwrap_or(ty.ty), param.node);
        self.body.kernel_params.push(KernelParam {
            name: param.name.unwrap_or(sym::EMPTY),
            ty: passed,
            type_name: pointee.map_or(ty.ty.without_twin().display(self.db).to_string(), |it| {
                format!("{}*", self.show(it.ty.without_twin()))
            }),
            space: if pointee.is_some() { AddressSpace::Global } else { AddressSpace::Private },
            pointee: complete.filter(|ty| ty.size(self.db) > 0),
            is_const: pointee.is_some_and(|it| it.is_const),
            is_volatile: pointee.is_some_and(|it| it.is_volatile),
            is_restrict: ty.is_restrict,
            access: None,
            node: param.node,
        });
        Param { ty: QualType { ty: passed, ..ty }, ..*param }
    }

    /// Gives a kernel's parameters their names, and the types that they are declared with.
    fn receive_arguments(&mut self, declared: &[Param]) {
        for (param, passed) in declared.iter().zip(self.body.params.clone()) {
            let Some(name) = param.name else { continue };
            let ty = self.complete(param.ty.ty);
            if ty == self.body[passed].ty {
                self.body.locals[passed].name = Some(name);
                let entity = crate::entities::Entity::Local {
                    id: passed,
                    is_const: param.ty.is_const,
                    value: None,
                };
                self.declare(name, entity, param.node);
            } else {
                let argument = self.load_local(passed);
                let (value, local) = (self.convert(argument, ty), self.declare_parameter(param));
                self.body.locals[local].may_be_unused = true;
                self.emit_declaration(local, value);
            }
        }
    }
}

impl Decl<'_> {
    pub(super) fn is_kernel(&self, db: &dyn Db) -> bool {
        self.has_attribute(db, "global") && self.initializer() != Some(ast::ExprKind::Deleted)
    }
}
