//! Calls of the module's own functions, and of OpenCL's built-ins.

use querk_ir::{Access, Space, Type, Value, Values};
use smallvec::smallvec;

use super::FunctionReader;
use crate::mangling::demangle;
use crate::operand::{Attributes, LlvmFlags};
use crate::tokens::TokenCursor;
use crate::types::Ty;
use crate::{BuiltinCall, MangledParameter, Result};

pub(super) struct CallArgument {
    pub(super) ty: Ty,
    pub(super) leaves: Values,
    pub(super) attributes: Attributes,
}

/// These only speak to LLVM or a debugger.
const HINTS: [&str; 6] =
    ["dbg.", "lifetime.", "assume", "experimental.noalias.", "invariant.", "donothing"];

impl<'a> FunctionReader<'_, 'a> {
    pub(super) fn call(
        &mut self,
        cursor: &mut TokenCursor<'a>,
        flags: LlvmFlags,
    ) -> Result<Values> {
        let types = &self.outline.types;
        let result = types.read(cursor)?;
        // The parameters' types are spelled out if there is a `...` among them.
        if cursor.peek() == "(" {
            cursor.skip();
        }
        if cursor.eat("asm") {
            return self.assembly(cursor, &result);
        }
        let Some(name) = cursor.token().name('@') else {
            let local =
                cursor.token().name('%').ok_or_else(|| cursor.unsupported("a call of this"))?;
            let [pointer] =
                *self.local(local, &Ty::Pointer(flags.space.unwrap_or(Space::Private)), cursor)?
            else {
                return Err(self.wrong_types());
            };
            cursor.take();
            let args = self.arguments(cursor)?;
            return match self.b.ty(pointer) {
                Type::Ptr(_) => self.indirect_call(pointer, &args, &result),
                _ => Err(self.wrong_types()),
            };
        };
        let intrinsic = name.strip_prefix("llvm.");
        if intrinsic.is_some_and(|name| HINTS.iter().any(|hint| name.starts_with(hint))) {
            return Ok(self.leaves(&result)?.iter().map(|leaf| self.b.undef(leaf.ty)).collect());
        }
        cursor.take();
        let args = self.arguments(cursor)?;
        if let Some(name) = intrinsic {
            return self.intrinsic(name, flags, &args, &result);
        }
        match self.outline.functions.get(name) {
            Some(head) if !head.takes(args.iter().map(|it| &it.ty), &result) => {
                Err(self.at.error("the call does not suit its function's type"))
            }
            None if let Some(values) = self.builtin(name, &args, &result)? => Ok(values),
            _ => self.plain_call(name, &args, &result),
        }
    }

    pub(super) fn arguments(&mut self, cursor: &mut TokenCursor<'a>) -> Result<Vec<CallArgument>> {
        let types = &self.outline.types;
        cursor.expect("(")?;
        cursor.list(")", |cursor| {
            let (ty, attributes) = (types.read(cursor)?, types.attributes(cursor)?);
            Ok(CallArgument { leaves: self.next_value(cursor, &ty)?, ty, attributes })
        })
    }

    pub(super) fn plain_call(
        &mut self,
        name: &str,
        args: &[CallArgument],
        result: &Ty,
    ) -> Result<Values> {
        let (types, leaves) = (&self.outline.types, self.leaves(result)?);
        let result_place = (leaves.len() > 1).then(|| self.variable());
        let mut values = Values::from_iter(result_place);
        for arg in args {
            match (&arg.attributes.by_value, &arg.ty) {
                (Some(record), Ty::Pointer(Space::Private)) => {
                    let size = types.size(record).try_into().map_err(|_| self.wrong_types())?;
                    let align = arg.attributes.align.unwrap_or(1);
                    let copy = self.b.alloca(size, align.max(types.align(record)));
                    self.b.copy(copy, arg.leaves[0], size, Access::aligned(align));
                    values.push(copy);
                }
                _ => values.extend_from_slice(&arg.leaves),
            }
        }
        let returned = self.b.call(
            &name.into(),
            if let [only] = *leaves { only.ty } else { Type::Void },
            &values,
        );
        result_place.map_or(Ok(leaves.iter().map(|_| returned).collect()), |place| {
            self.take_from(place, result)
        })
    }

    /// `None` if the name is not that of a built-in.
    fn builtin(
        &mut self,
        symbol: &str,
        args: &[CallArgument],
        result: &Ty,
    ) -> Result<Option<Values>> {
        let leaves = self.leaves(result)?;
        let values: Values = args.iter().flat_map(|arg| arg.leaves.clone()).collect();
        let result = leaves.first().map_or(Type::Void, |leaf| leaf.ty);
        let value = match (symbol, &*values) {
            _ if leaves.len() > 1 => None,
            ("printf", [_, ..]) if result == Type::I32 => {
                let values: Values = values.iter().map(|&it| self.for_reading(it)).collect();
                let printed = self.library.printf(&mut self.b, &values, self.globals);
                Some(printed.map_err(|message| self.at.error(message))?)
            }
            ("__translate_sampler_initializer", &[mask]) if result.is_handle() => {
                let mask = self
                    .b
                    .constant(mask)
                    .ok_or_else(|| self.at.unsupported("a sampler that is not constant"))?;
                let sampler = self.b.int(Type::Sampler, mask);
                Some(self.b.rehandle(sampler, result))
            }
            ("__to_global" | "__to_local" | "__to_private", _) => {
                self.library_call(&symbol[2..], &[], &values, result)
            }
            _ if let Some((name, params)) = demangle(symbol) => {
                self.library_call(name, &params, &values, result)
            }
            _ => {
                let types = values.iter().map(|&value| self.b.ty(value));
                let params: Vec<_> =
                    types.map(|ty| MangledParameter::value(ty, ty.is_int())).collect();
                let call = BuiltinCall { name: symbol, params: &params, args: &values, result };
                self.library.c_call(&mut self.b, &call)
            }
        };
        Ok(value.map(|value| leaves.iter().map(|_| value).collect()))
    }

    pub(super) fn library_call(
        &mut self,
        name: &str,
        params: &[MangledParameter],
        args: &[Value],
        result: Type,
    ) -> Option<Value> {
        self.library.call(&mut self.b, &BuiltinCall { name, params, args, result })
    }

    /// Calls a built-in whose operands and result all have the type `ty`, on each leaf.
    pub(super) fn by_name(
        &mut self,
        name: &str,
        is_signed: bool,
        ty: &Ty,
        args: &[&[Value]],
    ) -> Result<Values> {
        let mut results = smallvec![];
        for (at, leaf) in self.leaves(ty)?.into_iter().enumerate() {
            let operands: Values = args.iter().filter_map(|arg| arg.get(at).copied()).collect();
            let params: Vec<_> = operands
                .iter()
                .map(|&it| self.b.ty(it))
                .map(|ty| MangledParameter::value(ty, is_signed && ty.is_int()))
                .collect();
            let is_plain = !leaf.is_padded() && !matches!(ty, Ty::Int(65..));
            let result =
                is_plain.then(|| self.library_call(name, &params, &operands, leaf.ty)).flatten();
            results.push(
                result.ok_or_else(|| self.at.unsupported(format_args!("`{name}` of this type")))?,
            );
        }
        Ok(results)
    }
}
