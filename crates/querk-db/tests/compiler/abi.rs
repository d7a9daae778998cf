//! Where arguments go, and what the module says about its buffers.

use expect_test::{Expect, expect};
use querk_db::Stage;

use crate::support::{MODES, check_run, compile, dump, launch};

fn check_reflection(source: &str, flags: &[&str], expect: Expect) {
    expect.assert_eq(&dump(source, flags, Stage::Reflection));
}

const MIXED: &str = "
    kernel void k(global float *out, char c, global int *unused, float3 v, local float *scratch,
                  short s, constant float *table) {
        scratch[get_local_id(0)] = table[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = scratch[1 - get_local_id(0)] + c + v.z + s + get_work_dim();
    }";

#[test]
fn values_are_push_constants_and_used_buffers_are_bound_in_order() {
    check_reflection(MIXED, &[], expect![]);
    let args = [
        "buffer:float:zeros=2",
        "char:-3",
        "null",
        "float3:1,2,0.5",
        "local:8",
        "short:-300",
        "buffer:float:1000,2000",
    ];
    check_run(MIXED, &[2], &args, "out: 1698.5 698.5");
}

#[test]
fn physical_pointers_are_members_of_the_block() {
    check_reflection(MIXED, MODES[2], expect![]);
}

#[test]
fn argument_info_keeps_unused_arguments() {
    check_reflection(
        "kernel __attribute__((reqd_work_group_size(4, 2, 1)))
         void k(global const volatile uint *restrict p, write_only image2d_t image, uchar4 v) {}",
        &["-cl-kernel-arg-info"],
        expect![],
    );
}

#[test]
fn large_values_move_to_a_uniform_buffer() {
    let source = "
        typedef struct { char tag; int items[40]; } Table;
        kernel void k(global int *out, Table table, long16 wide) {
            table.items[0] += table.tag;
            out[get_global_id(0)] = table.items[get_global_id(0) * 39] + wide.sf;
        }";
    check_reflection(source, &[], expect![]);
    let items: Vec<String> = (1..=40).map(|item| item.to_string()).collect();
    let table = format!("struct:char:7/int:{}", items.join(","));
    check_run(source, &[2], &["buffer:int:zeros=2", &table, "long16:100"], "out: 108 140");
}

#[test]
fn literal_samplers_take_the_first_set_and_printf_the_last() {
    let source = r#"
        kernel void first(global float4 *out, read_only image2d_t image) {
            *out = read_imagef(image, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, (int2)(0));
        }
        kernel void k(int n) { printf("%s: %d %.1f\n", n ? "some" : "none", n, 0.5f); }"#;
    check_reflection(source, &[], expect![]);
    check_run(source, &[1], &["int:4"], "some: 4 0.5");
}

/// The decorations of each storage buffer variable, by binding. lavapipe ignores them.
fn buffer_decorations(source: &str) -> String {
    let text = dump(source, &[], Stage::Assembly);
    let variables =
        text.lines().filter(|line| line.contains("OpVariable") && line.ends_with("StorageBuffer"));
    let describe = |line: &str| {
        let prefix = format!("OpDecorate {} ", line.split_whitespace().next().unwrap());
        let decorations = text.lines().filter_map(|line| line.trim().strip_prefix(&prefix));
        decorations.filter(|it| !it.starts_with("DescriptorSet")).collect::<Vec<_>>().join(", ")
    };
    let mut lines: Vec<String> = variables.map(describe).collect();
    lines.sort();
    lines.join("; ")
}

#[test]
fn buffers_may_alias_unless_they_are_restrict() {
    let source = "kernel void k(global int *a, global const int *b, global const int *restrict c, constant int *d) {
        a[0] = b[0] + c[0] + d[0];
    }";
    let expected =
        "Binding 0, Aliased; Binding 1, Aliased; Binding 2, NonWritable; Binding 3, NonWritable";
    assert_eq!(buffer_decorations(source), expected);
}

#[test]
fn two_views_of_one_buffer_alias() {
    let source = "kernel void k(global int *restrict a) { a[0] = ((global short *)a)[5]; }";
    assert_eq!(buffer_decorations(source), "Binding 0, Aliased; Binding 0, Aliased");
}

#[test]
fn buffers_are_coherent_if_volatile_or_shared_across_a_barrier() {
    let source = |fence: &str| {
        format!(
            "kernel void k(global int *restrict shared, global int *restrict result, volatile global int *restrict flag) {{
                shared[get_global_id(0)] = *flag;
                barrier({fence});
                result[get_global_id(0)] = shared[0];
            }}"
        )
    };
    assert_eq!(
        buffer_decorations(&source("CLK_GLOBAL_MEM_FENCE")),
        "Binding 0, Coherent; Binding 1; Binding 2, Coherent"
    );
    assert_eq!(
        buffer_decorations(&source("CLK_LOCAL_MEM_FENCE")),
        "Binding 0; Binding 1; Binding 2, Coherent"
    );
    assert!(
        dump(&source("CLK_GLOBAL_MEM_FENCE"), MODES[2], Stage::Assembly).contains(" 0 Coherent")
    );
}

#[test]
fn one_buffer_may_be_passed_twice() {
    let source = "kernel void k(global int *a, global int *b) { int before = *b; *a = 5; a[1] = before + *b; }";
    for mode in MODES {
        assert_eq!(
            launch(&compile(source, mode), &[1], &["buffer:int:1,0:print", "same:0"]),
            "a: 5 6"
        );
    }
}

#[test]
fn a_natural_array_needs_no_shifts() {
    let source =
        "kernel void k(global float4 *restrict out, global const float4 *restrict in, float by) {
        size_t i = get_global_id(0);
        out[i] = in[i].wzyx * by;
    }";
    expect![].assert_eq(&dump(source, &[], Stage::Assembly));
}

#[test]
fn kernels_share_an_equal_helper() {
    let source = "
        __attribute__((noinline)) int twice(int x) { return 2 * x; }
        kernel void first(global int *p) { *p = twice(*p); }
        kernel void k(global int *p) { *p = twice(twice(*p)); }";
    assert_eq!(dump(source, &[], Stage::Assembly).matches("OpFunctionEnd").count(), 3);
    check_run(source, &[1], &["buffer:int:3"], "p: 12");
}
