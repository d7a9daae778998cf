//! Optimises a kernel together with all that it reaches.

use std::sync::Arc;

use querk_ir::{
    Access, Builder, Definitions, Function, Global, Inlining, Kernel, ParamKind, Program,
    Signature, Space, Symbol, Type, Values,
};
use rustc_hash::FxHashMap;

use crate::inline::inline;
use crate::promote::{self, promote};
use crate::{Level, verified};

/// `function` and everything in `definitions` are simplified already. In the result, the kernel
/// takes each by-value record as a pointer into the argument space.
pub fn optimize_kernel(
    kernel: &Kernel,
    function: &Arc<Function>,
    definitions: &dyn Definitions,
    level: Level,
) -> Program {
    let has_records = kernel.params.iter().any(|it| matches!(it.kind, ParamKind::Record { .. }));
    let entry =
        if has_records { Arc::new(copy_records(kernel, function)) } else { function.clone() };
    let program = Program::reached_from(entry, definitions);
    if level == Level::None || program.functions.len() == 1 {
        return program;
    }
    inline_single_calls(&program)
}

/// A function that gives the kernel's own function a private copy of each record.
fn copy_records(kernel: &Kernel, function: &Function) -> Function {
    let name = format!("{}.entry", function.name()).into();
    let mut builder = Builder::new(Signature { name, ..function.signature.clone() });
    let mut args = Values::new();
    for (param, &value) in kernel.params.iter().zip(function.params()) {
        args.push(match param.kind {
            ParamKind::Record { size, align } => {
                let argument = builder.param(Type::Ptr(Space::Argument));
                let copy = builder.alloca(size, align);
                builder.copy(copy, argument, size, Access::aligned(align));
                copy
            }
            _ => builder.param(function.ty(value)),
        });
    }
    builder.call(function.name(), Type::Void, &args);
    verified("copying records", builder.finish())
}

/// A function that is called once can be inlined for free, whatever its size.
fn inline_single_calls(program: &Program) -> Program {
    let mut call_counts = FxHashMap::<&Symbol, u32>::default();
    for (_, callee) in program.functions.values().flat_map(|function| function.calls()) {
        *call_counts.entry(callee).or_default() += 1;
    }
    let is_absorbed = |function: &Function| {
        call_counts.get(function.name()) == Some(&1)
            && function.signature.inlining != Inlining::Never
    };
    let mut updated = Updated { program, functions: FxHashMap::default() };
    for function in program.functions.values().filter(|function| !is_absorbed(function)) {
        if let Some(mut inlined) = inline(function, program, |callee, _| is_absorbed(callee)) {
            if promote::may_help(&inlined) {
                inlined = promote(&inlined, program);
            }
            updated.functions.insert(function.name(), Arc::new(inlined));
        }
    }
    let entry = updated.function(program.entry().name()).expect("the kernel is in its program");
    Program::reached_from(entry.clone(), &updated)
}

struct Updated<'a> {
    program: &'a Program,
    functions: FxHashMap<&'a Symbol, Arc<Function>>,
}

impl Definitions for Updated<'_> {
    fn function(&self, name: &Symbol) -> Option<&Arc<Function>> {
        self.functions.get(name).or_else(|| self.program.function(name))
    }

    fn global(&self, name: &Symbol) -> Option<&Arc<Global>> {
        self.program.global(name)
    }
}
