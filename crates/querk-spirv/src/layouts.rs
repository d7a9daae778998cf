//! Tells the passes how a module's types are made up.

use querk_ir::{Builder, Symbol, Type, Value};
use querk_opt::Layouts;
use rustc_hash::FxHashMap;

use crate::import::{self, id_named};
use crate::module::{Id, InputModule};

pub(crate) struct ModuleLayouts<'a> {
    pub(crate) module: &'a InputModule<'a>,
    /// Variables that hold resources are promoted too, at the risk of a phi that is not legal.
    pub(crate) promotes_resources: bool,
}

fn id_of(ty: Type) -> Id {
    match ty {
        Type::Imported(id) | Type::Typed(_, id) => id,
        _ => 0,
    }
}

impl Layouts for ModuleLayouts<'_> {
    fn pointee(&self, pointer: Type) -> Type {
        let types = &self.module.types;
        types.pointee(id_of(pointer)).and_then(|id| types.ir(id)).unwrap_or(Type::Void)
    }

    fn length(&self, ty: Type) -> Option<u32> {
        self.module.types.length(id_of(ty))
    }

    fn member(&self, ty: Type, index: u32) -> Type {
        let types = &self.module.types;
        types.member(id_of(ty), index).and_then(|id| types.ir(id)).unwrap_or(Type::Void)
    }

    fn pointer_to_member(&self, pointer: Type, index: u32) -> Option<Type> {
        let (types, pointer) = (&self.module.types, id_of(pointer));
        let member = types.member(types.pointee(pointer)?, index)?;
        types.ir(types.pointer(types.class(pointer)?, member)?)
    }

    fn is_data(&self, ty: Type) -> bool {
        let types = &self.module.types;
        ty != Type::Void && types.is_data(id_of(ty))
            || self.promotes_resources && types.holds_resource(id_of(ty))
    }

    fn initial(&self, variable: &Symbol, builder: &mut Builder) -> Option<Value> {
        let variable = self.module.definition(id_named(variable))?;
        let initial = *variable.operands.get(1)?;
        let initial = import::constant(self.module, builder, &mut FxHashMap::default(), initial)?;
        (builder.ty(initial) == self.pointee(self.module.types.ir(variable.result_type)?))
            .then_some(initial)
    }
}
