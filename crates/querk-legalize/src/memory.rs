//! Rewrites each instance without byte pointers, and declares the variables that it then uses.

mod access;
mod arguments;
mod atomics;
mod buffers;
mod bulk;
mod images;
mod places;
mod pointers;
mod variables;
mod work_items;

use querk_ir::shader::Shader;
use querk_ir::{
    Builder, Function, Kernel, Label, Op, Rebuild, Rewrite, Signature, Symbol, Type, Value, Values,
};
use querk_opt::verified;
use querk_target::Target;
use rustc_hash::FxHashSet;

use self::pointers::LoweredPointer;
use self::variables::Variables;
use crate::addresses::Addresses;
use crate::granules::Granules;
use crate::opaque::DoubtfulAddresses;
use crate::provenance::{FunctionCopy, Provenance};
use crate::storage::ElementType;
use crate::usage::Usage;
use crate::{ArgumentLayout, KernelAbi, Refusal, RefusalReason};

/// SPIR-V's universal limits.
pub(crate) const MAX_PARAMS: usize = 255;
pub(crate) const MAX_CASES: usize = 16_383;

/// All that was decided before any code is rewritten.
pub(crate) struct MemoryPlan<'a> {
    pub(crate) kernel: &'a Kernel,
    pub(crate) target: &'a Target,
    pub(crate) abi: &'a KernelAbi,
    pub(crate) provenance: &'a Provenance<'a>,
    pub(crate) usage: &'a Usage,
    pub(crate) units: &'a [ElementType],
    pub(crate) layout: &'a ArgumentLayout,
    pub(crate) addresses: &'a Addresses,
    pub(crate) doubtful: DoubtfulAddresses,
    /// The entry function's parameters whose device memory needs no coherence.
    pub(crate) unshared: FxHashSet<Value>,
}

pub(crate) fn lower(plan: &MemoryPlan<'_>) -> Result<Shader, Refusal> {
    let provenance = plan.provenance;
    let mut variables = Variables::new(plan);
    let mut names = vec![Symbol::default(); provenance.instances.len()];
    let mut copies = vec![0; provenance.program.functions.len()];
    let mut functions = Vec::new();
    for &number in &provenance.reached {
        let instance = &provenance.instances[number];
        let function = provenance.function(instance);
        let is_entry = Some(&number) == provenance.reached.last();
        names[number] = match copies[instance.function] {
            0 => function.name().clone(),
            copy => format!("{}.{copy}", function.name()).into(),
        };
        copies[instance.function] += 1;
        let mut lowering = Lowering {
            plan,
            instance,
            is_entry,
            granules: &provenance.granules[instance.function],
            names: &names,
            variables: &mut variables,
            pointers: vec![None; function.size()],
        };
        let lowered = lowering.function(function, names[number].clone());
        check_limits(&lowered)?;
        functions.push(verified("lowering memory", lowered));
    }
    Ok(variables.into_shader(functions))
}

pub(crate) fn check_limits(function: &Function) -> Result<(), Refusal> {
    for (value, inst) in function.values() {
        let limit = match inst.op {
            Op::Call(_) if function.args(value).len() > MAX_PARAMS => {
                RefusalReason::Limit("arguments in one call", MAX_PARAMS)
            }
            Op::Construct(id)
                if let querk_ir::Construct::Switch { arms, .. } = function.construct(id)
                    && arms.iter().map(|arm| arm.cases.len()).sum::<usize>() > MAX_CASES =>
            {
                RefusalReason::Limit("cases in one switch", MAX_CASES)
            }
            _ => continue,
        };
        return Err(limit.at(function, value));
    }
    Ok(())
}

struct Lowering<'a, 'p> {
    plan: &'p MemoryPlan<'p>,
    instance: &'a FunctionCopy,
    is_entry: bool,
    granules: &'a Granules,
    /// The name of each instance that has been lowered.
    names: &'a [Symbol],
    variables: &'a mut Variables<'p>,
    /// The new form of each pointer, image and sampler.
    pointers: Vec<Option<LoweredPointer>>,
}

