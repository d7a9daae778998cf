// C = alpha A B + beta C.
// model: affine
// tolerance: 1e-6
// launch: gemm global=96,96 local=32,8 floats:9216 floats:9216 floats:9216 float:1.5 float:0.5 int:96 int:96 int:96

kernel void gemm(global const float *a, global const float *b, global float *c,
                 float alpha, float beta, int rows, int columns, int depth) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < rows && j < columns) {
        c[i * columns + j] *= beta;
        for (int k = 0; k < depth; k++)
            c[i * columns + j] += alpha * a[i * depth + k] * b[k * columns + j];
    }
}
