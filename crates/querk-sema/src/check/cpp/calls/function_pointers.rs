//! Pointers to functions. A call through one goes to a *dispatcher*, which compares it with the
//! address of each function of its type whose address the unit takes.

use std::rc::Rc;

use querk_base::{Code, Db};
use querk_syntax::ast::{self, Reference, TypeNameId};
use querk_syntax::{List, Name, NodeId};

use super::heads::Head;
use super::ranks::ConversionSource;
use super::resolution::Given;
use crate::check::cpp::Decl;
use crate::check::cpp::Frame;
use crate::check::cpp::bodies::lambdas::{captured_members, is_closure};
use crate::check::cpp::classes::virtuals;
use crate::check::cpp::names::lookup::Found;
use crate::check::cpp::templates::packs;
use crate::check::{Checker, Operand};
use crate::heads::{FunctionAttributes, Param, Signature};
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::tree::{
    CallTarget, Callee, CompareOp, ExprId, ExprKind, Home, IfArm, LocalId, StmtKind,
};
use crate::types::{FunctionType, QualType, Type};

const DISPATCHER: &str = "(call through a pointer)";

/// Its parameters are the pointer, the object for a pointer to a member, and the function's own.
fn dispatcher(db: &dyn Db, pointer: Type) -> Qualified {
    let pointer = TemplateArgument::Type(pointer.nominal(db).into());
    Qualified::GLOBAL.child(db, Name::new(db, DISPATCHER), Kind::function(&[]), Some(&[pointer]))
}

/// For calls through a pointer, or of a virtual function. Its body depends on the whole unit.
pub(crate) fn is_dispatcher(db: &dyn Db, path: Qualified) -> bool {
    dispatched_type(db, path).is_some() || virtuals::dispatched_function(db, path).is_some()
}

/// The type of the pointers that `path` takes, if it is a dispatcher for those.
pub(crate) fn dispatched_type(db: &dyn Db, path: Qualified) -> Option<Type> {
    match *path.arguments(db) {
        [TemplateArgument::Type(pointer)] if path.name(db).text(db) == DISPATCHER => {
            Some(pointer.ty)
        }
        _ => None,
    }
}

impl<'db> Checker<'db> {
    pub(crate) fn function_type(
        &mut self,
        result: QualType,
        parameters: List<TypeNameId>,
        is_const: bool,
    ) -> Type {
        let params = self.expanded_parameters(super::heads::without_void(self.ast, parameters));
        if params.iter().any(|it| it.ty.ty.is_error()) {
            return Type::ERROR;
        }
        Type::function(self.db, result, params.iter().map(|it| it.ty), is_const)
    }

    /// The type of the function's address. A closure's `operator()` converts to a plain pointer.
    pub(super) fn pointer_type_of(&mut self, head: &Head<'db>, node: NodeId) -> Option<Type> {
        let result = head.result.or_else(|| self.instance_of(head.path, node)?.result)?;
        let object = head.object.filter(|_| !is_closure(self.db, head.path.parent(self.db)));
        let params = head.params.iter().map(|it| it.ty);
        let function =
            Type::function(self.db, result, params, object.is_some_and(|it| it.is_const));
        Some(match object {
            Some(object) => Type::member_pointer(self.db, object.ty, function.into()),
            None => self.generic_pointer(function.into()),
        })
    }

    pub(crate) fn address_of_function(&mut self, head: &Head<'db>, node: NodeId) -> ExprId {
        let mark = self.problems.len();
        let objection = match (
            self.pointer_type_of(head, node),
            head.path.address(self.db, self.item.unit(self.db)),
        ) {
            _ if head.decl.initializer() == Some(ast::ExprKind::Deleted) => "is deleted",
            _ if head.decl.is_kernel(self.db) && !self.context().is_for_host => {
                "is a kernel, which only the host can launch"
            }
            (Some(ty), Some(address)) => return self.constant(address, ty, node),
            _ if self.has_errors_since(mark) => return self.missing(node),
            (None, _) => "is used before its result's type is known",
            (_, None) => "has the address of another function; rename it",
        };
        self.fail(
            Code::InvalidOperands,
            format!("`{}` {objection}", head.path.display(self.db)),
            node,
        )
    }

