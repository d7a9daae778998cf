//! Reads single instructions and constants.

use querk_ir::{
    Access, BinaryOp, Builder, CompareOp, ConvertOp, Flags, Op as IrOp, Space, Symbol, Type, Value,
    Values, is_well_typed,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::{Decoration, GlslStd450Op, MemoryAccess, Op, StorageClass};

use super::body::BodyImporter;
use super::purity::{purity, stops};
use super::{ImportedOperand, Template, is_volatile};
use crate::binary::Error;
use crate::module::{DecodedInstruction, Id, InputModule, InstructionSet, TypeShape};
use crate::opcodes;

/// What a module-scope id is as a value. `known` remembers what this builder has been given.
pub(crate) fn constant(
    module: &InputModule<'_>,
    b: &mut Builder,
    known: &mut FxHashMap<Id, Value>,
    id: Id,
) -> Option<Value> {
    if let Some(&value) = known.get(&id) {
        return Some(value);
    }
    let position = module.position(id).filter(|&at| module.function_at(at).is_none())?;
    let inst = &module.insts[position];
    let ty = module.types.ir(inst.result_type).filter(|&ty| ty != Type::Void)?;
    let is_aggregate = module.types.length(inst.result_type).is_some();
    let value = match (inst.op, ty, inst.operands) {
        (Op::Undef, ..) => b.undef(ty),
        (Op::ConstantNull, ..) if is_aggregate => b.int(ty, 0),
        (Op::ConstantNull, Type::Num(..), _) | (Op::ConstantFalse, Type::BOOL, _) => b.int(ty, 0),
        (Op::ConstantTrue, Type::BOOL, _) => b.bool(true),
        (Op::Constant, Type::Num(_, 1), &[bits]) => b.int(ty, bits.into()),
        (Op::Constant, Type::Num(_, 1), &[low, high]) => {
            b.int(ty, u64::from(high) << 32 | u64::from(low))
        }
        (Op::ConstantComposite, _, parts) if has_members(module, inst.result_type, parts) => {
            let parts = parts.iter().map(|&part| constant(module, b, known, part));
            let parts = parts.collect::<Option<Values>>()?;
            match parts.iter().all(|&part| b.is_constant(part)) {
                true => b.compose(ty, &parts),
                false => b.global(&Symbol::imported(id), ty),
            }
        }
        _ => b.global(&Symbol::imported(id), ty),
    };
    known.insert(id, value);
    Some(value)
}

/// Whether `parts` are exactly the members or lanes of `whole`.
fn has_members(module: &InputModule<'_>, whole: Id, parts: &[Id]) -> bool {
    let lanes = module.types.ir(whole).map(Type::lanes).filter(|&lanes| lanes > 1);
    module.types.length(whole).or(lanes.map(u32::from)) == Some(parts.len() as u32)
        && (0..)
            .zip(parts)
            .all(|(at, &part)| module.types.member(whole, at) == Some(module.type_of(part)))
}

impl BodyImporter<'_, '_> {
    /// Adds an instruction other than a phi or a branch, and gives its result if it has one.
    pub(super) fn instruction(
        &mut self,
        inst: &DecodedInstruction<'_>,
    ) -> Result<Option<Value>, Error> {
        match (inst.op, inst.operands) {
            (Op::Return | Op::ReturnValue, operands) => {
                let result = self.values(operands, inst)?.first().copied();
                if result.map_or(Type::Void, |it| self.b.ty(it)) != self.result {
                    return Err(inst.error("the function has another result type"));
                }
                self.b.ret(result);
            }
            (Op::Unreachable, _) => self.b.unreachable(),
            // These hints would only keep variables in memory.
            (Op::LifetimeStart | Op::LifetimeStop, _) => {}
            (Op::Store, &[pointer, value, ref rest @ ..])
                if let Some(access) = self.access(pointer, rest) =>
            {
                self.check_pointee(inst, pointer, self.module.type_of(value))?;
                let operands = self.values(&[pointer, value], inst)?;
                self.typed(inst, IrOp::Store(access), Type::Void, &operands)?;
            }
            (Op::CopyMemory, &[to, from])
                if let Some((ty, reading, writing)) = self.copied(to, from) =>
            {
                let operands = self.values(&[to, from], inst)?;
                let value = self.b.load(ty, operands[1], reading);
                self.typed(inst, IrOp::Store(writing), Type::Void, &[operands[0], value])?;
            }
            (Op::FunctionCall, _) => return self.call(inst),
            (
                Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::SelectionMerge
                | Op::LoopMerge,
                _,
            ) => {
                return Err(inst.error("a branch stands in the middle of a block"));
            }
            _ => {
                let known = if inst.result_type == 0 { None } else { self.known(inst)? };
                return known.map_or_else(|| self.opaque(inst), |value| Ok(Some(value)));
            }
        }
        Ok(None)
    }

    fn values(&mut self, ids: &[Id], user: &DecodedInstruction<'_>) -> Result<Values, Error> {
        ids.iter().map(|&id| self.value(id, user)).collect()
    }

    /// Adds an operation of the IR, if the types suit it.
    fn attempt(&mut self, op: IrOp, ty: Type, args: &[Value]) -> Option<Value> {
        let types: SmallVec<[Type; 4]> = args.iter().map(|&arg| self.b.ty(arg)).collect();
        is_well_typed(op, ty, &types, self.b.pointer_bytes()).then(|| self.b.inst(op, ty, args))
    }

    fn typed(
        &mut self,
        inst: &DecodedInstruction<'_>,
        op: IrOp,
        ty: Type,
        args: &[Value],
    ) -> Result<Value, Error> {
        self.attempt(op, ty, args).ok_or_else(|| inst.error("the operands have unsuitable types"))
    }

    /// `None` if the access is more than a plain load or store.
    fn access(&self, pointer: Id, operands: &[u32]) -> Option<Access> {
        let types = &self.module.types;
        let pointer_type = self.module.type_of(pointer);
        let space = types.ir(pointer_type)?.space()?;
        let class = types.class(pointer_type);
        let is_never_volatile = matches!(
            class,
            Some(
                StorageClass::UniformConstant | StorageClass::PushConstant | StorageClass::Uniform
            )
        ) && space == Space::Constant;
        if self.importer.has_volatile_memory
            && !is_never_volatile
            && (space != Space::Private || self.has_volatile_root(pointer))
        {
            return None;
        }
        let is_physical = class == Some(StorageClass::PhysicalStorageBuffer);
        match *operands {
            [] | [0] => Some(Access::UNALIGNED),
            [mask, align] if mask == MemoryAccess::ALIGNED.bits() && align.is_power_of_two() => {
                (align > 1 || is_physical).then(|| Access::aligned(align))
            }
            _ => None,
        }
    }

    fn has_volatile_root(&self, pointer: Id) -> bool {
        let base = |&id: &Id| {
            let inst = self.module.definition(id)?;
            matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain).then(|| inst.operands[0])
        };
        std::iter::successors(Some(pointer), base).take(64).any(|id| is_volatile(self.module, id))
    }

    fn copied(&self, to: Id, from: Id) -> Option<(Type, Access, Access)> {
        let types = &self.module.types;
        let [to_type, from_type] = [to, from].map(|id| types.pointee(self.module.type_of(id)));
        let ty =
            types.ir(to_type.filter(|_| to_type == from_type)?).filter(|&ty| ty != Type::Void)?;
        Some((ty, self.access(from, &[])?, self.access(to, &[])?))
    }

    fn check_pointee(
        &self,
        inst: &DecodedInstruction<'_>,
        pointer: Id,
        expected: Id,
    ) -> Result<(), Error> {
        match self.module.types.pointee(self.module.type_of(pointer)) == Some(expected) {
            true => Ok(()),
            false => Err(inst.error("the pointer is to another type")),
        }
    }

    fn call(&mut self, inst: &DecodedInstruction<'_>) -> Result<Option<Value>, Error> {
        let (module, (&callee, args)) =
            (self.module, inst.operands.split_first().expect("the grammar has it"));
        let callee_type = module.definition(callee).filter(|it| it.op == Op::Function);
        let declared = callee_type.and_then(|it| module.definition(it.operands[1]));
        let given =
            [inst.result_type].into_iter().chain(args.iter().map(|&arg| module.type_of(arg)));
        let fits = declared.is_some_and(|it| it.operands.iter().copied().eq(given));
        let ty = module.types.ir(inst.result_type).filter(|_| fits);
        let ty = ty.ok_or_else(|| inst.error("the call does not suit its function's type"))?;
        let args = self.values(args, inst)?;
        let result = self.b.call(&Symbol::imported(callee), ty, &args);
        Ok((ty != Type::Void).then_some(result))
    }

    /// The instruction as operations of the IR, if it has them.
    fn known(&mut self, inst: &DecodedInstruction<'_>) -> Result<Option<Value>, Error> {
        let module = self.module;
        let Some(ty) = module.types.ir(inst.result_type).filter(|&ty| ty != Type::Void) else {
            return Ok(None);
        };
        let mut flags = Flags { relaxed: ty.is_float(), ..Flags::default() };
        for decoration in module.decorations_of(inst.result).filter(|_| inst.op != Op::Variable) {
            match Decoration::from_u32(decoration[0]) {
                Some(Decoration::NoContraction) => flags.relaxed = false,
                Some(Decoration::RelaxedPrecision) => flags.low_precision = true,
                // Without these promises, it means no less.
                Some(Decoration::NoSignedWrap | Decoration::NoUnsignedWrap) => {}
                _ => return Ok(None),
            }
        }
        let is_plain = flags == Flags { relaxed: ty.is_float(), ..Flags::default() };
        Ok(match (inst.op, inst.operands) {
            (Op::Undef, _) => Some(self.b.undef(ty)),
            (Op::CopyObject, &[id]) => {
                Some(self.value(id, inst)?).filter(|&value| self.b.ty(value) == ty)
            }
            (Op::Variable, &[_, ref initial @ ..]) => Some(self.variable(inst, ty, initial)?),
            (Op::Load, &[pointer, ref rest @ ..])
                if let Some(access) = self.access(pointer, rest) =>
            {
                self.check_pointee(inst, pointer, inst.result_type)?;
                let pointer = self.value(pointer, inst)?;
                self.attempt(IrOp::Load(access), ty, &[pointer])
            }
            (Op::AccessChain | Op::InBoundsAccessChain, operands) => {
                self.chain(inst, ty, operands)?
            }
            (
                Op::CompositeConstruct
                | Op::CompositeExtract
                | Op::CompositeInsert
                | Op::VectorShuffle,
                _,
            ) => self.composite(inst, ty)?,
            _ if !matches!(ty, Type::Num(..)) => None,
            _ if let Some(value) = self.arithmetic(inst, ty, flags)? => Some(value),
            _ if is_plain || !ty.is_float() => self.computation(inst, ty)?,
            _ => None,
        })
    }

    fn variable(
        &mut self,
        inst: &DecodedInstruction<'_>,
        ty: Type,
        initial: &[Id],
    ) -> Result<Value, Error> {
        let pointee =
            self.module.types.pointee(inst.result_type).and_then(|it| self.module.types.ir(it));
        if pointee.is_none() {
            return Err(inst.error("the variable has no type"));
        }
        let variable = self.typed(inst, IrOp::Variable, ty, &[])?;
        if let &[initial] = initial {
            self.check_pointee(inst, inst.result, self.module.type_of(initial))?;
            let initial = self.value(initial, inst)?;
            self.b.store(variable, initial, Access::UNALIGNED);
        }
        Ok(variable)
    }

    fn chain(
        &mut self,
        inst: &DecodedInstruction<'_>,
        ty: Type,
        operands: &[Id],
    ) -> Result<Option<Value>, Error> {
        let (args, types) = (self.values(operands, inst)?, &self.module.types);
        let mut reached = types.pointee(self.module.type_of(operands[0]));
        for &index in &args[1..] {
            reached = reached.and_then(|whole| match types.shape(whole) {
                TypeShape::Struct(_) => {
                    types.member(whole, self.b.constant(index)?.try_into().ok()?)
                }
                _ => types.member(whole, 0),
            });
        }
        let is_followed = reached.is_some() && reached == types.pointee(inst.result_type);
        Ok(is_followed.then(|| self.attempt(IrOp::Chain, ty, &args)).flatten())
    }

    fn composite(
        &mut self,
        inst: &DecodedInstruction<'_>,
        ty: Type,
    ) -> Result<Option<Value>, Error> {
        let module = self.module;
        // The type at each step of a path into `whole`.
        let steps = |whole: Id, path: &[u32]| {
            let mut reached = module.type_of(whole);
            let step = |&index: &u32| {
                reached = module.types.member(reached, index)?;
                Some((index, module.types.ir(reached).filter(|&ty| ty != Type::Void)?))
            };
            path.iter().map(step).collect::<Option<SmallVec<[(u32, Type); 4]>>>()
        };
        Ok(match (inst.op, inst.operands) {
            (Op::CompositeExtract, &[whole, ref path @ ..])
                if let Some(steps) = steps(whole, path) =>
            {
                let whole = self.value(whole, inst)?;
                let part =
                    steps.iter().fold(whole, |whole, &(index, ty)| self.b.member(whole, index, ty));
                Some(part).filter(|&part| self.b.ty(part) == ty)
            }
            (Op::CompositeInsert, &[part, whole, ref path @ ..])
                if let Some(steps) = steps(whole, path) =>
            {
                let (part, whole) = (self.value(part, inst)?, self.value(whole, inst)?);
                let fits = self.b.ty(whole) == ty
                    && steps.last().map(|step| step.1) == Some(self.b.ty(part));
                fits.then(|| self.b.with_member(whole, &steps, part))
            }
            (Op::CompositeConstruct, parts) if matches!(ty, Type::Num(..)) => {
                let parts = self.values(parts, inst)?;
                let lanes: Values = parts.iter().flat_map(|&part| self.b.lanes(part)).collect();
                self.attempt(IrOp::Vector, ty, &lanes)
            }
            (Op::CompositeConstruct, parts) if has_members(module, inst.result_type, parts) => {
                let parts = self.values(parts, inst)?;
                Some(self.b.compose(ty, &parts))
            }
            (Op::VectorShuffle, &[first, second, ref picks @ ..])
                if matches!(ty, Type::Num(..)) =>
            {
                let sources = self.values(&[first, second], inst)?;
                let split = u32::from(self.b.ty(sources[0]).lanes());
                let count = split + u32::from(self.b.ty(sources[1]).lanes());
                let lane = |&pick: &u32| match pick {
                    _ if pick < split => self.b.extract(sources[0], pick as u8),
                    _ if pick < count => self.b.extract(sources[1], (pick - split) as u8),
                    _ => self.b.undef(ty.lane()),
                };
                let lanes: Values = picks.iter().map(lane).collect();
                self.attempt(IrOp::Vector, ty, &lanes)
            }
            _ => None,
        })
    }

    /// The instructions that become a binary operation, which can carry their decorations.
    fn arithmetic(
        &mut self,
        inst: &DecodedInstruction<'_>,
        ty: Type,
        flags: Flags,
    ) -> Result<Option<Value>, Error> {
        let op = match inst.op {
            Op::SNegate => BinaryOp::Sub,
            Op::Not | Op::LogicalNot => BinaryOp::Xor,
            Op::VectorTimesScalar => BinaryOp::FMul,
            op if let Some(op) = opcodes::arithmetic_named(op).or(opcodes::logical_named(op)) => op,
            _ => return Ok(None),
        };
        if op.is_float() && !self.importer.has_default_floats {
            return Ok(None);
        }
        let mut args = self.values(inst.operands, inst)?;
        match inst.op {
            Op::SNegate => args.insert(0, self.b.int(ty, 0)),
            Op::Not | Op::LogicalNot => args.push(self.b.int(ty, u64::MAX)),
            Op::VectorTimesScalar if self.b.ty(args[1]) == ty.lane() => {
                args[1] = self.b.splat(args[1], ty.lanes())
            }
            _ => {}
        }
        // A shift's amount may have any width.
        if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) && self.b.ty(args[1]) != ty
        {
            match self.b.constant(args[1]) {
                Some(amount) if amount < ty.scalar().bits().into() => {
                    args[1] = self.b.int(ty, amount)
                }
                _ => return Ok(None),
            }
        }
        self.typed(inst, IrOp::Binary(op, flags), ty, &args).map(Some)
    }

    fn computation(
        &mut self,
        inst: &DecodedInstruction<'_>,
        ty: Type,
    ) -> Result<Option<Value>, Error> {
        let glsl = |number| opcodes::glsl_named(GlslStd450Op::from_u32(number)?);
        let swapped = opcodes::swapped_comparison_named(inst.op);
        let (op, operands) = match (inst.op, inst.operands) {
            (Op::Select, operands) => (IrOp::Select, operands),
            (Op::LogicalEqual, operands) => (IrOp::Compare(CompareOp::Eq), operands),
            (op, operands) if let Some(op) = opcodes::comparison_named(op).or(swapped) => {
                (IrOp::Compare(op), operands)
            }
            (op, operands) if let Some(op) = opcodes::conversion_named(op) => {
                (IrOp::Convert(op), operands)
            }
            (op, operands) if let Some(op) = opcodes::math_named(op) => (IrOp::Math(op), operands),
            (Op::ExtInst, [set, number, operands @ ..])
                if self.module.sets.get(set) == Some(&InstructionSet::Glsl)
                    && let Some(op) = glsl(*number) =>
            {
                (IrOp::Math(op), operands)
            }
            _ => return Ok(None),
        };
        let mut args = self.values(operands, inst)?;
        let types = || args.iter().map(|&arg| self.b.ty(arg)).chain([ty]);
        let only_moves = matches!(op, IrOp::Select | IrOp::Convert(ConvertOp::Bitcast));
        let is_foldable =
            self.importer.has_default_floats || only_moves || !types().any(Type::is_float);
        if !is_foldable || !types().all(|ty| matches!(ty, Type::Num(..))) {
            return Ok(None);
        }
        if swapped.is_some() {
            args.reverse();
        }
        let op = match op {
            IrOp::Convert(_) if self.b.ty(args[0]).is_bool() => return Ok(None),
            IrOp::Convert(ConvertOp::ZExt | ConvertOp::SExt)
                if ty.bytes(0) < self.b.ty(args[0]).bytes(0) =>
            {
                IrOp::Convert(ConvertOp::Trunc)
            }
            op => op,
        };
        Ok(self.attempt(op, ty, &args))
    }

    fn opaque(&mut self, inst: &DecodedInstruction<'_>) -> Result<Option<Value>, Error> {
        let module = self.module;
        let ty = match (inst.result_type, inst.result) {
            (0, 0) => Some(Type::Void),
            (id, _) => module.types.ir(id),
        };
        let ty = ty.ok_or_else(|| inst.error("the instruction has no place in a function"))?;
        let mut operands: SmallVec<[ImportedOperand; 4]> =
            inst.operands.iter().map(|&word| ImportedOperand::Literal(word)).collect();
        let mut args = Values::new();
        for at in module.id_positions(inst) {
            let id = inst.operands[at];
            let is_fixed = |it: &DecodedInstruction<'_>| {
                it.op == Op::Function || it.result_type == 0 && it.op != Op::Label
            };
            operands[at] = if module.definition(id).is_some_and(is_fixed) {
                ImportedOperand::Fixed(id)
            } else {
                args.push(self.value(id, inst)?);
                ImportedOperand::Value(module.type_of(id))
            };
        }
        let decorations =
            module.decorations.positions(inst.result).iter().map(|&at| &module.insts[at as usize]);
        let decorations = decorations.map(|it| (it.op, it.operands[1..].to_vec())).collect();
        let template =
            Template { op: inst.op, result_type: inst.result_type, operands, decorations };
        let number = self.importer.templates.insert_full(template).0 as u32;
        let value = self.b.inst(IrOp::Opaque(number, purity(module, inst)), ty, &args);
        if stops(inst.op) {
            self.b.unreachable();
        }
        Ok((ty != Type::Void).then_some(value))
    }
}
