#version 450
// A little of everything that the reader treats in a way of its own.
#extension GL_EXT_control_flow_attributes : require
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int mode;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D picture;
struct Light { vec3 direction; float weights[2]; };
layout(binding = 1) uniform Scene { mat3 view; Light light; };
layout(binding = 2) buffer Counter { uint visits; };
layout(constant_id = 0) const int TAPS = 2;
const float falloff[3] = float[](1.0, 0.5, 0.25);
float history[TAPS + 1];
float gain = 2.0;

float shade(Light light, inout vec3 normal) {
  if (normal.z < 0.0) return 0.0;
  normal.yx = normalize(view * normal).xy;
  return dot(normal, light.direction) * light.weights[mode & 1];
}

void main() {
  vec3 normal = vec3(dFdx(uv), 1.0);
  precise float sum = 0.0;
  [[unroll]] for (int i = 0; i < 3; i++) sum += falloff[i] * texture(picture, uv * i).x;
  for (int i = 0; i <= TAPS; i++) {
    history[i] = sum;
    switch (mode + i) {
      case 0: gain += shade(light, normal);
      case 1: continue;
      case 2: discard;
      default: atomicAdd(visits, uint(i) << 2);
    }
  }
  float whole;
  colour = vec4(normal.zy * gain, modf(history[mode], whole), sum > 1.0 && uv.x < sum ? whole : 0.0);
}
