//! Writes one imported function's instructions.

use querk_ir::{Access, ConvertOp, Flags, Function, MathOp, Op as IrOp, Type, Value, index_of};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirv::{Decoration, MemoryAccess, Op, StorageClass};

use super::declarations::ExportedDeclarations;
use super::forms::{CompositeForm, needed_values};
use super::lines::LineWriter;
use super::signs::{self, Context};
use crate::binary::{Version, push};
use crate::control::{Emitter, write_body};
use crate::import::{ImportedOperand, Templates, id_named, stops};
use crate::module::{Id, InstructionSet};
use crate::opcodes;

type RawWords = SmallVec<[u32; 8]>;

/// The words of the module's function of this number: `body`, or else what it was.
pub(super) fn write(
    out: &mut ExportedDeclarations<'_>,
    templates: &Templates,
    number: usize,
    body: Option<&Function>,
) -> Vec<u32> {
    let module = out.module;
    let span = module.functions[number].clone();
    let copied = body.map_or(span.len(), |body| 1 + body.params().len());
    let (mut words, mut lines) = (Vec::new(), LineWriter::default());
    for position in span.clone().take(copied) {
        lines.before_copy(out, &mut words, position);
        module.insts[position].copy_to(&mut words);
        out.keep_at(position);
    }
    let Some(function) = body else { return words };
    let cx = Context { module, templates, function };
    let mut writer = FunctionExporter {
        cx,
        is_signed: signs::choose(cx),
        is_needed: needed_values(function),
        ids: vec![0; function.size()],
        in_block: FxHashMap::default(),
        variables: Vec::new(),
        body: Vec::with_capacity(function.size() * 5),
        lines,
        out,
    };
    for (&param, inst) in function.params().iter().zip(&module.insts[span.start + 1..]) {
        writer.bind(param, inst.result);
    }
    let entry = writer.fresh();
    writer.lines.define_function(writer.out, &mut writer.body, &span);
    write_body(&mut writer, function, entry);
    push(&mut words, Op::Label, &[entry]);
    words.extend_from_slice(&writer.variables);
    words.extend_from_slice(&writer.body);
    push(&mut words, Op::FunctionEnd, &[]);
    words
}

/// What is made from a value where it is used, once in each block.
#[derive(PartialEq, Eq, Hash)]
enum ValueForm {
    OtherSign,
    Splat(u8),
    /// SPIR-V wants an `OpSampledImage` in the block of its user.
    Itself,
}

struct FunctionExporter<'a, 'm> {
    cx: Context<'a>,
    out: &'a mut ExportedDeclarations<'m>,
    is_signed: Vec<bool>,
    is_needed: Vec<bool>,
    /// Zero until the value is written.
    ids: Vec<Id>,
    in_block: FxHashMap<(Value, ValueForm), Id>,
    /// These must open the first block.
    variables: Vec<u32>,
    body: Vec<u32>,
    lines: LineWriter,
}

impl Emitter for FunctionExporter<'_, '_> {
    type Word = u32;

    fn literal(value: u32) -> u32 {
        value
    }

    fn fresh(&mut self) -> Id {
        self.out.fresh()
    }

    fn body(&mut self) -> &mut Vec<u32> {
        &mut self.body
    }

    fn locate(&mut self, value: Value) {
        self.lines.before_value(self.out, &mut self.body, self.cx.function, value);
    }

    fn enter_block(&mut self) {
        self.lines.end_block();
        if !self.in_block.is_empty() {
            self.in_block = FxHashMap::default();
        }
    }

    fn inst(&mut self, value: Value) -> bool {
        let opcode = self.opaque_opcode(value);
        if self.is_needed[index_of(value)] && opcode != Some(Op::SampledImage) {
            if self.cx.function.op(value) != IrOp::Variable {
                self.locate(value);
            }
            self.ids[index_of(value)] = self.instruction(value);
        }
        !opcode.is_some_and(stops)
    }

    fn id_for(&mut self, value: Value, receiver: Value) -> Id {
        match self.cx.function.op(receiver) {
            IrOp::Return => self.operands(receiver)[0],
            _ => self.id_as(value, self.is_signed[index_of(receiver)]),
        }
    }

