//! Commands on one thread's buffers. Some go beyond their buffer, and must then change nothing.

use std::ops::Range;
use std::slice;
use std::sync::atomic::Ordering;

use super::Caller;
use crate::support::*;

const MOST_BYTES: usize = 3000;

/// A buffer or a sub-buffer.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub(super) handle: cl_mem,
    /// The position of the whole buffer's model.
    model: usize,
    start: usize,
    pub(super) size: usize,
    is_whole: bool,
}

#[derive(Default)]
pub(super) struct Buffers {
    views: Vec<View>,
    /// What each whole buffer will hold once the commands so far have run.
    models: Vec<Vec<u8>>,
    /// The host's memory that the driver may be reading.
    lent: Vec<Vec<u8>>,
    /// The target of each read, and what must arrive there.
    reads: Vec<[Vec<u8>; 2]>,
}

impl Buffers {
    pub(super) fn is_empty(&self) -> bool {
        self.views.is_empty()
    }

    /// None if they are not all within the view.
    fn bytes(&mut self, view: View, offset: usize, size: usize) -> Option<&mut [u8]> {
        self.models[view.model][view.start..][..view.size].get_mut(offset..)?.get_mut(..size)
    }
}

fn code_if(is_within: bool) -> cl_int {
    if is_within { CL_SUCCESS } else { CL_INVALID_VALUE }
}

fn overlap(first: &Range<usize>, second: &Range<usize>) -> bool {
    first.start < second.end && second.start < first.end
}

