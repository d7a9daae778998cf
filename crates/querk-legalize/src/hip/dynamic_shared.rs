//! `extern __shared__` arrays. Each arrives as a local global of no size, all are the same memory,
//! and the host sizes that through one more argument.

use std::sync::{Arc, LazyLock};

use querk_ir::{
    Builder, Definitions, Function, Global, KernelParam, ParamKind, Program, Qualifiers, Space,
    Symbol, Type, Value,
};
use rustc_hash::FxHashSet;

use super::hidden::{pass_as_parameter, replace};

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
    let arrays: Vec<(Value, u64)> = arrays.iter().map(|&(array, _)| (array, 0)).collect();
    let address = |builder: &mut Builder| builder.global(name, Type::Ptr(Space::Local));
    (!arrays.is_empty()).then(|| replace(function, &arrays, &FxHashSet::default(), address))
}

/// Adds a last parameter to the kernel, and to each function that reaches [`DYNAMIC_SHARED`].
pub fn pass_dynamic_shared(program: &Program) -> Program {
    pass_as_parameter(program, Space::Local, |name| (*name == DYNAMIC_SHARED).then_some(0))
}
