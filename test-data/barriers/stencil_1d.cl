// A filter whose taps and window are both staged in local memory.
// launch: fir global=64 local=32 floats:68 floats:5 floats:64 local:144 local:20 int:5

kernel void fir(global const float *signal, constant float *taps, global float *out,
                local float *window, local float *weights, int count) {
    int lid = get_local_id(0), gid = get_global_id(0), size = get_local_size(0);
    window[lid] = signal[gid];
    if (lid < count - 1) window[size + lid] = signal[gid + size];
    if (lid < count) weights[lid] = taps[count - 1 - lid];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < count; k++) sum += weights[k] * window[lid + k];
    out[gid] = sum;
}
