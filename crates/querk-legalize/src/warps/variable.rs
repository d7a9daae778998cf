//! Private variables, which let a pass leave the building of SSA form to promotion.

use querk_ir::{Access, Builder, Type, Value};

#[derive(Clone, Copy)]
pub(super) struct PrivateVariable {
    pointer: Value,
    ty: Type,
}

impl PrivateVariable {
    pub(super) fn undefined(b: &mut Builder, ty: Type) -> PrivateVariable {
        PrivateVariable { pointer: b.alloca(ty.bytes(b.pointer_bytes()), 1), ty }
    }

    pub(super) fn holding(b: &mut Builder, value: Value) -> PrivateVariable {
        let variable = PrivateVariable::undefined(b, b.ty(value));
        variable.set(b, value);
        variable
    }

    pub(super) fn get(self, b: &mut Builder) -> Value {
        b.load(self.ty, self.pointer, Access::UNALIGNED)
    }

    pub(super) fn set(self, b: &mut Builder, value: Value) {
        b.store(self.pointer, value, Access::UNALIGNED);
    }

    pub(super) fn set_bool(self, b: &mut Builder, value: bool) {
        let value = b.bool(value);
        self.set(b, value);
    }
}
