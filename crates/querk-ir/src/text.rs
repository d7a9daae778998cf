//! The text form of the IR, for `--emit ir` and for tests. [The crate's page](crate#the-text-form)
//! describes it.

mod parse;
mod print;
mod spelling;

pub use parse::{ParseError, parse};
pub(crate) use print::inst;
