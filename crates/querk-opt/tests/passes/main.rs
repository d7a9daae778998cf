mod goldens;
mod single;

use expect_test::{Expect, expect};
use querk_ir::text::parse;
use querk_opt::{OptimizationLevel, simplify};

/// Simplifies the last function; the others are its callees.
fn check(level: OptimizationLevel, source: &str, expect: Expect) {
    let program = parse(source).unwrap();
    expect.assert_eq(&simplify(program.entry(), &program, level).to_string());
}

#[test]
fn variables_become_parameters_of_the_labels_that_need_them() {
    check(
        OptimizationLevel::None,
        "fn @f(%n: i32) -> i32 {
          %sum: ptr.private = alloca[4 4]
          %i: ptr.private = alloca[4 4]
          store[4] %sum, 0:i32
          store[4] %i, 0:i32
          loop ^head {
            %a: i32 = load[4] %i
            %done: bool = sle %n, %a
            if %done { jump ^exit } ^if
            %b: i32 = load[4] %sum
            %c: i32 = add %b, %a
            store[4] %sum, %c
            jump ^next
          } continuing ^next {
            %d: i32 = load[4] %i
            %e: i32 = add %d, 1:i32
            store[4] %i, %e
            jump ^head
          } ^exit
          %r: i32 = load[4] %sum
          return %r
        }",
        expect![[r#"
            fn @f(%0: i32) -> i32 {
              loop ^1(%1: i32 = 0:i32, %2: i32 = 0:i32) {
                %3: bool = sle %0, %2
                if %3 {
                  jump ^0(%1)
                } else {
                  jump ^2
                } ^2
                %4: i32 = add %1, %2
                %5: i32 = add %2, 1:i32
                jump ^3(%4, %5)
              } continuing ^3(%6: i32, %7: i32) {
                jump ^1(%6, %7)
              } ^0(%8: i32)
              return %8
            }
        "#]],
    );
}

#[test]
fn a_union_is_cut_where_its_members_overlap() {
    check(
        OptimizationLevel::None,
        "fn @f(%v: f32x2, %byte: i8) -> i32 {
          %union: ptr.private = alloca[8 8]
          store[8] %union, %v
          %fifth: ptr.private = ptradd[1] %union, 5:i32
          store[1] %fifth, %byte
          %high: ptr.private = ptradd[4] %union, 1:i32
          %r: i32 = load[4] %high
          return %r
        }",
        expect![[r#"
            fn @f(%0: f32x2, %1: i8) -> i32 {
              %2: f32 = extract[1] %0
              %3: i32 = bitcast %2
              %4: i8 = trunc %3
              %5: i32 = lshr %3, 16:i32
              %6: i16 = trunc %5
              %7: i32 = zext %4
              %8: i32 = zext %1
              %9: i32 = shl %8, 8:i32
              %10: i32 = or %7, %9
              %11: i32 = zext %6
              %12: i32 = shl %11, 16:i32
              %13: i32 = or %10, %12
              return %13
            }
        "#]],
    );
}

#[test]
fn a_promoted_pointer_frees_what_it_points_to() {
    check(
        OptimizationLevel::None,
        "fn @f(%x: i32) -> i32 {
          %pair: ptr.private = alloca[8 4]
          %holder: ptr.private = alloca[4 4]
          zero[8 4] %pair
          store[4] %holder, %pair
          %p: ptr.private = load[4] %holder
          store[4] %p, %x
          %second: ptr.private = ptradd[4] %pair, 1:i32
          %a: i32 = load[4] %pair
          %b: i32 = load[4] %second
          %r: i32 = add %a, %b
          return %r
        }",
        expect![[r#"
            fn @f(%0: i32) -> i32 {
              return %0
            }
        "#]],
    );
}

#[test]
fn variable_indices_and_volatile_keep_memory_and_only_optimising_drops_it_unread() {
    let source = "fn @f(%i: i32) -> i32 {
          %read: ptr.private = alloca[16 4]
          %unread: ptr.private = alloca[16 4]
          %flag: ptr.private = alloca[4 4]
          %a: ptr.private = ptradd[4] %read, %i
          %b: ptr.private = ptradd[4] %unread, %i
          store[4] %a, 1:i32
          store[4] %b, 2:i32
          store[4 volatile] %flag, 3:i32
          %r: i32 = load[4] %read
          return %r
        }";
    check(
        OptimizationLevel::None,
        source,
        expect![[r#"
        fn @f(%0: i32) -> i32 {
          %1: ptr.private = alloca[16 4]
          %2: ptr.private = alloca[16 4]
          %3: ptr.private = alloca[4 4]
          %4: ptr.private = ptradd[4] %1, %0
          %5: ptr.private = ptradd[4] %2, %0
          store[4] %4, 1:i32
          store[4] %5, 2:i32
          store[4 volatile] %3, 3:i32
          %6: i32 = load[4] %1
          return %6
        }
    "#]],
    );
    check(
        OptimizationLevel::Speed,
        source,
        expect![[r#"
        fn @f(%0: i32) -> i32 {
          %1: ptr.private = alloca[16 4]
          %2: ptr.private = alloca[4 4]
          %3: ptr.private = ptradd[4] %1, %0
          store[4] %3, 1:i32
          store[4 volatile] %2, 3:i32
          %4: i32 = load[4] %1
          return %4
        }
    "#]],
    );
}

#[test]
fn constant_data_is_read_at_compile_time() {
    check(
        OptimizationLevel::None,
        r#"global @table: constant, size 12, align 4 = "0100000002"
        fn @f() -> i32x2 {
          %p: ptr.constant = ptradd[4] @table:ptr.constant, 1:i32
          %r: i32x2 = load[4] %p
          return %r
        }"#,
        expect![[r#"
            fn @f() -> i32x2 {
              return <2:i32, 0:i32>
            }
        "#]],
    );
}

const CALLS: &str = "
    fn @set(%p: ptr.private, %x: i32) {
      %negative: bool = slt %x, 0:i32
      if %negative { return } ^if
      store[4] %p, %x
    }
    fn @kept(%x: i32) -> i32 noinline { return %x }
    fn @forced(%x: i32) -> i32 always_inline { return %x }
    fn @f(%x: i32) -> i32 {
      %slot: ptr.private = alloca[4 4]
      store[4] %slot, 0:i32
      call @set(%slot, %x)
      %a: i32 = load[4] %slot
      %b: i32 = call @kept(%a)
      %c: i32 = call @forced(%b)
      return %c
    }";

#[test]
fn inlining_lets_a_result_parameter_be_promoted() {
    check(
        OptimizationLevel::Speed,
        CALLS,
        expect![[r#"
        fn @f(%0: i32) -> i32 {
          %1: bool = slt %0, 0:i32
          %2: i32 = select %1, 0:i32, %0
          %3: i32 = call @kept(%2)
          return %3
        }
    "#]],
    );
}

#[test]
fn without_optimisation_only_forced_calls_are_inlined() {
    check(
        OptimizationLevel::None,
        CALLS,
        expect![[r#"
        fn @f(%0: i32) -> i32 {
          %1: ptr.private = alloca[4 4]
          store[4] %1, 0:i32
          call @set(%1, %0)
          %2: i32 = load[4] %1
          %3: i32 = call @kept(%2)
          return %3
        }
    "#]],
    );
}
