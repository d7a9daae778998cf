//! The typed body of a function, in which nothing is implicit.
//!
//! - It is a tree: each expression and place has one parent and is evaluated once, with operands
//!   left to right unless a variant says otherwise. The arenas also hold unreachable nodes.
//! - Its depth is bounded (long sums are cut into temporaries), so plain recursion is safe.
//! - Scalar constant expressions are folded.
//! - Blocks are dissolved, and a local keeps its memory as long as its function runs. In C++ each
//!   destructor is a call like any other, written out on every path that ends its object's life.

mod pieces;

use la_arena::{Arena, Idx};
use querk_base::Db;
use querk_syntax::ast::AddressSpace;
use querk_syntax::{ItemKey, List, Name, NodeId, Pool};

pub use self::pieces::Piece;
use crate::heads::{KernelParam, SourceFunctionKey};
use crate::statics::StaticKey;
use crate::types::{Bits, Type};

pub type ExprId = Idx<Expr>;
pub type PlaceId = Idx<Place>;
pub type LocalId = Idx<Local>;
pub type CalleeId = Idx<Callee>;

/// Index it with any id or [`List`] that it contains.
#[derive(Debug, PartialEq, Eq)]
pub struct Body {
    /// The item that every node belongs to.
    pub item: ItemKey,
    pub params: Vec<LocalId>,
    /// One for each parameter of a kernel, and empty for other functions.
    pub kernel_params: Vec<KernelParam>,
    /// Control may reach their end even if the function returns a value, which is then undefined.
    pub statements: List<Stmt>,
    /// The body has holes, so it must not be lowered. The unit then has an error to report.
    pub has_errors: bool,
    /// It has a `goto`, or a `Case` that is not directly in the body of its `Switch`.
    pub is_unstructured: bool,
    /// Every [`LabelId`] is below this.
    pub label_count: u32,
    /// False under `#pragma OPENCL FP_CONTRACT OFF`.
    pub fp_contract: bool,

    /// The `Assign`s that give a member its first value, which must be made in place. Their objects
    /// are private, although the places are generic.
    pub constructions: Vec<ExprId>,
    pub locals: Arena<Local>,
    pub callees: Arena<Callee>,
    pub exprs: Arena<Expr>,
    pub places: Arena<Place>,
    pub(crate) stmt_lists: Pool<Stmt>,
    pub(crate) expr_lists: Pool<ExprId>,
    pub(crate) init_values: Pool<InitValue>,
    pub(crate) arms: Pool<IfArm>,
    pub(crate) cases: Pool<SwitchCase>,
}

querk_syntax::index_by!(Body {
    locals: LocalId => Local,
    callees: CalleeId => Callee,
    exprs: ExprId => Expr,
    places: PlaceId => Place,
    stmt_lists: List<Stmt> => [Stmt],
    expr_lists: List<ExprId> => [ExprId],
    init_values: List<InitValue> => [InitValue],
    arms: List<IfArm> => [IfArm],
    cases: List<SwitchCase> => [SwitchCase],
});

impl Body {
    pub(crate) fn new(item: ItemKey) -> Body {
        Body {
            item,
            params: Vec::new(),
            kernel_params: Vec::new(),
            statements: List::EMPTY,
            has_errors: false,
            is_unstructured: false,
            label_count: 0,
            fp_contract: true,

            constructions: Vec::new(),
            locals: Arena::new(),
            callees: Arena::new(),
            exprs: Arena::new(),
            places: Arena::new(),
            stmt_lists: Pool::default(),
            expr_lists: Pool::default(),
            init_values: Pool::default(),
            arms: Pool::default(),
            cases: Pool::default(),
        }
    }
}

/// A parameter, variable or temporary. `constant` and `static` variables are statics instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local {
    /// None for a temporary or an unnamed parameter.
    pub name: Option<Name>,
    pub ty: Type,
    /// `Private`, or `Local` for a kernel's work-group variable.
    pub space: AddressSpace,
    pub align: u32,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// An `AddressOf` reaches it or a part of it, as it does whenever an array is indexed.
    pub is_address_taken: bool,
    /// It has the attribute `unused`.
    pub may_be_unused: bool,
    pub home: Home,
    pub node: NodeId,
}

/// Where a local must be. An object of C++ may keep its own address, so it cannot be made in one
/// place and then copied to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In memory of its own, if in any.
    Own,
    /// A value is made in it. If that value initialises an object, the local is that object.
    Elided,
    /// The `Load` of it is the argument of a call, and the callee's parameter is this very object.
    Argument,
    /// Where the caller wants the function's result. A `Return` that loads it has nothing to copy.
    Result,
}

