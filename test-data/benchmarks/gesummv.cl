// y = alpha A x + beta B x.
// model: affine
// tolerance: 1e-6
// launch: gesummv global=640 local=64 floats:360000 floats:360000 floats:600 floats:600 floats:600 float:1.5 float:0.5 int:600

kernel void gesummv(global const float *a, global const float *b, global const float *x,
                    global float *t, global float *y, float alpha, float beta, int n) {
    int i = get_global_id(0);
    if (i < n) {
        t[i] = 0;
        y[i] = 0;
        for (int j = 0; j < n; j++) {
            t[i] += a[i * n + j] * x[j];
            y[i] += b[i * n + j] * x[j];
        }
        y[i] = alpha * t[i] + beta * y[i];
    }
}
