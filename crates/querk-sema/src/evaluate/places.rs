//! Places: where they are, and how their values are loaded and stored.

use super::value::{Address, Object, Value};
use super::{Environment, Evaluator, Outcome, Stop, require};
use crate::fold;
use crate::tree::{ExprId, LocalId, PlaceId, PlaceKind};
use crate::types::{Bits, Type};

/// A place whose operands have been evaluated.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub(super) address: Address,
    pub(super) ty: Type,
    /// For a bit-field.
    pub(super) bits: Option<Bits>,
}

impl<E: Environment> Evaluator<'_, E> {
    /// A variable of the function around a constant has no address here, unless it is constant too.
    pub(super) fn local(&mut self, local: LocalId) -> Outcome<Address> {
        if let Some(&address) = self.locals.get(&local) {
            return Ok(address);
        }
        require(self.result.is_none())?;
        let contents = self.environment.constant_local(local).ok_or(Stop::NotConstant)?;
        let address = self.memory.push(contents, false);
        self.locals.insert(local, address);
        Ok(address)
    }

    pub(super) fn address(&mut self, id: PlaceId) -> Outcome<Address> {
        let place = &self.body[id];
        match place.kind {
            PlaceKind::Local(local) => self.local(local),
            PlaceKind::Static(key) => Ok(Address::start_of(Object::Static(key))),
            PlaceKind::Deref(pointer) => self.pointer(pointer),
            PlaceKind::Index { pointer, index } => {
                self.moved(pointer, index, place.ty.size(self.db))
            }
            PlaceKind::Field { base, offset } => Ok(self.address(base)?.plus(offset)),
            PlaceKind::Temporary { local, init } if self.environment.is_cpp() => {
                self.declare(local, Some(init))
            }
            _ => Err(Stop::NotConstant),
        }
    }

    pub(super) fn moved(
        &mut self,
        pointer: ExprId,
        index: ExprId,
        stride: u64,
    ) -> Outcome<Address> {
        Ok(self.pointer(pointer)?.plus(self.distance(index, stride)?))
    }

    /// `index * stride`, in bytes.
    pub(super) fn distance(&mut self, index: ExprId, stride: u64) -> Outcome<i64> {
        let ty = self.body[index].ty.as_scalar().ok_or(Stop::NotConstant)?;
        Ok((fold::integer_value(self.bits(index)?, ty) as i64).wrapping_mul(stride as i64))
    }

    pub(super) fn locate(&mut self, id: PlaceId) -> Outcome<Location> {
        let place = &self.body[id];
        require(!place.is_volatile)?;
        let (address, bits) = match place.kind {
            PlaceKind::BitField { base, offset, bits } => {
                (self.address(base)?.plus(offset), Some(bits))
            }
            _ => (self.address(id)?, None),
        };
        Ok(Location { address, ty: place.ty, bits })
    }

    pub(super) fn load(&mut self, Location { address, ty, bits }: Location) -> Outcome<Value> {
        let Some(bits) = bits else { return self.read(address, self.size(ty)) };
        let storage = self.read(address, bits.bytes.into())?;
        Ok(Value::from_bits(bits.read(storage.bytes()?), self.size(ty)))
    }

    pub(super) fn store(&mut self, location: Location, value: &Value) -> Outcome<()> {
        let Location { address, ty, bits } = location;
        if let Some(bits) = bits {
            let mut storage = self.read(address, bits.bytes.into())?.bytes()?.to_vec();
            bits.write(&mut storage, value.bits()?);
            return self.write(address, &storage.into(), bits.bytes.into());
        }
        // In C++ the padding at the end of a class may hold parts of a derived one.
        let keeps_padding = ty.is_record() && self.environment.is_cpp();
        let len = if keeps_padding { ty.value_size(self.db) as usize } else { value.len() };
        self.write(address, value, len)
    }

    /// Stores, and gives what the place then holds. A bit-field may have had no room for all of it.
    pub(super) fn assign(&mut self, location: Location, value: Value) -> Outcome<Value> {
        self.store(location, &value)?;
        if location.bits.is_some() { self.load(location) } else { Ok(value) }
    }
}
