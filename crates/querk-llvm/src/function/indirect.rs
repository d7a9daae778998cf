//! Calls through pointers, and so of virtual functions.
//!
//! Vulkan has neither. A function's address is a number, and such a call is a choice among the module's
//! functions that have its type and whose addresses are taken.

use querk_ir::{CompareOp, Type, Value, Values};

use super::FunctionReader;
use super::calls::CallArgument;
use crate::Result;
use crate::types::Ty;

/// `cudaErrorLaunchFailure`
const LAUNCH_FAILURE: u32 = 719;

impl FunctionReader<'_, '_> {
    pub(super) fn indirect_call(
        &mut self,
        pointer: Value,
        args: &[CallArgument],
        result: &Ty,
    ) -> Result<Values> {
        let outline = self.outline;
        let suits =
            |name: &&str| outline.functions[name].takes(args.iter().map(|it| &it.ty), result);
        let candidates: Vec<&str> = outline.addressed.iter().copied().filter(suits).collect();
        if candidates.is_empty() {
            let what = "a call through a pointer that can be to no function of this file";
            return Err(self.at.unsupported(what));
        }
        let (address, place) = (self.b.rehandle(pointer, Type::I32), self.variable());
        let mut is_known = self.b.bool(false);
        for name in candidates {
            let is_chosen =
                self.b.compare_const(CompareOp::Eq, address, outline.function_address(name).into());
            is_known = self.b.binary(querk_ir::BinaryOp::Or, is_known, is_chosen);
            self.b.begin_if(is_chosen);
            let returned = self.plain_call(name, args, result);
            returned.iter().for_each(|leaves| self.keep_in(place, leaves));
            self.b.end();
            returned?;
        }
        let is_unknown = self.b.not(is_known);
        self.b.begin_if(is_unknown);
        self.trap();
        self.b.end();
        self.take_from(place, result)
    }

    /// Fails the launch. HIP's headers define the function for that where a runtime can be told.
    pub(super) fn trap(&mut self) {
        if self.outline.functions.contains_key("__hip_fail") {
            let error = self.b.i32(LAUNCH_FAILURE);
            self.b.call(&"__hip_fail".into(), Type::Void, &[error]);
        }
    }
}
