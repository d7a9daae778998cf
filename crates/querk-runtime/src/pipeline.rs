//! A kernel's pipelines: one for each shape of work-group that it is launched with.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};

use ash::vk;
use querk_interface::reflection::ArgumentKind;
use xxhash_rust::xxh3::Xxh3Default;

use crate::adapt::{self, DeclaredFormats};
use crate::error::DriverResult;
use crate::gpu::Owned;
use crate::kernel::LoadedKernel;
use crate::{Argument, Error, Grid, Kernel, Result, validation};

/// A host may launch one kernel with ever new sizes of `local` argument. From this many pipelines on,
/// those are rounded up to powers of two.
const MOST_EXACT_PIPELINES: usize = 16;
/// Vulkan needs a pipeline for each size of group. A kernel's are forgotten at this many.
const MOST_PIPELINES: usize = 1_024;

/// A cache's data begins with this much, even if the driver keeps nothing in it.
const CACHE_HEADER_BYTES: usize = 32;

/// The driver may still be compiling it. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Pipeline(Arc<OnceLock<Result<Owned<vk::Pipeline>>>>);

impl Pipeline {
    /// The handle is good for as long as this lasts.
    pub(crate) fn wait(&self) -> Result<vk::Pipeline> {
        self.0.wait().as_ref().map(|it| it.raw).map_err(Error::clone)
    }