/// A function that the body calls. Arguments have exactly the types of `params`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    pub target: CallTarget,
    /// For `printf`, the format and then this call's arguments. Small integers are promoted to
    /// `int` and `half` to `float`, but `float` stays `float` and vectors stay as they are.
    pub params: ParamTypes,
    pub result: Type,
}

/// One built-in may have a hundred overloads, and few have more parameters than fit inline.
pub type ParamTypes = smallvec::SmallVec<[Type; 3]>;

impl Callee {
    pub fn never_returns(&self, db: &dyn Db) -> bool {
        matches!(self.target, CallTarget::Builtin(name) if name.text(db) == "__builtin_unreachable")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallTarget {
    /// It may be only declared, in which case [`crate::function`] does not find it.
    User(SourceFunctionKey),
    /// By its name in the source, or the stem of a `__builtin_*` that has one for each type. For
    /// `convert_*` see [`crate::Conversion`]; `as_*` is a `Bitcast`.
    Builtin(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expr {
    pub kind: ExprKind,
    /// Never an array.
    pub ty: Type,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExprKind {
    /// Only in a body that `has_errors`.
    Missing,
    /// The bits of a scalar, zero-extended; a null pointer or event (0); or a sampler's flags.
    Constant(u64),
    Load(PlaceId),
    /// Also the decay of an array. The place is never a lane of a vector.
    AddressOf(PlaceId),
    /// A C conversion to this expression's type:
    /// - scalar to scalar, or lane by lane between vectors. A float becomes an integer by
    ///   truncation, and `bool` means "is not zero" (true for a NaN);
    /// - pointer to `bool`, and pointer to or from the unsigned integer of its own width;
    /// - pointer to pointer, where the spaces differ only if one is generic;
    /// - anything to `void`.
    Convert(ExprId),
    /// The same bytes as another scalar or vector type. Three lanes have the size of four, and the
    /// fourth is undefined.
    Bitcast(ExprId),
    /// A scalar of the element type, in every lane.
    Splat(ExprId),
    /// Two or more scalars and vectors of the element type, concatenated.
    Vector(List<ExprId>),
    /// One lane gives a scalar.
    Swizzle(ExprId, Lanes),
    Unary(UnaryOp, ExprId),
    /// Both operands have this expression's type: a vector, a float, or `int` or wider.
    Binary(BinaryOp, ExprId, ExprId),
    /// The operands have one type, or are pointers into one space. Scalars and pointers give
    /// `bool`. Vectors give signed integers of the same width, -1 where it holds and 0 elsewhere.
    /// Only `Ne` holds for a NaN.
    Compare(CompareOp, ExprId, ExprId),
    /// Short-circuit `&&` and `||` on `bool`s.
    Logical(LogicalOp, ExprId, ExprId),
    /// Evaluates one arm only. The condition is a `bool`; the type may be `void` or a struct.
    Conditional {
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// Evaluates all three vectors, and takes `then` in the lanes where `mask`, which has integer
    /// lanes of the same width, has its top bit set.
    Select {
        mask: ExprId,
        then: ExprId,
        otherwise: ExprId,
    },
    /// `pointer + index * stride` bytes. The index is signed and as wide as the pointer.
    PointerAdd {
        pointer: ExprId,
        index: ExprId,
        stride: u32,
    },
    /// The distance in bytes, divided by `stride`, which is not zero.
    PointerDiff {
        left: ExprId,
        right: ExprId,
        stride: u32,
    },
    /// Evaluates `value`, then `place`, and yields the value.
    Assign {
        place: PlaceId,
        value: ExprId,
    },
    /// Evaluates `operand`, then `place`. It converts the old value to the operand's type, which is
    /// the type of the computation, applies `op`, converts back and stores.
    Update {
        place: PlaceId,
        op: BinaryOp,
        operand: ExprId,
        yields_old: bool,
    },
    /// `Update` for a place that holds a pointer, with the addition of `PointerAdd`.
    UpdatePointer {
        place: PlaceId,
        index: ExprId,
        stride: u32,
        yields_old: bool,
    },
    Call {
        callee: CalleeId,
        arguments: List<ExprId>,
    },
    /// Runs the statements and yields `value`: a comma or a statement expression. The latter may
    /// be left by `break`, `continue`, `return` or `goto`, but is never jumped into.
    Sequence {
        statements: List<Stmt>,
        value: ExprId,
    },
    /// The value of an expression of type `void` that does nothing.
    Void,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Neg,
    /// Flips every bit of an integer, or negates a `bool`.
    Not,
}

/// Signed overflow of a scalar `Add`, `Sub` or `Mul` is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    /// The count has not been masked: OpenCL takes it modulo the width of the element type.
    Shl,
    /// Arithmetic if the type is signed. The count is as for `Shl`.
    Shr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOp {
    And,
    Or,
}

/// Up to 16 lane numbers, all within the vector that they select from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes {
    nibbles: [u8; 8],
    count: u8,
}

impl Lanes {
    pub fn count(self) -> u8 {
        self.count
    }

    pub fn get(self, index: u8) -> u8 {
        (u64::from_le_bytes(self.nibbles) >> (4 * index)) as u8 & 15
    }

    pub(crate) fn has_repeats(self) -> bool {
        self.iter().fold(0u16, |seen, lane| seen | 1 << lane).count_ones() < self.count.into()
    }

    pub fn iter(self) -> impl Iterator<Item = u8> {
        (0..self.count).map(move |index| self.get(index))
    }
}

impl FromIterator<u8> for Lanes {
    fn from_iter<I: IntoIterator<Item = u8>>(lanes: I) -> Lanes {
        let (mut bits, mut count) = (0u64, 0);
        for lane in lanes.into_iter().take(16) {
            bits |= u64::from(lane) << (4 * count);
            count += 1;
        }
        Lanes { nibbles: bits.to_le_bytes(), count }
    }
}

/// An object, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub kind: PlaceKind,
    pub ty: Type,
    pub space: AddressSpace,
    /// What its address is known to be a multiple of, up to 128. Packing makes it less than the
    /// type's alignment. For lanes it is that of the whole vector.
    pub align: u8,
    pub is_const: bool,
    pub is_volatile: bool,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlaceKind {
    Local(LocalId),
    Static(StaticKey),
    Deref(ExprId),
    /// `pointer[index]`, with the size of this place's type as the stride. The index is signed and
    /// as wide as the pointer.
    Index {
        pointer: ExprId,
        index: ExprId,
    },
    Field {
        base: PlaceId,
        offset: u32,
    },
    /// It has no address. A write leaves the other bits of its bytes alone, and yields what a read
    /// would then give.
    BitField {
        base: PlaceId,
        offset: u32,
        bits: Bits,
    },
    /// Lanes of a vector. `base` is a whole vector, since nested swizzles are composed. Where the
    /// place is written no lane repeats, and the other lanes must be left alone.
    Lanes {
        base: PlaceId,
        lanes: Lanes,
    },
    /// `vector[index]` of a whole vector or of `Lanes`, with an index as for `Index`.
    DynamicLane {
        base: PlaceId,
        index: ExprId,
    },
    /// Initialises `local` and stands for it: a compound literal, or a value that needs an address.
    Temporary {
        local: LocalId,
        init: Init,
    },
}

/// A flattened initialiser. For a local that is no array, struct or union it is exactly one value,
/// of the local's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Init {
    /// The values leave gaps, so the object must be zeroed first.
    pub zero_fill: bool,
    /// To be stored in this order.
    pub values: List<InitValue>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InitValue {
    /// In bytes. Inside a packed struct it need not be a multiple of the value's alignment.
    pub offset: u32,
    pub value: ExprId,
    /// For a bit-field. The object has then been zeroed.
    pub bits: Option<Bits>,
}

/// The target of a `goto` or of a `switch`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LabelId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub node: NodeId,
}

/// Every condition is a `bool`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StmtKind {
    Expr(ExprId),
    /// The point of a declaration. Without an initialiser a private variable is undefined here. A
    /// jump may pass over it.
    Declare {
        local: LocalId,
        init: Option<Init>,
    },
    /// Runs the first arm whose condition holds. There may be thousands, from an `else if` chain.
    If {
        arms: List<IfArm>,
        otherwise: List<Stmt>,
    },
    /// `continue` goes to `step` and then to `condition`, which a `do` loop skips the first time.
    Loop {
        condition: Option<ExprId>,
        is_do_while: bool,
        body: List<Stmt>,
        step: Option<ExprId>,
        unroll: Option<Unroll>,
    },
    /// `value` is `int` or wider. Statements before the first label are reached only by `goto`.
    Switch {
        value: ExprId,
        cases: List<SwitchCase>,
        default: Option<LabelId>,
        body: List<Stmt>,
    },
    /// Where a case or the default of the innermost `Switch` starts.
    Case(LabelId),
    Label(LabelId),
    Goto(LabelId),
    /// Leaves the innermost `Loop` or `Switch`.
    Break,
    Continue,
    /// Has a value exactly if the function's result is not `void`.
    Return(Option<ExprId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IfArm {
    pub condition: ExprId,
    pub body: List<Stmt>,
}

/// One value of a `Switch`. A range of cases is listed value by value, all with one label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SwitchCase {
    /// As the bits of a `Constant`.
    pub value: u64,
    pub label: LabelId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Full,
    /// 1 forbids unrolling.
    By(u32),
}
