//! Allocations, addresses, accesses and atomics.

use querk_ir::{
    Access, AtomicOp, AtomicScope, BinaryOp, CompareOp, Fences, MathOp, Op, Scalar, Type, Unroll,
    Value, Values,
};
use smallvec::smallvec;

use super::FunctionReader;
use crate::Result;
use crate::operand::{LlvmElement, LlvmFlags, alignment};
use crate::tokens::TokenCursor;
use crate::types::{Leaf, Ty};

pub(super) const ALL_MEMORY: Fences = Fences {
    local: true,
    global: true,
    image: false,
    device: true,
    is_incidental: false,
    ends_copies: false,
};

impl<'a> FunctionReader<'_, 'a> {
    pub(super) fn memory_instruction(
        &mut self,
        name: &str,
        flags: LlvmFlags,
        last_word: &str,
        result: Option<&str>,
        cursor: &mut TokenCursor<'a>,
    ) -> Result<Values> {
        let types = &self.outline.types;
        match name {
            "alloca" => self.alloca(result, cursor),
            "getelementptr" => Ok(smallvec![self.element(&types.element(cursor, flags)?)?]),
            "load" => {
                let ty = types.read(cursor)?;
                cursor.expect(",")?;
                let pointer = self.pointer(cursor)?;
                if flags.is_atomic {
                    return self.atomic(AtomicOp::Load, &ty, &[pointer], cursor);
                }
                let pointer = self.for_reading(pointer);
                let is_kept = result.is_some_and(|name| self.kept.contains(name));
                let access = Access { is_kept, ..self.access(&ty, flags, cursor)? };
                Ok(self
                    .leaves(&ty)?
                    .into_iter()
                    .map(|leaf| self.load(pointer, leaf, access))
                    .collect())
            }
            "store" => {
                let ((ty, values), pointer) = (self.next_typed(cursor)?, self.pointer(cursor)?);
                if flags.is_atomic {
                    return self.atomic(
                        AtomicOp::Exchange,
                        &ty,
                        &[&[pointer], &*values].concat(),
                        cursor,
                    );
                }
                let access = self.access(&ty, flags, cursor)?;
                for (leaf, value) in self.leaves(&ty)?.into_iter().zip(values) {
                    self.store(pointer, leaf, value, access)?;
                }
                Ok(Values::new())
            }
            "atomicrmw" if matches!(last_word, "fadd" | "fsub" | "fmin" | "fmax") => {
                self.float_update(&last_word[1..], cursor)
            }
            "atomicrmw" => {
                let op = match last_word {
                    "xchg" => Some(AtomicOp::Exchange),
                    "min" => Some(AtomicOp::SMin),
                    "max" => Some(AtomicOp::SMax),
                    other => AtomicOp::from_name(other),
                };
                let op =
                    op.ok_or_else(|| self.at.unsupported(format_args!("`atomicrmw {last_word}`")))?;
                let (pointer, (ty, values)) = (self.pointer(cursor)?, self.next_typed(cursor)?);
                self.atomic(op, &ty, &[&[pointer], &*values].concat(), cursor)
            }
            "cmpxchg" => {
                let (pointer, expected, (ty, new)) =
                    (self.pointer(cursor)?, self.next_single(cursor)?, self.next_typed(cursor)?);
                let old = self.atomic(
                    AtomicOp::CompareExchange,
                    &ty,
                    &[&[pointer], &*new, &[expected]].concat(),
                    cursor,
                )?[0];
                Ok(smallvec![old, self.b.compare(CompareOp::Eq, old, expected)])
            }
            "fence" => {
                self.b.inst(Op::Fence(ALL_MEMORY), Type::Void, &[]);
                Ok(Values::new())
            }
            _ => Err(self.at.unsupported(format_args!("the instruction `{name}`"))),
        }
    }

    fn pointer(&mut self, cursor: &mut TokenCursor<'a>) -> Result<Value> {
        let pointer = self.next_single(cursor)?;
        if let Type::Ptr(_) = self.b.ty(pointer) { Ok(pointer) } else { Err(self.wrong_types()) }
    }

    fn align(&self, ty: &Ty, cursor: &TokenCursor<'a>) -> Result<u32> {
        cursor
            .after_on_line("align")
            .map_or(Ok(self.outline.types.align(ty)), |mut at| alignment(&mut at))
    }

    fn access(&self, ty: &Ty, flags: LlvmFlags, cursor: &TokenCursor<'a>) -> Result<Access> {
        if ty.lane() != ty && *ty.lane() == Ty::Int(1) {
            return Err(self.at.unsupported("a vector of bits in memory"));
        }
        Ok(Access { volatile: flags.is_volatile, ..Access::aligned(self.align(ty, cursor)?) })
    }

    fn alloca(&mut self, name: Option<&str>, cursor: &mut TokenCursor<'a>) -> Result<Values> {
        let ty = self.outline.types.read(cursor)?;
        let mut count = Some(1);
        if cursor.eat(",")
            && !matches!(cursor.peek(), "align" | "addrspace")
            && !cursor.peek().starts_with('!')
        {
            let given = self.next_single(cursor)?;
            count = self.b.constant(given);
        }
        let size = count
            .and_then(|count| count.checked_mul(self.outline.types.size(&ty))?.try_into().ok());
        let size =
            size.ok_or_else(|| self.at.unsupported("an allocation of unknown or huge size"))?;
        self.variable_names.extend(name.map(|name| (self.node(), name.into())));
        let align = self.align(&ty, cursor)?;
        Ok(smallvec![self.b.alloca(size, align)])
    }

    pub(super) fn element(&mut self, element: &LlvmElement<'a>) -> Result<Value> {
        let (Ty::Pointer(space), &[mut pointer]) = (&element.base.ty, &*self.value(&element.base)?)
        else {
            return Err(self.at.unsupported("`getelementptr` on anything but one pointer"));
        };
        for (stride, index) in self.outline.types.steps(element)? {
            let stride =
                stride.try_into().map_err(|_| self.at.unsupported("an object of 4 GiB or more"))?;
            let index = match index {
                None => self.b.i32(1),
                Some(index) if let Ty::Int(2..=64) = index.ty => {
                    let value = self.value(index)?[0];
                    self.signed(value, self.leaves(&index.ty)?[0])
                }
                Some(index) => return Err(index.at.unsupported("an index of this type")),
            };
            let op = Op::PtrAdd { stride, no_wrap: element.flags.no_signed_wrap };
            pointer = self.b.inst(op, Type::Ptr(*space), &[pointer, index]);
        }
        Ok(pointer)
    }

    /// A padded integer takes only its own bytes, which go one at a time.
    fn pieces(leaf: Leaf) -> impl Iterator<Item = (u32, Type)> {
        let (count, ty) =
            if leaf.is_padded() { (leaf.bits.div_ceil(8), Type::I8) } else { (1, leaf.ty) };
        (0..count).map(move |at| (at, ty))
    }

    fn load(&mut self, pointer: Value, leaf: Leaf, access: Access) -> Value {
        let load = |(at, ty): (u32, Type)| {
            let place = self.b.ptr_offset(pointer, (leaf.offset + at).into());
            self.b.load(ty, place, access.at(leaf.offset + at))
        };
        let pieces: Values = Self::pieces(leaf).map(load).collect();
        let whole = self.b.assemble(&pieces, leaf.ty);
        self.trimmed(whole, leaf)
    }

    fn store(&mut self, pointer: Value, leaf: Leaf, value: Value, access: Access) -> Result<()> {
        for (at, ty) in Self::pieces(leaf) {
            let (place, piece) = (
                self.b.ptr_offset(pointer, (leaf.offset + at).into()),
                self.b.slice(&[value], at, ty),
            );
            self.checked(Op::Store(access.at(leaf.offset + at)), Type::Void, &[place, piece])?;
        }
        Ok(())
    }

    /// A compare-and-swap loop, which needs no feature of the device.
    fn float_update(&mut self, name: &str, cursor: &mut TokenCursor<'a>) -> Result<Values> {
        let (pointer, (ty, operand)) = (self.pointer(cursor)?, self.next_typed(cursor)?);
        if !matches!(ty, Ty::Float(_)) {
            return Err(self.wrong_types());
        }
        let first = self.atomic(AtomicOp::Load, &ty, &[pointer], cursor)?[0];
        let (own, integer) = (self.b.ty(first), Type::int(self.b.ty(first).bytes(0)));
        let first = self.b.reinterpret(first, integer);
        let (labels, guess) = self.b.begin_loop(&[first], Unroll::Unspecified);
        let old = self.b.reinterpret(guess[0], own);
        let new = match name {
            "add" => self.b.binary(BinaryOp::FAdd, old, operand[0]),
            "sub" => self.b.binary(BinaryOp::FSub, old, operand[0]),
            "min" => self.b.math(MathOp::FMin, &[old, operand[0]]),
            _ => self.b.math(MathOp::FMax, &[old, operand[0]]),
        };
        let args = [pointer, self.b.reinterpret(new, integer), guess[0]];
        let bits = Ty::Int(integer.scalar().bits());
        let found = self.atomic(AtomicOp::CompareExchange, &bits, &args, cursor)?[0];
        let has_won = self.b.compare(CompareOp::Eq, found, guess[0]);
        self.b.jump_if(has_won, labels.exit, &[old]);
        self.b.begin_continuing();
        self.b.repeat(&[found]);
        Ok(smallvec![self.b.end_with(own)])
    }

    /// The IR's atomics are relaxed, so any stronger order is a fence on each side.
    fn atomic(
        &mut self,
        op: AtomicOp,
        ty: &Ty,
        args: &[Value],
        rest: &TokenCursor<'a>,
    ) -> Result<Values> {
        let (Ty::Int(32 | 64) | Ty::Float(Scalar::F32 | Scalar::F64)) = *ty else {
            return Err(self.at.unsupported("an atomic operation on this type"));
        };
        let (own, mut args) = (self.leaves(ty)?[0].ty, Values::from(args));
        let integer = Type::int(own.bytes(0));
        if args[1..].iter().any(|&arg| self.b.ty(arg) != own)
            || own != integer && !matches!(op, AtomicOp::Load | AtomicOp::Exchange)
        {
            return Err(self.wrong_types());
        }
        args[1..].iter_mut().for_each(|arg| *arg = self.b.reinterpret(*arg, integer));
        let is_ordered = ["acquire", "release", "acq_rel", "seq_cst"]
            .iter()
            .any(|order| rest.after_on_line(order).is_some());
        let fence = |this: &mut Self| {
            is_ordered.then(|| this.b.inst(Op::Fence(ALL_MEMORY), Type::Void, &[]))
        };
        fence(self);
        let old = self.checked(Op::Atomic(op, scope(rest)), integer, &args)?;
        fence(self);
        Ok(smallvec![self.b.reinterpret(old, own)])
    }
}

/// The scope that the rest of an atomic instruction's line names. Each target has names of its own.
fn scope(rest: &TokenCursor<'_>) -> AtomicScope {
    let name = rest.after_on_line("syncscope").and_then(|it| it.ahead(1).bytes());
    match name.as_deref().map(|name| name.strip_suffix(b"-one-as").unwrap_or(name)) {
        Some(b"singlethread" | b"subgroup" | b"sub_group" | b"wavefront") => AtomicScope::SubGroup,
        Some(b"workgroup" | b"block") => AtomicScope::WorkGroup,
        _ => AtomicScope::Device,
    }
}
