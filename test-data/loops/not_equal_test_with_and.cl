// launch: global=1 local=1
// flags: -cl-std=CL1.2
// out: 1 2 3 4 5 6 41 8 9 10 11 12 13 14 15 16 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
// A `!=` test that the counter steps over, beside a second test that ends the loop.
kernel void test(global uint *out, global const uint *in) {
  int stop = (in[0] & 7) + 2, n = in[1] & 15;   // 3 and 10
  for (int i = 0; i < 16; i++) out[i] = i + 1;
  for (int i = 0; i != stop && i < n; i += 2) out[stop + 3] += out[i];
}
