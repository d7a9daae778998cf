//! How well an argument suits a parameter, after C++17's [over.best.ics].

use std::cmp::Ordering;

use querk_base::Db;
use querk_syntax::NodeId;
use querk_syntax::ast::Reference;

use super::Checker;
use super::classes::class_of;
use crate::types::{Pointer, QualType, Scalar, Type, TypeKind};

/// What matters about an argument.
#[derive(Clone, Copy)]
pub(super) struct ConversionSource {
    pub(super) ty: QualType,
    pub(super) is_lvalue: bool,
    pub(super) is_null: bool,
}

impl ConversionSource {
    /// The result of a function that returns `ty`.
    pub(super) fn returned(db: &dyn Db, ty: QualType) -> ConversionSource {
        let is_lvalue = ty.reference == Some(Reference::Lvalue);
        ConversionSource {
            ty: ty.referent(db).unwrap_or(ty),
            is_lvalue,
            is_null: ty.referent(db).unwrap_or(ty).ty.is_nullptr(db),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum RankTier {
    Exact,
    Promotion,
    Conversion,
    ByUser,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Rank {
    pub(super) level: RankTier,
    /// Decides between two of one level, if both have it. Less is better.
    pub(super) tie: Option<usize>,
    /// The reference that a new temporary is bound to. That decides last, if both have one.
    pub(super) binding: Option<Reference>,
}

impl Rank {
    pub(super) const fn of(level: RankTier) -> Rank {
        Rank { level, tie: None, binding: None }
    }

    pub(super) const fn with_tie(level: RankTier, tie: usize) -> Rank {
        Rank { level, tie: Some(tie), binding: None }
    }

    pub(super) fn compare(self, other: Rank) -> Ordering {
        let ties = self.tie.zip(other.tie);
        self.level
            .cmp(&other.level)
            .then(ties.map_or(Ordering::Equal, |(own, other)| own.cmp(&other)))
            .then(match (self.binding, other.binding) {
                (Some(Reference::Rvalue), Some(Reference::Lvalue)) => Ordering::Less,
                (Some(Reference::Lvalue), Some(Reference::Rvalue)) => Ordering::Greater,
                _ => Ordering::Equal,
            })
    }
}

/// What each step towards a base adds to a tie. Qualifiers add less.
const BASE_STEP: usize = 8;
/// A pointer takes any base over `void*`, and that over `bool`.
const TO_VOID: usize = usize::MAX / 2;

/// How many qualifiers `to` adds, or none if it drops one.
fn added_qualifiers(from: QualType, to: QualType) -> Option<usize> {
    let added = |had: bool, has: bool| (has || !had).then_some(usize::from(has && !had));
    Some(added(from.is_const, to.is_const)? + added(from.is_volatile, to.is_volatile)?)
}

impl<'db> Checker<'db> {
    /// How many steps lead from a type to the same type or to one of its bases.
    pub(super) fn distance(&mut self, from: Type, to: Type, node: NodeId) -> Option<usize> {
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
    pub(in crate::check) fn common_base(
        &mut self,
        one: Type,
        other: Type,
        node: NodeId,
    ) -> Option<Type> {
        let pairs = [(one, other), (other, one)].into_iter().filter(|_| one != other);
        let is_cpp = self.is_cpp();
        pairs
            .filter(|_| is_cpp)
            .find(|&(from, to)| self.distance(from, to, node).is_some())
            .map(|(_, base)| base)
    }

    pub(super) fn rank(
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
        let takes_temporary = !is_lvalue_reference || referent.is_const;
        let Some(distance) = self.distance(source.ty.ty, referent.ty, node) else {
            if by_user && self.reference_conversion(source, param, node).is_some() {
                return Some(Rank::of(RankTier::ByUser));
            }
            let rank =
                self.rank_value(source, referent.ty, by_user, node).filter(|_| takes_temporary)?;
            return Some(Rank { binding: param.reference, ..rank });
        };
        if !(if source.is_lvalue { is_lvalue_reference } else { takes_temporary }) {
            return None;
        }
        let misses_move = usize::from(!source.is_lvalue && is_lvalue_reference);
        let tie = distance * BASE_STEP + 4 * misses_move + added_qualifiers(source.ty, referent)?;
        Some(Rank::with_tie(
            if distance == 0 { RankTier::Exact } else { RankTier::Conversion },
            tie,
        ))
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
                Some(0) => Some(Rank::of(RankTier::Exact)),
                Some(distance) => Some(Rank::with_tie(RankTier::Conversion, distance * BASE_STEP)),
                None if by_user && self.closure_as_function(from, to, node).is_some() => {
                    Some(Rank::of(RankTier::ByUser))
                }
                None if by_user => {
                    self.user_conversion(source, to, false, node).map(|(_, rank)| rank)
                }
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
        let (level, tie) =
            match (from.pointee.ty.as_pointer(self.db), to.pointee.ty.as_pointer(self.db)) {
                (Some(from), Some(inner)) if to.pointee.is_const => {
                    let rank = self
                        .rank_pointer(from, inner, node)
                        .filter(|it| it.level == RankTier::Exact)?;
                    (RankTier::Exact, rank.tie?)
                }
                _ => match self.distance(from.pointee.ty, to.pointee.ty, node) {
                    Some(0) => (RankTier::Exact, 0),
                    Some(distance) => (RankTier::Conversion, distance * BASE_STEP),
                    None if to.pointee.ty == Type::VOID
                        && from.pointee.ty.as_function(self.db).is_none() =>
                    {
                        (RankTier::Conversion, TO_VOID)
                    }
                    None => return None,
                },
            };
        Some(Rank::with_tie(level, tie + added))
    }
}
