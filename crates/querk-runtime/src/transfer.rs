//! Copies and fills, between any two kinds of place.

use ash::vk::{self, ImageLayout};

use crate::executor::VulkanExecutor;
use crate::gpu::Residence;
use crate::image::{Texels, change_layout};
use crate::staging::PIECE_BYTES;
use crate::{Buffer, Error, Image, Place, Result, Window};

/// A pattern that the device cannot fill with is repeated this far, and then copied.
const PATTERN_BYTES: u64 = 1 << 20;

const READ: ImageLayout = ImageLayout::TRANSFER_SRC_OPTIMAL;
const WRITTEN: ImageLayout = ImageLayout::TRANSFER_DST_OPTIMAL;

impl VulkanExecutor {
    pub(crate) fn copy(&mut self, from: Place, to: Place, extent: [u64; 3]) -> Result<()> {
        if extent.contains(&0) {
            return Ok(());
        }
        if !from.holds(extent) || !to.holds(extent) {
            return Err(outside());
        }
        let (from, to) = (as_bytes(from), as_bytes(to));
        match (&from, &to) {
            (Place::Host(..), _) | (_, Place::Host(..)) => self.copy_with_host(from, to, extent),
            (Place::Buffer(source, at_source), Place::Buffer(target, at_target)) => {
                self.copy_runs(source, target, runs(*at_source, *at_target, extent))
            }
            (Place::Buffer(buffer, window), Place::Image(image, origin))
            | (Place::Image(image, origin), Place::Buffer(buffer, window))
                if window.is_packed(extent)
                    && (buffer.offset + window.offset).is_multiple_of(texel_alignment(image)) =>
            {
                let texels = TexelBlock::new(image, *origin, extent);
                self.copy_texels(buffer, window.offset, texels, matches!(to, Place::Image(..)))
            }
            (Place::Image(source, at_source), Place::Image(target, at_target))
                if !source.is(target)
                    && source.shape().kind == target.shape().kind
                    && source.shape().format == target.shape().format =>
            {
                self.copy_image(
                    TexelBlock::new(source, *at_source, extent),
                    TexelBlock::new(target, *at_target, extent),
                )
            }
            // Vulkan's rules for other pairs are narrow, but each side can be copied to a packed buffer.
            _ => {
                let between = self.temporary(extent, Residence::Device)?;
                self.copy(from, between.clone(), extent)?;
                self.copy(between, to, extent)
            }
        }
    }

    fn copy_with_host(&mut self, from: Place, to: Place, extent: [u64; 3]) -> Result<()> {
        if let (Some(source), Some(target)) = (on_host(&from), on_host(&to)) {
            self.finish()?;
            // SAFETY: the device is idle, and both places hold the extent.
            unsafe { copy_rows(source, target, extent) };
            return Ok(());
        }
        if extent.iter().product::<u64>() > PIECE_BYTES {
            return self.copy_in_pieces(&from, &to, extent);
        }
        let staging = self.temporary(extent, Residence::Host)?;
        let staged = on_host(&staging).expect("it is in the host's memory");
        if let Some(source) = on_host(&from) {
            // The host's bytes may be those of a mapped buffer, which an earlier kernel writes.
            if self.gpu.adapter.description.shares_memory {
                self.finish()?;
            }
            // SAFETY: no running command writes the host's bytes, and the buffer is new.
            unsafe { copy_rows(source, staged, extent) };
            self.copy(staging, to, extent)
        } else {
            self.copy(from, staging.clone(), extent)?;
            self.copy_with_host(staging, to, extent)
        }
    }

    pub(crate) fn fill(&mut self, to: Place, pattern: &[u8], extent: [u64; 3]) -> Result<()> {
        if extent.contains(&0) {
            return Ok(());
        }
        if !to.holds(extent) || !extent[0].is_multiple_of(pattern.len() as u64) {
            return Err(outside());
        }
        match as_bytes(to) {
            Place::Host(memory, window) => {
                self.finish()?;
                for row in window.rows(extent) {
                    // SAFETY: the command may write these bytes.
                    unsafe { repeat_into(memory.0.add(row as usize), extent[0], pattern) };
                }
                Ok(())
            }
            Place::Buffer(buffer, window) if window.is_packed(extent) => {
                self.fill_buffer(&buffer.slice(window.offset, extent.iter().product()), pattern)
            }
            to => {
                let filled = self.temporary(extent, Residence::Device)?;
                self.fill(filled.clone(), pattern, extent)?;
                self.copy(filled, to, extent)
            }
        }
    }

