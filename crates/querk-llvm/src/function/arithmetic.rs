//! Arithmetic, comparisons and casts, leaf by leaf.

use querk_ir::{BinaryOp, CompareOp, ConvertOp, Op, Scalar, Type, Value, Values};
use smallvec::smallvec;

use super::FunctionReader;
use crate::Result;
use crate::operand::LlvmFlags;
use crate::types::{Leaf, Ty};

impl FunctionReader<'_, '_> {
    pub(super) fn binary(
        &mut self,
        name: &str,
        flags: LlvmFlags,
        ty: &Ty,
        left: &[Value],
        right: &[Value],
    ) -> Result<Values> {
        let leaves = self.leaves(ty)?;
        if name == "frem" {
            return self.by_name("fmod", false, ty, &[left, right]);
        }
        let op = BinaryOp::from_name(name).expect("LLVM's names are the IR's");
        if let Ty::Int(65..) = ty {
            return self.wide_binary(op, leaves[1], [left[0], left[1]], [right[0], right[1]]);
        }
        let operands = leaves.iter().zip(left.iter().zip(right));
        operands
            .map(|(&leaf, (&left, &right))| self.leaf_binary(op, flags, leaf, left, right))
            .collect()
    }

    fn leaf_binary(
        &mut self,
        op: BinaryOp,
        flags: LlvmFlags,
        leaf: Leaf,
        mut left: Value,
        mut right: Value,
    ) -> Result<Value> {
        let op = match op {
            BinaryOp::Add | BinaryOp::Sub if leaf.ty.is_bool() => BinaryOp::Xor,
            BinaryOp::Mul if leaf.ty.is_bool() => BinaryOp::And,
            // It is how LLVM spells `2 * i + 1`, which loop analysis must see as a sum.
            BinaryOp::Or if flags.is_plain_arithmetic && leaf.ty.is_int() => BinaryOp::Add,
            op => op,
        };
        if matches!(op, BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr) {
            left = self.signed(left, leaf);
            right = if op == BinaryOp::AShr { right } else { self.signed(right, leaf) };
        }
        if leaf.ty.is_float()
            && let Some(fused) = self.fused(op, flags, [left, right])
        {
            return Ok(fused);
        }
        let is_fusible = op == BinaryOp::FMul && self.may_fuse(flags);
        let flags = querk_ir::Flags {
            no_signed_wrap: (flags.no_signed_wrap || flags.is_plain_arithmetic)
                && !leaf.is_padded(),
            relaxed: self.is_relaxed(flags),
            ..querk_ir::Flags::default()
        };
        let result = self.checked(Op::Binary(op, flags), leaf.ty, &[left, right])?;
        self.fusible_products.extend(is_fusible.then_some(result));
        Ok(self.trimmed(result, leaf))
    }

    pub(super) fn compare(
        &mut self,
        predicate: &str,
        is_float: bool,
        ty: &Ty,
        left: &[Value],
        right: &[Value],
    ) -> Result<Values> {
        let leaves = self.leaves(ty)?;
        if let Ty::Int(65..) = ty {
            return Ok(smallvec![self.wide_compare(predicate, leaves[1], left, right)?]);
        }
        let mut results = Values::new();
        for (&leaf, (&left, &right)) in leaves.iter().zip(left.iter().zip(right)) {
            results.push(match is_float {
                true => self.compare_floats(predicate, left, right)?,
                false => self.compare_integers(predicate, leaf, left, right)?,
            });
        }
        if results.len() == 1 {
            Ok(results)
        } else {
            self.with_lanes(&ty.with_lane(Ty::Int(1)), results)
        }
    }

    fn relation(&mut self, op: CompareOp, left: Value, right: Value) -> Result<Value> {
        self.checked(Op::Compare(op), self.b.ty(left).with_scalar(Scalar::Bool), &[left, right])
    }

