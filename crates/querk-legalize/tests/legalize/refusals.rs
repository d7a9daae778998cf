//! What needs real addresses is refused under logical addressing, and only there.

use querk_ir::Program;
use querk_ir::text::parse;
use querk_legalize::{RefusalReason, legalize};
use querk_target::{KnownArgument, Target};
use querk_testkit::kernel_of;

use crate::abi_of;

fn refusal_for(
    text: &str,
    target: &Target,
    arguments: Option<&[KnownArgument]>,
) -> Option<RefusalReason> {
    let program = parse(text).unwrap();
    let kernel = kernel_of(program.entry());
    let (_, abi) = abi_of(&kernel, &program, target);
    let result = legalize(&kernel, &program, &Program::default(), target, &abi, arguments);
    result.err().map(|refusal| refusal.reason)
}

fn refusal(text: &str) -> Option<RefusalReason> {
    refusal_for(text, &Target::default(), None)
}

const FOLLOWS_HOST_POINTER: &str = "fn @k(%list: ptr.global) ptr64 {
  %node: ptr.global = load[8] %list
  store[4] %node, 1:i32
}";

const COMPARES_BUFFERS: &str = "fn @k(%a: ptr.global, %b: ptr.global) ptr64 {
  %is_same: bool = eq %a, %b
  %word: i32 = zext %is_same
  store[4] %a, %word
}";

#[test]
fn only_physical_addressing_follows_the_hosts_pointers_and_compares_buffers() {
    assert_eq!(refusal(FOLLOWS_HOST_POINTER), Some(RefusalReason::HostPointer));
    assert_eq!(refusal(COMPARES_BUFFERS), Some(RefusalReason::ComparedBuffers));
    let mut physical = Target::default();
    physical.host.physical = true;
    for text in [FOLLOWS_HOST_POINTER, COMPARES_BUFFERS] {
        assert_eq!(refusal_for(text, &physical, None), None);
    }
}

#[test]
fn a_launch_that_knows_its_buffers_may_compare_them() {
    let buffer = KnownArgument::with_contents(&[0; 4]);
    for second in [buffer, KnownArgument::Same(0), KnownArgument::Null] {
        let arguments = Some(&[buffer, second][..]);
        assert_eq!(refusal_for(COMPARES_BUFFERS, &Target::default(), arguments), None);
    }
}

#[test]
fn a_pointer_from_the_host_is_found_behind_private_memory() {
    let through_table = |stored: &str| {
        refusal(&format!(
            "fn @k(%list: ptr.global, %i: i32) {{
              %table: ptr.private = alloca[8 4]
              %other: ptr.private = alloca[8 4]
              %node: ptr.global = load[4] %list
              store[4] %table, {stored}
              copy[8 4] %other, %table
              %slot: ptr.private = ptradd[4] %other, %i
              %loaded: ptr.global = load[4] %slot
              store[4] %loaded, 1:i32
            }}"
        ))
    };
    assert_eq!(through_table("%node"), Some(RefusalReason::HostPointer));
    assert_eq!(through_table("%list"), None);
}

#[test]
fn two_pointers_that_are_chosen_together_are_into_one_buffer() {
    let compared_with = |other: &str| {
        refusal(&format!(
            "fn @k(%a: ptr.global, %b: ptr.global, %i: i32) {{
              %is_first: bool = eq %i, 0:i32
              %start: ptr.global = select %is_first, %a, %b
              %a_end: ptr.global = ptradd[4] %a, %i
              %b_end: ptr.global = ptradd[4] %b, %i
              %end: ptr.global = select %is_first, {other}
              %is_before: bool = ult %start, %end
              %word: i32 = zext %is_before
              store[4] %a, %word
            }}"
        ))
    };
    assert_eq!(compared_with("%a_end, %b_end"), None);
    assert_eq!(compared_with("%b_end, %a_end"), Some(RefusalReason::ComparedBuffers));
}

#[test]
fn opencl_cannot_hold_a_variable_that_points_at_itself() {
    let pointing_at = |target: &str| {
        let text = format!(
            r#"global @end: global, size 4, align 4 = "00"
            global @ring: global, size 4, align 4 = "00", at 0 {target} 0
            fn @k() {{ store[4] @ring:ptr.global, 0:i32 }}"#
        );
        querk_legalize::opencl::check(&parse(&text).unwrap()).map_err(|refusal| refusal.reason)
    };
    assert_eq!(pointing_at("@ring"), Err(RefusalReason::CyclicData));
    assert_eq!(pointing_at("@end"), Ok(()));
}
