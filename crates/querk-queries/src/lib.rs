//! The queries from lowered functions to a module, and the [`Compiler`] through which querk's own
//! tools ask for them. Embedders use `querk-db`, which wraps this.
//!
//! ```text
//! per function:  lowered ─ simplified ─ loops ─ scops
//!                lowered ─ promoted
//! per kernel:    call_graph ─ optimized ─ needs ─ kernel_abi ─ legalized ─ code
//!                checked ─ report ─ proof
//! per unit:      abi, from every kernel's needs;  module, from every kernel's code
//! ```
//!
//! The drivers take another way from `simplified` on, which is in `own_module`.
//!
//! Results about functions and kernels hold no positions, so moving code does not outdate them. A
//! `KernelProblem` names a syntax node, which is located only when it is shown.
//!
//! The modules below are listed in groups, and each imports only from earlier groups and from its
//! own.
//!
//! Internal to querk: the API may change in any release.

mod fault;
pub mod object;
mod problem;
mod settings;
pub mod threads;

mod call_graph;
mod kernels;
mod simplified;

mod hip;
mod hosted;
mod optimized;

mod opencl;
mod vulkan;
mod warps;

mod findings;
mod linking;
mod model;
mod module;
mod unoptimized;

mod diagnostics;
mod outline;
mod own_module;

mod ahead;
mod inputs;
mod timing;

mod compiler;

pub use compiler::{Compiler, Derived, Stage};
pub use inputs::Inputs;
pub use model::Modelled;
pub use outline::{HiddenUses, KernelOutline, ProgramOutline, VariableOutline};
pub use querk_legalize::hip::VariableLayout;
pub use settings::level_of;

/// Users filter the log by the name of the public crate.
const LOG_TARGET: &str = "querk_db";
