//! What is particular to `--frontend clang`.

use expect_test::expect;
use querk_db::Database;

use super::{CLANG, NATIVE, VULKAN, diagnostics, modules, options, run};

#[test]
fn clangs_messages_are_located() {
    let source = "\u{feff}__global__ void k(int *out) { /* é */ out[missing] = 1; }\r
__global__ void wide(float4 *v) { v->x = __match_any_sync(1, *v); }\r
__global__ void cut(int *out) { *out = 1.5; }";
    expect![[r#"
        error[clang-error]: __builtin_bit_cast source size does not equal destination size (16 vs 1)
          --> <querk>/querk/warp_collectives.h:19:16
           |
        19 |     auto own = __builtin_bit_cast(bits<shuffled<T>>, (shuffled<T>)value);
           |                ^^^^^^^^^^^^^^^^^^
        error[clang-error]: use of undeclared identifier 'missing'
         --> test.hip:1:43
          |
        1 | __global__ void k(int *out) { /* é */ out[missing] = 1; }
          |                                           ^^^^^^^
        error[clang-error]: static assertion failed due to requirement 'sizeof(HIP_vector_type<float, 4>) == sizeof(unsigned char)': a match compares at most 8 bytes
          --> test.hip:2:42
           |
         2 | __global__ void wide(float4 *v) { v->x = __match_any_sync(1, *v); }
           |                                          ^^^^^^^^^^^^^^^^
           |
        note: in instantiation of function template specialization '__hip::is_like_lane<HIP_vector_type<float, 4>>' requested here
          --> <querk>/querk/warp_collectives.h:29:31
           |
        29 |         bool is_peer = __hip::is_like_lane(value, __hip::lowest_lane(left));
           |                               ------------
        note: within querk's headers
          --> <querk>/querk/warp_collectives.h:18:19
           |
        18 |     static_assert(sizeof(T) == sizeof(bits<T>), "a match compares at most 8 bytes");
           |                   ------
        note: expression evaluates to '16 == 1'
          --> <querk>/querk/warp_collectives.h:18:29
           |
        18 |     static_assert(sizeof(T) == sizeof(bits<T>), "a match compares at most 8 bytes");
           |                             -
        warning[clang-warning]: implicit conversion from 'double' to 'int' changes value from 1.5 to 1 [-Wliteral-conversion]
         --> test.hip:3:40
          |
        3 | __global__ void cut(int *out) { *out = 1.5; }
          |                                        ^
    "#]].assert_eq(&diagnostics(source, &[CLANG]));
}

#[test]
fn querks_own_diagnostics_point_into_the_source() {
    let source = "namespace ns { __device__ int absent(int); }
__global__ void calls(int *out) { out[threadIdx.x] = ns::absent(1); }
template <class T> __global__ void races(T *out) {
    __shared__ T tile[64];
    tile[threadIdx.x] = 1;
    out[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
}";
    expect![[r#"
        error[undefined-function]: `ns::absent` is called but never defined
         --> test.hip:2:54
          |
        2 | __global__ void calls(int *out) { out[threadIdx.x] = ns::absent(1); }
          |                                                      ^^
        warning[data-race]: thread 63 reads `tile[0]` here while thread 0 writes it there (assuming 128 threads in blocks of 64)
         --> test.hip:6:42
          |
        6 |     out[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
          |                                          ^^^^
          |
        note: thread 0 writes `tile[0]` here
         --> test.hip:5:23
          |
        5 |     tile[threadIdx.x] = 1;
          |                       -
    "#]].assert_eq(&diagnostics(source, &[CLANG, "--instantiate=races<float>"]));
}

#[test]
fn without_clang_the_error_says_what_to_install() {
    let text = diagnostics("", &[CLANG, "--clang", "no/such/clang"]);
    assert!(text.contains("cannot run `no/such/clang`") && text.contains("`clang-19`"), "{text}");
}

#[test]
fn all_of_cpp_works_beside_host_code() {
    let source = "#include <vector>
        struct Counter { int n; __device__ Counter(int start); };
        __device__ Counter::Counter(int start) : n(start) {}
        template <class... T> __device__ int sum(T... parts) { return (parts + ...); }
        static constexpr int TABLE[] = {5, 6};
        __global__ void k(int *out) {
            Counter counter(START);
            auto step = [&](int by) { counter.n += std::max(by, 2); };
            step(sum(1, 2, 3));
            out[threadIdx.x] = counter.n + TABLE[threadIdx.x];
        }
        int main() {
            int *out;
            dim3 gridDim(1), blockDim(min(2, 4));
            std::vector<int> copy(2);
            if (hipMalloc(&out, 8) != hipSuccess) return 1;
            k<<<gridDim, blockDim>>>(out);
            hipLaunchKernelGGL(k, gridDim, blockDim, 0, 0, out);
            return cudaMemcpy(copy.data(), out, 8, cudaMemcpyDeviceToHost);
        }";
    for (_, words) in modules(source, &[CLANG, "-DSTART=100"], &[VULKAN]) {
        assert_eq!(run(&words, "k 2 2 buffer:int:0,0").unwrap(), "out: 111 112\n");
    }
}

#[test]
fn a_header_that_appears_or_changes_is_read_again() {
    let folder = tempfile::Builder::new().prefix("a \"b\" é").tempdir().unwrap();
    let (root, header) = (folder.path().join("k.cu"), folder.path().join("value.h"));
    std::fs::write(&root, "#include \"value.h\"\n__global__ void k(int *out) { *out = VALUE; }")
        .unwrap();
    let mut db = Database::new();
    let unit = db.unit(&root, &options(&[CLANG]));
    assert!(db.compile(unit).output.is_none());
    for value in [1, 2] {
        std::fs::write(&header, format!("#define VALUE {value}")).unwrap();
        db.reload(&header);
        let words = db.compile(unit).output.unwrap();
        assert_eq!(run(&words, "k 1 1 buffer:int:0").unwrap(), format!("out: {value}\n"));
    }
}

#[test]
fn flags_for_warnings_reach_clang() {
    let source = "__global__ void k(int *out) { int idle; *out = 1.5; }";
    let text = diagnostics(source, &[CLANG, "-Wunused-variable", "-Wno-literal-conversion"]);
    assert!(text.contains("[-Wunused-variable]") && !text.contains("conversion"), "{text}");
}

#[test]
fn both_front_ends_give_one_abi() {
    let source = "struct Pair { char a; double b; };
        __global__ void k(unsigned *p, bool flag, Pair pair) { p[blockIdx.x] = gridDim.x + flag + pair.b; }";
    let [native, clang] = [NATIVE, CLANG].map(|front_end| {
        let (_, words) = &modules(source, &[front_end], &[VULKAN])[0];
        querk_interface::Interface::read(words).unwrap().reflection
    });
    assert_eq!(native, clang);
}
