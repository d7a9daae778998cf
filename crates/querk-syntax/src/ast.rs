//! The syntax tree of one item. Where the source is broken it has a `Missing` node.
//!
//! Chains that real code makes long are flat lists (`else if`, commas, labels), except binary
//! operators: walk a left operand with a loop. All other depth is bounded by the parser.

use la_arena::{Arena, Idx};
use querk_base::Code;

use crate::item::NodeId;
use crate::list::{List, Pool};
use crate::name::{Name, sym};

pub type ExprId = Idx<Expr>;
pub type StmtId = Idx<Stmt>;
pub type DeclarationId = Idx<Declaration>;
/// A parameter or type name: a declaration with exactly one declarator.
pub type TypeNameId = Idx<Declaration>;
/// A name in C++, such as `a::b<int>::c`. After a leading `::` the first name is empty.
pub type Path = List<Segment>;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Ast {
    /// The declaration, assertion or function definition that the item is.
    pub root: Option<StmtId>,
    pub errors: Vec<SyntaxError>,
    pub exprs: Arena<Expr>,
    pub stmts: Arena<Stmt>,
    pub declarations: Arena<Declaration>,
    pub(crate) tagged: Arena<Tagged>,
    pub(crate) lambdas: Arena<Lambda>,
    pub(crate) folds: Arena<Fold>,
    pub(crate) expr_lists: Pool<ExprId>,
    pub(crate) stmt_lists: Pool<StmtId>,
    pub(crate) parameters: Pool<TypeNameId>,
    pub(crate) declarators: Pool<Declarator>,
    pub(crate) derivations: Pool<Derivation>,
    pub(crate) attributes: Pool<Attribute>,
    pub(crate) enumerators: Pool<Enumerator>,
    pub(crate) designators: Pool<Designator>,
    pub(crate) associations: Pool<Association>,
    pub(crate) arms: Pool<IfArm>,
    pub(crate) names: Pool<Name>,
    pub(crate) segments: Pool<Segment>,
    pub(crate) template_parameters: Pool<TemplateParameter>,
}

crate::index_by!(Ast {
    exprs: ExprId => Expr,
    stmts: StmtId => Stmt,
    declarations: DeclarationId => Declaration,
    tagged: Idx<Tagged> => Tagged,
    lambdas: Idx<Lambda> => Lambda,
    folds: Idx<Fold> => Fold,
    expr_lists: List<ExprId> => [ExprId],
    stmt_lists: List<StmtId> => [StmtId],
    parameters: List<TypeNameId> => [TypeNameId],
    declarators: List<Declarator> => [Declarator],
    derivations: List<Derivation> => [Derivation],
    attributes: List<Attribute> => [Attribute],
    enumerators: List<Enumerator> => [Enumerator],
    designators: List<Designator> => [Designator],
    associations: List<Association> => [Association],
    arms: List<IfArm> => [IfArm],
    names: List<Name> => [Name],
    segments: Path => [Segment],
    template_parameters: List<TemplateParameter> => [TemplateParameter],
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub code: Code,
    pub message: String,
    pub node: NodeId,
    pub kind: SyntaxErrorKind,
}

/// Tells apart the errors that change which later ones are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxErrorKind {
    /// A `{` is never closed. All that follows it is still read correctly.
    UnclosedBlock,
    /// The source uses a part of C++ that only clang reads.
    BeyondNative,
    Other,
}

/// The message for a part of C++ that only clang reads. `what` is plural.
pub fn beyond_native(what: &str) -> String {
    format!("querk's own front end lacks {what}; use `--frontend clang`")
}

impl Ast {
    pub fn declarator_of(&self, type_name: TypeNameId) -> &Declarator {
        &self[self[type_name].declarators][0]
    }

