kernel void test(global uint *out, global const uint *in) {
    int unused;
    local uint tile[16];
    tile[get_local_id(0)] = SCALE;
    out[get_global_id(0)] = tile[get_local_id(0) / 2];
}
