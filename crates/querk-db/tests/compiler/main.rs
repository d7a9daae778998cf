//! Tests of the whole compiler. Every module is validated, and most are run on lavapipe.

mod abi;
mod builtins;
mod cases;
mod control;
mod devices;
mod edits;
mod errors;
mod examples;
mod expressions;
mod faults;
mod findings;
mod hip;
mod hosts;
mod images;
mod incremental;
mod limits;
mod llvm;
mod memory;
mod model;
mod nests;
mod opencl;
mod saved_files;
mod sharing;
mod support;
mod typing;
mod warnings;
