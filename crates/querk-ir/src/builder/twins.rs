//! HIP keeps strings and constant tables in global memory, so that generic pointers can reach them.
//! Each also has a twin in the constant space, which serves every read that plainly is of it. The
//! host then has to bind the original only if its address is passed around.

use smol_str::format_smolstr;

use crate::{Builder, ConvertOp, Global, Op, Space, Symbol, Type, Value};

const SUFFIX: &str = "#constant";

impl Global {
    pub fn twin_name(original: &str) -> Symbol {
        format_smolstr!("{original}{SUFFIX}")
    }

    /// The name of the global that `twin` is a copy of, if it is a twin.
    pub fn original_name(twin: &str) -> Option<&str> {
        twin.strip_suffix(SUFFIX)
    }
}

impl Builder {
    /// The same place in the twin, if the global that `pointer` points into `has_twin`.
    pub fn in_twin(&mut self, pointer: Value, has_twin: &dyn Fn(&str) -> bool) -> Option<Value> {
        let ty = Type::Ptr(Space::Constant);
        match (self.op(pointer), self.args(pointer)) {
            (Op::Global(name), _) if self.ty(pointer) == Type::Ptr(Space::Global) => {
                let name = self.symbol(name);
                let twin = has_twin(name).then(|| Global::twin_name(name))?;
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
