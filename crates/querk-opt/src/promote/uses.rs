//! Decides which allocations can be promoted, and which cells each access touches.
//!
//! Positions are indices of values, which are in program order.

use std::ops::Range;

use querk_ir::{ConvertOp, Function, Op, Type, Value, index_of};

use super::Cells;
use super::cells::{Cell, Extent, cut};
use crate::OptimizationLevel;

/// Every cell may become a parameter of every label, so larger arrays stay in memory.
const MAX_CELLS: usize = 512;

#[derive(Clone)]
pub(super) enum AccessFate {
    /// The instruction has nothing to do with promoted memory.
    Kept,
    /// An address within promoted memory, or a store that nothing reads.
    Dropped,
    /// A load, store or clearing of these cells.
    Cells(Range<u32>),
}

#[derive(Default)]
pub(super) struct PrivateMemory {
    pub(super) cells: Vec<Cell>,
    /// The positions that each construct spans.
    pub(super) spans: Vec<Range<usize>>,
    /// Empty if nothing is gained.
    uses: Vec<AccessFate>,
    /// The position and cell of each write, in order.
    writes: Vec<(usize, u32)>,
}

struct PrivateAllocation {
    position: usize,
    size: u32,
    escapes: bool,
    is_read: bool,
    /// Set by an access that is volatile, out of bounds or at a variable offset.
    needs_memory: bool,
    accesses: Vec<Extent>,
    cells: Range<usize>,
}

/// An allocation's number, and the offset into it if that is constant.
type AllocationOffset = (u32, Option<u32>);

impl PrivateMemory {
    pub(super) fn of(function: &Function, level: OptimizationLevel) -> PrivateMemory {
        let mut memory = PrivateMemory { spans: spans(function), ..PrivateMemory::default() };
        let (mut allocations, addresses) = survey(function);
        if level == OptimizationLevel::None {
            // An indexed array stays as it was written, even if nothing reads it.
            allocations.iter_mut().for_each(|it| it.is_read |= it.needs_memory);
        }
        for allocation in allocations.iter_mut().filter(|it| it.is_read && !it.escapes) {
            memory.add_cells(allocation, function.signature.pointer_bytes);
        }
        if allocations.iter().any(PrivateAllocation::disappears) {
            memory.uses = function
                .values()
                .map(|(value, _)| memory.classify(function, value, &allocations, &addresses))
                .collect();
        }
        memory
    }

    pub(super) fn has_gain(&self) -> bool {
        !self.uses.is_empty()
    }

    pub(super) fn use_at(&self, value: Value) -> AccessFate {
        self.uses.get(index_of(value)).cloned().unwrap_or(AccessFate::Kept)
    }

    /// The cells that are declared before `span` and written within it.
    pub(super) fn assigned_within(&self, span: &Range<usize>) -> Cells {
        let first = self.writes.partition_point(|&(position, _)| position < span.start);
        let within = self.writes[first..].iter().take_while(|&&(position, _)| position < span.end);
        let is_outer = |&cell: &u32| self.cells[cell as usize].declared < span.start;
        let mut cells: Cells = within.map(|&(_, cell)| cell).filter(is_outer).collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    fn add_cells(&mut self, allocation: &mut PrivateAllocation, pointer_bytes: u32) {
        if allocation.needs_memory {
            return;
        }
        let first = self.cells.len();
        let cell = |(offset, ty)| Cell { offset, ty, declared: allocation.position, last_read: 0 };
        match *allocation.accesses {
            [only] => self.cells.push(cell((only.start, only.ty))),
            _ => self
                .cells
                .extend(cut(&mut allocation.accesses, pointer_bytes).into_iter().map(cell)),
        }
        if self.cells.len() - first > MAX_CELLS {
            self.cells.truncate(first);
        }
        allocation.cells = first..self.cells.len();
    }

    fn classify(
        &mut self,
        function: &Function,
        value: Value,
        allocations: &[PrivateAllocation],
        addresses: &[Option<AllocationOffset>],
    ) -> AccessFate {
        let accessed = accessed(function, value);
        let pointer = if accessed.is_some() { function.args(value)[0] } else { value };
        let Some((allocation, offset)) = addresses[index_of(pointer)] else {
            return AccessFate::Kept;
        };
        let allocation = &allocations[allocation as usize];
        if !allocation.disappears() {
            return AccessFate::Kept;
        }
        let (Some((size, _)), Some(offset), true) = (accessed, offset, allocation.is_read) else {
            return AccessFate::Dropped;
        };
        let own = &self.cells[allocation.cells.clone()];
        let cell_at =
            |at: u32| (allocation.cells.start + own.partition_point(|it| it.offset < at)) as u32;
        let cells = cell_at(offset)..cell_at(offset + size);
        for cell in cells.clone() {
            match function.op(value) {
                Op::Load(_) => self.cells[cell as usize].last_read = index_of(value),
                _ => self.writes.push((index_of(value), cell)),
            }
        }
        AccessFate::Cells(cells)
    }
}

impl PrivateAllocation {
    fn disappears(&self) -> bool {
        !self.escapes && (!self.is_read || !self.cells.is_empty())
    }

