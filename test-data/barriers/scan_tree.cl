// An exclusive scan, up a tree and down again, with padding against bank conflicts.
// launch: scan_tree global=64 local=32 below:128,100 fill:2,0 local:272 int:64

#define PAD(i) ((i) + ((i) >> 4))

kernel void scan_tree(global uint *data, global uint *totals, local uint *tree, uint n) {
    uint t = get_local_id(0), base = get_group_id(0) * n, gap = 1;
    tree[PAD(t)] = data[base + t];
    tree[PAD(t + n / 2)] = data[base + t + n / 2];
    for (uint active = n / 2; active > 0; active /= 2, gap *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint right = gap * (2 * t + 2) - 1;
        if (t < active) tree[PAD(right)] += tree[PAD(right - gap)];
    }
    if (t == 0) {
        totals[get_group_id(0)] = tree[PAD(n - 1)];
        tree[PAD(n - 1)] = 0;
    }
    for (uint active = 1; active < n; active *= 2) {
        gap /= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < active) {
            uint right = gap * (2 * t + 2) - 1;
            uint left = tree[PAD(right - gap)];
            tree[PAD(right - gap)] = tree[PAD(right)];
            tree[PAD(right)] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    data[base + t] = tree[PAD(t)];
    data[base + t + n / 2] = tree[PAD(t + n / 2)];
}
