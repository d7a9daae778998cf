//! Reads one function: its parameters, its blocks, and the values that cross them.
//!
//! Phis, and values that are used outside their region, go through private variables, which
//! promotion then removes.

use std::ops::Range;
use std::sync::Arc;

use querk_ir::{Access, Builder, Function, Op as IrOp, Purity, Space, Symbol, Type, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use spirv::Op;

use super::composites::{self, Operand, Operation};
use super::declarations::{Declarations, signature};
use super::interface::{Interface, Storage};
use super::layout::Layout;
use super::memory::Pointee;
use super::{Failure, ShaderNames, extended, ill_formed, span_of, sub_groups, unsupported};
use crate::import::plan::{self, BasicBlock};
use crate::import::purity;
use crate::import::regions::{self, BlockReader};
use crate::module::{DecodedInstruction, Id, InputModule, InstructionSet};

pub(super) struct FunctionReader<'a> {
    pub(super) module: &'a InputModule<'a>,
    pub(super) declarations: &'a Declarations<'a>,
    pub(super) interface: &'a Interface,
    pub(super) names: &'a mut ShaderNames,
    pub(super) b: Builder,
    /// See [`Storage`].
    pub(super) context: Values,
    /// For the results of access chains. A matrix is laid out as the struct around it says, which
    /// the type of a pointer to it does not show.
    pub(super) pointees: FxHashMap<Id, Pointee>,
    result: &'a Layout,
    /// Where a result of several leaves goes.
    result_pointer: Option<Value>,
    blocks: &'a [BasicBlock],
    /// See [`plan::scopes`].
    scopes: Vec<Range<usize>>,
    current: usize,
    /// Each result that has been read, and its block.
    values: FxHashMap<Id, (usize, Values)>,
    /// A variable for each leaf of a value that some user cannot see.
    far: FxHashMap<Id, Values>,
    /// A variable for each leaf of a phi, which holds what the last predecessor sent.
    incoming: FxHashMap<Id, Values>,
}

/// The type that a function returns. A result of several leaves goes through a pointer instead.
fn returned_type(result: &Layout) -> Type {
    result.leaf_types().next().filter(|_| result.leaf_count == 1).unwrap_or(Type::Void)
}

/// An entry point has a `kernel_name`.
pub(super) fn read<'a>(
    declarations: &'a Declarations<'a>,
    interface: &'a Interface,
    id: Id,
    kernel_name: Option<&str>,
    names: &mut ShaderNames,
) -> Result<Function, Failure> {
    let module = declarations.module;
    let span = span_of(module, id);
    let (start, rest) = (&module.insts[span.start], &module.insts[span.start + 1..]);
    let params = &rest[..rest.iter().take_while(|it| it.op == Op::FunctionParameter).count()];
    if rest[params.len()].op == Op::FunctionEnd {
        return Err(unsupported(start, "a function that another module defines"));
    }
    let blocks = plan::blocks(module, span.start + 1 + params.len()..span.end - 1)?;
    let nodes = plan::arrange(module, &blocks);
    let nodes = nodes.ok_or_else(|| unsupported(start, "control flow that is not structured"))?;
    let result = declarations.value_layout(start.result_type, start)?;
    if kernel_name.is_some() && (!params.is_empty() || result.leaf_count > 0) {
        return Err(start.error("an entry point has parameters or a result").into());
    }
    let name = kernel_name.map_or_else(|| Symbol::imported(id), Symbol::new);
    let mut b = Builder::with_capacity(signature(name, returned_type(result)), span.len());
    b.set_node(span.start as u32);
    let mut reader = FunctionReader {
        module,
        declarations,
        interface,
        names,
        context: interface.param_types().map(|ty| b.param(ty)).collect(),
        b,
        pointees: FxHashMap::default(),
        result,
        result_pointer: None,
        blocks: &blocks,
        scopes: plan::scopes(&nodes, blocks.len()),
        current: 0,
        values: FxHashMap::default(),
        far: FxHashMap::default(),
        incoming: FxHashMap::default(),
    };
    match kernel_name {
        Some(_) => reader.initialize_variables(start)?,
        None => reader.declare_parameters(params)?,
    }
    reader.declare_carriers()?;
    regions::build(&nodes, blocks.len(), &mut reader)?;
    let function = reader.b.finish();
    querk_ir::verify(&function).map_err(|_| start.error("the function is ill formed"))?;
    Ok(function)
}

