//! Merges the loads, or the stores, of neighbouring words into one of a vector.
//!
//! Only accesses that fill an aligned run of two or four words are merged, since Vulkan has no other
//! wide access to a buffer. The load is made where the first one was, and the store where the last was.

use querk_analysis::{Effect, MemoryFacts, PointerSource};
use querk_ir::{
    Access, BinaryOp, ConvertOp, Function, Op, Rebuild, Rewrite, Type, Value, Values, rewrite,
};
use querk_target::{ArgumentSet, Specialization};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

const WORD_BYTES: u32 = 4;
/// How many later accesses each one is compared with, which keeps the time linear.
const WINDOW: usize = 24;
/// How far an index is followed to learn its lowest bits.
const MAX_DEPTH: u32 = 4;

pub(super) fn merge(
    function: &Function,
    memory: &MemoryFacts,
    whole: ArgumentSet,
) -> Option<Function> {
    let mut pass = Merging::default();
    let mut straight = Vec::new();
    // Values are in program order, and a terminator or a construct bounds every straight run.
    for (value, inst) in function.values() {
        let effect = memory.effect(function, value);
        if matches!(effect, Effect::Read | Effect::Write) {
            straight.push(value);
        } else if effect == Effect::Other
            || inst.op.is_terminator()
            || matches!(inst.op, Op::Construct(_))
        {
            for bytes in [Specialization::ALIGNMENT, Specialization::ALIGNMENT / 2] {
                pass.plan(&Run { function, memory, whole, bytes }, &straight);
            }
            straight.clear();
        }
    }
    (!pass.groups.is_empty()).then(|| rewrite(function, &mut pass))
}

/// An aligned run of bytes in a buffer, as a sum whose every term is a multiple of its size.
#[derive(Default, PartialEq, Eq)]
struct Slot {
    buffer: usize,
    terms: SmallVec<[Term; 2]>,
    bytes: i64,
}

/// `extension(base + addend) * stride`
#[derive(PartialEq, Eq)]
struct Term {
    extension: Option<ConvertOp>,
    base: Value,
    addend: u64,
    stride: u32,
}

struct Run<'a> {
    function: &'a Function,
    memory: &'a MemoryFacts,
    whole: ArgumentSet,
    /// The size of the slots that are looked for.
    bytes: u32,
}

impl Run<'_> {
    fn type_of(&self, access: Value) -> Type {
        self.function.ty(*self.function.args(access).get(1).unwrap_or(&access))
    }

    fn is_store(&self, access: Value) -> bool {
        self.memory.effect(self.function, access) == Effect::Write
    }

    /// The slot that an access of one word is to, and which of its words.
    fn place(&self, access: Value) -> Option<(Slot, usize)> {
        let function = self.function;
        if !matches!(self.type_of(access), Type::I32 | Type::F32) {
            return None;
        }
        let (mut slot, mut pointer) = (Slot::default(), function.args(access)[0]);
        while let PointerSource::Derived(base) = PointerSource::of(function, pointer) {
            if let Op::PtrAdd { stride, .. } = function.op(pointer) {
                self.add_step(&mut slot, function.args(pointer)[1], stride)?;
            }
            pointer = base;
        }
        let PointerSource::Argument(buffer) = PointerSource::of(function, pointer) else {
            return None;
        };
        let within = slot.bytes.rem_euclid(self.bytes.into()) as u32;
        (slot.buffer, slot.bytes) = (buffer, slot.bytes - i64::from(within));
        let is_known = self.whole.contains(buffer) && within.is_multiple_of(WORD_BYTES);
        is_known.then_some((slot, (within / WORD_BYTES) as usize))
    }

    /// `None` unless what varies in the step is a multiple of the slot's size.
    fn add_step(&self, slot: &mut Slot, index: Value, stride: u32) -> Option<()> {
        let function = self.function;
        if let Some(count) = function.signed_constant(index) {
            slot.bytes = slot.bytes.checked_add(count.checked_mul(stride.into())?)?;
            return Some(());
        }
        let (extension, index) = match function.op(index) {
            Op::Convert(op @ (ConvertOp::SExt | ConvertOp::ZExt)) => {
                (Some(op), function.args(index)[0])
            }
            _ => (None, index),
        };
        let (base, addend) = match (function.op(index), function.args(index)) {
            (Op::Binary(BinaryOp::Add, _), &[base, addend])
                if let Some(addend) = function.constant(addend) =>
            {
                (base, addend)
            }
            _ => (index, 0),
        };
        // These low bits of the addend meet zeros in the base. They cause no carry, so they can be
        // added after the extension, however the sum wraps.
        let low_bits = self.bytes.ilog2().saturating_sub(stride.trailing_zeros());
        let low = addend & ((1 << low_bits) - 1);
        slot.bytes = slot.bytes.checked_add(low as i64 * i64::from(stride))?;
        slot.terms.push(Term { extension, base, addend: addend - low, stride });
        (low_zeros(function, base, MAX_DEPTH) >= low_bits).then_some(())
    }
}

