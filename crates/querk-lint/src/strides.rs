//! How far each integer and pointer moves from one work-item to its neighbour in a group.

use querk_analysis::Tree;
use querk_ir::{BinaryOp, ConvertOp, Function, Op, Value, WorkItem, index_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stride {
    /// For a pointer, in bytes.
    Fixed(i64),
    /// A multiple of a value that the group shares, such as the length of a row.
    Scaled,
    Irregular,
}

/// One for each dimension.
type Steps = [Stride; 3];

const STILL: Steps = [Stride::Fixed(0); 3];

pub(crate) struct Strides(Vec<Steps>);

impl Stride {
    fn plus(self, other: Stride) -> Stride {
        match (self, other) {
            (Stride::Fixed(a), Stride::Fixed(b)) => {
                a.checked_add(b).map_or(Stride::Irregular, Stride::Fixed)
            }
            (Stride::Scaled, Stride::Fixed(_)) | (Stride::Fixed(_), Stride::Scaled) => {
                Stride::Scaled
            }
            _ => Stride::Irregular,
        }
    }

    /// `factor` is none if it is shared but not constant.
    fn times(self, factor: Option<i64>) -> Stride {
        match (self, factor) {
            (Stride::Fixed(0) | Stride::Irregular, _) => self,
            (Stride::Fixed(step), Some(factor)) => {
                step.checked_mul(factor).map_or(Stride::Irregular, Stride::Fixed)
            }
            _ => Stride::Scaled,
        }
    }
}

impl Strides {
    pub(crate) fn of(function: &Function, tree: &Tree) -> Strides {
        let mut strides = Strides(vec![STILL; function.size()]);
        for (value, _) in function.values() {
            strides.0[index_of(value)] =
                std::array::from_fn(|dimension| strides.derive(function, tree, value, dimension));
        }
        strides
    }

    pub(crate) fn get(&self, value: Value, dimension: usize) -> Stride {
        self.0[index_of(value)][dimension]
    }

    fn derive(&self, function: &Function, tree: &Tree, value: Value, dimension: usize) -> Stride {
        let args = function.args(value);
        let of = |at: usize| self.get(args[at], dimension);
        let is_still = |at: usize| of(at) == Stride::Fixed(0);
        let constant = |at: usize| function.signed_constant(args[at]);
        match function.op(value) {
            // A counter keeps the stride that it starts with.
            Op::Param => {
                let earlier = tree.incoming(function, value).filter(|&sent| sent < value);
                let strides = earlier.map(|sent| self.get(sent, dimension));
                strides
                    .reduce(|a, b| if a == b { a } else { Stride::Irregular })
                    .unwrap_or(STILL[0])
            }
            Op::Extract(lane)
                if let Op::WorkItem(WorkItem::GlobalId | WorkItem::LocalId) =
                    function.op(args[0]) =>
            {
                Stride::Fixed((usize::from(lane) == dimension).into())
            }
            Op::WorkItem(WorkItem::GlobalId | WorkItem::LocalId | WorkItem::SubGroupLocalId)
            | Op::Atomic(..) => Stride::Irregular,
            _ if (0..args.len()).all(is_still) => Stride::Fixed(0),
            Op::Binary(BinaryOp::Add, _) => of(0).plus(of(1)),
            Op::Binary(BinaryOp::Sub, _) => of(0).plus(of(1).times(Some(-1))),
            Op::Binary(BinaryOp::Mul, _) if is_still(1) => of(0).times(constant(1)),
            Op::Binary(BinaryOp::Mul, _) if is_still(0) => of(1).times(constant(0)),
            Op::Binary(BinaryOp::Shl, _) if let Some(by @ 0..32) = constant(1) => {
                of(0).times(Some(1 << by))
            }
            Op::PtrAdd { stride, .. } => of(0).plus(of(1).times(Some(stride.into()))),
            Op::Convert(
                ConvertOp::SExt | ConvertOp::ZExt | ConvertOp::Trunc | ConvertOp::SpaceCast,
            ) => of(0),
            _ => Stride::Irregular,
        }
    }
}
