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
    check_reflection(
        MIXED,
        &[],
        expect![[r#"
        kernel k, 7 arguments
          0 out: storage buffer, set 0, binding 0
          1 c: value in push constants, offset 0, size 1
          3 v: value in push constants, offset 16, size 12
          4 scratch: local memory, spec id 3, element size 4
          5 s: value in push constants, offset 32, size 2
          6 table: storage buffer, set 0, binding 1
        spec constants work-group size: ids 0, 1, 2
        spec constant work dimension: id 4
    "#]],
    );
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
    check_reflection(
        MIXED,
        MODES[2],
        expect![[r#"
        kernel k, 7 arguments
          0 out: address in push constants, offset 0, size 8
          1 c: value in push constants, offset 8, size 1
          2 unused: address in push constants, offset 16, size 8
          3 v: value in push constants, offset 32, size 12
          4 scratch: local memory, spec id 3, element size 4
          5 s: value in push constants, offset 48, size 2
          6 table: address in push constants, offset 56, size 8
        spec constants work-group size: ids 0, 1, 2
        spec constant work dimension: id 4
    "#]],
    );
}

#[test]
fn argument_info_keeps_unused_arguments() {
    check_reflection(
        "kernel __attribute__((reqd_work_group_size(4, 2, 1)))
         void k(global const volatile uint *restrict p, write_only image2d_t image, uchar4 v) {}",
        &["-cl-kernel-arg-info"],
        expect![[r#"
            kernel k, 3 arguments
              attributes: reqd_work_group_size(4,2,1)
              required work-group size: 4, 2, 1
              0 p (uint*, address 0x119b, access 0x11a3, qualifiers 0x7): storage buffer, set 0, binding 0
              1 image (image2d_t, address 0x119b, access 0x11a1, qualifiers 0x0): storage image, set 0, binding 1
              2 v (uchar4, address 0x119e, access 0x11a3, qualifiers 0x0): value in push constants, offset 0, size 4
        "#]],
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
    check_reflection(
        source,
        &[],
        expect![[r#"
        kernel k, 3 arguments
          0 out: storage buffer, set 0, binding 0
          1 table: value in uniform buffer, set 0, binding 1, offset 0, size 164
          2 wide: value in uniform buffer, set 0, binding 1, offset 256, size 128
        spec constants work-group size: ids 0, 1, 2
    "#]],
    );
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
    check_reflection(
        source,
        &[],
        expect![[r#"
        kernel first, 2 arguments
          0 out: storage buffer, set 1, binding 0
          1 image: sampled image, set 1, binding 1
        kernel k, 1 argument
          may use printf
          0 n: value in push constants, offset 0, size 4
        spec constants work-group size: ids 0, 1, 2
        literal sampler 0x14: set 0, binding 0
        printf buffer of 1048576 bytes: storage buffer, set 2, binding 0
        printf 0: "some", sizes []
        printf 1: "none", sizes []
        printf 2: "%s: %d %.1f\n", sizes [4, 4, 8]
    "#]],
    );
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
        let mut decorations: Vec<&str> =
            decorations.filter(|it| !it.starts_with("DescriptorSet")).collect();
        decorations.sort_by_key(|it| !it.starts_with("Binding"));
        decorations.join(", ")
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
    expect![[r#"
        ; SPIR-V
        ; Version: 1.3
        ; Generator: 0x00000000
        ; Bound: 57
        ; Schema: 0
                       OpCapability Shader
                       OpExtension "SPV_KHR_non_semantic_info"
                 %43 = OpExtInstImport "NonSemantic.ClspvReflection.5"
                       OpMemoryModel Logical GLSL450
                       OpEntryPoint GLCompute %26 "k" %gl_GlobalInvocationId
                 %44 = OpString "k"
                 %45 = OpString ""
                 %46 = OpString "out"
                 %47 = OpString "in"
                 %48 = OpString "by"
                       OpDecorate %3 SpecId 0
                       OpDecorate %4 SpecId 1
                       OpDecorate %5 SpecId 2
                       OpDecorate %gl_WorkgroupSize BuiltIn WorkgroupSize
                       OpMemberDecorate %_struct_9 0 Offset 0
                       OpDecorate %_struct_9 Block
                       OpDecorate %gl_GlobalInvocationId BuiltIn GlobalInvocationId
                       OpDecorate %_runtimearr_v4float ArrayStride 16
                       OpDecorate %_struct_19 Block
                       OpMemberDecorate %_struct_19 0 Offset 0
                       OpMemberDecorate %_struct_19 0 NonWritable
                       OpDecorate %21 NonWritable
                       OpDecorate %21 DescriptorSet 0
                       OpDecorate %21 Binding 1
                       OpDecorate %_struct_23 Block
                       OpMemberDecorate %_struct_23 0 Offset 0
                       OpDecorate %25 DescriptorSet 0
                       OpDecorate %25 Binding 0
                       OpDecorate %37 NoContraction
               %uint = OpTypeInt 32 0
             %v3uint = OpTypeVector %uint 3
                  %3 = OpSpecConstant %uint 1
                  %4 = OpSpecConstant %uint 1
                  %5 = OpSpecConstant %uint 1
        %gl_WorkgroupSize = OpSpecConstantComposite %v3uint %3 %4 %5
               %void = OpTypeVoid
                  %8 = OpTypeFunction %void
          %_struct_9 = OpTypeStruct %uint
        %_ptr_PushConstant__struct_9 = OpTypePointer PushConstant %_struct_9
                 %11 = OpVariable %_ptr_PushConstant__struct_9 PushConstant
        %_ptr_PushConstant_uint = OpTypePointer PushConstant %uint
             %uint_0 = OpConstant %uint 0
              %float = OpTypeFloat 32
        %_ptr_Input_v3uint = OpTypePointer Input %v3uint
        %gl_GlobalInvocationId = OpVariable %_ptr_Input_v3uint Input
            %v4float = OpTypeVector %float 4
        %_runtimearr_v4float = OpTypeRuntimeArray %v4float
         %_struct_19 = OpTypeStruct %_runtimearr_v4float
        %_ptr_StorageBuffer__struct_19 = OpTypePointer StorageBuffer %_struct_19
                 %21 = OpVariable %_ptr_StorageBuffer__struct_19 StorageBuffer
        %_ptr_StorageBuffer_v4float = OpTypePointer StorageBuffer %v4float
         %_struct_23 = OpTypeStruct %_runtimearr_v4float
        %_ptr_StorageBuffer__struct_23 = OpTypePointer StorageBuffer %_struct_23
                 %25 = OpVariable %_ptr_StorageBuffer__struct_23 StorageBuffer
             %uint_3 = OpConstant %uint 3
             %uint_1 = OpConstant %uint 1
             %uint_2 = OpConstant %uint 2
             %uint_4 = OpConstant %uint 4
                 %26 = OpFunction %void None %8
                 %27 = OpLabel
                 %28 = OpAccessChain %_ptr_PushConstant_uint %11 %uint_0
                 %29 = OpLoad %uint %28
                 %30 = OpBitcast %float %29
                 %31 = OpLoad %v3uint %gl_GlobalInvocationId
                 %32 = OpCompositeExtract %uint %31 0
                 %33 = OpAccessChain %_ptr_StorageBuffer_v4float %21 %uint_0 %32
                 %34 = OpLoad %v4float %33
                 %35 = OpVectorShuffle %v4float %34 %34 3 2 1 0
                 %36 = OpCompositeConstruct %v4float %30 %30 %30 %30
                 %37 = OpFMul %v4float %35 %36
                 %38 = OpAccessChain %_ptr_StorageBuffer_v4float %25 %uint_0 %32
                       OpStore %38 %37
                       OpReturn
                       OpFunctionEnd
                 %49 = OpExtInst %void %43 Kernel %26 %44 %uint_3 %uint_0 %45
                 %50 = OpExtInst %void %43 ArgumentInfo %46
                 %51 = OpExtInst %void %43 ArgumentStorageBuffer %49 %uint_0 %uint_0 %uint_0 %50
                 %52 = OpExtInst %void %43 ArgumentInfo %47
                 %53 = OpExtInst %void %43 ArgumentStorageBuffer %49 %uint_1 %uint_0 %uint_1 %52
                 %54 = OpExtInst %void %43 ArgumentInfo %48
                 %55 = OpExtInst %void %43 ArgumentPodPushConstant %49 %uint_2 %uint_0 %uint_4 %54
                 %56 = OpExtInst %void %43 SpecConstantWorkgroupSize %uint_0 %uint_1 %uint_2
    "#]]
    .assert_eq(&dump(source, &[], Stage::Assembly));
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
