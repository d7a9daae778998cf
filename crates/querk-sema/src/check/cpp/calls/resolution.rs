//! Calls of functions, of members and of the built-ins that querk's headers stand on.

use querk_base::Code;
use querk_syntax::ast::{self, AddressSpace, Segment};
use querk_syntax::{ClangBuiltin, Name, NodeId};

use super::heads::Head;
use super::overloads::{CallRequest, Receiver};
use super::ranks::ConversionSource;
use crate::builtins;
use crate::check::Operand;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::names::lookup::Found;
use crate::check::cpp::{Checker, Decl};
use crate::qualified::{Qualified, TemplateArgument};
use crate::tree::{Callee, ExprId, ExprKind};
use crate::types::{QualType, Type};

/// The prefix under which HIP's headers reach the built-in functions of OpenCL C.
const BUILTIN_PREFIX: &str = "__querk_";

#[derive(Clone, Copy)]
pub(crate) enum Given {
    Operand(Operand),
    /// A list in braces or the name of several functions, which is checked once its type is known.
    List(ast::ExprId),
}

impl<'db> Checker<'db> {
    pub(crate) fn given(&mut self, written: ast::ExprId) -> Given {
        let ast::Expr { kind, node } = self.ast[written];
        match kind {
            ast::ExprKind::InitializerList(_) => Given::List(written),
            ast::ExprKind::Name(name) => {
                self.given_name(written, &[Segment { name, arguments: None, node }])
            }
            ast::ExprKind::Path(path) => self.given_name(written, &self.ast[path]),
            _ if self.names_overloads(written) => Given::List(written),
            _ => Given::Operand(self.operand(written)),
        }
    }

    fn given_name(&mut self, written: ast::ExprId, path: &[Segment]) -> Given {
        let node = self.ast[written].node;
        self.context_mut().node = node;
        match self.try_resolve(path) {
            Ok(found @ Found::Functions(..)) if self.only_function(&found, node).is_none() => {
                Given::List(written)
            }
            resolved => Given::Operand(self.resolved_operand(path, resolved)),
        }
    }

    pub(crate) fn givens(&mut self, written: &[ast::ExprId]) -> Vec<Given> {
        let givens = self.expand_list(written, Self::given);
        givens.unwrap_or_else(|| {
            vec![Given::Operand(Operand::Value(self.missing(self.context().node)))]
        })
    }

    pub(crate) fn sources(&self, givens: &[Given]) -> Vec<Option<ConversionSource>> {
        let source = |given: &Given| match *given {
            Given::Operand(operand) => Some(self.source(operand)),
            Given::List(_) => None,
        };
        givens.iter().map(source).collect()
    }

    /// The value of a parameter, a variable or a result that `given` initialises.
    pub(crate) fn pass(&mut self, given: Given, to: QualType, node: NodeId) -> ExprId {
        let object = to.referent(self.db).unwrap_or(to);
        let ty = if to.reference.is_some() && matches!(given, Given::Operand(_)) {
            object.ty
        } else {
            self.complete(object.ty)
        };
        let operand = match given {
            Given::Operand(operand) => operand,
            Given::List(name)
                if ty.as_function(self.db).is_some()
                    && let Some(function) = self.overload_as_reference(name, to) =>
            {
                function
            }
            Given::List(list) if ty.is_aggregate() || self.require_complete(ty, node) => {
                Operand::Value(self.whole_value(ty.into(), list))
            }
            Given::List(_) => return self.missing(node),
        };
        match to.reference {
            Some(_) => self.bind_reference(operand, to, node),
            None => self.convert_implicitly(operand, ty, node),
        }
    }

