//! The types and values of literals.

use std::sync::Arc;

use querk_base::{Code, Feature};
use querk_syntax::ast::{self, AddressSpace, TypeNameId};
use querk_syntax::literal::{self, Float, FloatSuffix, Integer, NumberLiteral};
use querk_syntax::{List, Name, NodeId};

use super::{Checker, Operand};
use crate::fold;
use crate::tree::{ExprId, PlaceKind};
use crate::types::{QualType, Scalar, Type};

/// The first type that can hold the value, among those that the spelling allows.
fn integer_type(integer: Integer) -> Scalar {
    let may_be_signed = !integer.has_unsigned_suffix;
    let may_be_unsigned = integer.has_unsigned_suffix || !integer.is_decimal;
    let may_be_int = integer.longs == 0;
    match integer.value {
        ..=0x7fff_ffff if may_be_int && may_be_signed => Scalar::Int,
        ..=0xffff_ffff if may_be_int && may_be_unsigned => Scalar::UInt,
        ..=0x7fff_ffff_ffff_ffff if may_be_signed => Scalar::Long,
        _ => Scalar::ULong,
    }
}

impl Checker<'_> {
    pub(super) fn number(&mut self, spelling: Name, node: NodeId) -> ExprId {
        if let &[digit @ b'0'..=b'9'] = spelling.text(self.db).as_bytes() {
            return self.constant((digit - b'0').into(), Type::INT, node);
        }
        let digits = self.is_cpp().then(|| spelling.text(self.db).replace('\'', ""));
        match literal::number(digits.as_deref().unwrap_or(spelling.text(self.db))) {
            Ok(NumberLiteral::Integer(integer)) if integer.longs == 2 && self.is_cpp() => {
                self.constant(integer.value, Type::long_long_for(integer_type(integer)), node)
            }
            Ok(NumberLiteral::Integer(integer)) => {
                self.constant(integer.value, Type::scalar(integer_type(integer)), node)
            }
            Ok(NumberLiteral::Float(float)) => self.float(float, node),
            Err(message) => self.fail(Code::InvalidToken, message, node),
        }
    }

    fn float(&mut self, float: Float, node: NodeId) -> ExprId {
        let has_doubles = self.options.fp64 && !self.options.single_precision_constants;
        let (scalar, value) = match float.suffix {
            Some(FloatSuffix::Half) => (Scalar::Half, float.half),
            Some(FloatSuffix::Long) if self.is_cpp() => (Scalar::Double, float.double),
            Some(FloatSuffix::Long) => {
                return self.fail(Code::Unsupported, "OpenCL C has no `long double`", node);
            }
            None if has_doubles => (Scalar::Double, float.double),
            None | Some(FloatSuffix::Float) => (Scalar::Float, float.single.into()),
        };
        self.check_half(Type::scalar(scalar), node);
        self.constant(fold::float_bits(value, scalar), Type::scalar(scalar), node)
    }

    pub(super) fn character(&mut self, spelling: Name, node: NodeId) -> ExprId {
        match literal::character(spelling.text(self.db)) {
            Ok(value @ -128..=255) if self.is_cpp() => {
                self.constant((value as u8).into(), Type::scalar(Scalar::Char), node)
            }
            Ok(value) => self.constant((value as u32).into(), Type::INT, node),
            Err(message) => self.fail(Code::InvalidToken, message, node),
        }
    }

    /// With the terminator.
    pub(super) fn string_bytes(&mut self, pieces: List<Name>, node: NodeId) -> Vec<u8> {
        let mut bytes = Vec::new();
        for piece in &self.ast[pieces] {
            match literal::unescape(piece.text(self.db)) {
                Ok(piece) => bytes.extend(piece),
                Err(message) => self.report(Code::InvalidToken, message, node),
            }
        }
        bytes.push(0);
        bytes
    }

    /// `bytes` includes the terminator.
    pub(super) fn string(&mut self, bytes: Vec<u8>, node: NodeId) -> Operand {
        let space = if self.is_cpp() { AddressSpace::Global } else { AddressSpace::Constant };
        self.string_in(space, bytes, node)
    }

    pub(super) fn string_in(
        &mut self,
        space: AddressSpace,
        bytes: Vec<u8>,
        node: NodeId,
    ) -> Operand {
        let ty = Type::array(self.db, Type::scalar(Scalar::Char), Some(bytes.len() as u64));
        let ty =
            QualType { is_const: space != AddressSpace::Constant, ..ty.into() }.in_space(space);
        let key = self.nested_static_key(".str");
        self.statics.push(Arc::new(self.new_static(key, ty, bytes, node)));
        self.whole_object(PlaceKind::Static(key), ty, node)
    }

    pub(super) fn compound_literal(
        &mut self,
        ty: TypeNameId,
        initializer: ast::ExprId,
        node: NodeId,
    ) -> Operand {
        let mut ty = self.type_name(ty);
        if !ty.ty.is_array() && !self.require_complete(ty.ty, node) {
            return Operand::Value(self.missing(node));
        }
        if self.in_static_initializer {
            let has_globals = self.options.has(Feature::ProgramScopeGlobals);
            ty.space.get_or_insert(if has_globals {
                AddressSpace::Global
            } else {
                AddressSpace::Constant
            });
            let key = self.nested_static_key(".literal");
            ty.ty = self.define_static(key, ty, Some(initializer), node);
            return self.whole_object(PlaceKind::Static(key), ty, node);
        }
        if ty.space.take().is_some_and(|space| space != AddressSpace::Private) {
            self.report(
                Code::AddressSpace,
                "a compound literal in a function must be private",
                node,
            );
        }
        let (complete, init) = self.initializer(ty.ty, initializer);
        ty.ty = complete;
        let local = self.add_local(None, ty, node);
        self.whole_object(PlaceKind::Temporary { local, init }, ty, node)
    }
}
