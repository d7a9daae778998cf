//! Pointers and storage that the execution cases and generated programs do not reach.

use crate::support::{MODES, check_run, compile, launch};

#[test]
fn bytes_beside_an_atomic_counter_in_local_memory() {
    check_run(
        "typedef struct { uchar marks[4]; int count; } Shared;
         kernel void k(global uint *out) {
             local Shared shared;
             if (get_local_id(0) == 0) shared.count = 0;
             barrier(CLK_LOCAL_MEM_FENCE);
             shared.marks[get_local_id(0)] = get_local_id(0) + 1;
             atomic_inc(&shared.count);
             barrier(CLK_LOCAL_MEM_FENCE);
             out[get_local_id(0)] = shared.marks[3 - get_local_id(0)] * 10 + shared.count;
         }",
        &[4],
        &["buffer:uint:zeros=4"],
        "out: 44 34 24 14",
    );
}

#[test]
fn atomics_of_two_widths_in_one_local_object() {
    check_run(
        "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
         typedef struct { int low, high; long wide; } Shared;
         kernel void k(global long *out) {
             local Shared shared;
             int id = get_local_id(0);
             if (id == 0) { shared.low = 0; shared.high = -9; shared.wide = 1L << 40; }
             barrier(CLK_LOCAL_MEM_FENCE);
             atomic_sub(&shared.low, id);
             atomic_max(&shared.high, id - 5);
             atom_add(&shared.wide, id);
             barrier(CLK_LOCAL_MEM_FENCE);
             if (id == 0) { out[0] = shared.low; out[1] = shared.high; out[2] = shared.wide - (1L << 40); }
         }",
        &[4],
        &["buffer:long:zeros=3"],
        "out: -6 -2 6",
    );
}

#[test]
fn packed_members_are_read_and_written_unaligned() {
    check_run(
        "typedef struct __attribute__((packed)) { uchar tag; uint value; ushort tail; } Packed;
         kernel void k(global Packed *items) {
             Packed copies[2] = {items[0], items[1]};
             copies[items[0].tag].value += 0x01010101;
             items[1] = copies[1];
         }",
        &[1],
        &["buffer:uchar:1,0,0,0,0,0,0,9,1,2,3,4,5,6"],
        "items: 1 0 0 0 0 0 0 9 2 3 4 5 5 6",
    );
}

#[test]
fn a_lane_store_leaves_the_other_lanes_to_other_work_items() {
    check_run(
        "kernel void k(global int4 *v) {
             if (get_global_id(0) == 0) v->xz = (int2)(1, 3); else v->yw = (int2)(2, 4);
         }",
        &[2],
        &["buffer:int:zeros=4"],
        "v: 1 2 3 4",
    );
}

#[test]
fn a_pointer_may_step_to_just_before_its_array() {
    check_run(
        "kernel void k(global int *data, int count) {
             int sum = 0;
             for (global int *p = data + count - 1; p >= data; p--) *p = sum += *p;
         }",
        &[1],
        &["buffer:int:1,2,3", "int:3"],
        "data: 6 5 3",
    );
}

#[test]
fn a_pointer_survives_a_round_trip_through_an_integer() {
    check_run(
        "kernel void k(global int *a, global int *b, int which) {
             size_t address = which ? (size_t)b : (size_t)a;
             *(global int *)((address + 7) & ~(size_t)3) = 42;
         }",
        &[1],
        &["buffer:int:1,1", "buffer:int:2,2", "int:1"],
        "b: 2 42",
    );
}

#[test]
fn a_constant_pointer_is_an_argument_or_a_table() {
    check_run(
        "constant int table[2] = {10, 20};
         __attribute__((noinline)) constant int *pick(constant int *given, int i) { return i ? table : given; }
         kernel void k(global int *out, constant int *given) {
             int i = get_global_id(0);
             out[i] = pick(given, i)[1];
         }",
        &[2],
        &["buffer:int:zeros=2", "buffer:int:1,2"],
        "out: 2 20",
    );
}

