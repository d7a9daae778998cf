//! Overload resolution, with the results that clang gives for C.

use smallvec::SmallVec;

use super::Checker;
use super::conversions::{contains_space, drops_qualifiers};
use crate::tree::{Callee, ExprId};
use crate::types::{Scalar, Type, TypeKind};

/// How well an argument fits a parameter, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    AddsQualifiers,
    BecomesGeneric,
    Promotion,
    Conversion,
    Splat,
    FromVoidPointer,
    IncompatiblePointer,
    IncompatibleAndGeneric,
}

pub(super) enum Resolution<'a> {
    Found(&'a Callee),
    Ambiguous(&'a Callee, &'a Callee),
    NoneFits,
}

type Fits = SmallVec<[Fit; 8]>;

/// A call that needs no warning beats one that does, and otherwise no argument may fit worse.
fn is_better(first: &Fits, second: &Fits) -> bool {
    let is_sound = |fits: &Fits| fits.iter().all(|&fit| fit < Fit::IncompatiblePointer);
    if is_sound(first) != is_sound(second) {
        return is_sound(first);
    }
    first != second && first.iter().zip(second).all(|(a, b)| a <= b)
}

impl Checker<'_> {
    /// Of candidates with the same parameters, the first hides the others.
    pub(super) fn resolve<'a>(
        &self,
        candidates: impl Iterator<Item = &'a Callee> + Clone,
        arguments: &[ExprId],
    ) -> Resolution<'a> {
        let candidates = candidates.filter(|candidate| candidate.params.len() == arguments.len());
        let is_exact = |candidate: &&Callee| {
            candidate
                .params
                .iter()
                .zip(arguments)
                .all(|(&param, &argument)| self.type_of(argument) == param)
        };
        if let Some(exact) = candidates.clone().find(is_exact) {
            return Resolution::Found(exact);
        }

        let fits = |candidate: &'a Callee| {
            let fits =
                candidate.params.iter().zip(arguments).map(|(&param, &it)| self.fit(it, param));
            Some((candidate, fits.collect::<Option<Fits>>()?))
        };
        let viable: SmallVec<[(&Callee, Fits); 16]> = candidates.filter_map(fits).collect();
        let Some(best) = viable
            .iter()
            .reduce(|best, next| if is_better(&next.1, &best.1) { next } else { best })
        else {
            return Resolution::NoneFits;
        };
        match viable
            .iter()
            .find(|other| other.0.params != best.0.params && !is_better(&best.1, &other.1))
        {
            Some(rival) => Resolution::Ambiguous(best.0, rival.0),
            None => Resolution::Found(best.0),
        }
    }

    fn fit(&self, argument: ExprId, param: Type) -> Option<Fit> {
        let ty = self.type_of(argument);
        Some(match (ty.kind(self.db), param.kind(self.db)) {
            _ if ty == param => Fit::Exact,
            (TypeKind::Scalar(from), TypeKind::Scalar(Scalar::Int)) if *from < Scalar::Int => {
                Fit::Promotion
            }
            (TypeKind::Scalar(Scalar::Float), TypeKind::Scalar(Scalar::Double)) => Fit::Promotion,
            (TypeKind::Scalar(_), TypeKind::Scalar(_))
            | (TypeKind::Pointer(_), TypeKind::Scalar(Scalar::Bool)) => Fit::Conversion,
            (TypeKind::Scalar(_), TypeKind::Vector(..)) => Fit::Splat,
            (_, TypeKind::Pointer(_)) if self.is_null(argument) => Fit::Conversion,
            (TypeKind::Pointer(from), TypeKind::Pointer(to)) => {
                match (from.pointee.ty, to.pointee.ty) {
                    _ if !contains_space(to.space(), from.space()) => return None,
                    _ if drops_qualifiers(from, to) => Fit::IncompatiblePointer,
                    (a, b) if a == b && from.space() == to.space() => Fit::AddsQualifiers,
                    (a, b) if a == b => Fit::BecomesGeneric,
                    (_, b) if b == Type::VOID => Fit::Conversion,
                    (a, _) if a == Type::VOID => Fit::FromVoidPointer,
                    _ if from.space() == to.space() => Fit::IncompatiblePointer,
                    _ => Fit::IncompatibleAndGeneric,
                }
            }
            _ if self.is_opaque_constant(argument, param) => Fit::Conversion,
            _ => return None,
        })
    }
}
