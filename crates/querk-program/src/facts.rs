//! Sums up a launch for the compiler.

use querk_runtime::{Argument, Buffer, Device, Grid};
use querk_target::{ArgumentSet, LaunchFacts, Specialization};

pub(crate) fn of_launch(device: &Device, grid: &Grid, arguments: &[Argument]) -> LaunchFacts {
    let lacks_descriptor = |argument: &Argument| match argument {
        Argument::Buffer(buffer) => !device.can_describe(buffer),
        Argument::Null => !device.has_null_descriptors(),
        Argument::Address(_) => true,
        _ => false,
    };
    let local_bytes = arguments.iter().map(|argument| match argument {
        &Argument::Local(bytes) => u64::from(bytes),
        _ => 0,
    });
    let profile = &device.adapter().description.profile;
    let has_regions = grid.has_regions(device.adapter());
    LaunchFacts {
        local_eighths: LaunchFacts::eighths_of(local_bytes.sum(), &profile.abilities),
        needs_addresses: profile.addresses && arguments.iter().any(lacks_descriptor),
        has_null: arguments.iter().any(|argument| matches!(argument, Argument::Null)),
        has_regions,
        specialization: Specialization {
            apart: buffers_where(arguments, |position, buffer| {
                is_apart(buffer, position, arguments)
            }),
            whole: buffers_where(arguments, |_, buffer| {
                buffer.is_aligned_to(Specialization::ALIGNMENT.into())
                    && u32::try_from(buffer.size()).is_ok()
            }),
            group_size: (!has_regions).then_some(grid.local_size),
        },
    }
}

fn buffers_where(arguments: &[Argument], holds: impl Fn(usize, &Buffer) -> bool) -> ArgumentSet {
    let is_wanted = |&at: &usize| matches!(&arguments[at], Argument::Buffer(it) if holds(at, it));
    (0..arguments.len()).filter(is_wanted).collect()
}

fn is_apart(buffer: &Buffer, position: usize, arguments: &[Argument]) -> bool {
    let mut others = arguments[..position].iter().chain(&arguments[position + 1..]);
    others.all(|other| match other {
        Argument::Buffer(other) => !buffer.overlaps(other),
        Argument::Image(image) => image.buffer().is_none_or(|other| !buffer.overlaps(other)),
        // A kernel may reach anything from a bare address.
        Argument::Address(_) => false,
        Argument::Value(_) | Argument::Null | Argument::Local(_) | Argument::Sampler(_) => true,
    })
}
