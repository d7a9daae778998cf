//! `querk compile --emit reflection-json`

use expect_test::expect;
use serde_json::Value;

use crate::support::{BAD, Folder};

const SOURCE: &str = r#"
    constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    constant uchar table[] = {1, 2, 254, 255};
    global int total = 258;
    __attribute__((reqd_work_group_size(4, 2, 1)))
    kernel void größe(global float4 *out, int unused, read_only image3d_t image, sampler_t given, local int *tile) {
        local int own[8];
        uint i = get_global_id(0);
        own[i] = tile[i] = total++ + get_work_dim();
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = read_imagef(image, nearest, (int4)0) + read_imagef(image, given, (int4)1);
        printf("\"%d\"\t\\ é %s\n", table[own[tile[0]]] + get_image_channel_order(image), "</x>");
    }"#;

/// One line for each kernel's argument and each other field, which is easier to read than the indented form.
fn condensed(json: &str) -> String {
    let Value::Object(mut fields) = serde_json::from_str(json).unwrap() else { panic!("{json}") };
    let mut lines = Vec::new();
    for kernel in fields.remove("kernels").unwrap().as_array_mut().unwrap() {
        let arguments = kernel.as_object_mut().unwrap().remove("arguments").unwrap();
        lines.push(format!("kernel: {kernel}\n"));
        lines.extend(arguments.as_array().unwrap().iter().map(|it| format!("  {it}\n")));
    }
    lines.extend(fields.iter().map(|(name, value)| format!("{name}: {value}\n")));
    lines.concat()
}

fn described(flags: &str) -> String {
    let folder = Folder::with(&[("k.cl", SOURCE)]);
    let compile = format!("compile k.cl -cl-std=CL2.0 {flags}");
    let json = folder.succeeds(&format!("{compile} --emit reflection-json"));
    folder.succeeds(&compile);
    folder.succeeds("compile k.spv --emit reflection-json -o out/");
    assert_eq!(folder.read("out/k.reflection.json"), json.as_bytes());
    condensed(&json)
}

