//! The queries on functions: which a unit has, and each one's IR.

use std::sync::Arc;

use querk_base::{Code, Db, Location, Unit};
use querk_ir::{Builder, Function, Inlining, Kernel, Signature, Symbol, Type};
use querk_sema as sema;
use rustc_hash::FxHashMap;

use crate::library::{self, Precision};
use crate::linking::{LinkSet, LinkedUnit, qualified, resolve};
use crate::origins::locate;
use crate::{function, kernel, llvm, shader};

/// A function that has a body.
#[salsa::interned(debug)]
pub struct FunctionKey<'db> {
    pub(crate) home: Home<'db>,
    /// The set within which its symbols are resolved. The library's functions have none.
    #[returns(copy)]
    set: Option<LinkSet<'db>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Home<'db> {
    Source(sema::Function<'db>),
    Library(sema::Function<'db>, Precision),
    Llvm(Unit, Symbol),
    /// A compute shader, by the name of its entry point.
    Shader(Unit, Symbol),
}

impl<'db> FunctionKey<'db> {
    pub fn unit(self, db: &'db dyn Db) -> LinkedUnit<'db> {
        let unit = match *self.home(db) {
            Home::Source(definition) | Home::Library(definition, _) => definition.unit(db),
            Home::Llvm(unit, _) | Home::Shader(unit, _) => unit,
        };
        LinkedUnit { unit, set: self.set(db) }
    }

    /// The sizes with which the unit's own host code launches this kernel.
    pub fn launch_sizes(self, db: &'db dyn Db) -> Option<sema::LaunchSizes> {
        let Home::Source(kernel) = *self.home(db) else { return None };
        sema::launch_sizes(db, kernel)
    }

    /// The same function as part of another module.
    pub fn within(self, db: &'db dyn Db, set: Option<LinkSet<'db>>) -> FunctionKey<'db> {
        if self.set(db) == set { self } else { FunctionKey::new(db, self.home(db).clone(), set) }
    }

    pub fn of_source(db: &'db dyn Db, definition: sema::Function<'db>) -> FunctionKey<'db> {
        FunctionKey::new(db, Home::Source(definition), None)
    }

    /// Its definition, if that is in the unit's OpenCL C or HIP.
    pub fn source(self, db: &'db dyn Db) -> Option<sema::Function<'db>> {
        if let Home::Source(definition) = *self.home(db) { Some(definition) } else { None }
    }

    pub fn is_library(self, db: &'db dyn Db) -> bool {
        matches!(self.home(db), Home::Library(..))
    }

    /// Where its name stands. Like [`locate`], this depends on every edit.
    pub fn location(self, db: &'db dyn Db) -> Location {
        match *self.home(db) {
            Home::Source(definition) | Home::Library(definition, _) => {
                definition.item(db).locate(db, sema::signature(db, definition).node)
            }
            Home::Llvm(unit, ref name) => {
                locate(db, unit, name, 0).unwrap_or_else(|| Location::start_of(unit.root(db)))
            }
            Home::Shader(unit, ref name) => shader::named(db, unit, name)
                .and_then(|shader| shader::location(db, unit, shader.node))
                .unwrap_or_else(|| Location::start_of(unit.root(db))),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub struct KernelEntry<'db> {
    pub kernel: Kernel,
    pub function: FunctionKey<'db>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lowered {
    /// Always well formed, but it means nothing if there are refusals.
    pub function: Arc<Function>,
    pub refusals: Vec<LoweringRefusal>,
}

impl Lowered {
    /// salsa may check a query's old dependencies after an edit has removed the function.
    pub(crate) fn of_removed(name: &Symbol) -> Lowered {
        let signature = Signature {
            name: name.clone(),
            result: Type::Void,
            inlining: Inlining::Auto,
            pointer_bytes: 8,
        };
        Lowered { function: Builder::new(signature).finish().into(), refusals: Vec::new() }
    }
}

/// Valid source that cannot be lowered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoweringRefusal {
    pub code: Code,
    pub message: String,
    /// For [`locate`].
    pub node: u32,
}

/// In source order.
#[salsa::tracked(returns(deref))]
pub fn kernels<'db>(db: &'db dyn Db, unit: Unit) -> Vec<KernelEntry<'db>> {
    if unit.is_shader(db) {
        let entries = shader::shaders(db, unit).iter().map(|shader| KernelEntry {
            kernel: shader.kernel.clone(),
            function: FunctionKey::new(db, Home::Shader(unit, shader.kernel.name.clone()), None),
        });
        return entries.collect();
    }
    if let Some(module) = llvm::module(db, unit) {
        let entries = module.functions.iter().filter_map(|(name, definition)| {
            let kernel = definition.kernel.clone()?;
            Some(KernelEntry {
                kernel,
                function: FunctionKey::new(db, Home::Llvm(unit, name.clone()), None),
            })
        });
        return entries.collect();
    }
    let definitions = sema::kernels(db, unit);
    let mut entries: Vec<_> = definitions.iter().map(|&it| kernel_entry(db, it).clone()).collect();
    let mut counts = FxHashMap::<Symbol, usize>::default();
    entries.iter().for_each(|entry| *counts.entry(entry.kernel.name.clone()).or_default() += 1);
    for (entry, definition) in entries.iter_mut().zip(definitions) {
        // Overloads are told apart by their parameters.
        if let Some(path) = definition.path(db).filter(|_| counts[&entry.kernel.name] > 1) {
            entry.kernel.name = path.with_parameters(db).into();
        }
    }
    entries
}

/// Instances of the templates that have none. They are checked, and never compiled.
#[salsa::tracked(returns(deref))]
pub fn trial_kernels<'db>(db: &'db dyn Db, unit: Unit) -> Vec<KernelEntry<'db>> {
    if unit.is_shader(db) {
        return Vec::new();
    }
    sema::trial_kernels(db, unit).iter().map(|&it| kernel_entry(db, it).clone()).collect()
}

