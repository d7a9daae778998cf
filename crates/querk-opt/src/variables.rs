//! Scalar replacement for imported code, whose variables have types.
//!
//! A variable that is only indexed by constants becomes one allocation for each number or vector
//! in it, which promotion then removes. One that is never read loses its stores, and one that is
//! only given a constant starts as that constant.

use querk_ir::{
    Access, Builder, Function, Op, Rebuild, Rewrite, Symbol, Type, Value, Values, index_of,
};
use rustc_hash::FxHashMap;

/// Every leaf may become a parameter of every label, so larger variables stay in memory.
const MAX_LEAVES: u32 = 512;

/// The structure of imported types, which the IR only knows by number.
pub trait Layouts {
    fn pointee(&self, pointer: Type) -> Type;
    /// The number of members, if the type is an aggregate of known length.
    fn length(&self, ty: Type) -> Option<u32>;
    fn member(&self, ty: Type, index: u32) -> Type;
    /// The type of a pointer to a member of what `pointer` is to, if that memory is read-only.
    fn pointer_to_member(&self, pointer: Type, index: u32) -> Option<Type>;
    /// Whether a type that has no `length` can be a label's parameter.
    fn is_data(&self, ty: Type) -> bool;
    /// What a module-scope variable starts as.
    fn initial(&self, variable: &Symbol, builder: &mut Builder) -> Option<Value>;
}

struct TypedVariable {
    value: Value,
    ty: Type,
    escapes: bool,
    is_read: bool,
    /// An index is not constant, or the type cannot be cut up.
    needs_memory: bool,
    stores: u32,
    /// A constant that is stored to the whole of it.
    constant: Option<Value>,
    leaves: Vec<Value>,
}

#[derive(PartialEq)]
enum Fate {
    Kept,
    Unread,
    Split,
    Constant(Value),
}

impl TypedVariable {
    fn fate(&self, function: &Function) -> Fate {
        let is_local = function.op(self.value) == Op::Variable;
        match self.constant {
            _ if self.escapes => Fate::Kept,
            _ if !self.is_read => Fate::Unread,
            _ if !self.needs_memory => Fate::Split,
            Some(constant) if is_local && self.stores == 1 => Fate::Constant(constant),
            _ => Fate::Kept,
        }
    }
}

/// A run of a variable's leaves, or one lane of a leaf.
#[derive(Clone, Copy)]
struct LeafRun {
    variable: usize,
    first_leaf: u32,
    ty: Type,
    lane: Option<u8>,
}

struct VariableSplitter<'a> {
    layouts: &'a dyn Layouts,
    leaf_counts: FxHashMap<Type, Option<u32>>,
    variables: Vec<TypedVariable>,
    places: Vec<Option<LeafRun>>,
}

/// `own` names the module-scope variables that can be treated as the function's own.
pub(crate) fn split(
    function: &Function,
    layouts: &dyn Layouts,
    own: &[Symbol],
) -> Option<Function> {
    let places = vec![None; function.size()];
    let mut splitter = VariableSplitter {
        layouts,
        leaf_counts: FxHashMap::default(),
        variables: Vec::new(),
        places,
    };
    for (value, inst) in function.values() {
        match inst.op {
            Op::Variable => splitter.add_variable(value, inst.ty),
            Op::Global(name) if own.contains(function.symbol(name)) => {
                splitter.add_variable(value, inst.ty)
            }
            _ => splitter.note_uses(function, value),
        }
    }
    if splitter.variables.iter().all(|variable| variable.fate(function) == Fate::Kept) {
        return None;
    }
    let mut builder = Builder::with_capacity(function.signature.clone(), function.size());
    let mut cx = Rebuild::new(function, &mut builder, None);
    function.params().iter().for_each(|&param| _ = cx.copy(param));
    for number in 0..splitter.variables.len() {
        let variable = &splitter.variables[number];
        if let (Op::Global(name), Fate::Split) =
            (function.op(variable.value), variable.fate(function))
        {
            let initial = layouts.initial(function.symbol(name), cx.to);
            splitter.declare(cx.to, number, initial);
        }
    }
    cx.run(&mut splitter);
    Some(builder.finish())
}

