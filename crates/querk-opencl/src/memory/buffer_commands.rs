//! Reading, writing, copying and filling buffers.

use std::ffi::c_void;
use std::slice;

use opencl_sys::*;
use querk_runtime::{Command, Place, Window};

use super::{Memory, host_place};
use crate::boundary::{Result, require, triple};
use crate::enqueue::{Call, enqueue};
use crate::object::{Object, Shared};

/// Rows within a buffer, which has been checked to hold them.
pub(super) struct Block {
    pub(super) memory: Shared<Memory>,
    pub(super) place: Place,
    window: Window,
    pub(super) extent: [u64; 3],
}

impl Block {
    fn new(call: &Call, buffer: cl_mem, window: Window, extent: [u64; 3]) -> Result<Block> {
        let memory = call.memory(buffer)?;
        let buffer = memory.buffer()?;
        require(window.end(extent).is_some_and(|end| end <= buffer.size()), CL_INVALID_VALUE)?;
        Ok(Block { place: Place::Buffer(buffer.clone(), window), memory, window, extent })
    }

    /// Rows with no gaps between them.
    pub(super) fn packed(
        call: &Call,
        buffer: cl_mem,
        offset: usize,
        extent: [u64; 3],
    ) -> Result<Block> {
        Block::new(call, buffer, Window::packed(offset as u64, extent), extent)
    }

    /// The buffer that is no sub-buffer, and where each row starts in it.
    fn rows(&self) -> (&Object<Memory>, impl Iterator<Item = u64>) {
        let (whole, start) =
            self.memory.parent.as_ref().map_or((&self.memory, 0), |it| (&it.0, it.1));
        (whole, self.window.rows(self.extent).map(move |row| start + row))
    }

    /// Both have one extent, and their rows ascend.
    fn overlaps(&self, other: &Block) -> bool {
        let ((whole, rows), (other_whole, others)) = (self.rows(), other.rows());
        let (mut others, length) = (others.peekable(), self.extent[0]);
        whole.is(other_whole) && { rows }.any(|row| {
            while others.next_if(|other| other + length <= row).is_some() {}
            others.peek().is_some_and(|&other| other < row + length)
        })
    }
}

pub(super) fn line(bytes: usize) -> [u64; 3] {
    [bytes as u64, 1, 1]
}

/// A pitch of zero stands for the least.
unsafe fn rectangle(
    origin: *const usize,
    [row_pitch, slice_pitch]: [usize; 2],
    extent: [u64; 3],
) -> Result<Window> {
    require(!extent.contains(&0), CL_INVALID_VALUE)?;
    let row_pitch = if row_pitch == 0 { extent[0] } else { row_pitch as u64 };
    let least_slice = row_pitch.checked_mul(extent[1]).ok_or(CL_INVALID_VALUE)?;
    let slice_pitch = if slice_pitch == 0 { least_slice } else { slice_pitch as u64 };
    require(
        row_pitch >= extent[0]
            && slice_pitch >= least_slice
            && slice_pitch.is_multiple_of(row_pitch),
        CL_INVALID_VALUE,
    )?;
    let [x, y, z] = triple(origin)?.map(u128::from);
    let offset = (y * u128::from(row_pitch) + x).saturating_add(z * u128::from(slice_pitch));
    Ok(Window { offset: offset.try_into().or(Err(CL_INVALID_VALUE))?, row_pitch, slice_pitch })
}

fn read(call: Call, kind: cl_command_type, from: Block, to: Place) -> Result {
    require(from.memory.flags.host_reads(), CL_INVALID_OPERATION)?;
    call.submit(kind, Command::Copy { from: from.place, to, extent: from.extent }, from.memory)
}

fn write(call: Call, kind: cl_command_type, from: Place, to: Block) -> Result {
    require(to.memory.flags.host_writes(), CL_INVALID_OPERATION)?;
    call.submit(kind, Command::Copy { from, to: to.place, extent: to.extent }, to.memory)
}

fn copy(call: Call, kind: cl_command_type, from: Block, to: Block) -> Result {
    require(!from.overlaps(&to), CL_MEM_COPY_OVERLAP)?;
    call.submit(
        kind,
        Command::Copy { from: from.place, to: to.place, extent: to.extent },
        [from.memory, to.memory],
    )
}

