// Sorts each group's keys one bit at a time, by a scan and a scatter.
// launch: sort_radix global=64 local=32 below:64,16 int:4

#define N 32

static uint count_before(uint flag, local uint *sums, uint *total) {
    uint id = get_local_id(0);
    sums[id] = flag;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint d = 1; d < N; d <<= 1) {
        uint add = id >= d ? sums[id - d] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += add;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    *total = sums[N - 1];
    return sums[id] - flag;
}

kernel void sort_radix(global uint *keys, int bits) {
    local uint sums[N], moved[N];
    uint id = get_local_id(0), key = keys[get_global_id(0)];
    for (int bit = 0; bit < bits; bit++) {
        uint is_zero = ~key >> bit & 1, zeros;
        uint before = count_before(is_zero, sums, &zeros);
        moved[is_zero ? before : zeros + id - before] = key;
        barrier(CLK_LOCAL_MEM_FENCE);
        key = moved[id];
    }
    keys[get_global_id(0)] = key;
}
