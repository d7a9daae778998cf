//! `?:`, after C++17's [expr.cond]: the type that its arms meet in, and whether it stands for an object.

use querk_syntax::NodeId;
use querk_syntax::ast::{self, Reference};

use crate::check::cpp::calls::resolution::Given;
use crate::check::cpp::classes::definition::class_of;
use crate::check::{Checker, Operand};
use crate::tree::{ExprId, ExprKind};
use crate::types::{QualType, Type};

/// Whether `to` has all the qualifiers of `from`.
fn keeps_qualifiers(from: QualType, to: QualType) -> bool {
    (to.is_const || !from.is_const) && (to.is_volatile || !from.is_volatile)
}

impl Checker<'_> {
    pub(super) fn cpp_conditional(
        &mut self,
        [condition, then, otherwise]: [ast::ExprId; 3],
        node: NodeId,
    ) -> Operand {
        let condition = self.value(condition);
        let arms = [then, otherwise].map(|arm| self.operand(arm));
        self.anchored(
            |it| it.token_before(then),
            |it| {
                let arms = it.matched_arms(arms, node);
                it.choose_operand(condition, arms, node)
            },
        )
    }

    /// Converts one arm to the type of the other, if a class is involved and just one of them can be.
    fn matched_arms(&mut self, mut arms: [Operand; 2], node: NodeId) -> [Operand; 2] {
        let [first, second] = arms.map(|arm| self.source(arm).ty.nominal(self.db));
        if first == second || [first, second].iter().all(|it| class_of(self.db, it.ty).is_none()) {
            return arms;
        }
        let (at, to) = match [
            self.target_for(arms[0], arms[1], node),
            self.target_for(arms[1], arms[0], node),
        ] {
            [Some(to), None] => (0, to),
            [None, Some(to)] => (1, to),
            [None, None] => return arms,
            [Some(_), Some(_)] => {
                return [Operand::Value(self.invalid_operands("?:", first.ty, second.ty, node)); 2];
            }
        };
        let converted = self.pass(Given::Operand(arms[at]), to, node);
        arms[at] = self.result_operand(converted, to, node);
        arms
    }

    /// What `arm` can be converted to so that it matches `other`.
    fn target_for(&mut self, arm: Operand, other: Operand, node: NodeId) -> Option<QualType> {
        let (source, wanted) = (self.source(arm), self.source(other).ty.nominal(self.db));
        let is_derived = self.distance(source.ty.ty, wanted.ty, node).is_some();
        if let Some(kind) = self.category(other) {
            let reference = self.reference_to(wanted, kind);
            let is_direct = is_derived && source.is_lvalue == (kind == Reference::Lvalue);
            if is_direct && keeps_qualifiers(source.ty, wanted)
                || !is_derived && self.reference_conversion(source, reference, node).is_some()
            {
                return Some(reference);
            }
        }
        if is_derived || self.distance(wanted.ty, source.ty.ty, node).is_some() {
            return (is_derived && keeps_qualifiers(source.ty, wanted)).then_some(wanted);
        }
        let value =
            if class_of(self.db, wanted.ty).is_some() { wanted } else { self.decayed(wanted) };
        self.rank(source, value, true, node).map(|_| value)
    }

    fn choose_operand(&mut self, condition: ExprId, arms: [Operand; 2], node: NodeId) -> Operand {
        let ([first, second], ty) =
            (arms.map(|arm| self.source(arm).ty), self.operand_type(arms[0]));
        let is_one_type = first.ty.nominal(self.db) == second.ty.nominal(self.db);
        let (is_const, is_volatile) =
            (first.is_const || second.is_const, first.is_volatile || second.is_volatile);
        let common = QualType { is_const, is_volatile, ..ty.into() };
        match self.category(arms[0]).filter(|&it| is_one_type && self.category(arms[1]) == Some(it))
        {
            Some(Reference::Lvalue) if !ty.is_array() && ty.as_function(self.db).is_none() => {
                self.chosen_variable(condition, arms, node)
            }
            Some(kind)
                if arms
                    .iter()
                    .all(|&it| !matches!(it, Operand::Place(it) if self.bits_of(it).is_some())) =>
            {
                let [then, otherwise] =
                    arms.map(|arm| self.pointer_to_object(arm, self.generic_pointer(common), node));
                let address = self.choose_or_select(condition, then, otherwise, node);
                self.follow(address, kind, node)
            }
            _ => {
                let [then, otherwise] =
                    arms.map(|arm| self.value_of_arm(arm, is_one_type.then_some(ty), node));
                let (then, otherwise) = (
                    self.null_as(then, self.type_of(otherwise)),
                    self.null_as(otherwise, self.type_of(then)),
                );
                self.insist_on_one_enum([then, otherwise].map(|it| self.type_of(it)), node);
                let result = self.choose_or_select(condition, then, otherwise, node);
                let result = self.detached(result);
                self.result_operand(result, QualType { ty: self.type_of(result), ..common }, node)
            }
        }
    }

    /// Arms of different types meet as numbers or pointers.
    fn value_of_arm(&mut self, arm: Operand, common: Option<Type>, node: NodeId) -> ExprId {
        if let Some(class) = common.filter(|&it| class_of(self.db, it).is_some()) {
            return self.copy(arm, class, false, node);
        }
        let value = self.load(arm);
        self.without_class(value)
    }

    /// A choice between two lvalues reads them. It takes their addresses only if that proves necessary.
    fn chosen_variable(&mut self, condition: ExprId, arms: [Operand; 2], node: NodeId) -> Operand {
        let values = arms.map(|arm| self.load(arm));
        let result = self.choose_or_select(condition, values[0], values[1], node);
        // A constant variable has been read as its value.
        let is_choice = matches!(self.body[result].kind, ExprKind::Conditional { .. });
        for (arm, value) in arms.into_iter().zip(values).filter(|_| is_choice) {
            if let (Operand::Place(place), Some(_)) = (arm, self.constant_bits(value)) {
                self.context_mut().categories.hidden_places.insert(value, place);
            }
        }
        Operand::Value(result)
    }
}
