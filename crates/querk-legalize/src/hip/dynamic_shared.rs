//! `extern __shared__` arrays. Each arrives as a local global of no size, all are the same memory,
//! and the host sizes that through one more argument.

use std::sync::{Arc, LazyLock};

use querk_ir::{
    Builder, Definitions, Function, Global, KernelParam, Op, ParamKind, Program, Qualifiers,
    Rebuild, Rewrite, Space, Symbol, Type, Value,
};
use querk_opt::verified;
use rustc_hash::FxHashSet;

/// The name under which the optimiser knows all of them.
pub const DYNAMIC_SHARED: Symbol = Symbol::new_static(".dynamic_shared");

/// The definition of [`DYNAMIC_SHARED`].
pub fn dynamic_shared() -> &'static Arc<Global> {
    static GLOBAL: LazyLock<Arc<Global>> = LazyLock::new(|| {
        let relocations = Vec::new();
        Arc::new(Global { space: Space::Local, size: 0, align: 16, bytes: None, relocations })
    });
    &GLOBAL
}

pub fn dynamic_shared_param() -> KernelParam {
    KernelParam {
        name: Symbol::new_static("dynamic_shared"),
        type_name: "char*".to_owned(),
        kind: ParamKind::Pointer(Space::Local),
        qualifiers: Qualifiers::default(),
    }
}

/// Gives all the arrays one name, since distinct globals are taken not to overlap. That is `name`,
/// or else the first one's. `None` if the function mentions none.
pub fn merge_dynamic_shared(
    function: &Function,
    definitions: &dyn Definitions,
    name: Option<&Symbol>,
) -> Option<Function> {
    let is_dynamic = |name| definitions.global(name).is_some_and(|it| it.is_dynamic_shared());
    let arrays: Vec<(Value, &Symbol)> = function.globals().filter(|it| is_dynamic(it.1)).collect();
    let name = name.unwrap_or(arrays.first()?.1);
    let arrays: Vec<Value> = arrays.iter().map(|&(array, _)| array).collect();
    let address = |builder: &mut Builder| builder.global(name, Type::Ptr(Space::Local));
    (!arrays.is_empty()).then(|| replace(function, &arrays, &FxHashSet::default(), address))
}

/// Adds a last parameter to the kernel, and to each function that reaches [`DYNAMIC_SHARED`].
pub fn pass_dynamic_shared(program: &Program) -> Program {
    let (mut passed, mut takers) = (program.clone(), FxHashSet::default());
    passed.globals.shift_remove(&DYNAMIC_SHARED);
    for (name, function) in &program.functions {
        let arrays = function.globals().filter(|(_, name)| **name == DYNAMIC_SHARED);
        let arrays: Vec<Value> = arrays.map(|(array, _)| array).collect();
        if !arrays.is_empty()
            || function.calls().any(|(_, callee)| takers.contains(callee))
            || name == program.entry().name()
        {
            let address = |builder: &mut Builder| builder.param(Type::Ptr(Space::Local));
            passed.functions[name] = Arc::new(replace(function, &arrays, &takers, address));
            takers.insert(name);
        }
    }
    passed
}

/// Puts one address in the place of `arrays`, and passes it to `takers`.
fn replace(
    function: &Function,
    arrays: &[Value],
    takers: &FxHashSet<&Symbol>,
    address: impl FnOnce(&mut Builder) -> Value,
) -> Function {
    let mut builder = Builder::with_capacity(function.signature.clone(), function.size());
    let mut cx = Rebuild::new(function, &mut builder, None);
    for &param in function.params() {
        cx.copy(param);
    }
    let address = address(cx.to);
    for &array in arrays {
        cx.bind(array, address);
    }
    cx.run(&mut Passing { address, takers });
    verified("passing dynamic shared memory", builder.finish())
}

struct Passing<'a> {
    address: Value,
    takers: &'a FxHashSet<&'a Symbol>,
}

impl Rewrite for Passing<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        match cx.from.op(value) {
            Op::Call(callee) if self.takers.contains(cx.from.symbol(callee)) => {
                let mut args = cx.args(value);
                args.push(self.address);
                let result = cx.to.call(cx.from.symbol(callee), cx.from.ty(value), &args);
                cx.bind(value, result);
            }
            _ => _ = cx.copy(value),
        }
    }
}
