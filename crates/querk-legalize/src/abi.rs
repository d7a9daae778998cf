//! What the kernels of one module share: descriptor sets, literal samplers, specialization
//! constants, push constants, data and `printf` ids. It is derived from each kernel's [`Needs`], and
//! each kernel reads only its own slice, so that an edit to one seldom touches the code of another.

use indexmap::IndexSet;
use querk_ir::shader::Binding;
use querk_ir::{PrintfFormat, Symbol};
use querk_target::{Target, ValueBlock};
use rustc_hash::FxBuildHasher;

use crate::layout::values_end;
use crate::{DataLayout, LaunchAbi, Needs};

/// Specialization constants 0, 1 and 2 are the work-group size.
pub(crate) const FIRST_LOCAL_SPEC_ID: u32 = 3;

/// clvk has room for this many descriptor sets in one kernel.
const MAX_CLVK_SETS: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Abi {
    /// The mask of the sampler at each binding of set 0.
    pub literal_samplers: Vec<u32>,
    /// A format's id is its position.
    pub formats: Vec<PrintfFormat>,
    pub printf_buffer: Option<Binding>,
    pub launch: LaunchAbi,
    pub data: DataLayout,
    /// Every kernel has a required work-group size, so none is specialised.
    pub has_fixed_sizes: bool,
    first_argument_set: u32,
    /// The kernels in the order of their sets, if each has its own.
    set_owners: Vec<Symbol>,
    fills_argument_sets: bool,
    /// How many kernels may leave pointers of their launch in program-scope variables.
    publishers: usize,
}

/// The part of the ABI that one kernel's code depends on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelAbi {
    pub argument_set: u32,
    pub literal_samplers: Vec<(u32, Binding)>,
    pub formats: Vec<(PrintfFormat, u32)>,
    pub printf_buffer: Option<Binding>,
    pub launch: LaunchAbi,
    pub(crate) data: DataLayout,
    /// The argument set must not be empty, or the host would misnumber the sets after it.
    pub(crate) fills_argument_set: bool,
    /// Program-scope variables may hold pointers that only another kernel's launch could follow.
    pub(crate) inherits_pointers: bool,
}

fn distinct<'a, T: Clone + Eq + std::hash::Hash + 'a>(
    items: impl Iterator<Item = &'a T>,
) -> Vec<T> {
    items.collect::<IndexSet<_, FxBuildHasher>>().into_iter().cloned().collect()
}

impl Abi {
    /// Takes the kernels' needs in source order.
    pub fn of(kernels: &[&Needs], target: &Target) -> Abi {
        Abi::with_data(kernels, target, None)
    }

    /// For a module of one kernel, which shares its [data](DataLayout::shared) with the modules of
    /// others. `others_publish` says that those may leave pointers into buffers there.
    pub fn of_one(
        kernel: &Needs,
        target: &Target,
        data: &DataLayout,
        others_publish: bool,
    ) -> (Abi, KernelAbi) {
        let abi = Abi::with_data(&[kernel], target, Some(data));
        let own = KernelAbi {
            data: abi.data.without_contents(),
            inherits_pointers: others_publish,
            ..abi.slice(kernel, target)
        };
        (abi, own)
    }

    fn with_data(kernels: &[&Needs], target: &Target, shared: Option<&DataLayout>) -> Abi {
        let host = &target.host;
        let local_arguments = kernels.iter().map(|it| it.local_arguments).max().unwrap_or(0);
        let uses = |fact| kernels.iter().any(|it| it.facts.contains(&fact));
        let literal_samplers = distinct(kernels.iter().flat_map(|it| &it.literal_samplers));
        let owners = kernels.iter().filter(|_| host.has_set_per_kernel);
        let mut abi = Abi {
            formats: distinct(kernels.iter().flat_map(|it| &it.formats)),
            launch: LaunchAbi::new(uses, host, FIRST_LOCAL_SPEC_ID + local_arguments),
            has_fixed_sizes: !host.non_uniform_groups
                && kernels.iter().all(|it| it.has_required_size),
            first_argument_set: u32::from(!literal_samplers.is_empty()),
            set_owners: owners.map(|it| it.name.clone()).collect(),
            publishers: kernels.iter().filter(|it| it.may_publish_pointers).count(),
            literal_samplers,
            ..Abi::default()
        };
        abi.add_module_buffers(kernels, target, shared);
        abi
    }

