// Keeps the values above a threshold, through a queue that is one struct in local memory.
// launch: compact global=64 local=32 floats:60 floats:64 fill:1,0 int:60 float:0.4

struct Queue {
    uint length, base;
    float items[32];
};

kernel void compact(global const float *in, global float *out, global uint *kept, uint count,
                    float threshold) {
    local struct Queue queue;
    uint lid = get_local_id(0), gid = get_global_id(0);
    if (lid == 0) queue.length = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (gid < count && in[gid] > threshold) queue.items[atomic_inc(&queue.length)] = in[gid];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid == 0) queue.base = atomic_add(kept, queue.length);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < queue.length) out[queue.base + lid] = queue.items[lid];
}
