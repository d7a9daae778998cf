// Sparse matrix times vector: a few lanes for each row, and a stream of products for each group.
// launch: spmv_lanes global=64 local=32 ramp:9,11 below:88,16 floats:88 floats:16 floats:8 int:7
// launch: spmv_stream global=32 local=16 ramp:33,3 below:96,16 floats:96 floats:16 floats:32 local:192

#define LANES 8

kernel void spmv_lanes(global const int *starts, global const int *columns,
                       global const float *values, global const float *x, global float *y,
                       int rows) {
    volatile local float sums[32];
    int t = get_local_id(0), lane = t & (LANES - 1), row = get_global_id(0) / LANES;
    sums[t] = 0;
    if (row < rows)
        for (int j = starts[row] + lane; j < starts[row + 1]; j += LANES)
            sums[t] += values[j] * x[columns[j]];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < 4) sums[t] += sums[t + 4];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < 2) sums[t] += sums[t + 2];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0 && row < rows) y[row] = sums[t] + sums[t + 1];
}

kernel void spmv_stream(global const int *starts, global const int *columns,
                        global const float *values, global const float *x, global float *y,
                        local float *products) {
    int size = get_local_size(0), row = get_global_id(0), top = get_group_id(0) * size;
    int first = starts[top], end = starts[top + size];
    for (int j = first + get_local_id(0); j < end; j += size)
        products[j - first] = values[j] * x[columns[j]];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int j = starts[row]; j < starts[row + 1]; j++) sum += products[j - first];
    y[row] = sum;
}
