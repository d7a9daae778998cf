// A row's softmax. One work-item folds the partial results and broadcasts them.
// launch: softmax global=32,2 local=32,1 floats:160 int:80

#define LANES 32

kernel void softmax(global float *logits, int n) {
    local float lanes[LANES];
    local float shared;
    global float *row = logits + get_global_id(1) * n;
    int lane = get_local_id(0);

    float peak = -INFINITY;
    for (int i = lane; i < n; i += LANES) peak = fmax(peak, row[i]);
    lanes[lane] = peak;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) {
        for (int i = 1; i < LANES; i++) peak = fmax(peak, lanes[i]);
        shared = peak;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (int i = lane; i < n; i += LANES) sum += row[i] = exp(row[i] - shared);
    lanes[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) {
        for (int i = 1; i < LANES; i++) sum += lanes[i];
        shared = 1 / sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = lane; i < n; i += LANES) row[i] *= shared;
}
