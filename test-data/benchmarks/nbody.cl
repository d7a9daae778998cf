// One step of gravity between all pairs. A body's w is its mass.
// tolerance: 1e-6
// launch: nbody global=768 local=64 floats:3072 floats:3072 floats:3072 float:0.01 float:0.01 int:768

kernel void nbody(global const float4 *bodies, global float4 *velocities, global float4 *moved,
                  float step, float softening, int count) {
    int i = get_global_id(0);
    if (i >= count)
        return;
    float4 body = bodies[i];
    float3 acceleration = 0;
    for (int j = 0; j < count; j++) {
        float4 other = bodies[j];
        float3 offset = other.xyz - body.xyz;
        float inverse = rsqrt(dot(offset, offset) + softening);
        acceleration += offset * (other.w * inverse * inverse * inverse);
    }
    float3 velocity = velocities[i].xyz + acceleration * step;
    velocities[i] = (float4)(velocity, 0);
    moved[i] = (float4)(body.xyz + velocity * step, body.w);
}
