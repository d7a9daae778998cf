// A matrix product that loads the next tiles while it multiplies the current ones.
// launch: gemm_double_buffer global=8,8 local=4,4 floats:128 floats:128 floats:64 int:8 int:16

#define T 4

kernel void gemm_double_buffer(global const float *a, global const float *b, global float *c,
                               int n, int depth) {
    local float left[2][T * T], right[2][T * T];
    int x = get_local_id(0), y = get_local_id(1), gx = get_global_id(0), gy = get_global_id(1);
    left[0][y * T + x] = a[gy * depth + x];
    right[0][y * T + x] = b[y * n + gx];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int t = 0, tiles = depth / T; t < tiles; t++) {
        int now = t & 1;
        if (t + 1 < tiles) {
            left[now ^ 1][y * T + x] = a[gy * depth + (t + 1) * T + x];
            right[now ^ 1][y * T + x] = b[((t + 1) * T + y) * n + gx];
        }
#pragma unroll
        for (int k = 0; k < T; k++) sum += left[now][y * T + k] * right[now][k * T + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[gy * n + gx] = sum;
}