    fn type_of(&mut self, value: Value) -> Id {
        self.out.ty(self.cx.function.ty(value), self.is_signed[index_of(value)])
    }

    fn bind(&mut self, value: Value, id: Id) {
        self.ids[index_of(value)] = id;
    }

    fn undefined(&mut self, param: Value) -> Id {
        self.any_value(self.cx.function.ty(param), self.is_signed[index_of(param)])
    }

    fn zero(&mut self) -> Id {
        self.out.number(Type::I32, false, 0)
    }

    fn case_bits(&self, selector: Value, case: u64) -> u64 {
        let scalar = self.cx.function.ty(selector).scalar();
        if self.is_signed[index_of(selector)] { scalar.sign_extend(case) as u64 } else { case }
    }
}

impl FunctionExporter<'_, '_> {
    fn opaque_opcode(&self, value: Value) -> Option<Op> {
        let IrOp::Opaque(number, _) = self.cx.function.op(value) else { return None };
        Some(self.cx.templates[number as usize].op)
    }

    /// A number is zero rather than `OpUndef`, with which Mesa 26 gets some phis wrong.
    fn any_value(&mut self, ty: Type, is_signed: bool) -> Id {
        match ty {
            Type::Imported(id) | Type::Typed(_, id) => self.out.constant(Op::Undef, id, &[]),
            _ => self.out.number(ty, is_signed, 0),
        }
    }

    fn id(&mut self, value: Value) -> Id {
        self.id_as(value, self.is_signed[index_of(value)])
    }

    fn id_as(&mut self, value: Value, is_signed: bool) -> Id {
        let function = self.cx.function;
        let (ty, is_signed) = (function.ty(value), is_signed && function.ty(value).is_int());
        let own = match function.op(value) {
            IrOp::Global(name) => {
                let id = id_named(function.symbol(name));
                self.out.keep(id);
                id
            }
            _ if function.is_floating(value) => return self.constant(value, is_signed),
            _ if self.opaque_opcode(value) == Some(Op::SampledImage) => {
                self.derived(value, ValueForm::Itself, |this| this.instruction(value))
            }
            _ => self.ids[index_of(value)],
        };
        if is_signed == self.is_signed[index_of(value)] {
            return own;
        }
        self.derived(value, ValueForm::OtherSign, |this| {
            let ty = this.out.ty(ty, is_signed);
            this.typed(Op::Bitcast, ty, &[own])
        })
    }

    fn derived(&mut self, value: Value, kind: ValueForm, make: impl FnOnce(&mut Self) -> Id) -> Id {
        let key = (value, kind);
        if let Some(&known) = self.in_block.get(&key) {
            return known;
        }
        let id = make(self);
        self.in_block.insert(key, id);
        id
    }

    fn constant(&mut self, value: Value, is_signed: bool) -> Id {
        let function = self.cx.function;
        let parts: RawWords = match (function.op(value), function.ty(value)) {
            (IrOp::Undef, ty) => return self.any_value(ty, is_signed),
            (IrOp::Const(bits), ty @ Type::Num(..)) => return self.out.number(ty, is_signed, bits),
            (IrOp::Const(_), _) => RawWords::new(),
            (IrOp::Vector, _) => {
                function.args(value).iter().map(|&lane| self.constant(lane, is_signed)).collect()
            }
            _ if self.ids[index_of(value)] != 0 => return self.ids[index_of(value)],
            _ => self.operands(value),
        };
        let ty = self.out.ty(function.ty(value), is_signed);
        let op = if parts.is_empty() { Op::ConstantNull } else { Op::ConstantComposite };
        self.ids[index_of(value)] = self.out.constant(op, ty, &parts);
        self.ids[index_of(value)]
    }

    /// The ids of the IR's operands, each with the sign that the instruction demands.
    fn operands(&mut self, value: Value) -> RawWords {
        let demanded = self.cx.function.args(value).iter().zip(self.cx.demands(value));
        demanded
            .map(|(&arg, demand)| self.id_as(arg, demand.unwrap_or(self.is_signed[index_of(arg)])))
            .collect()
    }

