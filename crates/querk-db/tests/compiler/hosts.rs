//! The ABI's variants: offsets, non-uniform groups, the module's data, and where values go.

use expect_test::{Expect, expect};
use querk_db::Stage;
use querk_run::NdRange;

use crate::support::{MODES, compile, dump, launch, launch_over};

/// Checks the reflection, and that the kernel leaves the same as with the default ABI.
fn check_variant(source: &str, flags: &[&str], args: &[&str], expect: Expect) {
    expect.assert_eq(&dump(source, flags, Stage::Reflection));
    let usual = launch(&compile(source, &[]), &[2], args);
    assert_eq!(launch(&compile(source, flags), &[2], args), usual);
}

const VALUES: &str = "
    constant short squares[] = {0, 1, 4, 9};
    kernel void k(char c, global float *out, constant float *table, float3 v) {
        size_t i = get_global_id(0);
        out[i] = table[i + 3] + c + v.z + squares[i + 2];
    }
    kernel void other(global int *out) { *out = 1; }";
const VALUE_ARGS: [&str; 4] =
    ["char:-3", "buffer:float:zeros=2", "buffer:float:0,0,0,100,200,0,0,0", "float3:1,2,0.5"];

#[test]
fn values_can_go_in_one_uniform_buffer() {
    check_variant(
        VALUES,
        &["-pod-ubo", "-distinct-kernel-descriptor-sets"],
        &VALUE_ARGS,
        expect![[r#"
            kernel k, 4 arguments
              0 c: value in uniform buffer, set 0, binding 2, offset 0, size 1
              1 out: storage buffer, set 0, binding 0
              2 table: storage buffer, set 0, binding 1
              3 v: value in uniform buffer, set 0, binding 2, offset 16, size 12
            kernel other, 1 argument
              0 out: storage buffer, set 1, binding 0
            spec constants work-group size: ids 0, 1, 2
        "#]],
    );
}

#[test]
fn values_can_have_a_buffer_each() {
    check_variant(
        VALUES,
        &["-cluster-pod-kernel-args=0", "-constant-args-ubo"],
        &VALUE_ARGS,
        expect![[r#"
            kernel k, 4 arguments
              0 c: value in uniform buffer, set 0, binding 0, offset 0, size 1
              1 out: storage buffer, set 0, binding 1
              2 table: uniform buffer, set 0, binding 2
              3 v: value in uniform buffer, set 0, binding 3, offset 0, size 12
            kernel other, 1 argument
              0 out: storage buffer, set 0, binding 0
            spec constants work-group size: ids 0, 1, 2
        "#]],
    );
}

#[test]
fn values_follow_the_launch_and_constants_can_be_uploaded() {
    let flags = [
        "-global-offset",
        "-cl-arm-non-uniform-work-group-size",
        "-module-constants-in-storage-buffer",
    ];
    check_variant(
        VALUES,
        &flags,
        &VALUE_ARGS,
        expect![[r#"
        kernel k, 4 arguments
          0 c: value in push constants, offset 32, size 1
          1 out: storage buffer, set 0, binding 0
          2 table: storage buffer, set 0, binding 1
          3 v: value in push constants, offset 48, size 12
        kernel other, 1 argument
          0 out: storage buffer, set 0, binding 0
        push constant global offset: offset 0, size 12
        push constant region offset: offset 16, size 12
        spec constants work-group size: ids 0, 1, 2
        constant data of 32 bytes: storage buffer, set 1, binding 0
    "#]],
    );
}

#[test]
fn values_leave_push_constants_that_are_too_small() {
    check_variant(
        VALUES,
        &["-max-pushconstant-size=16", "-max-ubo-size=16"],
        &VALUE_ARGS,
        expect![[r#"
            kernel k, 4 arguments
              0 c: value in storage buffer, set 0, binding 2, offset 0, size 1
              1 out: storage buffer, set 0, binding 0
              2 table: storage buffer, set 0, binding 1
              3 v: value in storage buffer, set 0, binding 2, offset 16, size 12
            kernel other, 1 argument
              0 out: storage buffer, set 0, binding 0
            spec constants work-group size: ids 0, 1, 2
        "#]],
    );
}

const FACTS: &str = "
    kernel void k(global uint *out) {
        uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
        uint digits[] = {
            get_global_id(1), get_group_id(0), get_group_id(1), get_local_size(0),
            get_local_size(1), get_num_groups(0), get_global_size(1), get_work_dim(),
        };
        for (int i = 0; i < 8; i++) out[y * get_global_size(0) + x] = out[y * get_global_size(0) + x] * 10 + digits[i];
    }";

fn check_facts(flags: &[&str], global: [u32; 2], local: [u32; 2], offset: [u32; 2]) {
    let range = NdRange {
        global_size: global.into(),
        local_size: local.into(),
        global_offset: offset.into(),
    };
    let zeros = format!("buffer:uint:zeros={}", global[0] * global[1]);
    let expected = (0..global[1]).flat_map(|y| (0..global[0]).map(move |x| [x, y])).map(|id| {
        let group = |axis: usize| id[axis] / local[axis];
        let size = |axis: usize| local[axis].min(global[axis] - group(axis) * local[axis]);
        let groups = global[0].div_ceil(local[0]);
        let digits =
            [id[1] + offset[1], group(0), group(1), size(0), size(1), groups, global[1], 2];
        digits.iter().fold(0, |number, digit| number * 10 + digit).to_string()
    });
    let out = launch_over(&compile(FACTS, flags), range, &[&zeros]);
    let out: Vec<&str> = out.split_whitespace().filter(|word| !word.ends_with(':')).collect();
    assert_eq!(out, expected.collect::<Vec<_>>(), "{flags:?}");
}

#[test]
fn a_launch_can_have_an_offset() {
    for flag in ["-global-offset", "-global-offset-push-constant"] {
        check_facts(&[flag], [4, 2], [2, 1], [70, 5]);
    }
}

#[test]
fn groups_at_the_edges_can_be_smaller() {
    check_facts(&["-cl-std=CL2.0"], [5, 3], [2, 2], [0, 0]);
    check_facts(&["-cl-arm-non-uniform-work-group-size", "-global-offset"], [7, 2], [3, 4], [9, 3]);
}

#[test]
fn program_scope_variables_hold_pointers_to_each_other() {
    let source = "
        typedef struct Node { int value; global struct Node *next; } Node;
        global Node last = {30, 0}, first = {10, &last}, spare;
        constant char *global greeting = \"hi\";
        global int *constant value = &last.value;
        int count() { static global int calls = 5; return ++calls; }
        kernel void k(global int *out, int n) {
            // No address is uniform, since lavapipe loads from such a one even in a branch not taken.
            size_t id = get_local_id(0);
            if (id == n) return;
            spare = (Node){20, first.next};
            first.next = &spare;
            for (global Node *node = &first + id; node; node = node->next) *out++ = node->value;
            *out++ = greeting[n + id] + value[id];
            *out++ = count() * count();
        }";
    for mode in MODES {
        let flags = [mode, &["-cl-std=CL2.0", "-module-constants-in-storage-buffer"]].concat();
        let out = launch(&compile(source, &flags), &[2], &["buffer:int:zeros=5", "int:1"]);
        assert_eq!(out, "out: 10 20 30 135 42", "{mode:?}");
    }
}

#[test]
fn kernels_agree_on_where_variables_are() {
    let source = "global int a = 1, b = 2, unused = 3;
        kernel void first() { b++; }
        kernel void k(global int *out) { *out = a * 10 + b; }";
    let flags = ["-cl-std=CL2.0"];
    expect![[r#"
        kernel first, 0 arguments
        kernel k, 1 argument
          0 out: storage buffer, set 0, binding 0
        spec constants work-group size: ids 0, 1, 2
        variable data of 64 bytes: storage buffer, set 1, binding 0
    "#]]
    .assert_eq(&dump(source, &flags, Stage::Reflection));
    assert_eq!(launch(&compile(source, &flags), &[1], &["buffer:int:zeros=1"]), "out: 12");
}
