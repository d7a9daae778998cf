//! Operations and types to and from their names.

use crate::{
    Access, AtomicOp, AtomicScope, BinaryOp, Combiner, CompareOp, Contributors, ConvertOp,
    Exchange, Fences, Flags, ImageAccess, ImageDim, ImageOp, ImageType, MathOp, Op, Purity, Scalar,
    Space, SubGroupOp, Texel, Type, Vote, WorkItem,
};

/// An operation's name and attributes. A symbol, format or label is not among them.
pub(super) fn spell(op: Op) -> (&'static str, Vec<String>) {
    let set = |flags: &[(bool, &str)]| -> Vec<String> {
        flags.iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name.to_string()).collect()
    };
    let numbered = |numbers: &[u32], flags: &[(bool, &str)]| {
        numbers.iter().map(u32::to_string).chain(set(flags)).collect()
    };
    let memory = |size: Option<u32>, access: Access| {
        let numbers: Vec<u32> = size.into_iter().chain([access.align.into()]).collect();
        numbered(
            &numbers,
            &[(access.volatile, "volatile"), (access.is_kept, "kept"), (access.is_async, "async")],
        )
    };
    let fences = |it: Fences| {
        set(&[
            (it.local, "local"),
            (it.global, "global"),
            (it.image, "image"),
            (it.device, "device"),
            (it.is_incidental, "incidental"),
            (it.ends_copies, "wait"),
        ])
    };
    let named = |name: &str| vec![name.to_string()];
    match op {
        Op::Binary(op, flags) => (
            op.name(),
            set(&[
                (flags.no_signed_wrap, "nsw"),
                (flags.relaxed, "relaxed"),
                (flags.fusable, "fusable"),
                (flags.low_precision, "low"),
            ]),
        ),
        Op::Compare(op) => (op.name(), vec![]),
        Op::Convert(op) => (op.name(), vec![]),
        Op::Math(op) => (op.name(), vec![]),
        Op::WorkItem(fact) => (fact.name(), vec![]),
        Op::Select => ("select", vec![]),
        Op::Vector => ("vector", vec![]),
        Op::Extract(lane) => ("extract", numbered(&[lane.into()], &[])),
        Op::Aggregate { .. } => ("aggregate", vec![]),
        Op::Member(index) => ("member", numbered(&[index], &[])),
        Op::Replace(index) => ("replace", numbered(&[index], &[])),
        Op::Variable => ("variable", vec![]),
        Op::Chain => ("chain", vec![]),
        Op::Opaque(number, purity) => ("opaque", vec![number.to_string(), purity.name().into()]),
        Op::Alloca { size, align } => ("alloca", numbered(&[size, align], &[])),
        Op::PtrAdd { stride, no_wrap } => ("ptradd", numbered(&[stride], &[(!no_wrap, "wraps")])),
        Op::PtrDiff => ("ptrdiff", vec![]),
        Op::Element(_) => ("element", vec![]),
        Op::Load(access) => ("load", memory(None, access)),
        Op::Store(access) => ("store", memory(None, access)),
        Op::Copy { size, access } => ("copy", memory(Some(size), access)),
        Op::Zero { size, access } => ("zero", memory(Some(size), access)),
        Op::Atomic(op, scope) => {
            ("atomic", set(&[(true, op.name()), (scope != AtomicScope::Device, scope.name())]))
        }
        Op::Barrier(kinds) => ("barrier", fences(kinds)),
        Op::SubGroupBarrier(kinds) => ("sub_group_barrier", fences(kinds)),
        Op::Fence(kinds) => ("fence", fences(kinds)),
        Op::SubGroup(SubGroupOp::Vote(vote)) => ("sub_group_vote", named(vote.name())),
        Op::SubGroup(SubGroupOp::Exchange(from)) => ("sub_group_exchange", named(from.name())),
        Op::SubGroup(SubGroupOp::Combine(combiner, span)) => {
            ("sub_group_combine", [named(combiner.name()), named(span.name())].concat())
        }
        Op::SubGroup(SubGroupOp::CountBits(span)) => ("sub_group_count_bits", named(span.name())),
        Op::SubGroup(SubGroupOp::Collective(op)) => {
            let (name, attributes) = spell(Op::SubGroup(op.general()));
            (name, [attributes, named("collective")].concat())
        }
        Op::IsIn(space) => ("is_in", named(space.name())),
        Op::Image(ImageOp::Sample(texel)) => ("image_sample", named(texel.name())),
        Op::Image(ImageOp::Read(texel)) => ("image_read", named(texel.name())),
        Op::Image(ImageOp::Write(texel)) => ("image_write", named(texel.name())),
        Op::Image(ImageOp::Size) => ("image_size", vec![]),
        Op::Image(ImageOp::ChannelOrder) => ("image_channel_order", vec![]),
        Op::Image(ImageOp::ChannelType) => ("image_channel_type", vec![]),
        Op::FormatId(_) => ("format_id", vec![]),
        Op::PrintfBuffer => ("printf_buffer", vec![]),
        Op::PrintfCapacity => ("printf_capacity", vec![]),
        Op::Call(_) => ("call", vec![]),
        Op::Jump(_) => ("jump", vec![]),
        Op::Return => ("return", vec![]),
        Op::Unreachable => ("unreachable", vec![]),
        Op::Construct(_) => ("construct", vec![]),
        Op::Const(_) | Op::Undef | Op::Global(_) | Op::Param => ("value", vec![]),
    }
}

