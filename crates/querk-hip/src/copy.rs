//! Copies and fills, of one, two or three dimensions.

use std::ffi::c_int;
use std::ptr;

use querk_runtime::{Command, HostMemory, Place, Window};

use crate::allocations::Kind;
use crate::context::Context;
use crate::status::{Result, Status, require, status};
use crate::streams::Stream;

/// `querk_block` in the headers: where a block's first byte is, and how far apart its rows and slices are.
#[repr(C)]
#[derive(Clone, Copy)]
struct Block {
    start: u64,
    row_pitch: u64,
    slice_pitch: u64,
}

/// `querk_extent` in the headers: the bytes in a row, the rows and the slices.
#[repr(C)]
struct Extent([u64; 3]);

/// Whose memory the program says that a pointer is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Host,
    Device,
    Unsaid,
}

/// The source's and the target's, for a `cudaMemcpyKind`.
fn sides(direction: c_int) -> Result<(Side, Side)> {
    Ok(match direction {
        0 => (Side::Host, Side::Host),
        1 => (Side::Host, Side::Device),
        2 => (Side::Device, Side::Host),
        3 => (Side::Device, Side::Device),
        4 => (Side::Unsaid, Side::Unsaid),
        _ => return Err(Status::INVALID_DIRECTION),
    })
}

/// One end of a copy, with its kind unless it is the program's own memory.
struct End(Place, Option<Kind>);

impl End {
    /// Whether the host could see the bytes change.
    fn is_the_hosts(&self) -> bool {
        !matches!(self.1, Some(Kind::Device | Kind::Variables))
    }
}

impl Context {
    /// # Safety
    ///
    /// If the block is in no allocation, it must be valid until the command has been waited for.
    unsafe fn end_at(&self, block: Block, side: Side, extent: [u64; 3]) -> Result<End> {
        let Block { start, row_pitch, slice_pitch } = block;
        require(extent[1] == 1 || extent[0] <= row_pitch, Status::INVALID_PITCH)?;
        let found = match side {
            // CUDA forgives a wrong direction. Here that is safe only if no number means two things.
            Side::Host if !self.shares_addresses => self.allocations.pinned(start),
            _ => self.allocations.any(start),
        };
        let offset = found.as_ref().map_or(0, |it| it.offset);
        let window = Window { offset, row_pitch, slice_pitch };
        let end = window.end(extent).ok_or(Status::INVALID_VALUE)?;
        match found {
            Some(found) if end <= found.buffer.size() => {
                Ok(End(Place::Buffer(found.buffer, window), Some(found.kind)))
            }
            None if side != Side::Device && start != 0 => {
                let pointer = ptr::with_exposed_provenance(start as usize);
                // SAFETY: as above.
                Ok(End(Place::Host(unsafe { HostMemory::new(pointer) }, window), None))
            }
            _ => Err(Status::INVALID_VALUE),
        }
    }

    /// Vulkan forbids a copy within one buffer whose ends overlap. CUDA leaves it undefined, but
    /// programs shift arrays in that way.
    fn copy_through_temporary(
        &self,
        stream: Stream,
        from: Place,
        extent: [u64; 3],
    ) -> Result<Place> {
        let between = Place::start_of(&self.device.buffer(extent.iter().product())?, extent);
        self.submit(stream, Command::Copy { from, to: between.clone(), extent }, ())?;
        Ok(between)
    }
}

fn may_overlap(from: &Place, to: &Place, extent: [u64; 3]) -> bool {
    let (Place::Buffer(source, read), Place::Buffer(target, written)) = (from, to) else {
        return false;
    };
    source.address() == target.address()
        && Some(read.offset) < written.end(extent)
        && Some(written.offset) < read.end(extent)
}

/// Even an asynchronous copy has finished with pageable memory when it returns, as in CUDA.
#[unsafe(no_mangle)]
unsafe extern "C" fn querk_copy(
    to: Block,
    from: Block,
    Extent(extent): Extent,
    direction: c_int,
    stream: Stream,
    is_async: c_int,
) -> c_int {
    status(|| {
        let (context, (source_side, target_side)) = (Context::get()?, sides(direction)?);
        if extent.contains(&0) {
            return Ok(());
        }
        // SAFETY: a copy with the program's own memory is waited for below.
        let ends = unsafe {
            [context.end_at(from, source_side, extent)?, context.end_at(to, target_side, extent)?]
        };
        let must_wait = ends.iter().any(|it| it.1.is_none() || is_async == 0 && it.is_the_hosts());
        let [End(mut from, _), End(to, _)] = ends;
        if may_overlap(&from, &to, extent) {
            from = context.copy_through_temporary(stream, from, extent)?;
        }
        let copy = context.submit(stream, Command::Copy { from, to, extent }, ())?;
        if must_wait { context.wait(Some(&copy)) } else { Ok(()) }
    })
}

/// The pattern is the lowest `pattern_bytes` of `value`.
#[unsafe(no_mangle)]
extern "C" fn querk_fill(
    to: Block,
    value: u32,
    pattern_bytes: u32,
    Extent(extent): Extent,
    stream: Stream,
    is_async: c_int,
) -> c_int {
    status(|| {
        let context = Context::get()?;
        if extent.contains(&0) {
            return Ok(());
        }
        // SAFETY: on the device's side, a block is always in an allocation.
        let end = unsafe { context.end_at(to, Side::Device, extent) }?;
        let must_wait = is_async == 0 && end.is_the_hosts();
        let pattern = value.to_le_bytes()[..pattern_bytes as usize].to_vec();
        let fill = context.submit(stream, Command::Fill { to: end.0, pattern, extent }, ())?;
        if must_wait { context.wait(Some(&fill)) } else { Ok(()) }
    })
}
