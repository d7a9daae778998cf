//! Buffers that both the host and the device can reach.

use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Property};
use spirv::Capability;

use super::DriverResult;
use super::scope::ObjectScope;
use crate::Result;

/// A kernel may reach a buffer's last bytes through a view with wider elements.
const SIZE_GRANULE: usize = 16;

/// Valid while the scope that made it lasts.
#[derive(Clone, Copy)]
pub(super) struct MappedBuffer {
    pub(super) raw: vk::Buffer,
    /// In bytes, padding included.
    pub(super) size: usize,
    mapped: *mut u8,
}

impl ObjectScope<'_> {
    pub(super) fn buffer(&mut self, contents: &[u8]) -> Result<MappedBuffer> {
        let device = &self.device.raw;
        let size = contents.len().max(1).next_multiple_of(SIZE_GRANULE);
        let mut usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let mut flags = vk::MemoryAllocateFlags::empty();
        if self.device.support.has(Capability::PhysicalStorageBufferAddresses) {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
            flags |= vk::MemoryAllocateFlags::DEVICE_ADDRESS;
        }
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        let visible = Property::HOST_VISIBLE | Property::HOST_COHERENT;
        // SAFETY: the memory meets the buffer's requirements, so `size` bytes of it are mapped.
        unsafe {
            let raw = device.create_buffer(&info, None);
            let raw = self.own(raw, ash::Device::destroy_buffer, "create a buffer")?;
            let requirements = device.get_buffer_memory_requirements(raw);
            // On a discrete GPU, kernels reach the host's own memory only over the bus. The part of
            // the device's memory that the host can map may be small, so that can run out.
            let memory = self
                .memory(requirements, [visible | Property::DEVICE_LOCAL, visible], flags)
                .or_else(|_| {
                    self.memory(requirements, [visible | Property::HOST_CACHED, visible], flags)
                })?;
            device.bind_buffer_memory(raw, memory, 0).to("bind a buffer's memory")?;
            let mapped = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty());
            let mapped = mapped.to("map a buffer")?.cast::<u8>();
            mapped.copy_from_nonoverlapping(contents.as_ptr(), contents.len());
            mapped.add(contents.len()).write_bytes(0, size - contents.len());
            Ok(MappedBuffer { raw, size, mapped })
        }
    }

    /// Copies out the start of a buffer.
    pub(super) fn read(&self, buffer: MappedBuffer, destination: &mut [u8]) {
        // SAFETY: the mapping lasts as long as the scope, and no dispatch is running.
        let contents = unsafe { std::slice::from_raw_parts(buffer.mapped, buffer.size) };
        destination.copy_from_slice(&contents[..destination.len()]);
    }

    pub(super) fn address(&self, buffer: MappedBuffer) -> Result<u64> {
        let device = self.device;
        if !device.support.has(Capability::PhysicalStorageBufferAddresses) {
            return Err(device.unsupported("buffer addresses"));
        }
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer.raw);
        // SAFETY: the feature is on, so the buffer was made addressable.
        Ok(unsafe {
            if device.support.vulkan_version >= vk::API_VERSION_1_2 {
                device.raw.get_buffer_device_address(&info)
            } else {
                ash::khr::buffer_device_address::Device::new(&device.instance.raw, &device.raw)
                    .get_buffer_device_address(&info)
            }
        })
    }

    /// Allocates memory with the first of the two sets of properties that the device has.
    pub(super) fn memory(
        &mut self,
        requirements: vk::MemoryRequirements,
        preferences: [Property; 2],
        flags: vk::MemoryAllocateFlags,
    ) -> Result<vk::DeviceMemory> {
        let device = self.device;
        // SAFETY: the handle comes from this instance.
        let offered =
            unsafe { device.instance.raw.get_physical_device_memory_properties(device.physical) };
        let find = |wanted: Property| {
            (0..offered.memory_type_count).find(|&index| {
                requirements.memory_type_bits & (1 << index) != 0
                    && offered.memory_types[index as usize].property_flags.contains(wanted)
            })
        };
        let index = preferences.into_iter().find_map(find);
        let index = index.ok_or_else(|| device.unsupported("memory that the host can reach"))?;
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(requirements.size)
            .memory_type_index(index)
            .push_next(&mut flags);
        // SAFETY: the memory type is one of this device's.
        unsafe {
            let memory = device.raw.allocate_memory(&info, None);
            self.own(memory, ash::Device::free_memory, "allocate memory")
        }
    }
}
