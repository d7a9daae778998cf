//! Long copies between the host and memory that it cannot reach.
//!
//! They go in pieces through two small buffers, so the device copies one piece while the host copies
//! the next. Making a buffer for the whole would take longer than the copy.

use crate::executor::VulkanExecutor;
use crate::gpu::Residence;
use crate::scheduler::Executor;
use crate::transfer::{copy_rows, on_host};
use crate::{Buffer, Place, Result, Window};

/// No row of an image is longer.
pub(crate) const PIECE_BYTES: u64 = 2 << 20;

/// Bytes, rows and slices.
#[derive(Clone, Copy)]
struct Piece {
    start: [u64; 3],
    extent: [u64; 3],
}

impl VulkanExecutor {
    /// The host must reach exactly one of the places.
    pub(crate) fn copy_in_pieces(
        &mut self,
        from: &Place,
        to: &Place,
        extent: [u64; 3],
    ) -> Result<()> {
        // An earlier copy may still be using the buffers, or an earlier kernel the host's bytes.
        self.finish()?;
        let new = || Buffer::new(&self.gpu, PIECE_BYTES, Residence::Host);
        let buffers = match self.staging.clone() {
            Some(buffers) => buffers,
            None => self.staging.insert([new()?, new()?]).clone(),
        };
        let mut arriving: Option<(&Buffer, Piece)> = None;
        for (piece, buffer) in pieces(extent).zip(buffers.iter().cycle()) {
            let (source, staged) = (piece.within(from), Place::start_of(buffer, piece.extent));
            if let Some(bytes) = on_host(&source) {
                // SAFETY: the batch that last used this buffer has ended, and both hold the piece.
                unsafe { copy_rows(bytes, piece.packed_in(buffer), piece.extent) };
                self.copy(staged, piece.within(to), piece.extent)?;
                self.submit_and_await_earlier()?;
            } else {
                self.copy(source, staged, piece.extent)?;
                self.submit_and_await_earlier()?;
                if let Some((buffer, piece)) = arriving.replace((buffer, piece)) {
                    // SAFETY: its batch is an earlier one.
                    unsafe { piece.deliver(buffer, to) };
                }
            }
        }
        if let Some((buffer, piece)) = arriving {
            self.finish()?;
            // SAFETY: the device is idle.
            unsafe { piece.deliver(buffer, to) };
        }
        Ok(())
    }

    fn submit_and_await_earlier(&mut self) -> Result<()> {
        self.submit();
        self.retire_all_but(1);
        self.gpu.check_alive()
    }
}

/// Each is a part of one row, or whole rows of one slice, or whole slices.
fn pieces(extent: [u64; 3]) -> impl Iterator<Item = Piece> {
    let bytes = extent[0].min(PIECE_BYTES);
    let rows = extent[1].min(PIECE_BYTES / bytes);
    let size = [bytes, rows, extent[2].min(PIECE_BYTES / (bytes * rows))];
    let starts = move |axis: usize| (0..extent[axis]).step_by(size[axis] as usize);
    let corners =
        starts(2).flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
    corners.map(move |start| Piece {
        start,
        extent: std::array::from_fn(|axis| size[axis].min(extent[axis] - start[axis])),
    })
}

impl Piece {
    /// Where it begins, if the whole block begins at `place`.
    fn within(self, place: &Place) -> Place {
        let ([byte, row, slice], mut place) = (self.start, place.clone());
        match &mut place {
            Place::Host(_, window) | Place::Buffer(_, window) => {
                window.offset += byte + row * window.row_pitch + slice * window.slice_pitch;
            }
            Place::Image(_, [_, y, z]) => (*y, *z) = (*y + row as u32, *z + slice as u32),
        }
        place
    }

    fn packed_in(self, buffer: &Buffer) -> (*mut u8, Window) {
        (buffer.mapped(), Window::packed(0, self.extent))
    }

    /// # Safety
    ///
    /// The device must have finished writing the piece to `buffer`, and the command may write `to`.
    unsafe fn deliver(self, buffer: &Buffer, to: &Place) {
        let target = on_host(&self.within(to)).expect("the host reaches one of the places");
        // SAFETY: as above.
        unsafe { copy_rows(self.packed_in(buffer), target, self.extent) }
    }
}
