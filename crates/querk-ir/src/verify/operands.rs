//! The typing rule of each instruction.

use smallvec::SmallVec;

use crate::{
    AtomicOp, CompareOp, ConvertOp, Exchange, Function, ImageAccess, ImageOp, ImageType, MathOp,
    Op, Scalar, Space, SubGroupOp, Texel, Type, Value, Vote,
};

pub(super) fn are_well_typed(function: &Function, value: Value) -> bool {
    let ty = function.ty(value);
    let args: SmallVec<[Type; 4]> =
        function.args(value).iter().map(|&it| function.ty(it)).collect();
    match (function.op(value), args.as_slice()) {
        (Op::Jump(label), args) => {
            function.label_params(label).iter().map(|&it| function.ty(it)).eq(args.iter().copied())
        }
        (Op::Return, []) => function.signature.result == Type::Void,
        (Op::Return, &[result]) => function.signature.result == result,
        (op, args) => is_well_typed(op, ty, args, function.signature.pointer_bytes),
    }
}

/// Whether an instruction other than a jump or a return can have these operands and this result.
/// What an imported type holds is not known here.
pub fn is_well_typed(op: Op, ty: Type, args: &[Type], pointer_bytes: u32) -> bool {
    let is_index = |ty: Type| ty.is_int() && ty.lanes() == 1;
    match (op, args) {
        (Op::Binary(op, _), &[left, right]) => {
            let fits = ty.is_int() || ty.is_bool() && op.is_bitwise();
            left == ty && right == ty && if op.is_float() { ty.is_float() } else { fits }
        }
        (Op::Compare(op), &[left, right]) => {
            let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
            left == right
                && ty == left.with_scalar(Scalar::Bool)
                && op.is_float() == left.is_float()
                && (is_equality || !left.is_bool())
        }
        (Op::Select, &[condition, yes, no]) => {
            yes == ty && no == ty && [Type::BOOL, ty.with_scalar(Scalar::Bool)].contains(&condition)
        }
        (Op::Convert(op), &[from]) => converts(op, from, ty, pointer_bytes),
        (Op::Math(op), args) => args.len() == op.arity() && computes(op, args, ty),
        (Op::Vector, lanes) => {
            matches!(lanes.len(), 2 | 3 | 4 | 8 | 16)
                && lanes.len() == usize::from(ty.lanes())
                && lanes.iter().all(|&lane| lane == ty.lane())
        }
        (Op::Extract(lane), &[vector]) => lane < vector.lanes() && ty == vector.lane(),
        (Op::Alloca { align, .. }, []) => {
            align.is_power_of_two() && ty == Type::Ptr(Space::Private)
        }
        (Op::PtrAdd { .. }, &[pointer @ Type::Ptr(_), index]) => pointer == ty && is_index(index),
        (Op::PtrDiff, &[left @ Type::Ptr(_), right]) => left == right && is_index(ty),
        (Op::Element(_), &[index]) => matches!(ty, Type::Ref(..)) && is_index(index),
        (Op::Load(_), &[pointer]) => points_to(pointer, ty),
        (Op::Store(_), &[pointer, stored]) => is_writable(pointer) && points_to(pointer, stored),
        (Op::Copy { .. }, &[to @ Type::Ptr(_), Type::Ptr(_)]) => is_writable(to),
        (Op::Zero { .. }, &[to @ Type::Ptr(_)]) => is_writable(to),
        (Op::Atomic(op, _), [pointer, operands @ ..]) => {
            operands.len() == op.arity()
                && operands.iter().all(|&operand| operand == ty)
                && (matches!(ty, Type::I32 | Type::I64)
                    || op == AtomicOp::FAdd && matches!(ty, Type::F32 | Type::F64))
                && is_writable(*pointer)
                && points_to(*pointer, ty)
        }
        (Op::IsIn(_), &[Type::Ptr(Space::Generic)]) => ty == Type::BOOL,
        (Op::Barrier(_) | Op::SubGroupBarrier(_) | Op::Fence(_) | Op::Unreachable, []) => {
            ty == Type::Void
        }
        (Op::SubGroup(op), args) => involves_sub_group(op, args, ty),
        (Op::WorkItem(fact), []) => ty == Type::I32.with_lanes(fact.lanes()),
        (Op::Image(op), [Type::Image(image), rest @ ..]) => uses_image(op, *image, rest, ty),
        (Op::FormatId(_) | Op::PrintfCapacity, []) => ty == Type::I32,
        (Op::PrintfBuffer, []) => ty == Type::Ptr(Space::Global),
        (Op::Call(_) | Op::Construct(_), _) => !args.contains(&Type::Void),
        (Op::Aggregate { .. }, _) | (Op::Replace(_), [_, _]) => matches!(ty, Type::Imported(_)),
        (Op::Member(_), [Type::Imported(_)]) | (Op::Opaque(..), _) => true,
        (Op::Variable, [] | [_]) => matches!(ty, Type::Typed(Space::Private, _)),
        (Op::Chain, [base @ Type::Typed(..), indices @ ..]) => {
            matches!(ty, Type::Typed(..))
                && ty.space() == base.space()
                && indices.iter().all(|&it| is_index(it))
        }
        _ => false,
    }
}

