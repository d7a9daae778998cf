//! Arguments behave as the language says, whichever kind of launch they come with.

use crate::support::*;

#[test]
fn the_execution_cases_give_their_answers() {
    let host = Host::new();
    let input: Vec<u32> =
        (0..64_u32).map(|it| it.wrapping_mul(2_654_435_761).wrapping_add(12_345)).collect();
    for case in querk_testkit::execution_cases().unwrap() {
        let standard = case.flags.iter().find(|flag| flag.starts_with("-cl-std"));
        let options = std::ffi::CString::new(standard.map_or("", String::as_str)).unwrap();
        let kernel = kernel_of(host.program(&case.source, &options), "test");
        let (out, [global, local]) =
            (host.buffer(&[0_u32; 64]), [case.global_size, case.local_size].map(|it| it as usize));
        let code = host.try_launch(
            kernel,
            [&[], &[global], &[local]],
            &[out, host.buffer(&input)].map(Arg::Handle),
        );
        assert_eq!(code, CL_SUCCESS, "{}", case.name);
        assert_eq!(host.read::<u32>(out), case.expected, "{}", case.name);
    }
}

#[test]
fn null_is_null_and_equal_buffers_are_equal() {
    let host = Host::new();
    let tested = host.kernel("kernel void k(global int *out, global int *a, global int *b) { *out = (a ? *a : -1) + (b ? *b : -10); }", c"");
    let compared = host.kernel("kernel void k(global int *out, global int *a, global int *b) { *out = a == b ? (a ? *a : -1) : 0; }", c"");
    let [out, one, two] = [0, 1, 2].map(|number: i32| host.buffer(&[number]));
    for (a, b, expected) in [
        (one, two, [3, 0]),
        (one, one, [2, 1]),
        (null_mut(), two, [1, 0]),
        (null_mut(), null_mut(), [-11, -1]),
    ] {
        let result = |kernel| {
            host.launch(kernel, 1, &[out, a, b].map(Arg::Handle));
            host.read::<i32>(out)[0]
        };
        assert_eq!([tested, compared].map(result), expected);
    }
}

#[test]
fn a_stored_pointer_and_a_variable_last_into_the_next_launch() {
    let host = Host::new();
    let source = "global int *global kept;
        global int count = 10;
        kernel void keep(global int *p) { kept = p + 1; count++; }
        kernel void follow(global int *out) { *out = *kept + count++; }";
    let program = host.program(source, c"-cl-std=CL3.0");
    let (data, out) = (host.buffer(&[0_i32, 500]), host.buffer(&[0_i32]));
    host.launch(kernel_of(program, "keep"), 1, &[Arg::Handle(data)]);
    for (offset, expected) in [(0, 511), (5, 512)] {
        assert_eq!(
            host.try_launch(
                kernel_of(program, "follow"),
                [&[offset], &[1], &[]],
                &[Arg::Handle(out)]
            ),
            CL_SUCCESS
        );
        assert_eq!(host.read::<i32>(out), [expected]);
    }
}

#[test]
fn offsets_edges_and_very_many_groups_give_the_right_ids() {
    let host = Host::new();
    let source = "kernel void k(global uint4 *out) {
        size_t i = get_global_id(0) - get_global_offset(0);
        out[i] = (uint4)(get_global_id(0), get_group_id(0), get_local_size(0), get_num_groups(0));
    }";
    let kernel = host.kernel(source, c"-cl-std=CL3.0");
    for (offset, global, local) in [(0, 8, 4), (100, 8, 4), (3, 10, 4), (0, 140_001, 2)] {
        let out = host.buffer(&vec![[0_u32; 4]; global]);
        assert_eq!(
            host.try_launch(kernel, [&[offset], &[global], &[local]], &[Arg::Handle(out)]),
            CL_SUCCESS
        );
        let ids = |i: usize| {
            [offset + i, i / local, local.min(global - i / local * local), global.div_ceil(local)]
        };
        assert!(
            host.read::<[u32; 4]>(out)
                .into_iter()
                .eq((0..global).map(|i| ids(i).map(|it| it as u32))),
            "{global}"
        );
    }
}

