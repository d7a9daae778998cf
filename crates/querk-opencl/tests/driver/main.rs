//! The driver as a program sees it: through the system's ICD loader, under the validation layer.

#![expect(unsafe_code, reason = "OpenCL is a C interface")]

#[macro_use]
mod support;

mod buffers;
mod devices;
mod events;
mod failures;
mod images;
mod kernels;
mod programs;
mod sequences;
