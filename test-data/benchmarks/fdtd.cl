// One time step of an electromagnetic field on a 2D Yee grid.
// model: affine
// tolerance: 1e-6
// launch: electric global=416,400 local=32,8 floats:160000 floats:160000 floats:160000 float:0.25 int:400 int:400
// launch: magnetic global=416,400 local=32,8 floats:160000 floats:160000 floats:160000 int:400 int:400

kernel void electric(global float *ex, global float *ey, global const float *hz,
                     float source, int rows, int columns) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i >= rows || j >= columns)
        return;
    if (i == 0)
        ey[j] = source;
    else
        ey[i * columns + j] -= 0.5f * (hz[i * columns + j] - hz[(i - 1) * columns + j]);
    if (j > 0)
        ex[i * columns + j] -= 0.5f * (hz[i * columns + j] - hz[i * columns + j - 1]);
}

kernel void magnetic(global const float *ex, global const float *ey, global float *hz,
                     int rows, int columns) {
    int j = get_global_id(0), i = get_global_id(1);
    if (i < rows - 1 && j < columns - 1)
        hz[i * columns + j] -= 0.7f * (ex[i * columns + j + 1] - ex[i * columns + j]
                                       + ey[(i + 1) * columns + j] - ey[i * columns + j]);
}
