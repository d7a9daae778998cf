//! Reads one function: its control flow, and the way in which values cross it.

use std::ops::Range;

use querk_ir::{
    Access, Blocks, Branch, Builder, Function, Inlining, Signature, Symbol, Type, Value,
    structurize,
};
use rustc_hash::FxHashMap;
use spirv::{Decoration, FunctionControl, FunctionParameterAttribute, Op};

use super::plan::{self, BasicBlock, Exit};
use super::regions::{self, BlockReader};
use super::{Importer, constant};
use crate::binary::Error;
use crate::module::{DecodedInstruction, Id, InputModule};

/// Bounds the recursion in making a pointer or a handle again.
const MAX_REMADE_DEPTH: usize = 32;

pub(super) struct BodyImporter<'i, 'a> {
    pub(super) importer: &'i mut Importer<'a>,
    pub(super) module: &'a InputModule<'a>,
    pub(super) b: Builder,
    pub(super) result: Type,
    blocks: &'i [BasicBlock],
    /// See [`plan::scopes`].
    scopes: Vec<Range<usize>>,
    /// The position of the function's first instruction, and what is known of each from there on.
    first: usize,
    slots: Vec<JumpSlot>,
    constants: FxHashMap<Id, Value>,
    current: usize,
    remade_depth: usize,
    /// The first error within `structurize`, which cannot pass it on.
    failure: Option<Error>,
}

#[derive(Clone, Copy, Default)]
struct JumpSlot {
    block: usize,
    value: Option<Value>,
    /// Holds the value for users that cannot see it.
    far: Option<Value>,
    /// For a phi, holds what the last predecessor sent.
    incoming: Option<Value>,
}

pub(super) fn import(
    importer: &mut Importer<'_>,
    span: Range<usize>,
) -> Result<Option<Function>, Error> {
    let module = importer.module;
    let params =
        module.insts[span.start + 1..].iter().take_while(|it| it.op == Op::FunctionParameter);
    let params = &module.insts[span.start + 1..][..params.count()];
    let blocks = plan::blocks(module, span.start + 1 + params.len()..span.end - 1)?;
    let nodes = plan::arrange(module, &blocks);
    let scopes = match &nodes {
        Some(nodes) => plan::scopes(nodes, blocks.len()),
        None if importer.is_kernel => {
            (0..blocks.len()).map(|at| at..if at == 0 { blocks.len() } else { at + 1 }).collect()
        }
        None => return Ok(None),
    };
    let signature = signature(module, &module.insts[span.start], params)?;
    let mut body = BodyImporter {
        importer,
        module,
        result: signature.result,
        b: Builder::with_capacity(signature, span.len()),
        blocks: &blocks,
        scopes,
        first: span.start,
        slots: vec![JumpSlot::default(); span.len()],
        constants: FxHashMap::default(),
        current: 0,
        remade_depth: 0,
        failure: None,
    };
    for (at, param) in (1..).zip(params) {
        let ty = body.value_type(param)?;
        body.slots[at].value = Some(body.b.param(ty));
    }
    body.declare_variables();
    match nodes {
        Some(nodes) => regions::build(&nodes, blocks.len(), &mut body)?,
        None => body.unstructured()?,
    }
    Ok(Some(body.b.finish()))
}

