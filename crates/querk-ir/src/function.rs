//! Functions: instructions in an arena, arranged in a tree of regions.
//!
//! A finished function is compact and in program order. Every instruction in the arena is live, a
//! construct comes before its contents, and operands come before their users, so an analysis may
//! simply scan [`Function::values`].

use la_arena::{Arena, Idx};
use smallvec::SmallVec;

use crate::{Op, Symbol, Type, id_at, index_of};

/// An instruction, and the value that it gives.
pub type Value = Idx<Inst>;
/// A place where control paths meet.
pub type Label = Idx<LabelDef>;
pub type ConstructId = Idx<Construct>;
pub type SymbolId = Idx<Symbol>;
pub type FormatId = Idx<PrintfFormat>;
pub type SourceId = Idx<OriginSource>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub(crate) args: ValueList,
    pub origin: Origin,
}

/// A run of values, read with [`Function::list`]. A region is the list of its instructions, of
/// which the last is its only terminator. Its values are visible only within it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ValueList {
    pub(crate) start: u32,
    pub(crate) len: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LabelDef {
    pub(crate) params: ValueList,
}

/// Where an instruction was written: a function and a syntax node, and then each call that led there.
pub type Trace = Vec<(Symbol, u32)>;

/// The syntax node that an instruction came from. It holds no position, so edits elsewhere in the
/// file leave it alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub source: SourceId,
    pub node: u32,
}

/// The function whose syntax an origin refers to, and the call through which it was inlined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OriginSource {
    pub function: Symbol,
    pub inlined_at: Option<Origin>,
}

/// A `printf` format with the size in bytes of each argument, or the text of a `%s` argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PrintfFormat {
    pub text: String,
    pub argument_sizes: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Construct {
    /// Code that a jump from any depth may leave early.
    Block {
        exit: Label,
        body: ValueList,
    },
    /// Only the terminators of the two arms may jump to `exit`.
    If {
        exit: Label,
        then: ValueList,
        otherwise: ValueList,
    },
    /// Exactly one arm is the default.
    Switch {
        exit: Label,
        arms: Vec<Arm>,
    },
    Loop(Loop),
}

