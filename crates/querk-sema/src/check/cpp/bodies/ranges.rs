//! Loops over the elements of an array, or from a class's `begin()` to its `end()`.

use querk_base::Code;
use querk_syntax::ast::{self, Segment};
use querk_syntax::{Name, NodeId};

use crate::check::Operand;
use crate::check::cpp::Checker;
use crate::check::cpp::calls::resolution::Given;
use crate::check::cpp::classes::definition::class_of;
use crate::heads::Param;
use crate::tree::{ExprId, Init, InitValue, LocalId, PlaceKind, StmtKind};
use crate::types::{QualType, Type, TypeKind};

impl<'db> Checker<'db> {
    pub(super) fn range_for(
        &mut self,
        (variable, names): (ast::TypeNameId, &[Segment]),
        range: ast::ExprId,
        body: ast::StmtId,
        node: NodeId,
    ) {
        let range_node = self.ast[range].node;
        let range = match self.ast[range].kind {
            ast::ExprKind::InitializerList(elements) => self.listed_array(elements, range_node),
            _ => self.operand(range),
        };
        let round = |checker: &mut Self, element| {
            checker.as_loop_body(|it| {
                it.scoped(|it| {
                    match names {
                        [] => it.declare_element(variable, element),
                        _ => it.bind_parts_of(element, variable, names, node),
                    }
                    it.substatement(body);
                })
            });
        };
        let ty = self.operand_type(range);
        if ty.is_error() {
            return;
        }
        // As if by `auto &&range = …;`, so a temporary lasts as long as the loop.
        let start = self.statements.len();
        let address =
            self.pointer_to_object(range, self.generic_pointer(self.source(range).ty), node);
        let address = self.spill(address);
        self.end_declaration(address, start);
        if let TypeKind::Array { len: Some(len), .. } = *ty.kind(self.db) {
            let address = self.load_local(address);
            let array = self.deref(address, range_node);
            let first = self.load(array);
            self.for_each_element(first, len, node, round);
        } else if let Some([cursor, end]) = self.iterators(ty, address, range_node) {
            let [position, end] = [cursor, end].map(|local| self.load_local(local));
            let differs = self.binary(ast::BinaryOp::Ne, position, end, node);
            let condition = self.truth(differs);
            let condition = self.full_value(condition);
            self.emit_counted_loop(cursor, condition, node, |checker| {
                let position = checker.local_place(cursor, false, node);
                let element = checker.unary_on(ast::UnaryOp::Deref, position, node);
                round(checker, element);
            });
        } else {
            let message = format!("`{}` is no array, and has no `begin` and `end`", self.show(ty));
            self.report(Code::InvalidOperands, message, range_node);
        }
    }

    /// The array behind `for (int i : {1, 2, 3})`, whose elements must all have one type.
    fn listed_array(&mut self, written: querk_syntax::List<ast::ExprId>, node: NodeId) -> Operand {
        let (mut values, mut element) = (Vec::new(), None);
        for written in self.elements(written) {
            let operand = self.with_element(written, Self::operand);
            let own = self.complete(self.decayed(self.source(operand).ty).ty.nominal(self.db));
            if *element.get_or_insert(own) != own && !own.is_error() {
                return Operand::Value(self.fail(
                    Code::TypeMismatch,
                    "the elements of this list differ in type",
                    node,
                ));
            }
            let (offset, value) = (
                values.len() as u64 * own.size(self.db),
                self.pass(Given::Operand(operand), own.into(), node),
            );
            values.push(InitValue { offset: offset as u32, value, bits: None });
        }
        let Some(element) = element else {
            return Operand::Value(self.fail(
                Code::InvalidOperands,
                "an empty list has no type",
                node,
            ));
        };
        let ty = QualType {
            is_const: true,
            ..Type::array(self.db, element, Some(values.len() as u64)).into()
        };
        let (local, values) =
            (self.add_local(None, ty, node), self.body.init_values.alloc(&values));
        self.whole_object(
            PlaceKind::Temporary { local, init: Init { zero_fill: false, values } },
            ty,
            node,
        )
    }

    /// Temporaries that hold what `begin()` and `end()` give.
    fn iterators(&mut self, range: Type, address: LocalId, node: NodeId) -> Option<[LocalId; 2]> {
        let class = class_of(self.db, range)?;
        let mut call = |name: &str| {
            let segment = Segment { name: Name::new(self.db, name), arguments: None, node };
            let pointer = self.load_local(address);
            let (object, mut decls) =
                (self.deref(pointer, node), self.methods(class, segment.name, node));
            let result = if decls.is_empty() {
                self.add_associated(&mut decls, segment.name, &[Given::Operand(object)], node);
                decls.first()?;
                self.call_best(&[segment], &decls, None, None, &[Given::Operand(object)], node)
            } else {
                self.call_best(&[segment], &decls, None, Some(object), &[], node)
            };
            let (start, ty) = (self.statements.len(), self.operand_type(result));
            let iterator = self.convert_implicitly(result, ty, node);
            let iterator = self.spill(iterator);
            self.end_declaration(iterator, start);
            Some(iterator)
        };
        Some([call("begin")?, call("end")?])
    }

    fn declare_element(&mut self, variable: ast::TypeNameId, element: Operand) {
        let declarator = self.ast.declarator_of(variable);
        let mut ty =
            self.deduced_type(self.pattern(variable), declarator, Some(self.source(element)));
        ty.ty = self.complete(ty.ty);
        let value = self.pass(Given::Operand(element), ty, declarator.node);
        let local =
            self.declare_parameter(&Param { name: declarator.name, ty, node: declarator.node });
        let start = self.statements.len();
        self.emit_declaration(local, value);
        self.end_declaration(local, start);
    }

    /// Emits a loop over `count` objects from `first` on, with the statements that `body` emits.
    pub(crate) fn for_each_element(
        &mut self,
        first: ExprId,
        count: u64,
        node: NodeId,
        body: impl FnOnce(&mut Self, Operand),
    ) {
        let first = self.spill(first);
        self.for_each_index(count, node, |checker, index| {
            let pointer = checker.load_local(first);
            let element = checker.element(Operand::Value(pointer), index, node);
            body(checker, element);
        });
    }

    /// Emits a loop over the numbers below `count`, with the statements that `body` emits.
    pub(crate) fn for_each_index(
        &mut self,
        count: u64,
        node: NodeId,
        body: impl FnOnce(&mut Self, ExprId),
    ) {
        let index_type = Type::scalar(self.index_scalar());
        let zero = self.constant(0, index_type, node);
        let index = self.spill(zero);
        let (position, end) = (self.load_local(index), self.constant(count, index_type, node));
        let condition = self.binary(ast::BinaryOp::Lt, position, end, node);
        self.emit_counted_loop(index, condition, node, |checker| {
            let index = checker.load_local(index);
            body(checker, index);
        });
    }

    /// `for (; condition; ++counter)`, with the statements that `body` emits.
    fn emit_counted_loop(
        &mut self,
        counter: LocalId,
        condition: ExprId,
        node: NodeId,
        body: impl FnOnce(&mut Self),
    ) {
        let counter = self.local_place(counter, false, node);
        let step = self.step(ast::BinaryOp::Add, false, (counter, node), node);
        let step = self.load(step);
        let (condition, step) = (Some(condition), Some(self.full_effect(step)));
        let mark = self.statements.len();
        body(self);
        let body = self.take_statements(mark);
        self.emit(StmtKind::Loop { condition, is_do_while: false, body, step, unroll: None }, node);
    }
}
