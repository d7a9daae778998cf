//! Functions that no kernel was lowered to: loops that test last, and undefined values.

use expect_test::expect;
use querk_analysis::{FunctionFacts, Names, PureFunctions};
use querk_poly::{Scops, scops_text};

#[test]
fn a_loop_that_tests_last_is_modelled_within_one_that_is_not() {
    let text = "
global @gains: global, size 400, align 4

fn @fill(%0: ptr.global) {
  loop ^0(%1: i64 = 0:i64) {
    %2: i64 = shl[nsw] %1, 3:i64
    loop ^1(%3: i64 = 0:i64) {
      %4: i64 = add[nsw] %3, %2
      %5: bool = ult %4, 100:i64
      if %5 {
        %6: ptr.global = ptradd[4] @gains:ptr.global, %4
        %7: f32 = load[4] %6
        %8: ptr.global = ptradd[4] %0, %3
        store[4] %8, %7
        jump ^2
      } else {
        jump ^2
      } ^2
      %9: i64 = add[nsw] %3, 1:i64
      %10: bool = eq %9, 24:i64
      if %10 {
        jump ^3
      } else {
        jump ^4(%9)
      } ^5
      unreachable
    } continuing ^4(%11: i64) {
      jump ^1(%11)
    } ^3
    %12: i64 = add[nsw] %1, 1:i64
    if undef:bool {
      jump ^6
    } else {
      jump ^7
    } ^7
    jump ^8(%12)
  } continuing ^8(%13: i64) {
    jump ^0(%13)
  } ^6
  return
}";
    let program = querk_ir::text::parse(text).unwrap();
    let function = program.entry();
    let facts = FunctionFacts::of(function, None, &PureFunctions::called_by(function, &program));
    let names = Names { params: &["out".into()], ..Names::NONE };
    expect![[r#"
        Function: fill
        Loop is left out: no test of a counter against a fixed bound ends it
        SCoP {
            Context: [p_0] -> { : p_0 >= 0 }
            Arrays {
                MemRef_gains[*]; // Element size 4
                MemRef_out[*]; // Element size 4
            }
            Statements {
                Stmt0
                    Domain :=
                        [p_0] -> { Stmt0[i0] : 0 <= i0 <= 23 and i0 <= -8p_0 + 99 };
                    Schedule :=
                        [p_0] -> { Stmt0[i0] -> [0, i0, 0] };
                    ReadAccess := [Reduction Type: NONE] [Scalar: 0]
                        [p_0] -> { Stmt0[i0] -> MemRef_gains[8p_0 + i0] };
                    MustWriteAccess := [Reduction Type: NONE] [Scalar: 0]
                        [p_0] -> { Stmt0[i0] -> MemRef_out[i0] };
            }
            Dependences {
                anti: Stmt0 -> Stmt0 if MemRef_gains aliases MemRef_out, carried by i0
                flow: Stmt0 -> Stmt0 if MemRef_out aliases MemRef_gains, carried by i0
            }
        }
    "#]]
    .assert_eq(&scops_text(function, &facts, &Scops::of(function, &facts), &names));
}
