//! Objects that exist before any kernel runs: program-scope variables, `constant` and `static`
//! variables of functions, and string literals.

use std::fmt;

use querk_syntax::ast::AddressSpace;
use querk_syntax::{ItemKey, Name, NodeId};

use crate::types::Type;

/// Names a static in its unit: `name` at program scope, and otherwise `item/name#n`, where `n`
/// counts the item's statics of that name and is left out for the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StaticKey(pub(crate) Name);

impl StaticKey {
    /// The inverse of [`StaticKey::as_str`].
    pub fn new(text: &str) -> StaticKey {
        StaticKey(Name::new(text))
    }

    pub(crate) fn nested(owner: ItemKey, name: &str, nth: u32) -> StaticKey {
        match nth {
            0 => StaticKey::new(&format!("{owner}/{name}")),
            _ => StaticKey::new(&format!("{owner}/{name}#{nth}")),
        }
    }

    /// The item that holds a static that is not at program scope.
    pub(crate) fn owner(self) -> Option<ItemKey> {
        ItemKey::parse(self.as_str().split_once('/')?.0)
    }

    pub fn as_str(self) -> &'static str {
        self.0.as_str()
    }
}

impl fmt::Display for StaticKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Static {
    pub key: StaticKey,
    pub ty: Type,
    /// `Constant`, or from OpenCL C 2.0 also `Global`.
    pub space: AddressSpace,
    pub align: u32,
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
