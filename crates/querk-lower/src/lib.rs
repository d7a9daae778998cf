//! Lowers typed function bodies to IR, and holds the built-in library.
//!
//! Start from [`kernels`], take each function's [`lowered`] form, and resolve the symbols that it
//! mentions with [`function_named`] and [`global_named`].
//!
//! Records and arrays are never values. A record is passed as a private pointer to a copy that the
//! callee may change, and returned through a private pointer that comes before the parameters.
//!
//! Internal to querk: the API may change in any release.

mod arithmetic;
mod builtins;
mod function;
mod globals;
mod kernel;
mod library;
mod linking;
mod llvm;
mod memory;
mod origins;
mod printf;
mod queries;
mod settings;
mod shader;
mod types;
mod variables;
mod work_group;

pub use crate::globals::global_named;
pub use crate::kernel::parameter_numbers;
pub use crate::linking::{LinkSet, LinkedUnit, is_superseded};
pub use crate::llvm::{
    definition as llvm_definition, diagnostics as llvm_diagnostics,
    external_symbols as llvm_external_symbols, functions as llvm_functions,
};
pub use crate::origins::{demangled, locate, source_name};
pub use crate::queries::{
    FunctionKey, Home, KernelEntry, Lowered, LoweringRefusal, function_named, kernel_entry,
    kernels, lowered, trial_kernels,
};
pub use crate::shader::{
    definition as shader_definition, diagnostics as shader_diagnostics,
    name_function as name_shader_function,
};
pub use crate::variables::device_variables;
