// Each work-group's inclusive prefix sums, by doubling the distance, and its total.
// launch: scan global=65536 local=256 words:65536 words:65536 words:256

#define GROUP 256

kernel void scan(global const uint *in, global uint *out, global uint *totals) {
    local uint sums[GROUP];
    uint id = get_local_id(0);
    sums[id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        uint before = id >= distance ? sums[id - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sums[id];
    if (id == GROUP - 1)
        totals[get_group_id(0)] = sums[id];
}
