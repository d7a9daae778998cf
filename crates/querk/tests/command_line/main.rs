//! Tests that run the binary.

mod check;
mod clspv;
mod compile;
mod depfile;
mod explain;
#[cfg(unix)]
mod interrupted;
mod opencl;
mod opt;
mod opt_damaged;
mod opt_equivalence;
mod rebuild;
mod support;
mod watch;
