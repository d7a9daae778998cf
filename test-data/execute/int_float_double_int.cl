// launch: global=1 local=1
// flags: -cl-std=CL1.2
// out: 1327224064 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void test(global uint *out, global const uint *in) {
  out[0] = (int)(double)(float)(in[1] >> 1);
}
