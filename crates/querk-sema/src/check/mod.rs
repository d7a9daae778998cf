//! The type checker, which turns one item's syntax tree into its typed form in a single pass.
//!
//! Whatever is broken gets [`Type::ERROR`], and no rule complains about that type, so one mistake
//! gives one diagnostic.

mod assignment;
mod attributes;
mod calls;
mod cl2;
mod clang_builtins;
mod constants;
mod conversions;
pub(crate) mod cpp;
mod declarators;
mod expressions;
mod functions;
mod initializers;
mod literals;
mod names;
mod notes;
mod operators;
mod overloads;
mod places;
mod records;
mod statements;
mod variables;
mod vectors;

use std::sync::Arc;

use querk_base::{Code, Db, LanguageOptions, Severity};
use querk_syntax::ast::{self, AddressSpace, Ast};
use querk_syntax::{
    Item, ItemKey, Name, NodeId, Pragmas, Visible, language_after_preprocessing, parse, sym,
    visible,
};
use rustc_hash::FxHashMap;

pub use self::cl2::MEMORY_CONSTANTS;
use self::names::BlockScopes;
use self::notes::Notes;
pub(crate) use self::notes::facts;
pub(crate) use self::records::find_field;
use self::statements::Surroundings;
use crate::entities::Declarations;
use crate::heads::Signature;
use crate::queries::{Problem, Typed};
use crate::statics::{Static, StaticKey};
use crate::tree::{Body, Callee, CalleeId, Expr, ExprId, ExprKind, Local, LocalId, PlaceId, Stmt};
use crate::types::{QualType, RecordId, Scalar, Type};

/// Keeps every offset and stride within 32 bits, signed or not.
const MAX_OBJECT_SIZE: u64 = i32::MAX as u64;
/// A static's bytes are held in memory, and no device has room for any other variable this large.
const MAX_VARIABLE_SIZE: u64 = 1 << 28;

pub(crate) fn item<'db>(db: &'db dyn Db, item: Item<'db>) -> Typed {
    let mut checker = Checker::new(db, item);
    checker.body.exprs = la_arena::Arena::with_capacity(checker.ast.exprs.len());
    checker.body.places = la_arena::Arena::with_capacity(checker.ast.exprs.len() / 2);
    checker.root(true);

    let Checker { ast, mut body, exported, statics, mut problems, .. } = checker;
    if ast.errors.last().is_some_and(|error| error.code == Code::LimitExceeded) {
        // The parser stopped in the middle of something.
        problems.clear();
    }
    problems.splice(0..0, ast.errors.iter().map(Problem::from));
    problems.sort_by_key(|problem| *problem.node.tokens().start());
    problems.dedup();
    body.has_errors |= problems.iter().any(|problem| problem.code.severity() == Severity::Error);
    if body.has_errors || item.key(db).kind == querk_syntax::ItemKind::Function {
        body.exprs.shrink_to_fit();
        body.places.shrink_to_fit();
    } else {
        // The expressions of a table have served their purpose once it is bytes.
        body = Body::new(body.item);
    }
    Typed { declarations: Arc::new(exported), body, statics, problems }
}

/// What a function's item declares, without a look at its body. [`item`] reports the errors.
pub(crate) fn function_head<'db>(db: &'db dyn Db, item: Item<'db>) -> Declarations {
    let mut checker = Checker::new(db, item);
    checker.root(false);
    checker.exported
}

/// What an expression stands for, before it is known whether its value or its object is wanted.
#[derive(Clone, Copy)]
enum Operand {
    Value(ExprId),
    Place(PlaceId),
}

