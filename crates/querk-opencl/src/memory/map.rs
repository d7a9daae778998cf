//! Mapping buffers and images.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use opencl_sys::*;
use querk_runtime::{Command, Place, Window};

use super::buffer_commands::{Block, line};
use super::image::reported_slice_pitch;
use super::image_commands::ImageBox;
use super::{Memory, Storage, host_place};
use crate::boundary::{HostPointer, Result, created, require, store};
use crate::enqueue::{Call, enqueue};
use crate::object::Shared;

/// A part of a memory object that the host has.
pub(super) struct Mapping {
    pointer: HostPointer,
    /// The source, the target and the extent of the copy that the unmap makes, if it makes one.
    write_back: Option<(Place, Place, [u64; 3])>,
    /// What `pointer` is in, if that is neither the host's own memory nor the device's.
    scratch: Option<Arc<Scratch>>,
}

type Scratch = Vec<MaybeUninit<Aligned>>;

/// The host may use any of OpenCL's types through a mapped pointer.
#[repr(align(128))]
struct Aligned(#[expect(dead_code, reason = "only its room is used")] [u8; 128]);

/// Where the host is to find a mapped part.
enum View {
    /// The device's own bytes.
    Direct(HostPointer),
    /// A copy in the memory that came with `CL_MEM_USE_HOST_PTR`.
    HostCopy(HostPointer, Window),
    /// A packed copy in memory of ours.
    Scratch,
}

pub(super) fn check_map_flags(flags: cl_map_flags) -> Result {
    let is_valid =
        flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    require(is_valid, CL_INVALID_VALUE)
}

/// Whether two mapped parts of one object, each with its extent, have a byte in common.
fn overlap(first: (&Place, &[u64; 3]), second: (&Place, &[u64; 3])) -> bool {
    let start = |place: &Place| match place {
        Place::Image(image, [x, y, z]) => {
            [u64::from(*x) * image.shape().format.texel_bytes(), (*y).into(), (*z).into()]
        }
        Place::Buffer(_, window) | Place::Host(_, window) => [window.offset, 0, 0],
    };
    let (a, b) = (start(first.0), start(second.0));
    (0..3).all(|axis| a[axis] < b[axis] + second.1[axis] && b[axis] < a[axis] + first.1[axis])
}

unsafe fn map(
    call: Call,
    kind: cl_command_type,
    flags: cl_map_flags,
    memory: Shared<Memory>,
    (place, extent): (Place, [u64; 3]),
    view: View,
) -> Result<*mut c_void> {
    check_map_flags(flags)?;
    // A host that gives no flag is taken to want both, as other drivers take it.
    let (reads, writes) = (flags & CL_MAP_READ != 0, flags != CL_MAP_READ);
    require(
        (!reads || memory.flags.host_reads())
            && (flags & !CL_MAP_READ == 0 || memory.flags.host_writes()),
        CL_INVALID_OPERATION,
    )?;
    let (pointer, window, scratch) = match view {
        View::Direct(pointer) => (pointer, None, None),
        View::HostCopy(pointer, window) => (pointer, Some(window), None),
        View::Scratch => {
            let mut scratch = Scratch::new();
            let length = (extent.iter().product::<u64>() as usize).div_ceil(size_of::<Aligned>());
            scratch.try_reserve_exact(length).or(Err(CL_OUT_OF_HOST_MEMORY))?;
            let pointer = HostPointer::new(scratch.as_mut_ptr().cast());
            (pointer, Some(Window::packed(0, extent)), Some(Arc::new(scratch)))
        }
    };
    let copy = window.map(|window| host_place(pointer.get(), window)).transpose()?;
    let fetch = match copy.clone().filter(|_| flags != CL_MAP_WRITE_INVALIDATE_REGION) {
        Some(to) => Command::Copy { from: place.clone(), to, extent },
        None => Command::Marker,
    };
    let write_back = copy.filter(|_| writes).map(|from| (from, place, extent));
    // Each map would have a copy of its own, and one's writes would be lost.
    let clashes = |other: &Mapping| {
        let copies = write_back.as_ref().zip(other.write_back.as_ref());
        copies.is_some_and(|((_, own, extent), (_, other, other_extent))| {
            overlap((own, extent), (other, other_extent))
        })
    };
    require(!memory.mappings.lock().iter().any(clashes), CL_INVALID_OPERATION)?;
    call.submit(kind, fetch, (memory.clone(), scratch.clone()))?;
    memory.mappings.lock().push(Mapping { pointer, write_back, scratch });
    Ok(pointer.get())
}

pub(crate) unsafe extern "C" fn enqueue_map_buffer(
    queue: cl_command_queue,
    buffer: cl_mem,
    is_blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
    code: *mut cl_int,
) -> *mut c_void {
    created(code, || {
        let call = Call::new(queue, count, after, event)?.blocking(is_blocking);
        let Block { memory, place, extent, .. } = Block::packed(&call, buffer, offset, line(size))?;
        require(size > 0, CL_INVALID_VALUE)?;
        let view = match (memory.host_pointer, memory.buffer()?.host_pointer()) {
            (Some(host), _) if !memory.is_in_svm() => {
                View::HostCopy(host.offset(offset as u64), Window::packed(0, extent))
            }
            (_, Some(own)) => {
                View::Direct(HostPointer::new(own.as_ptr().cast()).offset(offset as u64))
            }
            _ => View::Scratch,
        };
        map(call, CL_COMMAND_MAP_BUFFER, flags, memory, (place, extent), view)
    })
}

pub(crate) unsafe extern "C" fn enqueue_map_image(
    queue: cl_command_queue,
    image: cl_mem,
    is_blocking: cl_bool,
    flags: cl_map_flags,
    origin: *const usize,
    region: *const usize,
    row_pitch: *mut usize,
    slice_pitch: *mut usize,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
    code: *mut cl_int,
) -> *mut c_void {
    created(code, || {
        let call = Call::new(queue, count, after, event)?.blocking(is_blocking);
        let ImageBox { memory, place, shape, origin: [x, y, z], extent, .. } =
            ImageBox::new(&call, image, origin, region)?;
        let (layout, view) = match (memory.host_pointer, &memory.storage) {
            (Some(host), &Storage::Image(_, layout, _)) => {
                let start =
                    x * shape.format.texel_bytes() + y * layout.row_pitch + z * layout.slice_pitch;
                (layout, View::HostCopy(host.offset(start), layout))
            }
            _ => (Window::packed(0, extent), View::Scratch),
        };
        let slices_apart = reported_slice_pitch(shape.kind, layout);
        require(
            !row_pitch.is_null() && (!slice_pitch.is_null() || slices_apart == 0),
            CL_INVALID_VALUE,
        )?;
        store(row_pitch, layout.row_pitch as usize);
        store(slice_pitch, slices_apart);
        map(call, CL_COMMAND_MAP_IMAGE, flags, memory, (place, extent), view)
    })
}

pub(crate) unsafe extern "C" fn enqueue_unmap_mem_object(
    queue: cl_command_queue,
    memory: cl_mem,
    pointer: *mut c_void,
    count: cl_uint,
    after: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    enqueue(queue, count, after, event, |call| {
        let memory = call.memory(memory)?;
        let mut mappings = memory.mappings.lock();
        let position =
            mappings.iter().position(|it| it.pointer.get() == pointer).ok_or(CL_INVALID_VALUE)?;
        let Mapping { write_back, scratch, .. } = mappings.remove(position);
        drop(mappings);
        let command = write_back.map_or(Command::Marker, |(from, to, extent)| Command::Copy {
            from,
            to,
            extent,
        });
        call.submit(CL_COMMAND_UNMAP_MEM_OBJECT, command, (memory, scratch))
    })
}
