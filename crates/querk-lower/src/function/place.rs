//! Finding, reading and writing places.

use querk_ir::{Access, Space, Type, Value, Values, index_of};
use querk_sema::tree::{Lanes, LocalId, PlaceId, PlaceKind};
use querk_sema::{StaticKey, static_data};

use super::bit_field::BitField;
use super::{LocalSlot, Lowerer, symbol};
use crate::arithmetic::Arithmetic;
use crate::memory::Memory;
use crate::types;

/// A place whose operands have been evaluated.
#[derive(Clone, Copy)]
pub(super) enum EvaluatedPlace {
    /// All or part of a local that never changes.
    Value(Value),
    Whole(Memory, Type),
    /// Some lanes of a vector of this type.
    Lanes(Memory, Type, Lanes),
    BitField(BitField),
}

impl Lowerer<'_> {
    pub(super) fn location(&mut self, id: PlaceId) -> EvaluatedPlace {
        let place = &self.body[id];
        let ty = types::value(self.db, place.ty);
        let access = Access { volatile: place.is_volatile, ..Access::aligned(place.align.into()) };
        let whole = |pointer| EvaluatedPlace::Whole(Memory { pointer, access }, ty);
        match place.kind {
            PlaceKind::Local(local) => self.local(local, access),
            PlaceKind::Temporary { local, init } => {
                self.declare(local, Some(init));
                self.local(local, access)
            }
            PlaceKind::Static(key) => {
                let name = symbol(key.text(self.db), self.precision);
                whole(self.b.global(&name, Type::Ptr(types::space(place.space))))
            }
            PlaceKind::Deref(pointer) => whole(self.value(pointer)),
            PlaceKind::Index { pointer, index } => {
                let (pointer, index) = (self.value(pointer), self.value(index));
                self.b.set_node(place.node.0);
                whole(self.b.ptr_add(pointer, index, types::size(self.db, place.ty)))
            }
            PlaceKind::Field { base, offset } => {
                whole(self.memory(base).at(&mut self.b, offset).pointer)
            }
            PlaceKind::BitField { base, offset, bits } => {
                let pointer = self.memory(base).at(&mut self.b, offset).pointer;
                EvaluatedPlace::BitField(BitField { memory: Memory { pointer, access }, ty, bits })
            }
            PlaceKind::Lanes { base, lanes } => match self.location(base) {
                EvaluatedPlace::Whole(memory, vector) => {
                    EvaluatedPlace::Lanes(memory, vector, lanes)
                }
                other => {
                    let vector = self.read(other);
                    EvaluatedPlace::Value(self.b.swizzle(vector, lanes.iter()))
                }
            },
            PlaceKind::DynamicLane { base, index } => {
                let (base, index) = (self.location(base), self.value(index));
                self.dynamic_lane(base, index)
            }
        }
    }

    fn local(&mut self, local: LocalId, access: Access) -> EvaluatedPlace {
        let ty = types::value(self.db, self.body[local].ty);
        match self.slots[index_of(local)] {
            LocalSlot::Address(pointer) => EvaluatedPlace::Whole(Memory { pointer, access }, ty),
            LocalSlot::Value(value) => EvaluatedPlace::Value(value),
            LocalSlot::Undeclared if self.needs_memory[index_of(local)] => {
                EvaluatedPlace::Whole(self.allocate(local), ty)
            }
            // It is read in its own initialiser.
            LocalSlot::Undeclared => EvaluatedPlace::Value(self.b.undef(ty)),
        }
    }

    fn dynamic_lane(&mut self, base: EvaluatedPlace, index: Value) -> EvaluatedPlace {
        if let EvaluatedPlace::Lanes(memory, vector, lanes) = base {
            let lanes: Values = lanes.iter().map(|it| self.b.int_like(index, it.into())).collect();
            let lane = self.b.choose(index, &lanes);
            return self.dynamic_lane(EvaluatedPlace::Whole(memory, vector), lane);
        }
        if let EvaluatedPlace::Whole(Memory { pointer, access }, vector) = base {
            let stride = vector.scalar().bytes();
            let pointer = self.b.ptr_add(pointer, index, stride);
            return EvaluatedPlace::Whole(
                Memory { pointer, access: access.at(stride) },
                vector.lane(),
            );
        }
        let vector = self.read(base);
        let lanes = self.b.lanes(vector);
        EvaluatedPlace::Value(self.b.choose(index, &lanes))
    }

    /// The memory of a record, an array, or a place whose address is taken.
    pub(super) fn memory(&mut self, place: PlaceId) -> Memory {
        match self.location(place) {
            EvaluatedPlace::Whole(memory, _) => memory,
            EvaluatedPlace::Value(_) | EvaluatedPlace::Lanes(..) | EvaluatedPlace::BitField(_) => {
                unreachable!("the place has no address")
            }
        }
    }

    /// The same memory in a constant's twin, if there is one.
    pub(super) fn for_reading(&mut self, memory: Memory) -> Memory {
        let (db, unit) = (self.db, self.unit);
        let has_twin = |name: &str| {
            static_data(db, unit, StaticKey::new(db, name)).is_some_and(|it| it.is_constant)
        };
        let twin = self.is_cpp.then(|| self.b.in_twin(memory.pointer, &has_twin)).flatten();
        Memory { pointer: twin.unwrap_or(memory.pointer), ..memory }
    }

    pub(super) fn read(&mut self, location: EvaluatedPlace) -> Value {
        let b = &mut self.b;
        match location {
            EvaluatedPlace::Value(value) => value,
            EvaluatedPlace::BitField(field) => field.read(b),
            EvaluatedPlace::Whole(_, Type::Void) => b.undef(Type::Void),
            EvaluatedPlace::Whole(memory, ty) => memory.load(b, ty),
            // Another work-item may be writing the lanes beside it.
            EvaluatedPlace::Lanes(memory, vector, lanes)
                if lanes.count() == 1 && b.ty(memory.pointer) != Type::Ptr(Space::Private) =>
            {
                memory.at(b, lane_offset(vector, lanes.get(0))).load(b, vector.lane())
            }
            EvaluatedPlace::Lanes(memory, vector, lanes) => {
                let vector = memory.load(b, vector);
                b.swizzle(vector, lanes.iter())
            }
        }
    }

    /// Gives the value that the place has afterwards.
    pub(super) fn write(&mut self, location: EvaluatedPlace, value: Value) -> Value {
        let b = &mut self.b;
        match location {
            EvaluatedPlace::BitField(field) => return field.write(b, value),
            EvaluatedPlace::Value(_) => unreachable!("a local that is assigned lives in memory"),
            EvaluatedPlace::Whole(memory, _) => memory.store(b, value),
            EvaluatedPlace::Lanes(memory, vector, lanes) => {
                for (lane, scalar) in lanes.iter().zip(b.lanes(value)) {
                    memory.at(b, lane_offset(vector, lane)).store(b, scalar);
                }
            }
        }
        value
    }
}

fn lane_offset(vector: Type, lane: u8) -> u32 {
    vector.scalar().bytes() * u32::from(lane)
}
