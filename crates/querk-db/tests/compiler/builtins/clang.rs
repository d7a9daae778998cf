//! clang's `__builtin_*` functions.

use crate::support::check_run;

#[test]
fn bits_are_counted_and_moved() {
    check_run(
        "kernel void k(global ulong *out, uint x, uint zero) {
            ulong wide = (ulong)x << 32;
            ulong results[] = {
                __builtin_clz(x), __builtin_ctz(x), __builtin_ctzll(wide), __builtin_popcountl(wide),
                __builtin_ffs(x), __builtin_ffs(zero), __builtin_parity(x),
                __builtin_bswap16(x) == 0x7856, __builtin_bswap32(x) == 0x78563412,
                __builtin_bswap64(wide) == 0x78563412, __builtin_bitreverse8(x) == 0x1e,
                __builtin_bitreverse32(x) == 0x1e6a2c48, __builtin_rotateleft32(x, 8) == 0x34567812,
                __builtin_rotateright16(x, 4) == 0x8567,
            };
            __builtin_memcpy(out, results, sizeof results);
        }",
        &[1],
        &["buffer:ulong:zeros=14", "uint:305419896", "uint:0"],
        "out: 3 3 35 13 4 0 1 1 1 1 1 1 1 1",
    );
}

#[test]
fn bytes_are_copied_and_set_at_any_length() {
    check_run(
        "kernel void k(global uchar *out, uint n) {
            __builtin_memcpy(out + 1, \"abcd\", n);
            __builtin_memset(out + 5, 256 + 7, n - 1);
            *(global uchar *)__builtin_memset(out + 8, 0, 3) = 1;
        }",
        &[1],
        &["buffer:uchar:9,9,9,9,9,9,9,9,9,9,9,9", "uint:3"],
        "out: 9 97 98 99 9 7 7 9 1 0 0 9",
    );
}

#[test]
fn hints_change_nothing_and_the_rest_are_plain_functions() {
    check_run(
        "#if !__has_builtin(__builtin_shufflevector) || __has_builtin(__builtin_trap)
        #error
        #endif
        int one(int x) { if (x) return 1; __builtin_unreachable(); }
        kernel void k(global float *out, float x) {
            int n = 0;
            __builtin_assume(n++ == 0);
            __builtin_prefetch(out + n++);
            out = __builtin_assume_aligned(out, 16);
            vstore3(__builtin_shufflevector((float2)(x, n++), (float2)(3, 4), 3, 0, 1), 0, out);
            out[3] = __builtin_choose_expr(__builtin_constant_p(x), 99, __builtin_expect(n, 0));
            out[4] = __builtin_fabsf(x) + __builtin_fmax(x, 1) + __builtin_floorf(x) * one(n);
            out[5] = __builtin_isinf(__builtin_inff()) + __builtin_isnan(x) + 2 * __builtin_signbit(x);
        }",
        &[1],
        &["buffer:float:zeros=6", "float:-2.5"],
        "out: 4 -2.5 1 2 0.5 3",
    );
}

#[test]
fn a_copy_from_a_packed_member_is_unaligned() {
    check_run(
        "struct __attribute__((packed)) Record { uchar tag; uint value; };
        kernel void k(global uint *out, global const struct Record *in) {
            __builtin_memcpy(out, &in->value, 4);
        }",
        &[1],
        &["buffer:uint:0", "buffer:uchar:9,1,1,0,0,0,0,0"],
        "out: 257",
    );
}
