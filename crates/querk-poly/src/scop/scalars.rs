//! The values that pass between statements, and reductions in them or in memory.

use querk_analysis::{FunctionFacts, Tree};
use querk_ir::{BinaryOp, Function, MathOp, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{ScalarAccess, Scop, Statement};

/// The scalar that a value is. A loop's parameter, what is sent on to it and the result that it
/// becomes are one. Induction variables are none.
pub(super) fn canonical(function: &Function, facts: &FunctionFacts, value: Value) -> Option<Value> {
    let owner = facts.tree.label_of(value).map(|(label, _)| (label, facts.tree.owner(label)));
    let Some((label, info)) = owner.and_then(|(label, it)| Some((label, facts.loops.get(it)?)))
    else {
        return Some(value);
    };
    let heads = function.label_params(info.parts.head);
    let head = if label == info.parts.next {
        function.args(info.end).iter().position(|&sent| sent == value).map(|at| heads[at])
    } else if label == info.parts.exit {
        let is_only_source =
            |&head: &Value| facts.tree.incoming(function, value).all(|it| it == head);
        heads.iter().copied().find(is_only_source).filter(|&it| info.induction(it).is_none())
    } else {
        None
    };
    Some(head.unwrap_or(value)).filter(|&scalar| info.induction(scalar).is_none())
}

/// The scalars that a jump changes, each with its new value.
pub(super) fn sent<'a>(
    function: &'a Function,
    facts: &'a FunctionFacts,
    jump: Value,
) -> impl Iterator<Item = (Value, Value)> + 'a {
    let pairs = function.label_params(function.target(jump)).iter().zip(function.args(jump));
    pairs.filter_map(move |(&param, &value)| {
        let scalar = canonical(function, facts, param)?;
        (Some(scalar) != canonical(function, facts, value)).then_some((scalar, value))
    })
}

/// The operator, if `value` combines an operand that `is_total` with something else.
fn reduction(
    function: &Function,
    value: Value,
    is_total: impl Fn(Value) -> bool,
) -> Option<&'static str> {
    let args = function.args(value);
    let (operator, candidates) = match function.op(value) {
        Op::Binary(BinaryOp::Add | BinaryOp::FAdd, _) => ("+", args),
        Op::Binary(BinaryOp::Sub | BinaryOp::FSub, _) => ("+", &args[..1]),
        Op::Math(MathOp::Fma) => ("+", &args[2..]),
        Op::Binary(BinaryOp::Mul | BinaryOp::FMul, _) => ("*", args),
        Op::Binary(BinaryOp::And, _) => ("&", args),
        Op::Binary(BinaryOp::Or, _) => ("|", args),
        Op::Binary(BinaryOp::Xor, _) => ("^", args),
        Op::Math(MathOp::FMin | MathOp::SMin | MathOp::UMin) => ("min", args),
        Op::Math(MathOp::FMax | MathOp::SMax | MathOp::UMax) => ("max", args),
        _ => return None,
    };
    let count = |values: &[Value]| values.iter().filter(|&&it| is_total(it)).count();
    (count(candidates) == 1 && count(args) == 1).then_some(operator)
}

fn mark_array_reduction(function: &Function, statement: &mut Statement) {
    let Some((write, reads)) = statement.accesses.split_last_mut() else { return };
    if statement.loops.is_empty() || !matches!(function.op(write.value), Op::Store(_)) {
        return;
    }
    let mut same_array = reads.iter_mut().filter(|read| read.array == write.array);
    if let (Some(read), None) = (same_array.next(), same_array.next())
        && read.offset == write.offset
    {
        write.reduction = reduction(function, function.args(write.value)[1], |it| it == read.value);
        read.reduction = write.reduction;
    }
}

pub(super) fn add_scalars(function: &Function, facts: &FunctionFacts, scop: &mut Scop) {
    let (first, last) = (scop.items[0], Tree::end_of(function, scop.items[scop.items.len() - 1]));
    let homes: FxHashMap<Value, usize> = (scop.statements.iter().enumerate())
        .flat_map(|(at, statement)| statement.values.iter().map(move |&value| (value, at)))
        .collect();
    let mut passed = FxHashSet::default();
    for (at, statement) in scop.statements.iter_mut().enumerate() {
        mark_array_reduction(function, statement);
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for &value in &statement.values {
            match function.op(value) {
                Op::Jump(_) => writes.extend(sent(function, facts, value)),
                _ => reads.extend_from_slice(function.args(value)),
            }
        }
        let operator_of = |scalar: Value| {
            let &(_, value) = writes.iter().find(|(written, _)| *written == scalar)?;
            reduction(function, value, |operand| operand == scalar)
        };
        let is_foreign = |value: &Value| match homes.get(value) {
            Some(&home) => home != at,
            None => *value > first && function.op(*value) == Op::Param,
        };
        let operands = reads.into_iter().chain(writes.iter().map(|&(_, value)| value));
        let read = operands.filter(is_foreign).filter_map(|it| canonical(function, facts, it));
        let written = writes.iter().map(|&(scalar, _)| (scalar, true));
        for (scalar, is_write) in read.map(|scalar| (scalar, false)).chain(written) {
            let access = ScalarAccess { scalar, is_write, reduction: operator_of(scalar) };
            if !statement.scalars.contains(&access) {
                statement.scalars.push(access);
            }
            passed.insert(scalar);
        }
    }
    let region_end = function.terminator(facts.tree.region_of(function, first));
    for later in function.values_between(last, region_end) {
        passed.extend(function.args(later).iter().filter(|arg| homes.contains_key(arg)));
    }
    for statement in &mut scop.statements {
        let defined = statement.values.iter().filter(|value| passed.contains(value));
        let write = |&scalar: &Value| ScalarAccess { scalar, is_write: true, reduction: None };
        statement.scalars.extend(defined.map(write));
    }
}