/// How many of an integer's lowest bits are surely zero.
fn low_zeros(function: &Function, value: Value, depth: u32) -> u32 {
    let args = function.args(value);
    let of = |at: usize| low_zeros(function, args[at], depth - 1);
    match function.op(value) {
        Op::Const(bits) => bits.trailing_zeros(),
        _ if depth == 0 => 0,
        Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Or, _) => of(0).min(of(1)),
        Op::Binary(BinaryOp::And, _) => of(0).max(of(1)),
        Op::Binary(BinaryOp::Mul, _) => of(0) + of(1),
        Op::Binary(BinaryOp::Shl, _) => {
            of(0) + function.constant(args[1]).map_or(0, |it| it as u8 as u32)
        }
        Op::Convert(ConvertOp::SExt | ConvertOp::ZExt | ConvertOp::Trunc) => of(0),
        _ => 0,
    }
}

#[derive(Default)]
struct Merging {
    /// The accesses to each word of a slot, by the one that the wide access replaces.
    groups: FxHashMap<Value, SmallVec<[Value; 4]>>,
    merged: FxHashSet<Value>,
}

impl Merging {
    fn plan(&mut self, run: &Run<'_>, accesses: &[Value]) {
        let places: Vec<_> = accesses.iter().map(|&access| run.place(access)).collect();
        for first in 0..accesses.len() {
            let end = accesses.len().min(first + WINDOW);
            if let Some(words) = self.group(run, &accesses[first..end], &places[first..end]) {
                let last = *words.iter().max().expect("a slot has words");
                let leader = if run.is_store(last) { last } else { accesses[first] };
                self.merged.extend(words.iter().copied());
                self.groups.insert(leader, words);
            }
        }
    }

    /// The accesses that fill the slot of the first one, if they can be made at once.
    fn group(
        &self,
        run: &Run<'_>,
        accesses: &[Value],
        places: &[Option<(Slot, usize)>],
    ) -> Option<SmallVec<[Value; 4]>> {
        let (first, (slot, _)) = (accesses[0], places[0].as_ref()?);
        let pointer = |access: Value| run.function.args(access)[0];
        let (are_stores, count) = (run.is_store(first), (run.bytes / WORD_BYTES) as usize);
        let (mut words, mut is_overwritten) = ([None; 4], [false; 4]);
        for (&access, place) in accesses.iter().zip(places) {
            let word = place.as_ref().filter(|(other, _)| other == slot).map(|&(_, word)| word);
            match word {
                Some(word) if run.is_store(access) == are_stores => {
                    let is_alike = run.type_of(access) == run.type_of(first);
                    let is_free = !self.merged.contains(&access) && words[word].is_none();
                    (is_alike && is_free && !is_overwritten[word]).then_some(())?;
                    words[word] = Some(access);
                }
                // Two wide accesses must not cross, or an earlier store could end after a later load.
                Some(_) if are_stores && self.groups.contains_key(&access) => return None,
                Some(_) if !are_stores && self.merged.contains(&access) => return None,
                // A store must not move past a load of its word, nor a load before a store to it.
                Some(word) if are_stores => words[word].is_none().then_some(())?,
                Some(word) => is_overwritten[word] = true,
                None if !are_stores && !run.is_store(access) => {}
                None => (!run.memory.may_alias(run.function, pointer(first), pointer(access)))
                    .then_some(())?,
            }
            if let Some(all) = words[..count].iter().copied().collect() {
                return Some(all);
            }
        }
        None
    }
}

impl Rewrite for Merging {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let Some(words) = self.groups.get(&value) else {
            if !self.merged.contains(&value) {
                cx.copy(value);
            }
            return;
        };
        let word = words.iter().position(|&it| it == value).expect("the leader is in its group");
        let own = cx.value(cx.from.args(value)[0]);
        let start = cx.to.ptr_offset(own, -(word as i64) * i64::from(WORD_BYTES));
        let access = Access::aligned(words.len() as u32 * WORD_BYTES);
        if let Op::Store(_) = cx.from.op(value) {
            let lanes: Values = words.iter().map(|&it| cx.value(cx.from.args(it)[1])).collect();
            let vector = cx.to.vector(&lanes);
            return cx.to.store(start, vector, access);
        }
        let vector = cx.to.load(cx.from.ty(value).with_lanes(words.len() as u8), start, access);
        let lanes = cx.to.lanes(vector);
        cx.bind_all(words, &lanes);
    }
}
