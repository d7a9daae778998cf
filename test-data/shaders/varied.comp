// Explicit layouts, and the arithmetic that querk spells out in several operations. Every result is
// exact, or is rounded so coarsely that any driver agrees, and none depends on a sub-group's size.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_shuffle_relative : enable
#extension GL_KHR_shader_subgroup_vote : enable

layout(local_size_x = 4) in;

struct Padded { float first; vec3 point; uint spread[2]; };

layout(binding = 0) buffer Results { uint results[][128]; };
layout(binding = 1, std140) buffer Numbers {
    Padded padded[2];
    layout(row_major) mat2x3 rows[2];
    mat3x2 columns;
    float tail[];
};
layout(binding = 2) buffer Words { uint words[]; };
layout(binding = 2) buffer Pairs { uvec2 pairs[]; };
layout(push_constant) uniform Pushed { uint seed; layout(offset = 16) ivec2 later; } pushed;

layout(constant_id = 0) const uint SLOTS = 3;
const uint TABLE[5] = uint[](2, 3, 5, 7, 11);

shared uint counts[SLOTS + 1];
uint next = 0;

void put(uint value) { results[gl_WorkGroupID.x * 4 + gl_LocalInvocationIndex][next++] = value; }
void put(int value) { put(uint(value)); }
void put(float value) { put(int(round(value * 64.0))); }
void put(vec2 value) { put(value.x); put(value.y); }
void put(vec3 value) { put(value.xy); put(value.z); }

Padded doubled(Padded from) {
    from.point *= 2.0;
    return from;
}

void layouts(uint id) {
    Padded own = doubled(padded[id & 1]);
    put(own.first); put(own.point); put(own.point[id % 3]);
    put(uintBitsToFloat(own.spread[id >> 1]));
    put(rows[id & 1][id >> 1]); put(rows[1][1][id % 3]); put(columns[id % 3]);
    put(rows[0] * vec2(1, id)); put(vec3(1, 2, id) * rows[1]);
    put((columns * rows[id & 1])[1]); put((transpose(columns) * 2.0)[0]);
    put(tail[id]); put(tail.length()); put(words.length());
    put(pairs[id].y ^ words[2 * id]); put(TABLE[id + 1]); put(pushed.later.y);
}

void integers(uint id) {
    uint x = words[id] * 2654435761u + pushed.seed, y = words[id + 4] ^ x << 7, high, low;
    int count = int(id) * 8;
    put(bitfieldExtract(x, 3, count)); put(bitfieldExtract(int(y), 5, count));
    put(bitfieldExtract(x, 0, 32)); put(bitfieldInsert(x, y, 4, count));
    put(bitfieldReverse(x)); put(bitCount(x));
    put(findLSB(x << id)); put(findLSB(id)); put(findMSB(-int(x >> 9))); put(findMSB(id));
    put(uaddCarry(x, y, high)); put(high); put(usubBorrow(x, y, high)); put(high);
    umulExtended(x, y, high, low); put(high); put(low);
    put(sign(int(id) - 1)); put(clamp(int(x), -5, 9)); put(clamp(y, 7u, 1u << 31));
    put(uint(any(lessThan(uvec2(x, y), uvec2(1u << 30))))); put(uint(all(equal(uvec2(id, 1), uvec2(1)))));
}

void floats(uint id) {
    float x = tail[id] / 8.0 - 8.25;
    vec3 v = vec3(id + 1) * vec3(2, 3, 6);
    put(fract(x)); put(sign(x)); put(mod(x, 0.75)); put(step(0.5, x)); put(clamp(x, -0.5, 0.5));
    put(mix(x, 4.0, 0.25)); put(smoothstep(0.0, 4.0, float(id))); put(degrees(radians(x)));
    put(length(v)); put(distance(v, -v)); put(normalize(v) * 7.0); put(cross(v, vec3(1, x, 5)));
    put(packHalf2x16(vec2(x, id))); put(unpackHalf2x16(0x4200c000u + id * 256));
    put(uint(isinf(uintBitsToFloat(0x7f7fffffu + id)))); put(uint(isnan(uintBitsToFloat(0x7f7fffffu + id))));
}

void together(uint id) {
    counts[id] = id;
    barrier();
    atomicAdd(counts[0], id); atomicMax(counts[1], 7 * id); atomicCompSwap(counts[2], id, 40 + id);
    barrier();
    put(counts[id]);
    put(subgroupAdd(id)); put(subgroupExclusiveAdd(vec2(id, 1))); put(subgroupInclusiveMax(id ^ 1));
    put(subgroupShuffleXor(id, 1)); put(subgroupBroadcast(id * 3, 2));
    uint lower = subgroupShuffleUp(id + 5, 1);
    if (id > 0) put(lower);
    put(subgroupBallotBitCount(subgroupBallot(id != 1))); put(uint(subgroupAnd(id < 3)));
    put(uint(subgroupElect())); put(uint(subgroupAny(id == 3)));
}

void main() {
    uint id = gl_LocalInvocationIndex;
    layouts(id);
    integers(id);
    floats(id);
    together(id);
}
