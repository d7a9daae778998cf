//! Finds where one SPIR-V instruction does the work of several of the IR's.

use querk_ir::{BinaryOp, Function, Op, Value, Values, index_of};
use smallvec::{SmallVec, smallvec};

use crate::control::tested;
use crate::vectors::Assembly;

type MemberPath = SmallVec<[u32; 4]>;

pub(super) enum CompositeForm {
    Extract {
        whole: Value,
        path: MemberPath,
    },
    Insert {
        part: Value,
        whole: Value,
        path: MemberPath,
    },
    Vector(Assembly),
    Scale {
        vector: Value,
        factor: Value,
    },
    Not(Value),
    /// One instruction for one, with the same operands.
    Plain,
}

impl CompositeForm {
    pub(super) fn of(function: &Function, value: Value) -> CompositeForm {
        let args = function.args(value);
        match function.op(value) {
            Op::Extract(_) | Op::Member(_) => {
                let (mut whole, mut path) = (value, MemberPath::new());
                while let Some(index) = index_taken(function, whole) {
                    path.insert(0, index);
                    whole = function.args(whole)[0];
                }
                CompositeForm::Extract { whole, path }
            }
            Op::Replace(index) => insertion(function, args[0], index, args[1]),
            Op::Vector => CompositeForm::Vector(Assembly::of(function, value)),
            Op::Binary(BinaryOp::FMul, _) => {
                let scale = |[vector, splat]: [Value; 2]| {
                    Some(CompositeForm::Scale { vector, factor: repeated_lane(function, splat)? })
                };
                scale([args[0], args[1]])
                    .or_else(|| scale([args[1], args[0]]))
                    .unwrap_or(CompositeForm::Plain)
            }
            Op::Binary(BinaryOp::Xor, _)
                if function.constant(args[1]) == Some(function.ty(value).scalar().mask()) =>
            {
                CompositeForm::Not(args[0])
            }
            _ => CompositeForm::Plain,
        }
    }

    fn operands(&self, function: &Function, value: Value) -> Values {
        match *self {
            CompositeForm::Extract { whole: only, .. } | CompositeForm::Not(only) => {
                smallvec![only]
            }
            CompositeForm::Insert { part, whole, .. } => smallvec![part, whole],
            CompositeForm::Vector(ref assembly) => assembly.operands(function, value),
            CompositeForm::Scale { vector, factor } => smallvec![vector, factor],
            CompositeForm::Plain => function.args(value).into(),
        }
    }
}

fn index_taken(function: &Function, value: Value) -> Option<u32> {
    match function.op(value) {
        Op::Extract(lane) => Some(lane.into()),
        Op::Member(index) => Some(index),
        _ => None,
    }
}

fn repeated_lane(function: &Function, vector: Value) -> Option<Value> {
    let lanes = function.args(vector);
    (function.op(vector) == Op::Vector && lanes.iter().all(|&lane| lane == lanes[0]))
        .then(|| lanes[0])
}

/// Follows a new member that is itself the old one with one part changed.
fn insertion(function: &Function, whole: Value, index: u32, mut part: Value) -> CompositeForm {
    let (mut path, mut outer): (MemberPath, _) = (smallvec![index], whole);
    loop {
        let (old, index, inner) = match function.op(part) {
            Op::Replace(index) => (function.args(part)[0], index, function.args(part)[1]),
            Op::Vector if let Assembly::Insert { into, lane } = Assembly::of(function, part) => {
                (into, lane as u32, function.args(part)[lane])
            }
            _ => break,
        };
        if index_taken(function, old) != path.last().copied() || function.args(old)[0] != outer {
            break;
        }
        path.push(index);
        (outer, part) = (old, inner);
    }
    CompositeForm::Insert { part, whole, path }
}

/// Whether each value must be written: some are only steps within another's form.
pub(super) fn needed_values(function: &Function) -> Vec<bool> {
    let mut needed = vec![false; function.size()];
    for (value, inst) in function.values().rev() {
        needed[index_of(value)] |= inst.op.has_effect() || inst.op.is_terminator();
        let operands = match (inst.op, function.args(value)) {
            (Op::Construct(_), &[condition]) if function.ty(condition).is_bool() => {
                smallvec![tested(function, condition).0]
            }
            (Op::Construct(_), operands) => operands.into(),
            _ if needed[index_of(value)] && !function.is_floating(value) => {
                CompositeForm::of(function, value).operands(function, value)
            }
            _ => continue,
        };
        operands.into_iter().for_each(|operand| needed[index_of(operand)] = true);
    }
    needed
}
