//! Buffers, against a model in the host's memory.

use std::ffi::c_void;
use std::slice;
use std::sync::mpsc;

use fastrand::Rng;

use crate::support::*;

const SIDE: usize = 16;
const SIZE: usize = SIDE * SIDE * SIDE;

/// The offset of each byte of a box in a cube of [`SIDE`].
fn offsets(origin: [usize; 3], [width, height, depth]: [usize; 3]) -> impl Iterator<Item = usize> {
    let start = origin[0] + SIDE * (origin[1] + SIDE * origin[2]);
    (0..depth).flat_map(move |z| {
        (0..height).flat_map(move |y| (0..width).map(move |x| start + x + SIDE * (y + SIDE * z)))
    })
}

/// Does one thing to the first buffer and to its model. The second is only a source.
fn random_step(
    host: &Host,
    rng: &mut Rng,
    [buffer, other]: [cl_mem; 2],
    model: &mut [u8],
    source: &[u8],
) {
    let (queue, start) = (host.queue, rng.usize(..SIZE));
    let (length, from) = (rng.usize(1..=SIZE - start), rng.usize(..=start));
    let region = [(); 3].map(|()| rng.usize(1..=SIDE));
    let [origin, source_origin] =
        [(); 2].map(|()| region.map(|length| rng.usize(..=SIDE - length)));
    let boxes = offsets(origin, region).zip(offsets(source_origin, region));
    let (at, from_at, extent) = (origin.as_ptr(), source_origin.as_ptr(), region.as_ptr());
    let (row, slice) = (SIDE, SIDE * SIDE);
    match rng.u8(..7) {
        0 => {
            ok!(clEnqueueWriteBuffer(
                queue,
                buffer,
                CL_FALSE,
                start,
                length,
                source[from..].as_ptr().cast(),
                0,
                null(),
                null_mut()
            ));
            model[start..][..length].copy_from_slice(&source[from..][..length]);
        }
        1 => {
            ok!(clEnqueueCopyBuffer(
                queue,
                other,
                buffer,
                from,
                start,
                length,
                0,
                null(),
                null_mut()
            ));
            model[start..][..length].copy_from_slice(&source[from..][..length]);
        }
        2 => {
            let pattern = &source[..1 << rng.u8(..8)];
            let [start, length] = [start, length].map(|bytes| bytes - bytes % pattern.len());
            ok!(clEnqueueFillBuffer(
                queue,
                buffer,
                pattern.as_ptr().cast(),
                pattern.len(),
                start,
                length,
                0,
                null(),
                null_mut()
            ));
            model[start..][..length]
                .chunks_mut(pattern.len())
                .for_each(|it| it.copy_from_slice(pattern));
        }
        3 => {
            ok!(clEnqueueWriteBufferRect(
                queue,
                buffer,
                CL_FALSE,
                at,
                from_at,
                extent,
                row,
                slice,
                row,
                slice,
                source.as_ptr().cast(),
                0,
                null(),
                null_mut()
            ));
            boxes.for_each(|(to, from)| model[to] = source[from]);
        }
        4 => {
            ok!(clEnqueueCopyBufferRect(
                queue,
                other,
                buffer,
                from_at,
                at,
                extent,
                row,
                slice,
                row,
                slice,
                0,
                null(),
                null_mut()
            ));
            boxes.for_each(|(to, from)| model[to] = source[from]);
        }
        5 => {
            let (mut seen, mut expected) = (vec![0_u8; SIZE], vec![0; SIZE]);
            ok!(clEnqueueReadBufferRect(
                queue,
                buffer,
                CL_TRUE,
                at,
                from_at,
                extent,
                row,
                slice,
                row,
                slice,
                seen.as_mut_ptr().cast(),
                0,
                null(),
                null_mut()
            ));
            boxes.for_each(|(from, to)| expected[to] = model[from]);
            assert_eq!(seen, expected);
        }
        _ => {
            let flags = CL_MAP_READ | CL_MAP_WRITE;
            let pointer = make!(clEnqueueMapBuffer(
                queue,
                buffer,
                CL_TRUE,
                flags,
                start,
                length,
                0,
                null(),
                null_mut()
            ))
            .unwrap();
            // SAFETY: this many bytes are mapped.
            let mapped = unsafe { slice::from_raw_parts_mut(pointer.cast::<u8>(), length) };
            assert_eq!(mapped, &model[start..][..length]);
            mapped.reverse();
            model[start..][..length].reverse();
            ok!(clEnqueueUnmapMemObject(queue, buffer, pointer, 0, null(), null_mut()));
        }
    }
}

#[test]
fn random_commands_agree_with_a_model() {
    let placements =
        [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR];
    for (seed, flags) in (0..).zip(placements) {
        let (host, mut rng) = (Host::new(), Rng::with_seed(seed));
        let [mut whole, source] =
            [SIZE + 1024, SIZE].map(|size| (0..size).map(|_| rng.u8(..)).collect::<Vec<u8>>());
        let mut model = whole.clone();
        let parent =
            make!(clCreateBuffer(host.context, flags, whole.len(), whole.as_mut_ptr().cast()))
                .unwrap();
        let region = cl_buffer_region { origin: 512, size: SIZE };
        let part = make!(clCreateSubBuffer(
            parent,
            0,
            CL_BUFFER_CREATE_TYPE_REGION,
            (&raw const region).cast()
        ))
        .unwrap();
        let buffers = [part, host.buffer(&source)];
        for _ in 0..150 {
            random_step(&host, &mut rng, buffers, &mut model[512..][..SIZE], &source);
        }
        assert_eq!(host.read::<u8>(parent), model);
    }
}

