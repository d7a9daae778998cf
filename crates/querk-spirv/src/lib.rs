//! SPIR-V modules: their binary form, their text form and their reflection.
//!
//! This crate is internal to querk, and its API may change in any release.

pub mod binary;
mod disassemble;
pub mod reflection;
mod write;

pub use disassemble::disassemble;
pub use reflection::Reflection;
pub use write::{Code, SourceLine, emit, link};
