// A matrix product in which each work-item keeps a 2 by 2 block in registers.
// launch: gemm_registers global=8,8 local=4,4 int:16 int:12 floats:192 floats:192 floats:256

#define TILE 8
#define DEPTH 4
#define WORK 2
#define SIDE (TILE / WORK)

kernel void gemm_registers(int N, int K, global const float *A, global const float *B,
                           global float *C) {
    local float As[DEPTH][TILE + 1], Bs[DEPTH][TILE];
    const int tx = get_local_id(0), ty = get_local_id(1);
    const int column = get_group_id(0) * TILE, row = get_group_id(1) * TILE;
    float acc[WORK][WORK] = {{0}};
    for (int k0 = 0; k0 < K; k0 += DEPTH) {
        for (int e = ty * SIDE + tx; e < TILE * DEPTH; e += SIDE * SIDE) {
            As[e % DEPTH][e / DEPTH] = A[(row + e / DEPTH) * K + k0 + e % DEPTH];
            Bs[e / TILE][e % TILE] = B[(k0 + e / TILE) * N + column + e % TILE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < WORK; i++)
                for (int j = 0; j < WORK; j++)
                    acc[i][j] = mad(As[k][ty + i * SIDE], Bs[k][tx + j * SIDE], acc[i][j]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < WORK; i++)
        for (int j = 0; j < WORK; j++)
            C[(row + ty + i * SIDE) * N + column + tx + j * SIDE] = acc[i][j];
}
