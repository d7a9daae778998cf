//! Algebraic rewrites. Each gives an existing value or strictly simpler code, so they terminate,
//! and none changes a float result.

use crate::{
    BinaryOp, Builder, CompareOp, ConvertOp, Flags, MathOp, Op, Scalar, Space, Type, Value, Values,
};

impl Builder {
    pub(super) fn simplify(&mut self, op: &Op, ty: Type, args: &[Value]) -> Option<Value> {
        match *op {
            Op::Binary(op, flags) => self.simplify_binary(op, flags, args[0], args[1]),
            Op::Compare(op) => self.simplify_compare(op, ty, args[0], args[1]),
            Op::Select => self.simplify_select(args[0], args[1], args[2]),
            Op::Convert(op) => self.simplify_convert(op, args[0], ty),
            Op::Vector => self.simplify_vector(ty, args),
            Op::Extract(lane) => match self.op(args[0]) {
                Op::Vector => Some(self.args(args[0])[usize::from(lane)]),
                same @ (Op::Const(_) | Op::Undef) => Some(self.inst(same, ty, &[])),
                _ => None,
            },
            Op::PtrAdd { stride, no_wrap } => {
                self.simplify_ptr_add(args[0], args[1], stride, no_wrap)
            }
            Op::IsIn(space) if self.op(args[0]) == Op::Convert(ConvertOp::SpaceCast) => {
                let home = self.ty(self.args(args[0])[0]);
                Some(self.bool(home == Type::Ptr(space)))
            }
            Op::Aggregate { .. } | Op::Member(_) | Op::Replace(_) | Op::Chain => {
                self.simplify_aggregate(*op, ty, args)
            }
            Op::Math(MathOp::FNeg) if self.op(args[0]) == *op => Some(self.args(args[0])[0]),
            _ => None,
        }
    }

    fn simplify_binary(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        let ty = self.ty(left);
        match (self.constant(left), self.constant(right)) {
            (Some(_), None) if op.is_commutative() => {
                Some(self.binary_with(op, flags, right, left))
            }
            (Some(0), None) if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => {
                Some(left)
            }
            (None, Some(bits)) if op.is_float() => {
                let is_one = ty.scalar().float_value(bits) == 1.0;
                (is_one && matches!(op, BinaryOp::FMul | BinaryOp::FDiv)).then_some(left)
            }
            (None, Some(bits)) => self
                .apply_identity(op, flags, left, right, bits)
                .or_else(|| self.merge_constants(op, left, right)),
            _ if left == right => match op {
                BinaryOp::And | BinaryOp::Or => Some(left),
                BinaryOp::Sub | BinaryOp::Xor => Some(self.int(ty, 0)),
                _ => None,
            },
            _ if matches!(op, BinaryOp::And | BinaryOp::Or) => self.combine_bools(op, left, right),
            _ => None,
        }
    }

    /// C widens the operands of `(a < b) & (c < d)` to `int`, and they are better left as bools.
    fn combine_bools(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let widened_bool = |value| match self.op(value) {
            Op::Convert(ConvertOp::ZExt) => {
                Some(self.args(value)[0]).filter(|&narrow| self.ty(narrow).is_bool())
            }
            _ => None,
        };
        let (first, second) = (widened_bool(left)?, widened_bool(right)?);
        let combined = self.binary(op, first, second);
        Some(self.convert(ConvertOp::ZExt, combined, self.ty(left)))
    }

    /// `left op right`, where `right` is the integer or bool constant `bits`.
    fn apply_identity(
        &mut self,
        op: BinaryOp,
        flags: Flags,
        left: Value,
        right: Value,
        bits: u64,
    ) -> Option<Value> {
        use BinaryOp::*;
        let ty = self.ty(left);
        let all_ones = ty.scalar().mask();
        match (op, bits) {
            (Xor, 1) if ty.is_bool() => self.invert_comparison(left),
            (Add | Sub | Or | Xor | Shl | LShr | AShr, 0) | (Mul | UDiv | SDiv, 1) => Some(left),
            (Mul | And, 0) => Some(right),
            (And, _) if self.possible_bits(left) & !bits == 0 => Some(left),
            (Or, _) if bits == all_ones => Some(right),
            (URem | SRem | SMod, 1) => Some(self.int(ty, 0)),
            (UDiv, _) if bits.is_power_of_two() => {
                Some(self.binary_const(LShr, left, bits.ilog2().into()))
            }
            (URem, _) if bits.is_power_of_two() => Some(self.binary_const(And, left, bits - 1)),
            (Sub, _) => {
                let negated = self.int(ty, bits.wrapping_neg());
                let flags = if negated == right { Flags::default() } else { flags };
                Some(self.binary_with(Add, flags, left, negated))
            }
            _ => None,
        }
    }