    /// The sets after the arguments': program-scope data, then the `printf` buffer.
    fn add_module_buffers(
        &mut self,
        kernels: &[&Needs],
        target: &Target,
        shared: Option<&DataLayout>,
    ) {
        let host = &target.host;
        let has_set = |kernel: &&Needs| !host.may_be_clvk || self.has_set(kernel, target);
        let (some_have_sets, all_have_sets) =
            (kernels.iter().any(has_set), kernels.iter().all(has_set));
        let argument_sets = (self.set_owners.len() as u32).max(some_have_sets.into());
        let data_set = self.first_argument_set + argument_sets;
        let prints = !self.formats.is_empty();
        // Constants work as well inside the module, so they give way where the host has no room.
        let has_room = !host.may_be_clvk
            || some_have_sets == all_have_sets && data_set + u32::from(prints) < MAX_CLVK_SETS;
        let pointer_bytes = kernels.first().map_or(4, |it| it.pointer_bytes);
        let globals = kernels.iter().flat_map(|it| &it.data).map(|(name, global)| (name, global));
        self.data = shared.cloned().unwrap_or_else(|| {
            DataLayout::new(
                &globals.collect(),
                host,
                host.uploads_constants && has_room,
                pointer_bytes,
            )
        });

        let mut next_set = data_set;
        let buffers = [&mut self.data.constants, &mut self.data.variables].into_iter().flatten();
        for (binding, buffer) in (0..).zip(buffers) {
            buffer.binding = Binding { set: data_set, binding };
            next_set = data_set + 1;
        }
        self.printf_buffer = prints.then_some(Binding { set: next_set, binding: 0 });
        self.fills_argument_sets = prints && some_have_sets && !all_have_sets;
    }

    fn has_set(&self, kernel: &Needs, target: &Target) -> bool {
        let pushes_values = target.host.clusters_values
            && target.host.values != ValueBlock::Uniform
            && values_end(kernel.values.iter().copied(), self.launch.end())
                <= target.device.max_push_constant_bytes;
        kernel.has_descriptors || !kernel.values.is_empty() && !pushes_values
    }

    pub fn slice(&self, needs: &Needs, target: &Target) -> KernelAbi {
        let samplers = self.literal_samplers.iter().zip(0..);
        let formats = self.formats.iter().zip(0..);
        let own_set = self.set_owners.iter().position(|owner| *owner == needs.name);
        // clvk binds the buffer for every kernel of a module that prints.
        let may_print = target.host.may_be_clvk || !needs.formats.is_empty();
        KernelAbi {
            argument_set: self.first_argument_set + own_set.unwrap_or(0) as u32,
            literal_samplers: samplers
                .filter(|(mask, _)| needs.literal_samplers.contains(mask))
                .map(|(&mask, binding)| (mask, Binding { set: 0, binding }))
                .collect(),
            formats: formats
                .filter(|(format, _)| needs.formats.contains(format))
                .map(|(format, id)| (format.clone(), id))
                .collect(),
            printf_buffer: self.printf_buffer.filter(|_| may_print),
            launch: self.launch.as_seen_by(|fact| needs.facts.contains(&fact)),
            data: self.data.as_seen_by(&needs.data),
            fills_argument_set: self.fills_argument_sets && !needs.has_descriptors,
            inherits_pointers: self.publishers > needs.may_publish_pointers.into(),
        }
    }
}
