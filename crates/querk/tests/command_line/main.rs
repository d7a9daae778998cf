//! Tests that run the binary.

mod check;
mod clspv;
mod compile;
mod explain;
mod opencl;
mod opt;
mod opt_damaged;
mod opt_equivalence;
mod support;
mod watch;
