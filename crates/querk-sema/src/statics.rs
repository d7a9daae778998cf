//! Objects that exist before any kernel runs: program-scope variables, `constant` and `static`
//! variables of functions, and string literals.

use querk_base::Db;
use querk_syntax::ast::AddressSpace;
use querk_syntax::{ItemKey, Name, NodeId};

use crate::qualified::Qualified;
use crate::types::Type;

/// Names a static in its unit: `name` at program scope, and otherwise `item/name#n`, where `n`
/// counts the item's statics of that name and is left out for the first. In C++ the keys of a
/// [`Qualified`] take the place of `name` and of `item`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StaticKey(pub(crate) Name);

impl StaticKey {
    /// The inverse of [`StaticKey::text`].
    pub fn new(db: &dyn Db, text: &str) -> StaticKey {
        StaticKey(Name::new(db, text))
    }

    pub(crate) fn nested(db: &dyn Db, owner: &str, name: &str, nth: u32) -> StaticKey {
        match nth {
            0 => StaticKey::new(db, &format!("{owner}/{name}")),
            _ => StaticKey::new(db, &format!("{owner}/{name}#{nth}")),
        }
    }

    /// The item that holds a static that is not at program scope.
    pub(crate) fn owner(self, db: &dyn Db) -> Option<ItemKey> {
        ItemKey::parse(db, self.text(db).split_once('/')?.0)
    }

    /// The variable or function of C++ whose definition holds it.
    pub(crate) fn holder(self, db: &dyn Db) -> Option<Qualified> {
        let owner = || Qualified::from_key(db, Name::new(db, self.text(db).rsplit_once('/')?.0));
        Qualified::from_key(db, self.0).or_else(owner)
    }

    pub fn text(self, db: &dyn Db) -> &str {
        self.0.text(db)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Static {
    pub key: StaticKey,
    pub ty: Type,
    /// `Constant`, from OpenCL C 2.0 also `Global`, and in HIP also `Local`.
    pub space: AddressSpace,
    pub align: u32,
    /// Nothing changes it, whatever its space.
    pub is_constant: bool,
    /// As many as the type's size, little-endian, with zeros for padding and for relocations.
    pub bytes: Vec<u8>,
    /// Ascending by offset. They may form cycles between statics.
    pub relocations: Vec<Relocation>,
    /// Where it is defined.
    pub item: ItemKey,
    pub node: NodeId,
}

/// The pointer at `offset` holds the address of `target` plus `addend` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub target: StaticKey,
    pub addend: i64,
}
