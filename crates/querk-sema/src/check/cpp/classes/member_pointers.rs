//! Pointers to members: `&Class::member`, `.*` and `->*`, and their conversions.

use querk_base::Code;
use querk_syntax::ast::{self, Path};
use querk_syntax::{NodeId, sym};

use crate::check::cpp::bodies::lambdas;
use crate::check::cpp::calls::ranks::{ConversionSource, Rank, RankTier};
use crate::check::cpp::names::lookup::Found;
use crate::check::{Checker, Operand, find_field};
use crate::tree::ExprId;
use crate::types::{MemberPointer, QualType, Scalar, Type, TypeKind};

impl<'db> Checker<'db> {
    pub(crate) fn member_pointer_type(&mut self, class: Path, member: QualType) -> Type {
        match self.resolve_scope(&self.ast[class]) {
            Some(class) if class.is_type(self.db) => {
                Type::member_pointer(self.db, Type::class(self.db, class), member)
            }
            Some(_) => {
                self.invalid_type("only a class has members to point to", self.ast[class][0].node)
                    .ty
            }
            None => Type::ERROR,
        }
    }

    /// `&operand`, if that is a qualified name of a member which needs an object.
    pub(crate) fn member_address(&mut self, operand: ast::ExprId, node: NodeId) -> Option<ExprId> {
        let ast::ExprKind::Path(path) = self.ast[operand].kind else { return None };
        let before =
            self.item.tokens(self.db).get(self.ast[operand].node.tokens().start().wrapping_sub(1));
        let last = self.ast[path].last().filter(|_| path.len() > 1 && before == Some(&sym::AMP))?;
        let owner = match self.if_readable(|it| it.try_resolve(&it.ast[path]).ok())? {
            Found::Field(owner) => owner,
            found => {
                let head = self.only_function(&found, node).filter(|it| it.object.is_some())?;
                // The address of a closure's `operator()` is that of a plain function here.
                if lambdas::is_closure(self.db, head.path.parent(self.db)) {
                    self.beyond("pointers to a closure's `operator()`", node);
                }
                self.insist_on_access(head.path.parent(self.db), last.name, node);
                return Some(self.address_of_function(&head, node));
            }
        };
        self.insist_on_access(owner, last.name, node);
        let class = self.complete(Type::class(self.db, owner));
        let field = match class.kind(self.db) {
            TypeKind::Record(record) => find_field(self.db, record, last.name),
            _ => None,
        };
        Some(match field {
            Some(field) if field.bits.is_none() && field.ty.reference.is_none() => self.constant(
                field.offset + 1,
                Type::member_pointer(self.db, class, field.ty),
                node,
            ),
            Some(_) => self.fail(
                Code::InvalidOperands,
                "nothing can point to a bit-field or a reference",
                node,
            ),
            None => {
                self.beyond("pointers to the members of a class that is not complete yet", node);
                self.missing(node)
            }
        })
    }

    /// The operands of `.*` or `->*`, with the object as the pointer's own class. None after an error.
    pub(crate) fn object_and_member(
        &mut self,
        id: ast::ExprId,
    ) -> Option<(Operand, ExprId, MemberPointer)> {
        let ast::Expr { kind: ast::ExprKind::ThroughMember { base, member, is_arrow }, node } =
            self.ast[id]
        else {
            return None;
        };
        let mut object = self.operand(base);
        if is_arrow {
            let pointer = self.load(object);
            object = self.deref(pointer, node);
        }
        let (class, pointer) = (self.operand_type(object), self.value(member));
        let target = self.type_of(pointer).as_member_pointer(self.db);
        let Some(target) = target.filter(|it| self.distance(class, it.class, node).is_some())
        else {
            self.invalid_operands(".*", class, self.type_of(pointer), node);
            return None;
        };
        let object = self.object(object)?;
        Some((Operand::Place(self.as_base(object, target.class)), pointer, target))
    }

