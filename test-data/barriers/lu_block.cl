// Factors one block on a matrix's diagonal, without pivoting.
// launch: lu_block global=8,8 local=8,8 floats:256 local:256 int:16 int:8

kernel void lu_block(global float *matrix, local float *a, int pitch, int offset) {
    int n = get_local_size(0), c = get_local_id(0), r = get_local_id(1);
    global float *mine = matrix + (offset + r) * pitch + offset + c;
    a[r * n + c] = *mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < n - 1; k++) {
        if (c == k && r > k) a[r * n + k] /= a[k * n + k];
        barrier(CLK_LOCAL_MEM_FENCE);
        if (c > k && r > k) a[r * n + c] -= a[r * n + k] * a[k * n + c];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    *mine = a[r * n + c];
}
