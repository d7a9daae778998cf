//! The `llvm.*` functions that clang leaves in kernels.

use querk_ir::{Access, BinaryOp, CompareOp, Op, Scalar, Value, Values};
use smallvec::smallvec;

use super::FunctionReader;
use super::calls::CallArgument;
use crate::operand::LlvmFlags;
use crate::types::Ty;
use crate::{Contraction, Result};

/// Each intrinsic that is one of OpenCL's functions: its name there, how many operands that takes,
/// and whether integers are signed.
fn builtin_for(stem: &str) -> Option<(&str, usize, bool)> {
    Some(match stem {
        "fabs" | "sqrt" | "floor" | "ceil" | "trunc" | "rint" | "round" => (stem, 1, false),
        "sin" | "cos" | "tan" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" => {
            (stem, 1, false)
        }
        "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" => (stem, 1, false),
        "nearbyint" | "roundeven" => ("rint", 1, false),
        "atan2" | "pow" | "copysign" | "ldexp" => (stem, 2, true),
        "powi" => ("pown", 2, true),
        "minnum" | "minimumnum" => ("fmin", 2, false),
        "maxnum" | "maximumnum" => ("fmax", 2, false),
        "fma" => ("fma", 3, false),
        "abs" => ("abs", 1, true),
        "ctpop" => ("popcount", 1, false),
        "ctlz" => ("clz", 1, false),
        "cttz" => ("ctz", 1, false),
        "sadd.sat" | "uadd.sat" => ("add_sat", 2, stem.starts_with('s')),
        "ssub.sat" | "usub.sat" => ("sub_sat", 2, stem.starts_with('s')),
        "smin" | "smax" | "umin" | "umax" => (&stem[1..], 2, stem.starts_with('s')),
        _ => return None,
    })
}

/// The name without the types that follow it, such as `.v4f32` or `.p1`.
fn stem(name: &str) -> &str {
    let is_type = |part: &str| {
        part.starts_with(['i', 'f', 'v', 'p'])
            && part[1..].starts_with(|c: char| c.is_ascii_digit())
    };
    let length: usize =
        name.split('.').take_while(|part| !is_type(part)).map(|part| part.len() + 1).sum();
    &name[..length.saturating_sub(1)]
}