    /// The bits that may be set in an integer, as far as its own instruction shows.
    fn possible_bits(&self, value: Value) -> u64 {
        let all = self.ty(value).scalar().mask();
        let args = self.args(value);
        match self.op(value) {
            Op::Convert(ConvertOp::ZExt) => self.ty(args[0]).scalar().mask(),
            Op::Binary(BinaryOp::And, _) => self.constant(args[1]).unwrap_or(all),
            Op::Binary(BinaryOp::LShr, _) => {
                self.constant(args[1]).map_or(all, |by| all >> (by % 64))
            }
            _ => all,
        }
    }

    /// `(x op a) op b` is `x op (a op b)` for the associative operations.
    fn merge_constants(&mut self, op: BinaryOp, left: Value, outer: Value) -> Option<Value> {
        let is_same = matches!(self.op(left), Op::Binary(inner_op, _) if inner_op == op);
        if !is_same || !op.is_commutative() {
            return None;
        }
        let &[base, inner] = self.args(left) else { return None };
        self.constant(inner)?;
        let merged = self.binary(op, inner, outer);
        Some(self.binary(op, base, merged))
    }

    fn invert_comparison(&mut self, value: Value) -> Option<Value> {
        let (Op::Compare(op), &[left, right]) = (self.op(value), self.args(value)) else {
            return self.merge_negations(value);
        };
        let (op, left, right) = match op {
            CompareOp::Eq => (CompareOp::Ne, left, right),
            CompareOp::Ne => (CompareOp::Eq, left, right),
            CompareOp::FEq => (CompareOp::FNe, left, right),
            CompareOp::FNe => (CompareOp::FEq, left, right),
            CompareOp::ULt => (CompareOp::ULe, right, left),
            CompareOp::ULe => (CompareOp::ULt, right, left),
            CompareOp::SLt => (CompareOp::SLe, right, left),
            CompareOp::SLe => (CompareOp::SLt, right, left),
            CompareOp::FLt | CompareOp::FLe => return None,
        };
        Some(self.compare(op, left, right))
    }

    fn merge_negations(&self, value: Value) -> Option<Value> {
        let is_negation = matches!(self.op(value), Op::Binary(BinaryOp::Xor, _))
            && self.constant(self.args(value)[1]) == Some(1);
        is_negation.then(|| self.args(value)[0])
    }

    fn simplify_compare(
        &mut self,
        op: CompareOp,
        ty: Type,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        if left == right && !op.is_float() {
            let holds = matches!(op, CompareOp::Eq | CompareOp::ULe | CompareOp::SLe);
            return Some(self.int(ty, holds.into()));
        }
        let is_equality = matches!(op, CompareOp::Eq | CompareOp::Ne);
        if is_equality && self.constant(left).is_some() && self.constant(right).is_none() {
            return Some(self.compare(op, right, left));
        }
        if let Some(narrow) = self.narrow_comparison(op, left, right) {
            return Some(narrow);
        }
        let limit = self.constant(right)?;
        if self.ty(left).is_int() && self.possible_bits(left) < limit {
            match op {
                CompareOp::ULt | CompareOp::ULe | CompareOp::Ne => return Some(self.int(ty, 1)),
                CompareOp::Eq => return Some(self.int(ty, 0)),
                _ => {}
            }
        }
        if limit != 0 {
            return None;
        }
        let operand = self.args(left).first().copied();
        match self.op(left) {
            _ if is_equality && self.ty(left).is_bool() => {
                Some(if op == CompareOp::Ne { left } else { self.not(left) })
            }
            Op::Convert(ConvertOp::ZExt | ConvertOp::SExt) if is_equality => {
                Some(self.compare_const(op, operand?, 0))
            }
            Op::Binary(BinaryOp::SRem, _)
                if is_equality
                    && let Some(divisor) = self.constant(self.args(left)[1])
                    && divisor.is_power_of_two() =>
            {
                let low_bits = self.binary_const(BinaryOp::And, operand?, divisor - 1);
                Some(self.compare_const(op, low_bits, 0))
            }
            // How OpenCL tests the lanes of a vector comparison.
            Op::Convert(ConvertOp::SExt) if op == CompareOp::SLt && self.ty(operand?).is_bool() => {
                operand
            }
            Op::Alloca { .. } | Op::Global(_) if is_equality && self.ty(left).is_handle() => {
                Some(self.int(ty, (op == CompareOp::Ne).into()))
            }
            _ => None,
        }
    }

