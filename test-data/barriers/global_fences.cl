// Groups that work in their own parts of global memory.
// launch: substitute global=32 local=16 floats:512 floats:32 int:16
// launch: list_rank global=32 local=32 below:32,32 fill:32,1 int:5

kernel void substitute(global const float *lower, global float *b, int n) {
    int row = get_local_id(0);
    lower += get_group_id(0) * n * n;
    b += get_group_id(0) * n;
    for (int k = 0; k < n; k++) {
        if (row == k) b[k] /= lower[k * n + k];
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (row > k) b[row] -= lower[row * n + k] * b[k];
    }
}

__attribute__((reqd_work_group_size(32, 1, 1)))
kernel void list_rank(global int *next, global int *rank, int rounds) {
    int node = get_local_id(0);
    next += get_group_id(0) * 32;
    rank += get_group_id(0) * 32;
    for (int round = 0; round < rounds; round++) {
        int successor = next[node], further = next[successor], extra = rank[successor];
        barrier(CLK_GLOBAL_MEM_FENCE);
        next[node] = further;
        rank[node] += extra;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
