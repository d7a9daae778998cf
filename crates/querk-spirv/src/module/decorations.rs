//! Each id's decorations, whether they were given directly or through a group.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, Op};

use super::{Id, InputModule};

#[derive(Default)]
pub(crate) struct Decorations {
    /// The positions of the decorating instructions. Those of members count for their struct.
    by_target: FxHashMap<Id, SmallVec<[u32; 2]>>,
}

impl Decorations {
    pub(super) fn of(module: &InputModule<'_>) -> Decorations {
        let mut by_target = FxHashMap::<Id, SmallVec<[u32; 2]>>::default();
        let is_group = |id| module.definition(id).is_some_and(|it| it.op == Op::DecorationGroup);
        for (position, inst) in (0..).zip(module.declarations()) {
            match inst.op {
                Op::Decorate
                | Op::DecorateId
                | Op::DecorateString
                | Op::MemberDecorate
                | Op::MemberDecorateIdEXT
                | Op::MemberDecorateString => {
                    by_target.entry(inst.operands[0]).or_default().push(position);
                }
                // Groups that decorated each other could double their lists with each instruction.
                Op::GroupDecorate | Op::GroupMemberDecorate if is_group(inst.operands[0]) => {
                    let of_group = by_target.get(&inst.operands[0]).cloned().unwrap_or_default();
                    for target in module.references(inst).skip(1).filter(|&id| !is_group(id)) {
                        by_target.entry(target).or_default().extend_from_slice(&of_group);
                    }
                }
                _ => {}
            }
        }
        Decorations { by_target }
    }

    pub(crate) fn positions(&self, target: Id) -> &[u32] {
        self.by_target.get(&target).map_or(&[], |positions| positions)
    }
}

impl InputModule<'_> {
    /// Each decoration of `target` or of its members: its number, then its operands.
    pub(crate) fn decorations_of(&self, target: Id) -> impl Iterator<Item = &[u32]> {
        self.decorations.positions(target).iter().map(|&position| {
            let inst = &self.insts[position as usize];
            let is_of_member = matches!(
                inst.op,
                Op::MemberDecorate | Op::MemberDecorateIdEXT | Op::MemberDecorateString
            );
            &inst.operands[1 + usize::from(is_of_member)..]
        })
    }

    pub(crate) fn is_decorated(&self, target: Id, decoration: Decoration) -> bool {
        self.decorations_of(target).any(|words| words[0] == decoration as u32)
    }

    pub(crate) fn decorated_ids(&self) -> impl Iterator<Item = Id> {
        self.decorations.by_target.keys().copied()
    }
}
