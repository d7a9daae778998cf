//! Turns jumps that SPIR-V does not allow into flags.
//!
//! SPIR-V can leave the innermost `switch` (which is also how a block is written), and leave or
//! continue the innermost loop. Any other jump is *far*. It goes to the exit of a construct that it
//! can leave, with its target's number and its values as extra results, and goes on from there.
//! All that have further to go leave each such stop by one jump.

use querk_ir::{CompareOp, Type};
use querk_ir::{
    Construct, ConstructId, Function, Label, Op, Rebuild, Rewrite, Value, ValueList, Values,
    index_of, rewrite,
};
use rustc_hash::FxHashMap;

use crate::{Refusal, RefusalReason};

/// SPIR-V allows 1,023 levels, and an access through one of several objects may add two.
pub(crate) const MAX_NESTING: usize = 1_000;

pub fn remove_far_jumps(function: &mut Function) -> Result<(), Refusal> {
    while let Some(flagged) = flag_far_jumps(function)? {
        *function = querk_opt::verified("flagging exits", flagged);
    }
    Ok(())
}

/// `None` if the function has no far jump.
fn flag_far_jumps(function: &Function) -> Result<Option<Function>, Refusal> {
    let mut flagger = Flagger {
        passing: vec![FarJumpStop::default(); function.label_count()],
        far: FxHashMap::default(),
        enclosing: Enclosing::default(),
        arrived: Values::new(),
    };
    flagger.survey(function, function.body())?;
    Ok((!flagger.far.is_empty()).then(|| rewrite(function, &mut flagger)))
}

#[derive(Clone, Copy, PartialEq)]
enum EnclosingConstruct {
    If,
    /// A block or a switch, with its exit.
    Breakable(Label),
    Loop {
        exit: Label,
        next: Label,
    },
}

#[derive(Default)]
struct Enclosing(Vec<EnclosingConstruct>);

impl Enclosing {
    fn enter(&mut self, construct: &Construct) {
        self.0.push(match *construct {
            Construct::If { .. } => EnclosingConstruct::If,
            Construct::Loop(repeated) => {
                EnclosingConstruct::Loop { exit: repeated.exit, next: repeated.next }
            }
            _ => EnclosingConstruct::Breakable(construct.exit()),
        });
    }

    /// For a far jump from within the first `depth` levels, the depth and exit of the construct
    /// that it leaves first.
    fn stopover(&self, depth: usize, target: Label) -> Option<(usize, Label)> {
        // If no level has the target, it is the exit of an `if`, which is never far.
        let goal = self.0[..depth].iter().rposition(|level| level.has(target))?;
        let mut crossed = (goal + 1..depth).rev().filter_map(|at| Some((at, self.0[at].exit()?)));
        let innermost = crossed.next()?;
        // SPIR-V lets a jump to a loop's label cross any number of switches, but Mesa 26 loses its
        // way if there is more than one.
        let is_allowed = matches!(self.0[goal], EnclosingConstruct::Loop { .. })
            && matches!(self.0[innermost.0], EnclosingConstruct::Breakable(_))
            && crossed.next().is_none();
        (!is_allowed).then_some(innermost)
    }
}

impl EnclosingConstruct {
    fn exit(self) -> Option<Label> {
        match self {
            EnclosingConstruct::If => None,
            EnclosingConstruct::Breakable(exit) | EnclosingConstruct::Loop { exit, .. } => {
                Some(exit)
            }
        }
    }

    fn has(self, label: Label) -> bool {
        self.exit() == Some(label)
            || matches!(self, EnclosingConstruct::Loop { next, .. } if next == label)
    }
}

/// Holds the value of this type that has so many others of the type before it. Only one far jump is
/// under way at a time, so they all share slots.
type CarriedValue = (Type, usize);

/// The target of a far jump.
struct Far {
    /// Zero stands for none.
    number: u64,
    /// One for each of its values.
    slots: Vec<CarriedValue>,
}

/// The far jumps that stop at one exit.
#[derive(Clone, Default)]
struct FarJumpStop {
    targets: Vec<Label>,
    slots: Vec<CarriedValue>,
}

impl FarJumpStop {
    fn position(&self, slot: CarriedValue) -> Option<usize> {
        self.slots.iter().position(|&own| own == slot)
    }
}

fn slots_of(function: &Function, target: Label) -> Vec<CarriedValue> {
    let mut counts = FxHashMap::<Type, usize>::default();
    let slot = |&param: &Value| {
        let count = counts.entry(function.ty(param)).or_default();
        *count += 1;
        (function.ty(param), *count - 1)
    };
    function.label_params(target).iter().map(slot).collect()
}

struct Flagger {
    /// By exit.
    passing: Vec<FarJumpStop>,
    far: FxHashMap<Label, Far>,
    enclosing: Enclosing,
    /// The extra results of the construct that has just ended.
    arrived: Values,
}

