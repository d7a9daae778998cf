//! Optimises any module: reads it, runs the passes, and writes it again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use querk_ir::{Builder, Function, Symbol, Type, Value};
use querk_opt::{Layouts, Observer, Schedule};
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass};

use crate::binary::Error;
use crate::export::export;
use crate::import::{self, ImportedOperand, Importer, Templates, id_named};
use crate::module::{DecodedInstruction, Id, InputModule};

pub struct OptimizerSettings<'a> {
    pub schedule: Schedule,
    /// Also drops names and source text.
    pub strips_debug: bool,
    pub observer: Option<Observer<'a>>,
}

pub struct Optimized {
    pub words: Vec<u32>,
    pub reading_time: Duration,
    pub writing_time: Duration,
}

pub fn optimize(words: &[u32], settings: &OptimizerSettings<'_>) -> Result<Optimized, Error> {
    let start = Instant::now();
    let module = InputModule::read(words)?;
    let mut importer = Importer::new(&module);
    let bodies = (0..module.functions.len()).map(|number| importer.function(number));
    let bodies = bodies.collect::<Result<Vec<Option<Function>>, Error>>()?;
    let mut program = program(&module, &importer.templates, bodies, settings.observer);
    let reading_time = start.elapsed();

    program.optimize(&settings.schedule);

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
    let words = export(&module, &importer.templates, &bodies, settings.strips_debug);
    Ok(Optimized { words, reading_time, writing_time: start.elapsed() })
}

fn program<'a>(
    module: &'a InputModule<'a>,
    templates: &Templates,
    bodies: Vec<Option<Function>>,
    observer: Option<Observer<'a>>,
) -> querk_opt::ModuleProgram<'a> {
    let first_function = module.functions.first().map_or(module.insts.len(), |it| it.start);
    let declarations = &module.insts[..first_function];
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
        layouts: module,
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
    let declarations = module.insts.iter().take_while(|inst| inst.op != Op::Function);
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

fn id_of(ty: Type) -> Id {
    match ty {
        Type::Imported(id) | Type::Typed(_, id) => id,
        _ => 0,
    }
}

impl Layouts for InputModule<'_> {
    fn pointee(&self, pointer: Type) -> Type {
        self.types.pointee(id_of(pointer)).and_then(|id| self.types.ir(id)).unwrap_or(Type::Void)
    }

    fn length(&self, ty: Type) -> Option<u32> {
        self.types.length(id_of(ty))
    }

    fn member(&self, ty: Type, index: u32) -> Type {
        self.types.member(id_of(ty), index).and_then(|id| self.types.ir(id)).unwrap_or(Type::Void)
    }

    fn is_data(&self, ty: Type) -> bool {
        ty != Type::Void && self.types.is_data(id_of(ty))
    }

    fn initial(&self, variable: &Symbol, builder: &mut Builder) -> Option<Value> {
        let variable = self.definition(id_named(variable))?;
        let initial =
            import::constant(self, builder, &mut FxHashMap::default(), *variable.operands.get(1)?)?;
        (builder.ty(initial) == self.pointee(self.types.ir(variable.result_type)?))
            .then_some(initial)
    }
}
