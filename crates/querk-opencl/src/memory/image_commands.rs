//! Reading, writing, copying and filling images.

use std::ffi::c_void;

use opencl_sys::*;
use querk_runtime::{Command, ImageShape, Place};

use super::buffer_commands::Block;
use super::image::host_layout;
use super::{Memory, host_place};
use crate::boundary::{Result, require, triple};
use crate::enqueue::{Call, enqueue};
use crate::object::Shared;

/// A box within an image, which has been checked to hold it.
pub(super) struct ImageBox {
    pub(super) memory: Shared<Memory>,
    pub(super) place: Place,
    pub(super) shape: ImageShape,
    /// In texels.
    pub(super) origin: [u64; 3],
    region: [u64; 3],
    pub(super) extent: [u64; 3],
}

impl ImageBox {
    pub(super) unsafe fn new(
        call: &Call,
        image: cl_mem,
        origin: *const usize,
        region: *const usize,
    ) -> Result<ImageBox> {
        let memory = call.memory(image)?;
        let image = memory.image()?.clone();
        let (shape, origin, region) = (image.shape(), triple(origin)?, triple(region)?);
        let fits = |axis: usize| {
            region[axis] > 0 && origin[axis].saturating_add(region[axis]) <= shape.size[axis].into()
        };
        require((0..3).all(fits), CL_INVALID_VALUE)?;
        let extent = [region[0] * shape.format.texel_bytes(), region[1], region[2]];
        let place = Place::Image(image, origin.map(|coordinate| coordinate as u32));
        Ok(ImageBox { memory, place, shape, origin, region, extent })
    }

    unsafe fn on_host(&self, pointer: *const c_void, pitches: [usize; 2]) -> Result<Place> {
        host_place(
            pointer,
            host_layout(self.shape.kind, self.extent, pitches).ok_or(CL_INVALID_VALUE)?,
        )
    }

    /// An image must not be copied to or from the buffer that it is in.
    fn check_apart(&self, buffer: &Block) -> Result {
        require(
            self.memory.parent.as_ref().is_none_or(|it| !it.0.is(&buffer.memory)),
            CL_INVALID_MEM_OBJECT,
        )
    }
}

pub(crate) unsafe extern "C" fn enqueue_read_image(
    queue: cl_command_queue,
    image: cl_mem,
    is_blocking: cl_bool,
    origin: *const usize,
    region: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    pointer: *mut c_void,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let from = ImageBox::new(&call, image, origin, region)?;
        let to = from.on_host(pointer, [row_pitch, slice_pitch])?;
        require(from.memory.flags.host_reads(), CL_INVALID_OPERATION)?;
        let copy = Command::Copy { from: from.place, to, extent: from.extent };
        call.blocking(is_blocking).submit(CL_COMMAND_READ_IMAGE, copy, from.memory)
    })
}

pub(crate) unsafe extern "C" fn enqueue_write_image(
    queue: cl_command_queue,
    image: cl_mem,
    is_blocking: cl_bool,
    origin: *const usize,
    region: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    pointer: *const c_void,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let to = ImageBox::new(&call, image, origin, region)?;
        let from = to.on_host(pointer, [row_pitch, slice_pitch])?;
        require(to.memory.flags.host_writes(), CL_INVALID_OPERATION)?;
        let copy = Command::Copy { from, to: to.place, extent: to.extent };
        call.blocking(is_blocking).submit(CL_COMMAND_WRITE_IMAGE, copy, to.memory)
    })
}

pub(crate) unsafe extern "C" fn enqueue_copy_image(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_origin: *const usize,
    target_origin: *const usize,
    region: *const usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let from = ImageBox::new(&call, source, source_origin, region)?;
        let to = ImageBox::new(&call, target, target_origin, region)?;
        require(from.shape.format == to.shape.format, CL_IMAGE_FORMAT_MISMATCH)?;
        let is_apart = |axis: usize| from.origin[axis].abs_diff(to.origin[axis]) >= to.region[axis];
        require(source != target || (0..3).any(is_apart), CL_MEM_COPY_OVERLAP)?;
        let copy = Command::Copy { from: from.place, to: to.place, extent: to.extent };
        call.submit(CL_COMMAND_COPY_IMAGE, copy, [from.memory, to.memory])
    })
}

pub(crate) unsafe extern "C" fn enqueue_copy_image_to_buffer(
    queue: cl_command_queue,
    image: cl_mem,
    buffer: cl_mem,
    origin: *const usize,
    region: *const usize,
    offset: usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let from = ImageBox::new(&call, image, origin, region)?;
        let to = Block::packed(&call, buffer, offset, from.extent)?;
        from.check_apart(&to)?;
        let copy = Command::Copy { from: from.place, to: to.place, extent: to.extent };
        call.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, copy, [from.memory, to.memory])
    })
}

pub(crate) unsafe extern "C" fn enqueue_copy_buffer_to_image(
    queue: cl_command_queue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    origin: *const usize,
    region: *const usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let to = ImageBox::new(&call, image, origin, region)?;
        let from = Block::packed(&call, buffer, offset, to.extent)?;
        to.check_apart(&from)?;
        let copy = Command::Copy { from: from.place, to: to.place, extent: to.extent };
        call.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, copy, [from.memory, to.memory])
    })
}

pub(crate) unsafe extern "C" fn enqueue_fill_image(
    queue: cl_command_queue,
    image: cl_mem,
    colour: *const c_void,
    origin: *const usize,
    region: *const usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let ImageBox { memory, place: to, shape, extent, .. } =
            ImageBox::new(&call, image, origin, region)?;
        require(!colour.is_null(), CL_INVALID_VALUE)?;
        let pattern = shape.format.texel_of(colour.cast::<[u32; 4]>().read_unaligned());
        call.submit(CL_COMMAND_FILL_IMAGE, Command::Fill { to, pattern, extent }, memory)
    })
}
