//! Writing kernels as SPIR-V modules, optimising or disassembling any module, and reading compute
//! shaders as kernels.
//!
//! Reading what a host needs from a module is the job of `querk-interface`.
//!
//! This crate is internal to querk, and its API may change in any release.

pub mod compute;
mod control;
mod disassemble;
mod edit;
mod export;
mod grammar;
mod hlsl;
mod import;
mod layouts;
mod module;
mod opcodes;
mod optimize;
mod vectors;
mod write;

pub use disassemble::{Listing, disassemble, listing};
pub use edit::{Edit, Edited, Preserved, edit};
pub use hlsl::is_from_hlsl;
pub use optimize::{Optimized, OptimizerSettings, optimize};
/// The crate's functions take and return this module's types.
pub use querk_interface::binary;
pub use write::{KernelCode, SourceLine, argument_declaration, emit, link, opencl};

/// Checks that each instruction has the operands of its opcode, and that each id is defined once.
pub fn check_layout(words: &[u32]) -> Result<(), binary::Error> {
    module::InputModule::read(words, module::DebugInfo::Verbatim).map(drop)
}

/// What a host needs to know to launch a module's kernels, as text.
pub fn describe_kernels(words: &[u32]) -> Result<String, binary::Error> {
    Ok(querk_interface::Interface::read(words)?.to_string())
}
