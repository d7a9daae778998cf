//! From lowered functions to one kernel's SPIR-V. These queries assume that the source has no
//! errors and that the kernel's `call_graph` has no problems.

use std::sync::Arc;

use querk_base::{Db, OptLevel, SpirvVersion, Unit};
use querk_ir::{Definitions, Function, Global, Kernel, Program, Symbol};
use querk_legalize::hip::{DYNAMIC_SHARED, dynamic_shared, merge_dynamic_shared};
use querk_legalize::{KernelAbi, Legalized, Needs, Refusal};
use querk_lower::{
    FunctionKey, KernelEntry, function_named, global_named, kernel_entry, kernels, lowered,
    trial_kernels,
};
use querk_opt::{Level, Remarks};
use querk_spirv::binary::Version;
use querk_spirv::{Code, SourceLine};
use querk_target::{Api, KnownLaunch, Target};

use super::hip;
use super::opencl;
use super::unit::abi;

pub(super) fn unit_of<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Unit {
    function.unit(db)
}

pub(super) fn declared_signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> &'db Kernel {
    match kernel.source(db).filter(|definition| definition.path(db).is_none()) {
        Some(in_opencl_c) => &kernel_entry(db, in_opencl_c).kernel,
        None => listed_signature(db, kernel),
    }
}

/// One kernel's share of `kernels`, so that a change to another's leaves its readers valid.
#[salsa::tracked]
fn listed_signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Kernel {
    let unit = unit_of(db, kernel);
    let find = |entries: &'db [KernelEntry<'db>]| entries.iter().find(|it| it.function == kernel);
    let entry = find(kernels(db, unit)).or_else(|| find(trial_kernels(db, unit)));
    entry.expect("the function is a kernel").kernel.clone()
}

/// The kernel as its host sees it.
pub(super) fn kernel_signature<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> &'db Kernel {
    match hip::may_be_hip(db, unit_of(db, kernel)) {
        true => hip::signature(db, kernel),
        false => declared_signature(db, kernel),
    }
}

/// The options are projected, so that a change to one leaves the others' readers valid.
#[salsa::tracked(returns(copy))]
pub(crate) fn level(db: &dyn Db, unit: Unit) -> Level {
    match unit.codegen(db).opt_level {
        OptLevel::None => Level::None,
        OptLevel::Speed => Level::Speed,
        OptLevel::Size => Level::Size,
    }
}

#[salsa::tracked(returns(copy))]
fn is_polyhedral(db: &dyn Db, unit: Unit) -> bool {
    !unit.codegen(db).no_polyhedral
}

#[salsa::tracked(returns(copy))]
pub(super) fn api(db: &dyn Db, unit: Unit) -> Api {
    unit.codegen(db).target.api
}

#[salsa::tracked]
pub(super) fn target(db: &dyn Db, unit: Unit) -> Target {
    let newest = unit.members(db).map(|member| querk_syntax::language(db, member).standard).max();
    unit.codegen(db).target_for(newest.expect("a unit is its own member"))
}

#[salsa::tracked(returns(as_ref))]
pub(super) fn known_launch(db: &dyn Db, unit: Unit) -> Option<KnownLaunch> {
    unit.codegen(db).launch.clone()
}

pub(super) fn version(db: &dyn Db, unit: Unit) -> Version {
    let SpirvVersion { major, minor } = unit.codegen(db).spirv_version;
    Version { major, minor }
}

/// A unit's symbols, with its functions simplified.
pub(super) struct Simplified<'db> {
    pub(super) db: &'db dyn Db,
    pub(super) unit: Unit,
}

impl Definitions for Simplified<'_> {
    fn function(&self, name: &Symbol) -> Option<&Arc<Function>> {
        let Simplified { db, unit } = *self;
        let function = function_named(db, unit, name)?;
        let may_be_on_driver = function.is_library(db) && api(db, unit) == Api::OpenCl;
        let on_driver = may_be_on_driver.then(|| opencl::on_driver(db, function)).flatten();
        Some(on_driver.unwrap_or_else(|| simplified(db, function)))
    }

    fn global(&self, name: &Symbol) -> Option<&Arc<Global>> {
        if *name == DYNAMIC_SHARED {
            Some(dynamic_shared())
        } else {
            global_named(self.db, self.unit, name)
        }
    }
}

