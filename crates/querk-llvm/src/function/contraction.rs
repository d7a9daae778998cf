//! Fuses a multiplication with an addition where both have the flag `contract`.

use querk_ir::{BinaryOp, Value};

use super::FunctionReader;
use crate::Contraction;
use crate::operand::LlvmFlags;

impl FunctionReader<'_, '_> {
    /// Whether the driver may also reassociate the operation.
    pub(super) fn is_relaxed(&self, flags: LlvmFlags) -> bool {
        flags.may_reassociate || flags.may_contract && self.contraction == Contraction::Relaxed
    }

    pub(super) fn may_fuse(&self, flags: LlvmFlags) -> bool {
        flags.may_contract && !self.is_relaxed(flags) && self.contraction != Contraction::Never
    }

    pub(super) fn fused(
        &mut self,
        op: BinaryOp,
        flags: LlvmFlags,
        operands: [Value; 2],
    ) -> Option<Value> {
        let may_fuse = self.may_fuse(flags);
        let is_product = |value| self.fusible_products.contains(&value);
        may_fuse.then(|| self.b.multiply_add(op, operands, is_product))?
    }
}
