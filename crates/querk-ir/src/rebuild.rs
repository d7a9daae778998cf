//! The skeleton of every pass: walks one function and builds another.
//!
//! [`Rebuild`] copies the control flow, and skips what the builder has found unreachable. A pass
//! implements [`Rewrite`] to change instructions, or what flows along jumps.

use crate::{
    Arm, Builder, Construct, ConstructId, Function, Inst, Label, Loop, Op, Origin, OriginSource,
    SourceId, SymbolId, Value, ValueList, Values, index_of,
};

pub trait Rewrite: AsRewrite {
    /// Adds the code for an instruction that is neither a construct nor a jump.
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        cx.copy(value);
    }

    /// The values that the new form of `jump` carries.
    fn send(&mut self, cx: &mut Rebuild<'_>, jump: Value) -> Values {
        cx.args(jump)
    }

    /// Takes the values that arrive at the new form of `label`.
    fn receive(&mut self, cx: &mut Rebuild<'_>, label: Label, values: &[Value]) {
        cx.bind_all(cx.from.label_params(label), values);
    }

    /// Adds a jump that ends a region, other than one to a loop's head or to the next arm.
    fn jump(&mut self, cx: &mut Rebuild<'_>, jump: Value) {
        let values = self.send(cx, jump);
        cx.to.jump(cx.label(cx.from.target(jump)), &values);
    }

    /// Begins the new form of a loop, and fills it. It may be any one construct.
    fn open_loop(&mut self, cx: &mut Rebuild<'_>, _construct: Value, repeated: &Loop) {
        cx.open_loop(self.as_rewrite(), repeated);
    }

    /// Begins the new form of a switch, and fills it. It may be any one construct.
    fn open_switch(&mut self, cx: &mut Rebuild<'_>, switch: Value, id: ConstructId, arms: &[Arm]) {
        cx.open_switch(self.as_rewrite(), switch, id, arms);
    }

    /// Called by [`rewrite`] once the parameters are there, so what it adds is visible everywhere.
    fn before_body(&mut self, _cx: &mut Rebuild<'_>) {}

    fn before_construct(&mut self, _cx: &mut Rebuild<'_>, _id: ConstructId) {}

    /// Called where an arm of an `if` or a `switch` begins.
    fn before_arm(&mut self, _cx: &mut Rebuild<'_>, _id: ConstructId) {}

    fn after_construct(&mut self, _cx: &mut Rebuild<'_>, _id: ConstructId) {}
}

/// Lets a provided method of [`Rewrite`] hand the pass on as `dyn Rewrite`. The walk takes that, so
/// that it is compiled once and not once for each pass.
pub trait AsRewrite {
    fn as_rewrite(&mut self) -> &mut dyn Rewrite;
}

impl<T: Rewrite> AsRewrite for T {
    fn as_rewrite(&mut self) -> &mut dyn Rewrite {
        self
    }
}

/// Rebuilds `function` through `pass`, with the same signature and parameters.
pub fn rewrite(function: &Function, pass: &mut dyn Rewrite) -> Function {
    let mut builder = Builder::for_rewriting(function.signature.clone(), function);
    let mut cx = Rebuild::new(function, &mut builder, None);
    for &param in function.params() {
        cx.copy(param);
    }
    pass.before_body(&mut cx);
    cx.run(pass);
    builder.finish()
}

pub struct Rebuild<'a> {
    pub from: &'a Function,
    pub to: &'a mut Builder,
    values: Vec<Option<Value>>,
    labels: Vec<Option<Label>>,
    sources: Vec<Option<SourceId>>,
    symbols: Vec<Option<SymbolId>>,
    inlined_at: Option<Origin>,
}

impl<'a> Rebuild<'a> {
    /// `inlined_at` is the origin, in `to`, of the call that `from` replaces.
    pub fn new(from: &'a Function, to: &'a mut Builder, inlined_at: Option<Origin>) -> Self {
        Rebuild {
            from,
            to,
            values: vec![None; from.size()],
            labels: vec![None; from.label_count()],
            sources: vec![None; from.sources.len()],
            symbols: vec![None; from.symbols.len()],
            inlined_at,
        }
    }

    /// Walks the body. The function's parameters must be bound already.
    pub fn run(&mut self, pass: &mut dyn Rewrite) {
        self.region(pass, self.from.body(), None);
    }

    pub fn bind(&mut self, old: Value, new: Value) {
        self.values[index_of(old)] = Some(new);
    }

    pub fn bind_all(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.bind(old, new);
        }
    }

    /// The new form of a value that is bound or floating.
    #[inline]
    pub fn value(&mut self, old: Value) -> Value {
        self.values[index_of(old)].unwrap_or_else(|| {
            debug_assert!(self.from.is_floating(old), "{:?} is not bound", self.from.op(old));
            self.copy(old)
        })
    }

    #[inline]
    pub fn args(&mut self, old: Value) -> Values {
        // Faster than `collect`, on the hottest path of every pass.
        let mut args = Values::new();
        for &arg in self.from.args(old) {
            args.push(self.value(arg));
        }
        args
    }

    pub fn label(&self, old: Label) -> Label {
        self.labels[index_of(old)].expect("jumps go to enclosing constructs")
    }

    pub fn set_label(&mut self, old: Label, new: Label) {
        self.labels[index_of(old)] = Some(new);
    }

    /// As [`Rebuild::copy`], for another instruction than the one that is being rewritten.
    pub fn copy_here(&mut self, old: Value) {
        let origin = self.to.origin();
        self.attribute_to(old);
        self.copy(old);
        self.to.set_origin(origin);
    }

    /// Adds again the arithmetic that makes `old`, as far back as `is_repeated` holds.
    pub fn recompute(&mut self, old: Value, is_repeated: &impl Fn(Value) -> bool) -> Value {
        if is_repeated(old) && !self.from.is_floating(old) {
            self.from.args(old).iter().for_each(|&arg| _ = self.recompute(arg, is_repeated));
            self.copy_here(old);
        }
        self.value(old)
    }

    /// Adds `old` as it is, with the new forms of its operands, and binds it.
    pub fn copy(&mut self, old: Value) -> Value {
        let from = self.from;
        let Inst { ref op, ty, .. } = from.insts[old];
        let new = match (op, from.args(old)) {
            (Op::Param, _) => {
                self.attribute_to(old);
                self.to.param(ty)
            }
            (Op::Return | Op::Unreachable, args) => {
                if *op == Op::Return {
                    let result = args.first().map(|&it| self.value(it));
                    self.to.ret(result);
                }
                self.to.unreachable();
                return old;
            }
            (Op::Global(_) | Op::Element(_) | Op::Call(_) | Op::FormatId(_), _) => {
                let (args, op) = (self.args(old), self.op(old));
                self.to.inst(op, ty, &args)
            }
            // Most instructions are spared a list.
            (_, []) => self.to.add_inst(op, ty, &[]),
            (_, &[only]) => {
                let args = [self.value(only)];
                self.to.add_inst(op, ty, &args)
            }
            (_, &[first, second]) => {
                let args = [self.value(first), self.value(second)];
                self.to.add_inst(op, ty, &args)
            }
            _ => {
                let args = self.args(old);
                self.to.add_inst(op, ty, &args)
            }
        };
        self.bind(old, new);
        new
    }

    /// The operation of `old`, with its symbol or format entered in the new function.
    #[inline]
    pub fn op(&mut self, old: Value) -> Op {
        let mut op = self.from.op(old);
        match &mut op {
            Op::Global(name) | Op::Element(name) | Op::Call(name) => {
                let intern = || self.to.intern_symbol(self.from.symbol(*name));
                *name = *self.symbols[index_of(*name)].get_or_insert_with(intern);
            }
            Op::FormatId(format) => *format = self.to.intern_format(self.from.format(*format)),
            _ => {}
        }
        op
    }

    /// Gives what is added from now on the origin of `old`.
    #[inline]
    pub fn attribute_to(&mut self, old: Value) {
        let origin = self.origin(self.from.origin(old));
        self.to.set_origin(origin);
    }

    #[inline]
    fn origin(&mut self, old: Origin) -> Origin {
        let source = self.sources[index_of(old.source)];
        Origin { source: source.unwrap_or_else(|| self.source(old.source)), ..old }
    }

    fn source(&mut self, old: SourceId) -> SourceId {
        let OriginSource { function, inlined_at } = self.from.sources[old].clone();
        let inlined_at = inlined_at.map(|call| self.origin(call)).or(self.inlined_at);
        let new = self.to.add_source(OriginSource { function, inlined_at });
        self.sources[index_of(old)] = Some(new);
        new
    }

    /// Walks a region. If it ends by going on to `onward`, returns the values that it sends there.
    pub fn region(
        &mut self,
        pass: &mut dyn Rewrite,
        region: ValueList,
        onward: Option<Label>,
    ) -> Option<Values> {
        for &value in self.from.list(region) {
            if !self.to.is_reachable() {
                break;
            }
            if matches!(self.from.op(value), Op::Jump(label) if Some(label) == onward) {
                self.attribute_to(value);
                return Some(pass.send(self, value));
            }
            self.step(pass, value);
        }
        None
    }

    /// Walks one instruction of a region, with all that it holds.
    #[inline]
    pub fn step(&mut self, pass: &mut dyn Rewrite, value: Value) {
        self.attribute_to(value);
        match self.from.op(value) {
            Op::Construct(id) => self.construct(pass, value, id),
            Op::Jump(_) => pass.jump(self, value),
            _ => pass.inst(self, value),
        }
    }

    fn construct(&mut self, pass: &mut dyn Rewrite, value: Value, id: ConstructId) {
        let from = self.from;
        let exit = from.construct(id).exit();
        pass.before_construct(self, id);
        match from.construct(id) {
            Construct::Block { body, .. } => {
                self.labels[index_of(exit)] = Some(self.to.begin_block());
                self.region(pass, *body, None);
            }
            Construct::If { then, otherwise, .. } => {
                let condition = self.value(from.args(value)[0]);
                self.labels[index_of(exit)] = Some(self.to.begin_if(condition));
                pass.before_arm(self, id);
                self.region(pass, *then, None);
                self.to.begin_else();
                pass.before_arm(self, id);
                self.region(pass, *otherwise, None);
            }
            Construct::Switch { arms, .. } => pass.open_switch(self, value, id, arms),
            Construct::Loop(repeated) => pass.open_loop(self, value, repeated),
        }
        let results = self.to.end();
        if self.to.is_reachable() {
            pass.receive(self, exit, &results);
        }
        pass.after_construct(self, id);
    }

    /// Adds one iteration as straight code, and gives the next one's parameters if it can get there.
    pub fn iteration(
        &mut self,
        pass: &mut dyn Rewrite,
        repeated: &Loop,
        params: &[Value],
    ) -> Option<Values> {
        pass.receive(self, repeated.head, params);
        self.labels[index_of(repeated.next)] = Some(self.to.begin_block());
        self.region(pass, repeated.body, None);
        let values = self.to.end();
        if self.to.is_reachable() {
            pass.receive(self, repeated.next, &values);
        }
        self.region(pass, repeated.continuing, Some(repeated.head))
    }

    /// See [`Rewrite::open_switch`].
    pub fn open_switch(
        &mut self,
        pass: &mut dyn Rewrite,
        switch: Value,
        id: ConstructId,
        arms: &[Arm],
    ) {
        let (from, selector) = (self.from, self.value(self.from.args(switch)[0]));
        let on_entry: Vec<Values> = arms
            .iter()
            .map(|arm| arm.entry.map(|entry| pass.send(self, entry)).unwrap_or_default())
            .collect();
        let exit = self.to.begin_switch(selector, arms.iter().map(|arm| arm.cases.clone()));
        self.set_label(from.construct(id).exit(), exit);
        let label_of = |at: usize| Some(from.target(arms.get(at)?.entry?));
        for (at, arm) in arms.iter().enumerate() {
            let params = self.to.begin_arm(&on_entry[at]);
            pass.before_arm(self, id);
            if let Some(label) = label_of(at) {
                pass.receive(self, label, &params);
            }
            if let Some(values) = self.region(pass, arm.body, label_of(at + 1)) {
                self.to.fall_through(&values);
            }
        }
    }

    /// See [`Rewrite::open_loop`].
    pub fn open_loop(&mut self, pass: &mut dyn Rewrite, repeated: &Loop) {
        let initial = pass.send(self, repeated.entry);
        let (labels, params) = self.to.begin_loop(&initial, repeated.unroll);
        self.labels[index_of(repeated.exit)] = Some(labels.exit);
        self.labels[index_of(repeated.next)] = Some(labels.next);
        pass.receive(self, repeated.head, &params);
        self.region(pass, repeated.body, None);
        let values = self.to.begin_continuing();
        if self.to.is_reachable() {
            pass.receive(self, repeated.next, &values);
        }
        if let Some(values) = self.region(pass, repeated.continuing, Some(repeated.head)) {
            self.to.repeat(&values);
        }
    }
}