/// The values that select an arm; none for the default.
pub type Cases = SmallVec<[u64; 2]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arm {
    pub cases: Cases,
    /// If the previous arm's terminator falls into this one, the jump to the same label that the
    /// switch itself takes.
    pub entry: Option<Value>,
    pub body: ValueList,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Loop {
    pub exit: Label,
    /// The jump to `head` that starts the loop.
    pub entry: Value,
    /// Its parameters are visible in both regions.
    pub head: Label,
    pub body: ValueList,
    /// Where `continue` goes.
    pub next: Label,
    /// Nothing leaves this region but its terminator, a jump to `head`.
    pub continuing: ValueList,
    pub unroll: Unroll,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unroll {
    #[default]
    Unspecified,
    Never,
    Fully,
    By(u32),
}

impl Construct {
    pub fn exit(&self) -> Label {
        match *self {
            Construct::Block { exit, .. }
            | Construct::If { exit, .. }
            | Construct::Switch { exit, .. }
            | Construct::Loop(Loop { exit, .. }) => exit,
        }
    }

    pub fn regions(&self) -> SmallVec<[ValueList; 2]> {
        match self {
            Construct::Block { body, .. } => smallvec::smallvec![*body],
            Construct::If { then, otherwise, .. } => [*then, *otherwise].into(),
            Construct::Switch { arms, .. } => arms.iter().map(|arm| arm.body).collect(),
            Construct::Loop(repeated) => [repeated.body, repeated.continuing].into(),
        }
    }

    /// The jumps by which the construct enters its own regions. They stand in no region.
    pub fn entries(&self) -> SmallVec<[Value; 2]> {
        match self {
            Construct::Block { .. } | Construct::If { .. } => SmallVec::new(),
            Construct::Switch { arms, .. } => arms.iter().filter_map(|arm| arm.entry).collect(),
            Construct::Loop(repeated) => smallvec::smallvec![repeated.entry],
        }
    }
}

crate::spelled_enum! {
    Inlining {
        Auto = "auto",
        Always = "always_inline",
        Never = "noinline",
    }
}

/// What a function is, apart from its parameters and its code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: Symbol,
    pub result: Type,
    pub inlining: Inlining,
    /// The size of a pointer in memory: 4 or 8.
    pub pointer_bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub signature: Signature,
    pub(crate) params: ValueList,
    pub(crate) body: ValueList,
    pub(crate) insts: Arena<Inst>,
    pub(crate) lists: Vec<Value>,
    pub(crate) constructs: Arena<Construct>,
    pub(crate) labels: Arena<LabelDef>,
    pub(crate) symbols: Arena<Symbol>,
    pub(crate) formats: Arena<PrintfFormat>,
    pub(crate) sources: Arena<OriginSource>,
    pub(crate) has_stale_users: bool,
}

impl Function {
    pub(crate) fn empty(signature: Signature, capacity: usize) -> Function {
        let itself = OriginSource { function: signature.name.clone(), inlined_at: None };
        Function {
            signature,
            params: ValueList::default(),
            body: ValueList::default(),
            insts: Arena::with_capacity(capacity),
            lists: Vec::with_capacity(capacity * 3),
            constructs: Arena::new(),
            labels: Arena::new(),
            symbols: Arena::new(),
            formats: Arena::new(),
            sources: Arena::from_iter([itself]),
            has_stale_users: false,
        }
    }

    #[inline]
    pub(crate) fn add_list(&mut self, values: &[Value]) -> ValueList {
        let start = self.lists.len() as u32;
        // Most are too short to be worth a call of `memcpy`.
        match *values {
            [] => {}
            [only] => self.lists.push(only),
            [first, second] => self.lists.extend([first, second]),
            _ => self.lists.extend_from_slice(values),
        }
        ValueList { start, len: values.len() as u32 }
    }

    pub fn name(&self) -> &Symbol {
        &self.signature.name
    }

    /// Changes the function's own name, and every name that it mentions.
    pub fn rename(&mut self, new_name: impl Fn(&Symbol) -> Symbol) {
        let sources = self.sources.values_mut().map(|source| &mut source.function);
        for name in self.symbols.values_mut().chain(sources).chain([&mut self.signature.name]) {
            *name = new_name(name);
        }
    }

    /// The number of values, which bounds their indices and measures the function's size.
    pub fn size(&self) -> usize {
        self.insts.len()
    }

    pub fn label_count(&self) -> usize {
        self.labels.len()
    }

    pub fn construct_count(&self) -> usize {
        self.constructs.len()
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = (Value, &Inst)> {
        self.insts.iter()
    }

    /// The values after `first`, up to and including `last`.
    pub fn values_between(&self, first: Value, last: Value) -> impl Iterator<Item = Value> + use<> {
        (index_of(first) + 1..=index_of(last)).map(id_at)
    }

    /// Each loop, with the instruction that it is.
    pub fn loops(&self) -> impl Iterator<Item = (Value, &Loop)> {
        let has_loops = self.constructs.values().any(|it| matches!(it, Construct::Loop(_)));
        let values = self.values().take(if has_loops { usize::MAX } else { 0 });
        values.filter_map(|(value, inst)| match inst.op {
            Op::Construct(id) if let Construct::Loop(repeated) = self.construct(id) => {
                Some((value, repeated))
            }
            _ => None,
        })
    }

    /// Whether a loop's parameter turned out to be a constant only after its users were built, so
    /// that another rebuild would fold more.
    pub fn has_stale_users(&self) -> bool {
        self.has_stale_users
    }

    pub fn params(&self) -> &[Value] {
        self.list(self.params)
    }

    pub fn body(&self) -> ValueList {
        self.body
    }

    #[inline]
    pub fn list(&self, list: ValueList) -> &[Value] {
        &self.lists[list.start as usize..][..list.len as usize]
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        self.list(self.insts[value].args)
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.insts[value].op
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    pub fn origin(&self, value: Value) -> Origin {
        self.insts[value].origin
    }

    pub fn label_params(&self, label: Label) -> &[Value] {
        self.list(self.labels[label].params)
    }

    pub fn construct(&self, id: ConstructId) -> &Construct {
        &self.constructs[id]
    }

    /// The labels that belong to a construct of this function.
    pub fn labels_of(&self, construct: &Construct) -> SmallVec<[Label; 4]> {
        let mut labels = smallvec::smallvec![construct.exit()];
        labels.extend(construct.entries().iter().map(|&entry| self.target(entry)));
        if let Construct::Loop(repeated) = construct {
            labels.push(repeated.next);
        }
        labels
    }

    pub fn terminator(&self, region: ValueList) -> Value {
        self.lists[(region.start + region.len - 1) as usize]
    }

    /// Where `jump` goes. Panics if it is no jump.
    pub fn target(&self, jump: Value) -> Label {
        match self.op(jump) {
            Op::Jump(label) => label,
            other => panic!("{other:?} is not a jump"),
        }
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id]
    }

    /// Every name that the function mentions, in order.
    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.symbols.values()
    }

    pub fn format(&self, id: FormatId) -> &PrintfFormat {
        &self.formats[id]
    }

    /// The bits of a scalar constant, or those that all lanes of a constant vector share.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.op(value) {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn signed_constant(&self, value: Value) -> Option<i64> {
        self.constant(value).map(|bits| self.ty(value).scalar().sign_extend(bits))
    }

    /// Constants, undefined values and addresses of globals stand in no region and are visible
    /// everywhere.
    pub fn is_floating(&self, value: Value) -> bool {
        match self.op(value) {
            Op::Const(_) | Op::Undef | Op::Global(_) | Op::Aggregate { is_constant: true } => true,
            Op::Vector => self.args(value).iter().all(|&lane| self.constant(lane).is_some()),
            _ => false,
        }
    }

    /// A number, a vector or an aggregate whose every bit is known.
    pub fn is_constant(&self, value: Value) -> bool {
        self.is_floating(value) && !matches!(self.op(value), Op::Undef | Op::Global(_))
    }

    /// Each call, with its callee.
    pub fn calls(&self) -> impl Iterator<Item = (Value, &Symbol)> {
        self.values().filter_map(|(value, inst)| match inst.op {
            Op::Call(callee) => Some((value, self.symbol(callee))),
            _ => None,
        })
    }

    /// The globals that the function mentions, each once.
    pub fn globals(&self) -> impl Iterator<Item = (Value, &Symbol)> {
        self.values().filter_map(|(value, inst)| match inst.op {
            Op::Global(global) => Some((value, self.symbol(global))),
            _ => None,
        })
    }

    /// The function in whose source `value` was written, which may since have been inlined here.
    pub fn written_in(&self, value: Value) -> &Symbol {
        &self.sources[self.origin(value).source].function
    }

    pub fn trace(&self, value: Value) -> Trace {
        std::iter::successors(Some(self.origin(value)), |at| self.sources[at.source].inlined_at)
            .map(|at| (self.sources[at.source].function.clone(), at.node))
            .collect()
    }
}
