//! Typed shorthands for [`Builder::inst`].

use std::cmp::Ordering;

use crate::{
    Access, AtomicOp, AtomicScope, BinaryOp, Builder, Combiner, CompareOp, ConvertOp, Flags,
    MathOp, Op, PrintfFormat, Scalar, Space, Symbol, Type, Value, Values, WorkItem,
};

/// Copies up to this size become loads and stores, which promotion can see through.
const EXPANDED_COPY_BYTES: u32 = 256;

impl Builder {
    pub fn undef(&mut self, ty: Type) -> Value {
        self.inst(Op::Undef, ty, &[])
    }

    /// The constant with these low bits in every lane. Also makes null, and literal samplers.
    pub fn int(&mut self, ty: Type, bits: u64) -> Value {
        let mask = if let Type::Num(scalar, _) = ty { scalar.mask() } else { u64::MAX };
        self.inst(Op::Const(bits & mask), ty, &[])
    }

    pub fn i32(&mut self, value: u32) -> Value {
        self.int(Type::I32, value.into())
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::BOOL, value.into())
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.int(ty, ty.scalar().float_bits(value))
    }

    /// The integer type of a pointer's size.
    pub fn size_type(&self) -> Type {
        Type::int(self.pointer_bytes())
    }

    pub fn global(&mut self, name: &Symbol, ty: Type) -> Value {
        let name = self.intern_symbol(name);
        self.inst(Op::Global(name), ty, &[])
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.binary_with(op, Flags::default(), left, right)
    }

    pub fn binary_with(&mut self, op: BinaryOp, flags: Flags, left: Value, right: Value) -> Value {
        self.inst(Op::Binary(op, flags), self.ty(left), &[left, right])
    }

    /// `left op bits`, for integers.
    pub fn binary_const(&mut self, op: BinaryOp, left: Value, bits: u64) -> Value {
        let right = self.int(self.ty(left), bits);
        self.binary(op, left, right)
    }

    /// Flips every bit of an integer or a bool.
    pub fn not(&mut self, value: Value) -> Value {
        self.binary_const(BinaryOp::Xor, value, u64::MAX)
    }

    pub fn compare(&mut self, op: CompareOp, left: Value, right: Value) -> Value {
        let ty = self.ty(left).with_scalar(Scalar::Bool);
        self.inst(Op::Compare(op), ty, &[left, right])
    }

    pub fn compare_const(&mut self, op: CompareOp, left: Value, bits: u64) -> Value {
        let right = self.int(self.ty(left), bits);
        self.compare(op, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.inst(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn convert(&mut self, op: ConvertOp, value: Value, to: Type) -> Value {
        self.inst(Op::Convert(op), to, &[value])
    }

    /// Truncates or extends each lane of an integer or a bool to the integer `to`.
    pub fn resize(&mut self, value: Value, to: Scalar, signed: bool) -> Value {
        let from = self.ty(value);
        let op = match from.scalar().bits().cmp(&to.bits()) {
            Ordering::Equal => return value,
            Ordering::Greater => ConvertOp::Trunc,
            Ordering::Less if signed => ConvertOp::SExt,
            Ordering::Less => ConvertOp::ZExt,
        };
        self.convert(op, value, from.with_scalar(to))
    }

    pub fn math(&mut self, op: MathOp, args: &[Value]) -> Value {
        let ty = match op {
            MathOp::Dot => self.ty(args[0]).lane(),
            MathOp::UnpackHalf => Type::F32,
            _ => self.ty(args[0]),
        };
        self.inst(Op::Math(op), ty, args)
    }

    pub fn combine(&mut self, combiner: Combiner, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        self.inst(combiner.operation(ty.scalar()).0, ty, &[left, right])
    }

    /// The value that changes nothing when it is combined with another.
    pub fn identity(&mut self, combiner: Combiner, ty: Type) -> Value {
        self.int(ty, combiner.operation(ty.scalar()).1)
    }

    /// A float sum or difference as one `fma`, if an operand is a product that `may_fuse` accepts.
    pub fn multiply_add(
        &mut self,
        op: BinaryOp,
        operands: [Value; 2],
        may_fuse: impl Fn(Value) -> bool,
    ) -> Option<Value> {
        let is_product =
            |&it: &Value| matches!(self.op(it), Op::Binary(BinaryOp::FMul, _)) && may_fuse(it);
        let is_sum = matches!(op, BinaryOp::FAdd | BinaryOp::FSub);
        let product = is_sum.then(|| operands.iter().position(is_product))??;
        let factors = self.args(operands[product]);
        let mut args = [factors[0], factors[1], operands[1 - product]];
        if op == BinaryOp::FSub {
            let subtracted = if product == 0 { 2 } else { 1 };
            args[subtracted] = self.math(MathOp::FNeg, &[args[subtracted]]);
        }
        Some(self.math(MathOp::Fma, &args))
    }

    /// The vector of these scalars, or the only one.
    pub fn vector(&mut self, lanes: &[Value]) -> Value {
        match lanes {
            [only] => *only,
            _ => self.inst(Op::Vector, self.ty(lanes[0]).with_lanes(lanes.len() as u8), lanes),
        }
    }

    pub fn splat(&mut self, scalar: Value, lanes: u8) -> Value {
        self.vector(&[scalar; 16][..lanes.into()])
    }

    /// One lane of a vector. A scalar is its own lane 0.
    pub fn extract(&mut self, vector: Value, lane: u8) -> Value {
        let ty = self.ty(vector);
        if ty.lanes() == 1 { vector } else { self.inst(Op::Extract(lane), ty.lane(), &[vector]) }
    }

    pub fn lanes(&mut self, vector: Value) -> Values {
        (0..self.ty(vector).lanes()).map(|lane| self.extract(vector, lane)).collect()
    }

    /// `choices[index]`, or the last choice if the index is out of range.
    pub fn choose(&mut self, index: Value, choices: &[Value]) -> Value {
        let (&last, others) = choices.split_last().expect("there is a choice");
        others.iter().enumerate().rfold(last, |rest, (position, &choice)| {
            let is_chosen = self.compare_const(CompareOp::Eq, index, position as u64);
            self.select(is_chosen, choice, rest)
        })
    }

    /// One bit of a row of 32-bit words, as 0 or 1.
    pub fn bit_at(&mut self, words: &[Value], position: Value) -> Value {
        let index = self.binary_const(BinaryOp::LShr, position, 5);
        let word = self.choose(index, words);
        let shift = self.binary_const(BinaryOp::And, position, 31);
        let shifted = self.binary(BinaryOp::LShr, word, shift);
        self.binary_const(BinaryOp::And, shifted, 1)
    }

    /// An integer that is ordered as the float is, even on a device that flushes subnormal
    /// numbers. Both zeros give zero.
    pub fn rank(&mut self, float: Value) -> Value {
        let scalar = self.ty(float).scalar();
        let ty = self.ty(float).with_scalar(Scalar::int(scalar.bytes()));
        let bits = self.convert(ConvertOp::Bitcast, float, ty);
        let is_negative = self.compare_const(CompareOp::SLt, bits, 0);
        let sign_bit = self.int(ty, 1 << (scalar.bits() - 1));
        let negated_magnitude = self.binary(BinaryOp::Sub, sign_bit, bits);
        self.select(is_negative, negated_magnitude, bits)
    }

    pub fn alloca(&mut self, size: u32, align: u32) -> Value {
        self.inst(Op::Alloca { size, align }, Type::Ptr(Space::Private), &[])
    }

    /// An allocation with room for one value of any type.
    pub fn scratch(&mut self) -> Value {
        self.alloca(Type::I64.with_lanes(16).bytes(0), 1)
    }

    /// `pointer + index * stride`, as in C, where it may not wrap. The index is signed.
    pub fn ptr_add(&mut self, pointer: Value, index: Value, stride: u32) -> Value {
        self.inst(Op::PtrAdd { stride, no_wrap: true }, self.ty(pointer), &[pointer, index])
    }

    pub fn ptr_offset(&mut self, pointer: Value, bytes: i64) -> Value {
        let index = self.int(self.size_type(), bytes as u64);
        self.ptr_add(pointer, index, 1)
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        self.inst(Op::Load(access), ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value, access: Access) {
        self.inst(Op::Store(access), Type::Void, &[pointer, value]);
    }

    /// Copies untyped bytes. Where the types are known, loads and stores give better code.
    pub fn copy(&mut self, to: Value, from: Value, size: u32, access: Access) {
        if size > EXPANDED_COPY_BYTES && self.ty(from) != Type::Ptr(Space::Argument) {
            self.inst(Op::Copy { size, access }, Type::Void, &[to, from]);
            return;
        }
        let unit = access.transfer_type(size);
        for offset in (0..size).step_by(unit.bytes(0) as usize) {
            let source = self.ptr_offset(from, offset.into());
            let value = self.load(unit, source, access.at(offset));
            let destination = self.ptr_offset(to, offset.into());
            self.store(destination, value, access.at(offset));
        }
    }

    pub fn zero(&mut self, pointer: Value, size: u32, access: Access) {
        if size > 0 {
            self.inst(Op::Zero { size, access }, Type::Void, &[pointer]);
        }
    }

    /// `operands` is the value, and for `CompareExchange` then the expected one.
    pub fn atomic(&mut self, op: AtomicOp, pointer: Value, operands: &[Value]) -> Value {
        self.atomic_of(self.ty(operands[0]), op, pointer, operands)
    }

    /// Also serves `Load`, which has no operand to give the type.
    pub fn atomic_of(
        &mut self,
        ty: Type,
        op: AtomicOp,
        pointer: Value,
        operands: &[Value],
    ) -> Value {
        let args: Values = std::iter::once(pointer).chain(operands.iter().copied()).collect();
        self.inst(Op::Atomic(op, AtomicScope::Device), ty, &args)
    }

    pub fn work_item(&mut self, fact: WorkItem) -> Value {
        self.inst(Op::WorkItem(fact), Type::I32.with_lanes(fact.lanes()), &[])
    }

    pub fn format_id(&mut self, format: &PrintfFormat) -> Value {
        let format = self.intern_format(format);
        self.inst(Op::FormatId(format), Type::I32, &[])
    }

    pub fn call(&mut self, callee: &Symbol, result: Type, args: &[Value]) -> Value {
        let callee = self.intern_symbol(callee);
        self.inst(Op::Call(callee), result, args)
    }
}
