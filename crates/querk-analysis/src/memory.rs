//! What each instruction does to memory, and which pointers may be into one object.

use querk_ir::{
    Definitions, Function, ImageOp, Kernel, Op, Purity, Space, Symbol, Value, index_of,
};
use rustc_hash::FxHashMap;

use crate::{PointerSource, object_of};

/// The functions whose result depends only on their arguments, and that do nothing else.
#[derive(Clone, Debug, Default)]
pub struct PureFunctions(FxHashMap<Symbol, bool>);

impl PureFunctions {
    /// Judges all that `caller` reaches. What is undefined or recursive is not pure.
    pub fn called_by(caller: &Function, definitions: &dyn Definitions) -> PureFunctions {
        let mut pure = PureFunctions::default();
        for (_, callee) in caller.calls() {
            pure.judge(callee, definitions);
        }
        pure
    }

    pub fn contains(&self, name: &Symbol) -> bool {
        self.0.get(name) == Some(&true)
    }

    fn judge(&mut self, name: &Symbol, definitions: &dyn Definitions) -> bool {
        if let Some(&known) = self.0.get(name) {
            return known;
        }
        self.0.insert(name.clone(), false);
        let Some(function) = definitions.function(name) else { return false };
        let is_pure = function.params().iter().all(|&it| function.ty(it).space().is_none())
            && self.keeps_to_itself(function, definitions);
        self.0.insert(name.clone(), is_pure);
        is_pure
    }

    fn keeps_to_itself(&mut self, function: &Function, definitions: &dyn Definitions) -> bool {
        function.values().all(|(value, inst)| {
            let space = |at: usize| function.ty(function.args(value)[at]).space();
            let is_own = |at: usize| {
                matches!(
                    function.op(object_of(function, function.args(value)[at])),
                    Op::Alloca { .. }
                )
            };
            let is_steady = |at: usize| is_own(at) || space(at) == Some(Space::Constant);
            match inst.op {
                Op::Load(access) => !access.volatile && is_steady(0),
                Op::Store(_) | Op::Zero { .. } => is_own(0),
                Op::Copy { .. } => is_own(0) && is_steady(1),
                Op::Call(callee) => self.judge(function.symbol(callee), definitions),
                Op::WorkItem(_) | Op::Image(_) => false,
                op => op == Op::Return || !op.has_effect() && !op.is_convergent(),
            }
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// A plain load.
    Read,
    /// A plain store.
    Write,
    /// Anything else that touches memory or depends on other work-items.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryFacts {
    /// For each parameter of a kernel: whether no other pointer reaches what it does.
    exclusive: Vec<bool>,
    is_pure_call: Vec<bool>,
}

impl MemoryFacts {
    pub fn of(function: &Function, kernel: Option<&Kernel>, pure: &PureFunctions) -> MemoryFacts {
        let params = kernel.iter().flat_map(|kernel| kernel.params.iter().zip(function.params()));
        let exclusive = params.map(|(param, &value)| {
            param.qualifiers.restrict || function.ty(value).space() == Some(Space::Local)
        });
        let is_pure_call = function.values().map(
            |(_, inst)| matches!(inst.op, Op::Call(callee) if pure.contains(function.symbol(callee))),
        );
        MemoryFacts { exclusive: exclusive.collect(), is_pure_call: is_pure_call.collect() }
    }

    pub fn effect(&self, function: &Function, value: Value) -> Effect {
        match function.op(value) {
            Op::Load(access) if !access.volatile => Effect::Read,
            Op::Store(access) if !access.volatile => Effect::Write,
            Op::Call(_) if self.is_pure_call[index_of(value)] => Effect::None,
            Op::Return => Effect::None,
            Op::Image(ImageOp::Read(_)) | Op::Opaque(_, Purity::Varying) => Effect::Other,
            op if op.has_effect() || op.is_convergent() => Effect::Other,
            _ => Effect::None,
        }
    }

    /// Whether the two pointers may be into one object.
    pub fn may_alias(&self, function: &Function, first: Value, second: Value) -> bool {
        let objects = [first, second].map(|pointer| object_of(function, pointer));
        if objects[0] == objects[1] {
            return true;
        }
        let spaces = objects.map(|object| function.ty(object).space());
        if let [Some(first), Some(second)] = spaces
            && !first.overlaps(second)
        {
            return false;
        }
        let [first, second] = objects.map(|object| PointerSource::of(function, object));
        self.may_reach(first, second) || self.may_reach(second, first)
    }

    /// Whether a pointer from `source` may be into the object that a different one starts.
    fn may_reach(&self, source: PointerSource<'_>, other: PointerSource<'_>) -> bool {
        let is_exclusive = |source| match source {
            PointerSource::Private { .. } => true,
            PointerSource::Argument(at) => self.exclusive.get(at) == Some(&true),
            _ => false,
        };
        match source {
            PointerSource::Private { .. } | PointerSource::Global(_) => false,
            // The caller may pass the same memory twice, or the address of a global.
            PointerSource::Argument(_) => !is_exclusive(source) && !is_exclusive(other),
            // A pointer from memory or from a choice may be based on any other.
            _ => true,
        }
    }
}
