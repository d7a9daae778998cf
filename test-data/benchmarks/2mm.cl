// D = alpha A B C + beta D, by way of T = alpha A B.
// model: affine
// tolerance: 1e-6
// launch: first_product global=96,96 local=32,8 floats:9216 floats:9216 floats:9216 float:1.5 int:96 int:96 int:96
// launch: second_product global=96,96 local=32,8 floats:9216 floats:9216 floats:9216 float:0.5 int:96 int:96 int:96

kernel void first_product(global const float *a, global const float *b, global float *t,
                          float alpha, int rows, int columns, int depth) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < rows && j < columns) {
        t[i * columns + j] = 0;
        for (int k = 0; k < depth; k++)
            t[i * columns + j] += alpha * a[i * depth + k] * b[k * columns + j];
    }
}

kernel void second_product(global const float *t, global const float *c, global float *d,
                           float beta, int rows, int columns, int depth) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < rows && j < columns) {
        d[i * columns + j] *= beta;
        for (int k = 0; k < depth; k++)
            d[i * columns + j] += t[i * depth + k] * c[k * columns + j];
    }
}
