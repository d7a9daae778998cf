use crate::support::{check_run, check_run_with};

#[test]
fn integer_coordinates_hit_texels_and_follow_the_addressing_mode() {
    check_run(
        "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
         __attribute__((noinline)) float at(read_only image2d_t image, sampler_t sampler, int x) {
             return read_imagef(image, sampler, (int2)(x, 1)).x;
         }
         kernel void k(global float *out, read_only image2d_t image, sampler_t border) {
             int x = get_global_id(0);
             out[x] = at(image, edge, x - 1) * 10 + at(image, border, x - 1);
         }",
        &[4],
        &["buffer:float:zeros=4", "image2d:2x2:r:float:1,2,3,4", "sampler:clamp"],
        "out: 30 33 44 40",
    );
}

#[test]
fn signed_texels_are_read_without_a_sampler_and_written() {
    check_run(
        "kernel void k(read_only image2d_t from, write_only image2d_t to) {
             int x = get_global_id(0);
             write_imagei(to, (int2)(get_image_width(to) - 1 - x, 0), read_imagei(from, (int2)(x, 0)) - 1);
         }",
        &[3],
        &["image2d:3x1:r:int:-1,0,5", "image2d:3x1:r:int"],
        "to: 4 -1 -2",
    );
}

#[test]
fn volumes_and_arrays_take_unnormalised_coordinates() {
    check_run(
        "kernel void k(global float *out, read_only image3d_t volume, read_only image2d_array_t layers,
                       read_only image2d_t flat, sampler_t given) {
             const sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
             out[0] = read_imagef(volume, given, (int4)(1, 0, 1, 0)).x;
             out[1] = read_imagef(volume, linear, (float4)(0.5f, 0.5f, 1.0f, 0)).x;
             out[2] = read_imagef(layers, given, (float4)(0.9f, 0, 1, 0)).x;
             out[3] = read_imagef(flat, given, (float2)(1.0f, 0)).x;
             out[4] = get_image_depth(volume) + get_image_array_size(layers);
         }",
        &[1],
        &[
            "buffer:float:zeros=5",
            "image3d:2x1x2:r:float:1,2,3,4",
            "image2d_array:2x1x2:r:float:5,6,7,8",
            "image2d:3x1:r:float:9,10,11",
            "sampler:clamp_to_edge",
        ],
        "out: 4 2 7 10 4",
    );
}

#[test]
fn the_host_passes_the_format_and_buffers_are_images_too() {
    check_run(
        "kernel void k(global int *out, read_only image1d_buffer_t from, write_only image1d_t to) {
             out[0] = get_image_channel_order(from) == CLK_RG;
             out[1] = get_image_channel_data_type(to) == CLK_UNSIGNED_INT16;
             out[2] = get_image_width(from);
             write_imageui(to, 1, read_imageui(from, 1).yyyy);
         }",
        &[1],
        &["buffer:int:zeros=3", "image1d_buffer:2:rg:uchar:1,2,3,4", "image1d:2:r:ushort"],
        "out: 1 1 2\nto: 0 4",
    );
}

#[test]
fn a_depth_is_one_channel_and_an_image_may_be_read_after_it_is_written() {
    check_run_with(
        &["-cl-std=CL2.0"],
        "kernel void k(read_only image2d_array_depth_t from, write_only image2d_depth_t to,
                       read_write image2d_t both) {
             const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
             write_imagef(to, (int2)(0), read_imagef(from, nearest, (int4)(1, 0, 1, 0)));
             write_imagef(to, (int2)(1, 0), read_imagef(from, (int4)(0)) + get_image_array_size(from));
             write_imagei(both, (int2)(0), read_imagei(both, (int2)(0)) + 1);
             atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
             write_imagei(both, (int2)(1, 0), read_imagei(both, (int2)(0)) * get_image_dim(both).x);
         }",
        &[1],
        &["image2d_array:2x1x2:r:float:1,2,3,4", "image2d:2x1:r:float", "image2d:2x1:r:int:5,0"],
        "to: 4 3\nboth: 6 12",
    );
}

#[test]
fn an_image_that_is_only_measured_may_have_any_channels() {
    check_run(
        "kernel void k(global int *out, read_only image2d_t image) { *out = get_image_width(image); }",
        &[1],
        &["buffer:int:0", "image2d:3x1:r:uchar:1,2,3"],
        "out: 3",
    );
}

#[test]
fn every_other_shape_is_read_and_written() {
    check_run(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
         kernel void k(read_only image1d_t line, read_only image1d_array_t lines,
                       write_only image1d_array_t rows, write_only image2d_array_t layers,
                       write_only image3d_t volume, write_only image1d_buffer_t words) {
             const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
             write_imageh(rows, (int2)(0, 1), read_imageh(line, nearest, 7));
             write_imagef(layers, (int4)(0, 0, 1, 0), read_imagef(lines, nearest, (float2)(0.5f, 0.6f)));
             write_imagef(volume, (int4)(0, 1, 0, 0), read_imagef(lines, (int2)(1, 0)));
             int4 size = get_image_dim(volume);
             write_imagei(words, 0, 100 * size.y + 10 * size.z + size.w + (int)get_image_array_size(rows));
             write_imagei(words, 1, get_image_height(layers) - get_image_width(words));
         }",
        &[1],
        &[
            "image1d:2:r:half:1,2.5",
            "image1d_array:2x2:r:float:3,4,5,6",
            "image1d_array:1x2:r:half",
            "image2d_array:1x1x2:r:float",
            "image3d:1x2x1:r:float",
            "image1d_buffer:2:r:int",
        ],
        "rows:\n  0\n  2.5\nlayers:\n  0\n  5\nvolume:\n  0\n  4\nwords: 212 -1",
    );
}
