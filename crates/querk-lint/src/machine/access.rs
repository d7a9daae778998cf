//! Loads, stores and atomics: their bounds, their events and their values.

use querk_ir::{
    AtomicOp, BinaryOp, Flags, ImageOp, MathOp, Op, Scalar, Space, Type, Value, evaluate,
};

use super::arithmetic::bytes_of;
use super::memory::ScalarPlace;
use super::{Address, Event, Lane, Machine, RunStopped};
use crate::Element;
use crate::influence::Input;
use crate::inputs::scramble;
use crate::objects::{MemoryObject, Site};
use crate::slice::Goal;

/// In steps. Recording an access is dear, since the event is later sorted and scanned.
pub(super) const EVENT_COST: usize = 8;
/// In steps. Each word of memory is a look-up in a hash table.
const WORD_COST: usize = 6;
/// Most GPUs have this many banks of local memory, and serve as many work-items at a time.
const BANKS: usize = 32;

impl<'a> Machine<'a> {
    pub(super) fn access(&mut self, value: Value, active: &[Lane]) -> Result<(), RunStopped> {
        let (function, slice) = (self.survey.function, self.setup.slice);
        let sites = self.survey.memory.sites_of(value);
        for site in sites.clone().filter(|&site| slice.is_watched[site]) {
            self.watch(site, active)?;
        }
        if let Op::Image(_) = function.op(value) {
            return if slice.has_value(value) { self.compute(value, active) } else { Ok(()) };
        }
        if !slice.has_value(value) || sites.is_empty() {
            return Ok(());
        }
        match (function.op(value), function.ty(value)) {
            (Op::Load(_), Type::Num(scalar, _)) => self.load(value, sites.start, scalar, active),
            (Op::Store(_) | Op::Zero { .. }, _) => self.store(value, sites.start, active),
            (Op::Atomic(op, _), Type::Num(scalar, _)) => self.update(value, op, scalar, active),
            _ => Ok(()),
        }
    }

