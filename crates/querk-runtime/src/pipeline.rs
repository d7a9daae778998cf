//! A kernel's pipelines: one for each shape of work-group that it is launched with.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;

use ash::vk;
use querk_interface::reflection::ArgumentKind;

use crate::adapt::{self, DeclaredFormats};
use crate::error::DriverResult;
use crate::gpu::Owned;
use crate::kernel::LoadedKernel;
use crate::{Argument, Error, Grid, Kernel, Result, validation};

/// A host may launch one kernel with ever new sizes. Its pipelines are forgotten at this many.
const MOST_PIPELINES: usize = 128;

/// Drivers compile by recursion, and the caller's stack may be small.
const DRIVER_STACK_BYTES: usize = 64 << 20;

pub(crate) type Pipeline = Arc<Owned<vk::Pipeline>>;

#[derive(PartialEq, Eq, Hash)]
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
        self.0.pipeline_with(&grid, vk::PipelineCreateFlags::empty()).map(drop)
    }
}

impl LoadedKernel {
    /// A `local` parameter that has no argument gets one element.
    pub(crate) fn pipeline(
        &self,
        grid: &Grid,
        arguments: &[Argument],
        formats: DeclaredFormats,
    ) -> Result<Pipeline> {
        let constants = self.spec_constants(grid, arguments)?;
        let key = PipelineKey { local_size: grid.local_size, constants, formats };
        // The lock is held while the driver compiles, so that two threads do not both wait for that.
        let mut pipelines = self.pipelines.lock();
        if let Some(known) = pipelines.get(&key) {
            return Ok(known.clone());
        }
        let pipeline = self.compile(&key, grid, vk::PipelineCreateFlags::empty())?;
        if pipelines.len() == MOST_PIPELINES {
            pipelines.clear();
        }
        Ok(pipelines.entry(key).or_insert(pipeline).clone())
    }

    /// A pipeline that is not for launching, and so is not kept.
    pub(crate) fn pipeline_with(
        &self,
        grid: &Grid,
        flags: vk::PipelineCreateFlags,
    ) -> Result<Pipeline> {
        let (constants, formats) = (self.spec_constants(grid, &[])?, DeclaredFormats::new());
        self.compile(&PipelineKey { local_size: grid.local_size, constants, formats }, grid, flags)
    }

    fn compile(
        &self,
        key: &PipelineKey,
        grid: &Grid,
        flags: vk::PipelineCreateFlags,
    ) -> Result<Pipeline> {
        self.check_group(grid)?;
        let lanes = self.subgroup_size(grid)?;
        let create = || validation::checked(self.create_pipeline(key, lanes, flags));
        thread::scope(|scope| {
            let builder =
                thread::Builder::new().name("querk".to_owned()).stack_size(DRIVER_STACK_BYTES);
            let compiling =
                builder.spawn_scoped(scope, create).map_err(|_| Error::OutOfHostMemory)?;
            compiling
                .join()
                .map_err(|_| Error::Internal("making a pipeline panicked".to_owned()))?
        })
    }

    fn create_pipeline(
        &self,
        key: &PipelineKey,
        lanes: Option<u32>,
        flags: vk::PipelineCreateFlags,
    ) -> Result<Pipeline> {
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
            let created =
                gpu.raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let raw = created.map_err(|(_, code)| code).to("create a pipeline")?[0];
            Ok(Arc::new(Owned::new(gpu, raw, ash::Device::destroy_pipeline)))
        }
    }

    /// The size that the pipeline must ask for. Left to itself, a driver may run fewer lanes than it
    /// reports.
    fn subgroup_size(&self, grid: &Grid) -> Result<Option<u32>> {
        let (adapter, support) = (&self.gpu.adapter, &self.gpu.adapter.support);
        let own = support.subgroup_size;
        let can_ask = |size: u32| {
            size.is_power_of_two()
                && support.subgroup_sizes.as_ref().is_some_and(|it| it.contains(&size))
        };
        let count = |size: u32| grid.group_items().div_ceil(size.into());
        // Where there is only one size, a group that is too large to ask for it gets it anyway.
        let is_only_size = |size: u32| support.subgroup_sizes == Some(size..=size);
        match self.own.required_subgroup_size.filter(|&size| !is_only_size(size)) {
            Some(size) if can_ask(size) => {
                adapter.check_limit(
                    "sub-groups in a work-group",
                    count(size),
                    support.max_subgroups,
                )?;
                Ok(Some(size))
            }
            Some(size) if size != own => Err(adapter.unsupported(format_args!(
                "sub-groups of {size} lanes, which `{}` requires: its own have {own}; compile \
                 with `-sub-group-sizes={own}` to have the size emulated",
                self.own.name
            ))),
            _ => Ok((self.uses_sub_groups
                && can_ask(own)
                && count(own) <= support.max_subgroups.into())
            .then_some(own)),
        }
    }

    fn check_group(&self, grid: &Grid) -> Result<()> {
        let (adapter, limits) = (&self.gpu.adapter, &self.gpu.adapter.description.limits);
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            let (items, limit) =
                (grid.local_size[axis].into(), limits.max_compute_work_group_size[axis]);
            adapter.check_limit(
                format_args!("work-items along {name} in a group"),
                items,
                limit,
            )?;
        }
        adapter.check_limit(
            "work-items in a group",
            grid.group_items(),
            limits.max_compute_work_group_invocations,
        )
    }

    fn spec_constants(&self, grid: &Grid, arguments: &[Argument]) -> Result<Vec<(u32, u32)>> {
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
                    Some(Argument::Local(bytes)) => bytes.div_ceil(element_size.max(1)).max(1),
                    _ => 1,
                };
                constants.push((spec_id, elements));
                local_bytes =
                    local_bytes.saturating_add(u64::from(elements) * u64::from(element_size));
            }
        }
        let limit = adapter.description.limits.max_compute_shared_memory_size;
        adapter.check_limit("bytes of local memory", local_bytes, limit)?;
        Ok(constants)
    }
}
