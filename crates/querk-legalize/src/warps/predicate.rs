//! Keeps a whole work-group on one path wherever warps act together, so that every work-item reaches
//! the barriers of an exchange, and the kernel's own.
//!
//! A construct is *collective* if it holds a barrier, or a warp operation that is emulated. Where
//! work-items may disagree about one, it no longer branches. Everybody goes through all of it, and a
//! flag says who is *active*:
//!
//! - The code between collective instructions runs under that flag, with its own branches intact.
//! - A jump notes its values and its label, and clears the flag. Reaching the label sets it again.
//! - A return clears the flag for good.
//! - A loop goes round until a vote finds that nobody in the group is left in it.
//!
//! Lanes therefore meet again as early as the program's structure allows, as on the interpreter.

use querk_ir::{
    Arm, BinaryOp, Builder, CompareOp, Construct, Exchange, Function, Label, Loop, Op, Rebuild,
    Rewrite, SubGroupOp, Value, ValueList, Values, Vote, index_of,
};

use super::exchange::Exchanger;
use super::room::Room;
use super::survey::ControlSurvey;
use super::variable::PrivateVariable;

/// A vote costs one barrier, so it pays only if it may spare a good many.
const OPERATIONS_WORTH_A_VOTE: u32 = 8;

/// The warp operations to emulate must be those that `primitives` leaves. The result needs promotion.
pub(super) fn rewrite(survey: ControlSurvey<'_>, room: &Room, lanes: u32) -> Function {
    let function = survey.function;
    let mut builder = Builder::for_rewriting(function.signature.clone(), function);
    let mut cx = Rebuild::new(function, &mut builder, None);
    let params: Values = function.params().iter().map(|&param| cx.copy(param)).collect();
    let always = cx.to.bool(true);
    let exchanger = Exchanger::new(cx.to, room, &params, lanes);
    if may_vote(function, &survey) {
        exchanger.prepare_for_votes(cx.to);
    }
    let mut predicator = Predicator {
        survey,
        exchanger,
        active: PrivateVariable::holding(cx.to, always),
        meetings: vec![None; function.label_count()],
        stretch: None,
    };
    predicator.region(&mut cx, function.body(), None);
    querk_opt::verified("predicating", builder.finish())
}

fn may_vote(function: &Function, survey: &ControlSurvey) -> bool {
    function.values().any(|(value, inst)| {
        let Op::Construct(id) = inst.op else { return false };
        let least = match function.construct(id) {
            Construct::Block { .. } => return false,
            Construct::Loop(_) => 1,
            Construct::If { .. } | Construct::Switch { .. } => OPERATIONS_WORTH_A_VOTE,
        };
        survey.collective_within(value) >= least && !survey.is_agreed(value)
    })
}

/// What stands for a label of a collective construct.
#[derive(Clone)]
struct Meeting {
    /// The work-item has jumped here, and waits for the group.
    has_arrived: PrivateVariable,
    params: Vec<PrivateVariable>,
}

/// A run of instructions, none of them collective, that is being copied.
#[derive(Clone, Copy)]
struct Stretch {
    /// Where a work-item goes once it is no longer active.
    end: Label,
    /// The jump that ends the region, if it goes where the group goes next anyway.
    onward: Option<Value>,
}

struct Predicator<'a> {
    survey: ControlSurvey<'a>,
    exchanger: Exchanger,
    active: PrivateVariable,
    /// For each label.
    meetings: Vec<Option<Meeting>>,
    stretch: Option<Stretch>,
}

