//! What a module asks of its host and its device, and the runner's checks of that.

use querk_db::Stage;
use querk_interface::Interface;
use querk_run::{Arg, Module, NdRange, RunError};
use querk_testkit::{PHYSICAL_FLAGS, llvm_ir, vulkan_device};

use crate::support::{compile, dump, launch, try_compile};

/// Launches one group of the kernel `k`, and gives what its first argument then holds.
fn try_launch(words: &[u32], size: u32, args: &[Arg]) -> querk_run::Result<Arg> {
    let range = NdRange { global_size: vec![size], local_size: vec![size], ..NdRange::default() };
    let mut args = args.to_vec();
    vulkan_device().unwrap().launch(&Module::new(words)?, "k", &range, &mut args)?;
    Ok(args.swap_remove(0))
}

#[track_caller]
fn unsupported(result: querk_run::Result<Arg>) -> String {
    match result {
        Err(RunError::Unsupported(message)) => message,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_required_sub_group_size_is_met_or_refused() {
    let source = |size: u32| {
        format!(
            "__attribute__((intel_reqd_sub_group_size({size}))) kernel void k(global int *out);
            kernel void k(global int *out) {{ out[get_global_id(0)] = sub_group_reduce_add(1); }}"
        )
    };
    let mut met = 0;
    for size in [1, 3, 4, 8, 16, 32, 128] {
        let words = compile(&source(size), &["-cl-std=CL2.0"]);
        assert_eq!(
            Interface::read(&words).unwrap().reflection.kernels[0].required_subgroup_size,
            Some(size)
        );
        match try_launch(&words, 128, &[Arg::buffer_of_words(&[0; 128])]) {
            Ok(out) => {
                assert_eq!(out, Arg::buffer_of_words(&[size; 128]));
                met += 1;
            }
            refused => {
                assert!(unsupported(refused).contains(&format!("sub-groups of {size} lanes")))
            }
        }
    }
    assert!(met > 0);
    let for_opencl = dump(&source(16), &["-cl-std=CL2.0", "--target=opencl"], Stage::Assembly);
    assert!(for_opencl.contains("SubgroupSize 16"), "{for_opencl}");
    let from_llvm =
        compile(&llvm_ir(&source(16), &["-cl-std=CL2.0", "--target=spir64"]).unwrap(), &["-xir"]);
    assert_eq!(
        Interface::read(&from_llvm).unwrap().reflection.kernels[0].required_subgroup_size,
        Some(16)
    );
    assert!(try_compile(&source(0), &[]).unwrap_err().contains("invalid-attribute"));
}

/// A host's push-constant range ends with the last value that reflection gives.
#[test]
fn a_block_is_no_larger_than_its_reflection() {
    let words_in_block = |params: &str, value: &str, flags: &[&str]| {
        let source = format!("kernel void k(global float *out{params}) {{ *out = {value}; }}");
        let assembly = dump(&source, flags, Stage::Assembly);
        let offsets =
            assembly.lines().filter_map(|line| line.split_once(" Offset ")?.1.parse().ok());
        offsets.max().map(|last: u32| last / 4 + 1)
    };
    assert_eq!(words_in_block("", "get_global_id(0)", &["-cl-std=CL2.0"]), Some(3));
    assert_eq!(words_in_block(", float3 v", "v.z", &[]), Some(3));
    assert_eq!(words_in_block(", char c, float3 v", "v.z", &["-pod-ubo"]), Some(7));
    assert_eq!(words_in_block(", long3 v", "v.z + get_global_id(0)", &["-cl-std=CL2.0"]), Some(14));
    assert_eq!(
        words_in_block(", int n", "n + get_global_id(0)", &["-cl-std=CL2.0", "-pod-ubo"]),
        Some(3)
    );
}

#[test]
fn local_memory_is_checked_for_each_kernel_with_its_arguments() {
    let source = |words: u32| {
        format!(
            "#define BODY(t, u) t[out[0]] = 1; u[0] = 2; barrier(CLK_LOCAL_MEM_FENCE); out[1] = t[out[2]] + u[out[2]];
            __attribute__((noinline)) void use(global uint *out, local uint *t, local uint *u) {{ BODY(t, u) }}
            kernel void k(global uint *out, local uint *u) {{ local uint t[{words}]; use(out, t, u); }}
            kernel void other(global uint *out) {{ local uint t[5000], u[1]; BODY(t, u) }}"
        )
    };
    let run = |words, bytes| {
        try_launch(
            &compile(&source(words), &[]),
            1,
            &[Arg::buffer_of_words(&[0; 3]), Arg::Local(bytes)],
        )
    };
    assert_eq!(run(5000, 4).unwrap(), Arg::buffer_of_words(&[0, 3, 0]));
    let limit =
        vulkan_device().unwrap().adapter().description.limits.max_compute_shared_memory_size;
    for (words, bytes) in [(limit / 2, 4), (limit / 4 - 100, 1000)] {
        let needed = format!("{} bytes of local memory", 4 * words + bytes);
        assert!(unsupported(run(words, bytes)).contains(&needed));
    }
}

#[test]
fn kernels_share_local_variables_of_one_size() {
    let source = "#define K(name) kernel void name(global int *o) { \\
            local int t[2500], u[2500]; t[o[0]] = 1; u[o[0]] = 2; barrier(CLK_LOCAL_MEM_FENCE); \\
            o[1] = 10 * t[o[2]] + u[o[2]]; }
        K(other) K(k)";
    let words = compile(source, &[]);
    assert_eq!(Interface::read(&words).unwrap().reflection.workgroup_variable_sizes, [10_000; 2]);
    assert_eq!(launch(&words, &[1], &["buffer:int:0,0,0"]), "o: 0 12 0");
}

#[test]
fn a_float_control_is_checked_at_its_own_width() {
    let source = "kernel void k(global double *p) { *p += 1; }";
    let flushing = compile(source, &["-denorm-flush-to-zero=64"]);
    let message = unsupported(try_launch(&flushing, 1, &[Arg::Buffer(vec![0; 8])]));
    assert!(message.contains("DenormFlushToZero"), "{message}");
}

#[test]
fn the_runner_asks_for_the_float_controls_that_the_device_has() {
    for version in ["-spv-version=1.0", "-spv-version=1.5"] {
        let words = compile("kernel void k(global float *p) { *p += 1; }", &[version]);
        let asking = vulkan_device()
            .unwrap()
            .adapter()
            .with_float_controls(&Module::new(&words).unwrap(), "k")
            .unwrap();
        querk_testkit::validate(&asking).unwrap();
        let assembly = querk_spirv::disassemble(&asking).unwrap();
        for mode in ["SignedZeroInfNanPreserve 32", "RoundingModeRTE 32"] {
            assert_eq!(assembly.matches(mode).count(), 1, "{assembly}");
        }
        let again = vulkan_device()
            .unwrap()
            .adapter()
            .with_float_controls(&Module::new(&asking).unwrap(), "k");
        assert_eq!(again.unwrap(), asking);
    }
}

#[test]
fn a_choice_between_device_memory_and_another_kind_loads_only_from_one() {
    let source = "kernel void k(global int *out, int choice) {
        local int shared[2];
        int own[2] = {5, 6};
        shared[0] = 7;
        int *p = choice == 1 ? shared : choice == 2 ? (int *)own : (int *)out;
        out[1] = p[0];
    }";
    for level in ["-O", "-O0"] {
        let words = compile(source, &[&PHYSICAL_FLAGS[..], &["-cl-std=CL2.0", level]].concat());
        for (choice, expected) in
            [("int:0", "out: 3 3"), ("int:1", "out: 3 7"), ("int:2", "out: 3 5")]
        {
            assert_eq!(launch(&words, &[1], &["buffer:int:3,0", choice]), expected);
        }
    }
}

