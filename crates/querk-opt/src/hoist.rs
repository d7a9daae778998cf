//! Moves arithmetic that is the same in every iteration to before its loop.
//!
//! Only what can do no harm if the loop never reaches it is moved, so no load and no integer
//! division. What a branch within the loop guards stays there, since it may be meant to be rare.

use querk_ir::{
    BinaryOp, Construct, ConstructId, Function, Op, Rebuild, Rewrite, Value, ValueList, index_of,
    rewrite,
};

pub(crate) fn hoist(function: &Function) -> Option<Function> {
    function.loops().next()?;
    let mut plan = HoistPlan {
        function,
        depths: vec![0; function.size()],
        is_moved: vec![false; function.size()],
        before: vec![Vec::new(); function.construct_count()],
        loops: Vec::new(),
        gains: false,
    };
    plan.region(function.body(), 0);
    plan.gains.then(|| rewrite(function, &mut plan))
}

struct HoistPlan<'a> {
    function: &'a Function,
    /// The number of loops around the place where each value will stand.
    depths: Vec<u32>,
    is_moved: Vec<bool>,
    /// What goes before each loop.
    before: Vec<Vec<Value>>,
    /// The loops around the region that is being planned.
    loops: Vec<ConstructId>,
    /// Something is moved that costs time.
    gains: bool,
}

fn is_movable(op: Op) -> bool {
    op.is_speculatable() || matches!(op, Op::Math(_) | Op::Binary(BinaryOp::FDiv, _))
}

impl HoistPlan<'_> {
    /// Nothing can leave the outermost `floor` loops.
    fn region(&mut self, region: ValueList, floor: u32) {
        let (function, depth) = (self.function, self.loops.len() as u32);
        for &value in function.list(region) {
            let op = function.op(value);
            if let Op::Construct(id) = op {
                self.construct(id, floor);
                continue;
            }
            let needed = function.args(value).iter().map(|&arg| self.depths[index_of(arg)]);
            let reached = if is_movable(op) { needed.fold(floor, u32::max) } else { depth };
            self.depths[index_of(value)] = reached;
            if reached < depth {
                self.before[index_of(self.loops[reached as usize])].push(value);
                self.is_moved[index_of(value)] = true;
                self.gains |=
                    matches!(op, Op::Binary(..) | Op::Math(_) | Op::Opaque(..) | Op::Select);
            }
        }
    }

    fn construct(&mut self, id: ConstructId, floor: u32) {
        let (function, depth) = (self.function, self.loops.len() as u32);
        let construct = function.construct(id);
        let mut place = |label, depth| {
            function
                .label_params(label)
                .iter()
                .for_each(|&param| self.depths[index_of(param)] = depth);
        };
        place(construct.exit(), depth);
        if let Construct::Loop(repeated) = construct {
            place(repeated.head, depth + 1);
            place(repeated.next, depth + 1);
            self.loops.push(id);
            construct.regions().into_iter().for_each(|region| self.region(region, floor));
            self.loops.pop();
        } else {
            construct.entries().into_iter().for_each(|entry| place(function.target(entry), depth));
            construct.regions().into_iter().for_each(|region| self.region(region, depth));
        }
    }
}

impl Rewrite for HoistPlan<'_> {
    fn before_construct(&mut self, cx: &mut Rebuild<'_>, id: ConstructId) {
        for &value in &self.before[index_of(id)] {
            cx.copy_here(value);
        }
    }

    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if !self.is_moved[index_of(value)] {
            cx.copy(value);
        }
    }
}