pub(crate) unsafe extern "C" fn enqueue_read_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    is_blocking: cl_bool,
    offset: usize,
    size: usize,
    pointer: *mut c_void,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let from = Block::packed(&call, buffer, offset, line(size))?;
        let to = host_place(pointer, Window::packed(0, line(size)))?;
        read(call.blocking(is_blocking), CL_COMMAND_READ_BUFFER, from, to)
    })
}

pub(crate) unsafe extern "C" fn enqueue_write_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    is_blocking: cl_bool,
    offset: usize,
    size: usize,
    pointer: *const c_void,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let to = Block::packed(&call, buffer, offset, line(size))?;
        let from = host_place(pointer, Window::packed(0, line(size)))?;
        write(call.blocking(is_blocking), CL_COMMAND_WRITE_BUFFER, from, to)
    })
}

pub(crate) unsafe extern "C" fn enqueue_copy_buffer(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_offset: usize,
    target_offset: usize,
    size: usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let from = Block::packed(&call, source, source_offset, line(size))?;
        let to = Block::packed(&call, target, target_offset, line(size))?;
        copy(call, CL_COMMAND_COPY_BUFFER, from, to)
    })
}

pub(crate) unsafe extern "C" fn enqueue_read_buffer_rect(
    queue: cl_command_queue,
    buffer: cl_mem,
    is_blocking: cl_bool,
    origin: *const usize,
    host_origin: *const usize,
    region: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    pointer: *mut c_void,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let extent = triple(region)?;
        let from = Block::new(
            &call,
            buffer,
            rectangle(origin, [row_pitch, slice_pitch], extent)?,
            extent,
        )?;
        let to = host_place(
            pointer,
            rectangle(host_origin, [host_row_pitch, host_slice_pitch], extent)?,
        )?;
        read(call.blocking(is_blocking), CL_COMMAND_READ_BUFFER_RECT, from, to)
    })
}

pub(crate) unsafe extern "C" fn enqueue_write_buffer_rect(
    queue: cl_command_queue,
    buffer: cl_mem,
    is_blocking: cl_bool,
    origin: *const usize,
    host_origin: *const usize,
    region: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    pointer: *const c_void,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let extent = triple(region)?;
        let to = Block::new(
            &call,
            buffer,
            rectangle(origin, [row_pitch, slice_pitch], extent)?,
            extent,
        )?;
        let from = host_place(
            pointer,
            rectangle(host_origin, [host_row_pitch, host_slice_pitch], extent)?,
        )?;
        write(call.blocking(is_blocking), CL_COMMAND_WRITE_BUFFER_RECT, from, to)
    })
}

pub(crate) unsafe extern "C" fn enqueue_copy_buffer_rect(
    queue: cl_command_queue,
    source: cl_mem,
    target: cl_mem,
    source_origin: *const usize,
    target_origin: *const usize,
    region: *const usize,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let extent = triple(region)?;
        let from = rectangle(source_origin, [source_row_pitch, source_slice_pitch], extent)?;
        let to = rectangle(target_origin, [target_row_pitch, target_slice_pitch], extent)?;
        let shares_a_pitch = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
        let (from, to) =
            (Block::new(&call, source, from, extent)?, Block::new(&call, target, to, extent)?);
        require(source != target || shares_a_pitch, CL_INVALID_VALUE)?;
        copy(call, CL_COMMAND_COPY_BUFFER_RECT, from, to)
    })
}

/// A pattern has the size of some scalar or vector, and `size` and `start` are multiples of that.
pub(super) unsafe fn read_pattern(
    pattern: *const c_void,
    length: usize,
    start: usize,
    size: usize,
) -> Result<Vec<u8>> {
    require(!pattern.is_null() && length.is_power_of_two() && length <= 128, CL_INVALID_VALUE)?;
    require(start.is_multiple_of(length) && size.is_multiple_of(length), CL_INVALID_VALUE)?;
    Ok(slice::from_raw_parts(pattern.cast(), length).to_vec())
}

pub(crate) unsafe extern "C" fn enqueue_fill_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let Block { memory, place: to, extent, .. } =
            Block::packed(&call, buffer, offset, line(size))?;
        let pattern = read_pattern(pattern, pattern_size, offset, size)?;
        call.submit(CL_COMMAND_FILL_BUFFER, Command::Fill { to, pattern, extent }, memory)
    })
}
