//! Vector literals, swizzles and lanes.

use querk_base::Code;
use querk_syntax::ast::{self, TypeNameId};
use querk_syntax::{Name, NodeId};
use smallvec::SmallVec;

use super::{Checker, Operand};
use crate::tree::{ExprId, ExprKind, Lanes, Place, PlaceId, PlaceKind};
use crate::types::{LANE_COUNTS, Type};

/// The lane that `.hi` and `.odd` name in a vector of three, which has no value.
const PADDING_LANE: u8 = 3;

pub(super) fn parse_swizzle(name: &str, count: u8) -> Option<Lanes> {
    let half = count.div_ceil(2);
    let lanes: Option<SmallVec<[u8; 16]>> = match name.as_bytes() {
        b"lo" => return Some((0..half).collect()),
        b"hi" => return Some((half..2 * half).collect()),
        b"even" => return Some((0..half).map(|index| 2 * index).collect()),
        b"odd" => return Some((0..half).map(|index| 2 * index + 1).collect()),
        [b's' | b'S', digits @ ..] => {
            digits.iter().map(|&digit| Some(char::from(digit).to_digit(16)? as u8)).collect()
        }
        letters => {
            let alphabet = if b"xyzw".contains(letters.first()?) { b"xyzw" } else { b"rgba" };
            letters
                .iter()
                .map(|letter| Some(alphabet.iter().position(|it| it == letter)? as u8))
                .collect()
        }
    };
    let lanes =
        lanes.filter(|lanes| LANE_COUNTS.iter().any(|&it| usize::from(it) == lanes.len()))?;
    lanes.iter().all(|&lane| lane < count).then(|| lanes.into_iter().collect())
}

fn without_padding(lanes: Lanes, count: u8) -> Lanes {
    lanes.iter().map(|lane| if lane < count { lane } else { 0 }).collect()
}

