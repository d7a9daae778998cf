//! HIP keeps strings and constant tables in global memory, so that generic pointers can reach them.
//! Each also has a twin in the constant space, which serves every read that plainly is of it. The
//! host then has to bind the original only if its address is passed around.

use crate::{Builder, ConvertOp, Op, Space, Symbol, Type, Value};

impl Builder {
    /// The same place in the twin, if the global that `pointer` points into `has_twin`.
    pub fn in_twin(&mut self, pointer: Value, has_twin: &dyn Fn(&str) -> bool) -> Option<Value> {
        let ty = Type::Ptr(Space::Constant);
        match (self.op(pointer), self.args(pointer)) {
            (Op::Global(name), _) if self.ty(pointer) == Type::Ptr(Space::Global) => {
                let name = self.symbol(name);
                let twin = has_twin(name).then(|| Symbol::twin(name))?;
                Some(self.global(&twin, ty))
            }
            (Op::Convert(ConvertOp::SpaceCast), &[inner]) => self.in_twin(inner, has_twin),
            (op @ Op::PtrAdd { .. }, &[base, index]) => {
                let base = self.in_twin(base, has_twin)?;
                Some(self.inst(op, ty, &[base, index]))
            }
            _ => None,
        }
    }
}
