//! Turns jumps that SPIR-V does not allow into flags.
//!
//! SPIR-V can leave the innermost `switch` (which is also how a block is written), and leave or
//! continue the innermost loop. Any other jump is *far*. It goes to the exit of a construct that it
//! can leave, with its target's number and its values as extra results, and goes on from there.

use querk_ir::{CompareOp, Type};
use querk_ir::{
    Construct, ConstructId, Function, Label, List, Op, Rebuild, Rewrite, Value, Values, index_of,
    rewrite,
};

use crate::{Reason, Refusal};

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
        passing: vec![Passing::default(); function.label_count()],
        enclosing: Enclosing::default(),
        arrived: Values::new(),
    };
    flagger.survey(function, function.body())?;
    let has_far_jumps = flagger.passing.iter().any(|it| !it.targets.is_empty());
    Ok(has_far_jumps.then(|| rewrite(function, &mut flagger)))
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    If,
    /// A block or a switch, with its exit.
    Breakable(Label),
    Loop {
        exit: Label,
        next: Label,
    },
}

#[derive(Default)]
struct Enclosing(Vec<Level>);

impl Enclosing {
    fn enter(&mut self, construct: &Construct) {
        self.0.push(match *construct {
            Construct::If { .. } => Level::If,
            Construct::Loop(repeated) => Level::Loop { exit: repeated.exit, next: repeated.next },
            _ => Level::Breakable(construct.exit()),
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
        let is_allowed = matches!(self.0[goal], Level::Loop { .. })
            && matches!(self.0[innermost.0], Level::Breakable(_))
            && crossed.next().is_none();
        (!is_allowed).then_some(innermost)
    }
}

impl Level {
    fn exit(self) -> Option<Label> {
        match self {
            Level::If => None,
            Level::Breakable(exit) | Level::Loop { exit, .. } => Some(exit),
        }
    }

    fn has(self, label: Label) -> bool {
        self.exit() == Some(label) || matches!(self, Level::Loop { next, .. } if next == label)
    }
}

/// The far jumps that stop at one exit. Only one is under way at a time, so their values share slots.
#[derive(Clone, Default)]
struct Passing {
    slots: Vec<Type>,
    /// Each with the slots of its values.
    targets: Vec<(Label, Vec<usize>)>,
}

impl Passing {
    /// False if the target is known already.
    fn add(&mut self, function: &Function, target: Label) -> bool {
        if self.targets.iter().any(|(known, _)| *known == target) {
            return false;
        }
        let mut unused: Vec<usize> = (0..self.slots.len()).collect();
        let slot_for = |&param: &Value| {
            let ty = function.ty(param);
            match unused.iter().position(|&slot| self.slots[slot] == ty) {
                Some(position) => unused.remove(position),
                None => {
                    self.slots.push(ty);
                    self.slots.len() - 1
                }
            }
        };
        let slots = function.label_params(target).iter().map(slot_for).collect();
        self.targets.push((target, slots));
        true
    }
}

struct Flagger {
    /// By exit.
    passing: Vec<Passing>,
    enclosing: Enclosing,
    /// The extra results of the construct that has just ended.
    arrived: Values,
}

impl Flagger {
    fn survey(&mut self, function: &Function, region: List) -> Result<(), Refusal> {
        for &value in function.list(region) {
            match function.op(value) {
                Op::Construct(_) if self.enclosing.0.len() == MAX_NESTING => {
                    return Err(
                        Reason::Limit("nested branches and loops", MAX_NESTING).at(function, value)
                    );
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
                        && self.passing[index_of(exit)].add(function, target)
                    {
                        depth = outer;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// What a jump to `exit` carries so that `values` reach `target`, which is `exit` itself or a
    /// label beyond it: the exit's own values, the target's number, and the slots.
    fn pack(&self, cx: &mut Rebuild<'_>, exit: Label, target: Label, values: &[Value]) -> Values {
        let passing = &self.passing[index_of(exit)];
        if passing.targets.is_empty() {
            return values.into();
        }
        let position = passing.targets.iter().position(|(label, _)| *label == target);
        let mut packed: Values = match position {
            None => values.into(),
            Some(_) => {
                cx.from.label_params(exit).iter().map(|&it| cx.to.undef(cx.from.ty(it))).collect()
            }
        };
        packed.push(cx.to.int(Type::I32, position.map_or(0, |at| at as u64 + 1)));
        let start = packed.len();
        packed.extend(passing.slots.iter().map(|&ty| cx.to.undef(ty)));
        for (&slot, &value) in position.iter().flat_map(|&at| &passing.targets[at].1).zip(values) {
            packed[start + slot] = value;
        }
        packed
    }

    fn go(&self, cx: &mut Rebuild<'_>, target: Label, values: &[Value]) {
        let stopover = self.enclosing.stopover(self.enclosing.0.len(), target);
        let exit = stopover.map_or(target, |(_, exit)| exit);
        let packed = self.pack(cx, exit, target, values);
        cx.to.jump(cx.label(exit), &packed);
    }
}

impl Rewrite for Flagger {
    fn jump(&mut self, cx: &mut Rebuild<'_>, jump: Value) {
        let values = cx.args(jump);
        self.go(cx, cx.from.target(jump), &values);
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
        let Some((&which, slots)) = arrived.split_first() else { return };
        let passing = &self.passing[index_of(cx.from.construct(id).exit())];
        for (number, (target, own_slots)) in (1..).zip(&passing.targets) {
            let own: Values = own_slots.iter().map(|&slot| slots[slot]).collect();
            let is_taken = cx.to.compare_const(CompareOp::Eq, which, number);
            cx.to.begin_if(is_taken);
            self.go(cx, *target, &own);
            cx.to.end();
        }
    }
}
