// y = transpose(A) (A x), by way of t = A x.
// model: affine
// tolerance: 1e-6
// launch: times_matrix global=832 local=64 floats:640000 floats:800 floats:800 int:800 int:800
// launch: times_transpose global=832 local=64 floats:640000 floats:800 floats:800 int:800 int:800

kernel void times_matrix(global const float *a, global const float *x, global float *t,
                         int rows, int columns) {
    int i = get_global_id(0);
    if (i < rows) {
        t[i] = 0;
        for (int j = 0; j < columns; j++)
            t[i] += a[i * columns + j] * x[j];
    }
}

kernel void times_transpose(global const float *a, global const float *t, global float *y,
                            int rows, int columns) {
    int j = get_global_id(0);
    if (j < columns) {
        y[j] = 0;
        for (int i = 0; i < rows; i++)
            y[j] += a[i * columns + j] * t[i];
    }
}
