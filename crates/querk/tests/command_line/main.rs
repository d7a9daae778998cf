//! Tests that run the binary.

mod check;
mod clspv;
mod compile;
mod explain;
mod opt;
mod support;
mod watch;