    fn typed(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.fresh();
        self.body.extend([(operands.len() as u32 + 3) << 16 | op as u32, ty, id]);
        self.body.extend_from_slice(operands);
        id
    }

    /// Gives the result's id, or zero if there is none.
    fn instruction(&mut self, value: Value) -> Id {
        let function = self.cx.function;
        let (op, operands) = match CompositeForm::of(function, value) {
            CompositeForm::Plain => match function.op(value) {
                IrOp::Opaque(number, _) => return self.opaque(value, number),
                IrOp::Variable => return self.variable(value),
                IrOp::Call(name) => return self.call(value, id_named(function.symbol(name))),
                IrOp::Store(access) => {
                    let operands = self.access_operands(value, access);
                    self.effect(Op::Store, &operands);
                    return 0;
                }
                op => self.plain(value, op),
            },
            form => self.formed(value, form),
        };
        let ty = self.type_of(value);
        let id = self.typed(op, ty, &operands);
        let flags = match function.op(value) {
            IrOp::Binary(op, flags) => Flags { relaxed: flags.relaxed || !op.is_float(), ..flags },
            op => Flags {
                relaxed: true,
                low_precision: matches!(op, IrOp::Load(_)) && self.was_low_precision_load(value),
                ..Flags::default()
            },
        };
        for (is_set, decoration) in [
            (!flags.relaxed, Decoration::NoContraction),
            (flags.low_precision, Decoration::RelaxedPrecision),
        ] {
            if is_set {
                self.out.decorate(Op::Decorate, id, &[decoration as u32]);
            }
        }
        id
    }

    /// The result of the instruction that `value` came from.
    fn former_id(&self, value: Value) -> Id {
        self.cx.module.insts[self.cx.function.origin(value).node as usize].result
    }

    fn was_low_precision_load(&self, load: Value) -> bool {
        self.cx.module.is_decorated(self.former_id(load), Decoration::RelaxedPrecision)
    }

    fn formed(&mut self, value: Value, form: CompositeForm) -> (Op, RawWords) {
        let (function, sign) = (self.cx.function, self.is_signed[index_of(value)]);
        match form {
            CompositeForm::Extract { whole, path } => {
                (Op::CompositeExtract, [self.id(whole)].into_iter().chain(path).collect())
            }
            CompositeForm::Insert { part, whole, path } => {
                let (types, whole_type) = (&self.cx.module.types, self.type_of(whole));
                let part_type =
                    path.iter().try_fold(whole_type, |outer, &index| types.member(outer, index));
                let ids = [
                    self.id_as(part, part_type.is_some_and(|ty| types.is_signed(ty))),
                    self.id(whole),
                ];
                (Op::CompositeInsert, ids.into_iter().chain(path).collect())
            }
            CompositeForm::Vector(assembly) => {
                let mut ids: RawWords = assembly
                    .operands(function, value)
                    .iter()
                    .map(|&it| self.id_as(it, sign))
                    .collect();
                let (op, literals) = assembly.opcode_and_literals();
                ids.extend(literals);
                (op, ids)
            }
            CompositeForm::Scale { vector, factor } => {
                (Op::VectorTimesScalar, smallvec![self.id(vector), self.id(factor)])
            }
            CompositeForm::Not(operand) if function.ty(value).is_bool() => {
                (Op::LogicalNot, smallvec![self.id(operand)])
            }
            CompositeForm::Not(operand) => (Op::Not, smallvec![self.id(operand)]),
            CompositeForm::Plain => unreachable!("it has no form of its own"),
        }
    }

