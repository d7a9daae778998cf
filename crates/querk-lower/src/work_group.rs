//! A kernel's `local` variables and the scratch memory of `work_group_*`, which are globals in the IR.

use querk_base::Db;
use querk_ir::{Global, Space, Symbol};
use querk_sema::tree::LocalId;
use querk_sema::{AddressSpace, Body, SourceFunctionKey};
use rustc_hash::FxHashMap;

use crate::types;

/// Larger work-groups take several rounds to scan.
pub(crate) const SCRATCH_SLOTS: u32 = 256;

/// There is one scratch variable for slots of 4 bytes, and one for 8.
pub(crate) fn scratch(slot_bytes: u32) -> Global {
    Global {
        space: Space::Local,
        size: SCRATCH_SLOTS * slot_bytes,
        align: slot_bytes,
        bytes: None,
        relocations: Vec::new(),
    }
}

pub(crate) fn variables(
    db: &dyn Db,
    owner: SourceFunctionKey,
    body: &Body,
) -> impl Iterator<Item = (LocalId, Symbol)> {
    let mut counts = FxHashMap::default();
    let shared = body.locals.iter().filter(|(_, local)| local.space == AddressSpace::Local);
    shared.map(move |(id, local)| {
        let name = local.name.map_or("", |name| name.text(db));
        let nth = *counts.entry(name).and_modify(|count| *count += 1).or_insert(0);
        (id, Symbol::local(owner.text(db), name, nth))
    })
}

pub(crate) fn find(
    db: &dyn Db,
    owner: SourceFunctionKey,
    body: &Body,
    name: &Symbol,
) -> Option<Global> {
    let (id, _) = variables(db, owner, body).find(|(_, symbol)| symbol == name)?;
    Some(Global {
        space: Space::Local,
        size: types::size(db, body[id].ty),
        align: body[id].align,
        bytes: None,
        relocations: Vec::new(),
    })
}
