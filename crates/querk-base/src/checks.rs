//! The options of the checks on whole kernels, and the level of each warning.

use std::str::FromStr;

use crate::{Code, Diagnostic, Severity};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CheckOptions {
    pub global_size: Option<LaunchSize>,
    pub local_size: Option<LaunchSize>,
    /// For single kernels, in place of the two sizes above.
    pub launches: Vec<KernelLaunch>,
    /// These are not checked unless they have a launch. Their host never uses them with the unit's flags,
    /// which are often meant for one kernel of the file.
    pub skipped_kernels: Vec<String>,
    /// The last one for a code holds.
    pub levels: Vec<(Code, Level)>,
    pub shows_hints: bool,
    /// Also says of each kernel whether it is proven race-free, and if not, why.
    pub is_strict: bool,
}

/// One way in which a host launches a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct KernelLaunch {
    pub kernel: String,
    pub global_size: Option<LaunchSize>,
    pub local_size: Option<LaunchSize>,
    /// One for each parameter, or none if they are not known.
    pub arguments: Vec<LaunchArgument>,
    /// A run of the host has shown it. Otherwise the user has written it down.
    pub is_recorded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaunchArgument {
    Unknown,
    /// Its bits, with zeros above them.
    Integer(u64),
    /// A buffer, or `local` memory, of this size.
    Bytes(u64),
}

/// A number of work-items in each dimension. Those that are not given are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LaunchSize(pub [u32; 3]);

impl TryFrom<&[u32]> for LaunchSize {
    type Error = &'static str;

    fn try_from(sizes: &[u32]) -> Result<LaunchSize, Self::Error> {
        let is_valid =
            (1..=3).contains(&sizes.len()) && sizes.iter().all(|it| (1..1 << 31).contains(it));
        let size = LaunchSize(std::array::from_fn(|at| sizes.get(at).copied().unwrap_or(1)));
        is_valid.then_some(size).ok_or(LaunchSize::EXPECTED)
    }
}

impl LaunchSize {
    const EXPECTED: &'static str = "expected one to three positive sizes below 2^31";
}

impl FromStr for LaunchSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<LaunchSize, Self::Err> {
        let sizes: Result<Vec<u32>, _> = text.split(',').map(|size| size.trim().parse()).collect();
        LaunchSize::try_from(&sizes.map_err(|_| LaunchSize::EXPECTED)?[..])
    }
}

/// What becomes of a warning or a hint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Allow,
    Hint,
    Warning,
    Error,
}

impl FromStr for Level {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Level, Self::Err> {
        match text {
            "allow" => Ok(Level::Allow),
            "hint" => Ok(Level::Hint),
            "warning" => Ok(Level::Warning),
            "error" => Ok(Level::Error),
            _ => Err("expected allow, hint, warning or error"),
        }
    }
}

impl CheckOptions {
    /// Gives each diagnostic its level, and drops those that are not to be shown.
    pub fn apply(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain_mut(|diagnostic| {
            let level = self.levels.iter().rfind(|(code, _)| *code == diagnostic.code);
            diagnostic.severity = match level.map(|&(_, level)| level) {
                None => diagnostic.severity,
                Some(Level::Allow) => return false,
                Some(Level::Hint) => Severity::Hint,
                Some(Level::Warning) => Severity::Warning,
                Some(Level::Error) => Severity::Error,
            };
            self.shows_hints || diagnostic.severity != Severity::Hint
        });
    }
}