#[test]
fn a_module_for_vulkan_has_all_of_its_reflection() {
    expect![[r#"
        kernel: {"argument_count":5,"argument_properties":[{"block":"push_constants","offset":20,"ordinal":2,"property":"channel_order","size":4},{"block":"push_constants","offset":24,"ordinal":3,"property":"sampler_mask","size":4}],"attributes":"reqd_work_group_size(4,2,1)","may_use_printf":true,"name":"größe","required_sub_group_size":null,"required_work_group_size":[4,2,1]}
          {"binding":0,"declaration":{"access_qualifier":4515,"address_qualifier":4507,"type_name":"float4*","type_qualifier":0},"kind":"storage_buffer","name":"out","ordinal":0,"set":1}
          {"block":"push_constants","declaration":{"access_qualifier":4515,"address_qualifier":4510,"type_name":"int","type_qualifier":0},"kind":"value","name":"unused","offset":16,"ordinal":1,"size":4}
          {"binding":1,"declaration":{"access_qualifier":4512,"address_qualifier":4507,"type_name":"image3d_t","type_qualifier":0},"kind":"sampled_image","name":"image","ordinal":2,"set":1}
          {"binding":2,"declaration":{"access_qualifier":4515,"address_qualifier":4510,"type_name":"sampler_t","type_qualifier":0},"kind":"sampler","name":"given","ordinal":3,"set":1}
          {"declaration":{"access_qualifier":4515,"address_qualifier":4508,"type_name":"int*","type_qualifier":0},"element_size":4,"kind":"local_memory","name":"tile","ordinal":4,"spec_id":3}
        constant_data: [{"hex":"0102feff00000000000000000000000000000000000000000000000000000000","location":{"binding":0,"kind":"storage_buffer","set":2},"size":32}]
        literal_samplers: [{"binding":0,"mask":20,"set":0},{"binding":1,"mask":21,"set":0}]
        local_variable_sizes: [32]
        printf_buffer: {"location":{"binding":0,"kind":"storage_buffer","set":3},"size":1048576}
        printf_strings: [{"argument_sizes":[],"id":0,"text":"</x>"},{"argument_sizes":[4,4],"id":1,"text":"\"%d\"\t\\ é %s\n"}]
        push_constants: [{"name":"region_offset","offset":0,"size":12}]
        spec_constants: {"global_offset":null,"max_sub_group_size":null,"work_dim":4,"work_group_size":[0,1,2]}
        target: "vulkan"
        variable_data: [{"hex":"0201000000000000000000000000000000000000000000000000000000000000","location":{"binding":1,"kind":"storage_buffer","set":2},"size":32}]
        version: 1
    "#]].assert_eq(&described("-module-constants-in-storage-buffer -cl-kernel-arg-info"));
}

#[test]
fn addresses_and_uniform_blocks_say_where_they_are() {
    let flags = "-arch=spir64 -physical-storage-buffers -pod-ubo -global-offset -cl-uniform-work-group-size";
    expect![[r#"
        kernel: {"argument_count":5,"argument_properties":[{"block":"push_constants","offset":0,"ordinal":2,"property":"channel_order","size":4},{"block":"push_constants","offset":4,"ordinal":3,"property":"sampler_mask","size":4}],"attributes":"reqd_work_group_size(4,2,1)","may_use_printf":true,"name":"größe","required_sub_group_size":null,"required_work_group_size":[4,2,1]}
          {"binding":2,"block":"uniform_buffer","declaration":null,"kind":"address","name":"out","offset":0,"ordinal":0,"set":1,"size":8}
          {"binding":2,"block":"uniform_buffer","declaration":null,"kind":"value","name":"unused","offset":8,"ordinal":1,"set":1,"size":4}
          {"binding":0,"declaration":null,"kind":"sampled_image","name":"image","ordinal":2,"set":1}
          {"binding":1,"declaration":null,"kind":"sampler","name":"given","ordinal":3,"set":1}
          {"declaration":null,"element_size":4,"kind":"local_memory","name":"tile","ordinal":4,"spec_id":3}
        constant_data: []
        literal_samplers: [{"binding":0,"mask":20,"set":0},{"binding":1,"mask":21,"set":0}]
        local_variable_sizes: [32]
        printf_buffer: {"location":{"binding":0,"kind":"storage_buffer","set":3},"size":1048576}
        printf_strings: [{"argument_sizes":[],"id":0,"text":"</x>"},{"argument_sizes":[4,4],"id":1,"text":"\"%d\"\t\\ é %s\n"}]
        push_constants: []
        spec_constants: {"global_offset":[4,5,6],"max_sub_group_size":null,"work_dim":7,"work_group_size":null}
        target: "vulkan"
        variable_data: [{"hex":"0201000000000000000000000000000000000000000000000000000000000000","location":{"binding":0,"kind":"storage_buffer","set":2},"size":32}]
        version: 1
    "#]].assert_eq(&described(flags));
}

#[test]
fn a_module_for_opencl_has_its_signatures() {
    expect![[r#"
        kernel: {"argument_count":5,"name":"größe","required_work_group_size":[4,2,1]}
          {"address_space":"global","kind":"pointer","name":"out","ordinal":0}
          {"kind":"value","name":"unused","ordinal":1,"size":4}
          {"dimension":"3d","kind":"image","name":"image","ordinal":2}
          {"kind":"sampler","name":"given","ordinal":3}
          {"address_space":"local","kind":"pointer","name":"tile","ordinal":4}
        pointer_size: 8
        target: "opencl"
        version: 1
    "#]]
    .assert_eq(&described("--target opencl"));
}

#[test]
fn a_source_with_errors_gives_no_json() {
    let outcome = Folder::with(&[("k.cl", BAD)]).querk("compile k.cl --emit reflection-json");
    assert_eq!((outcome.code, &*outcome.stdout), (1, ""));
}
