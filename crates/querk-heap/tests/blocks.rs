//! Blocks are aligned, and keep their bytes whatever happens to the others.

#![expect(unsafe_code, reason = "an allocator hands out raw memory")]

use std::alloc::{GlobalAlloc, Layout};
use std::slice;

use querk_heap::Heap;

struct Block {
    start: *mut u8,
    layout: Layout,
    filling: u8,
}

impl Block {
    fn bytes(&mut self) -> &mut [u8] {
        assert!(self.start.addr().is_multiple_of(self.layout.align()), "{:?}", self.layout);
        // SAFETY: the block is live, and every byte of it has been written.
        unsafe { slice::from_raw_parts_mut(self.start, self.layout.size()) }
    }

    fn check(&mut self, len: usize) {
        let filling = self.filling;
        assert!(self.bytes()[..len] == vec![filling; len], "{:?}", self.layout);
    }

    fn fill(&mut self, filling: u8) {
        // SAFETY: the block is live.
        unsafe { self.start.write_bytes(filling, self.layout.size()) };
        self.filling = filling;
    }
}

fn churn(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut blocks: Vec<Block> = Vec::new();
    for step in 0..6_000 {
        if step % 100 == 0 {
            querk_heap::share();
        }
        let limit = 1 << random.u32(..22);
        let size = random.usize(1..=limit);
        let mut block = if blocks.len() < 200 {
            let layout = Layout::from_size_align(size, 1 << random.u32(..10)).unwrap();
            // SAFETY: the size is not zero.
            Block { start: unsafe { Heap.alloc_zeroed(layout) }, layout, filling: 0 }
        } else {
            blocks.swap_remove(random.usize(..blocks.len()))
        };
        block.check(block.layout.size());
        if random.u8(..3) == 0 {
            // SAFETY: the block is live, and has this layout.
            unsafe { Heap.dealloc(block.start, block.layout) };
            continue;
        }
        let kept = size.min(block.layout.size());
        // SAFETY: as above.
        block.start = unsafe { Heap.realloc(block.start, block.layout, size) };
        block.layout = Layout::from_size_align(size, block.layout.align()).unwrap();
        block.check(kept);
        block.fill(random.u8(1..));
        blocks.push(block);
    }
}

/// The addresses of blocks that a thread frees, and hands on when it ends.
fn use_in_a_thread() -> Vec<usize> {
    let layout = Layout::new::<[u64; 5]>();
    let work = move || {
        // SAFETY: the size is not zero, and each block is freed once with its layout.
        let blocks: Vec<*mut u8> = (0..1_000).map(|_| unsafe { Heap.alloc(layout) }).collect();
        blocks.iter().for_each(|&block| unsafe { Heap.dealloc(block, layout) });
        blocks.iter().map(|block| block.addr()).collect::<Vec<_>>()
    };
    let mut addresses = std::thread::spawn(work).join().unwrap();
    addresses.sort_unstable();
    addresses
}

/// One test, since the parts must not take each other's blocks.
#[test]
fn blocks_pass_between_threads_and_stay_whole() {
    // SAFETY: the size is not zero. This makes the test's own thread the heap's first.
    assert!(!unsafe { Heap.alloc(Layout::new::<u8>()) }.is_null());
    if cfg!(target_os = "linux") {
        assert_eq!(use_in_a_thread(), use_in_a_thread());
    }
    std::thread::scope(|scope| {
        scope.spawn(|| churn(1));
        scope.spawn(|| churn(2));
    });
}
