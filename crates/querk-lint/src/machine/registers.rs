//! Each value for each work-item. One that all agree on is kept, and computed, once.

use querk_ir::{Function, Value, index_of};
use smallvec::SmallVec;

use super::Lane;

#[derive(Clone, Default)]
pub(super) struct Register {
    /// Empty until it is set, when it reads as zero.
    words: Vec<u64>,
    /// The words from one work-item to the next: none, or all of a value's.
    step: usize,
    components: usize,
}

impl Register {
    pub(super) fn is_varying(&self) -> bool {
        self.step != 0
    }

    /// A scalar has every component.
    #[inline]
    pub(super) fn at(&self, lane: Lane, component: usize) -> u64 {
        let component = if self.components > 1 { component } else { 0 };
        self.words.get(usize::from(lane) * self.step + component).copied().unwrap_or(0)
    }

    #[inline]
    pub(super) fn set(&mut self, lane: Lane, component: usize, bits: u64) {
        self.words[usize::from(lane) * self.step + component] = bits;
    }

    pub(super) fn components(&self) -> usize {
        self.components
    }
}

pub(super) struct Registers {
    registers: Vec<Register>,
    width: usize,
}

impl Registers {
    pub(super) fn new(function: &Function, width: usize) -> Registers {
        let empty =
            |components: u8| Register { components: components.into(), ..Register::default() };
        let registers = function.values().map(|(_, inst)| empty(inst.ty.lanes())).collect();
        Registers { registers, width }
    }

    pub(super) fn get(&self, value: Value) -> &Register {
        &self.registers[index_of(value)]
    }

    /// Takes out a register to be filled, with any contents. Give it to [`Registers::put`] then.
    pub(super) fn take(&mut self, value: Value, is_varying: bool) -> Register {
        let own = &mut self.registers[index_of(value)];
        let (mut words, components) = (std::mem::take(&mut own.words), own.components);
        words.resize(components * if is_varying { self.width } else { 1 }, 0);
        Register { words, step: if is_varying { components } else { 0 }, components }
    }

    pub(super) fn put(&mut self, value: Value, register: Register) {
        self.registers[index_of(value)] = register;
    }

    /// Gives a label's parameters what these work-items send, and returns the cost in steps.
    pub(super) fn send(
        &mut self,
        moves: impl Iterator<Item = (Value, Value)>,
        lanes: &[Lane],
        is_first: bool,
    ) -> usize {
        // A loop may swap its parameters, so all are read before any is written.
        let sent: SmallVec<[(Value, Register); 4]> =
            moves.map(|(param, sent)| (param, self.get(sent).clone())).collect();
        let mut steps = 0;
        for (param, sent) in sent {
            steps += 2 + sent.words.len() / 4;
            if is_first {
                self.put(param, sent);
            } else {
                steps += self.merge(param, &sent, lanes);
            }
        }
        steps
    }

    fn merge(&mut self, param: Value, sent: &Register, lanes: &[Lane]) -> usize {
        let own = &mut self.registers[index_of(param)];
        if !own.is_varying() {
            if !sent.is_varying() && own.words == sent.words {
                return 0;
            }
            own.words.resize(own.components, 0);
            (own.words, own.step) = (own.words.repeat(self.width), own.components);
        }
        for &lane in lanes {
            (0..own.components).for_each(|at| own.set(lane, at, sent.at(lane, at)));
        }
        lanes.len() * own.components
    }
}
