//! clang's `__builtin_*` functions. Most become calls of OpenCL C's own.

use querk_base::Code;
use querk_syntax::ast::{self, AddressSpace};
use querk_syntax::{ClangBuiltin, Name, NodeId};

use super::{Checker, Operand};
use crate::fold;
use crate::tree::{ExprId, ExprKind, Lanes, StmtKind};
use crate::types::{LANE_COUNTS, QualType, Scalar, Type};

impl Checker<'_> {
    pub(super) fn clang_builtin(
        &mut self,
        name: Name,
        builtin: ClangBuiltin<'_>,
        written: &[ast::ExprId],
        node: NodeId,
    ) -> ExprId {
        if let (ClangBuiltin::ChooseExpr, &[condition, then, otherwise]) = (builtin, written) {
            return match self.integer_constant(condition, "this condition") {
                Some(0) => self.value(otherwise),
                Some(_) => self.value(then),
                None => self.missing(node),
            };
        }
        let arguments: &mut [ExprId] =
            &mut written.iter().map(|&it| self.value(it)).collect::<Vec<_>>();
        if self.has_hole(arguments) {
            return self.missing(node);
        }
        let float = |is_float: bool| {
            if is_float || !self.options.fp64 { Scalar::Float } else { Scalar::Double }
        };
        match (builtin, &*arguments) {
            // Its operand is not evaluated.
            (ClangBuiltin::Assume, [_]) => self.add(ExprKind::Void, Type::VOID, node),
            (ClangBuiltin::AssumeAligned, &[pointer, _] | &[pointer, _, _])
                if let Some(target) = self.type_of(pointer).as_pointer(self.db) =>
            {
                let untyped = self.pointer_to(QualType::from(Type::VOID).in_space(target.space()));
                self.convert(pointer, untyped)
            }
            (ClangBuiltin::ConstantP, &[value]) => {
                self.constant(self.constant_bits(value).is_some().into(), Type::INT, node)
            }
            (ClangBuiltin::Expect, &[value, expected]) => {
                let value = self.coerce(value, Type::scalar(Scalar::Long));
                self.after(expected, value, node)
            }
            (ClangBuiltin::Prefetch, &[address, ..]) => {
                let nothing = self.add(ExprKind::Void, Type::VOID, node);
                self.after(address, nothing, node)
            }
            (ClangBuiltin::Unreachable, _) => {
                self.call_as(name, name.text(self.db), &[], Type::VOID, arguments, node)
            }
            (ClangBuiltin::Memcpy | ClangBuiltin::Memset, [_, _, _]) => {
                self.fill_bytes(name, builtin, arguments, node)
            }
            (ClangBuiltin::ShuffleVector, &[first, second, ref indices @ ..]) => {
                self.shuffle_vector([first, second], indices, node)
            }
            (ClangBuiltin::Infinity { is_float }, []) => {
                self.float_constant(f64::INFINITY, float(is_float), node)
            }
            (ClangBuiltin::Nan { is_float }, [_]) => {
                self.float_constant(f64::NAN, float(is_float), node)
            }
            (ClangBuiltin::Maths { name: function, arity, is_float }, _) => {
                let ty = Type::scalar(float(is_float));
                self.call_as(name, function, &[ty; 3][..arity], ty, arguments, node)
            }
            (ClangBuiltin::Classify(function), &[value])
                if self.type_of(value).as_scalar().is_some_and(Scalar::is_float) =>
            {
                self.call_as(name, function, &[self.type_of(value)], Type::INT, arguments, node)
            }
            (ClangBuiltin::Count { name: function, is_long }, _) => {
                let ty = Type::scalar(if is_long { Scalar::ULong } else { Scalar::UInt });
                let count = self.call_as(name, function, &[ty], ty, arguments, node);
                self.convert(count, Type::INT)
            }
            (ClangBuiltin::Permute { name: function, arity, bytes }, _) => {
                let unsigned = [Scalar::UChar, Scalar::UShort, Scalar::UInt, Scalar::ULong];
                let ty = Type::scalar(unsigned[bytes.ilog2() as usize]);
                self.call_as(name, function, &[ty; 2][..arity], ty, arguments, node)
            }
            _ => self.no_such_call(name, arguments, node),
        }
    }

    fn float_constant(&mut self, value: f64, scalar: Scalar, node: NodeId) -> ExprId {
        self.constant(fold::float_bits(value, scalar), Type::scalar(scalar), node)
    }

    /// `value`, once `effect` has been evaluated.
    fn after(&mut self, effect: ExprId, value: ExprId, node: NodeId) -> ExprId {
        let mark = self.statements.len();
        if self.constant_bits(effect).is_none() {
            self.emit(StmtKind::Expr(effect), node);
        }
        self.sequence(mark, value, node)
    }

    /// `memcpy` and `memset`. The pointers keep their types, which tell their alignment.
    fn fill_bytes(
        &mut self,
        name: Name,
        builtin: ClangBuiltin<'_>,
        arguments: &mut [ExprId],
        node: NodeId,
    ) -> ExprId {
        let (to, from) = (self.type_of(arguments[0]), self.type_of(arguments[1]));
        let (function, source) = match builtin {
            ClangBuiltin::Memset => ("memset", Some(Type::scalar(Scalar::UChar))),
            _ => ("memcpy", from.as_pointer(self.db).map(|_| from)),
        };
        let space = to.as_pointer(self.db).map(|pointer| pointer.space());
        let (Some(space), Some(source)) =
            (space.filter(|&it| it != AddressSpace::Constant), source)
        else {
            return self.no_such_call(name, arguments, node);
        };
        let result = self.pointer_to(QualType::from(Type::VOID).in_space(space));
        let params = [
            self.with_known_alignment(to, arguments[0]),
            self.with_known_alignment(source, arguments[1]),
            self.size_type(),
        ];
        self.call_as(name, function, &params, result, arguments, node)
    }

    /// A pointer holds only a struct's tag, and does not say that it points into a packed one.
    fn with_known_alignment(&mut self, ty: Type, mut argument: ExprId) -> Type {
        let Some(pointer) = ty.as_pointer(self.db) else { return ty };
        let pointee = QualType { ty: self.complete(pointer.pointee.ty), ..pointer.pointee };
        while let ExprKind::PointerAdd { pointer, .. } | ExprKind::Convert(pointer) =
            self.body[argument].kind
        {
            argument = pointer;
        }
        let align = match self.body[argument].kind {
            ExprKind::AddressOf(place) => pointee.align(self.db).min(self.body[place].align.into()),
            _ => pointee.align(self.db),
        };
        self.pointer_to(QualType { align_log2: Some(align.ilog2() as u8), ..pointee })
    }

    fn shuffle_vector(&mut self, vectors: [ExprId; 2], indices: &[ExprId], node: NodeId) -> ExprId {
        let ty = self.type_of(vectors[0]);
        let is_vector_length = LANE_COUNTS[1..].iter().any(|&it| usize::from(it) == indices.len());
        let Some((element, count)) = ty
            .numeric()
            .filter(|_| ty.is_vector() && ty == self.type_of(vectors[1]) && is_vector_length)
        else {
            let message = "`__builtin_shufflevector` takes two vectors of one type, and 2, 3, 4, 8 or 16 indices";
            return self.fail(Code::InvalidCall, message, node);
        };
        let mark = self.statements.len();
        let sources = vectors.map(|vector| self.spill(vector));
        let mut parts = Vec::new();
        for &index in indices {
            let integer = self.type_of(index).as_scalar().filter(|scalar| scalar.is_integer());
            let value = integer
                .zip(self.constant_bits(index))
                .map(|(scalar, bits)| fold::integer_value(bits, scalar));
            // -1 stands for any lane.
            let Some(value) = value.filter(|value| (-1..2 * i128::from(count)).contains(value))
            else {
                let message = format!("this index must be a constant below {}", 2 * count);
                parts.push(self.fail(Code::NotConstant, message, self.body[index].node));
                continue;
            };
            let position = value.max(0) as u8;
            let source = Operand::Value(self.load_local(sources[usize::from(position / count)]));
            let lane = self.select_lanes(source, Lanes::from_iter([position % count]), node);
            parts.push(self.load(lane));
        }
        let (ty, parts) =
            (Type::vector(element, parts.len() as u8), self.body.expr_lists.alloc(&parts));
        let vector = self.add(ExprKind::Vector(parts), ty, node);
        self.sequence(mark, vector, node)
    }
}
