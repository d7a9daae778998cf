//! Reading values as other types with the same bytes, as memory would (little-endian).

use crate::{BinaryOp, Builder, CompareOp, ConvertOp, Scalar, Type, Value, Values};

impl Builder {
    /// The value of type `to` that has the bytes of `value`. The two have one size.
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        self.assemble(&[value], to)
    }

    /// A pointer, an image, a sampler or an event as another of them, for IR that spells them all
    /// as pointers. The way there and back folds away.
    pub fn rehandle(&mut self, value: Value, to: Type) -> Value {
        let address = match self.ty(value) {
            from if from == to => return value,
            Type::Num(..) => self.resize(value, self.size_type().scalar(), false),
            _ => self.convert(ConvertOp::PtrToInt, value, self.size_type()),
        };
        match to {
            Type::Num(scalar, _) => self.resize(address, scalar, false),
            _ => self.convert(ConvertOp::IntToPtr, address, to),
        }
    }

    /// The value of type `to` whose bytes are those of `pieces`, end to end.
    pub fn assemble(&mut self, pieces: &[Value], to: Type) -> Value {
        self.slice(pieces, 0, to)
    }

    /// The value of type `to` that starts `offset` bytes into `pieces`, laid end to end.
    pub fn slice(&mut self, pieces: &[Value], offset: u32, to: Type) -> Value {
        if let (&[whole], 0) = (pieces, offset) {
            let from = self.ty(whole);
            if from == to {
                return whole;
            }
            let is_plain = |ty: Type| ty.is_int() || ty.is_float();
            let has_same_shape = from.lanes() == to.lanes() && from.bytes(0) == to.bytes(0);
            if is_plain(from) && is_plain(to) && has_same_shape {
                return self.convert(ConvertOp::Bitcast, whole, to);
            }
        }
        let lane_bytes = to.lane().bytes(self.pointer_bytes());
        let lanes: Values = (0..u32::from(to.lanes()))
            .map(|lane| self.scalar_at(pieces, offset + lane * lane_bytes, to.lane()))
            .collect();
        self.vector(&lanes)
    }

    fn scalar_at(&mut self, pieces: &[Value], start: u32, to: Type) -> Value {
        let pointer_bytes = self.pointer_bytes();
        let size = to.bytes(pointer_bytes);
        let wanted = Scalar::int(size);
        let mut bits = self.int(Type::int(size), 0);
        let mut position = 0;
        for &piece in pieces {
            let ty = self.ty(piece);
            let lane_bytes = ty.lane().bytes(pointer_bytes);
            for lane in 0..ty.lanes() {
                let lane_start = position;
                position += lane_bytes;
                if position <= start || lane_start >= start + size {
                    continue;
                }
                let part = self.extract(piece, lane);
                if lane_start == start && ty.lane() == to {
                    return part;
                }
                let skipped = 8 * u64::from(start.saturating_sub(lane_start));
                let raised = 8 * u64::from(lane_start.saturating_sub(start));
                let part = self.as_integer(part);
                let part = self.binary_const(BinaryOp::LShr, part, skipped);
                let part = self.resize(part, wanted, false);
                let part = self.binary_const(BinaryOp::Shl, part, raised);
                bits = self.binary(BinaryOp::Or, bits, part);
            }
        }
        match to {
            Type::BOOL => self.compare_const(CompareOp::Ne, bits, 0),
            Type::Num(..) => self.convert(ConvertOp::Bitcast, bits, to),
            _ => self.convert(ConvertOp::IntToPtr, bits, to),
        }
    }

    fn as_integer(&mut self, scalar: Value) -> Value {
        match self.ty(scalar) {
            Type::BOOL => self.resize(scalar, Scalar::I8, false),
            Type::Num(kind, _) => self.convert(ConvertOp::Bitcast, scalar, Type::int(kind.bytes())),
            _ => self.convert(ConvertOp::PtrToInt, scalar, self.size_type()),
        }
    }
}
