use expect_test::expect;

use crate::{check, check_with};

#[test]
fn locals_that_never_change_need_no_memory() {
    check(
        "
        int f(int a, int b) {
            int sum = a + b, count = 0;
            volatile int seen = sum;
            count++;
            return sum * count;
        }
        ",
        expect![[r#"
            fn @f(%0: i32, %1: i32) -> i32 {
              %2: i32 = add[nsw] %0, %1
              %3: ptr.private = alloca[4 4]
              store[4] %3, 0:i32
              %4: ptr.private = alloca[4 4]
              store[4 volatile] %4, %2
              %5: i32 = load[4] %3
              %6: i32 = add[nsw] %5, 1:i32
              store[4] %3, %6
              %7: i32 = mul[nsw] %2, %6
              return %7
            }
        "#]],
    );
}

#[test]
fn shift_counts_are_masked() {
    check(
        "
        long scalar(long x, int n) { return x >> n; }
        uchar4 vector(uchar4 x) { return x << 9; }
        ",
        expect![[r#"
            fn @scalar(%0: i64, %1: i32) -> i64 {
              %2: i64 = sext %1
              %3: i64 = and %2, 63:i64
              %4: i64 = ashr %0, %3
              return %4
            }
            fn @vector(%0: i8x4) -> i8x4 {
              %1: i8x4 = shl %0, 1:i8x4
              return %1
            }
        "#]],
    );
}

#[test]
fn compound_assignment_computes_in_the_wider_type() {
    check(
        "
        void f(global uchar *p, bool *flag) {
            *p++ /= -2;
            *flag += 0.5f;
        }
        ",
        expect![[r#"
            fn @f(%0: ptr.global, %1: ptr.private) {
              %2: ptr.private = alloca[4 4]
              store[4] %2, %0
              %3: ptr.global = ptradd[1] %0, 1:i32
              store[4] %2, %3
              %4: i8 = load[1] %0
              %5: i32 = zext %4
              %6: i32 = sdiv %5, -2:i32
              %7: i8 = trunc %6
              store[1] %0, %7
              %8: bool = load[1] %1
              %9: f32 = select %8, 1.0:f32, 0.0:f32
              %10: f32 = fadd %9, 0.5:f32
              %11: bool = fne %10, 0.0:f32
              store[1] %1, %11
              return
            }
        "#]],
    );
}

#[test]
fn lanes_are_stored_one_by_one() {
    check(
        "
        float f(global float4 *p, float2 v, int i) {
            p->wy = v;
            p[1][i] = v[i];
            return p->z;
        }
        ",
        expect![[r#"
            fn @f(%0: ptr.global, %1: f32x2, %2: i32) -> f32 {
              %3: f32 = extract[0] %1
              %4: f32 = extract[1] %1
              %5: ptr.global = ptradd[1] %0, 12:i32
              store[4] %5, %3
              %6: ptr.global = ptradd[1] %0, 4:i32
              store[4] %6, %4
              %7: bool = eq %2, 0:i32
              %8: f32 = select %7, %3, %4
              %9: ptr.global = ptradd[1] %0, 16:i32
              %10: ptr.global = ptradd[4] %9, %2
              store[4] %10, %8
              %11: ptr.global = ptradd[1] %0, 8:i32
              %12: f32 = load[8] %11
              return %12
            }
        "#]],
    );
}

#[test]
fn three_lanes_are_padded_only_in_a_bitcast() {
    check(
        "
        uchar3 f(global float3 *p, uint x) {
            p[1] = p[0];
            return as_uchar3(x);
        }
        ",
        expect![[r#"
            fn @f(%0: ptr.global, %1: i32) -> i8x3 {
              %2: f32x3 = load[16] %0
              %3: ptr.global = ptradd[1] %0, 16:i32
              store[16] %3, %2
              %4: i8x4 = bitcast %1
              %5: i8 = extract[0] %4
              %6: i8 = extract[1] %4
              %7: i8 = extract[2] %4
              %8: i8x3 = vector %5, %6, %7
              return %8
            }
        "#]],
    );
}

#[test]
fn logic_short_circuits_on_scalars_only() {
    check(
        "
        int scalar(global int *p) { return p && *p > 0; }
        float2 vector(float2 a, float2 b) { return a > b ? a : b; }
        ",
        expect![[r#"
            fn @scalar(%0: ptr.global) -> i32 {
              %1: bool = ne %0, null:ptr.global
              if %1 {
                %2: i32 = load[4] %0
                %3: bool = slt 0:i32, %2
                jump ^0(%3)
              } else {
                jump ^0(false:bool)
              } ^0(%4: bool)
              %5: i32 = zext %4
              return %5
            }
            fn @vector(%0: f32x2, %1: f32x2) -> f32x2 {
              %2: boolx2 = flt %1, %0
              %3: f32x2 = select %2, %0, %1
              return %3
            }
        "#]],
    );
}

#[test]
fn pointer_differences_count_elements() {
    check_with(
        "
        typedef struct { int a[3]; } triple;
        long f(global triple *a, global triple *b, global int *c) { return (a - b) + (c - a->a); }
        ",
        &["-arch=spir64", "-physical-storage-buffers"],
        expect![[r#"
            fn @f(%0: ptr.global, %1: ptr.global, %2: ptr.global) -> i64 ptr64 {
              %3: i64 = ptrdiff %0, %1
              %4: i64 = sdiv %3, 12:i64
              %5: i64 = ptrdiff %2, %0
              %6: i64 = ashr %5, 2:i64
              %7: i64 = add[nsw] %4, %6
              return %7
            }
        "#]],
    );
}

#[test]
fn only_a_flag_relaxes_arithmetic() {
    check_with(
        "
        float f(float a, float b) { return a * b; }
        #pragma OPENCL FP_CONTRACT OFF
        float g(float a, float b) { return a * b; }
        ",
        &["-cl-mad-enable"],
        expect![[r#"
            fn @f(%0: f32, %1: f32) -> f32 {
              %2: f32 = fmul[relaxed] %0, %1
              return %2
            }
            fn @g(%0: f32, %1: f32) -> f32 {
              %2: f32 = fmul %0, %1
              return %2
            }
        "#]],
    );
}
