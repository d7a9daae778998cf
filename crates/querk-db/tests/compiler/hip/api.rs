//! The device API beyond indices, barriers and C's maths.

use std::process::Command;

use querk_base::hip::{HEADERS, RARE_API};
use querk_testkit::test_data;

use super::{
    CLANG, FRONT_ENDS, VULKAN, check_file, check_runs, diagnostics, modules, options, run,
};

#[test]
fn small_floats_and_complex_numbers() {
    check_file("api/small_floats.hip", FRONT_ENDS);
}

#[test]
fn small_floats_and_complex_numbers_work_in_plain_cpp() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in HEADERS {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let program = folder.path().join("program");
    let mut compiler = Command::new("c++");
    compiler.args(["-x", "c++", "-std=c++11", "-Wall", "-Werror", "-I"]).arg(folder.path());
    compiler.arg(test_data().join("hip/api/small_floats.hip")).arg("-o").arg(&program);
    assert!(compiler.status().unwrap().success());
    assert_eq!(Command::new(program).output().unwrap().stdout, b"0 0 0 0");
}

#[test]
fn rare_intrinsics() {
    check_file("api/intrinsics.hip", FRONT_ENDS);
}

#[test]
fn cooperative_groups() {
    check_file("api/groups.hip", FRONT_ENDS);
}

#[test]
fn the_hosts_library_works_on_the_device() {
    check_file("api/standard_library.hip", &[CLANG]);
}

#[test]
fn a_barrier_for_the_whole_grid_is_refused_by_name() {
    let source = "#include <cooperative_groups.h>
        __global__ void k() { cooperative_groups::this_grid().sync(); }";
    for front_end in FRONT_ENDS {
        let text = diagnostics(source, &[front_end]);
        assert!(text.contains("`grid_group::sync` is not supported"), "{text}");
        assert!(text.contains("test.hip:2:"), "{text}");
    }
}

#[test]
fn the_rare_part_of_the_api_is_read_only_for_a_call_of_it() {
    let reads_it = |source: &str| {
        let mut db = querk_queries::Compiler::default();
        db.set_text("test.hip", source);
        let unit = db.unit("test.hip", &querk_base::Options::default());
        let files = querk_syntax::included_files(db.base(), unit);
        files.iter().any(|file| file.path(db.base()).ends_with(RARE_API))
    };
    assert!(!reads_it("__global__ void k(float *y1) { *y1 = __expf(*y1); }"));
    assert!(reads_it("#define F(n) j##n\n__global__ void k(float *x) { *x = F(1)(*x); }"));
}

#[test]
fn a_cuda_file_brings_its_own_vector_operators() {
    let source = "struct float4;
        static_assert(alignof(double4) == 16 && alignof(int2) == 8 && sizeof(char3) == 3, \"\");
        template <class V> __device__ V operator*(V a, V b) { return {a.x * b.y, a.y * b.x}; }
        __global__ void k(struct int2 *v) { v[0] = v[0] * make_int2(10, 100); }";
    for front_end in FRONT_ENDS {
        let (_, words) = &modules(source, &[front_end, "-D__CUDACC__"], &[VULKAN])[0];
        assert_eq!(run(words, "k 1 1 buffer:int2:1,2").unwrap(), "v: (100,20)\n");
    }
}

#[test]
fn products_fuse_with_sums_and_nothing_is_reordered() {
    let source = "__global__ void k(float *p, float a, float b) {
        p[0] = p[0] * a + b, p[1] = p[1] * a - b, p[2] = b - p[2] * a, p[3] = (p[3] + 0x1p30f) - 0x1p30f;
        p[4] = __fmul_rn(p[4], a) + b;
    }";
    for front_end in FRONT_ENDS {
        for (flag, fused) in [("-ffp-contract=fast", 3), ("--fmad=false", 0)] {
            for (flags, words) in modules(source, &[front_end, flag], &[VULKAN]) {
                let text = querk_spirv::disassemble(&words).unwrap();
                assert_eq!(text.matches(" Fma ").count(), fused, "{flags}: {text}");
                let printed = run(&words, "k 1 1 buffer:float:1,2,3,4,5 float:10 float:1");
                assert_eq!(printed.unwrap(), "p: 11 19 -29 0 51\n", "{flags}");
            }
        }
    }
}

#[test]
fn fma_is_one_instruction_only_where_the_device_promises_to_fuse_it() {
    let source = "__global__ void k(float *p, double *q) {
        p[0] = fmaf(p[0], p[1], p[2]), p[1] = __fmaf_rn(p[3], p[4], p[5]), q[0] = fma(q[0], q[1], q[2]);
    }";
    for front_end in FRONT_ENDS {
        let mut db = querk_db::Database::new();
        db.set_text("test.hip", source);
        let unit = db.unit("test.hip", &options(&[front_end, "-fused-fma=32"]));
        // Debian 12's validator and drivers are older than the extension.
        let text = querk_spirv::disassemble(&db.compile(unit).output.unwrap()).unwrap();
        let counts = ["OpFmaKHR %float", "OpFmaKHR", "Capability FMAKHR", "\"SPV_KHR_fma\""];
        assert_eq!(counts.map(|it| text.matches(it).count()), [2, 2, 1, 1], "{text}");
    }
}

#[test]
fn a_widened_integer_is_compared_rightly_across_a_call() {
    let source = "
// run: k 1 1 buffer:int:zeros=2 int:-5
// gives: out: 1 1
        __device__ __noinline__ bool is_small(long long wide) { return wide < 7; }
        __global__ void k(int *out, int n) { out[0] = is_small(n), out[1] = is_small(-n); }";
    check_runs(source, FRONT_ENDS, VULKAN);
}

#[test]
fn inline_ptx() {
    check_file("api/ptx.hip", &[CLANG]);
}

#[test]
fn other_inline_ptx_is_refused_by_name() {
    let refused = [
        "mov.u32 %0, %%smid",
        "addc.u32 %0, 1, 2",
        "add.sat.s32 %0, 1, 2",
        "ld.shared.u32 %0, [%0]",
    ];
    let kernel = |(at, text)| {
        format!("__global__ void k{at}(int *p) {{ asm(\"{text};\" : \"+r\"(*p)); }}\n")
    };
    let said = diagnostics(&refused.iter().enumerate().map(kernel).collect::<String>(), &[CLANG]);
    for (line, text) in (1..).zip(refused) {
        let text = text.replace("%%", "%");
        assert!(
            said.contains(&format!(
                "the inline PTX `{text}` is not supported\n --> test.hip:{line}:"
            )),
            "{said}"
        );
    }
}

#[test]
fn virtual_functions_and_pointers_to_functions() {
    check_file("api/indirect.hip", &[CLANG]);
}
