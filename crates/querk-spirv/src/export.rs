//! Writes an imported module again, with its functions as the optimiser left them.
//!
//! Whatever stands at module scope keeps its id and its words, and is copied if it is part of the
//! interface or if something that is copied mentions it.

mod declarations;
mod forms;
mod function;
mod lines;
mod signs;

use querk_ir::Function;
use spirv::{Decoration, Op, StorageClass};

use self::declarations::ExportedDeclarations;
use self::lines::LineWriter;
use crate::import::Templates;
use crate::module::{DecodedInstruction, Id, InputModule, InstructionSet, is_attachment};

/// `bodies` has each function's new form, or `None` if it is to be copied.
pub(crate) fn export(
    module: &InputModule<'_>,
    templates: &Templates,
    bodies: &[Option<Function>],
) -> Vec<u32> {
    let mut out = ExportedDeclarations::new(module, bodies);
    let first_function = module.declarations().len();
    let keeps_all = !module.is_understood();
    for (position, inst) in module.insts.iter().enumerate() {
        let is_outermost = position < first_function
            || inst.op == Op::Function
            || module.function_at(position).is_none();
        if is_outermost && !is_attachment(inst.op) && (keeps_all || is_root(module, inst)) {
            out.keep_at(position);
        }
    }
    let mut code = vec![Vec::new(); bodies.len()];
    while let Some(position) = out.next_kept() {
        let inst = &module.insts[position];
        module.places.at(position).line.into_iter().for_each(|[file, ..]| out.keep(file));
        for &decoration in module.decorations.positions(inst.result) {
            module
                .references(&module.insts[decoration as usize])
                .skip(1)
                .for_each(|id| out.keep(id));
        }
        let only_mentions = inst.op == Op::EntryPoint || module.described_variable(inst).is_some();
        let is_needed = |&id: &Id| !only_mentions || !is_internal_variable(module, id);
        module.references(inst).filter(is_needed).for_each(|id| out.keep(id));
        if inst.op == Op::Function
            && let Some(number) = module.function_at(position)
        {
            code[number] = function::write(&mut out, templates, number, bodies[number].as_ref());
        }
    }
    let assembler = Assembler { module, out, lines: LineWriter::default(), words: Vec::new() };
    assembler.assemble(first_function, &code)
}

/// A variable that neither the host nor another stage can see.
fn is_internal_variable(module: &InputModule<'_>, id: Id) -> bool {
    let variable = module.definition(id).filter(|it| it.op == Op::Variable);
    let class = variable.and_then(|it| module.types.class(it.result_type));
    matches!(class, Some(StorageClass::Private | StorageClass::Workgroup))
}

fn is_root(module: &InputModule<'_>, inst: &DecodedInstruction<'_>) -> bool {
    let is_visible = || {
        let marks = [Decoration::SpecId, Decoration::BuiltIn, Decoration::LinkageAttributes];
        marks.into_iter().any(|mark| module.is_decorated(inst.result, mark))
    };
    match inst.op {
        Op::ExtInstImport => !matches!(module.sets[&inst.result], InstructionSet::KernelDebug(_)),
        Op::Variable => !is_internal_variable(module, inst.result) || is_visible(),
        Op::Function => is_visible(),
        op if op.is_constant() || op == Op::Undef => is_visible(),
        op => !op.is_type() && op != Op::String,
    }
}

struct Assembler<'a> {
    module: &'a InputModule<'a>,
    out: ExportedDeclarations<'a>,
    lines: LineWriter,
    words: Vec<u32>,
}

impl Assembler<'_> {
    fn assemble(mut self, first_function: usize, code: &[Vec<u32>]) -> Vec<u32> {
        let module = self.module;
        let outermost = &module.insts[..first_function];
        let first_type = outermost.iter().position(|it| it.op.is_type()).unwrap_or(first_function);
        (0..first_type).for_each(|position| self.copy(position));
        self.words.extend_from_slice(&self.out.annotations);
        for position in first_type..first_function {
            if self.out.is_kept_at(position) {
                self.lines.before_copy(&mut self.out, &mut self.words, position);
            }
            self.copy(position);
        }
        self.lines.end_declarations(&mut self.words);
        self.words.extend_from_slice(&self.out.words);
        let next_starts =
            module.functions.iter().skip(1).map(|it| it.start).chain([module.insts.len()]);
        for ((function, code), next) in module.functions.iter().zip(code).zip(next_starts) {
            self.words.extend_from_slice(code);
            (function.end..next).for_each(|position| self.copy(position));
        }
        [&module.header_words(self.out.bound())[..], &self.words].concat()
    }

    fn copy(&mut self, position: usize) {
        let (inst, out) = (&self.module.insts[position], &self.out);
        match inst.op {
            _ if self.module.described_variable(inst).is_some_and(|id| !out.is_kept(id)) => {
                inst.copy_without_variable(&mut self.words, self.out.fresh())
            }
            _ if self.module.copy_list(inst, &mut self.words, |id| out.is_kept(id)) => {}
            op if is_attachment(op) && out.is_kept(inst.operands[0]) => {
                inst.copy_to(&mut self.words)
            }
            _ if out.is_kept_at(position) => inst.copy_to(&mut self.words),
            _ => {}
        }
    }
}