#[test]
fn a_move_between_address_spaces_may_overlap() {
    let source = |to: u32, from: u32| {
        format!(
            "target triple = \"spir64\"
            define spir_kernel void @k(ptr addrspace(1) %p, i64 %to, i64 %from, i64 %n) {{
              %p.1 = getelementptr i8, ptr addrspace(1) %p, i64 %to
              %p.4 = addrspacecast ptr addrspace(1) %p.1 to ptr addrspace(4)
              %q.1 = getelementptr i8, ptr addrspace(1) %p, i64 %from
              %q.4 = addrspacecast ptr addrspace(1) %q.1 to ptr addrspace(4)
              call void @llvm.memmove.p{to}.p{from}.i64(ptr addrspace({to}) %p.{to}, ptr addrspace({from}) %q.{from}, i64 %n, i1 false)
              ret void
            }}
            declare void @llvm.memmove.p{to}.p{from}.i64(ptr addrspace({to}), ptr addrspace({from}), i64, i1)"
        )
    };
    for (to, from) in [(4, 1), (1, 4), (1, 1), (4, 4)] {
        for flags in [&["-xir"][..], &["-xir", PHYSICAL_FLAGS[0], PHYSICAL_FLAGS[1]]] {
            let words = compile(&source(to, from), flags);
            let moved =
                |to, from| launch(&words, &[1], &["buffer:uchar:1,2,3,4,5", to, from, "ulong:4"]);
            assert_eq!(moved("ulong:1", "ulong:0"), "p: 1 1 2 3 4");
            assert_eq!(moved("ulong:0", "ulong:1"), "p: 2 3 4 5 5");
        }
    }
}

