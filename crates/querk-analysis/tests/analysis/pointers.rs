//! Provenance, aliasing and purity.

use querk_analysis::{Effect, PointerClasses, PointerSource, fixed_place, object_of};

use crate::{analysed, stores};

/// It stores through: `a`, `b`, a variable, `a` plus 12 bytes, a choice of `a` and `b`, and a
/// pointer from memory.
const POINTERS: &str = "fn @k(%a: ptr.global, %b: ptr.global, %is_first: bool) {
  %variable: ptr.private = alloca[4 4]
  %moved: ptr.global = ptradd[4] %a, 3:i32
  %generic: ptr.generic = spacecast %moved
  %chosen: ptr.global = select %is_first, %a, %b
  %loaded: ptr.global = load[4] %a
  store[4 volatile] %a, 0:i32
  store[4 volatile] %b, 0:i32
  store[4 volatile] %variable, 0:i32
  store[4 volatile] %generic, 0:i32
  store[4 volatile] %chosen, 0:i32
  store[4 volatile] %loaded, 0:i32
}";

fn pointers(function: &querk_ir::Function) -> [querk_ir::Value; 6] {
    std::array::from_fn(|at| stores(function)[at][1])
}

#[test]
fn a_pointer_is_traced_through_arithmetic_and_casts() {
    let (function, _) = analysed(POINTERS, |_| {});
    let all @ [a, _, _, moved, ..] = pointers(&function);
    assert_eq!(fixed_place(&function, moved), Some((a, 12)));
    use PointerSource::{Argument, Choice, Private, Unknown};
    assert_eq!(
        all.map(|it| PointerSource::of(&function, object_of(&function, it))),
        [Argument(0), Argument(1), Private { size: 4 }, Argument(0), Choice, Unknown]
    );
}

#[test]
fn a_choice_puts_its_arms_in_one_class() {
    let (function, facts) = analysed(POINTERS, |_| {});
    let classes = PointerClasses::of(&function, &facts.tree);
    assert_eq!(pointers(&function).map(|it| classes.class_of(it).unwrap()), [0, 0, 1, 0, 0, 2]);
    assert_eq!(classes.class_of(function.params()[2]), None);
}

#[test]
fn restrict_keeps_arguments_apart_but_not_what_may_be_based_on_them() {
    let aliases_of_a = |is_restrict: bool| {
        let (function, facts) =
            analysed(POINTERS, |kernel| kernel.params[0].qualifiers.restrict = is_restrict);
        let all = pointers(&function);
        all.map(|other| facts.memory.may_alias(&function, all[0], other))
    };
    assert_eq!(aliases_of_a(false), [true, true, false, true, true, true]);
    assert_eq!(aliases_of_a(true), [true, false, false, true, true, true]);
}

#[test]
fn a_call_is_pure_if_its_callees_touch_only_their_own_variables() {
    let (function, facts) = analysed(
        "global @counter: global, size 4, align 4
        fn @own(%x: i32) -> i32 {
          %array: ptr.private = alloca[8 4]
          %slot: ptr.private = ptradd[4] %array, %x
          store[4] %slot, %x
          return %x
        }
        fn @count() { store[4] @counter:ptr.global, 1:i32 }
        fn @indirect() { call @count() }
        fn @k(%x: i32) {
          %y: i32 = call @own(%x)
          call @indirect()
        }",
        |_| {},
    );
    let effects = function.calls().map(|(call, _)| facts.memory.effect(&function, call));
    assert_eq!(effects.collect::<Vec<_>>(), [Effect::None, Effect::Other]);
}
