//! Constant expressions beyond the scalars that are folded as they are checked: vectors,
//! addresses, and parts of other constants. These become the bytes of statics.

use std::sync::Arc;

use querk_base::{Code, Db};
use querk_syntax::ast::{self, AddressSpace};
use querk_syntax::{List, NodeId};
use smallvec::{SmallVec, smallvec};

use super::Checker;
use crate::fold;
use crate::queries::typed;
use crate::statics::{Relocation, Static, StaticKey};
use crate::tree::{Expr, ExprId, ExprKind, InitValue, Lanes, LogicalOp, PlaceId, PlaceKind};
use crate::types::{QualType, Scalar, Type};

type Bits = SmallVec<[u64; 4]>;

pub(super) enum StaticValue {
    /// A scalar, a vector, or a pointer that was made from an integer.
    Lanes(Bits),
    Address(StaticKey, i64),
    /// An aggregate that is a part of a static, from this offset.
    Part(Arc<Static>, usize),
}

pub(super) fn read_bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn lane_size(db: &dyn Db, ty: Type) -> usize {
    ty.numeric().map_or(ty.size(db) as usize, |(element, _)| element.size() as usize)
}

fn read_lanes(db: &dyn Db, bytes: &[u8], ty: Type) -> Bits {
    let lanes = ty.numeric().map_or(1, |(_, lanes)| lanes.into());
    bytes.chunks(lane_size(db, ty)).take(lanes).map(read_bits).collect()
}

fn write_lanes(db: &dyn Db, bytes: &mut [u8], ty: Type, lanes: &[u64]) {
    for (lane, bits) in bytes.chunks_mut(lane_size(db, ty)).zip(lanes) {
        lane.copy_from_slice(&bits.to_le_bytes()[..lane.len()]);
    }
}

fn pick(vector: &[u64], lanes: Lanes) -> StaticValue {
    StaticValue::Lanes(lanes.iter().map(|lane| vector[usize::from(lane)]).collect())
}

impl StaticValue {
    fn plus(self, bytes: i64) -> Option<StaticValue> {
        match self {
            StaticValue::Lanes(bits) => {
                Some(StaticValue::Lanes(smallvec![bits[0].wrapping_add_signed(bytes)]))
            }
            StaticValue::Address(key, offset) => {
                Some(StaticValue::Address(key, offset.wrapping_add(bytes)))
            }
            StaticValue::Part(..) => None,
        }
    }
}

