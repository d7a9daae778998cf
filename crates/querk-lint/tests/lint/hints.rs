use querk_lint::{Checked, Hint};

use crate::{exchange, kernel, report};

fn redundant_barriers(checked: &Checked) -> usize {
    report(checked).hints.iter().filter(|it| matches!(it, Hint::RedundantBarrier(_))).count()
}

#[test]
fn a_barrier_is_redundant_if_nothing_conflicts_across_it() {
    assert_eq!(redundant_barriers(&exchange("barrier[local]")), 0);
    assert_eq!(redundant_barriers(&exchange(&"barrier[local]\n".repeat(3))), 2);
    assert_eq!(redundant_barriers(&kernel("store[4] %own, %id\nbarrier[local]")), 1);
}

#[test]
fn the_last_barrier_in_a_loop_guards_the_next_iteration() {
    let looped = kernel(
        "loop ^head(%i: i32 = 0:i32) {
          %is_done: bool = eq %i, 2:i32
          if %is_done { jump ^exit } ^go_on
          store[4] %own, %i
          barrier[local]
          %word: i32 = load[4] %mirror
          store[4] %result, %word
          barrier[local]
          jump ^next
        } continuing ^next {
          %after: i32 = add %i, 1:i32
          jump ^head(%after)
        } ^exit",
    );
    assert_eq!(redundant_barriers(&looped), 0);
}

#[test]
fn neighbours_that_are_far_apart_in_a_buffer_are_not_coalesced() {
    let hints_for = |stride: u32| {
        let body =
            format!("%word: ptr.global = ptradd[{stride}] %data, %global_id  store[4] %word, %id");
        report(&kernel(&body)).hints
    };
    assert!(matches!(hints_for(256)[..], [Hint::Uncoalesced { stride: Some(256), .. }]));
    assert_eq!(hints_for(4), []);
}