impl BlockReader for FunctionReader<'_> {
    type Error = Failure;

    fn output(&mut self) -> &mut Builder {
        &mut self.b
    }

    fn read_block(&mut self, number: usize) -> Result<Option<Value>, Failure> {
        let (module, block) = (self.module, &self.blocks[number]);
        self.current = number;
        for position in block.code.clone() {
            let inst = &module.insts[position];
            self.b.set_node(position as u32);
            let leaves = self.instruction(inst)?;
            if inst.result != 0 {
                self.define(inst, leaves)?;
            }
        }
        self.b.set_node(block.code.end as u32);
        // It does no harm to fill the phis of a successor that is then not taken.
        for successor in block.exit.successors() {
            self.send(block.label, successor)?;
        }
        let Some(id) = block.exit.operand() else { return Ok(None) };
        let branch = &module.insts[block.code.end];
        let operand = self.value(id, branch)?;
        if block.exit.takes(self.b.ty(operand)) {
            Ok(Some(operand))
        } else {
            Err(ill_formed(branch))
        }
    }
}

impl<'a> FunctionReader<'a> {
    fn declare_parameters(&mut self, params: &[DecodedInstruction<'_>]) -> Result<(), Failure> {
        let private = Type::Ptr(Space::Private);
        self.context.extend(self.interface.privates.iter().map(|_| self.b.param(private)));
        self.result_pointer = (self.result.leaf_count > 1).then(|| self.b.param(private));
        for param in params {
            let types = self.result_layout(param)?.leaf_types();
            self.values.insert(param.result, (0, types.map(|ty| self.b.param(ty)).collect()));
        }
        Ok(())
    }

    /// Makes the variables that carry values from one region to another.
    fn declare_carriers(&mut self) -> Result<(), Failure> {
        let module = self.module;
        let (mut homes, mut uses) = (FxHashMap::default(), Vec::new());
        for (number, block) in self.blocks.iter().enumerate() {
            let results = module.insts[block.code.clone()].iter().map(|inst| inst.result);
            homes.extend(results.chain([block.label]).map(|id| (id, number)));
        }
        for (number, block) in self.blocks.iter().enumerate() {
            uses.extend(block.exit.operand().map(|id| (id, number)));
            for inst in &module.insts[block.code.clone()] {
                if inst.op != Op::Phi {
                    uses.extend(module.references(inst).map(|id| (id, number)));
                    continue;
                }
                let sent = inst.operands.as_chunks().0.iter();
                uses.extend(sent.filter_map(|&[id, from]| Some((id, *homes.get(&from)?))));
                let carriers = self.carriers(inst)?;
                self.incoming.insert(inst.result, carriers);
            }
        }
        for (id, user) in uses {
            if homes.get(&id).is_some_and(|&home| !self.is_visible(home, user))
                && !self.far.contains_key(&id)
                && let Some(inst) = module.definition(id).filter(|it| it.result_type != 0)
            {
                let carriers = self.carriers(inst)?;
                self.far.insert(id, carriers);
            }
        }
        Ok(())
    }

    fn carriers(&mut self, inst: &DecodedInstruction<'_>) -> Result<Values, Failure> {
        Ok((0..self.result_layout(inst)?.leaf_count).map(|_| self.b.scratch()).collect())
    }

    fn is_visible(&self, home: usize, user: usize) -> bool {
        self.scopes[home].contains(&self.scopes[user].start)
    }

    pub(super) fn result_layout(
        &self,
        inst: &DecodedInstruction<'_>,
    ) -> Result<&'a Arc<Layout>, Failure> {
        self.declarations.value_layout(inst.result_type, inst)
    }

    pub(super) fn has_types(&self, leaves: &[Value], layout: &Layout) -> bool {
        leaves.len() == layout.leaf_count as usize
            && leaves.iter().map(|&it| self.b.ty(it)).eq(layout.leaf_types())
    }