    fn note_access(&mut self, op: Op, offset: Option<u32>, size: u32, ty: Type) {
        let (Op::Load(access) | Op::Store(access) | Op::Zero { access, .. }) = op else { return };
        self.is_read |= matches!(op, Op::Load(_)) || access.volatile;
        let extent =
            offset.and_then(|start| Some(Extent { start, end: start.checked_add(size)?, ty }));
        match extent {
            Some(extent) if extent.end <= self.size && !access.volatile => {
                if self.accesses.last() != Some(&extent) {
                    self.accesses.push(extent);
                }
            }
            _ => self.needs_memory = true,
        }
    }
}

/// The size and type of what an instruction accesses through its first operand.
fn accessed(function: &Function, value: Value) -> Option<(u32, Type)> {
    let ty = match function.op(value) {
        Op::Load(_) => function.ty(value),
        Op::Store(_) => function.ty(function.args(value)[1]),
        Op::Zero { size, .. } => return Some((size, Type::Void)),
        _ => return None,
    };
    Some((ty.bytes(function.signature.pointer_bytes), ty))
}

fn survey(function: &Function) -> (Vec<PrivateAllocation>, Vec<Option<AllocationOffset>>) {
    let mut allocations: Vec<PrivateAllocation> = Vec::new();
    let mut addresses: Vec<Option<AllocationOffset>> = vec![None; function.size()];
    for (value, inst) in function.values() {
        let position = index_of(value);
        if let Op::Alloca { size, .. } = inst.op {
            addresses[position] = Some((allocations.len() as u32, Some(0)));
            allocations.push(PrivateAllocation {
                position,
                size,
                escapes: false,
                is_read: false,
                needs_memory: false,
                accesses: Vec::new(),
                cells: 0..0,
            });
        }
        let args = function.args(value);
        for (operand, &arg) in args.iter().enumerate() {
            let Some((number, offset)) = addresses[index_of(arg)] else { continue };
            match inst.op {
                Op::PtrAdd { stride, .. } => {
                    let moved = || {
                        let step = function.signed_constant(args[1])?.checked_mul(stride.into())?;
                        u32::try_from(step.checked_add(offset?.into())?).ok()
                    };
                    addresses[position] = Some((number, moved()));
                }
                Op::Convert(ConvertOp::SpaceCast) => addresses[position] = Some((number, offset)),
                op if operand == 0
                    && let Some((size, ty)) = accessed(function, value) =>
                {
                    allocations[number as usize].note_access(op, offset, size, ty);
                }
                _ => allocations[number as usize].escapes = true,
            }
        }
    }
    (allocations, addresses)
}

fn spans(function: &Function) -> Vec<Range<usize>> {
    let mut spans = vec![0..0; function.construct_count()];
    for (value, inst) in function.values() {
        if let Op::Construct(id) = inst.op {
            let last = *function.construct(id).regions().last().expect("a construct has a region");
            spans[index_of(id)] = index_of(value)..index_of(function.terminator(last)) + 1;
        }
    }
    spans
}
