//! Each kind of finding, with its witness, beside the nearest kernel that is right.

use querk_lint::{Extent, Finding, Owner, TouchKind};

use crate::{GROUP_SIZE, exchange, kernel, report};

#[test]
fn a_read_races_with_another_work_items_write_unless_a_barrier_orders_them() {
    let findings = report(&exchange("")).findings;
    let [Finding::Race { element, first, second, weak_barrier: None, .. }] = &findings[..] else {
        panic!("{findings:?}");
    };
    assert_eq!(element.owner, Owner::Global("tile".into()));
    assert_eq!((first.kind, second.kind), (TouchKind::Read, TouchKind::Write));
    assert_eq!(first.local_id[0] + second.local_id[0], GROUP_SIZE - 1);
    assert_eq!(element.offset, 4 * i64::from(second.local_id[0]));

    assert_eq!(report(&exchange("barrier[local]")).findings, []);
}

#[test]
fn a_barrier_with_the_wrong_fence_is_named() {
    let findings = report(&exchange("barrier[global]")).findings;
    assert!(matches!(findings[..], [Finding::Race { weak_barrier: Some(_), .. }]), "{findings:?}");
}

#[test]
fn two_stores_race_only_if_their_values_differ() {
    let storing = |value| report(&kernel(&format!("store[4] %data, {value}"))).findings;
    assert!(matches!(storing("%id")[..], [Finding::Race { .. }]));
    assert_eq!(storing("1:i32"), []);
}

#[test]
fn a_barrier_that_part_of_a_group_misses_diverges() {
    let below = |limit: u32| {
        let body = format!(
            "%arrives: bool = ult %id, {limit}:i32\nif %arrives {{ barrier[local] }} ^after"
        );
        report(&kernel(&body)).findings
    };
    let findings = below(3);
    let [Finding::Divergence { waiting, absent, branch: Some(_), .. }] = &findings[..] else {
        panic!("{findings:?}");
    };
    assert_eq!((waiting.local_id, *absent), ([0, 0, 0], [3, 0, 0]));
    assert_eq!(below(GROUP_SIZE), []);
}

#[test]
fn the_last_work_item_steps_past_the_array() {
    let body = "%next: ptr.local = ptradd[4] %own, 1:i32  store[4] %next, %id";
    let findings = report(&kernel(body)).findings;
    let [Finding::OutOfBounds { element, touch, extent, .. }] = &findings[..] else {
        panic!("{findings:?}");
    };
    assert_eq!((element.offset, *extent, touch.local_id), (32, Extent::Declared(32), [7, 0, 0]));
}

#[test]
fn unwritten_local_memory_counts_only_if_it_reaches_the_host() {
    let storing_to = |pointer| {
        report(&kernel(&format!("%word: i32 = load[4] %own  store[4] {pointer}, %word"))).findings
    };
    assert!(matches!(storing_to("%result")[..], [Finding::Uninitialized { .. }]));
    assert_eq!(storing_to("%own"), []);
}

/// The load comes before the store that it depends on, so the analysis must come back to it. A run
/// cannot compute the result of `opaque`, and so must not claim to know where the last store goes.
#[test]
fn an_address_that_comes_round_a_loop_through_memory_is_not_guessed() {
    let indexed_by = |index: &str| {
        let body = format!(
            "%slot: ptr.private = alloca[4 4]
            %unknown: i32 = opaque[0 pure] %id
            store[4] %slot, %id
            loop ^head(%i: i32 = 0:i32) {{
              %is_done: bool = eq %i, 2:i32
              if %is_done {{ jump ^exit }} ^go_on
              %index: i32 = load[4] %slot
              %word: ptr.local = ptradd[4] @tile:ptr.local, %index
              store[4] %word, %id
              store[4] %slot, {index}
              jump ^next
            }} continuing ^next {{
              %after: i32 = add %i, 1:i32
              jump ^head(%after)
            }} ^exit"
        );
        report(&kernel(&body)).findings
    };
    assert!(matches!(indexed_by("0:i32")[..], [Finding::Race { .. }]));
    assert_eq!(indexed_by("%unknown"), []);
}
