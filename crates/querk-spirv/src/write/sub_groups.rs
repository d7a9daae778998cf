//! Writes sub-group operations. All but OpenCL's collective ones need SPIR-V 1.3.

use querk_ir::{Collective, Combiner, Contributors, Exchange, SubGroupOp, Value, Vote};
use spirv::{Capability, GroupOperation, Op, Scope};

use super::function::Writer;
use super::items::ItemWord;
use crate::binary::Version;

impl Writer<'_, '_> {
    pub(super) fn sub_group(&mut self, value: Value, op: SubGroupOp) -> ItemWord {
        let (opcode, capability) = match op {
            SubGroupOp::Vote(kind) => vote(kind),
            SubGroupOp::Exchange(Exchange::Broadcast) if !self.can_broadcast(value) => {
                exchange(Exchange::Shuffle)
            }
            SubGroupOp::Exchange(kind) => exchange(kind),
            SubGroupOp::Combine(combiner, _) => {
                (combine(combiner), Capability::GroupNonUniformArithmetic)
            }
            SubGroupOp::CountBits(_) => {
                (Op::GroupNonUniformBallotBitCount, Capability::GroupNonUniformBallot)
            }
            SubGroupOp::Collective(op) => (collective(op), Capability::Groups),
        };
        if capability != Capability::Groups {
            self.module.require(Capability::GroupNonUniform);
        }
        self.module.require(capability);
        let mut operands = self.args(value);
        if let SubGroupOp::Combine(_, span)
        | SubGroupOp::CountBits(span)
        | SubGroupOp::Collective(Collective::Combine(_, span)) = op
        {
            operands.insert(0, ItemWord::Literal(group_operation(span) as u32));
        }
        operands.insert(0, self.module.word(Scope::Subgroup as u32));
        self.result(opcode, self.function.ty(value), &operands)
    }

    /// Before SPIR-V 1.5, the id must be a constant.
    fn can_broadcast(&self, broadcast: Value) -> bool {
        self.module.version >= (Version { major: 1, minor: 5 })
            || self.function.constant(self.function.args(broadcast)[1]).is_some()
    }
}

fn vote(kind: Vote) -> (Op, Capability) {
    match kind {
        Vote::Elect => (Op::GroupNonUniformElect, Capability::GroupNonUniform),
        Vote::All => (Op::GroupNonUniformAll, Capability::GroupNonUniformVote),
        Vote::Any => (Op::GroupNonUniformAny, Capability::GroupNonUniformVote),
        Vote::Ballot => (Op::GroupNonUniformBallot, Capability::GroupNonUniformBallot),
        Vote::LowestBit => (Op::GroupNonUniformBallotFindLSB, Capability::GroupNonUniformBallot),
        Vote::HighestBit => (Op::GroupNonUniformBallotFindMSB, Capability::GroupNonUniformBallot),
    }
}

fn exchange(kind: Exchange) -> (Op, Capability) {
    match kind {
        Exchange::First => (Op::GroupNonUniformBroadcastFirst, Capability::GroupNonUniformBallot),
        Exchange::Broadcast => (Op::GroupNonUniformBroadcast, Capability::GroupNonUniformBallot),
        Exchange::Shuffle => (Op::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle),
        Exchange::Xor => (Op::GroupNonUniformShuffleXor, Capability::GroupNonUniformShuffle),
    }
}

fn combine(combiner: Combiner) -> Op {
    match combiner {
        Combiner::Add => Op::GroupNonUniformIAdd,
        Combiner::Mul => Op::GroupNonUniformIMul,
        Combiner::And => Op::GroupNonUniformBitwiseAnd,
        Combiner::Or => Op::GroupNonUniformBitwiseOr,
        Combiner::Xor => Op::GroupNonUniformBitwiseXor,
        Combiner::SMin => Op::GroupNonUniformSMin,
        Combiner::SMax => Op::GroupNonUniformSMax,
        Combiner::UMin => Op::GroupNonUniformUMin,
        Combiner::UMax => Op::GroupNonUniformUMax,
        Combiner::FAdd => Op::GroupNonUniformFAdd,
        Combiner::FMul => Op::GroupNonUniformFMul,
        Combiner::FMin => Op::GroupNonUniformFMin,
        Combiner::FMax => Op::GroupNonUniformFMax,
    }
}

fn collective(op: Collective) -> Op {
    match op {
        Collective::All => Op::GroupAll,
        Collective::Any => Op::GroupAny,
        Collective::Broadcast => Op::GroupBroadcast,
        Collective::Combine(combiner, _) => match combiner {
            Combiner::Add => Op::GroupIAdd,
            Combiner::SMin => Op::GroupSMin,
            Combiner::SMax => Op::GroupSMax,
            Combiner::UMin => Op::GroupUMin,
            Combiner::UMax => Op::GroupUMax,
            Combiner::FAdd => Op::GroupFAdd,
            Combiner::FMin => Op::GroupFMin,
            Combiner::FMax => Op::GroupFMax,
            _ => unreachable!("{combiner:?} has no collective form"),
        },
    }
}

fn group_operation(span: Contributors) -> GroupOperation {
    match span {
        Contributors::All => GroupOperation::Reduce,
        Contributors::Inclusive => GroupOperation::InclusiveScan,
        Contributors::Exclusive => GroupOperation::ExclusiveScan,
    }
}
