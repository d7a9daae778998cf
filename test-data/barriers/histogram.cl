// Histograms of bytes: with atomics, and with a column of counters for each work-item.
// launch: histogram_atomic global=64 local=32 words:64 fill:256,0 int:256
// launch: histogram_columns global=32 local=16 words:64 fill:32,0 int:8

kernel void histogram_atomic(global const uchar *bytes, global uint *bins, uint count) {
    local uint counts[256];
    for (uint b = get_local_id(0); b < 256; b += get_local_size(0)) counts[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        atomic_inc(&counts[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint b = get_local_id(0); b < 256; b += get_local_size(0))
        if (counts[b]) atomic_add(bins + b, counts[b]);
}

kernel void histogram_columns(global const uchar *bytes, global uint *bins, int each) {
    local ushort counts[16 * 16];
    int lid = get_local_id(0);
    for (int i = 0; i < 16; i++) counts[lid * 16 + i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < each; i++) counts[(bytes[get_global_id(0) * each + i] >> 4) * 16 + lid]++;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint total = 0;
    for (int i = 0; i < 16; i++) total += counts[lid * 16 + (i + lid) % 16];
    bins[get_global_id(0)] = total;
}