    /// `object.*pointer`, for a data member.
    pub(crate) fn through_member(&mut self, id: ast::ExprId, node: NodeId) -> Operand {
        let Some((object, pointer, MemberPointer { member, .. })) = self.object_and_member(id)
        else {
            return Operand::Value(self.missing(node));
        };
        if member.ty.as_function(self.db).is_some() {
            return Operand::Value(self.fail(
                Code::InvalidOperands,
                "a member function can only be called",
                node,
            ));
        }
        let source @ ConversionSource { ty: whole, .. } = self.source(object);
        let bytes = self.pointer_to_object(
            object,
            self.generic_pointer(Type::scalar(Scalar::UChar).into()),
            node,
        );
        let (position, one) =
            (self.convert(pointer, Type::scalar(Scalar::Long)), self.constant(1, Type::INT, node));
        let offset = self.binary(ast::BinaryOp::Sub, position, one, node);
        let address = self.binary(ast::BinaryOp::Add, bytes, offset, node);
        let (is_const, is_volatile) =
            (whole.is_const || member.is_const, whole.is_volatile || member.is_volatile);
        let address = self
            .convert(address, self.generic_pointer(QualType { is_const, is_volatile, ..member }));
        self.follow(address, source.reference(), node)
    }

    /// None unless one of the two types is a pointer to a member, and `source` converts to `to`.
    pub(crate) fn rank_member_pointer(
        &mut self,
        source: ConversionSource,
        to: Type,
        node: NodeId,
    ) -> Option<Rank> {
        match (source.ty.ty.as_member_pointer(self.db), to.as_member_pointer(self.db)) {
            (None, Some(_)) if source.is_null => Some(Rank::of(RankTier::Conversion)),
            (Some(_), None) if to == Type::BOOL => {
                Some(Rank::with_tie(RankTier::Conversion, usize::MAX))
            }
            (Some(old), Some(new))
                if old.member.ty == new.member.ty
                    && (new.member.is_const || !old.member.is_const) =>
            {
                let steps = self.distance(new.class, old.class, node)?;
                let tier = if steps == 0 { RankTier::Exact } else { RankTier::Conversion };
                Some(Rank::with_tie(tier, steps + usize::from(new.member != old.member)))
            }
            _ => None,
        }
    }

    /// Converts a pointer to a member of one class to a pointer to a member of a related one.
    pub(crate) fn moved_between_members(&mut self, pointer: ExprId, to: Type) -> Option<ExprId> {
        let (old, new) =
            (self.type_of(pointer).as_member_pointer(self.db)?, to.as_member_pointer(self.db)?);
        let node = self.body[pointer].node;
        if old.class != new.class && old.member.ty.as_function(self.db).is_some() {
            self.beyond("conversions of a pointer to a member function to another class", node);
        }
        let step = self.step_between(new.class, old.class, node)?;
        let (mark, number) =
            (self.statements.len(), self.convert(pointer, Type::scalar(Scalar::ULong)));
        if let Some(bits) = self.constant_bits(number) {
            return Some(self.constant(
                if bits == 0 { 0 } else { bits.wrapping_add(step) },
                to,
                node,
            ));
        }
        // A null pointer stays null.
        let (ty, number) = (self.type_of(number), self.spill(number));
        let [tested, moved] = [number; 2].map(|it| self.load_local(it));
        let (step, null) = (self.constant(step, ty, node), self.zero(ty, node));
        let moved = self.binary(ast::BinaryOp::Add, moved, step, node);
        let result = self.choose_or_select(tested, moved, null, node);
        let result = self.convert(result, to);
        Some(self.sequence(mark, result, node))
    }

    /// `value`, or if that is null and meets a pointer to a member, the null of that type.
    pub(crate) fn null_as(&mut self, value: ExprId, other: Type) -> ExprId {
        let is_wanted = other.as_member_pointer(self.db).is_some() && self.is_null(value);
        if is_wanted { self.convert(value, other) } else { value }
    }

    /// For what the host can read or write, since its pointers to members have other bits.
    pub(crate) fn refuse_member_pointers(&mut self, ty: Type, node: NodeId) {
        if ty.holds(self.db, &|it| it.as_member_pointer(self.db).is_some()) {
            self.beyond("pointers to members in memory that the host shares", node);
        }
    }
}