impl Predicator<'_> {
    /// `following` is the label that the group comes to after the region.
    fn region(&mut self, cx: &mut Rebuild<'_>, region: ValueList, following: Option<Label>) {
        let onward = following.and_then(|label| onward(cx.from, region, label));
        self.sequence(cx, cx.from.list(region), onward);
    }

    fn sequence(&mut self, cx: &mut Rebuild<'_>, mut rest: &[Value], onward: Option<Value>) {
        let from = cx.from;
        while let Some(&first) = rest.first().filter(|_| cx.to.is_reachable()) {
            cx.attribute_to(first);
            if self.survey.is_reached_by_all(first) {
                self.active.set_bool(cx.to, true);
            }
            let count = self.survey.plain_prefix(rest);
            match from.op(first) {
                _ if count > 0 => self.copy_stretch(cx, &rest[..count], onward),
                Op::Construct(id) => self.construct(cx, first, from.construct(id)),
                _ => self.operation(cx, first),
            }
            rest = &rest[count.max(1)..];
        }
    }

    fn copy_stretch(&mut self, cx: &mut Rebuild<'_>, values: &[Value], onward: Option<Value>) {
        let (from, (harmless, guarded)) = (cx.from, self.survey.split_harmless(values));
        harmless.into_iter().for_each(|value| cx.step(self, value));
        if guarded.is_empty() {
            return;
        }
        let results = self.survey.results_used_later(&guarded, values[values.len() - 1]);
        let variables: Vec<PrivateVariable> =
            results.iter().map(|&it| PrivateVariable::undefined(cx.to, from.ty(it))).collect();
        let is_active = self.active.get(cx.to);
        self.stretch = Some(Stretch { end: cx.to.begin_block(), onward });
        cx.to.begin_if(is_active);
        for &value in &guarded {
            if cx.to.is_reachable() {
                cx.step(self, value);
            }
        }
        if cx.to.is_reachable() {
            for (&result, variable) in results.iter().zip(&variables) {
                let result = cx.value(result);
                variable.set(cx.to, result);
            }
        }
        cx.to.end();
        cx.to.end();
        for (&result, variable) in results.iter().zip(variables) {
            let kept = variable.get(cx.to);
            cx.bind(result, kept);
        }
    }

    /// A lane that is not active offers a value that changes nothing.
    fn operation(&self, cx: &mut Rebuild<'_>, value: Value) {
        let (op, ty, args) = (cx.from.op(value), cx.from.ty(value), cx.args(value));
        let (b, exchanger) = (&mut *cx.to, &self.exchanger);
        let is_active = self.active.get(b);
        let result = match op {
            Op::Barrier(fences) | Op::SubGroupBarrier(fences) => {
                b.inst(Op::Barrier(fences), ty, &[])
            }
            Op::SubGroup(SubGroupOp::Vote(Vote::Ballot)) => {
                let holds = b.binary(BinaryOp::And, is_active, args[0]);
                exchanger.ballot(b, holds)
            }
            Op::SubGroup(SubGroupOp::Exchange(Exchange::Shuffle)) => {
                let zero = b.int(ty, 0);
                let offered = b.select(is_active, args[0], zero);
                let no_lane = b.i32(0);
                let source = b.select(is_active, args[1], no_lane);
                exchanger.shuffle(b, offered, source)
            }
            Op::SubGroup(SubGroupOp::Combine(how, span)) => {
                let identity = b.identity(how, ty);
                let offered = b.select(is_active, args[0], identity);
                exchanger.combine(b, offered, how, span)
            }
            _ => unreachable!("{op:?} is no primitive"),
        };
        cx.bind(value, result);
    }

    fn construct(&mut self, cx: &mut Rebuild<'_>, value: Value, construct: &Construct) {
        let (from, exit) = (cx.from, construct.exit());
        self.declare(cx, exit);
        for entry in construct.entries() {
            self.declare(cx, from.target(entry));
            self.note_values(cx, entry);
        }
        let was_active = self.active.get(cx.to);
        let selector = from.args(value).first().map(|&selector| cx.value(selector));
        let is_agreed = self.survey.is_agreed(value);
        match (construct, selector) {
            (&Construct::Block { body, .. }, _) => {
                let label = cx.to.begin_block();
                cx.set_label(exit, label);
                self.region(cx, body, Some(exit));
                cx.to.end();
            }
            (&Construct::If { then, otherwise, .. }, Some(condition)) if is_agreed => {
                cx.to.begin_if(condition);
                self.region(cx, then, Some(exit));
                cx.to.begin_else();
                self.region(cx, otherwise, Some(exit));
                cx.to.end();
            }
            (&Construct::If { then, otherwise, .. }, Some(condition)) => {
                let fails = cx.to.not(condition);
                for (arm, is_taken, following) in
                    [(then, condition, None), (otherwise, fails, Some(exit))]
                {
                    let enters = cx.to.binary(BinaryOp::And, was_active, is_taken);
                    self.active.set(cx.to, enters);
                    self.arm(cx, arm, following);
                }
            }
            (Construct::Switch { arms, .. }, Some(selector)) if is_agreed => {
                self.agreed_switch(cx, selector, arms, exit);
            }
            (Construct::Switch { arms, .. }, Some(selector)) => {
                self.disputed_switch(cx, selector, arms, was_active);
            }
            (Construct::Loop(parts), _) => self.repeat(cx, parts, is_agreed),
            _ => unreachable!("a choice has a selector"),
        }
        self.resume(cx, exit);
        if !self.survey.is_left_early(value) {
            self.active.set(cx.to, was_active);
        }
    }

    /// An arm that only some work-items take, or perhaps none.
    fn arm(&mut self, cx: &mut Rebuild<'_>, arm: ValueList, following: Option<Label>) {
        let values = cx.from.list(arm).iter();
        let operations: u32 = values.map(|&value| self.survey.collective_within(value)).sum();
        let is_wanted = if operations >= OPERATIONS_WORTH_A_VOTE {
            let is_active = self.active.get(cx.to);
            self.exchanger.any_in_group(cx.to, is_active)
        } else {
            cx.to.bool(true)
        };
        cx.to.begin_if(is_wanted);
        self.region(cx, arm, following);
        cx.to.end();
    }

    fn agreed_switch(&mut self, cx: &mut Rebuild<'_>, selector: Value, arms: &[Arm], exit: Label) {
        let label = cx.to.begin_switch(selector, arms.iter().map(|arm| arm.cases.clone()));
        cx.set_label(exit, label);
        for (position, arm) in arms.iter().enumerate() {
            cx.to.begin_arm(&[]);
            if let Some(own) = label_of_arm(cx.from, arms, position) {
                self.resume(cx, own);
            }
            let next = label_of_arm(cx.from, arms, position + 1);
            self.region(cx, arm.body, next.or(Some(exit)));
            if next.is_some() {
                cx.to.fall_through(&[]);
            }
        }
        cx.to.end();
    }

    fn disputed_switch(
        &mut self,
        cx: &mut Rebuild<'_>,
        selector: Value,
        arms: &[Arm],
        was_active: Value,
    ) {
        let is_among = |b: &mut Builder, arms: &[Arm]| {
            arms.iter().flat_map(|arm| &arm.cases).fold(b.bool(false), |is_any, &case| {
                let is_this = b.compare_const(CompareOp::Eq, selector, case);
                b.binary(BinaryOp::Or, is_any, is_this)
            })
        };
        self.active.set_bool(cx.to, false);
        for (position, arm) in arms.iter().enumerate() {
            let is_chosen = if arm.cases.is_empty() {
                let has_case = is_among(cx.to, arms);
                cx.to.not(has_case)
            } else {
                is_among(cx.to, std::slice::from_ref(arm))
            };
            // Whoever is still active has fallen out of the arm before.
            let enters = cx.to.binary(BinaryOp::And, was_active, is_chosen);
            self.activate(cx.to, enters);
            if let Some(own) = label_of_arm(cx.from, arms, position) {
                self.resume(cx, own);
            }
            self.arm(cx, arm.body, label_of_arm(cx.from, arms, position + 1));
        }
    }

    fn repeat(&mut self, cx: &mut Rebuild<'_>, parts: &Loop, is_agreed: bool) {
        let (labels, _) = cx.to.begin_loop(&[], parts.unroll);
        cx.set_label(parts.exit, labels.exit);
        self.resume(cx, parts.head);
        self.declare(cx, parts.next);
        let next = cx.to.begin_block();
        cx.set_label(parts.next, next);
        let (mut body, onward) =
            (cx.from.list(parts.body), onward(cx.from, parts.body, parts.next));
        if !is_agreed {
            // The vote follows the loop's own test, or the last round would be run for nobody.
            let test;
            (test, body) = body.split_at(self.survey.plain_prefix(body));
            self.sequence(cx, test, onward);
            let is_active = self.active.get(cx.to);
            let has_continued = self.meeting(parts.next).has_arrived.get(cx.to);
            let stays = cx.to.binary(BinaryOp::Or, is_active, has_continued);
            let goes_on = self.exchanger.any_in_group(cx.to, stays);
            let is_done = cx.to.not(goes_on);
            cx.to.jump_if(is_done, labels.exit, &[]);
        }
        self.sequence(cx, body, onward);
        cx.to.end();
        self.resume(cx, parts.next);
        self.region(cx, parts.continuing, Some(parts.head));
        cx.to.end();
    }

    fn declare(&mut self, cx: &mut Rebuild<'_>, label: Label) {
        let (from, never) = (cx.from, cx.to.bool(false));
        let params = from.label_params(label).iter();
        let params = params.map(|&it| PrivateVariable::undefined(cx.to, from.ty(it))).collect();
        let has_arrived = PrivateVariable::holding(cx.to, never);
        self.meetings[index_of(label)] = Some(Meeting { has_arrived, params });
    }

    fn meeting(&self, label: Label) -> &Meeting {
        self.meetings[index_of(label)].as_ref().expect("the label's construct is collective")
    }

    fn note_values(&self, cx: &mut Rebuild<'_>, jump: Value) {
        let params = &self.meeting(cx.from.target(jump)).params;
        for (variable, value) in params.iter().zip(cx.args(jump)) {
            variable.set(cx.to, value);
        }
    }

    fn activate(&self, b: &mut Builder, joins: Value) {
        let was_active = self.active.get(b);
        let is_active = b.binary(BinaryOp::Or, was_active, joins);
        self.active.set(b, is_active);
    }

    /// The group comes to a label, and those who waited there go on.
    fn resume(&self, cx: &mut Rebuild<'_>, label: Label) {
        let meeting = self.meeting(label);
        let has_arrived = meeting.has_arrived.get(cx.to);
        self.activate(cx.to, has_arrived);
        let values: Values = meeting.params.iter().map(|variable| variable.get(cx.to)).collect();
        cx.bind_all(cx.from.label_params(label), &values);
    }

    fn drop_out(&self, b: &mut Builder) {
        self.active.set_bool(b, false);
        b.jump(self.stretch.expect("a stretch is being copied").end, &[]);
    }
}

