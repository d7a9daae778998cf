// Transposes several matrices through one tile, a few rows at a time.
// launch: transpose_batch global=16,4 local=8,2 floats:512 floats:512 int:16 int:2

#define TILE 8

kernel void transpose_batch(global const float *in, global float *out, uint side, uint batch) {
    local float tile[TILE][TILE + 1];
    uint x = get_local_id(0), bx = get_group_id(0) * TILE, by = get_group_id(1) * TILE;
    while (batch--) {
        for (uint y = get_local_id(1); y < TILE; y += get_local_size(1))
            tile[y][x] = in[(by + y) * side + bx + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint y = get_local_id(1); y < TILE; y += get_local_size(1))
            out[(bx + y) * side + by + x] = tile[x][y];
        barrier(CLK_LOCAL_MEM_FENCE);
        in += side * side;
        out += side * side;
    }
}