fn signature(
    module: &InputModule<'_>,
    function: &DecodedInstruction<'_>,
    params: &[DecodedInstruction<'_>],
) -> Result<Signature, Error> {
    let declared = module.definition(function.operands[1]).filter(|it| it.op == Op::TypeFunction);
    let types = [function].into_iter().chain(params).map(|it| &it.result_type);
    let result = module
        .types
        .ir(function.result_type)
        .filter(|_| declared.is_some_and(|it| it.operands.iter().eq(types)));
    let result =
        result.ok_or_else(|| function.error("the function does not have its declared type"))?;
    let by_value = [Decoration::FuncParamAttr as u32, FunctionParameterAttribute::ByVal as u32];
    let copies =
        params.iter().any(|param| module.decorations_of(param.result).any(|it| it == by_value));
    let control = FunctionControl::from_bits_truncate(function.operands[0]);
    let inlining = if copies || control.contains(FunctionControl::DONT_INLINE) {
        Inlining::Never
    } else if control.contains(FunctionControl::INLINE) {
        Inlining::Always
    } else {
        Inlining::Auto
    };
    Ok(Signature { name: Symbol::imported(function.result), result, inlining, pointer_bytes: 8 })
}

impl<'a> BodyImporter<'_, 'a> {
    fn declare_variables(&mut self) {
        let (module, blocks) = (self.module, self.blocks);
        for (number, block) in blocks.iter().enumerate() {
            self.slots[block.code.start - 1 - self.first..block.code.end - self.first]
                .iter_mut()
                .for_each(|slot| slot.block = number);
        }
        for (number, block) in blocks.iter().enumerate() {
            for position in block.code.clone() {
                let inst = &module.insts[position];
                if inst.op != Op::Phi {
                    module.references(inst).for_each(|id| self.note_use(id, number, 0));
                    continue;
                }
                self.slots[position - self.first].incoming = Some(self.b.scratch());
                for &[value, from] in inst.operands.as_chunks().0 {
                    if let Some(from) = self.slot_of(from) {
                        self.note_use(value, self.slots[from].block, 0);
                    }
                }
            }
            block.exit.operand().into_iter().for_each(|id| self.note_use(id, number, 0));
        }
    }

    fn slot_of(&self, id: Id) -> Option<usize> {
        self.module.position(id)?.checked_sub(self.first).filter(|&at| at < self.slots.len())
    }

    fn is_visible(&self, slot: usize, block: usize) -> bool {
        self.scopes[self.slots[slot].block].contains(&self.scopes[block].start)
    }

    /// A pointer or a handle must not pass through a phi, so it is computed again where it is used.
    fn is_remade(&self, slot: usize, depth: usize) -> bool {
        let inst = &self.module.insts[self.first + slot];
        let is_repeatable = match inst.op {
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::SampledImage
            | Op::Image
            | Op::CopyObject => true,
            Op::Load => self.module.definition(inst.operands[0]).is_some_and(|pointer| {
                self.module.types.class(pointer.result_type)
                    == Some(spirv::StorageClass::UniformConstant)
            }),
            _ => false,
        };
        is_repeatable && depth < MAX_REMADE_DEPTH && !self.module.types.is_data(inst.result_type)
    }

    fn note_use(&mut self, id: Id, block: usize, depth: usize) {
        let Some(slot) = self.slot_of(id).filter(|&slot| !self.is_visible(slot, block)) else {
            return;
        };
        if self.is_remade(slot, depth) {
            let module = self.module;
            for id in module.references(&module.insts[self.first + slot]) {
                self.note_use(id, block, depth + 1);
            }
        } else if self.slots[slot].far.is_none() {
            self.slots[slot].far = Some(self.b.scratch());
        }
    }

    /// The type of an instruction's result, which must be a value.
    pub(super) fn value_type(&self, inst: &DecodedInstruction<'_>) -> Result<Type, Error> {
        let ty = self.module.types.ir(inst.result_type).filter(|&ty| ty != Type::Void);
        ty.ok_or_else(|| inst.error("the result type is not that of a value"))
    }

    /// What `id` is, as an operand of `user`.
    pub(super) fn value(&mut self, id: Id, user: &DecodedInstruction<'_>) -> Result<Value, Error> {
        let unavailable = || user.error(format!("id {id} is not a value that is available here"));
        let Some(slot) = self.slot_of(id) else {
            return constant(self.module, &mut self.b, &mut self.constants, id)
                .ok_or_else(unavailable);
        };
        let inst = &self.module.insts[self.first + slot];
        match self.slots[slot] {
            JumpSlot { value: Some(value), .. } if self.is_visible(slot, self.current) => Ok(value),
            JumpSlot { value: Some(_), .. } if self.is_remade(slot, self.remade_depth) => {
                self.remade_depth += 1;
                let remade = self.instruction(inst);
                self.remade_depth -= 1;
                remade?.ok_or_else(unavailable)
            }
            JumpSlot { far: Some(far), .. } => {
                let ty = self.value_type(inst)?;
                Ok(self.b.load(ty, far, Access::UNALIGNED))
            }
            _ => Err(unavailable()),
        }
    }

    /// Adds a block's code, and gives the operand of its branch if it has one.
    fn code(&mut self, number: usize) -> Result<Option<Value>, Error> {
        let (module, block) = (self.module, &self.blocks[number]);
        self.current = number;
        for position in block.code.clone() {
            let (inst, slot) = (&module.insts[position], self.slots[position - self.first]);
            self.b.set_node(position as u32);
            let value = match slot.incoming {
                Some(incoming) => {
                    let ty = self.value_type(inst)?;
                    Some(self.b.load(ty, incoming, Access::UNALIGNED))
                }
                None => self.instruction(inst)?,
            };
            self.slots[position - self.first].value = value;
            if let Some((far, value)) = slot.far.zip(value) {
                self.b.store(far, value, Access::UNALIGNED);
            }
        }
        self.b.set_node(block.code.end as u32);
        // It does no harm to fill the phis of a successor that is then not taken.
        for successor in block.exit.successors() {
            self.send(block.label, successor)?;
        }
        self.operand(number)
    }

    fn send(&mut self, from: Id, to: usize) -> Result<(), Error> {
        let module = self.module;
        for position in self.blocks[to].code.clone() {
            let Some(incoming) = self.slots[position - self.first].incoming else { break };
            let phi = &module.insts[position];
            let sent = phi.operands.as_chunks().0.iter().find(|&&[_, block]| block == from);
            let &[id, _] =
                sent.ok_or_else(|| phi.error("the phi lacks one of its predecessors"))?;
            let value = self.value(id, phi)?;
            if self.b.ty(value) != self.value_type(phi)? {
                return Err(phi.error("an operand has another type than the phi"));
            }
            self.b.store(incoming, value, Access::UNALIGNED);
        }
        Ok(())
    }

    fn operand(&mut self, number: usize) -> Result<Option<Value>, Error> {
        let block = &self.blocks[number];
        let Some(id) = block.exit.operand() else { return Ok(None) };
        let branch = &self.module.insts[block.code.end];
        let value = self.value(id, branch)?;
        if block.exit.takes(self.b.ty(value)) {
            Ok(Some(value))
        } else {
            Err(branch.error("the branch has an unsuitable operand"))
        }
    }

    fn unstructured(&mut self) -> Result<(), Error> {
        let branch = |block: &BasicBlock| match block.exit {
            Exit::Stop => Branch::Stop,
            Exit::Goto(target) => Branch::Goto(target),
            Exit::If { then, otherwise, .. } => Branch::If { then, otherwise },
            Exit::Switch { default, ref cases, .. } => {
                Branch::Switch { cases: cases.clone(), default }
            }
        };
        let branches: Vec<Branch> = self.blocks.iter().map(branch).collect();
        // Here, the first block's values are visible to all.
        self.code(0)?;
        structurize(&branches, self);
        self.failure.take().map_or(Ok(()), Err)
    }
}

impl BlockReader for BodyImporter<'_, '_> {
    type Error = Error;

    fn output(&mut self) -> &mut Builder {
        &mut self.b
    }

    fn read_block(&mut self, block: usize) -> Result<Option<Value>, Error> {
        self.code(block)
    }
}

impl Blocks for BodyImporter<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.b
    }

    fn emit(&mut self, block: usize) -> Option<Value> {
        self.current = block;
        let operand = if block == 0 { self.operand(0) } else { self.code(block) };
        operand.unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            self.b.unreachable();
            Some(self.b.bool(false))
        })
    }
}
