//! Barriers and atomics, with their scopes and memory semantics.

use querk_ir::{AtomicOp, AtomicScope, ConvertOp, Fences, Op as IrOp, Type, Value, Values};
use smallvec::smallvec;
use spirv::{MemorySemantics, Op, Scope};

use super::arithmetic::Typed;
use super::function::FunctionReader;
use super::{Failure, ill_formed, unsupported};
use crate::module::{DecodedInstruction, Id};

impl FunctionReader<'_> {
    /// `None` if the instruction is of another kind.
    pub(super) fn synchronization(
        &mut self,
        inst: &DecodedInstruction<'_>,
    ) -> Result<Option<Values>, Failure> {
        match (inst.op, inst.operands) {
            (Op::ControlBarrier, &[execution, memory, semantics]) => {
                let (waiting, ordered) = (self.scope(execution, inst)?, self.scope(memory, inst)?);
                // Work-items outside the memory scope wait, but their accesses get no order.
                let fences = match ordered >= waiting.min(AtomicScope::WorkGroup) {
                    true => self.fences(ordered, semantics, inst)?,
                    false => Fences::default(),
                };
                let barrier = match waiting {
                    AtomicScope::SubGroup => IrOp::SubGroupBarrier(fences),
                    AtomicScope::WorkGroup | AtomicScope::Device => IrOp::Barrier(fences),
                };
                self.b.inst(barrier, Type::Void, &[]);
                Ok(Some(Values::new()))
            }
            (Op::MemoryBarrier, &[scope, semantics]) => {
                self.fence(self.scope(scope, inst)?, semantics, inst)?;
                Ok(Some(Values::new()))
            }
            (op, &[pointer, scope, semantics, ref rest @ ..])
                if let Some(atomic) = atomic_named(op) =>
            {
                let scope = self.scope(scope, inst)?;
                // Its semantics order as a fence on either side of a relaxed atomic would.
                self.fence(scope, semantics, inst)?;
                let old = self.atomic(inst, IrOp::Atomic(atomic, scope), pointer, rest)?;
                self.fence(scope, semantics, inst)?;
                Ok(Some(smallvec![old]))
            }
            _ => Ok(None),
        }
    }

    fn literal(&self, id: Id, user: &DecodedInstruction<'_>) -> Result<u32, Failure> {
        let bits = self.declarations.scalar(id).map(|bits| bits as u32);
        bits.ok_or_else(|| unsupported(user, "a scope or memory semantics that is not constant"))
    }

    fn scope(&self, id: Id, user: &DecodedInstruction<'_>) -> Result<AtomicScope, Failure> {
        match Scope::from_u32(self.literal(id, user)?) {
            Some(Scope::CrossDevice | Scope::Device | Scope::QueueFamily) => {
                Ok(AtomicScope::Device)
            }
            Some(Scope::Workgroup) => Ok(AtomicScope::WorkGroup),
            Some(_) => Ok(AtomicScope::SubGroup),
            None => Err(ill_formed(user)),
        }
    }

    /// Relaxed semantics order nothing, whichever kinds of memory they name.
    fn fences(
        &self,
        scope: AtomicScope,
        semantics: Id,
        user: &DecodedInstruction<'_>,
    ) -> Result<Fences, Failure> {
        type Semantics = MemorySemantics;
        let semantics = Semantics::from_bits_truncate(self.literal(semantics, user)?);
        let ordering = Semantics::ACQUIRE
            | Semantics::RELEASE
            | Semantics::ACQUIRE_RELEASE
            | Semantics::SEQUENTIALLY_CONSISTENT;
        let [local, global, image] =
            [Semantics::WORKGROUP_MEMORY, Semantics::UNIFORM_MEMORY, Semantics::IMAGE_MEMORY]
                .map(|kind| semantics.intersects(ordering) && semantics.contains(kind));
        let device = scope == AtomicScope::Device && (global || image);
        Ok(Fences { local, global, image, device, ..Fences::default() })
    }

    fn fence(
        &mut self,
        scope: AtomicScope,
        semantics: Id,
        user: &DecodedInstruction<'_>,
    ) -> Result<(), Failure> {
        let fences = self.fences(scope, semantics, user)?;
        // The IR's fences are at least for the work-group, which is more than this one asks for.
        let is_incidental = scope == AtomicScope::SubGroup;
        if !fences.is_empty() {
            self.b.inst(IrOp::Fence(Fences { is_incidental, ..fences }), Type::Void, &[]);
        }
        Ok(())
    }

    /// `rest` follows the semantics. The IR's atomics take the bits of a float.
    fn atomic(
        &mut self,
        inst: &DecodedInstruction<'_>,
        op: IrOp,
        pointer: Id,
        rest: &[Id],
    ) -> Result<Value, Failure> {
        let ty = self.declarations.pointee(self.module.type_of(pointer), inst)?.ty();
        let Some(ty @ (Type::I32 | Type::I64 | Type::F32 | Type::F64)) = ty else {
            return Err(unsupported(inst, "an atomic that is neither of 32 nor of 64 bits"));
        };
        let bits = Type::int(ty.bytes(0));
        let mut args: Values = smallvec![self.address(pointer, inst)?];
        let operands = match inst.op {
            Op::AtomicCompareExchange => rest.get(1..).unwrap_or_default(),
            _ => rest,
        };
        for &operand in operands {
            let value = self.value(operand, inst)?;
            let cast = Typed(&mut self.b).convert(ConvertOp::Bitcast, value, bits);
            args.push(cast.ok_or_else(|| ill_formed(inst))?);
        }
        if matches!(inst.op, Op::AtomicIIncrement | Op::AtomicIDecrement) {
            args.push(self.b.int(bits, 1));
        }
        let old = Typed(&mut self.b).op(op, bits, &args).ok_or_else(|| ill_formed(inst))?;
        Ok(self.b.convert(ConvertOp::Bitcast, old, ty))
    }
}

fn atomic_named(op: Op) -> Option<AtomicOp> {
    Some(match op {
        Op::AtomicLoad => AtomicOp::Load,
        Op::AtomicStore | Op::AtomicExchange => AtomicOp::Exchange,
        Op::AtomicCompareExchange => AtomicOp::CompareExchange,
        Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
        Op::AtomicISub | Op::AtomicIDecrement => AtomicOp::Sub,
        Op::AtomicSMin => AtomicOp::SMin,
        Op::AtomicUMin => AtomicOp::UMin,
        Op::AtomicSMax => AtomicOp::SMax,
        Op::AtomicUMax => AtomicOp::UMax,
        Op::AtomicAnd => AtomicOp::And,
        Op::AtomicOr => AtomicOp::Or,
        Op::AtomicXor => AtomicOp::Xor,
        Op::AtomicFAddEXT => AtomicOp::FAdd,
        _ => return None,
    })
}
