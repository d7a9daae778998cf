//! What the host chooses for a launch: its sizes and its arguments.

use std::ops::Range;

use querk_ir::WorkItem;

use crate::word::Arithmetic;
use crate::{AllocationId, ItemIndex, LaunchError, Sampler, TexelLayout};

/// The most that a mask of four words can describe.
const MAX_SUB_GROUP_SIZE: u32 = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KernelArg {
    /// A scalar, a vector or a struct, as the bytes that OpenCL C lays it out in.
    Value(Vec<u8>),
    /// A buffer or an image. Several arguments may name one.
    Memory(AllocationId),
    /// A pointer to the byte of a buffer at this offset.
    Within(AllocationId, u64),
    /// These bytes of a buffer, beyond which the kernel must not go. With a layout they are an image.
    Part(AllocationId, Range<usize>, Option<TexelLayout>),
    /// A pointer that the host has made, perhaps into no buffer.
    Address(u64),
    Null,
    /// This many bytes of `local` memory.
    Local(u32),
    Sampler(Sampler),
}

/// A size has a 1 in each dimension that is not used. If the group's size does not divide the
/// launch's, the last groups are smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dispatch {
    pub dimensions: u32,
    pub offset: [u32; 3],
    pub global_size: [u32; 3],
    pub local_size: [u32; 3],
    /// A sub-group is this many work-items with consecutive linear ids.
    pub sub_group_size: u32,
    /// The size of HIP's `extern __shared__` memory.
    pub dynamic_shared_bytes: u32,
    /// Every computed NaN is the positive quiet one, as on a device that has only that one.
    /// Otherwise its sign and payload are unknown, and a branch on them traps.
    pub has_one_nan: bool,
    /// As in CUDA, a barrier does not wait for work-items that never come to another.
    pub excuses_finished_items: bool,
    /// It runs as a device would. Arithmetic always has a result, so only what nothing has written is
    /// unknown. Most faults go to [`Hooks::fault`](crate::Hooks::fault), and the launch goes on.
    pub is_forgiving: bool,
    /// How many instructions may run, counted once for each work-item.
    pub max_steps: u64,
}

impl Dispatch {
    /// A launch in one dimension, with sub-groups of 32 and no limit on its steps.
    pub fn linear(global_size: u32, local_size: u32) -> Dispatch {
        Dispatch {
            dimensions: 1,
            offset: [0; 3],
            global_size: [global_size, 1, 1],
            local_size: [local_size, 1, 1],
            sub_group_size: 32,
            dynamic_shared_bytes: 0,
            has_one_nan: false,
            excuses_finished_items: false,
            is_forgiving: false,
            max_steps: u64::MAX,
        }
    }

    pub(crate) fn arithmetic(&self) -> Arithmetic {
        match (self.is_forgiving, self.has_one_nan) {
            (true, _) => Arithmetic::Forgiving,
            (false, true) => Arithmetic::WithOneNan,
            (false, false) => Arithmetic::Strict,
        }
    }

    /// The ids of a work-item within its group, and within the launch.
    pub fn ids_of(self, group: [u32; 3], item: ItemIndex) -> [[u32; 3]; 2] {
        let group = self.group(group);
        [group.local_id(item), group.global_id(item)]
    }

    pub(crate) fn check(&self) -> Result<(), LaunchError> {
        let volume = self.local_size.iter().try_fold(1u32, |all, &size| all.checked_mul(size));
        let ids_fit = |at: usize| self.offset[at].checked_add(self.global_size[at]).is_some();
        let problem = if volume.is_none_or(|volume| volume == 0) {
            "a work-group must have from 1 to 2^32 - 1 work-items"
        } else if !(0..3).all(ids_fit) {
            "the global ids must fit in 32 bits"
        } else if !(1..=MAX_SUB_GROUP_SIZE).contains(&self.sub_group_size) {
            "a sub-group must have from 1 to 128 work-items"
        } else {
            return Ok(());
        };
        Err(LaunchError::Usage(problem.into()))
    }

    fn group_count(&self) -> [u32; 3] {
        std::array::from_fn(|at| self.global_size[at].div_ceil(self.local_size[at]))
    }

    pub(crate) fn groups(self) -> impl Iterator<Item = Group> {
        let [width, height, depth] = self.group_count();
        let ids = (0..depth)
            .flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])));
        ids.map(move |id| self.group(id))
    }

    fn group(self, id: [u32; 3]) -> Group {
        let left = |at: usize| self.global_size[at] - id[at] * self.local_size[at];
        let size = std::array::from_fn(|at| left(at).min(self.local_size[at]));
        Group { dispatch: self, id, size }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub(crate) dispatch: Dispatch,
    pub(crate) id: [u32; 3],
    size: [u32; 3],
}

impl Group {
    pub(crate) fn item_count(&self) -> u32 {
        self.size.iter().product()
    }

    fn local_id(&self, item: ItemIndex) -> [u32; 3] {
        let [width, height, _] = self.size;
        [item % width, item / width % height, item / width / height]
    }

    pub(crate) fn global_id(&self, item: ItemIndex) -> [u32; 3] {
        let (Dispatch { offset, local_size, .. }, local_id) = (self.dispatch, self.local_id(item));
        std::array::from_fn(|at| offset[at] + self.id[at] * local_size[at] + local_id[at])
    }

    /// How many work-items the sub-group of `item` has. Only the last one may be short.
    pub(crate) fn sub_group_len(&self, item: ItemIndex) -> u32 {
        let full = self.dispatch.sub_group_size;
        full.min(self.item_count() - item / full * full)
    }

    /// One lane of a fact.
    pub(crate) fn fact(&self, fact: WorkItem, item: ItemIndex, lane: usize) -> u32 {
        let dispatch = &self.dispatch;
        let full = dispatch.sub_group_size;
        let (own, all) = (1u128 << (item % full), u128::MAX >> (128 - full));
        let word_of = |mask: u128| ((mask & all) >> (32 * lane)) as u32;
        match fact {
            WorkItem::GlobalId => self.global_id(item)[lane],
            WorkItem::LocalId => self.local_id(item)[lane],
            WorkItem::GroupId => self.id[lane],
            WorkItem::GlobalSize => dispatch.global_size[lane],
            WorkItem::LocalSize => self.size[lane],
            WorkItem::EnqueuedLocalSize => dispatch.local_size[lane],
            WorkItem::GroupCount => dispatch.group_count()[lane],
            WorkItem::GlobalOffset => dispatch.offset[lane],
            WorkItem::WorkDim => dispatch.dimensions,
            WorkItem::SubGroupId => item / full,
            WorkItem::SubGroupLocalId => item % full,
            WorkItem::SubGroupCount => self.item_count().div_ceil(full),
            WorkItem::MaxSubGroupSize => full,
            WorkItem::EqualMask => word_of(own),
            WorkItem::GreaterEqualMask => word_of(!(own - 1)),
            WorkItem::GreaterMask => word_of(!(own - 1) & !own),
            WorkItem::LessEqualMask => word_of(own | (own - 1)),
            WorkItem::LessMask => word_of(own - 1),
        }
    }
}