impl Checker<'_> {
    /// Reports an error, with `what` as its subject, unless the expression is a constant integer.
    pub(super) fn integer_constant(&mut self, id: ast::ExprId, what: &str) -> Option<i128> {
        self.typed_integer_constant(id, what).map(|(value, _)| value)
    }

    pub(super) fn typed_integer_constant(
        &mut self,
        id: ast::ExprId,
        what: &str,
    ) -> Option<(i128, Type)> {
        let value = self.value(id);
        let value = self.without_class(value);
        let ty = self.type_of(value);
        Some((self.integer_value_of(value, what, self.ast[id].node)?, ty))
    }

    pub(super) fn integer_value_of(
        &mut self,
        value: ExprId,
        what: &str,
        node: NodeId,
    ) -> Option<i128> {
        let (ty, mark) = (self.type_of(value), self.problems.len());
        let integer = ty.as_scalar().filter(|scalar| scalar.is_integer());
        let result = integer.and_then(|scalar| {
            let folded = self.lanes(value).map(|lanes| lanes[0]);
            let bits = folded.or_else(|| Some(read_bits(&self.constant_bytes(value, true)?)))?;
            Some(fold::integer_value(bits, scalar))
        });
        if result.is_none() && !ty.is_error() && !self.has_errors_since(mark) {
            self.report(Code::NotConstant, format!("{what} must be a constant integer"), node);
        }
        result
    }

    /// Returns the type, which the initialiser may have completed.
    pub(super) fn define_static(
        &mut self,
        key: StaticKey,
        ty: QualType,
        initializer: Option<ast::ExprId>,
        node: NodeId,
    ) -> Type {
        let outer = std::mem::replace(&mut self.in_static_initializer, true);
        let checked = initializer.map(|initializer| self.initializer(ty.ty, initializer));
        self.in_static_initializer = outer;
        let ty = QualType { ty: checked.map_or(ty.ty, |(complete, _)| complete), ..ty };
        if !self.fits_variable(ty.ty, node) {
            return ty.ty;
        }

        let mut data = self.new_static(key, ty, vec![0; ty.ty.size(self.db) as usize], node);
        let (values, mark) =
            (checked.map_or(List::EMPTY, |(_, init)| init.values), self.problems.len());
        for index in 0..values.len() {
            let InitValue { offset, value, bits } = self.body[values][index];
            if bits.is_none() && self.store(&mut data, offset, value).is_some() {
                continue;
            } else if let Some(bytes) = self.constant_bytes(value, true) {
                let (part, len) = (
                    &mut data.bytes[offset as usize..],
                    self.type_of(value).value_size(self.db) as usize,
                );
                match bits {
                    Some(bits) => bits.write(part, read_bits(&bytes)),
                    None => part[..len].copy_from_slice(&bytes[..len]),
                }
                continue;
            } else if !self.type_of(value).is_error() && !self.has_errors_since(mark) {
                self.report(
                    Code::NotConstant,
                    "this initialiser must be a constant",
                    self.body[value].node,
                );
            }
            break;
        }
        data.relocations.sort_by_key(|relocation| relocation.offset);
        self.statics.push(Arc::new(data));
        ty.ty
    }

    pub(super) fn new_static(
        &self,
        key: StaticKey,
        ty: QualType,
        bytes: Vec<u8>,
        node: NodeId,
    ) -> Static {
        let space = ty.space.unwrap_or(AddressSpace::Constant);
        let item = self.body.item;
        Static {
            key,
            ty: ty.ty,
            space,
            align: ty.align(self.db),
            is_constant: space == AddressSpace::Constant || (ty.is_const && !ty.is_volatile),
            bytes,
            relocations: Vec::new(),
            item,
            node,
        }
    }

    fn store(&self, data: &mut Static, offset: u32, expr: ExprId) -> Option<()> {
        let ty = self.type_of(expr);
        let value = self.evaluate(expr)?;
        let size = if self.is_cpp() { ty.value_size(self.db) } else { ty.size(self.db) };
        let range = offset..offset + size as u32;
        if data.relocations.last().is_some_and(|last| last.offset >= offset) {
            data.relocations.retain(|relocation| !range.contains(&relocation.offset));
        }
        let bytes = &mut data.bytes[range.start as usize..range.end as usize];
        match value {
            StaticValue::Lanes(lanes) => write_lanes(self.db, bytes, ty, &lanes),
            StaticValue::Address(target, addend) => {
                bytes.fill(0);
                data.relocations.push(Relocation { offset, target, addend });
            }
            StaticValue::Part(source, start) => {
                bytes.copy_from_slice(&source.bytes[start..][..bytes.len()]);
                data.relocations.extend(source.relocations.iter().filter_map(|relocation| {
                    let offset = offset + relocation.offset.checked_sub(start as u32)?;
                    range.contains(&offset).then_some(Relocation { offset, ..*relocation })
                }));
            }
        }
        // Kept ascending, so that the check above needs to see only the last.
        if !data
            .relocations
            .iter()
            .rev()
            .take(2)
            .is_sorted_by_key(|it| std::cmp::Reverse(it.offset))
        {
            data.relocations.sort_by_key(|relocation| relocation.offset);
        }
        Some(())
    }

    fn lanes(&self, expr: ExprId) -> Option<Bits> {
        match self.evaluate(expr)? {
            StaticValue::Lanes(lanes) => Some(lanes),
            _ => None,
        }
    }

    fn lane_type(&self, expr: ExprId) -> Option<Scalar> {
        self.type_of(expr).numeric().map(|(element, _)| element)
    }

    fn zip(
        &self,
        left: ExprId,
        right: ExprId,
        op: impl Fn(u64, u64) -> Option<u64>,
    ) -> Option<Bits> {
        self.lanes(left)?.into_iter().zip(self.lanes(right)?).map(|(a, b)| op(a, b)).collect()
    }

    pub(super) fn evaluate(&self, expr: ExprId) -> Option<StaticValue> {
        let Expr { kind, ty, .. } = self.body[expr];
        let lanes = match kind {
            ExprKind::Constant(bits) => smallvec![bits],
            ExprKind::Load(place) => return self.evaluate_load(place),
            ExprKind::AddressOf(place) => return self.evaluate_address(place),
            ExprKind::Convert(operand) => return self.evaluate_conversion(operand, ty),
            ExprKind::Swizzle(vector, lanes) => return Some(pick(&self.lanes(vector)?, lanes)),
            ExprKind::PointerAdd { pointer, index, stride } => {
                return self.evaluate_sum(pointer, index, stride.into());
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                return self.evaluate(if self.lanes(condition)?[0] != 0 {
                    then
                } else {
                    otherwise
                });
            }
            ExprKind::Logical(op, left, right) => {
                let is_decided = (self.lanes(left)?[0] != 0) == (op == LogicalOp::Or);
                self.lanes(if is_decided { left } else { right })?
            }
            ExprKind::Splat(scalar) => smallvec![self.lanes(scalar)?[0]; ty.numeric()?.1.into()],
            ExprKind::Vector(parts) => {
                let parts: Option<Vec<Bits>> =
                    self.body[parts].iter().map(|&part| self.lanes(part)).collect();
                parts?.into_iter().flatten().collect()
            }
            ExprKind::Bitcast(operand) => {
                let mut bytes = vec![0; ty.size(self.db) as usize];
                write_lanes(self.db, &mut bytes, self.type_of(operand), &self.lanes(operand)?);
                read_lanes(self.db, &bytes, ty)
            }
            ExprKind::Unary(op, operand) => {
                let element = self.lane_type(expr)?;
                self.lanes(operand)?
                    .into_iter()
                    .map(|bits| fold::unary(op, element, bits))
                    .collect()
            }
            ExprKind::Binary(op, left, right) => {
                let element = self.lane_type(expr)?;
                self.zip(left, right, |a, b| fold::binary(op, element, a, b))?
            }
            ExprKind::Compare(op, left, right) => {
                let (operands, result) = (self.lane_type(left)?, self.lane_type(expr)?);
                let truth = |holds: bool| fold::integer_bits(-i128::from(holds), result);
                self.zip(left, right, |a, b| Some(truth(fold::compare(op, operands, a, b))))?
            }
            ExprKind::Select { mask, then, otherwise } => {
                let top_bit = 1 << (self.lane_type(mask)?.bits() - 1);
                let arms = self.lanes(then)?.into_iter().zip(self.lanes(otherwise)?);
                arms.zip(self.lanes(mask)?)
                    .map(|((a, b), mask)| if mask & top_bit != 0 { a } else { b })
                    .collect()
            }
            _ => return None,
        };
        Some(StaticValue::Lanes(lanes))
    }

    fn evaluate_conversion(&self, operand: ExprId, to: Type) -> Option<StaticValue> {
        let value = self.evaluate(operand)?;
        match (value, to.numeric()) {
            (StaticValue::Lanes(lanes), Some((to, _))) => {
                let from = self.lane_type(operand).unwrap_or(Scalar::ULong);
                Some(StaticValue::Lanes(
                    lanes.into_iter().map(|bits| fold::convert(bits, from, to)).collect(),
                ))
            }
            (StaticValue::Address(..), Some((Scalar::Bool, _))) => {
                Some(StaticValue::Lanes(smallvec![1]))
            }
            (value, _) => to.as_pointer(self.db).map(|_| value),
        }
    }

    fn evaluate_sum(&self, pointer: ExprId, index: ExprId, stride: u64) -> Option<StaticValue> {
        let index = fold::integer_value(self.lanes(index)?[0], self.index_scalar());
        self.evaluate(pointer)?.plus((index as i64).wrapping_mul(stride as i64))
    }

    fn evaluate_address(&self, id: PlaceId) -> Option<StaticValue> {
        let place = self.body[id];
        match place.kind {
            PlaceKind::Static(key) => Some(StaticValue::Address(key, 0)),
            PlaceKind::Deref(pointer) => self.evaluate(pointer),
            PlaceKind::Index { pointer, index } => {
                self.evaluate_sum(pointer, index, place.ty.size(self.db))
            }
            PlaceKind::Field { base, offset } => self.evaluate_address(base)?.plus(offset.into()),
            _ => None,
        }
    }

    fn evaluate_load(&self, id: PlaceId) -> Option<StaticValue> {
        let place = self.body[id];
        if let PlaceKind::Lanes { base, lanes } = place.kind {
            let StaticValue::Lanes(vector) = self.evaluate_load(base)? else { return None };
            return Some(pick(&vector, lanes));
        }
        let StaticValue::Address(key, offset) = self.evaluate_address(id)? else { return None };
        let is_literal = key.text(self.db).contains("/.");
        if place.is_volatile
            || !(place.space == AddressSpace::Constant || place.is_const || is_literal)
        {
            return None;
        }
        let data = self.find_static(key)?;
        let offset = usize::try_from(offset).ok()?;
        let bytes = data.bytes.get(offset..)?.get(..place.ty.size(self.db) as usize)?;
        if place.ty.is_aggregate() {
            return Some(StaticValue::Part(data, offset));
        }
        match data.relocations.iter().find(|relocation| relocation.offset as usize == offset) {
            Some(it) => {
                place.ty.as_pointer(self.db).map(|_| StaticValue::Address(it.target, it.addend))
            }
            None => Some(StaticValue::Lanes(read_lanes(self.db, bytes, place.ty))),
        }
    }

    /// Looks only at this item and earlier ones, so that no query can depend on itself.
    fn find_static(&self, key: StaticKey) -> Option<Arc<Static>> {
        let find = |statics: &[Arc<Static>]| statics.iter().rfind(|data| data.key == key).cloned();
        find(&self.statics).or_else(|| {
            let mut earlier = self.visible.bindings(key.0).iter().rev();
            earlier.find_map(|binding| find(&typed(self.db, binding.item).statics))
        })
    }
}
