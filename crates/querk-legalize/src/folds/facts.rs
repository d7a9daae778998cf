//! What a driver can learn from the kernel as a whole.

use querk_ir::shader::{Shader, Variable, VariableStorage};
use querk_ir::{ConvertOp, Function, Op, Symbol, Type, Value};
use querk_target::Target;
use rustc_hash::FxHashSet;

/// What holds for the whole kernel, since the driver inlines all of it.
pub(crate) struct KernelFacts<'t> {
    pub(super) target: &'t Target,
    pub(super) entry: Symbol,
    /// The variables whose contents the driver cannot know.
    pub(super) from_host: FxHashSet<Symbol>,
    /// The variables that start with contents of their own.
    pub(super) initialized: FxHashSet<Symbol>,
    pub(super) loaded: FxHashSet<Symbol>,
    pub(super) stored: FxHashSet<Symbol>,
    pub(super) stored_by_callees: FxHashSet<Symbol>,
    pub(super) makes_integers: bool,
    pub(super) widens_floats: bool,
}

/// The variable that a load or a store accesses.
pub(super) fn variable_of(function: &Function, access: Value) -> &Symbol {
    let Op::Element(name) = function.op(function.args(access)[0]) else {
        unreachable!("memory is reached through elements");
    };
    function.symbol(name)
}

pub(super) fn narrows(function: &Function, conversion: Value) -> bool {
    let from = function.ty(function.args(conversion)[0]);
    function.ty(conversion).scalar().bits() < from.scalar().bits()
}

impl<'t> KernelFacts<'t> {
    pub(crate) fn of(shader: &Shader, target: &'t Target) -> Self {
        let named = |is_wanted: fn(&VariableStorage) -> bool| {
            let variables = shader.variables.iter().filter(
                |(_, variable)| matches!(variable, Variable::Array { storage, .. } if is_wanted(storage)),
            );
            variables.map(|(name, _)| name.clone()).collect()
        };
        let mut facts = KernelFacts {
            target,
            entry: shader.functions.last().expect("it has an entry point").name().clone(),
            from_host: named(|storage| match storage {
                VariableStorage::Buffer { sharing, .. } => sharing.read_only,
                other => matches!(
                    other,
                    VariableStorage::Uniform { .. } | VariableStorage::Arguments { .. }
                ),
            }),
            initialized: named(|it| {
                matches!(it, VariableStorage::Private { initial: Some(_), .. })
            }),
            loaded: FxHashSet::default(),
            stored: FxHashSet::default(),
            stored_by_callees: FxHashSet::default(),
            makes_integers: false,
            widens_floats: false,
        };
        for function in &shader.functions {
            if *function.name() == facts.entry {
                facts.stored_by_callees = facts.stored.clone();
            }
            for (value, inst) in function.values() {
                match inst.op {
                    Op::Load(_) => _ = facts.loaded.insert(variable_of(function, value).clone()),
                    Op::Store(_) => _ = facts.stored.insert(variable_of(function, value).clone()),
                    Op::Convert(ConvertOp::FloatToSigned | ConvertOp::FloatToUnsigned) => {
                        facts.makes_integers = true;
                    }
                    Op::Convert(ConvertOp::FloatResize) => {
                        facts.widens_floats |= !narrows(function, value);
                    }
                    _ => {}
                }
            }
        }
        facts
    }

    /// Whether it is up to `folds` to keep the special values of the type.
    pub(super) fn guards(&self, ty: Type) -> bool {
        let Target { device, maths, .. } = self.target;
        ty.is_float()
            && !maths.ignores_specials
            && !device.float_modes.preserve_specials.contains(ty.scalar().bits())
    }
}
