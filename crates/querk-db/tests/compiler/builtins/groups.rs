//! Functions of work-groups and sub-groups. Each kernel compares them with a plain loop, so the
//! tests hold for any size of sub-group.

use querk_db::Stage;

use crate::support::{check_run_with, compile, dump, launch, try_compile};

const CL2: &[&str] = &["-cl-std=CL2.0"];

const PRELUDE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #define VALUE(i) ((T)((int)(((i) * 7 + 3) % 11) - 4))
    #define ADD(a, b) (T)((a) + (b))
    #define MUL(a, b) (T)((a) * (b))
    #define AND(a, b) ((a) & (b))
    #define OR(a, b) ((a) | (b))
    #define XOR(a, b) ((a) ^ (b))
    #define FOLD(op, identity, end, value) ({ \\
        T folded = identity; for (uint i = 0; i < (end); i++) folded = op(folded, value); folded; })
";

/// Each type with its least and its greatest value.
const TYPES: [(&str, &str, &str); 7] = [
    ("char", "CHAR_MIN", "CHAR_MAX"),
    ("ushort", "0", "USHRT_MAX"),
    ("half", "-INFINITY", "INFINITY"),
    ("int", "INT_MIN", "INT_MAX"),
    ("ulong", "0", "ULONG_MAX"),
    ("float", "-INFINITY", "INFINITY"),
    ("double", "-INFINITY", "INFINITY"),
];

/// Runs one work-group, in every work-item of which each claim must hold.
#[track_caller]
fn check_claims(ty: &str, setup: &str, claims: &[String], sizes: &[&[u32]]) {
    let checks = claims
        .iter()
        .enumerate()
        .map(|(nth, claim)| format!("atomic_add(out + {nth}, {claim});\n"));
    let source = format!(
        "#define T {ty}\n{PRELUDE} kernel void k(global uint *out) {{ {setup}\n{} }}",
        checks.collect::<String>()
    );
    let words = compile(&source, CL2);
    for size in sizes {
        let output = launch(&words, size, &[&format!("buffer:uint:zeros={}", claims.len())]);
        let counts: Vec<&str> = output.split_whitespace().skip(1).collect();
        let all = size.iter().product::<u32>().to_string();
        let false_claims: Vec<_> =
            claims.iter().zip(&counts).filter(|(_, count)| **count != all).collect();
        assert!(
            counts.len() == claims.len() && false_claims.is_empty(),
            "{ty} {size:?}: {false_claims:#?}"
        );
    }
}

/// The reduction and both scans, where work-item `i` of `size` has `value`, and this one is `id`.
fn combinations(prefix: &str, name: &str, op: &str, identity: &str, value: &str) -> [String; 3] {
    [("reduce", "size"), ("scan_inclusive", "id + 1"), ("scan_exclusive", "id")].map(
        |(span, end)| {
            format!("{prefix}_{span}_{name}(x) == FOLD({op}, {identity}, {end}, {value})")
        },
    )
}

fn arithmetic(prefix: &str, least: &str, most: &str, value: &str) -> Vec<String> {
    let operations = [("add", "ADD", "0"), ("min", "min", most), ("max", "max", least)];
    operations
        .iter()
        .flat_map(|(name, op, identity)| combinations(prefix, name, op, identity, value))
        .collect()
}

fn owned(claims: &[&str]) -> Vec<String> {
    claims.iter().map(ToString::to_string).collect()
}

const IN_WORK_GROUP: &str = "uint id = get_local_linear_id();
    uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    T x = VALUE(id);";

const IN_SUB_GROUP: &str = "uint id = get_sub_group_local_id(), size = get_sub_group_size();
    uint full = get_max_sub_group_size(), base = get_sub_group_id() * full;
    T x = VALUE(base + id);";

#[test]
fn work_groups_reduce_and_scan_at_each_type() {
    for (ty, least, most) in &TYPES[2..] {
        let mut claims = arithmetic("work_group", least, most, "VALUE(i)");
        claims.push("work_group_broadcast(x, 2, 1) == VALUE(7)".to_owned());
        check_claims(ty, IN_WORK_GROUP, &claims, &[&[5, 3]]);
    }
}

#[test]
fn a_work_group_may_have_any_size() {
    let mut claims = combinations("work_group", "add", "ADD", "0", "VALUE(i)").to_vec();
    claims.extend(owned(&[
        "work_group_any(id == size - 1) && !work_group_any(id == size)",
        "work_group_all(id + 1) && !work_group_all(id)",
        "work_group_broadcast(x, 0) == VALUE(0)",
        "work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1) == VALUE(size - 1)",
        "id == (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0)",
        "get_global_linear_id() == id && get_enqueued_local_size(1) == get_local_size(1)",
    ]));
    check_claims("int", IN_WORK_GROUP, &claims, &[&[1], &[256], &[257], &[15, 6, 7]]);
}

