// launch: global=1 local=1
// flags: -cl-std=CL1.2
// out: 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 1
// The outer loop has no iterations, so the inner test, which never fails, is not reached.
kernel void test(global uint *restrict out, global const uint *restrict in) {
  uint n = in[0] - 12345;   // 0
  for (uint i = 0; i < n; i++)
    for (uint j = 0; j <= n - 1; j++)
      out[j] += in[j * n + i];
  out[63] = 1;
}
