// Solves a tridiagonal system for each group by parallel cyclic reduction, in one scratch array.
// launch: tridiagonal global=32 local=16 floats:128 floats:32 local:256

kernel void tridiagonal(global const float4 *equations, global float *x, local float *scratch) {
    int i = get_local_id(0), n = get_local_size(0);
    vstore4(equations[get_global_id(0)], i, scratch);
    for (int reach = 1; reach < n; reach += reach) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float4 none = (float4)(0, 1, 0, 0), own = vload4(i, scratch);
        float4 above = i >= reach ? vload4(i - reach, scratch) : none;
        float4 below = i + reach < n ? vload4(i + reach, scratch) : none;
        float p = -own.x / above.y, q = -own.z / below.y;
        barrier(CLK_LOCAL_MEM_FENCE);
        vstore4((float4)(p * above.x, own.y + p * above.z + q * below.x, q * below.z,
                         own.w + p * above.w + q * below.w),
                i, scratch);
    }
    x[get_global_id(0)] = scratch[4 * i + 3] / scratch[4 * i + 1];
}