    /// The function that a name means, where no type is wanted that could choose among several.
    pub(crate) fn function_operand(
        &mut self,
        found: Found<'db>,
        name: Name,
        node: NodeId,
    ) -> Operand {
        let address = match self.only_function(&found, node) {
            Some(head) if head.object.is_none() => self.address_of_function(&head, node),
            head => {
                let problem = if head.is_some() {
                    "needs an object"
                } else {
                    "could mean several functions here"
                };
                self.fail(
                    Code::InvalidOperands,
                    format!("`{}` {problem}", name.text(self.db)),
                    node,
                )
            }
        };
        self.deref(address, node)
    }

    pub(crate) fn only_function(
        &mut self,
        found: &Found<'db>,
        node: NodeId,
    ) -> Option<Rc<Head<'db>>> {
        let (decls, written) = match found {
            Found::Functions(decls, written) => (decls, written.as_deref()),
            _ => return None,
        };
        let mut only: Option<Rc<Head<'db>>> = None;
        for decl in decls.iter().filter(|it| written.is_none() || it.template.is_some()) {
            let parameters = decl.template.unwrap_or_default();
            let given = packs::grouped(
                self.db,
                parameters,
                written.or(parameters.is_empty().then_some(&[]))?,
            );
            let head = self.quietly(|it| it.head(decl, &given, node))?;
            if only.replace(Rc::clone(&head)).is_some_and(|other| other.path != head.path) {
                return None;
            }
        }
        only
    }

    /// The functions that `name` or `&name` could mean, if only the type that is wanted can tell which.
    pub(crate) fn overloads_named_by(&mut self, id: ast::ExprId) -> Option<Found<'db>> {
        let name = match self.ast[id].kind {
            ast::ExprKind::Unary(ast::UnaryOp::AddressOf, name) => name,
            _ => id,
        };
        let path = match self.ast[name].kind {
            ast::ExprKind::Name(name) if self.lookup(name).is_some() => return None,
            _ => self.as_path(name)?,
        };
        let found = self.if_readable(|it| {
            it.find_last(&path).ok().filter(|it| matches!(it, Found::Functions(..)))
        })?;
        let found = self.if_readable(|it| Some(it.with_arguments(found, *path.last()?)))?;
        self.only_function(&found, self.ast[id].node).is_none().then_some(found)
    }

    pub(crate) fn names_overloads(&mut self, id: ast::ExprId) -> bool {
        self.overloads_named_by(id).is_some()
    }

    /// The overload whose address has the type `to`. A plain function goes before a template.
    pub(crate) fn overload_of_type(
        &mut self,
        found: &Found<'db>,
        to: Type,
        node: NodeId,
    ) -> Option<Rc<Head<'db>>> {
        let (Found::Functions(decls, written), function) = (found, to.callee(self.db)?) else {
            return None;
        };
        let sources: Vec<_> = function
            .params
            .iter()
            .map(|&it| Some(ConversionSource::returned(self.db, it)))
            .collect();
        let mut best: Option<Rc<Head<'db>>> = None;
        for decl in decls
            .iter()
            .filter(|it| it.takes(sources.len()) && (written.is_none() || it.template.is_some()))
        {
            let head = self.quietly(|it| {
                let head = match decl.template {
                    Some(_) => it.deduced_head(
                        decl,
                        written.as_deref().unwrap_or_default(),
                        &sources,
                        node,
                    )?,
                    None => it.head(decl, &[], node)?,
                };
                (it.pointer_type_of(&head, node)? == to.nominal(self.db)).then_some(head)
            });
            let Some(head) = head else { continue };
            if best.as_ref().is_none_or(|best| self.goes_before(&head.decl, &best.decl, node)) {
                best = Some(head);
            }
        }
        best
    }

    fn goes_before(&mut self, new: &Decl<'db>, old: &Decl<'db>, node: NodeId) -> bool {
        match (new.template, old.template) {
            (Some(_), Some(_)) => {
                self.is_as_special_function([new, old], new.parameters().len(), node)
            }
            (template, _) => template.is_none(),
        }
    }

    /// The address that an overloaded name gives a pointer of type `to`.
    pub(crate) fn chosen_overload(&mut self, id: ast::ExprId, to: Type) -> Option<ExprId> {
        to.callee(self.db)?;
        let (found, node) = (self.overloads_named_by(id)?, self.ast[id].node);
        Some(match self.overload_of_type(&found, to, node) {
            Some(head) => self.address_of_function(&head, node),
            None => self.fail(
                Code::TypeMismatch,
                format!("no function of this name suits `{}`", self.show(to)),
                node,
            ),
        })
    }

    /// The `operator()` that a closure without captures gives a pointer of type `to`.
    pub(super) fn closure_as_function(
        &mut self,
        closure: Type,
        to: Type,
        node: NodeId,
    ) -> Option<Rc<Head<'db>>> {
        let class = Qualified::of_type(self.db, closure).filter(|&it| is_closure(self.db, it))?;
        to.pointed_function(self.db).filter(|_| captured_members(self.db, class).is_empty())?;
        let found = self.find_in_class(class, Name::new(self.db, "operator()"), node)?;
        self.overload_of_type(&found, to, node)
    }

    /// `object` is for a pointer to a member.
    pub(super) fn call_through(
        &mut self,
        pointer: ExprId,
        object: Option<Operand>,
        givens: &[Given],
        node: NodeId,
    ) -> Operand {
        let ty = self.type_of(pointer);
        let Some(function) = ty.callee(self.db).filter(|it| it.params.len() == givens.len()) else {
            let message = format!("a value of type `{}` cannot be called so", self.show(ty));
            return Operand::Value(self.fail(Code::InvalidCall, message, node));
        };
        let known = self.constant_bits(pointer).and_then(|it| Qualified::at_address(self.db, it));
        if let Some(head) = known
            .and_then(|path| self.head_of(path, node))
            .filter(|it| it.object.is_some() == object.is_some())
        {
            return self.call_head(&head, object, givens, node);
        }
        let result = QualType { ty: self.complete(function.result.ty), ..function.result };
        let mut arguments = Vec::new();
        if let Some((object, this)) = object.zip(self.object_parameter(ty)) {
            arguments.push(self.pointer_to_object(object, this, node));
        }
        arguments.push(pointer);
        for (&given, &param) in givens.iter().zip(&function.params) {
            arguments.push(self.pass(given, param, self.given_node(given)));
        }
        if self.has_hole(&arguments)
            || result.ty != Type::VOID && !self.require_complete(result.ty, node)
        {
            return Operand::Value(self.missing(node));
        }
        let call = self.plain_call(dispatcher(self.db, ty), &arguments, result.ty, node);
        self.result_operand(call, result, node)
    }

    fn object_parameter(&self, pointer: Type) -> Option<Type> {
        let (class, is_const) =
            (pointer.as_member_pointer(self.db)?.class, pointer.callee(self.db)?.is_const);
        Some(self.generic_pointer(QualType { is_const, ..class.into() }))
    }

    pub(crate) fn plain_call(
        &mut self,
        function: Qualified,
        arguments: &[ExprId],
        result: Type,
        node: NodeId,
    ) -> ExprId {
        let params = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let callee = self.body.callees.alloc(Callee {
            target: CallTarget::User(function.into()),
            params,
            result,
        });
        let arguments = self.body.expr_lists.alloc(arguments);
        self.add(ExprKind::Call { callee, arguments }, result, node)
    }

    /// Makes the body of a dispatcher. `addressed` are all the functions whose addresses are taken.
    pub(crate) fn check_dispatcher(
        &mut self,
        path: Qualified,
        pointer: Type,
        addressed: &[Qualified],
    ) -> Option<()> {
        let (FunctionType { result, params, .. }, node) =
            (pointer.callee(self.db)?, NodeId::default());
        let this = self.object_parameter(pointer);
        let types: Vec<Type> =
            this.into_iter().chain([pointer]).chain(params.iter().map(|it| it.ty)).collect();
        let mut passed_on = self.begin_dispatcher(path, &types, *result);
        let (selector, result) =
            (passed_on.remove(this.is_some().into()), self.complete(result.ty));
        for &address in addressed {
            let head = self
                .head_of(address, node)
                .filter(|it| self.pointer_type_of(it, node) == Some(pointer));
            let Some(head) = head else { continue };
            // A closure without captures never looks at itself.
            let closure = head
                .object
                .filter(|_| this.is_none())
                .map(|it| self.zero(self.generic_pointer(it), node));
            let arguments: Vec<_> = closure
                .into_iter()
                .chain(passed_on.iter().map(|&it| self.load_local(it)))
                .collect();
            let (target, selector) = (self.dynamic_target(&head, node), self.load_local(selector));
            let call = self.plain_call(target, &arguments, result, node);
            self.add_dispatch(selector, address, call)?;
        }
        self.end_dispatcher();
        Some(())
    }

    /// Gives the parameters.
    pub(crate) fn begin_dispatcher(
        &mut self,
        path: Qualified,
        types: &[Type],
        result: QualType,
    ) -> Vec<LocalId> {
        // Like an instance of a template, it sees every class of the unit.
        self.context_mut()
            .site
            .push(Frame::Argument(querk_syntax::sym::EMPTY, TemplateArgument::Entity(path)));
        let node = NodeId::default();
        let params: Box<[Param]> = types
            .iter()
            .map(|&ty| Param { name: None, ty: self.complete(ty).into(), node })
            .collect();
        for param in &params {
            let local = self.declare_parameter(param);
            // The callee gets the very object that the caller will destroy.
            self.body.locals[local].home = Home::Argument;
            self.body.params.push(local);
        }
        let (name, attributes, result) =
            (path.name(self.db), FunctionAttributes::default(), self.set_result(result).ty);
        self.prototypes.push(Signature {
            name,
            key: path.into(),
            params,
            result,
            attributes,
            node,
        });
        self.body.params.clone()
    }

    /// Emits `if (selector == &key) return call;`
    pub(crate) fn add_dispatch(
        &mut self,
        selector: ExprId,
        key: Qualified,
        call: ExprId,
    ) -> Option<()> {
        let (mark, node) = (self.statements.len(), NodeId::default());
        self.emit_return(Some(call), node);
        let address = self.constant(
            key.address(self.db, self.item.unit(self.db))?,
            self.type_of(selector),
            node,
        );
        let condition =
            self.add(ExprKind::Compare(CompareOp::Eq, selector, address), Type::BOOL, node);
        let arm = IfArm { condition, body: self.take_statements(mark) };
        let arms = self.body.arms.alloc(&[arm]);
        self.emit(StmtKind::If { arms, otherwise: List::EMPTY }, node);
        Some(())
    }

    /// A call of any other address fails the launch, where there is a runtime to tell.
    pub(crate) fn end_dispatcher(&mut self) {
        let (name, node) = (Name::new(self.db, "__trap"), NodeId::default());
        let decls = self.functions_anywhere(Qualified::GLOBAL, name, node);
        let failure = self.call_best(
            &[ast::Segment { name, arguments: None, node }],
            &decls,
            None,
            None,
            &[],
            node,
        );
        self.discard(failure);
        self.function_statements(List::EMPTY);
    }

    /// Of a function that may be only declared.
    pub(crate) fn head_of(&mut self, path: Qualified, node: NodeId) -> Option<Rc<Head<'db>>> {
        self.definition(path, node).or_else(|| {
            let given: Vec<_> = path.arguments(self.db).iter().copied().map(Some).collect();
            let decls = self.all_decls(path.parent(self.db), path.name(self.db), node);
            decls.iter().find_map(|decl| {
                self.quietly(|it| it.head(decl, &given, node)).filter(|it| it.path == path)
            })
        })
    }

    /// A reference to a function that an overloaded name means.
    pub(super) fn overload_as_reference(
        &mut self,
        id: ast::ExprId,
        to: QualType,
    ) -> Option<Operand> {
        let address = self.chosen_overload(id, to.ty)?;
        Some(self.follow(address, Reference::Lvalue, self.ast[id].node))
    }
}
