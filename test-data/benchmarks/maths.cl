// For each pair of places: the great-circle distance, the bearing, and a signal's loss on the way.
// tolerance: 1e-6
// launch: geodesics global=32768 local=64 floats:65536 floats:65536 floats:131072 int:32768

kernel void geodesics(global const float2 *from, global const float2 *to, global float4 *out, int n) {
    int i = get_global_id(0);
    if (i >= n)
        return;
    float2 p = from[i], q = -to[i];
    float north = sin((q.x - p.x) / 2), east = sin((q.y - p.y) / 2);
    float haversine = north * north + cos(p.x) * cos(q.x) * east * east;
    float angle = 2 * asin(sqrt(haversine));
    float bearing = atan2(sin(q.y - p.y) * cos(q.x),
                          cos(p.x) * sin(q.x) - sin(p.x) * cos(q.x) * cos(q.y - p.y));
    float strength = exp(-0.3f * angle) / pow(1 + angle, 2.7f);
    out[i] = (float4)(angle, bearing, strength, 10 * log10(strength));
}
