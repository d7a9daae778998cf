//! The state of one call, for all the work-items that make it together.

use std::ops::Range;

use querk_ir::{Function, Label, Op, Scalar, Symbol, Type, Value, index_of};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Step;
use crate::word::Word;
use crate::{AllocationId, ItemIndex};

/// The lanes of one value.
pub(super) type LaneWords = SmallVec<[Word; 4]>;

/// The integer that has the bits of a pointer.
pub(super) fn address_type(function: &Function) -> Scalar {
    Scalar::int(function.signature.pointer_bytes)
}

/// The type of each of a value's words. Pointers, images and samplers are held as addresses are.
pub(super) fn word_type(function: &Function, value: Value) -> Scalar {
    match function.ty(value) {
        Type::Num(scalar, _) => scalar,
        _ => address_type(function),
    }
}

/// Where a value's words are.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    start: usize,
    lanes: usize,
    /// From one work-item's words to the next one's. It is zero for a constant, which they all share.
    stride: usize,
}

impl Slot {
    #[inline]
    pub(super) fn of(self, item: ItemIndex) -> usize {
        self.start + item as usize * self.stride
    }
}

/// No function calls itself, so each has one frame, which serves all its calls in a launch.
pub(super) struct CallFrame<'a> {
    pub(super) function: &'a Function,
    /// The position of the present call among the group's.
    pub(super) call: Option<usize>,
    slots: Vec<Slot>,
    /// Every work-item's words of one value, and then those of the next value.
    pub(super) words: Vec<Word>,
    /// The work-items that have jumped to each label, and wait there for the others.
    arrivals: Vec<Vec<ItemIndex>>,
    /// The private memory that ends with the call.
    pub(super) allocations: FxHashMap<(Value, ItemIndex), AllocationId>,
    /// What each work-item has returned.
    pub(super) results: Vec<(ItemIndex, LaneWords)>,
}

impl<'a> CallFrame<'a> {
    /// All but constants and the addresses of globals start undefined.
    pub(super) fn new(
        function: &'a Function,
        item_count: u32,
        address_of: impl Fn(&Symbol) -> Word,
    ) -> CallFrame<'a> {
        let (mut slots, mut words) = (Vec::new(), Vec::new());
        for (value, inst) in function.values() {
            let lanes = if inst.ty == Type::Void { 0 } else { inst.ty.lanes().into() };
            let undefined = Word::undefined(word_type(function, value));
            let fixed = (0..lanes).map(|lane| {
                let source = if inst.op == Op::Vector { function.args(value)[lane] } else { value };
                match function.op(source) {
                    Op::Const(bits) => Some(Word::known(bits)),
                    Op::Global(name) => Some(address_of(function.symbol(name))),
                    Op::Undef => Some(undefined),
                    _ => None,
                }
            });
            let (start, fixed) = (words.len(), fixed.collect::<Option<LaneWords>>());
            slots.push(Slot { start, lanes, stride: if fixed.is_some() { 0 } else { lanes } });
            match fixed {
                Some(fixed) => words.extend(fixed),
                None => words.resize(start + lanes * item_count as usize, undefined),
            }
        }
        CallFrame {
            function,
            call: None,
            slots,
            words,
            arrivals: vec![Vec::new(); function.label_count()],
            allocations: FxHashMap::default(),
            results: Vec::new(),
        }
    }

    pub(super) fn step(&self, value: Value) -> Step<'a> {
        Step { function: self.function, value, call: self.call }
    }

    /// In memory.
    pub(super) fn size_of(&self, value: Value) -> u32 {
        self.function.ty(value).bytes(self.function.signature.pointer_bytes)
    }

    #[inline]
    pub(super) fn slot(&self, value: Value) -> Slot {
        self.slots[index_of(value)]
    }

    #[inline]
    fn place(&self, value: Value, item: ItemIndex) -> Range<usize> {
        let slot = self.slot(value);
        slot.of(item)..slot.of(item) + slot.lanes
    }

    pub(super) fn get(&self, value: Value, item: ItemIndex) -> &[Word] {
        &self.words[self.place(value, item)]
    }

    pub(super) fn get_mut(&mut self, value: Value, item: ItemIndex) -> &mut [Word] {
        let place = self.place(value, item);
        &mut self.words[place]
    }

    /// A value that has one lane.
    #[inline]
    pub(super) fn word(&self, value: Value, item: ItemIndex) -> Word {
        self.words[self.slot(value).of(item)]
    }

    pub(super) fn set(&mut self, value: Value, item: ItemIndex, words: &[Word]) {
        self.get_mut(value, item).copy_from_slice(words);
    }

    /// Gives the jump's values to its label's parameters, and leaves the work-items there.
    pub(super) fn jump(&mut self, jump: Value, items: &[ItemIndex]) {
        let (function, label) = (self.function, self.function.target(jump));
        let mut moves = SmallVec::<[(Slot, Slot); 16]>::new();
        for (&arg, &param) in function.args(jump).iter().zip(function.label_params(label)) {
            let lane = |slot: Slot, lane| Slot { start: slot.start + lane, ..slot };
            let (from, to) = (self.slot(arg), self.slot(param));
            moves.extend((0..to.lanes).map(|it| (lane(from, it), lane(to, it))));
        }
        // All are read first, since a jump may swap a loop's parameters.
        let mut sent: SmallVec<[Word; 16]> = smallvec![Word::known(0); moves.len()];
        for &item in items.iter().filter(|_| !moves.is_empty()) {
            sent.iter_mut().zip(&moves).for_each(|(word, it)| *word = self.words[it.0.of(item)]);
            sent.iter().zip(&moves).for_each(|(&word, it)| self.words[it.1.of(item)] = word);
        }
        self.arrivals[index_of(label)].extend(items);
    }

    /// The work-items that wait at a label, in order. They now go on together.
    pub(super) fn gather(&mut self, label: Label) -> Vec<ItemIndex> {
        let mut items = std::mem::take(&mut self.arrivals[index_of(label)]);
        items.sort_unstable();
        items
    }
}
