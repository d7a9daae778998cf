// A radix-2 transform of 32 points for each group, loaded in bit-reversed order.
// launch: fft global=32 local=16 floats:128

#define LOG_N 5
#define N (1 << LOG_N)

static uint reversed(uint index) {
    uint result = 0;
    for (int bit = 0; bit < LOG_N; bit++) result |= (index >> bit & 1) << (LOG_N - 1 - bit);
    return result;
}

kernel void fft(global float2 *data) {
    local float2 z[N];
    uint t = get_local_id(0);
    data += get_group_id(0) * N;
    z[reversed(t)] = data[t];
    z[reversed(t + N / 2)] = data[t + N / 2];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint stage = 0; stage < LOG_N; stage++) {
        uint span = 1u << stage, k = t & (span - 1), top = ((t >> stage) << (stage + 1)) + k;
        float c = cospi((float)k / span), s = -sinpi((float)k / span);
        float2 a = z[top], b = z[top + span];
        b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
        z[top] = a + b;
        z[top + span] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    data[t] = z[t];
    data[t + N / 2] = z[t + N / 2];
}
