//! Builds a host's programs, and compiles each kernel when it is first launched.
//!
//! A [`Builder`] checks sources and gives a [`Program`], which holds only the recipe that it was
//! built from. The databases belong to a pool, and each is set to whichever recipe is wanted next.
//! `docs/programs.md` describes the options, the binaries and the limits.
//!
//! Internal to querk: the API may change in any release.

mod binary;
mod builder;
mod checks;
mod device_code;
mod executable;
mod facts;
mod files;
mod language;
mod options;
mod pool;
mod program;
mod recording;
mod words;
mod workspace;

pub use binary::InvalidBinary;
pub use builder::{BuildFailure, Builder, Built};
pub use checks::FINDINGS_VARIABLE;
pub use device_code::{DeviceCode, InvalidCode, find_kernel, find_variable};
pub use executable::{Executable, LaunchFailure};
pub use language::Language;
pub use program::{Program, ProgramKind};
pub use querk_queries::{KernelOutline as KernelInfo, ProgramOutline};

/// The path of the driver that `querk exec` has chosen. Any other copy then offers no platform.
pub const DRIVER_VARIABLE: &str = "QUERK_DRIVER";

/// Tells a recorded or checked run from any other, for a host that keeps binaries between runs.
pub const RUN_VARIABLE: &str = "QUERK_RUN";
