//! Buffers, images and samplers on the device.

use std::ptr;

use cl3::command_queue::{
    enqueue_read_buffer, enqueue_read_image, enqueue_svm_mem_cpy, enqueue_write_buffer,
};
use cl3::memory::{self as cl, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, CL_TRUE};

use super::{Handle, OpenClDevice, OpenClResult, Owned, complete};
use crate::{Addressing, Image, ImageKind, Result, Sampler};

/// That of `long16`.
const ALIGNMENT: u32 = 128;

pub(super) enum OpenClBuffer<'d> {
    /// Shared virtual memory.
    Shared {
        device: &'d OpenClDevice,
        address: Handle,
    },
    Plain(Owned),
}

impl Drop for OpenClBuffer<'_> {
    fn drop(&mut self) {
        if let OpenClBuffer::Shared { device, address } = *self {
            // SAFETY: it was allocated in this context, and no command is running.
            _ = unsafe { cl::svm_free(device.context.raw, address) };
        }
    }
}

impl OpenClBuffer<'_> {
    pub(super) fn address(&self) -> Option<Handle> {
        if let OpenClBuffer::Shared { address, .. } = *self { Some(address) } else { None }
    }
}

pub(super) struct OpenClImage {
    pub(super) image: Owned,
    _texels: Option<Owned>,
}