    /// For an index that may be from an earlier version of the item.
    pub fn tagged_at(&self, id: Idx<Tagged>) -> Option<&Tagged> {
        (id.into_raw().into_u32() < self.tagged.len() as u32).then(|| &self.tagged[id])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expr {
    pub kind: ExprKind,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExprKind {
    Missing,
    Name(Name),
    Number(Name),
    Char(Name),
    Bool(bool),
    /// Adjacent string literals.
    String(List<Name>),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    Assign(Option<BinaryOp>, ExprId, ExprId),
    /// `++` (with `Add`) or `--` (with `Sub`).
    Step {
        op: BinaryOp,
        is_postfix: bool,
        operand: ExprId,
    },
    Conditional {
        condition: ExprId,
        then: Option<ExprId>,
        otherwise: ExprId,
    },
    Comma(List<ExprId>),
    Call {
        callee: ExprId,
        arguments: List<ExprId>,
    },
    Index {
        base: ExprId,
        index: ExprId,
    },
    /// The name is empty if the source lacks it, as it does when an editor asks for the members.
    Member {
        base: ExprId,
        name: Name,
        is_arrow: bool,
    },
    Cast {
        ty: TypeNameId,
        operand: ExprId,
    },
    /// The parentheses straight after a cast: a vector's components if the cast is to a vector,
    /// and otherwise a comma expression. Postfix operators may stand between it and its `Cast`.
    CastArguments(List<ExprId>),
    CompoundLiteral {
        ty: TypeNameId,
        initializer: ExprId,
    },
    /// `({ ... })`
    Statements(List<StmtId>),
    MeasureType(Measure, TypeNameId),
    MeasureExpr(Measure, ExprId),
    AsType {
        operand: ExprId,
        ty: TypeNameId,
    },
    ConvertVector {
        operand: ExprId,
        ty: TypeNameId,
    },
    OffsetOf {
        ty: TypeNameId,
        path: List<Designator>,
    },
    Generic {
        control: ExprId,
        associations: List<Association>,
    },
    /// Braces in an initialiser.
    InitializerList(List<ExprId>),
    /// An element of an initialiser list.
    Designated {
        path: List<Designator>,
        value: ExprId,
    },
    /// A type as the argument of an attribute or a template.
    Type(TypeNameId),

    /// A name that is qualified or has template arguments. It may turn out to be a type.
    Path(Path),
    MemberPath {
        base: ExprId,
        path: Path,
        is_arrow: bool,
    },
    /// `int(x)` or `T{a, b}`. The initialiser is `Arguments` or an `InitializerList`.
    Construct {
        ty: TypeNameId,
        initializer: ExprId,
    },
    /// An initialiser in parentheses.
    Arguments(List<ExprId>),
    This,
    Null,
    /// `= default` and `= delete`, as a function's initialiser.
    Defaulted,
    Deleted,
    Lambda(Idx<Lambda>),
    /// `pattern...`, in braces, or among the arguments of a call or of a template.
    Expansion {
        pattern: ExprId,
        packs: List<Name>,
    },
    Fold(Idx<Fold>),
    /// `base.*member` and `base->*member`
    ThroughMember {
        base: ExprId,
        member: ExprId,
        is_arrow: bool,
    },
    /// A variable that a loop's condition declares.
    Declared(DeclarationId),
    /// `sizeof...`
    PackSize(Name),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lambda {
    /// It has `operator()`, and none of the captures.
    pub class: Idx<Tagged>,
    pub default: Option<Passing>,
    pub captures: Vec<Capture>,
    /// Each name in it that may be the enclosing function's.
    pub names: List<Name>,
    /// From its `[` to its `}`.
    pub token_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capture {
    pub name: Name,
    pub passing: Passing,
    /// As in `[half = n / 2]`.
    pub value: Option<ExprId>,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    Reference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    /// None for the comma.
    pub op: Option<BinaryOp>,
    pub pattern: ExprId,
    pub packs: List<Name>,
    pub initial: Option<ExprId>,
    /// The pattern stands before the `...`, so the last operands are joined first.
    pub is_from_right: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// That of an operator function is one word, such as `operator+`.
    pub name: Name,
    /// For a leading `decltype`, its operand.
    pub arguments: Option<List<ExprId>>,
    /// The name alone.
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TemplateParameter {
    /// Empty if it has none.
    pub name: Name,
    pub kind: TemplateParameterKind,
    pub is_pack: bool,
    pub default: Option<ExprId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateParameterKind {
    Type,
    Value(TypeNameId),
    Template,
}

impl TemplateParameter {
    /// The type of a parameter that takes a value.
    pub fn ty(&self) -> Option<TypeNameId> {
        match self.kind {
            TemplateParameterKind::Value(ty) => Some(ty),
            TemplateParameterKind::Type | TemplateParameterKind::Template => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Size,
    Align,
    VecStep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    BitNot,
    LogicalNot,
    Deref,
    AddressOf,
}

impl UnaryOp {
    pub fn spelling(self) -> &'static str {
        match self {
            UnaryOp::Plus => "+",
            UnaryOp::Minus => "-",
            UnaryOp::BitNot => "~",
            UnaryOp::LogicalNot => "!",
            UnaryOp::Deref => "*",
            UnaryOp::AddressOf => "&",
        }
    }
}

macro_rules! binary_ops {
    ($($op:ident $token:ident $precedence:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum BinaryOp { $($op,)* }

        impl BinaryOp {
            #[inline]
            pub(crate) fn from_token(token: Name) -> Option<BinaryOp> {
                match token { $(sym::$token => Some(BinaryOp::$op),)* _ => None }
            }

            /// Higher binds tighter, and the lowest is 1.
            pub(crate) fn precedence(self) -> u8 {
                match self { $(BinaryOp::$op => $precedence,)* }
            }

            pub fn spelling(self) -> &'static str {
                let token = match self { $(BinaryOp::$op => sym::$token,)* };
                token.predefined_text().expect("punctuators are predefined")
            }
        }
    };
}

binary_ops! {
    Mul STAR 10, Div SLASH 10, Rem PERCENT 10,
    Add PLUS 9, Sub MINUS 9,
    Shl SHL 8, Shr SHR 8,
    Lt LT 7, Gt GT 7, Le LE 7, Ge GE 7,
    Eq EQ_EQ 6, Ne NE 6,
    BitAnd AMP 5, BitXor CARET 4, BitOr PIPE 3,
    LogicalAnd AMP_AMP 2, LogicalOr PIPE_PIPE 1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Designator {
    /// The name is empty if the source lacks it.
    Field(Name, NodeId),
    /// `[first]`, or GNU's `[first ... last]`.
    Index { first: ExprId, last: Option<ExprId> },
}

/// A case of `_Generic`; the default has no type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Association {
    pub ty: Option<TypeNameId>,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StmtKind {
    Empty,
    Expr(ExprId),
    Declaration(DeclarationId),
    /// Only as the root, or in C++ as a member or a template.
    Function {
        head: TypeNameId,
        body: List<StmtId>,
    },
    StaticAssert {
        condition: ExprId,
        message: Option<ExprId>,
    },
    Block(List<StmtId>),
    If {
        arms: List<IfArm>,
        otherwise: Option<StmtId>,
    },
    While {
        condition: ExprId,
        body: StmtId,
    },
    DoWhile {
        body: StmtId,
        condition: ExprId,
    },
    For {
        init: StmtId,
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
    },
    /// A loop with `#pragma unroll` or `opencl_unroll_hint`.
    Unroll {
        count: Option<ExprId>,
        body: StmtId,
    },
    Switch {
        value: ExprId,
        body: StmtId,
    },
    /// Labels are statements of their own, always in a block, before what they label.
    Label(Name),
    Case {
        low: ExprId,
        high: Option<ExprId>,
    },
    Default,
    Goto(Name),
    Break,
    Continue,
    Return(Option<ExprId>),

    /// With no parameters, an explicit specialisation.
    Template {
        parameters: List<TemplateParameter>,
        declaration: StmtId,
    },
    /// `template void f<int>(int);`
    Instantiation(TypeNameId),
    /// An instance that `--instantiate` names.
    NamedInstance(Path),
    Using(Path),
    /// `using Bases::name...;`
    UsingEach(Path, List<Name>),
    /// `using Base::Base;`, with the path of the base.
    InheritConstructors(Path),
    UsingNamespace(Path),
    NamespaceAlias(Name, Path),
    /// These come first in a constructor's body.
    InitializeMember {
        member: Path,
        initializer: ExprId,
        /// If it is expanded, for bases.
        packs: Option<List<Name>>,
    },
    /// Structured bindings. `whole` declares the object, which has no name.
    Bindings {
        whole: TypeNameId,
        names: List<Segment>,
    },
    RangeFor {
        variable: TypeNameId,
        /// Its structured bindings, if it has any.
        names: List<Segment>,
        range: ExprId,
        body: StmtId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IfArm {
    pub condition: ExprId,
    pub body: StmtId,
    pub is_constexpr: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub specifiers: Specifiers,
    pub declarators: List<Declarator>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Specifiers {
    pub base: BaseType,
    pub qualifiers: Qualifiers,
    pub storage: Option<Storage>,
    pub is_kernel: bool,
    pub is_inline: bool,
    pub is_constexpr: bool,
    pub is_explicit: bool,
    pub is_friend: bool,
    pub is_mutable: bool,
    pub is_virtual: bool,
    pub attributes: List<Attribute>,
    /// The tokens of the base type.
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaseType {
    Missing,
    /// The keywords of a scalar type or `void`, as the one word that OpenCL has for them.
    Primitive(Name),
    Typedef(Name),
    Tagged(Idx<Tagged>),
    TypeofExpr(ExprId),
    TypeofType(TypeNameId),
    /// Takes the place of `Typedef` in C++.
    Path(Path),
    Auto,
    DecltypeAuto,
    Decltype(ExprId),
    /// Of a constructor or a conversion function.
    Unwritten,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub space: Option<AddressSpace>,
    pub access: Option<AccessQualifier>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl AddressSpace {
    pub fn spelling(self) -> &'static str {
        match self {
            AddressSpace::Private => "private",
            AddressSpace::Global => "global",
            AddressSpace::Constant => "constant",
            AddressSpace::Local => "local",
            AddressSpace::Generic => "generic",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessQualifier {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl AccessQualifier {
    pub fn spelling(self) -> &'static str {
        match self {
            AccessQualifier::ReadOnly => "read_only",
            AccessQualifier::WriteOnly => "write_only",
            AccessQualifier::ReadWrite => "read_write",
        }
    }
}

/// A use or definition of a struct, union or enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tagged {
    pub kind: TagKind,
    pub tag: Option<Name>,
    /// The scopes that are written before the tag.
    pub qualifier: Path,
    pub body: Option<TagBody>,
    /// Of a specialisation.
    pub arguments: Option<List<ExprId>>,
    /// Base classes, or an enum's underlying type.
    pub bases: List<TypeNameId>,
    /// `enum class`
    pub is_scoped: bool,
    pub traits: ClassTraits,
    pub attributes: List<Attribute>,
    /// The tag, or the keyword if there is none.
    pub node: NodeId,
}

/// What a class's members imply. That includes those for the host, which are not in the tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassTraits {
    /// Some data member is private or protected.
    pub hides_data: bool,
    /// It has a constructor, destructor or copy assignment that is neither defaulted nor deleted.
    pub provides_special_member: bool,
    pub declares_destructor: bool,
    /// Its destructor is not defaulted. One for the host counts unless it does nothing.
    pub provides_destructor: bool,
    pub has_friends: bool,
    pub has_virtual_function: bool,
    /// The members that are private or protected.
    pub hidden: List<StmtId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TagKind {
    Struct,
    Union,
    Enum,
}

impl TagKind {
    pub fn spelling(self) -> &'static str {
        match self {
            TagKind::Struct => "struct",
            TagKind::Union => "union",
            TagKind::Enum => "enum",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagBody {
    /// Declarations and assertions.
    Members(List<StmtId>),
    Enumerators(List<Enumerator>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Enumerator {
    pub name: Name,
    pub value: Option<ExprId>,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declarator {
    /// The keyword `operator` for a conversion function.
    pub name: Option<Name>,
    /// The whole name, if it is qualified or has template arguments.
    pub path: Path,
    /// The type after `->` or after `operator`.
    pub result: Option<TypeNameId>,
    /// In the order that they apply to the base type: `*a[3]` is a pointer, then an array.
    pub derivations: List<Derivation>,
    pub attributes: List<Attribute>,
    pub initializer: Option<ExprId>,
    /// Of a bit-field.
    pub width: Option<ExprId>,
    /// For a parameter or a base with a `...`, the packs that its type names.
    pub packs: Option<List<Name>>,
    /// The name, or the token before where it would be.
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    Pointer(Qualifiers),
    Reference(Reference),
    /// `Class::*`
    MemberPointer(Path, Qualifiers),
    /// The qualifiers are for the pointer that an array parameter stands for.
    Array(Option<ExprId>, Qualifiers),
    Function {
        parameters: List<TypeNameId>,
        is_variadic: bool,
        /// Of a member function.
        is_const: bool,
        is_volatile: bool,
        reference: Option<Reference>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Lvalue,
    Rvalue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// Without the underscores that may surround it.
    pub name: Name,
    pub arguments: List<ExprId>,
    pub node: NodeId,
}
