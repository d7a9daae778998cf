//! Writes one function: its frame, its ids, and the instructions that need no more than that.

use querk_ir::{Function, Kernel, Op as IrOp, Origin, Type, Value, index_of};
use rustc_hash::FxHashMap;
use spirv::{Op, Scope};

use super::Locate;
use super::body::FunctionWords;
use super::declarations::ModuleDeclarations;
use super::items::{ITSELF, ItemId, ItemWord, ItemWords, ModuleItem, Section, push};
use crate::control::{Emitter, write_body};
use crate::vectors::Assembly;

pub(super) struct Writer<'a, 'd> {
    pub(super) function: &'a Function,
    pub(super) module: &'d mut ModuleDeclarations<'a>,
    pub(super) body: Vec<ItemWord>,
    pub(super) decorations: Vec<ItemWord>,
    /// The `OpVariable`s, which must open the first block.
    pub(super) prologue: Vec<ItemWord>,
    pub(super) local_variables: FxHashMap<querk_ir::SymbolId, ItemWord>,
    /// Which values have a user that asks for their id.
    pub(super) is_needed: Vec<bool>,
    pub(super) assembly: fn(&Function, Value) -> Assembly,
    locate: Option<Locate<'d>>,
    /// What the last `OpLine` in this block was for.
    line: Option<Origin>,
    ids: Vec<Option<ItemWord>>,
    id_count: u32,
}

/// `kernel` is given if the function is the entry point.
pub(super) fn emit<'a>(
    module: &mut ModuleDeclarations<'a>,
    function: &'a Function,
    kernel: Option<&Kernel>,
    locate: Option<Locate<'_>>,
) {
    let assembly = if module.is_for_opencl() { Assembly::plain } else { Assembly::of };
    let mut writer = Writer {
        function,
        module,
        body: Vec::with_capacity(function.size() * 5),
        decorations: Vec::new(),
        prologue: Vec::new(),
        local_variables: FxHashMap::default(),
        is_needed: super::operations::needed_values(function, assembly),
        assembly,
        locate,
        line: None,
        ids: vec![None; function.size()],
        id_count: 1,
    };
    let mut words = match writer.module.is_for_opencl() {
        true => writer.opencl_header(kernel),
        false => writer.plain_header(),
    };
    let entry = writer.fresh();
    push(&mut words, Op::Label, &[entry]);
    write_body(&mut writer, function, entry);
    push(&mut writer.body, Op::FunctionEnd, &[]);
    let parts = [&words[..], &writer.prologue, &writer.body];
    let (body, uses) =
        FunctionWords::new(&parts, &writer.decorations, writer.id_count, writer.module.items.len());
    let item = ModuleItem {
        section: Section::Function,
        words: uses,
        body: Some(body.into()),
        decorations: Vec::new(),
        identity: kernel.map(|kernel| kernel.name.clone()),
    };
    let id = module.items.add(item);
    module.functions.insert(function.name(), id);
}

impl Emitter for Writer<'_, '_> {
    type Word = ItemWord;

    fn literal(value: u32) -> ItemWord {
        ItemWord::Literal(value)
    }

    fn fresh(&mut self) -> ItemWord {
        self.id_count += 1;
        ItemWord::Local(self.id_count - 1)
    }

    fn body(&mut self) -> &mut Vec<ItemWord> {
        &mut self.body
    }

    fn enter_block(&mut self) {
        self.line = None;
    }

    fn inst(&mut self, value: Value) -> bool {
        self.instruction(value);
        true
    }

    fn id_for(&mut self, value: Value, _receiver: Value) -> ItemWord {
        self.id(value)
    }

    fn type_of(&mut self, value: Value) -> ItemWord {
        self.module.ty(self.function.ty(value)).into()
    }

    fn bind(&mut self, value: Value, id: ItemWord) {
        self.ids[index_of(value)] = Some(id);
    }

    fn undefined(&mut self, param: Value) -> ItemWord {
        self.module.undef(self.function.ty(param)).into()
    }

    fn zero(&mut self) -> ItemWord {
        self.module.word(0)
    }

    fn is_structured(&self) -> bool {
        !self.module.is_for_opencl()
    }
}

impl Writer<'_, '_> {
    pub(super) fn plain_header(&mut self) -> ItemWords {
        let params = self.function.params().iter();
        let types: ItemWords = params.map(|&param| self.type_of(param)).collect();
        self.header(&types)
    }

    /// The parameters, which have these types, take the ids that follow the function's own.
    pub(super) fn header(&mut self, types: &[ItemWord]) -> ItemWords {
        let function = self.function;
        let result = self.module.ty(function.signature.result).into();
        let mut signature = ItemWords::from_slice(&[ITSELF, result]);
        signature.extend_from_slice(types);
        let signature = self.module.declare(Op::TypeFunction, &signature).into();
        let mut words = ItemWords::new();
        push(&mut words, Op::Function, &[result, ITSELF, ItemWord::Literal(0), signature]);
        for (&param, &ty) in function.params().iter().zip(types) {
            let id = self.fresh();
            self.bind(param, id);
            push(&mut words, Op::FunctionParameter, &[ty, id]);
        }
        words
    }

