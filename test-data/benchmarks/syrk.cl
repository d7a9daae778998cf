// The lower triangle of C = alpha A transpose(A) + beta C.
// model: affine
// tolerance: 1e-6
// launch: syrk global=128,128 local=32,8 floats:12000 floats:14400 float:1.5 float:0.5 int:120 int:100

kernel void syrk(global const float *a, global float *c, float alpha, float beta, int n, int m) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j <= i) {
        c[i * n + j] *= beta;
        for (int k = 0; k < m; k++)
            c[i * n + j] += alpha * a[i * m + k] * a[j * m + k];
    }
}
