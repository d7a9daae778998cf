//! Building constructs: `begin_*`, the contents, then [`Builder::end`].
//!
//! A label takes its parameters from the jumps to it. A region that control leaves by its end gets
//! a jump with no values to the natural place. Constructs that turn out to be trivial vanish.

use smallvec::SmallVec;

use crate::{
    Arm, Builder, Cases, Construct, Label, LabelDef, Loop, Op, Origin, Type, Unroll, Value,
    ValueList, Values, index_of,
};

/// The most instructions that are run unconditionally to turn an `if` into selects. About so many
/// cost what the branch would.
const SPECULATION_BUDGET: usize = 6;

pub struct LoopLabels {
    pub exit: Label,
    /// Where `continue` goes.
    pub next: Label,
}

/// The jumps to a label so far.
#[derive(Default)]
pub(super) struct Inbound {
    pub(super) jumps: SmallVec<[Value; 4]>,
    /// Values with a lower index are older than the label's construct, so visible at the label.
    first_inner: usize,
}

pub(super) struct Frame {
    exit: Label,
    /// Where the current region starts in `pending`.
    start: usize,
    was_reachable: bool,
    origin: Origin,
    kind: FrameKind,
}

enum FrameKind {
    Block,
    If {
        condition: Value,
        then: Option<ValueList>,
    },
    /// An `if` on a constant: a block that holds the live arm.
    Decided {
        condition: bool,
    },
    Switch(OpenSwitch),
    Loop(OpenLoop),
}

struct OpenSwitch {
    selector: Value,
    arms: Vec<Arm>,
    begun: usize,
    /// The arm that a constant selector picks. The switch is then a block.
    decided: Option<usize>,
    falling: Option<Values>,
}

#[derive(Clone, Copy)]
struct OpenLoop {
    entry: Value,
    head: Label,
    next: Label,
    /// Unset while the continuing code can simply follow on in the body.
    body: Option<ValueList>,
    unroll: Unroll,
}

impl Builder {
    pub fn jump(&mut self, label: Label, values: &[Value]) {
        if self.reachable {
            let jump = self.append(&Op::Jump(label), Type::Void, values);
            self.inbound[index_of(label)].jumps.push(jump);
            self.reachable = false;
        }
    }

    pub fn ret(&mut self, value: Option<Value>) {
        if self.reachable {
            self.append(&Op::Return, Type::Void, value.as_slice());
            self.reachable = false;
        }
    }

    pub fn unreachable(&mut self) {
        if self.reachable {
            self.append(&Op::Unreachable, Type::Void, &[]);
            self.reachable = false;
        }
    }

    /// `if condition { jump label(values) }`
    pub fn jump_if(&mut self, condition: Value, label: Label, values: &[Value]) {
        self.begin_if(condition);
        self.jump(label, values);
        self.end();
    }

    /// Returns the block's exit.
    pub fn begin_block(&mut self) -> Label {
        self.open(FrameKind::Block)
    }

    /// Begins the first arm, and returns the exit, to which only the arms' own ends may jump.
    pub fn begin_if(&mut self, condition: Value) -> Label {
        let Some(bits) = self.constant(condition) else {
            return self.open(FrameKind::If { condition, then: None });
        };
        let exit = self.open(FrameKind::Decided { condition: bits != 0 });
        self.reachable &= bits != 0;
        exit
    }

    pub fn begin_else(&mut self) {
        let mut frame = self.frames.pop().expect("an `if` is open");
        self.jump(frame.exit, &[]);
        match &mut frame.kind {
            FrameKind::If { then, .. } => {
                *then = Some(self.close_region(frame.start));
                self.reachable = frame.was_reachable;
            }
            FrameKind::Decided { condition } => {
                self.reachable = frame.was_reachable && !*condition;
                // From here on it is a block that control may run out of.
                frame.kind = FrameKind::Block;
            }
            _ => panic!("`else` outside an `if`"),
        }
        self.frames.push(frame);
    }

