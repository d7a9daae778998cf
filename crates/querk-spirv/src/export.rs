//! Writes an imported module again, with its functions as the optimiser left them.
//!
//! Whatever stands at module scope keeps its id and its words, and is copied if it is part of the
//! interface or if something that is copied mentions it.

mod declarations;
mod forms;
mod function;
mod signs;

use querk_ir::Function;
use spirv::{Decoration, Op, StorageClass};

use self::declarations::ExportedDeclarations;
use crate::import::Templates;
use crate::module::{DecodedInstruction, Id, InputModule, InstructionSet};

/// `bodies` has each function's new form, or `None` if it is to be copied.
pub(crate) fn export(
    module: &InputModule<'_>,
    templates: &Templates,
    bodies: &[Option<Function>],
    strips_debug: bool,
) -> Vec<u32> {
    let mut out = ExportedDeclarations::new(module, bodies);
    let first_function = module.functions.first().map_or(module.insts.len(), |it| it.start);
    let keeps_all = !module.is_understood();
    for (position, inst) in module.insts.iter().enumerate() {
        let is_outermost = position < first_function
            || inst.op == Op::Function
            || module.function_at(position).is_none();
        if is_outermost
            && !is_attachment(inst.op)
            && (keeps_all || is_root(module, inst, strips_debug))
        {
            out.keep_at(position);
        }
    }
    let mut code = vec![Vec::new(); bodies.len()];
    while let Some(position) = out.next_kept() {
        let inst = &module.insts[position];
        for &decoration in module.decorations.positions(inst.result) {
            module
                .references(&module.insts[decoration as usize])
                .skip(1)
                .for_each(|id| out.keep(id));
        }
        let is_needed = |&id: &Id| inst.op != Op::EntryPoint || !is_internal_variable(module, id);
        module.references(inst).filter(is_needed).for_each(|id| out.keep(id));
        if inst.op == Op::Function
            && let Some(number) = module.function_at(position)
        {
            code[number] = function::write(&mut out, templates, number, bodies[number].as_ref());
        }
    }
    Assembler { module, out: &out, strips_debug, words: Vec::new() }.assemble(first_function, &code)
}

/// It says something of another instruction, and is copied if that is.
fn is_attachment(op: Op) -> bool {
    op.is_annotation() && op != Op::DecorationGroup
        || matches!(op, Op::Name | Op::MemberName | Op::TypeForwardPointer)
}

fn is_debug(op: Op) -> bool {
    matches!(
        op,
        Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::Name
            | Op::MemberName
    )
}

/// A variable that neither the host nor another stage can see.
fn is_internal_variable(module: &InputModule<'_>, id: Id) -> bool {
    let variable = module.definition(id).filter(|it| it.op == Op::Variable);
    let class = variable.and_then(|it| module.types.class(it.result_type));
    matches!(class, Some(StorageClass::Private | StorageClass::Workgroup))
}

fn is_root(module: &InputModule<'_>, inst: &DecodedInstruction<'_>, strips_debug: bool) -> bool {
    let is_visible = || {
        let marks = [Decoration::SpecId, Decoration::BuiltIn, Decoration::LinkageAttributes];
        marks.into_iter().any(|mark| module.is_decorated(inst.result, mark))
    };
    match inst.op {
        op if is_debug(op) => !strips_debug,
        Op::ExtInstImport => module.sets[&inst.result] != InstructionSet::Debug,
        Op::Variable => !is_internal_variable(module, inst.result) || is_visible(),
        Op::Function => is_visible(),
        op if op.is_constant() || op == Op::Undef => is_visible(),
        op => !op.is_type() && op != Op::String,
    }
}

struct Assembler<'a> {
    module: &'a InputModule<'a>,
    out: &'a ExportedDeclarations<'a>,
    strips_debug: bool,
    words: Vec<u32>,
}

impl Assembler<'_> {
    fn assemble(mut self, first_function: usize, code: &[Vec<u32>]) -> Vec<u32> {
        let (module, header) = (self.module, self.module.header);
        let version = u32::from(header.version.major) << 16 | u32::from(header.version.minor) << 8;
        self.words.extend([
            spirv::MAGIC_NUMBER,
            version,
            header.generator,
            self.out.bound(),
            header.schema,
        ]);
        let outermost = &module.insts[..first_function];
        let first_type = outermost.iter().position(|it| it.op.is_type()).unwrap_or(first_function);
        (0..first_type).for_each(|position| self.copy(position));
        self.words.extend_from_slice(&self.out.annotations);
        (first_type..first_function).for_each(|position| self.copy(position));
        self.words.extend_from_slice(&self.out.words);
        let next_starts =
            module.functions.iter().skip(1).map(|it| it.start).chain([module.insts.len()]);
        for ((function, code), next) in module.functions.iter().zip(code).zip(next_starts) {
            self.words.extend_from_slice(code);
            (function.end..next).for_each(|position| self.copy(position));
        }
        self.words
    }

    fn copy(&mut self, position: usize) {
        let (inst, out) = (&self.module.insts[position], self.out);
        match inst.op {
            op if is_debug(op) && self.strips_debug => {}
            Op::EntryPoint if inst.is_understood => self.copy_with_kept_ids(inst, 1),
            Op::GroupDecorate => self.copy_with_kept_ids(inst, 1),
            Op::GroupMemberDecorate => self.copy_with_kept_ids(inst, 2),
            op if is_attachment(op) && out.is_kept(inst.operands[0]) => {
                inst.copy_to(&mut self.words)
            }
            _ if out.is_kept_at(position) => inst.copy_to(&mut self.words),
            _ => {}
        }
    }

    /// Leaves out those ids after the first that are not kept. Each starts a run of `width` words.
    fn copy_with_kept_ids(&mut self, inst: &DecodedInstruction<'_>, width: usize) {
        let listed = self.module.id_positions(inst).nth(1).unwrap_or(inst.operands.len());
        let (head, list) = inst.operands.split_at(listed);
        let kept = list.chunks(width).filter(|entry| self.out.is_kept(entry[0])).flatten();
        let operands: Vec<u32> = head.iter().chain(kept).copied().collect();
        declarations::push(&mut self.words, inst.op, &operands);
    }
}
