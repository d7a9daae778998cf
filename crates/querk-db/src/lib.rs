//! querk as a library: an incremental compiler from OpenCL C, HIP and LLVM IR to SPIR-V.
//!
//! This is the only crate with a stable API. A [`Database`] remembers what it has derived, so after
//! an edit it redoes only the work that the edit touches.
//!
//! ```
//! use querk_db::{Database, Options};
//!
//! let mut db = Database::new();
//! db.set_text("scale.cl", "kernel void scale(global float *x) { x[get_global_id(0)] *= BY; }");
//! let unit = db.unit("scale.cl", &Options::from_flags(&["-DBY=2.0f"], ".")?);
//!
//! let compiled = db.compile(unit);
//! assert!(compiled.diagnostics.is_empty());
//! assert_eq!(compiled.output.unwrap()[0], 0x0723_0203);
//! # Ok::<(), querk_db::OptionsError>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Choose a target, macros or include folders | [`Options::from_flags`], with the command line's flags |
//! | Get a module, or a stage as text | [`Database::compile`], [`Database::dump`] |
//! | Look for races and other mistakes | [`Database::check`] |
//! | Show what is wrong | [`Diagnostic`]'s fields, its `Display`, or [`Diagnostic::render`] |
//! | Tell a build system what to watch | [`Database::inputs`] |
//! | Apply an edit | [`Database::set_text`], [`Database::reload`], [`Database::set_options`] |
//!
//! A file is read once, and the disk is not watched: call [`Database::reload`] when one changes.
//! [`Database::with_files`] takes the files from somewhere else.
//!
//! The crate's `examples` folder has a `build.rs`, and a database that is kept across edits.

#![warn(missing_docs)]

mod database;
mod diagnostic;
mod options;

pub use database::{Compiled, Database, Unit};
pub use diagnostic::{Diagnostic, Severity};
pub use options::{Options, OptionsError};
pub use querk_base::FileSystem;
pub use querk_queries::{Inputs, Stage};

/// The size of the stack of each thread that querk starts to compile on. That much address space is
/// reserved while a call lasts, and memory is committed only as it is used.
pub const STACK_BYTES: usize = querk_queries::threads::STACK_BYTES;
