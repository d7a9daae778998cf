//! The intrinsics that copy or fill memory: `memcpy`, `memmove` and `memset`.

use querk_ir::{Access, BinaryOp, CompareOp, ConvertOp, Space, Type, Unroll, Value};

use super::FunctionReader;
use crate::Result;

impl FunctionReader<'_, '_> {
    /// `from` is the byte to write, for `memset`.
    pub(super) fn transfer(
        &mut self,
        stem: &str,
        [to, from, size]: [Value; 3],
        access: Access,
    ) -> Result<()> {
        let is_source = if stem == "memset" {
            self.b.ty(from) == Type::I8
        } else {
            matches!(self.b.ty(from), Type::Ptr(_))
        };
        let is_writable = matches!(self.b.ty(to), Type::Ptr(space) if !space.is_read_only());
        if !is_source || !is_writable || !matches!(self.b.ty(size), Type::I32 | Type::I64) {
            return Err(self.wrong_types());
        }
        match (stem, self.b.constant(size).and_then(|size| u32::try_from(size).ok())) {
            ("memset", Some(size)) if self.b.constant(from) == Some(0) => {
                self.b.zero(to, size, access)
            }
            ("memmove", Some(size)) => {
                let between = self.b.alloca(size, access.align.into());
                self.b.copy(between, from, size, access);
                self.b.copy(to, between, size, access);
            }
            ("memcpy" | "memcpy.inline", Some(size)) => self.b.copy(to, from, size, access),
            _ => self.transfer_bytes(stem, to, from, size),
        }
        Ok(())
    }

    /// A byte at a time, and from the end if a move would otherwise overwrite its source.
    fn transfer_bytes(&mut self, stem: &str, to: Value, from: Value, size: Value) {
        let b = &mut self.b;
        let is_backward = match (stem, b.ty(to), b.ty(from)) {
            ("memmove", to_type, from_type) if to_type == from_type => {
                b.compare(CompareOp::ULt, from, to)
            }
            // A generic pointer may be into the other's object.
            ("memmove", Type::Ptr(to_space), Type::Ptr(from_space))
                if to_space.reaches(from_space) || from_space.reaches(to_space) =>
            {
                let generic = Type::Ptr(Space::Generic);
                let [from, to] = [from, to].map(|it| b.convert(ConvertOp::SpaceCast, it, generic));
                b.compare(CompareOp::ULt, from, to)
            }
            _ => b.bool(false),
        };
        let zero = b.int(b.ty(size), 0);
        let (labels, params) = b.begin_loop(&[zero], Unroll::Unspecified);
        let is_done = b.compare(CompareOp::ULe, size, params[0]);
        b.jump_if(is_done, labels.exit, &[]);
        let next = b.binary_const(BinaryOp::Add, params[0], 1);
        let from_end = b.binary(BinaryOp::Sub, size, next);
        let index = b.select(is_backward, from_end, params[0]);
        let byte = if stem == "memset" {
            from
        } else {
            let source = b.ptr_add(from, index, 1);
            b.load(Type::I8, source, Access::UNALIGNED)
        };
        let place = b.ptr_add(to, index, 1);
        b.store(place, byte, Access::UNALIGNED);
        b.begin_continuing();
        b.repeat(&[next]);
        b.end();
    }
}
