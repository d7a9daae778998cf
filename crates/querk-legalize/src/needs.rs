//! What one kernel asks of its module. It is a small summary, so that most edits leave it alone.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use querk_analysis::{PointerSource, Tree, choices_of};
use querk_ir::{
    ConvertOp, Function, Global, ImageDim, ImageOp, Kernel, Op, ParamKind, PrintfFormat, Program,
    Space, Symbol, Type, Value, WorkItem, index_of,
};
use querk_target::Target;
use rustc_hash::FxHashSet;

use crate::layout::{block_shape, value_shapes};

/// The bit of a sampler's mask that says its coordinates run from 0 to 1.
pub(crate) const NORMALIZED_COORDINATES: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub(crate) name: Symbol,
    pub(crate) pointer_bytes: u32,
    pub(crate) literal_samplers: Vec<u32>,
    pub(crate) formats: Vec<PrintfFormat>,
    pub(crate) facts: BTreeSet<WorkItem>,
    pub(crate) local_arguments: u32,
    pub(crate) has_required_size: bool,
    /// A buffer, an image or a sampler is bound to it.
    pub(crate) has_descriptors: bool,
    /// The size and alignment of each by-value argument, if the host cares which kernels have sets.
    pub(crate) values: Vec<(u32, u32)>,
    /// The globals that may have to live in one of the module's buffers.
    pub(crate) data: Vec<(Symbol, Arc<Global>)>,
    /// It may leave, in a program-scope variable, a pointer that only this launch can follow.
    pub(crate) may_publish_pointers: bool,
}

/// Vulkan samples these only with normalised coordinates.
pub(crate) fn needs_normalized_coordinates(dim: ImageDim) -> bool {
    dim == ImageDim::D3 || dim.is_array()
}

impl Needs {
    pub fn of(kernel: &Kernel, program: &Program, target: &Target) -> Needs {
        let mut needs = Needs {
            name: kernel.name.clone(),
            pointer_bytes: program.entry().signature.pointer_bytes,
            has_required_size: kernel.required_size.is_some(),
            ..Needs::default()
        };
        needs.add_instructions(program);
        needs.add_arguments(kernel, program, target);
        let has_variables = program.globals.values().any(|global| global.space == Space::Global);
        if has_variables || target.host.uploads_constants {
            let data = program.globals.iter().filter(|(_, global)| global.space != Space::Local);
            needs.data = data.map(|(name, global)| (name.clone(), global.clone())).collect();
        }
        needs.may_publish_pointers = has_variables
            && program.functions.values().any(|function| stores_own_pointers(function));
        needs
    }

    fn add_instructions(&mut self, program: &Program) {
        let mut normalizes = false;
        for function in program.functions.values() {
            for (value, inst) in function.values() {
                match inst.op {
                    Op::Const(mask) if inst.ty == Type::Sampler => {
                        self.literal_samplers.push(mask as u32);
                    }
                    Op::FormatId(format) => self.formats.push(function.format(format).clone()),
                    Op::WorkItem(fact) => _ = self.facts.insert(fact),
                    Op::Image(ImageOp::Sample(_)) => {
                        normalizes |= matches!(function.ty(function.args(value)[0]),
                            Type::Image(image) if needs_normalized_coordinates(image.dim));
                    }
                    _ => {}
                }
            }
        }
        if normalizes {
            let masks = self.literal_samplers.clone();
            self.literal_samplers.extend(masks.iter().map(|mask| mask | NORMALIZED_COORDINATES));
        }
    }

    fn add_arguments(&mut self, kernel: &Kernel, program: &Program, target: &Target) {
        let used = used_params(program.entry(), kernel, target);
        for (param, _) in kernel.params.iter().zip(used).filter(|&(_, is_used)| is_used) {
            if param.kind == ParamKind::Pointer(Space::Local) {
                self.local_arguments += 1;
            } else if block_shape(param.kind, target).is_none() {
                self.has_descriptors = true;
            }
        }
        if target.host.may_be_clvk {
            self.values = value_shapes(kernel, target).collect();
        }
    }
}

/// Whether each of the kernel's parameters gets a binding.
pub(crate) fn used_params(entry: &Function, kernel: &Kernel, target: &Target) -> Vec<bool> {
    let mut used = vec![target.host.describes_arguments; kernel.params.len()];
    // A function's parameters are its first values.
    for &arg in entry.values().flat_map(|(value, _)| entry.args(value)) {
        if let Some(used) = used.get_mut(index_of(arg)) {
            *used = true;
        }
    }
    used
}

/// Whether the function stores a pointer, or makes an integer of one, that may be neither null nor into
/// program-scope data. A pointer that it loads counts where that was first stored.
fn stores_own_pointers(function: &Function) -> bool {
    let kept =
        function.values().filter_map(|(value, inst)| match (inst.op, function.args(value)) {
            (Op::Store(_), &[_, stored]) => function.ty(stored).is_handle().then_some(stored),
            (Op::Convert(ConvertOp::PtrToInt), &[pointer]) => Some(pointer),
            _ => None,
        });
    let (mut pending, mut seen) = (kept.collect::<Vec<Value>>(), FxHashSet::default());
    let tree = LazyCell::new(|| Tree::of(function));
    while let Some(pointer) = pending.pop() {
        match PointerSource::of(function, pointer) {
            _ if !seen.insert(pointer) => {}
            PointerSource::Derived(from) => pending.push(from),
            PointerSource::Choice => pending.extend(choices_of(function, &tree, pointer)),
            PointerSource::Global(_) if function.ty(pointer) == Type::Ptr(Space::Global) => {}
            PointerSource::Nowhere => {}
            PointerSource::Unknown
                if matches!(function.op(pointer), Op::Load(_) | Op::Convert(_)) => {}
            _ => return true,
        }
    }
    false
}
