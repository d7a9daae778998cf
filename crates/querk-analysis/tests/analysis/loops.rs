//! Induction variables, trip counts and ranges.

use expect_test::expect;
use querk_analysis::{Names, Range, loops_text};

use crate::{analysed, stores};

const NEST: &str = "fn @k(%out: ptr.global, %n: i32) {
  loop ^rows(%y: i32 = 0:i32) {
    %is_done: bool = sle %n, %y
    if %is_done { jump ^done } ^a
    loop ^columns(%x: i32 = 2:i32) {
      %is_row_done: bool = sle 11:i32, %x
      if %is_row_done { jump ^row_done } ^b
      store[4 volatile] %out, %x
      jump ^next_column
    } continuing ^next_column {
      %right: i32 = add[nsw] %x, 3:i32
      jump ^columns(%right)
    } ^row_done
    jump ^next_row
  } continuing ^next_row {
    %below: i32 = add[nsw] %y, 1:i32
    jump ^rows(%below)
  } ^done
  %ids: i32x3 = local_id
  %id: i32 = extract[0] %ids
  %odd: i32 = add %id, 5:i32
  store[4 volatile] %out, %odd
}";

#[test]
fn each_loop_of_a_nest_has_a_counter_and_a_trip_count() {
    let (function, facts) = analysed(NEST, |_| {});
    let names = Names { params: &["out".into(), "n".into()], ..Names::NONE };
    expect![[r#"
        function k
          loop
            trips: n; the same for the launch
            i0 starts at 0 and adds 1, at least 0; the same for the launch
            loop
              trips: 3; the same for the launch
              i1 starts at 2 and adds 3, within 2..=11; the same for the launch
    "#]]
    .assert_eq(&loops_text(&function, &facts, &names));
}

#[test]
fn a_loop_holds_only_what_is_inside_it() {
    let (function, facts) = analysed(NEST, |_| {});
    let [[inside, ..], [after, ..]] = stores(&function)[..] else { panic!("there are two") };
    let inner = facts.loops.around(inside).unwrap();
    assert_eq!((inner.depth, inner.is_innermost), (1, true));
    assert_eq!(facts.loops.around(after), None);
    assert!(inner.contains_any(&[inside, after]));
    assert!(!inner.contains_any(&[inner.construct, after]));
}

#[test]
fn a_required_group_size_bounds_the_local_id() {
    let (function, facts) = analysed(NEST, |kernel| kernel.required_size = Some([64, 1, 1]));
    let [_, _, odd] = stores(&function)[1];
    assert_eq!(facts.ranges(&function).get(odd), Range { min: 5, max: 68 });
}
