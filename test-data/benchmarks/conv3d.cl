// A 3 by 3 by 3 filter over the inside of a volume. Each work-item does one pillar.
// model: affine
// tolerance: 1e-6
// launch: conv3d global=64,64 local=32,8 floats:57600 floats:27 floats:57600 int:60 int:60 int:16

kernel void conv3d(global const float *in, global const float *filter, global float *out,
                   int width, int height, int depth) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || x >= width - 1 || y < 1 || y >= height - 1)
        return;
    for (int z = 1; z < depth - 1; z++) {
        float sum = 0;
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                for (int k = 0; k < 3; k++)
                    sum += filter[(i * 3 + j) * 3 + k]
                         * in[((z + i - 1) * height + y + j - 1) * width + x + k - 1];
        out[(z * height + y) * width + x] = sum;
    }
}
