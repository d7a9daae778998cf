//! The command itself: its languages, linking, and what it says when it cannot build.

use expect_test::expect;

use crate::support::Folder;

const SHOW: &str = r#"
#include <cstdio>
template <class T> __global__ void show(T value) { printf("%d\n", (int)value * N); }
static __global__ void own() { printf("%d\n", OWN); }
void RUN() { show<<<1, 1>>>(2.0f); own<<<1, 1>>>(); cudaDeviceSynchronize(); }
"#;

#[test]
fn files_of_each_language_make_one_program() {
    let hip = "#include <hip/hip_runtime.h>\n__global__ void k() { printf(\"hip\\n\"); }
        void third() { hipLaunchKernelGGL(k, 1, 1, 0, 0); (void)hipDeviceSynchronize(); }";
    let c =
        "#include <cuda_runtime.h>\nint devices(void) { int n; cudaGetDeviceCount(&n); return n; }";
    let main = r#"extern "C" int devices(); void first(), second(), third();
        int main() { first(); second(); third(); return devices() - 1; }"#;
    let folder = Folder::with(&[("a b.cu", SHOW), ("hip.cpp", hip), ("c.c", c), ("main.cc", main)]);
    let printed = folder.quietly(
        "nvcc -c 'a b.cu' -DN=3 -DOWN=1 -DRUN=first -std=c++11
        nvcc -shared -Xcompiler -fPIC 'a b.cu' -DN=3 -DOWN=2 -DRUN=second -o libsecond.so
        nvcc -lib c.c -o libc_part.a
        querk cc main.cc hip.cpp 'a b.o' ./libsecond.so -L. -lc_part -lcudart
        ./a.out",
    );
    assert_eq!(printed, "6\n1\n6\n2\nhip\n");
}

#[test]
fn the_hosts_headers_suit_other_compilers_and_have_no_warning() {
    let folder =
        Folder::with(&[("host.c", "#include <cuda_runtime.h>\n#include <hip/hip_runtime.h>\n")]);
    folder.quietly(
        r#"cp -r "$(querk cc --print-toolkit)/include" .; sed -i /system_header/d include/querk/host/runtime.h
        rm include/assert.h
        for language in "c -std=c99" "c++ -std=c++11"; do
            cc -x $language -fsyntax-only -Wall -Wextra -Wno-unused-parameter -Werror -Iinclude host.c
        done"#,
    );
}

const DEFINER: &str = "__device__ int base = 5; __device__ int plus(int x) { return base + x; }";
const USER: &str = r#"extern __device__ int base; __device__ int plus(int);
static __device__ int own = 1;
static __global__ void k() { printf("%d\n", plus(base) + own); }
int main() { int ten = 10; cudaMemcpyToSymbol(base, &ten, 4); cudaMemcpyToSymbol(own, &ten, 4); k<<<1, 1>>>(); return cudaDeviceSynchronize(); }"#;

#[test]
fn relocatable_code_uses_another_files_functions_and_variables() {
    let folder = Folder::with(&[("definer.cu", DEFINER), ("user.cu", USER)]);
    let build = "nvcc -dc definer.cu user.cu; nvcc -dlink definer.o user.o -o link.o; nvcc *.o";
    assert_eq!(folder.quietly(&format!("{build}; ./a.out")), "30\n");

    folder.write("base.cu", "__device__ int base = 5;");
    folder.write("plus.cu", "__device__ int plus(int x) { return 3 * x; }");
    assert_eq!(folder.quietly("nvcc -rdc=true base.cu plus.cu user.o; ./a.out"), "40\n");

    let without_flag = folder.fails("nvcc -c user.cu -o plain.o");
    assert!(without_flag.contains("`plus` is called but never defined"), "{without_flag}");
    assert!(without_flag.contains("-rdc=true") && !folder.path("plain.o").exists());

    folder.write("definer.cu", "__device__ int base = 5;");
    let at_link = folder.fails("nvcc -rdc=true definer.cu user.o -o broken");
    assert!(at_link.contains("user.cu:3:") && !folder.path("broken").exists(), "{at_link}");
}

#[test]
fn a_pointer_to_another_files_function_is_not_taken_for_one_of_the_same_name() {
    let giver = "static __device__ int op(int x) { return x + 1; }
        __global__ void give(int (**to)(int)) { *to = op; }
        void fill(int (**to)(int)) { give<<<1, 1>>>(to); }";
    let caller = r#"#include <cstdio>
        static __device__ int op(int x) { return x * 100; }
        void fill(int (**)(int));
        __global__ void call(int (**table)(int), int at) { table[1] = op; printf("%d ", table[at](5)); }
        int main() {
            int (**table)(int);
            cudaMalloc(&table, 16), fill(table);
            call<<<1, 1>>>(table, 1), printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
            call<<<1, 1>>>(table, 0), printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
        }"#;
    let folder = Folder::with(&[("giver.cu", giver), ("caller.cu", caller)]);
    for front_end in ["clang", "native"] {
        let build = format!("nvcc --frontend {front_end} giver.cu caller.cu");
        let printed = folder.quietly(&format!("{build}; ./a.out 2>/dev/null"));
        let is_right = printed.starts_with("500 cudaSuccess\n")
            && printed.ends_with("cudaErrorLaunchFailure\n");
        assert!(is_right, "{front_end}: {printed}");
    }
}

