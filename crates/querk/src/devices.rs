//! `querk devices`: what the runtime finds, and what each device lacks.

use std::sync::Arc;

use querk_program::Language;
use querk_runtime::{Adapter, Description, DeviceKind, Error, Settings};

use crate::Failure;
use crate::output::print;

pub(crate) fn devices(flags: &[String]) -> Result<(), Failure> {
    if let Some(flag) = flags.first() {
        return Err(Failure::Usage(format!("`querk devices` takes no `{flag}`")));
    }
    let adapters = find(None)?;
    let texts: Vec<String> =
        adapters.iter().enumerate().map(|(index, it)| describe(index, it)).collect();
    print(texts.join("\n").as_bytes())
}

/// The device with this index or name, or else all of them.
pub(crate) fn find(device: Option<String>) -> Result<Vec<Arc<Adapter>>, Failure> {
    let found =
        Settings::from_environment().and_then(|it| Adapter::chosen(&Settings { device, ..it }));
    found.map_err(|error| match error {
        Error::Usage(message) => Failure::Usage(message),
        other => Failure::Input(other.to_string()),
    })
}

fn describe(index: usize, adapter: &Arc<Adapter>) -> String {
    let Description { name, driver, vulkan_version: [major, minor], limits, .. } =
        &adapter.description;
    let description = &adapter.description;
    let kind = match description.kind {
        DeviceKind::DiscreteGpu => "discrete GPU",
        DeviceKind::IntegratedGpu => "integrated GPU",
        DeviceKind::VirtualGpu => "virtual GPU",
        DeviceKind::Cpu => "CPU",
        DeviceKind::Other => "accelerator",
    };
    let lacks = lacks(adapter);
    let rows = [
        ("kind", kind.to_owned()),
        (
            "driver",
            format!("{}, used as Vulkan {major}.{minor}", driver.as_deref().unwrap_or("unnamed")),
        ),
        (
            "memory",
            format!(
                "{} MiB, in buffers of up to {} MiB",
                description.memory_bytes >> 20,
                description.max_buffer_bytes >> 20
            ),
        ),
        (
            "groups",
            format!(
                "up to {} work-items and {} KiB of local memory, in sub-groups of {}",
                limits.max_compute_work_group_invocations,
                limits.max_compute_shared_memory_size >> 10,
                description.sub_group_size
            ),
        ),
        (
            "lacks",
            if lacks.is_empty() {
                "nothing that querk could use".to_owned()
            } else {
                lacks.join("\n           ")
            },
        ),
    ];
    let rows = rows.map(|(label, text)| format!("   {label:8}{text}\n"));
    format!("{index}: {name}\n{}", rows.concat())
}

fn lacks(adapter: &Arc<Adapter>) -> Vec<String> {
    let Description { profile, floats: [_, single, double], .. } = adapter.description;
    let has_svm = adapter.open().is_ok_and(|device| device.shares_addresses());
    let abilities = [
        (profile.addresses, "buffer addresses, for kernels that keep or compare pointers"),
        (has_svm, "shared virtual memory"),
        (single.rounds_to_nearest, "a promise that floats round to nearest"),
        (single.keeps_subnormals, "subnormal floats"),
        (double.keeps_subnormals || !profile.fp64, "subnormal doubles"),
        (!adapter.cuts_loops_short(), "loops of more than 65,535 iterations"),
    ];
    let abilities =
        abilities.into_iter().filter(|(is_present, _)| !is_present).map(|(_, what)| what);
    Language::of(&profile).absent().chain(abilities).map(str::to_owned).collect()
}
