//! Runs whole launches of IR exactly, before or after any optimisation.
//!
//! The work-items of a group run in step. They part at a branch and meet again where its construct
//! ends, so a barrier or a sub-group operation sees just those that reach it together. Groups run
//! one after another. That is one of the orders that a device may choose, and for a kernel without
//! races every order gives the same result. [`Races`] tells whether a launch was such a one.
//!
//! The interpreter never guesses. Each bit of a value or of memory is either known or *unknown*:
//!
//! | Unknown | Because |
//! |---|---|
//! | Memory that nothing has written, and `undef` | It may hold anything |
//! | Signed overflow, a shift by the width or more, a float beyond its integer type | A pass may compute these early, so they do harm only if they are used |
//! | The sign and payload of a computed NaN | Devices differ |
//!
//! Unknown bits flow through arithmetic and memory. A launch stops with a [`Trap`] when one would
//! decide a branch, an address or a divisor, and on all else that is undefined, such as an access
//! outside its object. Where the IR leaves accuracy to the driver, as for `sin`, the result is
//! computed in `f64` and rounded.
//!
//! That is a *strict* launch, for judging the compiler. A [forgiving](Dispatch::is_forgiving) one is
//! for judging a user's kernel: it computes as a device would, reports each [`Fault`] and goes on.
//!
//! It runs kernels with byte pointers. The typed variables of legalised code and of imported
//! shaders give [`Trap::Unsupported`].
//!
//! Internal to querk: the API may change in any release.

mod checked;
mod contents;
mod dispatch;
mod finding;
mod hooks;
mod image;
mod interpreter;
mod maths;
mod memory;
mod races;
mod sampler;
mod texels;
mod trap;
mod word;

pub use checked::{CheckedRun, SourceKernel};
pub use contents::MemoryContents;
pub use dispatch::{Dispatch, KernelArg};
pub use finding::{Actor, Consequence, Element, Fault, Object, Race};
pub use hooks::{Hooks, ItemIndex, MemoryEvent, Use};
pub use image::{ChannelOrder, ChannelType, Image, ImageKind};
pub use interpreter::{PrintfOutput, launch};
pub use memory::{AllocationId, DeviceMemory, TexelLayout, Variables};
pub use races::Races;
pub use sampler::{Addressing, Sampler};
pub use texels::texel_bytes;
pub use trap::{LaunchError, Trap};
