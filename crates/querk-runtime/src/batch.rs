//! The Vulkan objects that one submission needs. They are used again for a later one.

use std::any::Any;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use ash::vk::{self, AccessFlags as Access, DescriptorType, PipelineStageFlags as Stage};

use crate::error::DriverResult;
use crate::gpu::{Gpu, Owned};
use crate::{Description, DeviceKind, Error, Result};

/// A batch ends at this many commands, or at [`most_work_items`]. A GPU's driver takes the device for
/// lost if one submission runs for seconds, however many kernels it holds.
pub(crate) const MOST_TASKS: usize = 64;
const WORK_ITEMS_PER_COMPUTE_UNIT: u64 = 1 << 19;

/// A thread that sleeps on a GPU's fence wakes some 25 µs late, which is longer than a small kernel
/// takes. So it first polls for this long.
const POLLING_TIME: Duration = Duration::from_micros(500);

/// A device that does not tell its number of compute units has at least two.
pub(crate) fn most_work_items(device: &Description) -> u64 {
    WORK_ITEMS_PER_COMPUTE_UNIT * u64::from(device.compute_units.max(2))
}

const SETS_IN_POOL: u32 = 256;

/// Of each type. No kernel may have more descriptors than this.
pub(crate) const DESCRIPTORS_IN_POOL: u32 = 1024;

/// What is on one side of a barrier.
type Work = (Stage, Access);

/// Kernels and copies. A barrier for all commands would also have a GPU flush its caches for drawing.
pub(crate) const OWN_WORK: Work = (
    Stage::from_raw(Stage::COMPUTE_SHADER.as_raw() | Stage::TRANSFER.as_raw()),
    Access::from_raw(
        Access::SHADER_READ.as_raw()
            | Access::SHADER_WRITE.as_raw()
            | Access::UNIFORM_READ.as_raw()
            | Access::TRANSFER_READ.as_raw()
            | Access::TRANSFER_WRITE.as_raw(),
    ),
);
pub(crate) const ANY_WORK: Work = (
    Stage::ALL_COMMANDS,
    Access::from_raw(Access::MEMORY_READ.as_raw() | Access::MEMORY_WRITE.as_raw()),
);
const HOST_WORK: Work =
    (Stage::HOST, Access::from_raw(Access::HOST_READ.as_raw() | Access::HOST_WRITE.as_raw()));

pub(crate) struct Batch {
    pub(crate) commands: vk::CommandBuffer,
    pub(crate) is_recording: bool,
    /// The pipeline that the last launch has left bound.
    pub(crate) bound: vk::Pipeline,
    /// What the commands name.
    pub(crate) kept: Vec<Box<dyn Any + Send>>,
    command_pool: Owned<vk::CommandPool>,
    fence: Owned<vk::Fence>,
    descriptor_pools: Vec<Owned<vk::DescriptorPool>>,
    /// How many of those are full.
    full_pools: usize,
    /// What the next has left: sets, and descriptors of whichever type.
    room: (u32, u32),
    timestamps: Option<Owned<vk::QueryPool>>,
    timestamp_count: u32,
    gpu: Arc<Gpu>,
}