#[test]
fn sub_groups_combine_and_exchange_each_type() {
    for (ty, least, most) in TYPES {
        let mut claims = arithmetic("sub_group", least, most, "VALUE(base + i)");
        claims.extend(owned(&[
            "sub_group_broadcast(x, 1) == VALUE(base + 1)",
            "sub_group_broadcast((T)(x + 1), size - 1) == (T)(VALUE(base + size - 1) + 1)",
            "get_num_sub_groups() * full == 32",
            "sub_group_broadcast_first(x) == VALUE(base)",
            "sub_group_shuffle(x, size - 1 - id) == VALUE(base + size - 1 - id)",
            "sub_group_shuffle_xor(x, 1) == VALUE(base + (id ^ 1))",
            "(sub_group_shuffle_up(x, 1) == VALUE(base + id - 1)) | id == 0",
            "(sub_group_shuffle_down(x, 1) == VALUE(base + id + 1)) | id == size - 1",
            "sub_group_rotate(x, -1) == VALUE(base + (id + full - 1) % full)",
            "sub_group_clustered_rotate(x, 3, 2) == VALUE(base + (id ^ 1))",
            "sub_group_non_uniform_all_equal((T)base) && !sub_group_non_uniform_all_equal(x)",
        ]));
        check_claims(ty, IN_SUB_GROUP, &claims, &[&[32]]);
    }
}

#[test]
fn sub_groups_vote_and_know_their_sizes() {
    let prefix = "sub_group_non_uniform";
    let operations =
        [("mul", "MUL", "1"), ("and", "AND", "~0u"), ("or", "OR", "0"), ("xor", "XOR", "0")];
    let mut claims: Vec<String> = operations
        .iter()
        .flat_map(|(name, op, identity)| {
            combinations(prefix, name, op, identity, "VALUE(base + i)")
        })
        .collect();
    for (name, op, identity) in
        [("logical_and", "AND", "1"), ("logical_or", "OR", "0"), ("logical_xor", "XOR", "0")]
    {
        claims.extend(combinations(prefix, name, op, identity, "(VALUE(base + i) != 0)"));
    }
    claims.extend(owned(&[
        "base + id == get_local_id(0) && size == min(full, 19 - base)",
        "get_enqueued_num_sub_groups() == (18 + full) / full",
        "get_num_sub_groups() == (18 + full) / full",
        "sub_group_elect() == (id == 0)",
        "sub_group_any(id == 1) & !sub_group_all(id == 1) & sub_group_all(7)",
        "odd.x == (0xaaaaaaaa & ((1 << size) - 1)) && sub_group_inverse_ballot(odd) == id % 2",
        "sub_group_ballot_bit_extract((uint4)(0, 0, 4, 0), 65 + id % 2) == id % 2",
        "sub_group_ballot_bit_count(odd) == size / 2",
        "sub_group_ballot_inclusive_scan(odd) == (id + 1) / 2",
        "sub_group_ballot_exclusive_scan(odd) == id / 2",
        "sub_group_ballot_find_lsb(odd) == 1",
        "sub_group_ballot_find_msb(odd) == ((size - 2) | 1)",
        "get_sub_group_eq_mask().x == 1 << id && get_sub_group_lt_mask().x == (1 << id) - 1",
        "get_sub_group_le_mask().x == (2 << id) - 1",
        "(get_sub_group_ge_mask().x & 3) == (3 << id & 3) && (get_sub_group_gt_mask().x & 3) == (id ? 0 : 2)",
        "sub_group_non_uniform_broadcast((uint8)(x, 1, 2, 3, 4, 5, 6, x + 1), 2).s7 == VALUE(base + 2) + 1",
        "({ shared[base + id] = x; sub_group_barrier(CLK_LOCAL_MEM_FENCE); shared[base] == VALUE(base); })",
    ]));
    let setup =
        format!("{IN_SUB_GROUP} local uint shared[19]; uint4 odd = sub_group_ballot(id % 2);");
    check_claims("uint", &setup, &claims, &[&[19]]);
}

#[test]
fn a_vote_counts_only_those_that_reach_it() {
    let source = "kernel void k(global int *out) {
        int id = get_local_id(0), all = sub_group_non_uniform_reduce_add(1), some = 0;
        if (id != 1) some = sub_group_non_uniform_reduce_add(1);
        out[id] = 10 * all + some;
    }";
    check_run_with(CL2, source, &[3], &["buffer:int:zeros=3"], "out: 32 30 32");
    assert_eq!(dump(source, CL2, Stage::Ir).matches("sub_group_combine").count(), 2);
}

#[test]
fn sub_groups_need_a_newer_spirv() {
    let source = "kernel void k(global uint *out) {\n*out = get_sub_group_id(); }";
    let errors = try_compile(source, &["-spv-version=1.0"]).unwrap_err();
    assert!(
        errors.contains("needs `-spv-version=1.3`") && errors.contains("test.cl:2:8"),
        "{errors}"
    );
}

/// NVIDIA's driver gets this wrong if the function stays.
#[test]
fn a_function_with_a_sub_group_operation_is_inlined() {
    let source = "__attribute__((noinline)) uint scaled(uint a) {
            return a * 38 + sub_group_scan_inclusive_max(a) + get_local_id(0);
        }
        kernel void k(global uint *out) { *out = scaled(*out + 16) + scaled(*out + 8); }";
    check_run_with(CL2, source, &[1], &["buffer:uint:1"], &format!("out: {}", 39 * (17 + 9)));
    assert!(!dump(source, CL2, Stage::Assembly).contains("OpFunctionCall"));
}
