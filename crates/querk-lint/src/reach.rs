//! Which callees the checks must see into.

use querk_ir::{Function, ImageAccess, ImageOp, Op, Space, Symbol, Type};

/// The most that a function and its callees do to what work-items share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Nothing.
    Private,
    /// It reads shared memory through pointers that it is given.
    Reads,
    /// It writes shared memory, names a shared variable, uses a writable image, or waits for other work-items.
    Shares,
}

pub(crate) fn is_shared(space: Option<Space>) -> bool {
    matches!(space, Some(Space::Global | Space::Local | Space::Generic))
}

impl Reach {
    pub fn of(function: &Function, of_callee: impl Fn(&Symbol) -> Reach) -> Reach {
        let reaches = function.values().map(|(value, inst)| {
            let is_shared_at = |at: usize| is_shared(function.ty(function.args(value)[at]).space());
            match inst.op {
                Op::Barrier(_) | Op::SubGroupBarrier(_) | Op::Atomic(..) => Reach::Shares,
                Op::Image(ImageOp::Read(_) | ImageOp::Write(_))
                    if let Type::Image(image) = function.ty(function.args(value)[0])
                        && image.access != ImageAccess::Read =>
                {
                    Reach::Shares
                }
                Op::Global(_) if is_shared(inst.ty.space()) => Reach::Shares,
                Op::Store(_) | Op::Zero { .. } | Op::Copy { .. } if is_shared_at(0) => {
                    Reach::Shares
                }
                Op::Copy { .. } if is_shared_at(1) => Reach::Reads,
                Op::Load(_) if is_shared_at(0) => Reach::Reads,
                Op::Call(callee) => of_callee(function.symbol(callee)),
                _ => Reach::Private,
            }
        });
        reaches.max().unwrap_or(Reach::Private)
    }
}
