//! Finds the shuffles, insertions and concatenations again, which the IR spells lane by lane.

use querk_ir::{Function, Op, Value, Values};
use smallvec::{SmallVec, smallvec};

/// How one instruction can make a vector.
pub(crate) enum Assembly {
    Shuffle {
        sources: [Value; 2],
        lanes: SmallVec<[u32; 4]>,
    },
    Insert {
        into: Value,
        lane: usize,
    },
    /// From scalars and whole vectors.
    Construct(Values),
}

impl Assembly {
    pub(crate) fn of(function: &Function, vector: Value) -> Assembly {
        let lanes = function.args(vector);
        let pieces = pieces(function, lanes);
        if pieces.iter().all(|piece| extracted(function, *piece).is_none()) {
            return Assembly::Construct(pieces);
        }
        shuffle(function, lanes)
            .or_else(|| insertion(function, vector))
            .unwrap_or(Assembly::Construct(pieces))
    }

    /// Only the forms that LLVM has too, since OpenCL's drivers get the others wrong.
    pub(crate) fn plain(function: &Function, vector: Value) -> Assembly {
        match Assembly::of(function, vector) {
            shuffle @ Assembly::Shuffle { sources: [first, second], .. }
                if function.ty(first) == function.ty(second) =>
            {
                shuffle
            }
            insertion @ Assembly::Insert { .. } => insertion,
            _ => Assembly::Construct(function.args(vector).into()),
        }
    }

    /// The literals follow the ids.
    pub(crate) fn opcode_and_literals(self) -> (spirv::Op, SmallVec<[u32; 4]>) {
        match self {
            Assembly::Shuffle { lanes, .. } => (spirv::Op::VectorShuffle, lanes),
            Assembly::Insert { lane, .. } => (spirv::Op::CompositeInsert, smallvec![lane as u32]),
            Assembly::Construct(_) => (spirv::Op::CompositeConstruct, SmallVec::new()),
        }
    }

    /// The values whose ids the instruction mentions.
    pub(crate) fn operands(&self, function: &Function, vector: Value) -> Values {
        match *self {
            Assembly::Shuffle { sources, .. } => Values::from_slice(&sources),
            Assembly::Insert { into, lane } => {
                Values::from_slice(&[function.args(vector)[lane], into])
            }
            Assembly::Construct(ref pieces) => pieces.clone(),
        }
    }
}

fn extracted(function: &Function, lane: Value) -> Option<(Value, u8)> {
    match function.op(lane) {
        Op::Extract(at) => Some((function.args(lane)[0], at)),
        _ => None,
    }
}

/// The lanes, with each run that is a whole vector replaced by that vector.
fn pieces(function: &Function, mut lanes: &[Value]) -> Values {
    let mut pieces = Values::new();
    while let Some(&first) = lanes.first() {
        let whole = extracted(function, first).map(|(source, _)| source).filter(|&source| {
            let is_in_place = |at: u8| {
                lanes
                    .get(usize::from(at))
                    .is_some_and(|&lane| extracted(function, lane) == Some((source, at)))
            };
            (0..function.ty(source).lanes()).all(is_in_place)
        });
        let piece = whole.unwrap_or(first);
        pieces.push(piece);
        lanes = &lanes[function.ty(piece).lanes().into()..];
    }
    pieces
}

fn shuffle(function: &Function, lanes: &[Value]) -> Option<Assembly> {
    let picks = lanes.iter().map(|&lane| extracted(function, lane));
    let picks = picks.collect::<Option<SmallVec<[_; 4]>>>()?;
    let first = picks[0].0;
    let second = picks.iter().map(|&(source, _)| source).find(|&it| it != first).unwrap_or(first);
    let position = |&(source, at): &(Value, u8)| match source == first {
        true => Some(at.into()),
        false => (source == second).then(|| (function.ty(first).lanes() + at).into()),
    };
    let lanes = picks.iter().map(position).collect::<Option<_>>()?;
    Some(Assembly::Shuffle { sources: [first, second], lanes })
}

fn insertion(function: &Function, vector: Value) -> Option<Assembly> {
    let lanes = function.args(vector);
    let mut sources = lanes.iter().filter_map(|&lane| extracted(function, lane)).take(2);
    sources.find_map(|(into, _)| {
        let mut changed =
            (0..lanes.len()).filter(|&at| extracted(function, lanes[at]) != Some((into, at as u8)));
        let lane = changed.next()?;
        let is_insertion = changed.next().is_none() && function.ty(into) == function.ty(vector);
        is_insertion.then_some(Assembly::Insert { into, lane })
    })
}
