//! Memory that the source names as globals, and that the host passes as one more argument.

use std::sync::Arc;

use querk_ir::{
    Builder, ConvertOp, Function, Op, Program, Rebuild, Rewrite, Space, Symbol, Type, Value,
};
use querk_opt::verified;
use rustc_hash::FxHashSet;

/// Adds a last parameter to the kernel, and to each function that reaches a global for which
/// `offset_of` answers. Such a global becomes that many bytes after the parameter.
pub(super) fn pass_as_parameter(
    program: &Program,
    space: Space,
    offset_of: impl Fn(&Symbol) -> Option<u64>,
) -> Program {
    let (mut passed, mut takers) = (program.clone(), FxHashSet::default());
    passed.globals.retain(|name, _| offset_of(name).is_none());
    for (name, function) in &program.functions {
        let placed = function.globals().filter_map(|(it, name)| Some((it, offset_of(name)?)));
        let placed: Vec<(Value, u64)> = placed.collect();
        if !placed.is_empty()
            || function.calls().any(|(_, callee)| takers.contains(callee))
            || name == program.entry().name()
        {
            let start = |builder: &mut Builder| builder.param(Type::Ptr(space));
            passed.functions[name] = Arc::new(replace(function, &placed, &takers, start));
            takers.insert(name);
        }
    }
    passed
}

/// Puts each of the `placed` globals at its offset from one address, and passes that to `takers`.
pub(super) fn replace(
    function: &Function,
    placed: &[(Value, u64)],
    takers: &FxHashSet<&Symbol>,
    start: impl FnOnce(&mut Builder) -> Value,
) -> Function {
    let mut builder = Builder::with_capacity(function.signature.clone(), function.size());
    let mut cx = Rebuild::new(function, &mut builder, None);
    for &param in function.params() {
        cx.copy(param);
    }
    let start = start(cx.to);
    for &(global, offset) in placed {
        let mut address = cx.to.ptr_offset(start, offset as i64);
        // No cast leads into the constant space, but on the device both are the same addresses.
        if cx.to.ty(address) != function.ty(global) {
            let number = cx.to.convert(ConvertOp::PtrToInt, address, cx.to.size_type());
            address = cx.to.convert(ConvertOp::IntToPtr, number, function.ty(global));
        }
        cx.bind(global, address);
    }
    cx.run(&mut Passing { start, takers });
    verified("passing globals as a parameter", builder.finish())
}

struct Passing<'a> {
    start: Value,
    takers: &'a FxHashSet<&'a Symbol>,
}

impl Rewrite for Passing<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        match cx.from.op(value) {
            Op::Call(callee) if self.takers.contains(cx.from.symbol(callee)) => {
                let mut args = cx.args(value);
                args.push(self.start);
                let result = cx.to.call(cx.from.symbol(callee), cx.from.ty(value), &args);
                cx.bind(value, result);
            }
            _ => _ = cx.copy(value),
        }
    }
}
