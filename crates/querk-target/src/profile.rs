//! A device as the runtime finds it, and what a launch on it tells the compiler.

use std::ops::RangeInclusive;

use crate::{DeviceAbilities, Specialization};

/// All that a compiler needs to know about one Vulkan device. The language's extensions and
/// features follow from this, and so do the macros that announce them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceProfile {
    pub abilities: DeviceAbilities,
    /// The newest SPIR-V that it takes is 1.N, and N is at least 3.
    pub spirv_minor: u8,
    /// Buffers have 64-bit addresses, and kernels have the integers to compute with them.
    pub addresses: bool,
    /// The most storage buffers that one kernel can have descriptors for.
    pub max_storage_buffers: u32,
    pub int16: bool,
    pub int64: bool,
    pub fp16: bool,
    pub fp64: bool,
    /// On 64-bit integers, in buffers and in work-group memory.
    pub int64_atomics: bool,
    pub images: bool,
    pub read_write_images: bool,
    pub sub_groups: SubGroupOperations,
    pub full_sub_groups: Option<FullSubGroups>,
}

/// A kernel that reads its sub-group's id, and requires no size, gets sub-groups with no idle lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FullSubGroups {
    /// The group's width must be a multiple of this.
    pub lanes: u32,
    /// The group must have no more sub-groups than this.
    pub most: u32,
}

/// Which of Vulkan's classes of sub-group operations a kernel can use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SubGroupOperations {
    pub vote: bool,
    pub arithmetic: bool,
    pub ballot: bool,
    pub shuffle: bool,
    pub shuffle_relative: bool,
    pub rotate: bool,
    /// They also work on 8-, 16- and 64-bit integers and on halves.
    pub extended_types: bool,
}

/// What a launch asks of a kernel's code beyond the common case. A kernel has at most one module for
/// each value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LaunchFacts {
    /// No descriptor can describe one of its buffers, so they must be passed as addresses.
    pub needs_addresses: bool,
    /// One of its pointer arguments is null.
    pub has_null: bool,
    /// It has an offset, or it takes several dispatches, because its groups differ in size or are
    /// too many for one.
    pub has_regions: bool,
    /// How many eighths of the device's work-group memory its `local` arguments take, rounded up.
    /// Emulated warps use what is left.
    pub local_eighths: u8,
    /// It only makes the code faster, so less of it may be told than is true.
    pub specialization: Specialization,
}

impl LaunchFacts {
    /// The value of [`LaunchFacts::local_eighths`] for arguments of this total size.
    pub fn eighths_of(bytes: u64, device: &DeviceAbilities) -> u8 {
        bytes.div_ceil(eighth(device).into()).min(8) as u8
    }

    /// What the total size of the `local` arguments may be.
    pub fn local_argument_bytes(self, device: &DeviceAbilities) -> RangeInclusive<u32> {
        let most = u32::from(self.local_eighths) * eighth(device);
        most.saturating_sub(eighth(device))..=most
    }
}

fn eighth(device: &DeviceAbilities) -> u32 {
    device.max_local_bytes.div_ceil(8).max(1)
}