#[test]
fn a_buffer_beyond_any_descriptor_is_reached_to_its_end() {
    let (host, size) = (Host::new(), (1_usize << 27) + 4096);
    let (large, out) =
        (make!(clCreateBuffer(host.context, 0, size, null_mut())).unwrap(), host.buffer(&[0_i32]));
    ok!(clEnqueueWriteBuffer(
        host.queue,
        large,
        CL_TRUE,
        size - 4,
        4,
        [77_i32].as_ptr().cast(),
        0,
        null(),
        null_mut()
    ));
    let kernel = host
        .kernel("kernel void k(global int *out, global int *in, uint at) { *out = in[at]; }", c"");
    host.launch(
        kernel,
        1,
        &[Arg::Handle(out), Arg::Handle(large), Arg::Value(&(size as u32 / 4 - 1).to_ne_bytes())],
    );
    assert_eq!(host.read::<i32>(out), [77]);
    ok!(clReleaseMemObject(large));
}

#[test]
fn values_beyond_the_push_constants_and_local_memory_arrive() {
    let host = Host::new();
    let source = "typedef struct { int words[100]; } Big;
        kernel void k(global int *out, Big big, float3 v, local int *shared) {
            shared[get_local_id(0)] = big.words[99 - get_local_id(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_local_id(0)] = shared[1 - get_local_id(0)] + v.z;
        }";
    let (kernel, out) = (host.kernel(source, c""), host.buffer(&[0_i32; 2]));
    let big: Vec<u8> = (0..100_i32).flat_map(i32::to_ne_bytes).collect();
    let vector = [0.0_f32, 0.0, 1000.0, 0.0].map(f32::to_ne_bytes);
    let args =
        [Arg::Handle(out), Arg::Value(&big), Arg::Value(vector.as_flattened()), Arg::Local(8)];
    assert_eq!(host.try_launch(kernel, [&[], &[2], &[2]], &args), CL_SUCCESS);
    assert_eq!(host.read::<i32>(out), [1098, 1099]);
    assert_eq!(
        ask!(u64, clGetKernelWorkGroupInfo(kernel, null_mut(), CL_KERNEL_LOCAL_MEM_SIZE)),
        [8]
    );
    assert_eq!(text(ask!(u8, clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_TYPE_NAME))), "float3");

    ok!(clSetKernelArg(kernel, 3, 1 << 30, null()));
    assert_eq!(host.try_launch(kernel, [&[], &[2], &[2]], &[]), CL_OUT_OF_RESOURCES);
    assert!(host.take_explanations().contains("bytes of local memory"));
}

#[test]
fn a_list_in_shared_memory_is_followed_where_the_device_has_any() {
    let host = Host::new();
    let nodes = call!(clSVMAlloc(host.context, 0, 32, 4096)).cast::<[usize; 2]>();
    let capabilities = ask!(u64, clGetDeviceInfo(device(), CL_DEVICE_SVM_CAPABILITIES))[0];
    assert_eq!(nodes.is_null(), capabilities == 0);
    if nodes.is_null() {
        return;
    }
    assert_eq!(nodes.addr() % 4096, 0);
    let list = [[0, 30], [nodes.addr(), 12]];
    ok!(clEnqueueSVMMemcpy(
        host.queue,
        CL_TRUE,
        nodes.cast(),
        list.as_ptr().cast(),
        32,
        0,
        null(),
        null_mut()
    ));
    let source = "typedef struct Node { global struct Node *next; long value; } Node;
        kernel void k(global Node *head) { head->value += head->next->value; }";
    let kernel = host.kernel(source, c"");
    ok!(clSetKernelArgSVMPointer(kernel, 0, nodes.wrapping_add(1).cast()));
    host.launch(kernel, 1, &[]);
    ok!(clEnqueueSVMMap(host.queue, CL_TRUE, CL_MAP_READ, nodes.cast(), 32, 0, null(), null_mut()));
    // SAFETY: the memory is mapped.
    assert_eq!(unsafe { *nodes.add(1) }[1], 42);
    call!(clSVMFree(host.context, nodes.cast()));
}