impl OpenClDevice {
    pub(super) fn allocate(&self, size: usize) -> Result<OpenClBuffer<'_>> {
        let size = size.max(1);
        if !self.shares_memory {
            return self.plain_buffer(size).map(OpenClBuffer::Plain);
        }
        // SAFETY: the context is alive.
        let address =
            unsafe { cl::svm_alloc(self.context.raw, CL_MEM_READ_WRITE, size, ALIGNMENT) };
        Ok(OpenClBuffer::Shared { device: self, address: address.to("allocate a buffer")? })
    }

    fn plain_buffer(&self, size: usize) -> Result<Owned> {
        // SAFETY: no host memory is given.
        let raw = unsafe {
            cl::create_buffer(self.context.raw, CL_MEM_READ_WRITE, size, ptr::null_mut())
        };
        Ok(Owned { raw: raw.to("allocate a buffer")?, release: cl::release_mem_object })
    }

    /// The buffer was allocated for as many bytes.
    pub(super) fn write(&self, buffer: &OpenClBuffer<'_>, bytes: &[u8]) -> Result<()> {
        let (queue, from, size) = (self.queue.raw, bytes.as_ptr().cast(), bytes.len());
        let event = match buffer {
            _ if size == 0 => return Ok(()),
            // SAFETY: both sides have `size` bytes.
            OpenClBuffer::Shared { address, .. } => unsafe {
                enqueue_svm_mem_cpy(queue, CL_TRUE, *address, from, size, 0, ptr::null())
            },
            // SAFETY: as above.
            OpenClBuffer::Plain(buffer) => unsafe {
                enqueue_write_buffer(queue, buffer.raw, CL_TRUE, 0, size, from, 0, ptr::null())
            },
        };
        complete(event, "write a buffer")
    }

    /// The buffer was allocated for as many bytes.
    pub(super) fn read(&self, buffer: &OpenClBuffer<'_>, bytes: &mut [u8]) -> Result<()> {
        let (queue, to, size) = (self.queue.raw, bytes.as_mut_ptr().cast(), bytes.len());
        let event = match buffer {
            _ if size == 0 => return Ok(()),
            // SAFETY: both sides have `size` bytes.
            OpenClBuffer::Shared { address, .. } => unsafe {
                enqueue_svm_mem_cpy(queue, CL_TRUE, to, *address, size, 0, ptr::null())
            },
            // SAFETY: as above.
            OpenClBuffer::Plain(buffer) => unsafe {
                enqueue_read_buffer(queue, buffer.raw, CL_TRUE, 0, size, to, 0, ptr::null())
            },
        };
        complete(event, "read a buffer")
    }

    /// The image's bytes have been checked against its size.
    pub(super) fn create_image(&self, image: &Image) -> Result<OpenClImage> {
        let (context, copied) = (self.context.raw, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR);
        let bytes: Handle = image.bytes.as_ptr().cast_mut().cast();
        let texels = (image.kind == ImageKind::D1Buffer).then(|| {
            // SAFETY: the driver only reads the bytes.
            let raw = unsafe { cl::create_buffer(context, copied, image.bytes.len(), bytes) };
            raw.to("allocate a buffer").map(|raw| Owned { raw, release: cl::release_mem_object })
        });
        let texels = texels.transpose()?;
        let format = cl::cl_image_format {
            image_channel_order: image.order as u32,
            image_channel_data_type: image.channel_type as u32,
        };
        let description = describe(image, texels.as_ref().map_or(ptr::null_mut(), |it| it.raw));
        let (flags, bytes) =
            if texels.is_some() { (CL_MEM_READ_WRITE, ptr::null_mut()) } else { (copied, bytes) };
        // SAFETY: the driver only reads the bytes, which are as many as the description asks for.
        let raw = unsafe { cl::create_image(context, flags, &format, &description, bytes) };
        let image = Owned { raw: raw.to("create an image")?, release: cl::release_mem_object };
        Ok(OpenClImage { image, _texels: texels })
    }

    /// `source` was created from `image`.
    pub(super) fn read_image(&self, source: &OpenClImage, image: &mut Image) -> Result<()> {
        let (origin, region) = ([0; 3], image.size.map(|size| size as usize));
        let (queue, source, to) =
            (self.queue.raw, source.image.raw, image.bytes.as_mut_ptr().cast());
        // SAFETY: the region is the whole image, for which `to` has room.
        let event = unsafe {
            enqueue_read_image(
                queue,
                source,
                CL_TRUE,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                0,
                to,
                0,
                ptr::null(),
            )
        };
        complete(event, "read an image")
    }

    pub(super) fn create_sampler(&self, sampler: Sampler) -> Result<Owned> {
        let addressing = match sampler.addressing {
            Addressing::None => cl::CL_ADDRESS_NONE,
            Addressing::ClampToEdge => cl::CL_ADDRESS_CLAMP_TO_EDGE,
            Addressing::Clamp => cl::CL_ADDRESS_CLAMP,
            Addressing::Repeat => cl::CL_ADDRESS_REPEAT,
            Addressing::MirroredRepeat => cl::CL_ADDRESS_MIRRORED_REPEAT,
        };
        let filter = if sampler.linear { cl::CL_FILTER_LINEAR } else { cl::CL_FILTER_NEAREST };
        let raw = cl3::sampler::create_sampler(
            self.context.raw,
            sampler.normalized.into(),
            addressing,
            filter,
        );
        Ok(Owned { raw: raw.to("create a sampler")?, release: cl3::sampler::release_sampler })
    }
}

fn describe(image: &Image, buffer: Handle) -> cl::cl_image_desc {
    let [width, second, third] = image.size.map(|size| size as usize);
    let (image_type, image_height, image_depth, image_array_size) = match image.kind {
        ImageKind::D1 => (cl::CL_MEM_OBJECT_IMAGE1D, 0, 0, 0),
        ImageKind::D1Buffer => (cl::CL_MEM_OBJECT_IMAGE1D_BUFFER, 0, 0, 0),
        ImageKind::D1Array => (cl::CL_MEM_OBJECT_IMAGE1D_ARRAY, 0, 0, second),
        ImageKind::D2 => (cl::CL_MEM_OBJECT_IMAGE2D, second, 0, 0),
        ImageKind::D2Array => (cl::CL_MEM_OBJECT_IMAGE2D_ARRAY, second, 0, third),
        ImageKind::D3 => (cl::CL_MEM_OBJECT_IMAGE3D, second, third, 0),
    };
    cl::cl_image_desc {
        image_type,
        image_width: width,
        image_height,
        image_depth,
        image_array_size,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer,
    }
}
