//! Checks a function's invariants: values are visible where they are used, regions end in one
//! terminator, jumps go only where they may and carry the right types, and operands have the types
//! that their instruction asks for.

mod operands;

use std::fmt;

pub use self::operands::is_well_typed;
use crate::{Construct, Function, Label, Op, Type, Value, ValueList, index_of, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub message: &'static str,
    /// The offending instruction, as text.
    pub inst: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}  ; {}", self.inst, self.message)
    }
}

pub fn verify(function: &Function) -> Result<(), Vec<Violation>> {
    let mut verifier = Verifier {
        function,
        visible: vec![false; function.size()],
        targets: Vec::new(),
        in_continuing: false,
        violations: Vec::new(),
    };
    verifier.region(function.body(), function.params(), None);
    if verifier.violations.is_empty() { Ok(()) } else { Err(verifier.violations) }
}

struct Verifier<'a> {
    function: &'a Function,
    visible: Vec<bool>,
    /// The labels that a jump at any depth may go to.
    targets: Vec<Label>,
    in_continuing: bool,
    violations: Vec<Violation>,
}

impl Verifier<'_> {
    fn require(&mut self, holds: bool, value: Value, message: &'static str) {
        if !holds {
            self.violations.push(Violation { message, inst: text::inst(self.function, value) });
        }
    }

    fn show(&mut self, values: &[Value], visible: bool) {
        for &value in values {
            self.visible[index_of(value)] = visible;
        }
    }

    /// `onward` is a label that only this region's own terminator may go to.
    fn region(&mut self, region: ValueList, params: &[Value], onward: Option<Label>) {
        let function = self.function;
        let insts = function.list(region);
        self.show(params, true);
        for (position, &value) in insts.iter().enumerate() {
            let op = function.op(value);
            let is_last = position + 1 == insts.len();
            self.require(
                op.is_terminator() == is_last,
                value,
                "a region ends in its only terminator",
            );
            self.inst(value);
            match op {
                Op::Construct(id) => self.construct(value, function.construct(id)),
                Op::Jump(label) => {
                    let is_allowed = Some(label) == onward || self.targets.contains(&label);
                    self.require(is_allowed, value, "this label cannot be reached from here");
                }
                Op::Return => {
                    self.require(!self.in_continuing, value, "leaves a continuing region")
                }
                _ => self.show(&[value], true),
            }
        }
        for &value in insts {
            if let Op::Construct(id) = function.op(value) {
                self.show(function.label_params(function.construct(id).exit()), false);
            }
        }
        self.show(insts, false);
        self.show(params, false);
    }

    fn inst(&mut self, value: Value) {
        let function = self.function;
        let is_visible = |&arg: &Value| self.visible[index_of(arg)] || function.is_floating(arg);
        self.require(
            function.args(value).iter().all(is_visible),
            value,
            "an operand is not visible",
        );
        self.require(operands::are_well_typed(function, value), value, "the types do not fit");
    }

    fn construct(&mut self, value: Value, construct: &Construct) {
        let function = self.function;
        let outer_targets = self.targets.len();
        for entry in construct.entries() {
            self.inst(entry);
        }
        let operand = function.args(value).first().map(|&arg| function.ty(arg));
        match construct {
            Construct::Block { exit, body } => {
                self.targets.push(*exit);
                self.region(*body, &[], None);
            }
            Construct::If { exit, then, otherwise } => {
                self.require(operand == Some(Type::BOOL), value, "the condition is not a bool");
                self.region(*then, &[], Some(*exit));
                self.region(*otherwise, &[], Some(*exit));
            }
            Construct::Switch { exit, arms } => {
                let is_integer = operand.is_some_and(|ty| ty.is_int() && ty.lanes() == 1);
                self.require(is_integer, value, "the selector is not an integer");
                let defaults = arms.iter().filter(|arm| arm.cases.is_empty()).count();
                self.require(defaults == 1, value, "a switch has exactly one default");
                let mut cases: Vec<u64> = arms.iter().flat_map(|arm| arm.cases.clone()).collect();
                cases.sort_unstable();
                self.require(cases.is_sorted_by(|a, b| a < b), value, "a case is repeated");
                self.targets.push(*exit);
                let label_of = |at: usize| Some(function.target(arms.get(at)?.entry?));
                for (at, arm) in arms.iter().enumerate() {
                    let params = label_of(at).map_or(&[][..], |label| function.label_params(label));
                    self.region(arm.body, params, label_of(at + 1));
                }
            }
            Construct::Loop(repeated) => {
                self.show(function.label_params(repeated.head), true);
                self.targets.extend([repeated.exit, repeated.next]);
                self.region(repeated.body, &[], None);
                let targets = std::mem::take(&mut self.targets);
                let in_continuing = std::mem::replace(&mut self.in_continuing, true);
                let params = function.label_params(repeated.next);
                self.region(repeated.continuing, params, Some(repeated.head));
                (self.targets, self.in_continuing) = (targets, in_continuing);
                self.show(function.label_params(repeated.head), false);
            }
        }
        self.targets.truncate(outer_targets);
        self.show(function.label_params(construct.exit()), true);
    }
}
