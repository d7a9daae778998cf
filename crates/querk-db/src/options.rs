//! Compiler flags, parsed.

use std::fmt;
use std::path::Path;

use querk_base::FlagError;

/// What a unit is compiled with. The default is OpenCL C 1.2 to SPIR-V 1.3, optimised.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
        mut self,
        flags: &[impl AsRef<str>],
        base_dir: impl AsRef<Path>,
    ) -> Result<Options, OptionsError> {
        self.0.apply_flags(flags, base_dir.as_ref()).map_err(OptionsError)?;
        self.0.validate().map_err(OptionsError)?;
        Ok(self)
    }

    /// Whether `word` names a flag, whatever its value.
    pub fn is_flag(word: &str) -> bool {
        !matches!(Options::from_flags(&[word], ""), Err(OptionsError(FlagError::Unknown(_))))
    }

    /// Whether `word` is a flag, such as `-I`, whose value is the next word.
    pub fn flag_takes_next_word(word: &str) -> bool {
        querk_base::Options::flag_takes_next_word(word)
    }
}

#[doc(hidden)]
impl From<querk_base::Options> for Options {
    fn from(options: querk_base::Options) -> Options {
        Options(options)
    }
}

/// A flag that is unknown, lacks its value, or contradicts another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionsError(FlagError);

impl OptionsError {
    /// Whether `word`, one of those that were read, is at fault.
    pub fn is_about(&self, word: &str) -> bool {
        match &self.0 {
            FlagError::Unknown(flag) => word == flag,
            FlagError::MissingValue(flag) => word == *flag,
            FlagError::InvalidValue { flag, value, .. } => {
                word == value || word.starts_with(flag) && word.ends_with(value)
            }
            FlagError::Conflict { flag, .. } => word.starts_with(flag),
        }
    }
}

impl fmt::Display for OptionsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for OptionsError {}
