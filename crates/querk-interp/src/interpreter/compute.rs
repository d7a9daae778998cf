//! What an instruction gives one work-item, when no other work-item has a part in it.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use querk_ir::{BinaryOp, ConvertOp, Flags, MathOp, Op, Scalar, Space};
use smallvec::{SmallVec, smallvec};

use super::frame::{CallFrame, LaneWords, Slot, address_type, word_type};
use super::{Interpreter, PRINTF_BYTES, Running, Step, Stop};
use crate::contents::lane_places;
use crate::word::{Arithmetic, Word};
use crate::{ItemIndex, MemoryContents, Object, Trap};

impl<'a> Interpreter<'a, '_> {
    /// The commonest instructions are decoded once for all the work-items.
    pub(super) fn compute(
        &mut self,
        frame: &mut CallFrame<'a>,
        step @ Step { function, value, .. }: Step<'a>,
        items: &[ItemIndex],
    ) -> Running<'a> {
        use ConvertOp::{Bitcast, IntToPtr, PtrToInt, SpaceCast};
        let (op, args) = (function.op(value), function.args(value));
        let (ty, lanes) = (word_type(function, value), usize::from(function.ty(value).lanes()));
        let operands: SmallVec<[Slot; 3]> = args.iter().take(3).map(|&it| frame.slot(it)).collect();
        let (result, arithmetic) = (frame.slot(value), self.group.dispatch.arithmetic());
        let words = &mut frame.words[..];
        match op {
            Op::Convert(Bitcast | SpaceCast | PtrToInt | IntToPtr) | Op::Math(MathOp::Dot) => {}
            Op::Binary(..) | Op::Compare(_) | Op::Convert(_) | Op::Math(_) => {
                let from = word_type(function, args[0]);
                let operation = LaneOperation { arithmetic, op, from, to: ty, lanes, result };
                return match operands[..] {
                    [a] => each(step, items, |item| operation.apply(words, [a], item)),
                    [a, b] => each(step, items, |item| operation.apply(words, [a, b], item)),
                    [a, b, c] => each(step, items, |item| operation.apply(words, [a, b, c], item)),
                    _ => unreachable!("arithmetic has one to three operands"),
                };
            }
            Op::PtrAdd { stride, no_wrap } => {
                let (index_type, may_wrap) =
                    (word_type(function, args[1]), !no_wrap || arithmetic == Arithmetic::Forgiving);
                return each(step, items, |item| {
                    let (pointer, index) =
                        (words[operands[0].of(item)], words[operands[1].of(item)]);
                    let offset =
                        i128::from(index_type.sign_extend(index.bits)) * i128::from(stride);
                    let bits = pointer.bits.wrapping_add(offset as u64) & ty.mask();
                    let fits = may_wrap || offset == ty.sign_extend(offset as u64).into();
                    words[result.of(item)] = match pointer.unknown | index.unknown {
                        0 if fits => Word { bits, ..pointer },
                        _ if arithmetic != Arithmetic::Forgiving => Word::undefined(ty),
                        _ => {
                            let source =
                                if index.unknown == 0 { pointer.source } else { index.source };
                            Word { bits, unknown: ty.mask(), source, ..pointer }
                        }
                    };
                    Ok(())
                });
            }
            Op::Extract(lane) => {
                let from = |item| operands[0].of(item) + usize::from(lane);
                items.iter().for_each(|&item| words[result.of(item)] = words[from(item)]);
                return Ok(());
            }
            Op::Load(access) => {
                return each(step, items, |item| self.load(frame, (step, item), access.align));
            }
            Op::Store(access) => {
                return each(step, items, |item| self.store(frame, (step, item), access.align));
            }
            Op::Alloca { size, .. } => {
                let object = Arc::new(Object::Private(function.trace(value)));
                return each(step, items, |item| self.allocate(frame, (step, item), size, &object));
            }
            _ => {}
        }
        each(step, items, |item| {
            let words = self.compute_for(frame, step, item)?;
            frame.set(value, item, &words);
            Ok(())
        })
    }

    fn compute_for(
        &mut self,
        frame: &CallFrame<'a>,
        step @ Step { function, value, .. }: Step<'a>,
        item: ItemIndex,
    ) -> Result<LaneWords, Trap> {
        let (op, args, turn) = (function.op(value), function.args(value), (step, item));
        let (ty, lanes) = (word_type(function, value), 0..usize::from(function.ty(value).lanes()));
        let operand = |at: usize| frame.get(args[at], item);
        let arithmetic = self.group.dispatch.arithmetic();
        let word = match op {
            Op::Convert(ConvertOp::Bitcast) => {
                return Ok(reinterpret(operand(0), word_type(function, args[0]), ty));
            }
            Op::Convert(ConvertOp::SpaceCast) => operand(0)[0],
            Op::Convert(ConvertOp::PtrToInt | ConvertOp::IntToPtr) => {
                Word { origin: None, ..operand(0)[0] }
            }
            Op::Math(MathOp::Dot) => dot(arithmetic, ty, operand(0), operand(1))?,
            Op::Select => {
                // One condition may serve every lane.
                let pairs = operand(0).iter().cycle().zip(operand(1).iter().zip(operand(2)));
                return Ok(pairs
                    .map(|(&it, (&yes, &no))| arithmetic.choose(it, yes, no))
                    .collect());
            }
            Op::Vector => return Ok(lanes.map(|lane| operand(lane)[0]).collect()),
            Op::WorkItem(fact) => {
                let lane = |lane| Word::known(self.group.fact(fact, item, lane).into());
                return Ok(lanes.map(lane).collect());
            }
            Op::PtrDiff => {
                self.difference([0, 1].map(|at| operand(at)[0]), address_type(function), ty)
            }
            Op::IsIn(space) => match self.memory.owner(operand(0)[0]) {
                Ok(owner) => {
                    let allocation = self.memory.get(self.memory.window(owner).allocation);
                    Word::known((allocation.space == space).into())
                }
                Err(_) => Word::undefined(ty),
            },
            Op::Zero { size, access } => {
                return self.zero(turn, operand(0)[0], (size, access.align)).map(|()| smallvec![]);
            }
            Op::Copy { size, access } => {
                let pointers = [0, 1].map(|at| operand(at)[0]);
                return self.copy(turn, pointers, (size, access.align)).map(|()| smallvec![]);
            }
            Op::Atomic(op, scope) => return self.atomic(frame, turn, (op, scope)),
            Op::Image(op) => return self.image(frame, turn, op),
            Op::PrintfBuffer => self.memory.pointer_to(self.launch.printf_buffer),
            Op::PrintfCapacity => Word::known(PRINTF_BYTES as u64),
            Op::FormatId(id) => {
                let (format, formats) = (function.format(id), &mut self.launch.formats);
                if !formats.contains(format) {
                    formats.push(format.clone());
                }
                Word::known(formats.iter().take_while(|&it| it != format).count() as u64)
            }
            _ => return Err(Trap::Unsupported(op)),
        };
        Ok(smallvec![word])
    }

    /// An `alloca` in a loop keeps its address, and loses its contents.
    fn allocate(
        &mut self,
        frame: &mut CallFrame<'a>,
        (Step { function, value, .. }, item): (Step<'a>, ItemIndex),
        size: u32,
        object: &Arc<Object>,
    ) -> Result<(), Trap> {
        let contents = MemoryContents::undefined(size as usize);
        let id = match frame.allocations.entry((value, item)) {
            Entry::Occupied(known) => {
                self.memory.get_mut(*known.get()).contents = contents;
                *known.get()
            }
            Entry::Vacant(new) => {
                *new.insert(self.memory.allocate(Space::Private, contents, Some(object.clone())))
            }
        };
        frame.set(value, item, &[self.memory.pointer_to(id)]);
        self.check_addresses(function)
    }

    /// The distance between two objects is up to the device, and so unknown to a strict launch.
    fn difference(&self, [left, right]: [Word; 2], address: Scalar, ty: Scalar) -> Word {
        let [one, other] = [left, right].map(|it| it.origin.map(|id| self.memory.whole(id)));
        let are_apart = one.zip(other).is_some_and(|(a, b)| a != b);
        match left.get().zip(right.get()).filter(|_| !are_apart || self.group.dispatch.is_forgiving)
        {
            Some((a, b)) => Word::known(address.sign_extend(a.wrapping_sub(b)) as u64 & ty.mask()),
            None => Word::undefined(ty),
        }
    }
}

