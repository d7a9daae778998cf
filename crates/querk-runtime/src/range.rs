//! The sizes of a launch.

use querk_interface::Reflection;
use querk_interface::reflection::{KernelReflection, PushConstantKind};

use crate::{Adapter, Error, Result};

/// The most work-items in a group whose size we choose.
const DEFAULT_GROUP_ITEMS: u32 = 64;

/// Each list has one number for each dimension.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NdRange {
    pub global_size: Vec<u32>,
    /// If empty, the kernel's required size, or else one that divides the global size.
    pub local_size: Vec<u32>,
    /// If empty, zero.
    pub global_offset: Vec<u32>,
}

/// A checked range, filled out to three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub dimensions: u32,
    pub global_size: [u32; 3],
    pub local_size: [u32; 3],
    pub global_offset: [u32; 3],
}

/// A part of a grid whose groups all have one size, so that one dispatch can run it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LaunchRegion {
    first_group: [u32; 3],
    pub(crate) groups: [u32; 3],
    pub(crate) local_size: [u32; 3],
}

impl Grid {
    pub fn new(range: &NdRange, required: Option<[u32; 3]>) -> Result<Self> {
        let usage = |message: String| Err(Error::Usage(message));
        let dimensions = range.global_size.len();
        if !(1..=3).contains(&dimensions) {
            return usage(format!("the global size needs 1 to 3 numbers, not {dimensions}"));
        }
        for (what, list) in [("local size", &range.local_size), ("offset", &range.global_offset)] {
            if list.len() > 3 {
                return usage(format!("the {what} has more than 3 numbers"));
            }
        }
        if range.global_size.contains(&0) || range.local_size.contains(&0) {
            return usage("a global or local size is 0".to_owned());
        }
        let global_size = pad(&range.global_size, 1);
        let global_offset = pad(&range.global_offset, 0);
        let local_size = match range.local_size[..] {
            [] => required.unwrap_or_else(|| default_local_size(global_size)),
            _ => pad(&range.local_size, 1),
        };
        if let Some(required) = required.filter(|&required| required != local_size) {
            return usage(format!(
                "the kernel requires local size {required:?}, not {local_size:?}"
            ));
        }
        for axis in 0..3 {
            if global_offset[axis].checked_add(global_size[axis] - 1).is_none() {
                return usage("the global offset plus the global size exceeds 32 bits".to_owned());
            }
        }
        Ok(Self { dimensions: dimensions as u32, global_size, local_size, global_offset })
    }

    /// One work-group of this size, unless the kernel requires another.
    pub(crate) fn single_group(kernel: &KernelReflection, size: [u32; 3]) -> Self {
        let size = kernel.required_workgroup_size.unwrap_or(size);
        Self { dimensions: 3, global_size: size, local_size: size, global_offset: [0; 3] }
    }

    /// Refuses sizes that the module would silently ignore.
    pub(crate) fn check_reaches(
        &self,
        reflection: &Reflection,
        kernel: &KernelReflection,
    ) -> Result<()> {
        use PushConstantKind::{GlobalOffset, RegionOffset};
        let ids = reflection.spec_constants;
        if ids.workgroup_size.is_none() && kernel.required_workgroup_size.is_none() {
            return Err(Error::Malformed(format!("`{}` has no work-group size", kernel.name)));
        }
        let pushes = |kind| reflection.push_constants.iter().any(|constant| constant.kind == kind);
        if !self.is_uniform() && !shows_regions(reflection) {
            let Self { global_size, local_size, .. } = self;
            return Err(Error::Usage(format!(
                "the global size {global_size:?} is not a multiple of the local size {local_size:?}, \
                 which needs a module that reads its global or group ids, compiled with \
                 -cl-std=CL2.0 or -cl-arm-non-uniform-work-group-size"
            )));
        }
        let takes_offset =
            ids.global_offset.is_some() || pushes(GlobalOffset) || pushes(RegionOffset);
        if self.global_offset != [0; 3] && !takes_offset {
            let message = "the module takes no global offset: compile it with -global-offset";
            return Err(Error::Usage(message.to_owned()));
        }
        Ok(())
    }

    pub(crate) fn work_items(&self) -> u64 {
        self.global_size.map(u64::from).into_iter().fold(1, u64::saturating_mul)
    }

    pub fn group_items(&self) -> u64 {
        self.local_size.map(u64::from).into_iter().fold(1, u64::saturating_mul)
    }

    pub fn is_uniform(&self) -> bool {
        (0..3).all(|axis| self.global_size[axis].is_multiple_of(self.local_size[axis]))
    }

