//! Optimises a kernel together with all that it reaches.

use std::sync::Arc;

use querk_ir::{
    Access, Builder, Definitions, Function, Global, Inlining, Kernel, ParamKind, Program,
    Signature, Space, Symbol, Type, Values,
};
use rustc_hash::FxHashMap;

use crate::inline::{CallCounts, inline};
use crate::{OptimizationLevel, Pass, Pipeline, verified};

/// Past this, a callee is inlined only if that may let a variable be promoted. Every later pass would
/// rebuild all of one huge function, and the driver inlines the rest anyway.
const LARGE_PROGRAM: usize = 8_000;

/// A kernel of up to this [`inlined_size`] has every callee inlined that may take a private variable.
/// The driver would inline those anyway, but takes far longer to promote the variables and to find
/// what is then constant.
const LARGEST_FLATTENED: usize = 400_000;

/// How many instructions the kernel has once every call is inlined, as drivers do.
pub fn inlined_size(program: &Program) -> usize {
    let mut sizes = FxHashMap::<&Symbol, usize>::default();
    for (name, function) in &program.functions {
        let callees = function.calls().map(|(_, callee)| sizes[callee]);
        sizes.insert(name, callees.fold(function.size(), usize::saturating_add));
    }
    sizes[program.entry().name()]
}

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
    inline_in_kernel(&program, pipeline)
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

fn inline_in_kernel<'a>(program: &'a Program, mut pipeline: Pipeline<'a>) -> Program {
    let counts = CallCounts::of(program.functions.values().map(Arc::as_ref), &[]);
    let is_large = program.functions.values().map(|it| it.size()).sum::<usize>() > LARGE_PROGRAM;
    let is_flattened =
        pipeline.level == OptimizationLevel::Speed && inlined_size(program) <= LARGEST_FLATTENED;
    let absorbs = |callee: &Function| match may_take_variable(callee) {
        true => {
            counts.absorbs(callee) || is_flattened && callee.signature.inlining != Inlining::Never
        }
        false => counts.absorbs(callee) && !is_large,
    };
    pipeline.definitions = program;
    let mut updated = Updated { program, functions: FxHashMap::default() };
    let stays =
        |function: &Function| function.name() == program.entry().name() || !absorbs(function);
    for function in program.functions.values().filter(|function| stays(function)) {
        let inlined = || inline(function, program, |call| absorbs(call.callee));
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
