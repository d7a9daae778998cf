//! Images and samplers.

use std::ffi::c_void;

use crate::support::*;

const BYTES: cl_image_format =
    cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT8 };
const COLOURS: cl_image_format =
    cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };

/// `size` has the layers last.
fn description(image_type: cl_mem_object_type, [x, y, z]: [usize; 3]) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width: x,
        image_height: y,
        image_depth: z,
        image_array_size: if image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY { y } else { z },
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

fn image(
    host: &Host,
    format: cl_image_format,
    description: cl_image_desc,
    texels: &[u8],
) -> cl_mem {
    let pointer = texels.as_ptr().cast_mut().cast();
    make!(clCreateImage(host.context, CL_MEM_COPY_HOST_PTR, &format, &description, pointer))
        .unwrap()
}

fn texels(host: &Host, image: cl_mem, size: [usize; 3]) -> Vec<u8> {
    let texel = ask!(usize, clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE))[0];
    let mut bytes = vec![0; texel * size.iter().product::<usize>()];
    ok!(clEnqueueReadImage(
        host.queue,
        image,
        CL_TRUE,
        [0; 3].as_ptr(),
        size.as_ptr(),
        0,
        0,
        bytes.as_mut_ptr().cast(),
        0,
        null(),
        null_mut()
    ));
    bytes
}

#[test]
fn a_row_is_copied_between_any_two_kinds() {
    let kinds = [
        (CL_MEM_OBJECT_IMAGE1D, [5, 1, 1]),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, [5, 3, 1]),
        (CL_MEM_OBJECT_IMAGE2D, [5, 3, 1]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, [5, 3, 2]),
        (CL_MEM_OBJECT_IMAGE3D, [5, 3, 2]),
    ];
    let host = Host::new();
    for (from_type, from_size) in kinds {
        for (to_type, to_size) in kinds {
            let count = |size: [usize; 3]| size.iter().product::<usize>();
            let (source, mut expected) =
                ((1..=count(from_size) as u8).collect::<Vec<_>>(), vec![0; count(to_size)]);
            let from = image(&host, BYTES, description(from_type, from_size), &source);
            let to = image(&host, BYTES, description(to_type, to_size), &expected);
            let [from_at, to_at] = [from_size, to_size].map(|[_, y, z]| [2, y - 1, z - 1]);
            ok!(clEnqueueCopyImage(
                host.queue,
                from,
                to,
                from_at.as_ptr(),
                to_at.as_ptr(),
                [3, 1, 1].as_ptr(),
                0,
                null(),
                null_mut()
            ));
            expected[count(to_size) - 3..].copy_from_slice(&source[source.len() - 3..]);
            assert_eq!(texels(&host, to, to_size), expected, "{from_type:#x} to {to_type:#x}");
        }
    }
}

#[test]
fn an_image_larger_than_a_staging_buffer_arrives_whole() {
    let host = Host::new();
    let kinds = [
        (CL_MEM_OBJECT_IMAGE2D, [1001, 1300, 1]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, [801, 700, 2]),
        (CL_MEM_OBJECT_IMAGE3D, [101, 100, 130]),
    ];
    for (image_type, size @ [width, height, depth]) in kinds {
        let (row, pitch) = (4 * width, 4 * width + 8);
        let padded: Vec<u8> = (0..251).cycle().take(pitch * height * depth).collect();
        let pitched = cl_image_desc { image_row_pitch: pitch, ..description(image_type, size) };
        let picture = image(&host, COLOURS, pitched, &padded);
        let rows: Vec<&[u8]> = padded.chunks(pitch).map(|it| &it[..row]).collect();
        assert!(texels(&host, picture, size) == rows.concat(), "{image_type:#x}");
        ok!(clReleaseMemObject(picture));
    }
}

#[test]
fn pitches_fills_and_unaligned_buffers_reach_the_right_texels() {
    let (host, size) = (Host::new(), [2, 2, 1]);
    let padded: Vec<u8> = (0..24).collect();
    let pitched = cl_image_desc { image_row_pitch: 12, ..description(CL_MEM_OBJECT_IMAGE2D, size) };
    let picture = image(&host, COLOURS, pitched, &padded);
    let colour = [1.0_f32, 0.5, -3.0, 0.2];
    ok!(clEnqueueFillImage(
        host.queue,
        picture,
        colour.as_ptr().cast(),
        [1, 0, 0].as_ptr(),
        [1, 1, 1].as_ptr(),
        0,
        null(),
        null_mut()
    ));
    let expected = [0, 1, 2, 3, 255, 128, 0, 51, 12, 13, 14, 15, 16, 17, 18, 19];
    assert_eq!(texels(&host, picture, size), expected);
    let buffer = host.buffer(&[0_u8; 17]);
    ok!(clEnqueueCopyImageToBuffer(
        host.queue,
        picture,
        buffer,
        [0; 3].as_ptr(),
        size.as_ptr(),
        1,
        0,
        null(),
        null_mut()
    ));
    assert_eq!(host.read::<u8>(buffer)[1..], expected);
}