impl FunctionReader<'_, '_> {
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        flags: LlvmFlags,
        args: &[CallArgument],
        result: &Ty,
    ) -> Result<Values> {
        let stem = stem(name);
        let operands: Vec<&[Value]> = args.iter().map(|arg| &*arg.leaves).collect();
        let are_alike = |count: usize| {
            args.len() >= count && args[..count].iter().all(|arg| arg.ty == args[0].ty)
        };
        let is_uniform = |count: usize| are_alike(count) && args[0].ty == *result;
        match (stem, operands.as_slice()) {
            ("trap" | "debugtrap", []) => Ok(Values::new()),
            ("expect" | "expect.with.probability" | "canonicalize" | "ssa.copy", [first, ..])
                if is_uniform(1) =>
            {
                Ok((*first).into())
            }
            ("memcpy" | "memcpy.inline" | "memmove" | "memset", &[&[to], &[from], &[size], _]) => {
                let align = |at: usize| args[at].attributes.align.unwrap_or(1);
                let align = if stem == "memset" { align(0) } else { align(0).min(align(1)) };
                let from = if stem == "memset" { from } else { self.for_reading(from) };
                self.transfer(stem, [to, from, size], Access::aligned(align))
                    .map(|()| Values::new())
            }
            ("fmuladd", &[left, right, addend]) if is_uniform(3) => {
                let may_contract =
                    flags.may_contract || self.contraction != Contraction::WhereMarked;
                let flags = LlvmFlags { may_contract, ..flags };
                let product = self.binary("fmul", flags, result, left, right)?;
                self.binary("fadd", flags, result, &product, addend)
            }
            ("lround" | "llround" | "lrint" | "llrint", &[value]) => {
                let whole =
                    self.by_name(stem.trim_start_matches('l'), false, &args[0].ty, &[value])?;
                self.cast("fptosi", &args[0].ty, &whole, result)
            }
            ("sincos", &[value]) => {
                let [sine, cosine] =
                    ["sin", "cos"].map(|it| self.by_name(it, false, &args[0].ty, &[value]));
                Ok([sine?, cosine?].concat().into())
            }
            // These only ask what LLVM's optimiser knows, and "nothing" is always a true answer.
            ("is.constant", [_]) if *result == Ty::Int(1) => Ok(smallvec![self.b.bool(false)]),
            ("objectsize", &[_, &[wants_least], ..]) if let [leaf] = *self.leaves(result)? => {
                let unknown = if self.b.constant(wants_least) == Some(0) { u64::MAX } else { 0 };
                Ok(smallvec![self.b.int(leaf.ty, unknown & leaf.ty.scalar().mask())])
            }
            ("fshl" | "fshr", &[&[high], &[low], &[amount]])
                if is_uniform(3) && self.is_plain_integer(result) =>
            {
                Ok(smallvec![self.funnel_shift(stem == "fshl", high, low, amount)])
            }
            ("bswap" | "bitreverse", &[&[value]])
                if is_uniform(1) && self.is_plain_integer(result) =>
            {
                Ok(smallvec![self.reversed(value, if stem == "bswap" { 8 } else { 1 })])
            }
            ("scmp" | "ucmp", &[left, right]) if are_alike(2) => {
                let mut side = |relation: &str| {
                    let holds = self.compare(
                        &format!("{}{relation}", &stem[..1]),
                        false,
                        &args[0].ty,
                        left,
                        right,
                    )?;
                    self.cast("zext", &args[0].ty.with_lane(Ty::Int(1)), &holds, result)
                };
                let (above, below) = (side("gt")?, side("lt")?);
                self.binary("sub", LlvmFlags::default(), result, &above, &below)
            }
            ("is.fpclass", &[&[value], &[classes]])
                if self.b.ty(value).is_float()
                    && let Some(classes) = self.b.constant(classes) =>
            {
                Ok(smallvec![self.is_in_classes(value, classes)])
            }
            (_, &[left, right])
                if are_alike(2)
                    && let Some(op) = stem.strip_suffix(".with.overflow") =>
            {
                self.with_overflow(op, &args[0].ty, left, right)
            }
            (_, [.., _]) if let Some(op) = stem.strip_prefix("vector.reduce.") => {
                self.reduce(op, &operands, result)
            }
            ("smin" | "smax" | "umin" | "umax", &[left, right])
                if is_uniform(2) && !self.is_plain_integer(result) =>
            {
                let predicate =
                    format!("{}{}", &stem[..1], if stem.ends_with("min") { "lt" } else { "gt" });
                let holds = self.compare(&predicate, false, result, left, right)?;
                let holds = self.lanes(&holds);
                let choices = holds.iter().cycle().zip(left.iter().zip(right));
                choices
                    .map(|(&holds, (&left, &right))| {
                        self.checked(Op::Select, self.b.ty(left), &[holds, left, right])
                    })
                    .collect()
            }
            ("abs" | "ctpop" | "ctlz" | "cttz", &[value, ..])
                if let Ty::Int(bits @ ..64) = *result
                    && is_uniform(1)
                    && !self.is_plain_integer(result) =>
            {
                self.in_wider_integer(stem, bits, value)
            }
            _ if let Some((name, count, is_signed)) =
                builtin_for(stem).filter(|it| it.1 <= args.len()) =>
            {
                self.by_name(name, is_signed, result, &operands[..count])
            }
            _ => Err(self.at.unsupported(format_args!("`llvm.{name}`"))),
        }
    }

    fn is_plain_integer(&self, ty: &Ty) -> bool {
        self.leaves(ty)
            .is_ok_and(|leaves| matches!(*leaves, [only] if only.ty.is_int() && !only.is_padded()))
    }

    /// For a width that OpenCL has no function for, as when clang counts four bools in an `i4`.
    fn in_wider_integer(&mut self, stem: &str, bits: u32, value: &[Value]) -> Result<Values> {
        let (name, _, is_signed) = builtin_for(stem).expect("the caller has matched the name");
        let wide_bits = bits.next_multiple_of(32);
        let (own, wide) = (Ty::Int(bits), Ty::Int(wide_bits));
        let mut widened = self.cast(if is_signed { "sext" } else { "zext" }, &own, value, &wide)?;
        if stem == "cttz" {
            widened[0] = self.b.binary_const(BinaryOp::Or, widened[0], 1 << bits);
        }
        let mut result = self.by_name(name, is_signed, &wide, &[&widened])?;
        if stem == "ctlz" {
            result[0] = self.b.binary_const(BinaryOp::Sub, result[0], (wide_bits - bits).into());
        }
        self.cast("trunc", &wide, &result, &own)
    }

    /// No shift is by the whole width, since the far operand goes in two steps.
    fn funnel_shift(&mut self, is_left: bool, high: Value, low: Value, amount: Value) -> Value {
        let (last_bit, b) = (u64::from(self.b.ty(high).scalar().bits() - 1), &mut self.b);
        let ((near, forward), (far, back)) = match is_left {
            true => ((high, BinaryOp::Shl), (low, BinaryOp::LShr)),
            false => ((low, BinaryOp::LShr), (high, BinaryOp::Shl)),
        };
        let amount = b.binary_const(BinaryOp::And, amount, last_bit);
        let crossing = match b.constant(amount) {
            Some(0) => return near,
            Some(known) => b.binary_const(back, far, last_bit + 1 - known),
            None => {
                let (stepped, rest) =
                    (b.binary_const(back, far, 1), b.binary_const(BinaryOp::Xor, amount, last_bit));
                b.binary(back, stepped, rest)
            }
        };
        let staying = b.binary(forward, near, amount);
        b.binary(BinaryOp::Or, staying, crossing)
    }

    /// Reverses the order of the pieces of `unit` bits, by swapping ever smaller halves.
    pub(super) fn reversed(&mut self, mut value: Value, unit: u32) -> Value {
        let mut half = self.b.ty(value).scalar().bits() / 2;
        while half >= unit {
            let low_halves = u64::MAX / ((1 << half) + 1);
            let lowered = self.b.binary_const(BinaryOp::LShr, value, half.into());
            let [down, up] =
                [lowered, value].map(|it| self.b.binary_const(BinaryOp::And, it, low_halves));
            let raised = self.b.binary_const(BinaryOp::Shl, up, half.into());
            value = self.b.binary(BinaryOp::Or, raised, down);
            half /= 2;
        }
        value
    }

    /// The flags go from a signalling and a quiet NaN, through -infinity, to +infinity.
    fn is_in_classes(&mut self, value: Value, classes: u64) -> Value {
        let (ty, b) = (self.b.ty(value), &mut self.b);
        let (scalar, sign) = (ty.scalar(), 1 << (ty.scalar().bits() - 1));
        let infinity = scalar.float_bits(f64::INFINITY);
        let smallest_normal = 1 << infinity.trailing_zeros();
        let (quiet, last) = (infinity + smallest_normal / 2, sign - 1);
        let positive = [
            (0, 0),
            (1, smallest_normal - 1),
            (smallest_normal, infinity - 1),
            (infinity, infinity),
        ];
        let nans = [(0, (infinity + 1, quiet - 1)), (1, (quiet, last))];
        let nans = nans.into_iter().flat_map(|(flag, (low, high))| {
            [(flag, (low, high)), (flag, (low | sign, high | sign))]
        });
        let numbers = (0..).zip(positive).flat_map(|(rank, (low, high))| {
            [(6 + rank, (low, high)), (5 - rank, (low | sign, high | sign))]
        });
        let bits = b.reinterpret(value, ty.with_scalar(Scalar::int(scalar.bytes())));
        let mut holds = b.int(ty.with_scalar(Scalar::Bool), 0);
        for (_, (low, high)) in
            nans.chain(numbers).filter(|&(flag, _): &(u32, _)| classes >> flag & 1 != 0)
        {
            let above = b.binary_const(BinaryOp::Sub, bits, low);
            let is_within = b.compare_const(CompareOp::ULe, above, high - low);
            holds = b.binary(BinaryOp::Or, holds, is_within);
        }
        holds
    }

    /// The result, and whether it differs from the one computed in twice the width.
    fn with_overflow(
        &mut self,
        op: &str,
        ty: &Ty,
        left: &[Value],
        right: &[Value],
    ) -> Result<Values> {
        let (&Ty::Int(bits @ ..=64), Some((sign, name @ ("add" | "sub" | "mul")))) =
            (ty, op.split_at_checked(1))
        else {
            return Err(self.at.unsupported("this test for overflow"));
        };
        let (wide, extension) = (Ty::Int(2 * bits), if sign == "s" { "sext" } else { "zext" });
        let mut result = self.binary(name, LlvmFlags::default(), ty, left, right)?;
        let [left, right, wrapped] =
            [left, right, &*result].map(|narrow| self.cast(extension, ty, narrow, &wide));
        let exact = self.binary(name, LlvmFlags::default(), &wide, &left?, &right?)?;
        result.extend(self.compare("ne", false, &wide, &exact, &wrapped?)?);
        Ok(result)
    }

    /// A float reduction has a first value before its vector.
    fn reduce(&mut self, op: &str, operands: &[&[Value]], result: &Ty) -> Result<Values> {
        let (lanes, leaves) = (self.lanes(&operands.concat()), self.leaves(result)?);
        let (Some((&first, rest)), [leaf]) = (lanes.split_first(), &*leaves) else {
            return Err(self.wrong_types());
        };
        if lanes.iter().any(|&lane| self.b.ty(lane) != leaf.ty) {
            return Err(self.wrong_types());
        }
        rest.iter().try_fold(smallvec![first], |sum: Values, &lane| match op {
            "add" | "mul" | "and" | "or" | "xor" | "fadd" | "fmul" => {
                self.binary(op, LlvmFlags::default(), result, &sum, &[lane])
            }
            "fmin" | "fmax" => self.by_name(op, false, result, &[&sum, &[lane]]),
            _ => self.by_name(
                op.get(1..).unwrap_or_default(),
                op.starts_with('s'),
                result,
                &[&sum, &[lane]],
            ),
        })
    }
}