fn is_writable(pointer: Type) -> bool {
    pointer.space().is_some_and(|space| !space.is_read_only())
}

fn points_to(pointer: Type, value: Type) -> bool {
    match pointer {
        Type::Ptr(_) | Type::Typed(..) => value != Type::Void,
        Type::Ref(_, scalar, lanes) => value == Type::Num(scalar, lanes),
        _ => false,
    }
}

fn converts(op: ConvertOp, from: Type, to: Type, pointer_bytes: u32) -> bool {
    let size_type = Type::int(pointer_bytes);
    let is_plain = |ty: Type| ty.is_int() || ty.is_float();
    let widens = || from.scalar().bits() < to.scalar().bits();
    let fits = match op {
        ConvertOp::Bitcast => {
            return is_plain(from) && is_plain(to) && from.bytes(0) == to.bytes(0);
        }
        ConvertOp::ZExt | ConvertOp::SExt => {
            (from.is_int() || from.is_bool()) && to.is_int() && widens()
        }
        ConvertOp::Trunc => from.is_int() && to.is_int() && !widens(),
        ConvertOp::SignedToFloat | ConvertOp::UnsignedToFloat => from.is_int() && to.is_float(),
        ConvertOp::FloatToSigned | ConvertOp::FloatToUnsigned => from.is_float() && to.is_int(),
        ConvertOp::FloatResize => from.is_float() && to.is_float(),
        ConvertOp::PtrToInt => from.is_handle() && to == size_type,
        ConvertOp::IntToPtr => from == size_type && to.is_handle(),
        ConvertOp::SpaceCast => matches!((from, to), (Type::Ptr(_), Type::Ptr(_))),
    };
    fits && from.lanes() == to.lanes()
}

fn computes(op: MathOp, args: &[Type], result: Type) -> bool {
    let ty = args[0];
    let takes = match op {
        MathOp::UnpackHalf => return ty == Type::I32 && result == Type::F32,
        MathOp::Dot => {
            return ty.is_float() && ty.lanes() > 1 && args[1] == ty && result == ty.lane();
        }
        MathOp::BitCount | MathOp::HighestBit => ty.lane() == Type::I32,
        _ if op.is_transcendental() => matches!(ty.lane(), Type::F16 | Type::F32),
        _ if op.takes_floats() => ty.is_float(),
        _ => ty.is_int(),
    };
    takes && result == ty && args.iter().all(|&arg| arg == ty)
}

fn involves_sub_group(op: SubGroupOp, args: &[Type], result: Type) -> bool {
    const MASK: Type = Type::Num(Scalar::I32, 4);
    let is_number = |ty: Type| ty.is_int() || ty.is_float();
    match (op, args) {
        (SubGroupOp::Collective(op), args) => involves_sub_group(op.general(), args, result),
        (SubGroupOp::Vote(Vote::Elect), []) => result == Type::BOOL,
        (SubGroupOp::Vote(Vote::All | Vote::Any), [Type::BOOL]) => result == Type::BOOL,
        (SubGroupOp::Vote(Vote::Ballot), [Type::BOOL]) => result == MASK,
        (
            SubGroupOp::Vote(Vote::LowestBit | Vote::HighestBit) | SubGroupOp::CountBits(_),
            [MASK],
        ) => result == Type::I32,
        (SubGroupOp::Exchange(Exchange::First), args) => is_number(result) && args == [result],
        (SubGroupOp::Exchange(_), args) => is_number(result) && args == [result, Type::I32],
        (SubGroupOp::Combine(combiner, _), &[ty]) => {
            ty == result && is_number(ty) && ty.lanes() == 1 && ty.is_float() == combiner.is_float()
        }
        _ => false,
    }
}

fn uses_image(op: ImageOp, image: ImageType, operands: &[Type], result: Type) -> bool {
    let position = Type::I32.with_lanes(image.dim.coordinates());
    let type_of = |texel| if texel == Texel::Float { Type::F32 } else { Type::I32 }.with_lanes(4);
    match (op, operands) {
        (ImageOp::Sample(texel), &[Type::Sampler, at]) => {
            image.access == ImageAccess::Read
                && [position, position.with_scalar(Scalar::F32)].contains(&at)
                && result == type_of(texel)
        }
        (ImageOp::Read(texel), &[at]) => {
            image.access != ImageAccess::Write && at == position && result == type_of(texel)
        }
        (ImageOp::Write(texel), &[at, value]) => {
            image.access != ImageAccess::Read && at == position && value == type_of(texel)
        }
        (ImageOp::Size, []) => result == position,
        (ImageOp::ChannelOrder | ImageOp::ChannelType, []) => result == Type::I32,
        _ => false,
    }
}