/// A query, so that an edit to a kernel's body leaves [`kernels`] valid. That renames the overloads
/// of C++.
#[salsa::tracked]
pub fn kernel_entry<'db>(db: &'db dyn Db, definition: sema::Function<'db>) -> KernelEntry<'db> {
    KernelEntry {
        kernel: kernel::describe(db, sema::signature(db, definition), sema::body(db, definition)),
        function: FunctionKey::of_source(db, definition),
    }
}

#[salsa::tracked]
pub fn lowered<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Lowered {
    if let LinkedUnit { unit, set: Some(set) } = function.unit(db) {
        let mut linked = lowered(db, function.within(db, None)).clone();
        Arc::make_mut(&mut linked.function).rename(|name| qualified(db, unit, set, name));
        return linked;
    }
    match *function.home(db) {
        Home::Source(definition) => function::lower(db, definition, None),
        Home::Library(definition, precision) => function::lower(db, definition, Some(precision)),
        Home::Llvm(unit, ref name) => llvm::lowered(db, unit, name),
        Home::Shader(unit, ref name) => match shader::named(db, unit, name) {
            Some(shader) => Lowered { function: shader.function.clone(), refusals: Vec::new() },
            None => Lowered::of_removed(name),
        },
    }
}

/// The function that a call names, or none if it is only declared.
pub fn function_named<'db>(
    db: &'db dyn Db,
    caller: impl Into<LinkedUnit<'db>>,
    name: &Symbol,
) -> Option<FunctionKey<'db>> {
    let caller @ LinkedUnit { unit, set } = caller.into();
    if name.is_library() {
        return library_function(db, unit, name.clone());
    }
    let (unit, name) = resolve(db, caller, name);
    if unit.is_shader(db) {
        return shader::named(db, unit, &name)
            .map(|_| FunctionKey::new(db, Home::Shader(unit, name), set));
    }
    if let Some(module) = llvm::module(db, unit) {
        let is_defined = module.functions.contains_key(&name);
        return is_defined.then(|| FunctionKey::new(db, Home::Llvm(unit, name), set));
    }
    let definition = sema::function(db, unit, sema::SourceFunctionKey::new(db, &name))?;
    Some(FunctionKey::new(db, Home::Source(definition), set))
}

#[salsa::tracked(returns(copy))]
fn library_function<'db>(db: &'db dyn Db, unit: Unit, name: Symbol) -> Option<FunctionKey<'db>> {
    let entry = library::find(db, unit, &name)?;
    let definition =
        sema::function(db, entry.unit, sema::SourceFunctionKey::new(db, &entry.source_name))?;
    Some(FunctionKey::new(db, Home::Library(definition, entry.precision), None))
}
