//! Inline PTX: the straight-line arithmetic, bit fields, accesses and shuffles that CUDA code uses.
//!
//! The meanings are those of NVIDIA's "Parallel Thread Execution ISA".

mod floats;
mod integers;
mod memory;
mod syntax;
mod threads;

use querk_ir::{Builder, CompareOp, ConvertOp, Scalar, Type, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::syntax::{PtxOperand, PtxType, Statement};
use super::FunctionReader;
use crate::tokens::TokenCursor;
use crate::types::Ty;
use crate::{MangledParameter, Result};

/// Runs the statements of one `asm`. Its methods give `None` for what querk cannot translate.
struct PtxReader<'p, 'f, 'r, 'a> {
    function: &'f mut FunctionReader<'r, 'a>,
    /// `$0` and so on, and those that the text declares.
    registers: FxHashMap<&'p str, Value>,
    /// The predicate under which the current statement has an effect.
    guard: Option<Value>,
}

impl<'a> FunctionReader<'_, 'a> {
    /// `cursor` is just after the word `asm`.
    pub(super) fn assembly(&mut self, cursor: &mut TokenCursor<'a>, result: &Ty) -> Result<Values> {
        while cursor.token().is_word() {
            cursor.take();
        }
        let string = |cursor: &mut TokenCursor<'a>| {
            cursor.read("a string", |token| String::from_utf8(token.bytes()?).ok())
        };
        let text = syntax::without_comments(&string(cursor)?);
        cursor.expect(",")?;
        let constraints = string(cursor)?;
        let inputs: Values = self.arguments(cursor)?.into_iter().flat_map(|it| it.leaves).collect();
        let outputs = self.leaves(result)?;
        let constraints: Vec<&str> =
            constraints.split(',').filter(|it| !it.is_empty() && !it.starts_with('~')).collect();
        if constraints.len() != outputs.len() + inputs.len() || constraints.concat().contains('*') {
            return Err(self
                .at
                .unsupported("inline PTX with an operand that is not in a register"));
        }

        let mut values: Values = outputs.iter().map(|leaf| self.b.undef(leaf.ty)).collect();
        for (constraint, &input) in constraints[outputs.len()..].iter().zip(&inputs) {
            // An input whose constraint is a number is where that output starts from.
            if let Some(tied) = constraint.parse().ok().filter(|&it: &usize| it < outputs.len()) {
                values[tied] = as_type(&mut self.b, input, outputs[tied].ty, false)
                    .ok_or_else(|| self.wrong_types())?;
            }
            values.push(input);
        }
        let names: Vec<String> = (0..values.len()).map(|at| format!("${at}")).collect();
        let registers = names.iter().map(String::as_str).zip(values).collect();
        let mut reader = PtxReader { function: self, registers, guard: None };
        for text in syntax::statements(&text) {
            if Statement::read(text).and_then(|it| reader.statement(&it)).is_none() {
                let text = text.split_whitespace().collect::<Vec<_>>().join(" ").replace('$', "%");
                return Err(reader
                    .function
                    .at
                    .unsupported(format_args!("the inline PTX `{text}`")));
            }
        }
        Ok(names[..outputs.len()].iter().map(|name| reader.registers[name.as_str()]).collect())
    }
}

/// The same bits as another type, cut or extended if the sizes differ.
fn as_type(b: &mut Builder, value: Value, to: Type, is_signed: bool) -> Option<Value> {
    let bits = match b.ty(value) {
        from if from == to => return Some(value),
        Type::Ptr(_) => b.convert(ConvertOp::PtrToInt, value, b.size_type()),
        Type::BOOL => b.resize(value, Scalar::I32, false),
        Type::Num(scalar, 1) => b.reinterpret(value, Type::int(scalar.bytes())),
        _ => return None,
    };
    Some(match to {
        Type::Ptr(_) => b.rehandle(bits, to),
        Type::BOOL => b.compare_const(CompareOp::Ne, bits, 0),
        Type::Num(scalar, 1) => {
            let sized = b.resize(bits, Scalar::int(scalar.bytes()), is_signed);
            b.reinterpret(sized, to)
        }
        _ => return None,
    })
}

