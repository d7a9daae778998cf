// An inclusive scan of a long row, chunk by chunk, between two swapped buffers.
// launch: scan_chunks global=16 local=16 floats:48 local:64 local:64 int:40

kernel void scan_chunks(global float *row, local float *from, local float *to, int length) {
    const int id = get_local_id(0), size = get_local_size(0);
    float carry = 0;
    for (int start = 0; start < length; start += size) {
        from[id] = start + id < length ? row[start + id] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int reach = 1; reach < size; reach <<= 1) {
            to[id] = id >= reach ? from[id] + from[id - reach] : from[id];
            barrier(CLK_LOCAL_MEM_FENCE);
            local float *other = from;
            from = to;
            to = other;
        }
        if (start + id < length) row[start + id] = carry + from[id];
        carry += from[size - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