struct Checker<'db> {
    db: &'db dyn Db,
    item: Item<'db>,
    ast: &'db Ast,
    visible: &'db Visible<'db>,
    options: &'db LanguageOptions,
    pragmas: Pragmas,

    body: Body,
    exported: Declarations,
    statics: Vec<Arc<Static>>,
    problems: Vec<Problem>,

    names: BlockScopes,
    flow: Surroundings,
    /// The statements of every list that is being built, innermost last.
    statements: Vec<Stmt>,
    /// The functions that this item declares, at any scope.
    prototypes: Vec<Signature>,
    /// For a function that is not overloaded, by its name.
    plain_callees: FxHashMap<Name, CalleeId>,
    builtin_callees: FxHashMap<*const Callee, CalleeId>,
    static_counts: FxHashMap<&'db str, u32>,
    /// The structs whose members are being checked, innermost last.
    open_records: Vec<RecordId>,
    /// The type that the `CastArguments` about to be checked make a vector of.
    vector_literal: Option<(ast::ExprId, Type)>,
    /// A compound literal is static here.
    in_static_initializer: bool,
    /// How many operators of unfinished chains will stand above the current expression.
    chain_depth: usize,
    /// Only in a run for an editor.
    notes: Option<Box<Notes>>,
    /// Only for C++.
    cpp: Option<Box<cpp::CppState<'db>>>,
}

impl<'db> Checker<'db> {
    fn new(db: &'db dyn Db, item: Item<'db>) -> Self {
        let pragmas = item.pragmas(db);
        Checker {
            db,
            item,
            ast: parse(db, item),
            visible: visible(db, item),
            options: language_after_preprocessing(db, item.unit(db)),
            pragmas,
            body: Body { fp_contract: pragmas.fp_contract, ..Body::new(item.key(db)) },
            exported: Declarations::default(),
            statics: Vec::new(),
            problems: Vec::new(),
            names: BlockScopes::default(),
            flow: Surroundings::default(),
            statements: Vec::new(),
            prototypes: Vec::new(),
            plain_callees: FxHashMap::default(),
            builtin_callees: FxHashMap::default(),
            static_counts: FxHashMap::default(),
            open_records: Vec::new(),
            vector_literal: None,
            in_static_initializer: false,
            chain_depth: 0,
            notes: None,
            cpp: None,
        }
    }

    fn root(&mut self, with_body: bool) {
        let Some(root) = self.ast.root else { return };
        match self.ast[root].kind {
            ast::StmtKind::Function { head, body } => {
                self.function_definition(head, with_body.then_some(body));
            }
            _ => self.statement(root),
        }
    }

    #[cold]
    fn report(&mut self, code: Code, message: impl Into<String>, node: NodeId) {
        self.problems.push(Problem::new(code, message.into(), node));
    }

    /// A type for a message, as the item's language spells it.
    fn show(&self, ty: impl Into<QualType>) -> String {
        ty.into().display_in(self.db, self.is_cpp()).to_string()
    }

    #[cold]
    fn report_conflict(
        &mut self,
        message: String,
        node: NodeId,
        earlier: Option<(ItemKey, NodeId)>,
    ) {
        let related = earlier.map(|(item, node)| (item, node, "the earlier one is here"));
        self.problems.push(Problem { related, ..Problem::new(Code::Redefinition, message, node) });
    }

    /// Gives the problems that `check` reports an [anchor](Problem::anchor).
    #[inline]
    fn anchored<T>(
        &mut self,
        anchor: impl FnOnce(&Self) -> NodeId,
        check: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let earlier = self.problems.len();
        let result = check(self);
        if self.problems.len() > earlier {
            let anchor = Some(anchor(self));
            self.problems[earlier..].iter_mut().for_each(|problem| problem.anchor = anchor);
        }
        result
    }

    /// The operator or keyword that comes before an operand and its parentheses.
    fn token_before(&self, operand: ast::ExprId) -> NodeId {
        let before = &self.item.tokens(self.db)[..*self.ast[operand].node.tokens().start()];
        NodeId::token(before.iter().rposition(|&token| token != sym::L_PAREN).unwrap_or(0))
    }

