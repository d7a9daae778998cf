//! Buffers, and parts of them.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage};
use spirv::Capability;

use crate::error::DriverResult;
use crate::gpu::{Gpu, Memory, Owned, Residence};
use crate::interpreter::HostedBytes;
use crate::{Error, Result};

/// A kernel may reach a buffer's last bytes through a view with wider elements.
const SIZE_GRANULE: u64 = 16;

/// Bytes on a device. Clones and slices share them, and the last one frees them.
#[derive(Clone)]
pub struct Buffer {
    whole: Arc<WholeBuffer>,
    pub(crate) offset: u64,
    size: u64,
}

struct WholeBuffer {
    storage: Storage,
    padded_size: u64,
    address: Option<u64>,
}

enum Storage {
    Vulkan { handle: Owned<vk::Buffer>, memory: Memory, is_mapped: bool },
    Hosted(HostedBytes),
}

impl Buffer {
    /// Every buffer starts at a multiple of this, which is the size of OpenCL's largest type.
    pub const ALIGNMENT: u64 = 128;

    pub(crate) fn new(gpu: &Arc<Gpu>, size: u64, residence: Residence) -> Result<Buffer> {
        let adapter = &gpu.adapter;
        let promised = adapter.support.max_allocation / SIZE_GRANULE * SIZE_GRANULE;
        if size > promised.max(adapter.description.max_attempted_bytes) {
            return Err(Error::OutOfDeviceMemory);
        }
        let padded_size = size.max(1).next_multiple_of(SIZE_GRANULE);
        let has_address = adapter.support.has(Capability::PhysicalStorageBufferAddresses);
        let mut usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        if has_address {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        let info = vk::BufferCreateInfo::default().size(padded_size).usage(usage);
        // SAFETY: the memory meets the buffer's requirements, and is bound before its address is taken.
        let (handle, memory, address) = unsafe {
            let raw = gpu.raw.create_buffer(&info, None).to("create a buffer")?;
            let handle = Owned::new(gpu, raw, ash::Device::destroy_buffer);
            let mut requirements = gpu.raw.get_buffer_memory_requirements(raw);
            requirements.alignment = requirements.alignment.max(Buffer::ALIGNMENT);
            let memory = gpu.allocate(requirements, residence, true)?;
            let (block, offset) = (memory.allocation.memory(), memory.allocation.offset());
            gpu.raw.bind_buffer_memory(raw, block, offset).to("bind a buffer's memory")?;
            (handle, memory, has_address.then(|| address_of(gpu, raw)))
        };
        let is_mapped = residence == Residence::Host || adapter.description.shares_memory;
        let whole = WholeBuffer {
            storage: Storage::Vulkan { handle, memory, is_mapped },
            padded_size,
            address,
        };
        Ok(Buffer { whole: Arc::new(whole), offset: 0, size })
    }

    /// One of the interpreter's. It has no padding, so that any overrun is seen.
    pub(crate) fn hosted(bytes: HostedBytes) -> Buffer {
        let (size, address) = (bytes.size, Some(bytes.start.addr().get() as u64));
        let whole = WholeBuffer { storage: Storage::Hosted(bytes), padded_size: size, address };
        Buffer { whole: Arc::new(whole), offset: 0, size }
    }

    /// The interpreter's bytes that this is a part of.
    pub(crate) fn hosted_bytes(&self) -> Option<&HostedBytes> {
        match &self.whole.storage {
            Storage::Vulkan { .. } => None,
            Storage::Hosted(bytes) => Some(bytes),
        }
    }

    fn on_vulkan(&self) -> (vk::Buffer, &Memory) {
        match &self.whole.storage {
            Storage::Vulkan { handle, memory, .. } => (handle.raw, memory),
            Storage::Hosted(_) => unreachable!("the buffer is the interpreter's"),
        }
    }

    /// A buffer that the host can reach, with these bytes and then zeros.
    pub(crate) fn on_host(gpu: &Arc<Gpu>, bytes: &[u8]) -> Result<Buffer> {
        let buffer = Buffer::new(gpu, bytes.len() as u64, Residence::Host)?;
        let (start, padding) = (buffer.mapped(), buffer.padded_size() as usize - bytes.len());
        // SAFETY: nothing else has the buffer yet, and it has room for the padding.
        unsafe {
            start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            start.add(bytes.len()).write_bytes(0, padding);
        }
        Ok(buffer)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// # Panics
    ///
    /// If the part is not within the buffer.
    pub fn slice(&self, offset: u64, size: u64) -> Buffer {
        assert!(
            offset <= self.size && size <= self.size - offset,
            "the slice is within its buffer"
        );
        Buffer { whole: self.whole.clone(), offset: self.offset + offset, size }
    }

    pub fn overlaps(&self, other: &Buffer) -> bool {
        Arc::ptr_eq(&self.whole, &other.whole)
            && self.offset < other.offset + other.size
            && other.offset < self.offset + self.size
    }

    /// `bytes` must divide [`Buffer::ALIGNMENT`].
    pub fn is_aligned_to(&self, bytes: u64) -> bool {
        self.offset.is_multiple_of(bytes)
    }

    /// Where kernels find it, on a device that has addresses.
    pub fn address(&self) -> Option<u64> {
        self.whole.address.map(|start| start + self.offset)
    }

    /// Where the host finds it, on a device that shares its memory. The bytes are the host's while no
    /// command uses them. The interpreter cannot see what the host then writes, so it takes the whole
    /// buffer to be written from now on.
    pub fn host_pointer(&self) -> Option<NonNull<u8>> {
        let start = match &self.whole.storage {
            Storage::Vulkan { memory, is_mapped, .. } => {
                memory.allocation.mapped_ptr().filter(|_| *is_mapped)?.cast()
            }
            Storage::Hosted(bytes) => bytes.expose(),
        };
        // SAFETY: a slice is within its buffer.
        Some(unsafe { start.add(self.offset as usize) })
    }

    /// The Vulkan buffer that this is a part of.
    pub fn raw(&self) -> vk::Buffer {
        self.on_vulkan().0
    }

    /// Another Vulkan buffer over the same memory, for fewer uses. It must not outlive this one.
    pub(crate) fn alias(&self, gpu: &Arc<Gpu>, usage: Usage) -> Result<Owned<vk::Buffer>> {
        let info = vk::BufferCreateInfo::default().size(self.whole.padded_size).usage(usage);
        let allocation = &self.on_vulkan().1.allocation;
        // SAFETY: fewer uses never ask more of a buffer's memory.
        unsafe {
            let raw = gpu.raw.create_buffer(&info, None).to("create a buffer")?;
            let alias = Owned::new(gpu, raw, ash::Device::destroy_buffer);
            gpu.raw
                .bind_buffer_memory(raw, allocation.memory(), allocation.offset())
                .to("bind a buffer's memory")?;
            Ok(alias)
        }
    }

    /// For a buffer of [`Residence::Host`].
    pub(crate) fn mapped(&self) -> *mut u8 {
        self.host_pointer().expect("the buffer is in the host's memory").as_ptr()
    }

    pub(crate) fn with_padding(&self) -> Buffer {
        Buffer { size: self.padded_size(), ..self.clone() }
    }

    /// The bytes that a descriptor covers.
    pub(crate) fn padded_size(&self) -> u64 {
        self.size.max(1).next_multiple_of(SIZE_GRANULE).min(self.whole.padded_size - self.offset)
    }
}

/// # Safety
///
/// The buffer must have been made addressable, and be bound to memory.
unsafe fn address_of(gpu: &Gpu, buffer: vk::Buffer) -> u64 {
    let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
    // SAFETY: before Vulkan 1.2 the extension is on.
    unsafe {
        if gpu.adapter.support.vulkan_version >= vk::API_VERSION_1_2 {
            gpu.raw.get_buffer_device_address(&info)
        } else {
            ash::khr::buffer_device_address::Device::new(&gpu.adapter.instance.raw, &gpu.raw)
                .get_buffer_device_address(&info)
        }
    }
}
