#version 450
// This has a race: a barrier is missing between the last two statements.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { int data[]; };
shared int tile[8];

void main() {
    uint id = gl_LocalInvocationID.x;
    tile[id] = data[id];
    data[id] = tile[7 - id];
}
