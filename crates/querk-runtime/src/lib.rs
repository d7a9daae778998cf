//! Devices, memory, queues, events and launches, on Vulkan or on the interpreter, for programs that
//! run for a long time.
//!
//! An [`Adapter`] describes a device, and opens it as a [`Device`]. That makes [`Buffer`]s,
//! [`Image`]s and [`Kernel`]s. A [`Command`] on them goes to a [`Queue`], which gives an [`Event`].
//! Every type can be used from any thread. Modules must be valid: drivers do not check them.
//!
//! The `unsafe` calls rest on three facts. Each Vulkan object has one owner, which keeps the device
//! open. A command holds what it names until the device has finished with it. Features, limits and
//! arguments are checked before the driver sees them.
//!
//! This crate is internal to querk, and its API may change in any release.

#![expect(unsafe_code, reason = "Vulkan is a C interface")]

mod adapt;
mod adapter;
mod batch;
mod buffer;
mod cache;
mod callbacks;
mod choice;
mod command;
mod compilers;
mod device;
mod dispatch;
mod error;
mod event;
mod executor;
pub mod exit;
mod failure;
mod features;
mod format;
mod gpu;
mod image;
mod instance;
mod interpreter;
mod kernel;
mod launch;
mod layout;
mod module;
mod physical;
mod pipeline;
mod printf;
mod queue;
mod range;
mod report;
mod scheduler;
mod settings;
mod staging;
mod transfer;
mod validation;

pub use adapter::{Adapter, Description, DeviceKind, FloatBehaviour};
pub use buffer::Buffer;
pub use callbacks::Callbacks;
pub use choice::position_of_device;
pub use command::{Command, HostMemory, Launch, Place, Window};
pub use device::Device;
pub use error::{Error, Result};
pub use event::{Event, Progress, Times, now};
pub use format::{FormatUses, ImageFormat};
pub use image::{Image, ImageShape};
pub use interpreter::{ProgramVariables, dispatch_of};
pub use kernel::{Kernel, KernelOptions};
pub use launch::Argument;
pub use module::Module;
use physical::PhysicalDevice;
pub use pipeline::SpecializationData;
pub use printf::{Printed, write_to_stdout};
pub use querk_interp::{Addressing, ChannelOrder, ChannelType, ImageKind, Sampler};
pub use queue::{Queue, QueueOptions};
pub use range::{Grid, NdRange};
pub use report::CodeReport;
pub use settings::{Settings, cache_folder};
