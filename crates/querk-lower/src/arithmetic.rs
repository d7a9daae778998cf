//! Shorthands for the instruction sequences that expressions and built-ins share.

use querk_ir::{BinaryOp, Builder, CompareOp, ConvertOp, MathOp, Scalar, Type, Value, Values};

/// The least power of two that a `half` cannot hold.
const HALF_END: f64 = 65536.0;

macro_rules! shorthands {
    ($($method:ident($kind:ident) { $($name:ident: $op:ident,)* })*) => {
        $($(fn $name(&mut self, left: Value, right: Value) -> Value {
            self.builder().$method($kind::$op, left, right)
        })*)*
    };
}

/// Every operation works lane by lane.
pub(crate) trait Arithmetic {
    fn builder(&mut self) -> &mut Builder;

    shorthands! {
        binary(BinaryOp) {
            add: Add, sub: Sub, mul: Mul, and: And, or: Or, xor: Xor,
            fadd: FAdd, fsub: FSub, fmul: FMul, fdiv: FDiv,
        }
        compare(CompareOp) { feq: FEq, fne: FNe, flt: FLt, fle: FLe, }
    }

    fn less(&mut self, left: Value, right: Value, signed: bool) -> Value {
        self.builder().compare(if signed { CompareOp::SLt } else { CompareOp::ULt }, left, right)
    }

    fn minimum(&mut self, left: Value, right: Value, signed: bool) -> Value {
        self.builder().math(if signed { MathOp::SMin } else { MathOp::UMin }, &[left, right])
    }

    fn maximum(&mut self, left: Value, right: Value, signed: bool) -> Value {
        self.builder().math(if signed { MathOp::SMax } else { MathOp::UMax }, &[left, right])
    }

    /// The integer constant of the type of `model`.
    fn int_like(&mut self, model: Value, bits: u64) -> Value {
        let b = self.builder();
        b.int(b.ty(model), bits)
    }

    fn float_like(&mut self, model: Value, value: f64) -> Value {
        let b = self.builder();
        b.float(b.ty(model), value)
    }

    fn scale(&mut self, value: Value, factor: f64) -> Value {
        let factor = self.float_like(value, factor);
        self.fmul(value, factor)
    }

    fn fabs(&mut self, value: Value) -> Value {
        self.builder().math(MathOp::FAbs, &[value])
    }

    fn is_nan(&mut self, value: Value) -> Value {
        self.fne(value, value)
    }

    fn is_infinite(&mut self, value: Value) -> Value {
        let (magnitude, infinity) = (self.fabs(value), self.float_like(value, f64::INFINITY));
        self.feq(magnitude, infinity)
    }

    /// Whether a number or a pointer is true, as a condition in C.
    fn is_nonzero(&mut self, value: Value) -> Value {
        let b = self.builder();
        let op = if b.ty(value).is_float() { CompareOp::FNe } else { CompareOp::Ne };
        b.compare_const(op, value, 0)
    }

    /// Whether the top bit of an integer or a float is set.
    fn has_sign(&mut self, value: Value) -> Value {
        let bits = self.bits_of(value);
        self.builder().compare_const(CompareOp::SLt, bits, 0)
    }

    /// A number as an integer of the same width.
    fn bits_of(&mut self, value: Value) -> Value {
        let b = self.builder();
        let ty = b.ty(value);
        b.convert(ConvertOp::Bitcast, value, ty.with_scalar(Scalar::int(ty.scalar().bytes())))
    }

    /// `bits` as a number of the type of `model`.
    fn cast_like(&mut self, model: Value, bits: Value) -> Value {
        let b = self.builder();
        b.convert(ConvertOp::Bitcast, bits, b.ty(model))
    }

    fn copysign(&mut self, magnitude: Value, sign: Value) -> Value {
        let (low, high) = (self.bits_of(magnitude), self.bits_of(sign));
        let b = self.builder();
        let low_bits = b.ty(low).scalar().mask() >> 1;
        let low = b.binary_const(BinaryOp::And, low, low_bits);
        let high = b.binary_const(BinaryOp::And, high, !low_bits);
        let bits = b.or(low, high);
        b.cast_like(magnitude, bits)
    }

    fn float_resize(&mut self, value: Value, to: Scalar) -> Value {
        let b = self.builder();
        let narrows_to_half = to == Scalar::F16 && b.ty(value).scalar() != to;
        let value = if narrows_to_half { nearest_half(b, value) } else { value };
        b.convert(ConvertOp::FloatResize, value, b.ty(value).with_scalar(to))
    }

