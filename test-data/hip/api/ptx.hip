// Inline PTX, which only clang reads.
// targets: vulkan
// flags: -sub-group-sizes=8

#define CHECK(...) if (!(__VA_ARGS__)) return __LINE__
#define OF(text, x, y, z) ({ unsigned d; asm(text : "=r"(d) : "r"(x), "r"(y), "r"(z)); d; })

// Each gives the line of the first check that fails. The parameters hide the operands from the compiler.
__device__ int bits(unsigned a, unsigned b) {
    CHECK(a == 0x807f01ff && b == 0x01ff0280);
    CHECK(OF("lop3.b32 %0, %1, %2, %3, 0x96;", a, b, 5) == (a ^ b ^ 5));
    CHECK(OF("lop3.b32 %0, %1, %2, %3, 0xb8;", a, b, ~0xf0) == (a & ~b | b & ~0xf0));
    CHECK(OF("bfe.u32 %0, %1, %2, %3;", a, 12, 8) == 0xf0 && OF("bfe.s32 %0, %1, %2, %3;", a, 12, 8) == -16);
    CHECK(OF("bfe.s32 %0, %1, %2, %3;", a, 28, 40) == -8 && OF("bfe.s32 %0, %1, %2, %3;", a, 31, 0) == 0);
    CHECK(OF("bfi.b32 %0, %1, %2, %3, 8;", a, b, 28) == 0xf1ff0280);
    CHECK(OF("prmt.b32 %0, %1, %2, %3;", a, b, 0xb752) == 0xff01027f);
    CHECK(OF("shl.b32 %0, %1, %2;", a, b, 0) == 0 && OF("shr.s32 %0, %1, %2;", a, 40, 0) == -1);
    CHECK(OF("shf.l.wrap.b32 %0, %1, %2, %3;", a, b, 40) == 0xff028080 && OF("shf.r.clamp.b32 %0, %1, %2, %3;", a, b, 40) == b);
    CHECK(OF("bfind.u32 %0, %1;", b, 0, 0) == 24 && OF("bfind.s32 %0, %1;", a | ~a, 0, 0) == -1);
    CHECK(OF("brev.b32 %0, %1; popc.b32 %0, %0; // The order does not matter.", a, 0, 0) == 17);
    CHECK(OF("{ .reg .pred p; setp.lt.s32 p, %1, %2; mov.u32 %0, 1;\n\t@p add.u32 %0, %0, 2; @!p add.u32 %0, %0, 4; }", a, b, 0) == 3);
    CHECK(OF("{ .reg .b16 l, h; mov.b32 {l, h}, %1; mov.b32 %0, {h, l}; }", a, 0, 0) == 0x01ff807f);
    return 0;
}

__device__ int arithmetic(unsigned a, unsigned b) {
    unsigned low = a, middle, high;
    asm("add.cc.u32 %0, %0, %1;" : "+r"(low) : "r"(a));
    asm("addc.cc.u32 %0, %2, 0; addc.u32 %1, 0, 0;" : "=r"(middle), "=r"(high) : "r"(~0u));
    CHECK(low == 2 * a && middle == 0 && high == 1);
    asm("sub.cc.u32 %0, %2, %3; subc.u32 %1, 0, 0;" : "=r"(low), "=r"(high) : "r"(b), "r"(a));
    CHECK(low == b - a && high == ~0u);
    asm("mad.lo.cc.u32 %0, %2, %3, -1; madc.hi.u32 %1, %2, %3, 0;" : "=r"(low), "=r"(high) : "r"(a), "r"(b));
    CHECK(((ulong)high << 32 | low) == (ulong)a * b + ~0u);
    CHECK(OF("{ .reg .s64 w; mul.wide.s32 w, %1, %2; shr.s64 w, w, 32; cvt.u32.u64 %0, w; }", a, b, 0) == __mulhi(a, b));
    CHECK(OF("{ .reg .f32 x; cvt.rn.f32.u32 x, %1; fma.rn.f32 x, x, 0f3F000000, 1.0; cvt.rpi.s32.f32 %0, x; }", a & 7, 0, 0) == 5);
    CHECK(OF("{ .reg .f32 x; ex2.approx.ftz.f32 x, %1; cvt.rni.u32.f32 %0, x; }", __float_as_int(a & 3), 0, 0) == 8);
    return 0;
}

// run: values 1 1 buffer:int:1,1,-2,7,0,0 uint:0x807f01ff uint:0x01ff0280
// gives: p: 0 0 -2 7 7 -2
__global__ void values(int *p, unsigned a, unsigned b) {
    int first, second;
    p[0] = bits(a, b), p[1] = arithmetic(a, b);
    asm("ld.global.nc.v2.u32 {%0, %1}, [%2+8];" : "=r"(first), "=r"(second) : "l"(p));
    asm("ld.s8 %0, [%1];" : "=r"(first) : "l"(p + 2));
    asm volatile("st.global.cg.v2.u32 [%0], {%2, %1};" : : "l"((size_t)(p + 4)), "r"(first), "r"(second) : "memory");
    asm volatile("" : : : "memory");
}

// run: lanes 64 64 buffer:int:-1
// gives: wrong: 0
__global__ void lanes(int *wrong) {
    unsigned lane = threadIdx.x % 32, sum = lane;
    bool is_right = OF("mov.u32 %0, %%laneid;", 0, 0, 0) == lane && OF("mov.u32 %0, %%tid.x;", 0, 0, 0) == threadIdx.x;
    is_right &= OF("mov.u32 %0, %%lanemask_lt;", 0, 0, 0) == (1u << lane) - 1;
    is_right &= OF("{ .reg .pred p; setp.eq.u32 p, %1, 1; vote.sync.ballot.b32 %0, p, -1; }", lane % 4, 0, 0) == 0x22222222;
    is_right &= OF("shfl.sync.idx.b32 %0, %1, 9, 0x181f, -1;", lane, 0, 0) == lane / 8 * 8 + 1;
    asm("{ .reg .u32 t; .reg .pred p; shfl.sync.up.b32 t|p, %0, 3, 0, -1; @p add.u32 %0, %0, t; }" : "+r"(sum));
    asm volatile("bar.sync 0;");
    atomicMax(wrong, !is_right || sum != (lane < 3 ? lane : 2 * lane - 3));
}
