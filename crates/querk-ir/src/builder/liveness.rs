//! Finds the part of a draft that its effects depend on.
//!
//! A construct is live if anything in it is, or if one of its results is. A jump is live with the
//! construct that it goes to, and keeps alive those that it leaves.

use rustc_hash::FxHashMap;

use crate::{Construct, Function, Label, Op, Value, ValueList, index_of};

/// Looks through loop parameters that never change.
#[inline]
pub(super) fn settled(
    draft: &Function,
    invariants: &FxHashMap<Value, Value>,
    mut value: Value,
) -> Value {
    while !invariants.is_empty()
        && matches!(draft.op(value), Op::Param)
        && let Some(&initial) = invariants.get(&value)
    {
        value = initial;
    }
    value
}

#[derive(Clone, Copy, Default)]
enum Standing {
    #[default]
    Outermost,
    Within(Value),
    ParamOf(Label, u32),
}

#[derive(Clone, Default)]
struct LabelFacts {
    owner: Option<Value>,
    jumps: smallvec::SmallVec<[Value; 4]>,
}

struct LivenessMarker<'a> {
    draft: &'a Function,
    invariants: &'a FxHashMap<Value, Value>,
    places: Vec<Standing>,
    labels: Vec<LabelFacts>,
    live: Vec<bool>,
    work: Vec<Value>,
}

pub(super) fn live_values(draft: &Function, invariants: &FxHashMap<Value, Value>) -> Vec<bool> {
    let mut marker = LivenessMarker {
        draft,
        invariants,
        places: vec![Standing::Outermost; draft.size()],
        labels: vec![LabelFacts::default(); draft.label_count()],
        live: vec![false; draft.size()],
        work: Vec::with_capacity(draft.size() / 2),
    };
    marker.survey(draft.body(), Standing::Outermost);
    while let Some(value) = marker.work.pop() {
        marker.mark_dependencies(value);
    }
    marker.live
}

impl LivenessMarker<'_> {
    /// Records where everything stands, and marks the effects.
    fn survey(&mut self, region: ValueList, place: Standing) {
        let draft = self.draft;
        for &value in draft.list(region) {
            self.places[index_of(value)] = place;
            match draft.op(value) {
                Op::Construct(id) => self.survey_construct(value, draft.construct(id)),
                Op::Jump(label) => self.labels[index_of(label)].jumps.push(value),
                op if op.has_effect() => self.mark(value),
                _ => {}
            }
        }
    }

    fn survey_construct(&mut self, value: Value, construct: &Construct) {
        for label in self.draft.labels_of(construct) {
            self.labels[index_of(label)].owner = Some(value);
            for (at, &param) in self.draft.label_params(label).iter().enumerate() {
                self.places[index_of(param)] = Standing::ParamOf(label, at as u32);
            }
        }
        for entry in construct.entries() {
            self.labels[index_of(self.draft.target(entry))].jumps.push(entry);
        }
        for region in construct.regions() {
            self.survey(region, Standing::Within(value));
        }
        // Code that never ends is kept, since nothing follows it.
        if matches!(construct, Construct::Loop(_))
            && self.labels[index_of(construct.exit())].jumps.is_empty()
        {
            self.mark(value);
        }
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        let value = settled(self.draft, self.invariants, value);
        if !std::mem::replace(&mut self.live[index_of(value)], true) {
            self.work.push(value);
        }
    }

    fn mark_dependencies(&mut self, value: Value) {
        let draft = self.draft;
        match self.places[index_of(value)] {
            Standing::Outermost => {}
            Standing::Within(construct) => self.mark(construct),
            Standing::ParamOf(label, at) => {
                self.mark(self.labels[index_of(label)].owner.expect("the label was surveyed"));
                for jump in 0..self.labels[index_of(label)].jumps.len() {
                    self.mark(draft.args(self.labels[index_of(label)].jumps[jump])[at as usize]);
                }
            }
        }
        match draft.op(value) {
            // Its operands live only if the parameters that they feed do.
            Op::Jump(_) => return,
            Op::Construct(id) => {
                for label in draft.labels_of(draft.construct(id)) {
                    for jump in 0..self.labels[index_of(label)].jumps.len() {
                        self.mark(self.labels[index_of(label)].jumps[jump]);
                    }
                }
            }
            _ => {}
        }
        for &arg in draft.args(value) {
            self.mark(arg);
        }
    }
}
