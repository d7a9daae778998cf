//! `querk cc`, which stands in for `nvcc` and `hipcc`. `docs/cuda.md` describes it.
//!
//! clang compiles each file's host side, and embeds the [device's](querk_program::DeviceCode) in the
//! object. Nothing is compiled for a device until the program launches it.
//!
//! Internal to querk: the API may change in any release.

mod absent;
mod clang;
mod compile;
mod device;
mod flags;
mod invocation;
mod link;
mod probes;
mod ptx_operands;
mod toolkit;

use std::io;
use std::path::{Path, PathBuf};

use crate::clang::Clang;
use crate::invocation::{Action, Invocation, LinkItem, Query};
use crate::toolkit::Toolkit;

pub use crate::flags::HELP;
pub use crate::invocation::Persona;

/// Where querk itself is.
pub struct Installation {
    pub program: PathBuf,
    /// The runtime's library, or what to do about its absence. Only linking needs it.
    pub library: std::result::Result<PathBuf, String>,
    /// querk's folder in the user's cache.
    pub cache: PathBuf,
    pub is_colored: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input has errors, which have been shown.
    #[error("the input has errors")]
    Reported,
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Failed(String),
}

type Result<T = ()> = std::result::Result<T, Error>;

/// Completes the sentence "cannot ...".
fn cannot(action: impl std::fmt::Display) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::Failed(format!("cannot {action}: {error}"))
}

/// What the steps of one command share.
struct Session<'a> {
    invocation: &'a Invocation,
    installation: &'a Installation,
    toolkit: Toolkit,
    clang: Clang,
}

pub fn run(persona: Persona, arguments: &[String], installation: &Installation) -> Result {
    let invocation = &flags::parse(persona, arguments)?;
    match invocation.query {
        Some(Query::Help) => return probes::answer(HELP),
        Some(Query::Version) => return probes::answer(&probes::version(persona)),
        Some(Query::Toolkit) => {
            return probes::answer(&Toolkit::prepare(installation)?.root().to_string_lossy());
        }
        None => {}
    }
    let toolkit = Toolkit::prepare(installation)?;
    if invocation.is_verbose {
        probes::describe(invocation, &toolkit);
    }
    let clang = Clang::find(invocation.clang.as_deref(), invocation.is_verbose)?;
    Session { invocation, installation, toolkit, clang }.build()
}

impl Session<'_> {
    fn build(&self) -> Result {
        let Invocation { action, items, output, .. } = self.invocation;
        let sources = items.iter().filter_map(LinkItem::source);
        match action {
            Action::Preprocess => sources.into_iter().try_for_each(|it| self.preprocess(it)),
            Action::Compile(extension) => sources.into_iter().try_for_each(|source| {
                let name = Path::new(source.path.file_name().unwrap_or_default());
                self.compile(source, &output.clone().unwrap_or(name.with_extension(extension)))
            }),
            Action::DeviceLink => self.device_link(),
            Action::Archive | Action::Link => {
                let folder = tempfile::tempdir().map_err(cannot("make a temporary folder"))?;
                let mut words = Vec::new();
                for (position, item) in items.iter().enumerate() {
                    words.push(match item {
                        LinkItem::Word(word) => word.into(),
                        LinkItem::Source(source) => {
                            let stem = source.path.file_stem().unwrap_or_default().display();
                            let object = folder.path().join(format!("{stem}-{position}.o"));
                            self.compile(source, &object)?;
                            object.into_os_string()
                        }
                    });
                }
                if *action == Action::Link { self.link(&words) } else { self.archive(&words) }
            }
        }
    }
}
