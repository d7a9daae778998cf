//! `return`: the type of a function's result, and the object in which the result is made.

use querk_syntax::NodeId;
use querk_syntax::ast::{self, Reference};

use crate::check::cpp::Decl;
use crate::check::cpp::calls::ranks::ConversionSource;
use crate::check::cpp::calls::resolution::Given;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::templates::deduction::Pattern;
use crate::check::{Checker, Operand};
use crate::entities::Entity;
use crate::tree::{ExprId, Home, LocalId, StmtKind};
use crate::types::{QualType, Type};

/// The result's type of the function that is being checked.
#[derive(Clone)]
pub(crate) enum Returns<'db> {
    Unknown,
    Known(QualType),
    /// The first `return` decides what the `auto` in this function's head stands for.
    Deduced(Decl<'db>),
}

/// A variable is the result itself if every `return` in its scope names it, as in clang.
#[derive(Default)]
pub(crate) struct ReturnedVariables {
    /// The variables of classes.
    pub(crate) in_scope: Vec<LocalId>,
    /// Those that have been in scope at a `return` of something else.
    passed_over: Vec<LocalId>,
    returns: Vec<ReturnedVariable>,
}

/// A `return` that is written as a move from its variable, until that proves needless.
struct ReturnedVariable {
    variable: LocalId,
    /// The move and the destructors.
    preparation: ExprId,
    /// The destructors of the other variables.
    preparation_in_place: ExprId,
    value: ExprId,
}

impl<'db> Checker<'db> {
    pub(crate) fn cpp_return(&mut self, value: Option<ast::ExprId>, node: NodeId) {
        let given = value.map(|value| self.given(value));
        let result = match self.context().returns.clone() {
            Returns::Known(result) => result,
            Returns::Unknown => Type::ERROR.into(),
            Returns::Deduced(decl)
                if self.result_syntax(&decl).0.base == ast::BaseType::DecltypeAuto =>
            {
                let result = value.map_or(Type::VOID.into(), |it| self.decltype_of_initializer(it));
                self.set_result(result)
            }
            Returns::Deduced(decl) => {
                let nothing =
                    ConversionSource { ty: Type::VOID.into(), is_lvalue: false, is_null: false };
                let source = given.map_or(Some(nothing), |given| self.sources(&[given])[0]);
                let (specifiers, declarator, derivations) = self.result_syntax(&decl);
                let result =
                    self.deduced_type(Pattern { specifiers, derivations }, declarator, source);
                self.set_result(result)
            }
        };
        match value.zip(given) {
            Some((written, given)) if result.ty != Type::VOID => {
                self.return_value(written, given, result, node)
            }
            Some((_, Given::Operand(operand))) => {
                let value = self.load(operand);
                self.emit_return(Some(value), node);
            }
            _ => self.return_statement(value, node),
        }
    }

    /// Returns the complete type.
    pub(crate) fn set_result(&mut self, result: QualType) -> QualType {
        let result = QualType { ty: self.complete(result.ty), ..result };
        self.flow.result = Some(result.ty);
        self.context_mut().returns = Returns::Known(result);
        result
    }

    /// The result is made first, then the temporaries die, and then the variables.
    fn return_value(&mut self, written: ast::ExprId, given: Given, result: QualType, node: NodeId) {
        let variable = self.returned_variable(written, given, result);
        let ReturnedVariables { in_scope, passed_over, .. } = &mut self.context_mut().returned;
        passed_over.extend(in_scope.iter().filter(|&&it| Some(it) != variable));
        let value = self.pass(given, result, self.ast[written].node);
        let temporaries = self.temporaries_of(value);
        let has_work = variable.is_some() || !temporaries.is_empty() || self.has_living_objects();
        if !has_work || self.type_of(value).is_error() {
            return self.emit(StmtKind::Return(Some(value)), node);
        }
        let local = self.add_local(None, result.ty.into(), node);
        self.body.locals[local].home =
            if result.ty.is_aggregate() { Home::Result } else { Home::Own };
        let mark = self.statements.len();
        self.with_temporaries(&temporaries, |it| it.emit_declaration(local, value));
        self.destroy_all_from(0, None);
        let value = self.load_local(local);
        if let Some(variable) = variable {
            let statements: Vec<_> = self.statements.drain(mark..).collect();
            let preparation = self.as_effect(node, |it| it.statements.extend(statements));
            let preparation_in_place =
                self.as_effect(node, |it| it.destroy_all_from(0, Some(variable)));
            self.emit(StmtKind::Expr(preparation), node);
            let returned = ReturnedVariable { variable, preparation, preparation_in_place, value };
            self.context_mut().returned.returns.push(returned);
        }
        self.emit(StmtKind::Return(Some(value)), node);
    }

    /// Lets the result be moved from a local variable or a parameter that `return` names. Gives the
    /// variable if it could be the result itself, and a program could tell.
    fn returned_variable(
        &mut self,
        written: ast::ExprId,
        given: Given,
        result: QualType,
    ) -> Option<LocalId> {
        let ast::Expr { kind: ast::ExprKind::Name(name), node } = self.ast[written] else {
            return None;
        };
        let (Given::Operand(Operand::Place(place)), Entity::Local { id, .. }) =
            (given, self.lookup(name)?)
        else {
            return None;
        };
        let (local, class) = (self.body[id], class_of(self.db, result.ty)?);
        if local.space != ast::AddressSpace::Private {
            return None;
        }
        // A constructor that only takes `T &` must still be given an lvalue.
        let wants_lvalue = self.one_argument_constructors(class, node).iter().any(|decl| {
            self.copied_parameter(decl, local.ty, node).is_some_and(|it| {
                it.reference == Some(Reference::Lvalue)
                    && it.referent(self.db).is_some_and(|it| !it.is_const)
            })
        });
        if !wants_lvalue {
            self.context_mut().categories.expiring.insert(place);
        }
        let may_be_result = local.ty == result.ty
            && !local.is_volatile
            && local.align <= local.ty.align(self.db)
            && self.context().returned.in_scope.contains(&id);
        (may_be_result && self.may_keep_its_address(local.ty, node)).then_some(id)
    }

    /// Once every `return` has been seen.
    pub(crate) fn elide_returned_variables(&mut self) {
        let ReturnedVariables { passed_over, returns, .. } =
            std::mem::take(&mut self.context_mut().returned);
        for it in returns.into_iter().filter(|it| !passed_over.contains(&it.variable)) {
            self.body.locals[it.variable].home = Home::Result;
            self.body.exprs[it.preparation] = self.body[it.preparation_in_place];
            let value = self.load_local(it.variable);
            self.body.exprs[it.value].kind = self.body[value].kind;
        }
    }
}