impl Batch {
    pub(crate) fn new(gpu: &Arc<Gpu>) -> Result<Batch> {
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::TRANSIENT)
            .queue_family_index(gpu.adapter.queue_family);
        // SAFETY: a batch is dropped only when it is not running, and its pool then frees its buffer.
        unsafe {
            let pool = gpu.raw.create_command_pool(&info, None).to("create a command pool")?;
            let command_pool = Owned::new(gpu, pool, ash::Device::destroy_command_pool);
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = gpu.raw.allocate_command_buffers(&info).to("allocate commands")?[0];
            let fence = gpu.raw.create_fence(&Default::default(), None).to("create a fence")?;
            Ok(Batch {
                commands,
                is_recording: false,
                bound: vk::Pipeline::null(),
                kept: Vec::new(),
                command_pool,
                fence: Owned::new(gpu, fence, ash::Device::destroy_fence),
                descriptor_pools: Vec::new(),
                full_pools: 0,
                room: (SETS_IN_POOL, DESCRIPTORS_IN_POOL),
                timestamps: None,
                timestamp_count: 0,
                gpu: gpu.clone(),
            })
        }
    }

    /// Makes what is recorded next follow all earlier work on the device's queue.
    pub(crate) fn begin_command(&mut self) -> Result<()> {
        if !self.is_recording {
            let info = vk::CommandBufferBeginInfo::default()
                .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            // SAFETY: the buffer is new, or its pool has been reset.
            unsafe { self.gpu.raw.begin_command_buffer(self.commands, &info) }
                .to("record commands")?;
            self.is_recording = true;
        }
        self.barrier(OWN_WORK, OWN_WORK);
        Ok(())
    }

    /// The batch must be recording.
    pub(crate) fn barrier(&self, (earlier, written): Work, (later, accessed): Work) {
        let memory =
            vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(accessed);
        let flags = vk::DependencyFlags::empty();
        // SAFETY: these stages and accesses are valid on every queue that computes.
        unsafe {
            self.gpu.raw.cmd_pipeline_barrier(
                self.commands,
                earlier,
                later,
                flags,
                &[memory],
                &[],
                &[],
            )
        }
    }

    /// One set for each layout. Together they have this many descriptors.
    pub(crate) fn descriptor_sets(
        &mut self,
        layouts: &[vk::DescriptorSetLayout],
        descriptors: u32,
    ) -> Result<Vec<vk::DescriptorSet>> {
        // Drivers need not notice a pool that is overdrawn, so the room is counted here.
        let sets = layouts.len() as u32;
        if sets > self.room.0 || descriptors > self.room.1 {
            self.full_pools += 1;
            self.room = (SETS_IN_POOL, DESCRIPTORS_IN_POOL);
        }
        while self.descriptor_pools.len() <= self.full_pools {
            self.descriptor_pools.push(descriptor_pool(&self.gpu)?);
        }
        self.room = (self.room.0 - sets, self.room.1 - descriptors);
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.descriptor_pools[self.full_pools].raw)
            .set_layouts(layouts);
        // SAFETY: the pool is this batch's alone, and has room.
        unsafe { self.gpu.raw.allocate_descriptor_sets(&info) }.to("allocate descriptors")
    }

    /// Notes the device's time when the commands so far have ended. Gives its position among the batch's.
    pub(crate) fn write_timestamp(&mut self) -> Result<usize> {
        self.begin_command()?;
        let (device, query) = (&self.gpu.raw, self.timestamp_count);
        // SAFETY: each task writes at most two, and each is reset before it is written.
        unsafe {
            let pool = match &self.timestamps {
                Some(pool) => pool.raw,
                None => {
                    let info = vk::QueryPoolCreateInfo::default()
                        .query_type(vk::QueryType::TIMESTAMP)
                        .query_count(2 * MOST_TASKS as u32);
                    let pool = device.create_query_pool(&info, None).to("create timestamps")?;
                    self.timestamps
                        .insert(Owned::new(&self.gpu, pool, ash::Device::destroy_query_pool))
                        .raw
                }
            };
            device.cmd_reset_query_pool(self.commands, pool, query, 1);
            device.cmd_write_timestamp(self.commands, Stage::BOTTOM_OF_PIPE, pool, query);
        }
        self.timestamp_count += 1;
        Ok(query as usize)
    }

    /// The nanoseconds from the first timestamp to each. The batch must have finished.
    pub(crate) fn timestamps(&self) -> Result<Vec<u64>> {
        let Some(pool) = self.timestamps.as_ref().filter(|_| self.timestamp_count > 0) else {
            return Ok(Vec::new());
        };
        let mut ticks = vec![0_u64; self.timestamp_count as usize];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: all these queries have been written.
        unsafe { self.gpu.raw.get_query_pool_results(pool.raw, 0, &mut ticks, flags) }
            .to("read timestamps")?;
        let adapter = &self.gpu.adapter;
        let valid = u64::MAX >> (64 - adapter.queue_properties.timestamp_valid_bits);
        let period = f64::from(adapter.description.limits.timestamp_period);
        let since_first =
            |tick: &u64| ((tick.wrapping_sub(ticks[0]) & valid) as f64 * period) as u64;
        Ok(ticks.iter().map(since_first).collect())
    }

    /// # Safety
    ///
    /// No other thread may be using `queue`. On success the batch must be waited for before it is reset
    /// or dropped.
    pub(crate) unsafe fn submit(&mut self, queue: vk::Queue) -> Result<()> {
        self.barrier(OWN_WORK, HOST_WORK);
        let commands = [self.commands];
        let submit = vk::SubmitInfo::default().command_buffers(&commands);
        // SAFETY: as above, and the fence is not signalled.
        unsafe {
            self.gpu.raw.end_command_buffer(self.commands).to("record commands")?;
            self.gpu.raw.queue_submit(queue, &[submit], self.fence.raw).to("start commands")
        }
    }

    pub(crate) fn wait(&self, most_nanoseconds: u64) -> Result<()> {
        // SAFETY: the fence is this device's.
        unsafe { self.gpu.raw.wait_for_fences(&[self.fence.raw], true, most_nanoseconds) }
            .to("finish commands")
    }

    /// Only success and a lost device mean that the batch has ended.
    pub(crate) fn wait_to_the_end(&self) -> Result<()> {
        // A driver on the CPU needs the core for the kernel.
        if self.gpu.adapter.description.kind != DeviceKind::Cpu && self.ends_soon() {
            return Ok(());
        }
        loop {
            match self.wait(u64::MAX) {
                Err(Error::OutOfHostMemory | Error::OutOfDeviceMemory) => {
                    thread::sleep(Duration::from_millis(10))
                }
                ended => return ended,
            }
        }
    }

    fn ends_soon(&self) -> bool {
        let start = Instant::now();
        while start.elapsed() < POLLING_TIME {
            // SAFETY: the fence is this device's.
            if unsafe { self.gpu.raw.get_fence_status(self.fence.raw) } == Ok(true) {
                return true;
            }
            thread::yield_now();
        }
        false
    }

    /// Makes a batch that has finished as good as new.
    pub(crate) fn reset(&mut self) -> Result<()> {
        let device = &self.gpu.raw;
        // SAFETY: the device has finished with all of these.
        unsafe {
            device
                .reset_command_pool(self.command_pool.raw, Default::default())
                .to("reset commands")?;
            device.reset_fences(&[self.fence.raw]).to("reset a fence")?;
            for pool in self.descriptor_pools.iter().take(self.full_pools + 1) {
                device
                    .reset_descriptor_pool(pool.raw, Default::default())
                    .to("reset descriptors")?;
            }
        }
        self.kept.clear();
        self.bound = vk::Pipeline::null();
        (self.is_recording, self.full_pools, self.timestamp_count) = (false, 0, 0);
        self.room = (SETS_IN_POOL, DESCRIPTORS_IN_POOL);
        Ok(())
    }
}

fn descriptor_pool(gpu: &Arc<Gpu>) -> Result<Owned<vk::DescriptorPool>> {
    let types = [
        DescriptorType::STORAGE_BUFFER,
        DescriptorType::UNIFORM_BUFFER,
        DescriptorType::SAMPLED_IMAGE,
        DescriptorType::STORAGE_IMAGE,
        DescriptorType::SAMPLER,
        DescriptorType::STORAGE_TEXEL_BUFFER,
        DescriptorType::UNIFORM_TEXEL_BUFFER,
    ];
    let sizes =
        types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: DESCRIPTORS_IN_POOL });
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(SETS_IN_POOL).pool_sizes(&sizes);
    // SAFETY: the pool frees its sets when it is destroyed.
    unsafe {
        let pool = gpu.raw.create_descriptor_pool(&info, None).to("create descriptors")?;
        Ok(Owned::new(gpu, pool, ash::Device::destroy_descriptor_pool))
    }
}
