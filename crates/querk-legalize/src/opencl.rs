//! OpenCL can express nearly all of the IR, so nothing is rewritten for it.

use querk_ir::{
    Builder, Function, Inlining, Op, Program, Purity, Signature, Symbol, SymbolKind, Values,
};
use rustc_hash::FxHashMap;
use spirv::OpenclStd100Op as Cl;

use crate::memory::{MAX_PARAMS, check_limits};
use crate::{Refusal, RefusalReason};

/// Refuses what no SPIR-V module can hold.
pub fn check(program: &Program) -> Result<(), Refusal> {
    if program.entry().params().len() > MAX_PARAMS {
        return Err(RefusalReason::Limit("parameters of one kernel", MAX_PARAMS).for_kernel());
    }
    let mut is_sound = FxHashMap::default();
    for function in program.functions.values() {
        check_limits(function)?;
        for (value, name) in function.globals() {
            check_initial_pointers(program, name, &mut is_sound)
                .map_err(|reason| reason.at(function, value))?;
        }
    }
    Ok(())
}

/// A variable's initial value can mention only earlier variables. `is_sound` is false for those
/// that are being visited.
fn check_initial_pointers<'a>(
    program: &'a Program,
    name: &'a Symbol,
    is_sound: &mut FxHashMap<&'a Symbol, bool>,
) -> Result<(), RefusalReason> {
    match is_sound.get(name) {
        Some(true) => return Ok(()),
        Some(false) => return Err(RefusalReason::CyclicData),
        None => is_sound.insert(name, false),
    };
    for pointer in &program.globals[name].relocations {
        check_initial_pointers(program, &pointer.target, is_sound)?;
    }
    is_sound.insert(name, true);
    Ok(())
}

/// A function of the built-in library with `OpenCL.std` for its body, if that has the function.
pub fn on_driver(function: &Function) -> Option<Function> {
    let SymbolKind::Library { name, .. } = function.name().kind() else { return None };
    // One for each lane of the result.
    let instructions = match name {
        "sin_and_cos" => vec![Cl::sin, Cl::cos],
        _ => vec![maths_named(name)?],
    };
    let mut b =
        Builder::new(Signature { inlining: Inlining::Always, ..function.signature.clone() });
    let params: Values = function.params().iter().map(|&it| b.param(function.ty(it))).collect();
    let lane_type = function.signature.result.lane();
    let lanes = instructions.iter().map(|&it| Op::Opaque(it as u32, Purity::Pure));
    let lanes: Values = lanes.map(|op| b.inst(op, lane_type, &params)).collect();
    let result = b.vector(&lanes);
    b.ret(Some(result));
    Some(querk_opt::verified("calling the driver", b.finish()))
}

/// The instructions bear the names of OpenCL C's functions, and keep their bounds.
fn maths_named(name: &str) -> Option<Cl> {
    let mut maths = (Cl::acos as u32..=Cl::trunc as u32).filter_map(Cl::from_u32);
    maths.find(|instruction| format!("{instruction:?}") == name)
}
