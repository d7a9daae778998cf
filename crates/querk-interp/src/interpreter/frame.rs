//! The state of one call, for all the work-items that make it together.

use std::ops::Range;

use querk_ir::{Function, Label, Op, Scalar, Symbol, Type, Value, index_of};
use smallvec::SmallVec;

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

pub(super) struct CallFrame<'a> {
    pub(super) function: &'a Function,
    /// Where each value starts among a work-item's words, and then where the last one ends.
    starts: Vec<usize>,
    /// All of one work-item's words, then all of the next one's.
    words: Vec<Word>,
    /// The work-items that have jumped to each label, and wait there for the others.
    arrivals: Vec<Vec<ItemIndex>>,
    /// The private memory that ends with the call.
    pub(super) allocations: Vec<AllocationId>,
    /// What each work-item has returned.
    pub(super) results: Vec<(ItemIndex, LaneWords)>,
}

impl<'a> CallFrame<'a> {
    /// Only `items` run in it. All but constants and the addresses of globals start undefined.
    pub(super) fn new(
        function: &'a Function,

        items: &[ItemIndex],
        address_of: impl Fn(&Symbol) -> Word,
    ) -> CallFrame<'a> {
        let (mut starts, mut initial) = (vec![0], Vec::new());
        for (value, inst) in function.values() {
            let lanes = if inst.ty == Type::Void { 0 } else { inst.ty.lanes().into() };
            initial.extend((0..lanes).map(|lane| {
                let source = if inst.op == Op::Vector { function.args(value)[lane] } else { value };
                match function.op(source) {
                    Op::Const(bits) => Word::known(bits),
                    Op::Global(name) => address_of(function.symbol(name)),
                    _ => Word::undefined(word_type(function, value)),
                }
            }));
            starts.push(initial.len());
        }
        let rows = items.last().map_or(0, |last| last + 1);
        CallFrame {
            function,
            starts,
            words: initial.repeat(rows as usize),
            arrivals: vec![Vec::new(); function.label_count()],
            allocations: Vec::new(),
            results: Vec::new(),
        }
    }

    fn place(&self, value: Value, item: ItemIndex) -> Range<usize> {
        let row = item as usize * self.starts[self.starts.len() - 1];
        row + self.starts[index_of(value)]..row + self.starts[index_of(value) + 1]
    }

    pub(super) fn get(&self, value: Value, item: ItemIndex) -> &[Word] {
        &self.words[self.place(value, item)]
    }

    /// A value that has one lane.
    pub(super) fn word(&self, value: Value, item: ItemIndex) -> Word {
        self.get(value, item)[0]
    }

    pub(super) fn set(&mut self, value: Value, item: ItemIndex, words: &[Word]) {
        let place = self.place(value, item);
        self.words[place].copy_from_slice(words);
    }

    /// Gives the jump's values to its label's parameters, and leaves the work-items there.
    pub(super) fn jump(&mut self, jump: Value, items: &[ItemIndex]) {
        let (function, label) = (self.function, self.function.target(jump));
        let mut sent = SmallVec::<[Word; 16]>::new();
        for &item in items {
            // All are read first, since a jump may swap a loop's parameters.
            sent.clear();
            function.args(jump).iter().for_each(|&arg| sent.extend_from_slice(self.get(arg, item)));
            let mut rest = &sent[..];
            for &param in function.label_params(label) {
                let (own, others) = rest.split_at(self.place(param, item).len());
                self.set(param, item, own);
                rest = others;
            }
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
