//! `querk run` gives a kernel warps of 32 lanes, whatever the device's sub-groups have.

use crate::support::Folder;

const SOURCE: &str = "
__device__ int warp_sum(int v) {
    for (int step = 16; step > 0; step >>= 1) v += __shfl_xor_sync(0xffffffffu, v, step, 32);
    return v;
}
__global__ void sum(int *out) {
    static_assert(sizeof(__ballot_sync(1, 1)) == 4 && sizeof(__activemask()) == 4, \"as in CUDA\");
    int v = warp_sum(threadIdx.x);
    if (threadIdx.x == 0) *out = v;
}
__device__ void sum_all(int *out, int *words, int count) {
    for (int i = threadIdx.x; i < count; i += blockDim.x) words[i] = i;
    __syncthreads();
    int total = 0;
    for (int i = count - 1 - threadIdx.x; i >= 0; i -= blockDim.x) total += warp_sum(words[i]);
    if (threadIdx.x % 32 == 0) atomicAdd(out, total);
}
__global__ void full(int *out) {
    __shared__ int words[8192];
    sum_all(out, words, 8192);
}
__global__ void dynamic(int *out, int count) {
    extern __shared__ int words[];
    sum_all(out, words, count);
}
__global__ void crowded(int *out) {
    __shared__ int words[256];
    sum_all(out, words, 256);
}";

fn run(kernel: &str, items: u32, rest: &str) -> String {
    let outcome = Folder::with(&[("a.cu", SOURCE)]).querk(&format!(
        "run a.cu {kernel} --global-size {items} --local-size {items} --arg buffer:int:zeros=1 {rest}"
    ));
    format!("{}{}", outcome.stdout, outcome.stderr).trim_end().to_owned()
}

#[test]
fn a_warp_has_32_lanes_with_no_flag() {
    for front_end in ["native", "clang"] {
        assert_eq!(run("sum", 32, &format!("--frontend {front_end}")), "out: 496");
    }
}

#[test]
fn a_kernel_may_use_all_of_the_shared_memory() {
    let sum_below = |count: u32| format!("out: {}", count * (count - 1) / 2);
    assert_eq!(run("full", 128, "-sub-group-sizes=8"), sum_below(8192));
    for count in [128, 6400, 8192] {
        let rest = format!("--arg int:{count} --arg local:{} -sub-group-sizes=8", 4 * count);
        assert_eq!(run("dynamic", 128, &rest), sum_below(count));
    }
}

#[test]
fn emulation_with_no_memory_to_use_is_refused_at_the_shuffle() {
    let printed = run("crowded", 32, "-sub-group-sizes=8 -max-local-memory-size=1040");
    let parts = ["limit-exceeded", "bytes of work-group memory: 16 are free", "a.cu:3:"];
    assert!(parts.iter().all(|part| printed.contains(part)), "{printed}");
}