    /// Every value has the leaves that its type says, so that its users may rely on them.
    fn define(&mut self, inst: &DecodedInstruction<'_>, leaves: Values) -> Result<(), Failure> {
        let layout = self.result_layout(inst)?;
        // A pointer into a table is to constant memory, though its type says private.
        let is_into_table = matches!(leaves[..], [it] if self.b.ty(it) == Type::Ptr(Space::Constant))
            && layout.ty() == Some(Type::Ptr(Space::Private));
        if !is_into_table && !self.has_types(&leaves, layout) {
            return Err(ill_formed(inst));
        }
        for (&carrier, &leaf) in self.far.get(&inst.result).into_iter().flatten().zip(&leaves) {
            self.b.store(carrier, leaf, Access::UNALIGNED);
        }
        self.values.insert(inst.result, (self.current, leaves));
        Ok(())
    }

    /// What `id` is, as an operand of `user`.
    pub(super) fn leaves(
        &mut self,
        id: Id,
        user: &DecodedInstruction<'_>,
    ) -> Result<Values, Failure> {
        match (self.interface.storage.get(&id), self.values.get(&id), self.far.get(&id)) {
            (Some(&Storage::Context(at)), ..) => Ok(smallvec![self.context[at]]),
            (Some(Storage::Global(name, space)), ..) => {
                Ok(smallvec![self.b.global(name, Type::Ptr(*space))])
            }
            (Some(Storage::Nowhere), ..) => Ok(Values::new()),
            (_, Some((home, leaves)), _) if self.is_visible(*home, self.current) => {
                Ok(leaves.clone())
            }
            (_, Some((_, leaves)), Some(carriers)) => {
                let load =
                    |(&leaf, &carrier)| self.b.load(self.b.ty(leaf), carrier, Access::UNALIGNED);
                Ok(leaves.iter().zip(carriers).map(load).collect())
            }
            _ if let Some(leaves) = self.declarations.constant(id, &mut self.b) => Ok(leaves),
            _ if self
                .module
                .definition(id)
                .is_some_and(|it| it.op.is_constant() || !it.is_understood) =>
            {
                Err(unsupported(user, format!("the constant %{id}")))
            }
            _ => Err(user.error(format!("id {id} is not a value that is available here")).into()),
        }
    }

    /// An operand that must be one leaf.
    pub(super) fn value(
        &mut self,
        id: Id,
        user: &DecodedInstruction<'_>,
    ) -> Result<Value, Failure> {
        if let [only] = self.leaves(id, user)?[..] { Ok(only) } else { Err(ill_formed(user)) }
    }

    fn send(&mut self, from: Id, to: usize) -> Result<(), Failure> {
        let code = &self.module.insts[self.blocks[to].code.clone()];
        for phi in code.iter().filter(|inst| inst.op == Op::Phi) {
            let sent = phi.operands.as_chunks().0.iter().find(|&&[_, block]| block == from);
            let &[id, _] =
                sent.ok_or_else(|| phi.error("the phi lacks one of its predecessors"))?;
            let leaves = self.passed(id, self.result_layout(phi)?, phi)?;
            for (&carrier, leaf) in self.incoming[&phi.result].iter().zip(leaves) {
                self.b.store(carrier, leaf, Access::UNALIGNED);
            }
        }
        Ok(())
    }

    /// A value that goes where only its type is known: to a phi, a callee or a caller.
    fn passed(
        &mut self,
        id: Id,
        layout: &Layout,
        user: &DecodedInstruction<'_>,
    ) -> Result<Values, Failure> {
        let leaves = self.leaves(id, user)?;
        self.require_plain_pointee(id, user)?;
        if self.has_types(&leaves, layout) { Ok(leaves) } else { Err(ill_formed(user)) }
    }

