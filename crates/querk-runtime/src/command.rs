//! What a queue can be asked to do.

use ash::vk;

use crate::interpreter::InterpretedLaunch;
use crate::launch::VulkanLaunch;
use crate::{Buffer, Grid, Image, Printed};

/// The extent of a copy or a fill counts bytes in a row, then rows, then slices.
pub enum Command {
    /// Does nothing, after what it waits for.
    Marker,
    Launch(Launch),
    /// The two places must not overlap.
    Copy {
        from: Place,
        to: Place,
        extent: [u64; 3],
    },
    /// Repeats the pattern, whose length must divide a row's.
    Fill {
        to: Place,
        pattern: Vec<u8>,
        extent: [u64; 3],
    },
    /// Runs on the host, between the device's earlier work and its later work. It must not wait for an
    /// event.
    Call(Box<dyn FnOnce() + Send>),
    /// Records Vulkan commands of the caller's own, after a barrier. What they name must outlive the
    /// command's event.
    Record(Recording),
}

type Recording = Box<dyn FnOnce(&ash::Device, vk::CommandBuffer) + Send>;

/// A kernel with its arguments, ready to run once on the device that made it.
pub struct Launch {
    pub(crate) grid: Grid,
    pub(crate) work: Work,
    pub(crate) printer: Printer,
}

pub(crate) enum Work {
    Vulkan(VulkanLaunch),
    Interpreted(InterpretedLaunch),
}

pub(crate) type Printer = Box<dyn FnOnce(Printed) + Send>;

impl Launch {
    pub(crate) fn new(grid: Grid, work: Work) -> Launch {
        Launch { grid, work, printer: Box::new(drop) }
    }

    /// Whether it may.
    pub fn prints(&self) -> bool {
        match &self.work {
            Work::Vulkan(launch) => launch.prints(),
            Work::Interpreted(_) => true,
        }
    }

    /// What the kernel prints goes to `printer`, before the launch's event finishes.
    pub fn print_with(&mut self, printer: impl FnOnce(Printed) + Send + 'static) {
        self.printer = Box::new(printer);
    }
}

/// One end of a copy.
#[derive(Clone)]
pub enum Place {
    Host(HostMemory, Window),
    Buffer(Buffer, Window),
    /// With the first texel's coordinates.
    Image(Image, [u32; 3]),
}

/// Where the rows of a block lie among other bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub offset: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Window {
    /// Rows with no gaps between them.
    pub fn packed(offset: u64, [bytes, rows, _]: [u64; 3]) -> Window {
        Window { offset, row_pitch: bytes, slice_pitch: bytes.saturating_mul(rows) }
    }

    /// The offset after the last byte. None if that overflows or the extent is empty.
    pub fn end(&self, [bytes, rows, slices]: [u64; 3]) -> Option<u64> {
        let last_slice = slices.checked_sub(1)?.checked_mul(self.slice_pitch)?;
        let last_row = rows.checked_sub(1)?.checked_mul(self.row_pitch)?;
        self.offset.checked_add(last_slice)?.checked_add(last_row)?.checked_add(bytes)
    }

    pub(crate) fn is_packed(&self, extent @ [_, rows, slices]: [u64; 3]) -> bool {
        let packed = Window::packed(self.offset, extent);
        (rows == 1 || self.row_pitch == packed.row_pitch)
            && (slices == 1 || self.slice_pitch == packed.slice_pitch)
    }

    /// The offset of each row, in order.
    pub fn rows(self, [_, rows, slices]: [u64; 3]) -> impl Iterator<Item = u64> {
        let slices = (0..slices).map(move |slice| self.offset + slice * self.slice_pitch);
        slices.flat_map(move |start| (0..rows).map(move |row| start + row * self.row_pitch))
    }
}

impl Place {
    /// The start of a buffer, for a block with no gaps.
    pub fn start_of(buffer: &Buffer, extent: [u64; 3]) -> Place {
        Place::Buffer(buffer.clone(), Window::packed(0, extent))
    }

    /// Whether a block of this extent lies within the buffer or the image.
    pub(crate) fn holds(&self, extent: [u64; 3]) -> bool {
        match self {
            Place::Host(_, window) => window.end(extent).is_some(),
            Place::Buffer(buffer, window) => {
                window.end(extent).is_some_and(|end| end <= buffer.size())
            }
            Place::Image(image, origin) => {
                let (shape, texel) = (image.shape(), image.shape().format.texel_bytes());
                let texels = [extent[0] / texel, extent[1], extent[2]];
                let fits = |axis: usize| {
                    texels[axis].saturating_add(origin[axis].into()) <= shape.size[axis].into()
                };
                extent[0].is_multiple_of(texel) && (0..3).all(fits)
            }
        }
    }
}

/// An address in the host's memory that a command may use.
#[derive(Clone, Copy)]
pub struct HostMemory(pub(crate) *mut u8);

// SAFETY: the promise of `HostMemory::new` holds for any thread.
unsafe impl Send for HostMemory {}

impl HostMemory {
    /// # Safety
    ///
    /// Until a command that has this is finished, the bytes that the command names must be valid, and
    /// nothing else may write them. Nor may anything read those that the command writes.
    pub unsafe fn new(start: *const u8) -> HostMemory {
        HostMemory(start.cast_mut())
    }
}
