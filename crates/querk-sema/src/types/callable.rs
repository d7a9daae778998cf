//! The types of C++ that lead to functions and members.
//!
//! A device has no addresses of code, so the address of a function is a number that follows from its
//! key and its file. A pointer to a member function is that number too. One to a data member is its
//! offset plus one, so that null is zero. Neither has the host's representation.

use std::hash::BuildHasher;

use querk_base::{Db, Unit};
use querk_syntax::{Name, sym};
use rustc_hash::FxBuildHasher;

use super::{QualType, Scalar, Type, TypeKind};
use crate::qualified::{Kind, Qualified, TemplateArgument};
use crate::table::{SemanticTables, lock};

/// All its types are [nominal](QualType::nominal).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: QualType,
    pub params: Box<[QualType]>,
    /// Of a member function.
    pub is_const: bool,
}

/// `member Class::*`
#[derive(Clone, Copy)]
pub(crate) struct MemberPointer {
    pub(crate) class: Type,
    pub(crate) member: QualType,
}

/// The name of the path that tells one type of pointer to a member from another.
const MEMBER_POINTER: Name = sym::COLON_COLON;

impl Type {
    pub(crate) fn function(
        db: &dyn Db,
        result: QualType,
        params: impl Iterator<Item = QualType>,
        is_const: bool,
    ) -> Type {
        let params =
            params.map(|it| QualType { is_const: false, is_volatile: false, ..it.nominal(db) });
        let function =
            FunctionType { result: result.nominal(db), params: params.collect(), is_const };
        Type::intern(db, TypeKind::Function(function))
    }

    pub fn as_function(self, db: &dyn Db) -> Option<&FunctionType> {
        match self.kind(db) {
            TypeKind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The function that a pointer points to.
    pub fn pointed_function(self, db: &dyn Db) -> Option<&FunctionType> {
        self.as_pointer(db)?.pointee.ty.as_function(db)
    }

    /// Like an enum, it is an integer in all but identity.
    pub(crate) fn member_pointer(db: &dyn Db, class: Type, member: QualType) -> Type {
        let arguments = [class.into(), member].map(|it| TemplateArgument::Type(it.nominal(db)));
        let path = Qualified::GLOBAL.child(db, MEMBER_POINTER, Kind::Type(None), Some(&arguments));
        Type::enumeration(db, path, Scalar::ULong)
    }

    pub(crate) fn as_member_pointer(self, db: &dyn Db) -> Option<MemberPointer> {
        match *self.enum_path(db).filter(|it| it.name(db) == MEMBER_POINTER)?.arguments(db) {
            [TemplateArgument::Type(class), TemplateArgument::Type(member)] => {
                Some(MemberPointer { class: class.ty, member })
            }
            _ => None,
        }
    }

    /// The function that a pointer of either kind leads to.
    pub(crate) fn callee(self, db: &dyn Db) -> Option<&FunctionType> {
        self.pointed_function(db).or_else(|| self.as_member_pointer(db)?.member.ty.as_function(db))
    }

    /// Whether it, or the type of one of its parts, is one that `is_wanted`.
    pub(crate) fn holds(self, db: &dyn Db, is_wanted: &impl Fn(Type) -> bool) -> bool {
        match self.innermost(db).kind(db) {
            TypeKind::Record(record) => {
                record.fields.iter().any(|it| it.ty.ty.holds(db, is_wanted))
            }
            _ => is_wanted(self.innermost(db)),
        }
    }
}

impl Qualified {
    /// Of a function. None in the all but impossible case that another function has the same.
    ///
    /// Another file of the program may mean another function by the same key, and so may this file
    /// with other macros. A pointer from there must not be taken for this function.
    pub(crate) fn address(self, db: &dyn Db, unit: Unit) -> Option<u64> {
        let file = (unit.root(db).path(db), &unit.language(db).macros);
        let address = FxBuildHasher.hash_one((file, self.key().text(db))).max(1);
        let owner = *lock(&SemanticTables::of(db).addresses).entry(address).or_insert(self);
        (owner == self).then_some(address)
    }

    pub(crate) fn at_address(db: &dyn Db, address: u64) -> Option<Qualified> {
        lock(&SemanticTables::of(db).addresses).get(&address).copied()
    }
}
