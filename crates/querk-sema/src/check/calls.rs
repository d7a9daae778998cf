//! Calls of the user's functions and of built-ins.

use querk_base::Code;
use querk_syntax::ast::{self, AddressSpace};
use querk_syntax::{ClangBuiltin, Name, NodeId};
use smallvec::SmallVec;

use super::Checker;
use super::operators::promote;
use super::overloads::Resolution;
use crate::builtins;
use crate::entities::Entity;
use crate::tree::{CallTarget, Callee, CalleeId, ExprId, ExprKind};
use crate::types::{QualType, Scalar, Type};

type CallArguments = SmallVec<[ExprId; 8]>;

impl Checker<'_> {
    fn show_all(&self, types: impl Iterator<Item = Type>) -> String {
        types.map(|ty| self.show(ty)).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn call(
        &mut self,
        callee: ast::ExprId,
        arguments: &[ast::ExprId],
        node: NodeId,
    ) -> ExprId {
        let ast::Expr { kind, node: callee_node } = self.ast[callee];
        if let ast::ExprKind::Name(name) = kind
            && let Some(builtin) = ClangBuiltin::from_name(name.text(self.db))
            && self.lookup(name).is_none()
        {
            return self.clang_builtin(name, builtin, arguments, node);
        }
        let mut arguments: CallArguments =
            arguments.iter().map(|&argument| self.value(argument)).collect();
        if let ast::ExprKind::Name(name) = kind {
            self.note_name(name, callee_node);
            match self.lookup(name) {
                Some(Entity::Function) => return self.call_declared(name, &mut arguments, node),
                None => {
                    if let Some(call) = self.call_builtin(name, &mut arguments, node) {
                        return call;
                    }
                    if self.refuse_missing_feature(name, callee_node) {
                        return self.missing(node);
                    }
                    self.mark_broken(name);
                    return self.fail(
                        Code::UndeclaredName,
                        format!("the function `{}` is not declared", name.text(self.db)),
                        callee_node,
                    );
                }
                Some(_) => {}
            }
        }
        let callee = self.value(callee);
        match self.type_of(callee) {
            ty if ty.is_error() => callee,
            ty => self.fail(
                Code::InvalidCall,
                format!("a value of type `{}` cannot be called", self.show(ty)),
                callee_node,
            ),
        }
    }

    pub(super) fn has_hole(&self, arguments: &[ExprId]) -> bool {
        arguments.iter().any(|&argument| self.type_of(argument).is_error())
    }

    /// A function that is not `overloadable` hides the built-ins of its name; others join them.
    fn call_declared(&mut self, name: Name, arguments: &mut [ExprId], node: NodeId) -> ExprId {
        if let Some(&callee) = self.plain_callees.get(&name) {
            return self.finish_call(name, callee, arguments, node);
        }
        let mut is_overloaded = false;
        let mut candidates: Vec<Callee> = Vec::new();
        for (signature, _) in self.signatures(name) {
            is_overloaded |= signature.attributes.is_overloadable;
            let params = signature.params.iter().map(|param| param.ty.ty).collect();
            candidates.push(Callee {
                target: CallTarget::User(signature.key),
                params,
                result: signature.result,
            });
        }
        // A prototype may be older than the definition of a struct that it takes.
        for candidate in &mut candidates {
            for ty in candidate.params.iter_mut().chain([&mut candidate.result]) {
                *ty = self.complete(*ty);
            }
        }

        let callee = if is_overloaded {
            if candidates.iter().any(|candidate| candidate.params.contains(&Type::ERROR)) {
                return self.missing(node);
            }
            let candidates =
                candidates.iter().chain(builtins::overloads(self.db, name, self.options));
            self.choose_overload(name, candidates, arguments, node).cloned()
        } else {
            candidates.pop()
        };
        let Some(callee) =
            callee.filter(|it| it.result == Type::VOID || self.require_complete(it.result, node))
        else {
            return self.missing(node);
        };
        let known = self.body.callees.iter().find(|(_, known)| **known == callee).map(|(id, _)| id);
        let callee = known.unwrap_or_else(|| self.body.callees.alloc(callee));
        if !is_overloaded {
            self.plain_callees.insert(name, callee);
        }
        self.finish_call(name, callee, arguments, node)
    }

    /// None if there is no built-in of this name.
    pub(super) fn call_builtin(
        &mut self,
        name: Name,
        arguments: &mut [ExprId],
        node: NodeId,
    ) -> Option<ExprId> {
        let candidates = builtins::overloads(self.db, name, self.options);
        if candidates.is_empty() {
            return self.call_special(name, arguments, node);
        }
        let Some(callee) = self.choose_overload(name, candidates.iter(), arguments, node) else {
            return Some(self.missing(node));
        };
        let callee = *self
            .builtin_callees
            .entry(callee)
            .or_insert_with(|| self.body.callees.alloc(callee.clone()));
        Some(self.finish_call(name, callee, arguments, node))
    }

    pub(super) fn choose_overload<'a>(
        &mut self,
        name: Name,
        candidates: impl Iterator<Item = &'a Callee> + Clone,
        arguments: &[ExprId],
        node: NodeId,
    ) -> Option<&'a Callee> {
        let given = || self.show_all(arguments.iter().map(|&argument| self.type_of(argument)));
        let (code, message) = match self.resolve(candidates, arguments) {
            Resolution::Found(callee) => return Some(callee),
            _ if self.has_hole(arguments) => return None,
            Resolution::NoneFits => {
                (Code::InvalidCall, format!("there is no `{}({})`", name.text(self.db), given()))
            }
            Resolution::Ambiguous(first, second) => {
                let [first, second] =
                    [first, second].map(|callee| self.show_all(callee.params.iter().copied()));
                let message = format!(
                    "`{}({})` could mean `{}({first})` or `{}({second})`",
                    name.text(self.db),
                    given(),
                    name.text(self.db),
                    name.text(self.db)
                );
                (Code::AmbiguousCall, message)
            }
        };
        self.report(code, message, node);
        None
    }

    fn finish_call(
        &mut self,
        name: Name,
        callee: CalleeId,
        arguments: &mut [ExprId],
        node: NodeId,
    ) -> ExprId {
        self.note_call(name, callee, node);
        let wanted = self.body[callee].params.len();
        if arguments.len() != wanted {
            return self.wrong_count(name, wanted, arguments, node);
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = self.coerce(*argument, self.body[callee].params[index]);
        }
        let arguments = self.body.expr_lists.alloc(arguments);
        self.add(ExprKind::Call { callee, arguments }, self.body[callee].result, node)
    }

    pub(super) fn wrong_count(
        &mut self,
        name: Name,
        wanted: usize,
        arguments: &[ExprId],
        node: NodeId,
    ) -> ExprId {
        if self.has_hole(arguments)
            || self
                .signatures(name)
                .any(|(it, _)| it.params.iter().any(|param| param.ty.ty.is_error()))
        {
            return self.missing(node);
        }
        let plural = if wanted == 1 { "" } else { "s" };
        let message = format!(
            "`{}` takes {wanted} argument{plural}, not {}",
            name.text(self.db),
            arguments.len()
        );
        let anchor = match arguments.get(wanted) {
            Some(&excess) => self.body[excess].node,
            None => node.last_token(),
        };
        self.anchored(|_| anchor, |it| it.fail(Code::InvalidCall, message, node))
    }

    /// The built-ins that no list of signatures describes.
    fn call_special(
        &mut self,
        name: Name,
        arguments: &mut [ExprId],
        node: NodeId,
    ) -> Option<ExprId> {
        let reinterpreted =
            name.text(self.db).strip_prefix("as_").and_then(|target| match target {
                "size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t" => {
                    Some(self.builtin_type(Name::new(self.db, target)).ty)
                }
                _ => Type::from_name(target),
            });
        if let Some(ty) = reinterpreted {
            let &mut [value] = arguments else {
                return Some(self.wrong_count(name, 1, arguments, node));
            };
            self.check_target_has(ty, node);
            return Some(self.reinterpret(value, ty, node));
        }
        match name.text(self.db) {
            "printf" => Some(self.printf(name, arguments, node)),
            _ => self.cast_from_generic(name, arguments, node),
        }
    }

    /// A call of `name` that is lowered as the built-in `function` with this signature.
    pub(super) fn call_as(
        &mut self,
        name: Name,
        function: &str,
        params: &[Type],
        result: Type,
        arguments: &mut [ExprId],
        node: NodeId,
    ) -> ExprId {
        let target = CallTarget::Builtin(Name::new(self.db, function));
        let callee = self.body.callees.alloc(Callee { target, params: params.into(), result });
        self.finish_call(name, callee, arguments, node)
    }

    pub(super) fn no_such_call(
        &mut self,
        name: Name,
        arguments: &[ExprId],
        node: NodeId,
    ) -> ExprId {
        let given = self.show_all(arguments.iter().map(|&argument| self.type_of(argument)));
        self.fail(Code::InvalidCall, format!("there is no `{}({given})`", name.text(self.db)), node)
    }

    fn printf(&mut self, name: Name, arguments: &mut [ExprId], node: NodeId) -> ExprId {
        let Some(rest) = arguments.get(1..) else {
            return self.fail(Code::InvalidCall, "`printf` needs a format", node);
        };
        let text = QualType { is_const: true, ..Type::scalar(Scalar::Char).into() };
        let mut params = vec![self.pointer_to(text.in_space(AddressSpace::Constant))];
        for &argument in rest {
            let ty = self.type_of(argument);
            if ty.numeric().is_none() && !ty.is_pointer() && !ty.is_error() {
                return self.fail(
                    Code::InvalidCall,
                    format!("`printf` cannot print `{}`", self.show(ty)),
                    self.body[argument].node,
                );
            }
            params.push(if ty.as_scalar() == Some(Scalar::Half) {
                Type::scalar(Scalar::Float)
            } else {
                promote(ty)
            });
        }
        self.call_as(name, name.text(self.db), &params, Type::INT, arguments, node)
    }
}