#[test]
fn inline_ptx_has_outputs_of_every_type_and_can_trap() {
    let source = r#"#include <cstdio>
        __global__ void k(long wide, float real) {
            asm("add.u64 %0, %0, %0;" : "+l"(wide));
            asm("mul.rn.f32 %0, %1, %1;" : "=f" (real) : "f"(real));
            printf("%s %ld %g\n", "=f", wide, real);
            asm("trap;");
        }
        int main() { k<<<1, 1>>>(1L << 40, 1.5f); return cudaDeviceSynchronize() != cudaErrorLaunchFailure; }"#;
    let folder = Folder::with(&[("ptx.cu", source)]);
    assert_eq!(folder.quietly("nvcc ptx.cu; ./a.out"), "=f 2199023255552 2.25\n");
}

#[test]
fn objects_and_pointers_to_functions_outlive_a_launch() {
    let source = r#"#include <cstdio>
        struct Base { __device__ virtual int n() { return 1; } };
        struct Derived : Base { __device__ int n() { return 20; } };
        __device__ int twice(int x) { return 2 * x; }
        __device__ int (*chosen)(int) = twice;
        __global__ void make(Base *place) { new (place) Derived; }
        __global__ void use(Base *made, int (*step)(int)) { printf("%d\n", step(made->n())); }
        int main() {
            Base *place;
            int (*step)(int);
            cudaMalloc(&place, 8), cudaMemcpyFromSymbol(&step, chosen, 8);
            make<<<1, 1>>>(place), use<<<1, 1>>>(place, step), use<<<1, 1>>>(place, nullptr);
            return cudaDeviceSynchronize() != cudaErrorLaunchFailure;
        }"#;
    assert_eq!(Folder::with(&[("calls.cu", source)]).quietly("nvcc calls.cu; ./a.out"), "40\n");
}

#[test]
fn what_querk_lacks_is_named() {
    let folder = Folder::with(&[
        ("blas.cu", "#include <cublas_v2.h>\ncublasHandle_t handle;"),
        ("graph.cu", "void f(cudaStream_t s) { cudaStreamBeginCapture(s, 0); }"),
    ]);
    assert!(folder.fails("nvcc -c blas.cu").contains("error: querk has no cuBLAS"));
    assert!(folder.fails("nvcc -c graph.cu").contains("is unavailable: querk has no graphs"));
    assert_eq!(
        folder.fails("nvcc a.o -lcufft"),
        "error: cannot link `-lcufft`: querk has no cuFFT\n"
    );
    expect![[r#"
        error: there is no clang on PATH; install clang 19 (on Debian, the package `clang-19`), or name it with `--clang PATH`
    "#]]
    .assert_eq(&folder.fails("PATH=$PWD/links nvcc graph.cu"));
}

#[test]
fn an_error_is_shown_once_and_leaves_no_object() {
    let folder = Folder::with(&[
        ("both.cu", "__global__ void k() { nothing(); }"),
        ("host.cu", "#ifndef __CUDA_ARCH__\nint x = nothing;\n#endif\n__global__ void k() {}"),
    ]);
    for name in ["both", "host"] {
        let said = folder.fails(&format!("nvcc -c {name}.cu"));
        assert_eq!(said.matches("error: use of undeclared identifier").count(), 1, "{said}");
        assert!(!folder.path(&format!("{name}.o")).exists());
    }
}

#[test]
fn a_launch_that_the_device_cannot_run_says_why() {
    let source = "__global__ void big(int *p) { __shared__ int t[1 << 20]; t[*p] = 1; __syncthreads(); *p = t[p[1]]; }
        int main() { int *p; cudaMalloc(&p, 8); big<<<1, 1>>>(p); big<<<1, 1>>>(p); return cudaGetLastError() != cudaSuccess; }";
    let folder = Folder::with(&[("big.cu", source)]);
    let said = folder.fails("nvcc big.cu; ./a.out");
    assert_eq!(said.matches("querk: cannot launch `big`").count(), 1, "{said}");
    assert!(said.contains("4194304"), "{said}");
}

#[test]
fn an_object_from_the_first_release_links_and_runs() {
    let stored = querk_testkit::test_data().join("stored/cuda");
    let folder = Folder::copy_of(&stored);
    for front_end in ["clang", "native"] {
        // The fixture is the embedded code. The host's side is compiled again around it.
        let printed = folder.quietly(&format!(
            r#"toolkit=$(querk cc --print-toolkit)
            clang-19 -x hip --offload=spirv64 -nogpulib -nogpuinc --cuda-host-only -c scale.cu \
                -D__querk__ -D__QUERK_CC__ -D__QUERK_WARP_SIZE__=32 -D__CUDACC__ -isystem "$toolkit/include" \
                -include hip/hip_runtime.h -Xclang -fcuda-include-gpubinary -Xclang {front_end}-1.bin
            nvcc scale.o; ./a.out"#
        ));
        assert_eq!(printed, "thread 1 has 12.5\n");
    }
}

#[test]
fn damaged_or_newer_code_is_refused() {
    let source = "__global__ void k() {} int main() { k<<<1, 1>>>(); return cudaGetLastError() == cudaErrorInvalidKernelImage; }";
    let folder = Folder::with(&[("k.cu", source)]);
    folder.quietly("nvcc k.cu");
    let program = folder.read("a.out");
    let signature = b"; querk device code ";
    let version =
        program.windows(signature.len()).position(|it| it == signature).unwrap() + signature.len();
    for (offset, cause) in [(2, "from a newer querk"), (40, "damaged")] {
        let mut changed = program.clone();
        changed[version + offset] ^= 1;
        std::fs::write(folder.path("a.out"), changed).unwrap();
        assert!(folder.fails("./a.out").contains(cause));
    }
}
