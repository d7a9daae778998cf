//! Reads and writes of bit-fields, through the widest aligned integers that their bytes allow.

use querk_ir::{BinaryOp, Builder, Scalar, Type, Value};
use querk_sema::Bits;

use crate::arithmetic::Arithmetic;
use crate::memory::Memory;

#[derive(Clone, Copy)]
pub(super) struct BitField {
    /// Where its bytes start.
    pub(super) memory: Memory,
    pub(super) ty: Type,
    pub(super) bits: Bits,
}

/// An integer in memory that has some of a bit-field's bits.
struct Unit {
    offset: u32,
    scalar: Scalar,
}

impl BitField {
    pub(super) fn read(self, b: &mut Builder) -> Value {
        let mut value = b.int(self.working_type(), 0);
        for unit in self.units() {
            let loaded = self.memory.at(b, unit.offset).load(b, Type::Num(unit.scalar, 1));
            let loaded = b.resize(loaded, self.working_type().scalar(), false);
            let part = shifted_left(b, loaded, -self.position_in(&unit));
            value = b.binary(BinaryOp::Or, value, part);
        }
        self.narrowed(b, value)
    }

    /// Gives the value that the bit-field has afterwards.
    pub(super) fn write(self, b: &mut Builder, value: Value) -> Value {
        let value = b.resize(value, self.working_type().scalar(), false);
        for unit in self.units() {
            let (memory, mask) = (self.memory.at(b, unit.offset), self.mask_in(&unit));
            let part = shifted_left(b, value, self.position_in(&unit));
            let mut new = b.resize(part, unit.scalar, false);
            if mask != unit.scalar.mask() {
                let old = memory.load(b, Type::Num(unit.scalar, 1));
                let others = b.binary_const(BinaryOp::And, old, !mask);
                let own = b.binary_const(BinaryOp::And, new, mask);
                new = b.binary(BinaryOp::Or, others, own);
            }
            memory.store(b, new);
        }
        self.narrowed(b, value)
    }

    fn working_type(self) -> Type {
        Type::int(if self.bits.width > 32 { 8 } else { 4 })
    }

    fn units(self) -> Vec<Unit> {
        let (mut units, mut offset, bytes) = (Vec::new(), 0, u32::from(self.bits.bytes));
        while offset < bytes {
            let align = u32::from(self.memory.access.at(offset).align);
            let size = 1 << (bytes - offset).min(align).min(4).ilog2();
            units.push(Unit { offset, scalar: Scalar::int(size) });
            offset += size;
        }
        units.retain(|unit| self.mask_in(unit) != 0);
        units
    }

    fn mask_in(self, unit: &Unit) -> u64 {
        (self.bits.mask() >> (8 * unit.offset)) as u64 & unit.scalar.mask()
    }

    /// Which bit of the unit is the bit-field's lowest. It is negative if that is in an earlier one.
    fn position_in(self, unit: &Unit) -> i32 {
        i32::from(self.bits.start) - 8 * unit.offset as i32
    }

    /// The low bits of `value`, as the bit-field's type.
    fn narrowed(self, b: &mut Builder, value: Value) -> Value {
        let Bits { width, is_signed, .. } = self.bits;
        let value = if is_signed {
            let unused = u64::from(self.working_type().scalar().bits() - u32::from(width));
            let raised = b.binary_const(BinaryOp::Shl, value, unused);
            b.binary_const(BinaryOp::AShr, raised, unused)
        } else {
            b.binary_const(BinaryOp::And, value, u64::MAX >> (64 - width))
        };
        b.convert_number(value, is_signed, self.ty, is_signed)
    }
}

/// To the right, for a negative count.
fn shifted_left(b: &mut Builder, value: Value, count: i32) -> Value {
    let op = if count < 0 { BinaryOp::LShr } else { BinaryOp::Shl };
    b.binary_const(op, value, count.unsigned_abs().into())
}
