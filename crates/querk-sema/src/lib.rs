//! Internal to querk, with no stable API: names, types, layout, constants and overloads.
//!
//! [`diagnostics`] checks a whole unit. [`kernels`] and [`function`] find functions, [`body`] gives
//! the typed tree that is lowered, and [`static_data`] the bytes of what it mentions. Results hold
//! no positions: `querk_syntax::locate` maps [`Body::item`] and a node to one.

mod builtins;
mod check;
pub mod editor;
mod entities;
mod evaluate;
mod fold;
mod follow_on;
mod heads;
mod instances;
mod linkage;
mod qualified;
mod queries;
mod statics;
mod table;
pub mod tree;
mod types;
mod warnings;

pub use querk_syntax::ast::{AccessQualifier, AddressSpace};
pub use querk_syntax::{ItemKey, List, Name, NodeId};

pub use crate::builtins::{
    Conversion, Rounding, names as builtin_names, overloads as builtin_overloads,
};
pub use crate::check::MEMORY_CONSTANTS;
pub use crate::check::cpp::LaunchSizes;
pub use crate::heads::{
    FunctionAttributes, Inlining, KernelParam, Param, Signature, SourceFunctionKey,
};
pub use crate::instances::{device_variables, launch_sizes, trial_diagnostics, trial_kernels};
pub use crate::linkage::{Linkage, linkage};
pub use crate::qualified::Qualified;
pub use crate::queries::{
    Function, body, diagnostics, function, functions, kernels, signature, static_data,
};
pub use crate::statics::{Relocation, Static, StaticKey};
pub use crate::tree::Body;
pub use crate::types::{
    Bits, Field, FunctionType, ImageDim, Pointer, QualType, Record, RecordId, Scalar, Type,
    TypeKind,
};
pub use crate::warnings::{functions_with_warnings, warnings};
