// Smooths rows that are copied in and out asynchronously.
// launch: smooth_rows global=32 local=16 floats:68 floats:64 int:2

#define WIDTH 16

kernel void smooth_rows(global const float *in, global float *out, int rows) {
    local float raw[WIDTH + 2], smooth[WIDTH];
    int i = get_local_id(0);
    for (int r = 0; r < rows; r++) {
        size_t start = (get_group_id(0) * rows + r) * WIDTH;
        event_t loaded = async_work_group_copy(raw, in + start, WIDTH + 2, 0);
        wait_group_events(1, &loaded);
        smooth[i] = (raw[i] + raw[i + 1] + raw[i + 2]) / 3;
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t stored = async_work_group_copy(out + start, smooth, WIDTH, 0);
        wait_group_events(1, &stored);
    }
}
