// Accelerations, from tiles of structs in local memory.
// launch: nbody global=32 local=16 floats:128 floats:128 local:256 int:32

typedef struct {
    float x, y, z, mass;
} Body;

kernel void nbody(global const Body *bodies, global float4 *pull, local Body *tile, int count) {
    int size = get_local_size(0);
    Body me = bodies[get_global_id(0)];
    float3 sum = 0;
    for (int first = 0; first < count; first += size) {
        tile[get_local_id(0)] = bodies[first + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (local const Body *other = tile; other < tile + size; other++) {
            float3 d = (float3)(other->x - me.x, other->y - me.y, other->z - me.z);
            float inverse = rsqrt(dot(d, d) + 0.01f);
            sum += d * (other->mass * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    pull[get_global_id(0)] = (float4)(sum, 0);
}
