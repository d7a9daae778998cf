// A sum whose tree is unrolled by a macro.
// launch: reduce_unrolled global=128 local=64 floats:256 floats:2

#define GROUP 64
#define STEP(width) \
    if (tid < (width)) partial[tid] += partial[tid + (width)]; \
    barrier(CLK_LOCAL_MEM_FENCE)

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void reduce_unrolled(global const float *in, global float *out) {
    local float partial[GROUP];
    const uint tid = get_local_id(0);
    const uint i = get_group_id(0) * GROUP * 2 + tid;
    partial[tid] = in[i] + in[i + GROUP];
    barrier(CLK_LOCAL_MEM_FENCE);
    STEP(32);
    STEP(16);
    STEP(8);
    STEP(4);
    STEP(2);
    if (tid == 0) out[get_group_id(0)] = partial[0] + partial[1];
}
