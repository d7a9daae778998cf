//! `printf`, which on Vulkan leaves its arguments in a buffer for the host to format.
//!
//! The host knows formats and literal strings by id. A string that is known only at run time has
//! none, so the format is cut around it and it is printed character by character.

mod buffer;
mod driver;
mod format;

use std::sync::Arc;

use querk_ir::{Builder, ConvertOp, Global, Op, PrintfFormat, Scalar, Space, Symbol, Type, Value};
use querk_target::Api;

use self::buffer::{OutputPiece, WORD_BYTES};
pub(crate) use self::driver::format_constant;
use self::format::Specification;
use crate::arithmetic::Arithmetic;
use crate::settings::LoweringSettings;

/// A SPIR-V instruction holds under 256 KiB, and a byte that is not UTF-8 grows to three.
const MAX_TEXT_BYTES: usize = 65_536;

pub(crate) const UNKNOWN_FORMAT: &str =
    "the format of `printf` must be a constant string of at most 64 KiB";

pub(crate) enum PrintfFault {
    UnknownFormat,
    /// The argument at this position after the format does not suit its conversion's letter.
    Argument(usize, char),
}

pub(crate) struct PrintfLowering<'a> {
    pub(crate) b: &'a mut Builder,
    pub(crate) settings: LoweringSettings,
    pub(crate) global_named: &'a dyn Fn(&Symbol) -> Option<Arc<Global>>,
}

impl PrintfLowering<'_> {
    /// An argument is `None` if it is neither a number nor a pointer.
    pub(crate) fn print(
        &mut self,
        format: Value,
        arguments: &[Option<Value>],
    ) -> Result<Value, PrintfFault> {
        let text =
            format::with_opencl_lengths(&self.text_at(format).ok_or(PrintfFault::UnknownFormat)?);
        if self.settings.api == Api::OpenCl {
            return self.print_on_driver(&text, arguments);
        }
        let (mut pieces, mut values, mut start) = (Vec::new(), Vec::new(), 0);
        for (position, (argument, specification)) in
            arguments.iter().zip(format::specifications(&text)).enumerate()
        {
            let value = argument.and_then(|argument| self.printed(argument, &specification));
            let value = value.ok_or(PrintfFault::Argument(position, specification.letter))?;
            if let Type::Ptr(_) = self.b.ty(value) {
                let before = &text[start..specification.range.start];
                pieces.extend(self.part(before, std::mem::take(&mut values)));
                start = specification.range.end;
                pieces.push(OutputPiece::String(value, specification));
            } else {
                values.push(value);
            }
        }
        if pieces.is_empty() && (text.is_empty() || !self.settings.may_be_clvk) {
            pieces.push(OutputPiece::Record(text.clone(), values));
        } else {
            pieces.extend(self.part(&text[start..], values));
        }
        Ok(buffer::append(self.b, &pieces))
    }

    /// The record for a part of a format. clvk stops reading at a record that has no conversion, so
    /// such a part also prints an empty string.
    fn part(&mut self, text: &str, values: Vec<Value>) -> Option<OutputPiece> {
        match (text, values.is_empty()) {
            ("", _) => None,
            (_, true) => {
                Some(OutputPiece::Record(format!("%s{text}"), vec![self.string_id("".into())]))
            }
            (_, false) => Some(OutputPiece::Record(text.to_owned(), values)),
        }
    }

    /// An argument as the buffer holds it, or else a pointer to a string that has no id.
    fn printed(&mut self, value: Value, specification: &Specification) -> Option<Value> {
        Some(match (self.b.ty(value), specification.letter) {
            (Type::Ptr(_), 's') => self.id_of_text_at(value).unwrap_or(value),
            (Type::Ptr(_), _) => self.b.convert(ConvertOp::PtrToInt, value, self.b.size_type()),
            (_, 's') => return None,
            (Type::F32, _) if self.settings.fp64 => self.b.float_resize(value, Scalar::F64),
            (ty @ Type::Num(..), _) => {
                let lanes = ty.bytes(0).next_multiple_of(WORD_BYTES) / ty.scalar().bytes();
                self.b.with_lanes(value, lanes as u8)
            }
            _ => return None,
        })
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
        let (global, offset) = self.place_in_constant(pointer)?;
        let rest = global.bytes.as_ref()?.get(usize::try_from(offset).ok()?..)?;
        let bytes = rest.split(|&byte| byte == 0).next()?;
        (bytes.len() <= MAX_TEXT_BYTES).then(|| String::from_utf8_lossy(bytes).into_owned())
    }

    /// The constant that `pointer` is known to point into, and the offset.
    fn place_in_constant(&self, pointer: Value) -> Option<(Arc<Global>, i64)> {
        if self.b.ty(pointer) != Type::Ptr(Space::Constant) {
            return None;
        }
        match (self.b.op(pointer), self.b.args(pointer)) {
            (Op::Global(name), _) => Some(((self.global_named)(self.b.symbol(name))?, 0)),
            (Op::PtrAdd { stride: 1, .. }, &[base, step]) => {
                let step = self.b.signed_constant(step)?;
                let (global, offset) = self.place_in_constant(base)?;
                Some((global, offset.checked_add(step)?))
            }
            (Op::Load(_), &[address]) => {
                let (holder, offset) = self.place_in_constant(address)?;
                let held = holder.relocations.iter().find(|it| i64::from(it.offset) == offset)?;
                Some(((self.global_named)(&held.target)?, held.addend))
            }
            _ => None,
        }
    }
}
