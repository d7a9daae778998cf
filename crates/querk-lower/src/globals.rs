//! The variable, string or table behind each symbol.

use std::sync::Arc;

use querk_base::{Db, Unit};
use querk_ir::{Global, Relocation, Space, Symbol, SymbolKind};
use querk_sema::{self as sema, StaticKey};

use crate::linking::{LinkSet, LinkedUnit, qualified, resolve};
use crate::{library, llvm, printf, shader, types, work_group};

/// The variable or string that an instruction or a relocation names, or none if it is only
/// declared.
pub fn global_named<'db>(
    db: &'db dyn Db,
    user: impl Into<LinkedUnit<'db>>,
    name: &Symbol,
) -> Option<&'db Arc<Global>> {
    let user = user.into();
    let (unit, name) = resolve(db, user, name);
    match user.set.filter(|_| !name.is_library()) {
        Some(set) => linked_global(db, unit, set, name),
        None => global(db, unit, name),
    }
}

#[salsa::tracked(returns(as_ref))]
fn linked_global<'db>(
    db: &'db dyn Db,
    unit: Unit,
    set: LinkSet<'db>,
    name: Symbol,
) -> Option<Arc<Global>> {
    let mut global = global(db, unit, name)?.clone();
    if !global.relocations.is_empty() {
        for relocation in &mut Arc::make_mut(&mut global).relocations {
            relocation.target = qualified(db, unit, set, &relocation.target);
        }
    }
    Some(global)
}

#[salsa::tracked(returns(as_ref))]
fn global(db: &dyn Db, unit: Unit, name: Symbol) -> Option<Arc<Global>> {
    let global = match name.kind() {
        SymbolKind::Library { .. } => {
            let entry = library::find(db, unit, &name)?;
            static_global(db, entry.unit, &entry.source_name)
        }
        SymbolKind::Scratch { slot_bytes } => Some(work_group::scratch(slot_bytes)),
        SymbolKind::Format { text } => Some(printf::format_constant(text)),
        _ if unit.is_shader(db) => {
            return shader::shaders(db, unit).iter().find_map(|it| it.globals.get(&name)).cloned();
        }
        _ if let Some(module) = llvm::module(db, unit) => {
            return module.globals.get(&name).cloned();
        }
        SymbolKind::Twin { original } => {
            static_global(db, unit, original).map(|it| Global { space: Space::Constant, ..it })
        }
        SymbolKind::Local { function } => {
            let owner = sema::SourceFunctionKey::new(db, function);
            work_group::find(db, owner, sema::body(db, sema::function(db, unit, owner)?), &name)
        }
        SymbolKind::Source(key) => static_global(db, unit, key),
        SymbolKind::Imported { .. } => None,
    };
    global.map(Arc::new)
}

fn static_global(db: &dyn Db, unit: Unit, name: &str) -> Option<Global> {
    let data = sema::static_data(db, unit, StaticKey::new(db, name))?;
    let relocation = |pointer: &sema::Relocation| Relocation {
        offset: pointer.offset,
        target: Symbol::new(pointer.target.text(db)),
        addend: pointer.addend,
    };
    Some(Global {
        space: types::space(data.space),
        size: types::size(db, data.ty),
        align: data.align,
        bytes: (data.space != sema::AddressSpace::Local).then(|| data.bytes.clone()),
        relocations: data.relocations.iter().map(relocation).collect(),
    })
}
