//! What keeps the pairs of accesses from being the whole story.

use querk_analysis::Uniformity;
use querk_ir::{Op, Space, WorkItem};

use super::{MAX_DOUBTS, Prover};
use crate::reach::is_shared;
use crate::survey::Survey;
use crate::{Doubt, Reach};

impl Prover<'_> {
    pub(super) fn obstacles(&self) -> Vec<Doubt> {
        let Survey { function, memory, barriers, .. } = self.survey;
        let is_contested = |class: usize| {
            memory.classes[class].is_written
                && [Space::Local, Space::Global].iter().any(|&it| memory.lives_in(class, it))
        };
        let has_lost_object =
            (0..memory.classes.len()).any(|it| is_contested(it) && memory.classes[it].has_escaped);
        let calls = function.calls().map(|(call, _)| call).filter(|&call| {
            let is_given_contested =
                function.args(call).iter().any(|&it| memory.class_of(it).is_some_and(is_contested));
            match self.survey.reach(call) {
                Reach::Private => false,
                Reach::Reads => is_given_contested || has_lost_object,
                Reach::Shares => true,
            }
        });
        let pointers = self.scop.accesses().map(|(_, access)| access).filter(|access| {
            let Some(site) = self.site(access).map(|site| self.survey.site(site)) else {
                return false;
            };
            let is_anywhere = memory.classes[site.class].is_unknown
                && is_shared(function.ty(site.pointer).space());
            self.object(access).is_none() && (is_contested(site.class) || is_anywhere)
        });
        let images = self.texels().map(|(_, access)| access);
        let images = images.filter(|access| !function.params().contains(&access.image));
        let pointers = pointers.map(|it| it.value).chain(images.map(|it| it.value));
        let uniformity = self.facts.uniformity(function);
        let divergent =
            barriers.iter().filter(|&&it| uniformity.of_control(it) == Uniformity::Varying);
        let copies =
            function.values().filter(|(_, it)| matches!(it.op, Op::Store(it) if it.is_async));

        let original = &self.original.function;
        let size = original.values().filter(|_| self.launch.has_short_group).find(|(_, it)| {
            matches!(it.op, Op::WorkItem(WorkItem::LocalSize | WorkItem::GlobalSize))
        });

        let size = size.map(|(question, _)| Doubt::ShortGroup(original.trace(question)));
        let calls = calls.map(|call| Doubt::Call(function.trace(call)));
        let pointers = pointers.map(|access| Doubt::Pointer(function.trace(access)));
        let divergent = divergent.map(|&barrier| Doubt::Barrier(function.trace(barrier)));
        let copies = copies.map(|(store, _)| Doubt::AsyncCopy(function.trace(store)));
        calls.chain(pointers).chain(divergent).chain(copies).chain(size).take(MAX_DOUBTS).collect()
    }
}