#[test]
fn printf_reaches_standard_output_by_the_end_of_its_launch() {
    let output = in_own_process(&[], || {
        let host = Host::new();
        let kernel = host.kernel(
            r#"kernel void k(int n) { printf("[%d %s %v2hlf]", n, "é", (float2)(0.5f)); }"#,
            c"",
        );
        host.launch(kernel, 2, &[Arg::Value(&7_i32.to_ne_bytes())]);
        host.launch(kernel, 1, &[Arg::Value(&8_i32.to_ne_bytes())]);
        ok!(clFinish(host.queue));
        println!("finished");
    });
    let expected = "[7 é 0.500000,0.500000][7 é 0.500000,0.500000][8 é 0.500000,0.500000]finished";
    assert!(output.is_none_or(|it| String::from_utf8_lossy(&it.stdout).contains(expected)));
}

#[test]
fn bad_arguments_and_sizes_are_errors() {
    let host = Host::new();
    let source = "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k(global int *p, int n) { p[get_local_id(0)] = n; }";
    let (kernel, buffer) = (host.kernel(source, c""), host.buffer(&[0_i32; 4]));
    assert_eq!(
        host.try_launch(kernel, [&[], &[4], &[]], &[Arg::Handle(buffer)]),
        CL_INVALID_KERNEL_ARGS
    );
    let set = |position, size, value: usize| {
        call!(clSetKernelArg(kernel, position, size, (&raw const value).cast()))
    };
    assert_eq!(
        [set(2, 4, 0), set(1, 8, 0), set(0, 4, 0)],
        [CL_INVALID_ARG_INDEX, CL_INVALID_ARG_SIZE, CL_INVALID_ARG_SIZE]
    );
    assert_eq!(
        [set(0, 8, 12_345), set(0, 8, host.queue.addr()), set(1, 4, 9)],
        [CL_INVALID_MEM_OBJECT, CL_INVALID_MEM_OBJECT, CL_SUCCESS]
    );
    let launch = |sizes| host.try_launch(kernel, sizes, &[]);
    assert_eq!(launch([&[], &[4], &[2]]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch([&[], &[6], &[4]]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch([&[], &[4, 1, 1, 1], &[]]), CL_INVALID_WORK_DIMENSION);
    assert_eq!(launch([&[usize::MAX], &[4], &[]]), CL_INVALID_GLOBAL_OFFSET);
    assert_eq!(launch([&[], &[0], &[]]), CL_SUCCESS);
    assert_eq!(host.read::<i32>(buffer), [0; 4]);
    ok!(clReleaseMemObject(buffer));
    assert_eq!(launch([&[], &[4], &[]]), CL_INVALID_KERNEL_ARGS);
    assert_eq!(host.take_explanations(), "argument 0 of `k` has been released");
}

/// The first few shapes each get a module of their own, in which a sub-group may stand for part of a
/// row.
#[test]
fn work_items_have_their_ids_and_neighbours_in_any_shape_of_group() {
    let host = Host::new();
    let source = "kernel void k(global uint *out, global const uint *one) {
        local uint ids[256];
        uint width = get_local_size(0), height = get_local_size(1), own = 0;
        uint place = (get_local_id(2) * height + get_local_id(1)) * width + get_local_id(0);
        for (uint i = 0; i < *one; i++)
            own += (get_global_id(2) * 8 + get_global_id(1)) * 32 + get_global_id(0);
        ids[place] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[own] = ids[place ^ 1];
    }";
    let (kernel, one) = (host.kernel(source, c""), host.buffer(&[1_u32]));
    let expected: Vec<u32> = (0..512).map(|id| id ^ 1).collect();
    for shape in [[16, 4, 2], [8, 8, 1], [32, 1, 2], [4, 2, 2], [16, 2, 1], [2, 8, 2]] {
        let out = host.buffer(&[0_u32; 512]);
        let code =
            host.try_launch(kernel, [&[], &[32, 8, 2], &shape], &[out, one].map(Arg::Handle));
        assert_eq!(code, CL_SUCCESS);
        assert_eq!(host.read::<u32>(out), expected, "{shape:?}");
    }
}
