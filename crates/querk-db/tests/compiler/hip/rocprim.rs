//! Debian's rocPRIM, through clang.

use querk_run::{Arg, Module, NdRange};
use querk_testkit::vulkan_device;

use super::{CLANG, VULKAN, check_file, modules, own_sub_groups, source_of};

const THREADS: u32 = 64;
const BLOCK_ITEMS: usize = 256;

#[test]
fn the_texture_iterator_reads_the_right_values() {
    check_file("rocprim/texture_iterator.hip", &[CLANG]);
}

fn reduce(block: &mut [i32]) {
    block[0] = block.iter().sum();
}

fn scan(block: &mut [i32]) {
    (1..block.len()).for_each(|at| block[at] += block[at - 1]);
}

#[test]
fn blocks_reduce_scan_and_sort_in_warps_of_32_and_of_eight() {
    type Reference = fn(&mut [i32]);
    let kernels: [(&str, Reference); _] = [
        ("reduce_by_warps", reduce),
        ("reduce_by_raking", reduce),
        ("scan_by_warps", scan),
        ("scan_after_reducing", scan),
        ("sort", <[i32]>::sort),
    ];
    let mut random = fastrand::Rng::with_seed(8);
    let input: Vec<i32> = (0..2 * BLOCK_ITEMS).map(|_| random.i32(-1 << 22..1 << 22)).collect();
    let buffer =
        |items: &[i32]| Arg::Buffer(items.iter().flat_map(|it| it.to_le_bytes()).collect());
    let range =
        NdRange { global_size: vec![2 * THREADS], local_size: vec![THREADS], ..NdRange::default() };
    let source = source_of("rocprim/blocks.hip");
    let compile = |lanes| modules(&source, &[CLANG, &own_sub_groups(), lanes], &[VULKAN]);
    for (flags, words) in ["--warp-size=32", "--warp-size=8"].into_iter().flat_map(compile) {
        for (kernel, reference) in kernels {
            let (mut args, mut expected) = ([buffer(&input)], input.clone());
            let module = Module::new(&words).unwrap();
            vulkan_device().unwrap().launch(&module, kernel, &range, &mut args).unwrap();
            expected.chunks_mut(BLOCK_ITEMS).for_each(reference);
            assert!(args[0] == buffer(&expected), "{flags}: {kernel}");
        }
    }
}