    fn instruction(&mut self, inst: &DecodedInstruction<'_>) -> Result<Values, Failure> {
        match (inst.op, inst.operands) {
            (Op::Phi, _) => {
                let leaves =
                    self.result_layout(inst)?.leaf_types().zip(&self.incoming[&inst.result]);
                return Ok(leaves
                    .map(|(ty, &it)| self.b.load(ty, it, Access::UNALIGNED))
                    .collect());
            }
            (Op::FunctionCall, &[callee, ref args @ ..]) => return self.call(inst, callee, args),
            (Op::Return, _) if self.result.leaf_count == 0 => self.b.ret(None),
            (Op::ReturnValue, &[id]) => {
                let leaves = self.passed(id, self.result, inst)?;
                if let Some(pointer) = self.result_pointer {
                    self.store(pointer, self.result, &leaves, false);
                }
                self.b.ret(leaves.first().copied().filter(|_| self.result_pointer.is_none()));
            }
            (Op::Unreachable, _) => self.b.unreachable(),
            (Op::AssumeTrueKHR | Op::LifetimeStart | Op::LifetimeStop, _) => {}
            // Such as `debugPrintfEXT`, which changes nothing that the shader can see.
            (Op::ExtInst, [set, ..])
                if self.module.sets[set] == InstructionSet::Other
                    && self.result_layout(inst)?.leaf_count == 0 => {}
            _ if let Some(leaves) = self.memory_instruction(inst)? => return Ok(leaves),
            _ if let Some(leaves) = self.synchronization(inst)? => return Ok(leaves),
            _ if let Some(leaves) = self.image_instruction(inst)? => return Ok(leaves),
            _ if inst.result_type != 0 => return self.computation(inst),
            (op, _) => return Err(unsupported(inst, format!("Op{op:?}"))),
        }
        Ok(Values::new())
    }

    fn call(
        &mut self,
        inst: &DecodedInstruction<'_>,
        callee: Id,
        args: &[Id],
    ) -> Result<Values, Failure> {
        let header = &self.module.insts[span_of(self.module, callee)];
        let params = header[1..].iter().take_while(|it| it.op == Op::FunctionParameter);
        if header[0].result_type != inst.result_type || params.clone().count() != args.len() {
            return Err(ill_formed(inst));
        }
        let result = self.result_layout(inst)?;
        let pointer = (result.leaf_count > 1).then(|| self.b.alloca(result.size, result.align));
        let mut values: Values = self.context.iter().copied().chain(pointer).collect();
        for (&arg, param) in args.iter().zip(params) {
            values.extend(self.passed(arg, self.result_layout(param)?, inst)?);
        }
        let returned = self.b.call(&Symbol::imported(callee), returned_type(result), &values);
        Ok(match pointer {
            Some(pointer) => self.load(pointer, result, false),
            None => (result.leaf_count == 1).then_some(returned).into_iter().collect(),
        })
    }

    /// An instruction that only gives a value. If the IR cannot compute that, it is unknown.
    fn computation(&mut self, inst: &DecodedInstruction<'_>) -> Result<Values, Failure> {
        let (module, result) = (self.module, self.result_layout(inst)?);
        let mut args = Vec::new();
        for id in module.references(inst).skip(1) {
            let ty = self.module.type_of(id);
            if ty != 0 {
                self.require_plain_pointee(id, inst)?;
                let layout = self.declarations.value_layout(ty, inst)?;
                args.push(Operand { leaves: self.leaves(id, inst)?, layout });
            }
        }
        let operation = Operation { op: inst.op, words: inst.operands, args: &args, result };
        let known = match inst.operands {
            [set, ..] if inst.op == Op::ExtInst && module.sets[set] == InstructionSet::Glsl => {
                extended::compute(&mut self.b, &operation)
            }
            _ => composites::compute(&mut self.b, &operation)
                .or_else(|| sub_groups::compute(&mut self.b, &operation)),
        };
        let has_pointers = result.leaf_types().any(|ty| ty.is_handle());
        match (known, purity(module, inst)) {
            (Some(leaves), _) => Ok(leaves),
            (None, purity) if purity != Purity::Effect && !has_pointers => {
                let args: Values = args.iter().flat_map(|it| it.leaves.iter().copied()).collect();
                Ok(self.unknown(result, purity, &args))
            }
            _ => Err(unsupported(inst, format!("Op{:?}", inst.op))),
        }
    }

    /// Each leaf has a number of its own, so that the builder takes no two for equal.
    pub(super) fn unknown(&mut self, layout: &Layout, purity: Purity, args: &[Value]) -> Values {
        let node = self.b.origin().node;
        let leaf = |(at, ty)| {
            let args: Values = args.iter().copied().chain([self.b.i32(at)]).collect();
            self.b.inst(IrOp::Opaque(node, purity), ty, &args)
        };
        (0..).zip(layout.leaf_types()).map(leaf).collect()
    }
}
