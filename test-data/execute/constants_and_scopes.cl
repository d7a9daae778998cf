// launch: global=1 local=1
// flags: -cl-std=CL1.2 -w
// out: 1065353217 1065353216 1 0 2139095039 3 2 15361 15360 15361 15361 1 31743 8 1 0 1 131072 3 3 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
// Literals that a second rounding would spoil, wide enumerators, unions that change their member,
// the scopes of statements, and a cast to one of gcc's vectors. clang 19 gives the same values.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

enum { NEGATIVE = -1, WIDE = 0x80000000 };
enum { HUGE = 0x100000000 };
enum { LONG = 0x80000000L, WAS_SIGNED = -LONG < 0 };
enum { OUTER = 3 };
typedef union { char c; int i; struct { short low, high; } halves; } Word;
typedef int Pair __attribute__((vector_size(8)));

kernel void test(global uint *out, global const uint *in) {
  *out++ = as_uint(0x1.000001000000000001p0f);
  *out++ = as_uint(0x1.000001p0f);
  *out++ = as_uint(0x1.00000000000000001p-150f);
  *out++ = as_uint(0x1p-150f);
  *out++ = as_uint(0x1.fffffefffffffffffp127f);
  *out++ = as_ulong(0x1.40000000000000001p-1073);
  *out++ = as_ulong(0x1.4p-1073);
  *out++ = as_ushort(1.00048828125000000001h);
  *out++ = as_ushort(1.00048828125h);
  *out++ = as_ushort(1.00146484374999999999h);
  *out++ = as_ushort(0x1.00200000000000001p0h);
  *out++ = as_ushort(2.98023223876953125000001e-8h);
  *out++ = as_ushort(65519.99999999999999999h);

  *out++ = sizeof(WIDE);
  *out++ = WIDE > -1;
  *out++ = HUGE > -1;
  *out++ = WAS_SIGNED;

  Word words[1] = {[0].halves.low = 1, [0] = {3}, [0].halves.high = 2};
  *out++ = words[0].i;

  if (sizeof(enum { OUTER = 8 })) {}
  *out++ = OUTER;
  switch (sizeof(enum { OUTER = 9 })) {}
  *out++ = OUTER;

  *out++ = ((Pair)0x100000002L)[1];
}
