//! Deduces the arguments of a class template from an initialiser, as in `std::pair p(1, 2.0f)`.

use querk_base::Code;
use querk_syntax::NodeId;
use querk_syntax::ast::{self, BaseType, Reference, Specifiers};

use super::deduction::Deduction;
use crate::check::Checker;
use crate::check::cpp::Decl;
use crate::check::cpp::calls::overloads::{CallRequest, Viable};
use crate::check::cpp::calls::resolution::Given;
use crate::check::cpp::classes::definition::class_of;
use crate::check::cpp::names::declarations;
use crate::check::cpp::names::lookup::Found;
use crate::qualified::{Qualified, TemplateArgument};
use crate::types::Type;

/// A deduction guide or a constructor that suits the arguments, with the class that it would give.
struct Candidate<'db> {
    viable: Viable<'db>,
    class: Type,

    is_guide: bool,
}

impl<'db> Checker<'db> {
    /// The class template that the specifiers name without any arguments.
    pub(crate) fn bare_template(&mut self, specifiers: &Specifiers) -> Option<Qualified> {
        let BaseType::Path(path) = specifiers.base else { return None };
        let last = self.ast[path].last().filter(|it| it.arguments.is_none())?;
        let is_template =
            |it: &querk_syntax::Declarer<'_>| it.kind == querk_syntax::NameKind::TypeTemplate;
        self.visible.bindings(last.name).iter().any(is_template).then_some(())?;
        match self.if_readable(|it| it.find_last(&it.ast[path]).ok())? {
            Found::ClassTemplate(template) => Some(template),
            _ => None,
        }
    }

    /// The complete class. The initialiser is checked once for this, and again for its value.
    pub(crate) fn class_for_initializer(
        &mut self,
        template: Qualified,
        initializer: Option<ast::ExprId>,
        node: NodeId,
    ) -> Type {
        let (givens, is_direct) = match initializer.map(|it| (it, self.ast[it].kind)) {
            Some((_, ast::ExprKind::Arguments(list) | ast::ExprKind::InitializerList(list))) => {
                (self.givens(&self.ast[list]), true)
            }
            Some((value, _)) => (vec![self.given(value)], false),
            None => (Vec::new(), true),
        };
        self.deduce_class(template, &givens, is_direct, node)
    }

    pub(crate) fn deduce_class(
        &mut self,
        template: Qualified,
        givens: &[Given],
        is_direct: bool,
        node: NodeId,
    ) -> Type {
        let sources = self.sources(givens);
        if sources.iter().flatten().any(|it| it.ty.ty.is_error()) {
            return Type::ERROR;
        }
        // An instance of the template is copied, and not wrapped.
        if let [Some(only)] = sources[..]
            && class_of(self.db, only.ty.ty)
                .is_some_and(|it| it.with_arguments(self.db, None) == template)
        {
            return self.complete(only.ty.ty);
        }
        let request = CallRequest { givens, ..CallRequest::new(&sources, node) };
        let candidates = self.deduction_candidates(template, request, is_direct);
        let best = candidates.iter().find(|&one| {
            candidates
                .iter()
                .all(|other| other.class == one.class || self.outranks(one, other, request))
        });
        let class = match best {
            Some(best) => Some(best.class),
            None if givens.is_empty() => self
                .quietly(|it| it.class_instance(template, &[], node))
                .map(|it| Type::class(self.db, it)),
            None => None,
        };
        class.map(|it| self.complete(it)).unwrap_or_else(|| {
            let problem = if candidates.is_empty() {
                "nothing says"
            } else {
                "several constructors or guides differ on"
            };
            let message =
                format!("{problem} what the arguments of `{}` are here", template.display(self.db));
            self.report(Code::InvalidType, message, node);
            Type::ERROR
        })
    }

    fn outranks(
        &mut self,
        one: &Candidate<'db>,
        other: &Candidate<'db>,
        request: CallRequest<'_>,
    ) -> bool {
        match (one.is_guide, other.is_guide) {
            _ if let Some(is_better) =
                self.suits_better(&one.viable, &other.viable, request.node) =>
            {
                is_better
            }
            (true, true) => self.is_better(&one.viable, &other.viable, request),
            (is_guide, _) => is_guide,
        }
    }

    fn deduction_candidates(
        &mut self,
        template: Qualified,
        request: CallRequest<'_>,
        is_direct: bool,
    ) -> Vec<Candidate<'db>> {
        let (scope, name, node) = (template.parent(self.db), template.name(self.db), request.node);
        let is_usable = |decl: &Decl<'db>| {
            decl.takes(request.sources.len()) && (is_direct || !decl.specifiers.is_explicit)
        };
        let mut candidates = Vec::new();
        for guide in self
            .all_decls(scope, name, node)
            .iter()
            .filter(|it| it.is_deduction_guide() && is_usable(it))
        {
            let Some(viable) = self.viable(guide, request) else { continue };
            candidates.extend(viable.head.result.map(|it| Candidate {
                viable,
                class: it.ty,
                is_guide: true,
            }));
        }
        let entries = self.type_entries(scope, name, node);
        let primary = entries.iter().rfind(|(_, it)| it.arguments.is_none());
        let Some((entry, ast::Tagged { body: Some(ast::TagBody::Members(members)), .. })) = primary
        else {
            return candidates;
        };
        let outer = entry.template().unwrap_or_default();
        for &member in &entry.ast[*members] {
            let member = declarations::ScopeEntry::new(entry.site.clone(), entry.ast, member);
            for constructor in
                member.decls_named(name).filter(|it| it.is_function() && is_usable(it))
            {
                candidates
                    .extend(self.quietly(|it| it.as_guide(template, outer, &constructor, request)));
            }
        }
        candidates
    }

    /// Deduces the class's parameters, which are `outer`, from a constructor of the primary template.
    fn as_guide(
        &mut self,
        template: Qualified,
        outer: &'db [ast::TemplateParameter],
        constructor: &Decl<'db>,
        request: CallRequest<'_>,
    ) -> Option<Candidate<'db>> {
        let (parameters, node) =
            ([outer, constructor.template.unwrap_or_default()].concat(), request.node);
        let mut deduction = Deduction::new(&parameters, &[], false);
        self.within(&constructor.site, node, |it| {
            it.deduce_from_call(&mut deduction, constructor.parameters(), request.sources)
                .then_some(())
        })?;
        // A pack would be taken for empty where nothing has been deduced for it.
        let deduced = &deduction.values[..outer.len()];
        outer
            .iter()
            .zip(deduced)
            .all(|(it, value)| !it.is_pack || value.is_some() || request.sources.is_empty())
            .then_some(())?;
        let (_, arguments) = self.bind_arguments(&constructor.site, outer, deduced, node)?;
        // `T &&` forwards only if `T` is the constructor's own parameter.
        let is_forwarded = |it: &TemplateArgument| matches!(it, TemplateArgument::Type(ty) if ty.reference == Some(Reference::Lvalue));
        if TemplateArgument::flattened(self.db, &arguments).iter().any(is_forwarded) {
            return None;
        }
        let path = self.bounded(template.with_arguments(self.db, Some(&arguments)), node)?;
        let class = self.class(path, node)?;
        let decls: Vec<_> = class.decls_named(path.name(self.db)).collect();
        let Some(own) = decls.iter().find(|it| std::ptr::eq(it.declarator, constructor.declarator))
        else {
            self.beyond("the deduction of arguments for which a class is specialised", node);
            return None;
        };
        Some(Candidate {
            viable: self.viable(own, request)?,
            class: Type::class(self.db, path),
            is_guide: false,
        })
    }
}
