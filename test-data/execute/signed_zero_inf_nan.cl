// launch: global=1 local=1
// flags: -cl-std=CL1.2
// out: 1 1 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
kernel void test(global uint *out, global const uint *in) {
  uint z = in[0] - 12345;   // 0
  float inf = as_float(z | 0x7f800000), nan = as_float(z | 0x7fc00000), zero = as_float(z);
  out[0] = isnan(inf - inf);
  out[1] = isnan(inf * 0.0f);
  out[2] = isnan(nan * 0.0f);
  out[3] = as_uint(0.0f - zero);
  out[4] = as_uint(as_float(z | 0x80000000) + 0.0f);
}
