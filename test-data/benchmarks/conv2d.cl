// A square filter of any size, over the pixels where it fits.
// model: affine
// tolerance: 1e-6
// launch: conv2d global=224,200 local=32,8 floats:40000 floats:25 floats:40000 int:200 int:200 int:5

kernel void conv2d(global const float *in, global const float *filter, global float *out,
                   int width, int height, int size) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x + size > width || y + size > height)
        return;
    float sum = 0;
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++)
            sum += filter[i * size + j] * in[(y + i) * width + x + j];
    out[y * width + x] = sum;
}
