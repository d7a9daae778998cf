//! Failed substitutions. A program can tell them from sound ones, so here the checker insists on
//! some rules of C++ that it lets pass elsewhere.

use querk_base::Code;
use querk_syntax::{Name, NodeId, ast, parse};

use crate::check::Operand;
use crate::check::cpp::Checker;
use crate::check::cpp::Class;
use crate::check::cpp::names::declarations::ScopeEntry;
use crate::qualified::Qualified;
use crate::queries::Problem;
use crate::tree::CompareOp;
use crate::types::{Scalar, Type};

impl<'db> Checker<'db> {
    /// Runs `work`, and turns the errors that it reports into a failed substitution.
    pub(crate) fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (mark, had_errors) = (self.problems.len(), self.body.has_errors);
        let was_substituting = self.inquiry().is_substituting.replace(true);
        let result = work(self).filter(|_| !self.has_errors_since(mark));
        self.inquiry().is_substituting.set(was_substituting);
        let hard: Vec<Problem> = self.problems.drain(mark..).filter(Problem::is_hard).collect();
        self.problems.extend(hard);
        self.body.has_errors = had_errors;
        result
    }

    /// Like [`Checker::quietly`], but even what querk lacks is passed over.
    pub(crate) fn if_readable<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let (mark, had_errors) = (self.problems.len(), self.body.has_errors);
        let result = work(self).filter(|_| !self.has_errors_since(mark));
        // Nothing more is worked out past a limit, so that must not pass unseen.
        let limit = self.problems.drain(mark..).find(|it| it.code == Code::LimitExceeded);
        let gave_up = self.gave_up();
        self.problems.extend(limit.filter(|_| gave_up));
        self.body.has_errors = had_errors;
        result
    }

    /// Whether a substitution is under way in a declaration, and not in the body of some function
    /// that it needs.
    fn is_strict(&self) -> bool {
        self.cpp.as_ref().is_some_and(|it| {
            it.inquiry.is_substituting.get() && !it.site.scope.is_function(self.db)
        })
    }

    pub(crate) fn fail_substitution(&mut self, node: NodeId) {
        if self.is_strict() {
            self.report(Code::TypeMismatch, "C++ does not allow this", node);
        }
    }

    /// An `enum class` has comparisons, and no other operator of the language.
    pub(crate) fn insist_on_arithmetic(&mut self, operands: [Type; 2], node: NodeId) {
        if self.is_strict() && operands.into_iter().any(|ty| self.is_scoped_enum(ty, node)) {
            self.fail_substitution(node);
        }
    }

    /// An `enum class` meets only its own type.
    pub(crate) fn insist_on_one_enum(&mut self, operands: [Type; 2], node: NodeId) {
        if operands[0] != operands[1] {
            self.insist_on_arithmetic(operands, node);
        }
    }

    /// `nullptr` has no order.
    pub(crate) fn insist_on_comparison(
        &mut self,
        op: CompareOp,
        operands: [Type; 2],
        node: NodeId,
    ) {
        self.insist_on_one_enum(operands, node);
        if !matches!(op, CompareOp::Eq | CompareOp::Ne)
            && self.is_strict()
            && operands.iter().any(|it| it.is_nullptr(self.db))
        {
            self.fail_substitution(node);
        }
    }

    /// An `enum class` is no condition, although a pointer to a member is.
    pub(crate) fn insist_on_truth(&mut self, ty: Type, node: NodeId) {
        if ty.is_enum() && ty.as_member_pointer(self.db).is_none() {
            self.insist_on_arithmetic([ty; 2], node);
        }
    }

    /// `static_cast` relates pointers only through `void` and through bases, and to no number but `bool`.
    pub(crate) fn insist_on_static_cast(&mut self, from: Type, to: Type, node: NodeId) {
        let is_allowed = match (from.as_pointer(self.db), to.as_pointer(self.db)) {
            (Some(_), None) => to.as_scalar().is_none() || to == Type::BOOL,
            (Some(one), Some(other)) => {
                let (one, other) =
                    (one.pointee.ty.nominal(self.db), other.pointee.ty.nominal(self.db));
                one == other
                    || [one, other].iter().any(|&it| it == Type::VOID || it == Type::NOTHING)
                    || self.is_strict() && self.common_base(one, other, node).is_some()
            }
            _ => true,
        };
        if !is_allowed {
            self.fail_substitution(node);
        }
    }

    /// Braces take a variable only if `to` holds all the values of its type.
    pub(crate) fn insist_on_no_narrowing(&mut self, value: ast::ExprId, to: Type) {
        let operand = self.is_strict().then(|| self.operand_with_own_type(value)).flatten();
        let source = operand.map(|it| self.source(it));
        let Some((from, to)) = source.and_then(|it| it.ty.ty.as_scalar().zip(to.as_scalar()))
        else {
            return;
        };
        let is_constant =
            matches!(operand, Some(Operand::Value(it)) if self.constant_bits(it).is_some());
        let fits = match (from.is_float(), to.is_float()) {
            (true, false) => false,
            _ if is_constant || source.is_some_and(|it| it.ty.is_const) || from == to => true,
            (false, true) => false,
            _ => {
                from == Scalar::Bool
                    || to.size() > from.size() && (to.is_signed() || !from.is_signed())
            }
        };
        if !fits {
            self.fail_substitution(self.ast[value].node);
        }
    }

    /// For the member function or the constructor that a call has chosen.
    pub(crate) fn insist_on_access_to(
        &mut self,
        decl: &crate::check::cpp::Decl<'db>,
        node: NodeId,
    ) {
        let path = decl.site.scope;
        let class =
            (self.is_strict() && path.is_type(self.db)).then(|| self.class(path, node)).flatten();
        let Some(class) = class else { return };
        let is_hidden = self
            .hidden_members(class)
            .iter()
            .flat_map(ScopeEntry::decls)
            .any(|it| std::ptr::eq(it.declarator, decl.declarator));
        if is_hidden && !self.is_inside(path, node) {
            self.fail_substitution(node);
        }
    }

    /// A class that has friends is taken to allow any access.
    fn hidden_members(&self, class: Class<'db>) -> Vec<ScopeEntry<'db>> {
        let (ast, traits) = (parse(self.db, class.site.item), class.tagged.traits);
        let hidden = ast[traits.hidden].iter().filter(|_| !traits.has_friends);
        hidden.map(|&it| ScopeEntry::new(class.site.clone(), ast, it)).collect()
    }

    /// Whether this code is in the class, or in one that is derived from it.
    fn is_inside(&mut self, class: Qualified, node: NodeId) -> bool {
        let mut around =
            self.context().site.scope.outwards(self.db).filter(|it| it.is_type(self.db));
        around.any(|it| self.lineage(it, node).contains(&class))
    }

    pub(crate) fn insist_on_access(&mut self, path: Qualified, name: Name, node: NodeId) {
        let class = self.is_strict().then(|| self.class(path, node)).flatten();
        let Some(class) = class else { return };
        let hidden: usize =
            self.hidden_members(class).iter().map(|entry| entry.decls_named(name).count()).sum();
        let all: usize = class.decls_named(name).count();
        if hidden > 0 && hidden == all && !self.is_inside(path, node) {
            self.fail_substitution(node);
        }
    }
}