    fn object_at(&self, address: Address) -> Option<&'a MemoryObject> {
        self.survey.memory.objects.get(address.object()?)
    }

    /// Where a work-item's access goes. It is nowhere for a texel far outside any image.
    fn address_of(&self, site: &Site, lane: Lane) -> Option<Address> {
        let (class, pointer) =
            (&self.survey.memory.classes[site.class], self.registers.get(site.pointer));
        if !class.is_image {
            return Some(Address(pointer.at(lane, 0)));
        }
        let coordinate =
            |axis| if axis < pointer.components() { pointer.at(lane, axis) } else { 0 };
        let offset = Element::offset_of_texel([0, 1, 2].map(coordinate))?;
        Some(Address::of(class.objects[0]).moved(offset))
    }

    fn watch(&mut self, site: usize, active: &[Lane]) -> Result<(), RunStopped> {
        let survey = self.survey;
        let (facts, first_event) = (survey.site(site), self.log.events.len());
        if !std::mem::replace(&mut self.is_visited[site], true) {
            self.group.fuel_at_last_new_site = self.group.fuel.0;
        }
        let unit = survey.memory.classes[facts.class].unit;
        let is_varying = self.registers.get(facts.pointer).is_varying();
        let class = &survey.memory.classes[facts.class];
        let is_contested =
            |space| space == Space::Local || space == Space::Global && class.is_written;
        let is_private = !class.spaces.iter().any(|&it| is_contested(it));
        let has_given_size =
            survey.is_held_to_given_size(site) && self.setup.choice.launch.is_exact();
        // Where all work-items use one address, two of them are enough to show a race. All are needed
        // if they write, since only some values may differ, or if there is a sub-group barrier,
        // which may order just the first two.
        let needed = match (is_varying, is_private) {
            (false, true) => 1,
            (false, false) if !facts.kind.writes() && !survey.has_sub_group_barriers => 2,
            _ => active.len(),
        };
        let lanes = &active[..needed.min(active.len())];
        let units = if is_private { 0 } else { (facts.size / unit) as usize };
        self.spend(lanes.len() * (1 + units * EVENT_COST))?;
        for &lane in lanes {
            let Some(address) = self.address_of(facts, lane) else { continue };
            let event = Event {
                address,
                site: site as u32,
                phase: self.log.phases.len() as u32 - 1,
                sub_group_phase: self.group.sub_group_phase(lane, survey),
                iteration: self.group.iteration,
                stored: 0,
                group: self.group.number,
                lane,
                follows_all_writes: !self.group.has_lost_writes,
            };
            if address.object().is_none() && survey.is_held_not_to_be_null(site) {
                self.log.overruns[site].get_or_insert(event);
            }
            let Some(object) = self.object_at(address).filter(|it| !it.is_internal) else {
                continue;
            };
            let end = address.offset() + i64::from(facts.size);
            let is_before =
                address.offset() < 0 && (object.size.is_some() || object.space == Space::Local);
            let given = object.given_range.as_ref().filter(|_| has_given_size);
            if is_before
                || object.size.is_some_and(|size| end > size.into())
                || given.is_some_and(|range| address.offset() < range.start || end > range.end)
            {
                self.log.overruns[site].get_or_insert(event);
                continue;
            }
            self.log.is_reached[site] = true;
            match object.space {
                Space::Local if self.group.is_local_ordered => self.group.has_lost_writes = true,
                Space::Global if self.group.is_global_ordered => {}
                space if is_contested(space) => {
                    for offset in (0..facts.size).step_by(unit as usize) {
                        let stored = self.stored_digest(facts.value, lane, offset, unit);
                        self.log.events.push(Event {
                            address: address.moved(offset.into()),
                            stored,
                            ..event
                        });
                    }
                }
                _ => {}
            }
        }
        if facts.is_async {
            self.group.copying.extend(&self.log.events[first_event..]);
        }
        if self.group.number == 0 && is_varying && facts.size <= 4 {
            self.count_bank_conflicts(site, first_event);
        }
        Ok(())
    }

    fn stored_digest(&self, store: Value, lane: Lane, offset: u32, unit: u32) -> u32 {
        let function = self.survey.function;
        if self.setup.slice.goal == Goal::Values
            && let (Op::Store(_), &[_, stored]) = (function.op(store), function.args(store))
            && let Type::Num(scalar, _) = function.ty(stored)
        {
            let words = (offset..offset + unit).step_by(8);
            let words =
                words.map(|at| bytes_of(self.registers.get(stored), lane, scalar, at, unit.min(8)));
            return words.fold(0, scramble) as u32;
        }
        if self.setup.slice.goal == Goal::Values
            && let Op::Image(ImageOp::Write(_)) = function.op(store)
        {
            let texel = self.registers.get(function.args(store)[2]);
            return (0..texel.components()).map(|at| texel.at(lane, at)).fold(0, scramble) as u32;
        }
        0
    }

    fn count_bank_conflicts(&mut self, site: usize, first_event: usize) {
        let is_local = |event: &&Event| {
            self.object_at(event.address).is_some_and(|it| it.space == Space::Local)
        };
        let together =
            self.log.events[first_event..].iter().take_while(|it| usize::from(it.lane) < BANKS);
        let word = |event: &Event| event.address.0 / 4;
        let bank = |event: &Event| word(event) % BANKS as u64;
        let mut events: Vec<Event> = together.filter(is_local).copied().collect();
        events.sort_by_key(|event| (bank(event), word(event)));
        events.dedup_by_key(|event| word(event));
        let worst = events.chunk_by(|a, b| bank(a) == bank(b)).rev().max_by_key(|it| it.len());
        let known = &mut self.log.bank_conflicts[site];
        if let Some(served @ &[a, b, ..]) = worst
            && known.is_none_or(|(ways, _)| served.len() as u32 > ways)
        {
            *known = Some((served.len() as u32, [a, b]));
        }
    }

    fn load(
        &mut self,
        value: Value,
        site: usize,
        scalar: Scalar,
        active: &[Lane],
    ) -> Result<(), RunStopped> {
        let (memory, facts) = (&self.survey.memory, self.survey.site(site));
        let is_own = memory.classes[facts.class].is_written
            && memory.classes[facts.class].spaces.contains(&Space::Private);
        let is_varying = is_own || self.registers.get(facts.pointer).is_varying();
        let lanes = if is_varying { active } else { &active[..1] };
        let mut result = self.registers.take(value, is_varying);
        self.spend(lanes.len() * result.components() * WORD_COST)?;
        for &lane in lanes {
            let start = Address(self.registers.get(facts.pointer).at(lane, 0));
            for at in 0..result.components() {
                let address = start.moved(at as i64 * i64::from(scalar.bytes()));
                let bits = self.object_at(address).map(|object| {
                    let place =
                        ScalarPlace { address, space: object.space, lane, size: scalar.bytes() };
                    self.memory
                        .read(place)
                        .unwrap_or_else(|| self.first_read(site, object, place, scalar, at))
                });
                result.set(lane, at, bits.unwrap_or(0) & scalar.mask());
            }
        }
        self.registers.put(value, result);
        Ok(())
    }

    /// Work-items take their turns in the order of their ids, and every counter starts at zero.
    fn update(
        &mut self,
        value: Value,
        op: AtomicOp,
        scalar: Scalar,
        active: &[Lane],
    ) -> Result<(), RunStopped> {
        let (args, ty) = (self.survey.function.args(value), Type::Num(scalar, 1));
        let op = match (BinaryOp::from_name(op.name()), MathOp::from_name(op.name())) {
            // The order of the additions decides a sum of floats, so it is not known.
            (Some(BinaryOp::FAdd), _) => return Ok(()),
            (Some(op), _) => Op::Binary(op, Flags::default()),
            (_, Some(op)) => Op::Math(op),
            _ => return Ok(()),
        };
        let mut result = self.registers.take(value, true);
        for &lane in active {
            let [address, operand] = [0, 1].map(|at| self.registers.get(args[at]).at(lane, 0));
            let Some(object) = self.object_at(Address(address)) else { continue };
            let place = ScalarPlace {
                address: Address(address),
                space: object.space,
                lane,
                size: scalar.bytes(),
            };
            let old = self.memory.read(place).unwrap_or(0);
            self.memory.write(place, evaluate(op, ty, ty, &[old, operand]).unwrap_or(old), |_| 0);
            result.set(lane, 0, old);
            self.log.output = scramble(self.log.output, operand);
        }
        self.registers.put(value, result);
        self.spend(2 * WORD_COST * active.len())
    }

    /// What memory holds before the kernel has touched it.
    fn first_read(
        &mut self,
        site: usize,
        object: &MemoryObject,
        place: ScalarPlace,
        scalar: Scalar,
        component: usize,
    ) -> u64 {
        let (survey, choice) = (self.survey, self.setup.choice);
        if !object.is_input {
            let offset = u32::try_from(place.address.offset()).ok();
            let offset = offset.filter(|&at| object.size.is_some_and(|size| at < size));
            return match (survey.function.op(object.base), self.setup.garbage) {
                (_, Some((reader, word))) if reader == site => {
                    (u64::from(word) * 0x1_0000_0001) >> (64 - 8 * place.size)
                }
                (Op::Global(name), _) => {
                    let global = survey.checked.globals.get(survey.function.symbol(name));
                    global.zip(offset).map_or(0, |(global, at)| global.read(at, place.size))
                }
                _ => 0,
            };
        }
        let input = survey.influences.given_by.get(&survey.site(site).value);
        let bits = match input.map(|&at| (at, survey.influences.inputs[at])) {
            Some((input, Input::Field(..))) => choice.setting(input, component),
            contents => choice.datum(contents, scalar, place.address.0),
        };
        // Memory is kept in words, so reading a byte or a short also gives values to its neighbours.
        let filler = |word: Address| {
            let byte = |at: i64| choice.datum(None, Scalar::I8, word.moved(at).0) as u8;
            u32::from_le_bytes([0, 1, 2, 3].map(byte))
        };
        self.memory.write(place, bits, |word| if place.size < 4 { filler(word) } else { 0 });
        bits
    }

    fn store(&mut self, value: Value, site: usize, active: &[Lane]) -> Result<(), RunStopped> {
        let (function, facts) = (self.survey.function, self.survey.site(site));
        let stored = function.args(value).get(1).copied();
        let step = match stored.map(|it| function.ty(it)) {
            Some(Type::Num(scalar, _)) => scalar.bytes(),
            _ => 1 << (facts.size | 4).trailing_zeros(),
        };
        self.spend(active.len() * (facts.size / step) as usize * WORD_COST)?;
        for &lane in active {
            let start = Address(self.registers.get(facts.pointer).at(lane, 0));
            let Some(object) = self.object_at(start) else { continue };
            for (at, offset) in (0..facts.size).step_by(step as usize).enumerate() {
                let bits = stored.map_or(0, |stored| self.registers.get(stored).at(lane, at));
                let address = start.moved(offset.into());
                self.memory.write(
                    ScalarPlace { address, space: object.space, lane, size: step },
                    bits,
                    |_| 0,
                );
                if object.space == Space::Global {
                    self.log.output = scramble(scramble(self.log.output, address.0), bits);
                }
            }
        }
        Ok(())
    }
}
