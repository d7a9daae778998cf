//! `--target opencl`. The modules run on PoCL, which takes a third of a second to build each.

use expect_test::expect;
use querk_db::{Severity, Stage};
use querk_run::NdRange;
use querk_testkit::{OPENCL_FLAG, check_opencl_seeds, execution_cases, in_pocl_process, llvm_ir};

use crate::support::{compile, dump, open, try_compile};

const CL2: &[&str] = &[OPENCL_FLAG, "-cl-std=CL2.0"];

/// Launches the kernel `k` as one work-group.
fn launch(words: &[u32], size: u32, args: &[&str]) -> String {
    let range = NdRange { global_size: vec![size], local_size: vec![size], ..NdRange::default() };
    crate::support::launch_over(words, range, args)
}

#[test]
fn execution_cases_give_their_recorded_words() {
    in_pocl_process(|| {
        for case in execution_cases().unwrap() {
            let flags: Vec<&str> = case.flags.iter().map(String::as_str).collect();
            for level in ["-O0", "-O"] {
                let words = compile(&case.source, &[&[OPENCL_FLAG, level], &flags[..]].concat());
                case.check(&words).unwrap_or_else(|error| panic!("{level}: {error:#}"));
            }
        }
    });
}

#[test]
fn generated_programs_agree_with_the_c_compiler() {
    in_pocl_process(|| {
        check_opencl_seeds(0..2, try_compile).unwrap();
    });
}

const ARGUMENTS: &str = "
    typedef struct { char tag; long2 wide; int tail; } Record;
    __attribute__((reqd_work_group_size(2, 1, 1)))
    kernel void k(global long *restrict out, Record record, float3 three, constant int *table,
                  local int *shared, global int *absent) {
        size_t id = get_local_id(0);
        shared[id] = table[id];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = shared[1 - id] + record.tag + record.wide.y + record.tail + three.z + !absent;
    }";

#[test]
fn every_kind_of_argument_arrives_from_source_and_from_llvm_ir() {
    in_pocl_process(|| {
        let args = [
            "buffer:long:zeros=2",
            "struct:char:1/long2:0,20/int:300",
            "float3:0,0,4000",
            "buffer:int:50000,60000",
            "local:8",
            "null",
        ];
        let from_clang =
            llvm_ir(ARGUMENTS, &["--target=spir64", "-O2", "-cl-kernel-arg-info"]).unwrap();
        let modules =
            [compile(ARGUMENTS, &[OPENCL_FLAG]), compile(&from_clang, &[OPENCL_FLAG, "-x", "ir"])];
        for words in modules {
            assert_eq!(launch(&words, 2, &args), "out: 64322 54322");
        }
    });
}

