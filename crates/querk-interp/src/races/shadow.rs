//! The latest accesses to each part of an allocation.

use std::ops::Range;

use crate::ItemIndex;

/// When, by whom and at which site an access was made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp(pub(super) u64);

const ITEM_BITS: u32 = 12;
const SITE_BITS: u32 = 20;

impl Stamp {
    /// No group starts at time zero.
    pub(super) const NONE: Stamp = Stamp(0);

    /// None for a group or a kernel that is larger than any device takes.
    pub(super) fn new(time: u32, item: ItemIndex, site: u32) -> Option<Stamp> {
        let fits = item >> ITEM_BITS == 0 && site >> SITE_BITS == 0;
        fits.then(|| Stamp(u64::from(time) << 32 | u64::from(item << SITE_BITS | site)))
    }

    pub(super) fn time(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub(super) fn item(self) -> ItemIndex {
        self.0 as u32 >> SITE_BITS
    }

    pub(super) fn site(self) -> u32 {
        self.0 as u32 & ((1 << SITE_BITS) - 1)
    }
}

/// The stamps of the last store, and of two other accesses.
pub(super) type Cell = [u64; 3];

const PAGE_BYTES: usize = 4096;
/// That of `float4`.
const WIDEST_CELL: usize = 16;

/// A launch may touch little of a large buffer, so there are cells only for the pages that it does.
#[derive(Default)]
pub(super) struct Shadow {
    /// A page's cells are all as wide as the narrowest access to it, which their number tells.
    pages: Vec<Vec<Cell>>,
}

impl Shadow {
    #[inline]
    pub(super) fn for_each_cell(
        &mut self,
        mut bytes: Range<usize>,
        mut visit: impl FnMut(&mut Cell),
    ) {
        let width_bits = (bytes.start | bytes.end | WIDEST_CELL).trailing_zeros();
        while !bytes.is_empty() {
            let (number, start) = (bytes.start / PAGE_BYTES, bytes.start % PAGE_BYTES);
            let len = bytes.len().min(PAGE_BYTES - start);
            if self.pages.len() <= number {
                self.pages.resize(number + 1, Vec::new());
            }
            let page = &mut self.pages[number];
            if page.len() < PAGE_BYTES >> width_bits {
                divide(page, PAGE_BYTES >> width_bits);
            }
            let shift = PAGE_BYTES.trailing_zeros() - page.len().trailing_zeros();
            page[start >> shift..(start + len) >> shift].iter_mut().for_each(&mut visit);
            bytes.start += len;
        }
    }
}

fn divide(page: &mut Vec<Cell>, count: usize) {
    *page = match count.checked_div(page.len()) {
        Some(copies) => page.iter().flat_map(|&cell| std::iter::repeat_n(cell, copies)).collect(),
        None => vec![Cell::default(); count],
    };
}
