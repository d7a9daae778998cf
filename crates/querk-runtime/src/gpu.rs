//! An open Vulkan device with its memory. Everything that is made on it holds this.

use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use ash::vk;
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use spirv::Capability;

use crate::compilers::Compilers;
use crate::error::DriverResult;
use crate::{Addressing, Error, PhysicalDevice, Result, Sampler};

/// Memory comes from the driver in blocks, which start small for the sake of small programs.
const FIRST_BLOCK_BYTES: u64 = 16 << 20;
const LARGEST_BLOCK_BYTES: u64 = 256 << 20;

pub(crate) struct Gpu {
    pub(crate) raw: ash::Device,
    pub(crate) adapter: Arc<PhysicalDevice>,
    pub(crate) compilers: Arc<Compilers>,
    allocator: ManuallyDrop<Mutex<Allocator>>,
    /// Of [`Residence::Device`].
    used_bytes: AtomicU64,
    /// By mask, and by whether the border is of integers. There are a few dozen at most.
    samplers: Mutex<FxHashMap<(u32, bool), vk::Sampler>>,
    /// Why the device can run no more commands, once it cannot.
    loss: OnceLock<Error>,
    /// Nothing is destroyed any more, since the driver may have been torn down.
    pub(crate) is_exiting: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Residence {
    /// Where kernels are fastest. The host can reach a buffer there if the device shares its memory.
    Device,
    /// Where the host can always reach it.
    Host,
}

/// A piece of the device's memory, which is freed when this is dropped.
pub(crate) struct Memory {
    pub(crate) allocation: Allocation,
    counted_bytes: u64,
    gpu: Arc<Gpu>,
}

impl Gpu {
    pub(crate) fn open(adapter: &Arc<PhysicalDevice>) -> Result<Arc<Gpu>> {
        let instance = &adapter.instance.raw;
        let raw =
            adapter.features.create_device(instance, adapter.physical, adapter.queue_family)?;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: instance.clone(),
            device: raw.clone(),
            physical_device: adapter.physical,
            debug_settings: Default::default(),
            buffer_device_address: adapter.support.has(Capability::PhysicalStorageBufferAddresses),
            allocation_sizes: AllocationSizes::new(FIRST_BLOCK_BYTES, FIRST_BLOCK_BYTES)
                .with_max_device_memblock_size(LARGEST_BLOCK_BYTES)
                .with_max_host_memblock_size(LARGEST_BLOCK_BYTES),
        });
        let allocator = allocator.map_err(|error| {
            // SAFETY: nothing has been made on the device.
            unsafe { raw.destroy_device(None) };
            Error::Internal(error.to_string())
        })?;
        Ok(Arc::new(Gpu {
            raw,
            adapter: adapter.clone(),
            compilers: Compilers::new(),
            allocator: ManuallyDrop::new(Mutex::new(allocator)),
            used_bytes: AtomicU64::new(0),
            samplers: Mutex::default(),
            loss: OnceLock::new(),
            is_exiting: AtomicBool::new(false),
        }))
    }

    pub(crate) fn check_alive(&self) -> Result<()> {
        self.loss.get().cloned().map_or(Ok(()), Err)
    }

    /// Every later command fails, with the first such cause.
    pub(crate) fn lose(&self, cause: &Error) {
        self.loss.get_or_init(|| cause.clone());
    }

    /// Memory that the host can reach is always coherent, so it never needs a flush.
    pub(crate) fn allocate(
        self: &Arc<Self>,
        requirements: vk::MemoryRequirements,
        residence: Residence,
        is_buffer: bool,
    ) -> Result<Memory> {
        let description = &self.adapter.description;
        let counted_bytes = if residence == Residence::Device { requirements.size } else { 0 };
        let used = self.used_bytes.fetch_add(counted_bytes, Ordering::Relaxed) + counted_bytes;
        let mut memory =
            Memory { allocation: Allocation::default(), counted_bytes, gpu: self.clone() };
        // A driver on the CPU would promise any amount, and the system would later kill the process.
        if used > description.memory_bytes && residence == Residence::Device {
            return Err(Error::OutOfDeviceMemory);
        }
        let is_mapped = residence == Residence::Host || is_buffer && description.shares_memory;
        let allocate = |location| {
            let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
            let wanted = AllocationCreateDesc {
                name: "",
                requirements,
                location,
                linear: is_buffer,
                allocation_scheme,
            };
            self.allocator.lock().allocate(&wanted)
        };
        // The host reads cached memory far faster, but an integrated GPU may have more of its own.
        let allocated = match is_mapped {
            true => {
                allocate(MemoryLocation::GpuToCpu).or_else(|_| allocate(MemoryLocation::CpuToGpu))
            }
            false => allocate(MemoryLocation::GpuOnly),
        };
        memory.allocation = allocated.map_err(|error| match error {
            AllocationError::OutOfMemory => Error::OutOfDeviceMemory,
            AllocationError::FailedToMap(_) => Error::OutOfHostMemory,
            other => Error::Internal(other.to_string()),
        })?;
        Ok(memory)
    }

    /// It lasts as long as the device.
    pub(crate) fn sampler(&self, sampler: Sampler, is_for_integers: bool) -> Result<vk::Sampler> {
        use vk::SamplerAddressMode as Mode;
        let (mut samplers, key) = (self.samplers.lock(), (sampler.mask(), is_for_integers));
        if let Some(&known) = samplers.get(&key) {
            return Ok(known);
        }
        let filter = if sampler.linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        // Neither OpenCL nor Vulkan defines repetition for unnormalized coordinates.
        let mode = match sampler.addressing {
            Addressing::Clamp => Mode::CLAMP_TO_BORDER,
            Addressing::Repeat if sampler.normalized => Mode::REPEAT,
            Addressing::MirroredRepeat if sampler.normalized => Mode::MIRRORED_REPEAT,
            _ => Mode::CLAMP_TO_EDGE,
        };
        let border = match is_for_integers {
            true => vk::BorderColor::INT_TRANSPARENT_BLACK,
            false => vk::BorderColor::FLOAT_TRANSPARENT_BLACK,
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(mode)
            .address_mode_v(mode)
            .address_mode_w(mode)
            .border_color(border)
            .unnormalized_coordinates(!sampler.normalized);
        // SAFETY: the description needs no optional feature.
        let raw = unsafe { self.raw.create_sampler(&info, None) }.to("create a sampler")?;
        Ok(*samplers.entry(key).or_insert(raw))
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // SAFETY: every other object of the device holds it, so those are gone.
        unsafe {
            for &sampler in self.samplers.get_mut().values() {
                self.raw.destroy_sampler(sampler, None);
            }
            ManuallyDrop::drop(&mut self.allocator);
            self.raw.destroy_device(None);
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.gpu.used_bytes.fetch_sub(self.counted_bytes, Ordering::Relaxed);
        if self.gpu.is_exiting.load(Ordering::Acquire) {
            return;
        }
        // This fails only for an allocation that the allocator did not make.
        _ = self.gpu.allocator.lock().free(std::mem::take(&mut self.allocation));
    }
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

/// A Vulkan object, which is destroyed when this is dropped.
pub(crate) struct Owned<T: Copy> {
    pub(crate) raw: T,
    destroy: Destroy<T>,
    gpu: Arc<Gpu>,
}

impl<T: Copy> Owned<T> {
    /// # Safety
    ///
    /// The object must belong to this device, nothing else may destroy it, and the result must outlive
    /// every command that uses it.
    pub(crate) unsafe fn new(gpu: &Arc<Gpu>, raw: T, destroy: Destroy<T>) -> Owned<T> {
        Owned { raw, destroy, gpu: gpu.clone() }
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        if !self.gpu.is_exiting.load(Ordering::Acquire) {
            // SAFETY: see `new`.
            unsafe { (self.destroy)(&self.gpu.raw, self.raw, None) }
        }
    }
}
