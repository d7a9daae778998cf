// The covariance of m variables, from n observations of each.
// model: affine
// tolerance: 1e-6
// launch: column_means global=832 local=64 floats:640000 floats:800 int:800 int:800
// launch: centre global=800,800 local=32,8 floats:640000 floats:800 int:800 int:800
// launch: covariance global=128 local=64 floats:12000 floats:14400 int:100 int:120

kernel void column_means(global const float *data, global float *mean, int n, int m) {
    int j = get_global_id(0);
    if (j < m) {
        mean[j] = 0;
        for (int i = 0; i < n; i++)
            mean[j] += data[i * m + j];
        mean[j] /= n;
    }
}

kernel void centre(global float *data, global const float *mean, int n, int m) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j < m)
        data[i * m + j] -= mean[j];
}

kernel void covariance(global const float *data, global float *cov, int n, int m) {
    int i = get_global_id(0);
    if (i >= m)
        return;
    for (int j = i; j < m; j++) {
        cov[i * m + j] = 0;
        for (int k = 0; k < n; k++)
            cov[i * m + j] += data[k * m + i] * data[k * m + j];
        cov[i * m + j] /= n - 1;
        cov[j * m + i] = cov[i * m + j];
    }
}
