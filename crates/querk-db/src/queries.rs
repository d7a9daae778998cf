//! The queries from lowered functions to a module.
//!
//! ```text
//! per function:  lowered ─ simplified ─ loops ─ scops
//! per kernel:    call_graph ─ optimized ─ needs ─ kernel_abi ─ legalized ─ code
//!                checked ─ report ─ proof
//! per unit:      abi, from every kernel's needs;  module, from every kernel's code
//! ```
//!
//! Nothing here holds a position: a `Problem` names a syntax node, which is located only when it
//! is shown.

pub(crate) mod ahead;
mod call_graph;
pub(crate) mod findings;
mod hip;
pub(crate) mod kernel;
mod linking;
pub(crate) mod model;
mod opencl;
mod problem;
pub(crate) mod timing;
pub(crate) mod unit;
pub(crate) mod unoptimized;