#[test]
fn what_is_written_through_a_map_reaches_the_image() {
    let (host, size) = (Host::new(), [3, 2, 2]);
    let volume = image(
        &host,
        BYTES,
        description(CL_MEM_OBJECT_IMAGE3D, size),
        &(0..12).collect::<Vec<u8>>(),
    );
    let (origin, region, mut pitches) = ([1, 0, 0], [2, 2, 2], [0; 2]);
    let [row, slice] = &mut pitches;
    let pointer = make!(clEnqueueMapImage(
        host.queue,
        volume,
        CL_TRUE,
        CL_MAP_WRITE,
        origin.as_ptr(),
        region.as_ptr(),
        row,
        slice,
        0,
        null(),
        null_mut()
    ));
    let again = make!(clEnqueueMapImage(
        host.queue,
        volume,
        CL_TRUE,
        CL_MAP_WRITE,
        [0; 3].as_ptr(),
        region.as_ptr(),
        &mut 0,
        &mut 0,
        0,
        null(),
        null_mut()
    ));
    assert_eq!(again, Err(CL_INVALID_OPERATION));
    // SAFETY: this is the last texel of the mapped box.
    unsafe { *pointer.unwrap().cast::<u8>().add(1 + pitches[0] + pitches[1]) += 100 };
    ok!(clEnqueueUnmapMemObject(host.queue, volume, pointer.unwrap(), 0, null(), null_mut()));
    assert_eq!(texels(&host, volume, size), [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 111]);
}

#[test]
fn kernels_sample_write_and_measure_images() {
    let host = Host::new();
    let source = "kernel void k(read_only image2d_t in, sampler_t sampler, write_only image2d_t out, read_only image1d_buffer_t row, read_only image2d_t measured) {
        float4 between = read_imagef(in, sampler, (float2)(1.0f, 0.5f));
        float4 outside = read_imagef(in, sampler, (float2)(-5.0f, 0.5f));
        write_imagef(out, (int2)(0), (float4)(between.x, outside.x, read_imageui(row, 2).x / 255.0f, get_image_width(measured) / 255.0f));
    }";
    let input = image(
        &host,
        COLOURS,
        description(CL_MEM_OBJECT_IMAGE2D, [2, 1, 1]),
        &[100, 0, 0, 0, 200, 0, 0, 0],
    );
    let output = image(&host, COLOURS, description(CL_MEM_OBJECT_IMAGE2D, [1; 3]), &[9; 4]);
    let measured = image(&host, BYTES, description(CL_MEM_OBJECT_IMAGE2D, [7, 1, 1]), &[0; 7]);
    let in_buffer = cl_image_desc {
        buffer: host.buffer(&[5_u8, 6, 42]),
        ..description(CL_MEM_OBJECT_IMAGE1D_BUFFER, [3, 1, 1])
    };
    let row = make!(clCreateImage(host.context, CL_MEM_READ_ONLY, &BYTES, &in_buffer, null_mut()))
        .unwrap();
    let sampler =
        make!(clCreateSampler(host.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR)).unwrap();
    host.launch(
        host.kernel(source, c""),
        1,
        &[input, sampler, output, row, measured].map(Arg::Handle),
    );
    assert_eq!(texels(&host, output, [1; 3]), [150, 0, 42, 7]);
}

#[test]
fn bad_formats_sizes_and_regions_are_errors() {
    let host = Host::new();
    let create = |order, size| {
        let format = cl_image_format { image_channel_order: order, ..COLOURS };
        make!(clCreateImage(
            host.context,
            0,
            &format,
            &description(CL_MEM_OBJECT_IMAGE2D, size),
            null_mut()
        ))
    };
    assert_eq!(create(CL_RGB, [1; 3]), Err(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
    assert_eq!(create(CL_sRGBx, [1; 3]), Err(CL_IMAGE_FORMAT_NOT_SUPPORTED));
    assert_eq!(create(CL_RGBA, [usize::MAX, 1, 1]), Err(CL_INVALID_IMAGE_SIZE));
    let (picture, mut bytes) = (create(CL_RGBA, [2, 2, 1]).unwrap(), [0_u8; 16]);
    let pointer: *mut c_void = bytes.as_mut_ptr().cast();
    for (origin, region) in [
        ([1, 0, 0], [2, 1, 1]),
        ([0, 0, 1], [1; 3]),
        ([usize::MAX, 0, 0], [2, 1, 1]),
        ([0; 3], [1, 0, 1]),
    ] {
        let code = call!(clEnqueueReadImage(
            host.queue,
            picture,
            CL_TRUE,
            origin.as_ptr(),
            region.as_ptr(),
            0,
            0,
            pointer,
            0,
            null(),
            null_mut()
        ));
        assert_eq!(code, CL_INVALID_VALUE);
    }
    assert_eq!(
        call!(clEnqueueReadBuffer(
            host.queue,
            picture,
            CL_TRUE,
            0,
            4,
            pointer,
            0,
            null(),
            null_mut()
        )),
        CL_INVALID_MEM_OBJECT
    );
}
