//! The variables of a HIP program whose runtime keeps them, as that of `querk cc` does.

use querk_base::{Db, Unit};
use querk_ir::Symbol;
use querk_legalize::hip::{VariableLayout, is_failure, is_hosted};
use querk_lower::{FunctionKey, LinkSet, LinkedUnit, device_variables, global_named, lowered};

use crate::call_graph::call_graph;
use crate::kernels::module_kernels;
use crate::settings::hosts_variables;

fn globals<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> impl Iterator<Item = &'db Symbol> {
    let functions = call_graph(db, kernel).functions.iter();
    functions.flat_map(move |&it| lowered(db, it).function.globals()).map(|(_, name)| name)
}

pub(crate) fn layout<'db>(db: &'db dyn Db, unit: LinkedUnit<'db>) -> &'db VariableLayout {
    // Every kernel of a set has the same layout, whichever unit it is from.
    layout_within(db, unit.members(db).next().expect("a unit is its own member"), unit.set)
}

#[salsa::tracked]
fn layout_within<'db>(db: &'db dyn Db, unit: Unit, set: Option<LinkSet<'db>>) -> VariableLayout {
    let unit = LinkedUnit { unit, set };
    let declared = device_variables(db, unit);
    let reached = module_kernels(db, unit).flat_map(|entry| globals(db, entry.function));
    VariableLayout::of(declared.iter().chain(reached.map(|it| it as _)), |name| {
        global_named(db, unit, name)
    })
}

/// Whether the kernel takes the address of the variables. It goes by the lowered functions, so that
/// the runtime can know without optimising anything.
#[salsa::tracked(returns(copy))]
pub(crate) fn takes_variables<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> bool {
    let unit = kernel.unit(db);
    let is_placed = |name| global_named(db, unit, name).is_some_and(|it| is_hosted(name, it));
    hosts_variables(db, *unit) && globals(db, kernel).any(is_placed) || may_fail(db, kernel)
}

pub(crate) fn may_fail<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> bool {
    let mut functions = call_graph(db, kernel).functions.iter();
    hosts_variables(db, *kernel.unit(db))
        && functions.any(|&it| is_failure(lowered(db, it).function.name()))
}
