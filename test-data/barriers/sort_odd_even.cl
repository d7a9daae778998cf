// An odd-even sort that stops after a round without a swap.
// launch: sort_odd_even global=16 local=16 floats:32

#define N 32

static void order(local float *pair, local int *swaps) {
    float a = pair[0], b = pair[1];
    if (a > b) {
        pair[0] = b;
        pair[1] = a;
        atomic_inc(swaps);
    }
}

kernel void sort_odd_even(global float *values) {
    local float v[N];
    local int swaps;
    int t = get_local_id(0);
    v[t] = values[t];
    v[t + N / 2] = values[t + N / 2];
    bool again;
    do {
        if (t == 0) swaps = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        order(v + 2 * t, &swaps);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (2 * t + 2 < N) order(v + 2 * t + 1, &swaps);
        barrier(CLK_LOCAL_MEM_FENCE);
        again = swaps > 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (again);
    values[t] = v[t];
    values[t + N / 2] = v[t + N / 2];
}
