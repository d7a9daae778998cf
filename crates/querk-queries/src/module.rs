//! A unit's module, for whichever target it has.

use querk_base::{Db, Unit};
use querk_legalize::Refusal;
use querk_lower::{FunctionKey, KernelEntry, LinkSet, LinkedUnit};
use querk_target::Api;

use crate::kernels::module_kernels;
use crate::optimized::optimized;
use crate::settings::api;
use crate::{opencl, vulkan};

/// Why the target cannot run the kernel.
pub(crate) fn refusal<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Option<&'db Refusal> {
    match api(db, *kernel.unit(db)) {
        Api::Vulkan => vulkan::refusal(db, kernel),
        Api::OpenCl => opencl::refusal(db, kernel),
    }
}

/// The unit must have no errors.
pub(crate) fn module<'db>(db: &'db dyn Db, unit: LinkedUnit<'db>) -> &'db [u32] {
    module_within(db, unit.unit, unit.set)
}

/// Callers copy the module, and linking it again is quick, so few are kept.
#[salsa::tracked(returns(deref), no_eq, lru = 32)]
fn module_within<'db>(db: &'db dyn Db, unit: Unit, set: Option<LinkSet<'db>>) -> Vec<u32> {
    link(db, LinkedUnit { unit, set }, None)
}

fn chosen<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    only: Option<&str>,
) -> impl Iterator<Item = &'db KernelEntry<'db>> {
    module_kernels(db, unit)
        .filter(move |entry| only.is_none_or(|name| entry.kernel.name.as_str() == name))
}

pub(crate) fn link(db: &dyn Db, unit: LinkedUnit<'_>, only: Option<&str>) -> Vec<u32> {
    let kernels: Vec<_> = chosen(db, unit, only).map(|entry| entry.function).collect();
    let words = match api(db, *unit) {
        Api::Vulkan => vulkan::link(db, unit, &kernels),
        Api::OpenCl => opencl::link(db, unit, &kernels),
    };
    tracing::info!(target: crate::LOG_TARGET, kernels = kernels.len(), words = words.len(), "linked");
    words
}

pub(crate) fn ir_text(db: &dyn Db, unit: LinkedUnit<'_>, only: Option<&str>) -> String {
    let text = |entry: &KernelEntry<'_>| {
        format!("; kernel {}\n{}", entry.kernel.name, optimized(db, entry.function))
    };
    chosen(db, unit, only).map(text).collect::<Vec<_>>().join("\n")
}
