//! Cuts an allocation into cells, such that each access covers a run of whole cells.

use querk_ir::Type;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub(super) offset: u32,
    pub(super) ty: Type,
    /// The position of the allocation in its function.
    pub(super) declared: usize,
    /// The position of the last load.
    pub(super) last_read: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Extent {
    pub(super) start: u32,
    pub(super) end: u32,
    /// `Void` where bytes are only cleared.
    pub(super) ty: Type,
}

/// The offset and type of each cell, in order. Bytes that no load or store touches get none.
pub(super) fn cut(accesses: &mut Vec<Extent>, pointer_bytes: u32) -> Vec<(u32, Type)> {
    accesses.sort_by_key(|access| (access.start, access.end));
    accesses.dedup();
    let cuts = cut_points(accesses, pointer_bytes);
    accesses.retain(|access| access.ty != Type::Void);

    let mut cells = Vec::new();
    let mut first_open = 0;
    for bounds in cuts.windows(2) {
        let (start, end) = (bounds[0], bounds[1]);
        first_open += accesses[first_open..].iter().take_while(|it| it.end <= start).count();
        let begun = accesses[first_open..].iter().take_while(|it| it.start <= start);
        let mut covering = begun.filter(|it| it.end >= end).peekable();
        if covering.peek().is_none() {
            continue;
        }
        let has_other_than_bool = covering.clone().any(|it| it.ty != Type::BOOL);
        let is_one_lane = |it: &&Extent| it.ty.lane().bytes(pointer_bytes) == end - start;
        let exact = covering.clone().find(|it| (it.start, it.end) == (start, end)).map(|it| it.ty);
        match exact.or_else(|| covering.find(is_one_lane).map(|it| it.ty.lane())) {
            // A bool cannot hold every byte of another type.
            Some(Type::BOOL) if has_other_than_bool => cells.push((start, Type::int(1))),
            Some(ty) => cells.push((start, ty)),
            None => cells.extend(integers_over(start, end)),
        }
    }
    cells
}

/// The ends of all accesses, and every lane boundary of a vector that is cut anywhere.
fn cut_points(accesses: &[Extent], pointer_bytes: u32) -> Vec<u32> {
    let mut cuts: Vec<u32> = accesses.iter().flat_map(|it| [it.start, it.end]).collect();
    let mut whole: Vec<&Extent> = accesses.iter().filter(|it| it.ty.lanes() > 1).collect();
    loop {
        cuts.sort_unstable();
        cuts.dedup();
        let is_cut = |it: &mut &Extent| cuts[cuts.partition_point(|&cut| cut <= it.start)] < it.end;
        let split: Vec<&Extent> = whole.extract_if(.., is_cut).collect();
        if split.is_empty() {
            return cuts;
        }
        for vector in split {
            let lane_bytes = vector.ty.lane().bytes(pointer_bytes);
            cuts.extend((vector.start..vector.end).step_by(lane_bytes as usize));
        }
    }
}

fn integers_over(mut start: u32, end: u32) -> impl Iterator<Item = (u32, Type)> {
    std::iter::from_fn(move || {
        let bytes = 1 << (end - start).checked_ilog2()?.min(3);
        start += bytes;
        Some((start - bytes, Type::int(bytes)))
    })
}
