//! What an instruction gives one work-item, when no other work-item has a part in it.

use querk_ir::{BinaryOp, ConvertOp, Flags, MathOp, Op, Scalar, Space, Value};
use smallvec::{SmallVec, smallvec};

use super::frame::{CallFrame, LaneWords, address_type, word_type};
use super::{Interpreter, PRINTF_BYTES};
use crate::memory::lane_places;
use crate::word::{self, Word};
use crate::{ItemIndex, MemoryContents, Trap};

impl Interpreter<'_> {
    pub(super) fn compute(
        &mut self,
        frame: &mut CallFrame<'_>,
        value: Value,
        item: ItemIndex,
    ) -> Result<LaneWords, Trap> {
        let function = frame.function;
        let (op, args) = (function.op(value), function.args(value));
        let (ty, lanes) = (word_type(function, value), 0..usize::from(function.ty(value).lanes()));
        let operand = |at: usize| frame.get(args[at], item);
        let operand_type = |at: usize| word_type(function, args[at]);
        let word = match op {
            Op::Convert(ConvertOp::Bitcast) => {
                return Ok(reinterpret(operand(0), operand_type(0), ty));
            }
            Op::Convert(ConvertOp::SpaceCast) => operand(0)[0],
            Op::Convert(ConvertOp::PtrToInt | ConvertOp::IntToPtr) => {
                Word { origin: None, ..operand(0)[0] }
            }
            Op::Math(MathOp::Dot) => dot(ty, operand(0), operand(1))?,
            Op::Binary(..) | Op::Compare(_) | Op::Convert(_) | Op::Math(_) => {
                let mut results = LaneWords::new();
                for lane in lanes {
                    let words: SmallVec<[Word; 3]> =
                        (0..args.len()).map(|at| operand(at)[lane]).collect();
                    let result = word::apply(op, operand_type(0), ty, &words)?;
                    let is_settled = self.group.dispatch.has_one_nan
                        && ty.is_float()
                        && result.as_float(ty).is_some();
                    results.push(if is_settled { Word::known(result.bits) } else { result });
                }
                return Ok(results);
            }
            Op::Select => {
                // One condition may serve every lane.
                let pairs = operand(0).iter().cycle().zip(operand(1).iter().zip(operand(2)));
                let choose = |(condition, (&yes, &no)): (&Word, _)| match condition.get() {
                    Some(0) => no,
                    Some(_) => yes,
                    None => Word::either(yes, no),
                };
                return Ok(pairs.map(choose).collect());
            }
            Op::Vector => return Ok(lanes.map(|lane| operand(lane)[0]).collect()),
            Op::Extract(lane) => operand(0)[usize::from(lane)],
            Op::WorkItem(fact) => {
                let lane = |lane| Word::known(self.group.fact(fact, item, lane).into());
                return Ok(lanes.map(lane).collect());
            }
            Op::PtrAdd { stride, no_wrap } => {
                let index = operand(1)[0].get().map(|bits| operand_type(1).sign_extend(bits));
                let offset = index.map(|index| i128::from(index) * i128::from(stride));
                let fits =
                    |&offset: &i128| !no_wrap || offset == ty.sign_extend(offset as u64).into();
                let address = operand(0)[0].get().zip(offset.filter(fits));
                address.map_or(Word::undefined(ty), |(address, offset)| Word {
                    bits: address.wrapping_add(offset as u64) & ty.mask(),
                    ..operand(0)[0]
                })
            }
            Op::PtrDiff => difference(operand(0)[0], operand(1)[0], address_type(function), ty),
            Op::IsIn(space) => match self.memory.owner(operand(0)[0]) {
                Ok(owner) => Word::known((self.memory.get(owner).space == space).into()),
                Err(_) => Word::undefined(ty),
            },
            Op::Alloca { size, .. } => self.private_bytes(frame, value, item, size)?,
            Op::Load(_) | Op::Store(_) | Op::Copy { .. } | Op::Zero { .. } | Op::Atomic(..) => {
                return self.access(frame, value, item);
            }
            Op::Image(op) => return self.image(frame, value, item, op),
            // Every access takes effect at once, so there is nothing to wait for.
            Op::Fence(_) => return Ok(LaneWords::new()),
            Op::PrintfBuffer => self.memory.pointer_to(self.printf_buffer),
            Op::PrintfCapacity => Word::known(PRINTF_BYTES as u64),
            Op::FormatId(id) => {
                let format = function.format(id);
                if !self.formats.contains(format) {
                    self.formats.push(format.clone());
                }
                Word::known(self.formats.iter().take_while(|&it| it != format).count() as u64)
            }
            _ => return Err(Trap::Unsupported(op)),
        };
        Ok(smallvec![word])
    }

    /// An `alloca` in a loop keeps its address, and loses its contents.
    fn private_bytes(
        &mut self,
        frame: &mut CallFrame<'_>,
        alloca: Value,
        item: ItemIndex,
        size: u32,
    ) -> Result<Word, Trap> {
        let contents = MemoryContents::undefined(size);
        if let Some(id) = frame.word(alloca, item).origin {
            self.memory.get_mut(id).contents = contents;
            return Ok(self.memory.pointer_to(id));
        }
        let id = self.memory.allocate(Space::Private, contents);
        frame.allocations.push(id);
        self.check_addresses(frame.function)?;
        Ok(self.memory.pointer_to(id))
    }
}

/// The same bytes, cut into lanes of another type.
fn reinterpret(words: &[Word], from: Scalar, to: Scalar) -> LaneWords {
    if from.bytes() == to.bytes() {
        return words.into();
    }
    let size = words.len() * from.bytes() as usize;
    let mut bytes = MemoryContents::undefined(size as u32);
    lane_places(0..size, from).zip(words).for_each(|(place, &word)| bytes.write(place, word));
    lane_places(0..size, to).map(|place| bytes.read(place)).collect()
}

/// The products are summed from the first lane on.
fn dot(ty: Scalar, left: &[Word], right: &[Word]) -> Result<Word, Trap> {
    let apply = |op, a, b| word::apply(Op::Binary(op, Flags::default()), ty, ty, &[a, b]);
    let mut products = left.iter().zip(right).map(|(&a, &b)| apply(BinaryOp::FMul, a, b));
    let first = products.next().expect("a vector has lanes")?;
    products.try_fold(first, |sum, product| apply(BinaryOp::FAdd, sum, product?))
}

/// The distance between two objects is up to the device, and so unknown.
fn difference(left: Word, right: Word, address: Scalar, ty: Scalar) -> Word {
    let are_apart = left.origin.zip(right.origin).is_some_and(|(a, b)| a != b);
    match left.get().zip(right.get()).filter(|_| !are_apart) {
        Some((a, b)) => Word::known(address.sign_extend(a.wrapping_sub(b)) as u64 & ty.mask()),
        None => Word::undefined(ty),
    }
}