    fn has_failed(&self) -> bool {
        self.0.get().is_some_and(Result::is_err)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PipelineKey {
    local_size: [u32; 3],
    /// Each specialization constant's id and value.
    constants: Vec<(u32, u32)>,
    formats: DeclaredFormats,
}

/// Owns what a `vk::SpecializationInfo` points at.
pub struct SpecializationData {
    entries: Vec<vk::SpecializationMapEntry>,
    values: Vec<u8>,
}

impl SpecializationData {
    /// From each 32-bit constant's value, by id.
    pub fn new(constants: &BTreeMap<u32, u32>) -> Self {
        let entry =
            |(&constant_id, offset)| vk::SpecializationMapEntry { constant_id, offset, size: 4 };
        Self {
            entries: constants.keys().zip((0..).step_by(4)).map(entry).collect(),
            values: constants.values().flat_map(|value| value.to_ne_bytes()).collect(),
        }
    }

    pub fn info(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default().map_entries(&self.entries).data(&self.values)
    }
}

impl Kernel {
    /// Has the driver compile the kernel for groups of one work-item, or of the size that it requires.
    pub fn compile(&self) -> Result<()> {
        let grid = Grid::single_group(&self.0.own, [1; 3]);
        self.0.pipeline_with(&grid, vk::PipelineCreateFlags::empty())?.wait().map(drop)
    }
}

impl LoadedKernel {
    /// A `local` parameter that has no argument gets one element.
    pub(crate) fn pipeline(
        self: &Arc<Self>,
        grid: &Grid,
        arguments: &[Argument],
        formats: DeclaredFormats,
    ) -> Result<Pipeline> {
        let constants = self.spec_constants(grid, arguments, |count| count)?;
        let mut key = PipelineKey { local_size: grid.local_size, constants, formats };
        let mut pipelines = self.pipelines.lock();
        if pipelines.len() >= MOST_EXACT_PIPELINES && !pipelines.contains_key(&key) {
            // The larger arrays may not fit.
            key.constants = self
                .spec_constants(grid, arguments, u32::next_power_of_two)
                .unwrap_or(key.constants);
        }
        // The failure may have been for lack of memory, so it is tried again.
        if let Some(known) = pipelines.get(&key).filter(|known| !known.has_failed()) {
            return Ok(known.clone());
        }
        let pipeline = self.compile(key.clone(), grid, vk::PipelineCreateFlags::empty())?;
        if pipelines.len() == MOST_PIPELINES {
            pipelines.clear();
        }
        pipelines.insert(key, pipeline.clone());
        Ok(pipeline)
    }

    /// A pipeline that is not for launching, and so is not kept.
    pub(crate) fn pipeline_with(
        self: &Arc<Self>,
        grid: &Grid,
        flags: vk::PipelineCreateFlags,
    ) -> Result<Pipeline> {
        let constants = self.spec_constants(grid, &[], |count| count)?;
        let formats = DeclaredFormats::new();
        self.compile(PipelineKey { local_size: grid.local_size, constants, formats }, grid, flags)
    }

    /// Refuses what is beyond the device's limits, and starts the driver on the rest.
    fn compile(
        self: &Arc<Self>,
        key: PipelineKey,
        grid: &Grid,
        flags: vk::PipelineCreateFlags,
    ) -> Result<Pipeline> {
        self.check_group(grid)?;
        let (lanes, pipeline) = (self.subgroup_size(grid)?, Pipeline::default());
        let (kernel, outcome) = (self.clone(), pipeline.0.clone());
        self.gpu.compilers.start(move || {
            let create = || validation::checked(kernel.create_cached(&key, lanes, flags));
            let panicked = |_| Err(Error::Internal("making a pipeline panicked".to_owned()));
            outcome.get_or_init(|| {
                panic::catch_unwind(AssertUnwindSafe(create)).unwrap_or_else(panicked)
            });
        })?;
        Ok(pipeline)
    }

    fn create_cached(
        &self,
        key: &PipelineKey,
        lanes: Option<u32>,
        flags: vk::PipelineCreateFlags,
    ) -> Result<Owned<vk::Pipeline>> {
        let (gpu, adapter) = (&self.gpu, &self.gpu.adapter);
        let Some(files) = &adapter.pipeline_files else {
            return self.create_pipeline(key, lanes, flags, vk::PipelineCache::null());
        };
        let mut hasher = Xxh3Default::new();
        let device = (&adapter.description.name, adapter.cache_identity);
        (device, &self.words, &self.entry_point, key, lanes).hash(&mut hasher);
        let name = hasher.digest128();
        let saved = files.read(name).unwrap_or_default();
        let info = vk::PipelineCacheCreateInfo::default().initial_data(&saved);
        // SAFETY: the data is what this driver gave, and a pipeline does not need its cache once made.
        let cache = unsafe {
            let raw = gpu.raw.create_pipeline_cache(&info, None).to("create a cache")?;
            Owned::new(gpu, raw, ash::Device::destroy_pipeline_cache)
        };
        let pipeline = self.create_pipeline(key, lanes, flags, cache.raw)?;
        if saved.is_empty()
            // SAFETY: no other thread has the cache.
            && let Ok(data) = unsafe { gpu.raw.get_pipeline_cache_data(cache.raw) }
            && data.len() > CACHE_HEADER_BYTES
        {
            _ = files.write(name, &data);
        }
        Ok(pipeline)
    }

    fn create_pipeline(
        &self,
        key: &PipelineKey,
        lanes: Option<u32>,
        flags: vk::PipelineCreateFlags,
        cache: vk::PipelineCache,
    ) -> Result<Owned<vk::Pipeline>> {
        let gpu = &self.gpu;
        let patched = (!key.formats.is_empty())
            .then(|| adapt::with_formats(&self.words, &key.formats))
            .transpose()?;
        let info =
            vk::ShaderModuleCreateInfo::default().code(patched.as_ref().unwrap_or(&self.words));
        // SAFETY: the module is valid, and the device has its capabilities. A pipeline does not need it
        // once made.
        let shader = unsafe {
            let raw = gpu.raw.create_shader_module(&info, None).to("load the module")?;
            Owned::new(gpu, raw, ash::Device::destroy_shader_module)
        };
        let constants = SpecializationData::new(&key.constants.iter().copied().collect());
        let constants = constants.info();
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(shader.raw)
            .name(&self.entry_point)
            .specialization_info(&constants);
        if let Some(lanes) = lanes {
            required.required_subgroup_size = lanes;
            stage = stage.push_next(&mut required);
            if gpu.adapter.support.fills_subgroups && key.local_size[0].is_multiple_of(lanes) {
                stage.flags |= vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
        }
        let info = vk::ComputePipelineCreateInfo::default()
            .flags(flags)
            .stage(stage)
            .layout(self.pipeline_layout.raw);
        // SAFETY: the layout is the module's own, and launches hold their pipelines.
        unsafe {
            let created = gpu.raw.create_compute_pipelines(cache, &[info], None);
            let raw = created.map_err(|(_, code)| code).to("create a pipeline")?[0];
            Ok(Owned::new(gpu, raw, ash::Device::destroy_pipeline))
        }
    }

    /// The size that the pipeline must ask for. Left to itself, a driver may run fewer lanes than it
    /// reports.
    fn subgroup_size(&self, grid: &Grid) -> Result<Option<u32>> {
        let (adapter, support) = (&self.gpu.adapter, &self.gpu.adapter.support);
        let own = support.subgroup_size;
        let count = |size: u32| grid.group_items().div_ceil(size.into());
        // Where there is only one size, a group that is too large to ask for it gets it anyway.
        let is_only_size = |size: u32| support.subgroup_sizes == Some(size..=size);
        match self.own.required_subgroup_size.filter(|&size| !is_only_size(size)) {
            Some(size) if support.can_ask_for(size) => {
                adapter.description.check_limit(
                    "sub-groups in a work-group",
                    count(size),
                    support.max_subgroups,
                )?;
                Ok(Some(size))
            }
            Some(size) if size != own => Err(adapter.description.unsupported(format_args!(
                "sub-groups of {size} lanes, which `{}` requires: its own have {own}; compile \
                 with `-sub-group-sizes={own}` to have the size emulated",
                self.own.name
            ))),
            _ => Ok((self.uses_sub_groups
                && support.can_ask_for(own)
                && count(own) <= support.max_subgroups.into())
            .then_some(own)),
        }
    }

    fn check_group(&self, grid: &Grid) -> Result<()> {
        let (adapter, limits) = (&self.gpu.adapter, &self.gpu.adapter.description.limits);
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let (items, limit) =
                (grid.local_size[axis].into(), limits.max_compute_work_group_size[axis]);
            adapter.description.check_limit(
                format_args!("work-items along {name} in a group"),
                items,
                limit,
            )?;
        }
        adapter.description.check_limit(
            "work-items in a group",
            grid.group_items(),
            limits.max_compute_work_group_invocations,
        )
    }

    /// `length` gives the length of a `local` array that must hold so many elements.
    fn spec_constants(
        &self,
        grid: &Grid,
        arguments: &[Argument],
        length: fn(u32) -> u32,
    ) -> Result<Vec<(u32, u32)>> {
        let (adapter, ids) = (&self.gpu.adapter, self.shared.spec_constants);
        let lanes = self.own.required_subgroup_size.unwrap_or(adapter.support.subgroup_size);
        let mut constants = Vec::new();
        constants.extend(ids.workgroup_size.into_iter().flatten().zip(grid.local_size));
        constants.extend(ids.global_offset.into_iter().flatten().zip(grid.global_offset));
        constants.extend(ids.work_dim.map(|id| (id, grid.dimensions)));
        constants.extend(ids.subgroup_max_size.map(|id| (id, lanes)));
        let mut local_bytes = self.local_bytes;
        for parameter in &self.own.arguments {
            if let ArgumentKind::Workgroup { spec_id, element_size } = parameter.kind {
                let elements = match arguments.get(parameter.ordinal as usize) {
                    Some(Argument::Local(bytes)) => {
                        length(bytes.div_ceil(element_size.max(1)).max(1))
                    }
                    _ => 1,
                };
                constants.push((spec_id, elements));
                local_bytes =
                    local_bytes.saturating_add(u64::from(elements) * u64::from(element_size));
            }
        }
        let limit = adapter.description.limits.max_compute_shared_memory_size;
        adapter.description.check_limit("bytes of local memory", local_bytes, limit)?;
        Ok(constants)
    }
}
