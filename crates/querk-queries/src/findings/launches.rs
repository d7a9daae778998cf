//! The launches that a kernel is checked for.

use querk_base::{Db, KernelLaunch, LaunchArgument};
use querk_ir::is_same_kernel_name;
use querk_lint::{Argument, GivenLaunch};
use querk_lower::FunctionKey;

use crate::kernels::declared_signature;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct LaunchToCheck {
    pub(super) given: GivenLaunch,
    pub(super) origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The sizes for the whole file, those in its host code, or none.
    File,
    /// The user has written it down for this kernel.
    Written,
    Recorded,
}

/// The launches to check the kernel for, which is none only if the kernel is to be skipped. It is a
/// query so that the checks need not run again after most edits to the options or to host code.
#[salsa::tracked(returns(deref))]
pub(super) fn known_launches<'db>(db: &'db dyn Db, kernel: FunctionKey<'db>) -> Vec<LaunchToCheck> {
    let (options, signature) = (kernel.unit(db).checks(db), declared_signature(db, kernel));
    let is_hip = kernel.unit(db).is_hip(db);
    let attributes = kernel.source(db).map(|it| querk_sema::signature(db, it).attributes);
    let open = GivenLaunch {
        max_group_size: attributes.and_then(|it| it.max_block_size),
        ..GivenLaunch::default()
    };
    let for_file = |global, local| {
        vec![LaunchToCheck {
            given: GivenLaunch { global, local, ..open.clone() },
            origin: Origin::File,
        }]
    };
    let known = |launch: &KernelLaunch| {
        // The kernel may have been edited since it was launched.
        let fits = launch.arguments.len() == signature.params.len();
        let arguments = launch.arguments.iter().filter(|_| fits).map(|it| match *it {
            LaunchArgument::Unknown => Argument::Unknown,
            LaunchArgument::Integer(bits) => Argument::Integer(bits),
            // HIP's host may pass a pointer into the middle of an allocation.
            LaunchArgument::Bytes(bytes) if is_hip => Argument::Tail(bytes),
            LaunchArgument::Bytes(bytes) => Argument::Whole(bytes),
        });
        LaunchToCheck {
            given: GivenLaunch {
                global: launch.global_size.map(|it| it.0),
                local: launch.local_size.map(|it| it.0),
                arguments: arguments.collect(),
                ..open.clone()
            },
            origin: if launch.is_recorded { Origin::Recorded } else { Origin::Written },
        }
    };
    let name = signature.name.to_string();
    let own = options.launches.iter().filter(|it| is_same_kernel_name(&it.kernel, &name));
    let own: Vec<LaunchToCheck> = own.map(known).collect();
    if !own.is_empty() {
        return own;
    }
    if options.global_size.is_some() || options.local_size.is_some() {
        return for_file(options.global_size.map(|it| it.0), options.local_size.map(|it| it.0));
    }
    if options.skipped_kernels.contains(&name) {
        return Vec::new();
    }
    let Some(sizes) = is_hip.then(|| kernel.launch_sizes(db)).flatten() else {
        return for_file(None, None);
    };
    let global = sizes.grid.and_then(|grid| {
        let [x, y, z] = [0, 1, 2].map(|axis| grid[axis].checked_mul(sizes.block[axis]));
        Some([x?, y?, z?])
    });
    for_file(global, Some(sizes.block))
}
