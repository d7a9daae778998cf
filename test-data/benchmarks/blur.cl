// A box blur along each row, which repeats the pixels at the edges.
// model: affine
// launch: blur global=256,256 local=32,8 floats:62500 floats:62500 int:250 int:250 int:7

kernel void blur(global const float *in, global float *out, int width, int height, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float sum = 0;
    for (int i = -radius; i <= radius; i++)
        sum += in[y * width + clamp(x + i, 0, width - 1)];
    out[y * width + x] = sum / (2 * radius + 1);
}
