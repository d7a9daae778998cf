// launch: global=1 local=1
// flags: -cl-std=CL1.2
// out: 8419334 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
// Two loops over a ring whose index is masked by shifts must not be fused.
kernel void test(global uint *out, global const uint *in) {
  local uint ring[4096];
  uint n = in[0] - 12345 + 4100, sum = 0;   // 4100
  for (uint i = 0; i < n; i++) ring[(i << 20) >> 20] = i;
  for (uint i = 0; i < n; i++) sum += ring[(i << 20) >> 20];
  out[0] = sum;
}
