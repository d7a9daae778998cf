//! Keeps together the lanes that come to one arm of a switch by different cases.
//!
//! Even with maximal reconvergence, SPIR-V promises that only to lanes with the same selector, and
//! NVIDIA's driver does run such an arm once for each case. So a switch whose arms hold sub-group
//! operations or barriers becomes a row of `if`s within a block.

use querk_ir::shader::Shader;
use querk_ir::{
    Arm, CompareOp, Construct, ConstructId, Function, Op, Rebuild, Rewrite, Symbol, Value,
    ValueList, rewrite,
};
use querk_opt::verified;
use rustc_hash::FxHashSet;

pub(crate) fn join_cases(shader: &mut Shader) {
    let mut holders = FxHashSet::default();
    for function in &mut shader.functions {
        let mut pass = Joining { holders: &holders, switches: FxHashSet::default() };
        if !pass.survey(function, function.body()) {
            continue;
        }
        if !pass.switches.is_empty() {
            *function = verified("joining cases", rewrite(function, &mut pass));
        }
        holders.insert(function.name().clone());
    }
}

struct Joining<'a> {
    /// The callees in which work-items act together.
    holders: &'a FxHashSet<Symbol>,
    switches: FxHashSet<Value>,
}

impl Joining<'_> {
    /// Whether work-items act together anywhere in the region.
    fn survey(&mut self, function: &Function, region: ValueList) -> bool {
        let mut holds_any = false;
        for &value in function.list(region) {
            holds_any |= match function.op(value) {
                Op::Call(callee) => self.holders.contains(function.symbol(callee)),
                Op::Construct(id) => self.survey_construct(function, value, function.construct(id)),
                op => op.is_convergent(),
            };
        }
        holds_any
    }

    fn survey_construct(
        &mut self,
        function: &Function,
        value: Value,
        construct: &Construct,
    ) -> bool {
        let holds: Vec<bool> =
            construct.regions().into_iter().map(|region| self.survey(function, region)).collect();
        if let Construct::Switch { arms, .. } = construct {
            // The default arm lists no case, and stands for many.
            let is_shared = |arm: &Arm| arm.cases.len() != 1 || arm.entry.is_some();
            if arms.iter().zip(&holds).any(|(arm, &holds)| holds && is_shared(arm)) {
                self.switches.insert(value);
            }
        }
        holds.contains(&true)
    }
}

impl Rewrite for Joining<'_> {
    fn open_switch(&mut self, cx: &mut Rebuild<'_>, switch: Value, id: ConstructId, arms: &[Arm]) {
        if !self.switches.contains(&switch) {
            return cx.open_switch(self, switch, id, arms);
        }
        let (from, chosen) = (cx.from, chosen_arm(cx, switch, arms));
        let exit = cx.to.begin_block();
        cx.set_label(from.construct(id).exit(), exit);
        let (last, others) = arms.split_last().expect("a switch has a default arm");
        for (at, (arm, next)) in others.iter().zip(&arms[1..]).enumerate() {
            let onward = next.entry.map(|entry| from.target(entry));
            let on_entry = next.entry.map(|entry| cx.args(entry)).unwrap_or_default();
            // Of those that chose an earlier arm, only the ones that fell through are still here.
            let enters = cx.to.compare_const(CompareOp::ULt, chosen, at as u64 + 1);
            let joined = cx.to.begin_if(enters);
            if let Some(values) = cx.region(self, arm.body, onward) {
                cx.to.jump(joined, &values);
            }
            cx.to.begin_else();
            cx.to.jump(joined, &on_entry);
            let values = cx.to.end();
            if let Some(label) = onward {
                self.receive(cx, label, &values);
            }
        }
        cx.region(self, last.body, None);
    }
}

/// The position of the arm that the selector picks.
fn chosen_arm(cx: &mut Rebuild<'_>, switch: Value, arms: &[Arm]) -> Value {
    let selector = cx.value(cx.from.args(switch)[0]);
    let default = arms.iter().position(|arm| arm.cases.is_empty());
    let mut chosen = cx.to.i32(default.expect("a switch has a default arm") as _);
    for (at, arm) in arms.iter().enumerate() {
        for &case in &arm.cases {
            let (matches, position) =
                (cx.to.compare_const(CompareOp::Eq, selector, case), cx.to.i32(at as _));
            chosen = cx.to.select(matches, position, chosen);
        }
    }
    chosen
}
