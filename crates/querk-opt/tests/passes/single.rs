//! Each pass by itself. An empty result means that it found nothing to do.

use expect_test::{Expect, expect};
use querk_ir::text::parse;
use querk_ir::{Builder, Space, Symbol, Type, Value};
use querk_opt::{Layouts, OptimizationLevel, Pass, Pipeline};

/// Type 1 is `{ i32, f32x2 }`, and type 2 is `i32[3]`. `ptr.private.1N` points to type N, and
/// others to `i32`, `f32x2` and `f32`.
pub(crate) struct Shapes;

impl Layouts for Shapes {
    fn pointee(&self, pointer: Type) -> Type {
        match pointer {
            Type::Typed(_, id @ (11 | 12)) => Type::Imported(id - 10),
            Type::Typed(_, 13) => Type::I32,
            Type::Typed(_, 14) => Type::F32.with_lanes(2),
            _ => Type::F32,
        }
    }

    fn length(&self, ty: Type) -> Option<u32> {
        if let Type::Imported(id) = ty { Some(id + 1) } else { None }
    }

    fn member(&self, ty: Type, index: u32) -> Type {
        if (ty, index) == (Type::Imported(1), 1) { Type::F32.with_lanes(2) } else { Type::I32 }
    }

    fn pointer_to_member(&self, pointer: Type, index: u32) -> Option<Type> {
        let is_vector = self.member(self.pointee(pointer), index).lanes() > 1;
        Some(Type::Typed(Space::Constant, if is_vector { 14 } else { 13 }))
    }

    fn is_data(&self, _: Type) -> bool {
        true
    }

    fn initial(&self, _: &Symbol, builder: &mut Builder) -> Option<Value> {
        Some(builder.i32(7))
    }
}

fn check(pass: Pass, source: &str, expect: Expect) {
    let (program, own_variables) = (parse(source).unwrap(), &["own".into()]);
    let pipeline =
        Pipeline::new(&program, OptimizationLevel::Speed).for_imported(&Shapes, own_variables);
    let result = pipeline.run(pass, program.entry());
    expect.assert_eq(&result.map(|function| function.to_string()).unwrap_or_default());
}

