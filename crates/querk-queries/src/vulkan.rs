//! From optimised kernels to a module for Vulkan.
//!
//! The kernels of a module share descriptor sets and constants. So each first says what it `needs`,
//! the unit's `abi` is settled from all of those, and only then is each legalised and written.

use querk_base::{Db, Unit};
use querk_ir::Kernel;
use querk_legalize::{Abi, KernelAbi, Legalized, Needs, Refusal};
use querk_lower::{FunctionKey, LinkSet, LinkedUnit};
use querk_spirv::KernelCode;
use querk_target::KnownLaunch;

use crate::call_graph::call_graph;
use crate::fault;
use crate::kernels::module_kernels;
use crate::optimized::{kernel_signature, optimized};
use crate::problem::source_lines;
use crate::settings::{known_launch, target, version};
use crate::simplified::Simplified;
use crate::warps::DeviceKernel;

#[salsa::tracked]
pub(crate) fn needs<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Needs {
    fault::during("legalising", db, kernel, || {
        Needs::of(kernel_signature(db, kernel), optimized(db, kernel), target(db, kernel.unit(db)))
    })
}

fn abi<'db>(db: &'db dyn Db, unit: LinkedUnit<'db>) -> &'db Abi {
    abi_within(db, unit.unit, unit.set)
}

#[salsa::tracked]
fn abi_within<'db>(db: &'db dyn Db, unit: Unit, set: Option<LinkSet<'db>>) -> Abi {
    let unit = LinkedUnit { unit, set };
    let kernels = module_kernels(db, unit).map(|entry| entry.function);
    let sound = kernels.filter(|&kernel| call_graph(db, kernel).problems.is_empty());
    let needs: Vec<&Needs> = sound.map(|kernel| needs(db, kernel)).collect();
    Abi::of(&needs, target(db, unit))
}

#[salsa::tracked]
fn kernel_abi<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> KernelAbi {
    let unit = kernel.unit(db);
    abi(db, unit).slice(needs(db, kernel), target(db, unit))
}

#[derive(Debug, PartialEq, Eq)]
struct LegalKernel {
    legalized: Legalized,
    /// Only if fitting its warps to the device has changed it.
    signature: Option<Kernel>,
}

/// It is needed again only if the kernel is written with other debug information, so few are kept.
#[salsa::tracked(returns(as_ref), lru = 64)]
fn legalized<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Result<LegalKernel, Refusal> {
    fault::during("legalising", db, kernel, || {
        let (unit, signature) = (kernel.unit(db), kernel_signature(db, kernel));
        let launch = known_launch(db, *unit).filter(|launch| launch.is_of(&signature.name));
        let local_bytes = launch.map_or(0, KnownLaunch::local_argument_bytes);
        let device = &target(db, unit).device;
        let optimized = (signature, optimized(db, kernel));
        let on_device = DeviceKernel::new(db, *unit, optimized, device, local_bytes..=local_bytes)?;
        let legalized = querk_legalize::legalize(
            on_device.signature(),
            on_device.program(),
            &Simplified { db, unit },
            target(db, unit),
            kernel_abi(db, kernel),
            launch.map(|launch| launch.arguments.as_slice()),
        )?;
        tracing::trace!(target: crate::LOG_TARGET, kernel = %signature.name, "legalized\n{}", legalized.shader);
        Ok(LegalKernel { legalized, signature: on_device.fitted.map(|it| it.signature) })
    })
}

/// Why Vulkan cannot run the kernel. It is a query of its own, so that asking again does not bring
/// back a legalised kernel that has been evicted.
#[salsa::tracked(returns(as_ref))]
pub(crate) fn refusal<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Option<Refusal> {
    legalized(db, kernel).err().cloned()
}

#[salsa::tracked]
pub(crate) fn code<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> KernelCode {
    fault::during("writing", db, kernel, || {
        let unit = kernel.unit(db);
        let legal = legalized(db, kernel).expect("a refused kernel has no code");
        querk_spirv::emit(
            legal.signature.as_ref().unwrap_or_else(|| kernel_signature(db, kernel)),
            &legal.legalized,
            kernel_abi(db, kernel),
            version(db, *unit),
            target(db, unit).device.fused_fma,
            target(db, unit).host.describes_arguments,
            source_lines(db, unit).as_ref().map(|it| it as _),
        )
    })
}

pub(crate) fn link<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    kernels: &[FunctionKey<'db>],
) -> Vec<u32> {
    let codes: Vec<_> = kernels.iter().map(|&kernel| code(db, kernel)).collect();
    querk_spirv::link(&codes, abi(db, unit), target(db, unit), version(db, *unit))
}