impl Checker<'_> {
    /// A vector from its components. In a literal, though not in braces, one scalar fills it.
    pub(super) fn vector_from(
        &mut self,
        ty: Type,
        components: &[ast::ExprId],
        may_splat: bool,
        node: NodeId,
    ) -> ExprId {
        let Some((element, wanted)) = ty.numeric() else { return self.missing(node) };
        let mut parts: SmallVec<[ExprId; 16]> =
            components.iter().map(|&it| self.value(it)).collect();
        if let [only] = parts[..]
            && (may_splat || self.type_of(only) == ty)
        {
            // Only a cast turns `true` into -1; a literal converts it as C does.
            let is_bool = self.type_of(only) == Type::BOOL;
            let only = if is_bool { self.convert(only, Type::scalar(element)) } else { only };
            return self.explicit_cast(only, ty, node);
        }
        let (mut given, mut first_excess) = (0, None);
        for part in &mut parts {
            if given >= usize::from(wanted) {
                first_excess.get_or_insert(self.body[*part].node);
            }
            let part_type = self.type_of(*part);
            match part_type.numeric() {
                Some((_, 1)) => *part = self.convert(*part, Type::scalar(element)),
                Some((same, _)) if same == element => {}
                _ if part_type.is_error() => return *part,
                _ => {
                    let message = format!(
                        "`{}` cannot be a part of `{}`",
                        self.show(part_type),
                        self.show(ty)
                    );
                    return self.fail(Code::TypeMismatch, message, self.body[*part].node);
                }
            }
            given += part_type.numeric().map_or(0, |(_, lanes)| usize::from(lanes));
        }
        if given != usize::from(wanted) {
            let message = format!("`{}` needs {wanted} components, not {given}", self.show(ty));
            let anchor = first_excess.unwrap_or(node);
            return self
                .anchored(|_| anchor, |it| it.fail(Code::InvalidInitializer, message, node));
        }
        let parts = self.body.expr_lists.alloc(&parts);
        self.add(ExprKind::Vector(parts), ty, node)
    }

    pub(super) fn swizzle(&mut self, vector: Operand, name: Name, node: NodeId) -> Operand {
        let ty = self.operand_type(vector);
        match ty.numeric().and_then(|(_, count)| parse_swizzle(name.text(self.db), count)) {
            Some(lanes) => self.select_lanes(vector, lanes, node),
            None => {
                let message =
                    format!("`{}` has no components `{}`", self.show(ty), name.text(self.db));
                let dot = NodeId::token(node.tokens().end().saturating_sub(1));
                let fail =
                    |it: &mut Self| it.fail(Code::InvalidSwizzle, message, node.last_token());
                Operand::Value(self.anchored(|_| dot, fail))
            }
        }
    }

    pub(super) fn select_lanes(&mut self, vector: Operand, lanes: Lanes, node: NodeId) -> Operand {
        let Some((element, count)) = self.operand_type(vector).numeric() else { return vector };
        let ty = Type::vector(element, lanes.count());
        match vector {
            Operand::Value(value) => Operand::Value(self.add(
                ExprKind::Swizzle(value, without_padding(lanes, count)),
                ty,
                node,
            )),
            Operand::Place(place) => {
                let mut is_const = self.body[place].is_const;
                let kind = match self.body[place].kind {
                    PlaceKind::Lanes { base, lanes: outer } => {
                        is_const |= outer.has_repeats();
                        let compose = |lane| outer.get(if lane < count { lane } else { 0 });
                        PlaceKind::Lanes { base, lanes: lanes.iter().map(compose).collect() }
                    }
                    _ => PlaceKind::Lanes { base: place, lanes },
                };
                self.add_place(Place { kind, ty, is_const, node, ..self.body[place] })
            }
        }
    }

    pub(super) fn vector_index(
        &mut self,
        mut vector: Operand,
        index: ExprId,
        node: NodeId,
    ) -> Operand {
        let Some((element, count)) = self.operand_type(vector).numeric() else { return vector };
        let index = self.convert(index, Type::scalar(self.index_scalar()));
        if let Some(lane) = self.constant_bits(index).filter(|&lane| lane < count.into()) {
            return self.select_lanes(vector, Lanes::from_iter([lane as u8]), node);
        }
        if matches!(vector, Operand::Place(place) if self.padded_lanes(place).is_some()) {
            vector = Operand::Value(self.load(vector));
        }
        let Operand::Place(base) = self.materialize(vector) else { return vector };
        let kind = PlaceKind::DynamicLane { base, index };
        self.add_place(Place { kind, ty: Type::scalar(element), node, ..self.body[base] })
    }

    /// The base and lanes of a place that includes the padding lane.
    pub(super) fn padded_lanes(&self, place: PlaceId) -> Option<(PlaceId, Lanes)> {
        let PlaceKind::Lanes { base, lanes } = self.body[place].kind else { return None };
        let has_three = matches!(self.body[base].ty.numeric(), Some((_, PADDING_LANE)));
        (has_three && lanes.iter().any(|lane| lane == PADDING_LANE)).then_some((base, lanes))
    }

    /// Makes a place that is about to be read take any other lane for the padding.
    pub(super) fn read_no_padding(&mut self, place: PlaceId) {
        if let Some((base, lanes)) = self.padded_lanes(place) {
            self.body.places[place].kind =
                PlaceKind::Lanes { base, lanes: without_padding(lanes, PADDING_LANE) };
        }
    }

    /// Builds a store of `value` with `store`, leaving out the padding lane if `place` has it.
    pub(super) fn write_no_padding(
        &mut self,
        place: PlaceId,
        value: ExprId,
        store: impl FnOnce(PlaceId, ExprId) -> ExprKind,
        node: NodeId,
    ) -> ExprId {
        let ty = self.body[place].ty;
        let Some((_, lanes)) = self.padded_lanes(place) else {
            return self.add(store(place, value), ty, node);
        };
        // Such a place has two lanes at most.
        let Some(real) = (0..lanes.count()).find(|&index| lanes.get(index) != PADDING_LANE) else {
            return self.convert(value, ty);
        };
        let real = Lanes::from_iter([real]);
        let value = self.select_lanes(Operand::Value(value), real, node);
        let value = self.load(value);
        let Operand::Place(place) = self.select_lanes(Operand::Place(place), real, node) else {
            return value;
        };
        let stored = self.add(store(place, value), self.body[place].ty, node);
        self.convert(stored, ty)
    }

    pub(super) fn convert_vector(
        &mut self,
        operand: ast::ExprId,
        ty: TypeNameId,
        node: NodeId,
    ) -> ExprId {
        let (value, to) = (self.value(operand), self.type_name(ty).ty);
        let from = self.type_of(value);
        match (from.numeric(), to.numeric()) {
            (Some((_, have)), Some((_, want))) if have == want => self.convert(value, to),
            _ if from.is_error() || to.is_error() => self.missing(node),
            _ => self.fail(
                Code::TypeMismatch,
                format!("cannot convert `{}` to `{}`", self.show(from), self.show(to)),
                node,
            ),
        }
    }
}
