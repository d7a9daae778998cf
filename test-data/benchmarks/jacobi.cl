// One step of Jacobi's method, with a five-point stencil.
// model: affine
// launch: jacobi global=512,504 local=32,8 floats:250000 floats:250000 int:500

kernel void jacobi(global const float *a, global float *b, int n) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i >= 1 && i < n - 1 && j >= 1 && j < n - 1)
        b[i * n + j] = 0.2f * (a[i * n + j] + a[i * n + j - 1] + a[i * n + j + 1]
                               + a[(i + 1) * n + j] + a[(i - 1) * n + j]);
}
