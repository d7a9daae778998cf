//! PTX's special registers, barriers, votes and shuffles.

use querk_ir::{BinaryOp, CompareOp, Scalar, Type, Value};

use super::PtxReader;
use super::syntax::{PtxOperand, Statement};

/// OpenCL's flags for local and global memory.
const ALL_FLAGS: u32 = 3;

impl<'p> PtxReader<'p, '_, '_, '_> {
    pub(super) fn special_register(&mut self, name: &str) -> Option<Value> {
        if let Some((triple, axis)) = name.split_once('.') {
            let builtin = match triple {
                "%tid" => "get_local_id",
                "%ntid" => "get_local_size",
                "%ctaid" => "get_group_id",
                "%nctaid" => "get_num_groups",
                _ => return None,
            };
            let axis = ["x", "y", "z"].iter().position(|&it| it == axis)?;
            let (axis, size_type) = (self.b().i32(axis as u32), self.b().size_type());
            return self.builtin(builtin, false, &[axis], size_type);
        }
        if name == "%warpid" {
            return self.builtin("get_sub_group_id", false, &[], Type::I32);
        }
        // What lane 0 has, and whether the bits below a lane's own are set instead.
        let (pattern, is_inverted) = match name {
            "%laneid" => return self.lane(),
            "%lanemask_eq" => (1, false),
            "%lanemask_ge" => (u32::MAX, false),
            "%lanemask_gt" => (u32::MAX - 1, false),
            "%lanemask_lt" => (u32::MAX, true),
            "%lanemask_le" => (u32::MAX - 1, true),
            _ => return None,
        };
        let (lane, b) = (self.lane()?, self.b());
        let pattern = b.i32(pattern);
        let mask = b.binary(BinaryOp::Shl, pattern, lane);
        Some(if is_inverted { b.not(mask) } else { mask })
    }

    fn lane(&mut self) -> Option<Value> {
        self.builtin("get_sub_group_local_id", false, &[], Type::I32)
    }

    fn ballot(&mut self, holds: Value) -> Option<Value> {
        let holds = self.b().resize(holds, Scalar::I32, false);
        let words = self.builtin("sub_group_ballot", true, &[holds], Type::I32.with_lanes(4))?;
        Some(self.b().extract(words, 0))
    }

    pub(super) fn threads(&mut self, statement: &Statement<'p>) -> Option<()> {
        let kind = statement.modifiers.iter().copied().find(|&it| it != "sync");
        match (statement.name, kind, &statement.operands[..]) {
            _ if self.guard.is_some() => None,
            ("nanosleep", ..) => Some(()),
            ("trap", None, []) => {
                self.function.trap();
                Some(())
            }
            ("bar" | "barrier", None | Some("aligned"), [PtxOperand::Integer(0)]) => {
                self.barrier("barrier")
            }
            ("bar", Some("warp"), [_]) => self.barrier("sub_group_barrier"),
            ("activemask", _, [to]) => {
                let always = self.b().bool(true);
                let lanes = self.ballot(always)?;
                self.write(to, lanes, false)
            }
            ("vote", Some(kind), [to, predicate, mask @ ..]) => {
                let result = self.vote(kind, predicate, mask.first())?;
                self.write(to, result, false)
            }
            ("shfl", Some(kind), [to, value, lane, limits, ..]) => {
                let [value, lane, limits] =
                    [value, lane, limits].map(|it| self.read(it, Type::I32));
                let (source, is_within) = self.shuffle_source(kind, lane?, limits?)?;
                let moved =
                    self.builtin("sub_group_shuffle", false, &[value?, source], Type::I32)?;
                let outputs =
                    if let PtxOperand::List(both) = to { both } else { std::slice::from_ref(to) };
                outputs
                    .iter()
                    .zip([moved, is_within])
                    .try_for_each(|(to, it)| self.write(to, it, false))
            }
            _ => None,
        }
    }

    fn barrier(&mut self, builtin: &str) -> Option<()> {
        let flags = self.b().i32(ALL_FLAGS);
        self.builtin(builtin, false, &[flags], Type::Void).map(drop)
    }

    fn vote(
        &mut self,
        kind: &str,
        predicate: &PtxOperand<'p>,
        mask: Option<&PtxOperand<'p>>,
    ) -> Option<Value> {
        let holds = self.read(predicate, Type::BOOL)?;
        let mask = self.read(mask.unwrap_or(&PtxOperand::Integer(u64::MAX)), Type::I32)?;
        let counted = if kind == "all" { self.b().not(holds) } else { holds };
        let (lanes, b) = (self.ballot(counted)?, self.b());
        let lanes = b.binary(BinaryOp::And, lanes, mask);
        match kind {
            "ballot" => Some(lanes),
            "all" => Some(b.compare_const(CompareOp::Eq, lanes, 0)),
            "any" => Some(b.compare_const(CompareOp::Ne, lanes, 0)),
            _ => None,
        }
    }

    /// The lane to read, and whether it is the one asked for. The second byte of `limits` marks the
    /// bits that number a segment, and the first has the place in it that no source may pass.
    fn shuffle_source(
        &mut self,
        kind: &str,
        operand: Value,
        limits: Value,
    ) -> Option<(Value, Value)> {
        let (lane, b) = (self.lane()?, self.b());
        let segment_bits = b.binary_const(BinaryOp::LShr, limits, 8);
        let [operand, edge, segment_bits] =
            [operand, limits, segment_bits].map(|it| b.binary_const(BinaryOp::And, it, 31));
        let (segment, place_bits) =
            (b.binary(BinaryOp::And, lane, segment_bits), b.not(segment_bits));
        let [named, edge] = [operand, edge].map(|it| {
            let place = b.binary(BinaryOp::And, it, place_bits);
            b.binary(BinaryOp::Or, segment, place)
        });
        let source = match kind {
            "up" => b.binary(BinaryOp::Sub, lane, operand),
            "down" => b.binary(BinaryOp::Add, lane, operand),
            "bfly" => b.binary(BinaryOp::Xor, lane, operand),
            "idx" => named,
            _ => return None,
        };
        let (low, high) = if kind == "up" { (edge, source) } else { (source, edge) };
        let is_within = b.compare(CompareOp::SLe, low, high);
        Some((b.select(is_within, source, lane), is_within))
    }
}
