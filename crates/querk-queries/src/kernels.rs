//! Which kernels a module has, and how the source declares each.

use querk_base::Db;
use querk_ir::Kernel;
use querk_lower::{
    FunctionKey, KernelEntry, LinkSet, LinkedUnit, is_superseded, kernel_entry, kernels,
    trial_kernels,
};
use rustc_hash::FxHashSet;

use crate::settings::known_launch;

pub(crate) fn module_kernels<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    let entries = unit.set.map_or_else(|| kernels(db, *unit), |set| linked_kernels(db, set));
    let all = move || entries.iter();
    // `querk run` compiles only the kernel that it launches. If no kernel has that name, all are
    // kept, so that the error can list them.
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
    let mut entries: Vec<_> =
        entries.map(linked).filter(|it| !is_superseded(db, it.function)).collect();
    // Two `static` kernels may have one name, which a module cannot give to two entry points.
    let mut names = FxHashSet::default();
    for entry in &mut entries {
        if !names.insert(entry.kernel.name.clone()) && entry.function.source(db).is_none() {
            let unit = *entry.function.unit(db);
            let position =
                set.units(db).iter().position(|&it| it == unit).expect("it is of the set");
            entry.kernel.name = format!("{}@{position}", entry.kernel.name).into();
        }
    }
    entries
}

/// The module's kernels, and a trial instance of each template kernel that has no real one.
pub(crate) fn checked_kernels<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    module_kernels(db, unit).chain(trial_kernels(db, *unit))
}

pub(crate) fn declared_signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> &'db Kernel {
    match kernel.source(db).filter(|definition| definition.path(db).is_none()) {
        Some(in_opencl_c) => &kernel_entry(db, in_opencl_c).kernel,
        None if kernel.source(db).is_none() => listed_signature(db, kernel),
        None => listed_signature(db, kernel.within(db, None)),
    }
}

/// One kernel's share of `kernels`, so that a change to another's leaves its readers valid.
#[salsa::tracked]
fn listed_signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Kernel {
    let unit = kernel.unit(db);
    let find = |entries: &'db [KernelEntry<'db>]| entries.iter().find(|it| it.function == kernel);
    let listed = unit.set.map_or_else(|| kernels(db, *unit), |set| linked_kernels(db, set));
    let entry = find(listed).or_else(|| find(trial_kernels(db, *unit)));
    entry.expect("the function is a kernel").kernel.clone()
}
