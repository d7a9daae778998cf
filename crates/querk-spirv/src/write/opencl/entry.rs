//! Writes the start of a function: its parameters, and the addresses of the globals that it mentions.

use querk_ir::{Kernel, KernelParam, ParamKind, Type, Value};
use spirv::{Decoration, FunctionParameterAttribute as Attribute, Op, StorageClass};

use crate::control::Emitter;
use crate::write::function::Writer;
use crate::write::items::{ITSELF, ItemWord, ItemWords};

impl Writer<'_, '_> {
    /// `kernel` is given if the function is the entry point.
    pub(in crate::write) fn opencl_header(&mut self, kernel: Option<&Kernel>) -> ItemWords {
        let header = match kernel {
            Some(kernel) => self.entry_header(kernel),
            None => self.plain_header(),
        };
        for (value, name) in self.function.globals() {
            let (variable, space) = self.module.global(name);
            let bytes = self.result(Op::Bitcast, Type::Ptr(space), &[variable.into()]);
            let address = self.cast_space(bytes, Type::Ptr(space), self.function.ty(value));
            self.bind(value, address);
        }
        header
    }

    fn entry_header(&mut self, kernel: &Kernel) -> ItemWords {
        let params: Vec<(&KernelParam, Value)> =
            kernel.params.iter().zip(self.function.params().iter().copied()).collect();
        let types: ItemWords =
            params.iter().map(|&(param, value)| self.argument_type(param, value)).collect();
        let header = self.header(&types);
        for (param, value) in params {
            let received = self.receive(param, value);
            self.bind(value, received);
        }
        header
    }

    /// The type in which the host passes an argument.
    fn argument_type(&mut self, param: &KernelParam, value: Value) -> ItemWord {
        match (param.kind, self.function.ty(value)) {
            (ParamKind::Record { size, align }, _) => {
                let bytes = self.module.aligned_bytes(size, align);
                let record = self.module.declare(Op::TypeStruct, &[ITSELF, bytes.into()]);
                self.module.pointer(StorageClass::Function, record).into()
            }
            (_, Type::BOOL) => self.module.ty(Type::I8).into(),
            _ => self.type_of(value),
        }
    }

    /// An argument in the type that the body gives it.
    fn receive(&mut self, param: &KernelParam, value: Value) -> ItemWord {
        let (id, ty) = (self.id(value), self.function.ty(value));
        match (param.kind, ty) {
            (ParamKind::Record { align, .. }, _) => {
                self.decorate(id, Decoration::FuncParamAttr, Attribute::ByVal as u32);
                self.decorate(id, Decoration::Alignment, align);
                self.result(Op::Bitcast, ty, &[id])
            }
            (_, Type::BOOL) => self.is_nonzero(id, Type::I8),
            (_, Type::Ptr(_)) if param.qualifiers.restrict => {
                self.decorate(id, Decoration::FuncParamAttr, Attribute::NoAlias as u32);
                id
            }
            _ => id,
        }
    }
}