/// The library's functions have units of their own, which are always optimised.
#[salsa::tracked]
pub(super) fn simplified<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Arc<Function> {
    let unit = unit_of(db, function);
    let (lowered, definitions) = (&lowered(db, function).function, Simplified { db, unit });
    let merge = || merge_dynamic_shared(lowered, &definitions, Some(&DYNAMIC_SHARED));
    let merged = hip::may_be_hip(db, unit).then(merge).flatten();
    Arc::new(querk_opt::simplify(merged.as_ref().unwrap_or(lowered), &definitions, level(db, unit)))
}

#[salsa::tracked]
pub(super) fn optimized<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Program {
    optimize(db, kernel, &Remarks::default())
}

pub(super) fn optimize<'db>(
    db: &'db dyn Db,
    kernel: FunctionKey<'db>,
    remarks: &Remarks,
) -> Program {
    let (unit, signature) = (unit_of(db, kernel), kernel_signature(db, kernel));
    let (definitions, level) = (Simplified { db, unit }, level(db, unit));
    let mut program = if hip::may_be_hip(db, unit) {
        let program = hip::program(db, kernel);
        querk_opt::optimize_kernel(signature, program.entry(), &program, level)
    } else {
        querk_opt::optimize_kernel(signature, simplified(db, kernel), &definitions, level)
    };
    if level == Level::Speed && is_polyhedral(db, unit) {
        program = querk_opt::optimize_nests(signature, program, remarks);
    }
    tracing::debug!(kernel = %signature.name, functions = program.functions.len(), "optimized");
    program
}

#[salsa::tracked]
pub(super) fn needs<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Needs {
    Needs::of(kernel_signature(db, kernel), optimized(db, kernel), target(db, unit_of(db, kernel)))
}

#[salsa::tracked]
fn kernel_abi<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> KernelAbi {
    let unit = unit_of(db, kernel);
    abi(db, unit).slice(needs(db, kernel), target(db, unit))
}

#[salsa::tracked(returns(as_ref))]
pub(super) fn legalized<'db>(
    db: &'db dyn Db,
    kernel: FunctionKey<'db>,
) -> Result<Legalized, Refusal> {
    let (unit, signature) = (unit_of(db, kernel), kernel_signature(db, kernel));
    let launch = known_launch(db, unit).filter(|launch| launch.is_of(&signature.name));
    let legalized = querk_legalize::legalize(
        signature,
        optimized(db, kernel),
        &Simplified { db, unit },
        target(db, unit),
        kernel_abi(db, kernel),
        launch.map(|launch| launch.arguments.as_slice()),
    )?;
    tracing::trace!(kernel = %signature.name, "legalized\n{}", legalized.shader);
    Ok(legalized)
}

/// Why the target cannot run the kernel.
pub(super) fn refusal<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Option<&'db Refusal> {
    match api(db, unit_of(db, kernel)) {
        Api::Vulkan => legalized(db, kernel).err(),
        Api::OpenCl => opencl::refusal(db, kernel),
    }
}

pub(super) fn source_line(
    db: &dyn Db,
    unit: Unit,
    function: &Symbol,
    node: u32,
) -> Option<SourceLine> {
    let span = querk_lower::locate(db, unit, function, node)?.span;
    let position = span.file.line_column(db, span.range.start());
    let file = span.file.path(db).to_string_lossy().into();
    Some(SourceLine { file, line: position.line, column: position.column })
}

#[salsa::tracked]
pub(super) fn code<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Code {
    let unit = unit_of(db, kernel);
    let locate = |function: &Symbol, node: u32| source_line(db, unit, function, node);
    querk_spirv::emit(
        kernel_signature(db, kernel),
        legalized(db, kernel).expect("a refused kernel has no code"),
        kernel_abi(db, kernel),
        version(db, unit),
        target(db, unit).host.describes_arguments,
        unit.codegen(db).debug_info.then_some(&locate),
    )
}
