#ifndef RADIUS
#define RADIUS 1
#endif

constant sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// A Gaussian blur of one pixel for each work-item.
kernel void blur(read_only image2d_t from, write_only image2d_t to, float sigma) {
    int2 centre = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0.0f;
    float total = 0.0f;
    for (int y = -RADIUS; y <= RADIUS; y++) {
        for (int x = -RADIUS; x <= RADIUS; x++) {
            float weight = exp(-(x * x + y * y) / (2.0f * sigma * sigma));
            sum += weight * read_imagef(from, edge, centre + (int2)(x, y));
            total += weight;
        }
    }
    write_imagef(to, centre, sum / total);
}