    pub(super) fn compare_integers(
        &mut self,
        predicate: &str,
        leaf: Leaf,
        left: Value,
        right: Value,
    ) -> Result<Value> {
        let (op, is_swapped) = match predicate {
            "ugt" => (Some(CompareOp::ULt), true),
            "uge" => (Some(CompareOp::ULe), true),
            "sgt" => (Some(CompareOp::SLt), true),
            "sge" => (Some(CompareOp::SLe), true),
            _ => (CompareOp::from_name(predicate), false),
        };
        let op = op.ok_or_else(|| self.at.error("the comparison is unknown"))?;
        let (is_signed, is_ordered) = (predicate.starts_with('s'), predicate.len() == 3);
        let mut operands = [left, right].map(|value| match leaf.ty {
            ty if ty.is_bool() && is_ordered => self.b.resize(value, Scalar::I32, is_signed),
            ty if ty.is_handle() && is_signed => {
                self.b.convert(ConvertOp::PtrToInt, value, self.b.size_type())
            }
            _ if is_signed => self.signed(value, leaf),
            _ => value,
        });
        if is_swapped {
            operands.reverse();
        }
        self.relation(op, operands[0], operands[1])
    }

    /// Each unordered comparison is the negation of an ordered one.
    fn compare_floats(&mut self, predicate: &str, left: Value, right: Value) -> Result<Value> {
        let opposite = match predicate {
            "oeq" => return self.relation(CompareOp::FEq, left, right),
            "olt" => return self.relation(CompareOp::FLt, left, right),
            "ole" => return self.relation(CompareOp::FLe, left, right),
            "ogt" => return self.relation(CompareOp::FLt, right, left),
            "oge" => return self.relation(CompareOp::FLe, right, left),
            "one" => {
                return self.either([(CompareOp::FLt, left, right), (CompareOp::FLt, right, left)]);
            }
            "uno" => {
                return self.either([(CompareOp::FNe, left, left), (CompareOp::FNe, right, right)]);
            }
            "false" => return Ok(self.b.int(self.b.ty(left).with_scalar(Scalar::Bool), 0)),
            "une" => "oeq",
            "uge" => "olt",
            "ugt" => "ole",
            "ule" => "ogt",
            "ult" => "oge",
            "ueq" => "one",
            "ord" => "uno",
            "true" => "false",
            _ => return Err(self.at.error("the comparison is unknown")),
        };
        let holds = self.compare_floats(opposite, left, right)?;
        Ok(self.b.not(holds))
    }

    fn either(&mut self, [first, second]: [(CompareOp, Value, Value); 2]) -> Result<Value> {
        let (first, second) = (
            self.relation(first.0, first.1, first.2)?,
            self.relation(second.0, second.1, second.2)?,
        );
        Ok(self.b.binary(BinaryOp::Or, first, second))
    }

    pub(super) fn cast(
        &mut self,
        name: &str,
        from: &Ty,
        values: &[Value],
        to: &Ty,
    ) -> Result<Values> {
        let (sources, targets) = (self.leaves(from)?, self.leaves(to)?);
        match (name, from, to) {
            _ if from == to => return Ok(values.into()),
            (_, Ty::Vector(..) | Ty::Int(_) | Ty::Float(_), _) if name == "bitcast" => {
                return self.bitcast(from, values, to);
            }
            ("trunc" | "zext" | "sext", Ty::Int(65..), Ty::Int(_))
            | ("zext" | "sext", Ty::Int(_), Ty::Int(65..)) => {
                return Ok(self.wide_resize(values, &sources, &targets, name == "sext"));
            }
            _ if from.with_lane(Ty::Void) != to.with_lane(Ty::Void) || sources.is_empty() => {
                return Err(self.wrong_types());
            }
            _ => {}
        }
        if let (&[source], &[target]) = (&*sources, &*targets) {
            return Ok(smallvec![self.leaf_cast(name, values[0], source, target)?]);
        }
        let (&[source], &[target]) = (&*self.leaves(from.lane())?, &*self.leaves(to.lane())?)
        else {
            return Err(self.at.unsupported("this cast"));
        };
        let lanes =
            self.lanes(values).into_iter().map(|lane| self.leaf_cast(name, lane, source, target));
        let lanes = lanes.collect::<Result<_>>()?;
        self.with_lanes(to, lanes)
    }

