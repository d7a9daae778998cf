//! Reads one function: its blocks, and the way in which values cross them.
//!
//! Phis, and values that another block uses, go through private variables, which promotion removes.

mod arithmetic;
mod blocks;
mod calls;
mod constants;
mod contraction;
mod indirect;
mod instructions;
mod intrinsics;
mod memory;
mod ptx;
mod statements;
mod transfers;
mod values;
mod wide;

use std::sync::Arc;

use querk_ir::{
    Access, Blocks, Branch, Builder, Inlining, ParamKind, Signature, Space, Symbol, Type, Value,
    Values, structurize,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::blocks::{LlvmBlock, blocks, defined};
use crate::outline::{FunctionHead, LlvmParam, Outline};
use crate::tokens::TokenCursor;
use crate::types::{MAX_LEAVES, Ty};
use crate::{
    Contraction, Definition, Globals, Library, LlvmError, Loads, ReadOptions, Result, kernel,
};

/// The room for each leaf in a variable.
const LEAF_BYTES: u32 = 128;

#[derive(Default)]
struct LlvmLocal {
    block: usize,
    leaves: Option<Values>,
    /// Holds the value for other blocks.
    far: Option<Value>,
    /// For a phi, holds what the last predecessor sent.
    incoming: Option<Value>,
}

struct FunctionReader<'r, 'a> {
    outline: &'r Outline<'a>,
    head: &'r FunctionHead<'a>,
    library: &'r dyn Library,
    globals: &'r Globals,
    b: Builder,
    blocks: &'r [LlvmBlock<'a>],
    locals: FxHashMap<&'a str, LlvmLocal>,
    /// The loads among these stay, though their values have no effect.
    kept: FxHashSet<&'a str>,
    contraction: Contraction,
    fusible_products: FxHashSet<Value>,
    /// The variable for the carry flag of inline PTX, which one `asm` may leave for the next.
    carry: Option<Value>,
    /// An `asm` that was read earlier sets it. A flag from another function cannot be followed.
    has_set_carry: bool,
    current: usize,
    /// The instruction that is being read.
    at: TokenCursor<'a>,
    /// Where a result of several leaves goes.
    result_place: Option<Value>,
    variable_names: Vec<(u32, Symbol)>,
    /// The first block's condition or selector.
    first_operand: Option<Value>,
    /// The first error within `structurize`, which cannot pass it on.
    failure: Option<LlvmError>,
}

pub(crate) fn read<'a>(
    outline: &Outline<'a>,
    head: &FunctionHead<'a>,
    library: &dyn Library,
    globals: &Globals,
    options: ReadOptions,
) -> Definition {
    let has = |attribute| outline.has_attribute(head, attribute);
    let inlining = match (has("alwaysinline"), has("noinline") && !has("optnone")) {
        (true, _) => Inlining::Always,
        (_, true) => Inlining::Never,
        _ => Inlining::Auto,
    };
    let leaves = outline.types.leaves(&head.result, &head.start).unwrap_or_default();
    let result = if let [only] = *leaves { only.ty } else { Type::Void };
    let signature = Signature {
        name: head.name.into(),
        result,
        inlining,
        pointer_bytes: outline.types.pointer_bytes,
    };
    let mut definition = Definition {
        offset: head.start.token().offset,
        function: Arc::new(Builder::new(signature.clone()).finish()),
        error: None,
        kernel: None,
        param_names: Vec::new(),
        variable_names: Vec::new(),
    };
    let mut attempt = || {
        definition.kernel = head.is_kernel.then(|| kernel::describe(outline, head)).transpose()?;
        let blocks = blocks(head.body)?;
        let mut reader = FunctionReader {
            outline,
            head,
            library,
            globals,
            b: Builder::new(signature.clone()),
            blocks: &blocks,
            locals: FxHashMap::default(),
            kept: match options.loads {
                Loads::Needed => FxHashSet::default(),
                Loads::OfLiveBlocks => statements::idle_operands(&blocks),
            },
            contraction: options.contraction,
            fusible_products: FxHashSet::default(),
            carry: None,
            has_set_carry: false,
            current: 0,
            at: head.start,
            result_place: None,
            variable_names: Vec::new(),
            first_operand: None,
            failure: None,
        };
        reader.params(&mut definition)?;
        reader.body()?;
        (definition.function, definition.variable_names) =
            (Arc::new(reader.b.finish()), reader.variable_names);
        Ok(())
    };
    let outcome: Result<()> = attempt();
    definition.error = outcome.err();
    definition
}

