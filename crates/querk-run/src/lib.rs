//! Runs a module's kernels on a Vulkan or OpenCL device or on the interpreter, with arguments bound from the module alone.
//!
//! [`run`] does the whole of `querk run`, from argument texts to printed results. Below it,
//! [`Device::launch`] and [`OpenClDevice::launch`] take arguments as bytes.
//! Modules must be valid: drivers do not check them.
//!
//! This crate is internal to querk, and its API may change in any release.

mod argument;
mod command;
mod compare;
mod device;
mod error;
mod indirect;
mod interpreted;
#[expect(unsafe_code, reason = "OpenCL is a C interface")]
mod opencl;
mod results;
mod spec;
mod texture;
mod timing;

pub use argument::Arg;
pub use command::{Arguments, Request, Runner, run, run_source};
pub use compare::Tolerance;
pub use device::{Device, Launch};
pub use error::{Result, RunError};
pub use interpreted::interpret;
pub use opencl::OpenClDevice;
pub use querk_interp::{Addressing, ChannelOrder, ChannelType, Image, ImageKind, Sampler};
pub use querk_runtime::{Module, NdRange, Printed};
pub use results::Outcome;
pub use spec::{
    ArgumentFiles, Form, Number, Parameter, SPEC_HELP, check_types, in_order, parameter_names,
    parameters_in, uses_names,
};
pub use texture::{AddressMode, Texture};
pub use timing::{Repeats, Timing};
