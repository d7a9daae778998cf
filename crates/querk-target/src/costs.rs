//! What code costs on a kind of device, for the passes that trade size for speed.

use querk_ir::{BinaryOp, Function, MathOp, Op, Scalar, Space, Value};

/// Each figure counts machine instructions, as the driver expands the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Costs {
    /// Of integers of up to 32 bits, by a divisor that is not constant.
    pub division: usize,
    /// The same for 64 bits.
    pub long_division: usize,
    /// Of a load or a store of private memory, which is left only where an index varies.
    pub private_access: usize,
    /// The most that one iteration may cost in a loop that is unrolled unasked.
    pub unrolled_iteration: usize,
}

/// With the scaling that keeps the divisor in the driver's range.
const FLOAT_DIVISION: usize = 9;
/// Division and roots of `double` become calls of the library.
const ROUNDED_DOUBLE: usize = 120;
/// A product, a shift and a correction.
const CONSTANT_DIVISION: usize = 4;

impl Costs {
    /// GPUs have no integer divider. They keep a small array in registers, and select among all of
    /// those. These are the sizes that AMD's back end gives.
    pub const GPU: Costs =
        Costs { division: 20, long_division: 450, private_access: 16, unrolled_iteration: 32 };
    /// A CPU driver divides lane by lane. A loop's test costs it more than it does a GPU, since it
    /// keeps a mask of the lanes in memory.
    pub const CPU: Costs =
        Costs { division: 8, long_division: 16, private_access: 1, unrolled_iteration: 48 };

    /// Of one instruction, without what it holds or calls.
    pub fn of(&self, function: &Function, value: Value) -> usize {
        let (ty, args) = (function.ty(value), function.args(value));
        let each_lane = match function.op(value) {
            Op::Binary(BinaryOp::FDiv, _) | Op::Math(MathOp::Sqrt | MathOp::InverseSqrt)
                if ty.scalar() == Scalar::F64 =>
            {
                ROUNDED_DOUBLE
            }
            Op::Binary(op, _) if op.is_division() => match ty.scalar() {
                _ if function.is_constant(args[1]) => CONSTANT_DIVISION,
                Scalar::I64 => self.long_division,
                _ if op == BinaryOp::FDiv => FLOAT_DIVISION,
                _ => self.division,
            },
            Op::Binary(..) | Op::Math(_) | Op::Compare(_) | Op::Select | Op::Convert(_) => 1,
            Op::Load(_) | Op::Store(_) if function.ty(args[0]).space() == Some(Space::Private) => {
                self.private_access
            }
            // These only name values or registers.
            Op::Const(_) | Op::Undef | Op::Param | Op::Vector | Op::Extract(_) => return 0,
            _ => return 1,
        };
        each_lane * usize::from(ty.lanes().max(1))
    }
}
