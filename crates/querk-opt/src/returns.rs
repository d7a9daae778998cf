//! Gives a function one `return`, for tools and drivers that want it so.

use querk_ir::{Builder, Function, Label, Op, Rebuild, Rewrite, Value};

struct JumpInsteadOfReturn(Label);

pub(crate) fn merge(function: &Function) -> Option<Function> {
    function.values().filter(|(_, inst)| inst.op == Op::Return).nth(1)?;
    let mut builder = Builder::for_rewriting(function.signature.clone(), function);
    let mut cx = Rebuild::new(function, &mut builder, None);
    function.params().iter().for_each(|&param| _ = cx.copy(param));
    let exit = cx.to.begin_block();
    cx.run(&mut JumpInsteadOfReturn(exit));
    let results = builder.end();
    builder.ret(results.first().copied());
    Some(builder.finish())
}

impl Rewrite for JumpInsteadOfReturn {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        if cx.from.op(value) != Op::Return {
            cx.copy(value);
            return;
        }
        let results = cx.args(value);
        cx.to.jump(self.0, &results);
    }
}
