//! The options that lowering depends on.

use querk_base::{Db, MathOptions, SpirvVersion, Unit};
use querk_llvm::Contraction;
use querk_target::{Api, Widths};

use crate::llvm;

/// The options that lowering reads. A change to any other leaves lowered functions valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LoweringSettings {
    pub(crate) api: Api,
    pub(crate) pointer_bytes: u32,
    pub(crate) fp64: bool,
    pub(crate) may_be_clvk: bool,
    pub(crate) has_sub_groups: bool,
    pub(crate) math: MathOptions,
    pub(crate) contraction: Contraction,
    pub(crate) fused_fma: Widths,
    pub(crate) float_atomic_add: Widths,
    pub(crate) emulates_subnormals: bool,
}

#[salsa::tracked(returns(copy))]
pub(crate) fn settings(db: &dyn Db, unit: Unit) -> LoweringSettings {
    let settings = flag_settings(db, unit);
    llvm::module(db, unit).map_or(settings, |module| LoweringSettings {
        pointer_bytes: module.pointer_bytes,
        ..settings
    })
}

/// An LLVM module has a pointer size of its own.
pub(crate) fn flag_settings(db: &dyn Db, unit: Unit) -> LoweringSettings {
    let language = querk_syntax::language(db, unit);
    let emulates_subnormals = unit.codegen(db).emulates_subnormals();
    let mut fused_fma = unit.codegen(db).target.device.fused_fma;
    let mut float_atomic_add = unit.codegen(db).target.device.float_atomic_add;
    // Legalisation has no stand-in for these instructions that keeps subnormal numbers.
    if emulates_subnormals {
        fused_fma.remove(64);
        float_atomic_add.remove(64);
    }
    LoweringSettings {
        api: unit.codegen(db).target.api,
        pointer_bytes: u32::from(language.pointer_bits / 8),
        fp64: language.fp64,
        may_be_clvk: unit.codegen(db).target.host.may_be_clvk,
        has_sub_groups: unit.codegen(db).spirv_version >= SpirvVersion { major: 1, minor: 3 },
        math: unit.codegen(db).math,
        fused_fma,
        float_atomic_add,
        emulates_subnormals,
        contraction: contraction(unit.codegen(db).math, unit.is_hip(db)),
    }
}

fn contraction(math: MathOptions, is_hip: bool) -> Contraction {
    if math.no_contraction {
        Contraction::Never
    } else if math.mad_enable || math.unsafe_optimizations || math.fast_relaxed {
        Contraction::Relaxed
    } else if is_hip {
        Contraction::Always
    } else {
        Contraction::WhereMarked
    }
}

#[salsa::tracked(returns(deref))]
pub(crate) fn native_builtins(db: &dyn Db, unit: Unit) -> Vec<String> {
    unit.codegen(db).native_builtins.clone()
}
