//! An address together with how it may be accessed.

use querk_ir::{Access, Builder, Type, Value};

#[derive(Clone, Copy)]
pub(crate) struct Memory {
    pub(crate) pointer: Value,
    pub(crate) access: Access,
}

impl Memory {
    pub(crate) fn at(self, b: &mut Builder, offset: u32) -> Memory {
        if offset == 0 {
            return self;
        }
        Memory {
            pointer: b.ptr_offset(self.pointer, offset.into()),
            access: self.access.at(offset),
        }
    }

    pub(crate) fn load(self, b: &mut Builder, ty: Type) -> Value {
        b.load(ty, self.pointer, self.access)
    }

    pub(crate) fn store(self, b: &mut Builder, value: Value) {
        b.store(self.pointer, value, self.access);
    }
}
