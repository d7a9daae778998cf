//! Changes to a finished module that suit it to one device.

mod barriers;
mod float_controls;
mod fma;
mod image_formats;
mod loop_watch;
mod patch;
mod reconvergence;
mod sign_extension;

pub(crate) use barriers::without_miscounted_barriers;
pub(crate) use float_controls::FloatControls;
pub(crate) use fma::with_older_fma;
pub(crate) use image_formats::{DeclaredFormats, formats_to_declare, with_formats};
pub(crate) use loop_watch::{LoopWatch, with_loop_watch};
pub(crate) use patch::without_non_semantic;
pub(crate) use reconvergence::with_maximal_reconvergence;
pub(crate) use sign_extension::with_hidden_sign_extensions;
