//! `printf`, which leaves its arguments in a buffer for the host to format.
//!
//! The host knows formats and literal strings by id. A string that is known only at run time has
//! none, so the format is cut around it and it is printed character by character.

mod buffer;
mod format;

use querk_base::Code;
use querk_ir::{ConvertOp, Op, PrintfFormat, Scalar, Space, Type, Value};
use querk_sema::tree::ExprId;
use querk_sema::{self as sema, NodeId, StaticKey};

use self::buffer::{Piece, WORD_BYTES};
use self::format::Specification;
use super::Lowerer;
use crate::arithmetic::Arithmetic;

/// A SPIR-V instruction holds under 256 KiB, and a byte that is not UTF-8 grows to three.
const MAX_TEXT_BYTES: usize = 65_536;

impl Lowerer<'_> {
    pub(super) fn printf(&mut self, arguments: &[ExprId], node: NodeId) -> Value {
        let (&format, arguments) = arguments.split_first().expect("`printf` has a format");
        let pointer = self.value(format);
        let Some(text) = self.text_at(pointer) else {
            let message = "the format of `printf` must be a constant string of at most 64 KiB";
            self.refuse(Code::NotConstant, message, self.body[format].node);
            return self.b.undef(Type::I32);
        };
        let mut specifications = format::specifications(&text);
        let (mut pieces, mut values, mut start) = (Vec::new(), Vec::new(), 0);
        for &argument in arguments {
            let Some(specification) = specifications.next() else {
                self.discard(argument);
                continue;
            };
            let value = self.printed(argument, &specification);
            if let Type::Ptr(_) = self.b.ty(value) {
                let before = &text[start..specification.range.start];
                pieces.extend(self.part(before, std::mem::take(&mut values)));
                start = specification.range.end;
                pieces.push(Piece::String(value, specification));
            } else {
                values.push(value);
            }
        }
        self.b.set_node(node.0);
        if pieces.is_empty() && (text.is_empty() || !self.settings.may_be_clvk) {
            pieces.push(Piece::Record(text.clone(), values));
        } else {
            pieces.extend(self.part(&text[start..], values));
        }
        buffer::append(&mut self.b, &pieces)
    }

    /// The record for a part of a format. clvk stops reading at a record that has no conversion, so
    /// such a part also prints an empty string.
    fn part(&mut self, text: &str, values: Vec<Value>) -> Option<Piece> {
        match (text, values.is_empty()) {
            ("", _) => None,
            (_, true) => Some(Piece::Record(format!("%s{text}"), vec![self.string_id("".into())])),
            (_, false) => Some(Piece::Record(text.to_owned(), values)),
        }
    }

    /// An argument as the buffer holds it, or else a pointer to a string that has no id.
    fn printed(&mut self, argument: ExprId, specification: &Specification) -> Value {
        let (ty, letter) = (self.body[argument].ty, specification.letter);
        if ty.as_pointer().is_none() && (letter == 's' || ty.numeric().is_none()) {
            let message = format!("`%{letter}` cannot print a value of type `{ty}`");
            self.refuse(Code::InvalidCall, message, self.body[argument].node);
            return self.b.undef(Type::I32);
        }
        let value = self.value(argument);
        match self.b.ty(value) {
            Type::Ptr(_) if letter == 's' => self.id_of_text_at(value).unwrap_or(value),
            Type::Ptr(_) => self.b.convert(ConvertOp::PtrToInt, value, self.b.size_type()),
            Type::F32 if self.settings.fp64 => self.b.float_resize(value, Scalar::F64),
            ty => {
                let lanes = ty.bytes(0).next_multiple_of(WORD_BYTES) / ty.scalar().bytes();
                self.b.with_lanes(value, lanes as u8)
            }
        }
    }

    fn id_of_text_at(&mut self, pointer: Value) -> Option<Value> {
        match (self.b.op(pointer), self.b.args(pointer)) {
            (Op::Select, &[condition, yes, no]) => {
                let (yes, no) = (self.id_of_text_at(yes)?, self.id_of_text_at(no)?);
                Some(self.b.select(condition, yes, no))
            }
            (Op::Const(0), _) => Some(self.string_id("(null)".into())),
            _ => self.text_at(pointer).map(|text| self.string_id(text)),
        }
    }

    fn string_id(&mut self, text: String) -> Value {
        self.b.format_id(&PrintfFormat { text, argument_sizes: Vec::new() })
    }

    /// The string that starts at a known place in a constant.
    fn text_at(&self, pointer: Value) -> Option<String> {
        let (key, offset) = self.place_in_constant(pointer)?;
        let data = sema::static_data(self.db, self.unit, key)?;
        let rest = data.bytes.get(usize::try_from(offset).ok()?..)?;
        let bytes = rest.split(|&byte| byte == 0).next()?;
        (bytes.len() <= MAX_TEXT_BYTES).then(|| String::from_utf8_lossy(bytes).into_owned())
    }

    /// The constant that `pointer` is known to point into, and the offset.
    fn place_in_constant(&self, pointer: Value) -> Option<(StaticKey, i64)> {
        if self.b.ty(pointer) != Type::Ptr(Space::Constant) {
            return None;
        }
        match (self.b.op(pointer), self.b.args(pointer)) {
            (Op::Global(name), _) => Some((StaticKey::new(self.b.symbol(name)), 0)),
            (Op::PtrAdd { stride: 1, .. }, &[base, step]) => {
                let step = self.b.signed_constant(step)?;
                let (key, offset) = self.place_in_constant(base)?;
                Some((key, offset.checked_add(step)?))
            }
            (Op::Load(_), &[address]) => {
                let (holder, offset) = self.place_in_constant(address)?;
                let data = sema::static_data(self.db, self.unit, holder)?;
                let held = data.relocations.iter().find(|it| i64::from(it.offset) == offset)?;
                Some((held.target, held.addend))
            }
            _ => None,
        }
    }
}
