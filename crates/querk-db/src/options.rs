//! Compiler flags, parsed.

use std::fmt;
use std::path::Path;

use querk_base::{FlagError, LaunchSize};

/// What a unit is compiled with. The default is OpenCL C 1.2 to SPIR-V 1.3, optimised.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options(pub(crate) querk_base::Options);

impl Options {
    /// Reads flags as the command line spells them, such as `-DN=4` or `-cl-std=CL1.2`. Relative
    /// paths in them start at `base_dir`.
    pub fn from_flags(
        flags: &[impl AsRef<str>],
        base_dir: impl AsRef<Path>,
    ) -> Result<Options, OptionsError> {
        Options::default().with_flags(flags, base_dir)
    }

    /// These options, changed by further flags.
    pub fn with_flags(
        self,
        flags: &[impl AsRef<str>],
        base_dir: impl AsRef<Path>,
    ) -> Result<Options, OptionsError> {
        self.0.with_flags(flags, base_dir).map(Options).map_err(OptionsError)
    }

    /// These options, with which [`Database::check`](crate::Database::check) also gives hints on speed.
    pub fn with_hints(mut self) -> Options {
        self.0.checks.shows_hints = true;
        self
    }

    /// These options, with which [`Database::check`](crate::Database::check) also says of each
    /// kernel whether it is proven race-free, and what is undecided.
    pub fn with_proofs(mut self) -> Options {
        self.0.checks.is_strict = true;
        self
    }

    /// These options, for checking a launch of so many work-items in each dimension.
    pub fn with_global_size(mut self, size: [u32; 3]) -> Options {
        self.0.checks.global_size = Some(LaunchSize(size));
        self
    }

    /// These options, for checking work-groups of this size. A kernel's `reqd_work_group_size` wins.
    pub fn with_local_size(mut self, size: [u32; 3]) -> Options {
        self.0.checks.local_size = Some(LaunchSize(size));
        self
    }

    /// Whether `word` names a flag, whatever its value.
    pub fn is_flag(word: &str) -> bool {
        querk_base::Options::FLAGS.has(word)
    }

    /// Whether `word` is a flag, such as `-I`, whose value is the next word.
    pub fn flag_takes_next_word(word: &str) -> bool {
        querk_base::Options::FLAGS.takes_next_word(word)
    }
}

/// A flag that is unknown, lacks its value, or contradicts another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionsError(FlagError);

impl OptionsError {
    /// Whether `word`, one of those that were read, is at fault.
    pub fn is_about(&self, word: &str) -> bool {
        self.0.is_about(word)
    }
}

impl fmt::Display for OptionsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for OptionsError {}
