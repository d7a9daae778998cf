//! Helps the stages that put functions of the built-in library in the place of instructions.

use std::sync::Arc;

use querk_ir::{Builder, Definitions, Function, Global, Program, Symbol, Value, Values};
use querk_opt::verified;

/// Replaces each function for which `rewrite` gives another, and adds what those call from
/// `library`. `None` if it gives none.
pub(crate) fn rewrite_functions(
    stage: &str,
    program: &Program,
    library: &dyn Definitions,
    rewrite: impl Fn(&Function) -> Option<Function>,
) -> Option<Program> {
    let mut changed = None;
    for (name, function) in &program.functions {
        if let Some(new) = rewrite(function) {
            changed.get_or_insert_with(|| program.clone()).functions[name] =
                Arc::new(verified(stage, new));
        }
    }
    let own = changed?;
    Some(Program::reached_from(own.entry().clone(), &WithLibrary { own: &own, library }))
}

/// Calls a function of the library, which takes scalars, for each lane.
pub(crate) fn call(b: &mut Builder, name: &str, args: &[Value]) -> Value {
    let ty = b.ty(args[0]);
    let callee = Symbol::library(name, ty.scalar());
    let lane = |lane| {
        let scalars: Values = args.iter().map(|&arg| b.extract(arg, lane)).collect();
        b.call(&callee, ty.lane(), &scalars)
    };
    let lanes: Values = (0..ty.lanes()).map(lane).collect();
    b.vector(&lanes)
}

struct WithLibrary<'a> {
    own: &'a Program,
    library: &'a dyn Definitions,
}

impl Definitions for WithLibrary<'_> {
    fn function(&self, name: &Symbol) -> Option<&Arc<Function>> {
        self.own.function(name).or_else(|| self.library.function(name))
    }

    fn global(&self, name: &Symbol) -> Option<&Arc<Global>> {
        self.own.global(name).or_else(|| self.library.global(name))
    }
}
