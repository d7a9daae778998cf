// C = A B, with the sum in a variable where gemm.cl has it in the array.
// model: affine
// tolerance: 1e-6
// launch: matmul global=96,96 local=32,8 floats:9216 floats:9216 floats:9216 int:96

kernel void matmul(global const float *a, global const float *b, global float *c, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row >= n || column >= n)
        return;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}
