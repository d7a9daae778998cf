//! Internal to querk, with no stable API: the inputs of the database (files, units, options) and
//! the diagnostics that every stage returns.

mod checks;
mod diagnostic;
mod features;
pub mod file_kinds;
mod file_system;
mod files;
mod flag_table;
mod flags;
pub mod glslang;
pub mod hip;
mod lines;
pub mod llvm_tools;
mod options;
mod render;
mod tables;
mod unit;

use std::sync::Arc;

pub use querk_target::{KnownArgument, KnownLaunch};
pub use text_size::{TextRange, TextSize};

pub use crate::checks::{CheckOptions, KernelLaunch, LaunchArgument, LaunchSize, Level};
pub use crate::diagnostic::{
    Code, Diagnostic, Expansion, Location, MissingBarrier, Related, Severity, Span,
};
pub use crate::features::Feature;
pub use crate::file_kinds::has_extension;
pub use crate::file_system::{Disk, FileSystem, normalize};
pub use crate::files::{Contents, Files, SourceFile};
pub use crate::flag_table::{Flag, FlagError, FlagGroup, FlagTable, boolean};
pub use crate::lines::{LineColumn, later_line_starts, without_byte_order_mark};
pub use crate::options::{
    CodegenOptions, Dialect, ForcedInclude, Frontend, LanguageOptions, MacroOption, MathOptions,
    OptLevel, Options, SpirvVersion, Standard, Textures, Warnings,
};
pub use crate::render::Style;
pub use crate::tables::{TableSlot, Tables};
pub use crate::unit::Unit;

/// The database as the front end sees it.
#[salsa::db]
pub trait Db: salsa::Database {
    fn files(&self) -> &Files;
    fn tables(&self) -> &Tables;
}

/// The one database type. Queries in later crates are free functions, so it needs no part of them.
#[salsa::db]
#[derive(Clone, Default)]
pub struct BaseDatabase {
    storage: salsa::Storage<Self>,
    files: Files,
    tables: Arc<Tables>,
}

impl BaseDatabase {
    /// A database that reads from `source` in place of the disk.
    pub fn with_files(source: impl FileSystem + 'static) -> Self {
        Self { files: Files::new(source), ..Self::default() }
    }

    /// A database that reports each of salsa's events to `observer`.
    pub fn observed(observer: impl Fn(salsa::Event) + Send + Sync + 'static) -> Self {
        let storage = salsa::Storage::new(Some(Box::new(observer)));
        Self { storage, files: Files::default(), tables: Arc::default() }
    }
}

#[salsa::db]
impl salsa::Database for BaseDatabase {}

#[salsa::db]
impl Db for BaseDatabase {
    fn files(&self) -> &Files {
        &self.files
    }

    fn tables(&self) -> &Tables {
        &self.tables
    }
}
