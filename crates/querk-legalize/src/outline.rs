//! A cheap, cautious answer to "can this kernel be refused?", from its functions as lowered.
//!
//! An editor wants refusals on each keystroke, but optimising and legalising a large kernel takes
//! many times as long as checking its source. Nearly all kernels can be cleared without either.

use querk_ir::{
    Construct, ConvertOp, Function, Global, Kernel, List, Op, ParamKind, Space, Type, index_of,
};

use querk_target::{Api, Device, Target, ValueBlock};

use crate::exits::MAX_NESTING;
use crate::layout::{MAX_BLOCK_BYTES, value_shapes, values_end};
use crate::memory::{MAX_CASES, MAX_PARAMS};
use crate::provenance::MAX_SPECIALIZED_SIZE;

/// Passes may multiply a function's size, depth or parameters, but by much less than this.
const MARGIN: usize = 4;

/// With objects this small, and this few arguments, 32-bit addresses and push constants suffice.
const SMALL_OBJECT_BYTES: u32 = 1 << 20;
const FEW_ARGUMENTS: usize = MAX_PARAMS / MARGIN;
const FEW_IMAGES: usize = 4;

/// What bears on refusals in some code. Sizes are rounded up, so most edits leave it as it was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// It makes a pointer from an integer or from memory, which may then be the host's.
    recovers_pointers: bool,
    /// It compares or subtracts two pointers that may be into buffers, or makes an integer of one.
    compares_pointers: bool,
    /// It has something else that is refused, or comes near a limit.
    is_unusual: bool,
    has_initial_pointers: bool,
    size: usize,
    depth: usize,
}

impl Outline {
    pub fn of_function(function: &Function) -> Outline {
        let is_unusual = |op: Op| match op {
            Op::Alloca { size, .. } => size > SMALL_OBJECT_BYTES,
            Op::Construct(id) if let Construct::Switch { arms, .. } = function.construct(id) => {
                arms.iter().map(|arm| arm.cases.len()).sum::<usize>() > MAX_CASES
            }
            _ => false,
        };
        Outline {
            recovers_pointers: recovers_pointers(function),
            compares_pointers: compares_pointers(function),
            is_unusual: function.params().len() > FEW_ARGUMENTS
                || function.values().any(|(_, inst)| is_unusual(inst.op)),
            has_initial_pointers: false,
            size: function.size().next_power_of_two(),
            depth: depth(function, function.body()).next_multiple_of(4),
        }
    }

    pub fn of_global(global: &Global) -> Outline {
        let is_unusual = global.space == Space::Global || global.size > SMALL_OBJECT_BYTES;
        Outline {
            is_unusual,
            has_initial_pointers: !global.relocations.is_empty(),
            ..Outline::default()
        }
    }

    /// The outline of a function together with all that it uses, given one outline for each call
    /// and each global.
    pub fn with(self, used: impl Iterator<Item = Outline>) -> Outline {
        used.fold(self, |whole, part| Outline {
            recovers_pointers: whole.recovers_pointers || part.recovers_pointers,
            compares_pointers: whole.compares_pointers || part.compares_pointers,
            is_unusual: whole.is_unusual || part.is_unusual,
            has_initial_pointers: whole.has_initial_pointers || part.has_initial_pointers,
            size: whole.size.saturating_add(part.size),
            // Inlining puts the callee in a block.
            depth: whole.depth.max(self.depth + 1 + part.depth),
        })
    }

    /// For the outline of a whole kernel.
    pub fn may_be_refused(self, kernel: &Kernel, target: &Target) -> bool {
        if target.api == Api::OpenCl {
            return self.is_unusual || self.has_initial_pointers;
        }
        let kinds = kernel.params.iter().map(|param| param.kind);
        let images = kinds.filter(|kind| matches!(kind, ParamKind::Image(_) | ParamKind::Sampler));
        (self.recovers_pointers || self.compares_pointers) && !target.host.physical
            || self.is_unusual
            || self.size > MAX_SPECIALIZED_SIZE / MARGIN
            || self.depth > MAX_NESTING / MARGIN
            || images.count() > FEW_IMAGES
            || target.host.values == ValueBlock::PushConstants
            || target.device.max_push_constant_bytes < Device::default().max_push_constant_bytes
            || values_end(value_shapes(kernel, target), 0)
                > target.device.max_uniform_bytes.min(MAX_BLOCK_BYTES)
    }
}

fn compares_pointers(function: &Function) -> bool {
    let may_be_into_buffer = |&arg| {
        matches!(function.ty(arg), Type::Ptr(Space::Global | Space::Constant | Space::Generic))
            && !function.is_constant(arg)
    };
    function.values().any(|(value, inst)| {
        matches!(inst.op, Op::Compare(_) | Op::PtrDiff | Op::Convert(ConvertOp::PtrToInt))
            && function.args(value).iter().all(may_be_into_buffer)
    })
}

/// Reading a plain pointer variable does not count, since promotion always removes it.
fn recovers_pointers(function: &Function) -> bool {
    let mut is_plain = vec![false; function.size()];
    let mut holds = vec![Type::Void; function.size()];
    let mut loads = Vec::new();
    for (value, inst) in function.values() {
        let args = function.args(value);
        let accessed = match inst.op {
            Op::Convert(ConvertOp::IntToPtr) => return true,
            Op::Load(access) if !access.volatile => Some(inst.ty),
            Op::Store(access) if !access.volatile => Some(function.ty(args[1])),
            _ => None,
        };
        is_plain[index_of(value)] =
            matches!(inst.op, Op::Alloca { size, .. } if size == function.signature.pointer_bytes);
        for (position, &arg) in args.iter().enumerate() {
            let held = &mut holds[index_of(arg)];
            match accessed {
                Some(ty) if position == 0 && (*held == Type::Void || *held == ty) => *held = ty,
                _ => is_plain[index_of(arg)] = false,
            }
        }
        if matches!(inst.op, Op::Load(_)) && inst.ty.is_handle() {
            loads.push(args[0]);
        }
    }
    loads.into_iter().any(|pointer| !is_plain[index_of(pointer)])
}

fn depth(function: &Function, region: List) -> usize {
    let inner = function.list(region).iter().flat_map(|&value| match function.op(value) {
        Op::Construct(id) => function.construct(id).regions(),
        _ => Default::default(),
    });
    inner.map(|region| 1 + depth(function, region)).max().unwrap_or(0)
}
