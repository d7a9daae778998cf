//! What each pointer is made from.
//!
//! A pointer either starts an object, or is derived from other pointers. The optimiser and the
//! checks ask two questions about that:
//!
//! - [`object_of`] goes back through arithmetic and casts, and stops where a pointer is chosen
//!   among several. Aliasing rests on it.
//! - [`PointerClasses`] goes through such choices too, and gathers all that they may give.
//!
//! Neither looks through memory or calls. Legalisation does, with an analysis of the whole program.

use querk_ir::{ConvertOp, Function, Op, Symbol, Type, Value, index_of};

use crate::Tree;

/// Where one pointer comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerSource<'a> {
    /// It is a private variable of this many bytes.
    Private {
        size: u32,
    },
    Global(&'a Symbol),
    /// It is the function's parameter at this position.
    Argument(usize),
    PrintfBuffer,
    /// It is this other pointer, after arithmetic or a cast.
    Derived(Value),
    /// It is one of several: a `select`, or the parameter of a label.
    Choice,
    /// It is null or undefined, and so into no object.
    Nowhere,
    /// It comes from memory, from an integer or from a call.
    Unknown,
}

impl PointerSource<'_> {
    pub fn of(function: &Function, pointer: Value) -> PointerSource<'_> {
        match function.op(pointer) {
            Op::Alloca { size, .. } => PointerSource::Private { size },
            Op::Global(name) => PointerSource::Global(function.symbol(name)),
            // A function's own parameters are its first values.
            Op::Param if index_of(pointer) < function.params().len() => {
                PointerSource::Argument(index_of(pointer))
            }
            Op::PrintfBuffer => PointerSource::PrintfBuffer,
            Op::PtrAdd { .. } | Op::Convert(ConvertOp::SpaceCast) => {
                PointerSource::Derived(function.args(pointer)[0])
            }
            Op::Select | Op::Param => PointerSource::Choice,
            Op::Const(_) | Op::Undef => PointerSource::Nowhere,
            _ => PointerSource::Unknown,
        }
    }
}

/// The pointer that another was made from by arithmetic and casts.
pub fn object_of(function: &Function, mut pointer: Value) -> Value {
    while let PointerSource::Derived(from) = PointerSource::of(function, pointer) {
        pointer = from;
    }
    pointer
}

/// As [`object_of`], with the distance in bytes, if the pointer was only moved by constants.
pub fn fixed_place(function: &Function, mut pointer: Value) -> Option<(Value, i64)> {
    let mut offset = 0i64;
    while let PointerSource::Derived(from) = PointerSource::of(function, pointer) {
        if let Op::PtrAdd { stride, .. } = function.op(pointer) {
            let steps = function.signed_constant(function.args(pointer)[1])?;
            offset = offset.checked_add(steps.checked_mul(stride.into())?)?;
        }
        pointer = from;
    }
    Some((pointer, offset))
}

/// The pointers among which a [`PointerSource::Choice`] chooses.
pub fn choices_of(function: &Function, tree: &Tree, pointer: Value) -> impl Iterator<Item = Value> {
    let arms = function.args(pointer).iter().skip(1).copied();
    arms.chain(tree.incoming(function, pointer))
}

/// The sets of pointers that are made from one another. Pointers of two classes are into different
/// objects, unless one of them has an unknown source or the caller passes overlapping arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PointerClasses {
    /// For each value.
    classes: Vec<Option<u32>>,
    count: usize,
}

impl PointerClasses {
    pub fn of(function: &Function, tree: &Tree) -> PointerClasses {
        PointerClasses::with_equals(function, tree, |_| None)
    }

    /// For a pointer of unknown source, `equal_to` gives another that the caller knows it to equal.
    pub fn with_equals(
        function: &Function,
        tree: &Tree,
        equal_to: impl Fn(Value) -> Option<Value>,
    ) -> PointerClasses {
        let is_pointer = |&value: &Value| {
            matches!(function.ty(value), Type::Ptr(_))
                && PointerSource::of(function, value) != PointerSource::Nowhere
        };
        let pointers: Vec<Value> = function.values().map(|it| it.0).filter(is_pointer).collect();
        // A union-find forest, in which the root of each set is its earliest value.
        let mut parents: Vec<usize> = (0..function.size()).collect();
        for &pointer in &pointers {
            let mut unite = |source: Value| {
                if is_pointer(&source) {
                    let [a, b] = [pointer, source].map(|it| root(&mut parents, index_of(it)));
                    parents[a.max(b)] = a.min(b);
                }
            };
            match PointerSource::of(function, pointer) {
                PointerSource::Derived(from) => unite(from),
                PointerSource::Choice => choices_of(function, tree, pointer).for_each(unite),
                PointerSource::Unknown => equal_to(pointer).into_iter().for_each(unite),
                _ => {}
            }
        }
        let (mut classes, mut count) = (vec![None; function.size()], 0);
        for pointer in pointers.into_iter().map(index_of) {
            // A root comes before the rest of its set, so it has been numbered by now.
            classes[pointer] = classes[root(&mut parents, pointer)].or_else(|| {
                count += 1;
                Some(count as u32 - 1)
            });
        }
        PointerClasses { classes, count }
    }

    /// Classes are numbered from zero, in the order of their first pointers.
    pub fn count(&self) -> usize {
        self.count
    }

    /// None for null, for an undefined pointer, and for what is no pointer.
    pub fn class_of(&self, pointer: Value) -> Option<usize> {
        self.classes[index_of(pointer)].map(|class| class as usize)
    }
}

fn root(parents: &mut [usize], mut at: usize) -> usize {
    while parents[at] != at {
        parents[at] = parents[parents[at]];
        at = parents[at];
    }
    at
}