    pub(crate) fn cpp_call(
        &mut self,
        callee: ast::ExprId,
        written: &[ast::ExprId],
        node: NodeId,
    ) -> Operand {
        let ast = self.ast;
        let ast::Expr { kind, node: callee_node } = ast[callee];
        let lone;
        let path = match kind {
            ast::ExprKind::Name(name) => {
                lone = [Segment { name, arguments: None, node: callee_node }];
                &lone[..]
            }
            ast::ExprKind::Path(path) => &ast[path],
            ast::ExprKind::MemberPath { base, path, is_arrow }
                if let [
                    ref qualifier @ ..,
                    Segment { name: querk_syntax::sym::DESTRUCTOR, .. },
                ] = ast[path]
                    && written.is_empty() =>
            {
                return self.destructor_call(base, qualifier, is_arrow, node);
            }
            ast::ExprKind::Member { .. } | ast::ExprKind::MemberPath { .. } => {
                return self.member_call(callee, written, node);
            }
            ast::ExprKind::ThroughMember { .. } => {
                let Some((object, pointer, target)) = self.object_and_member(callee) else {
                    return Operand::Value(self.missing(node));
                };
                if target.member.ty.as_function(self.db).is_none() {
                    let member = self.operand(callee);
                    return self.call_object(member, written, node);
                }
                let givens = self.givens(written);
                return self.call_through(pointer, Some(object), &givens, node);
            }
            _ => {
                let object = self.operand(callee);
                return self.call_object(object, written, node);
            }
        };
        let last = path[path.len() - 1];
        let (mut decls, arguments) = match self.try_resolve(path) {
            Ok(Found::Functions(decls, arguments)) => (decls, arguments),
            Ok(Found::ClassTemplate(template)) => {
                let givens = self.givens(written);
                let ty = self.deduce_class(template, &givens, true, node);
                return Operand::Value(self.construct(ty, &givens, false, node));
            }
            Ok(Found::Type(ty)) => {
                return match self.givens(written)[..] {
                    [Given::Operand(operand)] => self.cast_operand(ty, operand, false, node),
                    ref givens => Operand::Value(self.construct(ty.ty, givens, false, node)),
                };
            }
            Err(_) | Ok(Found::HostFunction)
                if let Some(call) = self.builtin_call(last.name, written, node) =>
            {
                return Operand::Value(call);
            }
            Err(_) if path.len() == 1 && last.arguments.is_none() => (Vec::new(), None),
            Err(index) => {
                self.report_undeclared(&path[..=index], index + 1 < path.len());
                return Operand::Value(self.missing(node));
            }
            Ok(found) => {
                let object = self.found_operand(found, last.name, last.node);
                return self.call_object(object, written, node);
            }
        };

        let givens = self.givens(written);
        let is_member = decls.iter().any(|decl| decl.site.scope.is_type(self.db));
        // `(f)(x)` is how a program turns lookup by argument off.
        let after = self.item.tokens(self.db).get(callee_node.tokens().end() + 1);
        if path.len() == 1 && !is_member && after != Some(&querk_syntax::sym::R_PAREN) {
            self.add_associated(&mut decls, last.name, &givens, node);
        }
        if decls.is_empty() {
            self.mark_broken(last.name);
            return Operand::Value(self.fail(
                Code::UndeclaredName,
                format!("the function `{}` is not declared", last.name.text(self.db)),
                last.node,
            ));
        }
        let object = decls
            .iter()
            .any(|decl| decl.is_method(self.db))
            .then(|| self.this_as_named(path).or_else(|| self.this_object(node)))
            .flatten();
        let object = object.filter(|&this| {
            self.distance(self.operand_type(this), Type::class(self.db, decls[0].site.scope), node)
                .is_some()
        });
        self.call_best(path, &decls, arguments.as_deref(), object, &givens, node)
    }

    fn member_call(
        &mut self,
        callee: ast::ExprId,
        written: &[ast::ExprId],
        node: NodeId,
    ) -> Operand {
        let (object, found, segment) = match self.member_of(callee) {
            Ok(member) => member,
            Err(operand) => return self.call_object(operand, written, node),
        };
        let Found::Functions(decls, arguments) = found else {
            let member = self.member_operand(object, found, segment, self.ast[callee].node);
            return self.call_object(member, written, node);
        };
        let givens = self.givens(written);
        let path = match self.ast[callee].kind {
            ast::ExprKind::MemberPath { path, .. } => &self.ast[path],
            _ => std::slice::from_ref(&segment),
        };
        self.call_best(path, &decls, arguments.as_deref(), Some(object), &givens, node)
    }