    /// The id of a value that has been written, or of a constant.
    pub(super) fn id(&mut self, value: Value) -> ItemWord {
        self.ids[index_of(value)].unwrap_or_else(|| {
            let id = self.constant(value).into();
            self.bind(value, id);
            id
        })
    }

    fn constant(&mut self, value: Value) -> ItemId {
        let ty = self.function.ty(value);
        match self.function.op(value) {
            IrOp::Const(bits) => self.module.constant(ty, bits),
            IrOp::Undef => self.module.undef(ty),
            IrOp::Vector => {
                let lanes = self.function.args(value).iter();
                let lanes: Vec<ItemId> = lanes.map(|&lane| self.constant(lane)).collect();
                let ty = self.module.ty(ty);
                self.module.composite(ty, &lanes)
            }
            other => unreachable!("{other:?} is used before it is written"),
        }
    }

    pub(super) fn args(&mut self, value: Value) -> ItemWords {
        let mut ids = ItemWords::new();
        for &arg in self.function.args(value) {
            ids.push(self.id(arg));
        }
        ids
    }

    /// Writes an instruction whose result has the SPIR-V type `ty`.
    pub(super) fn typed(&mut self, op: Op, ty: ItemId, operands: &[ItemWord]) -> ItemWord {
        let id = self.fresh();
        let first = ItemWord::Literal((operands.len() as u32 + 3) << 16 | op as u32);
        self.body.extend_from_slice(&[first, ty.into(), id]);
        self.body.extend_from_slice(operands);
        id
    }

    pub(super) fn result(&mut self, op: Op, ty: Type, operands: &[ItemWord]) -> ItemWord {
        let ty = self.module.ty(ty);
        self.typed(op, ty, operands)
    }

    /// Code from the built-in library belongs to the line that calls it.
    fn source_line(&mut self, value: Value, locate: Locate<'_>) {
        let here = Some(self.function.origin(value));
        if std::mem::replace(&mut self.line, here) == here {
            return;
        }
        match self.function.trace(value).iter().find_map(|(name, node)| locate(name, *node)) {
            Some(at) => {
                let file = ModuleItem {
                    section: Section::String,
                    identity: Some(at.file),
                    ..ModuleItem::new(Op::String, &[])
                };
                let file = self.module.items.add(file).into();
                self.effect(
                    Op::Line,
                    &[file, ItemWord::Literal(at.line), ItemWord::Literal(at.column)],
                );
            }
            None => self.effect(Op::NoLine, &[]),
        }
    }

    fn instruction(&mut self, value: Value) {
        let function = self.function;
        if let Some(locate) = self.locate {
            self.source_line(value, locate);
        }
        let id = match function.op(value) {
            IrOp::Extract(_) | IrOp::Binary(..) if !self.is_needed[index_of(value)] => return,
            _ if self.module.is_for_opencl() && self.opencl_instruction(value) => return,
            IrOp::Binary(op, flags) => self.binary(value, op, flags),
            IrOp::Compare(op) => self.compare(value, op),
            IrOp::Select => self.select(value),
            IrOp::Convert(op) => self.convert(value, op),
            IrOp::Math(op) => self.math(value, op),
            IrOp::Vector => self.vector(value),
            IrOp::Extract(lane) => {
                let operands = [self.id(function.args(value)[0]), ItemWord::Literal(lane.into())];
                self.result(Op::CompositeExtract, function.ty(value), &operands)
            }
            IrOp::Element(variable) => self.element(value, variable),
            IrOp::Opaque(..) => self.buffer_length(value),
            IrOp::Load(access) => self.load(value, access),
            IrOp::Store(access) => return self.store(value, access),
            IrOp::Atomic(op, _) => self.atomic(value, op),
            IrOp::Barrier(fences) => return self.barrier(Scope::Workgroup, fences),
            IrOp::SubGroupBarrier(fences) => return self.barrier(Scope::Subgroup, fences),
            IrOp::SubGroup(op) => self.sub_group(value, op),
            IrOp::Fence(fences) => return self.fence(fences),
            IrOp::WorkItem(fact) => self.work_item(fact),
            IrOp::Image(querk_ir::ImageOp::Write(texel)) => return self.write_image(value, texel),
            IrOp::Image(op) => self.read_image(value, op),
            IrOp::Call(callee) => {
                let mut operands = self.args(value);
                operands.insert(0, self.module.functions[function.symbol(callee)].into());
                self.result(Op::FunctionCall, function.ty(value), &operands)
            }
            other => unreachable!("legalisation leaves no {other:?}"),
        };
        self.bind(value, id);
    }
}
