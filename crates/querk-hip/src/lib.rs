//! The library that a program from `querk cc` runs on.
//!
//! The typed `cuda*` and `hip*` calls are inline functions in `querk-base/hip/querk/host`. They come
//! down to the few that `library.h` declares there, which this crate exports, along with those that
//! clang's own code calls. Built programs depend on all of these, so none may change its meaning.
//!
//! Each export is `unsafe` in the same way: its pointers must be as CUDA requires of the call that it
//! serves. Handles and device pointers are looked up, and never followed.

#![expect(unsafe_code, reason = "CUDA's runtime is a C interface")]

mod allocations;
mod context;
mod copy;
mod device;
mod events;
mod launch;
mod memory;
mod module;
mod registry;
mod status;
mod streams;
