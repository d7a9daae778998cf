//! What a file's name and its host code mean for the kernels in its module.

use querk_db::{Compiled, Database};
use querk_interface::Interface;

use super::{FRONT_ENDS, options, run};
use crate::support::with_stack;

const KERNELS: &str = "
    template <class T, int N = 1> __global__ void fill(T *p) { *p = N; }
    __global__ void plain(int *p) { *p = 2; }
    constexpr int SIZE = 4;
";

fn compile(name: &str, source: &str, flags: &[&str]) -> Compiled<Vec<u32>> {
    with_stack(|| {
        let mut db = Database::new();
        db.set_text(name, source);
        db.compile(db.unit(name, &options(flags)))
    })
}

/// The kernels other than `plain`, and then the codes of the diagnostics.
fn outcome(host: &str, flags: &[&str]) -> String {
    let compiled = compile("test.cu", &format!("{KERNELS}{host}"), flags);
    let kernels = Interface::read(&compiled.output.unwrap()).unwrap().reflection.kernels;
    let names = kernels.into_iter().map(|it| it.name).filter(|name| name != "plain");
    names
        .chain(compiled.diagnostics.iter().map(|it| it.code.to_owned()))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn a_launched_kernel_is_compiled_or_reported() {
    for (host, expected) in [
        ("void h(int *p) { plain<<<1, 1>>>(p); fill<int, SIZE><<<1, 1>>>(p); }", "fill<int, 4>"),
        (
            "struct H { virtual void f(); void h(int *p) { fill<int><<<1, 1>>>(p); } };",
            "fill<int, 1>",
        ),
        ("auto h = [](long long *p) { ::fill<long long><<<1, 1>>>(p); };", "fill<long long, 1>"),
        ("void h(int *p) { auto k = fill<int, 2>; k<<<1, 1>>>(p); }", "fill<int, 2>"),
        ("void h(int *p) { hipLaunchKernelGGL((fill<int>), 1, 1, 0, 0, p); }", "fill<int, 1>"),
        ("void h(float *p) { fill<<<1, 1>>>(p); }", "fill<float, 1>"),
        ("void h(float *p) { hipLaunchKernelGGL(fill, 1, 1, 0, 0, p); }", "fill<float, 1>"),
        (
            "void h(int *p) { constexpr int SIZE = 8; fill<int, SIZE><<<1, 1>>>(p); }",
            "fill<int, 8>",
        ),
        ("template <class... T> void h(int *p) { fill<T...><<<1, 1>>>(p); }", "no-instance"),
        ("void h(std::vector<float> v) { fill<<<1, 1>>>(v.data()); }", "no-instance"),
        (
            "void h(int *p, Unknown q) { fill<int><<<1, 1>>>(p); fill<<<1, 1>>>(q); }",
            "fill<int, 1>; no-instance",
        ),
        ("template <class T> void h(T *p) { fill<T><<<1, 1>>>(p); }", "no-instance"),
        ("template <class T> struct H { void h(T *p) { fill<T><<<1, 1>>>(p); } };", "no-instance"),
        (
            "void h(int *p) { const int SIZE = unknown(); fill<int, SIZE><<<1, 1>>>(p); }",
            "no-instance",
        ),
        (
            "template <class T = int> __global__ void k(T *) {} void h(Unknown p) { k<<<1, 1>>>(p); }",
            "no-instance",
        ),
        ("void h(int *p) { [](auto *p) { fill<<<1, 1>>>(p); }((float *)p); }", "no-instance"),
        (
            "namespace n { template <int> __global__ void k() {} } void h() { using namespace n; k<3><<<1, 1>>>(); }",
            "n::k<3>",
        ),
        ("__global__ void other(); void h() { other<<<1, 1>>>(); }", "missing-kernel"),
        ("#include <absent.cuh>\nvoid h() { other<int><<<1, 1>>>(); }", "missing-kernel"),
        ("void h(int *p) { int fill = 1; std::fill(p, p + fill, 0); }", ""),
    ] {
        assert_eq!(outcome(host, &[]), expected, "{host}");
    }
    let deduced = "float *get(); void h() { fill<<<1, 1>>>(get()); }";
    assert_eq!(outcome(deduced, &["--instantiate=fill<float>"]), "fill<float, 1>");
    assert_eq!(outcome(deduced, &["--frontend=clang"]), "fill<float, 1>");
}

/// clang says which instances the host's code needs.
#[test]
fn the_hosts_templates_and_locals_are_followed() {
    let source =
        std::fs::read_to_string(querk_testkit::test_data().join("hip/cpp/launches.cu")).unwrap();
    let [native, clang] = ["--frontend=native", "--frontend=clang"].map(|front_end| {
        let compiled = compile("test.cu", &source, &[front_end]);
        assert_eq!(compiled.diagnostics, []);
        let kernels = Interface::read(&compiled.output.unwrap()).unwrap().reflection.kernels;
        kernels.into_iter().map(|it| it.name).collect::<std::collections::BTreeSet<_>>()
    });
    assert_eq!(native, clang);
    assert_eq!(native.len(), 20);
}

#[test]
fn an_instance_that_the_host_may_not_need_gives_no_error() {
    let host = "struct Odd { int bits; };
        template <class T> struct H {
            void used(int *p) { fill<int, sizeof(T)><<<1, 1>>>(p); }
            void unused(T *p) { fill<<<1, 1>>>(p); }
        };
        void h(int *p) { H<Odd>().used(p); }";
    assert_eq!(outcome(host, &[]), "fill<int, 4>; no-instance");
}

#[test]
fn endless_templates_of_the_host_end() {
    let host =
        "template <int N> void h(int *p) { h<N + 1>(p); h<2 * N>(p); fill<int><<<1, 1>>>(p); }
        void start(int *p) { h<1>(p); }";
    assert_eq!(outcome(host, &[]), "fill<int, 1>; no-instance");
}

#[test]
fn a_module_that_would_lack_all_its_kernels_is_not_written() {
    let source =
        "template <class T> __global__ void k(T *) {} void h(Unknown p) { k<<<1, 1>>>(p); }";
    let compiled = compile("test.cu", source, &[]);
    assert_eq!((compiled.output, compiled.diagnostics[0].code), (None, "no-instance"));
}

#[test]
fn a_file_of_helpers_gives_a_valid_module() {
    for (name, source) in [("test.cl", "int f() { return 1; }"), ("test.cu", "int main() {}")] {
        for flags in [&[][..], &["-spv-version=1.0"], &["-spv-version=1.5"]] {
            let words = compile(name, source, flags).output.unwrap();
            querk_testkit::validate(&words).unwrap();
            assert_eq!(Interface::read(&words).unwrap().reflection.kernels, []);
        }
    }
}

#[test]
fn a_cuda_file_has_the_macros_that_guard_device_code() {
    let source = "#include <cmath>
        __global__ void k(int *out) {
        #ifdef __CUDACC__
            out[0] = 1;
        #endif
        #ifdef __CUDA_ARCH__
            out[1] = __CUDA_ARCH__;
        #endif
        }";
    for &front_end in FRONT_ENDS {
        for (name, flag, expected) in [
            ("test.cu", "-O", "out: 1 600\n"),
            ("test.cu", "-D__CUDA_ARCH__=800", "out: 1 800\n"),
            ("test.cu", "-U__CUDACC__", "out: 0 600\n"),
            ("test.hip", "-O", "out: 0 0\n"),
        ] {
            let compiled = compile(name, source, &[front_end, flag]);
            assert_eq!(compiled.diagnostics, []);
            let printed = run(&compiled.output.unwrap(), "k 1 1 buffer:int:zeros=2").unwrap();
            assert_eq!(printed, expected, "{front_end} {name} {flag}");
        }
    }
}

/// The kernel overruns its tile in any block of over 32 threads, so a guess finds nothing.
#[test]
fn the_checks_take_constant_sizes_from_the_launch() {
    let kernel = "template <int N> __global__ void tiled(int *p) {
            __shared__ int tile[N];
            tile[threadIdx.y * blockDim.x + threadIdx.x] = 1;
            __syncthreads();
            if (threadIdx.x + threadIdx.y == 0) p[blockIdx.x] = tile[1];
        }
        void pick(int &size);";
    for (host, overruns) in [
        ("tiled<32><<<n, 32>>>(p);", false),
        ("tiled<32><<<n, 64>>>(p); tiled<32><<<n, 32>>>(p);", true),
        ("tiled<64><<<n, 64>>>(p); tiled<32><<<n, 32>>>(p);", false),
        ("hipLaunchKernelGGL(tiled<32>, dim3(n), dim3(8, 8), 0, 0, p);", true),
        (
            "int side = 4; dim3 grid(n), block(2 * side, side * 2); tiled<32><<<grid, block, 0>>>(p);",
            true,
        ),
        ("dim3 block = {16, 4}; printf(\"%d\", block.x); tiled<32><<<1, block>>>(p);", true),
        ("dim3 block(64); block.x /= 2; tiled<32><<<n, block>>>(p);", false),
        ("int size = 64; pick(size); tiled<32><<<n, size>>>(p);", false),
        ("int size = 64, &same = size; same = 8; tiled<32><<<n, size>>>(p);", false),
        ("int size = 64; if (size == 32) tiled<32><<<n, size>>>(p);", false),
        ("tiled<32><<<1, n>>>(p);", false),
    ] {
        let codes: Vec<&str> = with_stack(|| {
            let mut db = Database::new();
            db.set_text("test.cu", format!("{kernel}\nvoid h(int *p, int n) {{ {host} }}"));
            db.check(db.unit("test.cu", &options(&[]))).iter().map(|it| it.code).collect()
        });
        assert_eq!(codes, Vec::from_iter(overruns.then_some("out-of-bounds")), "{host}");
    }
}
