//! Internal to querk, with no stable API: the inputs of the database (files, units, options) and
//! the diagnostics that every stage returns.

mod bitcode;
mod checks;
mod diagnostic;
mod features;
mod files;
mod flags;
pub mod hip;
mod options;
mod render;
mod unit;

pub use querk_target::{KnownArgument, KnownLaunch};
pub use text_size::{TextRange, TextSize};

pub use crate::checks::{CheckOptions, LaunchSize, Level};
pub use crate::diagnostic::{
    Code, Diagnostic, Expansion, Location, MissingBarrier, Related, Severity, Span,
};
pub use crate::features::Feature;
pub use crate::files::{
    Contents, Files, LineColumn, SourceFile, has_extension, later_line_starts, normalize,
};
pub use crate::flags::{FlagError, boolean};
pub use crate::options::{
    CodegenOptions, Dialect, ForcedInclude, Frontend, LanguageOptions, MacroOption, MathOptions,
    OptLevel, Options, SpirvVersion, Standard, Textures, Warnings,
};
pub use crate::render::Style;
pub use crate::unit::Unit;

/// The database as the front end sees it.
#[salsa::db]
pub trait Db: salsa::Database {
    fn files(&self) -> &Files;
}

/// A database with nothing but the inputs, for tools and tests that need no more.
#[salsa::db]
#[derive(Clone, Default)]
pub struct BaseDatabase {
    storage: salsa::Storage<Self>,
    files: Files,
}

impl BaseDatabase {
    /// A database that reports each of salsa's events to `observer`.
    pub fn observed(observer: impl Fn(salsa::Event) + Send + Sync + 'static) -> Self {
        Self { storage: salsa::Storage::new(Some(Box::new(observer))), files: Files::default() }
    }
}

#[salsa::db]
impl salsa::Database for BaseDatabase {}

#[salsa::db]
impl Db for BaseDatabase {
    fn files(&self) -> &Files {
        &self.files
    }
}
