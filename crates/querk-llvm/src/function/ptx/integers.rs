//! PTX's instructions on integers, bits and predicates.

use querk_ir::{Access, BinaryOp, Builder, CompareOp, MathOp, Scalar, Type, Value};

use super::PtxReader;
use super::syntax::{PtxOperand, PtxType, Statement};

impl<'p> PtxReader<'p, '_, '_, '_> {
    pub(super) fn of_integers(
        &mut self,
        statement: &Statement<'p>,
        own: PtxType,
        sources: &[PtxOperand<'p>],
    ) -> Option<Value> {
        let (name, PtxType { ty, is_signed }) = (statement.name, own);
        let is_logic = matches!(name, "and" | "or" | "xor" | "not");
        if !statement.has_only("lo hi wide cc l r wrap clamp shiftamt") || ty.is_bool() && !is_logic
        {
            return None;
        }
        if matches!(name, "add" | "addc" | "sub" | "subc" | "mul" | "mad" | "madc") {
            return self.sum_or_product(statement, own, sources);
        }
        let args = self.read_all(sources, ty)?;
        let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
        let b = self.b();
        Some(match (name, &args[..]) {
            ("and" | "or" | "xor", &[x, y]) => b.binary(BinaryOp::from_name(name)?, x, y),
            ("not", &[x]) => b.not(x),
            ("neg", &[x]) => {
                let zero = b.int(ty, 0);
                b.binary(BinaryOp::Sub, zero, x)
            }
            ("abs", &[x]) => b.math(MathOp::SAbs, &[x]),
            ("min" | "max", [_, _]) => self.builtin(name, is_signed, &args, ty)?,
            ("div", &[x, y]) => b.binary(by_sign(BinaryOp::SDiv, BinaryOp::UDiv), x, y),
            ("rem", &[x, y]) => b.binary(by_sign(BinaryOp::SRem, BinaryOp::URem), x, y),
            ("shl" | "shr", &[x, _]) => {
                let count = self.read(&sources[1], Type::I32)?;
                let op = if name == "shl" {
                    BinaryOp::Shl
                } else {
                    by_sign(BinaryOp::AShr, BinaryOp::LShr)
                };
                shifted(self.b(), op, x, count)
            }
            ("shf", &[low, high, count]) if ty == Type::I32 => {
                let count = if statement.has("wrap") {
                    b.binary_const(BinaryOp::And, count, 31)
                } else {
                    at_most(b, count, 32)
                };
                let both = b.assemble(&[low, high], Type::I64);
                let (op, offset) =
                    if statement.has("l") { (BinaryOp::Shl, 4) } else { (BinaryOp::LShr, 0) };
                let moved = shifted(b, op, both, count);
                b.slice(&[moved], offset, ty)
            }
            ("bfe", &[x, first, length]) => extracted(b, own, x, [first, length]),
            ("bfi", &[field, base, first, length]) => {
                let [first, length] = [first, length].map(|it| low_byte(b, it));
                let mask = low_bits(b, ty, length);
                let [mask, field] = [mask, field].map(|it| shifted(b, BinaryOp::Shl, it, first));
                blended(b, mask, field, base)
            }
            ("popc", [_]) => self.builtin("popcount", false, &args, ty)?,
            ("clz", [_]) => self.builtin("clz", false, &args, ty)?,
            ("brev", &[x]) => self.function.reversed(x, 1),
            ("bfind", &[x]) => self.highest_bit(own, x, statement.has("shiftamt"))?,
            ("prmt", &[low, high, selectors]) if ty == Type::I32 => {
                permuted(b, low, high, selectors)
            }
            ("lop3", &[x, y, z, table]) => by_table(b, b.constant(table)?, &[x, y, z]),
            ("cvt", &[x]) => b.resize(x, statement.types().next()?.ty.scalar(), is_signed),
            _ => return None,
        })
    }

    fn sum_or_product(
        &mut self,
        statement: &Statement<'p>,
        PtxType { ty, is_signed }: PtxType,
        sources: &[PtxOperand<'p>],
    ) -> Option<Value> {
        let (name, takes_carry) =
            statement.name.strip_suffix('c').map_or((statement.name, false), |it| (it, true));
        let [x, y] = self.read_all(sources.get(..2)?, ty)?[..] else { return None };
        let (left, right) = match (name, &sources[2..]) {
            ("add" | "sub", []) => (x, y),
            ("mul", []) => return self.product(statement, is_signed, x, y),
            ("mad", [addend]) => {
                let product = self.product(statement, is_signed, x, y)?;
                (product, self.read(addend, self.function.b.ty(product))?)
            }
            _ => return None,
        };
        let (op, ty) =
            (if name == "sub" { BinaryOp::Sub } else { BinaryOp::Add }, self.b().ty(left));
        let mut terms = vec![right];
        if takes_carry {
            let place = self.function.carry.filter(|_| self.function.has_set_carry)?;
            let carry = self.b().load(Type::I32, place, Access::aligned(4));
            terms.push(self.b().resize(carry, ty.scalar(), false));
        }
        let b = self.b();
        let (mut total, mut carries) = (left, b.bool(false));
        for term in terms {
            let next = b.binary(op, total, term);
            let wraps = b.compare(CompareOp::ULt, if name == "sub" { total } else { next }, term);
            (total, carries) = (next, b.binary(BinaryOp::Or, carries, wraps));
        }
        if statement.has("cc") {
            let place = self.function.carry.filter(|_| self.guard.is_none())?;
            let carry = self.b().resize(carries, Scalar::I32, false);
            self.b().store(place, carry, Access::aligned(4));
            self.function.has_set_carry = true;
        }
        Some(total)
    }

    fn product(
        &mut self,
        statement: &Statement<'p>,
        is_signed: bool,
        x: Value,
        y: Value,
    ) -> Option<Value> {
        let (ty, b) = (self.function.b.ty(x), self.b());
        match *statement.modifiers.first()? {
            "lo" => Some(b.binary(BinaryOp::Mul, x, y)),
            "hi" => self.builtin("mul_hi", is_signed, &[x, y], ty),
            "wide" if ty != Type::I64 => {
                let [x, y] = [x, y].map(|it| b.resize(it, Scalar::int(2 * ty.bytes(0)), is_signed));
                Some(b.binary(BinaryOp::Mul, x, y))
            }
            _ => None,
        }
    }

    /// The position of the highest bit that is not a sign, or how far it is from the top. None gives -1.
    fn highest_bit(&mut self, own: PtxType, x: Value, from_top: bool) -> Option<Value> {
        let b = self.b();
        let sign = if own.is_signed {
            b.binary_const(BinaryOp::AShr, x, own.bits() - 1)
        } else {
            b.int(own.ty, 0)
        };
        let digits = b.binary(BinaryOp::Xor, x, sign);
        let zeros = self.builtin("clz", false, &[digits], own.ty)?;
        let b = self.b();
        let found =
            if from_top { zeros } else { b.binary_const(BinaryOp::Xor, zeros, own.bits() - 1) };
        let (is_empty, none) = (b.compare_const(CompareOp::Eq, digits, 0), b.i32(u32::MAX));
        let found = b.resize(found, Scalar::I32, false);
        Some(b.select(is_empty, none, found))
    }
}

fn at_most(b: &mut Builder, count: Value, most: u64) -> Value {
    let most = b.int(b.ty(count), most);
    b.math(MathOp::UMin, &[count, most])
}

fn low_byte(b: &mut Builder, value: Value) -> Value {
    let word = b.resize(value, Scalar::I32, false);
    b.binary_const(BinaryOp::And, word, 0xff)
}

/// Unlike the IR's, PTX's shifts may be by any 32-bit count.
fn shifted(b: &mut Builder, op: BinaryOp, value: Value, count: Value) -> Value {
    let (ty, last) = (b.ty(value), u64::from(b.ty(value).scalar().bits() - 1));
    let bounded = at_most(b, count, last);
    let bounded = b.resize(bounded, ty.scalar(), false);
    let moved = b.binary(op, value, bounded);
    let (is_within, zero) = (b.compare_const(CompareOp::ULe, count, last), b.int(ty, 0));
    if op == BinaryOp::AShr { moved } else { b.select(is_within, moved, zero) }
}

fn low_bits(b: &mut Builder, ty: Type, count: Value) -> Value {
    let ones = b.int(ty, ty.scalar().mask());
    let others = shifted(b, BinaryOp::Shl, ones, count);
    b.not(others)
}

/// Each bit from `set` where `mask` has a one, and otherwise from `clear`.
fn blended(b: &mut Builder, mask: Value, set: Value, clear: Value) -> Value {
    let differences = b.binary(BinaryOp::Xor, set, clear);
    let changes = b.binary(BinaryOp::And, differences, mask);
    b.binary(BinaryOp::Xor, clear, changes)
}

fn extracted(b: &mut Builder, own: PtxType, x: Value, field: [Value; 2]) -> Value {
    let [first, length] = field.map(|it| low_byte(b, it));
    let lowered = shifted(b, if own.is_signed { BinaryOp::AShr } else { BinaryOp::LShr }, x, first);
    let mask = low_bits(b, own.ty, length);
    let field = b.binary(BinaryOp::And, lowered, mask);
    if !own.is_signed {
        return field;
    }
    // To flip the field's top bit and then subtract it extends its sign.
    let below_top = b.binary_const(BinaryOp::LShr, mask, 1);
    let top = b.binary(BinaryOp::Xor, mask, below_top);
    let flipped = b.binary(BinaryOp::Xor, field, top);
    b.binary(BinaryOp::Sub, flipped, top)
}

/// Each four bits of `selectors` choose one of eight bytes, and say whether to take only its sign.
fn permuted(b: &mut Builder, low: Value, high: Value, selectors: Value) -> Value {
    let mut result = b.i32(0);
    for at in 0..4 {
        let selector = b.binary_const(BinaryOp::LShr, selectors, 4 * at);
        let [place, half, sign] = [3, 4, 8].map(|it| b.binary_const(BinaryOp::And, selector, it));
        let [is_high, wants_sign] = [half, sign].map(|it| b.compare_const(CompareOp::Ne, it, 0));
        let (word, above) = (b.select(is_high, high, low), b.binary_const(BinaryOp::Xor, place, 3));
        let distance = b.binary_const(BinaryOp::Shl, above, 3);
        let on_top = b.binary(BinaryOp::Shl, word, distance);
        let [plain, sign] = [24, 31].map(|it| b.binary_const(BinaryOp::AShr, on_top, it));
        let chosen = b.select(wants_sign, sign, plain);
        let byte = b.binary_const(BinaryOp::And, chosen, 0xff);
        let placed = b.binary_const(BinaryOp::Shl, byte, 8 * at);
        result = b.binary(BinaryOp::Or, result, placed);
    }
    result
}

/// The bitwise function that has this truth table. The first operand chooses its upper half.
fn by_table(b: &mut Builder, table: u64, operands: &[Value]) -> Value {
    let Some((&first, rest)) = operands.split_first() else {
        return b.i32(if table & 1 == 1 { u32::MAX } else { 0 });
    };
    // The result is the lower half's, flipped by how the halves differ. That is the least work for
    // the parities and choices of hash functions.
    let clear = by_table(b, table, rest);
    let differences = by_table(b, table ^ table >> (1 << rest.len()), rest);
    let changes = b.binary(BinaryOp::And, first, differences);
    b.binary(BinaryOp::Xor, clear, changes)
}