impl<'a> FunctionReader<'_, 'a> {
    fn params(&mut self, definition: &mut Definition) -> Result<()> {
        if self.leaves(&self.head.result)?.len() > 1 {
            self.result_place = Some(self.b.param(Type::Ptr(Space::Private)));
            definition.param_names.push("result".into());
        }
        let mut bound = Vec::new();
        for (at, param) in self.head.params.iter().enumerate() {
            let name = param.name.unwrap_or_default();
            let described = definition.kernel.as_ref().map(|kernel| &kernel.params[at]);
            let leaves = self.leaves(&param.ty)?;
            let values: Values = (leaves.iter())
                .map(|leaf| match described.map(|it| it.kind) {
                    Some(ParamKind::Image(image)) => self.b.param(Type::Image(image)),
                    Some(ParamKind::Sampler) => self.b.param(Type::Sampler),
                    Some(ParamKind::Number(ty)) => self.b.param(ty),
                    _ => self.b.param(leaf.ty),
                })
                .collect();
            definition
                .param_names
                .extend(leaves.iter().map(|_| described.map_or(name.into(), |it| it.name.clone())));
            bound.push((name, leaves, values));
        }
        for (name, leaves, values) in bound {
            let values = values.iter().zip(&leaves).map(|(&value, leaf)| match leaf.ty {
                // The host passes a byte.
                Type::BOOL => self.b.reinterpret(value, Type::BOOL),
                ty => self.b.rehandle(value, ty),
            });
            self.locals
                .insert(name, LlvmLocal { leaves: Some(values.collect()), ..LlvmLocal::default() });
        }
        Ok(())
    }

    fn body(&mut self) -> Result<()> {
        self.declare_variables();
        // The first block's values are visible to all, since it is added before the others.
        self.first_operand = self.code(0)?;
        let branches: Vec<Branch> = self.blocks.iter().map(|block| block.branch.clone()).collect();
        structurize(&branches, self);
        self.failure.take().map_or(Ok(()), Err)
    }

    fn variable(&mut self) -> Value {
        self.b.alloca(LEAF_BYTES * MAX_LEAVES as u32, 1)
    }

    fn declare_variables(&mut self) {
        let insts = || {
            self.blocks.iter().enumerate().flat_map(|(number, block)| {
                block.insts.iter().map(move |&inst| (number, defined(inst)))
            })
        };
        let insts: Vec<_> = insts().collect();
        let has_assembly = insts.iter().any(|&(_, (_, mut rest))| {
            matches!(rest.take().text, "call" | "tail") && rest.after_on_line("asm").is_some()
        });
        self.carry = has_assembly.then(|| self.b.alloca(4, 4));
        for &(block, (name, rest)) in &insts {
            let incoming = (rest.peek() == "phi").then(|| self.variable());
            self.locals.extend(
                name.map(|name| (name, LlvmLocal { block, incoming, ..LlvmLocal::default() })),
            );
        }
        for (block, (_, rest)) in insts {
            let mut end = rest;
            end.skip_line();
            for name in rest.until(&end).iter().filter_map(|token| token.name('%')) {
                let is_far = |local: &LlvmLocal| {
                    local.far.is_none()
                        && local.block != 0
                        && (local.block != block || rest.peek() == "phi")
                };
                if self.locals.get(name).is_some_and(is_far) {
                    let far = Some(self.variable());
                    self.locals.entry(name).and_modify(|local| local.far = far);
                }
            }
        }
    }

    fn keep_in(&mut self, variable: Value, leaves: &[Value]) {
        for (at, &leaf) in (0..).zip(leaves) {
            let place = self.b.ptr_offset(variable, at * i64::from(LEAF_BYTES));
            self.b.store(place, leaf, Access::UNALIGNED);
        }
    }

    fn take_from(&mut self, variable: Value, ty: &Ty) -> Result<Values> {
        let load = |(at, leaf): (i64, crate::types::Leaf)| {
            let place = self.b.ptr_offset(variable, at * i64::from(LEAF_BYTES));
            self.b.load(leaf.ty, place, Access::UNALIGNED)
        };
        let leaves = self.outline.types.leaves(ty, &self.at)?;
        Ok((0..).zip(leaves).map(load).collect())
    }

    fn local(&mut self, name: &str, ty: &Ty, at: &TokenCursor<'a>) -> Result<Values> {
        match self.locals.get(name) {
            Some(LlvmLocal { block, leaves: Some(leaves), .. })
                if [0, self.current].contains(block) =>
            {
                Ok(leaves.clone())
            }
            Some(&LlvmLocal { far: Some(far), .. }) => self.take_from(far, ty),
            _ => Err(at.error(format!("`%{name}` has no value here"))),
        }
    }

    /// Adds a block's code, and gives the operand of its branch if it has one.
    fn code(&mut self, number: usize) -> Result<Option<Value>> {
        let block = &self.blocks[number];
        self.current = number;
        let (&terminator, insts) = block.insts.split_last().expect("a block is not empty");
        for &inst in insts {
            let (name, rest) = self.begin(inst);
            let leaves = self.instruction(name, rest)?;
            if let Some(local) = name.and_then(|name| self.locals.get_mut(name)) {
                local.leaves = Some(leaves.clone());
                local.far.into_iter().for_each(|far| self.keep_in(far, &leaves));
            }
        }
        let (_, rest) = self.begin(terminator);
        // It does no harm to fill the phis of a successor that is then not taken.
        let successors = match block.branch {
            Branch::Stop => Vec::new(),
            Branch::Goto(target) => vec![target],
            Branch::If { then, otherwise } => vec![then, otherwise],
            Branch::Switch { ref cases, default } => {
                cases.iter().map(|case| case.1).chain([default]).collect()
            }
        };
        for successor in successors.into_iter().collect::<std::collections::BTreeSet<_>>() {
            self.send(block.label, successor)?;
        }
        self.terminator(rest, &block.branch)
    }

    fn begin(&mut self, inst: TokenCursor<'a>) -> (Option<&'a str>, TokenCursor<'a>) {
        self.at = inst;
        self.b.set_node(self.node());
        defined(inst)
    }

    fn node(&self) -> u32 {
        self.at.token().offset - self.head.start.token().offset
    }

    fn send(&mut self, from: &str, to: usize) -> Result<()> {
        let types = &self.outline.types;
        // A first block without a label has the number after those of the parameters.
        let is_numbered =
            |param: &&LlvmParam<'_>| param.name.is_none_or(|name| name.parse::<u32>().is_ok());
        let number = from
            .is_empty()
            .then(|| self.head.params.iter().filter(is_numbered).count().to_string());
        let from = number.as_deref().unwrap_or(from);
        for &inst in &self.blocks[to].insts {
            let (name, mut cursor) = defined(inst);
            let Some(incoming) = name.and_then(|name| self.locals[name].incoming) else { break };
            cursor.take();
            crate::operand::LlvmFlags::read(&mut cursor);
            let ty = types.read(&mut cursor)?;
            let sent = loop {
                cursor
                    .expect("[")
                    .map_err(|_| inst.error("the phi lacks one of its predecessors"))?;
                let operand = types.operand(&mut cursor, ty.clone())?;
                cursor.expect(",")?;
                let label = cursor.take().name('%');
                cursor.expect("]")?;
                cursor.eat(",");
                if label == Some(from) {
                    break self.value(&operand)?;
                }
            };
            self.keep_in(incoming, &sent);
        }
        Ok(())
    }

    fn terminator(
        &mut self,
        mut cursor: TokenCursor<'a>,
        branch: &Branch,
    ) -> Result<Option<Value>> {
        let name = cursor.take().text;
        if name == "unreachable" || matches!(branch, Branch::Goto(_)) {
            return Ok(None);
        }
        let ty = self.outline.types.read(&mut cursor)?;
        if name == "ret" && ty != self.head.result || name == "br" && ty != Ty::Int(1) {
            return Err(self.at.error("the operand has the wrong type"));
        }
        let leaves =
            if ty == Ty::Void { Values::new() } else { self.next_value(&mut cursor, &ty)? };
        match (name, self.result_place) {
            ("ret", Some(place)) => {
                self.keep_in(place, &leaves);
                self.b.ret(None);
            }
            ("ret", None) => self.b.ret(leaves.first().copied()),
            ("switch", _) if ty == Ty::Int(1) => {
                return Ok(Some(self.b.resize(leaves[0], querk_ir::Scalar::I32, false)));
            }
            _ => return Ok(Some(leaves[0])),
        }
        Ok(None)
    }
}

impl Blocks for FunctionReader<'_, '_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.b
    }

    fn emit(&mut self, block: usize) -> Option<Value> {
        if block == 0 {
            return self.first_operand;
        }
        self.code(block).unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            self.b.unreachable();
            Some(self.b.bool(false))
        })
    }
}
