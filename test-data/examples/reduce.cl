// Sums each work-group's values. The group's size is a power of two.
kernel void reduce(global const float *values, global float *sums, local float *scratch) {
    size_t lane = get_local_id(0);
    scratch[lane] = values[get_global_id(0)];
    for (size_t span = get_local_size(0) / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < span) scratch[lane] += scratch[lane + span];
    }
    if (lane == 0) sums[get_group_id(0)] = scratch[0];
}
