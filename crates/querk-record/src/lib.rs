//! The record that `querk exec --record` leaves: each source that a host built, with its flags and a few
//! of its launches. `docs/hosts.md` describes the format.
//!
//! A [`Recorder`] writes it from within the host. A [`Record`] reads it, and finds the part of a source
//! that a file on disk has become.
//!
//! Internal to querk: the API may change in any release.

mod format;
mod fragments;
mod reader;
mod recorder;
mod store;

pub use format::{Argument, Build, Device, Launch};
pub use reader::{Fragment, Record, Source};
pub use recorder::{BuildRecorder, Recorder};
pub use store::{FOLDER, InvalidRecord, PLACES_NAME};

/// Names the folder of the record that a driver is to write.
pub const RECORD_VARIABLE: &str = "QUERK_RECORD";
