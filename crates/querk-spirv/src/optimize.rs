//! Optimises any module: reads it, runs the passes, and writes it again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use querk_ir::{Function, Symbol};
use querk_opt::{Observer, Schedule};
use spirv::{Decoration, Op, StorageClass};

use crate::binary::Error;
use crate::export::export;
use crate::hlsl;
use crate::import::{ImportedOperand, Importer, Templates};
use crate::layouts::ModuleLayouts;
use crate::module::{DebugInfo, DecodedInstruction, Id, InputModule};

pub struct OptimizerSettings<'a> {
    pub schedule: Schedule,
    pub observer: Option<Observer<'a>>,
}

pub struct Optimized {
    pub words: Vec<u32>,
    /// What HLSL allows and Vulkan does not, if any is left, and where.
    pub warning: Option<String>,
    pub reading_time: Duration,
    pub writing_time: Duration,
}

pub fn optimize(words: &[u32], settings: &OptimizerSettings<'_>) -> Result<Optimized, Error> {
    let start = Instant::now();
    let module = InputModule::read(words, DebugInfo::PlacesAndSources)?;
    let as_given = || {
        let layouts = ModuleLayouts { module: &module, promotes_resources: false };
        run_passes(&layouts, &settings.schedule, settings.observer, start)
    };
    if !settings.schedule.can_legalize() || hlsl::first_illegal(&module).is_none() {
        return as_given();
    }
    let prepared = hlsl::Prepared::of(words)?;
    let in_original = |error| prepared.in_original(error);
    let retyped =
        InputModule::read(&prepared.words, DebugInfo::PlacesAndSources).map_err(in_original)?;
    let layouts = ModuleLayouts { module: &retyped, promotes_resources: true };
    let optimized =
        run_passes(&layouts, &Schedule::Legalize, settings.observer, start).map_err(in_original)?;
    // A fault that shows only in the result has no place in the input.
    let (words, remains) =
        hlsl::finish(&optimized.words).map_err(|error| Error { offset: 0, ..error })?;
    let legalized = Optimized { words, ..optimized };
    let (optimized, warning) = match remains {
        None => return Ok(legalized),
        Some(hlsl::Remains::IllTyped) => return Err(hlsl::first_ill_typed(&module)),
        // A variable of resources is valid outside Vulkan, and a phi of them is valid nowhere. So
        // they stay in their variables, unless the module cannot even be read as it was given.
        Some(hlsl::Remains::Choice(warning)) => (as_given().unwrap_or(legalized), warning),
        Some(hlsl::Remains::Other(warning)) => (legalized, warning),
    };
    Ok(Optimized { warning: Some(warning), ..optimized })
}

fn run_passes(
    layouts: &ModuleLayouts<'_>,
    schedule: &Schedule,
    observer: Option<Observer<'_>>,
    start: Instant,
) -> Result<Optimized, Error> {
    let module = layouts.module;
    let mut importer = Importer::new(module);
    let bodies = (0..module.functions.len()).map(|number| importer.function(number));
    let bodies = bodies.collect::<Result<Vec<Option<Function>>, Error>>()?;
    let mut program = program(layouts, &importer.templates, bodies, observer);
    let reading_time = start.elapsed();

    program.optimize(schedule);

    let start = Instant::now();
    let mut bodies = Vec::new();
    for span in &module.functions {
        let function = &module.insts[span.start];
        let mut body =
            program.functions.remove(&Symbol::imported(function.result)).map(Arc::unwrap_or_clone);
        if let Some(body) = &mut body {
            let too_deep = |_| function.error("inlining nests the function's branches too deeply");
            querk_legalize::remove_far_jumps(body).map_err(too_deep)?;
        }
        bodies.push(body);
    }
    let words = export(module, &importer.templates, &bodies);
    Ok(Optimized { words, warning: None, reading_time, writing_time: start.elapsed() })
}

fn program<'a>(
    layouts: &'a ModuleLayouts<'a>,
    templates: &Templates,
    bodies: Vec<Option<Function>>,
    observer: Option<Observer<'a>>,
) -> querk_opt::ModuleProgram<'a> {
    let (module, declarations) = (layouts.module, layouts.module.declarations());
    let entry_points =
        declarations.iter().filter(|inst| inst.op == Op::EntryPoint).map(|inst| inst.operands[1]);
    let entry_points: IndexSet<Id> = entry_points.collect();
    let pinned = pinned(module, templates, &bodies);
    let is_private = |inst: &&DecodedInstruction<'_>| {
        inst.op == Op::Variable
            && module.types.class(inst.result_type) == Some(StorageClass::Private)
    };
    let private_variables = declarations.iter().filter(is_private).map(|inst| inst.result);
    let described = module
        .insts
        .iter()
        .enumerate()
        .filter(|&(at, inst)| inst.op == Op::ExtInst && module.function_at(at).is_none());
    let described = described.flat_map(|(_, inst)| module.references(inst));
    let is_function = |&id: &Id| module.definition(id).is_some_and(|it| it.op == Op::Function);
    let roots: IndexSet<Id> =
        entry_points.iter().chain(&pinned).copied().chain(described).filter(is_function).collect();
    querk_opt::ModuleProgram {
        functions: bodies
            .into_iter()
            .flatten()
            .map(|it| (it.name().clone(), Arc::new(it)))
            .collect(),
        roots: roots.into_iter().map(Symbol::imported).collect(),
        entry_points: entry_points.difference(&pinned).copied().map(Symbol::imported).collect(),
        private_variables: private_variables
            .filter(|id| !pinned.contains(id))
            .map(Symbol::imported)
            .collect(),
        layouts,
        observer,
    }
}

/// The ids that are used in ways which the IR does not show.
fn pinned(
    module: &InputModule<'_>,
    templates: &Templates,
    bodies: &[Option<Function>],
) -> IndexSet<Id> {
    if !module.is_understood() {
        return module.insts.iter().map(|inst| inst.result).collect();
    }
    let unread = module.functions.iter().zip(bodies).filter(|(_, body)| body.is_none());
    let unread = unread.flat_map(|(span, _)| &module.insts[span.clone()]);
    let declarations = module.declarations().iter();
    let initializers = declarations.filter(|inst| {
        inst.result_type != 0 && !inst.op.is_constant() && inst.op != Op::ExtInst
            || inst.op == Op::SpecConstantOp
    });
    let mut pinned: IndexSet<Id> =
        unread.chain(initializers).flat_map(|inst| module.references(inst)).collect();
    // The first id of a decoration or a mode is its target. The others are used by it.
    let describes = |inst: &&DecodedInstruction<'_>| {
        matches!(inst.op, Op::DecorateId | Op::MemberDecorateIdEXT | Op::ExecutionModeId)
    };
    let descriptions = module.insts.iter().filter(describes);
    pinned.extend(descriptions.flat_map(|inst| module.references(inst).skip(1)));
    for operand in templates.iter().flat_map(|template| &template.operands) {
        if let ImportedOperand::Fixed(id) = *operand {
            pinned.insert(id);
        }
    }
    let mut linked: Vec<Id> = module
        .decorated_ids()
        .filter(|&id| module.is_decorated(id, Decoration::LinkageAttributes))
        .collect();
    linked.sort_unstable();
    pinned.extend(linked);
    pinned
}
