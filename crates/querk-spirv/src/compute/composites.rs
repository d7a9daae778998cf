//! The instructions that put values together, take them apart or choose between them.

use querk_ir::{Builder, Op as IrOp, Type, Value, Values};
use smallvec::smallvec;
use spirv::Op;

use super::arithmetic::{self, Typed};
use super::layout::{Layout, Shape};

pub(super) struct Operand<'a> {
    pub(super) leaves: Values,
    pub(super) layout: &'a Layout,
}

/// An instruction of a function, or the operation of a specialization constant.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a> {
    pub(super) op: Op,
    /// All its operands, for the sake of the literals among them.
    pub(super) words: &'a [u32],
    /// Those that are values.
    pub(super) args: &'a [Operand<'a>],
    pub(super) result: &'a Layout,
}

impl Operation<'_> {
    /// Its values, if each is a scalar or a vector.
    pub(super) fn numbers(&self) -> Option<Values> {
        let number = |arg: &Operand<'_>| {
            matches!(arg.layout.ty(), Some(Type::Num(..))).then(|| arg.leaves[0])
        };
        self.args.iter().map(number).collect()
    }
}

/// `None` if the IR cannot compute it, or its operands do not suit it. It also takes arithmetic.
pub(super) fn compute(b: &mut Builder, operation: &Operation<'_>) -> Option<Values> {
    let (Operation { op, words, args, result }, mut t) = (*operation, Typed(b));
    let all_leaves = || args.iter().flat_map(|arg| arg.leaves.iter().copied());
    let one = |value: Option<Value>| Some(smallvec![value?]);
    match (op, args) {
        (Op::Undef, _) => Some(result.leaf_types().map(|ty| t.0.undef(ty)).collect()),
        (Op::CopyObject | Op::CopyLogical | Op::ExpectKHR, [first, ..]) => {
            Some(first.leaves.clone())
        }
        (Op::CompositeConstruct, _) => match result.ty() {
            Some(ty) => {
                let lanes: Values = all_leaves().flat_map(|part| t.0.lanes(part)).collect();
                one(t.op(IrOp::Vector, ty, &lanes))
            }
            None => Some(all_leaves().take(result.leaf_count as usize + 1).collect()),
        },
        (Op::CompositeConstructReplicateEXT, [part]) => match result.ty() {
            Some(ty) => one(t.splat(*part.leaves.first()?, ty)),
            None => {
                Some(part.leaves.iter().copied().cycle().take(result.leaf_count as usize).collect())
            }
        },
        (Op::CompositeExtract, [whole]) => {
            extract(&mut t, whole.layout, &whole.leaves, &words[1..])
        }
        (Op::CompositeInsert, [part, whole]) => {
            let mut leaves = whole.leaves.clone();
            insert(&mut t, whole.layout, &mut leaves, &words[2..], &part.leaves).map(|()| leaves)
        }
        (Op::VectorShuffle, [_, _]) => {
            let ty = result.ty()?;
            let sources: Values = all_leaves().flat_map(|source| t.0.lanes(source)).collect();
            let pick = |&at: &u32| {
                sources.get(at as usize).copied().unwrap_or_else(|| t.0.undef(ty.lane()))
            };
            let lanes: Values = words[2..].iter().map(pick).collect();
            one(t.op(IrOp::Vector, ty, &lanes))
        }
        (Op::Select, [condition, yes, no]) => {
            let condition = *condition.leaves.first()?;
            let choose = |(&yes, &no)| t.select(condition, yes, no);
            yes.leaves.iter().zip(&no.leaves).map(choose).collect()
        }
        (Op::MatrixTimesScalar, [matrix, factor]) => {
            matrix.leaves.iter().map(|&column| t.scaled(column, *factor.leaves.first()?)).collect()
        }
        (Op::MatrixTimesVector | Op::MatrixTimesMatrix, [matrix, right]) => {
            right.leaves.iter().map(|&column| t.combination(&matrix.leaves, column)).collect()
        }
        (Op::VectorTimesMatrix, [vector, matrix]) => {
            let lanes = matrix.leaves.iter().map(|&column| t.dot(*vector.leaves.first()?, column));
            let lanes = lanes.collect::<Option<Values>>()?;
            one(t.op(IrOp::Vector, result.ty()?, &lanes))
        }
        (Op::Transpose, [matrix]) => {
            let columns: Vec<Values> = matrix.leaves.iter().map(|&it| t.0.lanes(it)).collect();
            let row = |(at, ty)| {
                let lanes = columns.iter().map(|column| column.get(at).copied());
                t.op(IrOp::Vector, ty, &lanes.collect::<Option<Values>>()?)
            };
            result.leaf_types().enumerate().map(row).collect()
        }
        (Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr, [from])
            if from.layout.ty()?.is_handle() || result.ty()?.is_handle() =>
        {
            one(t.cast_address(from.leaves[0], result.ty()?))
        }
        _ => arithmetic::compute(&mut t, operation),
    }
}

fn extract(t: &mut Typed<'_>, layout: &Layout, leaves: &[Value], path: &[u32]) -> Option<Values> {
    match (path, &layout.shape) {
        ([], _) => Some(leaves.into()),
        (&[lane], Shape::Leaf { .. }) => Some(smallvec![*t.0.lanes(leaves[0]).get(lane as usize)?]),
        (&[index, ref rest @ ..], _) => {
            let (part, own) = layout.part(index)?;
            extract(t, part, &leaves[own], rest)
        }
    }
}

fn insert(
    t: &mut Typed<'_>,
    layout: &Layout,
    leaves: &mut [Value],
    path: &[u32],
    new: &[Value],
) -> Option<()> {
    match (path, &layout.shape) {
        ([], _) => (leaves.len() == new.len()).then(|| leaves.copy_from_slice(new)),
        (&[lane], &Shape::Leaf { ty, .. }) => {
            let mut lanes = t.0.lanes(leaves[0]);
            *lanes.get_mut(lane as usize)? = *new.first()?;
            leaves[0] = t.op(IrOp::Vector, ty, &lanes)?;
            Some(())
        }
        (&[index, ref rest @ ..], _) => {
            let (part, own) = layout.part(index)?;
            insert(t, part, &mut leaves[own], rest, new)
        }
    }
}
