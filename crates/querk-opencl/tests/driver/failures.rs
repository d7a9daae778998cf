//! Bad handles, and a device that runs out of memory.

use crate::support::*;

#[test]
fn a_handle_of_another_kind_or_context_is_an_error() {
    let (host, other) = (Host::new(), Host::new());
    let (buffer, foreign) =
        (host.buffer(&[0_u8]), make!(clCreateUserEvent(other.context)).unwrap());
    assert_eq!(call!(clRetainKernel(buffer)), CL_INVALID_KERNEL);
    assert_eq!(call!(clFinish(host.context)), CL_INVALID_COMMAND_QUEUE);
    let fill = |buffer, after: cl_event| {
        call!(clEnqueueFillBuffer(
            host.queue,
            buffer,
            [0_u8].as_ptr().cast(),
            1,
            0,
            1,
            1,
            &after,
            null_mut()
        ))
    };
    assert_eq!(fill(buffer, foreign), CL_INVALID_CONTEXT);
    assert_eq!(fill(buffer, std::ptr::without_provenance_mut(8)), CL_INVALID_EVENT_WAIT_LIST);
    assert_eq!(
        call!(clEnqueueMarkerWithWaitList(host.queue, 1, null(), null_mut())),
        CL_INVALID_EVENT_WAIT_LIST
    );
    assert_eq!(
        call!(clEnqueueMigrateMemObjects(other.queue, 1, &buffer, 0, 0, null(), null_mut())),
        CL_INVALID_CONTEXT
    );
}

#[test]
fn running_out_of_memory_fails_the_command_and_its_dependants_only() {
    in_own_process(&[("QUERK_MEMORY_LIMIT", "8")], || {
        let host = Host::new();
        let create = || make!(clCreateBuffer(host.context, 0, 3 << 20, null_mut()));
        let format =
            cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
        let image =
            make!(clCreateImage2D(host.context, 0, &format, 1024, 768, 0, null_mut())).unwrap();
        let hog = create().unwrap();
        assert_eq!(create(), Err(CL_MEM_OBJECT_ALLOCATION_FAILURE));

        // A fill goes through a buffer of the image's size, for which there is no room.
        let (origin, region, mut texel, mut filled) = ([0; 3], [1024, 768, 1], 0.0_f32, null_mut());
        let fill = |event| {
            ok!(clEnqueueFillImage(
                host.queue,
                image,
                [2.5_f32; 4].as_ptr().cast(),
                origin.as_ptr(),
                region.as_ptr(),
                0,
                null(),
                event
            ))
        };
        let mut read = || {
            call!(clEnqueueReadImage(
                host.queue,
                image,
                CL_TRUE,
                origin.as_ptr(),
                [1; 3].as_ptr(),
                0,
                0,
                (&raw mut texel).cast(),
                0,
                null(),
                null_mut()
            ))
        };
        fill(&raw mut filled);
        assert_eq!([read(), status_of(filled)], [CL_MEM_OBJECT_ALLOCATION_FAILURE; 2]);
        assert!(host.take_explanations().contains("out of memory"));
        ok!(clReleaseMemObject(hog));
        fill(null_mut());
        assert_eq!(read(), CL_SUCCESS);
        assert_eq!(texel, 2.5);

        // What the host has released counts as free, even while a command still has it.
        for _ in 0..50 {
            let buffer = create().unwrap();
            ok!(clEnqueueFillBuffer(
                host.queue,
                buffer,
                [0_u8].as_ptr().cast(),
                1,
                0,
                4,
                0,
                null(),
                null_mut()
            ));
            ok!(clReleaseMemObject(buffer));
        }
    });
}