    fn call_object(&mut self, object: Operand, written: &[ast::ExprId], node: NodeId) -> Operand {
        if self.decayed(self.source(object).ty).ty.pointed_function(self.db).is_some() {
            let (pointer, givens) = (self.load(object), self.givens(written));
            return self.call_through(pointer, None, &givens, node);
        }
        let mut givens = vec![Given::Operand(object)];
        givens.extend(self.givens(written));
        self.overloaded("operator()", &givens, node).unwrap_or_else(|| {
            Operand::Value(match self.operand_type(object) {
                _ if self.sources(&givens).iter().flatten().any(|it| it.ty.ty.is_error()) => {
                    self.missing(node)
                }
                ty => self.fail(
                    Code::InvalidCall,
                    format!("a value of type `{}` cannot be called so", self.show(ty)),
                    node,
                ),
            })
        })
    }

    /// `path` is the callee's name as it is written.
    pub(crate) fn call_best(
        &mut self,
        path: &[Segment],
        decls: &[Decl<'db>],
        written: Option<&[TemplateArgument]>,
        object: Option<Operand>,
        givens: &[Given],
        node: NodeId,
    ) -> Operand {
        let (name, sources) = (path[path.len() - 1], self.sources(givens));
        let receiver =
            object.map_or(Receiver::None, |object| Receiver::Object(self.source(object)));
        let request = CallRequest { written, givens, receiver, ..CallRequest::new(&sources, node) };
        let choice = self.choose_among(decls, request);
        let Some(head) = self.require_best(name.name, choice, request) else {
            return Operand::Value(self.missing(node));
        };
        self.note_head(&head, name.node);
        let target = if path.len() > 1 { head.path } else { self.dynamic_target(&head, node) };
        self.call_as_head(target, &head, object, givens, node)
    }

    /// Adds the functions that the classes and namespaces of the arguments' types offer.
    pub(crate) fn add_associated(
        &mut self,
        decls: &mut Vec<Decl<'db>>,
        name: Name,
        givens: &[Given],
        node: NodeId,
    ) {
        let mut types: Vec<Type> =
            self.sources(givens).iter().flatten().map(|it| it.ty.ty).collect();
        let mut associated: Vec<Qualified> = Vec::new();
        while let Some(ty) = types.pop() {
            types.extend(ty.innermost(self.db).as_pointer(self.db).map(|it| it.pointee.ty));
            let Some(path) = Qualified::of_type(self.db, ty.innermost(self.db))
                .filter(|it| !associated.contains(it))
            else {
                continue;
            };
            associated.extend(self.lineage(path, node));
            for argument in TemplateArgument::flattened(self.db, path.arguments(self.db)).iter() {
                if let TemplateArgument::Type(ty) = argument {
                    types.push(ty.ty);
                }
            }
        }
        let (mut namespaces, mut is_dependent) = (Vec::new(), None);
        for path in associated {
            let friends = self.class(path, node).into_iter().flat_map(|it| it.decls_named(name));
            let (mut found, announced): (Vec<_>, Vec<_>) =
                friends.filter(|decl| decl.specifiers.is_friend).partition(|it| it.body.is_some());
            let namespace = path
                .outwards(self.db)
                .find(|scope| scope.is_namespace(self.db))
                .unwrap_or(Qualified::GLOBAL);
            if !announced.is_empty() || !namespaces.contains(&namespace) {
                namespaces.push(namespace);
                for decl in self.functions_anywhere(namespace, name, node) {
                    // Only a dependent call is looked up again when its template is instantiated.
                    // A friend that its class only declares stands for its later definition.
                    if self.is_declared_by_now(&decl)
                        || announced.iter().any(|friend| self.redeclares(&decl, friend, node))
                    {
                        found.push(decl);
                    } else if *is_dependent.get_or_insert_with(|| self.is_dependent_call(node)) {
                        self.refuse_if_too_late(&decl, path, givens, node);
                        found.push(decl);
                    }
                }
            }
            found.retain(|new| {
                !decls.iter().any(|it| {
                    std::ptr::eq(it.declarator, new.declarator) && it.site.scope == new.site.scope
                })
            });
            decls.extend(found);
        }
    }

    /// Whether `decl` is the function that a friend declaration, or one in a block, names.
    pub(crate) fn redeclares(&mut self, decl: &Decl<'db>, named: &Decl<'db>, node: NodeId) -> bool {
        let is_template = named.template.is_some() || named.written_arguments().is_some();
        if is_template || decl.template.is_some() {
            let have_one_arity = decl.parameters().len() == named.parameters().len();
            return is_template && decl.template.is_some() && have_one_arity;
        }
        let heads =
            self.quietly(|it| Some([it.head(decl, &[], node)?, it.head(named, &[], node)?]));
        heads.is_none_or(|[one, other]| {
            one.path.parts(self.db).kind == other.path.parts(self.db).kind
        })
    }

    /// `object` is evaluated even for a static member.
    pub(crate) fn call_head(
        &mut self,
        head: &Head<'db>,
        object: Option<Operand>,
        givens: &[Given],
        node: NodeId,
    ) -> Operand {
        let target = self.dynamic_target(head, node);
        self.call_as_head(target, head, object, givens, node)
    }

    /// `target` is the function of `head`, or one that chooses among those that override it.
    fn call_as_head(
        &mut self,
        target: Qualified,
        head: &Head<'db>,
        object: Option<Operand>,
        givens: &[Given],
        node: NodeId,
    ) -> Operand {
        let Some(result) = self.result_of_call(head, object.is_some(), node) else {
            return Operand::Value(self.missing(node));
        };
        let mark = self.statements.len();
        let mut arguments = Vec::with_capacity(head.params.len() + 1);
        match (object, head.object) {
            (Some(object), Some(this)) => {
                arguments.push(self.pointer_to_object(object, self.generic_pointer(this), node))
            }
            (Some(object), None) => self.discard(object),
            (None, _) => {}
        }
        for (index, param) in head.params.iter().enumerate() {
            let value = match (givens.get(index), head.decl.default_argument(index)) {
                (Some(&given), _) => Some(self.pass(given, param.ty, self.given_node(given))),
                (None, Some(default)) => self.inlined(&head.site, node, |it| {
                    let given = it.given(default);
                    it.pass(given, param.ty, it.ast[default].node)
                }),
                (None, None) => None,
            };
            arguments.push(value.unwrap_or_else(|| self.missing(node)));
        }
        if self.has_hole(&arguments) {
            self.statements.truncate(mark);
            return Operand::Value(self.missing(node));
        }

        let is_foldable = head.decl.specifiers.is_constexpr
            && arguments.iter().all(|&it| self.may_be_constant(it));
        let call = self.plain_call(target, &arguments, result.ty, node);
        if is_foldable {
            self.fold_if_constant(call);
        }
        let call = self.sequence(mark, call, node);
        self.result_operand(call, result, node)
    }

    /// What a call stands for whose function is declared to return `result`.
    pub(crate) fn result_operand(
        &mut self,
        call: ExprId,
        result: QualType,
        node: NodeId,
    ) -> Operand {
        match result.reference {
            Some(kind) => self.follow(call, kind, node),
            None => {
                if result.is_const && class_of(self.db, result.ty).is_some() {
                    self.context_mut().categories.const_results.insert(call);
                }
                Operand::Value(call)
            }
        }
    }

    /// None if the function cannot be called, which has been reported.
    fn result_of_call(
        &mut self,
        head: &Head<'db>,
        has_object: bool,
        node: NodeId,
    ) -> Option<QualType> {
        let name = head.path.name(self.db);
        let objection = if head.decl.initializer() == Some(ast::ExprKind::Deleted) {
            "is deleted"
        } else if head.decl.has_attribute(self.db, "global") {
            "is a kernel, which only the host can launch"
        } else if head.object.is_some() && !has_object {
            "needs an object"
        } else {
            self.insist_on_access_to(&head.decl, node);
            let mark = self.problems.len();
            match head.result.or_else(|| self.instance_of(head.path, node)?.result) {
                Some(result) => {
                    let ty = self.complete(result.ty);
                    return (ty == Type::VOID || self.require_complete(ty, node))
                        .then_some(QualType { ty, ..result });
                }
                None if self.has_errors_since(mark) => return None,
                None => "is called before its result's type is known",
            }
        };
        self.report(Code::InvalidCall, format!("`{}` {objection}", name.text(self.db)), node);
        None
    }

    pub(crate) fn given_node(&self, given: Given) -> NodeId {
        match given {
            Given::Operand(Operand::Value(value)) => self.body[value].node,
            Given::Operand(Operand::Place(place)) => self.body[place].node,
            Given::List(list) => self.ast[list].node,
        }
    }

    /// Emits an operand's side effects, without reading its object.
    pub(crate) fn discard(&mut self, operand: Operand) {
        let node = self.given_node(Given::Operand(operand));
        let effect = match operand {
            Operand::Place(place)
                if class_of(self.db, self.body[place].ty).is_some() || self.is_result(place) =>
            {
                self.address_of(operand, node)
            }
            _ => self.load(operand),
        };
        self.emit(crate::tree::StmtKind::Expr(effect), node);
    }

    /// Whether a call gave the place as a reference.
    fn is_result(&self, place: crate::tree::PlaceId) -> bool {
        matches!(self.body[place].kind, crate::tree::PlaceKind::Deref(it) if matches!(self.body[it].kind, ExprKind::Call { .. }))
    }

    fn builtin_call(
        &mut self,
        name: Name,
        written: &[ast::ExprId],
        node: NodeId,
    ) -> Option<ExprId> {
        if let Some(builtin) = ClangBuiltin::from_name(name.text(self.db)) {
            return Some(self.clang_builtin(name, builtin, written, node));
        }
        if let Some(answer) = self.type_trait(name, written, node) {
            return Some(answer);
        }
        let is_printf = name.text(self.db) == "printf";
        let builtin = if is_printf {
            name
        } else {
            Name::new(self.db, name.text(self.db).strip_prefix(BUILTIN_PREFIX)?)
        };
        let mut arguments = Vec::new();
        for &argument in written {
            let value = match self.ast[argument] {
                // Only here is a string in the `constant` space.
                ast::Expr { kind: ast::ExprKind::String(pieces), node } if is_printf => {
                    let bytes = self.string_bytes(pieces, node);
                    let string = self.string_in(AddressSpace::Constant, bytes, node);
                    self.load(string)
                }
                _ => self.value(argument),
            };
            arguments.push(self.convert(value, self.type_of(value).without_twin()));
        }
        if is_printf || arguments.iter().all(|&it| !self.type_of(it).is_pointer()) {
            return self.call_builtin(builtin, &mut arguments, node);
        }
        // OpenCL C's older functions have no overloads for generic pointers, and its newer ones take
        // atomic types, which C++ lacks.
        let plain = |ty: Type| match *ty.kind(self.db) {
            crate::types::TypeKind::Atomic(element) => Type::scalar(element),
            _ => ty,
        };
        let generic = |param: &Type| match param.as_pointer(self.db) {
            Some(pointer) => {
                let pointee = QualType { ty: plain(pointer.pointee.ty), ..pointer.pointee };
                self.pointer_to(pointee.in_space(AddressSpace::Generic))
            }
            None => *param,
        };
        let overloads = builtins::overloads(self.db, builtin, self.options).iter();
        let overloads: Vec<_> = overloads
            .map(|it| Callee { params: it.params.iter().map(generic).collect(), ..*it })
            .collect();
        let Some(callee) = self.choose_overload(builtin, overloads.iter(), &arguments, node) else {
            return Some(self.missing(node));
        };
        Some(self.call_as(
            builtin,
            builtin.text(self.db),
            &callee.params,
            callee.result,
            &mut arguments,
            node,
        ))
    }
}
