//! Copies and fills on the interpreter, which also note what has been written.

use querk_interp::AllocationId;

use super::{Machine, foreign};
use crate::image::Texels;
use crate::transfer::{outside, repeat_into, runs};
use crate::{Place, Result, Window};

/// A place as rows of bytes.
struct Rows {
    start: *mut u8,
    /// None for the host's own memory.
    buffer: Option<AllocationId>,
    window: Window,
}

impl Rows {
    fn of(place: &Place, extent: [u64; 3]) -> Result<Rows> {
        let (buffer, window) = match place {
            _ if !place.holds(extent) => return Err(outside()),
            &Place::Host(memory, window) => {
                return Ok(Rows { start: memory.0, buffer: None, window });
            }
            Place::Buffer(buffer, window) => (buffer, *window),
            Place::Image(image, origin) => {
                let Texels::Hosted(buffer) = image.texels() else { return Err(foreign()) };
                let (shape, [x, y, z]) = (image.shape(), origin.map(u64::from));
                let whole = Window::packed(0, shape.extent());
                let offset =
                    x * shape.format.texel_bytes() + y * whole.row_pitch + z * whole.slice_pitch;
                (buffer, Window { offset, ..whole })
            }
        };
        let bytes = buffer.hosted_bytes().ok_or_else(foreign)?;
        let window = Window { offset: buffer.offset + window.offset, ..window };
        Ok(Rows { start: bytes.start.as_ptr(), buffer: Some(bytes.id), window })
    }

    fn at(&self, offset: u64) -> Option<(AllocationId, usize)> {
        self.buffer.map(|id| (id, offset as usize))
    }
}

impl Machine {
    pub(crate) fn copy(&self, from: &Place, to: &Place, extent: [u64; 3]) -> Result<()> {
        if extent.contains(&0) {
            return Ok(());
        }
        let (from, to) = (Rows::of(from, extent)?, Rows::of(to, extent)?);
        let mut memory = self.memory.lock();
        for (source, target, bytes) in runs(from.window, to.window, extent) {
            let (first, len) = (from.start.wrapping_add(source as usize), bytes as usize);
            // SAFETY: both places hold the extent, and the lock keeps launches off them.
            unsafe { to.start.add(target as usize).copy_from(first, len) };
            if let Some(written) = to.at(target) {
                memory.note_write(written, len, from.at(source));
            }
        }
        Ok(())
    }

    pub(super) fn fill(&self, to: &Place, pattern: &[u8], extent: [u64; 3]) -> Result<()> {
        if extent.contains(&0) {
            return Ok(());
        } else if !extent[0].is_multiple_of(pattern.len() as u64) {
            return Err(outside());
        }
        let (to, mut memory) = (Rows::of(to, extent)?, self.memory.lock());
        for row in to.window.rows(extent) {
            // SAFETY: as for a copy.
            unsafe { repeat_into(to.start.add(row as usize), extent[0], pattern) };
            if let Some(written) = to.at(row) {
                memory.note_write(written, extent[0] as usize, None);
            }
        }
        Ok(())
    }
}
