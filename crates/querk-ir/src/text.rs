//! The text form of the IR, for `--emit ir` and for tests. It leaves out origins.
//!
//! ```text
//! global @table: constant, size 8, align 4 = "0100000002000000"
//!
//! fn @sum(%0: ptr.global, %1: i32) -> f32 {
//!   loop ^1(%2: i32 = 0:i32, %3: f32 = 0.0:f32) {
//!     %4: bool = sle %1, %2
//!     if %4 {
//!       jump ^0(%3)
//!     } else {
//!       jump ^3
//!     } ^3
//!     ...
//!     jump ^2(%8, %7)
//!   } continuing ^2(%9: i32, %10: f32) {
//!     jump ^1(%9, %10)
//!   } ^0(%11: f32)
//!   return %11
//! }
//! ```
//!
//! A construct is followed by its exit label and results. A constant is `VALUE:TYPE`, and an
//! operation's attributes follow its name in brackets.

mod parse;
mod print;
mod spelling;

pub use parse::{ParseError, parse};
pub(crate) use print::inst;
