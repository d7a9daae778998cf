//! What a driver learns of a program by building it, before any kernel is optimised.

use std::sync::Arc;

use querk_base::{Db, Diagnostic, Location};
use querk_interface::reflection::ArgumentDeclaration;
use querk_ir::{ConvertOp, Global, Kernel, Op, Space, Symbol, Type};
use querk_legalize::DataLayout;
use querk_legalize::hip::VariableLayout;
use querk_lower::{FunctionKey, KernelEntry, LinkedUnit, demangled, global_named, lowered};
use rustc_hash::FxHashSet;

use crate::call_graph::call_graph;
use crate::kernels::module_kernels;
use crate::problem::KernelProblem;
use crate::settings::{hosts_variables, may_be_hip};
use crate::{hip, hosted};

/// A program's kernels and variables. It holds no ids of a database, so it stays valid with any
/// database that is given the same sources.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProgramOutline {
    /// In source order.
    pub kernels: Vec<KernelOutline>,
    /// The size of the `global` variables that the kernels reach.
    pub variable_bytes: u64,
    /// Empty unless the runtime keeps the variables.
    pub hosted: VariableLayout,
    /// Those of `hosted`.
    pub variables: Vec<VariableOutline>,
    pub(crate) data: DataLayout,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelOutline {
    /// As the source declares it.
    pub signature: Kernel,
    pub function: Symbol,
    pub hidden: HiddenUses,
    /// The answers to `clGetKernelArgInfo`, one for each parameter.
    pub declarations: Vec<ArgumentDeclaration>,
    /// The size of the `local` variables that it reaches. Optimising may drop some.
    pub local_bytes: u64,
    /// The size of the private variables that it reaches, before any is moved to registers.
    pub private_bytes: u64,
    /// Whether the language lets a launch have smaller work-groups at its edges.
    pub allows_non_uniform_groups: bool,
}

impl KernelOutline {
    /// Its name in a module of its own. An instance of a template may have a far longer one than the
    /// 256 bytes that Vulkan's validation layer accepts.
    pub fn entry_name(&self) -> &str {
        let name = &self.signature.name;
        &name[..name.floor_char_boundary(255)]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableOutline {
    pub symbol: Symbol,
    /// With its namespaces, if the symbol is not simply that.
    pub source_name: Option<String>,
    pub offset: u64,
    pub size: u64,
}

/// What a HIP kernel needs of its runtime. The first two are further parameters, in this order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HiddenUses {
    pub dynamic_shared: bool,
    pub variables: bool,
    /// It may leave an error code in the first word of the variables.
    pub failure: bool,
}

/// The memory that one function mentions.
#[derive(PartialEq, Eq)]
struct Footprint {
    globals: Vec<Symbol>,
    private_bytes: u64,
    /// It may put a `constant` pointer in a buffer, if only as part of a struct or as an integer.
    keeps_constant: bool,
}

#[salsa::tracked]
fn footprint<'db>(db: &'db dyn Db, function: FunctionKey<'db>) -> Footprint {
    let body = &lowered(db, function).function;
    let sizes = body.values().map(|(_, inst)| match inst.op {
        Op::Alloca { size, .. } => u64::from(size),
        _ => 0,
    });
    let is_constant = |pointer| body.ty(pointer) == Type::Ptr(Space::Constant);
    let is_plain_variable = |place| matches!(body.op(place), Op::Alloca { size, .. } if size == body.signature.pointer_bytes);
    let keeps_constant = body.values().any(|(value, inst)| match (inst.op, body.args(value)) {
        (Op::Store(_), &[place, stored]) => is_constant(stored) && !is_plain_variable(place),
        (Op::Convert(ConvertOp::PtrToInt), &[pointer]) => is_constant(pointer),
        _ => false,
    });
    Footprint {
        keeps_constant,
        globals: body.globals().map(|(_, name)| name.clone()).collect(),
        private_bytes: sizes.sum(),
    }
}

