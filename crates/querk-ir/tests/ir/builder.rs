use expect_test::expect;

use crate::check;

#[test]
fn folds_constants_but_not_what_is_undefined() {
    check(
        "fn @f(%p: ptr.global) {
          %a: i8 = add 200:i8, 100:i8
          store[1] %p, %a
          %b: i32 = sdiv 1:i32, 0:i32
          store[4] %p, %b
          %c: i32 = shl 1:i32, 32:i32
          store[4] %p, %c
          %d: f32 = utof 16777217:i64
          store[4] %p, %d
          %e: i32 = ftos 3e9:f32
          store[4] %p, %e
          %f: i32x2 = mul <2:i32, 3:i32>, 5:i32x2
          store[8] %p, %f
          %g: f16 = fresize 1.00048828125000022:f64
          store[2] %p, %g
          %h: i32 = bitcast <1:i16, 2:i16>
          store[4] %p, %h
        }",
        expect![[r#"
            fn @f(%0: ptr.global) {
              store[1] %0, 44:i8
              %1: i32 = sdiv 1:i32, 0:i32
              store[4] %0, %1
              %2: i32 = shl 1:i32, 32:i32
              store[4] %0, %2
              store[4] %0, 16777216.0:f32
              %3: i32 = ftos 3000000000.0:f32
              store[4] %0, %3
              store[8] %0, <10:i32, 15:i32>
              store[2] %0, 1.0009766:f16
              store[4] %0, 131073:i32
              return
            }
        "#]],
    );
}

#[test]
fn keeps_float_operations_that_could_change_a_result() {
    check(
        "fn @f(%x: f32) -> f32 {
          %a: f32 = fmul %x, 1.0:f32
          %b: f32 = fadd %a, 0.0:f32
          %c: f32 = fsub %b, %b
          return %c
        }",
        expect![[r#"
            fn @f(%0: f32) -> f32 {
              %1: f32 = fadd %0, 0.0:f32
              %2: f32 = fsub %1, %1
              return %2
            }
        "#]],
    );
}

#[test]
fn numbers_values_only_where_they_are_visible() {
    check(
        "fn @f(%p: ptr.global, %x: i32, %c: bool) {
          %outer: i32 = mul %x, %x
          if %c {
            %again: i32 = mul %x, %x
            %inner: i32 = xor %again, %x
            store[4] %p, %inner
          } ^if
          %after: i32 = xor %outer, %x
          store[4] %p, %after
        }",
        expect![[r#"
            fn @f(%0: ptr.global, %1: i32, %2: bool) {
              %3: i32 = mul %1, %1
              if %2 {
                %4: i32 = xor %3, %1
                store[4] %0, %4
                jump ^0
              } else {
                jump ^0
              } ^0
              %5: i32 = xor %3, %1
              store[4] %0, %5
              return
            }
        "#]],
    );
}

#[test]
fn reuses_a_load_until_its_address_space_may_change() {
    check(
        "fn @f(%g: ptr.global, %l: ptr.local) {
          %a: i32 = load[4] %g
          store[4] %l, %a
          %b: i32 = load[4] %g
          store[4] %l, %b
          barrier[local]
          %c: i32 = load[4] %g
          store[4] %l, %c
          %unused: i32 = load[4 volatile] %g
        }",
        expect![[r#"
            fn @f(%0: ptr.global, %1: ptr.local) {
              %2: i32 = load[4] %0
              store[4] %1, %2
              store[4] %1, %2
              barrier[local]
              %3: i32 = load[4] %0
              store[4] %1, %3
              %4: i32 = load[4 volatile] %0
              return
            }
        "#]],
    );
}

#[test]
fn a_dead_arm_takes_its_loop_with_it_and_leaves_the_live_one() {
    check(
        "fn @f(%p: ptr.global, %n: i32) {
          loop ^head(%i: i32 = 0:i32, %same: i32 = %n, %dead: i32 = 0:i32) {
            if false:bool {
              loop ^h2 {
                store[4] %p, 1:i32
              } continuing ^n2 {
                jump ^h2
              } ^e2
            } ^if
            %done: bool = eq %i, %same
            if %done { jump ^exit } ^if2
            store[4] %p, %i
            jump ^next
          } continuing ^next {
            %step: i32 = add %i, 1:i32
            %more: i32 = add %dead, %i
            jump ^head(%step, %same, %more)
          } ^exit
        }",
        expect![[r#"
            fn @f(%0: ptr.global, %1: i32) {
              loop ^1(%2: i32 = 0:i32) {
                %3: bool = eq %2, %1
                if %3 {
                  jump ^0
                } else {
                  jump ^2
                } ^2
                store[4] %0, %2
                %4: i32 = add %2, 1:i32
                jump ^3(%4)
              } continuing ^3(%5: i32) {
                jump ^1(%5)
              } ^0
              return
            }
        "#]],
    );
}

#[test]
fn a_constant_switch_keeps_the_arms_that_it_falls_through() {
    check(
        "fn @f(%x: i32) -> i32 {
          switch 2:i32 {
            case 1 { jump ^two(100:i32) }
            case 2 ^two(%a: i32 = %x) {
              %b: i32 = mul %a, 3:i32
              jump ^three(%b)
            }
            case 3 ^three(%c: i32 = 0:i32) { jump ^exit(%c) }
            default { jump ^exit(7:i32) }
          } ^exit(%r: i32)
          return %r
        }",
        expect![[r#"
            fn @f(%0: i32) -> i32 {
              %1: i32 = mul %0, 3:i32
              return %1
            }
        "#]],
    );
}

#[test]
fn guard_clauses_become_branches_and_selects() {
    check(
        "fn @f(%p: ptr.global, %x: i32, %c: bool, %d: bool) -> i32 {
          block {
            if %c {
              store[4] %p, %x
              jump ^exit(0:i32)
            } ^a
            if %d { jump ^exit(1:i32) } ^b
            %y: i32 = mul %x, %x
            jump ^exit(%y)
          } ^exit(%r: i32)
          return %r
        }",
        expect![[r#"
            fn @f(%0: ptr.global, %1: i32, %2: bool, %3: bool) -> i32 {
              if %2 {
                store[4] %0, %1
                jump ^0(0:i32)
              } else {
                %4: i32 = mul %1, %1
                %5: i32 = select %3, 1:i32, %4
                jump ^0(%5)
              } ^0(%6: i32)
              return %6
            }
        "#]],
    );
}
