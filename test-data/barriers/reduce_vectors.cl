// A bounding box, by interleaved pairs in `local` arguments.
// launch: bounding_box global=64 local=32 floats:400 floats:16 local:512 local:512 int:100

kernel void bounding_box(global const float4 *points, global float4 *boxes,
                         local float4 *low, local float4 *high, uint count) {
    size_t lid = get_local_id(0), size = get_local_size(0);
    float4 least = INFINITY, most = -INFINITY;
    for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) {
        least = fmin(least, points[i]);
        most = fmax(most, points[i]);
    }
    low[lid] = least;
    high[lid] = most;
    for (size_t step = 1; step < size; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid % (2 * step) == 0 && lid + step < size) {
            low[lid] = fmin(low[lid], low[lid + step]);
            high[lid] = fmax(high[lid], high[lid + step]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < 2) boxes[2 * get_group_id(0) + lid] = lid ? high[0] : low[0];
}