    /// A conversion as in C, between numbers with equally many lanes.
    fn convert_number(&mut self, value: Value, from_signed: bool, to: Type, signed: bool) -> Value {
        let b = self.builder();
        let from = b.ty(value);
        let op = match (from.is_float(), to.is_float()) {
            _ if from == to => return value,
            _ if to.is_bool() => return b.is_nonzero(value),
            (false, false) => return b.resize(value, to.scalar(), from_signed),
            (false, true) if from.is_bool() => {
                let (one, zero) = (b.float(to, 1.0), b.float(to, 0.0));
                return b.select(value, one, zero);
            }
            (false, true) if to.scalar() == Scalar::F16 && from.scalar() != Scalar::I8 => {
                let wide = b.convert_number(value, from_signed, to.with_scalar(Scalar::F32), true);
                return b.float_resize(wide, Scalar::F16);
            }
            (false, true) if from_signed => ConvertOp::SignedToFloat,
            (false, true) => ConvertOp::UnsignedToFloat,
            (true, false) if signed => ConvertOp::FloatToSigned,
            (true, false) => ConvertOp::FloatToUnsigned,
            (true, true) => return b.float_resize(value, to.scalar()),
        };
        b.convert(op, value, to)
    }

    fn swizzle(&mut self, vector: Value, lanes: impl Iterator<Item = u8>) -> Value {
        let b = self.builder();
        let lanes: Values = lanes.map(|lane| b.extract(vector, lane)).collect();
        b.vector(&lanes)
    }

    /// The first `count` lanes, with zeros for those that `vector` lacks.
    fn with_lanes(&mut self, vector: Value, count: u8) -> Value {
        let b = self.builder();
        if b.ty(vector).lanes() == count {
            return vector;
        }
        let mut lanes = b.lanes(vector);
        lanes.resize(count.into(), b.int_like(lanes[0], 0));
        b.vector(&lanes)
    }

    /// Applies a scalar operation to each lane of the operands.
    fn map_lanes(
        &mut self,
        operands: &[Value],
        mut operation: impl FnMut(&mut Builder, &[Value]) -> Value,
    ) -> Value {
        let b = self.builder();
        let results: Values = (0..b.ty(operands[0]).lanes())
            .map(|lane| {
                let scalars: Values = operands.iter().map(|&it| b.extract(it, lane)).collect();
                operation(b, &scalars)
            })
            .collect();
        b.vector(&results)
    }

    /// Combines the lanes of a vector, from the first to the last.
    fn reduce(&mut self, op: BinaryOp, vector: Value) -> Value {
        let b = self.builder();
        let lanes = b.lanes(vector);
        lanes[1..].iter().fold(lanes[0], |so_far, &lane| b.binary(op, so_far, lane))
    }
}

impl Arithmetic for Builder {
    fn builder(&mut self) -> &mut Builder {
        self
    }
}

/// Rounds a wider float to the nearest `half`, and keeps its type. A driver's own conversion may
/// truncate or round twice, and Mesa drops it if the result is widened again.
fn nearest_half(b: &mut Builder, value: Value) -> Value {
    if b.constant(value).is_some() {
        return value;
    }
    let (wide, bits) = (b.ty(value).scalar(), b.bits_of(value));
    let [least, end] = [least_normal(Scalar::F16), HALF_END].map(|it| wide.float_bits(it));
    let [least, end] = [least, end].map(|limit| b.int_like(bits, limit));
    let power = b.binary_const(BinaryOp::And, bits, wide.float_bits(f64::INFINITY));
    let power = b.maximum(power, least, false);
    let power = b.minimum(power, end, false);
    let power = b.cast_like(value, power);
    // Adding this pushes out the digits that a `half` lacks.
    let extra_digits = precision_bits(wide) - precision_bits(Scalar::F16);
    let shifter = b.scale(power, 1.5 * 2f64.powi(extra_digits as i32));
    let raised = b.fadd(value, shifter);
    let rounded = b.fsub(raised, shifter);
    // This overflows exactly where a `half` would.
    let headroom = 4.0 / HALF_END / least_normal(wide);
    let stretched = b.scale(rounded, headroom);
    let rounded = b.scale(stretched, 1.0 / headroom);
    b.copysign(rounded, value)
}

/// The least and the greatest value of an integer type.
pub(crate) fn integer_range(scalar: Scalar, signed: bool) -> (i128, i128) {
    let least = if signed { -(1 << (scalar.bits() - 1)) } else { 0 };
    (least, least + i128::from(scalar.mask()))
}

/// The bits of a float's significand, the hidden one included.
pub(crate) fn precision_bits(float: Scalar) -> u32 {
    float.float_bits(f64::INFINITY).trailing_zeros() + 1
}

pub(crate) fn least_normal(float: Scalar) -> f64 {
    float.float_value(1 << (precision_bits(float) - 1))
}