impl Caller<'_> {
    pub(super) fn view(&mut self) -> View {
        *self.rng.choice(&self.buffers.views).unwrap()
    }

    /// A view, an offset and a size. Now and then those go beyond it, even so far that their sum wraps.
    fn part(&mut self) -> (View, usize, usize) {
        let view = self.view();
        let offset = self.rng.usize(..view.size);
        let size = self.rng.usize(1..=view.size - offset);
        match self.rng.u32(..16) {
            0 => (view, view.size - size + 1, size),
            1 => (view, usize::MAX - size / 2, size),
            _ => (view, offset, size),
        }
    }

    fn noise(&mut self, size: usize) -> Vec<u8> {
        (0..size).map(|_| self.rng.u8(..)).collect()
    }

    pub(super) fn create_buffer(&mut self) {
        let size = self.rng.usize(1..=MOST_BYTES);
        let flags = [
            CL_MEM_COPY_HOST_PTR,
            CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
            CL_MEM_USE_HOST_PTR,
        ];
        let (flags, mut bytes) = (self.rng.choice(flags).unwrap(), self.noise(size));
        let (context, model) = (self.common.host.context, self.buffers.models.len());
        self.buffers.models.push(bytes.clone());
        let handle =
            make!(clCreateBuffer(context, flags, size, bytes.as_mut_ptr().cast())).unwrap();
        self.buffers.views.push(View { handle, model, start: 0, size, is_whole: true });
        self.buffers.lent.extend((flags == CL_MEM_USE_HOST_PTR).then_some(bytes));
    }

    pub(super) fn create_sub_buffer(&mut self) {
        let alignment =
            ask!(u32, clGetDeviceInfo(device(), CL_DEVICE_MEM_BASE_ADDR_ALIGN))[0] as usize / 8;
        let (parent, offset, size) = self.part();
        let region = cl_buffer_region { origin: offset - offset % alignment, size };
        let (kind, start) = (CL_BUFFER_CREATE_TYPE_REGION, region.origin);
        let made = make!(clCreateSubBuffer(parent.handle, 0, kind, (&raw const region).cast()));
        match self.buffers.bytes(parent, start, size) {
            None if !parent.is_whole => assert!(made.is_err()),
            None => assert_eq!(made, Err(CL_INVALID_VALUE)),
            Some(_) if !parent.is_whole => assert_eq!(made, Err(CL_INVALID_MEM_OBJECT)),
            Some(_) => {
                let handle = made.unwrap();
                self.buffers.views.push(View { handle, start, size, is_whole: false, ..parent });
            }
        }
    }

    /// Commands on it may be waiting, and its sub-buffers live on.
    pub(super) fn release_buffer(&mut self) {
        let position = self.rng.usize(..self.buffers.views.len());
        ok!(clReleaseMemObject(self.buffers.views.swap_remove(position).handle));
    }

    pub(super) fn write(&mut self) {
        let ((view, offset, size), blocks) = (self.part(), self.rng.u32(..4) == 0);
        let bytes = self.noise(size);
        let code = self.order.enqueue(blocks, |it| {
            let from = bytes.as_ptr().cast();
            call!(clEnqueueWriteBuffer(
                it.queue,
                view.handle,
                blocks.into(),
                offset,
                size,
                from,
                it.count,
                it.after,
                it.event
            ))
        });
        let model = self.buffers.bytes(view, offset, size).map(|it| it.copy_from_slice(&bytes));
        assert_eq!(code, code_if(model.is_some()));
        self.buffers.lent.extend((!blocks).then_some(bytes));
    }

    pub(super) fn read(&mut self) {
        let (part, blocks) = (self.part(), self.rng.u32(..4) == 0);
        self.read_part(part, blocks);
    }

    fn read_part(&mut self, (view, offset, size): (View, usize, usize), blocks: bool) {
        let mut bytes = vec![0; size];
        let code = self.order.enqueue(blocks, |it| {
            let to = bytes.as_mut_ptr().cast();
            call!(clEnqueueReadBuffer(
                it.queue,
                view.handle,
                blocks.into(),
                offset,
                size,
                to,
                it.count,
                it.after,
                it.event
            ))
        });
        let expected = self.buffers.bytes(view, offset, size).map(|it| it.to_vec());
        assert_eq!(code, code_if(expected.is_some()));
        self.buffers.reads.push([bytes, expected.unwrap_or_else(|| vec![0; size])]);
        if blocks && code == CL_SUCCESS {
            self.check_reads();
        }
    }

    /// All commands so far must have finished.
    fn check_reads(&mut self) {
        self.buffers.reads.drain(..).for_each(|[read, expected]| assert_eq!(read, expected));
    }

    pub(super) fn copy(&mut self) {
        let ((from, source, source_size), (to, target, target_size)) = (self.part(), self.part());
        let size = source_size.min(target_size);
        let code = self.order.enqueue(false, |it| {
            call!(clEnqueueCopyBuffer(
                it.queue,
                from.handle,
                to.handle,
                source,
                target,
                size,
                it.count,
                it.after,
                it.event
            ))
        });
        let bytes = self.buffers.bytes(from, source, size).map(|it| it.to_vec());
        let (Some(bytes), Some(model)) = (bytes, self.buffers.bytes(to, target, size)) else {
            return assert_eq!(code, CL_INVALID_VALUE);
        };
        let [read, written] = [from.start + source, to.start + target].map(|it| it..it + size);
        if from.model == to.model && overlap(&read, &written) {
            return assert_eq!(code, CL_MEM_COPY_OVERLAP);
        }
        assert_eq!(code, CL_SUCCESS);
        model.copy_from_slice(&bytes);
    }

    pub(super) fn fill(&mut self) {
        let ((view, offset, size), length) = (self.part(), 1 << self.rng.u32(..8));
        let (offset, size) = (offset - offset % length, size.next_multiple_of(length));
        let pattern = self.noise(length);
        let code = self.order.enqueue(false, |it| {
            let pattern = pattern.as_ptr().cast();
            call!(clEnqueueFillBuffer(
                it.queue,
                view.handle,
                pattern,
                length,
                offset,
                size,
                it.count,
                it.after,
                it.event
            ))
        });
        let model = self.buffers.bytes(view, offset, size);
        assert_eq!(code, code_if(model.is_some()));
        model
            .into_iter()
            .flat_map(|it| it.chunks_mut(length))
            .for_each(|it| it.copy_from_slice(&pattern));
    }

    pub(super) fn map(&mut self) {
        let ((view, offset, size), mut pointer) = (self.part(), null_mut());
        let flags =
            [CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION];
        let (flags, blocks, new) =
            (self.rng.choice(flags).unwrap(), self.rng.bool(), self.noise(size));
        let code = self.order.enqueue(blocks, |it| {
            let made = make!(clEnqueueMapBuffer(
                it.queue,
                view.handle,
                blocks.into(),
                flags,
                offset,
                size,
                it.count,
                it.after,
                it.event
            ));
            made.map(|mapped| pointer = mapped).err().unwrap_or(CL_SUCCESS)
        });
        let Some(model) = self.buffers.bytes(view, offset, size) else {
            return assert_eq!(code, CL_INVALID_VALUE);
        };
        assert_eq!(code, CL_SUCCESS);
        self.order.wait();
        // SAFETY: these bytes are mapped, and no command is using them.
        let mapped = unsafe { slice::from_raw_parts_mut(pointer.cast::<u8>(), size) };
        if flags != CL_MAP_WRITE_INVALIDATE_REGION {
            assert_eq!(mapped, model);
        }
        if flags != CL_MAP_READ {
            [mapped, model].into_iter().for_each(|it| it.copy_from_slice(&new));
        }
        let code = self.order.enqueue(false, |it| {
            call!(clEnqueueUnmapMemObject(
                it.queue,
                view.handle,
                pointer,
                it.count,
                it.after,
                it.event
            ))
        });
        assert_eq!(code, CL_SUCCESS);
    }

    /// The kernel's source is null, its target, or a view of another buffer.
    pub(super) fn launch(&mut self) {
        let (to, from, step) = (self.view(), self.view(), self.rng.u8(..));
        let from = Some(from).filter(|it| it.model != to.model || it.handle == to.handle);
        let most = from.map_or(to.size, |it| it.size.min(to.size));
        let offset = if self.rng.bool() { 0 } else { self.rng.usize(..most) };
        let size = self.rng.usize(1..=most - offset);
        let source = from.map_or(null_mut(), |it| it.handle);
        set_args(self.mix, &[Arg::Handle(to.handle), Arg::Handle(source), Arg::Value(&[step])]);
        // Each size of a group would be compiled for, so few are used.
        let (mix, group) = (self.mix, 1 << size.trailing_zeros().min(self.rng.u32(..3)));
        let code = self.order.enqueue(false, |it| {
            call!(clEnqueueNDRangeKernel(
                it.queue, mix, 1, &offset, &size, &group, it.count, it.after, it.event
            ))
        });
        assert_eq!(code, CL_SUCCESS);
        let added =
            from.map_or(vec![7; size], |it| self.buffers.bytes(it, offset, size).unwrap().to_vec());
        for (byte, added) in self.buffers.bytes(to, offset, size).unwrap().iter_mut().zip(added) {
            *byte = byte.wrapping_mul(3).wrapping_add(added).wrapping_add(step);
        }
    }

    pub(super) fn count(&mut self) {
        let count = kernel_of(self.common.program, "count");
        self.common.host.launch(count, 1, &[Arg::Handle(self.common.total)]);
        self.common.launches.fetch_add(1, Ordering::Relaxed);
        ok!(clReleaseKernel(count));
    }

    pub(super) fn check_and_release_buffers(&mut self) {
        while let Some(view) = self.buffers.views.pop() {
            self.read_part((view, 0, view.size), false);
            ok!(clReleaseMemObject(view.handle));
        }
        self.order.wait();
        self.check_reads();
    }
}