#[test]
fn a_small_buffer_starts_as_zeros_even_in_memory_that_was_used() {
    let host = Host::new();
    let used = host.buffer(&[7_u8; 999]);
    assert_eq!(host.read::<u8>(used), [7; 999]);
    ok!(clReleaseMemObject(used));
    assert_eq!(
        host.read::<u8>(make!(clCreateBuffer(host.context, 0, 999, null_mut())).unwrap()),
        [0; 999]
    );
}

#[test]
fn a_map_brings_the_hosts_own_memory_up_to_date() {
    let (host, mut own) = (Host::new(), [1_u32, 2, 3]);
    let buffer =
        make!(clCreateBuffer(host.context, CL_MEM_USE_HOST_PTR, 12, own.as_mut_ptr().cast()))
            .unwrap();
    let kernel = host.kernel("kernel void k(global int *p) { p[get_global_id(0)] *= 10; }", c"");
    host.launch(kernel, 3, &[Arg::Handle(buffer)]);
    let pointer = make!(clEnqueueMapBuffer(
        host.queue,
        buffer,
        CL_TRUE,
        CL_MAP_READ,
        4,
        8,
        0,
        null(),
        null_mut()
    ))
    .unwrap();
    assert_eq!((pointer.cast_const(), &own[1..]), (own[1..].as_ptr().cast(), &[20, 30][..]));
    assert_eq!(ask!(u32, clGetMemObjectInfo(buffer, CL_MEM_MAP_COUNT)), [1]);
    let unmap =
        || call!(clEnqueueUnmapMemObject(host.queue, buffer, pointer, 0, null(), null_mut()));
    assert_eq!([unmap(), unmap()], [CL_SUCCESS, CL_INVALID_VALUE]);
}

#[test]
fn a_copy_longer_than_one_staging_buffer_arrives_whole() {
    let (host, length) = (Host::new(), (7 << 20) + 3);
    let buffer = make!(clCreateBuffer(host.context, 0, length, null_mut())).unwrap();
    let mut contents = (0..251).collect::<Vec<u8>>().repeat(length / 251 + 1);
    contents.truncate(length);
    ok!(clEnqueueWriteBuffer(
        host.queue,
        buffer,
        CL_FALSE,
        0,
        length,
        contents.as_ptr().cast(),
        0,
        null(),
        null_mut()
    ));
    assert!(host.read::<u8>(buffer) == contents);
    ok!(clReleaseMemObject(buffer));
}

#[test]
fn bad_sizes_flags_and_overlaps_are_errors() {
    let host = Host::new();
    let create = |flags, size| make!(clCreateBuffer(host.context, flags, size, null_mut()));
    assert_eq!(create(0, 0), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(create(0, usize::MAX), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4), Err(CL_INVALID_VALUE));
    assert_eq!(create(CL_MEM_USE_HOST_PTR, 4), Err(CL_INVALID_HOST_PTR));

    let buffer = create(CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, 1024).unwrap();
    let part = |flags, origin, size| {
        let region = cl_buffer_region { origin, size };
        make!(clCreateSubBuffer(
            buffer,
            flags,
            CL_BUFFER_CREATE_TYPE_REGION,
            (&raw const region).cast()
        ))
    };
    assert_eq!(part(0, 4, 4), Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    assert_eq!(part(0, 512, usize::MAX), Err(CL_INVALID_VALUE));
    assert_eq!(part(CL_MEM_READ_WRITE, 0, 4), Err(CL_INVALID_VALUE));
    let half = part(0, 512, 512).unwrap();
    let copy = |from, to, size| {
        call!(clEnqueueCopyBuffer(host.queue, buffer, half, from, to, size, 0, null(), null_mut()))
    };
    assert_eq!(
        [copy(0, 0, 512), copy(1, 0, 512), copy(0, 1, 512)],
        [CL_SUCCESS, CL_MEM_COPY_OVERLAP, CL_INVALID_VALUE]
    );
    let mut byte = 0_u8;
    let read = call!(clEnqueueReadBuffer(
        host.queue,
        half,
        CL_TRUE,
        0,
        1,
        (&raw mut byte).cast(),
        0,
        null(),
        null_mut()
    ));
    assert_eq!(read, CL_INVALID_OPERATION);
}

#[test]
fn destructors_run_last_first_once_no_command_needs_the_buffer() {
    unsafe extern "C" fn note<const NUMBER: u8>(_: cl_mem, sender: *mut c_void) {
        // SAFETY: the test leaks the sender.
        _ = unsafe { &*sender.cast::<mpsc::Sender<u8>>() }.send(NUMBER);
    }
    let (sender, calls) = mpsc::channel::<u8>();
    let sender = Box::into_raw(Box::new(sender)).cast();
    let host = Host::new();
    let (buffer, gate) = (host.buffer(&[0_u32]), make!(clCreateUserEvent(host.context)).unwrap());
    ok!(clSetMemObjectDestructorCallback(buffer, Some(note::<1>), sender));
    ok!(clSetMemObjectDestructorCallback(buffer, Some(note::<2>), sender));
    ok!(clEnqueueFillBuffer(
        host.queue,
        buffer,
        [7_u8].as_ptr().cast(),
        1,
        0,
        4,
        1,
        &gate,
        null_mut()
    ));
    ok!(clReleaseMemObject(buffer));
    assert!(calls.try_recv().is_err());
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!([(); 2].map(|()| calls.recv_timeout(PATIENCE)), [Ok(2), Ok(1)]);
}