    fn leaf_cast(&mut self, name: &str, value: Value, from: Leaf, to: Leaf) -> Result<Value> {
        let is_integer = |ty: Type| ty.is_int() || ty.is_bool();
        let is_signed = matches!(name, "sext" | "sitofp");
        let value = if is_signed { self.signed(value, from) } else { value };
        let size_type = self.b.size_type();
        let result = match name {
            "trunc" | "zext" | "sext" if is_integer(from.ty) && is_integer(to.ty) => {
                self.resized(value, to.ty, is_signed)
            }
            "uitofp" | "sitofp" | "fptrunc"
                if let (Type::Num(source, lanes), Type::Num(Scalar::F16, wanted)) =
                    (from.ty, to.ty)
                    && lanes == wanted
                    && source != Scalar::Bool
                    && source.is_float() == (name == "fptrunc") =>
            {
                self.library.nearest_half(&mut self.b, value, is_signed)
            }
            "uitofp" | "sitofp" => {
                let value = if from.ty.is_bool() {
                    self.b.resize(value, Scalar::I32, is_signed)
                } else {
                    value
                };
                let op =
                    if is_signed { ConvertOp::SignedToFloat } else { ConvertOp::UnsignedToFloat };
                self.checked(Op::Convert(op), to.ty, &[value])?
            }
            "fptoui" => self.checked(Op::Convert(ConvertOp::FloatToUnsigned), to.ty, &[value])?,
            "fptosi" => self.checked(Op::Convert(ConvertOp::FloatToSigned), to.ty, &[value])?,
            "fptrunc" | "fpext" => {
                self.checked(Op::Convert(ConvertOp::FloatResize), to.ty, &[value])?
            }
            "ptrtoint" if is_integer(to.ty) => {
                let address =
                    self.checked(Op::Convert(ConvertOp::PtrToInt), size_type, &[value])?;
                self.resized(address, to.ty, false)
            }
            "inttoptr" if is_integer(from.ty) => {
                let address = self.resized(value, size_type, false);
                self.checked(Op::Convert(ConvertOp::IntToPtr), to.ty, &[address])?
            }
            "addrspacecast" => self.checked(Op::Convert(ConvertOp::SpaceCast), to.ty, &[value])?,
            "bitcast" if to.ty.is_handle() && from.ty.is_handle() => self.b.rehandle(value, to.ty),
            _ => return Err(self.wrong_types()),
        };
        Ok(self.trimmed(result, to))
    }

    /// As `Builder::resize`, but also to a bool, which is the lowest bit.
    pub(super) fn resized(&mut self, value: Value, to: Type, is_signed: bool) -> Value {
        if !to.is_bool() || self.b.ty(value).is_bool() {
            return self.b.resize(value, to.scalar(), is_signed);
        }
        let lowest = self.b.binary_const(BinaryOp::And, value, 1);
        self.b.compare_const(CompareOp::Ne, lowest, 0)
    }

    fn bitcast(&mut self, from: &Ty, values: &[Value], to: &Ty) -> Result<Values> {
        let (sources, targets) = (self.leaves(from)?, self.leaves(to)?);
        let bits = |leaves: &[Leaf]| {
            leaves.iter().map(|leaf| leaf.bits * u32::from(leaf.ty.lanes())).sum::<u32>()
        };
        let is_plain = |leaves: &[Leaf]| {
            leaves.iter().rev().enumerate().all(|(at, leaf)| {
                (leaf.ty.is_int() || leaf.ty.is_float()) && (at == 0 || !leaf.is_padded())
            })
        };
        match (from.lane(), to.lane(), &*targets) {
            _ if bits(&sources) != bits(&targets) => Err(self.wrong_types()),
            (Ty::Int(1), Ty::Int(2..), &[whole]) if whole.ty.lanes() == 1 => {
                let mut packed = self.b.int(whole.ty, 0);
                for (position, lane) in (0..).zip(self.lanes(values)) {
                    let bit = self.b.resize(lane, whole.ty.scalar(), false);
                    let raised = self.b.binary_const(BinaryOp::Shl, bit, position);
                    packed = self.b.binary(BinaryOp::Or, packed, raised);
                }
                Ok(smallvec![packed])
            }
            (Ty::Int(2..=64), Ty::Int(1), _) if from.lane() == from => {
                let lane = |position: u32| {
                    let lowered = self.b.binary_const(BinaryOp::LShr, values[0], position.into());
                    self.resized(lowered, Type::BOOL, false)
                };
                let lanes = (0..bits(&targets)).map(lane).collect();
                self.with_lanes(to, lanes)
            }
            _ if is_plain(&sources) && is_plain(&targets) => {
                Ok(targets.iter().map(|leaf| self.b.slice(values, leaf.offset, leaf.ty)).collect())
            }
            _ => Err(self.at.unsupported("this cast")),
        }
    }
}
