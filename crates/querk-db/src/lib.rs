//! querk as a library: an incremental compiler from OpenCL C to SPIR-V.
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
