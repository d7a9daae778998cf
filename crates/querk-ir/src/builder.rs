//! The only way to make a function.
//!
//! The builder folds constants, simplifies and numbers values as instructions are added, drops
//! whatever is added where control cannot reach, and leaves dead code out of the finished function.
//! So every pass is also a clean-up, and callers need no special cases for any of these.

mod aggregates;
mod bytes;
mod compact;
mod control;
mod emit;
mod fold;
mod guards;
mod liveness;
mod numbering;
mod simplify;
mod twins;

use la_arena::Arena;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::control::LoopLabels;
use self::control::{Frame, Inbound};
use self::numbering::{Candidate, Numbering};
use crate::{
    Access, FormatId, Function, ImageAccess, ImageOp, Inst, Op, Origin, OriginSource, PrintfFormat,
    Signature, SourceId, Space, Symbol, SymbolId, Type, Value, id_at,
};

pub type Values = SmallVec<[Value; 8]>;

/// The `i32` constants below this are most of all constants, as counts, indices and shifts. They
/// are kept in an array, which spares hashing them.
const SMALL_WORDS: u64 = 33;

pub struct Builder {
    /// Holds dead entries too, and in no particular order, until `finish`.
    draft: Function,
    params: Vec<Value>,
    /// The instructions of the open regions, outermost first.
    pending: Vec<Value>,
    frames: Vec<Frame>,
    inbound: Vec<Inbound>,
    reachable: bool,
    origin: Origin,
    /// Of pure instructions and loads.
    numbering: Numbering,
    small_words: [Option<Value>; SMALL_WORDS as usize],
    /// For each address space, loads that were added before this value may be stale.
    fresh_from: [u32; 6],
    /// For each address space, the latest store, whose value a load from the same place can take.
    last_stores: [Option<Value>; 6],
    /// Loop parameters that turned out never to change, and their values.
    invariants: FxHashMap<Value, Value>,
    symbol_ids: FxHashMap<Symbol, SymbolId>,
}

impl Builder {
    pub fn new(signature: Signature) -> Builder {
        Builder::with_capacity(signature, 32)
    }

    /// A builder with room for about `size` instructions.
    pub fn with_capacity(signature: Signature, size: usize) -> Builder {
        Builder {
            draft: Function::empty(signature, size),
            params: Vec::new(),
            pending: Vec::with_capacity(size / 2),
            frames: Vec::new(),
            inbound: Vec::new(),
            reachable: true,
            origin: Origin { source: id_at(0), node: 0 },
            numbering: Numbering::with_capacity(size),
            small_words: [None; SMALL_WORDS as usize],
            fresh_from: [0; 6],
            last_stores: [None; 6],
            invariants: FxHashMap::default(),
            symbol_ids: FxHashMap::default(),
        }
    }

    /// A builder with room for a changed copy of `original`.
    pub fn for_rewriting(signature: Signature, original: &Function) -> Builder {
        // A draft also holds what dies, and most passes add something.
        let room = |count: usize| count * 3 / 2;
        let mut builder = Builder::with_capacity(signature, room(original.size()));
        builder.draft.labels = Arena::with_capacity(room(original.label_count()));
        builder.draft.constructs = Arena::with_capacity(room(original.construct_count()));
        builder.draft.symbols = Arena::with_capacity(original.symbols.len());
        builder.inbound.reserve(room(original.label_count()));
        builder.symbol_ids.reserve(original.symbols.len());
        builder
    }

    /// Returns, if control reaches this point, and gives the live part of the function.
    pub fn finish(mut self) -> Function {
        assert!(self.frames.is_empty(), "a construct was left open");
        let result = self.draft.signature.result;
        let value = (result != Type::Void).then(|| self.undef(result));
        self.ret(value);
        self.draft.body = self.draft.add_list(&self.pending);
        self.draft.params = self.draft.add_list(&self.params);
        compact::compact(&self.draft, &self.invariants)
    }

    /// Adds a parameter to the function.
    pub fn param(&mut self, ty: Type) -> Value {
        let param = self.allocate(&Op::Param, ty, &[]);
        self.params.push(param);
        param
    }

    pub fn ty(&self, value: Value) -> Type {
        self.draft.ty(value)
    }

    pub fn op(&self, value: Value) -> Op {
        self.draft.op(value)
    }

    pub fn args(&self, value: Value) -> &[Value] {
        self.draft.args(value)
    }

    /// See [`Function::constant`].
    pub fn constant(&self, value: Value) -> Option<u64> {
        self.draft.constant(value)
    }

    pub fn signed_constant(&self, value: Value) -> Option<i64> {
        self.draft.signed_constant(value)
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        self.draft.symbol(id)
    }

    pub fn pointer_bytes(&self) -> u32 {
        self.draft.signature.pointer_bytes
    }

    /// How many values have been added, dead ones included.
    pub fn size(&self) -> usize {
        self.draft.size()
    }

    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    /// The number of constructs that are open.
    pub fn depth(&self) -> usize {
        self.frames.len()
    }

    /// Attributes the following instructions to a syntax node of the function being built.
    pub fn set_node(&mut self, node: u32) {
        self.origin = Origin { source: id_at(0), node };
    }

    pub fn origin(&self) -> Origin {
        self.origin
    }

    pub(crate) fn set_origin(&mut self, origin: Origin) {
        self.origin = origin;
    }

    pub(crate) fn add_source(&mut self, source: OriginSource) -> SourceId {
        if self.draft.sources[id_at(0)] == source {
            return id_at(0);
        }
        self.draft.sources.alloc(source)
    }