    /// Takes each arm's cases; exactly one arm, the default, has none. Returns the exit.
    pub fn begin_switch(&mut self, selector: Value, arms: impl Iterator<Item = Cases>) -> Label {
        let arms: Vec<Arm> =
            arms.map(|cases| Arm { cases, entry: None, body: ValueList::default() }).collect();
        let default = arms.iter().position(|arm| arm.cases.is_empty());
        let default = default.expect("a switch has a default arm");
        let decided = match self.constant(selector) {
            Some(bits) => arms.iter().position(|arm| arm.cases.contains(&bits)).or(Some(default)),
            None => (arms.len() == 1).then_some(default),
        };
        let switch = OpenSwitch { selector, arms, begun: 0, decided, falling: None };
        let exit = self.open(FrameKind::Switch(switch));
        self.reachable = false;
        exit
    }

    /// Ends the current arm by going on into the next.
    pub fn fall_through(&mut self, values: &[Value]) {
        let Some(Frame { kind: FrameKind::Switch(switch), .. }) = self.frames.last_mut() else {
            panic!("falling through outside a switch");
        };
        if self.reachable {
            switch.falling = Some(values.into());
            self.reachable = false;
        }
    }

    /// Begins the next arm. Returns its parameters: `on_entry` (values from before the switch) if
    /// the switch chose it, or those of `fall_through`.
    pub fn begin_arm(&mut self, on_entry: &[Value]) -> Values {
        let mut frame = self.frames.pop().expect("a switch is open");
        let FrameKind::Switch(switch) = &mut frame.kind else { panic!("arm outside a switch") };
        self.jump(frame.exit, &[]);
        let arm = switch.begun;
        switch.begun += 1;
        let falling = switch.falling.take();
        let mut params = Values::from(on_entry);
        if let Some(decided) = switch.decided {
            self.reachable = frame.was_reachable && (decided == arm || falling.is_some());
            params = falling.unwrap_or(params);
        } else {
            let label = falling.map(|values| {
                let label = self.new_label(self.inbound[index_of(frame.exit)].first_inner);
                self.reachable = true;
                self.jump(label, &values);
                label
            });
            if arm > 0 {
                switch.arms[arm - 1].body = self.close_region(frame.start);
            }
            if let Some(label) = label {
                switch.arms[arm].entry = Some(self.entry_jump(label, on_entry));
                params = self.bind_label(label);
            }
            self.reachable = frame.was_reachable;
        }
        self.frames.push(frame);
        params
    }

    /// Begins the body of a loop, and returns its parameters, which start as `initial`.
    pub fn begin_loop(&mut self, initial: &[Value], unroll: Unroll) -> (LoopLabels, Values) {
        self.forget_loads();
        let first_inner = self.size();
        let head = self.new_label(first_inner);
        let entry = self.entry_jump(head, initial);
        let params = self.new_params(head, entry);
        let next = self.new_label(self.size());
        let exit = self.open(FrameKind::Loop(OpenLoop { entry, head, next, body: None, unroll }));
        self.inbound[index_of(exit)].first_inner = first_inner;
        (LoopLabels { exit, next }, params)
    }

    /// Begins the code that runs between iterations, and returns the values sent to `next`.
    pub fn begin_continuing(&mut self) -> Values {
        let (start, next) = (self.frames[self.frames.len() - 1].start, self.open_loop().next);
        self.jump(next, &[]);
        if self.inbound[index_of(next)].jumps.is_empty() {
            return Values::new();
        }
        if let Some(values) = self.retract_only_jump(next, start) {
            return values;
        }
        self.open_loop().body = Some(self.close_region(start));
        self.reachable = true;
        self.bind_label(next)
    }

