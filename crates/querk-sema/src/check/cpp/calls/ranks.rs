//! How well an argument suits a parameter, after C++17's [over.best.ics].

use std::cmp::Ordering;

use querk_base::Db;
use querk_syntax::NodeId;
use querk_syntax::ast::Reference;

use crate::check::cpp::Checker;
use crate::check::cpp::classes::definition::class_of;
use crate::qualified::Qualified;
use crate::types::{Pointer, QualType, Scalar, Type, TypeKind};

/// What matters about an argument.
#[derive(Clone, Copy)]
pub(crate) struct ConversionSource {
    pub(crate) ty: QualType,
    pub(crate) is_lvalue: bool,
    pub(crate) is_null: bool,
}

impl ConversionSource {
    /// The kind of reference that a forwarding one would be.
    pub(crate) fn reference(self) -> Reference {
        if self.is_lvalue { Reference::Lvalue } else { Reference::Rvalue }
    }

    /// The result of a function that returns `ty`.
    pub(crate) fn returned(db: &dyn Db, ty: QualType) -> ConversionSource {
        let is_lvalue = ty.reference == Some(Reference::Lvalue);
        ConversionSource {
            ty: ty.referent(db).unwrap_or(ty),
            is_lvalue,
            is_null: ty.referent(db).unwrap_or(ty).ty.is_nullptr(db),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RankTier {
    Exact,
    Promotion,
    Conversion,
    ByUser,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rank {
    pub(crate) level: RankTier,
    /// Decides between two of one level, if both have it. Less is better.
    tie: Option<usize>,
    /// The base that a class, or a pointer to one, is converted to. Only related ones are compared.
    base: Option<Type>,
    /// How many qualifiers a pointer gains.
    added: Option<usize>,
    /// The reference that is bound, if the parameter is one.
    binding: Option<QualType>,
    /// If it is `ByUser`, the function that does it and the level of the conversion after that.
    /// The other fields are about that conversion too.
    via: Option<(Qualified, RankTier)>,
}

impl Rank {
    pub(crate) const fn of(level: RankTier) -> Rank {
        Rank { level, tie: None, base: None, added: None, binding: None, via: None }
    }

    pub(crate) const fn with_tie(level: RankTier, tie: usize) -> Rank {
        Rank { tie: Some(tie), ..Rank::of(level) }
    }

    fn to_base(base: Type, steps: usize) -> Rank {
        match steps {
            0 => Rank::of(RankTier::Exact),
            _ => Rank { base: Some(base), ..Rank::with_tie(RankTier::Conversion, steps) },
        }
    }

    /// This conversion after a constructor or a conversion function.
    pub(crate) fn after(self, function: Qualified) -> Rank {
        Rank { level: RankTier::ByUser, via: Some((function, self.level)), ..self }
    }

    pub(super) fn demoted(self) -> Rank {
        Rank { level: RankTier::ByUser, ..self }
    }

    pub(crate) fn binding(self, param: QualType) -> Rank {
        Rank { binding: param.reference.map(|_| param), ..self }
    }
}

/// A pointer takes any base over `void*`, and that over `bool`.
const TO_VOID: usize = usize::MAX / 2;

/// How many qualifiers `to` adds, or none if it drops one.
fn added_qualifiers(from: QualType, to: QualType) -> Option<usize> {
    let added = |had: bool, has: bool| (has || !had).then_some(usize::from(has && !had));
    Some(added(from.is_const, to.is_const)? + added(from.is_volatile, to.is_volatile)?)
}

/// Of two references to one type, that with fewer qualifiers is better.
fn compare_referents(db: &dyn Db, one: QualType, other: QualType) -> Ordering {
    match one.referent(db).zip(other.referent(db)) {
        Some((one, other)) if one.ty.nominal(db) == other.ty.nominal(db) => {
            added_qualifiers(other, one).is_some().cmp(&added_qualifiers(one, other).is_some())
        }
        _ => Ordering::Equal,
    }
}

impl<'db> Checker<'db> {
    /// `Less` if the first is the better one.
    pub(crate) fn compare_ranks(&mut self, one: Rank, other: Rank, node: NodeId) -> Ordering {
        let (db, [own_via, other_via]) = (self.db, [one.via, other.via]);
        if one.level != other.level || own_via.map(|it| it.0) != other_via.map(|it| it.0) {
            return one.level.cmp(&other.level);
        }
        let is_unrelated = one.base.zip(other.base).is_some_and(|(own, other)| {
            self.distance(own, other, node).or_else(|| self.distance(other, own, node)).is_none()
        });
        let order = |own: Option<usize>, other| {
            own.zip(other)
                .filter(|_| !is_unrelated)
                .map_or(Ordering::Equal, |(own, other)| own.cmp(&other))
        };
        let references = one.binding.zip(other.binding).map_or(Ordering::Equal, |(own, other)| {
            let is_lvalue = |it: QualType| it.reference == Some(Reference::Lvalue);
            is_lvalue(own).cmp(&is_lvalue(other)).then(compare_referents(db, own, other))
        });
        (own_via.map(|it| it.1).cmp(&other_via.map(|it| it.1)))
            .then(order(one.tie, other.tie))
            .then(order(one.added, other.added))
            .then(references)
    }

    /// How many steps lead from a type to the same type or to one of its bases.
    pub(crate) fn distance(&mut self, from: Type, to: Type, node: NodeId) -> Option<usize> {
        if from.nominal(self.db) == to.nominal(self.db) {
            return Some(0);
        }
        let (derived, base) = (class_of(self.db, from)?, class_of(self.db, to)?);
        let steps = self.lineage(derived, node).iter().position(|&class| class == base)?;
        // A class has no bases before it is defined.
        let is_defined = self.context().site.is_in_template() || {
            let definition = self.class(derived, node)?.site.item;
            querk_syntax::is_visible_to(self.db, definition, self.item)
        };
        (steps == 0 || is_defined).then_some(steps)
    }

    /// Whichever of two types is the other, or a base of it.
    pub(crate) fn common_base(&mut self, one: Type, other: Type, node: NodeId) -> Option<Type> {
        let pairs = [(one, other), (other, one)].into_iter().filter(|_| one != other);
        let is_cpp = self.is_cpp();
        pairs
            .filter(|_| is_cpp)
            .find(|&(from, to)| self.distance(from, to, node).is_some())
            .map(|(_, base)| base)
    }

    pub(crate) fn rank(
        &mut self,
        source: ConversionSource,
        param: QualType,
        by_user: bool,
        node: NodeId,
    ) -> Option<Rank> {
        let Some(referent) = param.referent(self.db) else {
            return self.rank_value(source, param.ty, by_user, node);
        };
        let is_lvalue_reference = param.reference == Some(Reference::Lvalue);
        let takes_temporary = !is_lvalue_reference || referent.is_const && !referent.is_volatile;
        let Some(distance) = self.distance(source.ty.ty, referent.ty, node) else {
            if by_user && let Some(head) = self.reference_conversion(source, param, node) {
                let result = ConversionSource::returned(self.db, head.result?);
                return Some(self.rank(result, param, false, node)?.after(head.path));
            }
            takes_temporary.then_some(())?;
            // A conversion function's lvalue is no temporary that an rvalue reference could take.
            let lvalue = QualType { reference: Some(Reference::Lvalue), ..param };
            if by_user
                && !is_lvalue_reference
                && self.reference_conversion(source, lvalue, node).is_some()
            {
                return None;
            }
            return Some(self.rank_value(source, referent.ty, by_user, node)?.binding(param));
        };
        if !(if source.is_lvalue { is_lvalue_reference } else { takes_temporary }) {
            return None;
        }
        added_qualifiers(source.ty, referent)?;
        let added = (referent.ty.is_pointer() || referent.ty.is_array()).then_some(0);
        Some(Rank { added, ..Rank::to_base(referent.ty, distance) }.binding(param))
    }

    fn rank_value(
        &mut self,
        source: ConversionSource,
        to: Type,
        by_user: bool,
        node: NodeId,
    ) -> Option<Rank> {
        let from = self.decayed(source.ty).ty;
        if class_of(self.db, from).is_some() || class_of(self.db, to).is_some() {
            return match self.distance(from, to, node) {
                Some(distance) => Some(Rank::to_base(to, distance)),
                None if by_user && self.closure_as_function(from, to, node).is_some() => {
                    Some(Rank::of(RankTier::ByUser))
                }
                None if by_user => self.user_conversion(source, to, false, node).map(|it| it.rank),
                None => None,
            };
        }
        if (from.is_enum() || to.is_enum())
            && let Some(rank) = self.rank_member_pointer(source, to, node)
        {
            return Some(rank);
        }
        let level = match (from.kind(self.db), to.kind(self.db)) {
            (_, TypeKind::Pointer(_)) if source.is_null && from != to => RankTier::Conversion,
            _ if from.is_nullptr(self.db) && from != to => return None,
            (TypeKind::Pointer(from), TypeKind::Pointer(to)) => {
                return self.rank_pointer(from, to, node);
            }
            _ if from == to => RankTier::Exact,
            _ if to.is_enum() || self.is_scoped_enum(from, node) => return None,
            (TypeKind::Pointer(_), TypeKind::Scalar(Scalar::Bool)) => {
                return Some(Rank::with_tie(RankTier::Conversion, usize::MAX));
            }
            (TypeKind::Scalar(Scalar::Float), TypeKind::Scalar(Scalar::Double)) => {
                RankTier::Promotion
            }
            (&TypeKind::Scalar(old), &TypeKind::Scalar(new))
                if from.is_enum() && new == old || old < Scalar::Int && new == Scalar::Int =>
            {
                // An enum prefers the narrow type that it was given to `int`.
                return Some(Rank::with_tie(RankTier::Promotion, usize::from(new != old)));
            }
            (TypeKind::Scalar(_), TypeKind::Scalar(_) | TypeKind::Vector(..)) => {
                RankTier::Conversion
            }
            _ => return None,
        };
        Some(Rank::of(level))
    }

    fn rank_pointer(&mut self, from: &Pointer, to: &Pointer, node: NodeId) -> Option<Rank> {
        let added = added_qualifiers(from.pointee, to.pointee)?;
        let rank = match (from.pointee.ty.as_pointer(self.db), to.pointee.ty.as_pointer(self.db)) {
            (Some(from), Some(inner)) if to.pointee.is_const => {
                self.rank_pointer(from, inner, node).filter(|it| it.level == RankTier::Exact)?
            }
            _ => match self.distance(from.pointee.ty, to.pointee.ty, node) {
                Some(distance) => Rank::to_base(to.pointee.ty, distance),
                None if to.pointee.ty == Type::VOID
                    && from.pointee.ty.as_function(self.db).is_none() =>
                {
                    Rank::with_tie(RankTier::Conversion, TO_VOID)
                }
                None => return None,
            },
        };
        Some(Rank { added: Some(rank.added.unwrap_or(0) + added), ..rank })
    }
}