impl Flagger {
    fn survey(&mut self, function: &Function, region: ValueList) -> Result<(), Refusal> {
        for &value in function.list(region) {
            match function.op(value) {
                Op::Construct(_) if self.enclosing.0.len() == MAX_NESTING => {
                    return Err(RefusalReason::Limit("nested branches and loops", MAX_NESTING)
                        .at(function, value));
                }
                Op::Construct(id) => {
                    self.enclosing.enter(function.construct(id));
                    for region in function.construct(id).regions() {
                        self.survey(function, region)?;
                    }
                    self.enclosing.0.pop();
                }
                Op::Jump(target) => {
                    let mut depth = self.enclosing.0.len();
                    while let Some((outer, exit)) = self.enclosing.stopover(depth, target)
                        && self.add_stop(function, exit, target)
                    {
                        depth = outer;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// False if jumps to `target` are known to stop at `exit` already.
    fn add_stop(&mut self, function: &Function, exit: Label, target: Label) -> bool {
        let passing = &mut self.passing[index_of(exit)];
        if passing.targets.contains(&target) {
            return false;
        }
        passing.targets.push(target);
        let number = self.far.len() as u64 + 1;
        let new = || Far { number, slots: slots_of(function, target) };
        for &slot in &self.far.entry(target).or_insert_with(new).slots {
            if passing.position(slot).is_none() {
                passing.slots.push(slot);
            }
        }
        true
    }

    fn next_stop(&self, target: Label) -> Option<Label> {
        self.enclosing.stopover(self.enclosing.0.len(), target).map(|(_, exit)| exit)
    }

    /// A jump that need not stop on its way.
    fn arrive(&self, cx: &mut Rebuild<'_>, target: Label, mut values: Values) {
        let passing = &self.passing[index_of(target)];
        if !passing.targets.is_empty() {
            values.push(cx.to.int(Type::I32, 0));
            values.extend(passing.slots.iter().map(|&(ty, _)| cx.to.undef(ty)));
        }
        cx.to.jump(cx.label(target), &values);
    }

    /// A jump to `exit` that is to go on to the target with this `number`.
    fn stop_at(
        &self,
        cx: &mut Rebuild<'_>,
        exit: Label,
        number: Value,
        (slots, values): (&[CarriedValue], &[Value]),
    ) {
        let own = cx.from.label_params(exit).iter();
        let mut packed: Values = own.map(|&param| cx.to.undef(cx.from.ty(param))).collect();
        packed.push(number);
        for slot in &self.passing[index_of(exit)].slots {
            let filled = slots.iter().position(|own| own == slot).map(|at| values[at]);
            packed.push(filled.unwrap_or_else(|| cx.to.undef(slot.0)));
        }
        cx.to.jump(cx.label(exit), &packed);
    }
}

impl Rewrite for Flagger {
    fn jump(&mut self, cx: &mut Rebuild<'_>, jump: Value) {
        let (target, values) = (cx.from.target(jump), cx.args(jump));
        let Some(exit) = self.next_stop(target) else { return self.arrive(cx, target, values) };
        let Far { number, slots } = &self.far[&target];
        let number = cx.to.int(Type::I32, *number);
        self.stop_at(cx, exit, number, (slots, &values));
    }

    fn receive(&mut self, cx: &mut Rebuild<'_>, label: Label, values: &[Value]) {
        let params = cx.from.label_params(label);
        cx.bind_all(params, values);
        self.arrived = values[params.len()..].into();
    }

    fn before_construct(&mut self, cx: &mut Rebuild<'_>, id: ConstructId) {
        self.enclosing.enter(cx.from.construct(id));
    }

    fn after_construct(&mut self, cx: &mut Rebuild<'_>, id: ConstructId) {
        self.enclosing.0.pop();
        let arrived = std::mem::take(&mut self.arrived);
        let Some((&which, values)) = arrived.split_first() else { return };
        let passing = &self.passing[index_of(cx.from.construct(id).exit())];
        // The next stop is the innermost construct that can be left, whatever the target.
        let mut shared_stop = None;
        for &target in &passing.targets {
            if let Some(exit) = self.next_stop(target) {
                shared_stop = Some(exit);
                continue;
            }
            let Far { number, slots } = &self.far[&target];
            let value =
                |&slot: &CarriedValue| values[passing.position(slot).expect("it has stopped here")];
            let is_taken = cx.to.compare_const(CompareOp::Eq, which, *number);
            cx.to.begin_if(is_taken);
            self.arrive(cx, target, slots.iter().map(value).collect());
            cx.to.end();
        }
        if let Some(exit) = shared_stop {
            let goes_on = cx.to.compare_const(CompareOp::Ne, which, 0);
            cx.to.begin_if(goes_on);
            self.stop_at(cx, exit, which, (&passing.slots, values));
            cx.to.end();
        }
    }
}