    /// Ends the continuing code with the parameters of the next iteration.
    pub fn repeat(&mut self, values: &[Value]) {
        let OpenLoop { head, body, .. } = *self.open_loop();
        if body.is_some() || !self.reachable {
            return self.jump(head, values);
        }
        let (start, next) = (self.frames[self.frames.len() - 1].start, self.open_loop().next);
        self.jump(next, values);
        self.open_loop().body = Some(self.close_region(start));
        self.reachable = true;
        let values = self.bind_label(next);
        self.jump(head, &values);
    }

    /// Ends the innermost construct and returns its results: none if control cannot leave it.
    pub fn end(&mut self) -> Values {
        match self.frames.last().expect("a construct is open").kind {
            FrameKind::If { then: None, .. } | FrameKind::Decided { .. } => self.begin_else(),
            FrameKind::Loop(OpenLoop { body: None, .. }) => {
                self.begin_continuing();
                self.repeat(&[]);
            }
            FrameKind::Loop(_) => self.repeat(&[]),
            _ => {}
        }
        let Frame { exit, start, was_reachable, origin, kind } =
            self.frames.pop().expect("a construct is open");
        if !was_reachable {
            return Values::new();
        }
        self.jump(exit, &[]);
        self.origin = origin;
        match kind {
            FrameKind::If { condition, then } => {
                let otherwise = self.close_region(start);
                self.end_if(condition, exit, then.expect("`else` has begun"), otherwise)
            }
            FrameKind::Switch(OpenSwitch { selector, mut arms, decided: None, .. }) => {
                arms.last_mut().expect("there is a default").body = self.close_region(start);
                self.add_construct(Construct::Switch { exit, arms }, &[selector])
            }
            FrameKind::Loop(OpenLoop { entry, head, next, body, unroll }) => {
                self.note_invariants(head);
                let Some(body) = body else { return self.end_block(exit, start) };
                let continuing = self.close_region(start);
                let repeated = Loop { exit, entry, head, body, next, continuing, unroll };
                self.add_construct(Construct::Loop(repeated), &[])
            }
            FrameKind::Block | FrameKind::Decided { .. } | FrameKind::Switch(_) => {
                self.end_block(exit, start)
            }
        }
    }

    /// Ends a construct that gives one value of type `ty`.
    pub fn end_with(&mut self, ty: Type) -> Value {
        self.end().first().copied().unwrap_or_else(|| self.undef(ty))
    }

    fn end_block(&mut self, exit: Label, start: usize) -> Values {
        if self.inbound[index_of(exit)].jumps.is_empty() {
            return Values::new();
        }
        if let Some(values) = self.retract_only_jump(exit, start) {
            return values;
        }
        if let Some(values) = self.nest_guards(exit, start) {
            return values;
        }
        let body = self.close_region(start);
        self.add_construct(Construct::Block { exit, body }, &[])
    }

    pub(super) fn end_if(
        &mut self,
        condition: Value,
        exit: Label,
        then: ValueList,
        otherwise: ValueList,
    ) -> Values {
        let arms = [then, otherwise].map(|arm| self.draft.list(arm).split_last());
        let [Some((&then_jump, then_code)), Some((&else_jump, else_code))] = arms else {
            unreachable!("a reachable arm has a terminator");
        };
        let code = || then_code.iter().chain(else_code).copied();
        let becomes_selects = then_code.len() + else_code.len() <= SPECULATION_BUDGET
            && [then_jump, else_jump].iter().all(|&jump| self.op(jump) == Op::Jump(exit))
            && code().all(|value| self.op(value).is_speculatable())
            && self.args(then_jump).iter().all(|&result| self.ty(result).can_be_selected());
        if !becomes_selects {
            return self.add_construct(Construct::If { exit, then, otherwise }, &[condition]);
        }
        for value in code() {
            self.numbering.set_visible(value, true);
            self.pending.push(value);
        }
        self.reachable = true;
        (0..self.args(then_jump).len())
            .map(|at| self.select(condition, self.args(then_jump)[at], self.args(else_jump)[at]))
            .collect()
    }