    /// Whether the kernel must be compiled for an offset or for several dispatches.
    pub fn has_regions(&self, adapter: &Adapter) -> bool {
        let most_groups = adapter.description.limits.max_compute_work_group_count;
        let is_long =
            |axis: usize| self.global_size[axis] / self.local_size[axis] > most_groups[axis];
        self.global_offset != [0; 3] || !self.is_uniform() || (0..3).any(is_long)
    }

    /// Along each axis, the whole groups are apart from the smaller one at the end.
    pub(crate) fn regions(&self) -> Vec<LaunchRegion> {
        let region = |ends: u32| {
            let mut region = LaunchRegion::default();
            for axis in 0..3 {
                let (global, local) = (self.global_size[axis], self.local_size[axis]);
                (region.first_group[axis], region.groups[axis], region.local_size[axis]) =
                    match ends >> axis & 1 {
                        0 => (0, global / local, local),
                        _ => (global / local, 1, global % local),
                    };
            }
            region
        };
        let is_empty =
            |region: &LaunchRegion| region.groups.contains(&0) || region.local_size.contains(&0);
        (0..8).map(region).filter(|region| !is_empty(region)).collect()
    }

    pub(crate) fn push_constant(&self, kind: PushConstantKind, region: &LaunchRegion) -> [u32; 3] {
        match kind {
            PushConstantKind::GlobalOffset => self.global_offset,
            PushConstantKind::RegionOffset => [0, 1, 2].map(|axis| {
                self.global_offset[axis] + region.first_group[axis] * self.local_size[axis]
            }),
            PushConstantKind::EnqueuedLocalSize => self.local_size,
            PushConstantKind::GlobalSize => self.global_size,
            PushConstantKind::NumWorkgroups => {
                [0, 1, 2].map(|axis| self.global_size[axis].div_ceil(self.local_size[axis]))
            }
            PushConstantKind::RegionGroupOffset => region.first_group,
        }
    }
}

impl LaunchRegion {
    /// Its parts, none of which has more groups along an axis than one dispatch may.
    pub(crate) fn split(self, most_groups: [u32; 3]) -> impl Iterator<Item = LaunchRegion> {
        let along = move |axis: usize| {
            move |whole: LaunchRegion| {
                (0..whole.groups[axis]).step_by(most_groups[axis] as usize).map(move |done| {
                    let mut part = whole;
                    part.first_group[axis] += done;
                    part.groups[axis] = most_groups[axis].min(whole.groups[axis] - done);
                    part
                })
            }
        };
        along(0)(self).flat_map(along(1)).flat_map(along(2))
    }
}

/// Whether the module is told where each region starts. One that reads no global or group id may be
/// fit for regions without showing it.
pub(crate) fn shows_regions(reflection: &Reflection) -> bool {
    use PushConstantKind::{RegionGroupOffset, RegionOffset};
    reflection.push_constants.iter().any(|it| matches!(it.kind, RegionOffset | RegionGroupOffset))
}

fn pad(numbers: &[u32], filler: u32) -> [u32; 3] {
    [0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(filler))
}

fn default_local_size(global_size: [u32; 3]) -> [u32; 3] {
    let mut room = DEFAULT_GROUP_ITEMS;
    global_size.map(|global| {
        let local =
            (1..=room.min(global)).rev().find(|&size| global.is_multiple_of(size)).unwrap_or(1);
        room /= local;
        local
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn local_size(global: &[u32], local: &[u32], required: Option<[u32; 3]>) -> String {
        let range =
            NdRange { global_size: global.into(), local_size: local.into(), ..NdRange::default() };
        match Grid::new(&range, required) {
            Ok(grid) => format!("{:?}", grid.local_size),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn the_default_local_size_divides_the_global_size() {
        assert_eq!(local_size(&[1000], &[], None), "[50, 1, 1]");
        assert_eq!(local_size(&[67, 8, 12], &[], None), "[1, 8, 6]");
        assert_eq!(local_size(&[32], &[], Some([8, 1, 1])), "[8, 1, 1]");
    }

    #[test]
    fn mismatched_sizes_are_errors() {
        assert_eq!(
            local_size(&[16], &[4], Some([8, 1, 1])),
            "the kernel requires local size [8, 1, 1], not [4, 1, 1]"
        );
        assert_eq!(local_size(&[0], &[], None), "a global or local size is 0");
        assert_eq!(local_size(&[], &[], None), "the global size needs 1 to 3 numbers, not 0");
    }
}
