//! The OpenCL 3.0 API as an installable client driver. It checks arguments, counts references and
//! translates; `querk-runtime` and `querk-program` do the work.
//!
//! Each Vulkan device is a platform of its own, so a context has one device and memory never has to
//! move between two.
//!
//! An entry point is named as in the specification, in snake case and without `cl`, and [`icd`] lists
//! them all. Each is `unsafe` for one reason: its pointers must be what the specification says that
//! they are. Handles are not trusted in that way, but are looked up.

#![expect(unsafe_code, reason = "OpenCL is a C interface")]
#![expect(unsafe_op_in_unsafe_fn, reason = "every entry point has the one contract above")]
#![expect(non_upper_case_globals, reason = "some of OpenCL's constants have lower-case letters")]

mod absent;
mod boundary;
mod context;
mod device;
mod enqueue;
mod event;
mod icd;
mod info;
mod kernel;
mod memory;
mod object;
mod platform;
mod program;
mod queue;
mod sampler;