#[test]
fn long_vectors_cross_calls_and_loops() {
    check_run(
        "__attribute__((noinline)) uchar16 turn(uchar16 v) { return v.s123456789abcdef0; }
         kernel void k(global uchar16 *data, int turns) {
             uchar16 v = *data;
             while (turns--) v = turn(v) + turn((uchar16)(0));
             *data = as_uchar16(as_ulong2(v).yx);
         }",
        &[1],
        &["buffer:uchar:0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "int:2"],
        "data: 10 11 12 13 14 15 0 1 2 3 4 5 6 7 8 9",
    );
}

#[test]
fn large_records_are_cleared_and_copied_in_loops() {
    check_run(
        "typedef struct { short items[301]; } Large;
         kernel void k(global int *out, int at) {
             Large first = {{7}}, second;
             first.items[at] = 5;
             second = first;
             out[0] = second.items[at - 300] * 100 + second.items[at - 1] * 10 + second.items[at];
         }",
        &[1],
        &["buffer:int:zeros=1", "int:300"],
        "out: 705",
    );
}

#[test]
fn a_constant_table_may_outgrow_one_instruction() {
    let source = "constant uchar table[70000] = {[3] = 1, [40000] = 2, [69999] = 3};
        kernel void k(global int *at) { *at = table[*at]; }";
    // The driver would take minutes over it.
    compile(source, &[]);
}

#[test]
fn physical_addressing_follows_pointers_stored_in_buffers() {
    let source = "
        typedef struct Node { global struct Node *next; long value; } Node;
        kernel void k(global Node *nodes, global long *out, global int *missing) {
            if (get_global_id(0) == 0) { nodes[0].next = nodes + 1; nodes[1].value = 8; }
            barrier(CLK_GLOBAL_MEM_FENCE);
            out[get_global_id(0)] = nodes->next->value + (missing ? 100 : 0);
        }";
    let args = ["buffer:long:zeros=4", "buffer:long:zeros=2:print", "null"];
    assert_eq!(launch(&compile(source, MODES[2]), &[2], &args), "out: 8 8");
}

#[test]
fn the_remainder_has_the_sign_of_the_dividend() {
    check_run(
        "kernel void k(global int2 *pairs) { pairs[get_global_id(0)].x %= pairs[get_global_id(0)].y; }",
        &[3],
        &["buffer:int:-7,3,7,-3,-7,-3"],
        "pairs: -1 3 1 -3 -1 -3",
    );
}

#[test]
fn a_byte_that_is_sometimes_a_bool_keeps_all_its_bits() {
    check_run(
        "kernel void k(global int *p) {
             union { bool flag; int number; } u;
             u.flag = p[0];
             p[0] = u.flag;
             u.number = p[1];
             p[1] = u.number + 1;
         }",
        &[1],
        &["buffer:int:7,254"],
        "p: 1 255",
    );
}

#[test]
fn widened_integers_compare_as_they_did_before() {
    check_run(
        "kernel void k(global int *p) {
             long with_sign = p[get_global_id(0)], without = (uint)with_sign;
             p[get_global_id(0)] = (with_sign <= 0) + 10 * (-1 < with_sign) + 100 * (without > 2)
                 + 1000 * ((ulong)with_sign > 2) + 10000 * (without == -1) + 100000 * (without < 0xffffffffL);
         }",
        &[3],
        &["buffer:int:-1,0,3"],
        "p: 1101 100011 101110",
    );
}

/// So many that the legaliser puts them into one variable.
#[test]
fn many_private_arrays_are_reached_through_pointers() {
    const COUNT: usize = 70;
    let each = |line: &dyn Fn(usize) -> String| (0..COUNT).map(line).collect::<String>();
    // Their sizes and alignments differ, and the last byte of each is `k`.
    let declared = each(&|k| {
        let ty = ["uchar", "ushort", "ulong"][k % 3];
        format!(
            "{ty} a{k}[3] = {{~0, ~0, ~0}}; uchar *last{k} = (uchar *)(a{k} + 3) - 1; *last{k} = {k};"
        )
    });
    let by_table = each(&|k| format!("table[{k}] = last{k};"))
        + &format!(
            "for (int i = 0; i < {COUNT}; i++) sum += (i + 1) * (*table[(i + n) % {COUNT}])++;"
        );
    let by_choice = each(&|k| format!("if (n == {k}) chosen = last{k};")) + "*chosen += 100;";
    let source = format!(
        "kernel void k(global ulong *out, int n) {{
            uchar *table[{COUNT}], *chosen = 0; ulong sum = 0;
            {declared} {by_table} {by_choice}
            out[0] = sum; out[1] = a3[2]; out[2] = a4[2]; out[3] = a5[0]; out[4] = (size_t)a5 % 8;
        }}"
    );
    let sum: usize = (0..COUNT).map(|i| (i + 1) * ((i + 3) % COUNT)).sum();
    let expected = format!("out: {sum} 104 {} {} 0", 5 << 8 | 255, u64::MAX);
    check_run(&source, &[1], &["buffer:ulong:zeros=5", "int:3"], &expected);
}
