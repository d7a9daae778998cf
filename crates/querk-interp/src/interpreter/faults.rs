//! What a forgiving launch does in place of a trap: it tells its hooks, once for each place, and goes on.

use std::mem::{Discriminant, discriminant};

use querk_ir::{Function, Trace, Value};

use super::Interpreter;
use crate::memory::AllocatedBytes;
use crate::word::Word;
use crate::{Actor, Consequence, Fault, ItemIndex, Trap, Use};

/// A loop over memory that nothing has written would otherwise fill the host's.
const MOST_UNDEFINED_READS: usize = 1 << 20;

/// An instruction, or a call, of the running group.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(crate) function: &'a Function,
    pub(crate) value: Value,
    /// The position of the call that led here among the group's calls.
    pub(crate) call: Option<usize>,
}

/// Tells a launch's instructions apart, and the calls of a function from one another. Each is the
/// address of its function, and its value.
pub(crate) type Place = [Option<(usize, Value)>; 2];

impl Step<'_> {
    pub(crate) fn place(self, calls: &[Step<'_>]) -> Place {
        let key = |it: Step<'_>| (std::ptr::from_ref(it.function).addr(), it.value);
        [Some(key(self)), self.call.map(|it| key(calls[it]))]
    }

    pub(crate) fn trace(self, calls: &[Step<'_>]) -> Trace {
        let callers = std::iter::successors(self.call, |&it| calls[it].call).map(|it| calls[it]);
        let own = self.function.trace(self.value).into_iter();
        own.chain(callers.flat_map(|it| it.function.trace(it.value))).collect()
    }
}

/// A load that gave unknown bits.
pub(super) struct UndefinedRead<'a> {
    step: Step<'a>,
    item: ItemIndex,
    address: u64,
    extent: AllocatedBytes,
}

pub(super) type Reported = rustc_hash::FxHashSet<(Place, Discriminant<Trap>)>;

impl<'a> Interpreter<'a, '_> {
    fn actor(&self, step: Step<'a>, item: ItemIndex) -> Actor {
        Actor { at: step.trace(&self.calls), group: self.group.id, item }
    }

    /// A strict launch gets the trap back. Otherwise this gives whether it is the first at its place.
    fn forgive(&mut self, step: Step<'a>, trap: Trap) -> Result<bool, Trap> {
        match self.group.dispatch.is_forgiving {
            true => Ok(self.launch.reported.insert((step.place(&self.calls), discriminant(&trap)))),
            false => Err(trap),
        }
    }

    #[cold]
    pub(super) fn bad_access(
        &mut self,
        (step, item): (Step<'a>, ItemIndex),
        trap: Trap,
        kind: Use,
        (pointer, size): (Word, usize),
    ) -> Result<(), Trap> {
        if self.forgive(step, trap)? {
            let through = self.memory.provenance(pointer);
            let element = through.and_then(|it| self.memory.element(it, pointer.bits, size));
            self.hooks.fault(Fault::Access { trap, actor: self.actor(step, item), kind, element });
        }
        Ok(())
    }

    /// The bits of a word that decides something, which must all be known.
    #[inline]
    pub(super) fn decisive(
        &mut self,
        (step, item): (Step<'a>, ItemIndex),
        word: Word,
        consequence: Consequence,
    ) -> Result<Word, Trap> {
        if word.unknown != 0 {
            self.undefined_use(step, item, word, consequence)?;
        }
        Ok(Word { unknown: 0, ..word })
    }

    #[cold]
    fn undefined_use(
        &mut self,
        step: Step<'a>,
        item: ItemIndex,
        word: Word,
        consequence: Consequence,
    ) -> Result<(), Trap> {
        let is_address = consequence == Consequence::Address;
        if self
            .forgive(step, if is_address { Trap::UnknownAddress } else { Trap::UnknownCondition })?
        {
            let source = self.undefined_read(word).and_then(|read| {
                let UndefinedRead { step, item, address, ref extent } = *read;
                let element = self.memory.element(extent.through, address, extent.bytes.len())?;
                Some(Box::new((self.actor(step, item), element)))
            });
            self.hooks.fault(Fault::Undefined {
                consequence,
                actor: self.actor(step, item),
                source,
            });
        }
        Ok(())
    }

    fn undefined_read(&self, word: Word) -> Option<&UndefinedRead<'a>> {
        self.undefined_reads.get((word.source as usize).checked_sub(1)?)
    }

    /// Whether the word is just as a buffer or an image had it, and so may be padding that is passed on.
    pub(super) fn is_plain_copy(&self, word: Word, value: Value) -> bool {
        self.undefined_read(word).is_some_and(|read| {
            read.step.value == value
                && self.memory.get(read.extent.allocation).space == querk_ir::Space::Global
        })
    }

    /// Lets the words that a load gave lead back to it, if any is undefined.
    #[inline]
    pub(super) fn note_source(
        &mut self,
        (step, item): (Step<'a>, ItemIndex),
        extent: &AllocatedBytes,
        words: &mut [Word],
    ) {
        if words.iter().any(|it| it.unknown != 0)
            && self.group.dispatch.is_forgiving
            && self.undefined_reads.len() < MOST_UNDEFINED_READS
        {
            let (address, extent) = (self.memory.address_of(extent), extent.clone());
            self.undefined_reads.push(UndefinedRead { step, item, address, extent });
            words.iter_mut().for_each(|it| it.source = self.undefined_reads.len() as u32);
        }
    }

    #[cold]
    pub(super) fn divergence(
        &mut self,
        (step, item): (Step<'a>, ItemIndex),
        absent: ItemIndex,
    ) -> Result<(), Trap> {
        if self.forgive(step, Trap::Divergence)? {
            self.hooks.fault(Fault::Divergence { actor: self.actor(step, item), absent });
        }
        Ok(())
    }
}