impl VariableSplitter<'_> {
    /// `None` if the type cannot be cut up.
    fn leaf_count(&mut self, ty: Type) -> Option<u32> {
        if let Type::Num(..) = ty {
            return Some(1);
        }
        if let Some(&known) = self.leaf_counts.get(&ty) {
            return known;
        }
        let count = match self.layouts.length(ty) {
            Some(length) => self.leaves_before(ty, length).filter(|&count| count > 0),
            None => self.layouts.is_data(ty).then_some(1),
        };
        self.leaf_counts.insert(ty, count);
        count
    }

    fn leaves_before(&mut self, ty: Type, index: u32) -> Option<u32> {
        (0..index).try_fold(0, |sum, at| {
            Some(sum + self.leaf_count(self.layouts.member(ty, at))?)
                .filter(|&sum| sum <= MAX_LEAVES)
        })
    }

    fn add_variable(&mut self, value: Value, pointer: Type) {
        let ty = self.layouts.pointee(pointer);
        self.places[index_of(value)] =
            Some(LeafRun { variable: self.variables.len(), first_leaf: 0, ty, lane: None });
        let needs_memory = self.leaf_count(ty).is_none();
        self.variables.push(TypedVariable {
            value,
            ty,
            escapes: false,
            is_read: false,
            needs_memory,
            stores: 0,
            constant: None,
            leaves: Vec::new(),
        });
    }

    fn note_uses(&mut self, function: &Function, user: Value) {
        let args = function.args(user);
        for (operand, &arg) in args.iter().enumerate() {
            let Some(place) = self.places[index_of(arg)] else { continue };
            if (function.op(user), operand) == (Op::Chain, 0) {
                let inner = self.within(function, place, &args[1..]);
                self.variables[place.variable].needs_memory |= inner.is_none();
                self.places[index_of(user)] = Some(inner.unwrap_or(place));
                continue;
            }
            let variable = &mut self.variables[place.variable];
            match (function.op(user), operand) {
                (Op::Load(_), 0) => variable.is_read = true,
                (Op::Store(_), 0) => {
                    variable.stores += 1;
                    variable.constant = Some(args[1])
                        .filter(|&it| arg == variable.value && function.is_constant(it));
                }
                _ => variable.escapes = true,
            }
        }
    }

    fn within(
        &mut self,
        function: &Function,
        mut place: LeafRun,
        indices: &[Value],
    ) -> Option<LeafRun> {
        if self.variables[place.variable].needs_memory {
            return None;
        }
        for &index in indices {
            let index = u32::try_from(function.constant(index)?).ok()?;
            match self.layouts.length(place.ty) {
                Some(length) if index < length => {
                    place.first_leaf += self.leaves_before(place.ty, index)?;
                    place.ty = self.layouts.member(place.ty, index);
                }
                None if place.ty.lanes() > 1 && index < place.ty.lanes().into() => {
                    place.lane = Some(index as u8)
                }
                _ => return None,
            }
        }
        Some(place)
    }

    fn declare(&mut self, builder: &mut Builder, number: usize, initial: Option<Value>) {
        let ty = self.variables[number].ty;
        let count = self.leaf_count(ty).expect("the variable is split");
        self.variables[number].leaves = (0..count).map(|_| builder.scratch()).collect();
        if let Some(initial) = initial {
            self.store(builder, &mut self.variables[number].leaves.iter(), initial);
        }
    }

    fn load(
        &self,
        builder: &mut Builder,
        leaves: &mut std::slice::Iter<'_, Value>,
        ty: Type,
    ) -> Value {
        let Some(length) = self.layouts.length(ty) else {
            return builder.load(
                ty,
                *leaves.next().expect("each leaf has an allocation"),
                Access::UNALIGNED,
            );
        };
        let members: Values =
            (0..length).map(|at| self.load(builder, leaves, self.layouts.member(ty, at))).collect();
        builder.compose(ty, &members)
    }

    fn store(&self, builder: &mut Builder, leaves: &mut std::slice::Iter<'_, Value>, value: Value) {
        let ty = builder.ty(value);
        let Some(length) = self.layouts.length(ty) else {
            return builder.store(
                *leaves.next().expect("each leaf has an allocation"),
                value,
                Access::UNALIGNED,
            );
        };
        for at in 0..length {
            let member = builder.member(value, at, self.layouts.member(ty, at));
            self.store(builder, leaves, member);
        }
    }

    fn access(&self, cx: &mut Rebuild<'_>, access: Value, place: LeafRun) {
        let leaves = || self.variables[place.variable].leaves[place.first_leaf as usize..].iter();
        let stored = cx.from.args(access).get(1).map(|&stored| cx.value(stored));
        match (stored, place.lane) {
            (Some(stored), None) => self.store(cx.to, &mut leaves(), stored),
            (Some(stored), Some(lane)) => {
                let old = self.load(cx.to, &mut leaves(), place.ty);
                let new = cx.to.with_member(old, &[(lane.into(), place.ty.lane())], stored);
                self.store(cx.to, &mut leaves(), new);
            }
            (None, lane) => {
                let whole = self.load(cx.to, &mut leaves(), place.ty);
                let loaded = lane.map_or(whole, |lane| cx.to.extract(whole, lane));
                cx.bind(access, loaded);
            }
        }
    }
}

impl Rewrite for VariableSplitter<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let (op, args) = (cx.from.op(value), cx.from.args(value));
        let pointer = if matches!(op, Op::Load(_) | Op::Store(_)) { args[0] } else { value };
        let place = self.places[index_of(pointer)];
        match (place.map(|place| (place, self.variables[place.variable].fate(cx.from))), op) {
            (Some((place, Fate::Split)), Op::Variable) => {
                let initial = args.first().map(|&initial| cx.value(initial));
                self.declare(cx.to, place.variable, initial);
            }
            (Some((place, Fate::Split)), Op::Load(_) | Op::Store(_)) => {
                self.access(cx, value, place)
            }
            (Some((_, Fate::Constant(constant))), Op::Variable) => {
                let initial = cx.value(constant);
                let variable = cx.to.inst(Op::Variable, cx.from.ty(value), &[initial]);
                cx.bind(value, variable);
            }
            (Some((_, Fate::Split | Fate::Unread)), _)
            | (Some((_, Fate::Constant(_))), Op::Store(_)) => {}
            _ => _ = cx.copy(value),
        }
    }
}