    fn fill_buffer(&mut self, buffer: &Buffer, pattern: &[u8]) -> Result<()> {
        let (size, period) = (buffer.size(), pattern.len());
        let word: [u8; 4] = std::array::from_fn(|at| pattern[at % period]);
        let is_word = (0..4 * period).all(|at| pattern[at % period] == word[at % 4]);
        if is_word && buffer.offset.is_multiple_of(4) && size.is_multiple_of(4) {
            let (device, commands) = self.commands(buffer.clone())?;
            let word = u32::from_ne_bytes(word);
            // SAFETY: the range is whole words within the buffer.
            unsafe { device.cmd_fill_buffer(commands, buffer.raw(), buffer.offset, size, word) };
            return Ok(());
        }
        let length = size.min(PATTERN_BYTES.next_multiple_of(period as u64));
        let repeated = Buffer::new(&self.gpu, length, Residence::Host)?;
        self.temporary_bytes += length;
        // SAFETY: the buffer is new, and has this length.
        unsafe { repeat_into(repeated.mapped(), length, pattern) };
        let pieces =
            (0..size).step_by(length as usize).map(|done| (0, done, length.min(size - done)));
        self.copy_runs(&repeated, buffer, pieces)
    }

    fn temporary(&mut self, extent: [u64; 3], residence: Residence) -> Result<Place> {
        let buffer = Buffer::new(&self.gpu, extent.iter().product(), residence)?;
        self.temporary_bytes += buffer.size();
        Ok(Place::start_of(&buffer, extent))
    }

    fn copy_runs(
        &mut self,
        from: &Buffer,
        to: &Buffer,
        runs: impl Iterator<Item = Run>,
    ) -> Result<()> {
        let region = |(source, target, size)| vk::BufferCopy {
            src_offset: from.offset + source,
            dst_offset: to.offset + target,
            size,
        };
        let regions: Vec<_> = runs.map(region).collect();
        let (device, commands) = self.commands((from.clone(), to.clone()))?;
        // SAFETY: the runs are within both buffers.
        unsafe { device.cmd_copy_buffer(commands, from.raw(), to.raw(), &regions) };
        Ok(())
    }

    fn copy_texels(
        &mut self,
        buffer: &Buffer,
        offset: u64,
        texels: TexelBlock,
        is_upload: bool,
    ) -> Result<()> {
        let regions = [vk::BufferImageCopy::default()
            .buffer_offset(buffer.offset + offset)
            .image_subresource(texels.layers)
            .image_offset(texels.offset)
            .image_extent(texels.extent)];
        let ((device, commands), image) =
            (self.commands((buffer.clone(), texels.owner))?, texels.raw);
        let layout = if is_upload { WRITTEN } else { READ };
        // SAFETY: the block is within both, and the buffer's offset is aligned.
        unsafe {
            change_layout(device, commands, image, ImageLayout::GENERAL, layout);
            if is_upload {
                device.cmd_copy_buffer_to_image(commands, buffer.raw(), image, layout, &regions);
            } else {
                device.cmd_copy_image_to_buffer(commands, image, layout, buffer.raw(), &regions);
            }
            change_layout(device, commands, image, layout, ImageLayout::GENERAL);
        }
        Ok(())
    }

    fn copy_image(&mut self, from: TexelBlock, to: TexelBlock) -> Result<()> {
        let region = vk::ImageCopy {
            src_subresource: from.layers,
            src_offset: from.offset,
            dst_subresource: to.layers,
            dst_offset: to.offset,
            extent: from.extent,
        };
        let (device, commands) = self.commands((from.owner, to.owner))?;
        // SAFETY: they are two images of one kind and one format, and the blocks are within them.
        unsafe {
            change_layout(device, commands, from.raw, ImageLayout::GENERAL, READ);
            change_layout(device, commands, to.raw, ImageLayout::GENERAL, WRITTEN);
            device.cmd_copy_image(commands, from.raw, READ, to.raw, WRITTEN, &[region]);
            change_layout(device, commands, from.raw, READ, ImageLayout::GENERAL);
            change_layout(device, commands, to.raw, WRITTEN, ImageLayout::GENERAL);
        }
        Ok(())
    }
}

