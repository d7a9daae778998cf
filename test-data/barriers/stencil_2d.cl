// Several steps of heat flow in one tile, whose halo stays fixed.
// launch: heat global=16,16 local=8,8 floats:324 floats:324 int:18 int:3

#define SIDE 8

kernel void heat(global const float *in, global float *out, int pitch, int steps) {
    local float t[SIDE + 2][SIDE + 2];
    int x = get_local_id(0) + 1, y = get_local_id(1) + 1;
    int at = (get_global_id(1) + 1) * pitch + get_global_id(0) + 1;
    t[y][x] = in[at];
    if (x == 1) t[y][0] = in[at - 1];
    if (x == SIDE) t[y][SIDE + 1] = in[at + 1];
    if (y == 1) t[0][x] = in[at - pitch];
    if (y == SIDE) t[SIDE + 1][x] = in[at + pitch];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < steps; step++) {
        float next = 0.25f * (t[y][x - 1] + t[y][x + 1] + t[y - 1][x] + t[y + 1][x]);
        barrier(CLK_LOCAL_MEM_FENCE);
        t[y][x] = next;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[at] = t[y][x];
}