#[test]
fn a_declaration_needs_no_size_until_it_is_used() {
    let declaration = "extern constant struct palette shades;";
    let completed = format!(
        "{declaration} struct palette {{ int a, b; }}; constant struct palette shades = {{1, 2}};
        kernel void k(global int *out) {{ *out = shades.b; }}"
    );
    assert_eq!(launch(&compile(&completed, &[]), &[1], &["buffer:int:0"]), "out: 2");
    let defined_later = format!(
        "{declaration} struct palette {{ int a, b; }}; kernel void k(global int *out) {{ *out = shades.b; }}
        constant struct palette shades = {{1, 2}};"
    );
    assert_eq!(launch(&compile(&defined_later, &[]), &[1], &["buffer:int:0"]), "out: 2");
    for statement in
        ["*out = sizeof shades;", "*out = shades.b;", "shades;", "struct palette own = shades;"]
    {
        let source = format!("{declaration} kernel void k(global int *out) {{ {statement} }}");
        let errors = try_compile(&source, &[]).unwrap_err();
        assert!(!errors.contains("internal-error"), "{errors}");
    }
    assert!(try_compile("constant struct palette shades = {1};", &[]).is_err());
}

#[test]
fn a_type_that_the_target_lacks_is_one_error() {
    let sources = [
        ("-fp64=0", "kernel void k(global double *o) { o[0] = sqrt(o[1]) + fabs(o[2]); }"),
        (
            "-fp64=0",
            "typedef double4 V; kernel void k(global V *o) { o[0] = dot(o[1], o[2]) * o[3].x; }",
        ),
        ("-fp16=0", "kernel void k(global half2 *o) { o[0] = sqrt(o[1]); }"),
    ];
    for (flag, source) in sources {
        let errors = try_compile(source, &[flag]).unwrap_err();
        assert_eq!(errors.matches("error[").count(), 1, "{errors}");
    }
}

#[test]
fn a_long_loop_runs_to_its_end_or_is_an_error() {
    let source = "kernel void k(global uint *out, uint n) {
        uint mixed = 1, count = 0;
        for (uint i = 0; i < n; i++) { mixed = mixed * mixed + i; count += 1 + (mixed == 0x12345); }
        *out = count;
        if (n > 5) return;
        out[1] = 1;
    }";
    for version in ["-spv-version=1.0", "-spv-version=1.5"] {
        let words = compile(source, &["-O0", version]);
        let run = |count: u32| {
            let range = NdRange { global_size: vec![1], ..NdRange::default() };
            let mut args =
                vec![Arg::buffer_of_words(&[0, 0]), Arg::Value(count.to_le_bytes().into())];
            vulkan_device().unwrap().launch_adapted(
                &Module::new(&words)?,
                "k",
                &range,
                &mut args,
            )?;
            Ok(args.swap_remove(0))
        };
        assert_eq!(run(60_000).unwrap(), Arg::buffer_of_words(&[60_000, 0]));
        match run(200_000) {
            Ok(out) => assert_eq!(out, Arg::buffer_of_words(&[200_000, 0])),
            cut_short => assert!(unsupported(cut_short).contains("ended the loops of `k` early")),
        }
    }
}

/// A lane that read only zeros would never leave the first loop.
#[test]
fn unused_lanes_do_not_use_up_the_drivers_iterations() {
    let source = "kernel void k(global int *p) {
        int end = get_global_id(0);
        while (p[end] >= 0) end++;
        for (int i = 0; i < end; i++) p[i] += end;
    }";
    crate::support::check_run(source, &[1], &["buffer:int:0,1,2,3,4,5,-1"], "p: 6 7 8 9 10 11 -1");
}
