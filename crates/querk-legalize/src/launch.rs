//! How the host tells a module's kernels about the launch: the offset, and the sizes of a range
//! that it cuts into regions.

use querk_ir::WorkItem;
use querk_target::{GlobalOffset, Host};

/// Three words of push constants, in the order in which they are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pushed {
    GlobalOffset,
    EnqueuedLocalSize,
    GlobalSize,
    /// Where the region starts, with the global offset already added.
    RegionOffset,
    GroupCount,
    RegionGroupOffset,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LaunchAbi {
    pushed: Vec<Pushed>,
    /// The first of three.
    pub global_offset_spec_id: Option<u32>,
    pub work_dim_spec_id: Option<u32>,
}

impl LaunchAbi {
    /// Each item is aligned as a vector of three words is.
    const STRIDE: u32 = 16;

    pub(crate) fn new(
        uses: impl Fn(WorkItem) -> bool,
        host: &Host,
        first_spec_id: u32,
    ) -> LaunchAbi {
        let has_offset = host.global_offset != GlobalOffset::Zero
            && (uses(WorkItem::GlobalId) || uses(WorkItem::GlobalOffset));
        let pushes_offset = host.non_uniform_groups || host.global_offset == GlobalOffset::Pushed;
        let mut pushed =
            Vec::from_iter((has_offset && pushes_offset).then_some(Pushed::GlobalOffset));
        if host.non_uniform_groups {
            let by_region = [
                (WorkItem::EnqueuedLocalSize, Pushed::EnqueuedLocalSize),
                (WorkItem::GlobalSize, Pushed::GlobalSize),
                (WorkItem::GlobalId, Pushed::RegionOffset),
                (WorkItem::GroupCount, Pushed::GroupCount),
                (WorkItem::GroupId, Pushed::RegionGroupOffset),
            ];
            pushed.extend(by_region.iter().filter(|(fact, _)| uses(*fact)).map(|(_, item)| item));
        }
        let global_offset_spec_id = (has_offset && !pushes_offset).then_some(first_spec_id);
        let next_spec_id = global_offset_spec_id.map_or(first_spec_id, |first| first + 3);
        let work_dim_spec_id = (host.work_dim && uses(WorkItem::WorkDim)).then_some(next_spec_id);
        LaunchAbi { pushed, global_offset_spec_id, work_dim_spec_id }
    }

    /// Each item with its offset.
    pub fn pushed(&self) -> impl Iterator<Item = (Pushed, u32)> {
        self.pushed.iter().copied().zip((0..).step_by(Self::STRIDE as usize))
    }

    pub(crate) fn offset_of(&self, wanted: Pushed) -> Option<u32> {
        self.pushed().find(|&(item, _)| item == wanted).map(|(_, offset)| offset)
    }

    /// Where a kernel's own push constants may start.
    pub(crate) fn end(&self) -> u32 {
        self.pushed.len() as u32 * Self::STRIDE
    }

    /// The last item is not padded.
    pub(crate) fn filled_bytes(&self) -> u32 {
        self.end().saturating_sub(4)
    }

    /// Forgets the specialization constants that a kernel does not read, whose ids others can move.
    pub(crate) fn as_seen_by(&self, uses: impl Fn(WorkItem) -> bool) -> LaunchAbi {
        let uses_offset = uses(WorkItem::GlobalId) || uses(WorkItem::GlobalOffset);
        LaunchAbi {
            pushed: self.pushed.clone(),
            global_offset_spec_id: self.global_offset_spec_id.filter(|_| uses_offset),
            work_dim_spec_id: self.work_dim_spec_id.filter(|_| uses(WorkItem::WorkDim)),
        }
    }
}
