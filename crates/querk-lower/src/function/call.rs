//! Calls of the user's functions and of built-ins.

use querk_base::Code;
use querk_ir::{Value, Values};
use querk_sema::tree::{CallTarget, CalleeId, ExprId};
use querk_sema::{List, NodeId};

use super::{Lowerer, symbol};
use crate::builtins::{self, Call};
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
        if matches!(callee.target, CallTarget::Builtin(name) if name.as_str() == "printf") {
            return self.printf(arguments, node);
        }
        let mut args: Values = record_result.into_iter().collect();
        args.extend(arguments.iter().map(|&argument| self.argument(argument)));
        self.b.set_node(node.0);
        let result = types::result(callee.result);
        let name = match callee.target {
            CallTarget::User(key) => {
                return self.b.call(&symbol(key.as_str(), self.precision), result, &args);
            }
            // Going on is one of the things that it may do.
            CallTarget::Builtin(_) if callee.never_returns() => return self.b.undef(result),
            CallTarget::Builtin(name) => name.as_str(),
        };
        if !self.settings.has_sub_groups && name.contains("sub_group") {
            let message = format!("`{name}` needs `-spv-version=1.3` or later");
            self.refuse(Code::Unsupported, message, node);
        }
        let call = Call {
            name,
            args: &args,
            params: &callee.params,
            result,
            is_fast: self.settings.math.fast_relaxed,
            is_native: self.native_builtins.iter().any(|native| native == name),
            has_rounded_sqrt: self.settings.math.correctly_rounded_divide_sqrt,
        };
        builtins::expand(&mut self.b, call).unwrap_or_else(|| {
            self.refuse(Code::Unsupported, format!("the built-in `{name}` is not supported"), node);
            self.b.undef(result)
        })
    }

    fn argument(&mut self, id: ExprId) -> Value {
        if self.body[id].ty.is_aggregate() { self.fresh_record(id).pointer } else { self.value(id) }
    }
}
