//! Runs a module's kernels on a Vulkan or OpenCL device, with arguments bound from the module alone.
//!
//! [`run`] does the whole of `querk run`, from argument texts to printed results. Below it,
//! [`Device::launch`] and [`OpenClDevice::launch`] take arguments as bytes.
//! Modules must be valid: drivers do not check them.
//! [`Device::run_shader`] and [`Device::draw`] let tests run modules that have no reflection.
//!
//! This crate is internal to querk, and its API may change in any release.

mod argument;
mod choice;
mod command;
mod error;
mod indirect;
mod layout;
mod module;
#[expect(unsafe_code, reason = "OpenCL is a C interface")]
mod opencl;
mod printf;
mod range;
mod shader;
mod spec;
mod texture;
#[expect(unsafe_code, reason = "Vulkan is a C interface")]
mod vulkan;

pub use argument::Arg;
pub use command::{Arguments, Request, run};
pub use error::{Result, RunError};
pub use module::Module;
pub use opencl::OpenClDevice;
pub use printf::Printed;
pub use querk_interp::{Addressing, ChannelOrder, ChannelType, Image, ImageKind, Sampler};
pub use range::NdRange;
pub use shader::{Descriptor, Drawing, ShaderInputs};
pub use spec::{ArgumentFiles, Form, Number, Parameter, SPEC_HELP, check_types, parameters_in};
pub use texture::{AddressMode, Texture};
pub use vulkan::{Device, Launch};
