//! What the kernels of one module share: descriptor sets, literal samplers, specialization
//! constants and `printf` ids. It is derived from small summaries, and each kernel reads only its
//! own slice, so that an edit to one kernel seldom touches the code of another.

use indexmap::IndexSet;
use querk_ir::shader::Binding;
use querk_ir::{
    Function, ImageDim, ImageOp, Kernel, Op, ParamKind, PrintfFormat, Program, Space, Type,
    WorkItem, index_of,
};
use rustc_hash::FxBuildHasher;

use crate::Target;

/// Specialization constants 0, 1 and 2 are the work-group size.
pub(crate) const FIRST_LOCAL_SPEC_ID: u32 = 3;

/// The bit of a sampler's mask that says its coordinates run from 0 to 1.
pub(crate) const NORMALIZED_COORDINATES: u32 = 1;

/// What one kernel asks of its module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    literal_samplers: Vec<u32>,
    formats: Vec<PrintfFormat>,
    local_arguments: u32,
    work_dim: bool,
    has_required_size: bool,
}

/// Vulkan samples these only with normalised coordinates.
pub(crate) fn needs_normalized_coordinates(dim: ImageDim) -> bool {
    dim == ImageDim::D3 || dim.is_array()
}

impl Needs {
    pub fn of(kernel: &Kernel, program: &Program, target: &Target) -> Needs {
        let mut needs =
            Needs { has_required_size: kernel.required_size.is_some(), ..Needs::default() };
        let mut normalizes = false;
        for function in program.functions.values() {
            for (value, inst) in function.values() {
                match inst.op {
                    Op::Const(mask) if inst.ty == Type::Sampler => {
                        needs.literal_samplers.push(mask as u32);
                    }
                    Op::FormatId(format) => needs.formats.push(function.format(format).clone()),
                    Op::WorkItem(WorkItem::WorkDim) => needs.work_dim = true,
                    Op::Image(ImageOp::Sample(_)) => {
                        normalizes |= matches!(function.ty(function.args(value)[0]),
                            Type::Image(image) if needs_normalized_coordinates(image.dim));
                    }
                    _ => {}
                }
            }
        }
        if normalizes {
            let masks = needs.literal_samplers.clone();
            needs.literal_samplers.extend(masks.iter().map(|mask| mask | NORMALIZED_COORDINATES));
        }
        let used = used_params(program.entry(), kernel, target);
        let params = kernel.params.iter().zip(used);
        let locals =
            params.filter(|(param, used)| *used && param.kind == ParamKind::Pointer(Space::Local));
        needs.local_arguments = locals.count() as u32;
        needs
    }
}

/// Whether each of the kernel's parameters gets a binding.
pub(crate) fn used_params(entry: &Function, kernel: &Kernel, target: &Target) -> Vec<bool> {
    let mut used = vec![target.keeps_unused_arguments; kernel.params.len()];
    // A function's parameters are its first values.
    for &arg in entry.values().flat_map(|(value, _)| entry.args(value)) {
        if let Some(used) = used.get_mut(index_of(arg)) {
            *used = true;
        }
    }
    used
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Abi {
    /// The mask of the sampler at each binding of set 0.
    pub literal_samplers: Vec<u32>,
    /// A format's id is its position.
    pub formats: Vec<PrintfFormat>,
    pub argument_set: u32,
    pub printf_buffer: Option<Binding>,
    pub work_dim_spec_id: Option<u32>,
    /// Every kernel has a required work-group size, so none is specialised.
    pub has_fixed_sizes: bool,
}

/// The part of the ABI that one kernel's code depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelAbi {
    pub argument_set: u32,
    pub literal_samplers: Vec<(u32, Binding)>,
    pub formats: Vec<(PrintfFormat, u32)>,
    pub printf_buffer: Option<Binding>,
    pub work_dim_spec_id: Option<u32>,
}

impl Abi {
    /// Takes the kernels' needs in source order.
    pub fn of(kernels: &[&Needs]) -> Abi {
        fn distinct<'a, T: Clone + Eq + std::hash::Hash + 'a>(
            items: impl Iterator<Item = &'a T>,
        ) -> Vec<T> {
            items.collect::<IndexSet<_, FxBuildHasher>>().into_iter().cloned().collect()
        }
        let literal_samplers = distinct(kernels.iter().flat_map(|it| &it.literal_samplers));
        let formats = distinct(kernels.iter().flat_map(|it| &it.formats));
        let argument_set = u32::from(!literal_samplers.is_empty());
        let local_arguments = kernels.iter().map(|it| it.local_arguments).max().unwrap_or(0);
        let uses_work_dim = kernels.iter().any(|it| it.work_dim);
        Abi {
            printf_buffer: (!formats.is_empty())
                .then_some(Binding { set: argument_set + 1, binding: 0 }),
            work_dim_spec_id: uses_work_dim.then_some(FIRST_LOCAL_SPEC_ID + local_arguments),
            has_fixed_sizes: kernels.iter().all(|it| it.has_required_size),
            literal_samplers,
            formats,
            argument_set,
        }
    }

    pub fn slice(&self, needs: &Needs) -> KernelAbi {
        let samplers = self.literal_samplers.iter().zip(0..);
        let formats = self.formats.iter().zip(0..);
        KernelAbi {
            argument_set: self.argument_set,
            literal_samplers: samplers
                .filter(|(mask, _)| needs.literal_samplers.contains(mask))
                .map(|(&mask, binding)| (mask, Binding { set: 0, binding }))
                .collect(),
            formats: formats
                .filter(|(format, _)| needs.formats.contains(format))
                .map(|(format, id)| (format.clone(), id))
                .collect(),
            printf_buffer: self.printf_buffer.filter(|_| !needs.formats.is_empty()),
            work_dim_spec_id: self.work_dim_spec_id.filter(|_| needs.work_dim),
        }
    }
}
