//! Tests that run the binary.

mod check;
mod compile;
mod explain;
mod support;
mod watch;
