//! A unit's options, one query for each.
//!
//! A query that read the unit's whole options would run again when any of them changed. Through
//! these it runs again only when the one that it needs has.

use querk_base::{Db, Dialect, OptLevel, SpirvVersion, Unit};
use querk_lower::{LinkSet, LinkedUnit};
use querk_opt::OptimizationLevel;
use querk_spirv::binary::Version;
use querk_target::{Api, Costs, KnownLaunch, Target};

#[salsa::tracked(returns(copy))]
pub(crate) fn level(db: &dyn Db, unit: Unit) -> OptimizationLevel {
    level_of(unit.codegen(db).opt_level)
}

/// The optimiser's name for a level that a flag asks for.
pub fn level_of(flag: OptLevel) -> OptimizationLevel {
    match flag {
        OptLevel::None => OptimizationLevel::None,
        OptLevel::Speed => OptimizationLevel::Speed,
        OptLevel::Size => OptimizationLevel::Size,
    }
}

/// What the passes on loop nests go by, unless they are turned off.
#[salsa::tracked(returns(as_ref))]
pub(crate) fn nest_costs(db: &dyn Db, unit: Unit) -> Option<Costs> {
    let codegen = unit.codegen(db);
    (!codegen.no_polyhedral).then_some(codegen.target.device.costs)
}

#[salsa::tracked(returns(copy))]
pub(crate) fn api(db: &dyn Db, unit: Unit) -> Api {
    unit.codegen(db).target.api
}

/// The newest version of the language in the module decides what its launches may be.
pub(crate) fn target<'db>(db: &'db dyn Db, unit: LinkedUnit<'db>) -> &'db Target {
    target_within(db, unit.unit, unit.set)
}

#[salsa::tracked]
fn target_within<'db>(db: &'db dyn Db, unit: Unit, set: Option<LinkSet<'db>>) -> Target {
    let newest =
        LinkedUnit { unit, set }.members(db).map(|member| member.language(db).standard).max();
    unit.codegen(db).target_for(newest.expect("a unit is its own member"))
}

#[salsa::tracked(returns(as_ref))]
pub(crate) fn known_launch(db: &dyn Db, unit: Unit) -> Option<KnownLaunch> {
    unit.codegen(db).launch.clone()
}

#[salsa::tracked(returns(copy))]
pub(crate) fn cuda_lanes(db: &dyn Db, unit: Unit) -> Option<u32> {
    unit.is_hip(db).then(|| unit.language(db).warp_size)
}

pub(crate) fn version(db: &dyn Db, unit: Unit) -> Version {
    let SpirvVersion { major, minor } = unit.codegen(db).spirv_version;
    Version { major, minor }
}

/// LLVM IR may have been made from HIP.
pub(crate) fn may_be_hip(db: &dyn Db, unit: Unit) -> bool {
    matches!(unit.dialect(db), Dialect::Hip | Dialect::LlvmIr)
}

#[salsa::tracked(returns(copy))]
pub(crate) fn hosts_variables(db: &dyn Db, unit: Unit) -> bool {
    unit.codegen(db).hosts_variables
}