    /// Compares 64-bit integers in 32 bits if both fit. GPUs have to emulate the wide comparison, and
    /// Mesa 22 gets that of a sign extension and a constant wrong.
    fn narrow_comparison(&mut self, op: CompareOp, left: Value, right: Value) -> Option<Value> {
        if self.ty(left).lane() != Type::I64 {
            return None;
        }
        let fits = |value: Value, extension: ConvertOp| match self.op(value) {
            Op::Const(bits) if extension == ConvertOp::SExt => i32::try_from(bits as i64).is_ok(),
            Op::Const(bits) => u32::try_from(bits).is_ok(),
            op => op == Op::Convert(extension),
        };
        let op = match op {
            _ if fits(left, ConvertOp::SExt) && fits(right, ConvertOp::SExt) => op,
            _ if !fits(left, ConvertOp::ZExt) || !fits(right, ConvertOp::ZExt) => return None,
            CompareOp::SLt => CompareOp::ULt,
            CompareOp::SLe => CompareOp::ULe,
            _ => op,
        };
        let [left, right] = [left, right].map(|wide| self.resize(wide, Scalar::I32, false));
        Some(self.compare(op, left, right))
    }

    fn simplify_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if let Some(bits) = self.constant(condition) {
            return Some(if bits != 0 { yes } else { no });
        }
        if yes == no || self.op(no) == Op::Undef {
            return Some(yes);
        }
        if self.op(yes) == Op::Undef {
            return Some(no);
        }
        if let Some(opposite) = self.merge_negations(condition) {
            return Some(self.select(opposite, no, yes));
        }
        if self.ty(yes) != self.ty(condition) {
            return None;
        }
        match (self.constant(yes), self.constant(no)) {
            (_, Some(0)) => Some(self.binary(BinaryOp::And, condition, yes)),
            (Some(1), _) => Some(self.binary(BinaryOp::Or, condition, no)),
            (Some(0), Some(1)) => Some(self.not(condition)),
            _ => None,
        }
    }

    fn simplify_convert(&mut self, op: ConvertOp, value: Value, to: Type) -> Option<Value> {
        use ConvertOp::*;
        if self.ty(value) == to {
            return Some(value);
        }
        let inner = match self.op(value) {
            Op::Convert(inner) => inner,
            Op::Undef if op == Bitcast => return Some(self.undef(to)),
            Op::Const(0) if matches!(op, PtrToInt | IntToPtr | SpaceCast) => {
                return Some(self.int(to, 0));
            }
            _ => return None,
        };
        let original = self.args(value)[0];
        match (inner, op) {
            (Bitcast, Bitcast) | (Trunc, Trunc) | (SExt, SExt) | (ZExt, ZExt | SExt) => {
                Some(self.convert(inner, original, to))
            }
            (ZExt | SExt, Trunc) => Some(self.resize(original, to.scalar(), inner == SExt)),
            // clang makes a HIP kernel's pointers generic in this way.
            (PtrToInt, IntToPtr)
                if (self.ty(original), to)
                    == (Type::Ptr(Space::Global), Type::Ptr(Space::Generic)) =>
            {
                Some(self.convert(SpaceCast, original, to))
            }
            (PtrToInt, IntToPtr) | (IntToPtr, PtrToInt) | (SpaceCast, SpaceCast) => {
                (self.ty(original) == to).then_some(original)
            }
            // Widening a float is exact, so narrowing it again gives the original.
            (FloatResize, FloatResize) => {
                let widened = self.ty(original).scalar().bytes() < self.ty(value).scalar().bytes();
                widened.then(|| self.convert(FloatResize, original, to))
            }
            _ => None,
        }
    }

    fn simplify_vector(&mut self, ty: Type, lanes: &[Value]) -> Option<Value> {
        match self.op(lanes[0]) {
            same @ (Op::Const(_) | Op::Undef) if lanes.iter().all(|&lane| lane == lanes[0]) => {
                Some(self.inst(same, ty, &[]))
            }
            Op::Extract(0) => {
                let whole = self.args(lanes[0])[0];
                let in_place = |(at, &lane): (usize, &Value)| {
                    self.op(lane) == Op::Extract(at as u8) && self.args(lane)[0] == whole
                };
                (self.ty(whole) == ty && lanes.iter().enumerate().all(in_place)).then_some(whole)
            }
            _ => None,
        }
    }

    /// Constant offsets are kept in bytes, and merged.
    fn simplify_ptr_add(
        &mut self,
        pointer: Value,
        index: Value,
        stride: u32,
        no_wrap: bool,
    ) -> Option<Value> {
        let offset = match stride {
            0 => 0,
            _ => self.signed_constant(index)?.wrapping_mul(stride.into()),
        };
        if offset == 0 {
            return Some(pointer);
        }
        let args = Values::from(self.args(pointer));
        let (base, offset) = match self.op(pointer) {
            Op::PtrAdd { stride: 1, .. } if let Some(earlier) = self.signed_constant(args[1]) => {
                (args[0], offset.wrapping_add(earlier))
            }
            _ if stride == 1 && self.ty(index) == self.size_type() => return None,
            _ => (pointer, offset),
        };
        let offset = self.int(self.size_type(), offset as u64);
        Some(self.inst(Op::PtrAdd { stride: 1, no_wrap }, self.ty(pointer), &[base, offset]))
    }
}
