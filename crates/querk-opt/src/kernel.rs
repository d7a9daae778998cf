//! Optimises a kernel together with all that it reaches.

use std::sync::Arc;

use querk_ir::{
    Access, Builder, Definitions, Function, Global, Kernel, ParamKind, Program, Signature, Space,
    Symbol, Type, Values,
};
use rustc_hash::FxHashMap;

use crate::inline::{CallCounts, inline};
use crate::{OptimizationLevel, Pass, Pipeline, verified};

/// Past this, a callee is inlined only if that may let a variable be promoted. Every later pass would
/// rebuild all of one huge function, and the driver inlines the rest anyway.
const LARGE_PROGRAM: usize = 8_000;

/// `function` and everything in `definitions` are simplified already. In the result, the kernel
/// takes each by-value record as a pointer into the argument space.
pub fn optimize_kernel(
    kernel: &Kernel,
    function: &Arc<Function>,
    definitions: &dyn Definitions,
    level: OptimizationLevel,
) -> Program {
    optimize_with(kernel, function, Pipeline::new(definitions, level))
}

pub(crate) fn optimize_with(
    kernel: &Kernel,
    function: &Arc<Function>,
    pipeline: Pipeline<'_>,
) -> Program {
    let has_records = kernel.params.iter().any(|it| matches!(it.kind, ParamKind::Record { .. }));
    let entry =
        if has_records { Arc::new(copy_records(kernel, function)) } else { function.clone() };
    let program = Program::reached_from(entry, pipeline.definitions);
    if pipeline.level == OptimizationLevel::None || program.functions.len() == 1 {
        return program;
    }
    inline_single_calls(&program, pipeline)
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

fn inline_single_calls<'a>(program: &'a Program, mut pipeline: Pipeline<'a>) -> Program {
    let counts = CallCounts::of(program.functions.values().map(Arc::as_ref), &[]);
    let is_large = program.functions.values().map(|it| it.size()).sum::<usize>() > LARGE_PROGRAM;
    let absorbs =
        |callee: &Function| counts.absorbs(callee) && (!is_large || may_take_variable(callee));
    pipeline.definitions = program;
    let mut updated = Updated { program, functions: FxHashMap::default() };
    for function in program.functions.values().filter(|function| !absorbs(function)) {
        let inlined = || inline(function, program, |callee, _| absorbs(callee));
        if let Some(inlined) = pipeline.observed(Pass::Inline, function, inlined) {
            updated.functions.insert(function.name(), Arc::new(pipeline.after_inlining(inlined)));
        }
    }
    let entry = updated.function(program.entry().name()).expect("the kernel is in its program");
    Program::reached_from(entry.clone(), &updated)
}

fn may_take_variable(function: &Function) -> bool {
    let mut types = function.params().iter().map(|&param| function.ty(param));
    types.any(|ty| matches!(ty, Type::Ptr(Space::Private | Space::Generic)))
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