/// The inverse of `spell`, for operations with no symbol, format or label.
pub(super) fn op_named(name: &str, attributes: &[&str]) -> Option<Op> {
    let has = |flag: &str| attributes.contains(&flag);
    let number = |at: usize| attributes.get(at)?.parse::<u32>().ok();
    let access = |at: usize| {
        let align = number(at).filter(|align| align.is_power_of_two())?;
        Some(Access {
            volatile: has("volatile"),
            is_kept: has("kept"),
            is_async: has("async"),
            ..Access::aligned(align)
        })
    };
    let fences = Fences {
        local: has("local"),
        global: has("global"),
        image: has("image"),
        device: has("device"),
        is_incidental: has("incidental"),
        ends_copies: has("wait"),
    };
    let word = |at: usize| attributes.get(at).copied();
    let texel = || Texel::from_name(attributes.first()?);
    let flags = Flags {
        no_signed_wrap: has("nsw"),
        relaxed: has("relaxed"),
        fusable: has("fusable"),
        low_precision: has("low"),
    };
    if let [general @ .., "collective"] = attributes {
        let Op::SubGroup(op) = op_named(name, general)? else { return None };
        return Some(Op::SubGroup(SubGroupOp::Collective(crate::Collective::of(op)?)));
    }
    Some(match name {
        "select" => Op::Select,
        "vector" => Op::Vector,
        "extract" => Op::Extract(number(0)?.try_into().ok()?),
        "aggregate" => Op::Aggregate { is_constant: false },
        "member" => Op::Member(number(0)?),
        "replace" => Op::Replace(number(0)?),
        "variable" => Op::Variable,
        "chain" => Op::Chain,
        "opaque" => Op::Opaque(number(0)?, Purity::from_name(word(1)?)?),
        "alloca" => Op::Alloca { size: number(0)?, align: number(1)? },
        "ptradd" => Op::PtrAdd { stride: number(0)?, no_wrap: !has("wraps") },
        "ptrdiff" => Op::PtrDiff,
        "load" => Op::Load(access(0)?),
        "store" => Op::Store(access(0)?),
        "copy" => Op::Copy { size: number(0)?, access: access(1)? },
        "zero" => Op::Zero { size: number(0)?, access: access(1)? },
        "atomic" => Op::Atomic(
            AtomicOp::from_name(word(0)?)?,
            word(1).map_or(Some(AtomicScope::Device), AtomicScope::from_name)?,
        ),
        "barrier" => Op::Barrier(fences),
        "sub_group_barrier" => Op::SubGroupBarrier(fences),
        "fence" => Op::Fence(fences),
        "sub_group_vote" => Op::SubGroup(SubGroupOp::Vote(Vote::from_name(word(0)?)?)),
        "sub_group_exchange" => Op::SubGroup(SubGroupOp::Exchange(Exchange::from_name(word(0)?)?)),
        "sub_group_combine" => Op::SubGroup(SubGroupOp::Combine(
            Combiner::from_name(word(0)?)?,
            Contributors::from_name(word(1)?)?,
        )),
        "sub_group_count_bits" => {
            Op::SubGroup(SubGroupOp::CountBits(Contributors::from_name(word(0)?)?))
        }
        "is_in" => Op::IsIn(Space::from_name(word(0)?)?),
        "image_sample" => Op::Image(ImageOp::Sample(texel()?)),
        "image_read" => Op::Image(ImageOp::Read(texel()?)),
        "image_write" => Op::Image(ImageOp::Write(texel()?)),
        "image_size" => Op::Image(ImageOp::Size),
        "image_channel_order" => Op::Image(ImageOp::ChannelOrder),
        "image_channel_type" => Op::Image(ImageOp::ChannelType),
        "printf_buffer" => Op::PrintfBuffer,
        "printf_capacity" => Op::PrintfCapacity,
        _ => BinaryOp::from_name(name)
            .map(|op| Op::Binary(op, flags))
            .or(CompareOp::from_name(name).map(Op::Compare))
            .or(ConvertOp::from_name(name).map(Op::Convert))
            .or(MathOp::from_name(name).map(Op::Math))
            .or(WorkItem::from_name(name).map(Op::WorkItem))?,
    })
}

pub(super) fn type_named(name: &str) -> Option<Type> {
    let number = |name: &str| match name.split_once('x') {
        Some((scalar, lanes @ ("2" | "3" | "4" | "8" | "16"))) => {
            Some((Scalar::from_name(scalar)?, lanes.parse().ok()?))
        }
        _ => Some((Scalar::from_name(name)?, 1)),
    };
    Some(match *name.split('.').collect::<Vec<_>>() {
        ["void"] => Type::Void,
        ["sampler"] => Type::Sampler,
        ["ptr", space] => Type::Ptr(Space::from_name(space)?),
        ["ptr", space, id] => Type::Typed(Space::from_name(space)?, id.parse().ok()?),
        ["type", id] => Type::Imported(id.parse().ok()?),
        ["ref", space, element] => {
            let (scalar, lanes) = number(element)?;
            Type::Ref(Space::from_name(space)?, scalar, lanes)
        }
        ["image", dim, access] => Type::Image(ImageType {
            dim: ImageDim::from_name(dim)?,
            access: ImageAccess::from_name(access)?,
        }),
        _ => number(name).map(|(scalar, lanes)| Type::Num(scalar, lanes))?,
    })
}