impl Lowering<'_, '_> {
    fn function(&mut self, function: &Function, name: Symbol) -> Function {
        let signature = &function.signature;
        let result =
            pointers::passed_type(self.instance.result, signature.result, signature.pointer_bytes);
        let mut builder = Builder::with_capacity(
            Signature { name, result, ..signature.clone() },
            function.size() * 2,
        );
        let mut cx = Rebuild::new(function, &mut builder, None);
        if self.is_entry {
            self.read_arguments(&mut cx);
        } else {
            for &param in function.params() {
                let pointee = self.instance.pointee(param);
                let passed = match pointers::passed_type(
                    pointee,
                    function.ty(param),
                    signature.pointer_bytes,
                ) {
                    Type::Void => None,
                    ty => Some(cx.to.param(ty)),
                };
                self.bind_passed(&mut cx, param, passed);
            }
        }
        cx.run(self);
        builder.finish()
    }

    fn call(&mut self, cx: &mut Rebuild<'_>, call: Value) {
        let callee = self.instance.callees[&call];
        let args = cx.from.args(call).iter();
        let args: Values =
            args.filter_map(|&arg| self.pass(cx, arg, self.instance.pointee(arg))).collect();
        let ty = pointers::passed_type(
            self.instance.pointee(call),
            cx.from.ty(call),
            cx.to.pointer_bytes(),
        );
        let result = cx.to.call(&self.names[callee], ty, &args);
        self.bind_passed(cx, call, (ty != Type::Void).then_some(result));
    }
}

impl Rewrite for Lowering<'_, '_> {
    fn inst(&mut self, cx: &mut Rebuild<'_>, value: Value) {
        let from = cx.from;
        let takes_handle = || from.args(value).first().is_some_and(|&arg| from.ty(arg).is_handle());
        let new = match from.op(value) {
            Op::Load(access) => return self.load(cx, value, access),
            Op::Store(access) => return self.store(cx, value, access),
            Op::Copy { size, access } => return self.copy(cx, value, size, access),
            Op::Zero { size, access } => return self.zero(cx, value, size, access),
            Op::Image(op) => return self.image(cx, value, op),
            Op::Call(_) => return self.call(cx, value),
            Op::Return => {
                let result = from.args(value).first();
                let result = result.and_then(|&result| self.pass(cx, result, self.instance.result));
                return cx.to.ret(result);
            }
            _ if from.ty(value).is_handle() => return self.derive_pointer(cx, value),
            Op::Atomic(op, _) => self.atomic(cx, value, op),
            Op::Compare(op) if takes_handle() => self.compare(cx, value, op),
            Op::IsIn(space) => self.is_in(cx, value, space),
            Op::PtrDiff => self.difference(cx, value),
            Op::Convert(_) if takes_handle() => self.address(cx, from.args(value)[0]),
            Op::WorkItem(fact) => self.work_item(cx.to, fact),
            Op::PrintfCapacity => cx.to.i32(self.plan.target.host.printf_buffer_bytes),
            Op::FormatId(format) => {
                let known = self.plan.abi.formats.iter().find(|(it, _)| it == from.format(format));
                cx.to.i32(known.expect("the ABI has the kernel's formats").1)
            }
            _ => cx.copy(value),
        };
        cx.bind(value, new);
    }

    fn send(&mut self, cx: &mut Rebuild<'_>, jump: Value) -> Values {
        let from = cx.from;
        let mut values = Values::new();
        for (&arg, &param) in from.args(jump).iter().zip(from.label_params(from.target(jump))) {
            if from.ty(param).is_handle() {
                values.extend(self.in_form_of(cx, arg, param).parts());
            } else {
                values.push(cx.value(arg));
            }
        }
        values
    }

    fn receive(&mut self, cx: &mut Rebuild<'_>, label: Label, values: &[Value]) {
        let mut values = values.iter().copied();
        let mut next = || values.next().expect("each parameter was sent");
        for &param in cx.from.label_params(label) {
            if !cx.from.ty(param).is_handle() {
                cx.bind(param, next());
            } else if self.instance.pointee(param).is_address() {
                self.set(cx.to, param, LoweredPointer::Address(next()));
            } else {
                self.set(cx.to, param, LoweredPointer::Split { tag: next(), offset: next() });
            }
        }
    }
}
