// A seven-point Laplacian, once by marching through planes and once in bricks.
// launch: march global=8,8 local=4,4 floats:500 floats:500 int:10 int:5
// launch: bricks global=8,4,4 local=4,4,4 floats:360 floats:128 int:10 int:6

#define B 4

kernel void march(global const float *u, global float *v, int side, int depth) {
    local float plane[(B + 2) * (B + 2)];
    int x = get_local_id(0), y = get_local_id(1), here = (y + 1) * (B + 2) + x + 1;
    int area = side * side, at = (get_global_id(1) + 1) * side + get_global_id(0) + 1;
    float behind, centre = u[at], ahead = u[at + area];
    for (int z = 1; z < depth - 1; z++) {
        at += area;
        behind = centre;
        centre = ahead;
        ahead = u[at + area];
        barrier(CLK_LOCAL_MEM_FENCE);
        plane[here] = centre;
        if (x == 0) {
            plane[here - 1] = u[at - 1];
            plane[here + B] = u[at + B];
        }
        if (y == 0) {
            plane[here - (B + 2)] = u[at - side];
            plane[here + B * (B + 2)] = u[at + B * side];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        v[at] = behind + ahead + plane[here - 1] + plane[here + 1] + plane[here - (B + 2)] +
                plane[here + B + 2] - 6 * centre;
    }
}

kernel void bricks(global const float *u, global float *v, int width, int height) {
    local float s[B + 2][B + 2][B + 2];
    int3 l = (int3)(get_local_id(0), get_local_id(1), get_local_id(2));
    int3 g = (int3)(get_global_id(0), get_global_id(1), get_global_id(2));
    int3 corner = g - l;
    for (int z = l.z; z < B + 2; z += B)
        for (int y = l.y; y < B + 2; y += B)
            for (int x = l.x; x < B + 2; x += B)
                s[z][y][x] = u[((corner.z + z) * height + corner.y + y) * width + corner.x + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    l += 1;
    v[(g.z * get_global_size(1) + g.y) * get_global_size(0) + g.x] =
        s[l.z - 1][l.y][l.x] + s[l.z + 1][l.y][l.x] + s[l.z][l.y - 1][l.x] + s[l.z][l.y + 1][l.x] +
        s[l.z][l.y][l.x - 1] + s[l.z][l.y][l.x + 1] - 6 * s[l.z][l.y][l.x];
}