    /// Reports an error, and returns the hole that takes the expression's place.
    #[cold]
    fn fail(&mut self, code: Code, message: impl Into<String>, node: NodeId) -> ExprId {
        self.report(code, message, node);
        self.missing(node)
    }

    #[cold]
    fn missing(&mut self, node: NodeId) -> ExprId {
        self.body.has_errors = true;
        self.add(ExprKind::Missing, Type::ERROR, node)
    }

    #[inline]
    fn add(&mut self, kind: ExprKind, ty: Type, node: NodeId) -> ExprId {
        self.body.exprs.alloc(Expr { kind, ty, node })
    }

    fn constant(&mut self, bits: u64, ty: Type, node: NodeId) -> ExprId {
        self.add(ExprKind::Constant(bits), ty, node)
    }

    /// Reuses the node of an operand that has been folded away.
    fn replace(&mut self, id: ExprId, bits: u64, ty: Type, node: NodeId) -> ExprId {
        self.body.exprs[id] = Expr { kind: ExprKind::Constant(bits), ty, node };
        id
    }

    #[inline]
    fn type_of(&self, expr: ExprId) -> Type {
        self.body[expr].ty
    }

    fn operand_type(&self, operand: Operand) -> Type {
        match operand {
            Operand::Value(expr) => self.type_of(expr),
            Operand::Place(place) => self.body[place].ty,
        }
    }

    #[inline]
    fn constant_bits(&self, expr: ExprId) -> Option<u64> {
        match self.body[expr].kind {
            ExprKind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// Reports it if a variable cannot be this large.
    fn fits_variable(&mut self, ty: Type, node: NodeId) -> bool {
        let fits = ty.size(self.db) <= MAX_VARIABLE_SIZE;
        if !fits {
            self.report(Code::LimitExceeded, "this variable is larger than 256 MiB", node);
        }
        fits
    }

    fn add_local(&mut self, name: Option<Name>, ty: QualType, node: NodeId) -> LocalId {
        self.fits_variable(ty.ty, node);
        self.body.has_errors |= ty.ty.is_error();
        self.body.locals.alloc(Local {
            name,
            ty: ty.ty,
            space: ty.space.unwrap_or(AddressSpace::Private),
            align: ty.align(self.db),
            is_volatile: ty.is_volatile,
            is_restrict: ty.is_restrict,
            is_address_taken: false,
            may_be_unused: false,
            home: crate::tree::Home::Own,
            node,
        })
    }

    fn nested_static_key(&mut self, name: &'db str) -> StaticKey {
        let count = self.static_counts.entry(name).or_default();
        *count += 1;
        match &self.cpp {
            Some(context) => {
                StaticKey::nested(self.db, context.owner.text(self.db), name, *count - 1)
            }
            None => StaticKey::nested(self.db, &self.body.item.text(self.db), name, *count - 1),
        }
    }

    /// `ptrdiff_t`
    fn index_scalar(&self) -> Scalar {
        if self.options.pointer_bits == 64 { Scalar::Long } else { Scalar::Int }
    }

    /// What a comparison of scalars gives.
    fn truth_type(&self) -> Type {
        if self.is_cpp() { Type::BOOL } else { Type::INT }
    }

    /// `size_t`
    fn size_type(&self) -> Type {
        Type::scalar(self.index_scalar().unsigned())
    }

    fn pointer_to(&self, pointee: QualType) -> Type {
        Type::pointer(self.db, pointee, self.options.pointer_bits)
    }

    /// Scalar `half` is only a storage format until its extension is enabled.
    #[inline]
    fn check_half(&mut self, ty: Type, node: NodeId) {
        if ty == Type::scalar(Scalar::Half) && !self.pragmas.fp16 && !self.is_cpp() {
            let message = match self.options.fp16 {
                true => {
                    "values of type `half` need `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`"
                }
                false => {
                    "the target has no values of type `half`; use `vload_half` and `vstore_half`"
                }
            };
            self.report(Code::InvalidType, message, node);
            self.pragmas.fp16 = true;
        }
    }
}
