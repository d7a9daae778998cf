//! HIP keeps strings and constant tables in global memory, so that generic pointers can reach them.
//! Each also has a twin in the constant space, which serves every read that plainly is of it. The
//! host then has to bind the original only if its address is passed around.

use querk_ir::{ConvertOp, Op, Space, Type, Value};

use super::Reader;
use crate::global::twin_name;

impl Reader<'_, '_> {
    /// The same place in the twin, if there is one.
    pub(super) fn for_reading(&mut self, pointer: Value) -> Value {
        self.in_twin(pointer).unwrap_or(pointer)
    }

    fn in_twin(&mut self, pointer: Value) -> Option<Value> {
        let ty = Type::Ptr(Space::Constant);
        match (self.b.op(pointer), self.b.args(pointer)) {
            (Op::Global(name), _) => {
                let twin = twin_name(self.b.symbol(name));
                self.globals.contains_key(&twin).then(|| self.b.global(&twin, ty))
            }
            (Op::Convert(ConvertOp::SpaceCast), &[inner]) => self.in_twin(inner),
            (op @ Op::PtrAdd { .. }, &[base, index]) => {
                let base = self.in_twin(base)?;
                Some(self.b.inst(op, ty, &[base, index]))
            }
            _ => None,
        }
    }
}
