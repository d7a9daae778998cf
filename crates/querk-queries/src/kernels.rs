//! Which kernels a module has, and how the source declares each.

use querk_base::Db;
use querk_ir::Kernel;
use querk_lower::{
    FunctionKey, KernelEntry, LinkSet, LinkedUnit, kernel_entry, kernels, trial_kernels,
};

use crate::settings::known_launch;

pub(crate) fn module_kernels<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    let entries = unit.set.map_or_else(|| kernels(db, *unit), |set| linked_kernels(db, set));
    let all = move || entries.iter();
    // A launch of no kernel that there is gets them all, so that its error can list them.
    let launch =
        known_launch(db, *unit).filter(|it| all().any(|entry| it.is_of(&entry.kernel.name)));
    all().filter(move |entry| launch.is_none_or(|it| it.is_of(&entry.kernel.name)))
}

#[salsa::tracked(returns(deref))]
fn linked_kernels<'db>(db: &'db dyn Db, set: LinkSet<'db>) -> Vec<KernelEntry<'db>> {
    let entries = set.units(db).iter().flat_map(|&unit| kernels(db, unit));
    let linked = |entry: &KernelEntry<'db>| KernelEntry {
        kernel: entry.kernel.clone(),
        function: entry.function.within(db, Some(set)),
    };
    entries.map(linked).collect()
}

/// With the templates that are checked and never compiled.
pub(crate) fn checked_kernels<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    module_kernels(db, unit).chain(trial_kernels(db, *unit))
}

pub(crate) fn declared_signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> &'db Kernel {
    match kernel.source(db).filter(|definition| definition.path(db).is_none()) {
        Some(in_opencl_c) => &kernel_entry(db, in_opencl_c).kernel,
        None => listed_signature(db, kernel.within(db, None)),
    }
}

/// One kernel's share of `kernels`, so that a change to another's leaves its readers valid.
#[salsa::tracked]
fn listed_signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Kernel {
    let unit = kernel.unit(db);
    let find = |entries: &'db [KernelEntry<'db>]| entries.iter().find(|it| it.function == kernel);
    let entry = find(kernels(db, *unit)).or_else(|| find(trial_kernels(db, *unit)));
    entry.expect("the function is a kernel").kernel.clone()
}