    fn plain(&mut self, value: Value, op: IrOp) -> (Op, RawWords) {
        let function = self.cx.function;
        let of_bools = function.args(value).first().is_some_and(|&arg| function.ty(arg).is_bool());
        let opcode = match op {
            IrOp::Select => return (Op::Select, self.select_operands(value)),
            IrOp::Load(access) => return (Op::Load, self.access_operands(value, access)),
            IrOp::Math(op) => return self.math(value, op),
            IrOp::Binary(op, _) => opcodes::binary_opcode(op, of_bools),
            IrOp::Compare(op) => opcodes::comparison_opcode(op, of_bools),
            IrOp::Convert(ConvertOp::Trunc) if self.is_signed[index_of(value)] => Op::SConvert,
            IrOp::Convert(op) => opcodes::conversion_opcode(op),
            IrOp::Aggregate { .. } => Op::CompositeConstruct,
            IrOp::Chain => Op::AccessChain,
            other => unreachable!("imported code has no {other:?}"),
        };
        (opcode, self.operands(value))
    }

    fn select_operands(&mut self, value: Value) -> RawWords {
        let (function, sign) = (self.cx.function, self.is_signed[index_of(value)]);
        let (args, lanes) = (function.args(value), function.ty(value).lanes());
        let mut ids: RawWords = args.iter().map(|&arg| self.id_as(arg, sign)).collect();
        if function.ty(args[0]).lanes() != lanes
            && self.cx.module.header.version < (Version { major: 1, minor: 4 })
        {
            let condition = ids[0];
            ids[0] = self.derived(args[0], ValueForm::Splat(lanes), |this| {
                let ty = this.out.ty(Type::BOOL.with_lanes(lanes), false);
                this.typed(Op::CompositeConstruct, ty, &[condition; 16][..lanes.into()])
            });
        }
        ids
    }

    fn math(&mut self, value: Value, op: MathOp) -> (Op, RawWords) {
        let operands = self.operands(value);
        if let Some(opcode) = opcodes::math_opcode(op) {
            return (opcode, operands);
        }
        let sets = self.cx.module.sets.iter().filter(|(_, set)| **set == InstructionSet::Glsl);
        let set = sets.map(|(&id, _)| id).min().expect("the operation was read from this set");
        let number = opcodes::glsl_instruction(op).expect("the operation was read from this set");
        (Op::ExtInst, [set, number as u32].into_iter().chain(operands).collect())
    }

    fn access_operands(&mut self, value: Value, access: Access) -> RawWords {
        let pointer_type = self.type_of(self.cx.function.args(value)[0]);
        let is_physical =
            self.cx.module.types.class(pointer_type) == Some(StorageClass::PhysicalStorageBuffer);
        let mut operands = self.operands(value);
        if is_physical || access.align > 1 {
            operands.extend([MemoryAccess::ALIGNED.bits(), access.align.into()]);
        }
        operands
    }

    fn variable(&mut self, value: Value) -> Id {
        let (module, ty, id) = (self.cx.module, self.type_of(value), self.fresh());
        let operands: RawWords = [ty, id, StorageClass::Function as u32]
            .into_iter()
            .chain(self.operands(value))
            .collect();
        push(&mut self.variables, Op::Variable, &operands);
        for &position in module.decorations.positions(self.former_id(value)) {
            let decoration = &module.insts[position as usize];
            self.out.decorate(decoration.op, id, &decoration.operands[1..]);
        }
        id
    }

    fn call(&mut self, value: Value, callee: Id) -> Id {
        self.out.keep(callee);
        let operands: RawWords = [callee].into_iter().chain(self.operands(value)).collect();
        self.typed(Op::FunctionCall, self.cx.signature_of(callee)[0], &operands)
    }

    fn opaque(&mut self, value: Value, number: u32) -> Id {
        let template = &self.cx.templates[number as usize];
        let mut values = self.operands(value).into_iter();
        let word = |operand: &ImportedOperand| match *operand {
            ImportedOperand::Literal(word) => word,
            ImportedOperand::Fixed(id) => {
                self.out.keep(id);
                id
            }
            ImportedOperand::Value(_) => values.next().expect("each value is an operand"),
        };
        let operands: RawWords = template.operands.iter().map(word).collect();
        if template.result_type == 0 {
            self.effect(template.op, &operands);
            return 0;
        }
        self.out.keep(template.result_type);
        let id = self.typed(template.op, template.result_type, &operands);
        template.decorations.iter().for_each(|(op, rest)| self.out.decorate(*op, id, rest));
        id
    }
}
