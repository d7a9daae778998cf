//! Whether the type of an expression depends on a template's parameters.
//!
//! Only such a call can reach a function that is declared after the template. An instance knows
//! nothing but concrete types, so the answer is read off the syntax, by the rules of
//! [temp.dep.type] and [temp.dep.expr] in the C++ standard.

use querk_syntax::ast::{self, BaseType, Declarator, Derivation, Specifiers, StmtKind};
use querk_syntax::{ItemKey, Name, NodeId, sym};
use rustc_hash::FxHashSet;

use crate::check::cpp::Found;
use crate::check::cpp::{Checker, Frame};
use crate::qualified::{Qualified, TemplateArgument};

/// What about a name may depend on a parameter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Aspect {
    /// As in an operand: `f(n)`.
    Type,
    /// As in the spelling of a type: `Array<n>`.
    TypeOrValue,
}

/// The declarators that have been asked about. None of them has shown a dependence so far.
type Seen = FxHashSet<(ItemKey, NodeId, Aspect)>;

impl<'db> Checker<'db> {
    /// For the call or the operator at `node`. In a template, one that is only implied is taken to
    /// be dependent.
    pub(crate) fn is_dependent_call(&mut self, node: NodeId) -> bool {
        if !self.context().site.is_in_template() {
            return false;
        }
        // A long run of tokens is recorded as its first, so several expressions may have this node.
        let mut written = self.ast.exprs.iter().filter(|(_, it)| it.node == node).peekable();
        let seen = &mut Seen::default();
        written.peek().is_none() || written.any(|(id, _)| self.has_dependent_type(id, seen))
    }

