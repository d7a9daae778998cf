//! Calls of the user's functions and of built-ins.

use querk_base::Code;
use querk_ir::{Type, Value, Values};
use querk_sema::tree::{CallTarget, CalleeId, ExprId};
use querk_sema::{List, NodeId};

use super::{Lowerer, symbol};
use crate::builtins::{self, Call};
use crate::globals::global_named;
use crate::printf::{PrintfFault, PrintfLowering, UNKNOWN_FORMAT};
use crate::types;

impl Lowerer<'_> {
    /// `record_result` is where the callee leaves its result, if that is a record.
    pub(super) fn call(
        &mut self,
        callee: CalleeId,
        arguments: List<ExprId>,
        record_result: Option<Value>,
        node: NodeId,
    ) -> Value {
        let (callee, arguments) = (&self.body[callee], &self.body[arguments]);
        if matches!(callee.target, CallTarget::Builtin(name) if name.text(self.db) == "printf") {
            return self.printf(arguments, node);
        }
        let mut args: Values = record_result.into_iter().collect();
        args.extend(arguments.iter().map(|&argument| self.argument(argument)));
        self.b.set_node(node.0);
        let result = types::result(self.db, callee.result);
        let name = match callee.target {
            CallTarget::User(key) => {
                return self.b.call(&symbol(key.text(self.db), self.precision), result, &args);
            }
            // Going on is one of the things that it may do.
            CallTarget::Builtin(_) if callee.never_returns(self.db) => return self.b.undef(result),
            CallTarget::Builtin(name) => name.text(self.db),
        };
        if !self.settings.has_sub_groups && name.contains("sub_group") {
            let message = format!("`{name}` needs `-spv-version=1.3` or later");
            self.refuse(Code::Unsupported, message, node);
        }
        let call = Call::new(
            self.db,
            name,
            &args,
            &callee.params,
            result,
            self.settings,
            self.native_builtins,
        );
        builtins::expand(&mut self.b, call).unwrap_or_else(|| {
            self.refuse(Code::Unsupported, format!("the built-in `{name}` is not supported"), node);
            self.b.undef(result)
        })
    }

    fn printf(&mut self, arguments: &[ExprId], node: NodeId) -> Value {
        let (&format, arguments) = arguments.split_first().expect("`printf` has a format");
        let pointer = self.value(format);
        let evaluate = |&argument: &ExprId| {
            let ty = self.body[argument].ty;
            if !ty.is_pointer() && ty.numeric().is_none() {
                self.discard(argument);
                return None;
            }
            Some(self.value(argument))
        };
        let values: Vec<Option<Value>> = arguments.iter().map(evaluate).collect();
        self.b.set_node(node.0);
        let global_named = &|name: &_| global_named(self.db, self.unit, name).cloned();
        let printed = PrintfLowering { b: &mut self.b, settings: self.settings, global_named }
            .print(pointer, &values);
        let (code, message, culprit) = match printed {
            Ok(result) => return result,
            Err(PrintfFault::UnknownFormat) => {
                (Code::NotConstant, UNKNOWN_FORMAT.to_owned(), format)
            }
            Err(PrintfFault::Argument(position, letter)) => {
                let ty = self.body[arguments[position]].ty;
                (
                    Code::InvalidCall,
                    format!("`%{letter}` cannot print a value of type `{}`", ty.display(self.db)),
                    arguments[position],
                )
            }
        };
        self.refuse(code, message, self.body[culprit].node);
        self.b.undef(Type::I32)
    }

    fn argument(&mut self, id: ExprId) -> Value {
        if self.body[id].ty.is_aggregate() { self.fresh_record(id).pointer } else { self.value(id) }
    }
}
