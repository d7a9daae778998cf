// The two products of a BiCGStab step: q = A p and s = transpose(A) r.
// model: affine
// tolerance: 1e-6
// launch: bicg global=640 local=64 floats:360000 floats:600 floats:600 floats:600 floats:600 int:600

kernel void bicg(global const float *a, global const float *p, global const float *r,
                 global float *q, global float *s, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    q[i] = 0;
    for (int j = 0; j < n; j++)
        q[i] += a[i * n + j] * p[j];
    s[i] = 0;
    for (int j = 0; j < n; j++)
        s[i] += r[j] * a[j * n + i];
}