    fn has_dependent_type(&mut self, id: ast::ExprId, seen: &mut Seen) -> bool {
        use ast::ExprKind as Syntax;
        let ast = self.ast;
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            let ast::Expr { kind, node } = ast[id];
            let mut is_dependent = false;
            match kind {
                Syntax::Number(_)
                | Syntax::Char(_)
                | Syntax::Bool(_)
                | Syntax::String(_)
                | Syntax::Null
                | Syntax::MeasureType(..)
                | Syntax::MeasureExpr(..)
                | Syntax::OffsetOf { .. } => {}
                Syntax::Name(name) => {
                    is_dependent = self.is_dependent_name(name, node, Aspect::Type, seen);
                }
                Syntax::Member { base, name, .. } if ast[base].kind == Syntax::This => {
                    is_dependent = self.is_dependent_member_of_this(name, node, seen);
                }
                Syntax::Cast { ty, .. }
                | Syntax::Construct { ty, .. }
                | Syntax::CompoundLiteral { ty, .. }
                | Syntax::AsType { ty, .. } => is_dependent = self.is_dependent_type(ty, seen),
                Syntax::Call { callee, arguments } => {
                    pending.push(callee);
                    if !self.names_a_type(callee) {
                        pending.extend(&ast[arguments]);
                    }
                }
                Syntax::Unary(_, operand)
                | Syntax::Step { operand, .. }
                | Syntax::Member { base: operand, .. } => pending.push(operand),
                Syntax::Binary(_, left, right)
                | Syntax::Assign(_, left, right)
                | Syntax::Index { base: left, index: right } => pending.extend([left, right]),
                Syntax::Conditional { condition, then, otherwise } => {
                    pending.extend([condition, otherwise].into_iter().chain(then));
                }
                Syntax::Comma(list)
                | Syntax::CastArguments(list)
                | Syntax::Arguments(list)
                | Syntax::InitializerList(list) => pending.extend(&ast[list]),
                _ => is_dependent = self.mentions_dependent(node, seen),
            }
            if is_dependent {
                return true;
            }
        }
        false
    }

    fn names_a_type(&mut self, id: ast::ExprId) -> bool {
        let Some(path) = &self.as_path(id) else { return false };
        matches!(self.quietly(|it| it.try_resolve(path).ok()), Some(Found::Type(_)))
    }

    fn mentions_dependent(&mut self, node: NodeId, seen: &mut Seen) -> bool {
        let tokens = self.item.tokens(self.db);
        node.tokens().any(|at| {
            let before = at.checked_sub(1).map(|before| tokens[before]);
            let is_member = matches!(before, Some(sym::DOT | sym::ARROW | sym::COLON_COLON));
            match tokens.get(at) {
                Some(&name) if name.text(self.db) == "this" => true,
                Some(&name) if name.is_identifier() && !is_member => {
                    self.is_dependent_name(name, NodeId::token(at), Aspect::TypeOrValue, seen)
                }
                _ => false,
            }
        })
    }

    fn is_dependent_name(
        &mut self,
        name: Name,
        node: NodeId,
        aspect: Aspect,
        seen: &mut Seen,
    ) -> bool {
        if let Some((_, declared)) = self.lookup_declared(name).and_then(|it| it.site) {
            // A later local hides what the name meant at `node`, so nothing is known of that.
            let is_hidden = declared.tokens().start() > node.tokens().start();
            return is_hidden || self.is_dependent_local(declared, aspect, seen);
        }
        let site = self.context().site.clone();
        let answer = site.frames().find_map(|frame| match *frame {
            Frame::Argument(own, argument) if own == name => Some(match (argument, aspect) {
                (TemplateArgument::Value(..), Aspect::Type) => {
                    self.is_dependent_parameter(name, seen)
                }
                _ => true,
            }),
            Frame::Class(class) => self.is_dependent_member(class, name, node, aspect, seen),
            _ => None,
        });
        answer.unwrap_or(false)
    }

    /// A local class or enum has no declarator, and is another type in each instance.
    fn is_dependent_local(&mut self, declared: NodeId, aspect: Aspect, seen: &mut Seen) -> bool {
        let ast = self.ast;
        let found = ast.declarations.values().find_map(|declaration| {
            let declarator = ast[declaration.declarators].iter().find(|it| it.node == declared)?;
            Some((&declaration.specifiers, declarator))
        });
        found.is_none_or(|(specifiers, declarator)| {
            self.is_dependent_declarator(specifiers, declarator, aspect, seen)
        })
    }

    /// Whether a template's parameter for a value has a dependent type, as in `<class T, T n>`.
    fn is_dependent_parameter(&mut self, name: Name, seen: &mut Seen) -> bool {
        let ast = self.ast;
        let parameters = ast.stmts.values().flat_map(|statement| match statement.kind {
            StmtKind::Template { parameters, .. } => &ast[parameters],
            _ => &[],
        });
        let mut types = parameters.filter(|it| it.name == name).filter_map(|it| it.ty());
        types.any(|ty| self.is_dependent_type(ty, seen))
    }

    /// A member that the class does not declare itself may come from a dependent base.
    fn is_dependent_member_of_this(&mut self, name: Name, node: NodeId, seen: &mut Seen) -> bool {
        let class = self.context().site.scope.outwards(self.db).find(|it| it.is_type(self.db));
        let Some(class) = class.filter(|&it| self.is_templated_class(it, node)) else {
            return false;
        };
        self.is_dependent_member(class, name, node, Aspect::Type, seen).unwrap_or(true)
    }

    fn is_templated_class(&mut self, class: Qualified, node: NodeId) -> bool {
        self.class(class, node).is_some_and(|it| it.site.is_in_template())
    }

    /// None if the class itself does not declare the name.
    fn is_dependent_member(
        &mut self,
        path: Qualified,
        name: Name,
        node: NodeId,
        aspect: Aspect,
        seen: &mut Seen,
    ) -> Option<bool> {
        let class = self.class(path, node)?;
        let is_templated = class.site.is_in_template();
        if name == path.name(self.db) {
            return Some(is_templated);
        }
        let member = class.members().find(|it| {
            self.declared_by(it, name, super::lookup::Wanted::Anything, node).is_some()
        })?;
        match member.decls_named(name).next() {
            Some(decl) if is_templated && !decl.is_function() => {
                self.within(&decl.site, node, |it| {
                    Some(it.is_dependent_declarator(decl.specifiers, decl.declarator, aspect, seen))
                })
            }
            _ => Some(is_templated),
        }
    }

    fn is_dependent_type(&mut self, id: ast::TypeNameId, seen: &mut Seen) -> bool {
        let ast = self.ast;
        let (specifiers, declarator) = (&ast[id].specifiers, ast.declarator_of(id));
        self.is_dependent_declarator(specifiers, declarator, Aspect::Type, seen)
    }

    fn is_dependent_declarator(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        aspect: Aspect,
        seen: &mut Seen,
    ) -> bool {
        let ast = self.ast;
        if !seen.insert((self.item.key(self.db), declarator.node, aspect)) {
            return false;
        }
        let initializer = declarator.initializer.or_else(|| self.range_of(declarator));
        let is_base_dependent = match specifiers.base {
            BaseType::Auto => initializer.is_none_or(|it| self.has_dependent_type(it, seen)),
            BaseType::Decltype(operand) => self.has_dependent_type(operand, seen),
            BaseType::Tagged(id) if ast[id].body.is_some() => true,
            _ => self.mentions_dependent(specifiers.node, seen),
        };
        let bounds = ast[declarator.derivations].iter().filter_map(|derivation| match derivation {
            Derivation::Array(bound, _) => *bound,
            _ => None,
        });
        let is_constant = specifiers.is_constexpr || specifiers.qualifiers.is_const;
        let value = initializer.filter(|_| is_constant && aspect == Aspect::TypeOrValue);
        is_base_dependent
            || bounds.chain(value).any(|it| self.mentions_dependent(ast[it].node, seen))
    }

    /// What the loop goes over, if this is the variable of a range-based `for`.
    fn range_of(&self, declarator: &Declarator) -> Option<ast::ExprId> {
        let ast = self.ast;
        ast.stmts.values().find_map(|statement| match statement.kind {
            StmtKind::RangeFor { variable, range, .. } => {
                (ast.declarator_of(variable).node == declarator.node).then_some(range)
            }
            _ => None,
        })
    }
}
