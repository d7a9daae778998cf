//! The `OpGroupNonUniform` instructions. Vulkan allows them only for a sub-group.

use querk_ir::{
    BinaryOp, Builder, Combiner, CompareOp, Contributors, ConvertOp, Exchange, Op as IrOp, Scalar,
    SubGroupOp, Type, Value, Values, Vote, WorkItem,
};
use smallvec::smallvec;
use spirv::{GroupOperation, Op};

use super::arithmetic::Typed;
use super::composites::Operation;

pub(super) fn compute(b: &mut Builder, operation: &Operation<'_>) -> Option<Values> {
    let (t, ty, args) = (&mut Typed(b), operation.result.ty()?, operation.numbers()?);
    // The first operand is the scope.
    let args = args.get(1..).filter(|_| !ty.is_handle())?;
    let contributors = || match GroupOperation::from_u32(*operation.words.get(1)?)? {
        GroupOperation::Reduce => Some(Contributors::All),
        GroupOperation::InclusiveScan => Some(Contributors::Inclusive),
        GroupOperation::ExclusiveScan => Some(Contributors::Exclusive),
        _ => None,
    };
    let exchange = |t: &mut Typed<'_>, how, value, source: Option<Value>| {
        each_lane(t, SubGroupOp::Exchange(how), value, source)
    };
    let value = match (operation.op, args) {
        (op, _) if let Some(vote) = vote_named(op) => {
            t.op(IrOp::SubGroup(SubGroupOp::Vote(vote)), ty, args)
        }
        (op, &[value]) if let Some(combiner) = combiner_named(op) => {
            each_lane(t, SubGroupOp::Combine(combiner, contributors()?), value, None)
        }
        (Op::GroupNonUniformBallotBitCount, _) => {
            t.op(IrOp::SubGroup(SubGroupOp::CountBits(contributors()?)), ty, args)
        }
        (Op::GroupNonUniformBroadcastFirst, &[value]) => exchange(t, Exchange::First, value, None),
        (Op::GroupNonUniformBroadcast, &[value, id]) => {
            exchange(t, Exchange::Broadcast, value, Some(id))
        }
        (Op::GroupNonUniformShuffle, &[value, id]) => {
            exchange(t, Exchange::Shuffle, value, Some(id))
        }
        (Op::GroupNonUniformShuffleXor, &[value, mask]) => {
            exchange(t, Exchange::Xor, value, Some(mask))
        }
        (op @ (Op::GroupNonUniformShuffleUp | Op::GroupNonUniformShuffleDown), &[value, by]) => {
            let step =
                if op == Op::GroupNonUniformShuffleUp { BinaryOp::Sub } else { BinaryOp::Add };
            let own = t.0.work_item(WorkItem::SubGroupLocalId);
            let source = t.binary(step, own, by)?;
            exchange(t, Exchange::Shuffle, value, Some(source))
        }
        _ => None,
    };
    Some(smallvec![value?])
}

/// The IR's operations take one scalar that is no bool.
fn each_lane(
    t: &mut Typed<'_>,
    op: SubGroupOp,
    value: Value,
    extra: Option<Value>,
) -> Option<Value> {
    let ty = t.0.ty(value);
    let number = if ty.is_bool() {
        t.convert(ConvertOp::ZExt, value, ty.with_scalar(Scalar::I32))?
    } else {
        value
    };
    let lanes = t.0.lanes(number).into_iter().map(|lane| {
        let args: Values = [lane].into_iter().chain(extra).collect();
        let result = t.op(IrOp::SubGroup(op), t.0.ty(lane), &args)?;
        let zero = t.0.int(Type::I32, 0);
        if ty.is_bool() { t.compare(CompareOp::Ne, result, zero) } else { Some(result) }
    });
    let lanes = lanes.collect::<Option<Values>>()?;
    Some(t.0.vector(&lanes))
}

fn vote_named(op: Op) -> Option<Vote> {
    Some(match op {
        Op::GroupNonUniformElect => Vote::Elect,
        Op::GroupNonUniformAll => Vote::All,
        Op::GroupNonUniformAny => Vote::Any,
        Op::GroupNonUniformBallot => Vote::Ballot,
        Op::GroupNonUniformBallotFindLSB => Vote::LowestBit,
        Op::GroupNonUniformBallotFindMSB => Vote::HighestBit,
        _ => return None,
    })
}

fn combiner_named(op: Op) -> Option<Combiner> {
    Some(match op {
        Op::GroupNonUniformIAdd => Combiner::Add,
        Op::GroupNonUniformIMul => Combiner::Mul,
        Op::GroupNonUniformFAdd => Combiner::FAdd,
        Op::GroupNonUniformFMul => Combiner::FMul,
        Op::GroupNonUniformSMin => Combiner::SMin,
        Op::GroupNonUniformUMin => Combiner::UMin,
        Op::GroupNonUniformFMin => Combiner::FMin,
        Op::GroupNonUniformSMax => Combiner::SMax,
        Op::GroupNonUniformUMax => Combiner::UMax,
        Op::GroupNonUniformFMax => Combiner::FMax,
        Op::GroupNonUniformBitwiseAnd | Op::GroupNonUniformLogicalAnd => Combiner::And,
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => Combiner::Or,
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => Combiner::Xor,
        _ => return None,
    })
}
