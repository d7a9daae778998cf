use expect_test::expect;

use crate::{Fixture, check};

#[test]
fn the_step_of_a_loop_is_its_continuing_region() {
    check(
        "
        void f(global int *p, int n) {
            #pragma unroll 2
            for (; n; n--, p++) {
                if (*p) continue;
                *p = 1;
            }
        }
        ",
        expect![[r#"
            fn @f(%0: ptr.global, %1: i32) {
              %2: ptr.private = alloca[4 4]
              store[4] %2, %0
              %3: ptr.private = alloca[4 4]
              store[4] %3, %1
              loop[unroll 2] ^1 {
                %4: i32 = load[4] %3
                %5: bool = eq %4, 0:i32
                if %5 {
                  jump ^0
                } else {
                  jump ^2
                } ^2
                %6: ptr.global = load[4] %2
                %7: i32 = load[4] %6
                %8: bool = ne %7, 0:i32
                if %8 {
                  jump ^4
                } else {
                  jump ^3
                } ^3
                store[4] %6, 1:i32
                jump ^4
              } continuing ^4 {
                %9: i32 = load[4] %3
                %10: i32 = add[nsw] %9, -1:i32
                store[4] %3, %10
                %11: ptr.global = load[4] %2
                %12: ptr.global = ptradd[1] %11, 4:i32
                store[4] %2, %12
                jump ^1
              } ^0
              return
            }
        "#]],
    );
}

#[test]
fn continue_in_a_do_loop_goes_to_the_test() {
    check(
        "
        void f(global int *p) {
            do {
                if (p[0]) continue;
                p[1] = 1;
            } while (p[2]);
        }
        ",
        expect![[r#"
            fn @f(%0: ptr.global) {
              loop ^1 {
                %1: i32 = load[4] %0
                %2: bool = ne %1, 0:i32
                if %2 {
                  jump ^2
                } else {
                  %3: ptr.global = ptradd[1] %0, 4:i32
                  store[4] %3, 1:i32
                  jump ^2
                } ^2
                %4: ptr.global = ptradd[1] %0, 8:i32
                %5: i32 = load[4] %4
                %6: bool = eq %5, 0:i32
                if %6 {
                  jump ^0
                } else {
                  jump ^3
                } ^3
                jump ^4
              } continuing ^4 {
                jump ^1
              } ^0
              return
            }
        "#]],
    );
}

#[test]
fn a_step_that_may_leave_stays_in_the_body() {
    check(
        "
        void f(global int *p) {
            for (;; ({ if (p[0]) return; })) p[1]++;
        }
        ",
        expect![[r#"
            fn @f(%0: ptr.global) {
              loop ^1 {
                %1: ptr.global = ptradd[1] %0, 4:i32
                %2: i32 = load[4] %1
                %3: i32 = add[nsw] %2, 1:i32
                store[4] %1, %3
                %4: i32 = load[4] %0
                %5: bool = ne %4, 0:i32
                if %5 {
                  return
                } else {
                  jump ^2
                } ^2
                jump ^3
              } continuing ^3 {
                jump ^1
              } ^0
              unreachable
            }
        "#]],
    );
}

#[test]
fn a_switch_falls_through_and_shares_its_variables() {
    check(
        "
        void f(global int *p, int n) {
            switch (n) {
                int x;
            case 1: case 2: x = 5;
            case 3: *p = x; break;
            case 4: *p = 4;
            }
        }
        ",
        expect![[r#"
            fn @f(%0: ptr.global, %1: i32) {
              %2: ptr.private = alloca[4 4]
              switch %1 {
                case 1, 2 {
                  store[4] %2, 5:i32
                  jump ^1
                }
                case 3 ^1 {
                  %3: i32 = load[4] %2
                  store[4] %0, %3
                  jump ^0
                }
                case 4 {
                  store[4] %0, 4:i32
                  jump ^0
                }
                default {
                  jump ^0
                }
              } ^0
              return
            }
        "#]],
    );
}

#[test]
fn a_long_else_if_chain_does_not_nest() {
    check(
        "
        int f(int n) {
            if (n == 1) return 10;
            else if (n == 2) return 20;
            else if (n == 3) return 30;
            else if (n == 4) return 40;
            else return 0;
        }
        ",
        expect![[r#"
            fn @f(%0: i32) -> i32 {
              %1: bool = eq %0, 1:i32
              if %1 {
                return 10:i32
              } else {
                jump ^0
              } ^0
              %2: bool = eq %0, 2:i32
              if %2 {
                return 20:i32
              } else {
                jump ^1
              } ^1
              %3: bool = eq %0, 3:i32
              if %3 {
                return 30:i32
              } else {
                jump ^2
              } ^2
              %4: bool = eq %0, 4:i32
              if %4 {
                return 40:i32
              } else {
                jump ^3
              } ^3
              return 0:i32
            }
        "#]],
    );
}

#[test]
fn goto_becomes_regions() {
    check(
        "
        int f(global int *p) {
        again:
            if (p[0]) goto done;
            p[1]++;
            goto again;
        done:
            return p[2];
        }
        ",
        expect![[r#"
            fn @f(%0: ptr.global) -> i32 {
              loop ^1 {
                %1: i32 = load[4] %0
                %2: bool = ne %1, 0:i32
                if %2 {
                  jump ^0
                } else {
                  jump ^2
                } ^2
                %3: ptr.global = ptradd[1] %0, 4:i32
                %4: i32 = load[4] %3
                %5: i32 = add[nsw] %4, 1:i32
                store[4] %3, %5
                jump ^3
              } continuing ^3 {
                jump ^1
              } ^0
              %6: ptr.global = ptradd[1] %0, 8:i32
              %7: i32 = load[4] %6
              return %7
            }
        "#]],
    );
}

#[test]
fn goto_from_a_value_into_its_own_statement_expression_is_refused() {
    check(
        "
        int f(int n) {
            return 1 + ({ again: n--; n + ({ if (n) goto again; 1; }); });
        }
        ",
        expect![[r#"
            unsupported at `goto again;`: the value of a statement expression cannot jump back into it
        "#]],
    );
}

#[test]
fn long_chains_need_no_deep_stack() {
    let arms: String = (0..3000).map(|n| format!("if (x == {n}) *p = {n}; else ")).collect();
    let sum = vec!["p[x]"; 3000].join(" + ");
    let fixture =
        Fixture::new(&format!("void f(global int *p, int x) {{ {arms} *p = {sum}; }}"), &[]);
    assert!(fixture.verified(&"f".into()).function.size() > 6000);
}
