// A bitonic sort of key and value pairs, with one work-item for each.
// launch: sort_bitonic global=64 local=32 words:128 local:256

kernel void sort_bitonic(global uint2 *pairs, local uint2 *work) {
    uint i = get_local_id(0), n = get_local_size(0);
    work[i] = pairs[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 2; run <= n; run <<= 1) {
        for (uint hop = run >> 1; hop; hop >>= 1) {
            uint partner = i ^ hop;
            if (partner > i) {
                uint2 mine = work[i], theirs = work[partner];
                if ((mine.x > theirs.x) == ((i & run) == 0)) {
                    work[i] = theirs;
                    work[partner] = mine;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    pairs[get_global_id(0)] = work[i];
}
