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
//! Deeply nested source needs a deep stack, so compile on a thread that has [`STACK_BYTES`].
//!
//! The crate's `examples` folder has a `build.rs`, and a database that is kept across edits.

#![warn(missing_docs)]

mod database;
mod diagnostic;
mod fault;
mod inputs;
mod options;
mod queries;

pub use database::{Compiled, Database, STACK_BYTES, Stage, Unit};
pub use diagnostic::{Diagnostic, Severity};
pub use inputs::Inputs;
pub use options::{Options, OptionsError};
#[doc(hidden)]
pub use queries::model::Modelled;
