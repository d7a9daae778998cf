//! The part of a kernel that a run must compute. Most arithmetic decides no address.

use querk_analysis::Tree;
use querk_ir::{Construct, ImageOp, Op, Space, Value, index_of};

use crate::Reach;
use crate::influence::Traits;
use crate::survey::Survey;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Who touches what, and who reaches each barrier.
    Addresses,
    /// Also all that is written to shared memory.
    Values,
}

pub(crate) struct Slice {
    pub(crate) goal: Goal,
    runs: Vec<bool>,
    /// Its result is computed; for a store, what it stores.
    has_value: Vec<bool>,
    /// For each site: its accesses are checked.
    pub(crate) is_watched: Vec<bool>,
}

impl Slice {
    pub(crate) fn of(survey: &Survey<'_>, goal: Goal) -> Slice {
        let (function, memory) = (survey.function, &survey.memory);
        let is_watched = (0..memory.sites.len()).map(|site| survey.is_watched(site)).collect();
        let none = vec![false; function.size()];
        let slice = Slice { goal, runs: none.clone(), has_value: none, is_watched };
        let is_tracked = vec![false; memory.classes.len()];
        let mut marker = SliceMarker { survey, slice, is_tracked, work: Vec::new() };
        for (at, site) in memory.sites.iter().enumerate() {
            // A copy runs even if it cannot race, since the group must agree on its arguments.
            if marker.slice.is_watched[at] || site.is_async && survey.can_follow(at) {
                marker.run(site.value);
            }
            let is_shared = [Space::Global, Space::Local].map(|it| memory.lives_in(site.class, it));
            if goal == Goal::Values && site.kind.writes() && is_shared.contains(&true) {
                marker.compute(site.value);
            }
        }
        for (value, inst) in function.values() {
            match inst.op {
                Op::Barrier(_) | Op::SubGroupBarrier(_) | Op::Return => marker.run(value),
                Op::Call(_) if survey.reach(value) == Reach::Shares => marker.run(value),
                Op::Construct(_) if is_spin(survey, value) => marker.run(value),
                Op::Image(ImageOp::Write(_)) if goal == Goal::Values => marker.compute(value),
                _ => {}
            }
        }
        marker.finish()
    }

    pub(crate) fn runs(&self, value: Value) -> bool {
        self.runs[index_of(value)]
    }

    pub(crate) fn has_value(&self, value: Value) -> bool {
        self.has_value[index_of(value)]
    }

    /// Whether leaving the loop early only leaves out accesses, and changes nothing that follows.
    pub(crate) fn can_cut(&self, survey: &Survey<'_>, construct: Value) -> bool {
        let function = survey.function;
        let info = survey.loops.get(construct).expect("it is a loop");
        let stores = |it: Value| {
            let op = function.op(it);
            self.has_value(it)
                && op.has_effect()
                && !matches!(op, Op::Load(access) if !access.volatile)
        };
        info.exits.iter().all(|&exit| function.op(exit) == Op::Jump(info.parts.exit))
            && !function.label_params(info.parts.exit).iter().any(|&it| self.has_value(it))
            && !info.values(function).any(stores)
    }
}

/// Whether it is a loop that may wait for another work-item, as a lock does.
pub(crate) fn is_spin(survey: &Survey<'_>, construct: Value) -> bool {
    survey.influences.flow.of_trips(construct).traits.contains(Traits::ATOMIC | Traits::UNKNOWN)
}

/// A run steps over a construct if it cannot compute which path is taken.
pub(crate) fn is_skipped(survey: &Survey<'_>, construct: Value) -> bool {
    survey.choice(construct).has(Traits::UNKNOWN)
}

enum Need {
    Run(Value),
    Value(Value),
}

struct SliceMarker<'a> {
    survey: &'a Survey<'a>,
    slice: Slice,
    /// For each class: a load from it has a value, so its stores must too.
    is_tracked: Vec<bool>,
    work: Vec<Need>,
}

impl SliceMarker<'_> {
    fn run(&mut self, value: Value) {
        if !std::mem::replace(&mut self.slice.runs[index_of(value)], true) {
            self.work.push(Need::Run(value));
        }
    }

    fn compute(&mut self, value: Value) {
        if !std::mem::replace(&mut self.slice.has_value[index_of(value)], true) {
            self.work.push(Need::Value(value));
        }
    }

    fn finish(mut self) -> Slice {
        while let Some(need) = self.work.pop() {
            match need {
                Need::Run(value) => self.follow_run(value),
                Need::Value(value) => self.follow_value(value),
            }
        }
        self.slice
    }

    fn follow_run(&mut self, value: Value) {
        let Survey { function, tree, memory, .. } = self.survey;
        if let Some((parent, _)) = tree.parent(value) {
            self.run(parent);
        }
        match function.op(value) {
            Op::Construct(_) if is_skipped(self.survey, value) => {}
            Op::Construct(id) => self.follow_construct(value, function.construct(id)),
            op if op.has_effect() || matches!(op, Op::Load(_) | Op::Image(ImageOp::Read(_))) => {
                memory.sites_of(value).for_each(|site| self.compute(memory.sites[site].pointer));
            }
            _ => {}
        }
    }

    fn follow_construct(&mut self, value: Value, construct: &Construct) {
        let Survey { function, tree, .. } = self.survey;
        function.args(value).iter().for_each(|&selector| self.compute(selector));
        for label in function.labels_of(construct) {
            tree.jumps_to(label).iter().for_each(|&jump| self.run(jump));
        }
    }

    fn follow_value(&mut self, value: Value) {
        let Survey { function, tree, memory, .. } = self.survey;
        if let Some((label, _)) = tree.label_of(value) {
            let owner = tree.owner(label);
            self.run(owner);
            if !is_skipped(self.survey, owner) {
                tree.incoming(function, value).for_each(|sent| self.compute(sent));
            }
            return;
        }
        self.run(value);
        function.args(value).iter().for_each(|&arg| self.compute(arg));
        if let Op::Load(_) | Op::Atomic(..) = function.op(value)
            && let Some(class) = memory.class_of(function.args(value)[0])
            && !std::mem::replace(&mut self.is_tracked[class], true)
        {
            let sites = memory.classes[class].sites.iter().map(|&site| &memory.sites[site]);
            sites.filter(|site| site.kind.writes()).for_each(|site| self.compute(site.value));
        }
    }
}

/// Whether the construct holds an instruction that passes `test`.
pub(crate) fn holds(survey: &Survey<'_>, construct: Value, test: impl Fn(Value) -> bool) -> bool {
    Tree::span(survey.function, construct).any(test)
}