    fn add_construct(&mut self, construct: Construct, args: &[Value]) -> Values {
        let exit = construct.exit();
        let id = self.draft.constructs.alloc(construct);
        self.append(&Op::Construct(id), Type::Void, args);
        self.reachable = true;
        if self.inbound[index_of(exit)].jumps.is_empty() {
            self.unreachable();
            return Values::new();
        }
        self.bind_label(exit)
    }

    fn open(&mut self, kind: FrameKind) -> Label {
        let exit = self.new_label(self.size());
        let (start, was_reachable, origin) = (self.pending.len(), self.reachable, self.origin);
        self.frames.push(Frame { exit, start, was_reachable, origin, kind });
        exit
    }

    fn open_loop(&mut self) -> &mut OpenLoop {
        match self.frames.last_mut() {
            Some(Frame { kind: FrameKind::Loop(open), .. }) => open,
            _ => panic!("the innermost construct is not a loop"),
        }
    }

    pub(super) fn close_region(&mut self, start: usize) -> ValueList {
        let region = self.draft.add_list(&self.pending[start..]);
        for value in self.pending.drain(start..) {
            self.numbering.set_visible(value, false);
        }
        region
    }

    /// If the only jump to `label` ends the current region, takes it back and goes on from there.
    fn retract_only_jump(&mut self, label: Label, start: usize) -> Option<Values> {
        let &[jump] = self.inbound[index_of(label)].jumps.as_slice() else { return None };
        if self.pending[start..].last() != Some(&jump) {
            return None;
        }
        self.pending.pop();
        self.inbound[index_of(label)].jumps.clear();
        self.reachable = true;
        Some(self.args(jump).into())
    }

    fn new_label(&mut self, first_inner: usize) -> Label {
        self.inbound.push(Inbound { jumps: SmallVec::new(), first_inner });
        self.draft.labels.alloc(LabelDef::default())
    }

    fn entry_jump(&mut self, label: Label, values: &[Value]) -> Value {
        let jump = self.allocate(&Op::Jump(label), Type::Void, values);
        self.inbound[index_of(label)].jumps.push(jump);
        jump
    }

    fn new_params(&mut self, label: Label, jump: Value) -> Values {
        let params: Values = (0..self.args(jump).len())
            .map(|at| self.allocate(&Op::Param, self.ty(self.args(jump)[at]), &[]))
            .collect();
        self.draft.labels[label].params = self.draft.add_list(&params);
        params
    }

    /// The values at a label whose jumps are all known: its parameters, but for those to which
    /// every jump sends the same outer value.
    fn bind_label(&mut self, label: Label) -> Values {
        let mut values = self.new_params(label, self.inbound[index_of(label)].jumps[0]);
        let Inbound { jumps, first_inner } = &self.inbound[index_of(label)];
        for (at, value) in values.iter_mut().enumerate() {
            let sent = |&jump: &Value| self.settled(self.args(jump)[at]);
            let first = sent(&jumps[0]);
            let is_outer = index_of(first) < *first_inner || self.draft.is_floating(first);
            if is_outer && jumps.iter().all(|jump| sent(jump) == first) {
                *value = first;
            }
        }
        values
    }

    fn note_invariants(&mut self, head: Label) {
        let (&entry, repeats) =
            self.inbound[index_of(head)].jumps.split_first().expect("a loop is entered");
        for (at, &param) in self.draft.label_params(head).iter().enumerate() {
            let initial = self.settled(self.args(entry)[at]);
            let keeps =
                |&jump: &Value| [param, initial].contains(&self.settled(self.args(jump)[at]));
            if repeats.iter().all(keeps) {
                self.invariants.insert(param, initial);
            }
        }
    }

    fn settled(&self, value: Value) -> Value {
        super::liveness::settled(&self.draft, &self.invariants, value)
    }
}