/// Arithmetic that treats each lane by itself.
struct LaneOperation {
    arithmetic: Arithmetic,
    op: Op,
    from: Scalar,
    to: Scalar,
    lanes: usize,
    result: Slot,
}

impl LaneOperation {
    /// With the number of operands fixed, they stay in registers.
    #[inline]
    fn apply<const COUNT: usize>(
        &self,
        words: &mut [Word],
        operands: [Slot; COUNT],
        item: ItemIndex,
    ) -> Result<(), Trap> {
        for lane in 0..self.lanes {
            let given = operands.map(|slot| words[slot.of(item) + lane]);
            words[self.result.of(item) + lane] =
                self.arithmetic.apply(self.op, self.from, self.to, &given)?;
        }
        Ok(())
    }
}

#[inline]
fn each<'a>(
    step: Step<'a>,
    items: &[ItemIndex],
    mut run: impl FnMut(ItemIndex) -> Result<(), Trap>,
) -> Running<'a> {
    items.iter().try_for_each(|&item| run(item).map_err(|trap| Stop { trap, item, step }))
}

/// The same bytes, cut into lanes of another type.
fn reinterpret(words: &[Word], from: Scalar, to: Scalar) -> LaneWords {
    if from.bytes() == to.bytes() {
        return words.into();
    }
    let size = words.len() * from.bytes() as usize;
    let mut bytes = MemoryContents::undefined(size);
    lane_places(0..size, from).zip(words).for_each(|(place, &word)| _ = bytes.write(place, word));
    let source = words.iter().map(|it| it.source).max().unwrap_or(0);
    lane_places(0..size, to).map(|place| Word { source, ..bytes.read(place) }).collect()
}

/// The products are summed from the first lane on.
fn dot(arithmetic: Arithmetic, ty: Scalar, left: &[Word], right: &[Word]) -> Result<Word, Trap> {
    let apply = |op, a, b| arithmetic.apply(Op::Binary(op, Flags::default()), ty, ty, &[a, b]);
    let mut products = left.iter().zip(right).map(|(&a, &b)| apply(BinaryOp::FMul, a, b));
    let first = products.next().expect("a vector has lanes")?;
    products.try_fold(first, |sum, product| apply(BinaryOp::FAdd, sum, product?))
}
