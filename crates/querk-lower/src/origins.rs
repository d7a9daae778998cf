//! Leads from the IR back to the source, for what is shown to the user.

use querk_base::{Db, Location};
use querk_ir::Symbol;
use querk_sema::{self as sema, NodeId};

use crate::linking::{LinkedUnit, resolve};
use crate::{llvm, shader};

/// Where a node of the named function stands, or none inside the library and querk's own
/// headers. This depends on every edit to the unit, so call it only for what is shown to the
/// user.
pub fn locate<'db>(
    db: &'db dyn Db,
    user: impl Into<LinkedUnit<'db>>,
    function: &Symbol,
    node: u32,
) -> Option<Location> {
    if function.is_library() {
        return None;
    }
    let (unit, function) = resolve(db, user.into(), function);
    if unit.is_shader(db) {
        return shader::location(db, unit, node);
    }
    if let Some(module) = llvm::module(db, unit) {
        return llvm::location(db, unit, module.functions.get(&function)?.offset + node);
    }
    let definition = sema::function(db, unit, sema::SourceFunctionKey::new(db, &function))?;
    let item = sema::body(db, definition).item;
    (!definition.is_embedded(db)).then(|| querk_syntax::locate(db, unit, item, NodeId(node)))
}

/// What the source calls a function or a variable. A name of C++ comes with its namespaces.
pub fn source_name(db: &dyn Db, symbol: &Symbol) -> String {
    demangled(db, symbol).unwrap_or_else(|| symbol.source_name().to_owned())
}

/// What the source calls a function or a variable of C++, whichever front end read it.
pub fn demangled(db: &dyn Db, symbol: &Symbol) -> Option<String> {
    let symbol = symbol.without_unit();
    // What follows a `#` tells apart things of one name.
    let unlinked = symbol.split('#').next().unwrap_or(&symbol);
    let native = sema::SourceFunctionKey::new(db, unlinked)
        .qualified(db)
        .map(|path| path.display(db).to_string());
    native.or_else(|| querk_llvm::source_name(&symbol))
}
