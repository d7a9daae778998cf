// One group for each row. A helper reuses its scratch memory from call to call.
// launch: layer_norm global=64 local=32 floats:200 floats:200 local:128 int:100 float:0.001

static float group_sum(float value, local float *scratch) {
    int lid = get_local_id(0);
    scratch[lid] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int span = get_local_size(0) >> 1; span > 0; span >>= 1) {
        if (lid < span) scratch[lid] += scratch[lid + span];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float total = scratch[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return total;
}

kernel void layer_norm(global const float *x, global float *y, local float *scratch,
                       int columns, float epsilon) {
    x += get_group_id(0) * columns;
    y += get_group_id(0) * columns;
    int first = get_local_id(0), step = get_local_size(0);
    float sum = 0, squares = 0;
    for (int c = first; c < columns; c += step) sum += x[c];
    float mean = group_sum(sum, scratch) / columns;
    for (int c = first; c < columns; c += step) squares += (x[c] - mean) * (x[c] - mean);
    float scale = rsqrt(group_sum(squares, scratch) / columns + epsilon);
    for (int c = first; c < columns; c += step) y[c] = (x[c] - mean) * scale;
}
