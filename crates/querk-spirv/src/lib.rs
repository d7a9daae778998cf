//! SPIR-V modules: their binary form, their text form and their reflection, writing kernels as
//! modules, and optimising any module.
//!
//! This crate is internal to querk, and its API may change in any release.

pub mod binary;
mod control;
mod disassemble;
mod export;
mod grammar;
mod import;
mod module;
mod opcodes;
mod optimize;
pub mod reflection;
pub mod signature;
mod vectors;
mod write;

pub use disassemble::disassemble;
pub use optimize::{Optimized, Settings, optimize};
pub use reflection::Reflection;
pub use write::{Code, SourceLine, emit, link, opencl};

/// What a host needs to know to launch a module's kernels, as text.
pub fn describe_kernels(words: &[u32]) -> Result<String, binary::Error> {
    Ok(match signature::is_for_opencl(words) {
        true => signature::Signatures::from_words(words)?.to_string(),
        false => Reflection::from_words(words)?.to_string(),
    })
}
