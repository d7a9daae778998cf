//! Asks a driver to keep the lanes of a sub-group together, as code for warps assumes.

use querk_interface::binary::push;
use spirv::{ExecutionMode, Op};

use super::patch::{end_of, extension};
use crate::Result;

/// Without this mode, lanes that have parted need not meet again where their branches do.
pub(crate) fn with_maximal_reconvergence(module: &[u32], entry: u32) -> Result<Vec<u32>> {
    let (mut words, mut mode) = (module.to_vec(), Vec::new());
    push(&mut mode, Op::ExecutionMode, &[entry, ExecutionMode::MaximallyReconvergesKHR as u32]);
    // Extensions follow the capabilities, and execution modes the entry points.
    let added =
        [(Op::EntryPoint, mode), (Op::Capability, extension("SPV_KHR_maximal_reconvergence"))];
    for (after, instruction) in added {
        let at = end_of(module, after)?;
        words.splice(at..at, instruction);
    }
    Ok(words)
}
