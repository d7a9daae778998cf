//! The objects of one evaluation, and every access to their bytes.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::value::{Address, Object, Value};
use super::{Environment, Evaluator, Outcome, Stop, require};
use crate::statics::{Static, StaticKey};

#[derive(Default)]
pub(super) struct Memory {
    /// A stack, from which each call takes its own when it returns.
    locals: Vec<Slot>,
    last_serial: u32,
    /// The static whose initialiser is being evaluated. No other static can be written.
    unfinished: Option<(StaticKey, Value)>,
    /// The constant statics that have been met.
    statics: FxHashMap<StaticKey, Arc<Static>>,
}

struct Slot {
    serial: u32,
    contents: Value,
    is_writable: bool,
}

impl Memory {
    pub(super) fn push(&mut self, contents: Value, is_writable: bool) -> Address {
        self.last_serial += 1;
        let (slot, serial) = (self.locals.len() as u32, self.last_serial);
        self.locals.push(Slot { serial, contents, is_writable });
        Address::start_of(Object::Local { slot, serial })
    }

    pub(super) fn height(&self) -> usize {
        self.locals.len()
    }

    /// Ends the lives of the locals that were made since the stack had this height.
    pub(super) fn unwind(&mut self, height: usize) {
        self.locals.truncate(height);
    }

    pub(super) fn begin_static(&mut self, key: StaticKey, zeros: Value) -> Address {
        self.unfinished = Some((key, zeros));
        Address::start_of(Object::Static(key))
    }

    pub(super) fn finish_static(&mut self) -> Value {
        self.unfinished.take().expect("a static has been begun").1
    }

    pub(super) fn add_constants(&mut self, statics: &[Arc<Static>]) {
        for data in statics.iter().filter(|data| data.is_constant) {
            self.statics.entry(data.key).or_insert_with(|| Arc::clone(data));
        }
    }

    /// The contents of a living local or of the unfinished static, and whether they may change.
    fn contents(&mut self, object: Object) -> Option<(&mut Value, bool)> {
        match object {
            Object::None => None,
            Object::Static(key) => {
                self.unfinished.as_mut().filter(|it| it.0 == key).map(|it| (&mut it.1, true))
            }
            Object::Local { slot, serial } => {
                let slot = self.locals.get_mut(slot as usize).filter(|it| it.serial == serial)?;
                Some((&mut slot.contents, slot.is_writable))
            }
        }
    }
}

fn range_at(address: Address, len: usize) -> Outcome<Range<usize>> {
    let start = u32::try_from(address.offset).map_err(|_| Stop::NotConstant)? as usize;
    Ok(start..start.saturating_add(len))
}

impl<E: Environment> Evaluator<'_, E> {
    /// Every 64 bytes that are made or moved count as a step.
    fn count_bytes(&mut self, len: usize) -> Outcome<()> {
        if len < 64 { Ok(()) } else { self.environment.count_steps(len / 64) }
    }

    pub(super) fn allocate(&mut self, size: usize) -> Outcome<Address> {
        self.count_bytes(size)?;
        Ok(self.memory.push(Value::zeros(size), true))
    }

    fn constant_static(&mut self, object: Object) -> Option<&Static> {
        let Object::Static(key) = object else { return None };
        Some(match self.memory.statics.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(self.environment.constant_static(key, self.node)?),
        })
    }

    pub(super) fn read(&mut self, address: Address, len: usize) -> Outcome<Value> {
        self.count_bytes(len)?;
        let (range, pointer_size) = (range_at(address, len)?, self.environment.pointer_size());
        let value = match self.memory.contents(address.object) {
            // A constructor may read what it has written. OpenCL C must not read its own initialiser.
            Some((contents, _)) => contents.part(range).filter(|_| self.environment.is_cpp()),
            None => self
                .constant_static(address.object)
                .and_then(|data| Value::part_of_static(data, range, pointer_size)),
        };
        value.ok_or(Stop::NotConstant)
    }

    /// Writes the first `len` bytes of the value.
    pub(super) fn write(&mut self, address: Address, value: &Value, len: usize) -> Outcome<()> {
        self.count_bytes(len)?;
        let (contents, is_writable) =
            self.memory.contents(address.object).ok_or(Stop::NotConstant)?;
        require(is_writable)?;
        contents.overwrite(range_at(address, len)?, value).ok_or(Stop::NotConstant)
    }

    /// Whether the address is known to differ from every address within another object. One past
    /// the end of its object may be the start of the next.
    pub(super) fn is_distinct(&mut self, address: Address) -> bool {
        let size = match self.memory.contents(address.object) {
            Some((contents, _)) => contents.len(),
            None => self.constant_static(address.object).map_or(0, |data| data.bytes.len()),
        };
        (0..size as i64).contains(&address.offset)
    }
}
