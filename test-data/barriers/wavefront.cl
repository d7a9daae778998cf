// The edit distance of two words for each group, one anti-diagonal at a time.
// launch: edit_distance global=32 local=16 below:32,4 below:32,4 fill:2,0

#define N 16

kernel void edit_distance(global const int *first, global const int *second, global int *out) {
    local int cost[N + 1][N + 1], across[N];
    int t = get_local_id(0), mine = first[get_global_id(0)];
    across[t] = second[get_global_id(0)];
    cost[0][t + 1] = cost[t + 1][0] = t + 1;
    if (t == 0) cost[0][0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int diagonal = 0; diagonal < 2 * N - 1; diagonal++) {
        int j = diagonal - t;
        if (j >= 0 && j < N) {
            int gap = min(cost[t][j + 1], cost[t + 1][j]) + 1;
            cost[t + 1][j + 1] = min(gap, cost[t][j] + (mine != across[j]));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) out[get_group_id(0)] = cost[N][N];
}