#[test]
fn a_struct_becomes_its_members() {
    check(
        Pass::ScalarReplacement,
        "fn @f(%s: type.1, %x: f32) -> type.1 {
          %v: ptr.private.11 = variable
          store[1] %v, %s
          %lane: ptr.private.15 = chain %v, 1:i32, 0:i32
          store[1] %lane, %x
          %count: i32 = load[1] @own:ptr.private.13
          %first: ptr.private.13 = chain %v, 0:i32
          store[1] %first, %count
          %r: type.1 = load[1] %v
          return %r
        }",
        expect![[r#"
            fn @f(%0: type.1, %1: f32) -> type.1 {
              %2: f32x2 = member[1] %0
              %3: f32 = extract[1] %2
              %4: f32x2 = vector %1, %3
              %5: type.1 = aggregate 7:i32, %4
              return %5
            }
        "#]],
    );
}

#[test]
fn an_indexed_table_starts_as_its_constant_and_an_unread_array_goes() {
    check(
        Pass::ScalarReplacement,
        "fn @f(%i: i32) -> i32 {
          %table: ptr.private.12 = variable
          %unread: ptr.private.12 = variable
          store[1] %table, (1:i32, 4:i32, 9:i32):type.2
          %p: ptr.private.13 = chain %table, %i
          %r: i32 = load[1] %p
          %q: ptr.private.13 = chain %unread, %i
          store[1] %q, %r
          return %r
        }",
        expect![[r#"
            fn @f(%0: i32) -> i32 {
              %1: ptr.private.12 = variable (1:i32, 4:i32, 9:i32):type.2
              %2: ptr.private.13 = chain %1, %0
              %3: i32 = load[1] %2
              return %3
            }
        "#]],
    );
}

#[test]
fn a_variable_that_an_opaque_instruction_sees_stays() {
    check(
        Pass::ScalarReplacement,
        "fn @f() -> i32 {
          %v: ptr.private.13 = variable
          opaque[0 effect] %v
          %r: i32 = load[1] %v
          return %r
        }",
        expect![[""]],
    );
}

#[test]
fn a_flag_that_only_it_could_change_is_constant() {
    check(
        Pass::ConstantPropagation,
        "fn @f(%n: i32, %p: ptr.global) {
          loop ^head(%i: i32 = 0:i32, %flag: i32 = 1:i32) {
            %done: bool = sle %n, %i
            if %done { jump ^exit } ^a
            %odd: bool = ne %flag, 1:i32
            if %odd { store[4] %p, %i
              jump ^b(%i) } else { jump ^b(%flag) } ^b(%new: i32)
            store[4] %p, %new
            %j: i32 = add %i, 1:i32
            jump ^next(%j, %new)
          } continuing ^next(%k: i32, %g: i32) { jump ^head(%k, %g) } ^exit
          return
        }",
        expect![[r#"
            fn @f(%0: i32, %1: ptr.global) {
              loop ^1(%2: i32 = 0:i32) {
                %3: bool = sle %0, %2
                if %3 {
                  jump ^0
                } else {
                  jump ^2
                } ^2
                store[4] %1, 1:i32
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

/// A loop that doubles its counter from 1 to `bound`, with `extra` before each store.
fn doubling(hint: &str, bound: &str, extra: &str) -> String {
    format!(
        "fn @f(%n: i32, %p: ptr.global, %c: bool) {{
          loop{hint} ^head(%i: i32 = 1:i32) {{
            %done: bool = sle {bound}, %i
            if %done {{ jump ^exit }} ^a
            {extra}
            %q: ptr.global = ptradd[4] %p, %i
            store[4] %q, %n
            %j: i32 = add %i, %i
            jump ^next(%j)
          }} continuing ^next(%k: i32) {{ jump ^head(%k) }} ^exit
          return
        }}"
    )
}

#[test]
fn a_counted_loop_is_unrolled_if_it_asks() {
    check(
        Pass::Unroll,
        &doubling("[unroll]", "4:i32", "barrier[local]"),
        expect![[r#"
        fn @f(%0: i32, %1: ptr.global, %2: bool) {
          barrier[local]
          %3: ptr.global = ptradd[1] %1, 4:i32
          store[4] %3, %0
          barrier[local]
          %4: ptr.global = ptradd[1] %1, 8:i32
          store[4] %4, %0
          return
        }
    "#]],
    );
    check(Pass::Unroll, &doubling("", "4:i32", ""), expect![[""]]);
    check(Pass::Unroll, &doubling("[unroll]", "%n", ""), expect![[""]]);
}

#[test]
fn a_loop_that_runs_once_is_unrolled_unless_it_objects() {
    check(
        Pass::Unroll,
        &doubling("", "2:i32", ""),
        expect![[r#"
        fn @f(%0: i32, %1: ptr.global, %2: bool) {
          %3: ptr.global = ptradd[1] %1, 4:i32
          store[4] %3, %0
          return
        }
    "#]],
    );
    check(Pass::Unroll, &doubling("[nounroll]", "2:i32", ""), expect![[""]]);
}

#[test]
fn a_count_gives_that_many_copies_in_each_iteration() {
    check(
        Pass::Unroll,
        &doubling("[unroll 2]", "%n", ""),
        expect![[r#"
        fn @f(%0: i32, %1: ptr.global, %2: bool) {
          loop[nounroll] ^1(%3: i32 = 1:i32) {
            %4: bool = sle %0, %3
            if %4 {
              jump ^0
            } else {
              jump ^2
            } ^2
            %5: ptr.global = ptradd[4] %1, %3
            store[4] %5, %0
            %6: i32 = add %3, %3
            %7: bool = sle %0, %6
            if %7 {
              jump ^0
            } else {
              jump ^3
            } ^3
            %8: ptr.global = ptradd[4] %1, %6
            store[4] %8, %0
            %9: i32 = add %6, %6
            jump ^4(%9)
          } continuing ^4(%10: i32) {
            jump ^1(%10)
          } ^0
          return
        }
    "#]],
    );
}

#[test]
fn a_barrier_is_not_copied_where_work_items_may_leave_apart() {
    let leaves = "if %c { jump ^exit } ^early\n barrier[local]";
    check(Pass::Unroll, &doubling("[unroll]", "4:i32", leaves), expect![[""]]);
}

#[test]
fn only_harmless_invariants_leave_a_loop() {
    let invariants = "%square: i32 = mul %n, %n
        %ratio: i32 = sdiv 100:i32, %square
        %vote: i32 = opaque[0 varying] %square
        %sum: i32 = add %ratio, %vote
        store[4] %p, %sum";
    check(
        Pass::Hoist,
        &doubling("", "%n", invariants),
        expect![[r#"
        fn @f(%0: i32, %1: ptr.global, %2: bool) {
          %3: i32 = mul %0, %0
          loop ^1(%4: i32 = 1:i32) {
            %5: bool = sle %0, %4
            if %5 {
              jump ^0
            } else {
              jump ^2
            } ^2
            %6: i32 = sdiv 100:i32, %3
            %7: i32 = opaque[0 varying] %3
            %8: i32 = add %6, %7
            store[4] %1, %8
            %9: ptr.global = ptradd[4] %1, %4
            store[4] %9, %0
            %10: i32 = add %4, %4
            jump ^3(%10)
          } continuing ^3(%11: i32) {
            jump ^1(%11)
          } ^0
          return
        }
    "#]],
    );
}

#[test]
fn a_store_is_dead_unless_something_may_read_it() {
    check(
        Pass::DeadStores,
        "fn @f(%p: ptr.global, %q: ptr.global, %l: ptr.local) {
          store[4] %p, 1:i32
          %unrelated: i32 = load[4] %l
          store[4] %p, %unrelated
          %alias: i32 = load[4] %q
          store[4] %p, %alias
          barrier[global]
          store[4] %p, 4:i32
          return
        }",
        expect![[r#"
            fn @f(%0: ptr.global, %1: ptr.global, %2: ptr.local) {
              %3: i32 = load[4] %2
              store[4] %0, %3
              %4: i32 = load[4] %1
              store[4] %0, %4
              barrier[global]
              store[4] %0, 4:i32
              return
            }
        "#]],
    );
}

#[test]
fn only_exact_reductions_are_made() {
    check(
        Pass::StrengthReduction,
        "fn @f(%i: i32, %x: f32, %p: ptr.global) -> i32 {
          %quarter: f32 = fdiv %x, 4.0:f32
          %third: f32 = fdiv %quarter, 3.0:f32
          store[4] %p, %third
          %r: i32 = mul[nsw] %i, 8:i32
          return %r
        }",
        expect![[r#"
            fn @f(%0: i32, %1: f32, %2: ptr.global) -> i32 {
              %3: f32 = fmul %1, 0.25:f32
              %4: f32 = fdiv %3, 3.0:f32
              store[4] %2, %4
              %5: i32 = shl[nsw] %0, 3:i32
              return %5
            }
        "#]],
    );
}

#[test]
fn a_rebuild_forwards_stores_and_sees_through_aggregates() {
    check(
        Pass::Simplify,
        "fn @f(%s: type.1, %i: i32, %p: ptr.global.13, %c: bool) -> i32 {
          %t: type.1 = replace[0] %s, %i
          %a: i32 = member[0] %t
          store[1] %p, %a
          %b: i32 = load[1] %p
          if %c { %d: i32 = add %b, 1:i32
            jump ^if(%d) } else { jump ^if(%b) } ^if(%r: i32)
          return %r
        }",
        expect![[r#"
            fn @f(%0: type.1, %1: i32, %2: ptr.global.13, %3: bool) -> i32 {
              store[1] %2, %1
              %4: i32 = add %1, 1:i32
              %5: i32 = select %3, %4, %1
              return %5
            }
        "#]],
    );
}
