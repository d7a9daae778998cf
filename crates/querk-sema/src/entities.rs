//! What an item offers to the items after it.

use std::sync::Arc;

use querk_base::Db;
use querk_syntax::{Item, ItemKind, Name, NameKind, NodeId, Scope, is_cpp};

use crate::check;
use crate::heads::Signature;
use crate::queries::typed;
use crate::statics::StaticKey;
use crate::tree::LocalId;
use crate::types::{QualType, Type};

/// What an ordinary identifier means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entity {
    Typedef(QualType),
    /// An enumeration constant or a constant sampler.
    Constant(Type, u64),
    /// `value` is that of a `const` scalar with a constant initialiser.
    Local {
        id: LocalId,
        is_const: bool,
        value: Option<u64>,
    },
    /// A local that holds the address of what its name stands for.
    Reference(LocalId),
    Static {
        key: StaticKey,
        ty: QualType,
        value: Option<u64>,
        is_defined: bool,
    },
    /// One or more overloads.
    Function,
    /// Its declaration is broken, and has been reported.
    Broken,
}

/// What the name after `struct`, `union` or `enum` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tag {
    /// A record, or the integer type of an enum.
    pub(crate) ty: Type,
    pub(crate) node: NodeId,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Declarations {
    pub(crate) entities: rustc_hash::FxHashMap<Name, (Entity, NodeId)>,
    pub(crate) tags: Vec<(Name, Tag)>,
    pub(crate) functions: Vec<Signature>,
}

/// Depends only on earlier items, so it cannot be part of a cycle. An edit to a function's body or
/// to the elements of a table leaves it equal. An item of C++ offers nothing.
#[salsa::tracked(returns(deref))]
pub(crate) fn declarations<'db>(db: &'db dyn Db, item: Item<'db>) -> Arc<Declarations> {
    match item.key(db).kind {
        _ if is_cpp(db, item.unit(db)) => Arc::default(),
        ItemKind::Function => Arc::new(check::function_head(db, item)),
        ItemKind::Declaration => Arc::clone(&typed(db, item).declarations),
    }
}

/// The definition of `tag` before `user`, which may reach it through a pointer and never name it.
#[salsa::tracked(returns(copy))]
pub(crate) fn tag_definition<'db>(db: &'db dyn Db, user: Item<'db>, tag: Name) -> Option<Type> {
    let mut bindings = Scope::around(db, user).bindings_before(tag, user.key(db));
    let binding = bindings.find(|binding| binding.kind == NameKind::Tag)?;
    declarations(db, binding.item).tag(tag).map(|tag| tag.ty)
}

impl Declarations {
    pub(crate) fn tag(&self, name: Name) -> Option<Tag> {
        self.tags.iter().find(|(declared, _)| *declared == name).map(|&(_, tag)| tag)
    }
}