    pub fn intern_symbol(&mut self, name: &Symbol) -> SymbolId {
        if let Some(&id) = self.symbol_ids.get(name) {
            return id;
        }
        let id = self.draft.symbols.alloc(name.clone());
        self.symbol_ids.insert(name.clone(), id);
        id
    }

    pub fn intern_format(&mut self, format: &PrintfFormat) -> FormatId {
        let known = self.draft.formats.iter().find(|(_, known)| *known == format).map(|(id, _)| id);
        known.unwrap_or_else(|| self.draft.formats.alloc(format.clone()))
    }

    /// Adds any instruction but a parameter, a construct or a terminator. The result may be an
    /// earlier or a simpler value.
    #[inline]
    pub fn inst(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.add_inst(&op, ty, args)
    }

    /// As [`Builder::inst`], for a caller that has the operation in memory already.
    pub(crate) fn add_inst(&mut self, op: &Op, ty: Type, args: &[Value]) -> Value {
        match *op {
            Op::Const(small @ ..SMALL_WORDS) if ty == Type::I32 => return self.small_word(small),
            Op::Const(_) | Op::Undef | Op::Global(_) => return self.number(op, ty, &[], 0, true),
            _ => {}
        }
        if let Some(simpler) = self.fold(op, ty, args).or_else(|| self.simplify(op, ty, args)) {
            return simpler;
        }
        if matches!(op, Op::Vector) && args.iter().all(|&lane| self.constant(lane).is_some()) {
            return self.number(op, ty, args, 0, true);
        }
        if let Op::Aggregate { .. } = op {
            let is_constant = args.iter().all(|&member| self.is_constant(member));
            if is_constant || self.reachable {
                return self.number(&Op::Aggregate { is_constant }, ty, args, 0, is_constant);
            }
        }
        if !self.reachable {
            return self.undef(ty);
        }
        if op.has_effect() {
            self.clobber(op, args);
            let effect = self.append(op, ty, args);
            if let Op::Store(Access { volatile: false, .. }) = op {
                self.last_stores[self.space_of(args[0]) as usize] = Some(effect);
            }
            return effect;
        }
        match op {
            Op::Variable if args.is_empty() => self.append(op, ty, args),
            Op::Alloca { .. } => self.append(op, ty, args),
            _ if op.is_convergent() => self.append(op, ty, args),
            Op::Image(ImageOp::Read(_)) if self.is_writable_image(args[0]) => {
                self.append(op, ty, args)
            }
            Op::Load(_) => {
                let space = self.space_of(args[0]);
                let oldest = if space.is_read_only() { 0 } else { self.fresh_from[space as usize] };
                let stored = self.stored_since(oldest, args[0]).filter(|&it| self.ty(it) == ty);
                stored.unwrap_or_else(|| self.number(op, ty, args, oldest, false))
            }
            _ => self.number(op, ty, args, 0, false),
        }
    }

    fn small_word(&mut self, bits: u64) -> Value {
        self.small_words[bits as usize].unwrap_or_else(|| {
            let word = self.allocate(&Op::Const(bits), Type::I32, &[]);
            *self.small_words[bits as usize].insert(word)
        })
    }

    fn space_of(&self, pointer: Value) -> Space {
        self.ty(pointer).space().expect("an access takes a pointer")
    }

    /// What the latest store left at `pointer`, if that has run and is no older than `oldest`.
    fn stored_since(&self, oldest: u32, pointer: Value) -> Option<Value> {
        let store = self.last_stores[self.space_of(pointer) as usize]?;
        let is_current = self.numbering.is_usable(store, oldest);
        (is_current && self.args(store)[0] == pointer).then(|| self.args(store)[1])
    }

    fn is_writable_image(&self, image: Value) -> bool {
        matches!(self.ty(image), Type::Image(image) if image.access != ImageAccess::Read)
    }

    /// Forgets the loads that `op` may outdate.
    fn clobber(&mut self, op: &Op, args: &[Value]) {
        let written = match op {
            Op::Store(_) | Op::Copy { .. } | Op::Zero { .. } => self.ty(args[0]).space(),
            _ => None,
        };
        match written {
            None | Some(Space::Generic) => self.forget_loads(),
            Some(space) => {
                self.fresh_from[space as usize] = self.size() as u32;
                self.fresh_from[Space::Generic as usize] = self.size() as u32;
            }
        }
    }

    fn forget_loads(&mut self) {
        self.fresh_from.fill(self.draft.size() as u32);
    }

    /// Reuses an equal visible value that is no older than `oldest`, or else adds this one.
    fn number(&mut self, op: &Op, ty: Type, args: &[Value], oldest: u32, floats: bool) -> Value {
        let new = Candidate { draft: &self.draft, op, ty, args };
        self.numbering.find_or_enter(&new, oldest).unwrap_or_else(|| {
            let value = self.write(op, ty, args);
            if !floats {
                self.pending.push(value);
            }
            value
        })
    }

    #[inline]
    fn write(&mut self, op: &Op, ty: Type, args: &[Value]) -> Value {
        let args = self.draft.add_list(args);
        self.draft.insts.alloc(Inst { op: *op, ty, args, origin: self.origin })
    }

    fn allocate(&mut self, op: &Op, ty: Type, args: &[Value]) -> Value {
        self.numbering.skip();
        self.write(op, ty, args)
    }

    fn append(&mut self, op: &Op, ty: Type, args: &[Value]) -> Value {
        let value = self.allocate(op, ty, args);
        self.pending.push(value);
        value
    }
}
