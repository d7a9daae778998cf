//! The built-in functions.

mod conversion;

pub use self::conversion::{Conversion, Rounding};
