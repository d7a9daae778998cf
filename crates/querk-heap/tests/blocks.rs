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

/// The addresses of the blocks, which another thread has freed by the end.
fn hand_over(layout: Layout) -> Vec<usize> {
    // SAFETY: the size is not zero.
    let allocate = |_| unsafe { Heap.alloc(layout) }.expose_provenance();
    let addresses: Vec<usize> = (0..100).map(allocate).collect();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for &address in &addresses {
                // SAFETY: the block is live, and has this layout.
                unsafe { Heap.dealloc(std::ptr::with_exposed_provenance_mut(address), layout) };
            }
            querk_heap::share();
        });
    });
    addresses
}

/// One test, since the two parts must not take each other's blocks.
#[test]
fn shared_blocks_are_used_again_and_stay_whole() {
    if cfg!(target_os = "linux") {
        let layout = Layout::new::<[u64; 5]>();
        let (mut first, mut second) = (hand_over(layout), hand_over(layout));
        first.sort_unstable();
        second.sort_unstable();
        assert_eq!(first, second);
    }
    std::thread::scope(|scope| {
        scope.spawn(|| churn(1));
        scope.spawn(|| churn(2));
    });
}
