//! Which kernels a module has, and how the source declares each.

use querk_base::{Db, Unit};
use querk_ir::Kernel;
use querk_lower::{FunctionKey, KernelEntry, kernel_entry, kernels, trial_kernels};

use crate::settings::known_launch;

pub(crate) fn module_kernels<'db>(
    db: &'db dyn Db,
    unit: Unit,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    let all = move || unit.members(db).flat_map(move |member| kernels(db, member));
    // A launch of no kernel that there is gets them all, so that its error can list them.
    let launch =
        known_launch(db, unit).filter(|it| all().any(|entry| it.is_of(&entry.kernel.name)));
    all().filter(move |entry| launch.is_none_or(|it| it.is_of(&entry.kernel.name)))
}

/// With the templates that are checked and never compiled.
pub(crate) fn checked_kernels<'db>(
    db: &'db dyn Db,
    unit: Unit,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    module_kernels(db, unit).chain(trial_kernels(db, unit))
}

pub(crate) fn declared_signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> &'db Kernel {
    match kernel.source(db).filter(|definition| definition.path(db).is_none()) {
        Some(in_opencl_c) => &kernel_entry(db, in_opencl_c).kernel,
        None => listed_signature(db, kernel),
    }
}

/// One kernel's share of `kernels`, so that a change to another's leaves its readers valid.
#[salsa::tracked]
fn listed_signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Kernel {
    let unit = kernel.unit(db);
    let find = |entries: &'db [KernelEntry<'db>]| entries.iter().find(|it| it.function == kernel);
    let entry = find(kernels(db, unit)).or_else(|| find(trial_kernels(db, unit)));
    entry.expect("the function is a kernel").kernel.clone()
}