/// The region's last instruction, if that is a jump to `label`.
fn onward(function: &Function, region: ValueList, label: Label) -> Option<Value> {
    Some(function.terminator(region)).filter(|&last| function.op(last) == Op::Jump(label))
}

/// Only an arm that the one before can fall into has a label.
fn label_of_arm(function: &Function, arms: &[Arm], position: usize) -> Option<Label> {
    Some(function.target(arms.get(position)?.entry?))
}

/// Copies the instructions of a stretch.
impl Rewrite for Predicator<'_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        match cx.from.op(value) {
            Op::Return | Op::Unreachable if !self.survey.is_reached_by_all(value) => {
                self.drop_out(cx.to);
            }
            _ => _ = cx.copy(value),
        }
    }

    fn jump(&mut self, cx: &mut Rebuild<'_>, jump: Value) {
        let target = cx.from.target(jump);
        let Some(meeting) = &self.meetings[index_of(target)] else {
            let values = cx.args(jump);
            return cx.to.jump(cx.label(target), &values);
        };
        self.note_values(cx, jump);
        if self.stretch.is_some_and(|it| it.onward == Some(jump)) {
            return;
        }
        if self.survey.is_reached_by_all(jump) {
            cx.to.jump(cx.label(target), &[]);
        } else {
            meeting.has_arrived.set_bool(cx.to, true);
            self.drop_out(cx.to);
        }
    }
}