pub(crate) fn outside() -> Error {
    Error::Usage("a copy or a fill does not fit its buffer or image".to_owned())
}

/// A part of a tiled image, in Vulkan's terms.
struct TexelBlock {
    owner: Image,
    raw: vk::Image,
    layers: vk::ImageSubresourceLayers,
    offset: vk::Offset3D,
    extent: vk::Extent3D,
}

impl TexelBlock {
    fn new(owner: &Image, origin: [u32; 3], [bytes, rows, slices]: [u64; 3]) -> TexelBlock {
        let Texels::Tiled { image, .. } = owner.texels() else {
            unreachable!("an image in a buffer is copied as bytes");
        };
        let shape = owner.shape();
        let texels = [bytes / shape.format.texel_bytes(), rows, slices].map(|count| count as u32);
        let (offset, first_layer) = shape.split_layers(origin, 0);
        let ([width, height, depth], layer_count) = shape.split_layers(texels, 1);
        let [x, y, z] = offset.map(|coordinate| coordinate as i32);
        TexelBlock {
            owner: owner.clone(),
            raw: image.raw,
            layers: vk::ImageSubresourceLayers::default()
                .aspect_mask(vk::ImageAspectFlags::COLOR)
                .base_array_layer(first_layer)
                .layer_count(layer_count),
            offset: vk::Offset3D { x, y, z },
            extent: vk::Extent3D { width, height, depth },
        }
    }
}

fn texel_alignment(image: &Image) -> u64 {
    image.shape().format.texel_bytes().max(4)
}

/// An image in a buffer becomes that buffer.
fn as_bytes(place: Place) -> Place {
    if let Place::Image(image, [x, ..]) = &place
        && let Texels::InBuffer { buffer, .. } = image.texels()
    {
        let offset = u64::from(*x) * image.shape().format.texel_bytes();
        return Place::Buffer(buffer.clone(), Window::packed(offset, image.shape().extent()));
    }
    place
}

/// Where the host finds the place, if it can.
pub(crate) fn on_host(place: &Place) -> Option<(*mut u8, Window)> {
    match place {
        Place::Host(memory, window) => Some((memory.0, *window)),
        Place::Buffer(buffer, window) => Some((buffer.host_pointer()?.as_ptr(), *window)),
        Place::Image(..) => None,
    }
}

/// Bytes that follow one another on both sides: the source's offset, the target's, and their number.
pub(crate) type Run = (u64, u64, u64);

pub(crate) fn runs(from: Window, to: Window, mut extent: [u64; 3]) -> impl Iterator<Item = Run> {
    if from.is_packed(extent) && to.is_packed(extent) {
        extent = [extent.iter().product(), 1, 1];
    }
    from.rows(extent).zip(to.rows(extent)).map(move |(source, target)| (source, target, extent[0]))
}

/// # Safety
///
/// Both windows must hold the extent, and nothing else may be using their bytes.
pub(crate) unsafe fn copy_rows(from: (*mut u8, Window), to: (*mut u8, Window), extent: [u64; 3]) {
    for (source, target, bytes) in runs(from.1, to.1, extent) {
        // SAFETY: as above. A host may read a buffer into the memory that it has mapped, so the two
        // can be the same.
        unsafe { to.0.add(target as usize).copy_from(from.0.add(source as usize), bytes as usize) }
    }
}

/// # Safety
///
/// `start` must have room for `bytes`, which the pattern's length divides.
pub(crate) unsafe fn repeat_into(start: *mut u8, bytes: u64, pattern: &[u8]) {
    for offset in (0..bytes as usize).step_by(pattern.len()) {
        // SAFETY: as above.
        unsafe { start.add(offset).copy_from_nonoverlapping(pattern.as_ptr(), pattern.len()) }
    }
}
