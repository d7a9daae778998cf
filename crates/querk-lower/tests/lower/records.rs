use expect_test::expect;

use crate::check;

#[test]
fn records_travel_by_private_pointers() {
    check(
        "
        typedef struct { global int *p; float2 v; } pair;
        pair same(pair x) { return x; }
        float f(pair x) { return same(x).v.y; }
        ",
        expect![[r#"
            fn @same(%0: ptr.private, %1: ptr.private) {
              %2: ptr.global = load[8] %1
              store[8] %0, %2
              %3: ptr.private = ptradd[1] %0, 8:i32
              %4: ptr.private = ptradd[1] %1, 8:i32
              %5: f32x2 = load[8] %4
              store[8] %3, %5
              return
            }
            fn @f(%0: ptr.private) -> f32 {
              %1: ptr.private = alloca[16 8]
              %2: ptr.private = alloca[16 8]
              %3: ptr.private = alloca[16 8]
              %4: ptr.global = load[8] %0
              store[8] %3, %4
              %5: ptr.private = ptradd[1] %3, 8:i32
              %6: ptr.private = ptradd[1] %0, 8:i32
              %7: f32x2 = load[8] %6
              store[8] %5, %7
              call @same(%2, %3)
              %8: ptr.global = load[8] %2
              store[8] %1, %8
              %9: ptr.private = ptradd[1] %1, 8:i32
              %10: ptr.private = ptradd[1] %2, 8:i32
              %11: f32x2 = load[8] %10
              store[8] %9, %11
              %12: f32 = extract[1] %11
              return %12
            }
        "#]],
    );
}

#[test]
fn unions_and_large_records_are_copied_as_bytes() {
    check(
        "
        typedef union { float f; short s[2]; } word;
        typedef struct { int a[100]; } big;
        void f(global word *w, global big *b) {
            w[0] = w[1];
            b[0] = b[1];
        }
        ",
        expect![[r#"
            fn @f(%0: ptr.global, %1: ptr.global) {
              %2: ptr.global = ptradd[1] %0, 4:i32
              %3: i32 = load[4] %2
              store[4] %0, %3
              %4: ptr.global = ptradd[1] %1, 400:i32
              copy[400 4] %1, %4
              return
            }
        "#]],
    );
}

#[test]
fn packing_lowers_the_alignment() {
    check(
        "
        struct __attribute__((packed)) s { char c; int i; };
        int f(global volatile struct s *p) { return p->i; }
        ",
        expect![[r#"
            fn @f(%0: ptr.global) -> i32 {
              %1: ptr.global = ptradd[1] %0, 1:i32
              %2: i32 = load[1 volatile] %1
              return %2
            }
        "#]],
    );
}

#[test]
fn only_an_initialiser_with_gaps_clears_first() {
    check(
        "
        int f(int i) {
            int whole[2] = {1, 2}, partial[4] = {[2] = 3};
            return whole[i] + partial[i];
        }
        ",
        expect![[r#"
            fn @f(%0: i32) -> i32 {
              %1: ptr.private = alloca[8 4]
              store[4] %1, 1:i32
              %2: ptr.private = ptradd[1] %1, 4:i32
              store[4] %2, 2:i32
              %3: ptr.private = alloca[16 4]
              zero[16 4] %3
              %4: ptr.private = ptradd[1] %3, 8:i32
              store[4] %4, 3:i32
              %5: ptr.private = ptradd[4] %1, %0
              %6: i32 = load[4] %5
              %7: ptr.private = ptradd[4] %3, %0
              %8: i32 = load[4] %7
              %9: i32 = add[nsw] %6, %8
              return %9
            }
        "#]],
    );
}

#[test]
fn a_compound_literal_outlives_its_arm() {
    check(
        "
        int f(int c, int *other) { return *(c ? &(int){7} : other); }
        ",
        expect![[r#"
            fn @f(%0: i32, %1: ptr.private) -> i32 {
              %2: ptr.private = alloca[4 4]
              %3: bool = ne %0, 0:i32
              if %3 {
                store[4] %2, 7:i32
                jump ^0(%2)
              } else {
                jump ^0(%1)
              } ^0(%4: ptr.private)
              %5: i32 = load[4] %4
              return %5
            }
        "#]],
    );
}