/// The unit must have no errors.
pub(crate) fn outline<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
) -> Result<ProgramOutline, Box<Diagnostic>> {
    let entries: Vec<_> = module_kernels(db, unit).collect();
    let functions = entries.iter().flat_map(|it| &call_graph(db, it.function).functions);
    let mut shared = globals_of(db, unit, functions.clone().copied());
    let variable_bytes = bytes_in(Space::Global, &shared);
    // One kernel may leave a pointer to a constant for another to follow. The program's constants
    // then lie beside its variables, where they have one address in every module.
    let keeps_constant =
        |it: &FunctionKey<'db>| !it.is_library(db) && footprint(db, *it).keeps_constant;
    let is_hosted = hosts_variables(db, *unit);
    let has_shared = !is_hosted && (variable_bytes > 0 || functions.clone().any(keeps_constant));
    shared
        .retain(|(name, global)| has_shared && global.space != Space::Local && !name.is_library());
    let pointer_bytes = u32::from(unit.language(db).pointer_bits / 8);
    let data = DataLayout::shared(&shared, pointer_bytes).map_err(|refusal| {
        Box::new(
            KernelProblem::from(&refusal).locate(db, unit, || Location::start_of(unit.root(db))),
        )
    })?;
    let hosted = if is_hosted { hosted::layout(db, unit).clone() } else { Default::default() };
    let variable = |(symbol, offset, size): (&Symbol, u64, u64)| VariableOutline {
        symbol: symbol.clone(),
        source_name: demangled(db, symbol),
        offset,
        size,
    };
    Ok(ProgramOutline {
        kernels: entries.iter().map(|entry| kernel_outline(db, entry)).collect(),
        variable_bytes,
        variables: hosted.variables().map(variable).collect(),
        hosted,
        data,
    })
}

fn kernel_outline<'db>(db: &'db dyn Db, entry: &KernelEntry<'db>) -> KernelOutline {
    let unit = entry.function.unit(db);
    let functions = call_graph(db, entry.function).functions.iter().copied();
    let own_functions = functions.clone().filter(|it| !it.is_library(db));
    KernelOutline {
        signature: entry.kernel.clone(),
        function: lowered(db, entry.function).function.name().clone(),
        hidden: HiddenUses {
            dynamic_shared: may_be_hip(db, *unit) && hip::has_dynamic_shared(db, entry.function),
            variables: hosted::takes_variables(db, entry.function),
            failure: hosted::may_fail(db, entry.function),
        },
        declarations: entry.kernel.params.iter().map(querk_spirv::argument_declaration).collect(),
        local_bytes: bytes_in(Space::Local, &globals_of(db, unit, functions)),
        private_bytes: own_functions.map(|it| footprint(db, it).private_bytes).sum(),
        allows_non_uniform_groups: unit.language(db).is_cl2()
            && !unit.codegen(db).uniform_work_group_size,
    }
}

/// Each global that the functions mention, and all that those point at, once and in a fixed order.
fn globals_of<'db>(
    db: &'db dyn Db,
    unit: LinkedUnit<'db>,
    functions: impl Iterator<Item = FunctionKey<'db>>,
) -> Vec<(Symbol, Arc<Global>)> {
    let mut wanted: Vec<&Symbol> = functions.flat_map(|it| &footprint(db, it).globals).collect();
    wanted.reverse();
    let (mut seen, mut globals) = (FxHashSet::default(), Vec::new());
    while let Some(name) = wanted.pop() {
        if seen.insert(name) {
            let global = global_named(db, unit, name).expect("the call graph has checked it");
            wanted.extend(global.relocations.iter().map(|pointer| &pointer.target));
            globals.push((name.clone(), global.clone()));
        }
    }
    globals
}

fn bytes_in(space: Space, globals: &[(Symbol, Arc<Global>)]) -> u64 {
    let within = globals.iter().filter(|(_, global)| global.space == space);
    within.map(|(_, global)| u64::from(global.size.max(1))).sum()
}
