//! The parameters and result of a function, or of an instance of a function template.

use std::rc::Rc;

use querk_base::Db;
use querk_syntax::ast::{self, BaseType, Derivation, Storage, TypeNameId};
use querk_syntax::{NodeId, sym};

use crate::check::cpp::{Checker, Decl, LookupSite};
use crate::heads::Param;
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::types::{QualType, Type};

#[derive(Clone)]
pub(crate) struct Head<'db> {
    pub(crate) decl: Decl<'db>,
    /// That of `decl`, with the template arguments bound.
    pub(crate) site: LookupSite<'db>,
    pub(crate) path: Qualified,
    pub(crate) params: Vec<Param>,
    /// None if the body decides it.
    pub(crate) result: Option<QualType>,
    /// What `this` points to.
    pub(crate) object: Option<QualType>,
}

impl<'db> Head<'db> {
    /// The site of its body.
    pub(crate) fn inside(&self) -> LookupSite<'db> {
        LookupSite { scope: self.path, ..self.site.clone() }
    }
}

/// `(void)` has no parameters.
pub(crate) fn without_void(
    ast: &ast::Ast,
    parameters: querk_syntax::List<TypeNameId>,
) -> &[TypeNameId] {
    match ast[parameters] {
        [only]
            if ast[only].specifiers.base == BaseType::Primitive(sym::VOID)
                && ast.declarator_of(only).derivations.is_empty() =>
        {
            &[]
        }
        _ => &ast[parameters],
    }
}

impl<'db> Decl<'db> {
    /// As they are written, and none for `(void)`.
    pub(crate) fn parameters(&self) -> &'db [TypeNameId] {
        match self.ast[self.declarator.derivations].last() {
            Some(&Derivation::Function { parameters, .. }) => without_void(self.ast, parameters),
            _ => &[],
        }
    }

    /// The `&` or `&&` after a member function's parameters.
    pub(super) fn object_reference(&self) -> Option<ast::Reference> {
        match self.ast[self.declarator.derivations].last() {
            Some(&Derivation::Function { reference, .. }) => reference,
            _ => None,
        }
    }

    /// `Box(T) -> Box<T>;`
    pub(crate) fn is_deduction_guide(&self) -> bool {
        self.specifiers.base == BaseType::Unwritten
            && self.declarator.result.is_some()
            && self.declarator.name != Some(sym::OPERATOR)
    }

    pub(crate) fn default_argument(&self, index: usize) -> Option<ast::ExprId> {
        self.ast.declarator_of(*self.parameters().get(index)?).initializer
    }

    pub(crate) fn takes(&self, count: usize) -> bool {
        let declared = self.fixed_count();
        count == declared
            || (count > declared && self.has_pack())
            || (count < declared && self.default_argument(count).is_some())
    }

    pub(crate) fn is_constructor(&self, db: &'db dyn Db) -> bool {
        self.site.scope.is_type(db) && self.declarator.name == Some(self.site.scope.name(db))
    }

    /// Whether it is called on an object.
    pub(crate) fn is_method(&self, db: &'db dyn Db) -> bool {
        self.site.scope.is_type(db)
            && !self.specifiers.is_friend
            && self.specifiers.storage != Some(Storage::Static)
    }
}

impl<'db> Checker<'db> {
    /// `given` has what was written or deduced of a template's arguments.
    pub(crate) fn head(
        &mut self,
        decl: &Decl<'db>,
        given: &[Option<TemplateArgument>],
        node: NodeId,
    ) -> Option<Rc<Head<'db>>> {
        let key = (std::ptr::from_ref(decl.declarator), decl.site.scope, given.to_vec());
        if let Some(known) = self.inquiry().heads.borrow().get(&key) {
            return Some(Rc::clone(known));
        }
        let mark = self.problems.len();
        let (site, arguments) = match decl.template {
            Some(parameters) => self
                .bind_arguments(&decl.site, parameters, given, node)
                .map(|(site, all)| (site, Some(all)))?,
            None => (decl.site.clone(), None),
        };
        let head = self.within(&site, node, |it| it.read_head(decl, arguments.as_deref()))?;
        self.bounded(head.path, node)?;
        let head = Rc::new(head);
        if !self.has_errors_since(mark) {
            self.inquiry().heads.borrow_mut().insert(key, Rc::clone(&head));
        }
        Some(head)
    }

    fn read_head(
        &mut self,
        decl: &Decl<'db>,
        arguments: Option<&[TemplateArgument]>,
    ) -> Option<Head<'db>> {
        let (name, node) = (decl.declarator.name?, decl.declarator.node);
        self.context_mut().node = node;
        let (&Derivation::Function { is_const, is_volatile, is_variadic, reference, .. }, _) =
            self.ast[decl.declarator.derivations].split_last()?
        else {
            return None;
        };
        if is_variadic {
            self.beyond("variadic functions", node);
        }
        let params = self.expanded_parameters(decl.parameters());
        let result = self.written_result(decl, &params);

        let scope = decl.site.scope;
        let object = decl.is_method(self.db).then(|| QualType {
            is_const,
            is_volatile,
            ..Type::class(self.db, scope).into()
        });
        let types =
            params.iter().map(|param| param.ty).chain(result.filter(|_| name == sym::OPERATOR));
        let types =
            types.map(|ty| QualType { is_const: false, is_volatile: false, ..ty.nominal(self.db) });
        let path = scope.child(
            self.db,
            name,
            Kind::Function { params: types.collect(), is_const, is_volatile, reference },
            arguments,
        );
        Some(Head {
            decl: decl.clone(),
            site: self.context().site.clone(),
            path,
            params,
            result,
            object,
        })
    }

    fn written_result(&mut self, decl: &Decl<'db>, params: &[Param]) -> Option<QualType> {
        let (specifiers, declarator, derivations) = self.result_syntax(decl);
        match specifiers.base {
            BaseType::Auto | BaseType::DecltypeAuto => None,
            BaseType::Unwritten => Some(Type::VOID.into()),
            _ => Some(self.scoped(|checker| {
                if decl.declarator.result.is_some() {
                    checker.enter_parameter_pack(decl, params.len());
                    for param in params {
                        checker.declare_parameter(param);
                    }
                }
                let base = checker.base_type(specifiers);
                checker.derive(base, declarator, derivations)
            })),
        }
    }

    /// Before the function's name, or after its parameters.
    pub(crate) fn result_syntax(
        &self,
        decl: &Decl<'db>,
    ) -> (&'db ast::Specifiers, &'db ast::Declarator, &'db [Derivation]) {
        let ast = decl.ast;
        match decl.declarator.result {
            Some(written) => {
                let declarator = ast.declarator_of(written);
                (&ast[written].specifiers, declarator, &ast[declarator.derivations])
            }
            None => {
                let derivations = &ast[decl.declarator.derivations];
                (
                    decl.specifiers,
                    decl.declarator,
                    &derivations[..derivations.len().saturating_sub(1)],
                )
            }
        }
    }
}