#[test]
fn reflection_shows_the_signatures() {
    expect![[r#"
        kernel k
          work-group size 2, 1, 1
          0 out: global pointer
          1 record: value, 48 bytes
          2 three: value, 16 bytes
          3 table: constant pointer
          4 shared: local pointer
          5 absent: global pointer
    "#]]
    .assert_eq(&dump(ARGUMENTS, &[OPENCL_FLAG], Stage::Reflection));
}

#[test]
fn pointers_have_64_bits_unless_arch_says_otherwise() {
    let has = |flags: &[&str], model| dump(ARGUMENTS, flags, Stage::Assembly).contains(model);
    assert!(has(&["--target", "opencl"], "Physical64 OpenCL"));
    assert!(has(&["-arch=spir", OPENCL_FLAG], "Physical32 OpenCL"));
    assert!(has(&[OPENCL_FLAG, "-arch=spir"], "Physical32 OpenCL"));
    assert!(has(&[OPENCL_FLAG, "--target=vulkan"], "Logical GLSL450"));
}

#[test]
fn maths_is_the_drivers_own() {
    in_pocl_process(|| {
        let source = "kernel void k(global float *f, global double *d) {
            f[0] = pown(f[0], 3); f[1] = cos(f[1]); f[2] = native_exp2(f[2]); *d = cbrt(*d);
        }";
        let assembly = dump(source, &[OPENCL_FLAG], Stage::Assembly);
        for name in [" pown ", " cos ", " native_exp2 ", " cbrt "] {
            assert!(assembly.contains(name), "{name}\n{assembly}");
        }
        assert!(!assembly.contains(" sin ") && !assembly.contains("OpFunctionCall"), "{assembly}");
        let words = compile(source, &[OPENCL_FLAG]);
        let printed = launch(&words, 1, &["buffer:float:2,0,0", "buffer:double:8"]);
        assert_eq!(printed, "f: 8 1 1\nd: 2");
    });
}

#[test]
fn images_are_sampled_written_and_described() {
    in_pocl_process(|| {
        let source = "
            constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
            kernel void k(read_only image2d_t flat, sampler_t linear, read_only image3d_t deep,
                          write_only image1d_t out) {
                float between = read_imagef(flat, linear, (float2)(1.0f, 0.5f)).x;
                float edge = read_imagef(flat, nearest, (int2)(7, 0)).x;
                write_imagei(out, 0, (int4)(between, edge, read_imagei(deep, (int4)(0, 0, 1, 0)).x, 0));
                write_imagei(out, 1, (int4)(get_image_width(flat), get_image_depth(deep),
                    get_image_channel_order(deep) == CLK_RGBA,
                    get_image_channel_data_type(flat) == CLK_FLOAT));
            }";
        let args = [
            "image2d:2x1:r:float:10,20",
            "sampler:linear,clamp_to_edge",
            "image3d:1x1x2:rgba:char:1,0,0,0,-5,0,0,0",
            "image1d:2:rgba:int",
        ];
        assert_eq!(
            launch(&compile(source, &[OPENCL_FLAG]), 1, &args),
            "out: (15,20,-5,0) (2,2,1,1)"
        );
    });
}

#[test]
fn groups_and_atomics_combine_their_work_items() {
    in_pocl_process(|| {
        let source = "kernel void k(global int *out, global atomic_float *sum) {
            int id = get_local_id(0);
            atomic_fetch_add(sum, 0.5f);
            out[id] = work_group_scan_inclusive_add(id) * 100
                + (sub_group_reduce_add(1) == get_sub_group_size()) * 10
                + (sub_group_shuffle(id, get_sub_group_local_id()) == id);
        }";
        let printed = launch(&compile(source, CL2), 4, &["buffer:int:zeros=4", "buffer:float:1"]);
        assert_eq!(printed, "out: 11 111 311 611\nsum: 3");
    });
}

#[test]
fn non_uniform_votes_need_only_ballots() {
    in_pocl_process(|| {
        let source = "__attribute__((noinline)) int votes(int holds) {
            return 10 * !!sub_group_non_uniform_all(holds) + !!sub_group_non_uniform_any(holds);
        }
        kernel void k(global int *out) {
            int id = get_sub_group_local_id();
            int3 seen = (int3)(votes(id < 0), votes(id == 1), votes(id >= 0));
            if (get_local_id(0) == 0) vstore3(seen, 0, out);
        }";
        assert_eq!(launch(&compile(source, CL2), 4, &["buffer:int:zeros=3"]), "out: 0 1 11");
    });
}

#[test]
fn only_vulkan_defines_its_macro() {
    let source = "#ifdef VULKAN\n#error for Vulkan\n#endif";
    compile(source, &[OPENCL_FLAG]);
    assert!(try_compile(source, &[OPENCL_FLAG, "--target=vulkan"]).is_err());
}

#[test]
fn a_pointer_from_the_host_is_not_refused() {
    let source = "kernel void k(global int *global *table) { **table = 1; }";
    assert!(try_compile(source, &["-cl-std=CL2.0"]).is_err());
    compile(source, CL2);
    let (db, unit) = open(source, CL2);
    assert!(db.check(unit).iter().all(|it| it.severity != Severity::Error));
}

#[test]
fn a_cycle_of_initial_pointers_is_refused_by_compile_and_by_check() {
    let source = "typedef struct Node { constant struct Node *next; int value; } Node;
        constant Node ring = {&ring, 1};
        kernel void k(global int *p) {
            constant Node *node = &ring;
            while (--*p) node = node->next;
            *p = node->value;
        }";
    let errors = try_compile(source, &[OPENCL_FLAG]).unwrap_err();
    assert!(errors.contains("initial pointers form a cycle"), "{errors}");
    let (db, unit) = open(source, &[OPENCL_FLAG]);
    assert!(db.check(unit).iter().any(|it| it.severity == Severity::Error));
}