impl<'p> PtxReader<'p, '_, '_, '_> {
    fn b(&mut self) -> &mut Builder {
        &mut self.function.b
    }

    fn statement(&mut self, statement: &Statement<'p>) -> Option<()> {
        self.guard = match &statement.guard {
            Some(guard) => Some(self.read(guard, Type::BOOL)?),
            None => None,
        };
        match (statement.name, statement.ty(), &statement.operands[..]) {
            (".reg", Some(PtxType { ty, .. }), names) => names.iter().try_for_each(|name| {
                let unset = self.b().undef(ty);
                self.registers.insert(name.register()?, unset);
                Some(())
            }),
            ("mov", Some(PtxType { ty, .. }), [to, from]) => self.copy(to, from, ty),
            ("selp", Some(PtxType { ty, .. }), [to, first, second, condition]) => {
                let (first, second) = (self.read(first, ty)?, self.read(second, ty)?);
                let condition = self.read(condition, Type::BOOL)?;
                let chosen = self.b().select(condition, first, second);
                self.write(to, chosen, false)
            }
            ("setp", Some(ty), [to, left, right]) => {
                let (left, right) = (self.read(left, ty.ty)?, self.read(right, ty.ty)?);
                let holds = self.comparison(statement.modifiers.first()?, ty, left, right)?;
                self.write(to, holds, false)
            }
            ("ld" | "st" | "prefetch" | "prefetchu" | "membar" | "fence", ..) => {
                self.memory(statement)
            }
            ("shfl" | "vote" | "activemask" | "bar" | "barrier" | "nanosleep" | "trap", ..) => {
                self.threads(statement)
            }
            (_, Some(ty), [to, sources @ ..]) => {
                let is_of_floats = statement.types().any(|it| it.ty.is_float());
                let result = match is_of_floats {
                    true => self.of_floats(statement, ty, sources)?,
                    false => self.of_integers(statement, ty, sources)?,
                };
                self.write(to, result, statement.types().next()?.is_signed)
            }
            _ => None,
        }
    }

    /// A list on either side stands for the parts of the other side, lowest first.
    fn copy(&mut self, to: &PtxOperand<'p>, from: &PtxOperand<'p>, ty: Type) -> Option<()> {
        let part_type = |parts: &[_]| {
            let bytes = ty.bytes(0);
            (matches!(parts.len(), 2 | 4) && bytes >= 4)
                .then(|| Type::int(bytes / parts.len() as u32))
        };
        match (to, from) {
            (PtxOperand::List(parts), _) => {
                let (whole, part_type) = (self.read(from, ty)?, part_type(parts)?);
                (0..).zip(parts).try_for_each(|(at, part)| {
                    let value = self.b().slice(&[whole], at * part_type.bytes(0), part_type);
                    self.write(part, value, false)
                })
            }
            (_, PtxOperand::List(parts)) => {
                let parts = self.read_all(parts, part_type(parts)?)?;
                let whole = self.b().assemble(&parts, ty);
                self.write(to, whole, false)
            }
            _ => {
                let value = self.read(from, ty)?;
                self.write(to, value, false)
            }
        }
    }

    fn comparison(&mut self, name: &str, ty: PtxType, left: Value, right: Value) -> Option<Value> {
        let predicate = match (name, ty.ty.is_float()) {
            ("num", true) => "ord".to_owned(),
            ("nan", true) => "uno".to_owned(),
            (_, true) => name.strip_suffix('u').map_or(format!("o{name}"), |it| format!("u{it}")),
            ("eq" | "ne", _) => name.to_owned(),
            ("lo", _) => "ult".to_owned(),
            ("ls", _) => "ule".to_owned(),
            ("hi", _) => "ugt".to_owned(),
            ("hs", _) => "uge".to_owned(),
            _ => format!("{}{name}", if ty.is_signed { 's' } else { 'u' }),
        };
        let holds =
            self.function.compare(&predicate, ty.ty.is_float(), &ty.in_llvm(), &[left], &[right]);
        holds.ok()?.first().copied()
    }

    fn read(&mut self, operand: &PtxOperand<'p>, ty: Type) -> Option<Value> {
        let value = match *operand {
            PtxOperand::Register(name) => match self.registers.get(name) {
                Some(&value) => value,
                None => self.special_register(name)?,
            },
            PtxOperand::Negated(name) => {
                let holds = self.read(&PtxOperand::Register(name), Type::BOOL)?;
                self.b().not(holds)
            }
            PtxOperand::Integer(number) if !ty.is_float() => self.b().int(Type::I64, number),
            PtxOperand::Float(number) if ty.is_float() => self.b().float(ty, number),
            PtxOperand::Bits(bits, own) if own.bytes(0) == ty.bytes(0) => self.b().int(own, bits),
            _ => return None,
        };
        // Only an immediate operand can be narrower than its instruction, and it keeps its value.
        as_type(self.b(), value, ty, true)
    }

    fn read_all(&mut self, operands: &[PtxOperand<'p>], ty: Type) -> Option<Values> {
        operands.iter().map(|operand| self.read(operand, ty)).collect()
    }

    /// `is_signed` says how the value is extended to a wider register.
    fn write(&mut self, operand: &PtxOperand<'p>, value: Value, is_signed: bool) -> Option<()> {
        let name = operand.register()?;
        if name == "_" {
            return Some(());
        }
        let (old, guard) = (*self.registers.get(name)?, self.guard);
        let b = self.b();
        let new = as_type(b, value, b.ty(old), is_signed)?;
        let new = guard.map_or(new, |guard| b.select(guard, new, old));
        self.registers.insert(name, new);
        Some(())
    }

    /// Calls one of OpenCL's built-ins.
    fn builtin(
        &mut self,
        name: &str,
        is_signed: bool,
        args: &[Value],
        result: Type,
    ) -> Option<Value> {
        let types = args.iter().map(|&arg| self.function.b.ty(arg));
        let params: SmallVec<[_; 3]> =
            types.map(|ty| MangledParameter::value(ty, is_signed && ty.is_int())).collect();
        self.function.library_call(name, &params, args, result)
    }
}
